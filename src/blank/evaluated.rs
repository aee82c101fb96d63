//! The `const fn`s that the compiler may run, where `todo!()` would fail the build. Calls are
//! matched by name, so this errs towards keeping a body.

use std::collections::{BTreeSet, HashSet};

use camino::Utf8Path;
use ra_ap_syntax::SyntaxKind::*;
use ra_ap_syntax::ast::{self, AstNode, HasName};
use ra_ap_syntax::{SyntaxNode, T};

use crate::items::Item;
use crate::syntax;

pub struct Evaluated<'a>(HashSet<(&'a Utf8Path, usize)>);

/// A function's name, and the type before it where one is written.
type Call = (String, Option<String>);

impl<'a> Evaluated<'a> {
    pub fn among<'s>(
        items: &[&'a Item],
        sources: impl Iterator<Item = (&'s Utf8Path, ast::SourceFile)>,
    ) -> Self {
        let mut called = BTreeSet::new();
        let mut aliases = BTreeSet::new();
        // Each `const fn`: its file, where its body ends, how it is called, and what it calls.
        let mut idle = Vec::new();
        for (file, installed) in sources {
            for node in installed.syntax().descendants() {
                if is_evaluated(&node) {
                    called.extend(calls(&node));
                } else if matches!(node.kind(), TYPE_ALIAS | RENAME) {
                    aliases.extend(
                        node.children()
                            .filter_map(ast::Name::cast)
                            .map(|it| it.to_string()),
                    );
                    // A function may be called under its new name.
                    let renamed = node.parent().and_then(ast::UseTree::cast);
                    let renamed = renamed.and_then(|it| it.path()?.segment());
                    called.extend(renamed.map(|name| (name.to_string(), None)));
                } else if let Some(function) = ast::Fn::cast(node.clone())
                    && let (Some(_), Some(name)) = (function.const_token(), function.name())
                {
                    let end = syntax::bytes(node.text_range()).end;
                    idle.push((
                        (file, end),
                        (name.to_string(), own_type(&node)),
                        calls(&node),
                    ));
                }
            }
        }
        let mut reached = HashSet::new();
        let is_called = |called: &BTreeSet<Call>, (name, owner): &Call| {
            let namesakes = called
                .range((name.clone(), None)..)
                .take_while(|it| it.0 == *name);
            namesakes.into_iter().any(|(_, before)| {
                before.as_ref().is_none_or(|it| aliases.contains(it)) || before == owner
            })
        };
        while let Some(index) = idle
            .iter()
            .position(|(_, call, _)| is_called(&called, call))
        {
            let (place, _, calls) = idle.swap_remove(index);
            reached.insert(place);
            called.extend(calls);
        }
        let places = items
            .iter()
            .map(|item| (item.file.as_path(), item.range.end));
        Self(places.filter(|place| reached.contains(place)).collect())
    }

    pub fn contains(&self, item: &Item) -> bool {
        self.0.contains(&(item.file.as_path(), item.range.end))
    }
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
    let ast::Type::PathType(own) = node.ancestors().find_map(ast::Impl::cast)?.self_ty()? else {
        return None;
    };
    Some(own.path()?.segment()?.name_ref()?.to_string())
}
