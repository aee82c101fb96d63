//! The last part of a few searches, which goes far from the tests' values.

use std::cmp::Reverse;
use std::ops::Range;

use super::{interleave, Novelty, Search};
use crate::compare::landmarks;
use crate::compare::perturb::Change;
use crate::compare::session::Trace;
use crate::protocol::{InputKind, Pick, GROWTH_BUDGET};

const MOST_FAR_LEADS: usize = 5;

/// Several changes to a lead, which together make one input.
pub(super) struct Far {
    pub changes: Vec<(Vec<usize>, Change)>,
    pub kind: InputKind,
    /// The lowest is tried first.
    pub rank: usize,
}

impl Search<'_, '_> {
    pub(super) fn go_far(&mut self, pick: &Pick) {
        if pick.hints.far_budget > 0 {
            (self.start, self.budget) = (self.session.runner.work, pick.hints.far_budget);
            let leads = self.best_leads();
            self.change_each_site(0, 20);
            self.in_turn(&leads, 20..45, Self::solve);
            self.in_turn(&leads, 45..65, Self::make_ties);
            self.in_turn(&leads, 65..85, Self::shift);
            let constants = self.constants.clone();
            self.in_turn(&leads, 85..100, |search, lead, until| {
                search.visit_landmarks(lead, until, |node| {
                    interleave(
                        landmarks::at_extremes(node),
                        landmarks::at_constants(node, &constants),
                    )
                });
            });
        }
        if pick.hints.grows {
            (self.start, self.budget) = (self.session.runner.work, GROWTH_BUDGET);
            self.grow();
        }
    }

    /// The test's input, and then those that went furthest into the reference.
    fn best_leads(&self) -> Vec<usize> {
        let mut leads: Vec<usize> = (1..self.leads.len()).collect();
        leads.retain(|it| self.leads[*it].novelty <= Novelty::Path);
        leads.sort_by_key(|it| {
            let Trace {
                kind, reference, ..
            } = &self.leads[*it].trace;
            (*kind, Reverse(reference.own.iter().count()))
        });
        [0].into_iter().chain(leads).take(MOST_FAR_LEADS).collect()
    }

    /// Each lead gets half of what is left of this `part` of the budget, and the last one all.
    fn in_turn(&mut self, leads: &[usize], part: Range<u64>, step: impl Fn(&mut Self, usize, u64)) {
        for (turn, &lead) in leads.iter().enumerate() {
            let spent = (self.session.runner.work - self.start) * 100 / self.budget;
            let halfway = (spent.max(part.start) + part.end).div_ceil(2);
            let is_last = turn + 1 == leads.len();
            let until = if is_last { part.end } else { halfway };
            if self.may_go_on(part.end) {
                step(self, lead, until);
            }
        }
    }

    /// Tries these inputs in an order of chance, so that a small budget favours none.
    pub(super) fn try_some(&mut self, mut inputs: Vec<Far>, lead: usize, until: u64) {
        self.random.shuffle(&mut inputs);
        inputs.sort_by_key(|it| it.rank);
        for far in inputs {
            if !self.may_go_on(until) {
                break;
            }
            let mut input = self.leads[lead].input.clone();
            (far.changes.iter()).for_each(|(path, change)| change.apply(&mut input, path));
            self.try_input(input, far.kind.max(self.leads[lead].trace.kind), None);
        }
    }
}
