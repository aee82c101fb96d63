//! Which attributes a sibling takes over from its item and its block.

use proc_macro2::{TokenStream, TokenTree};

use super::Role;
use crate::items::{Block, Item};
use crate::syntax::strict::{self, is_punct, stream};

const LEVELS: [&str; 5] = ["allow", "expect", "warn", "deny", "forbid"];
/// Two functions cannot share these.
const UNIQUE: [&str; 5] = ["no_mangle", "export_name", "unsafe", "panic_handler", "doc"];

pub fn of_sibling(item: &Item, role: Role) -> String {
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

/// Returns the attributes on one line, each followed by a space.
fn select(attributes: &[String], keep: impl Fn(&str) -> bool) -> String {
    let lexed = attributes.iter().flat_map(|it| it.parse::<TokenStream>());
    let tokens: Vec<_> = lexed.flatten().collect();
    strict::attributes(&tokens)
        .filter_map(|tokens| filter(&tokens, &keep))
        .map(|content| format!("#[{content}] "))
        .collect()
}

fn filter(tokens: &[TokenTree], keep: &impl Fn(&str) -> bool) -> Option<String> {
    let text = |tokens: &[TokenTree]| stream(tokens).to_string();
    let name = tokens
        .iter()
        .take_while(|token| matches!(token, TokenTree::Ident(_)) || is_punct(Some(token), ':'))
        .last()?
        .to_string();
    match (name.as_str(), tokens) {
        ("cfg_attr", [_, TokenTree::Group(group)]) => {
            let entries = strict::entries(group.stream());
            let (condition, parts) = entries.split_first()?;
            let condition = text(condition);
            let kept: Vec<_> = parts.iter().filter_map(|part| filter(part, keep)).collect();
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
