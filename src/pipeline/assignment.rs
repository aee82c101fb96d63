//! Assigns the accepted candidates to the variants that lack their item.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::iproduct;

use super::Assessment;
use crate::domain::decision::Sibling;
use crate::domain::{Origin, Slot, Variant};
use crate::items::{Function, Item};
use crate::layout::Plan;

/// The plan as it grows.
pub struct Assignment<'a> {
    pub plan: Plan,
    /// The variants to fill.
    pub variants: Vec<Variant>,
    /// What the gates measured of the plan's bodies, where they could.
    pub assessments: BTreeMap<Slot, Assessment<'a>>,
    /// What is left of `--max-lines`.
    pub lines_left: usize,
}

/// Which variants a candidate may go to.
#[derive(Clone, Copy, PartialEq)]
enum Choice {
    OwnSource,
    Any,
}

impl<'a> Assignment<'a> {
    /// The variants in which a body of `origin` would be a gain. Rules keep the reference's logic,
    /// so any other origin may take their place.
    pub fn gaps(&self, item: &Item, origin: Origin) -> Vec<Variant> {
        let is_open = |variant: &Variant| {
            let body = self.plan.bodies.get(&Slot::new(&item.id, *variant));
            body.is_none_or(|it| it.author.origin == Origin::Rules && origin != Origin::Rules)
        };
        self.variants.iter().copied().filter(is_open).collect()
    }

    /// The item's bodies in the variants other than `variant`.
    pub fn taken(
        &self,
        item: &Item,
        variant: Variant,
    ) -> impl Iterator<Item = (Variant, &Function)> {
        Variant::all()
            .filter(move |other| *other != variant)
            .filter_map(|other| Some((other, self.plan.function(&Slot::new(&item.id, other))?)))
    }

    /// Gives each variant the candidates of its own source first, then fills the gaps from any.
    /// Those that disagree on forged state come last.
    pub fn assign_by_source(&mut self, candidates: &mut [Assessment<'a>], sources: &[String]) {
        candidates.iter_mut().for_each(|it| self.recognise(it));
        let mut order: Vec<_> = candidates.iter_mut().collect();
        order.sort_by_key(|it| (Reverse(it.item.code_lines), it.differs_on_forged_state()));
        let rank = |it: &Assessment| (it.item.code_lines, it.differs_on_forged_state());
        for equals in order.chunk_by_mut(|one, other| rank(one) == rank(other)) {
            for (choice, index) in iproduct!([Choice::OwnSource, Choice::Any], 0..equals.len()) {
                let candidate = &mut *equals[index];
                let mut gaps = self.gaps(candidate.item, candidate.author.origin);
                gaps.retain(|gap| {
                    choice == Choice::Any
                        || sources[gap.index() % sources.len()] == candidate.source
                });
                self.offer(candidate, &gaps);
            }
        }
    }

    /// Takes as many of one item's candidates as go together, for the emptiest variants first.
    pub fn assign_evenly(
        &mut self,
        candidates: &mut [Assessment<'a>],
        lines: &mut BTreeMap<Variant, usize>,
    ) {
        candidates.iter_mut().for_each(|it| self.recognise(it));
        let Some(first) = candidates.first() else {
            return;
        };
        let (item, origin) = (first.item, first.author.origin);
        let room = self.gaps(item, origin).len();
        let groups = (0..candidates.len()).map(|start| compatible(candidates, start, room));
        let best = groups.min_by_key(|group| Reverse(group.len()));
        for index in best.into_iter().flatten().chain(0..candidates.len()) {
            let mut gaps = self.gaps(item, origin);
            gaps.sort_by_key(|gap| lines.get(gap).copied());
            if let Some(variant) = self.offer(&mut candidates[index], &gaps) {
                *lines.entry(variant).or_default() += item.code_lines;
            }
        }
    }

    /// Puts `candidate` into the first of `gaps` where it differs from the item's other variants.
    /// When there is none, it is measured against those beside the first gap, which rejects it.
    pub fn offer(&mut self, candidate: &mut Assessment<'a>, gaps: &[Variant]) -> Option<Variant> {
        let (item, body) = (candidate.item, candidate.body()?);
        if candidate.variant.is_some() || item.code_lines > self.lines_left {
            return None;
        }
        let fits = |gap: &&Variant| candidate.fits_beside(&self.siblings(candidate, **gap));
        let Some(&variant) = gaps.iter().find(fits) else {
            candidate.measurements.siblings = self.siblings(candidate, *gaps.first()?);
            return None;
        };
        candidate.variant = Some(variant);
        self.lines_left -= item.code_lines;
        self.plan.bodies.insert(Slot::new(&item.id, variant), body);
        (self.assessments).insert(Slot::new(&item.id, variant), candidate.clone());
        candidate.variant
    }

    /// Takes in a candidate that has been measured again, which may only now be accepted.
    pub fn renew(&mut self, candidate: &mut Assessment<'a>) {
        let Some(variant) = candidate.variant else {
            self.offer(
                candidate,
                &self.gaps(candidate.item, candidate.author.origin),
            );
            return;
        };
        let slot = Slot::new(&candidate.item.id, variant);
        // A body of an earlier run has an assessment of its own, which is in no variant.
        let placed = self.assessments.get_mut(&slot);
        if let Some(placed) = placed.filter(|it| it.variant.is_some() && it.code == candidate.code)
        {
            placed.clone_from(candidate);
            self.plan
                .bodies
                .extend(candidate.body().map(|body| (slot, body)));
        }
    }

    /// Marks a candidate that an earlier run has already filed.
    pub fn recognise(&self, candidate: &mut Assessment) {
        let Some(own) = candidate.body() else { return };
        let holds_it = |variant: &Variant| {
            let body = self
                .plan
                .bodies
                .get(&Slot::new(&candidate.item.id, *variant));
            body.is_some_and(|body| {
                body.author == own.author && candidate.is_same_as(&body.function)
            })
        };
        candidate.variant = Variant::all().find(holds_it);
    }

    fn siblings(&self, candidate: &Assessment, gap: Variant) -> Vec<Sibling> {
        let sibling = |(variant, function)| {
            let measured = self
                .assessments
                .get(&Slot::new(&candidate.item.id, variant));
            candidate.sibling(
                variant,
                function,
                measured.and_then(|it| it.machine_code.as_ref()),
            )
        };
        self.taken(candidate.item, gap).map(sibling).collect()
    }
}

/// Up to `room` accepted candidates from `start` on that differ from one another.
fn compatible(candidates: &[Assessment], start: usize, room: usize) -> Vec<usize> {
    let mut group: Vec<usize> = Vec::new();
    for (index, candidate) in candidates.iter().enumerate().skip(start) {
        let sibling = |(&other, variant): (&usize, Variant)| {
            let other = &candidates[other];
            Some(candidate.sibling(
                variant,
                other.function.as_ref()?,
                other.machine_code.as_ref(),
            ))
        };
        let siblings = || Vec::from_iter(group.iter().zip(Variant::all()).filter_map(sibling));
        if group.len() < room
            && candidate.decision().is_accepted()
            && candidate.fits_beside(&siblings())
        {
            group.push(index);
        }
    }
    group
}
