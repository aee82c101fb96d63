//! Whether code may move, given the values whose drop can be seen.

use quote::ToTokens;
use syn::visit::{self, Visit};
use syn::{Expr, Macro, Pat, Stmt};

use super::inference::Knowledge;
use crate::syntax::Panicking;
use crate::syntax::strict::{self, macro_name, words};

/// Whether `name` occurs in `code`, format strings included.
pub fn mentions(code: &impl ToTokens, name: &str) -> bool {
    let is_name = |word: &String| word == name || (word.contains('"') && word.contains(name));
    words(code.to_token_stream()).iter().any(is_name)
}

impl Knowledge<'_> {
    /// Whether nobody can tell when the temporaries of `expr` are dropped. A lock guard in an `if`
    /// is released before the branches, and one in a `match` after them.
    pub fn has_inert_temporaries(&self, expr: &Expr) -> bool {
        let is_inert = |operand: &Expr| is_place(operand) || self.facts.is_inert(self.ty(operand));
        holds_throughout(expr, &|expr| match expr {
            Expr::MethodCall(syn::ExprMethodCall {
                receiver: operand, ..
            })
            | Expr::Field(syn::ExprField { base: operand, .. })
            | Expr::Index(syn::ExprIndex { expr: operand, .. })
            | Expr::Reference(syn::ExprReference { expr: operand, .. })
            | Expr::Unary(syn::ExprUnary { expr: operand, .. })
            | Expr::Let(syn::ExprLet { expr: operand, .. }) => {
                (!is_inert(operand)).then_some(false)
            }
            Expr::Struct(syn::ExprStruct {
                rest: Some(operand),
                ..
            }) => (!is_inert(operand)).then_some(false),
            Expr::Call(call) if !matches!(*call.func, Expr::Path(_)) => Some(false),
            Expr::Binary(both) => {
                (!is_inert(&both.left) || !is_inert(&both.right)).then_some(false)
            }
            // Their branches and bodies drop their own temporaries.
            Expr::Match(choice) => Some(self.is_inert_subject(&choice.expr)),
            Expr::If(branch) => {
                Some(!mentions(&branch.cond, "let") || self.has_inert_temporaries(&branch.cond))
            }
            Expr::Closure(_) | Expr::ForLoop(_) | Expr::Loop(_) | Expr::While(_) => Some(true),
            Expr::Block(inner) => Some(self.has_inert_tail(&inner.block.stmts)),
            Expr::Macro(call) => {
                let diverges = Panicking::is_deliberate(&macro_name(&call.mac));
                Some(diverges || self.is_pure(expr))
            }
            _ => None,
        })
    }

    /// The same for an expression that a pattern is matched against.
    fn is_inert_subject(&self, expr: &Expr) -> bool {
        (is_place(expr) || self.facts.is_inert(self.ty(expr))) && self.has_inert_temporaries(expr)
    }

    /// Whether nobody can tell how long `subject` is held while `pattern` is matched against it.
    pub fn can_hold(&self, pattern: &Pat, subject: &Expr) -> bool {
        // After `Some(x)` nothing is left to drop.
        let takes_all = matches!(pattern, Pat::TupleStruct(some) if some.path.is_ident("Some")
            && some.elems.iter().all(is_variable));
        let is_option = self.ty(subject).std_name() == "Option";
        self.is_inert_subject(subject)
            || (takes_all && is_option && self.has_inert_temporaries(subject))
    }

    /// Whether the value of a block has inert temporaries. Before edition 2024 they outlive
    /// the block's variables.
    pub fn has_inert_tail(&self, statements: &[Stmt]) -> bool {
        match statements.last() {
            Some(Stmt::Expr(tail, None)) => self.has_inert_temporaries(tail),
            Some(Stmt::Macro(tail)) => tail.semi_token.is_some(),
            _ => true,
        }
    }

    /// Whether nobody can tell when the temporaries that a `let` keeps alive are dropped. It keeps
    /// what it borrows, even from inside a branch.
    pub fn keeps_inert_temporaries(&self, local: &syn::Local) -> bool {
        let borrows = |expr: &Expr| {
            matches!(expr, Expr::Reference(_)).then(|| self.has_inert_temporaries(expr))
        };
        let mut inits = local.init.iter();
        !mentions(&local.pat, "ref") && inits.all(|init| holds_throughout(&init.expr, &borrows))
    }

    /// Whether no variable whose drop can be seen is declared before this offset.
    pub fn drops_nothing_before(&self, offset: usize) -> bool {
        offset <= self.first_drop
    }
}

/// Whether it names memory that is already there, so that naming it twice changes nothing.
pub fn is_place(expr: &Expr) -> bool {
    root(expr).is_some()
}

/// The variable that a place is, or is a part of.
pub fn root(place: &Expr) -> Option<String> {
    match place {
        Expr::Paren(inner) => root(&inner.expr),
        Expr::Unary(unary) if matches!(unary.op, syn::UnOp::Deref(_)) => root(&unary.expr),
        Expr::Field(field) => root(&field.base),
        _ => Some(strict::name(strict::variable(place)?))
            .filter(|name| !name.starts_with(char::is_uppercase)),
    }
}

/// Whether it is a variable that takes the whole value.
pub fn is_variable(pattern: &Pat) -> bool {
    matches!(pattern, Pat::Ident(binding) if binding.by_ref.is_none()
        && binding.subpat.is_none()
        && !strict::name(&binding.ident).starts_with(char::is_uppercase))
}

/// `decide` answers for an expression, or leaves the answer to its parts.
pub(super) fn holds_throughout(expr: &Expr, decide: &dyn Fn(&Expr) -> Option<bool>) -> bool {
    struct Search<'a> {
        decide: &'a dyn Fn(&Expr) -> Option<bool>,
        holds: bool,
    }
    impl Visit<'_> for Search<'_> {
        fn visit_expr(&mut self, expr: &Expr) {
            match (self.decide)(expr) {
                Some(holds) => self.holds &= holds,
                None => visit::visit_expr(self, expr),
            }
        }

        fn visit_macro(&mut self, _: &Macro) {
            self.holds = false;
        }
    }
    let mut search = Search {
        decide,
        holds: true,
    };
    search.visit_expr(expr);
    search.holds
}
