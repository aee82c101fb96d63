//! What running a candidate beside the reference showed.

use serde::{Deserialize, Serialize};

use super::{Digest, Evidence, Rejection};

/// What running one candidate showed. It depends on no option but the seed: `--strict` and
/// `--min-evidence` are applied to it afterwards.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trial {
    /// By `reach`, `agreement` or `tests`.
    pub rejection: Option<Rejection>,
    pub evidence: Evidence,
    /// Why it is only `tested`.
    pub uncompared: Option<String>,
    /// On how many inputs it was compared.
    pub inputs: u64,
    pub branches: Branches,
    /// A disagreement that needed forged private state.
    pub forged: Option<Counterexample>,
    /// The disagreements on inputs that a caller could make: a few, the same few for each
    /// candidate that shares them.
    pub disagreements: Vec<Counterexample>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Branches {
    pub total: usize,
    pub ran: usize,
    /// The first line of each branch that never ran, except those that only panic.
    pub never_ran: Vec<String>,
}

/// Cut down to the fields that differ.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counterexample {
    pub input: String,
    pub reference: String,
    pub candidate: String,
    /// Of the whole input and the candidate's whole outcome: equal where two candidates agree.
    pub witness: Digest,
}

impl std::fmt::Display for Counterexample {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        writeln!(f, "input: {}", self.input)?;
        writeln!(f, "reference: {}", self.reference)?;
        write!(f, "candidate: {}", self.candidate)
    }
}
