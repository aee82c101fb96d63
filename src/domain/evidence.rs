//! How well a body is known to be right.

use serde::{Deserialize, Serialize};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum Evidence {
    /// The tests pass with it.
    Tested,
    /// It was also compared with the reference, call by call.
    Compared,
}

/// What `compared` meant when a body was accepted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Standard {
    /// Release 0.1.0 accepted the body. Every body in a lock of format 1 has this standard.
    #[default]
    First,
    /// The body met today's stricter meaning.
    Second,
}

impl std::fmt::Display for Evidence {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}
