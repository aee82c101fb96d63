//! Removes what only passes values on: closures and functions that are called once, aliases and
//! blocks. Every local has a unique name by now, so nothing can be captured.

use std::collections::HashMap;

use proc_macro2::Ident;
use syn::visit::Visit;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, FnArg, Item, Pat, Stmt, parse_quote};

use super::dead_code::Reads;
use super::locals::is_local;
use crate::syntax::strict::{block_expr, variable};

/// Bounds how much deeper than the nesting limit a tree can grow.
const MOST_INLINED: usize = 12;

pub fn remove(body: &mut Block) {
    for _ in 0..MOST_INLINED {
        let mut inliner = Inliner {
            reads: Reads::of(|reads| reads.visit_block(body)),
            helper: None,
        };
        inliner.visit_block_mut(body);
        let Some((name, helper)) = inliner.helper else {
            break;
        };
        Aliases(HashMap::from([(name, helper)])).visit_block_mut(body);
    }
    Flattener.visit_block_mut(body);
    Aliases::default().visit_block_mut(body);
    end_with_value(body);
    Flattener.visit_block_mut(body);
}

/// Takes out the first closure or function that is used once.
struct Inliner {
    reads: Reads,
    helper: Option<(Ident, Expr)>,
}

impl VisitMut for Inliner {
    fn visit_block_mut(&mut self, block: &mut Block) {
        block.stmts.retain(|statement| {
            if self.helper.is_some() {
                return true;
            }
            self.helper = helper(statement, &self.reads);
            self.helper.is_none()
        });
        visit_mut::visit_block_mut(self, block);
    }
}

fn helper(statement: &Stmt, reads: &Reads) -> Option<(Ident, Expr)> {
    if let Stmt::Item(Item::Fn(function)) = statement {
        let name = &function.sig.ident;
        let inputs = function.sig.inputs.iter().filter_map(|input| match input {
            FnArg::Typed(typed) => Some(typed.pat.as_ref().clone()),
            FnArg::Receiver(_) => None,
        });
        return (reads.count(name) == 1).then(|| {
            let mut closure: syn::ExprClosure = parse_quote!(|| ());
            closure.inputs = inputs.collect();
            *closure.body = block_expr((*function.block).clone());
            (name.clone(), closure.into())
        });
    }
    let (name, value) = definition(statement)?;
    (matches!(value, Expr::Closure(_)) && reads.count(name) == 1)
        .then(|| (name.clone(), value.clone()))
}

/// The two sides of `let name = value;`, or of a `const`.
fn definition(statement: &Stmt) -> Option<(&Ident, &Expr)> {
    match statement {
        Stmt::Local(local) => {
            let init = local.init.as_ref().filter(|init| init.diverge.is_none())?;
            Some((binding(&local.pat)?, &init.expr))
        }
        Stmt::Item(Item::Const(constant)) => Some((&constant.ident, &constant.expr)),
        _ => None,
    }
}

pub fn binding(pattern: &Pat) -> Option<&Ident> {
    match pattern {
        Pat::Ident(binding) => Some(&binding.ident),
        Pat::Type(typed) => binding(&typed.pat),
        _ => None,
    }
}

/// Replaces each name that stands for another variable.
#[derive(Default)]
struct Aliases(HashMap<Ident, Expr>);

impl VisitMut for Aliases {
    fn visit_block_mut(&mut self, block: &mut Block) {
        block.stmts.retain_mut(|statement| {
            self.visit_stmt_mut(statement);
            let alias = definition(statement).and_then(|(name, value)| {
                let target = borrowed(value);
                let other = variable(target)?;
                (other == "self" || is_local(&other.to_string()))
                    .then(|| (name.clone(), target.clone()))
            });
            let is_kept = alias.is_none();
            self.0.extend(alias);
            is_kept
        });
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match variable(expr).and_then(|name| self.0.get(name)) {
            Some(meaning) => *expr = meaning.clone(),
            None => visit_mut::visit_expr_mut(self, expr),
        }
    }
}

/// The `x` of `&mut *x`.
fn borrowed(expr: &Expr) -> &Expr {
    match expr {
        Expr::Reference(syn::ExprReference { expr, .. })
        | Expr::Paren(syn::ExprParen { expr, .. })
        | Expr::Unary(syn::ExprUnary {
            op: syn::UnOp::Deref(_),
            expr,
            ..
        }) => borrowed(expr),
        _ => expr,
    }
}

struct Flattener;

impl VisitMut for Flattener {
    fn visit_block_mut(&mut self, block: &mut Block) {
        visit_mut::visit_block_mut(self, block);
        if let [.., earlier, Stmt::Expr(result, None)] = &block.stmts[..]
            && let Some((name, value)) = definition(earlier)
            && variable(result) == Some(name)
        {
            let value = Stmt::Expr(value.clone(), None);
            block.stmts.truncate(block.stmts.len() - 2);
            block.stmts.push(value);
        }
        for statement in std::mem::take(&mut block.stmts) {
            match statement {
                Stmt::Expr(Expr::Block(inner), _) => block.stmts.extend(inner.block.stmts),
                Stmt::Item(Item::Use(_)) => {}
                other => block.stmts.push(other),
            }
        }
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        if let Expr::Call(call) = expr
            && let Expr::Closure(closure) = borrowed(&call.func)
        {
            let mut block: Block = parse_quote!({});
            for (pattern, argument) in closure.inputs.iter().zip(&call.args) {
                let Stmt::Local(mut local) = parse_quote!(let _ = ();) else {
                    unreachable!("this is a `let`");
                };
                local.pat = pattern.clone();
                local
                    .init
                    .iter_mut()
                    .for_each(|init| *init.expr = argument.clone());
                block.stmts.push(Stmt::Local(local));
            }
            block.stmts.push(Stmt::Expr((*closure.body).clone(), None));
            *expr = block_expr(block);
        }
        visit_mut::visit_expr_mut(self, expr);
        match expr {
            Expr::Paren(inner) => *expr = std::mem::replace(&mut inner.expr, Expr::PLACEHOLDER),
            Expr::Block(inner) => {
                if let [Stmt::Expr(only, _)] = &mut inner.block.stmts[..] {
                    *expr = std::mem::replace(only, Expr::PLACEHOLDER);
                }
            }
            _ => {}
        }
    }
}

/// Drops each `return` that is the last thing the function does.
fn end_with_value(block: &mut Block) {
    fn value(expr: &mut Expr) {
        match expr {
            Expr::Return(exit) => {
                *expr = exit.expr.take().map_or(Expr::PLACEHOLDER, |value| *value)
            }
            Expr::Block(inner) => end_with_value(&mut inner.block),
            Expr::Match(choice) => choice.arms.iter_mut().for_each(|arm| value(&mut arm.body)),
            Expr::If(branch) => {
                end_with_value(&mut branch.then_branch);
                branch
                    .else_branch
                    .iter_mut()
                    .for_each(|(_, rest)| value(rest));
            }
            _ => {}
        }
    }
    if let Some(Stmt::Expr(last, _)) = block.stmts.last_mut() {
        value(last);
    }
}
