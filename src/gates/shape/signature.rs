//! Signatures, compared up to spelling. The comparison can be generous, because the candidate's
//! body is then compiled under the reference's own signature.

use std::collections::BTreeSet;
use std::ops::Range;

use quote::{ToTokens, quote};
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{
    FnArg, GenericArgument, GenericParam, ImplItem, ItemFn, ItemImpl, Path, PathArguments,
    ReturnType, Signature, Type, TypeParamBound, WherePredicate, parse_quote,
};

use crate::items::{Inventory, Item};
use crate::syntax::splice;
use crate::syntax::strict::{self, words};

pub fn same(inventory: &Inventory, item: &Item, one: &Signature, other: &Signature) -> bool {
    let mut normaliser = TypeNormaliser::default();
    if normaliser.essence(one) == normaliser.essence(other) {
        return true;
    }
    let block = item.owner.block().and_then(|block| {
        let text = &inventory.text(&item.file)[block.range.clone()];
        strict::parse(text, inventory.edition).ok()
    });
    block.is_some_and(|block| {
        let mut normaliser = TypeNormaliser::inside(&block);
        normaliser.essence(one) == normaliser.essence(other)
    })
}

/// The reference's signature with the candidate's parameter patterns and body.
pub fn transplant(original: &str, reference: &ItemFn, code: &str, candidate: &ItemFn) -> String {
    let body = |function: &ItemFn| function.block.brace_token.span.join().byte_range();
    let mut edits = vec![(body(reference), code[body(candidate)].to_owned())];
    for (old, new) in reference.sig.inputs.iter().zip(&candidate.sig.inputs) {
        let (range, pattern): (Range<usize>, &str) = match (old, new) {
            (FnArg::Typed(old), FnArg::Typed(new)) => (
                old.pat.span().byte_range(),
                &code[new.pat.span().byte_range()],
            ),
            (FnArg::Receiver(old), FnArg::Receiver(new)) if old.reference.is_none() => {
                let name = old.self_token.span.byte_range();
                let start = old.mutability.map(|token| token.span.byte_range().start);
                let mutable = new.reference.is_none() && new.mutability.is_some();
                let pattern = if mutable { "mut self" } else { "self" };
                (start.unwrap_or(name.start)..name.end, pattern)
            }
            _ => continue,
        };
        edits.push((range, pattern.to_owned()));
    }
    splice(original, edits)
}

/// Gives each type one spelling.
#[derive(Default)]
struct TypeNormaliser {
    /// `Self` and its associated types, each with what it stands for.
    synonyms: Vec<(Type, Type)>,
}

impl TypeNormaliser {
    fn inside(block: &ItemImpl) -> Self {
        let mut normaliser = Self::default();
        let associated = block.items.iter().filter_map(|member| match member {
            ImplItem::Type(alias) => {
                let name = &alias.ident;
                Some((parse_quote!(Self::#name), alias.ty.clone()))
            }
            _ => None,
        });
        let own = (parse_quote!(Self), (*block.self_ty).clone());
        for (name, mut meaning) in [own].into_iter().chain(associated) {
            normaliser.visit_type_mut(&mut meaning);
            normaliser.synonyms.push((name, meaning));
        }
        normaliser
    }

    /// All that a caller sees, with the bounds as a set.
    fn essence(&mut self, signature: &Signature) -> (Vec<Vec<String>>, BTreeSet<Vec<String>>) {
        let mut signature = signature.clone();
        self.visit_signature_mut(&mut signature);
        let Signature {
            constness,
            asyncness,
            unsafety,
            abi,
            ident,
            generics,
            ..
        } = &signature;
        let mut parts = vec![quote!(#constness #asyncness #unsafety #abi #ident)];
        let mut bounds = Vec::new();
        for parameter in &generics.params {
            parts.push(match parameter {
                GenericParam::Type(parameter) => {
                    let name = &parameter.ident;
                    bounds.extend(parameter.bounds.iter().map(|bound| quote!(#name: #bound)));
                    quote!(<#name>)
                }
                other => quote!(<#other>),
            });
        }
        for predicate in generics.where_clause.iter().flat_map(|all| &all.predicates) {
            match predicate {
                WherePredicate::Type(predicate) => {
                    let (binder, name) = (&predicate.lifetimes, &predicate.bounded_ty);
                    let each = predicate.bounds.iter();
                    bounds.extend(each.map(|bound| quote!(#binder #name: #bound)));
                }
                other => bounds.push(other.to_token_stream()),
            }
        }
        parts.extend(signature.inputs.iter().map(|input| match input {
            FnArg::Receiver(syn::Receiver { ty, .. }) => quote!(self: #ty),
            FnArg::Typed(typed) => typed.ty.to_token_stream(),
        }));
        parts.push(match &signature.output {
            ReturnType::Default => quote!(()),
            ReturnType::Type(_, output) => output.to_token_stream(),
        });
        (
            parts.into_iter().map(words).collect(),
            bounds.into_iter().map(words).collect(),
        )
    }
}

impl VisitMut for TypeNormaliser {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        visit_mut::visit_type_mut(self, ty);
        match ty {
            Type::Paren(inner) => *ty = (*inner.elem).clone(),
            Type::Reference(reference) => {
                reference.lifetime.take_if(|lifetime| lifetime.ident == "_");
            }
            Type::ImplTrait(syn::TypeImplTrait { bounds, .. })
            | Type::TraitObject(syn::TypeTraitObject { bounds, .. }) => {
                let mut sorted: Vec<TypeParamBound> = bounds.iter().cloned().collect();
                sorted.sort_by_cached_key(|bound| words(bound.to_token_stream()));
                *bounds = sorted.into_iter().collect();
            }
            _ => {}
        }
        if let Some((_, meaning)) = self.synonyms.iter().find(|(name, _)| name == ty) {
            *ty = meaning.clone();
        }
    }

    fn visit_type_path_mut(&mut self, path: &mut syn::TypePath) {
        match &mut path.qself {
            // Its position counts the segments, so they have to stay.
            Some(qself) => self.visit_qself_mut(qself),
            None => self.visit_path_mut(&mut path.path),
        }
    }

    fn visit_path_mut(&mut self, path: &mut Path) {
        visit_mut::visit_path_mut(self, path);
        strict::drop_modules(path);
        for segment in &mut path.segments {
            if let PathArguments::AngleBracketed(list) = &mut segment.arguments {
                list.colon2_token = None;
                let is_elided = |argument: &_| matches!(argument, GenericArgument::Lifetime(lifetime) if lifetime.ident == "_");
                list.args = list
                    .args
                    .iter()
                    .filter(|a| !is_elided(a))
                    .cloned()
                    .collect();
                if list.args.is_empty() {
                    segment.arguments = PathArguments::None;
                }
            }
        }
    }
}
