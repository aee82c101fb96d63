//! Blocks, branches and loops, and where each drops its temporaries.

use std::mem;

use quote::ToTokens;
use syn::{BinOp, Block, Expr, Stmt};

use super::types::Type;
use super::value::Value;
use super::walk::{State, TargetKind, Walk};
use super::{Action, Use};
use crate::syntax::strict::words;
use crate::workspace::Edition;

impl Walk<'_> {
    pub fn expr(&mut self, expr: &Expr) -> Value {
        let Some(work_left) = self.work_left.checked_sub(1) else {
            return Value::default();
        };
        self.work_left = work_left;
        match expr {
            Expr::Block(it) => self.target(TargetKind::Block, it.label.as_ref(), |walk| {
                walk.block(&it.block)
            }),
            Expr::Unsafe(syn::ExprUnsafe { block, .. })
            | Expr::Const(syn::ExprConst { block, .. }) => self.block(block),
            Expr::If(it) => self.branch(it),
            Expr::Match(it) => self.arms(it),
            Expr::Binary(it) if matches!(it.op, BinOp::And(_) | BinOp::Or(_)) => {
                self.condition(&it.left);
                self.perhaps(|walk| walk.condition(&it.right));
                Value::of(Type::plain("bool"))
            }
            Expr::Loop(it) => self.turns(it.label.as_ref(), |walk| walk.body(&it.body)),
            Expr::While(it) => self.turns(it.label.as_ref(), |walk| {
                walk.condition(&it.cond);
                walk.perhaps(|walk| walk.body(&it.body))
            }),
            Expr::ForLoop(it) => self.for_loop(it),
            Expr::Break(it) => self.jump(TargetKind::Loop, it.label.as_ref(), it.expr.as_deref()),
            // The next turn may be the last, so this too leads to what follows the loop.
            Expr::Continue(it) => self.jump(TargetKind::Loop, it.label.as_ref(), None),
            Expr::Return(it) => self.jump(TargetKind::Function, None, it.expr.as_deref()),
            Expr::Try(it) => {
                let value = self.expr(&it.expr);
                self.note(&value, Use::Unpacked);
                self.perhaps(|walk| walk.jump(TargetKind::Function, None, None));
                value.unwrapped()
            }
            _ => self.operation(expr),
        }
    }

    pub fn block(&mut self, block: &Block) -> Value {
        let variables = self.frame.variables.len();
        let mut tail_temporaries = Vec::new();
        let value = self.scoped(|walk| {
            let mut value = Value::default();
            for (at, statement) in block.stmts.iter().enumerate() {
                match statement {
                    Stmt::Expr(tail, None) if at + 1 == block.stmts.len() => {
                        let first = walk.steps.len();
                        value = walk.expr(tail);
                        tail_temporaries.extend(walk.owners.range(first..).map(|it| *it.0));
                    }
                    _ => drop(walk.scoped(|walk| walk.statement(statement))),
                }
            }
            value
        });
        if self.declarations.inventory.edition < Edition::Edition2024 {
            for guard in tail_temporaries {
                self.owners.entry(guard).or_insert(self.scope);
            }
        }
        self.frame.variables.truncate(variables);
        value
    }

    fn statement(&mut self, statement: &Stmt) -> Value {
        match statement {
            Stmt::Local(local) => self.local(local),
            Stmt::Expr(expr, _) => drop(self.expr(expr)),
            Stmt::Macro(it) => drop(self.macro_call(&it.mac)),
            Stmt::Item(_) => {}
        }
        Value::default()
    }

    fn body(&mut self, block: &Block) -> Value {
        self.scoped(|walk| walk.block(block))
    }

    /// The temporaries of a condition end with it, but for those of a `let`.
    fn condition(&mut self, condition: &Expr) -> Value {
        match condition {
            Expr::Let(_) => self.expr(condition),
            Expr::Binary(it) if matches!(it.op, BinOp::And(_)) => self.expr(condition),
            _ => self.scoped(|walk| walk.expr(condition).part("", Type::default())),
        }
    }

    fn branch(&mut self, branch: &syn::ExprIf) -> Value {
        let variables = self.frame.variables.len();
        let mut otherwise = State::default();
        let mut consequence = |walk: &mut Self| {
            walk.condition(&branch.cond);
            otherwise = walk.state.clone();
            walk.body(&branch.then_branch)
        };
        let value = if self.declarations.inventory.edition < Edition::Edition2024 {
            consequence(self)
        } else {
            self.scoped(consequence)
        };
        self.frame.variables.truncate(variables);
        let taken = mem::replace(&mut self.state, otherwise);
        let alternative = branch.else_branch.iter();
        let value = alternative.fold(value, |value, (_, it)| {
            value.or(self.scoped(|walk| walk.expr(it)))
        });
        self.state.join(taken);
        value
    }

    fn arms(&mut self, choice: &syn::ExprMatch) -> Value {
        let (scrutinee, variables) = (self.expr(&choice.expr), self.frame.variables.len());
        let (mut after, mut value) = (State::default(), Value::default());
        for arm in &choice.arms {
            let mut next = self.state.clone();
            self.bind(&arm.pat, scrutinee.clone());
            if let Some((_, guard)) = &arm.guard {
                self.condition(guard);
                next.join(self.state.clone());
            }
            value = value.or(self.scoped(|walk| walk.expr(&arm.body)));
            self.frame.variables.truncate(variables);
            after.join(mem::replace(&mut self.state, next));
        }
        self.state = after;
        value
    }

    fn for_loop(&mut self, for_loop: &syn::ExprForLoop) -> Value {
        let over = Box::new(self.expr(&for_loop.expr));
        let (element, body) = (over.element(), words(for_loop.body.to_token_stream()));
        let at = self.record(Action::For {
            over,
            pattern: words(for_loop.pat.to_token_stream()),
            body,
            end: 0,
        });
        let value = self.turns(for_loop.label.as_ref(), |walk| {
            walk.bind(&for_loop.pat, element);
            walk.perhaps(|walk| walk.body(&for_loop.body))
        });
        let count = self.steps.len();
        if let Action::For { end, .. } = &mut self.steps[at].action {
            *end = count;
        }
        value
    }

    fn turns(
        &mut self,
        label: Option<&syn::Label>,
        turn: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let variables = self.frame.variables.len();
        let value =
            self.scoped(|walk| walk.target(TargetKind::Loop, label, |walk| walk.repeated(turn)));
        self.frame.variables.truncate(variables);
        value
    }
}
