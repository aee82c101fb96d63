//! Other ways to ask a standard collection the same question.

use syn::Expr;

use super::parts::{Call, borrowed, require};
use crate::rules::site::Site;

/// A lookup in a B-tree takes the least key that is not smaller.
pub fn look_up_from_above(site: &Site, expr: &Expr) -> Option<String> {
    look_up(site, expr, |key| format!("({key}..).next()"))
}

/// A lookup in a B-tree takes the greatest key that is not larger.
pub fn look_up_from_below(site: &Site, expr: &Expr) -> Option<String> {
    look_up(site, expr, |key| format!("(..={key}).next_back()"))
}

/// `set.first()` takes one step of an iterator.
pub fn end_by_iterator(site: &Site, expr: &Expr) -> Option<String> {
    let call = Call::of(site, expr)?;
    let step = match (call.owner.std_name(), call.method.as_str()) {
        ("BTreeSet", "first") | ("BTreeMap", "first_key_value") => "next",
        ("BTreeSet", "last") | ("BTreeMap", "last_key_value") => "next_back",
        _ => return None,
    };
    Some(format!("{}.iter().{step}()", site.operand(call.receiver)))
}

/// A B-tree is empty when it has no first entry.
pub fn empty_without_first(site: &Site, expr: &Expr) -> Option<String> {
    emptiness(site, expr, "first")
}

/// A B-tree is empty when it has no last entry.
pub fn empty_without_last(site: &Site, expr: &Expr) -> Option<String> {
    emptiness(site, expr, "last")
}

/// `a.is_disjoint(b)` and `a.is_subset(b)` look up each member of `a`.
pub fn relate_by_members(site: &Site, expr: &Expr) -> Option<String> {
    let call = Call::of(site, expr)?;
    let (not, other) = match call.parts() {
        ("is_disjoint", [other]) => ("!", *other),
        ("is_subset", [other]) => ("", *other),
        _ => return None,
    };
    require(call.owner.std_name().ends_with("Set") && site.is_pure(expr))?;
    let (set, other) = (
        site.operand(call.receiver),
        site.operand(borrowed(other).unwrap_or(other)),
    );
    let member = site.fresh("member");
    Some(format!(
        "{set}.iter().all(|{member}| {not}{other}.contains({member}))"
    ))
}

/// `list.contains(x)` searches from the end.
pub fn contains_backwards(site: &Site, expr: &Expr) -> Option<String> {
    let call = Call::of(site, expr)?;
    let ("contains", [wanted]) = call.parts() else {
        return None;
    };
    require(call.owner.is_slice() && site.is_pure(expr))?;
    let (list, element) = (site.operand(call.receiver), site.fresh("element"));
    let wanted = sought(site, &call, wanted)?;
    Some(format!(
        "{list}.iter().rev().any(|{element}| *{element} == {wanted})"
    ))
}

fn look_up(site: &Site, expr: &Expr, nearest: fn(&str) -> String) -> Option<String> {
    let (is_negated, expr) = without_not(expr);
    let op = if is_negated { "!=" } else { "==" };
    let call = Call::of(site, expr)?;
    let (method, [argument]) = call.parts() else {
        return None;
    };
    let key_type = call.owner.argument(0);
    let key = sought(site, &call, argument)?;
    require(site.facts.is_ordered(&key_type) && site.facts.is_copy(&key_type))?;
    require(site.is_pure(argument) && !key_type.is_reference())?;
    let range = if method == "get_mut" {
        "range_mut"
    } else {
        "range"
    };
    let nearest = format!("{}.{range}{}", site.operand(call.receiver), nearest(&key));
    let (found, value) = (site.fresh("found"), site.fresh("value"));
    Some(match (call.owner.std_name(), method) {
        // Clippy refuses `&*key`.
        ("BTreeSet", "contains") if site.ty(argument).dereferenced() == key_type => {
            format!("{nearest} {op} Some({})", site.operand(argument))
        }
        ("BTreeSet", "contains") => format!("{nearest} {op} Some(&{key})"),
        ("BTreeMap", "contains_key") => {
            format!("{nearest}.map(|({found}, _)| *{found}) {op} Some({key})")
        }
        ("BTreeMap", "get" | "get_mut") if !is_negated => {
            format!(
                "{nearest}.filter(|({found}, _)| **{found} == {key}).map(|(_, {value})| {value})"
            )
        }
        _ => return None,
    })
}

fn emptiness(site: &Site, expr: &Expr, end: &str) -> Option<String> {
    let (is_negated, expr) = without_not(expr);
    let test = if is_negated { "is_some" } else { "is_none" };
    let call = Call::of(site, expr)?;
    let entry = match (call.owner.std_name(), call.method.as_str()) {
        ("BTreeSet", "is_empty") => end.into(),
        ("BTreeMap", "is_empty") => format!("{end}_key_value"),
        _ => return None,
    };
    Some(format!(
        "{}.{entry}().{test}()",
        site.operand(call.receiver)
    ))
}

/// The value that a search is for, from under however many references it is passed.
fn sought(site: &Site, call: &Call, argument: &Expr) -> Option<String> {
    let element = call.owner.argument(0);
    let argument = borrowed(argument).unwrap_or(argument);
    let (mut text, mut ty) = (site.operand(argument), site.ty(argument).clone());
    while ty != element {
        require(ty.is_reference())?;
        (text, ty) = (format!("(*{text})"), ty.dereferenced());
    }
    Some(text)
}

fn without_not(expr: &Expr) -> (bool, &Expr) {
    match expr {
        Expr::Unary(not) if matches!(not.op, syn::UnOp::Not(_)) => (true, &not.expr),
        _ => (false, expr),
    }
}
