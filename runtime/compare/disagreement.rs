//! Confirming that a disagreement is the candidate's doing, cutting it down and reporting it.

use std::collections::BTreeSet;

use super::effects::step;
use super::execution::{Run, Way};
use super::outcome::{Outcome, Termination};
use super::runner::Runner;
use super::runner::Side::{Candidate, Reference};
use super::session::Session;
use super::tree::{mix, Node};
use super::{class, data, perturb, shrink, Body};
use crate::protocol::{Disagreement, Finding, InputKind, Uncompared};

/// How many classes a search reports for inputs that a caller could make, and again for forged ones.
const MOST_CLASSES: usize = 6;
/// How many it cuts down, of which several may come to the same class.
const MOST_EXAMINED: usize = 64;

/// The classes of disagreement that a search has met. Forged ones take no room from the others.
#[derive(Default)]
pub(super) struct Classes {
    of_callers: Tally,
    forged: Tally,
}

#[derive(Default)]
struct Tally {
    examined: BTreeSet<u64>,
    reported: BTreeSet<u64>,
    is_full: bool,
}

impl Classes {
    pub fn has_room(&self, kind: InputKind) -> bool {
        !self.of_callers.is_full && (kind != InputKind::Forged || !self.forged.is_full)
    }

    fn of(&mut self, kind: InputKind) -> &mut Tally {
        match kind {
            InputKind::Forged => &mut self.forged,
            InputKind::Original | InputKind::Perturbed => &mut self.of_callers,
        }
    }
}

impl Session<'_> {
    /// Reports a disagreement if it is the candidate's doing, and of a new class.
    pub fn examine(&mut self, input: &Node, kind: InputKind, runs: [&Run; 2]) {
        let candidate = &runs[1].outcome;
        if let Some(why) = obstacle([&runs[0].outcome, candidate]) {
            return self.doubt(why);
        }
        if self.agree(&runs[0].outcome, candidate) {
            return;
        }
        let settled = self.runner.settled(input).unwrap_or_else(|| input.clone());
        if kind == InputKind::Forged {
            // A caller may be able to show the same, and a known forged class must not hide that.
            if let Some(unforged) = shrink::unforged(&self.original, &settled) {
                let way = self.runner.way;
                self.compare(&unforged, unforged.digest(), InputKind::Perturbed);
                self.runner.way = way;
            }
        }
        let class = class::of(runs, &self.mask);
        if self.classes.of(kind).examined.contains(&class) {
            return;
        }
        let work = self.runner.work;
        if !self.report_smallest(input, &settled, kind, runs) {
            return;
        }
        // What one disagreement takes must not be missing from the search for others.
        self.runner.work = work;
        let tally = self.classes.of(kind);
        tally.examined.insert(class);
        // Each termination costs a fork, so one is enough.
        tally.is_full |= matches!(candidate, Outcome::Terminated(_))
            || tally.reported.len() >= MOST_CLASSES
            || tally.examined.len() >= MOST_EXAMINED;
        if tally.is_full {
            self.doubt(Uncompared::MoreDifferences);
        }
    }

    /// Returns false if the disagreement is not the candidate's doing.
    fn report_smallest(
        &mut self,
        input: &Node,
        settled: &Node,
        kind: InputKind,
        runs: [&Run; 2],
    ) -> bool {
        if let Some((smaller, runs)) = self.shrink_disagreement(settled, kind, runs) {
            let kind = if perturb::is_forged(&self.original, &smaller) {
                kind
            } else {
                InputKind::Perturbed
            };
            if self.report(&smaller, &smaller, kind, runs.each_ref()) {
                return true;
            }
        }
        self.report(input, settled, kind, runs)
    }

    /// Runs both implementations again and again, and masks each part in which the reference disagrees
    /// with itself. Returns true if they still differ in the rest.
    fn is_settled(&mut self, input: &Node, [reference, candidate]: [&Outcome; 2]) -> bool {
        let digest = input.digest();
        let repetitions = repetitions(self.runner.way, self.runner.extra_parts(input));
        // First as it was, then with its hash tables in other orders.
        for salt in (0..2 * repetitions).map(|run| run.saturating_sub(repetitions)) {
            if self.agree(reference, candidate) {
                return false;
            }
            let again = self.runner.run(input, digest, Reference, salt).outcome;
            if again.digest() != reference.digest() {
                match salt {
                    0 => self.doubt(Uncompared::Unsteady),
                    _ => self.doubt(Uncompared::HashOrder),
                }
                self.mask.extend(reference.changed_places(&again));
            }
        }
        if self.agree(reference, candidate) {
            return false;
        }
        let is_steady = self.mask.is_empty();
        let tries = if is_steady { 2 } else { repetitions };
        let mut agrees = |side| {
            let again = self.runner.run(input, digest, side, 0).outcome;
            self.agree(reference, &again)
        };
        if !(0..tries).any(|_| agrees(Candidate)) {
            return true;
        }
        // The candidate wavers. That is its own fault only if the reference never does.
        let is_own_fault =
            is_steady && (0..repetitions * repetitions * 2).all(|_| agrees(Reference));
        if !is_own_fault {
            self.doubt(Uncompared::Unsteady);
        }
        is_own_fault
    }

    fn agree(&self, one: &Outcome, other: &Outcome) -> bool {
        let mask = &self.mask;
        one.digest() == other.digest()
            || (!mask.is_empty() && one.masked(mask).digest() == other.masked(mask).digest())
    }

    /// Undoes the changes without which the same parts still differ, and makes the others small.
    fn shrink_disagreement(
        &mut self,
        input: &Node,
        kind: InputKind,
        runs: [&Run; 2],
    ) -> Option<(Node, [Run; 2])> {
        let outcomes = runs.map(|run| &run.outcome);
        if !self.mask.is_empty() || matches!(outcomes[1], Outcome::Terminated(_)) {
            return None;
        }
        let parts = class::of_parts(outcomes);
        let shrunk = self.shrink(input, |runner, simpler| differs_in(parts, runner, simpler));
        let (input, runs) = match &shrunk {
            Some((smaller, runs)) => (smaller, runs.each_ref()),
            None => (input, runs),
        };
        let class = class::of(runs, &self.mask);
        let is_known = self.classes.of(kind).reported.contains(&class);
        if is_known || self.only_replays() || self.runner.way == Way::Rerun {
            return shrunk;
        }
        let reduced = self.reduce(input, |runner, simpler| {
            let runs = differs_in(parts, runner, simpler)?;
            (class::of(runs.each_ref(), &BTreeSet::new()) == class).then_some(runs)
        });
        reduced.or(shrunk)
    }

    /// Returns false if the disagreement is not the candidate's doing. The `runs` were on `input`,
    /// whose `settled` form may fill a hash table in another order.
    fn report(&mut self, input: &Node, settled: &Node, kind: InputKind, runs: [&Run; 2]) -> bool {
        let class = class::of(runs, &self.mask);
        if self.classes.of(kind).reported.contains(&class) {
            return true;
        }
        if !self.is_settled(input, runs.map(|run| &run.outcome)) {
            return false;
        }
        // The mask may have grown.
        let class = class::of(runs, &self.mask);
        self.classes.of(kind).reported.insert(class);
        let [reference, candidate] = runs.map(|run| run.outcome.masked(&self.mask));
        let [expected, found] = reference.contrast(&candidate);
        let has_own_types = self.runner.other_types().is_none();
        let kind = match kind {
            InputKind::Perturbed if has_own_types && settled.digest() == self.original.digest() => {
                InputKind::Original
            }
            _ => kind,
        };
        let story = reference
            .steps()
            .zip(candidate.steps())
            .and_then(|(one, other)| step::story([one, other]));
        // A written test makes one plain call, and checks its result and state.
        let is_plain = self.runner.way == Way::Copy
            && matches!(self.runner.call.body, Body::Plain(_))
            && settled.injections().is_empty()
            && story.is_none()
            && has_own_types;
        let values = (is_plain && kind != InputKind::Forged)
            .then(|| data::values(settled, &reference, &candidate));
        self.record(Finding::Disagreement(Disagreement {
            kind,
            digest: mix(settled.digest(), candidate.digest()),
            class,
            size: settled.size(),
            input: self.describe(settled),
            reference: expected,
            candidate: found,
            values: values.flatten(),
            story,
            stored: self.storable(settled, kind).filter(|_| has_own_types),
        }));
        true
    }
}

