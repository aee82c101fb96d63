//! The `compile` gate: a candidate builds, with no new warning from rustc or clippy.

use anyhow::Result;

use super::{Candidate, Subject, Verdict};

pub fn judge(subject: Subject, candidates: &[Candidate]) -> Result<Vec<Verdict>> {
    todo!()
}
