//! Removes code that never runs, or whose result nothing reads.

use std::collections::HashMap;

use proc_macro2::Ident;
use syn::visit::{self, Visit};
use syn::visit_mut::{self, VisitMut};
use syn::{BinOp, Block, Expr, Pat, Stmt, parse_quote};

use super::evaluation::{constant, is_inert};
use super::unused_items;
use crate::syntax::Panicking;
use crate::syntax::strict::{self, macro_name, name, word};

/// A longer chain of definitions that only serve each other is left partly in place.
const MOST_PASSES: usize = 32;

/// What becomes of a call whose result is bound and never read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Discarded {
    Kept,
    Dropped,
}

pub fn remove_dead_code(body: &mut Block, discarded: Discarded) {
    for _ in 0..MOST_PASSES {
        let mut sweep = Sweep {
            reads: Reads::of(|reads| reads.visit_block(body)),
            discarded,
            changed: false,
        };
        sweep.visit_block_mut(body);
        if !sweep.changed {
            break;
        }
    }
}

/// How often each name is read.
#[derive(Default)]
pub struct Reads(HashMap<String, usize>);

impl Reads {
    pub fn of(visit: impl FnOnce(&mut Self)) -> Self {
        let mut reads = Self::default();
        visit(&mut reads);
        reads
    }

    pub fn count(&self, ident: &Ident) -> usize {
        self.0.get(&name(ident)).copied().unwrap_or(0)
    }

    fn add(&mut self, name: String) {
        *self.0.entry(name).or_default() += 1;
    }
}

impl Visit<'_> for Reads {
    fn visit_path(&mut self, path: &syn::Path) {
        if let Some(first) = path.segments.first() {
            self.add(name(&first.ident));
        }
        visit::visit_path(self, path);
    }

    fn visit_pat_ident(&mut self, pattern: &syn::PatIdent) {
        if name(&pattern.ident).starts_with(char::is_uppercase) {
            self.add(name(&pattern.ident));
        }
        visit::visit_pat_ident(self, pattern);
    }

    fn visit_expr(&mut self, expr: &Expr) {
        match assignment(expr) {
            // A variable that only feeds itself is not read.
            Some((target, value)) => {
                let before = self.count(target);
                self.visit_expr(value);
                self.0.insert(name(target), before);
            }
            None => visit::visit_expr(self, expr),
        }
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.visit_path(&call.path);
        strict::each_level(call.tokens.clone(), &mut |level| {
            for name in level.iter().filter_map(|token| word(Some(token))) {
                self.add(name);
            }
        });
    }
}

struct Sweep {
    reads: Reads,
    discarded: Discarded,
    changed: bool,
}

impl Sweep {
    fn binds_nothing_read(&self, pattern: &Pat) -> bool {
        match pattern {
            Pat::Wild(_) => true,
            Pat::Ident(binding) => {
                binding.subpat.is_none() && self.reads.count(&binding.ident) == 0
            }
            Pat::Type(typed) => self.binds_nothing_read(&typed.pat),
            Pat::Tuple(tuple) => tuple.elems.iter().all(|part| self.binds_nothing_read(part)),
            _ => false,
        }
    }

    /// What is left of a statement that computes `value` for nothing.
    fn effects(&mut self, value: Option<&Expr>) -> Option<Stmt> {
        self.changed = true;
        let value = value.filter(|value| self.discarded == Discarded::Kept && !is_inert(value))?;
        Some(Stmt::Expr(value.clone(), Some(Default::default())))
    }

    fn live_part(&mut self, statement: Stmt, is_last: bool) -> Option<Stmt> {
        match &statement {
            Stmt::Local(local) if self.binds_nothing_read(&local.pat) => {
                self.effects(local.init.as_ref().map(|init| &*init.expr))
            }
            Stmt::Expr(expr, semicolon) => match assignment(expr) {
                Some((target, value)) if self.reads.count(target) == 0 => self.effects(Some(value)),
                _ if let Some(value) = thrown_away(expr) => self.effects(Some(value)),
                _ if (semicolon.is_some() || !is_last) && is_inert(expr) => self.effects(None),
                _ => Some(statement),
            },
            _ => Some(statement),
        }
    }
}

