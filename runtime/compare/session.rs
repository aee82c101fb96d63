//! Comparing one candidate with the reference at one call. No other candidate takes part.

use std::collections::BTreeSet;

use super::outcome::{Outcome, Termination};
use super::runner::{Runner, Side};
use super::tree::{Node, Shape};
use super::{search, system};
use crate::process::Process;
use crate::protocol::{Event, Finding, InputKind, Pick, Uncompared};

/// How many disagreements a session reports on inputs that a caller could make, and on forged ones.
pub(super) const REPORTS: usize = 2;

pub(super) struct Session<'a> {
    pub runner: Runner<'a>,
    /// The input as the test made it.
    pub original: Node,
    /// The parts of an outcome that are left out, since the reference is unsteady in them.
    pub mask: BTreeSet<Vec<usize>>,
    /// The kind of input of each disagreement so far.
    pub reports: Vec<InputKind>,
    /// The type of an opaque part of the input that points somewhere.
    poisoned: Option<&'static str>,
    process: &'a Process,
    findings: Vec<Finding>,
    inputs: u64,
}

/// What both sides did with an input in the reference's domain.
pub(super) struct Trace {
    pub reference_path: u128,
    pub candidate_path: u128,
    /// The digest of the reference's result.
    pub result: u64,
    pub kind: InputKind,
}

impl<'a> Session<'a> {
    /// Returns the event that closes the search.
    pub fn run(mut runner: Runner<'a>, pick: &Pick, process: &'a Process) -> Event {
        let candidate = runner.candidate;
        let original = match runner.original() {
            Ok(original) => original,
            Err(why) => return Event::Skipped(candidate, Uncompared::Uncopyable(why)),
        };
        let mut poisoned = None;
        original.visit(&mut |node| match &node.shape {
            Shape::Opaque(opaque) if opaque.blind => poisoned = poisoned.or(Some(node.type_name)),
            _ => {}
        });
        let mut session = Self {
            runner,
            original,
            mask: BTreeSet::new(),
            reports: Vec::new(),
            poisoned,
            process,
            findings: Vec::new(),
            inputs: 0,
        };
        let searched = session
            .check_reference()
            .map(|()| search::explore(&mut session, pick));
        // A foreign clone may share its state with the original, where both sides meet.
        if session.runner.original().map(|now| now.digest()) != Ok(session.original.digest()) {
            session.doubt(Uncompared::ChangesSharedState);
        }
        match searched {
            Ok(()) => Event::Finished(
                candidate,
                std::process::id(),
                session.findings.len(),
                session.inputs,
            ),
            Err(why) => Event::Skipped(candidate, why),
        }
    }

    /// Whether more inputs of this kind could tell anything new.
    pub fn wants(&self, kind: InputKind) -> bool {
        let forged = self
            .reports
            .iter()
            .filter(|it| **it == InputKind::Forged)
            .count();
        !self.runner.must_stop
            && self.reports.len() - forged < REPORTS
            && (kind != InputKind::Forged || forged < REPORTS)
    }

    /// Returns `None` when the input is outside the reference's domain.
    pub fn compare(&mut self, input: &Node, digest: u64, kind: InputKind) -> Option<Trace> {
        let reference = self.runner.run(input, digest, Side::Reference, 0);
        if !self.is_in_domain(&reference.outcome) {
            return None;
        }
        let kind = if reference.forged {
            InputKind::Forged
        } else {
            kind
        };
        let expected = reference.outcome.digest();
        let mut candidate_path = 0;
        if kind == InputKind::Forged && self.runner.is_excluded(input, digest) {
            // It cannot occur, so it runs only for the marks of the branches that it alone reaches.
            if self.runner.can_spare_a_run() {
                candidate_path = self.runner.run(input, digest, Side::Candidate, 0).path;
            }
        } else if self.wants(kind) {
            let run = self.runner.run(input, digest, Side::Candidate, 0);
            candidate_path = run.path;
            self.inputs += 1;
            if run.outcome.digest() != expected {
                self.examine(input, kind, [&reference.outcome, &run.outcome]);
            } else if let Some(name) = reference.outcome.unsure_difference(&run.outcome) {
                self.doubt(unobservable(name));
            }
        }
        let result = match &reference.outcome {
            Outcome::Returned(tree) => tree.child(0).map_or(0, Node::digest),
            _ => expected,
        };
        Some(Trace {
            reference_path: reference.path,
            candidate_path,
            result,
            kind,
        })
    }

    /// Runs the reference on the test's input three times, of which the first may fill lazy statics.
    fn check_reference(&mut self) -> Result<(), Uncompared> {
        let digest = self.original.digest();
        let run = |this: &mut Self| {
            this.runner
                .run(&this.original, digest, Side::Reference, 0)
                .outcome
        };
        let first = run(self);
        if !self.is_in_domain(&first) {
            return Err(match first {
                Outcome::Terminated(Termination::Timeout) => Uncompared::TooSlow,
                Outcome::Unobserved(why) => Uncompared::Uncopyable(why),
                _ => Uncompared::OutsideDomain,
            });
        }
        let statics = system::statics();
        if (0..2).any(|_| run(self).digest() != first.digest()) {
            self.doubt(Uncompared::Unsteady);
        }
        if system::statics() != statics {
            self.doubt(Uncompared::ChangesStatic);
        }
        Ok(())
    }

    /// Also notes what the reference's outcome shows that we cannot observe.
    fn is_in_domain(&mut self, reference: &Outcome) -> bool {
        let obstacle = match reference {
            Outcome::Terminated(Termination::SideEffect) => Some(Uncompared::SideEffects),
            Outcome::Terminated(_) => self.obstacle(reference),
            _ => reference.blind_spot().map(unobservable),
        };
        if let Some(why) = obstacle {
            self.doubt(why);
        }
        matches!(reference, Outcome::Returned(_) | Outcome::Panicked(_))
    }

    /// Why an outcome may say more about the copied input than about the implementation.
    pub fn obstacle(&self, outcome: &Outcome) -> Option<Uncompared> {
        match outcome {
            Outcome::Unobserved(why) => Some(Uncompared::Uncopyable(why.clone())),
            Outcome::Terminated(Termination::Crash | Termination::SideEffect) => {
                self.poisoned.map(unobservable)
            }
            _ => None,
        }
    }

    /// Keeps the candidate from counting as compared.
    pub fn doubt(&mut self, why: Uncompared) {
        self.record(Finding::Doubt(why));
    }

    /// A finding is written at once, so that it outlasts the process.
    pub fn record(&mut self, finding: Finding) {
        if !self.findings.contains(&finding) {
            self.findings.push(finding.clone());
            self.process.record(Event::Found(
                self.runner.candidate,
                std::process::id(),
                finding,
            ));
        }
    }
}

fn unobservable(type_name: &str) -> Uncompared {
    Uncompared::Unobservable(type_name.to_owned())
}
