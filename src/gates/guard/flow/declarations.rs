//! The functions, constants and types that a body can name: its own, and the package's.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use itertools::Itertools;
use syn::visit::{self, Visit};

use super::types::Type;
use crate::items::index::{Declaration, Kind};
use crate::items::{Index, Inventory};
use crate::syntax::strict::{self, last_name, name};

/// A method call sees through these, or through the guards that they give.
#[rustfmt::skip]
const WRAPPERS: &[&str] = &[
    "Arc", "Rc", "Box", "Pin", "Cow", "Mutex", "RwLock", "RefCell", "Ref", "RefMut",
];

/// Aliases can form a cycle.
const MOST_ALIASES: usize = 4;

pub struct Declarations<'a> {
    pub inventory: &'a Inventory,
    parsed: RefCell<HashMap<*const Declaration, Option<Rc<syn::Item>>>>,
}

/// What a function declares inside its body.
#[derive(Default)]
pub struct Nested {
    pub functions: Vec<Helper>,
    pub constants: Vec<(String, syn::Expr)>,
    aliases: Vec<(String, syn::Type)>,
    pub index: Index,
}

#[derive(Clone)]
pub struct Helper {
    /// It is a function.
    item: Rc<syn::Item>,
    pub owner: Option<String>,
}

impl<'a> Declarations<'a> {
    pub fn new(inventory: &'a Inventory) -> Self {
        let parsed = RefCell::default();
        Self { inventory, parsed }
    }

    /// The package's declarations of this name outside its tests.
    pub fn named(&self, name: &str) -> impl Iterator<Item = &'a Declaration> + use<'a> {
        let all = self.inventory.index().named(name);
        all.filter(|it| it.site.as_ref().is_some_and(|site| !site.is_test))
    }

    /// The one function of the package with this name whose owner `fits`.
    pub fn helper(&self, name: &str, fits: impl Fn(Option<&str>) -> bool) -> Option<Helper> {
        let functions = self.named(name).filter(|it| {
            let site = it.site.as_ref();
            matches!(it.kind, Kind::Function { .. })
                && site.is_some_and(|it| {
                    (it.holder.is_none() || it.owner.is_some()) && fits(it.owner.as_deref())
                })
        });
        let declaration = functions.exactly_one().ok()?;
        let owner = declaration.site.as_ref()?.owner.clone();
        // An implementation can override the body that a trait gives.
        let is_trait = |owner: &String| self.named(owner).any(|it| it.kind == Kind::Trait);
        let item = self.parse(declaration)?;
        (matches!(*item, syn::Item::Fn(_)) && !owner.as_ref().is_some_and(is_trait))
            .then_some(Helper { item, owner })
    }

    /// The type and the value of each constant or static of the package with this name.
    pub fn constants(&self, name: &str) -> Vec<(syn::Type, Option<syn::Expr>)> {
        let all = self.named(name);
        let all = all.filter(|it| matches!(it.kind, Kind::Constant | Kind::Static { .. }));
        all.filter_map(|it| match &*self.parse(it)? {
            syn::Item::Const(it) => Some(((*it.ty).clone(), Some((*it.expr).clone()))),
            syn::Item::Static(it) => Some(((*it.ty).clone(), None)),
            _ => None,
        })
        .collect()
    }

    /// The names that `name` may stand for through `use … as`.
    pub fn originals(&self, name: &str, nested: &Nested) -> Vec<String> {
        let all = nested.index.named(name).chain(self.named(name));
        let originals = all.filter_map(|it| match &it.kind {
            Kind::Import(path) => path.last().cloned(),
            _ => None,
        });
        let originals = originals.unique().collect_vec();
        if originals.is_empty() {
            return vec![name.to_owned()];
        }
        originals
    }

    /// The type of a field. If its `owner` is unknown, all fields of that name must agree.
    pub fn field(&self, owner: &str, field: &str) -> Type {
        let fields = self.inventory.index().fields(field).iter();
        let fields = fields.filter(|it| owner.is_empty() || it.owner == owner);
        let Ok(field) = fields.unique_by(|it| &it.ty).exactly_one() else {
            return Type::default();
        };
        let ty = strict::parse(&field.ty, self.inventory.edition);
        ty.map(|ty| self.resolve(&ty, Some(&field.owner), &Nested::default()))
            .unwrap_or_default()
    }

    /// `owner` is what `Self` means.
    pub fn resolve(&self, ty: &syn::Type, owner: Option<&str>, nested: &Nested) -> Type {
        self.resolve_within(ty, owner, nested, MOST_ALIASES)
    }

