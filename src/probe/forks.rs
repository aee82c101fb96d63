//! What counts as a branch. The order of a function's branches follows its syntax tree, in which
//! layout, comments and the braces around an arm or a closure make no difference.

use std::fmt;
use std::ops::Range;

use ra_ap_syntax::ast::{self, HasLoopBody, LogicOp};
use ra_ap_syntax::{AstNode, SyntaxKind, SyntaxNode, WalkEvent, match_ast};

use super::macro_arguments::{self, Argument, Role};
use super::only_panics::{self, OnlyPanics, plain_block};
use crate::syntax;
use crate::workspace::Edition;

/// A closure with these is a part of our own hooks.
pub const HOOK_PARAMETERS: &str = "|__it|";

/// One way that a function can go.
pub struct Fork {
    pub kind: BranchKind,
    /// The bytes of the function's text that its mark goes around. An empty range is a point.
    pub range: Range<usize>,
    /// The offset of the line that shows it best.
    pub shown_at: usize,
    /// It only panics or cannot be taken, and so need not run.
    pub is_exempt: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BranchKind {
    /// A block, an arm or the body of a closure.
    Body,
    MissingElse,
    /// The pattern of a `let`-`else` matches.
    Matched,
    GuardFails,
    /// An operand decides its `&&` by being false, or its `||` by being true.
    Operand(bool),
    /// A `?` returns. The next branch is its `GoesOn`.
    ReturnsEarly,
    GoesOn,
    /// A loop that can be left in another way comes to its end.
    LoopEnds,
}

/// Whatever encloses a branch comes before it.
pub fn of(body: &SyntaxNode, edition: Edition, only_panics: &OnlyPanics) -> Vec<Fork> {
    let mut finder = Finder {
        edition,
        only_panics: only_panics.within(body),
        forks: Vec::new(),
        shift: 0,
    };
    finder.walk(body);
    finder.forks
}

struct Finder {
    edition: Edition,
    only_panics: OnlyPanics,
    forks: Vec<Fork>,
    /// It leads from an offset of the current tree, which may be a macro's, to one of the function.
    shift: isize,
}

impl Finder {
    fn walk(&mut self, root: &SyntaxNode) {
        let mut events = root.preorder();
        while let Some(event) = events.next() {
            match event {
                WalkEvent::Enter(node) if is_constant(&node) => events.skip_subtree(),
                WalkEvent::Enter(node) => {
                    let first = self.forks.len();
                    self.visit(&node);
                    if first < self.forks.len() && self.only_panics.is_on_the_way_to_a_panic(&node)
                    {
                        self.forks[first..]
                            .iter_mut()
                            .for_each(|it| it.is_exempt = true);
                    }
                }
                WalkEvent::Leave(_) => {}
            }
        }
    }

    fn visit(&mut self, node: &SyntaxNode) {
        match_ast! {
            match node {
                ast::IfExpr(it) => {
                    self.body(node, it.then_branch());
                    match it.else_branch() {
                        Some(ast::ElseBranch::Block(block)) => self.body(block.syntax(), Some(block.clone())),
                        Some(ast::ElseBranch::IfExpr(_)) => {}
                        None => self.sequel(BranchKind::MissingElse, node, end(node)),
                    }
                },
                ast::LetStmt(it) => if let Some(otherwise) = it.let_else() {
                    self.body(otherwise.syntax(), otherwise.block_expr());
                    self.sequel(BranchKind::Matched, node, end(node));
                },
                ast::ForExpr(it) => self.finite_loop(node, it.loop_body()),
                ast::WhileExpr(it) => self.finite_loop(node, it.loop_body()),
                ast::LoopExpr(it) => self.body(node, it.loop_body()),
                ast::ClosureExpr(it) => if it.param_list().is_none_or(|it| it.to_string() != HOOK_PARAMETERS) {
                    self.body(node, it.body());
                },
                ast::MatchArmList(it) => for arm in it.arms() {
                    self.body(arm.syntax(), arm.expr());
                    if let Some(condition) = arm.guard().and_then(|guard| guard.condition()) {
                        self.guard(&condition, self.only_panics.after_arm(&arm));
                    }
                },
                ast::BinExpr(it) => self.operands(&it),
                ast::TryExpr(it) => if let Some(operand) = it.expr() {
                    self.question_mark(&operand);
                },
                ast::MacroCall(it) => for argument in macro_arguments::of(&it, self.edition) {
                    self.macro_argument(&argument);
                },
                _ => {},
            }
        }
    }

    fn body(&mut self, owner: &SyntaxNode, code: Option<impl Into<ast::Expr>>) {
        let Some(code) = code.map(Into::into) else {
            return;
        };
        let range = match plain_block(&code).and_then(|list| list.l_curly_token()) {
            Some(brace) => point(brace.text_range().end().into()),
            None => bytes(code.syntax()),
        };
        let shown_at = syntax::start_after_attributes(owner);
        self.add(
            BranchKind::Body,
            range,
            shown_at,
            self.only_panics.code(&code),
        );
    }

