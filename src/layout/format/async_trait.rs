//! `#[async_trait]` cannot see into a macro, so under it a method forwards to an inherent one.

use std::collections::BTreeSet;

use ra_ap_syntax::ast::{self, AstNode, HasGenericParams, HasName};

use crate::items::{Block, Item};
use crate::syntax::{self, bytes, text};
use crate::workspace::Edition;

pub fn rewrites(item: &Item) -> bool {
    let mut attributes = item
        .owner
        .block()
        .into_iter()
        .flat_map(|block| &block.attributes);
    attributes.any(|attribute| attribute.contains("async_trait"))
        && text::tokens(item.function.signature())
            .iter()
            .take_while(|it| it.text != "fn")
            .any(|it| it.text == "async")
}

/// The method that stands in for `item`, and calls the inherent method `target`.
pub fn forwarder(item: &Item, target: &str, edition: Edition) -> String {
    let function = item.function.syntax(edition);
    let (mut edits, mut arguments) = (Vec::new(), Vec::new());
    let parameters = function.param_list();
    if let Some(receiver) = parameters.as_ref().and_then(|list| list.self_param()) {
        let binding = receiver
            .mut_token()
            .filter(|_| receiver.amp_token().is_none());
        if let (Some(binding), Some(name)) = (binding, receiver.name()) {
            let range = bytes(binding.text_range()).start..bytes(name.syntax().text_range()).start;
            edits.push((range, String::new()));
        }
        arguments.push("self".to_owned());
    }
    let patterns = parameters
        .iter()
        .flat_map(|list| list.params())
        .filter_map(|it| it.pat());
    for (index, pattern) in patterns.enumerate() {
        let name = match &pattern {
            ast::Pat::IdentPat(binding) => binding.name().map(|name| name.to_string()),
            _ => None,
        };
        let name = name.unwrap_or_else(|| format!("argument_{index}"));
        edits.push((bytes(pattern.syntax().text_range()), name.clone()));
        arguments.push(name);
    }
    let generics = function
        .generic_param_list()
        .into_iter()
        .flat_map(|it| it.type_or_const_params());
    let generics: Vec<_> = generics
        .filter_map(|it| Some(it.name()?.to_string()))
        .collect();
    let generics = match generics.is_empty() {
        true => String::new(),
        false => format!("::<{}>", generics.join(", ")),
    };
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
    Some(format!(
        "impl{} {}{}",
        generics.unwrap_or_default(),
        own.unwrap_or_default(),
        bounds.unwrap_or_default()
    ))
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
    let spellings = |name| {
        (
            format!("Self::{name}"),
            format!("<Self as {implemented}>::{name}"),
        )
    };
    names.into_iter().map(spellings).collect()
}

fn without_members(block: &Block, edition: Edition) -> Option<ast::Impl> {
    let file = syntax::parse(&format!("{}\n{{}}", block.header), edition).ok()?;
    file.syntax().children().find_map(ast::Impl::cast)
}
