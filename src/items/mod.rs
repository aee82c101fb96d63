//! The replaceable functions of a package, found in its reference sources.

pub mod addition;
mod attributes;
pub mod bypassed;
pub mod cfg;
mod code_lines;
pub mod fingerprint;
mod function;
pub mod index;
pub mod influence;
pub mod location;
mod macros;
pub mod meaning;
pub mod naming;
mod path;
#[cfg(test)]
pub mod sample;
mod scan;
#[cfg(test)]
mod tests;
mod walk;

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::OnceLock;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use ra_ap_syntax::AstNode;
use serde::Serialize;

pub use function::Function;
pub use index::Index;
pub use path::ItemPath;
pub use walk::{Sources, tested_roots, tested_sources};

use crate::domain::{Digest, ItemId};
use crate::syntax;
use crate::workspace::{Edition, FeatureSelection, Package, Workspace};

#[derive(Debug)]
pub struct Inventory {
    pub edition: Edition,
    pub no_std: bool,
    /// Every file of the library's and the binaries' module trees, test-only ones left out.
    pub files: BTreeMap<Utf8PathBuf, SourceFile>,
    /// They are in file and line order.
    pub items: Vec<Item>,
    /// The denominator of every share.
    pub code_lines: usize,
    pub unread: Vec<Unread>,
    positions: HashMap<ItemId, usize>,
    index: OnceLock<Index>,
    helpers: bypassed::Helpers,
}

/// A place that may define functions, none of which is an item.
#[derive(Clone, Debug, Serialize)]
pub struct Unread {
    pub file: Utf8PathBuf,
    pub line: usize,
    pub reason: String,
}

#[derive(Clone, Debug)]
pub struct SourceFile {
    pub reference: Reference,
    /// The index in `Package::roots` of the crate that it belongs to.
    pub root: usize,
    pub module: Vec<String>,
    /// Its inner attributes, each on one line.
    pub attributes: Vec<String>,
    pub code_lines: usize,
    /// Why none of its items can be replaced.
    pub skip: Option<String>,
    /// It lies outside the package or behind a link, or another package compiles it too.
    pub is_foreign: bool,
}

/// A source file without the lines that we inserted. Every offset in an `Item` points into `text`.
#[derive(Clone, Debug, Default)]
pub struct Reference {
    pub text: String,
    /// The lines of the file on disk, counted from 1 and ascending, that `text` lacks.
    pub inserted_lines: Vec<usize>,
}

#[derive(Clone, Debug)]
pub struct Item {
    pub id: ItemId,
    /// The function's own name, as written.
    pub ident: String,
    pub file: Utf8PathBuf,
    /// The line of the signature in the file on disk.
    pub line: usize,
    /// The `mod name { … }` blocks around it in this file, outermost first.
    pub inline_modules: Vec<InlineModule>,
    pub owner: Owner,
    /// It reaches from its first doc comment or attribute to its closing brace.
    pub range: Range<usize>,
    /// Where `function` starts.
    pub function_start: usize,
    pub docs: String,
    /// They are as written, without doc comments.
    pub attributes: Vec<String>,
    /// It is as written, and empty for a private item.
    pub visibility: String,
    pub function: Function,
    pub code_lines: usize,
    /// It covers the function, and those attributes that can change what it does.
    pub fingerprint: Digest,
    /// Why it cannot be replaced.
    pub skip: Option<String>,
}

/// A function that is judged as a replacement for an item.
#[derive(Clone, Copy, Debug)]
pub struct Candidate<'a> {
    pub item: &'a Item,
    pub function: &'a Function,
}

#[derive(Clone, Debug)]
pub struct InlineModule {
    pub name: String,
    /// The offset of its closing brace.
    pub end: usize,
}

#[derive(Clone, Debug)]
pub enum Owner {
    Free,
    Inherent(Block),
    TraitImpl(Block),
    TraitDefault(Block),
}

