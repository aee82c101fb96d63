//! Other forms of one choice.

use std::collections::BTreeSet;

use itertools::Itertools;
use syn::{BinOp, Expr, ExprIf, Pat};

use super::parts::{binds, else_of, negated, require};
use crate::rules::knowledge::{Type, is_variable};
use crate::rules::site::Site;

/// A wider table is harder to read than the chain.
const MOST_COLUMNS: usize = 4;

/// `if a { … } else if b { … } else { … }` matches on `(a, b)`, if both are pure.
pub fn decision_table(site: &Site, expr: &Expr) -> Option<String> {
    let mut rows = Vec::new();
    let mut otherwise = Some(expr);
    while let Some(Expr::If(branch)) = otherwise
        && site.is_pure(&branch.cond)
        && !binds(&branch.cond)
    {
        rows.push(branch);
        otherwise = else_of(branch);
    }
    require((2..=MOST_COLUMNS).contains(&rows.len()))?;
    let pattern = |row: usize| {
        let mut cells = (0..rows.len()).map(|column| match column.cmp(&row) {
            std::cmp::Ordering::Less => "false",
            std::cmp::Ordering::Equal => "true",
            std::cmp::Ordering::Greater => "_",
        });
        cells.join(", ")
    };
    let conditions: Vec<_> = rows.iter().map(|row| site.operand(&row.cond)).collect();
    let mut text = format!("match ({}) {{\n", conditions.join(", "));
    for (index, row) in rows.iter().enumerate() {
        text += &format!("({}) => {}\n", pattern(index), site.text(&row.then_branch));
    }
    Some(
        text + &format!(
            "({}) => {}\n}}",
            pattern(rows.len()),
            block(site, otherwise)
        ),
    )
}

/// `if c { a } else { b }` tests the opposite.
pub fn swap_branches(site: &Site, expr: &Expr) -> Option<String> {
    let Expr::If(branch) = expr else {
        return None;
    };
    let otherwise = else_of(branch)?;
    let (opposite, then) = (negated(site, &branch.cond)?, site.text(&branch.then_branch));
    Some(format!(
        "if {opposite} {} else {then}",
        block(site, Some(otherwise))
    ))
}

/// `if a < b { … } else { … }` matches on `a.cmp(&b)`.
pub fn comparison_to_cmp(site: &Site, expr: &Expr) -> Option<String> {
    let Expr::If(branch @ ExprIf { cond, .. }) = expr else {
        return None;
    };
    let Expr::Binary(test) = &**cond else {
        return None;
    };
    let (holds, fails): (&[_], &[_]) = match test.op {
        BinOp::Lt(_) => (&["Less"], &["Equal", "Greater"]),
        BinOp::Le(_) => (&["Less", "Equal"], &["Greater"]),
        BinOp::Gt(_) => (&["Greater"], &["Less", "Equal"]),
        BinOp::Ge(_) => (&["Equal", "Greater"], &["Less"]),
        _ => return None,
    };
    let ty = site.compared(&test.left, &test.right);
    require(site.facts.is_ordered(&ty) && site.has_inert_temporaries(cond))?;
    let (left, right) = (site.operand(&test.left), site.operand(&test.right));
    let comparison = match ty {
        Type::Integer(name) if !name.is_empty() && !matches!(*test.left, Expr::Lit(_)) => {
            format!("{left}.cmp(&{right})")
        }
        _ => format!("Ord::cmp(&{left}, &{right})"),
    };
    let cases = |names: &[&str]| {
        let mut paths = names
            .iter()
            .map(|name| format!("{}::cmp::Ordering::{name}", site.core()));
        paths.join(" | ")
    };
    let mut arms = [
        (
            holds[0],
            format!("{} => {}", cases(holds), site.text(&branch.then_branch)),
        ),
        (
            fails[0],
            format!("{} => {}", cases(fails), block(site, else_of(branch))),
        ),
    ];
    arms.sort_by_key(|(first, _)| *first != "Less");
    Some(format!(
        "match {comparison} {{\n{}\n{}\n}}",
        arms[0].1, arms[1].1
    ))
}

/// `if let Some(x) = e { a } else { b }` becomes a `match` that takes `None` first.
pub fn if_let_to_match(site: &Site, expr: &Expr) -> Option<String> {
    let Expr::If(branch) = expr else {
        return None;
    };
    let (Expr::Let(test), Some(otherwise)) = (&*branch.cond, else_of(branch)) else {
        return None;
    };
    // Since edition 2024 `if let` drops its temporaries before the `else`.
    require(!site.edition().at_least_2024() || site.can_hold(&test.pat, &test.expr))?;
    let taken = format!(
        "{} => {}",
        site.text(&test.pat),
        site.text(&branch.then_branch)
    );
    let (subject, otherwise) = (site.operand(&test.expr), block(site, Some(otherwise)));
    let is_option = site.ty(&test.expr).peeled().std_name() == "Option";
    Some(match &*test.pat {
        Pat::TupleStruct(some) if is_option && some.elems.iter().all(is_variable) => {
            format!("match {subject} {{\nNone => {otherwise}\n{taken}\n}}")
        }
        _ => format!("match {subject} {{\n{taken}\n_ => {otherwise}\n}}"),
    })
}

/// Arms for different variants of an enum can come in any order.
pub fn reverse_arms(site: &Site, expr: &Expr) -> Option<String> {
    let Expr::Match(choice) = expr else {
        return None;
    };
    let is_wildcard = |arm: &syn::Arm| matches!(arm.pat, Pat::Wild(_));
    let named = choice
        .arms
        .iter()
        .take_while(|arm| !is_wildcard(arm))
        .count();
    let (named, others) = choice.arms.split_at(named);
    let mut seen = BTreeSet::new();
    for variant in named.iter().flat_map(|arm| variants_of(site, &arm.pat)) {
        require(seen.insert(variant?))?;
    }
    require(named.len() > 1)?;
    let arms = named.iter().rev().chain(others).map(|arm| {
        let needs_comma = arm.comma.is_none() && !matches!(*arm.body, Expr::Block(_));
        site.text(arm) + if needs_comma { ",\n" } else { "\n" }
    });
    Some(format!(
        "match {} {{\n{}}}",
        site.operand(&choice.expr),
        arms.collect::<String>()
    ))
}

/// The variant that each alternative of a pattern names, if it names one.
fn variants_of(site: &Site, pattern: &Pat) -> Vec<Option<String>> {
    match pattern {
        Pat::Or(cases) => cases
            .cases
            .iter()
            .flat_map(|case| variants_of(site, case))
            .collect(),
        Pat::Ident(bare) if bare.subpat.is_none() => vec![site.variant(&bare.ident.clone().into())],
        Pat::Path(syn::PatPath { path, .. })
        | Pat::Struct(syn::PatStruct { path, .. })
        | Pat::TupleStruct(syn::PatTupleStruct { path, .. }) => vec![site.variant(path)],
        _ => vec![None],
    }
}

/// What follows an `else`, as a block.
fn block(site: &Site, otherwise: Option<&Expr>) -> String {
    match otherwise.map(|otherwise| site.text(otherwise)) {
        None => "{}".into(),
        Some(text) if text.starts_with('{') => text,
        Some(text) => format!("{{\n{text}\n}}"),
    }
}
