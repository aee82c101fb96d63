//! The methods of the standard library that the rules know.

use super::facts::Facts;
use super::inference::Value;
use super::types::{Iteration, Type};

/// What the method's last argument receives, if that is a function. Several inputs are a tuple.
pub fn closure_input(receiver: &Type, method: &str) -> Option<Type> {
    let item = receiver.peeled().argument(0);
    match (receiver.peeled(), method) {
        (Type::Iterator(..) | Type::Std("Option", _), "filter" | "find")
        | (Type::Std("BTreeSet" | "HashSet" | "Vec" | "VecDeque", _), "retain") => {
            Some(item.reference())
        }
        (
            Type::Iterator(..),
            "all" | "any" | "filter_map" | "for_each" | "map" | "position" | "try_for_each",
        )
        | (Type::Std("Option", _), "and_then" | "is_none_or" | "is_some_and" | "map" | "map_or") => {
            Some(item)
        }
        (map @ Type::Std("BTreeMap" | "HashMap", _), "retain") => {
            Some(map.clone().reference().item())
        }
        (_, "then" | "unwrap_or_else") => Some(Type::Unknown),
        _ => None,
    }
}

/// The result of a call, which is pure if the method is. The value of a closure is its body's.
pub fn call(facts: &Facts, receiver: &Type, method: &str, arguments: &[Value]) -> Option<Value> {
    let own = receiver.peeled();
    let last = arguments
        .last()
        .map(|last| last.ty.clone())
        .unwrap_or_default();
    match (own, method) {
        (Type::Iterator(item, iteration), _) if !receiver.is_reference() => {
            let is_pure = arguments.iter().all(|argument| argument.is_pure);
            iterator(facts, item, *iteration, method, Value::new(last, is_pure))
        }
        (Type::Iterator(..), _) => None,
        (_, "clone") => {
            let ty = if receiver.is_reference() {
                receiver.dereferenced()
            } else {
                own.clone()
            };
            // A type that is not `Clone` would give the reference back, and fail a lint.
            let is_pure = matches!(ty, Type::Integer(_));
            Some(Value { ty, is_pure })
        }
        (_, "min" | "max") if arguments.len() == 1 && facts.is_ordered(receiver) => {
            Some(Value::pure(receiver.clone().or(last)))
        }
        (
            Type::Integer(_),
            "saturating_add" | "saturating_sub" | "wrapping_add" | "wrapping_sub" | "wrapping_mul",
        ) => Some(Value::pure(own.clone())),
        (Type::Integer(_), "checked_add" | "checked_sub" | "checked_mul") => {
            Some(Value::pure(own.clone().option()))
        }
        (Type::Std("bool", _), "then" | "then_some") => Some(Value::pure(last.option())),
        (Type::Std("Option", _), _) => option(own.argument(0), method, last),
        (Type::Std("Result", _), "is_ok" | "is_err") => Some(Value::pure(Type::BOOL)),
        (Type::Std("Result", _), "unwrap" | "expect") => Some(Value::impure(own.argument(0))),
        (Type::Std("String" | "str", _), "len") => Some(Value::pure(Type::usize())),
        (Type::Std("String" | "str", _), "is_empty") => Some(Value::pure(Type::BOOL)),
        _ if own.is_collection() => collection(facts, receiver, method, &last),
        _ => None,
    }
}

fn option(inner: Type, method: &str, last: Type) -> Option<Value> {
    Some(match method {
        "is_some" | "is_none" | "is_some_and" | "is_none_or" => Value::pure(Type::BOOL),
        "as_ref" => Value::pure(inner.reference().option()),
        "as_mut" => Value::impure(inner.reference().option()),
        "copied" => Value::pure(inner.dereferenced().option()),
        "cloned" => Value::impure(inner.dereferenced().option()),
        "filter" => Value::pure(inner.option()),
        "take" => Value::impure(inner.option()),
        "map" => Value::pure(last.option()),
        "and_then" | "map_or" => Value::pure(last),
        "ok_or" | "ok_or_else" => Value::impure(Type::Std("Result", vec![inner, Type::Unknown])),
        "unwrap_or" | "unwrap_or_else" => Value::pure(inner),
        "unwrap" | "expect" | "unwrap_or_default" => Value::impure(inner),
        _ => return None,
    })
}

