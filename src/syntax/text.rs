//! Tokens and lines of source text. Nothing here needs the text to parse.

use std::ops::Range;

use itertools::Itertools;
use ra_ap_parser::{Edition, LexedStr, SyntaxKind};

pub use super::splice;
use super::{BOM, unraw};

/// A token that is neither space nor comment. Punctuation comes one character at a time.
#[derive(Clone, Copy, Debug)]
pub struct Token<'t> {
    pub kind: SyntaxKind,
    pub text: &'t str,
    pub start: usize,
}

impl<'t> Token<'t> {
    /// The name or the keyword that it spells, without any `r#`.
    pub fn word(&self) -> Option<&'t str> {
        (self.kind.is_any_identifier() || self.text == "_").then(|| unraw(self.text))
    }

    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn range(&self) -> Range<usize> {
        self.start..self.end()
    }
}

pub fn tokens(text: &str) -> Vec<Token<'_>> {
    lex(text).filter(|token| !token.kind.is_trivia()).collect()
}

/// Returns false when a stray quote or `/*` may have swallowed code.
pub fn lexes(text: &str) -> bool {
    // The lexer takes a CRLF in a string for a bare carriage return.
    lexer(&text.replace('\r', "")).errors().next().is_none()
}

/// The tokens without the trailing commas that rustfmt adds and removes.
pub fn significant(text: &str) -> Vec<Token<'_>> {
    let all = tokens(text);
    let trails = |index: usize| {
        let next = all.get(index + 1).map(|token| token.text);
        all[index].text == "," && matches!(next, None | Some(")" | "]" | "}" | ">" | "{"))
    };
    (0..all.len())
        .filter(|index| !trails(*index))
        .map(|index| all[index])
        .collect()
}

/// The result is the same for two spellings of an attribute, a header or a declaration.
pub fn canonical(text: &str) -> String {
    let words = significant(text).into_iter().map(|token| {
        let mut word = token.text.replace("\r\n", "\n");
        if token.kind == SyntaxKind::STRING {
            // rustfmt's `format_strings` breaks a long string over several lines.
            let written = std::mem::take(&mut word);
            super::literal::push_string(&mut word, &written);
        }
        word
    });
    words.format(" ").to_string()
}

pub fn comments(text: &str) -> impl Iterator<Item = Token<'_>> {
    lex(text).filter(|token| token.kind == SyntaxKind::COMMENT)
}

/// Each token or bracketed group, up to the `;` or the bracket that ends the statement.
pub fn statement<'a, 't>(mut tokens: &'a [Token<'t>]) -> impl Iterator<Item = &'a [Token<'t>]> {
    std::iter::from_fn(move || {
        let tree;
        (tree, tokens) = tokens.split_at(group_length(tokens)?);
        (tree[0].text != ";").then_some(tree)
    })
}

/// How many tokens the group that `tokens` starts with has. Any other token is a group of one.
pub fn group_length(tokens: &[Token]) -> Option<usize> {
    let mut depth = 0_usize;
    for (index, token) in tokens.iter().enumerate() {
        match token.text {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth = depth.checked_sub(1)?,
            _ => {}
        }
        if depth == 0 {
            return Some(index + 1);
        }
    }
    None
}

/// Takes the last line's indentation off every line of a text that starts in mid-line.
pub fn dedent(text: &str) -> String {
    let last = text.lines().last().unwrap_or_default();
    let margin = &last[..last.len() - last.trim_start().len()];
    let mut lines = text.lines().map(|it| it.strip_prefix(margin).unwrap_or(it));
    lines.join("\n")
}

/// Moves every line but the first from one indentation to another. String literals stay as they are.
pub fn reindent(text: &str, from: &str, to: &str) -> String {
    let edits = lex(text)
        .filter(|token| token.kind == SyntaxKind::WHITESPACE)
        .filter_map(|token| {
            let start = token.start + token.text.rfind('\n')? + 1;
            let old = &text[start..token.end()];
            let rest = old.strip_prefix(from).unwrap_or("");
            Some((start..token.end(), format!("{to}{rest}")))
        });
    splice(text, edits.collect())
}

/// Replaces each run of tokens that spells `from`.
pub fn replace_tokens(text: &str, from: &str, to: &str) -> String {
    let (all, from) = (tokens(text), tokens(from));
    let runs = all.windows(from.len()).filter(|run| {
        run.iter()
            .map(|it| it.text)
            .eq(from.iter().map(|it| it.text))
    });
    let edits = runs.map(|run| (run[0].start..run[run.len() - 1].end(), to.to_owned()));
    splice(text, edits.collect())
}

/// Gives the function in `code` another name.
pub fn rename_function(code: &str, name: &str) -> String {
    let all = tokens(code);
    let own = all.iter().skip_while(|token| token.text != "fn").nth(1);
    let edit = own.map(|own| (own.range(), name.to_owned()));
    splice(code, Vec::from_iter(edit))
}

/// Replaces comments and line breaks with spaces.
pub fn one_line(text: &str) -> String {
    let all = tokens(text);
    let gaps = all
        .windows(2)
        .map(|pair| pair[0].end()..pair[1].start)
        .filter(|gap| !gap.is_empty());
    splice(text, gaps.map(|gap| (gap, " ".to_owned())).collect())
}

/// The line ending of the first line.
pub fn newline(text: &str) -> &'static str {
    match text.find('\n') {
        Some(end) if text[..end].ends_with('\r') => "\r\n",
        _ => "\n",
    }
}

/// To rustc such a text is one line, and its first comment swallows the rest.
pub fn ends_lines_in_bare_returns(text: &str) -> bool {
    text.contains('\r') && !text.contains('\n')
}

pub fn with_newline(text: &str, newline: &str) -> String {
    text.replace("\r\n", "\n").replace('\n', newline)
}

/// Lines are counted from 1.
pub fn line_number(text: &str, offset: usize) -> usize {
    let before = text.bytes().take(offset);
    before.filter(|byte| *byte == b'\n').count() + 1
}

/// The first line starts after the byte order mark.
pub fn line_start(text: &str, offset: usize) -> usize {
    let previous = text.bytes().take(offset).rposition(|byte| byte == b'\n');
    previous.map_or(bom_length(text).min(offset), |previous| previous + 1)
}

/// Returns the offset after the line ending, if the line has one.
pub fn next_line(text: &str, offset: usize) -> Option<usize> {
    text[offset..].find('\n').map(|end| offset + end + 1)
}

pub fn indentation(text: &str, offset: usize) -> &str {
    let line = &text[line_start(text, offset)..];
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

pub fn starts_line(text: &str, offset: usize) -> bool {
    text[line_start(text, offset)..offset].trim().is_empty()
}

pub fn bom_length(text: &str) -> usize {
    if text.starts_with(BOM) { BOM.len() } else { 0 }
}

fn lex(text: &str) -> impl Iterator<Item = Token<'_>> {
    let lexed = lexer(text);
    (0..lexed.len()).map(move |index| {
        let start = bom_length(text) + lexed.text_start(index);
        Token {
            kind: lexed.kind(index),
            text: &text[start..start + lexed.text_len(index)],
            start,
        }
    })
}

/// Editions differ in which words are keywords, and callers go by the words themselves.
fn lexer(text: &str) -> LexedStr<'_> {
    LexedStr::new(Edition::Edition2015, &text[bom_length(text)..])
}
