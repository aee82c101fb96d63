//! `diversify.lock`: what was accepted, against which reference, and on what evidence.

use std::collections::{BTreeMap, BTreeSet};

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};
use toml_edit::{Key, Value};

use crate::domain::{Digest, Evidence, ItemId, Origin, Problem, Slot, Variant};
use crate::layout::Idle;
use crate::syntax::text;
use crate::workspace::Package;

pub const NAME: &str = "diversify.lock";
const FORMAT: i64 = 1;
const RECOVERY: &str = "delete it and run `cargo diversify sync --keep .`, which keeps the \
                        variant files and judges every body again";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Lock {
    pub variants: BTreeSet<Variant>,
    pub records: BTreeMap<Slot, LockEntry>,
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
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub attributes: Option<Digest>,
    pub origin: Origin,
    pub source: String,
    pub evidence: Evidence,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub forged: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub idle: Option<Idle>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Contents {
    #[serde(rename = "version")]
    _version: i64,
    variants: BTreeSet<Variant>,
    #[serde(default)]
    items: BTreeMap<String, BTreeMap<Variant, LockEntry>>,
}

pub fn path(package: &Package) -> Utf8PathBuf {
    package.dir.join(NAME)
}

pub fn missing(package: &Package, variant: Variant) -> Problem {
    Problem::new(format!("`{}` has {variant}, but no `{NAME}`", package.name))
        .in_file(path(package))
        .help(
            "restore it from version control, or run `cargo diversify sync --keep .`, which keeps \
             the variant files and judges every body again",
        )
}

impl Lock {
    pub fn parse(text: &str, file: &Utf8Path) -> Result<Self, Problem> {
        let markers = ["<<<<<<<", "=======", ">>>>>>>"];
        let is_marker = |line: &str| markers.iter().any(|it| line.starts_with(it));
        if let Some(index) = text.lines().position(is_marker) {
            return Err(
                Problem::new(format!("`{NAME}` holds merge conflict markers"))
                    .at(file, index + 1)
                    .help(format!("resolve the conflict, or {RECOVERY}")),
            );
        }
        let damaged = |reason: &str, offset: Option<usize>| {
            let offset = text.floor_char_boundary(offset.unwrap_or(0));
            Problem::new(format!("`{NAME}` is damaged"))
                .at(file, text::line_number(text, offset))
                .note(reason)
                .help(format!("restore it from version control, or {RECOVERY}"))
        };
        let document = toml_edit::Document::parse(text.to_owned())
            .map_err(|error| damaged(error.message(), error.span().map(|span| span.start)))?;
        match document.get("version").and_then(|it| it.as_integer()) {
            Some(FORMAT) => {}
            Some(newer) if newer > FORMAT => {
                return Err(Problem::new(format!(
                    "`{NAME}` has format {newer}, from a newer version of cargo-diversify"
                ))
                .in_file(file)
                .note(format!("this version reads format {FORMAT}"))
                .help(format!(
                    "upgrade with `cargo install cargo-diversify`, or {RECOVERY}"
                )));
            }
            _ => return Err(damaged("it has no valid `version`", None)),
        }
        let contents: Contents = toml_edit::de::from_document(document)
            .map_err(|error| damaged(error.message(), error.span().map(|span| span.start)))?;

        let mut lock = Self {
            variants: contents.variants,
            records: BTreeMap::new(),
        };
        for (item, records) in contents.items {
            for (variant, record) in records {
                let item = ItemId(item.clone());
                lock.variants.insert(variant);
                lock.records.insert(Slot { item, variant }, record);
            }
        }
        Ok(lock)
    }

    /// What to write in place of `old`, whose bytes stay if it says the same.
    pub fn to_file(&self, old: &Self, old_text: Option<&str>) -> Option<String> {
        let newline = text::newline(old_text.unwrap_or_default());
        match old_text.filter(|_| self == old) {
            _ if self.variants.is_empty() => None,
            Some(text) => Some(text.to_owned()),
            None => Some(text::with_newline(&self.to_text(), newline)),
        }
    }

    /// Each body gets a table under a header of its own, so that merges rarely conflict.
    pub fn to_text(&self) -> String {
        let variants: Value = self.variants.iter().map(Variant::to_string).collect();
        let mut text = format!(
            "# Written by `cargo diversify`. Commit it, and do not edit it.\n\
             version = {FORMAT}\nvariants = {variants}\n"
        );
        for (Slot { item, variant }, record) in &self.records {
            let fields = toml_edit::ser::to_string(record).expect("a record is plain data");
            text += &format!("\n[items.{}.{variant}]\n{fields}", Key::new(&item.0));
        }
        text
    }
}
