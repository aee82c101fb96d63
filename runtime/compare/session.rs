//! Comparing one candidate with the reference at one call. No other candidate takes part.

use std::collections::BTreeSet;
use std::mem::ManuallyDrop;

use super::cost::Allowance;
use super::disagreement::Classes;
use super::effects::Offer;
use super::execution::{Run, Way};
use super::meter::operands::Comparison;
use super::outcome::{Outcome, Termination};
use super::runner::{Runner, Side};
use super::tree::Node;
use super::{data, search, system, wording};
use crate::footprint::{Bits, Footprint};
use crate::process::Process;
use crate::protocol::{
    Branch, Cost, Coverage, Event, Finding, InputKind, Pick, Position, Uncompared,
};

pub(super) struct Session<'a> {
    pub runner: Runner<'a>,
    pub pick: &'static Pick,
    /// The input as the test made it.
    pub original: Node,
    /// The parts of an outcome that are left out, since the reference is unsteady in them.
    pub mask: BTreeSet<Vec<usize>>,
    pub classes: Classes,
    /// Where the reference was seen to fail, and whether that took a large number. A hang has no place.
    pub faults: BTreeSet<(Option<Position>, bool)>,
    pub has_excess: bool,
    /// The candidate is stopped when it has cost too much. At other times it may be found to hang.
    pub cuts_off: bool,
    /// The branches of the reference and of the candidate that ran side by side.
    covered: [Bits; 2],
    /// Those that ran on inputs that break an invariant.
    excluded: [Bits; 2],
    /// Each input is first tried in this way.
    first_way: Way,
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
    /// What could be injected into either run.
    pub offers: Vec<Offer>,
    /// The reference's and the candidate's, if they returned the same.
    pub costs: Option<[Cost; 2]>,
    /// Those of both sides, where the search has asked for them.
    pub operands: [Vec<Comparison>; 2],
}

impl<'a> Session<'a> {
    /// Returns the event that closes the search.
    pub fn run(mut runner: Runner<'a>, pick: &'static Pick, process: &'a Process) -> Event {
        let candidate = runner.candidate;
        let original = match runner.original() {
            Ok(original) => original,
            Err(why) => return Event::Skipped(candidate, Uncompared::Uncopyable(why)),
        };
        if pick.hints.goals.is_empty() {
            process.record(Event::Sampled(candidate, data::samples(&original)));
        }
        // A forked run may unwind from here, and must not take time to drop it.
        let mut session = ManuallyDrop::new(Self {
            first_way: runner.way.max(if runner.is_locked {
                Way::Fork
            } else {
                Way::Copy
            }),
            runner,
            pick,
            original,
            mask: BTreeSet::new(),
            classes: Classes::default(),
            faults: BTreeSet::new(),
            has_excess: false,
            cuts_off: false,
            covered: Default::default(),
            excluded: Default::default(),
            process,
            findings: Vec::new(),
            inputs: 0,
        });
        let searched = session
            .check_reference()
            .map(|()| search::explore(&mut session, pick));
        // A foreign clone may share its state with the original, where both sides meet.
        if searched.is_ok()
            && session.runner.original().map(|now| now.digest()) != Ok(session.original.digest())
        {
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
        self.runner.way = self.first_way;
        self.compare_in_this_way(input, digest, kind)
    }

    fn compare_in_this_way(&mut self, input: &Node, digest: u64, kind: InputKind) -> Option<Trace> {
        let mut reference = self.run_reference(input, digest);
        let kind = if reference.forged {
            InputKind::Forged
        } else {
            kind
        };
        if kind != InputKind::Forged {
            self.note_fault(input, &reference);
        }
        if !self.is_in_domain(&reference) {
            return None;
        }
        let expected = reference.outcome.digest();
        let mut candidate = Footprint::default();
        let mut offers = std::mem::take(&mut reference.offers);
        let mut operands = [std::mem::take(&mut reference.operands), Vec::new()];
        let mut costs = None;
        if kind == InputKind::Forged && self.runner.is_excluded(input, digest) {
            // It cannot occur, so it runs only to show which branches it leads to.
            self.excluded[0].add(&reference.footprint.own);
            if self.runner.can_spare_a_run() {
                candidate = self.runner.run(input, digest, Side::Candidate, 0).footprint;
                self.excluded[1].add(&candidate.own);
            }
        } else if self.wants(kind) {
            if self.cuts_off {
                self.runner.most_steps = Allowance::beside(reference.cost, input).steps;
            }
            let mut run = self.runner.run(input, digest, Side::Candidate, 0);
            self.runner.most_steps = u64::MAX;
            if self.note_excess(input, [&reference, &run]) {
                return None;
            }
            let differs = run.outcome.digest() != expected;
            if self.runner.way == Way::Copy
                && (self.outgrows_copy(&run, Side::Candidate)
                    || (differs && self.wavers(input, digest, expected)))
            {
                self.runner.way = Way::Fork;
                return self.compare_in_this_way(input, digest, kind);
            }
            self.inputs += 1;
            run.doubt.take().into_iter().for_each(|why| self.doubt(why));
            run.offers
                .retain(|new| !offers.iter().any(|it| it.digest() == new.digest()));
            offers.append(&mut run.offers);
            // Nothing is observed after a panic, so a slip on the way to one would not show.
            if let (Outcome::Returned(_), Outcome::Returned(_)) = (&reference.outcome, &run.outcome)
            {
                self.covered[0].add(&reference.footprint.own);
                self.covered[1].add(&run.footprint.own);
                costs = (!differs).then_some([reference.cost, run.cost]);
            }
            if differs {
                self.examine(input, kind, [&reference, &run]);
            } else if let Some(name) = reference.outcome.unsure_difference(&run.outcome) {
                self.doubt(unobservable(name));
            }
            (candidate, operands[1]) = (run.footprint, run.operands);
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
            offers,
            costs,
            operands,
        })
    }

