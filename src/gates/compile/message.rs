//! The compiler's messages as a candidate's author may see them: the same in every batch, and
//! without a line of any other body.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::is_hard_error;
use crate::domain::{Gate, Rejection, RejectionKind};
use crate::gates::siblings;
use crate::items::{Candidate, Item};
use crate::lab::{Built, Diagnostic};

const MOST_SHOWN: usize = 5;

/// Notes that rustc adds only the first time that a lint fires, or that name a temporary file.
const UNSTABLE_NOTES: [&str; 8] = [
    "on by default",
    "implied by",
    "to override `",
    "the lint level is defined here",
    "requested on the command line",
    "has been written to",
    "consider using `--verbose`",
    "for further information visit",
];

/// `diagnostics` are not empty, and concern the candidate on these `lines` of the item's file.
pub fn rejection(item: &Item, lines: &Range<usize>, diagnostics: &[&Diagnostic]) -> Rejection {
    let first = diagnostics[0];
    let kind = if is_hard_error(first) {
        "does not compile"
    } else {
        "has a new warning"
    };
    let headline = first.message.lines().next().unwrap_or_default();
    let shown = diagnostics.iter().take(MOST_SHOWN);
    let detail: Vec<_> = shown
        .map(|it| excerpt(&it.rendered, item.file.as_str(), lines))
        .collect();
    let rejection = Gate::Compile
        .reject(anonymous(&format!("{kind}: {headline}"), &item.ident))
        .with_detail(anonymous(&detail.join("\n"), &item.ident));
    if diagnostics.iter().any(|it| is_hard_error(it)) {
        return rejection;
    }
    rejection.of_kind(RejectionKind::Lint)
}

/// Rejects a candidate that breaks the build from afar.
pub fn unexplained(candidate: Candidate, built: &Built) -> Rejection {
    let errors: Vec<_> = built.errors().collect();
    if errors.is_empty() {
        return Gate::Compile.reject("the build fails with it, and the compiler does not say why");
    }
    rejection(candidate.item, &(0..0), &errors)
}

/// Drops locations, and all quoted source but that on `lines` of `file`.
fn excerpt(rendered: &str, file: &str, lines: &Range<usize>) -> String {
    static QUOTE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^ *(\d*) ([|+~-](?: .*)?)$").expect("the pattern is valid"));
    let mut text = String::new();
    let (mut in_file, mut in_candidate) = (true, false);
    for line in rendered.lines() {
        let trimmed = line.trim_start();
        if let Some(location) = (trimmed.strip_prefix("--> ")).or(trimmed.strip_prefix("::: ")) {
            in_file = location.contains(&format!("{file}:"));
            in_candidate = false;
        } else if let Some(quote) = QUOTE.captures(line) {
            if let Ok(number) = quote[1].parse() {
                in_candidate = in_file && lines.contains(&number);
            }
            if in_candidate && &quote[2] != "|" {
                text += &format!("  {}\n", &quote[2]);
            }
        } else if !trimmed.is_empty()
            && !trimmed.starts_with("...")
            && !UNSTABLE_NOTES.iter().any(|note| line.contains(note))
        {
            // A suggestion without a location of its own is about the first one.
            (in_file, in_candidate) = (true, false);
            let indent = if line.starts_with(' ') { "  " } else { "" };
            text += &format!("{indent}{trimmed}\n");
        }
    }
    text
}

/// Gives siblings the item's name, and takes locations out of the names of types.
fn anonymous(text: &str, ident: &str) -> String {
    static LOCATION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(@| at )[^`{}@\n]*\.rs:\d+:\d+(: \d+:\d+)?").expect("the pattern is valid")
    });
    let text = siblings::NAMES.replace_all(text, regex::NoExpand(ident));
    LOCATION.replace_all(&text, "").into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_candidate_is_quoted() {
        let rendered = "\
error[E0308]: `{closure@src/lib.rs:101:5: 101:9}` in `diversify_twin_3_0001`
   --> src/lib.rs:101:5
    |
 20 |     the reference
    |     --- secret
...
101 |     mine(1)
    |     ^^^^ here
    |
   ::: src/other.rs:101:1
    |
101 |     another file
    = note: `#[warn(unused)]` on by default
help: try
    |
101 -     mine(1)
101 +     mine(2)
";
        let expected = "\
error[E0308]: `{closure}` in `add`
  |     mine(1)
  |     ^^^^ here
help: try
  -     mine(1)
  +     mine(2)
";
        let text = excerpt(rendered, "src/lib.rs", &(100..103));
        assert_eq!(anonymous(&text, "add"), expected);
    }
}
