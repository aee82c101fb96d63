//! Pieces of text that every message shares.

use std::fmt::Display;

/// Replaces the control characters with which untrusted text could drive a terminal, and
/// breaks up what a CI runner would read as a workflow command.
pub fn printable(text: impl Display) -> String {
    let hidden = |c: char| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let text = text
        .to_string()
        .replace("\r\n", "\n")
        .replace("##[", "# #[");
    text.replace(
        |c: char| hidden(c) || (c.is_control() && c != '\n' && c != '\t'),
        "\u{fffd}",
    )
    .split_inclusive('\n')
    .map(|line| {
        if line.trim_start().starts_with("::") {
            line.replacen("::", "\u{200b}::", 1)
        } else {
            line.to_owned()
        }
    })
    .collect()
}

/// `1 item`, `2 items`.
pub fn count(number: usize, noun: &str) -> String {
    let ending = if number == 1 { "" } else { "s" };
    format!("{number} {noun}{ending}")
}
