//! What a gate says about a candidate.

use std::fmt;

use serde::{Deserialize, Serialize};

pub type Verdict<T = ()> = Result<T, Rejection>;

/// In the order in which they judge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Gate {
    Shape,
    Guard,
    Source,
    Compile,
    Reach,
    Agreement,
    Tests,
    Cost,
    Binary,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rejection {
    pub gate: Gate,
    /// One line.
    pub reason: String,
    /// The compiler's error, the test's output or the counterexample. It goes back to the model, so
    /// it is the same from run to run and never quotes the reference's body.
    pub detail: String,
    pub kind: RejectionKind,
}

/// Only a fault is reason enough to drop a body that is already filed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum RejectionKind {
    Fault,
    /// It compiles, and only draws a warning.
    Lint,
    /// It falls short of `--strict`.
    Standard,
    /// Nothing is known against it, and too little for it.
    Unproven,
    /// The test that failed cannot be relied on.
    Flakiness,
}

impl Gate {
    pub fn reject(self, reason: impl Into<String>) -> Rejection {
        Rejection {
            gate: self,
            reason: reason.into(),
            detail: String::new(),
            kind: RejectionKind::Fault,
        }
    }
}

impl Rejection {
    pub fn of_kind(self, kind: RejectionKind) -> Self {
        Self { kind, ..self }
    }

    /// Adds a last line to the detail.
    pub fn with_line(self, line: &str) -> Self {
        let detail = format!("{}\n{line}", self.detail);
        self.with_detail(detail.trim_start())
    }

    /// The user's tests are their ruling, unless they are flaky or did not run.
    pub fn is_by_a_reliable_test(&self) -> bool {
        self.gate == Gate::Tests && self.kind == RejectionKind::Fault
    }

    pub fn with_detail(mut self, detail: impl Into<String>) -> Self {
        self.detail = detail.into();
        self
    }
}

impl fmt::Display for Gate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}