    /// The way from `node` to the code after it.
    fn sequel(&mut self, kind: BranchKind, node: &SyntaxNode, range: Range<usize>) {
        let shown_at = syntax::start_after_attributes(node);
        self.add(kind, range, shown_at, self.only_panics.after(node));
    }

    fn finite_loop(&mut self, node: &SyntaxNode, body: Option<ast::BlockExpr>) {
        self.body(node, body);
        if only_panics::can_jump_out_of(node) {
            self.sequel(BranchKind::LoopEnds, node, bytes(node));
        }
    }

    fn guard(&mut self, condition: &ast::Expr, is_exempt: bool) {
        let node = condition.syntax();
        if !has_let(condition) {
            self.add(
                BranchKind::GuardFails,
                end(node),
                bytes(node).start,
                is_exempt,
            );
        }
    }

    fn operands(&mut self, chain: &ast::BinExpr) {
        let Some(ast::BinaryOp::LogicOp(operator)) = chain.op_kind() else {
            return;
        };
        let decides = operator == LogicOp::Or;
        let is_exempt = self.only_panics.when(chain, decides);
        for operand in [chain.lhs(), chain.rhs()].into_iter().flatten() {
            let is_link =
                matches!(&operand, ast::Expr::BinExpr(it) if it.op_kind() == chain.op_kind());
            if !is_link && !has_let(&operand) {
                let range = bytes(operand.syntax());
                self.add(
                    BranchKind::Operand(decides),
                    range.clone(),
                    range.start,
                    is_exempt,
                );
            }
        }
    }

    fn question_mark(&mut self, operand: &ast::Expr) {
        let always_returns = match operand {
            ast::Expr::CallExpr(call) => call.expr().is_some_and(|it| it.to_string() == "Err"),
            ast::Expr::PathExpr(path) => path.to_string() == "None",
            _ => false,
        };
        let range = bytes(operand.syntax());
        self.add(BranchKind::ReturnsEarly, range.clone(), range.end, false);
        self.add(BranchKind::GoesOn, range.clone(), range.end, always_returns);
    }

    fn macro_argument(&mut self, Argument { code, shift, role }: &Argument) {
        self.shift += shift;
        let range = bytes(code.syntax());
        match role {
            Role::Value | Role::Future => {}
            Role::Arm => self.body(code.syntax(), Some(code.clone())),
            Role::Guard => self.guard(code, false),
            Role::Tried => self.question_mark(code),
            Role::Demanded => self.add(
                BranchKind::Operand(false),
                range.clone(),
                range.start,
                false,
            ),
        }
        self.walk(code.syntax());
        self.shift -= shift;
    }

    fn add(&mut self, kind: BranchKind, range: Range<usize>, shown_at: usize, is_exempt: bool) {
        let moved = |offset: usize| offset.saturating_add_signed(self.shift);
        self.forks.push(Fork {
            kind,
            range: moved(range.start)..moved(range.end),
            shown_at: moved(shown_at),
            is_exempt,
        });
    }
}

/// It tells apart the branches on one line.
impl fmt::Display for BranchKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Body => "its body runs",
            Self::MissingElse => "the condition is false",
            Self::Matched => "the pattern matches",
            Self::GuardFails => "the guard is false",
            Self::Operand(true) => "an operand of `||` is true",
            Self::Operand(false) => "an operand of `&&` is false",
            Self::ReturnsEarly => "`?` returns early",
            Self::GoesOn => "`?` goes on",
            Self::LoopEnds => "the loop comes to its end",
        })
    }
}

/// The compiler evaluates it, once.
pub fn is_constant(node: &SyntaxNode) -> bool {
    use SyntaxKind::{ATTR, CONST, CONST_ARG, MACRO_RULES, STATIC};
    matches!(node.kind(), ATTR | CONST | CONST_ARG | MACRO_RULES | STATIC)
        || ast::BlockExpr::cast(node.clone()).is_some_and(|it| it.const_token().is_some())
}

/// A `let` allows neither parentheses around it nor an `||` after it.
fn has_let(condition: &ast::Expr) -> bool {
    match condition {
        ast::Expr::LetExpr(_) => true,
        ast::Expr::BinExpr(it) => [it.lhs(), it.rhs()].iter().flatten().any(has_let),
        _ => false,
    }
}

fn bytes(node: &SyntaxNode) -> Range<usize> {
    syntax::bytes(node.text_range())
}

fn end(node: &SyntaxNode) -> Range<usize> {
    point(bytes(node).end)
}

fn point(offset: usize) -> Range<usize> {
    offset..offset
}
