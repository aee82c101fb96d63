//! Reads the facts from a package's files.

use quote::ToTokens;
use syn::visit::{self, Visit};
use syn::{Item, Signature};

use super::facts::{Context, Facts};
use super::types::{INTEGERS, STD, Type};
use super::{members, names};
use crate::items::Inventory;
use crate::syntax::strict::{self, last_name, macro_name, name, words};

/// How many aliases of aliases, or pure calls of pure functions, are followed.
pub const MOST_INDIRECTIONS: usize = 5;

pub fn read_facts(inventory: &Inventory) -> Facts {
    let parse = |file: &crate::items::SourceFile| {
        let text = file.reference.text.trim_start_matches('\u{feff}');
        strict::parse::<syn::File>(text, inventory.edition).or_else(|_| syn::parse_file(text))
    };
    // A file that cannot be read could hold any impl, so then no type of the package is known.
    let files: Result<Vec<_>, _> = inventory.files.values().map(parse).collect();
    let Ok(files) = files else {
        let known = STD.iter().chain(INTEGERS);
        return Facts {
            ambiguous: known.map(|name| name.to_string()).collect(),
            ..Facts::default()
        };
    };
    let mut scan = Scan::default();
    files.iter().for_each(|file| scan.visit_file(file));
    let Scan { mut facts, items } = scan;
    let mut unread = inventory.unread.iter();
    facts.has_unread_files |= unread.any(|place| !inventory.files.contains_key(&place.file));
    names::declare(&mut facts, &items);
    define_types(&mut facts, &items);
    facts.droppers = items
        .iter()
        .flat_map(|item| droppers(&facts, item))
        .collect();
    facts.extension_methods = names::extension_methods(&facts, &items);
    members::define(&mut facts, &items);
    facts
}

#[derive(Default)]
struct Scan<'a> {
    facts: Facts,
    items: Vec<&'a Item>,
}

impl<'a> Visit<'a> for Scan<'a> {
    fn visit_item(&mut self, item: &'a Item) {
        match item {
            Item::Mod(module) if module.attrs.iter().any(is_test_only) => return,
            Item::Mod(module) => drop(self.facts.modules.insert(name(&module.ident))),
            Item::Macro(call) => {
                self.facts.macros.extend(call.ident.as_ref().map(name));
                let words = words(call.mac.tokens.clone());
                self.facts.has_drop_in_macro |= words.iter().any(|word| word == "Drop");
                self.facts.has_unread_files |= macro_name(&call.mac) == "include";
            }
            _ => {}
        }
        self.items.push(item);
        visit::visit_item(self, item);
    }

    fn visit_signature(&mut self, signature: &'a Signature) {
        self.facts.functions.insert(name(&signature.ident));
    }

    fn visit_trait_item_fn(&mut self, method: &'a syn::TraitItemFn) {
        self.facts.trait_methods.insert(name(&method.sig.ident));
        visit::visit_trait_item_fn(self, method);
    }
}

fn is_test_only(attribute: &syn::Attribute) -> bool {
    words(attribute.meta.to_token_stream()).concat() == "cfg(test)"
}

fn define_types(facts: &mut Facts, items: &[&Item]) {
    for _ in 0..MOST_INDIRECTIONS {
        for item in items {
            if let Item::Type(alias) = item {
                let meaning = facts.resolve(&alias.ty, &Context::defining(&alias.generics));
                facts.aliases.insert(name(&alias.ident), meaning);
            }
        }
    }
    for item in items {
        let (ident, generics, attributes, variants) = match item {
            Item::Struct(own) => (
                &own.ident,
                &own.generics,
                &own.attrs,
                vec![(String::new(), &own.fields)],
            ),
            Item::Enum(own) => {
                let variants = own
                    .variants
                    .iter()
                    .map(|variant| (name(&variant.ident), &variant.fields));
                (&own.ident, &own.generics, &own.attrs, variants.collect())
            }
            _ => continue,
        };
        let context = Context::defining(generics);
        let typed = |fields: &syn::Fields| {
            let fields = fields.iter().zip(fields.members());
            let typed = fields.map(|(field, member)| {
                let is_conditional = field.attrs.iter().any(|own| own.path().is_ident("cfg"));
                let ty = (!is_conditional).then(|| facts.resolve(&field.ty, &context));
                (
                    super::inference::member_name(&member),
                    ty.unwrap_or_default(),
                )
            });
            typed.collect()
        };
        let derives = attributes
            .iter()
            .filter(|own| own.path().is_ident("derive"));
        let derives = derives.flat_map(|own| words(own.meta.to_token_stream()));
        let variants = variants.into_iter();
        let variants = variants
            .map(|(name, fields)| (name, typed(fields)))
            .collect();
        let definition = facts.definitions.entry(name(ident)).or_default();
        (definition.derives, definition.variants) = (derives.collect(), variants);
    }
}

/// The names of the types that the item may give a `Drop` impl.
fn droppers(facts: &Facts, item: &Item) -> Vec<String> {
    match item {
        Item::Impl(block)
            if block
                .trait_
                .iter()
                .any(|(_, path, _)| last_name(path) == "Drop") =>
        {
            match Context::inside(block, facts).owner {
                Type::Own(own, _) => vec![own],
                _ => words(block.self_ty.to_token_stream()),
            }
        }
        // As in `derive(ZeroizeOnDrop)` and `pin_project(PinnedDrop)`.
        Item::Struct(syn::ItemStruct { ident, attrs, .. })
        | Item::Enum(syn::ItemEnum { ident, attrs, .. }) => {
            let mut words = attrs
                .iter()
                .flat_map(|own| words(own.meta.to_token_stream()));
            Vec::from_iter(
                words
                    .any(|word| word.ends_with("Drop"))
                    .then(|| name(ident)),
            )
        }
        _ => Vec::new(),
    }
}
