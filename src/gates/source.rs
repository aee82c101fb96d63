//! The `source` gate: a candidate reads differently from the reference.

use super::{Candidate, Verdict};
use crate::items::Function;
use crate::workspace::Edition;

/// Returns its distance from the reference.
pub fn judge(candidate: Candidate, edition: Edition, least: f64) -> Verdict<f64> {
    todo!()
}

/// From 0 for the same normalised tokens to 1. Symmetric.
pub fn distance(one: &Function, other: &Function, edition: Edition) -> f64 {
    todo!()
}
