//! Our additions as the user's rustfmt spells them.

use std::collections::{BTreeMap, BTreeSet};

use super::rustfmt::Rustfmt;
use super::wanted::Wanted;
use crate::items::addition;
use crate::syntax::text;

/// The formatted code of each addition, by its depth and its plain code.
pub struct Spellings(BTreeMap<(usize, String), String>);

impl Spellings {
    /// Calls rustfmt once, with each addition in as many modules as it will be deep.
    pub fn of<'w>(rustfmt: &Rustfmt, wanted: impl Iterator<Item = &'w Wanted>) -> Self {
        let wanted = wanted.filter(|wanted| wanted.spot.indentation.is_some());
        let distinct: BTreeSet<_> = wanted.map(|it| (it.spot.depth, it.code.clone())).collect();
        let nested = distinct.iter().map(|(depth, code)| {
            // Inner attributes sort first, and must stay at the top.
            let is_inner = code.starts_with("#!");
            let subject = if is_inner { "" } else { "struct S;\n" };
            let (open, close) = ("mod m {\n".repeat(*depth), "}\n".repeat(*depth));
            format!("{open}{code}\n{subject}{close}")
        });
        let sample: String = nested.collect();
        let formatted = (!sample.is_empty())
            .then(|| rustfmt.format(&sample))
            .flatten()
            .unwrap_or_default();
        let spelled = distinct
            .into_iter()
            .zip(addition::find(&formatted))
            .filter_map(|((depth, code), found)| {
                let indentation = text::indentation(&formatted, found.range.start);
                let spelling = text::reindent(&formatted[found.range], indentation, "");
                (text::canonical(&spelling) == text::canonical(&code))
                    .then_some(((depth, code), spelling))
            });
        Self(spelled.collect())
    }

    /// Returns the code without indentation, and as it is where rustfmt failed.
    pub fn get<'a>(&'a self, wanted: &'a Wanted) -> &'a str {
        let key = (wanted.spot.depth, wanted.code.clone());
        self.0.get(&key).unwrap_or(&wanted.code)
    }
}
