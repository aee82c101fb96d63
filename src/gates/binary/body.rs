//! Takes out of a function what would change its instructions without being another implementation:
//! the wording of messages, its line numbers, and hints against inlining.

use proc_macro2::{Delimiter, Group, Ident, Literal, TokenStream, TokenTree};
use quote::quote;
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::{Expr, Token};

use crate::items::{Function, Item, Owner};
use crate::syntax::{Check, Panicking};

const MESSAGE: &str = "message";
/// Macros whose strings are for people. Their other arguments may have any syntax.
const REPORTS: [&str; 17] = [
    "trace", "debug", "info", "warn", "error", "crit", "fatal", "log", "event", "span", "print",
    "println", "eprint", "eprintln", "bail", "ensure", "anyhow",
];

/// The result is on one line, so that `line!()` is the same in all siblings of an item.
pub fn normalise(function: &Function) -> Option<String> {
    Some(rewrite(function.text().parse().ok()?).to_string())
}

/// The reference with its recursive calls going to `sibling`, as they would in a nested function
/// that wraps it. Returns `None` when it has no such call.
pub fn calling_itself(item: &Item, sibling: &str) -> Option<String> {
    let plain = normalise(&item.function)?;
    let recursive = redirect(plain.parse().ok()?, item, sibling).to_string();
    recursive.contains(sibling).then_some(recursive)
}

fn rewrite(stream: TokenStream) -> TokenStream {
    let mut output: Vec<TokenTree> = Vec::new();
    for token in stream {
        match token {
            TokenTree::Group(group) => {
                let inner = rewrite(group.stream());
                let inner = match &mut output[..] {
                    [.., hash] if is(hash, "#") && is_hint(&group) => {
                        output.pop();
                        continue;
                    }
                    [.., TokenTree::Ident(name), bang] if is(bang, "!") => call(name, inner),
                    [.., dot, name] if is(dot, ".") && is(name, "expect") && is_text(&inner) => {
                        quote!(#MESSAGE)
                    }
                    _ => inner,
                };
                output.push(Group::new(group.delimiter(), inner).into());
            }
            TokenTree::Literal(literal) => {
                output.push(
                    string(&literal)
                        .map_or(literal, |it| Literal::string(&it))
                        .into(),
                );
            }
            _ => output.push(token),
        }
    }
    output.into_iter().collect()
}

/// The new arguments of the macro `name`, which may be renamed too.
fn call(name: &mut Ident, arguments: TokenStream) -> TokenStream {
    use Panicking::*;
    let text = name.to_string();
    let parsed = Punctuated::<Expr, Token![,]>::parse_terminated.parse2(arguments.clone());
    let expressions: Vec<_> = parsed.into_iter().flatten().collect();
    let (new, arguments) = match (Panicking::of(&text), &expressions[..]) {
        (Some(Assertion(Check::True)), [holds, ..]) => ("assert", quote!(#holds,)),
        (Some(Assertion(Check::Equal)), [a, b, ..]) => ("assert", quote!((#a) == (#b),)),
        (Some(Assertion(Check::Unequal)), [a, b, ..]) => ("assert", quote!((#a) != (#b),)),
        (Some(Panic | Unreachable | Placeholder), _) => ("panic", quote!()),
        _ if text.split('_').any(|word| REPORTS.contains(&word)) => {
            return arguments.into_iter().map(without_wording).collect();
        }
        _ => return arguments,
    };
    *name = Ident::new(new, name.span());
    quote!(#arguments #MESSAGE)
}

/// A format string keeps only its placeholders.
fn without_wording(token: TokenTree) -> TokenTree {
    let TokenTree::Literal(literal) = &token else {
        return token;
    };
    let Some(text) = string(literal) else {
        return token;
    };
    let text = text.replace("{{", "");
    let placeholders = (text.split('{').skip(1)).filter_map(|rest| rest.split_once('}'));
    let placeholders: String = placeholders.map(|(it, _)| format!("{{{it}}}")).collect();
    Literal::string(&format!("{MESSAGE}{placeholders}")).into()
}

fn redirect(stream: TokenStream, item: &Item, sibling: &str) -> TokenStream {
    let mut output: Vec<TokenTree> = Vec::new();
    for token in stream {
        let TokenTree::Group(group) = token else {
            output.push(token);
            continue;
        };
        if group.delimiter() == Delimiter::Parenthesis
            && let [before @ .., name] = &mut output[..]
            && is(name, &item.ident)
        {
            let is_own = match (&item.owner, &*before) {
                (Owner::Free, [.., last]) => !["fn", ".", ":"].iter().any(|it| is(last, it)),
                (Owner::Free, []) => true,
                (_, [.., owner, _, colon]) if is(colon, ":") => is(owner, "Self"),
                (_, [.., receiver, dot]) => is(dot, ".") && is(receiver, "self"),
                _ => false,
            };
            if is_own {
                *name = Ident::new(sibling, name.span()).into();
            }
        }
        output.push(Group::new(group.delimiter(), redirect(group.stream(), item, sibling)).into());
    }
    output.into_iter().collect()
}

fn is_hint(attribute: &Group) -> bool {
    let name = attribute.stream().into_iter().next();
    name.is_some_and(|name| is(&name, "inline") || is(&name, "cold"))
}

/// A string or a `&format!(…)`, unlike the argument of a parser's own `expect`.
fn is_text(arguments: &TokenStream) -> bool {
    match &arguments.clone().into_iter().collect::<Vec<_>>()[..] {
        [TokenTree::Literal(literal), ..] => string(literal).is_some(),
        [borrow, name, ..] => is(borrow, "&") && is(name, "format"),
        _ => false,
    }
}

fn string(literal: &Literal) -> Option<String> {
    let parsed = syn::parse2::<syn::LitStr>(quote!(#literal));
    parsed.ok().map(|it| it.value())
}

fn is(token: &TokenTree, text: &str) -> bool {
    match token {
        TokenTree::Ident(ident) => ident == text,
        TokenTree::Punct(punct) => text.chars().eq([punct.as_char()]),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(code: &str, expected: &str) {
        let tight = |text: String| text.replace(' ', "");
        let rewritten = rewrite(code.parse().unwrap()).to_string();
        assert_eq!(tight(rewritten), tight(expected.to_owned()));
    }

    #[test]
    fn messages_get_one_text() {
        check(r#"unreachable!("no {x}")"#, r#"panic!("message")"#);
        check(
            "assert!(f::<A, B>(x))",
            r#"assert!(f::<A, B>(x), "message")"#,
        );
        check(
            r#"assert_ne!(a, b, "{}", c)"#,
            r#"assert!((a) != (b), "message")"#,
        );
        check(r#"x.expect(&format!("{y}"))"#, r#"x.expect("message")"#);
        check(
            r#"log::warn!("a {{b}} {x:?} c {}", y)"#,
            r#"log::warn!("message{x:?}{}", y)"#,
        );
    }

    #[test]
    fn other_strings_stay_but_on_one_line() {
        check("write!(f, \"a\nb\")", r#"write!(f, "a\nb")"#);
        check("parser.expect(Token::Comma)", "parser.expect(Token::Comma)");
    }

    #[test]
    fn hints_against_inlining_go() {
        check(
            "#[inline(never)] #[cold] #[must_use] fn f() {}",
            "#[must_use] fn f() {}",
        );
    }
}
