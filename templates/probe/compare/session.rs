//! Judging the candidates on one input.

use super::outcome::{Death, Outcome};
use super::perturb::{self, Change};
use super::rehearsal::{Rehearsal, Run};
use super::tree::{mix, Node, Shape};
use super::{search, system, wording};
use crate::journal::Journal;
use crate::plan::Pick;

/// How often the reference must repeat itself before a disagreement counts.
const REPETITIONS: u64 = 24;
/// How many disagreements of one candidate, of one kind, a session reports.
const REPORTS: usize = 2;
const MOST_SHRINKS: usize = 8;
const UNSTEADY: &str =
    "the reference disagrees with itself: it uses randomness, a clock or shared state";

pub(super) struct Session<'a> {
    pub rehearsal: Rehearsal<'a>,
    /// As the test made it.
    pub original: Node,
    /// The type of an opaque part of it that points somewhere.
    poisoned: Option<&'static str>,
    candidates: Vec<Candidate>,
    journal: &'a Journal,
}

#[derive(Clone, Default)]
struct Candidate {
    inputs: u64,
    /// On inputs that a caller could make, and on forged ones.
    reports: [usize; 2],
    is_doubted: bool,
}

/// What the versions did with an input in the reference's domain.
pub(super) struct Trace {
    /// Of the reference's own branches, and of all branches of all versions.
    pub paths: [u64; 2],
    /// The digest of the reference's result.
    pub result: u64,
    pub forged: bool,
}

impl<'a> Session<'a> {
    pub fn run(mut rehearsal: Rehearsal<'a>, pick: &Pick, journal: &'a Journal) {
        let item = rehearsal.call.item;
        let original = match rehearsal.original() {
            Ok(original) => original,
            Err(why) => return journal.record("skipped", &[&item, &why]),
        };
        let mut poisoned = None;
        original.visit(&mut |node| match &node.shape {
            Shape::Opaque(opaque) if opaque.blind => poisoned = poisoned.or(Some(node.type_name)),
            _ => {}
        });
        let candidates = vec![Candidate::default(); pick.versions];
        let mut session = Self {
            rehearsal,
            original,
            poisoned,
            candidates,
            journal,
        };
        if session.is_repeatable() {
            search::explore(&mut session, pick.effort, pick.seed);
        }
        // A foreign clone may share its state with the original, where all versions meet.
        if session.rehearsal.original().map(|now| now.digest()) != Ok(session.original.digest()) {
            session.doubt(0, "it changes state that its arguments share with others");
        }
        for (version, candidate) in session.candidates.iter().enumerate().skip(1) {
            journal.record("compared", &[&item, &version, &candidate.inputs]);
        }
    }

    /// Whether any candidate is still worth more inputs.
    pub fn is_open(&self) -> bool {
        !self.rehearsal.is_spent
            && self.candidates[1..]
                .iter()
                .any(|candidate| candidate.reports[0] < REPORTS)
    }

    /// `None` when the input is outside the reference's domain.
    pub fn compare(&mut self, input: &Node, digest: u64, forged: bool) -> Option<Trace> {
        let reference = self.rehearsal.run(input, digest, 0, 0);
        if !self.is_in_domain(&reference.outcome) {
            return None;
        }
        let forged = forged || reference.forged;
        let expected = reference.outcome.digest();
        let opaque = reference.outcome.opaque_parts();
        let fold = |bits: u128| mix(bits as u64, (bits >> 64) as u64);
        let mut paths = [fold(reference.path.own), fold(reference.path.deep)];
        for version in 1..self.candidates.len() {
            let reports = self.candidates[version].reports;
            if reports[0] >= REPORTS
                || reports[forged as usize] >= REPORTS
                || self.rehearsal.is_spent
            {
                continue;
            }
            let run = self.rehearsal.run(input, digest, version, 0);
            paths[1] = mix(paths[1], fold(run.path.deep));
            self.candidates[version].inputs += 1;
            if run.outcome.digest() != expected {
                self.examine(input, digest, forged, version, [&reference, &run]);
            } else if let Some(((name, _), _)) = opaque
                .iter()
                .zip(run.outcome.opaque_parts())
                .find(|(one, other)| **one != *other)
            {
                self.doubt(version, &cannot_observe(name));
            }
        }
        let result = match &reference.outcome {
            Outcome::Returned(tree) => tree.child(0).map_or(0, Node::digest),
            _ => expected,
        };
        Some(Trace {
            paths,
            result,
            forged,
        })
    }

