//! The `shape` gate: a candidate parses, keeps the signature, and is no stub.

use super::Verdict;
use crate::items::{Function, Inventory, Item};

/// Returns the candidate under the reference's own signature, with the candidate's parameter
/// patterns. Past this gate a body is within the size and nesting limits.
pub fn judge(inventory: &Inventory, item: &Item, code: &str) -> Verdict<Function> {
    todo!()
}
