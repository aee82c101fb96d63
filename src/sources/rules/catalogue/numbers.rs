//! Counters, running extremes and flags.

use syn::{BinOp, Expr, Stmt};

use super::parts::{Call, lone_if, require, same};
use crate::sources::rules::knowledge::{Type, is_place};
use crate::sources::rules::site::{Edit, Rest, Site, inside, range};

/// `n = n.saturating_add(1);` stores only when `checked_add` succeeds.
pub fn count_if_it_fits(site: &Site, rest: Rest) -> Option<Edit> {
    let (counter, _) = counter(site, rest.first)?;
    let next = site.fresh("next");
    let text =
        format!("if let Some({next}) = {counter}.checked_add(1) {{\n{counter} = {next};\n}}");
    Some((range(rest.first), text))
}

/// `n = n.saturating_add(1);` adds 1 or 0.
pub fn count_by_flag(site: &Site, rest: Rest) -> Option<Edit> {
    let (counter, ty) = counter(site, rest.first)?;
    Some((
        range(rest.first),
        format!("{counter} += {ty}::from({counter} != {ty}::MAX);"),
    ))
}

/// `n = n.saturating_add(1);` wraps, and keeps the larger value.
pub fn count_by_wrapping(site: &Site, rest: Rest) -> Option<Edit> {
    let (counter, ty) = counter(site, rest.first)?;
    let text = format!("{counter} = {ty}::max({counter}.wrapping_add(1), {counter});");
    Some((range(rest.first), text))
}

/// `a = a.max(b);` stores only a larger `b`.
pub fn extremum_to_branch(site: &Site, rest: Rest) -> Option<Edit> {
    let (target, value) = assignment(site, rest.first)?;
    let call = Call::of(site, value)?;
    let (op, other) = match call.parts() {
        ("max", [other]) => (">", *other),
        ("min", [other]) => ("<", *other),
        _ => return None,
    };
    require(
        same(target, call.receiver) && is_plain_value(site, target, other) && site.is_pure(value),
    )?;
    let (target, offer) = (site.operand(target), site.fresh("offer"));
    let other = site.operand(other);
    let text =
        format!("let {offer} = {other};\nif {offer} {op} {target} {{\n{target} = {offer};\n}}");
    Some((range(rest.first), text))
}

/// `if a < b { a = b; }` always stores the larger one.
pub fn branch_to_extremum(site: &Site, rest: Rest) -> Option<Edit> {
    let branch = lone_if(rest.first)?;
    let (Expr::Binary(test), [only]) = (&*branch.cond, &branch.then_branch.stmts[..]) else {
        return None;
    };
    let (target, value) = assignment(site, only)?;
    let (smaller, larger) = match test.op {
        BinOp::Lt(_) | BinOp::Le(_) => (&*test.left, &*test.right),
        BinOp::Gt(_) | BinOp::Ge(_) => (&*test.right, &*test.left),
        _ => return None,
    };
    let method = match (same(target, smaller), same(target, larger)) {
        (true, false) if same(value, larger) => "max",
        (false, true) if same(value, smaller) => "min",
        _ => return None,
    };
    require(is_plain_value(site, target, value) && site.is_pure(value))?;
    let (target, value) = (site.operand(target), site.operand(value));
    Some((
        range(rest.first),
        format!("{target} = Ord::{method}({target}, {value});"),
    ))
}

/// `if flag { flag = false; … }` takes the flag.
pub fn take_flag(site: &Site, rest: Rest) -> Option<Edit> {
    let branch = lone_if(rest.first)?;
    let [reset, _, ..] = &branch.then_branch.stmts[..] else {
        return None;
    };
    let (flag, value) = assignment(site, reset)?;
    require(same(flag, &branch.cond) && site.text(value) == "false")?;
    let others = site.slice(range(reset).end..inside(&branch.then_branch).end);
    let text = format!(
        "if {}::mem::take(&mut {}) {{{others}}}",
        site.core(),
        site.operand(flag)
    );
    Some((range(rest.first), text))
}

/// The two sides of `place = value;`, where naming the place runs no code.
fn assignment<'a>(site: &Site, statement: &'a Stmt) -> Option<(&'a Expr, &'a Expr)> {
    let Stmt::Expr(Expr::Assign(assign), Some(_)) = statement else {
        return None;
    };
    (is_place(&assign.left) && site.is_pure(&assign.left)).then_some((&assign.left, &assign.right))
}

/// The `n` of `n = n.saturating_add(1);`, and its type.
fn counter(site: &Site, statement: &Stmt) -> Option<(String, String)> {
    let (target, value) = assignment(site, statement)?;
    let call = Call::of(site, value)?;
    let (Type::Integer(ty), ("saturating_add", [step])) = (site.ty(target), call.parts()) else {
        return None;
    };
    require(!ty.is_empty() && same(target, call.receiver) && site.text(step) == "1")?;
    Some((site.operand(target), ty.clone()))
}

/// Whether it cannot matter which of two equal values is kept.
fn is_plain_value(site: &Site, one: &Expr, other: &Expr) -> bool {
    let ty = site.compared(one, other);
    let has_own =
        |method| matches!(&ty, Type::Own(own) if site.facts.member(own, method).is_some());
    site.facts.is_ordered(&ty)
        && site.facts.is_copy(&ty)
        && !site.facts.holds_reference(&ty)
        && !has_own("max")
        && !has_own("min")
}
