//! The types and functions of a package, by name. A name with two meanings has none here.

use std::collections::{BTreeMap, BTreeSet};

use syn::{GenericArgument, PathArguments, TypeParamBound};

use super::inference::Value;
use super::types::{INTEGERS, Iteration, STD, Type};
use crate::syntax::strict::name;

#[derive(Default)]
pub struct Facts {
    pub(super) definitions: BTreeMap<String, Definition>,
    pub(super) aliases: BTreeMap<String, Type>,
    /// Inherent and free functions, and constants, by owner and name. A free one has no owner.
    pub(super) members: BTreeMap<(String, String), Value>,
    /// Names that are defined twice, or that something foreign or renamed also has.
    pub(super) ambiguous: BTreeSet<String>,
    pub(super) modules: BTreeSet<String>,
    /// The methods that the package's own traits declare, which can shadow those of its types.
    pub(super) trait_methods: BTreeSet<String>,
    /// The methods among them whose trait may be implemented for a type of the standard library.
    pub(super) extension_methods: BTreeSet<String>,
    /// Every function and macro that the package defines, wherever it is.
    pub(super) functions: BTreeSet<String>,
    pub(super) macros: BTreeSet<String>,
    /// The types with a `Drop` impl.
    pub(super) droppers: BTreeSet<String>,
    pub(super) has_drop_in_macro: bool,
    /// Such a file can hold any impl.
    pub(super) has_unread_files: bool,
}

#[derive(Default)]
pub struct Definition {
    pub derives: BTreeSet<String>,
    /// How many types and constants it takes.
    pub parameters: usize,
    /// The fields of each variant. A struct has one variant, with an empty name.
    pub variants: BTreeMap<String, BTreeMap<String, Type>>,
}

/// What `Self` and the type parameters are where a type is written.
#[derive(Clone, Default)]
pub struct Context {
    pub owner: Type,
    pub parameters: BTreeMap<String, Type>,
}

impl Facts {
    pub fn resolve(&self, ty: &syn::Type, context: &Context) -> Type {
        let resolve = |ty| self.resolve(ty, context);
        match ty {
            syn::Type::Paren(inner) => resolve(&inner.elem),
            syn::Type::Reference(inner) => resolve(&inner.elem).reference(),
            syn::Type::Slice(syn::TypeSlice { elem, .. })
            | syn::Type::Array(syn::TypeArray { elem, .. }) => Type::Slice(resolve(elem).into()),
            syn::Type::Tuple(tuple) => Type::Tuple(tuple.elems.iter().map(resolve).collect()),
            syn::Type::Path(path) if path.qself.is_none() => self.resolve_path(&path.path, context),
            syn::Type::ImplTrait(opaque) => {
                let mut bounds = opaque.bounds.iter();
                let item = bounds.find_map(|bound| self.iterator_item(bound, context));
                let opaque = |item: Type| Type::Iterator(item.into(), Iteration::default());
                item.map_or(Type::Unknown, opaque)
            }
            _ => Type::Unknown,
        }
    }

    pub fn resolve_path(&self, path: &syn::Path, context: &Context) -> Type {
        let (Some(first), Some(last)) = (path.segments.first(), path.segments.last()) else {
            return Type::Unknown;
        };
        let (root, own) = (name(&first.ident), name(&last.ident));
        if path.is_ident("Self") {
            return context.owner.clone();
        }
        if let Some(parameter) = context.parameters.get(&root) {
            return match path.segments.len() {
                1 => parameter.clone(),
                _ => Type::Unknown,
            };
        }
        let in_std = path.segments.len() > 1 && is_std(&root);
        // `Message::Vote` is a variant, whatever else is called `Vote`.
        let mut modules = path.segments.iter().rev().skip(1);
        let is_own = modules.all(|module| self.is_module(&name(&module.ident)));
        if !in_std && (!is_own || self.ambiguous.contains(&own)) {
            return Type::Unknown;
        }
        let mut arguments: Vec<Type> = arguments(last)
            .filter_map(|argument| match argument {
                GenericArgument::Lifetime(_) => None,
                GenericArgument::Type(ty) => Some(self.resolve(ty, context)),
                _ => Some(Type::Unknown),
            })
            .collect();
        if let Some(definition) = self.definitions.get(&own).filter(|_| !in_std) {
            arguments.resize(definition.parameters, Type::Unknown);
            return Type::Own(own, arguments);
        }
        if let Some(alias) = self.aliases.get(&own).filter(|_| !in_std) {
            return alias.given(&arguments);
        }
        if INTEGERS.contains(&own.as_str()) {
            return Type::Integer(own);
        }
        // Arguments that are left out are unknown, and so is a hasher or an allocator.
        let expected = match own.as_str() {
            "BTreeMap" | "HashMap" | "Result" => 2,
            "BTreeSet" | "Box" | "HashSet" | "Option" | "Vec" | "VecDeque" => 1,
            _ => 0,
        };
        match STD.iter().find(|known| **known == own) {
            Some(known) if arguments.len() == expected => Type::Std(known, arguments),
            Some(known) if arguments.is_empty() => Type::Std(known, vec![Type::Unknown; expected]),
            _ => Type::Unknown,
        }
    }

