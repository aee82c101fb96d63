//! The names in a function that may stand for a closure.

use std::collections::{BTreeSet, HashMap};

use ra_ap_syntax::ast::{self, HasName};
use ra_ap_syntax::{AstNode, SyntaxKind, SyntaxNode};

use crate::syntax;

/// Each has the offset from which on it can first be named. Before that its name is a function's.
pub fn variables(function: &ast::Fn) -> HashMap<String, usize> {
    let mut variables = HashMap::new();
    for binding in function
        .syntax()
        .descendants()
        .filter_map(ast::IdentPat::cast)
    {
        let mut around = binding.syntax().ancestors();
        let outside = around.find(|it| !ast::Pat::can_cast(it.kind()));
        let statement = outside.filter(|it| it.kind() == SyntaxKind::LET_STMT);
        let end = statement
            .as_ref()
            .unwrap_or(binding.syntax())
            .text_range()
            .end();
        if let Some(name) = binding.name() {
            variables.entry(name.to_string()).or_insert(end.into());
        }
    }
    variables
}

/// The parameters that are closures.
pub fn callbacks(function: &ast::Fn) -> BTreeSet<String> {
    bounded_by(function, &["Fn", "FnMut", "FnOnce"])
}

/// Those that may change with each call, whatever the tests' own closures do.
pub fn stateful_callbacks(function: &ast::Fn) -> BTreeSet<String> {
    bounded_by(function, &["FnMut", "FnOnce"])
}

fn bounded_by(function: &ast::Fn, traits: &[&str]) -> BTreeSet<String> {
    let mentions_fn =
        |node: &SyntaxNode| syntax::tokens(node).any(|it| traits.contains(&it.text()));
    let bounds = function
        .syntax()
        .descendants()
        .filter(|it| matches!(it.kind(), SyntaxKind::TYPE_PARAM | SyntaxKind::WHERE_PRED));
    let generics: BTreeSet<String> = bounds
        .filter(mentions_fn)
        .filter_map(|it| Some(it.first_token()?.to_string()))
        .collect();
    let callback = |parameter: ast::Param| {
        let (ast::Pat::IdentPat(binding), mut written) = (parameter.pat()?, parameter.ty()?) else {
            return None;
        };
        while let ast::Type::RefType(reference) = &written {
            written = reference.ty()?;
        }
        let is_closure = match &written {
            ast::Type::PathType(_) => generics.contains(&written.to_string()),
            _ => mentions_fn(written.syntax()),
        };
        is_closure.then_some(binding.name()?.to_string())
    };
    let parameters = function.param_list().into_iter().flat_map(|it| it.params());
    parameters.filter_map(callback).collect()
}
