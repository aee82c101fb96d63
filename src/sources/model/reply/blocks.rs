//! Finds the code in a reply's prose. Nothing here recurses.

use std::sync::LazyLock;

use ra_ap_syntax::T;
use regex::Regex;

use crate::syntax;
use crate::workspace::Edition;

const REASONING_TAGS: [&str; 3] = ["think", "thinking", "reasoning"];

/// What follows the model's reasoning, which is nothing if that never ended. Some models write
/// only the closing tag.
pub fn answer(reply: &str) -> &str {
    let mut text = reply.trim_start_matches('\u{feff}');
    for tag in REASONING_TAGS {
        let closing = format!("</{tag}>");
        let is_unquoted = |&(at, _): &(usize, &str)| {
            let line = text[..at].rsplit('\n').next().unwrap_or_default();
            let rest = &text[at + closing.len()..];
            line.matches('"').count().is_multiple_of(2) || rest.starts_with(['\n', '\r', '`'])
        };
        // Only the last few are tried, since each looks back over its line.
        match text.rmatch_indices(&closing).take(8).find(is_unquoted) {
            Some((at, _)) => text = &text[at + closing.len()..],
            None if text.trim_start().starts_with(&format!("<{tag}>")) => return "",
            None => {}
        }
    }
    text
}

/// The fenced blocks that may be Rust, the last perhaps unclosed.
pub fn fenced(text: &str) -> Vec<String> {
    let mut blocks = Vec::new();
    let mut lines = text.lines();
    while let Some(line) = lines.next() {
        let Some((fence, info)) = opening(line) else {
            continue;
        };
        let mut block = String::new();
        for line in lines.by_ref() {
            let is_comment = line.trim_start().starts_with("//");
            if line.trim_end().ends_with(fence) && !is_comment {
                block += line.trim_end().trim_end_matches(['`', '~']);
                break;
            }
            block += line;
            block.push('\n');
        }
        let language = info.split(',').next().unwrap_or_default().to_lowercase();
        if matches!(language.as_str(), "" | "rust" | "rs") {
            blocks.push(block);
        }
    }
    blocks
}

/// For a reply without fences: from the first line that starts an item to the last closing brace.
pub fn unfenced(text: &str) -> Option<String> {
    const STARTS: [&str; 13] = [
        "use ", "fn ", "pub ", "pub(", "impl ", "impl<", "const ", "async ", "struct ", "enum ",
        "trait ", "type ", "#[",
    ];
    let lines: Vec<_> = text.lines().collect();
    let starts_item = |line: &&str| STARTS.iter().any(|it| line.trim_start().starts_with(it));
    let ends_block = |line: &&str| line.trim_end().ends_with('}');
    let first = lines.iter().position(starts_item)?;
    let last = lines.iter().rposition(ends_block)?;
    Some(lines.get(first..=last)?.join("\n"))
}

/// What a text that does not parse holds of one function.
#[derive(Clone, Copy)]
pub enum Found<'a> {
    Whole(&'a str),
    Unfinished,
    Nothing,
}

/// Finds the last function of this name whose braces close.
pub fn function_named<'a>(text: &'a str, name: &str, edition: Edition) -> Found<'a> {
    static START: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r#"(?-u:\b)(?:(?:const|async|unsafe|extern "[^"]*") +)*fn +([^ (<]+) *[(<]"#;
        Regex::new(pattern).expect("the pattern is valid")
    });
    let named = START.captures_iter(text).filter(|it| it[1] == *name);
    let starts: Vec<_> = named.filter_map(|it| it.get(0)).collect();
    let whole = |start: &regex::Match| {
        let rest = &text[start.start()..];
        let mut depth = 0_usize;
        for (kind, range) in syntax::lex(rest, edition) {
            match kind {
                T!['{'] | T!['['] => depth += 1,
                T!['}'] if depth == 1 => return Some(&rest[..range.end]),
                T!['}'] | T![']'] => depth = depth.checked_sub(1)?,
                T![;] if depth == 0 => return None,
                _ => {}
            }
        }
        None
    };
    match starts.iter().rev().take(8).find_map(whole) {
        Some(code) => Found::Whole(code),
        None if starts.is_empty() => Found::Nothing,
        None => Found::Unfinished,
    }
}

/// The fence that `line` opens, which may follow prose, and the word after it.
fn opening(line: &str) -> Option<(&str, &str)> {
    let (before, rest) = line.split_at(line.find("```").or_else(|| line.find("~~~"))?);
    let info = rest.trim_start_matches(['`', '~']);
    let fence = &rest[..rest.len() - info.len()];
    let info = info.trim();
    let is_word = !info.contains(['`', ' ']);
    (is_word && !before.trim_start().starts_with("//")).then_some((fence, info))
}
