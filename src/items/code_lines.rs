//! The lines that count in a share: those with a token that is no comment and no test code.

use std::ops::Range;

use ra_ap_syntax::ast::{self, AstNode};
use ra_ap_syntax::{SyntaxKind, SyntaxNode, T};

use super::{attributes, cfg};
use crate::syntax::{self, Lines};

pub struct CodeLines {
    pub lines: Lines,
    /// Ascending.
    numbers: Vec<usize>,
    /// The last line that an item took.
    claimed: usize,
}

impl CodeLines {
    pub fn of(text: &str, file: &SyntaxNode) -> Self {
        let attributes = file.descendants().filter_map(ast::Attr::cast);
        let mut left_out: Vec<_> = attributes.filter_map(|it| left_out_by(&it)).collect();
        left_out.sort_by_key(|range| range.start);
        let mut left_out = left_out.into_iter().peekable();
        let tokens = syntax::tokens(file).filter(|token| token.kind() != SyntaxKind::SHEBANG);
        let code = tokens
            .map(|token| syntax::bytes(token.text_range()))
            .filter(|token| {
                while left_out.next_if(|range| range.end <= token.start).is_some() {}
                left_out
                    .peek()
                    .is_none_or(|range| token.start < range.start)
            });
        Self::of_tokens(text, code)
    }

    pub fn of_tokens(text: &str, tokens: impl Iterator<Item = Range<usize>>) -> Self {
        let lines = Lines::of(text);
        let mut numbers = Vec::new();
        for token in tokens {
            for (number, part) in (lines.number(token.start)..).zip(text[token].split('\n')) {
                if numbers.last() != Some(&number) && !part.trim().is_empty() {
                    numbers.push(number);
                }
            }
        }
        Self {
            lines,
            numbers,
            claimed: 0,
        }
    }

    pub fn total(&self) -> usize {
        self.numbers.len()
    }

    /// Counts the lines of the next item. A line that two items share goes to the first.
    pub fn claim(&mut self, item: Range<usize>) -> usize {
        let first = self.lines.number(item.start).max(self.claimed + 1);
        self.claimed = self.lines.number(item.end - 1);
        let up_to = |line: usize| self.numbers.partition_point(|number| *number <= line);
        up_to(self.claimed).saturating_sub(up_to(first - 1))
    }
}

fn left_out_by(attribute: &ast::Attr) -> Option<Range<usize>> {
    if attributes::is_doc(attribute) {
        return Some(syntax::bytes(attribute.syntax().text_range()));
    }
    let mut owner = attribute
        .syntax()
        .parent()
        .filter(|_| cfg::marks_test_code(attribute))?;
    if attribute.kind().is_inner() {
        owner = owner.parent().unwrap_or(owner);
    }
    let separator = owner
        .last_token()?
        .next_token()
        .filter(|it| matches!(it.kind(), T![,] | T![;]));
    let range = owner.text_range();
    Some(syntax::bytes(
        separator.map_or(range, |it| range.cover(it.text_range())),
    ))
}
