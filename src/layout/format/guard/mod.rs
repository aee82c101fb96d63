//! The guards with which a build of a variant fails once a reference has changed.
//!
//! Each body has a constant that looks for the hash of its reference among those of the source
//! file. `token`, `group` and `scan` work those hashes out. They are compiled twice: here, and as
//! text in the user's crate, so they keep to what Rust 1.63 allows in a `const fn` of any edition.
//! A change to them is a change of the format.

mod group;
mod scan;
#[cfg(test)]
mod tests;
mod token;

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;

use self::scan::Scan;
use super::mirror;
use crate::domain::{ItemId, Variant};
use crate::syntax::text;
use crate::workspace::Package;

/// The file in each variant's folder that holds the code of the guards.
pub const FILE: &str = "diversify-guard.rs";
/// The module of each variant file that includes `FILE`.
pub const MODULE: &str = "diversify_guard";
/// rustc would report the reading of a longer source as a constant that does not end.
pub const LONGEST_SOURCE: usize = 2 << 20;

/// clippy builds nothing that ships, and this code could not meet every choice of its lints.
const CONDITION: &str = "#[cfg(not(clippy))]";

const PREAMBLE: &str = "\
// Written by `cargo diversify`. Do not edit it.
//
// The compiler runs this code, and none of it is in the program. It stops a build of this variant
// when a function that the variant replaces has changed since the replacement was accepted.

extern crate core as language;
";

/// The check of one body.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Guard {
    /// The item's name as a string literal.
    pub name: String,
    pub hash: u64,
}

/// Whether the module allows `dead_code`. Before Rust 1.89, a use in `const _` did not count.
#[derive(Clone, Copy, PartialEq)]
pub enum DeadCode {
    Allowed,
    Forbidden,
}

impl Guard {
    pub fn name_of(item: &ItemId) -> String {
        format!("{:?}", item.0)
    }

    /// Returns `None` unless `code` is a guard just as we write it, formatting aside.
    pub fn parse(code: &str) -> Option<Self> {
        let tokens = text::significant(code);
        let [.., hash, _, name, _, _] = tokens[..] else {
            return None;
        };
        let guard = Self {
            name: text::canonical(name.text),
            hash: hash.text.parse().ok()?,
        };
        (text::canonical(&guard.code()) == text::canonical(code)).then_some(guard)
    }

    pub fn code(&self) -> String {
        let Self { name, hash } = self;
        format!("{CONDITION}\nconst _: () = {MODULE}::expect({hash}, {name});")
    }
}

/// The hash of each function of `source`, by the offset at which it ends.
pub fn hashes(source: &str) -> BTreeMap<usize, u64> {
    let mut hashes = BTreeMap::new();
    let mut scan = Scan::new(source.as_bytes()).advance(0);
    while scan.function != 0 {
        hashes.insert(source.len() - scan.rest.len(), scan.function);
        scan = scan.advance(0);
    }
    hashes
}

/// The file with the code that the guards of the variant file `home` run.
pub fn path(package: &Package, home: &Utf8Path, variant: Variant) -> Utf8PathBuf {
    mirror::base(package, home)
        .join(variant.to_string())
        .join(FILE)
}

/// The text of `FILE`.
pub fn code(variant: Variant) -> String {
    let files = [
        include_str!("token.rs"),
        include_str!("group.rs"),
        include_str!("scan.rs"),
    ];
    let paragraphs = files.iter().flat_map(|file| file.trim_end().split("\n\n"));
    let shared = paragraphs.filter(|it| !it.starts_with("use ")).join("\n\n");
    // A crate may have a macro of its own by this name.
    let shared = shared
        .replace("pub(super) ", "")
        .replace("matches!", "language::matches!");
    let expect = include_str!("expect.rs.in").replace("VARIANT", &variant.to_string());
    format!("{PREAMBLE}\n{shared}\n\n{expect}")
}

/// The module through which the guards in `home` read `source`. `code` is the path of `FILE`.
pub fn module(home: &Utf8Path, source: &Utf8Path, code: &Utf8Path, dead_code: DeadCode) -> String {
    let [source, code] = [source, code].map(|file| {
        mirror::way(mirror::parent(home), mirror::parent(file)) + file.file_name().unwrap_or("")
    });
    let allow = if dead_code == DeadCode::Allowed {
        "#[allow(dead_code)]\n"
    } else {
        ""
    };
    format!(
        "{CONDITION}\n{allow}mod {MODULE} {{\n    const SOURCE: &[u8] = include_bytes!({source:?});\n    \
         include!({code:?});\n}}"
    )
}
