//! The built-in rewriter.

use super::{Attempt, Proposal};
use crate::items::{Inventory, Item};

/// Rewrites of `item`, best first, to fill `wanted` variants. Called again with the verdicts so
/// far until it offers nothing new, for at most `ROUNDS` rounds.
pub fn propose<'a>(
    inventory: &Inventory,
    item: &'a Item,
    wanted: usize,
    seed: u64,
    history: &[Attempt],
) -> Vec<Proposal<'a>> {
    todo!()
}

pub const ROUNDS: usize = 3;