    /// Finds the first way in which the reference runs steadily on the test's input.
    fn check_reference(&mut self) -> Result<(), Uncompared> {
        let (original, digest) = (self.original.clone(), self.original.digest());
        self.runner.way = self.first_way;
        // The first run may fill lazy statics.
        let first = self.run_reference(&original, digest);
        match &first.outcome {
            Outcome::Terminated(Termination::Timeout) => return Err(Uncompared::TooSlow),
            Outcome::Terminated(Termination::SideEffect) => return Err(Uncompared::SideEffects),
            Outcome::Terminated(Termination::Stall) => {
                return Err(first.doubt.unwrap_or(Uncompared::Stalled))
            }
            Outcome::Unobserved(why) if self.runner.way != Way::Copy => {
                return Err(Uncompared::Uncopyable(why.clone()))
            }
            // The copy may lack something that the reference relies on.
            Outcome::Unobserved(_) | Outcome::DebugPanicked(_) | Outcome::Panicked(_)
                if self.runner.way == Way::Copy && !self.panics_in_a_fork_too(&first) =>
            {
                return self.check_reference_in_forks();
            }
            outcome if !outcome.is_defined() => return Err(Uncompared::OutsideDomain),
            _ => {}
        }
        if self.runner.way != Way::Copy {
            if self
                .runner
                .run(&original, digest, Side::Reference, 0)
                .outcome
                .digest()
                != first.outcome.digest()
            {
                self.doubt(Uncompared::Unsteady);
            }
            return Ok(());
        }
        let statics = system::statics();
        let is_unsteady =
            self.wavers(&original, digest, first.outcome.digest()) || system::statics() != statics;
        // A clone may share its state with the original. Forks all start from what is there now.
        self.original = self.runner.original().map_err(Uncompared::Uncopyable)?;
        if is_unsteady || self.original.digest() != digest {
            return self.check_reference_in_forks();
        }
        Ok(())
    }

    fn panics_in_a_fork_too(&mut self, on_copy: &Run) -> bool {
        self.runner.way = Way::Fork;
        let forked = self
            .runner
            .run(&self.original, self.original.digest(), Side::Reference, 0);
        self.runner.way = Way::Copy;
        forked.panic_at.is_some() && forked.panic_at == on_copy.panic_at
    }

    fn check_reference_in_forks(&mut self) -> Result<(), Uncompared> {
        self.first_way = Way::Fork;
        self.check_reference()
    }

    fn run_reference(&mut self, input: &Node, digest: u64) -> Run {
        let run = self.runner.run(input, digest, Side::Reference, 0);
        if self.runner.way != Way::Copy || !self.outgrows_copy(&run, Side::Reference) {
            return run;
        }
        self.runner.way = Way::Fork;
        self.runner.run(input, digest, Side::Reference, 0)
    }

    /// Whether a run on a copy has met something that a fork may be able to do.
    fn outgrows_copy(&mut self, run: &Run, side: Side) -> bool {
        let was_killed = match run.outcome {
            Outcome::Terminated(Termination::SideEffect) if side == Side::Reference => true,
            Outcome::Terminated(Termination::SideEffect | Termination::Crash) => {
                self.runner.is_poisoned()
            }
            _ => false,
        };
        if was_killed {
            // The next such run would end the search again.
            self.first_way = Way::Fork;
        }
        was_killed || run.needs_fork || run.outcome.blind_spot().is_some()
    }

    /// Whether the reference fails to repeat itself, as when it draws from a generator of the thread.
    fn wavers(&mut self, input: &Node, digest: u64, expected: u64) -> bool {
        (0..2).any(|_| {
            self.runner
                .run(input, digest, Side::Reference, 0)
                .outcome
                .digest()
                != expected
        })
    }

    /// Also notes what the reference's run shows that we cannot observe.
    fn is_in_domain(&mut self, reference: &Run) -> bool {
        let obstacle = match &reference.outcome {
            Outcome::Terminated(Termination::SideEffect) => Some(Uncompared::SideEffects),
            outcome if outcome.is_defined() => outcome
                .blind_spot()
                .map(unobservable)
                .or(reference.doubt.clone()),
            _ => None,
        };
        obstacle.into_iter().for_each(|why| self.doubt(why));
        reference.outcome.is_defined()
    }

    /// The input as a person reads it.
    pub fn describe(&self, settled: &Node) -> String {
        let text = wording::input(&self.original, settled);
        match self.runner.other_types() {
            Some(types) => format!("with {types}\n{text}"),
            None => text,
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
