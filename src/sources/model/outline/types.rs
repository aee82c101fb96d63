//! A rough type for a value, which is enough to tell whose field or method a name is.

use std::collections::HashMap;

use super::Module;
use super::resolver::Resolver;
use super::table::{Definition, Entry};
use super::written::Written;
use crate::items::index::{Kind, Path};

const MOST_HELD: usize = 8;

#[derive(Clone, Default)]
pub struct Type<'o> {
    /// What the value may be. A standard type has no definition here.
    pub own: Vec<&'o Definition>,
    /// What it may contain, as a `Vec`, an `Option` or an iterator does.
    pub held: Vec<&'o Definition>,
    pub is_known: bool,
}

/// Gives the types that are written anywhere their meaning within one function.
pub struct Typing<'o> {
    pub resolver: Resolver<'o>,
    /// The traits that bound each of the function's type parameters.
    pub bounds: HashMap<String, Vec<&'o Definition>>,
}

impl<'o> Type<'o> {
    pub fn of(definition: &'o Definition) -> Self {
        Self {
            own: vec![definition],
            held: Vec::new(),
            is_known: true,
        }
    }

    /// The type of a container of such values.
    pub fn holding(parts: impl IntoIterator<Item = Self>) -> Self {
        let mut whole = Self::default();
        for part in parts {
            whole.held.extend(part.own.into_iter().chain(part.held));
            whole.is_known |= part.is_known;
        }
        whole.held.truncate(MOST_HELD);
        whole
    }

    /// The type of what a loop, a pattern or `?` takes out of such a value.
    pub fn opened(mut self) -> Self {
        if !self.held.is_empty() {
            self.own.clone_from(&self.held);
        }
        self
    }

    /// The type that a method of the standard library returns for such a receiver. `mapped` is
    /// what its closure returns.
    pub fn after(self, method: &str, mapped: Option<Self>) -> Self {
        match method {
            "clone" | "to_owned" | "as_ref" | "as_mut" | "min" | "max" => self,
            "expect" | "lock" | "read" | "write" | "borrow" | "borrow_mut" => self.opened(),
            _ if method.starts_with("unwrap") || method.starts_with("or_") => self.opened(),
            "into" | "try_into" | "parse" => Self::default(),
            "map" | "and_then" | "filter_map" | "flat_map" | "find_map" | "then" => {
                Self::holding(mapped)
            }
            _ => Self::holding([self]),
        }
    }
}

impl<'o> Typing<'o> {
    /// `this` is what `Self` stands for in `module`.
    pub fn written(
        &self,
        written: &Written,
        module: &Module,
        this: Option<&'o Definition>,
    ) -> Type<'o> {
        let meanings = |path: &Path| match &path[..] {
            [name] if name == "Self" => Vec::from_iter(this),
            [name] if self.bounds.contains_key(name) => self.bounds[name].clone(),
            _ => self.behind_alias(self.resolver.definition(module, path)),
        };
        let is_head = |path: &&Path| written.head.as_ref() == Some(*path);
        let inner = written.paths.iter().filter(|path| !is_head(path));
        let mut held: Vec<_> = inner.flat_map(meanings).collect();
        let mut own = written.head.as_ref().map(meanings).unwrap_or_default();
        // An alias of a standard container, as `Result` often is, only holds what it names.
        if own.first().is_some_and(|it| is_alias(it)) {
            held.extend(own.drain(..).skip(1));
        }
        held.truncate(MOST_HELD);
        Type {
            own,
            held,
            is_known: true,
        }
    }

    pub fn result(&self, function: &'o Entry) -> Type<'o> {
        let module = &function.place.module;
        let owner = function.owner.as_ref();
        let this = owner.and_then(|path| self.resolver.definition(module, path));
        self.written(&function.result, module, this)
    }

    pub fn field(&self, owner: &'o Definition, key: &str) -> Option<Type<'o>> {
        Some(self.written(owner.fields.get(key)?, &owner.module, Some(owner)))
    }

    /// For an alias, this is the definition that it names, or else itself and all that it mentions.
    fn behind_alias(&self, definition: Option<&'o Definition>) -> Vec<&'o Definition> {
        let Some(alias) = definition.filter(|it| is_alias(it)) else {
            return Vec::from_iter(definition);
        };
        let resolve = |path: &Path| self.resolver.definition(&alias.module, path);
        match alias.written.head.as_ref().and_then(resolve) {
            Some(named) => vec![named],
            None => std::iter::once(alias)
                .chain(alias.paths.iter().filter_map(resolve))
                .collect(),
        }
    }
}

fn is_alias(definition: &Definition) -> bool {
    matches!(definition.kind, Kind::Alias(_))
}
