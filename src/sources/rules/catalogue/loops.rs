//! Loops that stand as statements, to and from calls.

use quote::ToTokens;
use syn::{Expr, ExprForLoop, Stmt};

use super::chains::Loop;
use super::parts::{Call, borrowed, can_call, require};
use crate::gates::syntax::words;
use crate::sources::rules::knowledge::{Type, escapes, is_place, mentions};
use crate::sources::rules::site::{Edit, Rest, Site, range};

/// `list.extend(chain);` adds the items one by one.
pub fn extend_to_loop(site: &Site, rest: Rest) -> Option<Edit> {
    let Stmt::Expr(expr, Some(_)) = rest.first else {
        return None;
    };
    let call = Call::of(site, expr)?;
    let ("extend", [chain]) = call.parts() else {
        return None;
    };
    let (collection, item) = (site.ty(call.receiver).peeled(), site.ty(chain).argument(0));
    require(is_place(call.receiver) && site.is_pure(call.receiver))?;
    // `extend` also copies out of references, and a package can teach it other items.
    require(!item.is_reference() && collection.item() == item)?;
    let mut body = Loop::over(site, chain)?;
    let step = body.store(&site.operand(call.receiver), collection.std_name(), &item)?;
    require(!body.shadows(call.receiver))?;
    Some((range(rest.first), body.around(&step)))
}

/// `for x in source { list.push(f(x)); }` extends the list.
pub fn loop_to_extend(site: &Site, rest: Rest) -> Option<Edit> {
    let (each, source) = plain_loop(site, rest.first)?;
    let [Stmt::Expr(only, Some(_))] = &each.body.stmts[..] else {
        return None;
    };
    let call = Call::of(site, only)?;
    let collection = site.ty(call.receiver).peeled();
    let item = match (collection.std_name(), call.parts()) {
        ("Vec", ("push", [item]))
        | ("VecDeque", ("push_back", [item]))
        | ("BTreeSet", ("insert", [item])) => site.operand(item),
        ("BTreeMap", ("insert", [key, value])) => {
            format!("({}, {})", site.operand(key), site.operand(value))
        }
        _ => return None,
    };
    let is_inert =
        |part: &&Expr| site.facts.is_inert(site.ty(part)) && site.has_inert_temporaries(part);
    require(
        is_place(call.receiver)
            && site.is_pure(call.receiver)
            && call.arguments.iter().all(is_inert),
    )?;
    let names = words(call.receiver.to_token_stream());
    require(!names.iter().any(|name| mentions(&each.pat, name)))?;
    can_call(site, &["extend", "map"])?;
    let (collection, pattern) = (site.operand(call.receiver), site.text(&each.pat));
    let text = match item == format!("({pattern})") {
        true => format!("{collection}.extend({source});"),
        false => format!("{collection}.extend({source}.map(|{pattern}| {item}));"),
    };
    Some((range(rest.first), text))
}

/// A `for` loop that nothing jumps out of lets the iterator drive.
pub fn loop_to_for_each(site: &Site, rest: Rest) -> Option<Edit> {
    let (each, source) = plain_loop(site, rest.first)?;
    can_call(site, &["for_each"])?;
    let text = format!(
        "{source}.for_each(|{}| {});",
        site.text(&each.pat),
        site.text(&each.body)
    );
    require(site.has_inert_tail(&each.body.stmts))?;
    Some((range(rest.first), text))
}

/// A loop whose body can be a closure, and its iterator.
fn plain_loop<'a>(site: &Site, statement: &'a Stmt) -> Option<(&'a ExprForLoop, String)> {
    let Stmt::Expr(Expr::ForLoop(each), _) = statement else {
        return None;
    };
    let ty = site.ty(&each.expr);
    require(
        each.label.is_none() && !escapes(site.facts, &each.body) && site.facts.is_inert(&ty.item()),
    )?;
    require(!matches!(*each.pat, syn::Pat::Or(_)))?;
    // Before edition 2021 a closure borrows all of `self`, and the iterator holds a part of it.
    let root = words(each.expr.to_token_stream())
        .into_iter()
        .find(|word| word.starts_with(char::is_alphabetic));
    require(
        site.edition().at_least_2021() || !root.is_some_and(|root| mentions(&each.body, &root)),
    )?;
    can_call(site, &["iter", "into_iter"])?;
    let source = match (ty, borrowed(&each.expr)) {
        (Type::Iterator(..), _) => site.operand(&each.expr),
        (_, Some(Expr::Unary(inner))) if site.ty(&inner.expr).is_reference() => {
            format!("{}.iter()", site.operand(&inner.expr))
        }
        (_, Some(collection)) => format!("{}.iter()", site.operand(collection)),
        (Type::Std(..), _) => format!("{}.into_iter()", site.operand(&each.expr)),
        _ => return None,
    };
    Some((each, source))
}
