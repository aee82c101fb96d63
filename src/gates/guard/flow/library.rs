//! What the names of the standard library's functions say of a call.

use super::types::Type;
use super::value::Value;
use super::{Access, Call};

pub const ORDERINGS: &[&str] = &["Relaxed", "Acquire", "Release", "AcqRel", "SeqCst"];

/// These return their receiver in another form, with any guard that it owns.
#[rustfmt::skip]
const CONVERSIONS: &[&str] = &[
    "ok", "ok_or", "ok_or_else", "map_err", "inspect_err", "or", "or_else", "context",
    "with_context", "into_inner",
];
#[rustfmt::skip]
const UNWRAPS: &[&str] = &[
    "unwrap", "expect", "unwrap_or", "unwrap_or_else", "unwrap_or_default", "or_default",
    "or_insert", "or_insert_with",
];
/// Their result has the receiver's type.
#[rustfmt::skip]
const SAME: &[&str] = &[
    "clone", "to_owned", "to_vec", "as_ref", "as_mut", "as_slice", "as_mut_slice", "as_deref",
    "as_deref_mut", "deref", "deref_mut", "copied", "cloned", "rev", "filter", "skip", "take",
    "skip_while", "take_while", "peekable", "by_ref", "chain", "inspect", "step_by", "fuse",
    "make_contiguous", "and_modify", "abs_diff", "pow", "clamp",
];
#[rustfmt::skip]
const ITERATIONS: &[&str] = &[
    "iter", "iter_mut", "into_iter", "drain", "range", "range_mut", "difference", "union",
    "intersection", "symmetric_difference", "extract_if",
];
#[rustfmt::skip]
const LOOKUPS: &[&str] = &[
    "get", "get_mut", "first", "first_mut", "last", "last_mut", "front", "back", "next",
    "next_back", "nth", "peek", "find", "rfind", "entry", "max", "min", "max_by", "max_by_key",
    "min_by", "min_by_key", "pop", "pop_front", "pop_back", "reduce",
];
/// Their result is what their closure or their argument gives.
#[rustfmt::skip]
const MAPPINGS: &[&str] = &[
    "map", "and_then", "filter_map", "flat_map", "find_map", "map_while", "then", "then_some",
    "map_or", "map_or_else",
];
/// These run a closure once for each element.
#[rustfmt::skip]
const LOOPS: &[&str] = &[
    "for_each", "try_for_each", "fold", "try_fold", "rfold", "all", "any", "position", "rposition",
    "retain", "retain_mut", "partition", "partition_point", "scan", "filter_map", "flat_map",
    "find", "find_map", "from_fn", "successors", "repeat_with",
];
#[rustfmt::skip]
const OTHERS: &[&str] = &[
    "len", "count", "sum", "product", "collect", "enumerate", "zip", "unzip", "flatten", "keys",
    "values", "values_mut", "contains", "contains_key", "starts_with", "ends_with", "cmp",
    "partial_cmp", "eq", "ne", "lt", "le", "gt", "ge", "not", "and", "xor", "err", "into",
    "try_into", "transpose", "windows", "chunks", "chunks_exact", "concat", "chars", "bytes",
    "char_indices", "trim", "parse", "abs", "signum", "capacity", "reverse", "then_with", "once",
    "empty", "repeat", "identity", "size_of", "div_ceil", "rem_euclid", "midpoint", "ilog2",
    "first_key_value", "last_key_value", "cycle", "dedup", "dedup_by_key", "next_if",
];
#[rustfmt::skip]
const PREFIXES: &[&str] = &[
    "is_", "as_", "to_", "into_", "checked_", "saturating_", "wrapping_", "overflowing_", "sort",
    "split_at", "split_first", "split_last", "strip_", "binary_search", "select_nth", "count_ones",
    "count_zeros", "leading_", "trailing_",
];
/// Collections have these, and so have stores, channels, cells and atomics.
#[rustfmt::skip]
const COMMON_EFFECTS: &[&str] = &[
    "push", "push_back", "push_front", "push_str", "pop", "pop_front", "pop_back", "pop_first",
    "pop_last", "insert", "remove", "append", "extend", "extend_from_slice", "clear", "truncate",
    "drain", "retain", "split_off", "swap", "swap_remove", "replace", "resize", "reserve", "fill",
    "copy_from_slice", "set", "update", "send", "recv", "read", "write", "flush", "load", "store",
];

pub fn is_known(name: &str) -> bool {
    let lists = [
        CONVERSIONS,
        UNWRAPS,
        SAME,
        ITERATIONS,
        LOOKUPS,
        MAPPINGS,
        LOOPS,
        OTHERS,
    ];
    lists.iter().any(|it| it.contains(&name)) || PREFIXES.iter().any(|it| name.starts_with(it))
}

