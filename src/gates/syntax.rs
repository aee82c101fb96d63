//! Strict parsing with `syn`, and the token helpers that the static gates and the rules share.

use proc_macro2::{Delimiter, Group, Ident, Spacing, TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Expr, Macro, Pat, Token};

use crate::workspace::Edition;

/// The arguments of `matches!`.
pub struct Matches {
    pub value: Expr,
    pub pattern: Pat,
    pub guard: Option<Expr>,
}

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

/// The last segment of the macro's path.
pub fn macro_name(call: &Macro) -> String {
    last_name(&call.path)
}

pub fn last_name(path: &syn::Path) -> String {
    let last = path.segments.last();
    last.map(|last| name(&last.ident)).unwrap_or_default()
}

/// The arguments of a macro that takes expressions.
pub fn macro_arguments(call: &Macro) -> Option<Vec<Expr>> {
    let list = call
        .parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated)
        .or_else(|_| {
            let list = call.parse_body_with(Punctuated::<Expr, Token![;]>::parse_terminated);
            list.map(|list| list.into_iter().collect())
        });
    Some(list.ok()?.into_iter().collect())
}

/// Shortens `core::cmp::Ordering::Less` to `Ordering::Less`, as an import would.
pub fn drop_modules(path: &mut syn::Path) {
    let is_module = |segment: &&syn::PathSegment| {
        let name = name(&segment.ident);
        let is_number = name.starts_with(['u', 'i', 'f'])
            && (&name[1..] == "size" || name[1..].parse::<u8>().is_ok());
        !is_number && !name.starts_with(char::is_uppercase)
    };
    let modules = path.segments.iter().take_while(is_module).count();
    let dropped = modules.min(path.segments.len().saturating_sub(1));
    path.leading_colon = None;
    path.segments = path.segments.iter().skip(dropped).cloned().collect();
}

/// The names that a format string reads, such as `term` in `"{term:?}"`.
pub fn captures(format: &str) -> Vec<String> {
    let format = format.replace("{{", "");
    let names = format.split('{').skip(1).filter_map(|rest| {
        let name = rest.split(['}', ':']).next()?.trim_end();
        let is_word = name.chars().all(|c| c == '_' || c.is_alphanumeric());
        (is_word && syn::parse_str::<Ident>(name).is_ok()).then(|| name.into())
    });
    names.collect()
}

/// The name, if the expression is nothing else.
pub fn variable(expr: &Expr) -> Option<&Ident> {
    match expr {
        Expr::Path(path) if path.qself.is_none() => path.path.get_ident(),
        _ => None,
    }
}

/// Whether it is `+=` or the like.
pub fn assigns(op: syn::BinOp) -> bool {
    use syn::BinOp::*;
    matches!(
        op,
        AddAssign(_) | SubAssign(_) | MulAssign(_) | DivAssign(_) | RemAssign(_)
    ) || matches!(op, BitXorAssign(_) | BitAndAssign(_) | BitOrAssign(_))
        || matches!(op, ShlAssign(_) | ShrAssign(_))
}

pub fn block_expr(block: syn::Block) -> Expr {
    Expr::Block(syn::ExprBlock {
        attrs: Vec::new(),
        label: None,
        block,
    })
}

/// Without any `r#`.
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

impl Matches {
    pub fn of(call: &Macro) -> Option<Self> {
        (macro_name(call) == "matches").then(|| call.parse_body().ok())?
    }
}

impl Parse for Matches {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let value = input.parse()?;
        input.parse::<Token![,]>()?;
        let pattern = Pat::parse_multi_with_leading_vert(input)?;
        let keyword = input.parse::<Option<Token![if]>>()?;
        let guard = keyword.map(|_| input.parse()).transpose()?;
        input.parse::<Option<Token![,]>>()?;
        Ok(Self {
            value,
            pattern,
            guard,
        })
    }
}
