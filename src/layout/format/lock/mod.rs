//! `diversify.lock`: what was accepted, against which reference, and on what evidence.

mod parse;

use std::collections::{BTreeMap, BTreeSet};

use camino::Utf8PathBuf;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use toml_edit::ser::ValueSerializer;
use toml_edit::{Key, Value};

use crate::domain::{Author, Digest, Evidence, ItemId, Origin, Problem, Slot, Standard, Variant};
use crate::items::ItemPath;
use crate::items::bypassed::Bypassed;
use crate::layout::Idle;
use crate::syntax::text;
use crate::workspace::Package;

pub const NAME: &str = "diversify.lock";

/// The format of all that we write into a package. The lock states it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Format {
    /// Release 0.1.0 wrote it. Its variant files have no guards.
    One = 1,
    #[default]
    Two = 2,
}

#[derive(Clone, Debug, Default)]
pub struct Lock {
    pub format: Format,
    pub variants: BTreeSet<Variant>,
    pub records: BTreeMap<Slot, LockEntry>,
    /// The items in the order of the file, those without a body too.
    pub order: Vec<ItemId>,
    /// The further records that a merge has left for a slot of `records`.
    pub alternatives: Vec<(Slot, LockEntry)>,
    /// The line of the first conflict marker.
    pub conflict: Option<usize>,
    /// The file is not valid TOML, because a merge has left markers or repeated lines in it.
    pub needs_rewriting: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LockEntry {
    /// The variant file, from the package's folder.
    pub file: Utf8PathBuf,
    pub reference: Digest,
    /// The fingerprint of the function as the variant file spells it.
    pub body: Digest,
    /// The digest of the attributes that were carried over. It tells the user's from the reference's.
    #[serde(default, skip_serializing_if = "is_default")]
    pub attributes: Option<Digest>,
    /// The digest of the comments that the body came with. It tells them from a reviewer's.
    #[serde(default, skip_serializing_if = "is_default")]
    pub comments: Option<Digest>,
    pub origin: Origin,
    pub source: String,
    pub evidence: Evidence,
    #[serde(default, skip_serializing_if = "is_default")]
    pub standard: Standard,
    #[serde(default, skip_serializing_if = "is_default")]
    pub forged: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub idle: Option<Idle>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub features: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub unrun: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub bypassed: Bypassed,
}

pub fn path(package: &Package) -> Utf8PathBuf {
    package.dir.join(NAME)
}

pub fn missing(package: &Package, variant: Variant) -> Problem {
    Problem::new(format!("`{}` has {variant}, but no `{NAME}`", package.name))
        .in_file(path(package))
        .note(
            "only the lock says who wrote each body: if no copy of it is left, \
             `cargo diversify sync --keep .` judges the bodies again and records them as `edited`",
        )
        .help("restore it from version control")
}

pub fn unmerged(package: &Package, line: usize) -> Problem {
    Problem::new(format!("`{NAME}` holds both sides of a merge"))
        .at(path(package), line)
        .help("run `cargo diversify sync`, which joins them")
}

impl LockEntry {
    pub fn author(&self) -> Author {
        Author {
            origin: self.origin,
            source: self.source.clone(),
        }
    }
}

impl Lock {
    /// Takes, of the records that a merge has left for one slot, the one that fits best.
    pub fn choose<F: Ord>(&mut self, fit: impl Fn(&Slot, &LockEntry) -> F) {
        for (slot, other) in std::mem::take(&mut self.alternatives) {
            if fit(&slot, &other) > fit(&slot, &self.records[&slot]) {
                self.records.insert(slot, other);
            }
        }
    }

    /// What to write in place of `old`, whose bytes stay if it says the same.
    pub fn to_file(&self, old: &Self, old_text: Option<&str>) -> Option<String> {
        let newline = text::newline(old_text.unwrap_or_default());
        let is_same = (self.format, &self.variants, &self.records)
            == (old.format, &old.variants, &old.records);
        match old_text.filter(|_| is_same && !old.needs_rewriting) {
            _ if self.variants.is_empty() => None,
            Some(text) => Some(text.to_owned()),
            None => Some(text::with_newline(&self.to_text(), newline)),
        }
    }

    /// git merges two insertions if an unchanged line parts them, so every item and every module
    /// has a line before any body needs it. A record is one line, which a conflict cannot split.
    pub fn to_text(&self) -> String {
        let variants: Value = self.variants.iter().map(Variant::to_string).collect();
        let mut text = format!(
            "# Written by `cargo diversify`. Commit it, and do not edit it.\n\
             version = {}\nvariants = {variants}\n",
            self.format as u8
        );
        let mut module = Vec::new();
        for item in self.order.iter().unique() {
            let modules = ItemPath::of(item).modules;
            if modules != module {
                text += &format!("\n# {}\n", ["crate"].iter().chain(&modules).join("::"));
                module = modules;
            }
            text += &format!("\n[items.{}]\n", Key::new(&item.0));
            for variant in &self.variants {
                if let Some(record) = self.records.get(&Slot::new(item, *variant)) {
                    let fields = record.serialize(ValueSerializer::new());
                    text += &format!("{variant} = {}\n", fields.expect("a record is plain data"));
                }
            }
        }
        text
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
