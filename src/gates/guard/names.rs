//! What a name may stand for. There is no name resolution here: where a name could mean several
//! things, it means all of them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use proc_macro2::{Delimiter, TokenStream, TokenTree};

use super::mentions::{Path, last, mentions};
use crate::gates::memo::Memo;
use crate::gates::syntax::{self, group, is_punct, word};
use crate::items::Inventory;

/// More meanings than this for one path are a cycle of aliases.
const MOST_STEPS: usize = 256;

/// The imports, aliases, statics and macros of a package.
#[derive(Default)]
pub struct Names {
    files: BTreeMap<Utf8PathBuf, Declarations>,
    everywhere: Declarations,
}

/// The names as one function sees them.
pub struct Scope<'a> {
    body: Declarations,
    file: &'a Declarations,
    package: &'a Declarations,
}

#[derive(Default)]
pub struct Declarations {
    aliases: BTreeMap<String, BTreeSet<Path>>,
    globs: BTreeSet<Path>,
    modules: BTreeSet<String>,
    statics: BTreeSet<String>,
    /// The text of every definition of each macro.
    macros: BTreeMap<String, String>,
}

impl Names {
    pub fn of(inventory: &Inventory) -> Arc<Self> {
        static LAST: Memo<Names> = Memo::new();
        LAST.get(inventory, Self::read)
    }

    pub fn scope(&self, file: &Utf8Path, function: TokenStream) -> Scope<'_> {
        Scope {
            body: Declarations::of(function),
            file: self.files.get(file).unwrap_or(&self.everywhere),
            package: &self.everywhere,
        }
    }

    fn read(inventory: &Inventory) -> Self {
        let mut names = Self::default();
        for (path, file) in &inventory.files {
            let text = &file.reference.text;
            let tokens: TokenStream = text.parse().unwrap_or_default();
            names.everywhere.add(tokens.clone());
            names.files.insert(path.clone(), Declarations::of(tokens));
        }
        names
    }
}

impl Scope<'_> {
    /// `path` itself, and every path that imports and aliases can turn it into.
    pub fn meanings(&self, path: &[String]) -> BTreeSet<Path> {
        let mut found = BTreeSet::new();
        let mut pending = vec![(path.to_vec(), false)];
        while let Some((path, left_file)) = pending.pop() {
            if found.len() >= MOST_STEPS || !found.insert((path.clone(), left_file)) {
                continue;
            }
            let Some((first, rest)) = path.split_first() else {
                continue;
            };
            if self.is_own_module(first) && !rest.is_empty() {
                pending.push((rest.to_vec(), true));
            }
            let outer = if left_file { self.package } else { self.file };
            for declarations in [&self.body, outer] {
                let targets = declarations.aliases.get(first).into_iter().flatten();
                // `use log::log` would otherwise grow without end.
                let targets = targets.filter(|target| rest.is_empty() || target[0] != *first);
                pending.extend(targets.map(|target| ([target, rest].concat(), left_file)));
                for glob in &declarations.globs {
                    if self.is_own_module(&glob[0]) {
                        pending.push((path.clone(), true));
                    }
                    if super::powers::may_export(last(glob), first) {
                        pending.push(([glob.as_slice(), &path].concat(), left_file));
                    }
                }
            }
        }
        found.into_iter().map(|(path, _)| path).collect()
    }

    pub fn is_static(&self, name: &str) -> bool {
        self.package.statics.contains(name)
    }

    /// Whether the body gives the name of a macro a meaning of its own.
    pub fn is_shadowed(&self, name: &str) -> bool {
        let mut targets = self.body.aliases.get(name).into_iter().flatten();
        self.body.macros.contains_key(name) || targets.any(|target| last(target) != name)
    }

    /// The rules of the package's macro of that name.
    pub fn definition(&self, name: &str) -> Option<TokenStream> {
        self.package.macros.get(name)?.parse().ok()
    }

    fn is_own_module(&self, name: &str) -> bool {
        matches!(name, "crate" | "self" | "super")
            || self.package.modules.contains(name)
            || self.body.modules.contains(name)
    }
}

impl Declarations {
    pub fn of(tokens: TokenStream) -> Self {
        let mut declarations = Self::default();
        declarations.add(tokens);
        declarations
    }

    /// Every path that is imported or given another name.
    pub fn imported(&self) -> impl Iterator<Item = &Path> {
        self.aliases.values().flatten().chain(&self.globs)
    }

    fn add(&mut self, tokens: TokenStream) {
        syntax::each_level(tokens, &mut |level| {
            for (at, token) in level.iter().enumerate() {
                let is_lifetime = at > 0 && is_punct(level.get(at - 1), '\'');
                if let Some(keyword) = word(Some(token)).filter(|_| !is_lifetime) {
                    self.add_declaration(&keyword, &level[at + 1..]);
                }
            }
        });
    }

    fn add_declaration(&mut self, keyword: &str, rest: &[TokenTree]) {
        let statement = || {
            rest.split(|token| is_punct(Some(token), ';'))
                .next()
                .unwrap_or(rest)
        };
        match (keyword, word(rest.first())) {
            ("use", _) => self.add_import(Vec::new(), statement()),
            ("extern", Some(next)) if next == "crate" => {
                self.add_import(Vec::new(), &statement()[1..]);
            }
            ("mod", Some(name)) => drop(self.modules.insert(name)),
            ("static", Some(name)) if name == "mut" || name == "ref" => {
                self.statics.extend(word(rest.get(1)));
            }
            ("static", Some(name)) => drop(self.statics.insert(name)),
            ("type", Some(name)) => {
                let mut sides = statement().splitn(2, |token| is_punct(Some(token), '='));
                let target = mentions(sides.nth(1).unwrap_or_default())
                    .into_iter()
                    .next();
                let targets = self.aliases.entry(name).or_default();
                targets.extend(target.map(|target| target.path));
            }
            ("macro_rules", _) => {
                if let (Some(name), Some(rules)) = (word(rest.get(1)), rest.get(2)) {
                    *self.macros.entry(name).or_default() += &rules.to_string();
                }
            }
            _ => {}
        }
    }

    fn add_import(&mut self, mut path: Path, tree: &[TokenTree]) {
        let mut rename = None;
        for (at, token) in tree.iter().enumerate() {
            if let Some(list) = group(Some(token), Delimiter::Brace) {
                for branch in Vec::from_iter(list.stream()).split(|t| is_punct(Some(t), ',')) {
                    if !branch.is_empty() {
                        self.add_import(path.clone(), branch);
                    }
                }
                return;
            }
            match word(Some(token)).as_deref() {
                Some("as") => {
                    rename = word(tree.get(at + 1));
                    break;
                }
                Some("self") if !path.is_empty() => {}
                Some(segment) => path.push(segment.into()),
                None => {}
            }
        }
        if path.is_empty() {
            return;
        }
        if is_punct(tree.last(), '*') {
            self.globs.insert(path);
        } else {
            let name = rename.unwrap_or_else(|| last(&path).into());
            self.aliases.entry(name).or_default().insert(path);
        }
    }
}
