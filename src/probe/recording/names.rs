//! What the name of a call says before any type is known. A call that cannot be an effect gets no
//! hooks, which keeps the instrumented build quick.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::items::Index;
use crate::items::index::Kind;

/// On whatever they are called, these only compute.
#[rustfmt::skip]
const PURE: &[&str] = &[
    "abs", "abs_diff", "all", "and", "and_modify", "and_then", "any", "back", "binary_search",
    "by_ref", "bytes", "chain", "chars", "chunks", "clamp", "clone", "cloned", "cmp", "collect",
    "contains", "contains_key", "copied", "count", "dedup", "default", "div_ceil", "ends_with",
    "enumerate", "eq", "err", "expect", "filter", "filter_map", "find", "find_map", "first",
    "flat_map", "flatten", "fmt", "fold", "for_each", "from", "front", "fuse", "ge", "gt", "inspect",
    "inspect_err", "into", "iter", "iter_mut", "keys", "last", "le", "len", "lt", "map", "max",
    "max_by", "max_by_key", "min", "min_by", "min_by_key", "ne", "nth", "ok", "ok_or", "ok_or_else",
    "or", "or_default", "or_else", "or_insert", "or_insert_with", "partial_cmp", "partition",
    "partition_point", "peekable", "position", "pow", "product", "reduce", "retain", "rev",
    "rposition", "skip", "skip_while", "starts_with", "step_by", "sum", "take_while", "then",
    "then_some", "then_with", "transpose", "try_fold", "try_for_each", "try_from", "try_into", "unzip",
    "values", "values_mut", "windows", "xor", "zip",
];
const PURE_PREFIXES: [&str; 10] = [
    "as_",
    "checked_",
    "into_",
    "is_",
    "map_",
    "saturating_",
    "sort",
    "to_",
    "unwrap",
    "wrapping_",
];
/// Nothing in these parts of `std` leads outside.
#[rustfmt::skip]
const PLAIN_PATHS: &[&str] = &[
    "Arc", "BTreeMap", "BTreeSet", "BinaryHeap", "Box", "Cell", "Duration", "HashMap", "HashSet",
    "Instant", "Option", "Pin", "Rc", "RefCell", "Result", "String", "SystemTime", "Vec", "VecDeque",
    "array", "bool", "char", "cmp", "convert", "drop", "f32", "f64", "fmt", "hint", "i128", "i16",
    "i32", "i64", "i8", "isize", "iter", "mem", "poll_fn", "ptr", "size_of", "slice", "str", "u128",
    "u16", "u32", "u64", "u8", "usize",
];

pub struct Names<'a> {
    pub index: &'a Index,
    /// The names of all boundaries.
    pub methods: BTreeSet<String>,
}

impl Names<'_> {
    pub fn is_pure(&self, name: &str) -> bool {
        let is_listed = PURE.contains(&name) || PURE_PREFIXES.iter().any(|it| name.starts_with(it));
        is_listed && !self.methods.contains(name)
    }

    pub fn is_own(&self, name: &str) -> bool {
        self.index
            .declares(name, |it| matches!(it, Kind::Function { .. }))
    }

    /// Whether the path is of a constructor or a part of `std` that only holds data.
    pub fn is_plain(&self, path: &[String]) -> bool {
        let is_constructor = path
            .last()
            .is_none_or(|it| it.starts_with(char::is_uppercase));
        is_constructor
            || path
                .iter()
                .rev()
                .take(2)
                .any(|it| PLAIN_PATHS.contains(&it.as_str()))
    }

    /// Whether the path names the type whose function it calls.
    pub fn is_concrete(&self, path: &[String]) -> bool {
        let [before @ .., owner, _] = path else {
            return false;
        };
        // `C::Store::open` goes through a parameter.
        let is_in_module = before.iter().all(|it| it.starts_with(char::is_lowercase));
        let is_declared = self.index.declares(owner, |it| *it == Kind::Type);
        is_in_module && (is_declared || PLAIN_PATHS.contains(&owner.as_str()))
    }

    /// Names are not resolved, so it errs towards true.
    pub fn may_be_foreign(&self, path: &[String]) -> bool {
        let (Some(first), Some(last)) = (path.first(), path.last()) else {
            return true;
        };
        let is_local = |name: &str| {
            let is_declared = |kind: &Kind| {
                matches!(
                    kind,
                    Kind::Type | Kind::Module | Kind::Trait | Kind::Function { .. }
                )
            };
            ["crate", "self", "super", "Self"].contains(&name)
                || self.index.declares(name, is_declared)
        };
        let is_imported = |kind: &Kind| matches!(kind, Kind::Import(from) if from.first().is_some_and(|it| !is_local(it)));
        !is_local(first) || !self.is_own(last) || self.index.declares(first, is_imported)
    }

    /// Whether these tokens of a macro make a call that could be an effect.
    pub fn hides_calls(&self, tokens: &str) -> bool {
        static METHOD: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\.\s*(?:await\b|(\$?\w+)\s*\()").expect("it is valid"));
        METHOD
            .captures_iter(tokens)
            .any(|it| it.get(1).is_none_or(|name| !self.is_pure(name.as_str())))
    }

    pub fn is_macro_with_calls(&self, name: &str) -> bool {
        self.index.declares(
            name,
            |it| matches!(it, Kind::Macro(rules) if self.hides_calls(rules)),
        )
    }

    pub fn is_changing_static(&self, name: &str) -> bool {
        self.index
            .declares(name, |it| *it == Kind::Static { can_change: true })
    }
}
