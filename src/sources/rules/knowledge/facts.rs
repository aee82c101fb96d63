//! The types and functions of a package, by name. A name with two meanings has none here.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use syn::{GenericArgument, PathArguments, TypeParamBound};

use super::types::{INTEGERS, Iteration, STD, Type};
use crate::gates::memo::Memo;
use crate::gates::syntax::name;
use crate::items::Inventory;

/// A type that holds more levels than this is taken to hold anything.
const MOST_LEVELS: usize = 12;

#[derive(Default)]
pub struct Facts {
    pub(super) definitions: BTreeMap<String, Definition>,
    pub(super) aliases: BTreeMap<String, Type>,
    /// Inherent and free functions, and constants, by owner and name. A free one has no owner.
    pub(super) members: BTreeMap<(String, String), Member>,
    /// Names that are defined twice, or that something foreign or renamed also has.
    pub(super) ambiguous: BTreeSet<String>,
    pub(super) modules: BTreeSet<String>,
    /// The methods that the package's own traits declare, which can shadow any other.
    pub(super) trait_methods: BTreeSet<String>,
    /// Every function and macro that the package defines, wherever it is.
    pub(super) functions: BTreeSet<String>,
    pub(super) macros: BTreeSet<String>,
    /// The types with a `Drop` impl.
    pub(super) droppers: BTreeSet<String>,
    pub(super) has_drop_in_macro: bool,
}

#[derive(Default)]
pub struct Definition {
    pub derives: BTreeSet<String>,
    /// The fields of each variant. A struct has one variant, with an empty name.
    pub variants: BTreeMap<String, BTreeMap<String, Type>>,
}

#[derive(Clone, Default)]
pub struct Member {
    pub result: Type,
    pub is_pure: bool,
}

/// What `Self` and the type parameters are where a type is written.
#[derive(Clone, Default)]
pub struct Context {
    pub owner: Type,
    pub parameters: BTreeSet<String>,
}

