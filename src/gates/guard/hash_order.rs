//! Iteration over a hash table, whose order differs from one process to the next.

use super::flow::{Action, Call, Flow, Names, Step, Value};
use crate::domain::{Gate, Verdict};

#[rustfmt::skip]
const ITERATIONS: &[&str] = &[
    "iter", "iter_mut", "into_iter", "keys", "values", "values_mut", "into_keys", "into_values",
    "drain", "difference", "union", "intersection", "symmetric_difference", "extract_if",
];
/// These iterate over an argument.
const TAKERS: &[&str] = &["extend", "from_iter", "chain", "zip"];
/// These hand the order on.
#[rustfmt::skip]
const ADAPTERS: &[&str] = &[
    "iter", "into_iter", "map", "filter", "filter_map", "flat_map", "flatten", "copied", "cloned",
    "chain", "collect", "from_iter",
];
const ORDER_BLIND: &[&str] = &["count", "min", "max", "all", "any"];
/// These neither show the order nor end it.
const QUESTIONS: &[&str] = &["len", "is_empty", "contains"];
/// In the body of a loop, these words show the order of its turns.
#[rustfmt::skip]
const SEQUENTIAL: &[&str] = &[
    "?", "await", "push", "push_back", "push_front", "push_str", "extend", "extend_from_slice",
    "append", "write", "writeln", "get_or_insert", "or_insert", "replace", "next", "pop",
];

/// A longer chain of calls is not followed.
const MOST_CALLS: usize = 64;

pub fn judge(reference: &Flow, candidate: &Flow) -> Verdict {
    let relied_on = shown(reference);
    shown(candidate)
        .difference(&relied_on)
        .next()
        .map_or(Ok(()), |table| {
            let reason = format!(
                "it may depend on the order of the hash table `{table}`, and the reference does not"
            );
            Err(Gate::Guard
                .reject(reason)
                .with_detail("Use a `BTreeMap` or a `BTreeSet`, or sort what you take out."))
        })
}

/// The tables whose order may show in what the function does.
fn shown(flow: &Flow) -> Names {
    let mut names = Names::new();
    for (at, step) in flow.steps() {
        let is_hashed = |it: &&Value| it.ty.is_hashed();
        let mut calls_left = MOST_CALLS;
        let mut is_shown = |_: &&Value| !hides_order(flow, at, step, &mut calls_left);
        let table = match &step.action {
            Action::For { over, .. } => Some(&**over).filter(is_hashed).filter(&mut is_shown),
            Action::Call(call) if TAKERS.contains(&method(call)) => {
                call.arguments.iter().find(is_hashed).filter(&mut is_shown)
            }
            Action::Call(call) if ITERATIONS.contains(&method(call)) => {
                let table = call.receiver.as_ref().filter(is_hashed);
                table.filter(|_| !ends_unordered(flow, at, &mut calls_left))
            }
            _ => None,
        };
        if let Some(table) = table {
            names.extend(table.names.iter().cloned());
            names.extend(table.names.is_empty().then(|| table.ty.name.clone()));
        }
    }
    names
}

/// Whether the elements that the step at `source` returns end where their order is lost.
fn ends_unordered(flow: &Flow, source: usize, calls_left: &mut usize) -> bool {
    let mut is_consumed = false;
    for (at, step) in flow.consumers(source) {
        match step.call() {
            // Elements with equal keys would stay in hash order.
            Some(call) if matches!(method(call), "sort" | "sort_unstable") => return true,
            Some(call) if QUESTIONS.contains(&method(call)) => {}
            _ if hides_order(flow, at, step, calls_left) => is_consumed = true,
            _ => return false,
        }
    }
    is_consumed
}

/// Whether `step` does the same with elements in any order.
fn hides_order(flow: &Flow, at: usize, step: &Step, calls_left: &mut usize) -> bool {
    let Some(left) = calls_left.checked_sub(1) else {
        return false;
    };
    *calls_left = left;
    let call = match &step.action {
        Action::Call(call) => call,
        Action::For { body, end, .. } => {
            let mut inside = flow.calls().filter(|it| (at..*end).contains(&it.0));
            return turns_commute(body) && !inside.any(|it| it.2.may_be_effect);
        }
        _ => return false,
    };
    match method(call) {
        "collect" | "from_iter" if call.result.is_keyed() => true,
        "extend" => call.receiver.as_ref().is_some_and(|it| it.ty.is_keyed()),
        "sum" | "product" => !matches!(&*call.result.name, "f32" | "f64"),
        "find" | "position" | "next" => flow.is_only_asked(at, &["is_some", "is_none"]),
        "for_each" => {
            (call.arguments.iter().filter_map(Value::closure)).any(|[_, body]| turns_commute(&body))
        }
        name if ADAPTERS.contains(&name) => ends_unordered(flow, at, calls_left),
        name => ORDER_BLIND.contains(&name),
    }
}

/// Whether the body of a loop only counts, fills sets, sets flags and keeps extremes.
fn turns_commute(body: &[String]) -> bool {
    let words = Vec::from_iter(body.iter().map(String::as_str));
    let mut is_in_let = false;
    (0..words.len()).all(|at| match (&words[..at], &words[at..]) {
        (_, ["let", ..]) => {
            is_in_let = true;
            true
        }
        (_, ["=", ..]) if std::mem::take(&mut is_in_let) => true,
        (_, ["=" | "return", "true" | "false", ..] | ["return", "None" | "}", ..]) => true,
        ([.., target], ["=", source, ".", "max" | "min", ..]) => target == source,
        (_, ["=" | "return", ..]) => false,
        // What was gathered before the loop is left depends on the order.
        (_, ["break", ..]) => !words
            .iter()
            .any(|it| matches!(*it, "+=" | "insert" | "remove" | "max" | "min")),
        (_, [word, ..]) => !SEQUENTIAL.contains(word),
        (_, []) => true,
    })
}

/// The name without the type before it.
fn method(call: &Call) -> &str {
    call.name.rsplit("::").next().unwrap_or_default()
}
