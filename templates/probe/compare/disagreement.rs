//! Confirming that a disagreement is the candidate's doing, cutting it down and reporting it.

use super::outcome::Outcome;
use super::perturb::{self, Change};
use super::session::{Session, REPORTS, UNSTEADY};
use super::tree::{mix, Node};
use super::wording;

/// How often the reference must repeat itself before a disagreement counts.
const REPETITIONS: u64 = 24;
const MOST_SHRINKS: usize = 8;
const HASH_ORDER: &str = "what the reference does depends on hash order";

impl Session<'_> {
    /// Reports a disagreement if it is the candidate's doing.
    pub fn examine(&mut self, input: &Node, forged: bool, version: usize, outcomes: [&Outcome; 2]) {
        let candidate = outcomes[1];
        if let Some(why) = self.obstacle(candidate) {
            return self.doubt(version, &why);
        }
        if !self.is_settled(input, version, outcomes) {
            return;
        }
        let input = self
            .rehearsal
            .settled(input)
            .unwrap_or_else(|| input.clone());
        let mask = &self.candidates[version].mask;
        let masked = outcomes.map(|outcome| outcome.masked(mask));
        let can_shrink = mask.is_empty() && !matches!(candidate, Outcome::Died(_));
        match can_shrink.then(|| self.shrink(&input, version)).flatten() {
            Some((input, outcomes)) => {
                let forged = forged && perturb::is_forged(&self.original, &input);
                self.report(&input, forged, version, outcomes.each_ref());
            }
            None => self.report(&input, forged, version, masked.each_ref()),
        }
    }

    /// Runs both versions again and again, and masks each part in which the reference disagrees
    /// with itself. True if they still differ in the rest.
    fn is_settled(
        &mut self,
        input: &Node,
        version: usize,
        [reference, candidate]: [&Outcome; 2],
    ) -> bool {
        let digest = input.digest();
        for salt in salts() {
            if self.agree(version, reference, candidate) {
                return false;
            }
            let again = self.rehearsal.run(input, digest, 0, salt).outcome;
            if again.digest() != reference.digest() {
                match salt {
                    0 => self.doubt(0, UNSTEADY),
                    _ => self.doubt(version, HASH_ORDER),
                }
                let mask = &mut self.candidates[version].mask;
                mask.extend(reference.changed_places(&again));
            }
        }
        if self.agree(version, reference, candidate) {
            return false;
        }
        let is_steady = self.candidates[version].mask.is_empty();
        let tries = if is_steady { 2 } else { REPETITIONS };
        let mut agrees = |runner| {
            let again = self.rehearsal.run(input, digest, runner, 0).outcome;
            self.agree(version, reference, &again)
        };
        if !(0..tries).any(|_| agrees(version)) {
            return true;
        }
        // The candidate wavers. That is its own fault only if the reference never does.
        let is_own_fault = is_steady && (0..REPETITIONS * 40).all(|_| agrees(0));
        if !is_own_fault {
            self.doubt(version, UNSTEADY);
        }
        is_own_fault
    }

    fn agree(&self, version: usize, one: &Outcome, other: &Outcome) -> bool {
        let mask = &self.candidates[version].mask;
        one.digest() == other.digest()
            || (!mask.is_empty() && one.masked(mask).digest() == other.masked(mask).digest())
    }

    /// Undoes each change that the disagreement does not need. `None` if it needs all.
    fn shrink(&mut self, input: &Node, version: usize) -> Option<(Node, [Outcome; 2])> {
        let changes = perturb::changed_places(&self.original, input);
        let mut shrunk: Option<(Node, [Outcome; 2])> = None;
        for path in changes
            .iter()
            .take(MOST_SHRINKS)
            .filter(|_| changes.len() > 1)
        {
            if self.rehearsal.is_spent {
                break;
            }
            let mut simpler = shrunk.as_ref().map_or(input, |(input, _)| input).clone();
            Change::Become(self.original.at(path)?.clone()).apply(&mut simpler, path);
            let digest = simpler.digest();
            let reference = self.rehearsal.run(&simpler, digest, 0, 0).outcome;
            if !matches!(reference, Outcome::Returned(_) | Outcome::Panicked(_)) {
                continue;
            }
            let candidate = self.rehearsal.run(&simpler, digest, version, 0).outcome;
            let is_plain = !matches!(candidate, Outcome::Died(_) | Outcome::Unobserved(_));
            if is_plain
                && candidate.digest() != reference.digest()
                && salts().all(|salt| {
                    self.rehearsal
                        .run(&simpler, digest, 0, salt)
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

    fn report(
        &mut self,
        settled: &Node,
        forged: bool,
        version: usize,
        [reference, candidate]: [&Outcome; 2],
    ) {
        let mut text = wording::parts(settled);
        for change in wording::differences(&self.original, settled) {
            let [before, after] = &change.sides;
            text += &format!("\nperturbed: {} from {before} to {after}", change.path);
        }
        let [expected, found] = reference.contrast(candidate);
        let witness = mix(settled.digest(), candidate.digest());
        let is_perturbed = settled.digest() != self.original.digest();
        let kind = if forged {
            "forged"
        } else if is_perturbed {
            "perturbed"
        } else {
            "original"
        };
        let item = self.rehearsal.call.item;
        self.journal.record(
            "differs",
            &[&item, &version, &kind, &witness, &text, &expected, &found],
        );
        let weight = if matches!(candidate, Outcome::Died(_)) {
            REPORTS
        } else {
            1
        };
        self.candidates[version].reports[forged as usize] += weight;
    }
}

/// For repeating a run: first as it was, then with its hash tables in other orders.
fn salts() -> impl Iterator<Item = u64> {
    (0..2 * REPETITIONS).map(|run| run.saturating_sub(REPETITIONS))
}
