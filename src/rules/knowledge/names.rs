//! Finds the names of a package that can have more than one meaning.

use std::collections::{BTreeMap, BTreeSet};

use quote::ToTokens;
use syn::Item;

use super::facts::{Context, Definition, Facts, is_std};
use super::types::{STD, Type};
use crate::syntax::strict::{last_name, name, words};
use crate::syntax::{Import, text, unraw};

/// The known types that need an import, so that a glob of another crate may supply its own.
const OUTSIDE_THE_PRELUDE: &[&str] = &[
    "BTreeMap", "BTreeSet", "Duration", "HashMap", "HashSet", "Instant", "VecDeque",
];

#[derive(Default)]
struct Imports {
    /// Each path, which ends in a name or in `*`.
    paths: Vec<Vec<String>>,
    /// Each is a new name and the old one.
    renames: Vec<(String, String)>,
}

/// Declares each type, with nothing known of it yet.
pub fn declare(facts: &mut Facts, items: &[&Item]) {
    let (mut defined, mut variants) = (BTreeSet::new(), BTreeMap::new());
    for item in items {
        let ident = match item {
            Item::Struct(syn::ItemStruct {
                ident, generics, ..
            })
            | Item::Enum(syn::ItemEnum {
                ident, generics, ..
            }) => {
                let definition = Definition {
                    parameters: Context::defining(generics).parameters.len(),
                    ..Definition::default()
                };
                facts.definitions.insert(name(ident), definition);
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
        if let Item::Enum(own) = item {
            let names = own.variants.iter().map(|variant| name(&variant.ident));
            variants.insert(name(ident), names.collect::<Vec<_>>());
        }
    }
    let imports = Imports::of(items);
    let renamed = imports.renames.iter().map(|(new, _)| new.clone());
    facts.ambiguous.extend(renamed);
    for (leaf, parents) in imports.paths.iter().filter_map(|path| path.split_last()) {
        let is_own = parents.iter().all(|parent| facts.is_module(parent));
        let clashes = match (leaf.as_str(), parents) {
            (_, []) => vec![leaf.clone()],
            ("*", [.., owner]) if variants.contains_key(owner) => variants[owner].clone(),
            (_, [root, ..]) if is_std(root) => {
                let is_namesake = defined.contains(leaf) || facts.functions.contains(leaf);
                Vec::from_iter(is_namesake.then(|| leaf.clone()))
            }
            _ if is_own => Vec::new(),
            ("*", _) => imports.not_from_std(),
            _ => vec![leaf.clone()],
        };
        facts.ambiguous.extend(clashes);
    }
}

/// The methods of the package's traits, but for traits that only its own types implement.
pub fn extension_methods(facts: &Facts, items: &[&Item]) -> BTreeSet<String> {
    let renames = Imports::of(items).renames.into_iter();
    let mut extensions: BTreeSet<_> = renames.map(|(_, old)| old).collect();
    let mut methods = BTreeSet::new();
    for item in items {
        match item {
            Item::Macro(call) => extensions.extend(words(call.mac.tokens.clone())),
            Item::Impl(block) if !matches!(Context::inside(block, facts).owner, Type::Own(..)) => {
                extensions.extend(block.trait_.iter().map(|(_, path, _)| last_name(path)));
            }
            _ => {}
        }
    }
    for item in items {
        let Item::Trait(own) = item else { continue };
        let is_hidden = facts.has_unread_files || !own.attrs.iter().all(is_built_in);
        if is_hidden || extensions.contains(&name(&own.ident)) {
            methods.extend(own.items.iter().filter_map(|member| match member {
                syn::TraitItem::Fn(method) => Some(name(&method.sig.ident)),
                _ => None,
            }));
        }
    }
    methods
}

/// Any other attribute may be a macro, which can add code.
pub fn is_built_in(attribute: &syn::Attribute) -> bool {
    let path = attribute.path().to_token_stream().to_string();
    ["doc", "inline", "must_use", "allow", "expect"].contains(&path.as_str())
}

impl Imports {
    fn of(items: &[&Item]) -> Self {
        let mut imports = Self::default();
        for item in items {
            let Item::Use(import) = item else { continue };
            for leaf in Import::all(&text::tokens(&import.tree.to_token_stream().to_string())) {
                let mut path = Vec::from_iter(leaf.path.iter().map(|it| unraw(it).to_owned()));
                match leaf.rename {
                    Some(new) => imports
                        .renames
                        .extend(path.pop().map(|old| (unraw(&new).into(), old))),
                    None => imports.paths.push(path),
                }
            }
        }
        imports
    }

    fn not_from_std(&self) -> Vec<String> {
        let is_imported = |known: &String| {
            let mut paths = self.paths.iter();
            paths.any(|path| is_std(&path[0]) && path.last() == Some(known))
        };
        let names = OUTSIDE_THE_PRELUDE.iter().map(|known| known.to_string());
        names.filter(|known| !is_imported(known)).collect()
    }
}
