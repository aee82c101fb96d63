//! A body beside its reference, line by line.

use std::fmt::Write;

use crate::domain::wording;
use anstyle::{AnsiColor, Style};
use similar::{ChangeTag, TextDiff};

/// Every line of both texts, marked with `-`, `+` or a space, and coloured when `coloured`.
pub fn unified(reference: &str, variant: &str, coloured: bool) -> String {
    let [reference, variant] = [reference, variant].map(|text| wording::printable(text) + "\n");
    let mut text = String::new();
    for change in TextDiff::from_lines(&reference, &variant).iter_all_changes() {
        let style = match change.tag() {
            ChangeTag::Delete if coloured => AnsiColor::Red.on_default(),
            ChangeTag::Insert if coloured => AnsiColor::Green.on_default(),
            _ => Style::new(),
        };
        let line = change.value().trim_end_matches('\n');
        let _ = writeln!(text, "{style}{}{line}{style:#}", change.tag());
    }
    text
}
