//! What would reach beyond the body: impls of outer types, exported macros, tests, silenced lints.

use std::collections::BTreeSet;

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::visit::{self, Visit};
use syn::{Block, ItemFn, ItemImpl, Stmt, Type};

use crate::items::Item;
use crate::syntax::strict::{self, group, is_punct, stream, word, words};
use crate::workspace::Edition;

/// Attributes that act only on what they are attached to.
const LOCAL: &[&str] = &[
    "cold",
    "default",
    "deny",
    "derive",
    "forbid",
    "inline",
    "must_use",
    "repr",
    "track_caller",
];

/// Attributes that are capabilities, which `guard` judges.
const CAPABILITIES: &[&str] = &[
    "cfg",
    "export_name",
    "link",
    "link_section",
    "no_mangle",
    "path",
    "unsafe",
];

pub fn check(
    item: &Item,
    reference: &ItemFn,
    candidate: &ItemFn,
    edition: Edition,
) -> Result<(), String> {
    let mut allowed = Leaks::of(reference);
    let around = item.owner.block().map(|block| &block.attributes);
    for attribute in item.attributes.iter().chain(around.into_iter().flatten()) {
        let mut outer = Leaks::default();
        outer.add_attributes(strict::lex(attribute, edition).unwrap_or_default());
        let lints = outer.0.into_iter();
        allowed
            .0
            .extend(lints.filter(|leak| matches!(leak, Leak::Silenced(_))));
    }
    match Leaks::of(candidate).0.difference(&allowed.0).next() {
        None => Ok(()),
        Some(Leak::Silenced(lint)) => Err(format!("it silences the lint `{lint}`")),
        Some(Leak::Attribute(name)) => Err(format!("`#[{name}]` can act outside the body")),
        Some(Leak::Doctest(_)) => Err("a doc comment in its body can hold a doctest".into()),
        Some(Leak::Impl(header)) => Err(format!("`{header}` would apply outside the body")),
        Some(Leak::ImplInMacro(_)) => Err("a macro in its body holds an `impl`".into()),
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Leak {
    Silenced(String),
    Attribute(String),
    Doctest(String),
    Impl(String),
    ImplInMacro(Vec<String>),
}

#[derive(Default)]
struct Leaks(BTreeSet<Leak>);

impl Leaks {
    fn of(function: &ItemFn) -> Self {
        let mut leaks = Self::default();
        leaks.add_attributes(function.to_token_stream());
        leaks.visit_item_fn(function);
        leaks
    }

    fn add_attributes(&mut self, tokens: TokenStream) {
        strict::each_level(tokens, &mut |level| {
            strict::attributes(level).for_each(|attribute| self.add_attribute(&attribute));
        });
    }

    fn add_attribute(&mut self, tokens: &[TokenTree]) {
        let text = |tokens: &[TokenTree]| words(stream(tokens)).concat();
        let is_path =
            |token: &&TokenTree| word(Some(token)).is_some() || is_punct(Some(token), ':');
        let (path, rest) = tokens.split_at(tokens.iter().take_while(is_path).count());
        let list = group(rest.first(), Delimiter::Parenthesis);
        let entries = list.map_or_else(Vec::new, |list| strict::entries(list.stream()));
        let entries = entries.iter();
        match text(path).as_str() {
            "cfg_attr" => entries.skip(1).for_each(|entry| self.add_attribute(entry)),
            "allow" | "expect" | "warn" => {
                let lints = entries.filter(|entry| !is_punct(entry.get(1), '='));
                self.0.extend(lints.map(|lint| Leak::Silenced(text(lint))));
            }
            "doc" => {
                let text = text(rest);
                let opens_code = ["```", "~~~", "    ", "\\t", "\\x", "\\u"];
                if rest.len() != 2 || opens_code.iter().any(|opening| text.contains(opening)) {
                    self.0.insert(Leak::Doctest(text));
                }
            }
            name if LOCAL.contains(&name) || CAPABILITIES.contains(&name) => {}
            name => drop(self.0.insert(Leak::Attribute(name.into()))),
        }
    }
}

impl Visit<'_> for Leaks {
    fn visit_block(&mut self, block: &Block) {
        for statement in &block.stmts {
            match statement {
                Stmt::Item(syn::Item::Impl(inner)) if is_local(inner, block) => {
                    visit::visit_item_impl(self, inner);
                }
                _ => self.visit_stmt(statement),
            }
        }
    }

    fn visit_item_impl(&mut self, block: &ItemImpl) {
        let ty = &block.self_ty;
        let header = match &block.trait_ {
            Some((_, name, _)) => quote!(impl #name for #ty),
            None => quote!(impl #ty),
        };
        self.0.insert(Leak::Impl(header.to_string()));
        visit::visit_item_impl(self, block);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        let words = words(call.tokens.clone());
        if words.iter().any(|word| word == "impl") {
            self.0.insert(Leak::ImplInMacro(words));
        }
    }
}

/// Whether the same block defines its type or its trait, so that nothing outside can name it.
fn is_local(inner: &ItemImpl, block: &Block) -> bool {
    let is_defined_here = |path: &syn::Path| {
        let defines = |statement: &Stmt| match statement {
            Stmt::Item(
                syn::Item::Struct(syn::ItemStruct { ident, attrs, .. })
                | syn::Item::Enum(syn::ItemEnum { ident, attrs, .. })
                | syn::Item::Trait(syn::ItemTrait { ident, attrs, .. }),
            ) => {
                let is_conditional = |attribute: &syn::Attribute| {
                    attribute.path().is_ident("cfg") || attribute.path().is_ident("cfg_attr")
                };
                *ident == path.segments[0].ident && !attrs.iter().any(is_conditional)
            }
            _ => false,
        };
        let mut parameters = inner.generics.type_params();
        let is_parameter =
            parameters.any(|parameter| strict::name(&parameter.ident) == strict::last_name(path));
        path.leading_colon.is_none()
            && path.segments.len() == 1
            && !is_parameter
            && block.stmts.iter().any(defines)
    };
    matches!(&*inner.self_ty, Type::Path(ty) if ty.qself.is_none() && is_defined_here(&ty.path))
        || matches!(&inner.trait_, Some((_, path, _)) if is_defined_here(path))
}