    pub fn field(&self, ty: &Type, variant: &str, field: &str) -> Type {
        match (ty, variant) {
            (Type::Own(own, arguments), _) => {
                let variants = &self.definitions[own].variants;
                let fields = variants.get("").or(variants.get(variant));
                fields.and_then(|fields| Some(fields.get(field)?.given(arguments)))
            }
            (Type::Tuple(_), _) => field.parse().ok().map(|index| ty.argument(index)),
            (Type::Std("Option", _), "Some") | (Type::Std("Result", _), "Ok") => {
                Some(ty.argument(0))
            }
            (Type::Std("Result", _), "Err") => Some(ty.argument(1)),
            _ => None,
        }
        .unwrap_or_default()
    }

    pub fn member(&self, owner: &str, name: &str) -> Option<&Value> {
        self.members.get(&(owner.into(), name.into()))
    }

    /// Whether a trait of the package could take a call of this name from the standard library.
    pub fn may_shadow(&self, method: &str) -> bool {
        self.extension_methods.contains(method)
    }

    pub fn defines_function(&self, name: &str) -> bool {
        self.functions.contains(name)
    }

    pub(super) fn is_module(&self, name: &str) -> bool {
        matches!(name, "crate" | "self" | "super") || self.modules.contains(name)
    }

    fn iterator_item(&self, bound: &TypeParamBound, context: &Context) -> Option<Type> {
        let TypeParamBound::Trait(bound) = bound else {
            return None;
        };
        let last = bound.path.segments.last()?;
        arguments(last).find_map(|argument| match argument {
            GenericArgument::AssocType(item) if last.ident == "Iterator" => {
                Some(self.resolve(&item.ty, context))
            }
            _ => None,
        })
    }
}

impl Context {
    pub fn with(&self, generics: &syn::Generics) -> Self {
        let mut inner = self.clone();
        let names = generics
            .type_params()
            .map(|parameter| (name(&parameter.ident), Type::Unknown));
        inner.parameters.extend(names);
        inner
    }

    /// The context inside a type's definition, whose parameters get their meaning where it is used.
    pub fn defining(generics: &syn::Generics) -> Self {
        let names = generics
            .params
            .iter()
            .filter_map(|parameter| match parameter {
                syn::GenericParam::Lifetime(_) => None,
                syn::GenericParam::Type(syn::TypeParam { ident, .. })
                | syn::GenericParam::Const(syn::ConstParam { ident, .. }) => Some(name(ident)),
            });
        Self {
            owner: Type::Unknown,
            parameters: names.zip((0..).map(Type::Parameter)).collect(),
        }
    }

    pub fn inside(block: &syn::ItemImpl, facts: &Facts) -> Self {
        let mut context = Self::default().with(&block.generics);
        context.owner = facts.resolve(&block.self_ty, &context);
        context
    }
}

pub fn is_std(root: &str) -> bool {
    matches!(root, "std" | "core" | "alloc")
}

fn arguments(segment: &syn::PathSegment) -> impl Iterator<Item = &GenericArgument> {
    let list = match &segment.arguments {
        PathArguments::AngleBracketed(list) => Some(&list.args),
        _ => None,
    };
    list.into_iter().flatten()
}
