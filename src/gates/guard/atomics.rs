//! Atomics. One thread cannot tell a weaker ordering or a split update from the real thing.

use std::collections::BTreeMap;

use super::flow::{Call, Flow, Names, ORDERINGS};

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Load,
    Store,
    /// It reads and writes in one step.
    Update,
    /// It is an update that fails if another thread came first.
    Exchange,
    Fence,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Side {
    Read,
    Write,
}

/// The orderings of each side of each atomic, in the order of the text.
type Orderings<'a> = BTreeMap<(String, Side), Vec<&'a Names>>;

struct Atomics<'a> {
    flow: &'a Flow,
    operations: BTreeMap<usize, (Kind, &'a Call)>,
}

pub fn compare(reference: &Flow, candidate: &Flow) -> Result<(), String> {
    // A slice has a `swap` too, and a store has a `load`.
    let calls = reference.calls().chain(candidate.calls()).map(|it| it.2);
    let places = calls
        .filter(|it| is_surely_atomic(it))
        .flat_map(places_of)
        .collect();
    let [old, new] = [reference, candidate].map(|it| Atomics::of(it, &places));
    for place in &places {
        new.keeps_updates(&old, place)?;
    }
    new.keeps_orderings(&old)?;
    new.keeps_order(&old)
}

impl<'a> Atomics<'a> {
    fn of(flow: &'a Flow, places: &Names) -> Self {
        let calls = flow
            .calls()
            .filter(|it| !places_of(it.2).is_disjoint(places));
        let operations = calls.filter_map(|(at, _, call)| Some((at, (kind(call)?, call))));
        let operations = operations.collect();
        Self { flow, operations }
    }

    fn kind_at(&self, at: usize, place: &str) -> Option<Kind> {
        let (kind, call) = self.operations.get(&at)?;
        places_of(call).contains(place).then_some(*kind)
    }

    fn most(&self, place: &str, kinds: &[Kind]) -> usize {
        let is_wanted = |at| {
            self.kind_at(at, place)
                .is_some_and(|it| kinds.contains(&it))
        };
        (self.flow).most(|at, step| usize::from(is_wanted(at)) * step.weight())
    }

    /// In how many steps one run can touch `place`. A compare-exchange loop is one, with its loads.
    fn accesses(&self, place: &str) -> usize {
        let steps = self.flow.steps();
        let retries =
            steps.filter(|(at, it)| it.repeats && self.kind_at(*at, place) == Some(Kind::Exchange));
        let last_retry = retries.map(|it| it.0).max();
        self.flow.most(|at, step| match self.kind_at(at, place) {
            Some(Kind::Load) if last_retry.is_some_and(|last| at < last || step.repeats) => 0,
            Some(Kind::Exchange) => 1,
            Some(_) => step.weight(),
            None => 0,
        })
    }

    fn keeps_updates(&self, reference: &Self, place: &str) -> Result<(), String> {
        let updates = |it: &Self| it.most(place, &[Kind::Update, Kind::Exchange]);
        let stores = |it: &Self| it.most(place, &[Kind::Store]);
        let fences = |it: &Self| it.most(place, &[Kind::Fence]);
        let is_weak = |it: &Call| it.name.ends_with("_weak") && it.places().contains(place);
        let may_fail =
            |it: &Self| (it.flow.calls()).any(|(_, step, call)| is_weak(call) && !step.repeats);
        if fences(self) < fences(reference) {
            return Err(format!("it loses a `{place}`"));
        }
        if may_fail(self) && !may_fail(reference) {
            return Err(format!(
                "it does not retry a weak compare-exchange of `{place}`"
            ));
        }
        let is_split = updates(self) == 0
            || stores(self) > stores(reference)
            || self.accesses(place) > reference.accesses(place);
        if updates(reference) > 0 && is_split {
            return Err(format!(
                "it splits an atomic update of `{place}`, so another thread can come between"
            ));
        }
        Ok(())
    }

