//! The values of operators.

use syn::{BinOp, Expr, Lit, UnOp};

use super::inference::{Knowledge, Value};
use super::types::Type;

impl Knowledge<'_> {
    pub(super) fn unary(&mut self, unary: &syn::ExprUnary) -> Value {
        let Value { ty, is_pure } = self.expr(&unary.expr);
        match unary.op {
            UnOp::Deref(_) => Value::new(ty.dereferenced(), is_pure && ty.is_reference()),
            UnOp::Not(_) if ty == Type::BOOL => Value::new(ty, is_pure),
            _ => Value::default(),
        }
    }

    pub(super) fn binary(&mut self, both: &syn::ExprBinary) -> Value {
        let (left, right) = (self.expr(&both.left), self.expr(&both.right));
        let is_pure = left.is_pure && right.is_pure;
        let are_integers = [&left, &right]
            .iter()
            .all(|side| matches!(side.ty.peeled(), Type::Integer(_)));
        let is_boolean = left.ty == Type::BOOL && right.ty == Type::BOOL;
        let integer = left.ty.peeled().clone().or(right.ty.peeled().clone());
        let literal: Option<u128> = match &*both.right {
            Expr::Lit(syn::ExprLit {
                lit: Lit::Int(number),
                ..
            }) => number.base10_parse().ok(),
            _ => None,
        };
        let compared = self.compared(&both.left, &both.right);
        let (ty, is_total) = match both.op {
            BinOp::And(_) | BinOp::Or(_) => (Type::BOOL, true),
            BinOp::BitAnd(_) | BinOp::BitOr(_) if is_boolean => (Type::BOOL, true),
            BinOp::Eq(_) | BinOp::Ne(_) => (Type::BOOL, self.facts.is_equatable(&compared)),
            BinOp::Lt(_) | BinOp::Le(_) | BinOp::Gt(_) | BinOp::Ge(_) => {
                (Type::BOOL, self.facts.is_ordered(&compared))
            }
            BinOp::Add(_) | BinOp::Sub(_) | BinOp::Mul(_) if are_integers => (integer, false),
            // A larger literal can wrap to -1 or 0.
            BinOp::Div(_) | BinOp::Rem(_) if are_integers => (
                integer,
                literal.is_some_and(|divisor| (1..128).contains(&divisor)),
            ),
            BinOp::BitAnd(_) | BinOp::BitOr(_) | BinOp::BitXor(_) if are_integers => {
                (integer, true)
            }
            BinOp::Shl(_) | BinOp::Shr(_) if are_integers => (
                left.ty.peeled().clone(),
                literal.is_some_and(|bits| bits < 8),
            ),
            _ => (Type::Unknown, false),
        };
        Value {
            ty,
            is_pure: is_pure && is_total,
        }
    }
}
