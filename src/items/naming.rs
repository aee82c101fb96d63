//! Item names. One depends on nothing but the item, unless another item would share it.

use std::collections::HashMap;

use ra_ap_syntax::ast::{self, AstNode, HasGenericParams, HasName};
use ra_ap_syntax::{NodeOrToken, SyntaxKind, SyntaxNode};

use super::Item;
use crate::domain::{Digest, ItemId};
use crate::syntax;

/// `Log`, `Log<u8>` or `<Term as From<u64>>`: without paths, lifetimes and the impl's parameters.
pub fn impl_name(block: &ast::Impl) -> String {
    let parameters = block.generic_param_list().into_iter();
    let parameters: Vec<String> = parameters
        .flat_map(|list| list.type_or_const_params())
        .filter_map(|parameter| Some(parameter.name()?.to_string()))
        .collect();
    let name = |ty: ast::Type| {
        let mut name = String::new();
        push_type(&mut name, ty.syntax(), &parameters);
        name
    };
    let own = block.self_ty().map(name).unwrap_or_default();
    match block.trait_().map(name) {
        Some(implemented) => format!("<{own} as {implemented}>"),
        None => own,
    }
}

pub fn trait_name(block: &ast::Trait) -> String {
    block.name().map(|it| it.to_string()).unwrap_or_default()
}

/// Adds to each shared name what tells its items apart: their `cfg` conditions, else a hash of their
/// file and header, else their order.
pub fn disambiguate(items: &mut [Item], conditions: &[Vec<String>]) {
    add_suffixes(items, |_, index, _| match conditions[index].as_slice() {
        [] => String::new(),
        all => format!("@{}", all.join(",").replace('"', "")),
    });
    add_suffixes(items, |item, _, _| {
        let header = item.owner.block().map_or("", |block| &block.header);
        let header = header.replace(|c: char| c.is_whitespace() || c == ',', "");
        let digest = Digest::of([item.file.file_name().unwrap_or_default(), &header]);
        format!("@{}", &digest.as_str()[..6])
    });
    add_suffixes(items, |_, _, position| format!("@{}", position + 1));
}

/// `suffix` gets an item, its index, and its position among those that share its name.
fn add_suffixes(items: &mut [Item], suffix: impl Fn(&Item, usize, usize) -> String) {
    let mut sharers: HashMap<ItemId, Vec<usize>> = HashMap::new();
    for (index, item) in items.iter().enumerate() {
        sharers.entry(item.id.clone()).or_default().push(index);
    }
    for group in sharers.into_values().filter(|group| group.len() > 1) {
        let suffixes: Vec<_> = (group.iter().enumerate())
            .map(|(position, &index)| suffix(&items[index], index, position))
            .collect();
        if suffixes.iter().any(|suffix| *suffix != suffixes[0]) {
            for (index, suffix) in group.into_iter().zip(suffixes) {
                items[index].id.0 += &suffix;
            }
        }
    }
}

fn push_type(name: &mut String, node: &SyntaxNode, parameters: &[String]) {
    match node.kind() {
        SyntaxKind::LIFETIME => {}
        SyntaxKind::PATH => {
            let segment = node.last_child();
            segment.inspect(|segment| push_type(name, segment, parameters));
        }
        SyntaxKind::GENERIC_ARG_LIST => {
            let mut arguments = Vec::new();
            for argument in node
                .children()
                .filter(|it| it.kind() != SyntaxKind::LIFETIME_ARG)
            {
                let mut text = String::new();
                push_type(&mut text, &argument, parameters);
                arguments.push(text);
            }
            if !arguments.iter().all(|it| parameters.contains(it)) {
                *name += &format!("<{}>", arguments.join(","));
            }
        }
        _ => {
            for child in node.children_with_tokens() {
                match child {
                    NodeOrToken::Node(child) => push_type(name, &child, parameters),
                    NodeOrToken::Token(token) if token.kind().is_trivia() => {}
                    NodeOrToken::Token(token) => {
                        if token.text() == ")" && name.ends_with(',') && node.children().count() > 1
                        {
                            name.pop();
                        }
                        syntax::push_token(name, token.text());
                    }
                }
            }
        }
    }
}
