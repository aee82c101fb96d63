//! The `guard` gate: a candidate gains no power, and loses no check or log call.

use super::{Candidate, Verdict};
use crate::items::{Inventory, Item};

pub fn judge(inventory: &Inventory, candidate: Candidate) -> Verdict {
    todo!()
}

/// The assertions, log calls, metrics, fail points and `cfg` blocks that a candidate must keep, as
/// the reference writes them.
pub fn obligations(inventory: &Inventory, item: &Item) -> Vec<String> {
    todo!()
}