pub fn is_common_effect(name: &str) -> bool {
    COMMON_EFFECTS.contains(&name)
}

pub fn is_standard_module(name: &str) -> bool {
    matches!(name, "mem" | "cmp" | "iter" | "array" | "slice" | "convert")
}

pub fn is_constructor(name: &str) -> bool {
    matches!(
        name,
        "new" | "default" | "from" | "try_from" | "pin" | "with_capacity"
    ) || name.starts_with("from_")
}

pub fn is_atomic(call: &Call) -> bool {
    call.arguments.iter().any(|it| {
        it.ty.name == "Ordering" && { it.names.iter().any(|name| ORDERINGS.contains(&&**name)) }
    })
}

/// What a method of this name locks. With a buffer, `read` and `write` are I/O.
pub fn guard(name: &str, arguments: usize) -> Option<Access> {
    let words = name.split('_');
    let is_manner = |word: &&str| {
        matches!(
            *word,
            "try" | "blocking" | "owned" | "arc" | "for" | "until" | "many" | "recursive"
        )
    };
    let is_timed = name.ends_with("_for") || name.ends_with("_until");
    match Vec::from_iter(words.filter(|it| !is_manner(it)))[..] {
        ["acquire"] => Some(Access::Exclusive),
        _ if arguments > usize::from(is_timed) => None,
        ["lock" | "write"] | ["upgradable", "read"] => Some(Access::Exclusive),
        ["read"] => Some(Access::Shared),
        ["borrow"] | ["borrow", "mut"] => Some(Access::Borrowed),
        _ => None,
    }
}

/// Whether `call` may run its closure more than once.
pub fn repeats(call: &Call) -> bool {
    let is_iterator = |it: &Value| it.ty.name == Type::ITERATOR;
    LOOPS.contains(&&*call.name) || call.receiver.as_ref().is_some_and(is_iterator)
}

/// The value of `call`, whose closures give `returned`. A constructor makes a `constructed`.
pub fn result(call: &Call, returned: Value, constructed: Type) -> Value {
    let plain = call.arguments.iter().filter(|it| it.code().is_none());
    let given = plain.cloned().fold(Value::default(), Value::or);
    let Some(receiver) = &call.receiver else {
        return construct(given, constructed);
    };
    let (name, ty) = (&&*call.name, &receiver.ty);
    let iterator = |item| receiver.part("", Type::new(Type::ITERATOR, [item]));
    match *name {
        "unwrap_or" | "or" => receiver.clone().unwrapped().or(given),
        "unwrap_or_else" => receiver.clone().unwrapped().or(returned),
        _ if UNWRAPS.contains(name) => receiver.clone().unwrapped(),
        _ if CONVERSIONS.contains(name) => receiver.clone(),
        "chain" => receiver.part("", ty.clone()).or(given),
        "max" | "min" if !call.arguments.is_empty() => receiver.part("", ty.clone()),
        _ if SAME.contains(name) => receiver.part("", ty.clone()),
        _ if ITERATIONS.contains(name) => iterator(ty.element()),
        "keys" | "into_keys" => iterator(ty.argument(0)),
        "values" | "values_mut" | "into_values" => iterator(ty.argument(1)),
        "flatten" if !ty.is_optional() => iterator(ty.element().element()),
        "enumerate" => iterator(Type::new(Type::TUPLE, [Type::plain("usize"), ty.element()])),
        "zip" => iterator(Type::new(Type::TUPLE, [ty.element(), given.ty.element()])).or(given),
        _ if LOOKUPS.contains(name) => receiver.part("", Type::new("Option", [ty.stored()])),
        "collect" => receiver.part("", Type::new("", [ty.element()])),
        "sum" | "product" => Value::of(ty.element()),
        "len" | "count" => Value::of(Type::plain("usize")),
        "then_some" => Value::of(Type::new("Option", [given.ty.clone()])).or(given),
        "map_or" | "map_or_else" => returned.or(given),
        "and_then" | "find_map" => returned,
        "filter_map" | "flat_map" | "map_while" => {
            returned.part("", Type::new(Type::ITERATOR, [returned.ty.element()]))
        }
        _ if MAPPINGS.contains(name) => {
            let kind = if *name == "then" { "Option" } else { &ty.name };
            let ty = Type::new(kind, [returned.ty.clone()]);
            Value { ty, ..returned }
        }
        _ => receiver.part("", Type::default()),
    }
}

fn construct(given: Value, constructed: Type) -> Value {
    match &*constructed.name {
        // `mem::take`, `cmp::max`, `Arc::new` and the like give what they are given.
        "" | "Arc" | "Rc" | "Box" | "Pin" | "Mutex" | "RwLock" | "RefCell" => given,
        _ => Value::of(constructed.or(Type::new("", [given.ty.element()]))),
    }
}
