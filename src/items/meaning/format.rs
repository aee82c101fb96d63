//! The names that the standard formatting macros capture.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::syntax::{Check, Panicking};

/// An escaped brace, or a placeholder with its argument and its options.
static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{\{|\}\}|\{(\w*)([^{}]*)\}").expect("the regex is valid"));
/// A width or a precision that is given by name.
static COUNT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"([\w--\d]\w*)\$").expect("the regex is valid"));

/// Which argument of a standard macro is its format string.
pub fn position(name: &str) -> Option<usize> {
    match (name, Panicking::of(name)) {
        ("format" | "format_args" | "print" | "println" | "eprint" | "eprintln", _) => Some(0),
        ("write" | "writeln", _) => Some(1),
        (_, Some(Panicking::Assertion(check) | Panicking::DebugAssertion(Some(check)))) => {
            Some(if check == Check::True { 1 } else { 2 })
        }
        (_, Some(Panicking::DebugAssertion(None)) | None) => None,
        (_, Some(_)) => Some(0),
    }
}

/// `format` with each name that it reads passed through `rename`.
pub fn renamed(format: &str, rename: impl Fn(&str) -> String) -> String {
    let placeholder = |found: &Captures| {
        let Some(argument) = found.get(1) else {
            return found[0].to_owned();
        };
        let options = COUNT.replace_all(&found[2], |count: &Captures| rename(&count[1]) + "$");
        format!("{{{}{options}}}", rename(argument.as_str()))
    };
    PLACEHOLDER.replace_all(format, placeholder).into_owned()
}
