//! Searches and sorts whose treatment of equal elements the standard library does not promise. They
//! agree with the reference today, and may split a cluster at the next toolchain.

use std::collections::BTreeSet;

use super::flow::{Call, Flow, Names, Type, Value};
use crate::domain::{Gate, Verdict};
use crate::items::index::{Declaration, Kind};
use crate::items::{Candidate, Function, Inventory};
use crate::syntax::text::{self, Token};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Family {
    Search,
    Sort,
    Selection,
    Heap,
}

/// These words leave a key the whole element, and a comparison its own order or the reverse.
const NEUTRAL: &[&str] = &[
    "&",
    "*",
    "(",
    ")",
    "{",
    "}",
    ".",
    "::",
    "std",
    "core",
    "cmp",
    "total_cmp",
    "Ord",
    "Reverse",
    "reverse",
    "clone",
];
const COPYING: &[&str] = &[
    "to_vec",
    "to_owned",
    "clone",
    "collect",
    "from",
    "from_iter",
    "vec",
];

pub fn judge(inventory: &Inventory, candidate: Candidate, old: &Flow, new: &Flow) -> Verdict {
    let relied_on = reliances(inventory, &candidate.item.function, old);
    for (family, call) in reliances(inventory, candidate.function, new) {
        let theirs = relied_on.iter().filter(|it| it.0 == family);
        let places: Names = theirs.flat_map(|it| it.1.places()).collect();
        if !call.places().is_subset(&places) {
            let reason = format!(
                "it adds a `{}`, whose treatment of equal elements is unspecified",
                call.name
            );
            return Err(Gate::Guard.reject(reason).with_detail(family.advice()));
        }
    }
    Ok(())
}

/// Whether a closure gives the whole element as its key, or compares whole elements.
pub fn is_natural_order(closure: &Value) -> bool {
    let Some([parameters, body]) = closure.closure() else {
        return (closure.names.iter()).any(|it| it == "cmp" || it == "total_cmp");
    };
    // Between two names, `*` and `&` are arithmetic. Commas are gone, so `(*a, *b)` counts as such.
    let is_arithmetic = |pair: &[String]| {
        matches!(&*pair[1], "*" | "&") && !matches!(&*pair[0], "(" | "{" | "*" | "&")
    };
    let names = |mut words: Vec<String>| {
        words.retain(|it| !NEUTRAL.contains(&&**it));
        words.sort();
        words
    };
    !body.windows(2).any(is_arithmetic) && names(parameters) == names(body)
}

impl Family {
    fn of(call: &Call) -> Option<Self> {
        let is_heap = call.receiver.as_ref().is_some_and(|it| it.ty.is_heap());
        match &*call.name {
            name if name.starts_with("binary_search") => Some(Self::Search),
            name if name.starts_with("sort_unstable") => Some(Self::Sort),
            name if name.starts_with("select_nth_unstable") => Some(Self::Selection),
            "pop" | "peek" | "peek_mut" | "into_sorted_vec" if is_heap => Some(Self::Heap),
            _ => None,
        }
    }

    fn advice(self) -> &'static str {
        match self {
            Self::Search => "Use `partition_point`, which finds the first of several.",
            Self::Sort | Self::Heap => "Use a stable sort.",
            Self::Selection => "Sort, or select from a copy and read only the selected element.",
        }
    }
}

/// The calls of `function` in which ties can matter.
fn reliances<'a>(
    inventory: &Inventory,
    function: &Function,
    flow: &'a Flow,
) -> Vec<(Family, &'a Call)> {
    let are_ties_identical = |call: &Call| {
        let element = call.receiver.as_ref().map(|it| it.ty.argument(0));
        (!call.name.contains("_by") || call.arguments.last().is_some_and(is_natural_order))
            && !may_tie(inventory, function, &element.unwrap_or_default())
    };
    let reliance = |(at, _, call): (usize, _, &'a Call)| {
        let family = Family::of(call)?;
        let is_harmless = match family {
            Family::Search => flow.is_only_asked(at, &["is_ok", "is_err", "err", "unwrap_err"]),
            Family::Sort | Family::Heap => are_ties_identical(call),
            Family::Selection => are_ties_identical(call) && reads_only_the_selected(function),
        };
        (!is_harmless).then_some((family, call))
    };
    flow.calls().filter_map(reliance).collect()
}

