//! Recursion that the reference lacks. It agrees on every small input, and can overflow the stack
//! on a large one.

use std::collections::{BTreeMap, BTreeSet};

use ra_ap_syntax::ast::{self, AstNode, HasName};

use crate::items::{Candidate, Function, Owner};
use crate::syntax;
use crate::workspace::Edition;

pub fn is_new(candidate: Candidate, edition: Edition) -> bool {
    let is_method = !matches!(candidate.item.owner, Owner::Free);
    recurses(candidate.function, is_method, edition)
        && !recurses(&candidate.item.function, is_method, edition)
}

/// Whether the function, or one nested in it, can reach itself by calls that stand in its text.
fn recurses(function: &Function, is_method: bool, edition: Edition) -> bool {
    let outer = function.syntax(edition);
    let mut calls = BTreeMap::<Callee, BTreeSet<Callee>>::new();
    for caller in outer.syntax().descendants().filter_map(ast::Fn::cast) {
        let name = caller
            .name()
            .map(|name| name.to_string())
            .unwrap_or_default();
        let is_in_impl = caller
            .syntax()
            .parent()
            .is_some_and(|it| ast::AssocItemList::can_cast(it.kind()));
        let callee = match is_in_impl || (is_method && caller == outer) {
            true => Callee::Method(name),
            false => Callee::Free(name),
        };
        calls.entry(callee).or_default().extend(callees(&caller));
    }
    // What calls none of the rest is in no cycle.
    loop {
        let rest: BTreeSet<_> = calls.keys().cloned().collect();
        calls.retain(|_, callees| !callees.is_disjoint(&rest));
        if calls.len() == rest.len() {
            return !calls.is_empty();
        }
    }
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Callee {
    Free(String),
    Method(String),
}

/// By tokens, so that calls in the arguments of macros count.
fn callees(caller: &ast::Fn) -> BTreeSet<Callee> {
    let own = syntax::tokens(caller.syntax())
        .filter(|token| token.parent_ancestors().find_map(ast::Fn::cast).as_ref() == Some(caller));
    // A macro's arguments spell `::` as two tokens.
    let mut words: Vec<_> = own.map(|token| token.text().replace("::", ":")).collect();
    words.dedup_by(|one, other| one == ":" && other == ":");
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    let callee = |end: usize| match words[..end] {
        [.., "self", ".", name] | [.., "Self", ":", name] => Some(Callee::Method(name.into())),
        [.., "." | "fn", _] => None,
        [.., module, ":", _] if module.starts_with(char::is_uppercase) => None,
        [.., name] => Some(Callee::Free(name.into())),
        [] => None,
    };
    let opens_arguments = |&index: &usize| matches!(words[index..], ["(", ..] | [":", "<", ..]);
    (0..words.len())
        .filter(opens_arguments)
        .filter_map(callee)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(body: &str, is_method: bool, expected: bool) {
        let edition = Edition::Edition2024;
        let function = Function::parse(&format!("fn sum() {{ {body} }}"), edition).unwrap();
        assert_eq!(recurses(&function, is_method, edition), expected);
    }

    #[test]
    fn a_cycle_of_calls_is_recursion() {
        check("1 + sum(rest)", false, true);
        check("Total { all: sum::<u8>(rest) }", false, true);
        check("vec![Self::sum(rest)]", true, true);
        check("self.sum()", true, true);
        check("fn a() { b() } fn b() { a() } a()", true, true);
    }

    #[test]
    fn a_namesake_or_a_chain_of_calls_is_none() {
        check(
            "let sum = all.iter().sum(); Iterator::sum(sum)",
            false,
            false,
        );
        check("self.inner.sum() + sum(self.all)", true, false);
        check("fn a() { b() } fn b() {} a() + a()", false, false);
    }
}
