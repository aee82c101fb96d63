//! What a name may stand for. There is no name resolution here: where a name could mean several
//! things, it means all of them.

use std::collections::{BTreeSet, VecDeque};

use camino::Utf8Path;
use proc_macro2::TokenStream;

use super::catalogue::may_export;
use super::mentions::last;
use crate::items::index::{Declaration, GLOB, Index, Kind, Path};

/// Aliases can form a cycle in which a path grows without end.
const MOST_STEPS: usize = 256;

/// The names as one function sees them.
pub struct Scope<'a> {
    body: Index,
    file: &'a Utf8Path,
    package: &'a Index,
    /// Every step of every path tries the globs, so they are gathered once for each `Level`.
    globs: [Vec<Path>; 3],
}

pub struct Meanings {
    pub paths: BTreeSet<Path>,
    pub are_complete: bool,
}

/// Where the declaration of a name is looked for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Body,
    File,
    Package,
}

impl<'a> Scope<'a> {
    pub fn new(package: &'a Index, file: &'a Utf8Path, function: &str) -> Self {
        let mut scope = Self {
            body: Index::of_tokens(function),
            file,
            package,
            globs: Default::default(),
        };
        scope.globs = [Level::Body, Level::File, Level::Package]
            .map(|level| scope.targets(level, GLOB).cloned().collect());
        scope
    }

    /// `path` itself, and every path that imports and aliases can turn it into.
    pub fn meanings(&self, path: &[String]) -> Meanings {
        let mut found = BTreeSet::new();
        let mut pending = VecDeque::from([(path.to_vec(), Level::File)]);
        while found.len() < MOST_STEPS
            && let Some((path, level)) = pending.pop_front()
        {
            if found.insert((path.clone(), level)) {
                pending.extend(self.steps(&path, level));
            }
        }
        Meanings {
            are_complete: pending.is_empty(),
            paths: found.into_iter().map(|(path, _)| path).collect(),
        }
    }

    /// Whether a function of this name takes a `&mut`.
    pub fn mutates(&self, name: &str) -> bool {
        self.declares(name, Kind::Function { takes_mut: true })
    }

    pub fn is_static(&self, name: &str) -> bool {
        (self.package).declares(name, |it| matches!(it, Kind::Static { .. }))
    }

    /// Whether the body gives the name of a macro a meaning of its own.
    pub fn is_shadowed(&self, name: &str) -> bool {
        self.body.declares(name, |it| matches!(it, Kind::Macro(_)))
            || (self.targets(Level::Body, name)).any(|target| last(target) != name)
    }

    /// The rules of the package's macros of that name.
    pub fn definition(&self, name: &str) -> Option<TokenStream> {
        let rules = self.package.named(name).filter_map(|it| match &it.kind {
            Kind::Macro(rules) => Some(rules.as_str()),
            _ => None,
        });
        Some(String::from_iter(rules))
            .filter(|it| !it.is_empty())?
            .parse()
            .ok()
    }

    /// What one import or alias turns `path` into, and where that may be declared.
    fn steps(&self, path: &[String], outer: Level) -> Vec<(Path, Level)> {
        let Some((first, rest)) = path.split_first() else {
            return Vec::new();
        };
        let mut steps = Vec::new();
        if self.is_own_module(first) && !rest.is_empty() {
            steps.push((rest.to_vec(), Level::Package));
        }
        // Every file can use the name that an `extern crate` gives.
        if (self.package).declares(first, |it| matches!(it, Kind::ExternCrate(_))) {
            steps.push((path.to_vec(), Level::Package));
        }
        for level in [Level::Body, outer] {
            // After `use log::log`, the first name of `log::info` is not the imported one.
            let is_namesake = |target: &Path| target[..target.len() - 1].contains(first);
            let targets = self.targets(level, first);
            let targets = targets.filter(|target| rest.is_empty() || !is_namesake(target));
            steps.extend(targets.map(|target| ([target, rest].concat(), outer)));
            for glob in &self.globs[level as usize] {
                if self.is_own_module(&glob[0]) {
                    steps.push((path.to_vec(), Level::Package));
                }
                let mut modules = self.targets(outer, last(glob)).chain([glob]);
                if modules.any(|module| may_export(last(module), first)) {
                    steps.push(([glob, path].concat(), outer));
                }
            }
        }
        steps.dedup();
        steps
    }

    fn targets(&self, level: Level, name: &str) -> impl Iterator<Item = &Path> + use<'_> {
        let index = if level == Level::Body {
            &self.body
        } else {
            self.package
        };
        let is_visible = |it: &&Declaration| level != Level::File || it.file == self.file;
        let visible = index.named(name).filter(is_visible);
        BTreeSet::from_iter(visible.flat_map(Declaration::targets)).into_iter()
    }

    fn is_own_module(&self, name: &str) -> bool {
        matches!(name, "crate" | "self" | "super") || self.declares(name, Kind::Module)
    }

    fn declares(&self, name: &str, kind: Kind) -> bool {
        let mut all = self.package.named(name).chain(self.body.named(name));
        all.any(|it| it.kind == kind)
    }
}
