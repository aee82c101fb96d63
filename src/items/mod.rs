//! The replaceable functions of a package, found in its reference sources.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;

use anyhow::Result;
use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

use crate::digest::Digest;
use crate::workspace::{Edition, FeatureSelection, Package, Workspace};

#[derive(Debug)]
pub struct Inventory {
    pub edition: Edition,
    pub no_std: bool,
    /// Every file of the library's and the binaries' module trees, test-only ones left out.
    pub files: BTreeMap<Utf8PathBuf, SourceFile>,
    /// In file and line order.
    pub items: Vec<Item>,
    /// The denominator of every share.
    pub code_lines: usize,
}

#[derive(Clone, Debug)]
pub struct SourceFile {
    pub reference: Reference,
    /// The index in `Package::roots` of the crate that it belongs to.
    pub root: usize,
    pub module: Vec<String>,
    pub code_lines: usize,
}

/// A source file without the lines that we inserted. Every offset in an `Item` points into `text`.
#[derive(Clone, Debug, Default)]
pub struct Reference {
    pub text: String,
    /// The lines of the file on disk, counted from 1 and ascending, that `text` lacks.
    pub inserted_lines: Vec<usize>,
}

/// An item's name, such as `log::Log::term` or `<Term as Add>::add`, with a stable suffix where
/// two items of a package would share one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct ItemId(pub String);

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
    /// From its first doc comment or attribute to its closing brace.
    pub range: Range<usize>,
    /// Where `function` starts.
    pub function_start: usize,
    pub docs: String,
    /// As written, doc comments left out.
    pub attributes: Vec<String>,
    /// As written; empty when private.
    pub visibility: String,
    pub function: Function,
    pub code_lines: usize,
    /// Of the function and of those attributes that can change what it does.
    pub fingerprint: Digest,
    /// Why it cannot be replaced.
    pub skip: Option<String>,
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
    /// As written, from after the attributes to before the opening brace.
    pub header: String,
    pub attributes: Vec<String>,
    /// From its first doc comment or attribute to its closing brace.
    pub range: Range<usize>,
}

/// The text of a function from its qualifiers (`const`, `async`, `fn`) to its closing brace,
/// without docs, attributes or visibility. Its paths are those of the reference's module.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Function {
    text: String,
    body_start: usize,
}

impl Function {
    /// Parses exactly one function, and drops its docs, attributes and visibility.
    pub fn parse(text: &str, edition: Edition) -> Result<Self, String> {
        todo!()
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn signature(&self) -> &str {
        self.text[..self.body_start].trim_end()
    }

    /// With its braces.
    pub fn body(&self) -> &str {
        &self.text[self.body_start..]
    }

    /// Ignores comments, and all that rustfmt may change.
    pub fn fingerprint(&self, edition: Edition) -> Digest {
        todo!()
    }
}

impl Inventory {
    /// `strip` takes our own lines out of a file that an earlier run edited.
    pub fn read(
        workspace: &Workspace,
        package: &Package,
        features: &FeatureSelection,
        strip: fn(&str, Edition) -> Reference,
    ) -> Result<Self> {
        todo!()
    }

    pub fn item(&self, id: &ItemId) -> Option<&Item> {
        self.items.iter().find(|item| item.id == *id)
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

impl fmt::Display for ItemId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}
