//! One implementation of an item, with a mark in each of its branches.

use std::collections::BTreeSet;

use ra_ap_syntax::ast::{self, HasLoopBody};
use ra_ap_syntax::{AstNode, SyntaxKind, SyntaxNode, TextSize, match_ast};

use super::runtime::RUNTIME;

use crate::domain::Branches;
use crate::domain::protocol::PATH_BITS;
use crate::items::Function;
use crate::syntax::{Edit, Panicking, splice};
use crate::workspace::Edition;

pub struct Marked {
    /// The patterns of the parameters after `self`.
    pub patterns: Vec<String>,
    pub body: String,
    pub marked_body: String,
    branches: Vec<Branch>,
}

struct Branch {
    mark: usize,
    site: BranchSite,
    only_panics: bool,
}

/// Where a branch stands in its function.
#[derive(Clone, Debug)]
pub struct BranchSite {
    /// It counts from 0 among the lines of the function's text.
    pub line: usize,
    /// That whole line, which shows the condition or pattern too.
    pub text: String,
}

/// The branches of `function`, in the order of their indices.
pub fn branches(function: &Function, edition: Edition) -> Vec<BranchSite> {
    let marked = Marked::new(0, function, edition, &mut 0);
    marked.branches.into_iter().map(|it| it.site).collect()
}

impl Marked {
    /// Numbers its marks after `next_mark`, so that their bits in a path are the same in any batch.
    pub fn new(item: usize, function: &Function, edition: Edition, next_mark: &mut usize) -> Self {
        *next_mark = next_mark.next_multiple_of(PATH_BITS);
        let syntax = function.syntax(edition);
        let mut edits = Vec::new();
        let mut branches = Vec::new();
        let nodes = syntax
            .body()
            .into_iter()
            .flat_map(|body| body.syntax().descendants());
        for fork in nodes.flat_map(|node| forks(&node)) {
            edits.extend(fork.marked(item, *next_mark));
            branches.push(Branch {
                mark: *next_mark,
                site: site(function.text(), fork.code().syntax()),
                only_panics: only_panics(fork.code()),
            });
            *next_mark += 1;
        }
        let marked = splice(function.text(), edits);
        let body_start = function.text().len() - function.body().len();
        Self {
            patterns: parameters(&syntax)
                .map(|pattern| pattern.to_string())
                .collect(),
            body: function.body().to_owned(),
            marked_body: marked[body_start..].to_owned(),
            branches,
        }
    }

    pub fn branches(&self, marks_run: &BTreeSet<usize>) -> Branches {
        let missed = self
            .branches
            .iter()
            .enumerate()
            .filter(|(_, it)| !marks_run.contains(&it.mark));
        Branches {
            total: self.branches.len(),
            ran: self.branches.len() - missed.clone().count(),
            unrun: missed
                .filter(|(_, it)| !it.only_panics)
                .map(|(index, _)| index)
                .collect(),
        }
    }
}

pub fn parameters(function: &ast::Fn) -> impl Iterator<Item = ast::Pat> + use<> {
    let list = function.param_list();
    list.into_iter()
        .flat_map(|list| list.params())
        .filter_map(|param| param.pat())
}

/// Code that runs only sometimes.
enum Fork {
    Body(ast::Expr),
    AfterAnd(ast::Expr),
    AfterOr(ast::Expr),
}

impl Fork {
    fn code(&self) -> &ast::Expr {
        let (Self::Body(code) | Self::AfterAnd(code) | Self::AfterOr(code)) = self;
        code
    }

    /// Conditions get no parentheses, which a `let` chain forbids.
    fn marked(&self, item: usize, mark: usize) -> Vec<Edit> {
        let call = format!("{RUNTIME}::mark({item}, {mark})");
        let range = self.code().syntax().text_range();
        let insert = |at: TextSize, text| (at.into()..at.into(), text);
        match self {
            Self::AfterAnd(_) => vec![insert(range.start(), format!("{call} && "))],
            Self::AfterOr(_) => vec![insert(range.start(), format!("!{call} || "))],
            Self::Body(code) => match plain_block(code).and_then(|list| list.l_curly_token()) {
                Some(brace) => vec![insert(brace.text_range().end(), format!(" {call};"))],
                None => vec![
                    insert(range.start(), format!("{{ {call}; ")),
                    insert(range.end(), " }".to_owned()),
                ],
            },
        }
    }
}

