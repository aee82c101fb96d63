//! The inputs that are tried on every candidate for an item, and which of them are kept.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Folder, Id, Record};
use crate::domain::protocol::InputKind;
use crate::domain::{Digest, ItemId, StoredInput};
use crate::items::Item;

const MOST_PER_ITEM: usize = 16;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct InputRecord {
    pub item: ItemId,
    /// The fingerprint of the reference beside which it was last found.
    pub reference: Digest,
    pub caught_by: CaughtBy,
    pub input: StoredInput,
}

/// What it took to catch the candidate. The rarest find comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CaughtBy {
    Soak,
    Comparison,
    Tests,
}

impl Record for InputRecord {
    const ABOUT: &str =
        "An input on which a candidate differed. Each later one for the item is tried on it.";

    fn item(&self) -> &ItemId {
        &self.item
    }

    fn item_mut(&mut self) -> &mut ItemId {
        &mut self.item
    }

    fn id(&self) -> Id {
        Id::of_digest(&self.input.digest())
    }
}

impl Folder<InputRecord> {
    /// Which inputs stay does not depend on the order of their arrival, so adding the same ones
    /// again changes no file.
    pub fn add(&mut self, item: &Item, inputs: &[StoredInput], caught_by: CaughtBy) {
        for input in inputs {
            let known = self.get(&item.id, &Id::of_digest(&input.digest()));
            self.insert(InputRecord {
                item: item.id.clone(),
                reference: item.fingerprint.clone(),
                caught_by: known.map_or(caught_by, |it| it.caught_by.min(caught_by)),
                input: input.clone(),
            });
        }
        if self.of(&item.id).count() <= MOST_PER_ITEM {
            return;
        }
        let rank = |it: &&InputRecord| {
            let kind = it.input.decode().map(|it| it.kind);
            let is_old = it.reference != item.fingerprint;
            let is_forged = kind == Some(InputKind::Forged);
            (
                kind.is_none(),
                it.caught_by,
                is_old,
                is_forged,
                it.input.bytes(),
            )
        };
        let best_first = self.of(&item.id).sorted_by_cached_key(rank);
        for id in best_first.skip(MOST_PER_ITEM).map(Record::id).collect_vec() {
            self.remove(&item.id, &id);
        }
    }

    pub fn inputs(&self, item: &ItemId) -> Vec<StoredInput> {
        self.of(item).map(|it| it.input.clone()).collect()
    }
}
