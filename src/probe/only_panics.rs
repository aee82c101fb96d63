//! Code after which a function can only panic. Nothing is observed after a panic, so such a branch
//! need not run.

use ra_ap_syntax::{AstNode, Direction, SyntaxKind, SyntaxNode, ast};

use super::macro_arguments;
use crate::syntax::Panicking;

/// Whether `code` is a panic, or a block that cannot be left before the panic at its end.
pub fn code(expression: &ast::Expr) -> bool {
    if let Some(list) = plain_block(expression) {
        let last = list.syntax().last_child();
        return last.is_some_and(|it| statement(&it)) && !can_jump_out_of(list.syntax());
    }
    let ast::Expr::MacroExpr(call) = expression else {
        return false;
    };
    let name = call.macro_call().and_then(|it| macro_arguments::name(&it));
    matches!(
        name.and_then(|name| Panicking::of(&name)),
        Some(Panicking::Panic | Panicking::Unreachable | Panicking::Placeholder)
    )
}

/// Whether a panic comes right after this statement, loop or last `if` of a chain.
pub fn after(node: &SyntaxNode) -> bool {
    let is_whole = |it: &SyntaxNode| {
        !matches!(
            it.parent().map(|it| it.kind()),
            Some(SyntaxKind::IF_EXPR | SyntaxKind::EXPR_STMT)
        )
    };
    let whole = node.ancestors().find(is_whole);
    let in_block = whole.filter(|it| {
        it.parent()
            .is_some_and(|it| it.kind() == SyntaxKind::STMT_LIST)
    });
    in_block
        .and_then(|it| it.next_sibling())
        .is_some_and(|it| statement(&it))
}

/// Whether every later arm panics.
pub fn after_arm(arm: &ast::MatchArm) -> bool {
    let siblings = arm.syntax().siblings(Direction::Next).skip(1);
    let mut later = siblings.filter_map(ast::MatchArm::cast);
    later.all(|it| it.expr().is_some_and(|it| code(&it)))
}

/// Whether `link` is part of the condition of an `if` that panics when that has this `value`.
pub fn when(link: &ast::BinExpr, value: bool) -> bool {
    let is_link = |node: &SyntaxNode| {
        ast::BinExpr::cast(node.clone()).is_some_and(|it| it.op_kind() == link.op_kind())
    };
    let owner = link.syntax().ancestors().find(|it| !is_link(it));
    let Some(choice) = owner.and_then(ast::IfExpr::cast) else {
        return false;
    };
    match (value, choice.else_branch()) {
        (true, _) => choice.then_branch().is_some_and(|it| code(&it.into())),
        (false, Some(ast::ElseBranch::Block(block))) => code(&block.into()),
        (false, Some(ast::ElseBranch::IfExpr(_))) => false,
        (false, None) => after(choice.syntax()),
    }
}

pub fn is_on_the_way_to_a_panic(node: &SyntaxNode) -> bool {
    let around = node
        .ancestors()
        .take_while(|it| it.kind() != SyntaxKind::FN);
    around
        .filter_map(ast::BlockExpr::cast)
        .any(|it| code(&it.into()))
}

/// It errs towards true: a closure's own `return` counts, and so does any label.
pub fn can_jump_out_of(node: &SyntaxNode) -> bool {
    use SyntaxKind::{BREAK_KW, CONTINUE_KW, LIFETIME_IDENT, QUESTION, RETURN_KW};
    let is_loop = matches!(node.kind(), SyntaxKind::FOR_EXPR | SyntaxKind::WHILE_EXPR);
    let mut previous = None;
    crate::syntax::tokens(node).any(
        |token| match (previous.replace(token.kind()), token.kind()) {
            (_, RETURN_KW | QUESTION) | (Some(BREAK_KW | CONTINUE_KW), LIFETIME_IDENT) => true,
            (_, BREAK_KW | CONTINUE_KW) => !is_loop,
            _ => matches!(token.text(), "bail" | "ensure" | "try" | "r#try"),
        },
    )
}

/// A plain block is not `async`, `const`, `unsafe` or labelled.
pub fn plain_block(code: &ast::Expr) -> Option<ast::StmtList> {
    match code {
        ast::Expr::BlockExpr(block) if block.modifier().is_none() => block.stmt_list(),
        _ => None,
    }
}

/// A statement that a `cfg` may leave out is no certain panic.
fn statement(node: &SyntaxNode) -> bool {
    let inner = ast::ExprStmt::cast(node.clone()).and_then(|it| it.expr());
    let expression = inner.or_else(|| ast::Expr::cast(node.clone()));
    node.first_token()
        .is_some_and(|it| it.kind() != SyntaxKind::POUND)
        && expression.is_some_and(|it| code(&it))
}