/// The runs of both sides, if they differ on this input in these `parts`.
fn differs_in(parts: u64, runner: &mut Runner, input: &Node) -> Option<[Run; 2]> {
    let digest = input.digest();
    if runner.is_excluded(input, digest) {
        return None;
    }
    let reference = runner.run(input, digest, Reference, 0);
    if !reference.outcome.is_defined() {
        return None;
    }
    let candidate = runner.run(input, digest, Candidate, 0);
    let outcomes = [&reference.outcome, &candidate.outcome];
    let differs = outcomes[0].digest() != outcomes[1].digest() && obstacle(outcomes).is_none();
    (differs && class::of_parts(outcomes) == parts).then_some([reference, candidate])
}

/// Why the candidate's outcome may say more about the comparison than about the candidate.
fn obstacle([reference, candidate]: [&Outcome; 2]) -> Option<Uncompared> {
    match candidate {
        Outcome::Unobserved(why) => Some(Uncompared::Uncopyable(why.clone())),
        Outcome::Terminated(Termination::Stall) => Some(Uncompared::Stalled),
        _ => (reference.is_dropped() != candidate.is_dropped()).then_some(Uncompared::Stalled),
    }
}

/// How often the reference must repeat itself before a disagreement counts. On a long input each run
/// is dear, and an unsteady reference has many more chances to show it.
fn repetitions(way: Way, extra_parts: usize) -> u64 {
    match way {
        _ if extra_parts > 200 => 3,
        Way::Copy => 24,
        Way::Fork => 8,
        Way::Rerun => 4,
    }
}
