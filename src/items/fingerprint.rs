//! What a variant is accepted against: a function, its block's header, and their attributes.

use ra_ap_syntax::ast::{self, AstNode};
use ra_ap_syntax::{SyntaxKind, SyntaxNode};

use super::attributes;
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
