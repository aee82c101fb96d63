//! Names that changed in the reference, and carrying the change into other code.

use std::collections::{BTreeSet, HashMap, HashSet};

use itertools::Itertools;

use crate::domain::{Digest, ItemId};
use crate::items::{self, Item, ItemPath, Owner};
use crate::syntax::text;
use crate::workspace::Edition;

#[derive(Debug, Default)]
pub struct Renames {
    forward: Names,
    backward: Names,
}

/// What each name becomes, by what it names.
type Names = HashMap<String, BTreeSet<(Named, String)>>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Named {
    Module,
    Type,
    Function,
    Method,
}

/// The calls of a method to which its rename applies.
#[derive(Clone, Copy, PartialEq)]
enum Receivers {
    Any,
    OnlySelf,
}

impl Renames {
    /// Adds what changed between two ids of one item. A type or module whose name is still `in_use`
    /// was left, not renamed.
    pub fn add(&mut self, old: &ItemId, item: &Item, in_use: &HashSet<&str>) {
        let (old, new) = (ItemPath::of(old), ItemPath::of(&item.id));
        let mut add = |of, from: &str, to: &str| {
            if from != to {
                for (names, from, to) in [
                    (&mut self.forward, from, to),
                    (&mut self.backward, to, from),
                ] {
                    names
                        .entry(from.to_owned())
                        .or_default()
                        .insert((of, to.to_owned()));
                }
            }
        };
        for (of, old, new) in [
            (Named::Module, &old.modules, &new.modules),
            (Named::Type, &old.types, &new.types),
        ] {
            let pairs = old.iter().zip(new).filter(|_| old.len() == new.len());
            for (from, to) in pairs.filter(|(from, _)| !in_use.contains(**from)) {
                add(of, from, to);
            }
        }
        match item.owner {
            Owner::Free => add(Named::Function, old.name, new.name),
            _ => add(Named::Method, old.name, new.name),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.forward.is_empty()
    }

    /// Whether `item`, under the old names, is the reference that had this fingerprint.
    pub fn explain(
        &self,
        item: &Item,
        old_name: &str,
        fingerprint: &Digest,
        edition: Edition,
    ) -> bool {
        let header = item.owner.block().map(|block| self.undo(&block.header));
        let header = header.unwrap_or_default();
        let spellings = [
            item.function.text().to_owned(),
            self.undo(item.function.text()),
        ];
        spellings.iter().dedup().any(|code| {
            let code = text::rename_function(code, old_name);
            let found = items::fingerprint::under_header(item, &header, &code, edition);
            found.as_ref() == Some(fingerprint)
        })
    }

    /// Brings a body up to date. `x.len()` may be any type's method, so it follows only where the
    /// reference made the same change.
    pub fn follow(&self, code: &str, reference: &str) -> String {
        if self.is_empty() {
            return code.to_owned();
        }
        let tokens = text::tokens(reference);
        let words: HashSet<_> = tokens.iter().skip(2).map(|token| token.text).collect();
        apply(&self.forward, code, |from, to| {
            if words.contains(to) && !words.contains(from) {
                Receivers::Any
            } else {
                Receivers::OnlySelf
            }
        })
    }

    /// `code` under the old names.
    pub fn undo(&self, code: &str) -> String {
        apply(&self.backward, code, |_, _| Receivers::Any)
    }
}

fn apply(names: &Names, code: &str, receivers: impl Fn(&str, &str) -> Receivers) -> String {
    let tokens = text::tokens(code);
    let word = |index: Option<usize>| index.and_then(|it| tokens.get(it)).map_or("", |it| it.text);
    let edits = tokens.iter().enumerate().filter_map(|(index, token)| {
        let renames = names.get(token.text)?;
        let [third, second, first] = [3, 2, 1].map(|back| word(index.checked_sub(back)));
        let [next, after] = [1, 2].map(|ahead| word(Some(index + ahead)));
        let (in_path, leads_path) = ((second, first) == (":", ":"), (next, after) == (":", ":"));
        let is_call = first == "." && (next == "(" || leads_path);
        let applies = |(of, to): &&(Named, String)| match of {
            Named::Module => leads_path,
            Named::Type => first != ".",
            Named::Function => first != "." && first != "fn" && next != "!",
            Named::Method if receivers(token.text, to) == Receivers::Any => is_call || in_path,
            Named::Method => is_call && second == "self" || in_path && third == "Self",
        };
        Some((token.range(), renames.iter().find(applies)?.1.clone()))
    });
    text::splice(code, edits.collect())
}
