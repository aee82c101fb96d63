//! Comparing one candidate with the reference at one call. No other candidate takes part.

use std::collections::BTreeSet;

use super::disagreement::Classes;
use super::outcome::{Outcome, Termination};
use super::runner::{Runner, Side};
use super::tree::{Node, Shape};
use super::{data, search, system};
use crate::footprint::{Bits, Footprint};
use crate::process::Process;
use crate::protocol::{Branch, Coverage, Event, Finding, InputKind, Pick, Position, Uncompared};

pub(super) struct Session<'a> {
    pub runner: Runner<'a>,
    /// The input as the test made it.
    pub original: Node,
    /// The parts of an outcome that are left out, since the reference is unsteady in them.
    pub mask: BTreeSet<Vec<usize>>,
    pub classes: Classes,
    /// Where the reference was seen to fail, and whether that took a large number. A hang has no place.
    pub faults: BTreeSet<(Option<Position>, bool)>,
    /// The branches of the reference and of the candidate that ran side by side.
    covered: [Bits; 2],
    /// Those that ran on inputs that break an invariant.
    excluded: [Bits; 2],
    /// The type of an opaque part of the input that points somewhere.
    poisoned: Option<&'static str>,
    process: &'a Process,
    findings: Vec<Finding>,
    inputs: u64,
}

/// What both sides did with an input in the reference's domain.
pub(super) struct Trace {
    pub reference: Footprint,
    pub candidate: Footprint,
    /// The digest of the reference's result.
    pub result: u64,
    pub kind: InputKind,
}

impl<'a> Session<'a> {
    /// Returns the event that closes the search.
    pub fn run(mut runner: Runner<'a>, pick: &'static Pick, process: &'a Process) -> Event {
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
        if pick.hints.goals.is_empty() {
            process.record(Event::Sampled(candidate, data::samples(&original)));
        }
        let mut session = Self {
            runner,
            original,
            mask: BTreeSet::new(),
            classes: Classes::default(),
            faults: BTreeSet::new(),
            covered: Default::default(),
            excluded: Default::default(),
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
                session.coverage(),
            ),
            Err(why) => Event::Skipped(candidate, why),
        }
    }

    /// Whether more inputs of this kind could tell anything new.
    pub fn wants(&self, kind: InputKind) -> bool {
        !self.runner.must_stop && self.classes.has_room(kind)
    }

    pub fn has_covered(&self, branch: Branch) -> bool {
        self.covered[usize::from(branch.number != 0)].contains(branch.index)
    }

    fn coverage(&self) -> Coverage {
        let listed = |sides: &[Bits; 2]| {
            let sides = [0, self.runner.candidate.number].into_iter().zip(sides);
            let branches = sides
                .flat_map(|(number, bits)| bits.iter().map(move |index| Branch { number, index }));
            branches.collect()
        };
        Coverage {
            inputs: self.inputs,
            branches: listed(&self.covered),
            excluded: listed(&self.excluded),
        }
    }

    /// Returns `None` when the input is outside the reference's domain.
    pub fn compare(&mut self, input: &Node, digest: u64, kind: InputKind) -> Option<Trace> {
        let reference = self.runner.run(input, digest, Side::Reference, 0);
        let kind = if reference.forged {
            InputKind::Forged
        } else {
            kind
        };
        if kind != InputKind::Forged {
            self.note_fault(input, &reference);
        }
        if !self.is_in_domain(&reference.outcome) {
            return None;
        }
        let expected = reference.outcome.digest();
        let mut candidate = Footprint::default();
        if kind == InputKind::Forged && self.runner.is_excluded(input, digest) {
            // It cannot occur, so it runs only to show which branches it leads to.
            self.excluded[0].add(&reference.footprint.own);
            if self.runner.can_spare_a_run() {
                candidate = self.runner.run(input, digest, Side::Candidate, 0).footprint;
                self.excluded[1].add(&candidate.own);
            }
        } else if self.wants(kind) {
            let run = self.runner.run(input, digest, Side::Candidate, 0);
            self.inputs += 1;
            // Nothing is observed after a panic, so a slip on the way to one would not show.
            if let (Outcome::Returned(_), Outcome::Returned(_)) = (&reference.outcome, &run.outcome)
            {
                self.covered[0].add(&reference.footprint.own);
                self.covered[1].add(&run.footprint.own);
            }
            if run.outcome.digest() != expected {
                self.examine(input, kind, [&reference, &run]);
            } else if let Some(name) = reference.outcome.unsure_difference(&run.outcome) {
                self.doubt(unobservable(name));
            }
            candidate = run.footprint;
        }
        let result = match &reference.outcome {
            Outcome::Returned(tree) => tree.child(0).map_or(0, Node::digest),
            _ => expected,
        };
        Some(Trace {
            reference: reference.footprint,
            candidate,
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
        reference.is_defined()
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
