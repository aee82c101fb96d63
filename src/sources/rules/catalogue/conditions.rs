//! Other ways to compute one condition.

use syn::{BinOp, Expr};

use super::parts::{binds, operands, require};
use crate::gates::syntax::variable;
use crate::sources::rules::knowledge::is_place;
use crate::sources::rules::site::Site;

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