fn collection(facts: &Facts, receiver: &Type, method: &str, last: &Type) -> Option<Value> {
    let own = receiver.peeled();
    let kind = own.std_name();
    let (key, value) = (own.argument(0), own.argument(1));
    let is_keyed = kind.ends_with("Map") || kind.ends_with("Set");
    let is_map = kind.ends_with("Map");
    let borrowed = own.clone().reference().item();
    let stored = if is_map { value.clone() } else { key.clone() };
    let walk = |item: Type, is_inert| {
        let is_reversible = !kind.starts_with("Hash");
        Type::Iterator(
            item.into(),
            Iteration {
                is_pure: is_inert,
                is_inert,
                is_reversible,
            },
        )
    };
    let search = |ty: Type| {
        // Another type of key goes through a `Borrow` impl, which can be anything.
        let is_pure = facts.is_searchable(&key, kind) && [&key, own].contains(&last.peeled());
        Value { ty, is_pure }
    };
    Some(match method {
        "len" => Value::pure(Type::usize()),
        "is_empty" => Value::pure(Type::BOOL),
        "contains" | "contains_key" | "is_disjoint" | "is_subset" => search(Type::BOOL),
        "get" if is_keyed => search(stored.reference().option()),
        "get" if matches!(last, Type::Integer(_)) => Value::pure(borrowed.option()),
        "get_mut" if is_map => Value::impure(stored.reference().option()),
        "first" | "last" | "front" | "back" | "first_key_value" | "last_key_value" => {
            Value::pure(borrowed.option())
        }
        "pop" | "pop_front" | "pop_back" | "pop_first" | "pop_last" => {
            Value::impure(own.item().option())
        }
        "insert" | "remove" if is_map => Value::impure(stored.option()),
        "insert" | "remove" if is_keyed => Value::impure(Type::BOOL),
        "drain" => Value::impure(Type::Iterator(own.item().into(), Iteration::default())),
        "as_slice" => Value::pure(Type::Slice(key.clone().into()).reference()),
        "to_vec" => Value::impure(Type::Std("Vec", vec![key.clone()])),
        "iter" => Value::pure(walk(borrowed, true)),
        "keys" => Value::pure(walk(key.clone().reference(), true)),
        "values" => Value::pure(walk(value.reference(), true)),
        "iter_mut" => Value::impure(walk(borrowed, true)),
        "values_mut" => Value::impure(walk(value.reference(), true)),
        // It panics on bounds that are out of order.
        "range" => Value::impure(walk(borrowed, true)),
        "into_iter" if !matches!(own, Type::Slice(_)) => {
            Value::impure(walk(receiver.item(), facts.is_inert(receiver)))
        }
        _ => return None,
    })
}

/// `argument` is the last one, and is pure if all are.
fn iterator(
    facts: &Facts,
    item: &Type,
    iteration: Iteration,
    method: &str,
    argument: Value,
) -> Option<Value> {
    let is_pure = iteration.is_pure && argument.is_pure;
    let adapted = |item: Type, stays_pure: bool, stays_reversible: bool| {
        let iteration = Iteration {
            is_pure: is_pure && stays_pure && facts.is_inert(&item),
            is_inert: iteration.is_inert && argument.is_pure,
            is_reversible: iteration.is_reversible && stays_reversible,
        };
        Value::pure(Type::Iterator(item.into(), iteration))
    };
    let opaque = |item: Type| Value::impure(Type::Iterator(item.into(), Iteration::default()));
    let consumed = |ty| Value { ty, is_pure };
    Some(match method {
        "filter" | "rev" => adapted(item.clone(), true, true),
        "copied" => adapted(item.dereferenced(), true, true),
        "cloned" => adapted(item.dereferenced(), false, true),
        "map" => adapted(argument.ty.clone(), true, true),
        "filter_map" => adapted(argument.ty.argument(0), true, true),
        "take" | "skip" => adapted(item.clone(), true, false),
        "enumerate" => adapted(Type::Tuple(vec![Type::usize(), item.clone()]), true, false),
        "chain" | "skip_while" | "step_by" | "take_while" => opaque(item.clone()),
        "flat_map" | "flatten" => opaque(Type::Unknown),
        "count" => consumed(Type::usize()),
        "any" | "all" => consumed(Type::BOOL),
        "position" => consumed(Type::usize().option()),
        "find" | "last" | "next" | "next_back" => consumed(item.clone().option()),
        "max" | "min" => Value::new(item.clone().option(), is_pure && facts.is_ordered(item)),
        _ => return None,
    })
}
