//! How far `soak` has come with an item.

use serde::{Deserialize, Serialize};

use super::{Id, Record};
use crate::domain::{Digest, ItemId, Lead};

const MOST_LEADS: usize = 16;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Soaked {
    pub item: ItemId,
    /// Each round has seeds of its own, so the next run goes on from here.
    pub rounds: u32,
    /// The oldest comes first.
    #[serde(default)]
    pub leads: Vec<Lead>,
}

impl Soaked {
    pub fn new(item: &ItemId) -> Self {
        Self {
            item: item.clone(),
            rounds: 0,
            leads: Vec::new(),
        }
    }

    /// A lead is new if no other took its path. The oldest make room.
    pub fn add(&mut self, lead: Lead) {
        if self.leads.iter().all(|it| it.path != lead.path) {
            self.leads.push(lead);
            self.leads
                .drain(..self.leads.len().saturating_sub(MOST_LEADS));
        }
    }
}

impl Record for Soaked {
    const ABOUT: &str = "Where `cargo diversify soak` goes on. Delete this file to start again.";

    fn item(&self) -> &ItemId {
        &self.item
    }

    fn item_mut(&mut self) -> &mut ItemId {
        &mut self.item
    }

    fn id(&self) -> Id {
        Id::of_digest(&Digest::of([&self.item.0]))
    }
}
