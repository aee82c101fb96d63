//! Counters, running extremes and flags.

use syn::{BinOp, Expr, Stmt};

use super::parts::{Call, binds, is_plain_place, lone_if, require, same};
use crate::rules::knowledge::Type;
use crate::rules::site::{Edit, Rest, Site, inside, range};

/// `n = n.saturating_add(1);` stores only when `checked_add` succeeds.
pub fn count_if_it_fits(site: &Site, rest: Rest) -> Option<Edit> {
    let (target, value) = assignment(site, rest.first)?;
    let (counter, _) = successor(site, value).filter(|(counter, _)| same(*counter, target))?;
    let (counter, next) = (site.operand(counter), site.fresh("next"));
    let text =
        format!("if let Some({next}) = {counter}.checked_add(1) {{\n{counter} = {next};\n}}");
    Some((range(rest.first), text))
}

/// `n.saturating_add(1)` adds 1 or 0.
pub fn count_by_flag(site: &Site, expr: &Expr) -> Option<String> {
    let (target, value) = match expr {
        Expr::Assign(assign) => (Some(&*assign.left), &*assign.right),
        _ => (None, expr),
    };
    let (counter, ty) = successor(site, value)?;
    // Clippy wants `+=` where it fits.
    let op = match target {
        Some(target) => same(target, counter).then_some("+=")?,
        None => "+",
    };
    let counter = site.operand(counter);
    Some(format!("{counter} {op} {ty}::from({counter} != {ty}::MAX)"))
}

/// `n.saturating_add(1)` wraps, and keeps the larger value.
pub fn count_by_wrapping(site: &Site, expr: &Expr) -> Option<String> {
    let (counter, ty) = successor(site, expr)?;
    let counter = site.operand(counter);
    Some(format!("{ty}::max({counter}.wrapping_add(1), {counter})"))
}

/// `if c { n += 1; }` adds the condition.
pub fn count_by_condition(site: &Site, rest: Rest) -> Option<Edit> {
    let (condition, Stmt::Expr(Expr::Binary(step), Some(_))) = conditional(rest.first)? else {
        return None;
    };
    let (BinOp::AddAssign(_) | BinOp::SubAssign(_)) = step.op else {
        return None;
    };
    let ty = integer_name(site, &step.left)?;
    require(is_plain_place(site, &step.left) && site.text(&step.right) == "1")?;
    require(site.has_inert_temporaries(condition))?;
    let (counter, op) = (site.operand(&step.left), site.text(&step.op));
    let text = format!("{counter} {op} {ty}::from({});", site.operand(condition));
    Some((range(rest.first), text))
}

/// `if c { a = b; }` always stores: the new value or the old one.
pub fn store_by_choice(site: &Site, rest: Rest) -> Option<Edit> {
    let (condition, only) = conditional(rest.first)?;
    let (target, value) = assignment(site, only)?;
    let ty = site.ty(target);
    require(site.facts.is_copy(ty) && !ty.is_reference() && site.has_inert_temporaries(value))?;
    // Clippy wants `|=` or `&=` for these.
    require(*ty != Type::BOOL)?;
    let [condition, target, value] = [condition, target, value].map(|part| site.operand(part));
    let text = format!("{target} = if {condition} {{\n{value}\n}} else {{\n{target}\n}};");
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
    let (Expr::Binary(test), only) = conditional(rest.first)? else {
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

/// The condition and the statement of `if c { statement }`.
fn conditional(statement: &Stmt) -> Option<(&Expr, &Stmt)> {
    let branch = lone_if(statement).filter(|branch| !binds(&branch.cond))?;
    match &branch.then_branch.stmts[..] {
        [only] => Some((&branch.cond, only)),
        _ => None,
    }
}

/// The two sides of `place = value;`, where naming the place runs no code.
fn assignment<'a>(site: &Site, statement: &'a Stmt) -> Option<(&'a Expr, &'a Expr)> {
    let Stmt::Expr(Expr::Assign(assign), Some(_)) = statement else {
        return None;
    };
    is_plain_place(site, &assign.left).then_some((&assign.left, &assign.right))
}

/// The `n` of `n.saturating_add(1)`, and its type.
fn successor<'a>(site: &Site, expr: &'a Expr) -> Option<(&'a Expr, String)> {
    let call = Call::of(site, expr)?;
    let ("saturating_add", [step]) = call.parts() else {
        return None;
    };
    require(is_plain_place(site, call.receiver) && site.text(step) == "1")?;
    Some((call.receiver, integer_name(site, call.receiver)?))
}

fn integer_name(site: &Site, expr: &Expr) -> Option<String> {
    match site.ty(expr) {
        Type::Integer(name) if !name.is_empty() => Some(name.clone()),
        _ => None,
    }
}

/// Whether it cannot matter which of two equal values is kept.
fn is_plain_value(site: &Site, one: &Expr, other: &Expr) -> bool {
    let ty = site.compared(one, other);
    let has_own =
        |method| matches!(&ty, Type::Own(own, _) if site.facts.member(own, method).is_some());
    site.facts.is_ordered(&ty)
        && site.facts.is_copy(&ty)
        && site.facts.is_plain(&ty)
        && !has_own("max")
        && !has_own("min")
}
