//! The results of a package's functions and constants, and which of them are pure.

use syn::{Attribute, Block, ImplItem, Item, ReturnType, Signature};

use super::facts::{Context, Facts};
use super::inference::{Knowledge, Value};
use super::names::is_built_in;
use super::scan::MOST_INDIRECTIONS;
use super::types::Type;
use crate::syntax::strict::name;

/// The owner and the name. A free member has no owner.
type Key = (String, String);

#[derive(Default)]
struct Members<'a> {
    values: Vec<(Key, Value)>,
    /// The bodies of the functions that may be pure.
    bodies: Vec<Body<'a>>,
}

struct Body<'a> {
    key: Key,
    context: Context,
    signature: &'a Signature,
    block: &'a Block,
}

pub fn define(facts: &mut Facts, items: &[&Item]) {
    let mut members = Members::default();
    items.iter().for_each(|item| members.item(facts, item));
    let Members { values, mut bodies } = members;
    for (key, value) in values {
        let is_namesake = facts.members.contains_key(&key)
            || (key.0.is_empty() && facts.ambiguous.contains(&key.1));
        if is_namesake {
            bodies.retain(|body| body.key != key);
        }
        let value = if is_namesake { Value::default() } else { value };
        facts.members.insert(key, value);
    }
    for _ in 0..MOST_INDIRECTIONS {
        bodies.retain(|body| {
            let found = Knowledge::infer(facts, &body.context, body.signature, body.block).body;
            let member = facts.members.entry(body.key.clone()).or_default();
            member.is_pure = found.is_pure;
            // `impl Iterator` hides from its callers only that it can be reversed.
            if let (Type::Iterator(_, iteration), Some(actual)) =
                (&mut member.ty, found.ty.iteration())
                && found.is_pure
            {
                (iteration.is_pure, iteration.is_inert) = (actual.is_pure, actual.is_inert);
            }
            !found.is_pure
        });
    }
}

impl<'a> Members<'a> {
    fn item(&mut self, facts: &Facts, item: &'a Item) {
        let free = Context::default();
        match item {
            Item::Fn(own) => self.function(facts, &free, &own.attrs, &own.sig, &own.block),
            Item::Const(own) => self.constant(facts, &free, &own.ident, &own.ty),
            Item::Static(own) => self.values.push((key(&free, &own.ident), Value::default())),
            Item::Impl(block) if block.trait_.is_none() => {
                let context = Context::inside(block, facts);
                if !matches!(context.owner, Type::Own(..)) {
                    return;
                }
                for member in &block.items {
                    match member {
                        ImplItem::Fn(own) => {
                            self.function(facts, &context, &own.attrs, &own.sig, &own.block);
                        }
                        ImplItem::Const(own) => self.constant(facts, &context, &own.ident, &own.ty),
                        _ => {}
                    }
                }
            }
            _ => {}
        }
    }

    fn constant(&mut self, facts: &Facts, context: &Context, ident: &syn::Ident, ty: &syn::Type) {
        let value = Value::pure(facts.resolve(ty, context));
        self.values.push((key(context, ident), value));
    }

    fn function(
        &mut self,
        facts: &Facts,
        context: &Context,
        attributes: &[Attribute],
        signature: &'a Signature,
        block: &'a Block,
    ) {
        let key = key(context, &signature.ident);
        let result = match &signature.output {
            _ if signature.asyncness.is_some() => Type::Unknown,
            ReturnType::Default => Type::Tuple(Vec::new()),
            ReturnType::Type(_, ty) => facts.resolve(ty, &context.with(&signature.generics)),
        };
        self.values.push((key.clone(), Value::impure(result)));
        if signature.asyncness.is_none() && attributes.iter().all(is_built_in) {
            self.bodies.push(Body {
                key,
                context: context.clone(),
                signature,
                block,
            });
        }
    }
}

fn key(context: &Context, ident: &syn::Ident) -> Key {
    match &context.owner {
        Type::Own(owner, _) => (owner.clone(), name(ident)),
        _ => (String::new(), name(ident)),
    }
}
