//! What a file of candidates holds, whether it comes from a folder or from a reply.

use std::collections::BTreeSet;

use ra_ap_syntax::ast::{self, AstNode, HasName};
use ra_ap_syntax::{SyntaxKind, SyntaxNode, T};

use crate::items::{cfg, naming};
use crate::syntax;
use crate::syntax::strict::captures;

/// How many definitions a file may have beyond what its reference explains. Finding a candidate's
/// helpers takes quadratic time in their number.
pub const SPARE_DEFINITIONS: usize = 512;

/// The functions with bodies in modules, impls and traits, test code left out.
pub fn functions(file: &ast::SourceFile) -> Vec<ast::Fn> {
    use SyntaxKind::{ASSOC_ITEM_LIST, FN, IMPL, ITEM_LIST, MODULE, SOURCE_FILE, TRAIT};
    let mut functions = Vec::new();
    let mut pending = vec![file.syntax().clone()];
    while let Some(node) = pending.pop() {
        match node.kind() {
            _ if cfg::is_test_code(&node) => {}
            FN => functions.extend(ast::Fn::cast(node).filter(|it| it.body().is_some())),
            SOURCE_FILE | MODULE | ITEM_LIST | IMPL | TRAIT | ASSOC_ITEM_LIST => {
                pending.extend(node.children().collect::<Vec<_>>().into_iter().rev());
            }
            _ => {}
        }
    }
    functions
}

/// As an item would be called, without its module.
pub fn qualified_name(function: &ast::Fn) -> String {
    let ident = name(function);
    match block_of(function).as_ref().map(holder_name) {
        Some(holder) => format!("{holder}::{ident}"),
        None => ident,
    }
}

/// The inline modules around `node`, outermost first.
pub fn modules_around(node: &SyntaxNode) -> Vec<String> {
    let modules = node.ancestors().skip(1).filter_map(ast::Module::cast);
    let mut names: Vec<_> = modules
        .filter_map(|it| Some(it.name()?.to_string()))
        .collect();
    names.reverse();
    names
}

pub fn name(function: &ast::Fn) -> String {
    function.name().map(|it| it.to_string()).unwrap_or_default()
}

/// Its items and imported names at any depth, test code left out.
pub fn count_definitions(file: &ast::SourceFile) -> usize {
    let nodes = definitions(file)
        .into_iter()
        .flat_map(|it| it.descendants());
    nodes
        .filter(|it| ast::Item::can_cast(it.kind()) || it.kind() == SyntaxKind::USE_TREE)
        .count()
}

/// The items of a file and of its inline modules, test code left out.
pub fn definitions(file: &ast::SourceFile) -> Vec<SyntaxNode> {
    let mut found = Vec::new();
    let mut lists = vec![file.syntax().clone()];
    while let Some(list) = lists.pop() {
        for node in list
            .children()
            .filter(|it| ast::Item::can_cast(it.kind()) && !cfg::is_test_code(it))
        {
            match ast::Module::cast(node.clone()) {
                Some(module) => lists.extend(module.item_list().map(|it| it.syntax().clone())),
                None => found.push(node),
            }
        }
    }
    found
}

/// The name that `node` defines, or the paths that it imports.
pub fn keys(node: &SyntaxNode) -> Vec<String> {
    match ast::Use::cast(node.clone()) {
        Some(import) => import.use_tree().iter().flat_map(syntax::imports).collect(),
        None => node
            .children()
            .filter_map(ast::Name::cast)
            .map(|it| it.to_string())
            .collect(),
    }
}

/// Its identifiers, with those that format strings capture.
pub fn mentions(node: &SyntaxNode) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for token in syntax::tokens(node) {
        match token.kind() {
            SyntaxKind::IDENT => _ = names.insert(token.text().to_owned()),
            SyntaxKind::STRING => names.extend(captures(token.text())),
            _ => {}
        }
    }
    names
}

/// The names before `(` or `!`.
pub fn calls(node: &SyntaxNode) -> BTreeSet<String> {
    let tokens: Vec<_> = syntax::tokens(node).collect();
    let calls = tokens.windows(2).filter(|pair| {
        pair[0].kind() == SyntaxKind::IDENT && matches!(pair[1].kind(), T!['('] | T![!])
    });
    calls.map(|pair| pair[0].text().to_owned()).collect()
}

pub fn block_of(function: &ast::Fn) -> Option<SyntaxNode> {
    ast::AssocItemList::cast(function.syntax().parent()?)?
        .syntax()
        .parent()
}

pub fn holder_name(block: &SyntaxNode) -> String {
    let of_impl = ast::Impl::cast(block.clone()).map(|it| naming::impl_name(&it));
    let of_trait = || ast::Trait::cast(block.clone()).map(|it| naming::trait_name(&it));
    of_impl.or_else(of_trait).unwrap_or_default()
}
