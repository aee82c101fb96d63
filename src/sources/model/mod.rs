//! Language models as a source.

mod options;

pub use options::ModelOptions;

use anyhow::Result;
use camino::Utf8Path;
use serde::{Deserialize, Serialize};

use super::{Attempt, Proposal};
use crate::items::{Function, Inventory, Item};
use crate::variant::Variant;
use crate::workspace::{Package, Workspace};

/// Every model that the user named, with the budget that they share.
pub struct Models {}

/// One gap to fill.
pub struct Request<'a> {
    pub item: &'a Item,
    pub variant: Variant,
    /// The index of the model to ask.
    pub model: usize,
    /// The item's bodies in other variants.
    pub taken: Vec<Function>,
    /// This gap's rejected attempts, oldest first.
    pub history: Vec<Attempt>,
}

impl Models {
    /// `None` when the options name no model. Sends nothing.
    pub fn new(options: &ModelOptions, workspace: &Workspace, seed: u64) -> Result<Option<Self>> {
        Ok(options.names_a_model().then_some(Self {}))
    }

    pub fn count(&self) -> usize {
        todo!()
    }

    /// How many rounds a gap may take (`--attempts`).
    pub fn attempts(&self) -> usize {
        todo!()
    }

    /// Asks concurrently, starting in the order given. `None` where the budget ran out or the
    /// request was given up.
    pub fn ask<'a>(
        &mut self,
        package: &Package,
        inventory: &Inventory,
        requests: &[Request<'a>],
    ) -> Result<Vec<Option<Proposal<'a>>>> {
        todo!()
    }

    /// Requests and tokens so far, for the summary and the JSON.
    pub fn spent(&self) -> Spent {
        todo!()
    }
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Spent {
    pub requests: u64,
    pub reused: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
}

/// The prompt that `request` would send. Needs no model.
pub fn prompt(
    options: &ModelOptions,
    workspace: &Workspace,
    package: &Package,
    inventory: &Inventory,
    request: &Request,
    seed: u64,
) -> Result<String> {
    todo!()
}

/// Whether any other body would compile to the same instructions, so that asking is a waste.
pub fn too_trivial(item: &Item, inventory: &Inventory) -> bool {
    todo!()
}
