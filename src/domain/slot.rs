//! The names of items, and of their places in variants.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Variant;

/// An item's name, such as `log::Log::term` or `<Term as Add>::add`, with a stable suffix where
/// two items of a package would share one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct ItemId(pub String);

/// One item in one variant.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Slot {
    pub item: ItemId,
    pub variant: Variant,
}

impl ItemId {
    /// A regex for exactly this item, safe between a shell's single quotes.
    pub fn pattern(&self) -> String {
        format!("^{}$", regex::escape(&self.0).replace('\'', r"\x27"))
    }
}

impl Slot {
    pub fn new(item: &ItemId, variant: Variant) -> Self {
        Self {
            item: item.clone(),
            variant,
        }
    }
}

impl fmt::Display for ItemId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}
