//! A private trait that holds the siblings of a trait's method.

use std::sync::LazyLock;

use itertools::Itertools;
use proc_macro2::Span;
use quote::{ToTokens, quote};
use regex::Regex;
use syn::visit_mut::{self, VisitMut};
use syn::{GenericParam, Generics, Lifetime, Type, parse_quote};

use super::{Sibling, attributes, core_path};
use crate::items::{Block, Inventory};
use crate::workspace::Edition;

/// The helper's own code draws these, whatever it holds.
const ALLOW: &str = "#[allow(dead_code, unused_imports, unused_lifetimes, single_use_lifetimes, \
    unused_qualifications)]";

pub struct HelperTrait {
    name: syn::Ident,
    generics: Generics,
    /// The user's trait with its arguments.
    original: syn::Path,
    /// The type of the user's impl. The helper of a trait is implemented wherever the trait is.
    implementor: Option<Type>,
    context: String,
    async_trait: String,
    edition: Edition,
    core: &'static str,
}

impl HelperTrait {
    pub fn for_impl(name: &str, block: &Block, inventory: &Inventory) -> Option<Self> {
        let header: syn::ItemImpl = syn::parse_str(&format!("{}\n{{}}", block.header)).ok()?;
        let (_, mut original, _) = header.trait_?;
        let mut generics = header.generics;
        ElidedLifetimes(&mut generics).visit_path_mut(&mut original);
        let mut helper = Self::new(name, generics, original, block, inventory);
        helper.implementor = Some(*header.self_ty);
        Some(helper)
    }

    pub fn for_trait(name: &str, block: &Block, inventory: &Inventory) -> Option<Self> {
        let header: syn::ItemTrait = syn::parse_str(&format!("{}\n{{}}", block.header)).ok()?;
        let (ident, (_, arguments, _)) = (&header.ident, header.generics.split_for_impl());
        let original = parse_quote!(#ident #arguments);
        Some(Self::new(name, header.generics, original, block, inventory))
    }

    /// The trait's path, as an expression names it.
    pub fn path(&self) -> String {
        let name = &self.name;
        let arguments = self
            .generics
            .params
            .iter()
            .map(|parameter| match parameter {
                GenericParam::Lifetime(_) => quote!('_),
                GenericParam::Type(it) => it.ident.to_token_stream(),
                GenericParam::Const(it) => it.ident.to_token_stream(),
            });
        quote!(#name<#(#arguments),*>).to_string()
    }

    /// The text before and after the siblings. `Self::Output` only resolves through a supertrait,
    /// which can bring bounds of its own, so it is named only where one of them needs it.
    pub fn around(&self, declarations: &str, siblings: &[Sibling]) -> (String, String) {
        static ASSOCIATED: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\bSelf\s*::\s*[A-Z]").expect("the pattern is valid"));
        let (name, context, async_trait) = (&self.name, &self.context, &self.async_trait);
        let (parameters, arguments, bounds) = self.generics.split_for_impl();
        let [parameters, arguments, bounds] = [text(parameters), text(arguments), text(bounds)];
        let original = text(&self.original);
        let start = format!("{context}{ALLOW} {async_trait}trait {name}{parameters}");
        let Some(implementor) = &self.implementor else {
            let before = format!("{start}: {original} {bounds} {{ ");
            return (before, format!(" }} {}", self.blanket_impl()));
        };
        let sized = (self.is_sized(implementor)).then(|| format!("{}::marker::Sized", self.core));
        let is_needed = siblings.iter().any(|it| ASSOCIATED.is_match(&it.function));
        let supertraits = sized
            .iter()
            .chain(is_needed.then_some(&original))
            .join(" + ");
        let before = format!(
            "{start}: {supertraits} {bounds} {{ {declarations} }} \
             {context}{ALLOW} const _: () = {{ {import} \
             {async_trait}impl{parameters} {name}{arguments} for {implementor} {bounds} {{ ",
            import = self.import(),
            implementor = text(implementor),
        );
        (before, " } };".to_owned())
    }

    fn new(
        name: &str,
        generics: Generics,
        original: syn::Path,
        block: &Block,
        inventory: &Inventory,
    ) -> Self {
        Self {
            name: syn::Ident::new(name, Span::call_site()),
            generics,
            original,
            implementor: None,
            context: attributes::context(&block.attributes),
            async_trait: attributes::async_trait(block),
            edition: inventory.edition,
            core: core_path(inventory),
        }
    }

    fn blanket_impl(&self) -> String {
        let Self { name, original, .. } = self;
        let mut generics = self.generics.clone();
        (generics.params).push(parse_quote!(DiversifySelf: ?Sized + #original));
        let (parameters, _, bounds) = generics.split_for_impl();
        let (_, arguments, _) = self.generics.split_for_impl();
        let header = quote!(impl #parameters #name #arguments for DiversifySelf #bounds);
        format!("{}{ALLOW} {header} {{}}", self.context)
    }

    /// Inside `impl fmt::Display`, the trait's methods are in scope without an import.
    fn import(&self) -> String {
        let segments = self.original.segments.iter();
        let names: Vec<_> = segments.map(|it| it.ident.to_string()).collect();
        let is_anchored = ["crate", "self", "super"].contains(&names[0].as_str());
        let prefix = match self.original.leading_colon {
            Some(_) => "::",
            None if names.len() == 1 => return String::new(),
            None if self.edition == Edition::Edition2015 && !is_anchored => "self::",
            None => "",
        };
        format!("use {prefix}{} as _;", names.join("::"))
    }

    fn is_sized(&self, ty: &Type) -> bool {
        match ty {
            Type::Slice(_) | Type::TraitObject(_) => false,
            Type::Path(path) => {
                let generics = &self.generics;
                let is_relaxed = (text(generics) + &text(&generics.where_clause)).contains('?');
                let is_parameter = (generics.type_params()).any(|it| path.path.is_ident(&it.ident));
                !(path.path.is_ident("str") || is_parameter && is_relaxed)
            }
            _ => true,
        }
    }
}

fn text(tokens: impl ToTokens) -> String {
    tokens.to_token_stream().to_string()
}

/// Spells out what an impl header may leave implicit and a supertrait may not.
struct ElidedLifetimes<'a>(&'a mut Generics);

impl VisitMut for ElidedLifetimes<'_> {
    fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
        if lifetime.ident == "_" {
            let name = format!("'diversify_{}", self.0.params.len());
            *lifetime = Lifetime::new(&name, Span::call_site());
            self.0.params.insert(0, parse_quote!(#lifetime));
        }
    }

    fn visit_type_reference_mut(&mut self, reference: &mut syn::TypeReference) {
        reference.lifetime.get_or_insert_with(|| parse_quote!('_));
        visit_mut::visit_type_reference_mut(self, reference);
        let (referent, lifetime) = (&reference.elem, &reference.lifetime);
        if !matches!(**referent, Type::Path(_) | Type::Slice(_) | Type::Array(_)) {
            return;
        }
        let bounds = &mut self.0.make_where_clause().predicates;
        bounds.push(parse_quote!(#referent: #lifetime));
    }

    // Lifetimes that are elided in these belong to them.
    fn visit_type_bare_fn_mut(&mut self, _: &mut syn::TypeBareFn) {}

    fn visit_parenthesized_generic_arguments_mut(
        &mut self,
        _: &mut syn::ParenthesizedGenericArguments,
    ) {
    }
}
