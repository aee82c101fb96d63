//! The paths, methods and macro calls in a run of tokens.

use proc_macro2::{Group, Spacing, TokenTree};

pub use crate::items::index::Path;
use crate::syntax::strict::{is_punct, word};

pub struct Mention<'a> {
    pub path: Path,
    pub role: Role<'a>,
    /// The index of its first token.
    pub start: usize,
    /// The index after its last token, which for a macro is the arguments.
    pub end: usize,
}

#[derive(Clone, Copy)]
pub enum Role<'a> {
    Path,
    /// It stands after a `.`, or after the `>::` of a qualified path.
    Member {
        is_called: bool,
    },
    Macro(&'a Group),
}

/// Returns the mentions of one level. It does not look into groups.
pub fn mentions(level: &[TokenTree]) -> Vec<Mention<'_>> {
    let mut found = Vec::new();
    let mut end = 0;
    while end < level.len() {
        let start = end;
        end += 1;
        let before = |steps| start.checked_sub(steps).and_then(|at| level.get(at));
        let Some(first) = word(level.get(start)).filter(|_| !is_punct(before(1), '\'')) else {
            continue;
        };
        let mut path = vec![first];
        while let Some((next, length)) = next_segment(&level[end..])
            && !KEYWORDS.contains(&path[0].as_str())
        {
            path.push(next);
            end += length;
        }
        let role = match level.get(end + 1) {
            Some(TokenTree::Group(arguments))
                if is_punct(level.get(end), '!') && !KEYWORDS.contains(&path[0].as_str()) =>
            {
                end += 2;
                Role::Macro(arguments)
            }
            _ if is_punct(before(1), '.') && !is_punct(before(2), '.') => Role::Member {
                is_called: matches!(level.get(end), Some(TokenTree::Group(_)))
                    || is_separator(&level[end..]),
            },
            _ if path.len() == 1
                && is_punct(before(3), '>')
                && is_separator(&level[start - 2..]) =>
            {
                Role::Member { is_called: true }
            }
            _ => Role::Path,
        };
        found.push(Mention {
            path,
            role,
            start,
            end,
        });
    }
    found
}

/// The keywords that a path with a leading `::`, or a `!`, can follow.
const KEYWORDS: &[&str] = &[
    "as", "break", "const", "dyn", "else", "for", "if", "impl", "in", "let", "match", "mut", "pub",
    "return", "use", "where", "while",
];

/// The `::name` that `tokens` starts with, and its length. Even a module may have an empty `::<>`.
fn next_segment(tokens: &[TokenTree]) -> Option<(String, usize)> {
    let has_arguments = is_punct(tokens.get(2), '<') && is_punct(tokens.get(3), '>');
    let at = if has_arguments { 4 } else { 0 };
    let name = word(tokens.get(at + 2))?;
    (is_separator(tokens) && is_separator(&tokens[at..])).then_some((name, at + 3))
}

fn is_separator(tokens: &[TokenTree]) -> bool {
    matches!(tokens.first(), Some(TokenTree::Punct(colon)) if colon.as_char() == ':' && colon.spacing() == Spacing::Joint)
        && is_punct(tokens.get(1), ':')
}

impl Mention<'_> {
    pub fn name(&self) -> &str {
        last(&self.path)
    }
}

pub fn last(path: &[String]) -> &str {
    path.last().map_or("", String::as_str)
}
