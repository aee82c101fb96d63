//! Code after which a function can only panic. Nothing is observed after a panic, so such a branch
//! need not run.

use std::collections::BTreeSet;

use itertools::Itertools;
use ra_ap_syntax::{AstNode, Direction, SyntaxKind, SyntaxNode, ast};

use super::macro_arguments;
use crate::syntax::{self, Panicking};
use crate::workspace::Edition;

#[derive(Clone, Default)]
pub struct OnlyPanics {
    /// The package's own macros that do nothing else, such as a `fatal!` that logs first.
    macros: BTreeSet<String>,
}

impl OnlyPanics {
    /// Takes the name and the rules of each macro. Those that share a name must all panic.
    pub fn with_macros(macros: &[(&str, &str)], edition: Edition) -> Self {
        let names = macros.iter().map(|it| it.0.to_owned());
        let mut known = Self {
            macros: names.collect(),
        };
        // One rule may hand on to another, so each macro counts until it is shown not to.
        while let Some((name, _)) = macros
            .iter()
            .find(|(name, rules)| known.macros.contains(*name) && !known.all_rules(rules, edition))
        {
            known.macros.remove(*name);
        }
        known
    }

    /// Leaves out the names to which the code may give a meaning of its own.
    pub fn within(&self, code: &SyntaxNode) -> Self {
        let mut within = self.clone();
        for (token, next) in syntax::tokens(code).tuple_windows() {
            if next.kind() != SyntaxKind::BANG {
                within.macros.remove(token.text());
            }
        }
        within
    }

    fn all_rules(&self, rules: &str, edition: Edition) -> bool {
        let panics = |transcriber: &ast::TokenTree| {
            let text = transcriber.to_string().replace('$', "");
            let inside = text.get(1..text.len() - 1)?;
            let file = syntax::parse(&format!("fn f() {{ {inside} }}"), edition).ok()?;
            let body = file.syntax().descendants().find_map(ast::BlockExpr::cast)?;
            Some(self.code(&body.into()))
        };
        let file = syntax::parse(&format!("macro_rules! m {rules}"), edition).ok();
        let all = file.and_then(|it| it.syntax().descendants().find_map(ast::TokenTree::cast));
        all.is_some_and(|all| {
            let trees = all.syntax().children().filter_map(ast::TokenTree::cast);
            trees.skip(1).step_by(2).all(|it| panics(&it) == Some(true))
        })
    }

    /// Whether `code` is a panic, or a block that cannot be left before the panic at its end.
    pub fn code(&self, expression: &ast::Expr) -> bool {
        if let Some(list) = plain_block(expression) {
            let last = list.syntax().last_child();
            return last.is_some_and(|it| self.statement(&it)) && !can_jump_out_of(list.syntax());
        }
        if let ast::Expr::IfExpr(choice) = expression {
            let otherwise = choice.else_branch().map(|it| match it {
                ast::ElseBranch::Block(block) => block.into(),
                ast::ElseBranch::IfExpr(next) => next.into(),
            });
            let branches = [choice.then_branch().map(Into::into), otherwise];
            return branches
                .iter()
                .all(|it| it.as_ref().is_some_and(|it| self.code(it)))
                && !can_jump_out_of(choice.syntax());
        }
        let ast::Expr::MacroExpr(call) = expression else {
            return false;
        };
        let name = call.macro_call().and_then(|it| macro_arguments::name(&it));
        name.is_some_and(|name| {
            self.macros.contains(&name)
                || matches!(
                    Panicking::of(&name),
                    Some(Panicking::Panic | Panicking::Unreachable | Panicking::Placeholder)
                )
        })
    }

    /// Whether a panic comes right after this statement, loop or last `if` of a chain.
    pub fn after(&self, node: &SyntaxNode) -> bool {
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
            .is_some_and(|it| self.statement(&it))
    }

    /// Whether every later arm panics.
    pub fn after_arm(&self, arm: &ast::MatchArm) -> bool {
        let siblings = arm.syntax().siblings(Direction::Next).skip(1);
        let mut later = siblings.filter_map(ast::MatchArm::cast);
        later.all(|it| it.expr().is_some_and(|it| self.code(&it)))
    }

    /// Whether `link` is part of the condition of an `if` that panics when that has this `value`.
    pub fn when(&self, link: &ast::BinExpr, value: bool) -> bool {
        let is_link = |node: &SyntaxNode| {
            ast::BinExpr::cast(node.clone()).is_some_and(|it| it.op_kind() == link.op_kind())
        };
        let owner = link.syntax().ancestors().find(|it| !is_link(it));
        let Some(choice) = owner.and_then(ast::IfExpr::cast) else {
            return false;
        };
        match (value, choice.else_branch()) {
            (true, _) => choice.then_branch().is_some_and(|it| self.code(&it.into())),
            (false, Some(ast::ElseBranch::Block(block))) => self.code(&block.into()),
            (false, Some(ast::ElseBranch::IfExpr(_))) => false,
            (false, None) => self.after(choice.syntax()),
        }
    }

    pub fn is_on_the_way_to_a_panic(&self, node: &SyntaxNode) -> bool {
        let around = node
            .ancestors()
            .take_while(|it| it.kind() != SyntaxKind::FN);
        around
            .filter_map(ast::BlockExpr::cast)
            .any(|it| self.code(&it.into()))
    }

    /// A statement that a `cfg` may leave out is no certain panic.
    fn statement(&self, node: &SyntaxNode) -> bool {
        let inner = ast::ExprStmt::cast(node.clone()).and_then(|it| it.expr());
        let expression = inner.or_else(|| ast::Expr::cast(node.clone()));
        node.first_token()
            .is_some_and(|it| it.kind() != SyntaxKind::POUND)
            && expression.is_some_and(|it| self.code(&it))
    }
}

/// It errs towards true: a closure's own `return` counts, and so does any label.
pub fn can_jump_out_of(node: &SyntaxNode) -> bool {
    use SyntaxKind::{BREAK_KW, CONTINUE_KW, LIFETIME_IDENT, QUESTION, RETURN_KW};
    let is_loop = matches!(node.kind(), SyntaxKind::FOR_EXPR | SyntaxKind::WHILE_EXPR);
    let mut previous = None;
    syntax::tokens(node).any(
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
