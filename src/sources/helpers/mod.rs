//! What a candidate file defines or imports and the reference does not. A variant holds only
//! functions, so each candidate takes what it needs of these into its body.

mod local_trait;
mod standard_traits;

use std::collections::{BTreeSet, HashSet};

use itertools::Itertools;
use ra_ap_syntax::ast::{self, AstNode};
use ra_ap_syntax::{SyntaxKind, SyntaxNode};

use super::contents::{self, calls, definitions, keys, mentions, modules_around};
use crate::items::Function;
use crate::syntax;

pub struct Helpers {
    helpers: Vec<Helper>,
    /// The methods and macros that the reference calls without any new import.
    known_calls: BTreeSet<String>,
    moved: HashSet<SyntaxNode>,
}

struct Helper {
    node: SyntaxNode,
    modules: Vec<String>,
    /// It is `None` for an import that nothing names: a trait or a glob.
    name: Option<String>,
    /// The calls that need it, for an import from the standard library.
    methods: Vec<String>,
    text: String,
    mentions: BTreeSet<String>,
}

impl Helpers {
    /// `unmatched` are the functions of `file` that match no item.
    pub fn new(file: &ast::SourceFile, reference: &ast::SourceFile, unmatched: &[ast::Fn]) -> Self {
        let known: HashSet<_> = (definitions(reference).iter())
            .flat_map(|node| {
                keys(node)
                    .into_iter()
                    .map(|key| (modules_around(node), key))
            })
            .collect();
        let is_new =
            |node: &SyntaxNode, key: &String| !known.contains(&(modules_around(node), key.clone()));
        let nodes = definitions(file);
        let is_code = |node: &&SyntaxNode| node.kind() != SyntaxKind::USE;
        let named: BTreeSet<_> = nodes.iter().filter(is_code).flat_map(mentions).collect();
        let new_names: BTreeSet<_> = (nodes.iter().filter(is_code))
            .flat_map(|node| keys(node).into_iter().filter(move |key| is_new(node, key)))
            .collect();

        let mut helpers = Vec::new();
        for node in &nodes {
            let Some(block) = ast::Impl::cast(node.clone()) else {
                let new = keys(node).into_iter().filter(|key| is_new(node, key));
                helpers.extend(new.map(|key| match node.kind() {
                    SyntaxKind::USE => Helper::import(node, &key, &named),
                    _ => Helper::new(node, key, without_visibility(node)),
                }));
                continue;
            };
            let header = [block.self_ty(), block.trait_()].into_iter().flatten();
            let mut header = header.flat_map(|ty| mentions(ty.syntax()));
            if let Some(name) = header.find(|name| new_names.contains(name)) {
                helpers.push(Helper::new(node, name, node.to_string()));
            } else if block.trait_().is_none() {
                let methods = unmatched
                    .iter()
                    .filter(|it| it.syntax().ancestors().any(|it| it == *node));
                helpers.extend(methods.filter_map(|method| {
                    let text = local_trait::of(&block, method)?;
                    Some(Helper::new(method.syntax(), contents::name(method), text))
                }));
            }
        }
        Self {
            helpers,
            known_calls: calls(reference.syntax()),
            moved: HashSet::new(),
        }
    }

    /// The text of `function` with all that it needs at the start of its body.
    pub fn move_into(&mut self, syntax: &ast::Fn, function: &Function) -> String {
        let Some(body) = syntax.body().and_then(|body| body.stmt_list()) else {
            return function.text().to_owned();
        };
        let modules = modules_around(syntax.syntax());
        let own: BTreeSet<_> = body.syntax().children().flat_map(|it| keys(&it)).collect();
        let mut wanted = &mentions(body.syntax()) - &own;
        let mut called = calls(body.syntax());
        let mut taken = BTreeSet::new();
        while let Some(index) = (0..self.helpers.len()).find(|index| {
            let helper = &self.helpers[*index];
            let is_needed = match &helper.name {
                Some(name) => wanted.contains(name),
                // An unused import would fail the `compile` gate, so this is the last resort.
                None => helper.methods.is_empty() && !called.is_subset(&self.known_calls),
            };
            let lends_method = helper.methods.iter().any(|method| called.contains(method));
            (is_needed || lends_method) && helper.modules == modules && !taken.contains(index)
        }) {
            taken.insert(index);
            wanted.extend(self.helpers[index].mentions.iter().cloned());
            called.extend(calls(&self.helpers[index].node));
            self.moved.insert(self.helpers[index].node.clone());
        }
        let attributes = body.syntax().children().filter_map(ast::Attr::cast);
        let inner_attribute = attributes.last().map(|it| it.syntax().text_range());
        let start = syntax::bytes(body.syntax().text_range()).start;
        let opening = inner_attribute.map_or(1, |it| syntax::bytes(it).end - start);
        let offset = function.text().len() - function.body().len() + opening;
        let moved = taken
            .iter()
            .map(|index| format!("\n{}\n", self.helpers[*index].text));
        let mut text = function.text().to_owned();
        text.insert_str(offset, &moved.collect::<String>());
        text
    }

    pub fn was_moved(&self, function: &ast::Fn) -> bool {
        let mut around = function.syntax().ancestors();
        around.any(|node| self.moved.contains(&node))
    }
}

impl Helper {
    fn new(node: &SyntaxNode, name: String, text: String) -> Self {
        Self {
            node: node.clone(),
            modules: modules_around(node),
            name: Some(name),
            methods: Vec::new(),
            text,
            mentions: mentions(node),
        }
    }

    fn import(node: &SyntaxNode, path: &str, named: &BTreeSet<String>) -> Self {
        let name = path
            .rsplit([':', ' '])
            .next()
            .filter(|name| named.contains(*name));
        Self {
            name: name.map(str::to_owned),
            methods: standard_traits::methods(path),
            mentions: path.split("::").take(1).map(str::to_owned).collect(),
            ..Self::new(node, String::new(), format!("use {path};"))
        }
    }
}

fn without_visibility(node: &SyntaxNode) -> String {
    let parts = node.children_with_tokens();
    let mut kept = parts.filter(|it| it.kind() != SyntaxKind::VISIBILITY);
    kept.join("").trim().to_owned()
}
