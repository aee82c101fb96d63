//! What some files declare, by name. Names are not resolved: a look-up returns every namesake.

mod read;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::ops::Range;

use camino::{Utf8Path, Utf8PathBuf};
use ra_ap_syntax::SyntaxNode;

use crate::syntax::unraw;

/// The name under which glob imports are filed.
pub const GLOB: &str = "*";

/// The segments of a path, each without any `r#`.
pub type Path = Vec<String>;

/// The declarations at any depth, those in test code and inside macros included.
#[derive(Debug, Default)]
pub struct Index {
    declarations: Vec<Declaration>,
    by_name: HashMap<String, Vec<usize>>,
    fields: HashMap<String, Vec<Field>>,
}

/// A field of a struct or of a variant. That of a tuple is named by its position.
#[derive(Debug)]
pub struct Field {
    /// The name of the struct or the variant.
    pub owner: String,
    /// It is as written.
    pub ty: String,
}

#[derive(Debug)]
pub struct Declaration {
    /// It has no `r#`. An `impl` has the name of its type.
    pub name: String,
    pub kind: Kind,
    pub file: Utf8PathBuf,
    /// A declaration among the tokens of a macro has none.
    pub site: Option<Site>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Function {
        takes_mut: bool,
    },
    /// A struct, an enum or a union.
    Type,
    /// A `type`, with the path that starts each of its definitions and defaults.
    Alias(Vec<Path>),
    Trait,
    Impl,
    Constant,
    /// It can change if it is `mut`, holds a cell or a lock, or is declared through a macro.
    Static {
        can_change: bool,
    },
    /// A macro, with the text of its rules.
    Macro(String),
    Module,
    /// One leaf of a `use`, with what it names. For a glob, that is the module.
    Import(Path),
    ExternCrate(Path),
}

/// Where a declaration stands in the syntax tree of its file.
#[derive(Clone, Debug, Default)]
pub struct Site {
    /// It has any `r#`, and is empty for an import.
    pub written_name: String,
    /// It starts at the first doc comment or attribute.
    pub range: Range<usize>,
    /// The braces of a function, an `impl` or a trait.
    pub body: Option<Range<usize>>,
    /// The `mod name { … }` blocks around it, outermost first.
    pub inline_modules: Vec<String>,
    /// Where the nearest declaration around it starts, unless all of those are modules.
    pub holder: Option<usize>,
    /// The type or the trait whose block holds it.
    pub owner: Option<String>,
    pub is_test: bool,
}

impl Index {
    /// Indexes files, each with its text and a tree that has the offsets of that text.
    pub fn of<'a>(files: impl IntoIterator<Item = (&'a Utf8Path, &'a str, SyntaxNode)>) -> Self {
        let mut index = Self::default();
        for (file, text, tree) in files {
            index.read(file, text, read::sites(&tree));
            index.read_fields(&tree);
        }
        index
    }

    /// Indexes a text that need not parse, such as the rules of a macro.
    pub fn of_tokens(text: &str) -> Self {
        let mut index = Self::default();
        index.add_tokens(text);
        index
    }

    pub fn add_tokens(&mut self, text: &str) {
        self.read("".into(), text, HashMap::new());
    }

    /// The fields of this name, in any type.
    pub fn fields(&self, name: &str) -> &[Field] {
        self.fields.get(name).map_or(&[], Vec::as_slice)
    }

    /// Every declaration, in the order of the files and of their text.
    pub fn all(&self) -> &[Declaration] {
        &self.declarations
    }

    /// The declarations of this name, which are found in constant time.
    pub fn named(&self, name: &str) -> impl Iterator<Item = &Declaration> + use<'_> {
        let positions = self.by_name.get(unraw(name)).into_iter().flatten();
        positions.map(|&position| &self.declarations[position])
    }

    /// What the declaration at this position of `all` holds directly.
    pub fn members(&self, position: usize) -> impl Iterator<Item = (&Kind, &Site)> {
        let Declaration { file, site, .. } = &self.declarations[position];
        let start = site.as_ref().map(|it| it.range.start);
        let later = self.declarations[position + 1..].iter();
        let later = later.take_while(move |it| it.file == *file);
        let placed = later.filter_map(|it| Some((&it.kind, it.site.as_ref()?)));
        let inside = placed.take_while(move |(_, site)| site.holder >= start);
        inside.filter(move |(_, site)| site.holder == start)
    }

    pub fn declares(&self, name: &str, is_wanted: impl Fn(&Kind) -> bool) -> bool {
        self.named(name).any(|it| is_wanted(&it.kind))
    }
}

impl Declaration {
    /// The paths that an import or an alias stands for.
    pub fn targets(&self) -> &[Path] {
        match &self.kind {
            Kind::Alias(paths) => paths,
            Kind::Import(path) | Kind::ExternCrate(path) => std::slice::from_ref(path),
            _ => &[],
        }
    }
}
