//! Strict parsing with `syn`, for the static gates and the rules. It drops comments and layout,
//! which `crate::syntax` keeps for the code that edits files.

mod tokens;
mod tree;

use proc_macro2::{Group, Ident, TokenStream, TokenTree};
use ra_ap_syntax::Edition;
use syn::parse::Parse;

pub use self::tokens::*;
pub use self::tree::*;

/// Spans in the result are byte ranges of `text`, which must be within the nesting limit.
pub fn parse<T: Parse>(text: &str, edition: Edition) -> syn::Result<T> {
    syn::parse2(lex(text, edition)?)
}

pub fn lex(text: &str, edition: Edition) -> syn::Result<TokenStream> {
    let tokens = text.parse()?;
    Ok(match edition {
        Edition::Edition2015 => escape_later_keywords(tokens),
        _ => tokens,
    })
}

/// Runs `work` on a stack that holds any tree within the nesting limit. `syn` takes tens of
/// kilobytes a level in a debug build. The thread's end also frees the text that spans point into.
pub fn on_deep_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        std::thread::Builder::new()
            .stack_size(256 << 20)
            .spawn_scoped(scope, work)
            .expect("the system can start a thread")
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// `syn` knows no editions, so names that became keywords in 2018 are handed to it raw.
fn escape_later_keywords(tokens: TokenStream) -> TokenStream {
    let tokens: Vec<_> = tokens.into_iter().collect();
    let escape = |(at, token): (usize, &TokenTree)| match token {
        TokenTree::Group(group) => {
            let mut escaped = Group::new(group.delimiter(), escape_later_keywords(group.stream()));
            escaped.set_span(group.span());
            escaped.into()
        }
        TokenTree::Ident(ident) => {
            let next = tokens.get(at + 1);
            let starts_bound =
                is_punct(next, '\'') || word(next).is_some_and(|next| next != "as" && next != "in");
            match ident.to_string().as_str() {
                "dyn" if starts_bound => token.clone(),
                name @ ("async" | "await" | "dyn" | "try") => {
                    Ident::new_raw(name, ident.span()).into()
                }
                _ => token.clone(),
            }
        }
        _ => token.clone(),
    };
    tokens.iter().enumerate().map(escape).collect()
}
