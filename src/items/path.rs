//! An item's name, taken apart again.

use crate::domain::ItemId;

#[derive(Debug, Default, PartialEq)]
pub struct ItemPath<'i> {
    pub modules: Vec<&'i str>,
    /// Its type, then its trait and their arguments.
    pub types: Vec<&'i str>,
    pub name: &'i str,
}

impl<'i> ItemPath<'i> {
    pub fn of(id: &'i ItemId) -> Self {
        let id = id.0.split('@').next().unwrap_or_default();
        let (holders, name) = id.rsplit_once("::").unwrap_or(("", id));
        let is_word = |c: char| c.is_alphanumeric() || c == '_' || c == '#';
        let first_type = holders.find(|c: char| c.is_uppercase() || c == '<');
        let first_type = first_type.map_or(holders.len(), |at| {
            holders[..at].trim_end_matches(is_word).len()
        });
        let words = |text: &'i str| {
            let words = text.split(move |c| !is_word(c));
            words
                .filter(|word| !["", "as", "dyn", "mut"].contains(word))
                .collect()
        };
        Self {
            modules: words(&holders[..first_type]),
            types: words(&holders[first_type..]),
            name,
        }
    }
}
