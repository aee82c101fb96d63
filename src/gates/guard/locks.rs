//! Locks. A test without contention shows no deadlock, and no gap between critical sections.

use std::collections::BTreeSet;

use super::flow::{Access, Action, Call, Flow, Names, Step};

/// A lock, and something that happens while it is held.
type Pairs = BTreeSet<(String, String)>;

/// These give up where their namesakes wait, as does each `try_` form of a lock.
const IMPATIENT: &[&str] = &[
    "try_send",
    "try_recv",
    "try_upgrade",
    "is_locked",
    "now_or_never",
];

pub fn compare(reference: &Flow, candidate: &Flow) -> Result<(), String> {
    for (.., call) in candidate.calls().filter(|it| gives_up(it.2)) {
        // The ends of a channel are often local, and so have no path to go by.
        let is_same = |it: &Call| {
            it.name == call.name && (it.guard.is_none() || it.places() == call.places())
        };
        if candidate.most_calls(is_same) > reference.most_calls(is_same) {
            return Err(format!(
                "it adds a `{}`, which gives up under contention",
                call.name
            ));
        }
    }
    let calls = reference.calls().chain(candidate.calls()).map(|it| it.2);
    for place in Names::from_iter(calls.filter(|it| is_lock(it)).flat_map(Call::places)) {
        keeps_sections(reference, candidate, &place)?;
    }
    let [old, new] = [reference, candidate].map(|it| pairs(it, is_lock, locked));
    if let Some((outer, inner)) = new.difference(&old).next() {
        return Err(format!(
            "it locks `{inner}` while it holds `{outer}`, and the reference does not"
        ));
    }
    if let Some((outer, inner)) = old.difference(&new).next() {
        return Err(format!(
            "it no longer holds `{outer}` while it locks `{inner}`"
        ));
    }
    let [old, new] = [reference, candidate].map(|it| pairs(it, |_| true, awaited));
    if let Some((lock, future)) = new.difference(&old).next() {
        return Err(format!(
            "it holds `{lock}` while it awaits `{future}`, and the reference does not"
        ));
    }
    let (covered, bare) = (pairs(reference, is_lock, outward), |flow, it| {
        is_bare(flow, it)
    });
    let uncovered = covered
        .iter()
        .find(|it| bare(candidate, it) && !bare(reference, it));
    uncovered.map_or(Ok(()), |(lock, call)| {
        Err(format!("it no longer holds `{lock}` during `{call}`"))
    })
}

fn keeps_sections(reference: &Flow, candidate: &Flow, place: &str) -> Result<(), String> {
    let takes = |it: &Call| is_lock(it) && it.places().contains(place);
    let excludes = |it: &Call| takes(it) && it.guard == Some(Access::Exclusive);
    let [old, new] = [reference, candidate].map(|it| it.most_calls(takes));
    Err(if old == 0 {
        format!("it locks `{place}`, and the reference does not")
    } else if new > old {
        format!(
            "it locks `{place}` more often than the reference, so another thread can come between"
        )
    } else if new == 0 {
        format!("it no longer locks `{place}`")
    } else if candidate.most_calls(excludes) == 0 && reference.most_calls(excludes) > 0 {
        format!("it shares the lock `{place}`, which the reference holds alone")
    } else {
        return Ok(());
    })
}

fn is_lock(call: &Call) -> bool {
    matches!(call.guard, Some(Access::Exclusive | Access::Shared))
}

fn gives_up(call: &Call) -> bool {
    call.guard.is_some() && call.name.starts_with("try_") || IMPATIENT.contains(&&*call.name)
}

fn pairs(flow: &Flow, counts: fn(&Call) -> bool, labels: fn(&Step) -> Names) -> Pairs {
    let mut pairs = Pairs::new();
    for (_, step) in flow.steps() {
        for lock in flow
            .held_at(step)
            .filter(|it| counts(it))
            .flat_map(Call::places)
        {
            pairs.extend(labels(step).into_iter().map(|it| (lock.clone(), it)));
        }
    }
    pairs
}

/// Whether `label` happens anywhere without `lock`.
fn is_bare(flow: &Flow, (lock, label): &(String, String)) -> bool {
    flow.steps().any(|(_, step)| {
        outward(step).contains(label) && !flow.held_at(step).any(|it| it.places().contains(lock))
    })
}

fn locked(step: &Step) -> Names {
    let call = step.call().filter(|it| is_lock(it));
    call.map(Call::places).unwrap_or_default()
}

fn awaited(step: &Step) -> Names {
    match &step.action {
        Action::Await(labels) => labels.clone(),
        _ => Names::new(),
    }
}

/// The labels of an await, or of a call that may be an effect.
fn outward(step: &Step) -> Names {
    match step.call() {
        Some(call) if call.may_be_effect && !is_lock(call) => call.labels(),
        _ => awaited(step),
    }
}
