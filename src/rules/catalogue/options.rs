//! The combinators of `Option`, to and from control flow.

use syn::{Expr, ExprClosure, Pat, Stmt};

use super::parts::{Call, else_of, inlinable, require, unbraced, value};
use crate::rules::knowledge::{Type, escapes, is_variable, mentions};
use crate::rules::site::{Edit, Exit, Rest, Site, range};
use crate::syntax::strict::last_name;

/// `map_or`, `map(…).unwrap_or(…)`, `and_then`, `is_some_and` and their kin become a `match`, and
/// `then` an `if`.
pub fn combinator_to_match(site: &Site, expr: &Expr) -> Option<String> {
    require(!site.in_condition)?;
    let call = Call::of(site, expr)?;
    let eager = |default: &Expr| site.is_pure_operand(default).then(|| site.operand(default));
    let lazy = |default| Some(site.operand(unbraced(&called_once(site, default)?.body)));
    let (source, mapping, default) = match call.parts() {
        ("map_or", [default, mapping]) => (&call, *mapping, eager(default)?),
        ("map_or_else", [default, mapping]) => (&call, *mapping, lazy(default)?),
        ("and_then", [mapping]) => (&call, *mapping, "None".into()),
        ("is_some_and", [mapping]) => (&call, *mapping, "false".into()),
        ("is_none_or", [mapping]) => (&call, *mapping, "true".into()),
        ("then", [make]) => {
            require(
                *site.ty(call.receiver) == Type::BOOL && site.has_inert_temporaries(call.receiver),
            )?;
            let (condition, made) = (site.operand(call.receiver), lazy(make)?);
            return Some(format!(
                "if {condition} {{\nSome({made})\n}} else {{\nNone\n}}"
            ));
        }
        (method @ ("unwrap_or" | "unwrap_or_else"), [default]) => {
            let default = if method == "unwrap_or" {
                eager(default)?
            } else {
                lazy(default)?
            };
            return match Call::of(site, call.receiver) {
                Some(map) if map.method == "map" => {
                    to_match(site, &map, map.arguments.first()?, &default)
                }
                _ => None,
            };
        }
        _ => return None,
    };
    to_match(site, source, mapping, &default)
}

/// `match option { Some(x) => a, None => b }` becomes `option.map_or(b, |x| a)`, if `b` is pure.
pub fn match_to_combinator(site: &Site, expr: &Expr) -> Option<String> {
    let (option, pattern, some, none) = match expr {
        Expr::Match(choice) => {
            let [one, other] = &choice.arms[..] else {
                return None;
            };
            require(one.guard.is_none() && other.guard.is_none())?;
            let (some, none) = if site.text(&one.pat) == "None" {
                (other, one)
            } else {
                (one, other)
            };
            require(matches!(site.text(&none.pat).as_str(), "None" | "_"))?;
            (
                &*choice.expr,
                &some.pat,
                unbraced(&some.body),
                unbraced(&none.body),
            )
        }
        Expr::If(branch) => {
            let Expr::Let(test) = &*branch.cond else {
                return None;
            };
            let none = unbraced(else_of(branch)?);
            (&*test.expr, &*test.pat, value(&branch.then_branch)?, none)
        }
        _ => return None,
    };
    let Pat::TupleStruct(variant) = pattern else {
        return None;
    };
    let inner = variant.elems.first().filter(|inner| is_variable(inner))?;
    let ty = site.ty(option);
    require(
        last_name(&variant.path) == "Some" && ty.std_name() == "Option" && site.facts.is_copy(ty),
    )?;
    require(
        site.has_inert_temporaries(option)
            && site.is_pure_operand(none)
            && !escapes(site.facts, some),
    )?;
    require(site.moves_nothing(some, &|_| false) && !matches!(none, Expr::Block(_) | Expr::If(_)))?;
    let mapping = format!("|{}| {}", site.text(inner), site.operand(some));
    let (method, default) = match site.text(none).as_str() {
        "false" => ("is_some_and", String::new()),
        "true" => ("is_none_or", String::new()),
        "None" => ("and_then", String::new()),
        "()" => return None,
        _ => ("map_or", site.operand(none) + ", "),
    };
    Some(format!(
        "{}.{method}({default}{mapping})",
        site.operand(option)
    ))
}

/// A function that ends in `option.map(|x| a)` ends in `let x = option?; Some(a)`.
pub fn combinator_to_question_mark(site: &Site, rest: Rest) -> Option<Edit> {
    let (Stmt::Expr(last, None), [], Some(Exit::Return)) = (rest.first, rest.others, rest.exit)
    else {
        return None;
    };
    let call = Call::of(site, last)?;
    let (method @ ("map" | "and_then"), [mapping]) = call.parts() else {
        return None;
    };
    let (pattern, body) = unwrapping(site, &call, mapping)?;
    require(
        site.result.std_name() == "Option"
            && site.has_inert_temporaries(call.receiver)
            && site.has_inert_temporaries(body),
    )?;
    let (option, body) = (site.operand(call.receiver), site.operand(body));
    let result = if method == "map" {
        format!("Some({body})")
    } else {
        body
    };
    Some((
        range(last),
        format!("let {} = {option}?;\n{result}", site.text(pattern)),
    ))
}

fn to_match(site: &Site, call: &Call, mapping: &Expr, default: &str) -> Option<String> {
    let (pattern, body) = unwrapping(site, call, mapping)?;
    let (option, pattern, body) = (
        site.operand(call.receiver),
        site.text(pattern),
        site.operand(body),
    );
    Some(format!(
        "match {option} {{\nSome({pattern}) => {body},\nNone => {default},\n}}"
    ))
}

/// The parameter and the body of a closure that is given what an option holds.
fn unwrapping<'a>(site: &Site, call: &Call, mapping: &'a Expr) -> Option<(&'a Pat, &'a Expr)> {
    let closure = called_once(site, mapping)?;
    let pattern = closure.inputs.first()?;
    let option = site.ty(call.receiver);
    // `ref` would bind into the option's own place, and the closure got a copy.
    require(option.std_name() == "Option" && !mentions(pattern, "ref"))?;
    require(is_variable(pattern) || site.facts.is_inert(option))?;
    Some((pattern, unbraced(&closure.body)))
}

/// A closure that may not be called drops what it captured, and inlined code does not.
fn called_once<'a>(site: &Site, expr: &'a Expr) -> Option<&'a ExprClosure> {
    inlinable(site, expr).filter(|closure| site.owns_nothing(closure))
}
