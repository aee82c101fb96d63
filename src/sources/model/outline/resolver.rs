//! What a path or a method's name refers to, through modules, imports and dependencies.

use std::cell::Cell;

use super::table::{Binding, Definition, Entry, Members, Table};
use super::{Module, Outline};
use crate::items::index::Kind;

/// Imports may form cycles, and globs may fan out, so one look-up takes no more steps than this.
const MOST_STEPS: usize = 200;
/// No more blocks than this are tried for one name.
const MOST_NAMESAKES: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    Package,
    /// A dependency is read when a path first leads into it.
    Dependencies,
}

#[derive(Clone, Copy)]
pub struct Resolver<'o> {
    pub outline: &'o Outline<'o>,
    pub reach: Reach,
    pub follows_globs: bool,
}

pub enum Target<'o> {
    Module(Module),
    /// It comes with the next segment of the path, such as a variant or an associated function.
    Definition(&'o Definition, Option<String>),
    Function(&'o Entry),
}

/// A function and a module may share a name, and the place in the path tells them apart.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Segment {
    Inner,
    Last,
}

impl<'o> Resolver<'o> {
    pub fn resolve(self, module: &Module, path: &[String]) -> Option<Target<'o>> {
        self.follow(module, path, Segment::Last, &Cell::new(MOST_STEPS))
    }

    pub fn definition(self, module: &Module, path: &[String]) -> Option<&'o Definition> {
        match self.resolve(module, path)? {
            Target::Definition(definition, _) => Some(definition),
            _ => None,
        }
    }

    /// A function of the type or trait, else of a trait that it implements or of its `Deref` target.
    pub fn method(self, owner: &'o Definition, name: &str) -> Option<&'o Entry> {
        let declared = |owner: &'o Definition| {
            self.members(owner).find_map(|(table, members)| {
                let namesakes = members.named.get(name)?.iter().take(MOST_NAMESAKES);
                let mut namesakes = namesakes.map(|&position| &table.functions[position]);
                namesakes.find(|entry| self.owns(owner, entry))
            })
        };
        declared(owner).or_else(|| self.lenders(owner).find_map(declared))
    }

    /// The traits that the type implements, and its `Deref` target.
    pub fn lenders(self, owner: &'o Definition) -> impl Iterator<Item = &'o Definition> {
        // Reading a dependency for each `impl Serialize` would cost much and tell little.
        let near = match owner.module.package {
            0 => self.outline.resolver(Reach::Package),
            _ => self,
        };
        let lenders = self.members(owner).flat_map(|(_, it)| &it.lenders);
        (lenders.take(MOST_NAMESAKES))
            .filter_map(move |(module, path)| near.definition(module, path))
    }

    /// The first of the functions in its blocks.
    pub fn methods(self, owner: &'o Definition, most: usize) -> impl Iterator<Item = &'o Entry> {
        let entries = self.members(owner).flat_map(|(table, members)| {
            (members.functions.iter()).map(move |&position| &table.functions[position])
        });
        entries.take(most).filter(move |it| self.owns(owner, it))
    }

    /// The blocks for its name, in its own package and in the user's.
    pub fn members(self, owner: &'o Definition) -> impl Iterator<Item = (&'o Table, &'o Members)> {
        let home = owner.module.package;
        let packages = std::iter::once(home).chain((home != 0).then_some(0));
        packages.filter_map(move |package| {
            let table = self.outline.table(package);
            Some((table, table.members.get(&owner.name)?))
        })
    }

    fn owns(self, owner: &Definition, entry: &Entry) -> bool {
        let path = entry.owner.as_deref().unwrap_or_default();
        let found = self.definition(&entry.place.module, path);
        found.is_some_and(|found| found.name == owner.name && found.module == owner.module)
    }

    fn follow(
        self,
        module: &Module,
        path: &[String],
        end: Segment,
        steps: &Cell<usize>,
    ) -> Option<Target<'o>> {
        let mut target = Target::Module(module.clone());
        for (position, name) in path.iter().enumerate() {
            let is_last = position + 1 == path.len();
            let segment = if is_last { end } else { Segment::Inner };
            target = match (target, name.as_str()) {
                (Target::Module(module), "crate") => Target::Module(module.ancestor(0)),
                (Target::Module(module), "super") => {
                    Target::Module(module.ancestor(module.path.len().checked_sub(1)?))
                }
                (same @ Target::Module(_), "self") => same,
                (Target::Module(module), _) => {
                    let may_be_crate = position == 0 && segment == Segment::Inner;
                    (self.look_up(&module, name, segment, steps))
                        .or_else(|| may_be_crate.then(|| self.library(&module, name))?)
                        .or_else(|| self.guess(&module, name, position))?
                }
                (Target::Definition(it, None), _) => Target::Definition(it, Some(name.clone())),
                (other, _) => return Some(other),
            };
        }
        Some(target)
    }

    fn look_up(
        self,
        module: &Module,
        name: &str,
        segment: Segment,
        steps: &Cell<usize>,
    ) -> Option<Target<'o>> {
        steps.set(steps.get().checked_sub(1)?);
        let table = self.outline.table(module.package);
        let child = module.child(name);
        let child = (table.modules.contains_key(&child)).then_some(Target::Module(child));
        if segment == Segment::Inner && child.is_some() {
            return child;
        }
        let contents = table.modules.get(module)?;
        let Some(bindings) = contents.names.get(name) else {
            let through = |glob: &Vec<String>| {
                // A glob's own path comes from no glob, or each would search all the others.
                let direct = Self {
                    follows_globs: false,
                    ..self
                };
                steps.set(steps.get().checked_sub(1)?);
                match direct.follow(module, glob, Segment::Inner, &Cell::new(MOST_STEPS))? {
                    Target::Module(other) => self.look_up(&other, name, segment, steps),
                    _ => None,
                }
            };
            let globs = || contents.globs.iter().take(steps.get()).find_map(through);
            return child.or_else(|| self.follows_globs.then(globs)?);
        };
        let bound = bindings.iter().find_map(|binding| match binding {
            Binding::Definition(at) => Some(Target::Definition(&table.definitions[*at], None)),
            Binding::Function(_) if segment == Segment::Inner => None,
            Binding::Function(at) => Some(Target::Function(&table.functions[*at])),
            // `use serde;` and `use anyhow::anyhow;` start with a crate, and not with themselves.
            Binding::Import(path) if path[0] == name => {
                let Target::Module(root) = self.library(module, name)? else {
                    return None;
                };
                self.follow(&root, &path[1..], segment, steps)
            }
            Binding::Import(path) => self.follow(module, path, segment, steps),
        });
        bound.or(child)
    }

    fn library(self, from: &Module, name: &str) -> Option<Target<'o>> {
        let package = self.outline.package_named(from.package, name, self.reach)?;
        Some(Target::Module(Module::new(package, 0, Vec::new())))
    }

    /// A macro is in scope by the order of the text, and a macro or a `#[path]` may hide the way to
    /// a type. So a name that the package defines once is taken to mean that definition.
    fn guess(self, module: &Module, name: &str, position: usize) -> Option<Target<'o>> {
        let table = self.outline.table(module.package);
        let &[only] = &table.definitions_named.get(name)?[..] else {
            return None;
        };
        let (only, contents) = (&table.definitions[only], table.modules.get(module)?);
        let is_macro = matches!(only.kind, Kind::Macro(_));
        let may_be_hidden = position > 0 || is_macro || !contents.globs.is_empty();
        (may_be_hidden && !contents.names.contains_key(name))
            .then_some(Target::Definition(only, None))
    }
}
