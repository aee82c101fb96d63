//! The numbers and the fields that an implementation names, which a search tries in its inputs.

use itertools::Itertools;
use ra_ap_syntax::ast::{self, ArithOp, BinaryOp};
use ra_ap_syntax::{AstNode, AstToken, SourceFile, SyntaxKind, SyntaxNode};

use crate::items::index::Kind;
use crate::items::{Function, Inventory};
use crate::syntax;
use crate::workspace::Edition;

const MOST_CONSTANTS: usize = 24;
/// How many constants may be defined one through another.
const MOST_DEPTH: usize = 4;

/// Its literals, what arithmetic makes of them, and the same of each constant that it names.
/// Any search tries 0 and 1, so they are left out.
pub fn named_by(function: &Function, inventory: &Inventory) -> Vec<i128> {
    let syntax = function.syntax(inventory.edition);
    let numbers = numbers(syntax.syntax(), inventory, 0).into_iter();
    let telling = numbers.filter(|number| !(0..=1).contains(number));
    telling.unique().take(MOST_CONSTANTS).collect()
}

/// Any of its identifiers may be a parameter's or a field's.
pub fn words(function: &Function, edition: Edition) -> Vec<String> {
    let body = function.syntax(edition).body();
    let tokens = body.iter().flat_map(|it| syntax::tokens(it.syntax()));
    let words = tokens.filter(|it| it.kind() == SyntaxKind::IDENT);
    words.map(|it| it.to_string()).unique().collect()
}

fn numbers(code: &SyntaxNode, inventory: &Inventory, depth: usize) -> Vec<i128> {
    let expressions = code.descendants().filter_map(ast::Expr::cast);
    let mut found = expressions
        .filter_map(|it| value(&it, inventory, depth))
        .collect_vec();
    // Tokens also show what is in patterns and macro calls.
    for token in syntax::tokens(code).unique_by(ToString::to_string) {
        if let Some(literal) = ast::IntNumber::cast(token.clone()) {
            found.extend(literal.value().ok().map(|it| it as i128));
        } else if token.kind() == SyntaxKind::IDENT
            && let Some(definition) = definition(token.text(), inventory, depth)
        {
            match value(&definition, inventory, depth + 1) {
                Some(number) => found.push(number),
                None => found.extend(numbers(definition.syntax(), inventory, depth + 1)),
            }
        }
    }
    found
}

fn value(expression: &ast::Expr, inventory: &Inventory, depth: usize) -> Option<i128> {
    let of = |part: Option<ast::Expr>| value(&part?, inventory, depth);
    match expression {
        ast::Expr::Literal(it) => match it.kind() {
            ast::LiteralKind::IntNumber(number) => Some(number.value().ok()? as i128),
            ast::LiteralKind::Byte(byte) => Some(byte.value().ok()?.into()),
            _ => None,
        },
        ast::Expr::ParenExpr(it) => of(it.expr()),
        ast::Expr::CastExpr(it) => of(it.expr()),
        ast::Expr::PrefixExpr(it) if it.op_kind()? == ast::UnaryOp::Neg => {
            of(it.expr())?.checked_neg()
        }
        ast::Expr::PathExpr(it) => {
            let definition = definition(&it.path()?.segment()?.to_string(), inventory, depth)?;
            value(&definition, inventory, depth + 1)
        }
        ast::Expr::BinExpr(it) => {
            let BinaryOp::ArithOp(operator) = it.op_kind()? else {
                return None;
            };
            let (right, left) = (of(it.rhs())?, of(it.lhs())?);
            match operator {
                ArithOp::Add => left.checked_add(right),
                ArithOp::Sub => left.checked_sub(right),
                ArithOp::Mul => left.checked_mul(right),
                ArithOp::Div => left.checked_div(right),
                ArithOp::Shl => left.checked_shl(right.try_into().ok()?),
                ArithOp::BitOr => Some(left | right),
                _ => None,
            }
        }
        _ => None,
    }
}

/// What the package's first constant of this name is defined as.
fn definition(name: &str, inventory: &Inventory, depth: usize) -> Option<ast::Expr> {
    let mut namesakes = inventory.index().named(name);
    let constant = namesakes.find(|it| it.kind == Kind::Constant && depth < MOST_DEPTH)?;
    let text = &inventory.text(&constant.file)[constant.site.as_ref()?.range.clone()];
    let file = SourceFile::parse(text, inventory.edition).syntax_node();
    file.children().find_map(ast::Const::cast)?.body()
}
