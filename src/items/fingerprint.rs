//! What a variant is accepted against: a function, its block's header, and their attributes.

use ra_ap_syntax::ast::{self, AstNode};
use ra_ap_syntax::{SyntaxKind, SyntaxNode};

use super::{Item, attributes};
use crate::domain::Digest;
use crate::syntax;
use crate::workspace::Edition;

pub fn of(function: &ast::Fn, edition: Edition) -> Digest {
    let list = function
        .syntax()
        .parent()
        .and_then(ast::AssocItemList::cast);
    let block = list.and_then(|list| Some(block(&list.syntax().parent()?, edition)));
    within(&block.unwrap_or_default(), function, edition)
}

/// The fingerprint that `item` would have with `function` in its place, below the same attributes.
pub fn in_place_of(item: &Item, function: &str, edition: Edition) -> Option<Digest> {
    let header = item.owner.block().map_or("", |block| &block.header);
    under_header(item, header, function, edition)
}

/// The same, with another header for the item's block if it has one.
pub fn under_header(item: &Item, header: &str, function: &str, edition: Edition) -> Option<Digest> {
    let mut code = item.attributes.concat() + function;
    if let Some(block) = item.owner.block() {
        code = format!("{}{header}\n{{{code}}}", block.attributes.concat());
    }
    let file = syntax::parse(&code, edition).ok()?;
    let function = file.syntax().descendants().find_map(ast::Fn::cast)?;
    Some(of(&function, edition))
}

/// `block` is shared by all the functions of an `impl` or `trait`, and empty for a free one.
pub(super) fn within(block: &str, function: &ast::Fn, edition: Edition) -> Digest {
    Digest::of([
        block,
        &attributes::significant(function.syntax(), edition),
        &syntax::function_fingerprint_text(function, edition),
    ])
}

/// The canonical text of the header and the significant attributes of an `impl` or `trait`.
pub(super) fn block(node: &SyntaxNode, edition: Edition) -> String {
    let start = syntax::start_after_visibility(node);
    let header: String = (node.children_with_tokens())
        .skip_while(|part| syntax::bytes(part.text_range()).start < start)
        .take_while(|part| part.kind() != SyntaxKind::ASSOC_ITEM_LIST)
        .map(|part| part.to_string())
        .collect();
    let empty = syntax::parse(&format!("{header}\n{{}}"), edition);
    attributes::significant(node, edition)
        + &empty.map_or(header, |it| syntax::fingerprint_text(it.syntax(), edition))
}