/// The `impl` or `trait` that holds an item.
#[derive(Clone, Debug)]
pub struct Block {
    /// The name of the trait that it defines, or of the type that it is for.
    pub name: Option<String>,
    /// It is as written, from after the attributes to before the opening brace.
    pub header: String,
    pub attributes: Vec<String>,
    /// It reaches from its first doc comment or attribute to its closing brace.
    pub range: Range<usize>,
}

impl Inventory {
    /// Reads the files as they are without the lines that an earlier run inserted.
    pub fn read(
        workspace: &Workspace,
        package: &Package,
        features: &FeatureSelection,
    ) -> Result<Self> {
        walk::Walk::new(workspace, package, features, walk::Reach::Shipped).inventory()
    }

    pub fn empty(edition: Edition) -> Self {
        Self {
            edition,
            no_std: false,
            files: BTreeMap::new(),
            items: Vec::new(),
            code_lines: 0,
            unread: Vec::new(),
            positions: HashMap::new(),
            index: OnceLock::new(),
            helpers: bypassed::Helpers::default(),
        }
    }

    /// The same with some items of other packages, each under a new name, so that one build can
    /// instrument them all. There is none without such items.
    pub fn with_guests<'a>(
        &self,
        guests: impl Iterator<Item = (ItemId, &'a Item, &'a Self)>,
    ) -> Option<Self> {
        let mut guests = guests.peekable();
        guests.peek()?;
        let (mut files, mut items) = (self.files.clone(), self.items.clone());
        for (id, item, home) in guests {
            files
                .entry(item.file.clone())
                .or_insert_with(|| home.files[&item.file].clone());
            items.push(Item { id, ..item.clone() });
        }
        items.sort_by(|one, other| one.file.cmp(&other.file));
        Some(Self {
            positions: items.iter().map(|it| it.id.clone()).zip(0..).collect(),
            files,
            items,
            no_std: self.no_std,
            code_lines: self.code_lines,
            ..Self::empty(self.edition)
        })
    }

    /// The same package with more text at the end of some files, which moves no item.
    pub fn extended<'t>(&self, ends: impl IntoIterator<Item = (&'t Utf8Path, String)>) -> Self {
        let mut files = self.files.clone();
        for (file, end) in ends {
            if let Some(file) = files.get_mut(file) {
                file.reference.text += &end;
            }
        }
        Self {
            files,
            items: self.items.clone(),
            unread: self.unread.clone(),
            positions: self.positions.clone(),
            index: OnceLock::new(),
            helpers: bypassed::Helpers::default(),
            ..*self
        }
    }

    /// The declarations in its files. They are read at the first call.
    pub fn index(&self) -> &Index {
        self.index.get_or_init(|| {
            Index::of(self.files.keys().filter_map(|file| {
                let tree = syntax::parse(self.text(file), self.edition).ok()?;
                Some((file.as_path(), self.text(file), tree.syntax().clone()))
            }))
        })
    }

    /// The reference text of one of its files.
    pub fn text(&self, file: &Utf8Path) -> &str {
        &self.files[file].reference.text
    }

    /// The place of an item in `items`.
    pub fn position(&self, id: &ItemId) -> Option<usize> {
        self.positions.get(id).copied()
    }

    pub fn item(&self, id: &ItemId) -> Option<&Item> {
        self.items.get(self.position(id)?)
    }

    pub fn items_in(&self, file: &Utf8Path) -> &[Item] {
        let start = self.items.partition_point(|item| *item.file < *file);
        let end = self.items.partition_point(|item| *item.file <= *file);
        &self.items[start..end]
    }
}

impl Reference {
    /// The line of the file on disk that is line `line` of `text`.
    pub fn line_on_disk(&self, line: usize) -> usize {
        // Before the inserted line at index i there are `inserted_lines[i] - i - 1` lines of `text`.
        let (mut low, mut high) = (0, self.inserted_lines.len());
        while low < high {
            let middle = low.midpoint(high);
            if self.inserted_lines[middle] - middle <= line {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        line + low
    }
}

impl Owner {
    pub fn block(&self) -> Option<&Block> {
        match self {
            Self::Free => None,
            Self::Inherent(block) | Self::TraitImpl(block) | Self::TraitDefault(block) => {
                Some(block)
            }
        }
    }
}
