//! Other ways to compute one condition.

use syn::{BinOp, Expr, ExprBinary};

use super::parts::{binds, else_of, operands, require, same, unbraced, value};
use crate::rules::knowledge::is_place;
use crate::rules::site::Site;
use crate::syntax::strict::variable;

/// `a && b && c` tests `c` first, if all are pure.
pub fn reverse_operands(site: &Site, expr: &Expr) -> Option<String> {
    let (op, mut operands) = pure_operands(site, expr)?;
    operands.reverse();
    Some(operands.join(&format!(" {op}{op} ")))
}

/// `a && b` computes both and combines them without a branch, if both are pure.
pub fn evaluate_eagerly(site: &Site, expr: &Expr) -> Option<String> {
    let (op, operands) = pure_operands(site, expr)?;
    Some(operands.join(&format!(" {op} ")))
}

/// `option == Some(x)` looks inside the option.
pub fn equality_to_pattern(site: &Site, expr: &Expr) -> Option<String> {
    let Expr::Binary(both) = expr else {
        return None;
    };
    let not = match both.op {
        BinOp::Eq(_) => "",
        BinOp::Ne(_) => "!",
        _ => return None,
    };
    let (option, wanted) = match (payload(&both.left), payload(&both.right)) {
        (None, Some(wanted)) => (&both.left, wanted),
        (Some(wanted), None) => (&both.right, wanted),
        _ => return None,
    };
    let ty = site.compared(&both.left, &both.right);
    require(ty.std_name() == "Option" && site.facts.is_copy(&ty) && site.is_pure(expr))?;
    // A constant would belong in the pattern, and a macro keeps the parentheses it is given.
    require(!matches!(
        wanted,
        Expr::Lit(_) | Expr::Binary(_) | Expr::Cast(_) | Expr::Struct(_)
    ))?;
    require(!matches!(wanted, Expr::Path(_)) || is_place(wanted))?;
    let (held, option, wanted) = (site.fresh("held"), site.text(option), site.text(wanted));
    Some(format!(
        "{not}matches!({option}, Some({held}) if {held} == {wanted})"
    ))
}

/// `a == b && c == d` becomes `(a, c) == (b, d)`, and `a < b || a == b && c < d` a comparison of
/// pairs likewise.
pub fn compare_as_tuples(site: &Site, expr: &Expr) -> Option<String> {
    let tests = equalities(expr).or_else(|| lexicographic(expr))?;
    let is_copy = |test: &&ExprBinary| site.facts.is_copy(&site.compared(&test.left, &test.right));
    require(site.is_pure(expr) && tests.iter().all(is_copy))?;
    let sides = tests
        .iter()
        .map(|test| (site.operand(&test.left), site.operand(&test.right)));
    let (lefts, rights): (Vec<_>, Vec<_>) = sides.unzip();
    let op = site.text(&tests.last()?.op);
    Some(format!(
        "({}) {op} ({})",
        lefts.join(", "),
        rights.join(", ")
    ))
}

/// The tests of `a == b && c == d`, or of its opposite.
fn equalities(expr: &Expr) -> Option<Vec<&ExprBinary>> {
    let Expr::Binary(ExprBinary { op: joint, .. }) = *expr else {
        return None;
    };
    let tests = operands(expr, joint).into_iter().map(|test| {
        binary(test).filter(|test| {
            matches!(
                (joint, test.op),
                (BinOp::And(_), BinOp::Eq(_)) | (BinOp::Or(_), BinOp::Ne(_))
            )
        })
    });
    tests.collect()
}

/// The major and the minor test of `a < b || a == b && c < d`, or of
/// `if a != b { a < b } else { c < d }`.
fn lexicographic(expr: &Expr) -> Option<Vec<&ExprBinary>> {
    let (tie, major, minor) = match expr {
        Expr::If(branch) => {
            let (tie, then) = (binary(&branch.cond)?, value(&branch.then_branch)?);
            let otherwise = unbraced(else_of(branch)?);
            match tie.op {
                BinOp::Ne(_) => (tie, then, otherwise),
                BinOp::Eq(_) => (tie, otherwise, then),
                _ => return None,
            }
        }
        _ => {
            let either = binary(expr).filter(|either| matches!(either.op, BinOp::Or(_)))?;
            let both = binary(&either.right).filter(|both| matches!(both.op, BinOp::And(_)))?;
            let tie = binary(&both.left).filter(|tie| matches!(tie.op, BinOp::Eq(_)))?;
            (tie, &*either.left, &*both.right)
        }
    };
    let (major, minor) = (binary(major)?, binary(minor)?);
    require(same(&tie.left, &major.left) && same(&tie.right, &major.right))?;
    require(matches!(
        (major.op, minor.op),
        (BinOp::Lt(_), BinOp::Lt(_) | BinOp::Le(_)) | (BinOp::Gt(_), BinOp::Gt(_) | BinOp::Ge(_))
    ))?;
    Some(vec![major, minor])
}

fn binary(expr: &Expr) -> Option<&ExprBinary> {
    match expr {
        Expr::Paren(inner) => binary(&inner.expr),
        Expr::Binary(both) => Some(both),
        _ => None,
    }
}

fn payload(expr: &Expr) -> Option<&Expr> {
    match expr {
        Expr::Call(call) if variable(&call.func)? == "Some" => call.args.first(),
        _ => None,
    }
}

fn pure_operands(site: &Site, expr: &Expr) -> Option<(char, Vec<String>)> {
    let Expr::Binary(both) = expr else {
        return None;
    };
    let op = match both.op {
        BinOp::And(_) => '&',
        BinOp::Or(_) => '|',
        _ => return None,
    };
    require(site.is_pure(expr) && !binds(expr))?;
    let operands = operands(expr, both.op).into_iter();
    Some((op, operands.map(|operand| site.operand(operand)).collect()))
}