impl VisitMut for Sweep {
    fn visit_block_mut(&mut self, block: &mut Block) {
        visit_mut::visit_block_mut(self, block);
        self.changed |= unused_items::remove(block);
        let count = block.stmts.len();
        let mut has_left = false;
        for (index, statement) in std::mem::take(&mut block.stmts).into_iter().enumerate() {
            if has_left && !matches!(statement, Stmt::Item(_)) {
                self.changed = true;
                continue;
            }
            has_left |= leaves(&statement);
            block
                .stmts
                .extend(self.live_part(statement, index + 1 == count));
        }
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        visit_mut::visit_expr_mut(self, expr);
        let live = match &mut *expr {
            Expr::If(branch) => match (constant(&branch.cond), &branch.else_branch) {
                (Some(true), _) => strict::block_expr(branch.then_branch.clone()),
                (Some(false), Some((_, otherwise))) => (**otherwise).clone(),
                (Some(false), None) => parse_quote!({}),
                (None, _) => return,
            },
            Expr::While(repeat) if constant(&repeat.cond) == Some(false) => parse_quote!({}),
            Expr::Binary(both) => match (both.op, constant(&both.left), constant(&both.right)) {
                (BinOp::And(_), Some(true), _) | (BinOp::Or(_), Some(false), _) => {
                    (*both.right).clone()
                }
                (BinOp::And(_), Some(false), _)
                | (BinOp::Or(_), Some(true), _)
                | (BinOp::And(_), _, Some(true))
                | (BinOp::Or(_), _, Some(false)) => (*both.left).clone(),
                _ => return,
            },
            Expr::Match(choice) => {
                let guard = |arm: &syn::Arm| constant(&arm.guard.as_ref()?.1);
                choice.arms.retain(|arm| guard(arm) != Some(false));
                return;
            }
            _ => return,
        };
        *expr = live;
        self.changed = true;
    }
}

/// The variable and the value of `variable = value` or `variable += value`.
fn assignment(expr: &Expr) -> Option<(&Ident, &Expr)> {
    let (target, value) = match expr {
        Expr::Assign(assign) => (&assign.left, &assign.right),
        Expr::Binary(binary) if strict::assigns(binary.op) => (&binary.left, &binary.right),
        _ => return None,
    };
    Some((strict::variable(target)?, value))
}

/// The value of `_ = value` or `drop(value)`. Dropping a variable may release a lock.
fn thrown_away(expr: &Expr) -> Option<&Expr> {
    match expr {
        Expr::Assign(assign) if matches!(*assign.left, Expr::Infer(_)) => Some(&assign.right),
        Expr::Call(call) if strict::variable(&call.func).is_some_and(|it| it == "drop") => call
            .args
            .first()
            .filter(|it| strict::variable(it).is_none()),
        _ => None,
    }
}

fn leaves(statement: &Stmt) -> bool {
    match statement {
        Stmt::Expr(Expr::Return(syn::ExprReturn { attrs, .. }), _)
        | Stmt::Expr(Expr::Break(syn::ExprBreak { attrs, .. }), _)
        | Stmt::Expr(Expr::Continue(syn::ExprContinue { attrs, .. }), _) => attrs.is_empty(),
        Stmt::Expr(Expr::Block(inner), _) if inner.label.is_none() && inner.attrs.is_empty() => {
            inner.block.stmts.iter().any(leaves)
        }
        Stmt::Expr(Expr::Macro(syn::ExprMacro { mac, attrs }), _)
        | Stmt::Macro(syn::StmtMacro { mac, attrs, .. }) => {
            attrs.is_empty() && Panicking::is_deliberate(&macro_name(mac))
        }
        _ => false,
    }
}
