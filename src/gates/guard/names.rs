//! What a name may stand for. There is no name resolution here: where a name could mean several
//! things, it means all of them.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use proc_macro2::TokenStream;

use super::catalogue::may_export;
use super::declarations::Declarations;
use super::mentions::{Path, last};
use crate::items::Inventory;
use crate::items::memo::Memo;

/// Aliases can form a cycle in which a path grows without end.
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

pub struct Meanings {
    pub paths: BTreeSet<Path>,
    pub are_complete: bool,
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
            let tokens: TokenStream = without_shebang(text).parse().unwrap_or_default();
            names.everywhere.add(tokens.clone());
            names.files.insert(path.clone(), Declarations::of(tokens));
        }
        names
    }
}

impl Scope<'_> {
    /// `path` itself, and every path that imports and aliases can turn it into.
    pub fn meanings(&self, path: &[String]) -> Meanings {
        let mut found = BTreeSet::new();
        let mut pending = VecDeque::from([(path.to_vec(), false)]);
        while found.len() < MOST_STEPS
            && let Some((path, left_file)) = pending.pop_front()
        {
            if found.insert((path.clone(), left_file)) {
                pending.extend(self.steps(&path, left_file));
            }
        }
        Meanings {
            are_complete: pending.is_empty(),
            paths: found.into_iter().map(|(path, _)| path).collect(),
        }
    }

    /// Whether a function of this name takes a `&mut`.
    pub fn mutates(&self, name: &str) -> bool {
        self.package.mutators.contains(name) || self.body.mutators.contains(name)
    }

    pub fn is_static(&self, name: &str) -> bool {
        self.package.statics.contains(name)
    }

    /// Whether the body gives the name of a macro a meaning of its own.
    pub fn is_shadowed(&self, name: &str) -> bool {
        let mut targets = self.body.targets(name);
        self.body.macros.contains_key(name) || targets.any(|target| last(target) != name)
    }

    /// The rules of the package's macro of that name.
    pub fn definition(&self, name: &str) -> Option<TokenStream> {
        self.package.macros.get(name)?.parse().ok()
    }

    /// What one import or alias turns `path` into, and whether any file may declare that.
    fn steps(&self, path: &[String], left_file: bool) -> Vec<(Path, bool)> {
        let Some((first, rest)) = path.split_first() else {
            return Vec::new();
        };
        let mut steps = Vec::new();
        if self.is_own_module(first) && !rest.is_empty() {
            steps.push((rest.to_vec(), true));
        }
        if self.package.crates.contains(first) {
            steps.push((path.to_vec(), true));
        }
        let outer = if left_file { self.package } else { self.file };
        for declarations in [&self.body, outer] {
            // After `use log::log`, the first name of `log::info` is not the imported one.
            let is_namesake = |target: &Path| target[..target.len() - 1].contains(first);
            let targets = declarations.targets(first);
            let targets = targets.filter(|target| rest.is_empty() || !is_namesake(target));
            steps.extend(targets.map(|target| ([target, rest].concat(), left_file)));
            for glob in &declarations.globs {
                if self.is_own_module(&glob[0]) {
                    steps.push((path.to_vec(), true));
                }
                let mut modules = outer.targets(last(glob)).chain([glob]);
                if modules.any(|module| may_export(last(module), first)) {
                    steps.push(([glob, path].concat(), left_file));
                }
            }
        }
        steps.dedup();
        steps
    }

    fn is_own_module(&self, name: &str) -> bool {
        matches!(name, "crate" | "self" | "super")
            || self.package.modules.contains(name)
            || self.body.modules.contains(name)
    }
}

/// Its line need not be made of Rust's tokens.
fn without_shebang(text: &str) -> &str {
    let text = text.trim_start_matches('\u{feff}');
    match text.strip_prefix("#!") {
        Some(rest) if !rest.trim_start().starts_with('[') => {
            rest.split_once('\n').unwrap_or_default().1
        }
        _ => text,
    }
}
