//! Code that runs only with debug assertions. Candidates are compared with them on and deployed
//! with them off, so such code may panic and do nothing else.

use proc_macro2::{Delimiter, TokenStream, TokenTree};

use super::mentions::{Mention, Role};
use super::names::Scope;
use crate::syntax::Panicking;
use crate::syntax::strict::{group, is_punct, stream, word, words};

#[rustfmt::skip]
const EFFECTS: &[&str] = &[
    "=", "+=", "-=", "*=", "/=", "%=", "^=", "&=", "|=", "?", "break", "continue", "mut", "return",
];
#[rustfmt::skip]
const MUTATORS: &[&str] = &[
    "append", "clear", "compare_exchange", "drain", "entry", "extend", "fetch_add", "fetch_sub",
    "get_or_insert", "get_or_insert_with", "insert", "next", "next_back", "pop", "pop_back",
    "pop_first", "pop_front", "pop_last", "push", "push_back", "push_front", "read", "read_exact",
    "recv", "remove", "replace", "retain", "send", "set", "split_off", "store", "swap",
    "swap_remove", "take", "try_recv", "try_send", "write", "write_all",
];

/// The words of `code` through which it may change something.
pub fn effects(code: TokenStream, scope: &Scope) -> Vec<String> {
    let words = words(code);
    let is_effect = |at: usize, word: &str| {
        let is_called = words
            .get(at + 1)
            .is_some_and(|next| matches!(&**next, "(" | "::" | "!"));
        EFFECTS.contains(&word)
            || word == "<=" && at > 0 && words[at - 1] == "<"
            || word == ">=" && at > 0 && words[at - 1] == ">"
            || is_called
                && (MUTATORS.contains(&word) || word.ends_with("_mut") || scope.mutates(word))
    };
    let effects = (words.iter().enumerate()).filter(|(at, word)| is_effect(*at, word));
    effects.map(|(_, word)| word.clone()).collect()
}

/// Whether this `cfg!` spells out a debug assertion: `if cfg!(debug_assertions) && a { panic!() }`,
/// or the same as the guard of an arm.
pub fn only_panics(call: &Mention, level: &[TokenTree], scope: &Scope) -> bool {
    let Role::Macro(predicate) = call.role else {
        return false;
    };
    let (before, after) = (&level[..call.start], &level[call.end..]);
    let is_block = |token: &TokenTree| group(Some(token), Delimiter::Brace).is_some();
    let is_arrow = |at: usize| is_punct(after.get(at), '=') && is_punct(after.get(at + 1), '>');
    let Some(end) = (0..after.len()).find(|&at| is_block(&after[at]) || is_arrow(at)) else {
        return false;
    };
    let condition = words(stream(&after[..end]));
    let start = if is_arrow(end) { end + 2 } else { end };
    let consequence = words(after.iter().skip(start).take(2).cloned().collect());
    let consequence = consequence
        .strip_prefix(&["{".to_owned()])
        .unwrap_or(&consequence);
    predicate.stream().to_string() == "debug_assertions"
        && word(before.last()).is_some_and(|it| it == "if")
        && condition.first().is_none_or(|it| it == "&&")
        && effects(stream(&after[..end]), scope).is_empty()
        && matches!(consequence, [name, bang, ..]
            if Panicking::is_deliberate(name) && bang == "!" && !scope.is_shadowed(name))
}