    /// Runs the reference on the test's input three times. The first may fill lazy statics.
    fn is_repeatable(&mut self) -> bool {
        let digest = self.original.digest();
        let first = self.rehearsal.run(&self.original, digest, 0, 0).outcome;
        if !self.is_in_domain(&first) {
            let why = match first {
                Outcome::Died(Death::Timeout) => "it runs too long to compare".to_owned(),
                Outcome::Unobserved(why) => why,
                _ => "the tests call it only outside its domain".to_owned(),
            };
            self.journal
                .record("skipped", &[&self.rehearsal.call.item, &why]);
            return false;
        }
        let statics = system::statics();
        for _ in 0..2 {
            if self
                .rehearsal
                .run(&self.original, digest, 0, 0)
                .outcome
                .digest()
                != first.digest()
            {
                self.doubt(0, UNSTEADY);
                return false;
            }
        }
        if system::statics() != statics {
            self.doubt(0, "it changes a static");
        }
        true
    }

    /// Also notes what the reference's outcome shows that we cannot observe.
    fn is_in_domain(&mut self, reference: &Outcome) -> bool {
        match (reference, self.poisoned) {
            (Outcome::Died(Death::SideEffect), _) => {
                self.doubt(0, "it has side effects, or waits for another thread");
            }
            (Outcome::Died(Death::Crash), Some(name)) => self.doubt(0, &cannot_observe(name)),
            _ => {}
        }
        if let Some(name) = reference.blind_spot() {
            self.doubt(0, &cannot_observe(name));
        }
        matches!(reference, Outcome::Returned(_) | Outcome::Panicked(_))
    }

    /// Reports a disagreement if it is the candidate's doing.
    fn examine(
        &mut self,
        input: &Node,
        digest: u64,
        forged: bool,
        version: usize,
        runs: [&Run; 2],
    ) {
        let [reference, candidate] = runs.map(|run| &run.outcome);
        let obstacle = match (candidate, self.poisoned) {
            (Outcome::Unobserved(why), _) => Some(why.clone()),
            (Outcome::Died(Death::SideEffect), _) => {
                Some("it has side effects, or waits for another thread".to_owned())
            }
            (Outcome::Died(Death::Crash), Some(name)) => Some(cannot_observe(name)),
            _ => None,
        };
        if let Some(why) = obstacle {
            return self.doubt(version, &why);
        }
        if let Some(why) = self.unsteadiness(input, digest, reference) {
            return self.doubt(if why == UNSTEADY { 0 } else { version }, why);
        }
        // Where the candidate wavers, the reference may waver too, only rarely.
        let mut agrees = |version| {
            self.rehearsal
                .run(input, digest, version, 0)
                .outcome
                .digest()
                == reference.digest()
        };
        if (0..2).any(|_| agrees(version)) && !(0..REPETITIONS * 40).all(|_| agrees(0)) {
            return self.doubt(0, UNSTEADY);
        }
        let settled = self
            .rehearsal
            .settled(input)
            .unwrap_or_else(|| input.clone());
        let shrunk = match candidate {
            Outcome::Died(_) => None,
            _ => self.shrink(&settled, version),
        };
        let (settled, forged, runs) = match &shrunk {
            Some((input, outcomes)) => (
                input,
                forged && perturb::is_forged(&self.original, input),
                outcomes.each_ref(),
            ),
            None => (&settled, forged, [reference, candidate]),
        };
        self.report(settled, forged, version, runs);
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
                && self.unsteadiness(&simpler, digest, &reference).is_none()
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

    /// Why the reference may not do the same with this input another time.
    fn unsteadiness(
        &mut self,
        input: &Node,
        digest: u64,
        reference: &Outcome,
    ) -> Option<&'static str> {
        let mut repeats = |salt| {
            self.rehearsal.run(input, digest, 0, salt).outcome.digest() == reference.digest()
        };
        if !(0..REPETITIONS).all(|_| repeats(0)) {
            return Some(UNSTEADY);
        }
        (!(1..REPETITIONS).all(repeats)).then_some("what the reference does depends on hash order")
    }

    /// Keeps a version from counting as compared. Version 0 stands for all.
    fn doubt(&mut self, version: usize, why: &str) {
        if !std::mem::replace(&mut self.candidates[version].is_doubted, true) {
            self.journal
                .record("doubt", &[&self.rehearsal.call.item, &version, &why]);
        }
    }
}

fn cannot_observe(type_name: &str) -> String {
    format!("it uses a `{type_name}`, which cannot be copied and observed")
}
