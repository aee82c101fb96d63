//! What a closure takes from the function around it.

use std::cell::RefCell;

use syn::{Expr, Pat};

use super::effects::{holds_throughout, is_place, mentions, root};
use super::inference::Knowledge;
use super::types::Type;
use crate::syntax::strict::{self, words};

impl Knowledge<'_> {
    /// Whether a closure captures nothing whose drop can be seen, and no copy that it could change.
    pub fn owns_nothing(&self, closure: &syn::ExprClosure) -> bool {
        let is_parameter = |name: &syn::Ident| {
            let mut inputs = closure.inputs.iter();
            inputs.any(|input| matches!(input, Pat::Ident(own) if own.ident == *name))
        };
        closure.capture.is_none() && self.moves_nothing(&closure.body, &is_parameter)
    }

    /// Whether a closure around `code` would only borrow or copy what it does not `declare`.
    pub fn moves_nothing(&self, code: &Expr, declares: &dyn Fn(&syn::Ident) -> bool) -> bool {
        let is_inert = |expr: &Expr| self.facts.is_inert(self.ty(expr));
        holds_throughout(code, &|expr| match expr {
            Expr::Reference(inner) if is_place(&inner.expr) => Some(true),
            Expr::Field(_) if is_place(expr) && self.facts.is_copy(self.ty(expr)) => Some(true),
            Expr::Path(_) if strict::variable(expr).is_some_and(declares) => Some(true),
            Expr::Path(_) => Some(!self.variable_uses.contains(&(expr as _)) || is_inert(expr)),
            Expr::Closure(inner) if inner.capture.is_some() => Some(false),
            Expr::Macro(_) => Some(self.is_pure(expr)),
            _ => None,
        })
    }

    /// The variables that a closure around `body` may reach through a shared reference. It borrows
    /// the referent, so the compiler lets other code point the reference elsewhere while the
    /// closure goes on seeing the old value. Inline code would see the new one.
    pub fn captured_referents(&self, body: &Expr, parameter: &Pat) -> Vec<String> {
        let names = RefCell::new(Vec::new());
        holds_throughout(body, &|expr| {
            match expr {
                Expr::Macro(call) => names.borrow_mut().extend(words(call.mac.tokens.clone())),
                Expr::Path(_) if !self.variable_uses.contains(&(expr as _)) => {}
                _ if !is_place(expr) => return None,
                _ if self.facts.is_free_of_references(self.ty(expr)) && self.is_direct(expr) => {}
                _ => names.borrow_mut().extend(root(expr)),
            }
            Some(true)
        });
        let mut names = names.into_inner();
        names.retain(|name| {
            name.starts_with(|c: char| c == '_' || c.is_alphabetic()) && !mentions(parameter, name)
        });
        names
    }

    /// Whether no reference but `self` leads to the place.
    fn is_direct(&self, place: &Expr) -> bool {
        match place {
            Expr::Field(field)
                if strict::variable(&field.base).is_some_and(|base| base == "self") =>
            {
                true
            }
            Expr::Field(field) => {
                matches!(self.ty(&field.base), Type::Own(..) | Type::Tuple(_))
                    && self.is_direct(&field.base)
            }
            _ => matches!(place, Expr::Path(_)),
        }
    }
}