impl Facts {
    pub fn of(inventory: &Inventory) -> Arc<Self> {
        static LAST: Memo<Facts> = Memo::new();
        LAST.get(inventory, super::scan::read)
    }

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
                let iteration = Iteration {
                    is_pure: false,
                    is_reversible: false,
                };
                item.map_or(Type::Unknown, |item| Type::Iterator(item.into(), iteration))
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
        let is_qualified = path.segments.len() > 1;
        let in_std = is_qualified && is_std(&root);
        if context.parameters.contains(&root)
            || (!in_std && self.ambiguous.contains(&own))
            || (is_qualified && !in_std && !self.is_module(&root))
        {
            return Type::Unknown;
        }
        if !in_std && self.definitions.contains_key(&own) {
            return Type::Own(own);
        }
        if let Some(alias) = self.aliases.get(&own).filter(|_| !in_std) {
            return alias.clone();
        }
        if INTEGERS.contains(&own.as_str()) {
            return Type::Integer(own);
        }
        let arguments: Vec<Type> = arguments(last)
            .filter_map(|argument| match argument {
                GenericArgument::Type(ty) => Some(self.resolve(ty, context)),
                _ => None,
            })
            .collect();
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
            (Type::Own(own), _) => self.definitions.get(own).and_then(|definition| {
                let variants = &definition.variants;
                variants
                    .get("")
                    .or(variants.get(variant))?
                    .get(field)
                    .cloned()
            }),
            (Type::Tuple(_), _) => field.parse().ok().map(|index| ty.argument(index)),
            (Type::Std("Option", _), "Some") | (Type::Std("Result", _), "Ok") => {
                Some(ty.argument(0))
            }
            (Type::Std("Result", _), "Err") => Some(ty.argument(1)),
            _ => None,
        }
        .unwrap_or_default()
    }

    /// The names of its variants, if it is an enum.
    pub fn variants(&self, ty: &Type) -> Vec<&str> {
        match ty {
            Type::Std("Option", _) => vec!["None", "Some"],
            Type::Std("Result", _) => vec!["Err", "Ok"],
            Type::Own(own) => {
                let names = self.definitions.get(own).map(|own| own.variants.keys());
                let names = names.into_iter().flatten().map(String::as_str);
                names.filter(|name| !name.is_empty()).collect()
            }
            _ => Vec::new(),
        }
    }

    pub fn member(&self, owner: &str, name: &str) -> Option<&Member> {
        self.members.get(&(owner.into(), name.into()))
    }

    /// Whether a trait of the package could take a call of this name away from its usual meaning.
    pub fn may_shadow(&self, method: &str) -> bool {
        self.trait_methods.contains(method)
    }

    pub fn defines_function(&self, name: &str) -> bool {
        self.functions.contains(name)
    }

    /// Whether nobody can tell when a value of this type is dropped.
    pub fn is_inert(&self, ty: &Type) -> bool {
        self.holds_throughout(ty, MOST_LEVELS, &|ty| match ty {
            Type::Reference(_) => Some(true),
            Type::Iterator(_, iteration) => Some(iteration.is_pure),
            Type::Own(own) if self.definitions[own].derives.contains("Copy") => Some(true),
            Type::Own(own) if self.has_drop_in_macro || self.droppers.contains(own) => Some(false),
            _ => None,
        })
    }

    /// A mutable reference passes too. The compiler refuses to copy one.
    pub fn is_copy(&self, ty: &Type) -> bool {
        self.holds_throughout(ty, MOST_LEVELS, &|ty| match ty {
            Type::Reference(_) => Some(true),
            Type::Own(own) if self.definitions[own].derives.contains("Copy") => None,
            Type::Std("Option" | "Result" | "Duration" | "Instant" | "bool" | "char", _) => None,
            Type::Own(_) | Type::Std(..) | Type::Iterator(..) => Some(false),
            _ => None,
        })
    }

    /// Equal references can still point to different places.
    pub fn holds_reference(&self, ty: &Type) -> bool {
        !self.holds_throughout(ty, MOST_LEVELS, &|ty| ty.is_reference().then_some(false))
    }

    /// Whether `==` is the derived one all the way down, so that equal values are the same value.
    pub fn is_equatable(&self, ty: &Type) -> bool {
        self.derives(ty, &["PartialEq"])
    }

    /// Whether it also has the derived, total order.
    pub fn is_ordered(&self, ty: &Type) -> bool {
        self.derives(ty, &["PartialEq", "PartialOrd", "Ord"])
    }

    pub fn is_hashable(&self, ty: &Type) -> bool {
        self.derives(ty, &["PartialEq", "Hash"])
    }

    pub(super) fn is_module(&self, name: &str) -> bool {
        matches!(name, "crate" | "self" | "super") || self.modules.contains(name)
    }

    fn derives(&self, ty: &Type, traits: &[&str]) -> bool {
        self.holds_throughout(ty, MOST_LEVELS, &|ty| match ty {
            Type::Std("f32" | "f64", _) | Type::Iterator(..) => Some(false),
            Type::Own(own) => {
                let derived = &self.definitions[own].derives;
                (!traits.iter().all(|name| derived.contains(*name))).then_some(false)
            }
            _ => None,
        })
    }

    /// `decide` answers for a type, or leaves the answer to its parts.
    fn holds_throughout(
        &self,
        ty: &Type,
        levels: usize,
        decide: &dyn Fn(&Type) -> Option<bool>,
    ) -> bool {
        let holds = |part| levels > 0 && self.holds_throughout(part, levels - 1, decide);
        decide(ty).unwrap_or_else(|| match ty {
            Type::Unknown | Type::Iterator(..) => false,
            Type::Integer(_) => true,
            Type::Std(_, parts) | Type::Tuple(parts) => parts.iter().all(holds),
            Type::Reference(part) | Type::Slice(part) => holds(part),
            Type::Own(own) => {
                let variants = self.definitions[own].variants.values();
                variants.flat_map(BTreeMap::values).all(holds)
            }
        })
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
            .map(|parameter| name(&parameter.ident));
        inner.parameters.extend(names);
        inner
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
