//! The names in a piece of code, and the parts of it that a prompt shows.

use ra_ap_syntax::SyntaxKind;
use ra_ap_syntax::ast::{self, AstNode};

use super::Names;
use crate::sources::model::exchange::shorten;
use crate::syntax;
use crate::workspace::Edition;

pub fn names(text: &str, edition: Edition) -> Names {
    let identifiers = syntax::lex(text, edition).filter(|(kind, _)| *kind == SyntaxKind::IDENT);
    identifiers
        .map(|(_, range)| text[range].to_owned())
        .collect()
}

/// The names that are called, and the last two segments of paths, which may name functions too.
pub fn calls(text: &str, edition: Edition) -> Names {
    let tokens: Vec<_> = syntax::lex(text, edition)
        .map(|(_, range)| &text[range])
        .collect();
    let qualified = tokens
        .windows(4)
        .filter(|it| it[1..3] == [":", ":"])
        .map(<[_]>::concat);
    let called = tokens.windows(4).filter_map(|window| match *window {
        ["fn", ..] => None,
        [_, name, "(", _] | [_, name, ":", ":"] | [":", ":", name, _] => Some(name.to_owned()),
        _ => None,
    });
    called.chain(qualified).collect()
}

/// For a text that starts in mid-line: takes its last line's indentation off every line.
pub fn dedent(text: &str) -> String {
    let last = text.lines().last().unwrap_or_default();
    let indentation = &last[..last.len() - last.trim_start().len()];
    let lines = text
        .lines()
        .map(|line| line.strip_prefix(indentation).unwrap_or(line));
    lines.collect::<Vec<_>>().join("\n")
}

pub fn self_type(block: &ast::Impl) -> Option<String> {
    let path = block
        .self_ty()?
        .syntax()
        .descendants()
        .find_map(ast::Path::cast)?;
    Some(path.segment()?.name_ref()?.to_string())
}

pub fn associated_items(block: &ast::Impl) -> Option<String> {
    let list = block.assoc_item_list()?;
    let members: String = (list.assoc_items())
        .filter(|it| matches!(it, ast::AssocItem::Const(_) | ast::AssocItem::TypeAlias(_)))
        .map(|member| format!("    {}\n", shorten(&member.to_string(), 600)))
        .collect();
    let header_length = list.syntax().text_range().start() - block.syntax().text_range().start();
    let header = block.syntax().text().slice(..header_length);
    (!members.is_empty()).then(|| format!("{header}{{\n{members}}}"))
}

pub fn without_bodies(item: &ast::Item) -> String {
    let start = usize::from(item.syntax().text_range().start());
    let members = item.syntax().children().flat_map(|list| list.children());
    let bodies: Vec<_> = members
        .filter_map(|member| ast::Fn::cast(member)?.body())
        .collect();
    let mut text = item.to_string();
    for body in bodies.iter().rev() {
        let range = syntax::bytes(body.syntax().text_range());
        text.replace_range(range.start - start..range.end - start, "{ … }");
    }
    text
}
