//! Where candidates come from. Nothing that a source returns is trusted.

mod contents;
pub mod folder;
mod helpers;
pub mod model;
pub mod rules;

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::gates::Rejection;
use crate::items::Item;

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

/// One function as a source offers it, not yet judged.
#[derive(Clone, Debug)]
pub struct Proposal<'a> {
    pub item: &'a Item,
    /// The whole function, with any helpers and imports moved into its body, or why the source's
    /// answer holds none, which the `shape` gate reports.
    pub code: Result<String, String>,
    pub author: Author,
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
