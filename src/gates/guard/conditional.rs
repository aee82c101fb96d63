//! Code under a `#[cfg]`, and how far it reaches.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use syn::parse::{Parse, ParseStream, Parser};

use crate::syntax::strict::{self, group, is_punct, stream, word, words};

#[derive(PartialEq, Eq)]
pub struct Conditional {
    /// It includes its parentheses.
    pub predicate: String,
    code: Vec<String>,
}

impl Conditional {
    /// The `#[cfg]` that `tokens` starts with, and how many tokens it takes with what it governs.
    pub fn starting(tokens: &[TokenTree]) -> Option<(Self, usize)> {
        let attribute = Vec::from_iter(strict::attribute(tokens)?.stream());
        if word(attribute.first())? != "cfg" {
            return None;
        }
        let is_inner = is_punct(tokens.get(1), '!');
        let length = if is_inner {
            tokens.len()
        } else {
            reach(tokens)
        };
        let conditional = Self {
            predicate: words(stream(&attribute[1..])).concat(),
            code: words(stream(&tokens[2..length])),
        };
        Some((conditional, length))
    }
}

/// The length of a statement, or else of the longest thing that an attribute can stand before.
fn reach(tokens: &[TokenTree]) -> usize {
    length(tokens, syn::Stmt::parse).unwrap_or_else(|| {
        let readings = [
            length(tokens, syn::Arm::parse),
            length(tokens, syn::Expr::parse),
            length(tokens, syn::FieldValue::parse),
            length(tokens, syn::Field::parse_named),
        ];
        readings
            .into_iter()
            .flatten()
            .fold(guessed_reach(tokens), usize::max)
    })
}

fn length<T>(tokens: &[TokenTree], parse: fn(ParseStream) -> syn::Result<T>) -> Option<usize> {
    let rest = |input: ParseStream| parse(input).and_then(|_| input.parse::<TokenStream>());
    let rest = rest.parse2(stream(tokens)).ok()?;
    Some(tokens.len() - rest.into_iter().count())
}

/// Inside a macro the tokens need not be Rust.
fn guessed_reach(tokens: &[TokenTree]) -> usize {
    let is_last = |&at: &usize| {
        let next = tokens.get(at + 1);
        let goes_on = word(next).is_some_and(|next| next == "else")
            || ['.', '?', '=', '|']
                .iter()
                .any(|&symbol| is_punct(next, symbol));
        is_punct(tokens.get(at), ';')
            || is_punct(tokens.get(at), ',')
            || (group(tokens.get(at), Delimiter::Brace).is_some() && !goes_on)
    };
    (2..tokens.len())
        .find(is_last)
        .map_or(tokens.len(), |last| last + 1)
}