fn forks(node: &SyntaxNode) -> Vec<Fork> {
    let block = |block: Option<ast::BlockExpr>| block.map(|block| Fork::Body(block.into()));
    let forks = match_ast! {
        match node {
            ast::IfExpr(it) => {
                let otherwise = match it.else_branch() {
                    Some(ast::ElseBranch::Block(block)) => Some(block),
                    _ => None,
                };
                [block(it.then_branch()), block(otherwise)]
            },
            ast::LetElse(it) => [block(it.block_expr()), None],
            ast::ForExpr(it) => [block(it.loop_body()), None],
            ast::WhileExpr(it) => [block(it.loop_body()), None],
            ast::LoopExpr(it) => [block(it.loop_body()), None],
            ast::MatchArm(it) => [it.expr().map(Fork::Body), None],
            ast::ClosureExpr(it) => [it.body().map(Fork::Body), None],
            ast::BinExpr(it) => match it.op_kind() {
                Some(ast::BinaryOp::LogicOp(ast::LogicOp::And)) => [it.rhs().map(Fork::AfterAnd), None],
                Some(ast::BinaryOp::LogicOp(ast::LogicOp::Or)) => [it.rhs().map(Fork::AfterOr), None],
                _ => [None, None],
            },
            _ => [None, None],
        }
    };
    forks.into_iter().flatten().collect()
}

/// A plain block is not `async`, `const`, `unsafe` or labelled.
fn plain_block(code: &ast::Expr) -> Option<ast::StmtList> {
    match code {
        ast::Expr::BlockExpr(block) if block.modifier().is_none() => block.stmt_list(),
        _ => None,
    }
}

fn only_panics(code: &ast::Expr) -> bool {
    if let Some(list) = plain_block(code) {
        let mut statements = list.statements();
        return match (statements.next(), statements.next(), list.tail_expr()) {
            (None, _, Some(tail)) => only_panics(&tail),
            (Some(ast::Stmt::ExprStmt(only)), None, None) => {
                only.expr().is_some_and(|only| only_panics(&only))
            }
            _ => false,
        };
    }
    let ast::Expr::MacroExpr(call) = code else {
        return false;
    };
    let name = call.macro_call().and_then(|call| call.path()?.segment());
    name.is_some_and(|name| Panicking::is_deliberate(&name.to_string()))
}

/// The whole line on which `code` starts, which shows its condition or pattern too.
fn site(text: &str, code: &SyntaxNode) -> BranchSite {
    let site_of = |node: &SyntaxNode| {
        let line = text[..node.text_range().start().into()]
            .matches('\n')
            .count();
        let text = text.lines().nth(line).unwrap_or_default().trim().to_owned();
        BranchSite { line, text }
    };
    let own = site_of(code);
    match code.parent() {
        Some(parent) if own.text == "{" && code.kind() == SyntaxKind::BLOCK_EXPR => {
            site_of(&parent)
        }
        _ => own,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(body: &str, marked: &str, never_ran: usize) {
        let edition = Edition::Edition2024;
        let function = Function::parse(&format!("fn f() {{ {body} }}"), edition).unwrap();
        let implementation = Marked::new(7, &function, edition, &mut 0);
        let short = implementation
            .marked_body
            .replace(&format!("{RUNTIME}::mark(7, "), "m(");
        assert_eq!(short, format!("{{ {marked} }}"));
        assert_eq!(
            implementation.branches(&BTreeSet::new()).unrun.len(),
            never_ran
        );
    }

    #[test]
    fn every_branch_gets_a_mark() {
        check(
            "if a { b } else { c }",
            "if a { m(0); b } else { m(1); c }",
            2,
        );
        check("a || b && c", "a || !m(0) || b && m(1) && c", 2);
        check(
            "x.map(|a| a && b)",
            "x.map(|a| { m(0); a && m(1) && b })",
            2,
        );
        check("for a in b { c }", "for a in b { m(0); c }", 1);
    }

    #[test]
    fn a_branch_that_only_panics_is_never_missed() {
        check(
            "match a { A => b, _ => unreachable!() }",
            "match a { A => { m(0); b }, _ => { m(1); unreachable!() } }",
            1,
        );
        check(
            "let A = a else { panic!(); };",
            "let A = a else { m(0); panic!(); };",
            0,
        );
    }
}
