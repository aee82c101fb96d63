//! Which attributes a twin takes over from its item and its block.

use proc_macro2::{Delimiter, TokenStream, TokenTree};

use super::Role;
use crate::items::{Block, Item};

const LEVELS: [&str; 5] = ["allow", "expect", "warn", "deny", "forbid"];
/// Two functions cannot share these.
const UNIQUE: [&str; 5] = ["no_mangle", "export_name", "unsafe", "panic_handler", "doc"];

pub fn of_twin(item: &Item, role: Role) -> String {
    select(&item.attributes, |name| match role {
        Role::Faithful => !UNIQUE.contains(&name),
        Role::OutOfLine => !UNIQUE.contains(&name) && name != "inline",
        Role::Scaffold => is_context(name) || name == "target_feature",
    })
}

/// Conditions and lint levels.
pub fn context(attributes: &[String]) -> String {
    select(attributes, is_context)
}

pub fn async_trait(block: &Block) -> String {
    select(&block.attributes, |name| name == "async_trait")
}

fn is_context(name: &str) -> bool {
    name == "cfg" || LEVELS.contains(&name)
}

/// On one line, each followed by a space.
fn select(attributes: &[String], keep: impl Fn(&str) -> bool) -> String {
    let contents = attributes.iter().filter_map(|attribute| {
        match attribute.parse::<TokenStream>().ok()?.into_iter().last()? {
            TokenTree::Group(group) if group.delimiter() == Delimiter::Bracket => {
                Some(group.stream().into_iter().collect::<Vec<_>>())
            }
            _ => None,
        }
    });
    contents
        .filter_map(|tokens| filter(&tokens, &keep))
        .map(|content| format!("#[{content}] "))
        .collect()
}

fn filter(tokens: &[TokenTree], keep: &impl Fn(&str) -> bool) -> Option<String> {
    let text = |tokens: &[TokenTree]| tokens.iter().cloned().collect::<TokenStream>().to_string();
    let is = |token: &TokenTree, c| matches!(token, TokenTree::Punct(it) if it.as_char() == c);
    let name = tokens
        .iter()
        .take_while(|token| matches!(token, TokenTree::Ident(_)) || is(token, ':'))
        .last()?
        .to_string();
    match (name.as_str(), tokens) {
        ("cfg_attr", [_, TokenTree::Group(group)]) => {
            let arguments: Vec<_> = group.stream().into_iter().collect();
            let mut parts = arguments.split(|token| is(token, ','));
            let condition = text(parts.next()?);
            let kept: Vec<_> = parts.filter_map(|part| filter(part, keep)).collect();
            (!kept.is_empty()).then(|| format!("cfg_attr({condition}, {})", kept.join(", ")))
        }
        _ if !keep(&name) => None,
        // Another body need not meet the reference's expectations.
        ("expect", [_, lints @ ..]) => Some(format!("allow{}", text(lints))),
        _ => Some(text(tokens)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_context_is_conditions_and_lint_levels() {
        let check = |attribute: &str, expected: &str| {
            assert_eq!(context(&[attribute.into()]).replace(' ', ""), expected);
        };
        check("#[cfg(unix)]", "#[cfg(unix)]");
        check("#[inline]", "");
        check("#[expect(\n    unused, // why\n)]", "#[allow(unused,)]");
        check("#[cfg_attr(a, inline, deny(b))]", "#[cfg_attr(a,deny(b))]");
        check("#[cfg_attr(a, inline)]", "");
    }
}
