//! Reads the facts from a package's files.

use std::collections::BTreeSet;

use quote::ToTokens;
use syn::visit::{self, Visit};
use syn::{Block, ImplItem, Item, ReturnType, Signature, UseTree};

use super::facts::{Context, Definition, Facts, Member, is_std};
use super::inference::Knowledge;
use super::types::{INTEGERS, STD, Type};
use crate::gates::syntax::{self, name, words};
use crate::items::Inventory;

/// How many aliases of aliases, or pure calls of pure functions, are followed.
const MOST_INDIRECTIONS: usize = 5;

pub fn read(inventory: &Inventory) -> Facts {
    let parse = |file: &crate::items::SourceFile| {
        let text = file.reference.text.trim_start_matches('\u{feff}');
        syntax::parse::<syn::File>(text, inventory.edition).or_else(|_| syn::parse_file(text))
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
    let Scan {
        mut facts,
        items,
        imports,
    } = scan;
    name_types(&mut facts, &items, imports);
    define_types(&mut facts, &items);
    add_members(&mut facts, &items);
    facts
}

#[derive(Default)]
struct Scan<'a> {
    facts: Facts,
    items: Vec<&'a Item>,
    /// Each imported name with its path.
    imports: Vec<(String, Vec<String>)>,
}

impl<'a> Visit<'a> for Scan<'a> {
    fn visit_item(&mut self, item: &'a Item) {
        match item {
            Item::Mod(module) if module.attrs.iter().any(is_test_only) => return,
            Item::Mod(module) => drop(self.facts.modules.insert(name(&module.ident))),
            Item::Use(import) => self.import(&import.tree, Vec::new()),
            Item::Macro(call) => {
                self.facts.macros.extend(call.ident.as_ref().map(name));
                let words = words(call.mac.tokens.clone());
                self.facts.has_drop_in_macro |= words.iter().any(|word| word == "Drop");
            }
            Item::Impl(block) => {
                let implemented = block
                    .trait_
                    .as_ref()
                    .and_then(|(_, path, _)| path.segments.last());
                if implemented.is_some_and(|last| last.ident == "Drop") {
                    self.facts
                        .droppers
                        .extend(words(block.self_ty.to_token_stream()));
                }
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

impl Scan<'_> {
    fn import(&mut self, tree: &UseTree, mut path: Vec<String>) {
        match tree {
            UseTree::Path(step) => {
                path.push(name(&step.ident));
                self.import(&step.tree, path);
            }
            UseTree::Name(leaf) => {
                path.push(name(&leaf.ident));
                self.imports.push((name(&leaf.ident), path));
            }
            UseTree::Rename(leaf) => drop(self.facts.ambiguous.insert(name(&leaf.rename))),
            UseTree::Group(group) => group
                .items
                .iter()
                .for_each(|tree| self.import(tree, path.clone())),
            UseTree::Glob(_) => {}
        }
    }
}

fn is_test_only(attribute: &syn::Attribute) -> bool {
    words(attribute.meta.to_token_stream()).concat() == "cfg(test)"
}

fn name_types(facts: &mut Facts, items: &[&Item], imports: Vec<(String, Vec<String>)>) {
    let mut defined = BTreeSet::new();
    for item in items {
        let ident = match item {
            Item::Struct(syn::ItemStruct { ident, .. })
            | Item::Enum(syn::ItemEnum { ident, .. }) => {
                facts.definitions.insert(name(ident), Definition::default());
                ident
            }
            Item::Type(alias) => {
                facts.aliases.insert(name(&alias.ident), Type::Unknown);
                &alias.ident
            }
            Item::Union(syn::ItemUnion { ident, .. })
            | Item::Trait(syn::ItemTrait { ident, .. }) => {
                facts.ambiguous.insert(name(ident));
                ident
            }
            _ => continue,
        };
        if !defined.insert(name(ident)) || STD.contains(&name(ident).as_str()) {
            facts.ambiguous.insert(name(ident));
        }
    }
    for (name, path) in imports {
        let is_clash = match is_std(&path[0]) {
            true => defined.contains(&name) || facts.functions.contains(&name),
            false => !facts.is_module(&path[0]),
        };
        if is_clash {
            facts.ambiguous.insert(name);
        }
    }
}

fn define_types(facts: &mut Facts, items: &[&Item]) {
    for _ in 0..MOST_INDIRECTIONS {
        for item in items {
            if let Item::Type(alias) = item
                && alias.generics.params.is_empty()
            {
                let meaning = facts.resolve(&alias.ty, &Context::default());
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
        let context = Context::default().with(generics);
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
        let definition = Definition {
            derives: derives
                .flat_map(|own| words(own.meta.to_token_stream()))
                .collect(),
            variants: variants
                .into_iter()
                .map(|(name, fields)| (name, typed(fields)))
                .collect(),
        };
        facts.definitions.insert(name(ident), definition);
    }
}

struct Body<'a> {
    key: (String, String),
    context: Context,
    signature: &'a Signature,
    block: &'a Block,
}

fn add_members(facts: &mut Facts, items: &[&Item]) {
    let mut bodies = Vec::new();
    let mut results = Vec::new();
    let mut function =
        |owner: &str, context: &Context, signature, block, attributes: &[syn::Attribute]| {
            let signature: &Signature = signature;
            let key = (owner.to_owned(), name(&signature.ident));
            let result = match &signature.output {
                _ if signature.asyncness.is_some() => Type::Unknown,
                ReturnType::Default => Type::Tuple(Vec::new()),
                ReturnType::Type(_, ty) => facts.resolve(ty, &context.with(&signature.generics)),
            };
            // An attribute macro can add effects.
            let is_plain = |attribute: &syn::Attribute| {
                let plain = ["doc", "inline", "must_use", "allow", "expect"];
                plain.iter().any(|name| attribute.path().is_ident(name))
            };
            if signature.asyncness.is_none() && attributes.iter().all(is_plain) {
                let (key, context) = (key.clone(), context.clone());
                bodies.push(Body {
                    key,
                    context,
                    signature,
                    block,
                });
            }
            (key, result)
        };
    for item in items {
        let free = Context::default();
        match item {
            Item::Fn(own) => results.push(function("", &free, &own.sig, &*own.block, &own.attrs)),
            Item::Const(own) => results.push((
                (String::new(), name(&own.ident)),
                facts.resolve(&own.ty, &free),
            )),
            Item::Impl(block) if block.trait_.is_none() => {
                let context = Context::inside(block, facts);
                let Type::Own(owner) = &context.owner else {
                    continue;
                };
                results.extend(block.items.iter().filter_map(|member| match member {
                    ImplItem::Fn(own) => {
                        Some(function(owner, &context, &own.sig, &own.block, &own.attrs))
                    }
                    ImplItem::Const(own) => Some((
                        (owner.clone(), name(&own.ident)),
                        facts.resolve(&own.ty, &context),
                    )),
                    _ => None,
                }));
            }
            _ => {}
        }
    }
    for (key, result) in results {
        let is_twin = facts.members.contains_key(&key)
            || (key.0.is_empty() && facts.ambiguous.contains(&key.1));
        if is_twin {
            bodies.retain(|body| body.key != key);
        }
        let result = if is_twin { Type::Unknown } else { result };
        facts.members.insert(
            key,
            Member {
                result,
                is_pure: false,
            },
        );
    }
    for _ in 0..MOST_INDIRECTIONS {
        bodies.retain(|body| {
            let is_pure =
                Knowledge::infer(facts, &body.context, body.signature, body.block).is_body_pure;
            facts.members.entry(body.key.clone()).or_default().is_pure = is_pure;
            !is_pure
        });
    }
}
