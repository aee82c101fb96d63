//! Making a run's effects fail, and giving its reads other results.

use super::Search;
use crate::compare::effects::Offer;
use crate::compare::perturb::{Change, Site};
use crate::compare::session::Trace;
use crate::compare::tree::Node;
use crate::protocol::InputKind;

/// How many injections one input may have.
pub const MOST_INJECTIONS: usize = 2;
/// Past so many marks in `Search::injected`, injections compete with other changes.
const MOST_INJECTED: usize = 120;

impl Search<'_, '_> {
    /// Takes up each offer that is new by this `measure`, whatever is left of the budget: an effect
    /// that never fails shows nothing of how its failure is handled.
    pub(super) fn inject(
        &mut self,
        input: &Node,
        kind: InputKind,
        offers: &[Offer],
        measure: fn(&Offer) -> u64,
    ) {
        let Some((site, _)) = input
            .injection_site()
            .filter(|it| it.1.len() < MOST_INJECTIONS)
        else {
            return;
        };
        let mut offers: Vec<&Offer> = offers.iter().collect();
        offers.sort_by_key(|it| it.fate.kind());
        for offer in offers {
            // Reads are many, so one of each method will do.
            let mark = if offer.is_of_a_result() {
                offer.place()
            } else {
                measure(offer)
            };
            if self.injected.len() >= MOST_INJECTED || !self.injected.insert(mark) {
                continue;
            }
            self.injected.insert(offer.place());
            if let Some(injection) = offer.injections(&mut self.random).into_iter().next() {
                let mut input = input.clone();
                Change::Inject(Box::new(injection)).apply(&mut input, &[site]);
                let before = self.session.runner.work;
                self.try_input(input, kind.max(offer.fate.kind()), None);
                self.session.runner.work = before;
            }
        }
    }

    /// What the runs on this input offered, as changes to it.
    pub(super) fn injection_sites(&mut self, input: &Node, trace: &Trace) -> Vec<Site> {
        let mut sites = Vec::new();
        for kind in [InputKind::Perturbed, InputKind::Forged] {
            let offers = trace.offers.iter().filter(|it| it.fate.kind() == kind);
            let ranked =
                offers.flat_map(|it| it.injections(&mut self.random).into_iter().enumerate());
            let mut ranked: Vec<_> = ranked.collect();
            ranked.sort_by_key(|(rank, _)| *rank);
            let changes: Vec<_> = ranked
                .into_iter()
                .map(|it| Change::Inject(Box::new(it.1)))
                .collect();
            if let Some((site, _)) = input.injection_site().filter(|_| !changes.is_empty()) {
                sites.push(Site {
                    path: vec![site],
                    kind,
                    is_named: false,
                    field: "",
                    changes,
                });
            }
        }
        sites
    }
}
