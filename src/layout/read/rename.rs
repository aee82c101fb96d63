//! Names that changed in the reference, and carrying the change into other code.

use std::collections::BTreeSet;

use ra_ap_syntax::ast::{self, AstNode};

use crate::domain::{Digest, ItemId};
use crate::items::{self, Inventory, Item, ItemPath, Owner};
use crate::syntax::{self, text};
use crate::workspace::Edition;

#[derive(Clone, Debug, Default)]
pub struct Renames(BTreeSet<Rename>);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Rename {
    of: Named,
    from: String,
    to: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Named {
    Module,
    Type,
    Function,
    Method,
}

/// The calls of a method to which its rename applies.
#[derive(Clone, Copy, PartialEq)]
pub enum Receivers {
    Any,
    OnlySelf,
}

impl Renames {
    /// What changed between two ids of one item. A type that still exists was left, not renamed.
    pub fn between(old: &ItemId, item: &Item, inventory: &Inventory) -> Self {
        let (old, new) = (ItemPath::of(old), ItemPath::of(&item.id));
        let is_gone = |name: &str| {
            let others = inventory.items.iter().filter(|it| it.id.0.contains(name));
            let mut paths = others.map(|other| ItemPath::of(&other.id));
            paths.all(|path| !path.types.contains(&name) && !path.modules.contains(&name))
        };
        let mut renames = BTreeSet::new();
        let mut add = |of, from: &str, to: &str| {
            if from != to {
                let (from, to) = (from.to_owned(), to.to_owned());
                renames.insert(Rename { of, from, to });
            }
        };
        for (of, old, new) in [
            (Named::Module, &old.modules, &new.modules),
            (Named::Type, &old.types, &new.types),
        ] {
            let pairs = old.iter().zip(new).filter(|_| old.len() == new.len());
            for (from, to) in pairs.filter(|(from, to)| from != to && is_gone(from)) {
                add(of, from, to);
            }
        }
        match item.owner {
            Owner::Free => add(Named::Function, old.name, new.name),
            _ => add(Named::Method, old.name, new.name),
        }
        Self(renames)
    }

    pub fn extend(&mut self, other: &Self) {
        self.0.extend(other.0.iter().cloned());
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether `item`, under the old names, is the reference that had this fingerprint.
    pub fn explain(
        &self,
        item: &Item,
        old_name: &str,
        fingerprint: &Digest,
        edition: Edition,
    ) -> bool {
        let back = self.reversed();
        let function =
            |code: &str| item.attributes.concat() + &text::rename_function(code, old_name);
        let spellings = [
            item.function.text().to_owned(),
            back.apply(item.function.text(), Receivers::Any),
        ];
        spellings.iter().any(|code| {
            let code = match item.owner.block() {
                None => function(code),
                Some(block) => {
                    let header = back.apply(&block.header, Receivers::Any);
                    let attributes = block.attributes.concat();
                    format!("{attributes}{header}\n{{{}}}", function(code))
                }
            };
            let file = syntax::parse(&code, edition).ok();
            let function = file.and_then(|it| it.syntax().descendants().find_map(ast::Fn::cast));
            function.is_some_and(|it| items::fingerprint::of(&it, edition) == *fingerprint)
        })
    }

    /// Brings a body up to date. `x.len()` may be any type's method, so it follows only where the
    /// reference made the same change.
    pub fn follow(&self, code: &str, reference: &str) -> String {
        if self.is_empty() {
            return code.to_owned();
        }
        let tokens = text::tokens(reference);
        let has = |word: &str| tokens.iter().skip(2).any(|token| token.text == word);
        self.0.iter().fold(code.to_owned(), |code, rename| {
            let reference_did = has(&rename.to) && !has(&rename.from);
            let receivers = if reference_did {
                Receivers::Any
            } else {
                Receivers::OnlySelf
            };
            Self([rename.clone()].into()).apply(&code, receivers)
        })
    }

    pub fn reversed(&self) -> Self {
        let reversed = self.0.iter().map(|rename| Rename {
            of: rename.of,
            from: rename.to.clone(),
            to: rename.from.clone(),
        });
        Self(reversed.collect())
    }

    pub fn apply(&self, code: &str, receivers: Receivers) -> String {
        let tokens = text::tokens(code);
        let word =
            |index: Option<usize>| index.and_then(|it| tokens.get(it)).map_or("", |it| it.text);
        let edits = tokens.iter().enumerate().filter_map(|(index, token)| {
            let [third, second, first] = [3, 2, 1].map(|back| word(index.checked_sub(back)));
            let [next, after] = [1, 2].map(|ahead| word(Some(index + ahead)));
            let (in_path, leads_path) =
                ((second, first) == (":", ":"), (next, after) == (":", ":"));
            let is_call = first == "." && (next == "(" || leads_path);
            let applies = |rename: &&Rename| {
                rename.from == token.text
                    && match rename.of {
                        Named::Module => leads_path,
                        Named::Type => first != ".",
                        Named::Function => first != "." && first != "fn" && next != "!",
                        Named::Method if receivers == Receivers::Any => is_call || in_path,
                        Named::Method => is_call && second == "self" || in_path && third == "Self",
                    }
            };
            Some((token.range(), self.0.iter().find(applies)?.to.clone()))
        });
        text::splice(code, edits.collect())
    }
}
