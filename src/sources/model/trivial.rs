//! Items that only move values about or panic. Every correct body for one compiles to the same
//! instructions.

use ra_ap_syntax::ast::{self, BinaryOp, Expr, HasArgList, Stmt, UnaryOp};

use crate::items::{Function, Inventory, Item};
use crate::syntax::Panicking;
use crate::workspace::Edition;

/// Methods that the standard library compiles to a load or two.
const ACCESSORS: &[&str] = &[
    "as_bytes", "as_deref", "as_mut", "as_ref", "as_slice", "as_str", "clone", "copied", "into",
    "is_empty", "is_none", "is_some", "iter", "len",
];

/// Whether any other body would compile to the same instructions, so that asking is a waste.
pub fn too_trivial(item: &Item, inventory: &Inventory) -> bool {
    only_moves(&item.function, inventory.edition)
}

fn only_moves(function: &Function, edition: Edition) -> bool {
    let Some(body) = function.syntax(edition).body() else {
        return false;
    };
    let statement_moves = |statement| match statement {
        Stmt::ExprStmt(statement) => moves(statement.expr()),
        Stmt::LetStmt(statement) => {
            statement.let_else().is_none() && moves(statement.initializer())
        }
        Stmt::Item(_) => false,
    };
    body.statements().all(statement_moves) && body.tail_expr().is_none_or(|tail| moves(Some(tail)))
}

fn moves(expression: Option<Expr>) -> bool {
    let all_move =
        |list: Option<ast::ArgList>| list.is_some_and(|list| list.args().map(Some).all(moves));
    match expression {
        Some(Expr::Literal(_) | Expr::PathExpr(_)) => true,
        Some(Expr::FieldExpr(it)) => moves(it.expr()),
        Some(Expr::RefExpr(it)) => moves(it.expr()),
        Some(Expr::ParenExpr(it)) => moves(it.expr()),
        Some(Expr::CastExpr(it)) => moves(it.expr()),
        Some(Expr::ReturnExpr(it)) => moves(it.expr()),
        Some(Expr::TupleExpr(it)) => it.fields().map(Some).all(moves),
        Some(Expr::PrefixExpr(it)) => it.op_kind() == Some(UnaryOp::Deref) && moves(it.expr()),
        Some(Expr::BinExpr(it)) => {
            it.op_kind() == Some(BinaryOp::Assignment { op: None })
                && moves(it.lhs())
                && moves(it.rhs())
        }
        Some(Expr::RecordExpr(it)) => it.record_expr_field_list().is_some_and(|list| {
            list.fields()
                .map(|field| field.expr())
                .chain(list.spread().map(Some))
                .all(moves)
        }),
        Some(Expr::CallExpr(it)) => is_constructor(it.expr()) && all_move(it.arg_list()),
        Some(Expr::MethodCallExpr(it)) => {
            it.name_ref()
                .is_some_and(|name| ACCESSORS.contains(&name.to_string().as_str()))
                && moves(it.receiver())
                && all_move(it.arg_list())
        }
        Some(Expr::MacroExpr(it)) => always_panics(&it),
        _ => false,
    }
}

fn always_panics(call: &ast::MacroExpr) -> bool {
    let name = || {
        Some(
            call.macro_call()?
                .path()?
                .segment()?
                .name_ref()?
                .to_string(),
        )
    };
    matches!(
        name().and_then(|name| Panicking::of(&name)),
        Some(Panicking::Panic | Panicking::Unreachable | Panicking::Placeholder)
    )
}

fn is_constructor(callee: Option<Expr>) -> bool {
    let Some(Expr::PathExpr(callee)) = callee else {
        return false;
    };
    let name = callee
        .path()
        .and_then(|path| Some(path.segment()?.name_ref()?.to_string()));
    name.is_some_and(|name| {
        name.starts_with(char::is_uppercase) || name == "new" || name == "default"
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_trivial(body: &str) -> bool {
        let function = Function::parse(&format!("fn f() {{ {body} }}"), Edition::CURRENT);
        only_moves(&function.unwrap(), Edition::CURRENT)
    }

    #[test]
    fn getters_setters_constructors_and_stubs_are_trivial() {
        for body in [
            "",
            "self.0",
            "todo!()",
            "panic!(\"no snapshots\");",
            "&self.log",
            "self.term = term;",
            "self.votes.len() as u64",
            "Self { id, log: Vec::new(), vote: Some(0) }",
        ] {
            assert!(is_trivial(body), "{body}");
        }
    }

    #[test]
    fn anything_that_computes_is_not() {
        for body in [
            "a + b",
            "self.n += 1;",
            "self.log.get(i)",
            "Some(find(x))",
            "if a { b } else { c }",
            "Self { quorum: n / 2 + 1 }",
            "assert!(a); b",
        ] {
            assert!(!is_trivial(body), "{body}");
        }
    }
}
