//! The comments of a variant file: the few that we write, and those that must never be lost.

use itertools::Itertools;

use crate::domain::{Digest, ItemId};

pub const HEADER: &str =
    "// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.";
/// The part of `HEADER` that no wrapping of comments breaks.
pub const SIGNATURE: &str = "Written by `cargo diversify`.";

const HEADING: &str = "//: ";

/// Every item of a module has a heading in the variant file, with or without a body under it. So
/// an unchanged line parts the bodies that two branches add, and git merges them.
pub fn heading(item: &ItemId) -> String {
    format!("{HEADING}`{item}`")
}

/// rustfmt may have wrapped a heading, so half of one counts too.
pub fn is_heading(comment: &str) -> bool {
    let name = comment.trim_end().strip_prefix(HEADING);
    name.is_some_and(|name| {
        name.starts_with('`') && !name[1..].contains("` ")
            || name.find('`').is_some_and(|at| at + 1 == name.len())
    })
}

/// Whether a comment at the top of a file is `HEADER`, or a line of it after wrapping.
pub fn is_header(comment: &str) -> bool {
    HEADER.contains(&words(comment))
}

/// The digest of what the comments say, however they are wrapped.
pub fn digest(comments: &[&str]) -> Option<Digest> {
    let text = || comments.iter().map(|it| words(it)).join(" ");
    (!comments.is_empty()).then(|| Digest::of([text()]))
}

/// Those of `wanted` that are not among `present`.
pub fn missing<'c>(wanted: Vec<&'c str>, present: &[&str]) -> Vec<&'c str> {
    let mut left = present.iter().counts_by(|it| words(it));
    let is_missing = |comment: &&str| match left.get_mut(&words(comment)) {
        Some(count @ 1..) => {
            *count -= 1;
            false
        }
        _ => true,
    };
    wanted.into_iter().filter(is_missing).collect()
}

/// A comment in a form that can stand above a function, where no inner doc comment can.
pub fn above_function(comment: &str) -> String {
    if comment[2..].starts_with('!') {
        standing_alone(comment)
    } else {
        comment.trim_end().to_owned()
    }
}

/// A comment in a form that can stand where nothing follows it, as no doc comment can.
pub fn standing_alone(comment: &str) -> String {
    let (opening, text) = comment.trim_end().split_at(2);
    let is_doc = match (opening, text.as_bytes()) {
        ("//", [b'/', b'/', ..]) | ("/*", [b'*', b'*' | b'/', ..]) => false,
        (_, [b'!', ..]) | ("//", [b'/', ..]) | ("/*", [b'*', ..]) => true,
        _ => false,
    };
    if is_doc {
        format!("{opening} {}", text[1..].trim_start())
    } else {
        format!("{opening}{text}")
    }
}

fn words(comment: &str) -> String {
    let text = comment.trim().trim_start_matches(['/', '*', '!']);
    text.trim_end_matches("*/").split_whitespace().join(" ")
}
