//! What the walk knows of an expression's value.

use std::collections::BTreeSet;
use std::rc::Rc;

use quote::quote;

use super::types::Type;
use super::walk::Frame;
use crate::syntax::strict::words;

pub type Names = BTreeSet<String>;

/// These keep the work small on any input.
const MOST_NAMES: usize = 16;
const LONGEST_NAME: usize = 200;

#[derive(Clone, Default)]
pub struct Value {
    /// What it may be, be part of or be an element of: `self.log`, a parameter under the
    /// reference's name for it, or the last segment of a path such as `Ordering::SeqCst`.
    pub names: Names,
    pub ty: Type,
    /// The step that returned it.
    pub source: Option<usize>,
    /// The calls whose guards it owns.
    pub(super) guards: BTreeSet<usize>,
    /// The calls behind whose guards it lies.
    pub(super) behind: BTreeSet<usize>,
    /// The labels of the calls that made it, in case it is awaited.
    pub(super) makers: Names,
    /// It comes straight from a helper of the body's own, whose awaits are already recorded.
    pub(super) is_inlined: bool,
    pub(super) callable: Option<Rc<Callable>>,
    /// The members of a tuple that is written out.
    pub(super) parts: Rc<[Value]>,
}

pub(super) enum Callable {
    /// A closure or an `async` block, and the variables that it sees.
    Code {
        parameters: Vec<syn::Pat>,
        body: Box<syn::Expr>,
        frame: Frame,
    },
    Path(syn::Path),
}

impl Value {
    pub(super) fn named(name: impl Into<String>, ty: Type) -> Self {
        Self {
            names: Names::from([name.into()]),
            ..Self::of(ty)
        }
    }

    pub(super) fn of(ty: Type) -> Self {
        Self {
            ty,
            ..Self::default()
        }
    }

    /// A value that may be either.
    pub(super) fn or(mut self, other: Self) -> Self {
        self.names.extend(other.names);
        if self.names.len() > MOST_NAMES {
            self.names = Names::from(["_".to_owned()]);
        }
        self.guards.extend(other.guards);
        self.makers.extend(other.makers);
        self.makers = self.makers.into_iter().take(MOST_NAMES).collect();
        self.ty = self.ty.or(other.ty);
        self.source = self.source.or(other.source);
        self.callable = self.callable.or(other.callable);
        self.is_inlined = false;
        self.parts = Rc::default();
        self
    }

    /// Something that is reached through it, and that owns no guard.
    pub(super) fn part(&self, suffix: &str, ty: Type) -> Self {
        let extended = |name: &String| {
            let suffix = if name.len() < LONGEST_NAME {
                suffix
            } else {
                ""
            };
            format!("{name}{suffix}")
        };
        Self {
            names: self.names.iter().map(extended).collect(),
            behind: &self.guards | &self.behind,
            makers: self.makers.clone(),
            ..Self::of(ty)
        }
    }

    /// The words of its parameters and of its body, if it is a closure.
    pub fn closure(&self) -> Option<[Vec<String>; 2]> {
        match &**self.callable.as_ref()? {
            Callable::Code {
                parameters, body, ..
            } => Some([quote!(#(#parameters)*), quote!(#body)].map(words)),
            Callable::Path(_) => None,
        }
    }

    /// The closure or the `async` block that it is.
    pub(super) fn code(&self) -> Option<&Rc<Callable>> {
        (self.callable.as_ref()).filter(|it| matches!(***it, Callable::Code { .. }))
    }

    /// What iterating over it yields, or what an `Option` holds.
    pub(super) fn element(&self) -> Self {
        self.part("", self.ty.element())
    }

    /// What a method of it passes to a closure.
    pub(super) fn closure_argument(&self) -> Self {
        if self.guards.is_empty() {
            self.element()
        } else {
            self.clone()
        }
    }

    /// What `?`, `unwrap` or the pattern `Ok(_)` makes of it. A lock's result has the data's type.
    pub(super) fn unwrapped(mut self) -> Self {
        if self.guards.is_empty() && self.ty.is_optional() {
            self.ty = self.ty.argument(0);
        }
        self
    }
}
