//! Single inputs on which a candidate costs far more than the reference.

use super::execution::Run;
use super::meter::MOST_RESERVED;
use super::outcome::{Outcome, Termination};
use super::session::Session;
use super::tree::Node;
use crate::protocol::{Cost, Demand, Excess, Finding};

/// A debug build makes some plain code a hundred times as dear as other plain code.
const FACTOR: u64 = 120;
/// Any candidate may have this much, and so much for each part of its input.
const FREE_STEPS: u64 = 200_000;
const STEPS_PER_PART: u64 = 10;
const FREE_BYTES: u64 = 1 << 20;
const BYTES_PER_PART: u64 = 16;

/// What a candidate may cost on one input.
pub(super) struct Allowance {
    pub steps: u64,
    bytes: u64,
}

impl Allowance {
    pub fn beside(reference: Cost, input: &Node) -> Self {
        let parts = input.size() as u64;
        Self {
            steps: FREE_STEPS + FACTOR * (reference.work() + STEPS_PER_PART * parts),
            bytes: FREE_BYTES + FACTOR * (reference.allocated + BYTES_PER_PART * parts),
        }
    }

    /// What the candidate's run took beyond it.
    pub fn excess(&self, run: &Run) -> Option<Demand> {
        let Cost {
            steps, allocated, ..
        } = run.cost;
        match &run.outcome {
            Outcome::Terminated(Termination::Overruns) => Some(Demand::Steps(self.steps)),
            Outcome::Terminated(Termination::Reserves) => Some(Demand::Memory(MOST_RESERVED)),
            Outcome::Panicked(message) if message == "capacity overflow" => {
                Some(Demand::Memory(MOST_RESERVED))
            }
            _ if allocated > self.bytes => Some(Demand::Memory(allocated)),
            _ => (steps > self.steps).then_some(Demand::Steps(steps)),
        }
    }
}

impl Session<'_> {
    /// Reports the first excess of a search. Returns true if it kept the candidate from returning,
    /// so that there is no outcome to compare.
    pub fn note_excess(&mut self, input: &Node, [reference, candidate]: [&Run; 2]) -> bool {
        let is_plain = candidate.cost.steps <= FREE_STEPS && candidate.cost.allocated <= FREE_BYTES;
        let has_returned = |run: &Run| matches!(run.outcome, Outcome::Returned(_));
        let was_stopped = matches!(
            candidate.outcome,
            Outcome::Terminated(Termination::Overruns | Termination::Reserves)
        );
        if (is_plain && has_returned(candidate)) || !(has_returned(reference) || was_stopped) {
            return false;
        }
        let Some(demand) = Allowance::beside(reference.cost, input).excess(candidate) else {
            return false;
        };
        if !std::mem::replace(&mut self.has_excess, true) {
            let settled = self.runner.settled(input).unwrap_or_else(|| input.clone());
            self.record(Finding::Excess(Excess {
                size: settled.size(),
                input: self.describe(&settled),
                reference: reference.cost,
                demand,
            }));
        }
        // The candidate is lost, and each further run like this one would end a process.
        self.runner.must_stop |= was_stopped;
        !has_returned(candidate)
    }
}
