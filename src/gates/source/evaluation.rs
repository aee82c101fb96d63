//! What an expression does, as far as its syntax tells.

use quote::ToTokens;
use syn::{BinOp, Block, Expr, Lit, Stmt, UnOp};

use crate::syntax::strict::{self, name};

/// The value of a condition that is made of literals.
pub fn constant(condition: &Expr) -> Option<bool> {
    let number = |expr: &Expr| expr.to_token_stream().to_string().parse::<i128>().ok();
    match condition {
        Expr::Lit(syn::ExprLit {
            lit: Lit::Bool(flag),
            ..
        }) => Some(flag.value),
        Expr::Paren(inner) => constant(&inner.expr),
        Expr::Unary(not) if matches!(not.op, UnOp::Not(_)) => Some(!constant(&not.expr)?),
        Expr::Binary(both) => match (both.op, &*both.left, &*both.right) {
            (BinOp::And(_), left, right) if is_inert(left) => constant(right).filter(|&is| !is),
            (BinOp::Or(_), left, right) if is_inert(left) => constant(right).filter(|&is| is),
            (op, left @ Expr::Lit(_), right @ Expr::Lit(_)) => {
                let order = number(left)?.cmp(&number(right)?);
                match op {
                    BinOp::Eq(_) => Some(order.is_eq()),
                    BinOp::Ne(_) => Some(order.is_ne()),
                    BinOp::Lt(_) => Some(order.is_lt()),
                    BinOp::Le(_) => Some(order.is_le()),
                    BinOp::Gt(_) => Some(order.is_gt()),
                    BinOp::Ge(_) => Some(order.is_ge()),
                    _ => None,
                }
            }
            _ => None,
        },
        _ => None,
    }
}

/// Whether computing it changes nothing.
pub fn is_inert(expr: &Expr) -> bool {
    let is_empty = |block: &Block| match &block.stmts[..] {
        [] => true,
        [Stmt::Expr(only, _)] => is_inert(only),
        _ => false,
    };
    match expr {
        Expr::Lit(_) | Expr::Path(_) | Expr::Closure(_) => true,
        Expr::Paren(syn::ExprParen { expr, .. })
        | Expr::Unary(syn::ExprUnary { expr, .. })
        | Expr::Cast(syn::ExprCast { expr, .. })
        | Expr::Reference(syn::ExprReference { expr, .. })
        | Expr::Field(syn::ExprField { base: expr, .. }) => is_inert(expr),
        Expr::Binary(both) => {
            !strict::assigns(both.op) && is_inert(&both.left) && is_inert(&both.right)
        }
        Expr::Tuple(syn::ExprTuple { elems, .. }) | Expr::Array(syn::ExprArray { elems, .. }) => {
            elems.iter().all(is_inert)
        }
        Expr::Range(range) => range
            .start
            .iter()
            .chain(&range.end)
            .all(|end| is_inert(end)),
        Expr::Block(inner) => is_empty(&inner.block),
        Expr::ForLoop(each) => is_inert(&each.expr) && is_empty(&each.body),
        Expr::If(branch) => {
            let mut otherwise = branch.else_branch.iter();
            is_inert(&branch.cond)
                && is_empty(&branch.then_branch)
                && otherwise.all(|(_, rest)| is_inert(rest))
        }
        Expr::MethodCall(call) => {
            let name = name(&call.method);
            let computes = ["wrapping_", "saturating_", "checked_", "rotate_", "is_"];
            (computes.iter().any(|prefix| name.starts_with(prefix))
                || matches!(name.as_str(), "len" | "clone" | "min" | "max"))
                && is_inert(&call.receiver)
                && call.args.iter().all(is_inert)
        }
        _ => false,
    }
}
