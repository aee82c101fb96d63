//! The `const fn`s that the compiler may run, where `todo!()` would fail the build. Calls are
//! matched by name, so this errs towards keeping a body.

use std::collections::{BTreeMap, HashSet};

use camino::{Utf8Path, Utf8PathBuf};
use ra_ap_syntax::SyntaxKind::*;
use ra_ap_syntax::ast::{self, AstNode};
use ra_ap_syntax::{SyntaxNode, T, TextRange};

use crate::items::index::{Declaration, GLOB, Kind};
use crate::items::{Index, Item};
use crate::syntax;

/// The file of each, and the offset at which it ends.
pub struct Evaluated(HashSet<(Utf8PathBuf, usize)>);

/// A function's name, and the type before it where one is written.
type Call = (String, Option<String>);

impl Evaluated {
    pub fn find<'s>(sources: impl Iterator<Item = (&'s Utf8Path, &'s str, SyntaxNode)>) -> Self {
        let sources = Vec::from_iter(sources);
        let index = Index::of(sources.iter().cloned());
        let trees = BTreeMap::from_iter(sources.into_iter().map(|(file, _, tree)| (file, tree)));
        let nodes = trees.values().flat_map(SyntaxNode::descendants);
        let mut pending = Vec::from_iter(nodes.filter(is_evaluated).flat_map(|it| calls(&it)));
        // A function may be called under its new name.
        pending.extend(
            index
                .all()
                .iter()
                .filter_map(old_name)
                .map(|it| (it.clone(), None)),
        );
        let is_alias =
            |it: &Declaration| matches!(it.kind, Kind::Alias(_)) || old_name(it).is_some();
        let (mut seen, mut reached) = (HashSet::new(), HashSet::new());
        while let Some(call) = pending.pop() {
            if !seen.insert(call.clone()) {
                continue;
            }
            let owner = call.1.filter(|it| !index.named(it).any(is_alias));
            for declared in index.named(&call.0) {
                let Some(site) = &declared.site else { continue };
                let range = TextRange::new(
                    (site.range.start as u32).into(),
                    (site.range.end as u32).into(),
                );
                let node = trees[&*declared.file].covering_element(range).into_node();
                if let Some(function) = node.and_then(ast::Fn::cast)
                    && function.const_token().is_some()
                    && (owner.is_none() || owner == site.owner)
                    && reached.insert((declared.file.clone(), site.range.end))
                {
                    pending.extend(calls(function.syntax()));
                }
            }
        }
        Self(reached)
    }

    pub fn contains(&self, item: &Item) -> bool {
        self.0.contains(&(item.file.clone(), item.range.end))
    }
}

/// The `a` of `use a as b`.
fn old_name(import: &Declaration) -> Option<&String> {
    let Kind::Import(path) = &import.kind else {
        return None;
    };
    path.last()
        .filter(|old| **old != import.name && import.name != GLOB)
}

fn is_evaluated(node: &SyntaxNode) -> bool {
    let has = |node: &SyntaxNode, kind| node.children_with_tokens().any(|it| it.kind() == kind);
    let is_length = |array: SyntaxNode| array.kind() == ARRAY_EXPR && has(&array, T![;]);
    match node.kind() {
        CONST | STATIC | CONST_ARG | VARIANT => true,
        BLOCK_EXPR if has(node, T![const]) => true,
        TOKEN_TREE => has(node, T![const]) || has(node, T![static]) || has(node, T![enum]),
        _ => node.parent().is_some_and(is_length) && node.next_sibling().is_none(),
    }
}

fn calls(node: &SyntaxNode) -> Vec<Call> {
    let tokens: Vec<_> = syntax::tokens(node).collect();
    let is_call = |index: &usize| {
        let next = tokens.get(index + 1).map(|it| it.kind());
        let is_definition = *index > 0 && tokens[index - 1].kind() == T![fn];
        tokens[*index].kind() == IDENT
            && !is_definition
            && matches!(next, Some(T!['('] | T![::] | T![:]))
    };
    let call = |index: usize| {
        let before = match &tokens[..index] {
            [.., ty, colons] if colons.kind() == T![::] && ty.text() == "Self" => own_type(node),
            [.., ty, colons] if colons.kind() == T![::] => Some(ty.text().to_owned()),
            _ => None,
        };
        let is_type = |name: &String| name.starts_with(char::is_uppercase);
        (tokens[index].text().to_owned(), before.filter(is_type))
    };
    (0..tokens.len()).filter(is_call).map(call).collect()
}

/// The name of the type whose `impl` holds `node`.
fn own_type(node: &SyntaxNode) -> Option<String> {
    syntax::item_name(&node.ancestors().find(|it| it.kind() == IMPL)?)
}
