//! Confirming that a disagreement is the candidate's doing, cutting it down and reporting it.

use super::outcome::Outcome;
use super::perturb::{self, Change};
use super::runner::Side::{Candidate, Reference};
use super::session::{Session, REPORTS};
use super::tree::{mix, Node};
use super::wording;
use crate::protocol::{Disagreement, Finding, InputKind, Uncompared};

/// How often the reference must repeat itself before a disagreement counts.
const REPETITIONS: u64 = 24;
const MOST_SHRINKS: usize = 8;

impl Session<'_> {
    /// Reports a disagreement if it is the candidate's doing.
    pub fn examine(&mut self, input: &Node, kind: InputKind, outcomes: [&Outcome; 2]) {
        let candidate = outcomes[1];
        if let Some(why) = self.obstacle(candidate) {
            return self.doubt(why);
        }
        if !self.is_settled(input, outcomes) {
            return;
        }
        let input = self.runner.settled(input).unwrap_or_else(|| input.clone());
        let mask = &self.mask;
        let masked = outcomes.map(|outcome| outcome.masked(mask));
        let can_shrink = mask.is_empty() && !matches!(candidate, Outcome::Terminated(_));
        match can_shrink.then(|| self.shrink(&input)).flatten() {
            Some((input, outcomes)) => {
                let kind = if perturb::is_forged(&self.original, &input) {
                    kind
                } else {
                    InputKind::Perturbed
                };
                self.report(&input, kind, outcomes.each_ref());
            }
            None => self.report(&input, kind, masked.each_ref()),
        }
    }

    /// Runs both implementations again and again, and masks each part in which the reference disagrees
    /// with itself. Returns true if they still differ in the rest.
    fn is_settled(&mut self, input: &Node, [reference, candidate]: [&Outcome; 2]) -> bool {
        let digest = input.digest();
        for salt in salts() {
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
        let tries = if is_steady { 2 } else { REPETITIONS };
        let mut agrees = |side| {
            let again = self.runner.run(input, digest, side, 0).outcome;
            self.agree(reference, &again)
        };
        if !(0..tries).any(|_| agrees(Candidate)) {
            return true;
        }
        // The candidate wavers. That is its own fault only if the reference never does.
        let is_own_fault = is_steady && (0..REPETITIONS * 40).all(|_| agrees(Reference));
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

    /// Undoes each change that the disagreement does not need. Returns `None` if it needs all.
    fn shrink(&mut self, input: &Node) -> Option<(Node, [Outcome; 2])> {
        let changes = perturb::changed_places(&self.original, input);
        let mut shrunk: Option<(Node, [Outcome; 2])> = None;
        for path in changes
            .iter()
            .take(MOST_SHRINKS)
            .filter(|_| changes.len() > 1)
        {
            if self.runner.must_stop {
                break;
            }
            let mut simpler = shrunk.as_ref().map_or(input, |(input, _)| input).clone();
            Change::Become(self.original.at(path)?.clone()).apply(&mut simpler, path);
            let digest = simpler.digest();
            if self.runner.is_excluded(&simpler, digest) {
                continue;
            }
            let reference = self.runner.run(&simpler, digest, Reference, 0).outcome;
            if !matches!(reference, Outcome::Returned(_) | Outcome::Panicked(_)) {
                continue;
            }
            let candidate = self.runner.run(&simpler, digest, Candidate, 0).outcome;
            let is_plain = !matches!(candidate, Outcome::Terminated(_) | Outcome::Unobserved(_));
            if is_plain
                && candidate.digest() != reference.digest()
                && salts().all(|salt| {
                    self.runner
                        .run(&simpler, digest, Reference, salt)
                        .outcome
                        .digest()
                        == reference.digest()
                })
            {
                shrunk = Some((simpler, [reference, candidate]));
            }
        }
        shrunk
    }

    fn report(&mut self, settled: &Node, kind: InputKind, [reference, candidate]: [&Outcome; 2]) {
        let mut text = wording::parts(settled);
        for change in wording::differences(&self.original, settled) {
            let [before, after] = &change.sides;
            text += &format!("\nperturbed: {} from {before} to {after}", change.path);
        }
        let [expected, found] = reference.contrast(candidate);
        let is_original = settled.digest() == self.original.digest();
        let kind = if is_original && kind != InputKind::Forged {
            InputKind::Original
        } else {
            kind
        };
        self.record(Finding::Disagreement(Disagreement {
            kind,
            digest: mix(settled.digest(), candidate.digest()),
            input: text,
            reference: expected,
            candidate: found,
        }));
        // Each termination costs a fork, so one is enough.
        let is_fatal = matches!(candidate, Outcome::Terminated(_));
        self.reports
            .extend(vec![kind; if is_fatal { REPORTS } else { 1 }]);
    }
}

/// For repeating a run: first as it was, then with its hash tables in other orders.
fn salts() -> impl Iterator<Item = u64> {
    (0..2 * REPETITIONS).map(|run| run.saturating_sub(REPETITIONS))
}
