//! Searches and sorts whose treatment of equal elements the standard library does not promise. They
//! agree with the reference today, and may split a cluster at the next toolchain.

use super::flow::{Call, Flow, Names, Value};
use crate::domain::{Gate, Verdict};
use crate::items::index::Kind;
use crate::items::{Function, Inventory};
use crate::syntax::text::{self, Token};

/// Each family of methods, with what to use in its place.
const FAMILIES: &[(&str, &str)] = &[
    (
        "binary_search",
        "Use `partition_point`, which finds the first of several.",
    ),
    ("sort_unstable", "Use a stable sort."),
    (
        "select_nth_unstable",
        "Sort, or select from a copy and read only the selected element.",
    ),
];

/// These words leave a key the whole element, and a comparison its own order or the reverse.
const NEUTRAL: &[&str] = &[
    "&", "*", "(", ")", "{", "}", ".", "::", "std", "core", "cmp", "Ord", "Reverse", "reverse",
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

pub fn judge(
    inventory: &Inventory,
    function: &Function,
    reference: &Flow,
    candidate: &Flow,
) -> Verdict {
    for (family, advice) in FAMILIES {
        let is_member = |it: &(usize, _, &Call)| it.2.name.starts_with(family);
        let theirs = reference.calls().filter(is_member);
        let theirs = theirs.filter(|it| !is_harmless(inventory, None, reference, it.0, it.2));
        let relied_on: Names = theirs.flat_map(|it| it.2.places()).collect();
        for (at, _, call) in candidate.calls().filter(is_member) {
            if !call.places().is_subset(&relied_on)
                && !is_harmless(inventory, Some(function), candidate, at, call)
            {
                let reason = format!(
                    "it adds a `{}`, whose treatment of equal elements is unspecified",
                    call.name
                );
                return Err(Gate::Guard.reject(reason).with_detail(*advice));
            }
        }
    }
    Ok(())
}

/// A selection is taken to be harmless only with the `function` that shows how it is used.
fn is_harmless(
    inventory: &Inventory,
    function: Option<&Function>,
    flow: &Flow,
    at: usize,
    call: &Call,
) -> bool {
    if call.name.starts_with("binary_search") {
        return flow.is_only_asked(at, &["is_ok", "is_err"]);
    }
    let is_keyed = call.name.contains("_by");
    let mut types = call.receiver.iter().flat_map(|it| it.ty.names());
    let are_ties_identical = (!is_keyed || call.arguments.last().is_some_and(is_natural_order))
        && !types.any(|it| has_own_order(inventory, it));
    are_ties_identical
        && (call.name.starts_with("sort") || function.is_some_and(reads_only_the_selected))
}

/// Whether a closure gives the whole element as its key, or compares whole elements.
fn is_natural_order(closure: &Value) -> bool {
    closure.closure().is_some_and(|parts| {
        let [parameters, body] = parts.map(|mut words| {
            words.retain(|it| !NEUTRAL.contains(&&**it));
            words.sort();
            words
        });
        parameters == body
    })
}

/// A written `Ord` may ignore a field, where a derived one does not.
fn has_own_order(inventory: &Inventory, ty: &str) -> bool {
    let blocks = inventory
        .index()
        .named(ty)
        .filter(|it| it.kind == Kind::Impl);
    let mut headers = blocks.filter_map(|it| {
        let site = it.site.as_ref()?;
        inventory
            .text(&it.file)
            .get(site.range.start..site.body.as_ref()?.start)
    });
    headers.any(|it| {
        text::tokens(it)
            .windows(2)
            .any(|it| it[0].text == "Ord" && it[1].text == "for")
    })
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
