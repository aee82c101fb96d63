//! Iterator chains, as loops or in the other direction.

use syn::{Expr, Stmt};

use super::loop_draft::{LoopDraft, Passing};
use super::parts::{Call, negated, require};
use crate::rules::knowledge::{Type, mentions};
use crate::rules::site::{Edit, Rest, Site, range};

/// A chain that ends in a search, `count`, `sum` or `collect` becomes a `for` loop.
pub fn chain_to_loop(site: &Site, expr: &Expr) -> Option<String> {
    require(!site.in_condition)?;
    let (statements, result) = as_loop(site, expr)?;
    Some(format!("{{\n{statements}\n{result}\n}}"))
}

/// Such a chain at the start of an `if` becomes a loop before it.
pub fn search_before_branch(site: &Site, rest: Rest) -> Option<Edit> {
    let Stmt::Expr(Expr::If(branch), _) = rest.first else {
        return None;
    };
    let chain = evaluated_first(&branch.cond);
    let (statements, result) = as_loop(site, chain)?;
    let (start, chain) = (range(rest.first).start, range(chain));
    let before = site.slice(start..chain.start);
    Some((start..chain.end, format!("{statements}\n{before}{result}")))
}

/// `count`, `any`, `all`, `max` and `min` walk a pure chain from its end.
pub fn search_backwards(site: &Site, expr: &Expr) -> Option<String> {
    let call = Call::of(site, expr)?;
    require(match call.method.as_str() {
        "count" | "any" | "all" => true,
        "max" | "min" => site.facts.is_plain(&call.owner.item()),
        _ => false,
    })?;
    require(
        site.is_pure(expr)
            && call.owner.iteration()?.is_reversible
            && !mentions(call.receiver, "rev"),
    )?;
    let arguments: String = call.arguments.iter().map(|test| site.text(test)).collect();
    let chain = site.operand(call.receiver);
    Some(format!("{chain}.rev().{}({arguments})", call.method))
}

/// The statements that compute what the chain does, and the variable that holds it then.
fn as_loop(site: &Site, expr: &Expr) -> Option<(String, String)> {
    let call = Call::of(site, expr).filter(|call| call.owner.iteration().is_some())?;
    let (mut draft, item) = (LoopDraft::over(site, call.receiver)?, call.owner.item());
    let name = site.fresh(match call.method.as_str() {
        "count" => "matched",
        "sum" => "total",
        "all" => "holds",
        "collect" => "items",
        _ => "found",
    });
    // A loop drops its iterator when it ends, and a search leaves that to the statement.
    require(
        draft.has_inert_source
            || !matches!(call.method.as_str(), "any" | "all" | "find" | "position"),
    )?;
    let stop = |test, value: &str| format!("if {test} {{\n{name} = {value};\nbreak;\n}}");
    let (start, step) = match (call.parts(), item.peeled()) {
        (("count", []), _) if draft.is_filtered => ("0_usize".into(), format!("{name} += 1;")),
        (("sum", []), Type::Integer(ty))
            if !ty.is_empty() && !site.facts.defines_function("sum") =>
        {
            (format!("0_{ty}"), format!("{name} += {};", draft.current))
        }
        (("any", [test]), _) => (
            "false".into(),
            stop(site.operand(draft.enter(test, Passing::ByValue)?), "true"),
        ),
        (("all", [test]), _) => (
            "true".into(),
            stop(
                negated(site, draft.enter(test, Passing::ByValue)?)?,
                "false",
            ),
        ),
        (("find", [test]), _) => {
            let test = site.operand(draft.enter(test, Passing::ByReference)?);
            (
                "None".into(),
                stop(test, &format!("Some({})", draft.current)),
            )
        }
        (("position", [test]), _) => {
            let (test, index) = (
                site.operand(draft.enter(test, Passing::ByValue)?),
                site.fresh("index"),
            );
            draft.enumerate(&index)?;
            ("None".into(), stop(test, &format!("Some({index})")))
        }
        (("collect", []), _) => {
            let kind = site.ty(expr).std_name();
            (format!("{kind}::new()"), draft.store(&name, kind, &item)?)
        }
        _ => return None,
    };
    // It may be all that says which type of number the items have.
    let ty = call.result.map(|ty| format!(": {ty}")).unwrap_or_default();
    let statements = format!("let mut {name}{ty} = {start};\n{}", draft.around(&step));
    Some((statements, name))
}

fn evaluated_first(condition: &Expr) -> &Expr {
    match condition {
        Expr::Binary(syn::ExprBinary { left: first, .. })
        | Expr::Let(syn::ExprLet { expr: first, .. })
        | Expr::Unary(syn::ExprUnary { expr: first, .. }) => evaluated_first(first),
        _ => condition,
    }
}
