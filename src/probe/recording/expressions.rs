//! What the text of an expression says about how it can be wrapped.

use ra_ap_syntax::{AstNode, SyntaxKind, SyntaxNode, ast};

use crate::syntax;

/// The attributes of a statement belong to the expression that it starts with.
pub fn start(node: &SyntaxNode) -> usize {
    let is_code = |it: &ra_ap_syntax::SyntaxToken| {
        let mut inside = it.parent_ancestors().take_while(|it| it != node);
        !inside.any(|it| it.kind() == SyntaxKind::ATTR)
    };
    syntax::tokens(node)
        .find(is_code)
        .map_or(0, |it| it.text_range().start().into())
}

pub fn start_with_attributes(node: &SyntaxNode) -> usize {
    let statement = node
        .parent()
        .filter(|it| it.kind() == SyntaxKind::EXPR_STMT);
    syntax::code_range(statement.as_ref().unwrap_or(node)).start
}

/// Whether it names a place in a way that can be repeated.
pub fn is_place(expression: &ast::Expr) -> bool {
    let holds = |inner: Option<ast::Expr>| inner.is_some_and(|it| is_place(&it));
    if start(expression.syntax()) != syntax::code_range(expression.syntax()).start {
        return false;
    }
    match expression {
        ast::Expr::PathExpr(_) => true,
        ast::Expr::FieldExpr(it) => holds(it.expr()),
        ast::Expr::ParenExpr(it) => holds(it.expr()),
        ast::Expr::PrefixExpr(it) => it.op_kind() == Some(ast::UnaryOp::Deref) && holds(it.expr()),
        ast::Expr::IndexExpr(it) => {
            holds(it.base()) && it.index().is_some_and(|it| only_computes(&it))
        }
        _ => false,
    }
}

/// Whether passing it through a function could move it out of somewhere.
pub fn may_be_place(expression: &ast::Expr) -> bool {
    match expression {
        ast::Expr::ParenExpr(it) => it.expr().is_some_and(|it| may_be_place(&it)),
        ast::Expr::PrefixExpr(it) => it.op_kind() == Some(ast::UnaryOp::Deref),
        _ => matches!(
            expression,
            ast::Expr::PathExpr(_) | ast::Expr::FieldExpr(_) | ast::Expr::IndexExpr(_)
        ),
    }
}

fn only_computes(expression: &ast::Expr) -> bool {
    use ast::Expr::*;
    let mut parts = expression
        .syntax()
        .descendants()
        .filter_map(ast::Expr::cast);
    parts.all(|part| match part {
        BinExpr(it) => matches!(it.op_kind(), Some(ast::BinaryOp::ArithOp(_))),
        MethodCallExpr(it) => it.name_ref().is_some_and(|it| it.text() == "len"),
        CallExpr(it) => it.expr().is_some_and(|it| it.to_string() == "usize::from"),
        Literal(_) | PathExpr(_) | FieldExpr(_) | ParenExpr(_) | PrefixExpr(_) | CastExpr(_)
        | RangeExpr(_) | RefExpr(_) | IndexExpr(_) => true,
        _ => false,
    })
}

pub fn without_reference(expression: &ast::Expr) -> ast::Expr {
    let inner = ast::RefExpr::cast(expression.syntax().clone()).and_then(|it| it.expr());
    inner.unwrap_or_else(|| expression.clone())
}

/// A qualified type, as in `<T as Trait>::f`, has an empty name.
pub fn segments(path: &ast::Path) -> Vec<String> {
    let name = |it: ast::PathSegment| {
        it.name_ref().map_or(String::new(), |it| {
            syntax::unraw(&it.to_string()).to_owned()
        })
    };
    path.segments().map(name).collect()
}
