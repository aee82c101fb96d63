//! Reads a lock of any format, also as a merge has left it.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use camino::Utf8Path;
use serde::Deserialize;
use toml_edit::Document;

use super::{Format, Lock, LockEntry, NAME};
use crate::domain::{ItemId, Problem, Slot, Variant};
use crate::layout::format::conflict;
use crate::syntax::text;

/// Both formats have this structure, although they spell it differently.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Contents {
    version: Option<i64>,
    #[serde(default)]
    variants: BTreeSet<Variant>,
    #[serde(default)]
    items: BTreeMap<String, BTreeMap<Variant, LockEntry>>,
    #[serde(skip)]
    order: Vec<ItemId>,
}

enum Unreadable {
    Newer(i64),
    Damaged { reason: String, line: usize },
}

impl Lock {
    pub fn parse(text: &str, file: &Utf8Path) -> Result<Self, Problem> {
        Self::read(text).map_err(|unreadable| match unreadable {
            Unreadable::Newer(format) => Problem::new(format!(
                "`{NAME}` has format {format}, from a newer version of cargo-diversify"
            ))
            .in_file(file)
            .note(format!(
                "this version reads formats up to {}",
                Format::default() as u8
            ))
            .help("upgrade with `cargo install cargo-diversify`"),
            Unreadable::Damaged { reason, line } => Problem::new(format!("`{NAME}` is damaged"))
                .at(file, line)
                .note(reason)
                .help(
                    "mend it, or restore it from version control; after a merge, leave git's \
                     conflict markers in it and run `cargo diversify sync`",
                ),
        })
    }

    fn read(text: &str) -> Result<Self, Unreadable> {
        let conflict = conflict::first_marker(text);
        let mut lock = Self {
            conflict,
            needs_rewriting: conflict.is_some(),
            ..Self::default()
        };
        let sides = conflict.map_or(vec![text.to_owned()], |_| conflict::sides(text).into());
        let mut parts = Vec::new();
        for side in &sides {
            match Contents::parse(side) {
                Ok(whole) => parts.push(whole),
                Err(error) => {
                    parts.extend(line_by_line(side).ok_or(error)?);
                    lock.needs_rewriting = true;
                }
            }
        }
        lock.format = match parts.iter().filter_map(|part| part.version).max() {
            Some(1) => Format::One,
            Some(2) => Format::Two,
            _ => return Err(Unreadable::at(text, None, "it has no valid `version`")),
        };
        parts.into_iter().for_each(|part| lock.add(part));
        Ok(lock)
    }

    fn add(&mut self, contents: Contents) {
        self.variants.extend(contents.variants);
        self.order.extend(contents.order);
        for (item, records) in contents.items {
            for (variant, record) in records {
                self.variants.insert(variant);
                match self
                    .records
                    .entry(Slot::new(&ItemId(item.clone()), variant))
                {
                    Entry::Vacant(free) => drop(free.insert(record)),
                    Entry::Occupied(taken) if *taken.get() == record => {}
                    Entry::Occupied(taken) => self.alternatives.push((taken.key().clone(), record)),
                }
            }
        }
    }
}

impl Contents {
    fn parse(text: &str) -> Result<Self, Unreadable> {
        let document = Document::parse(text.to_owned())
            .map_err(|error| Unreadable::at(text, error.span(), error.message()))?;
        let version = document.get("version").and_then(|it| it.as_integer());
        if let Some(newer) = version.filter(|it| *it > Format::default() as i64) {
            return Err(Unreadable::Newer(newer));
        }
        let items = document.get("items").and_then(|it| it.as_table_like());
        let items = items.into_iter().flat_map(|items| items.iter());
        let order = items.map(|(id, _)| ItemId(id.to_owned())).collect();
        let contents: Self = toml_edit::de::from_document(document)
            .map_err(|error| Unreadable::at(text, error.span(), error.message()))?;
        Ok(Self { order, ..contents })
    }
}

impl Unreadable {
    fn at(text: &str, span: Option<Range<usize>>, reason: &str) -> Self {
        Self::Damaged {
            reason: reason.to_owned(),
            line: text::line_number(text, span.map_or(0, |span| span.start)),
        }
    }
}

/// Keeping both sides of a conflict can repeat a line, which TOML forbids. In format 2 each line
/// makes sense alone under its header.
fn line_by_line(text: &str) -> Option<Vec<Contents>> {
    let mut header = "";
    let parts = text.lines().map(|line| {
        if line.starts_with('[') {
            header = line;
            Contents::parse(line).ok()
        } else {
            Contents::parse(&format!("{header}\n{line}")).ok()
        }
    });
    parts.collect()
}