    fn orderings(&self) -> Orderings<'a> {
        let mut all = Orderings::new();
        for &(kind, call) in self.operations.values() {
            for (side, ordering) in sides(kind, call) {
                for place in places_of(call) {
                    all.entry((place, side)).or_default().push(ordering);
                }
            }
        }
        all
    }

    /// Where the reference mixes orderings, they are matched one by one, or else the strongest holds.
    fn keeps_orderings(&self, reference: &Self) -> Result<(), String> {
        let (old, new) = (reference.orderings(), self.orderings());
        for (key @ (place, side), own) in &new {
            let theirs = old.get(key).map_or(&[][..], Vec::as_slice);
            let covers = |own: &Names, theirs: &Names| {
                own == theirs && own.len() == 1
                    || strengths(own, *side).0 >= strengths(theirs, *side).1
            };
            let strongest = theirs.iter().map(|it| strengths(it, *side).1).max();
            let is_matched = own == theirs
                || own.len() == theirs.len() && own.iter().zip(theirs).all(|(a, b)| covers(a, b));
            let is_weak = |it: &&&Names| strengths(it, *side).0 < strongest.unwrap_or(STRONGEST);
            if let Some(weak) = own.iter().find(is_weak).filter(|_| !is_matched) {
                let weak = itertools::join(*weak, "` or `");
                return Err(format!(
                    "it uses an ordering on `{place}` that may be weaker than the reference's (`{weak}`)"
                ));
            }
        }
        let is_lost = |(key, theirs): &(&(String, Side), &Vec<&Names>)| {
            !new.contains_key(key) && theirs.iter().any(|it| strengths(it, key.1).1 > 0)
        };
        old.iter().find(is_lost).map_or(Ok(()), |((place, _), _)| {
            Err(format!(
                "it loses an access to `{place}` that orders other memory"
            ))
        })
    }

    /// Another thread can see in which order two atomics are written and read.
    fn keeps_order(&self, reference: &Self) -> Result<(), String> {
        let [old, new] = [reference, self].map(|atomics| {
            atomics.flow.order(|at, _| {
                let operation = atomics.operations.get(&at);
                operation.map(|it| places_of(it.1)).unwrap_or_default()
            })
        });
        let orderings = reference.orderings();
        let is_ordered = |place: &str| {
            let mut own = orderings.iter().filter(|(key, _)| key.0 == place);
            own.any(|(key, all)| all.iter().any(|it| strengths(it, key.1).1 > 0))
        };
        let mut inversions = new.inversions(&old);
        let found = inversions.find(|(a, b)| is_ordered(a) || is_ordered(b));
        found.map_or(Ok(()), |(first, second)| {
            Err(format!(
                "it accesses the atomic `{first}` before `{second}`, and the reference after it"
            ))
        })
    }
}

fn kind(call: &Call) -> Option<Kind> {
    Some(match (&*call.name, call.arguments.len()) {
        ("fence" | "compiler_fence", 1) => Kind::Fence,
        ("load", 1) => Kind::Load,
        ("store", 2) => Kind::Store,
        ("swap", 2) | ("fetch_update" | "try_update" | "update", 3) => Kind::Update,
        ("compare_exchange" | "compare_exchange_weak", 4) | ("compare_and_swap", 3) => {
            Kind::Exchange
        }
        (name, 1 | 2) if name.starts_with("fetch_") => Kind::Update,
        _ => return None,
    })
}

fn is_surely_atomic(call: &Call) -> bool {
    let is_ordering = |name: &String| ORDERINGS.contains(&&**name);
    let is_typed = |it: &super::flow::Value| it.ty.name.starts_with("Atomic");
    kind(call).is_some_and(|kind| {
        matches!(kind, Kind::Fence | Kind::Exchange)
            || call.receiver.as_ref().is_some_and(is_typed)
            || call
                .arguments
                .iter()
                .flat_map(|it| &it.names)
                .any(is_ordering)
    })
}

/// A fence is its own place.
fn places_of(call: &Call) -> Names {
    if call.receiver.is_some() {
        call.places()
    } else {
        call.labels()
    }
}

fn sides(kind: Kind, call: &Call) -> Vec<(Side, &Names)> {
    let (main, failure) = match (kind, &call.arguments[..]) {
        (Kind::Update, [main, failure, _]) | (Kind::Exchange, [_, _, main, failure]) => {
            (main, Some(failure))
        }
        (_, [.., main]) => (main, None),
        (_, []) => return Vec::new(),
    };
    let read = (kind != Kind::Store)
        .then_some(main)
        .into_iter()
        .chain(failure);
    let write = (kind != Kind::Load).then_some((Side::Write, &main.names));
    read.map(|it| (Side::Read, &it.names))
        .chain(write)
        .collect()
}

const STRONGEST: u8 = 2;

/// The least and the most that an ordering with these names may promise.
fn strengths(names: &Names, side: Side) -> (u8, u8) {
    let each = names.iter().map(|name| match (&**name, side) {
        ("SeqCst", _) => (STRONGEST, STRONGEST),
        ("AcqRel", _) | ("Acquire", Side::Read) | ("Release", Side::Write) => (1, 1),
        ("Relaxed" | "Acquire" | "Release", _) => (0, 0),
        _ => (0, STRONGEST),
    });
    let range = each.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
    range.unwrap_or((0, STRONGEST))
}
