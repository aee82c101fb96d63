//! Judging the candidates on one input.

use std::collections::BTreeSet;

use super::outcome::{Death, Outcome};
use super::rehearsal::Rehearsal;
use super::tree::{mix, Node, Shape};
use super::{search, system};
use crate::journal::Journal;
use crate::plan::Pick;

/// How many disagreements of one candidate, of one kind, a session reports.
pub(super) const REPORTS: usize = 2;
pub(super) const UNSTEADY: &str =
    "the reference disagrees with itself: it uses randomness, a clock or shared state";

pub(super) struct Session<'a> {
    pub rehearsal: Rehearsal<'a>,
    /// As the test made it.
    pub original: Node,
    /// The type of an opaque part of it that points somewhere.
    poisoned: Option<&'static str>,
    pub candidates: Vec<Candidate>,
    pub journal: &'a Journal,
}

#[derive(Clone, Default)]
pub(super) struct Candidate {
    inputs: u64,
    /// On inputs that a caller could make, and on forged ones.
    pub reports: [usize; 2],
    is_doubted: bool,
    /// The parts of an outcome that are left out, since the reference is unsteady in them.
    pub mask: BTreeSet<Vec<usize>>,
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
        if session.is_comparable() {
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
        let unsure = reference.outcome.unsure_parts();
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
                self.examine(input, forged, version, [&reference.outcome, &run.outcome]);
            } else if let Some(((name, _), _)) = unsure
                .iter()
                .zip(run.outcome.unsure_parts())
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

    /// Runs the reference on the test's input three times, of which the first may fill lazy statics.
    fn is_comparable(&mut self) -> bool {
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
            }
        }
        if system::statics() != statics {
            self.doubt(0, "it changes a static");
        }
        true
    }

    /// Also notes what the reference's outcome shows that we cannot observe.
    fn is_in_domain(&mut self, reference: &Outcome) -> bool {
        let obstacle = match reference {
            Outcome::Died(Death::SideEffect) => {
                Some("it has side effects, or waits for another thread".to_owned())
            }
            Outcome::Died(_) => self.obstacle(reference),
            _ => None,
        };
        if let Some(why) = obstacle.or(reference.blind_spot().map(cannot_observe)) {
            self.doubt(0, &why);
        }
        matches!(reference, Outcome::Returned(_) | Outcome::Panicked(_))
    }

    /// Why an outcome may say more about the rehearsal than about the version.
    pub fn obstacle(&self, outcome: &Outcome) -> Option<String> {
        match (outcome, self.poisoned) {
            (Outcome::Unobserved(why), _) => Some(why.clone()),
            (Outcome::Died(Death::Crash | Death::SideEffect), Some(name)) => {
                Some(cannot_observe(name))
            }
            _ => None,
        }
    }

    /// Keeps a version from counting as compared. Version 0 stands for all.
    pub fn doubt(&mut self, version: usize, why: &str) {
        if !std::mem::replace(&mut self.candidates[version].is_doubted, true) {
            self.journal
                .record("doubt", &[&self.rehearsal.call.item, &version, &why]);
        }
    }
}

fn cannot_observe(type_name: &str) -> String {
    format!("it uses a `{type_name}`, which cannot be copied and observed")
}
