//! The `binary` gate: a candidate's optimised machine code differs from the reference's.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Candidate, Subject, Verdict};
use crate::machine::Listing;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MachineCode {
    pub reference: Listing,
    /// Comparable with the listings of the item's other candidates, from any batch.
    pub candidate: Listing,
}

/// Rejects what is identical to the reference, and what is not comparable.
pub fn judge(subject: Subject, candidates: &[Candidate]) -> Result<Vec<Verdict<MachineCode>>> {
    todo!()
}