/// Whether two values may be equal in their order, and still differ. A written order may ignore a
/// field, where a derived one does not. That of a type parameter or another crate's type is unseen.
fn may_tie(inventory: &Inventory, function: &Function, element: &Type) -> bool {
    let index = inventory.index();
    element.names().into_iter().any(|name| match name {
        "" => {
            writes_order(function.body())
                || index.all().iter().any(|it| is_written_order(inventory, it))
        }
        _ if index.declares(name, |it| *it == Kind::Type) => holds_written_order(inventory, name),
        _ => !Type::plain(name).is_data(),
    })
}

/// Whether the type, or one that it holds at any depth, has a written order.
fn holds_written_order(inventory: &Inventory, ty: &str) -> bool {
    let (mut seen, mut pending) = (BTreeSet::from([ty]), vec![ty]);
    while let Some(name) = pending.pop() {
        for declaration in inventory.index().named(name) {
            if is_written_order(inventory, declaration) {
                return true;
            }
            if let (Kind::Type | Kind::Alias(_), Some(site)) =
                (&declaration.kind, &declaration.site)
            {
                let code = inventory.text(&declaration.file).get(site.range.clone());
                let words = text::tokens(code.unwrap_or_default()).into_iter();
                pending.extend(words.map(|it| it.text).filter(|it| seen.insert(it)));
            }
        }
    }
    false
}

fn is_written_order(inventory: &Inventory, declaration: &Declaration) -> bool {
    let header = || {
        let site = declaration.site.as_ref().filter(|it| !it.is_test)?;
        (inventory.text(&declaration.file)).get(site.range.start..site.body.as_ref()?.start)
    };
    declaration.kind == Kind::Impl && header().is_some_and(writes_order)
}

/// A sort calls `lt`, so a written `PartialOrd` counts too.
fn writes_order(code: &str) -> bool {
    let tokens = text::tokens(code);
    (tokens.windows(2)).any(|it| matches!(it[0].text, "Ord" | "PartialOrd") && it[1].text == "for")
}

/// A selection leaves the other elements in no particular order, so it must work on a copy of
/// which nothing else is read.
fn reads_only_the_selected(function: &Function) -> bool {
    let tokens = text::tokens(function.body());
    let words = Vec::from_iter(tokens.iter().map(|it| it.text));
    let mut selections = (0..words.len())
        .filter(|&at| words[at].starts_with("select_nth_unstable"))
        .peekable();
    selections.peek().is_some()
        && selections.all(|at| {
            let Some(arguments) = text::statement(&tokens[at + 1..]).next() else {
                return false;
            };
            let (before, after) = (&words[..at], &words[at + 1 + arguments.len()..]);
            let drops_the_sides = matches!(after, [".", "1", ..])
                || matches!((before, after), ([.., ";" | "{" | "}", _, "."], [";", ..]))
                || matches!(before, [.., "(", "_", ",", _, ",", "_", ")", "=", _, "."])
                || matches!(
                    before,
                    [.., "(", "_", ",", "&", "mut", _, ",", "_", ")", "=", _, "."]
                );
            drops_the_sides
                && match before {
                    [.., copy, "(", ")", "."] => COPYING.contains(copy),
                    [earlier @ .., previous, variable, "."] if *previous != "." => {
                        is_copy(variable, earlier) && is_only_indexed(variable, arguments, after)
                    }
                    _ => false,
                }
        })
}

fn is_copy(variable: &str, earlier: &[&str]) -> bool {
    let declaration = earlier
        .windows(3)
        .rposition(|it| it == ["let", "mut", variable]);
    declaration.is_some_and(|at| {
        let mut statement = earlier[at..].iter().take_while(|it| **it != ";");
        statement.any(|it| COPYING.contains(it))
    })
}

/// Whether `later` reads of `variable` only its length, and the index that `arguments` start with.
fn is_only_indexed(variable: &str, arguments: &[Token], later: &[&str]) -> bool {
    let inner = arguments.get(1..arguments.len() - 1).unwrap_or_default();
    let index = Vec::from_iter(inner.iter().map(|it| it.text).take_while(|it| *it != ","));
    (0..later.len())
        .filter(|&at| later[at] == variable)
        .all(|at| match &later[at + 1..] {
            [".", "len", ..] => true,
            ["[", rest @ ..] | [".", "get", "(", rest @ ..] => {
                matches!(rest.strip_prefix(&index[..]), Some(["]" | ")", ..]))
            }
            _ => false,
        })
}
