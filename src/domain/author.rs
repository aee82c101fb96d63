//! Who wrote a candidate.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Rejection;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    /// Derived mechanically, with the reference's logic.
    Rules,
    /// Written by a model that saw the reference body.
    Model,
    /// Written without sight of the reference body.
    Blind,
    /// Supplied with `--from`.
    Imported,
    /// Changed by the user.
    Edited,
}

/// Who wrote a candidate.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Author {
    pub origin: Origin,
    /// The source's name for the lock: never an absolute path, a URL or a secret.
    pub source: String,
}

/// An earlier proposal of the same source for the same item, and what became of it.
#[derive(Clone, Debug)]
pub struct Attempt {
    pub code: String,
    pub rejection: Option<Rejection>,
}

impl Author {
    pub const RULES: &str = "rules";
    /// The source of a body that the lock had lost.
    pub const ADOPTED: &str = "adopted";

    /// An edit does not show that a body has shed the reference's logic.
    pub fn may_have_the_references_logic(&self) -> bool {
        match self.origin {
            Origin::Rules => true,
            Origin::Edited => [Self::RULES, Self::ADOPTED].contains(&self.source.as_str()),
            Origin::Model | Origin::Blind | Origin::Imported => false,
        }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}
