//! Iteration over a hash table, whose order differs from one process to the next, or over a heap,
//! whose order may differ at the next toolchain.

use std::ops::Range;

use super::flow::{Action, Call, Flow, Names, Step, Type, Value};
use super::ties::is_natural_order;
use crate::domain::{Gate, Verdict};

#[rustfmt::skip]
const ITERATIONS: &[&str] = &[
    "iter", "iter_mut", "into_iter", "keys", "values", "values_mut", "into_keys", "into_values",
    "drain", "difference", "union", "intersection", "symmetric_difference", "extract_if", "into_vec",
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
/// In code that runs for each element, these calls record the order of the turns.
#[rustfmt::skip]
const SEQUENTIAL: &[&str] = &[
    "push", "push_back", "push_front", "push_str", "extend", "extend_from_slice", "append", "write",
    "writeln", "get_or_insert", "get_or_insert_with", "replace", "pop", "pop_front", "pop_back",
];
/// In the body of a loop, these let the first turn decide.
const FIRST_WINS: &[&str] = &["?", "await", "or_insert", "or_insert_with", "next"];

/// A longer chain of calls is not followed.
const MOST_CALLS: usize = 64;

pub fn judge(reference: &Flow, candidate: &Flow) -> Verdict {
    let relied_on = shown(reference);
    shown(candidate)
        .difference(&relied_on)
        .next()
        .map_or(Ok(()), |table| {
            let reason = format!(
                "it may depend on the order of the hash table or heap `{table}`, and the reference does not"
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
        let is_table = |it: &&Value| it.ty.is_hashed() || it.ty.is_heap();
        let mut trail = Trail {
            flow,
            calls_left: MOST_CALLS,
            is_rekeyed: false,
        };
        let table = match &step.action {
            Action::For { over, .. } => {
                (Some(&**over).filter(is_table)).filter(|_| !trail.hides_order(at, step))
            }
            Action::Call(call) if TAKERS.contains(&method(call)) => {
                (call.arguments.iter().find(is_table)).filter(|_| !trail.hides_order(at, step))
            }
            Action::Call(call) if ITERATIONS.contains(&method(call)) => {
                (call.receiver.as_ref().filter(is_table)).filter(|_| !trail.ends_unordered(at))
            }
            Action::Call(call) if method(call) == "retain" => {
                (call.receiver.as_ref().filter(is_table)).filter(|_| records_turns(call))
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

/// Follows the elements of one table from call to call.
struct Trail<'a> {
    flow: &'a Flow,
    calls_left: usize,
    /// They have other keys by now. Where two have the same, a map keeps the one that came last.
    is_rekeyed: bool,
}

impl Trail<'_> {
    /// Whether the elements that the step at `source` returns end where their order is lost.
    fn ends_unordered(&mut self, source: usize) -> bool {
        let (flow, mut is_consumed) = (self.flow, false);
        for (at, step) in flow.consumers(source) {
            match step.call() {
                Some(call) if sorts_whole_elements(call) => return !flow.escapes(source, at),
                Some(call) if QUESTIONS.contains(&method(call)) => {}
                _ if self.hides_order(at, step) => {}
                _ => return false,
            }
            is_consumed = true;
        }
        is_consumed && !flow.escapes(source, usize::MAX)
    }

    /// Whether `step` does the same with elements in any order.
    fn hides_order(&mut self, at: usize, step: &Step) -> bool {
        let Some(left) = self.calls_left.checked_sub(1) else {
            return false;
        };
        self.calls_left = left;
        let call = match &step.action {
            Action::Call(call) if !records_turns(call) => call,
            Action::For {
                pattern, body, end, ..
            } => return self.is_blind_loop(at..*end, pattern, body),
            _ => return false,
        };
        let mut closures = call.arguments.iter().filter_map(Value::closure);
        let forgets = |ty: &Type| ty.is_keyed() && !(self.is_rekeyed && ty.is_map());
        match method(call) {
            "collect" | "from_iter" if call.result.is_keyed() => forgets(&call.result),
            "extend" => call.receiver.as_ref().is_some_and(|it| forgets(&it.ty)),
            "sum" | "product" => !matches!(&*call.result.name, "f32" | "f64"),
            "find" | "find_map" | "position" | "next" => {
                self.flow.is_only_asked(at, &["is_some", "is_none"])
            }
            "for_each" => {
                let first = call.receiver.as_ref().and_then(|it| it.source);
                let steps = first.unwrap_or(0)..at;
                closures.any(|[pattern, body]| self.is_blind_loop(steps.clone(), &pattern, &body))
            }
            name if ADAPTERS.contains(&name) => {
                self.is_rekeyed |= name.ends_with("map")
                    && !closures.any(|[pattern, body]| starts_with_key(&body, &pattern));
                self.ends_unordered(at)
            }
            name => ORDER_BLIND.contains(&name),
        }
    }

    fn is_blind_loop(&self, steps: Range<usize>, pattern: &[String], body: &[String]) -> bool {
        let inside = self.flow.calls().filter(|it| steps.contains(&it.0));
        let inside = Vec::from_iter(inside.map(|it| it.2));
        // With two arguments it puts an element into a list, or may overwrite one in a map.
        let places = |it: &&Call| it.name == "insert" && it.arguments.len() == 2;
        let mut insertions = (0..body.len()).filter(|&at| body[at] == "insert");
        let keeps_keys =
            !self.is_rekeyed && insertions.all(|at| starts_with_key(&body[at + 1..], pattern));
        // A collection that outlives the call would be left with some of the turns.
        let changes_state = |it: &&Call| {
            matches!(&*it.name, "insert" | "remove")
                && it.receiver.as_ref().is_some_and(|it| !it.names.is_empty())
        };
        turns_commute(body)
            && !(body.iter().any(|it| it == "return") && inside.iter().any(changes_state))
            && !inside.iter().any(|it| it.may_be_effect)
            && (keeps_keys || !inside.iter().any(places))
    }
}

/// A sort by a part would leave the elements with equal parts in the table's order.
fn sorts_whole_elements(call: &Call) -> bool {
    method(call).starts_with("sort") && call.arguments.iter().all(is_natural_order)
}

fn records_turns(call: &Call) -> bool {
    let closures = call.arguments.iter().filter_map(Value::closure);
    let mut words = closures.flat_map(|[_, body]| body);
    words.any(|it| SEQUENTIAL.contains(&&*it))
}

/// Whether the tuple or the arguments that `words` start with start with the first name in `pattern`.
fn starts_with_key(words: &[String], pattern: &[String]) -> bool {
    let is_filler = |it: &&str| matches!(*it, "(" | "{" | "&" | "*" | "Some");
    let key = pattern.iter().map(String::as_str).find(|it| !is_filler(it));
    let mut words = words.iter().map(String::as_str).skip_while(is_filler);
    words.next() == key
        && match words.next() {
            Some(".") => matches!(words.next(), Some("clone" | "to_owned")),
            next => !matches!(next, Some("%" | "/" | ">" | "as")),
        }
}

/// Whether the body of a loop only counts, fills sets, sets flags and keeps extremes.
fn turns_commute(body: &[String]) -> bool {
    let words = Vec::from_iter(body.iter().map(String::as_str));
    let mut is_in_let = false;
    let has = |wanted: &[&str]| words.windows(wanted.len()).any(|it| it == wanted);
    // The last turn decides a flag that is both set and cleared.
    let is_toggled = |it: &[&str]| it[1..] == ["=", "true"] && has(&[it[0], "=", "false"]);
    if words.windows(3).any(is_toggled) {
        return false;
    }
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
        (_, [word, ..]) => !SEQUENTIAL.contains(word) && !FIRST_WINS.contains(word),
        (_, []) => true,
    })
}

/// The name without the type before it.
fn method(call: &Call) -> &str {
    call.name.rsplit("::").next().unwrap_or_default()
}
