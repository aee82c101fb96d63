//! Recursion that the reference lacks. It agrees on every small input, and can overflow the stack
//! on a large one.

use std::collections::{BTreeMap, BTreeSet};

use ra_ap_syntax::SyntaxKind;
use ra_ap_syntax::ast::{self, AstNode};

use crate::items::{Candidate, Function, Owner};
use crate::syntax;
use crate::workspace::Edition;

pub fn is_new(candidate: Candidate, edition: Edition) -> bool {
    let kind = if matches!(candidate.item.owner, Owner::Free) {
        Callee::Free
    } else {
        Callee::Method
    };
    recurses(candidate.function, kind, edition)
        && !recurses(&candidate.item.function, kind, edition)
}

/// Whether the function, or one nested in it, can reach itself by calls that stand in its text.
fn recurses(function: &Function, kind: fn(String) -> Callee, edition: Edition) -> bool {
    let outer = function.syntax(edition);
    let mut calls = BTreeMap::<Callee, BTreeSet<Callee>>::new();
    for caller in outer.syntax().descendants().filter_map(ast::Fn::cast) {
        let name = syntax::item_name(caller.syntax()).unwrap_or_default();
        let callee = match caller.syntax().parent().map(|it| it.kind()) {
            Some(SyntaxKind::ASSOC_ITEM_LIST) => Callee::Method(name),
            _ if caller == outer => kind(name),
            _ => Callee::Free(name),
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

/// It reads tokens, so that calls in the arguments of macros count.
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
    use super::Callee::{Free, Method};
    use super::*;

    #[track_caller]
    fn check(body: &str, kind: fn(String) -> Callee, expected: bool) {
        let edition = Edition::Edition2024;
        let function = Function::parse(&format!("fn sum() {{ {body} }}"), edition).unwrap();
        assert_eq!(recurses(&function, kind, edition), expected);
    }

    #[test]
    fn a_cycle_of_calls_is_recursion() {
        check("1 + sum(rest)", Free, true);
        check("Total { all: sum::<u8>(rest) }", Free, true);
        check("vec![Self::sum(rest)]", Method, true);
        check("self.sum()", Method, true);
        check("fn a() { b() } fn b() { a() } a()", Method, true);
    }

    #[test]
    fn a_namesake_or_a_chain_of_calls_is_none() {
        check(
            "let sum = all.iter().sum(); Iterator::sum(sum)",
            Free,
            false,
        );
        check("self.inner.sum() + sum(self.all)", Method, false);
        check("fn a() { b() } fn b() {} a() + a()", Free, false);
    }
}
