//! How control can leave a piece of code, judged by its tokens.

use quote::ToTokens;
use syn::Macro;

use super::facts::Facts;
use crate::syntax::Panicking;
use crate::syntax::strict::{macro_name, words};

/// These macros neither jump nor declare anything of their own. Nor do the standard checks.
const KNOWN_MACROS: [&str; 10] = [
    "format", "matches", "vec", "write", "writeln", "trace", "debug", "info", "warn", "error",
];

/// Whether control can leave `expr` other than by finishing or panicking. It cannot move into or
/// out of a closure then.
pub fn escapes(facts: &Facts, expr: &impl ToTokens) -> bool {
    jumps(facts, &words(expr.to_token_stream()))
}

/// Whether control can leave `code` early, and only by `?` or by `return Err(…)`.
pub fn escapes_only_by_failing(facts: &Facts, code: &impl ToTokens) -> bool {
    let words = words(code.to_token_stream());
    let fails = |at: usize| {
        let mut depth = 0;
        let mut after = words[at..].iter().skip(2).skip_while(|word| {
            depth += i32::from(*word == "(") - i32::from(*word == ")");
            depth > 0
        });
        words[at] == "?"
            || (words[at..].starts_with(&["return".into(), "Err".into(), "(".into()])
                && after.nth(1).is_none_or(|next| next != "."))
    };
    let others = (0..words.len()).filter(|&at| !fails(at));
    let others: Vec<_> = others.map(|at| words[at].clone()).collect();
    others.len() < words.len() && !jumps(facts, &others)
}

/// Whether it calls a macro that may hold a jump.
pub fn hides_jumps(facts: &Facts, code: &impl ToTokens) -> bool {
    calls_unknown_macro(facts, &words(code.to_token_stream()))
}

pub fn is_known_macro(facts: &Facts, call: &Macro) -> bool {
    is_known(facts, &macro_name(call))
}

fn jumps(facts: &Facts, words: &[String]) -> bool {
    let jumps = ["return", "?", "break", "continue", "await", "yield"];
    words.iter().any(|word| jumps.contains(&word.as_str())) || calls_unknown_macro(facts, words)
}

fn calls_unknown_macro(facts: &Facts, words: &[String]) -> bool {
    words.windows(3).any(|call| {
        call[1] == "!"
            && ["(", "[", "{"].contains(&call[2].as_str())
            && call[0].starts_with(|c: char| c == '_' || c.is_alphabetic())
            && !["if", "while", "match"].contains(&call[0].as_str())
            && !is_known(facts, &call[0])
    })
}

fn is_known(facts: &Facts, name: &str) -> bool {
    let is_check = Panicking::of(name)
        .is_some_and(|it| !matches!(it, Panicking::Placeholder | Panicking::DebugAssertion(None)));
    (is_check || KNOWN_MACROS.contains(&name)) && !facts.macros.contains(name)
}