    fn resolve_within(
        &self,
        ty: &syn::Type,
        owner: Option<&str>,
        nested: &Nested,
        aliases: usize,
    ) -> Type {
        let resolve = |ty| self.resolve_within(ty, owner, nested, aliases);
        let path = match ty {
            syn::Type::Paren(syn::TypeParen { elem, .. })
            | syn::Type::Reference(syn::TypeReference { elem, .. }) => return resolve(elem),
            syn::Type::Slice(syn::TypeSlice { elem, .. })
            | syn::Type::Array(syn::TypeArray { elem, .. }) => {
                return Type::new("Vec", [resolve(elem)]);
            }
            syn::Type::Tuple(it) => return Type::new(Type::TUPLE, it.elems.iter().map(resolve)),
            syn::Type::ImplTrait(syn::TypeImplTrait { bounds, .. })
            | syn::Type::TraitObject(syn::TypeTraitObject { bounds, .. }) => match bounds.first() {
                Some(syn::TypeParamBound::Trait(bound)) => &bound.path,
                _ => return Type::default(),
            },
            syn::Type::Path(it) => &it.path,
            _ => return Type::default(),
        };
        let arguments = match path.segments.last().map(|it| &it.arguments) {
            Some(syn::PathArguments::AngleBracketed(list)) => list.args.iter().collect(),
            _ => Vec::new(),
        };
        let arguments = arguments.into_iter().filter_map(|it| match it {
            syn::GenericArgument::Type(ty)
            | syn::GenericArgument::AssocType(syn::AssocType { ty, .. }) => Some(resolve(ty)),
            _ => None,
        });
        let mut arguments = arguments.collect_vec();
        let name = self.originals(&last_name(path), nested).swap_remove(0);
        if name == "Self" {
            return Type::plain(owner.unwrap_or_default());
        }
        if (WRAPPERS.contains(&&*name) || name.ends_with("Guard")) && !arguments.is_empty() {
            return arguments.swap_remove(0);
        }
        let is_own = aliases > 0 && name != "Result";
        match self.alias(&name, nested).filter(|_| is_own) {
            Some(ty) => self.resolve_within(&ty, owner, nested, aliases - 1),
            None => Type::new(&name, arguments),
        }
    }

    fn alias(&self, name: &str, nested: &Nested) -> Option<syn::Type> {
        if let Some((_, ty)) = nested.aliases.iter().find(|it| it.0 == name) {
            return Some(ty.clone());
        }
        let is_free = |it: &&Declaration| it.site.as_ref().is_some_and(|it| it.owner.is_none());
        let mut all = self.named(name).filter(is_free);
        match &*self.parse(all.find(|it| matches!(it.kind, Kind::Alias(_)))?)? {
            syn::Item::Type(alias) => Some((*alias.ty).clone()),
            _ => None,
        }
    }

    fn parse(&self, declaration: &Declaration) -> Option<Rc<syn::Item>> {
        let parse = || {
            let range = declaration.site.as_ref()?.range.clone();
            let text = self.inventory.text(&declaration.file).get(range)?;
            strict::parse(text, self.inventory.edition)
                .ok()
                .map(Rc::new)
        };
        let mut parsed = self.parsed.borrow_mut();
        parsed.entry(declaration).or_insert_with(parse).clone()
    }
}

impl Helper {
    pub fn new(function: syn::ItemFn, owner: Option<String>) -> Self {
        let item = Rc::new(syn::Item::Fn(function));
        Self { item, owner }
    }

    pub fn function(&self) -> &syn::ItemFn {
        match &*self.item {
            syn::Item::Fn(function) => function,
            _ => unreachable!("a helper is made from a function"),
        }
    }

    pub fn name(&self) -> String {
        name(&self.function().sig.ident)
    }

    pub fn is(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.item, &other.item)
    }
}

impl Nested {
    pub fn of(body: &syn::Block) -> Self {
        let mut nested = Self::default();
        nested.visit_block(body);
        nested
    }
}

impl Visit<'_> for Nested {
    fn visit_item(&mut self, item: &syn::Item) {
        match item {
            syn::Item::Fn(it) => self.functions.push(Helper::new(it.clone(), None)),
            syn::Item::Const(it) => self.constants.push((name(&it.ident), (*it.expr).clone())),
            syn::Item::Type(it) => self.aliases.push((name(&it.ident), (*it.ty).clone())),
            syn::Item::Use(_) | syn::Item::Macro(_) => {
                (self.index).add_tokens(&quote::ToTokens::to_token_stream(item).to_string());
            }
            syn::Item::Impl(block) => {
                let owner = match &*block.self_ty {
                    syn::Type::Path(it) => last_name(&it.path),
                    _ => String::new(),
                };
                for member in &block.items {
                    if let syn::ImplItem::Fn(it) = member {
                        let function = syn::ItemFn {
                            attrs: Vec::new(),
                            vis: syn::Visibility::Inherited,
                            sig: it.sig.clone(),
                            block: Box::new(it.block.clone()),
                        };
                        (self.functions).push(Helper::new(function, Some(owner.clone())));
                    }
                }
            }
            _ => {}
        }
        visit::visit_item(self, item);
    }
}
