//! `#[async_trait]` cannot see into a macro, so under it a method forwards to an inherent one.

use std::collections::BTreeSet;

use itertools::Itertools;
use ra_ap_syntax::ast::{self, AstNode, HasGenericParams, HasName};

use crate::items::{Block, Item};
use crate::syntax::{self, bytes, text};
use crate::workspace::Edition;

pub fn rewrites(item: &Item) -> bool {
    let attributes = item.owner.block().map_or(&[][..], |it| &it.attributes);
    let is_async = || {
        let tokens = text::tokens(item.function.signature()).into_iter();
        tokens
            .map(|it| it.text)
            .take_while(|it| *it != "fn")
            .contains(&"async")
    };
    attributes.iter().any(|it| it.contains("async_trait")) && is_async()
}

/// The method that stands in for `item`, and calls the inherent method `target`.
pub fn forwarder(item: &Item, target: &str, edition: Edition) -> String {
    let function = item.function.syntax(edition);
    let (mut edits, mut arguments) = (Vec::new(), Vec::new());
    let parameters = function.param_list();
    if let Some(receiver) = parameters.as_ref().and_then(|list| list.self_param()) {
        let binding = (receiver.mut_token()).filter(|_| receiver.amp_token().is_none());
        if let (Some(binding), Some(name)) = (binding, receiver.name()) {
            let range = bytes(binding.text_range()).start..bytes(name.syntax().text_range()).start;
            edits.push((range, String::new()));
        }
        arguments.push("self".to_owned());
    }
    let others = parameters.iter().flat_map(|list| list.params());
    for (index, pattern) in others.filter_map(|it| it.pat()).enumerate() {
        let name = match &pattern {
            ast::Pat::IdentPat(binding) => binding.name().map(|name| name.to_string()),
            _ => None,
        };
        let name = name.unwrap_or_else(|| format!("argument_{index}"));
        edits.push((bytes(pattern.syntax().text_range()), name.clone()));
        arguments.push(name);
    }
    let generics = function.generic_param_list().into_iter();
    let generics = generics.flat_map(|it| it.type_or_const_params());
    let mut generics = generics.filter_map(|it| it.name()).join(", ");
    if !generics.is_empty() {
        generics = format!("::<{generics}>");
    }
    let mut call = format!("Self::{}{generics}({}).await", target, arguments.join(", "));
    if function.unsafe_token().is_some() {
        call = format!("unsafe {{ {call} }}");
    }
    let signature = text::splice(item.function.signature(), edits);
    format!("{signature} {{\n    {call}\n}}")
}

/// The header of an inherent `impl` for the type of a trait's `impl`.
pub fn inherent_header(block: &Block, edition: Edition) -> Option<String> {
    let implementation = without_members(block, edition)?;
    let generics = implementation.generic_param_list().map(|it| it.to_string());
    let own = implementation.self_ty().map(|it| it.to_string());
    let bounds = implementation.where_clause().map(|it| format!(" {it}"));
    let [generics, own, bounds] = [generics, own, bounds].map(Option::unwrap_or_default);
    Some(format!("impl{generics} {own}{bounds}"))
}

/// `Self::Key` is ambiguous in an inherent method. Gives both spellings of each such type of
/// `block`, which lies in `source`.
pub fn associated_types(block: &Block, source: &str, edition: Edition) -> Vec<(String, String)> {
    let Some(implemented) = without_members(block, edition).and_then(|it| it.trait_()) else {
        return Vec::new();
    };
    let tokens = text::tokens(&source[block.range.clone()]);
    let definitions = tokens.windows(2).filter(|pair| pair[0].text == "type");
    let names: BTreeSet<_> = definitions.map(|pair| pair[1].text).collect();
    let qualified = |name| format!("<Self as {implemented}>::{name}");
    let spellings = |name| (format!("Self::{name}"), qualified(name));
    names.into_iter().map(spellings).collect()
}

fn without_members(block: &Block, edition: Edition) -> Option<ast::Impl> {
    let file = syntax::parse(&format!("{}\n{{}}", block.header), edition).ok()?;
    file.syntax().children().find_map(ast::Impl::cast)
}
