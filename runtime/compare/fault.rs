//! Inputs that a caller could make, and on which the reference itself panics or hangs. The tool
//! decides which panics were asked for.

use super::execution::Run;
use super::landmarks;
use super::outcome::{Outcome, Termination};
use super::runner::Side;
use super::session::Session;
use super::tree::Node;
use crate::protocol::{Fault, Finding};

/// A function may fairly take long over an input that has gained more.
const MANY_PARTS: usize = 60;

impl Session<'_> {
    /// Reports the first failure at each place, and another if that one needs nothing large.
    pub fn note_fault(&mut self, input: &Node, reference: &Run) {
        let at = &reference.panic_at;
        // A run that the clock stopped has no steps, and might have ended on a faster machine.
        let may_hang = matches!(reference.outcome, Outcome::Terminated(Termination::Timeout))
            && reference.footprint.steps > 0;
        if (at.is_none() && !may_hang) || self.faults.contains(&(at.clone(), false)) {
            return;
        }
        let mut input = self.runner.settled(input).unwrap_or_else(|| input.clone());
        let is_large = landmarks::has_new_large_number(&self.original, &input)
            || self.runner.extra_parts(&input) > MANY_PARTS;
        // A test may expect a panic, and a loop over a huge input is only slow.
        let is_excused = input.digest() == self.original.digest() || (may_hang && is_large);
        if is_excused || !self.faults.insert((at.clone(), is_large)) {
            return;
        }
        let work = self.runner.work;
        let mut outcome = reference.outcome.summary();
        let is_confirmed = !may_hang || self.runner.hangs(&input);
        if !may_hang {
            let shrunk = self.shrink(&input, |runner, simpler| {
                let run = runner.run(simpler, simpler.digest(), Side::Reference, 0);
                (run.panic_at == *at).then(|| run.outcome.summary())
            });
            (input, outcome) = shrunk.unwrap_or((input, outcome));
        }
        self.runner.work = work;
        if is_confirmed {
            self.record(Finding::Fault(Fault {
                size: input.size(),
                input: self.describe(&input),
                outcome,
                at: at.clone(),
            }));
        }
    }
}
