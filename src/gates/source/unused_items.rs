//! Removes the items of a block that none of its statements leads to.

use std::collections::{HashMap, HashSet};

use quote::ToTokens;
use syn::{Block, Item, Stmt, TraitItem};

use crate::syntax::strict::{name, words};

/// Returns whether it removed any.
pub fn remove(block: &mut Block) -> bool {
    let defined: HashSet<_> = block.stmts.iter().flat_map(names).collect();
    if defined.is_empty() {
        return false;
    }
    let mut waiting = HashMap::<String, Vec<usize>>::new();
    let mut pending = Vec::new();
    for (index, statement) in block.stmts.iter().enumerate() {
        let mut keys = names(statement);
        if let Stmt::Item(Item::Impl(inner)) = statement {
            let implemented = inner
                .trait_
                .iter()
                .map(|(_, path, _)| path.to_token_stream());
            let header = implemented.chain([inner.self_ty.to_token_stream()]);
            keys.extend(header.flat_map(words).filter(|it| defined.contains(it)));
        }
        if keys.is_empty() {
            pending.push(index);
        }
        for key in keys {
            waiting.entry(key).or_default().push(index);
        }
    }
    let mut is_used = vec![false; block.stmts.len()];
    while let Some(index) = pending.pop() {
        if !std::mem::replace(&mut is_used[index], true) {
            let mentioned = words(block.stmts[index].to_token_stream());
            pending.extend(
                mentioned
                    .iter()
                    .filter_map(|it| waiting.remove(it))
                    .flatten(),
            );
        }
    }
    let mut verdicts = is_used.iter();
    block.stmts.retain(|_| verdicts.next() == Some(&true));
    is_used.contains(&false)
}

/// The names through which an item is used. A trait is used through its methods too.
fn names(statement: &Stmt) -> Vec<String> {
    let Stmt::Item(item) = statement else {
        return Vec::new();
    };
    match item {
        Item::Fn(item) => vec![name(&item.sig.ident)],
        Item::Trait(item) => {
            let members = item.items.iter().filter_map(|member| match member {
                TraitItem::Fn(method) => Some(&method.sig.ident),
                TraitItem::Const(constant) => Some(&constant.ident),
                _ => None,
            });
            members.chain([&item.ident]).map(name).collect()
        }
        Item::Const(syn::ItemConst { ident, .. })
        | Item::Enum(syn::ItemEnum { ident, .. })
        | Item::Macro(syn::ItemMacro {
            ident: Some(ident), ..
        })
        | Item::Mod(syn::ItemMod { ident, .. })
        | Item::Static(syn::ItemStatic { ident, .. })
        | Item::Struct(syn::ItemStruct { ident, .. })
        | Item::Type(syn::ItemType { ident, .. })
        | Item::Union(syn::ItemUnion { ident, .. }) => vec![name(ident)],
        _ => Vec::new(),
    }
}
