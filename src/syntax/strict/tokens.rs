//! Questions about runs of tokens, which reach into macros where a tree does not.

use proc_macro2::{Delimiter, Group, Ident, Spacing, TokenStream, TokenTree};
use syn::ext::IdentExt;

/// Returns the name without any `r#`.
pub fn name(ident: &Ident) -> String {
    ident.unraw().to_string()
}

pub fn word(token: Option<&TokenTree>) -> Option<String> {
    match token? {
        TokenTree::Ident(ident) => Some(name(ident)),
        _ => None,
    }
}

pub fn is_punct(token: Option<&TokenTree>, symbol: char) -> bool {
    matches!(token, Some(TokenTree::Punct(punct)) if punct.as_char() == symbol)
}

pub fn group(token: Option<&TokenTree>, delimiter: Delimiter) -> Option<&Group> {
    match token? {
        TokenTree::Group(group) if group.delimiter() == delimiter => Some(group),
        _ => None,
    }
}

/// Calls `visit` with the tokens of the stream, and of every group inside it.
pub fn each_level(tokens: TokenStream, visit: &mut impl FnMut(&[TokenTree])) {
    let mut pending = vec![tokens];
    while let Some(tokens) = pending.pop() {
        let level: Vec<_> = tokens.into_iter().collect();
        visit(&level);
        pending.extend(level.iter().rev().filter_map(|token| match token {
            TokenTree::Group(group) => Some(group.stream()),
            _ => None,
        }));
    }
}

/// The brackets of the attribute that `tokens` starts with, inner or outer.
pub fn attribute(tokens: &[TokenTree]) -> Option<&Group> {
    let brackets = tokens.get(1 + usize::from(is_punct(tokens.get(1), '!')));
    group(brackets, Delimiter::Bracket).filter(|_| is_punct(tokens.first(), '#'))
}

/// What stands between the brackets of each attribute of one level.
pub fn attributes(level: &[TokenTree]) -> impl Iterator<Item = Vec<TokenTree>> {
    let brackets = (0..level.len()).filter_map(|at| attribute(&level[at..]));
    brackets.map(|brackets| Vec::from_iter(brackets.stream()))
}

/// The tokens between the commas. A comma inside `<…>` separates too.
pub fn entries(list: TokenStream) -> Vec<Vec<TokenTree>> {
    let tokens = Vec::from_iter(list);
    let entries = tokens.split(|token| is_punct(Some(token), ','));
    entries
        .filter(|entry| !entry.is_empty())
        .map(<[_]>::to_vec)
        .collect()
}

pub fn stream(tokens: &[TokenTree]) -> TokenStream {
    tokens.iter().cloned().collect()
}

/// The tokens as text, without the commas and semicolons that formatting adds and removes.
pub fn words(tokens: TokenStream) -> Vec<String> {
    let mut words = Vec::new();
    push_words(tokens, &mut words);
    words
}

fn push_words(tokens: TokenStream, words: &mut Vec<String>) {
    const PAIRS: &[&str] = &[
        "::", "->", "=>", "==", "!=", "<=", ">=", "&&", "||", "..", "..=", "+=", "-=", "*=", "/=",
        "%=", "^=", "&=", "|=",
    ];
    let mut joined = false;
    for token in tokens {
        match &token {
            TokenTree::Group(group) => {
                let (open, close) = match group.delimiter() {
                    Delimiter::Brace => ("{", "}"),
                    Delimiter::Bracket => ("[", "]"),
                    Delimiter::Parenthesis | Delimiter::None => ("(", ")"),
                };
                words.push(open.into());
                push_words(group.stream(), words);
                words.push(close.into());
            }
            TokenTree::Punct(punct) => match (words.last_mut(), punct.as_char()) {
                (_, ',' | ';') => {}
                (Some(last), next) if joined && PAIRS.contains(&&*format!("{last}{next}")) => {
                    last.push(next);
                }
                (_, symbol) => words.push(symbol.into()),
            },
            TokenTree::Ident(ident) => match words.last_mut() {
                Some(last) if last == "'" => last.push_str(&name(ident)),
                _ => words.push(name(ident)),
            },
            TokenTree::Literal(literal) => words.push(literal.to_string()),
        }
        joined = matches!(&token, TokenTree::Punct(punct)
            if punct.spacing() == Spacing::Joint && !matches!(punct.as_char(), ',' | ';'));
    }
}
