//! Deals the candidates that passed to the variants that lack their item.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::judged::{Judged, Passed, reads_unlike};
use crate::domain::{Origin, Slot, Variant, Verdict};
use crate::items::{Function, Item};
use crate::layout::Plan;
use crate::workspace::Edition;

/// The plan as it grows.
pub struct Table {
    pub plan: Plan,
    /// The variants to fill.
    pub variants: Vec<Variant>,
    /// What the gates measured of the plan's bodies, where they could.
    pub passed: BTreeMap<Slot, Passed>,
    /// What is left of `--max-lines`.
    pub lines_left: usize,
    pub least_distance: f64,
    pub edition: Edition,
}

impl Table {
    /// The variants in which a body of `origin` would be a gain. Rules keep the reference's logic,
    /// so any other origin may take their place.
    pub fn gaps(&self, item: &Item, origin: Origin) -> Vec<Variant> {
        let is_open = |variant: &Variant| match self.plan.bodies.get(&Slot::new(&item.id, *variant))
        {
            None => true,
            Some(body) => body.author.origin == Origin::Rules && origin != Origin::Rules,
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
    pub fn deal_in_turn(&mut self, candidates: &mut [Judged], sources: &[String]) {
        candidates
            .iter_mut()
            .for_each(|candidate| self.recognise(candidate));
        let mut order: Vec<_> = candidates.iter_mut().collect();
        order.sort_by_key(|candidate| Reverse(candidate.item.code_lines));
        for hand in order.chunk_by_mut(|one, other| one.item.code_lines == other.item.code_lines) {
            for (forged, own_source) in [(false, true), (false, false), (true, true), (true, false)]
            {
                for candidate in hand.iter_mut() {
                    if !candidate
                        .verdict
                        .as_ref()
                        .is_ok_and(|passed| passed.is_forged() == forged)
                    {
                        continue;
                    }
                    let mut gaps = self.gaps(candidate.item, candidate.author.origin);
                    gaps.retain(|gap| {
                        !own_source || sources[gap.index() % sources.len()] == candidate.source
                    });
                    self.offer(candidate, &gaps);
                }
            }
        }
    }

    /// Takes as many of one item's candidates as go together, for the emptiest variants first.
    pub fn deal_evenly(&mut self, hand: &mut [Judged], lines: &mut BTreeMap<Variant, usize>) {
        hand.iter_mut()
            .for_each(|candidate| self.recognise(candidate));
        let Some(first) = hand.first() else { return };
        let (item, origin) = (first.item, first.author.origin);
        let room = self.gaps(item, origin).len();
        let groups = (0..hand.len()).map(|start| self.compatible(hand, start, room));
        let best = groups
            .min_by_key(|group| Reverse(group.len()))
            .unwrap_or_default();
        for index in best.into_iter().chain(0..hand.len()) {
            let mut gaps = self.gaps(item, origin);
            gaps.sort_by_key(|gap| lines.get(gap).copied());
            if let Some(variant) = self.offer(&mut hand[index], &gaps) {
                *lines.entry(variant).or_default() += item.code_lines;
            }
        }
    }

    /// Puts `candidate` into the first of `gaps` where it differs from the item's other variants,
    /// and rejects it when there is none.
    pub fn offer(&mut self, candidate: &mut Judged, gaps: &[Variant]) -> Option<Variant> {
        let (item, passed) = (candidate.item, candidate.verdict.as_ref().ok()?);
        if candidate.variant.is_some() || item.code_lines > self.lines_left {
            return None;
        }
        let fits = |gap: &Variant| self.stands_apart(item, passed, *gap).map(|()| *gap);
        match gaps
            .iter()
            .map(fits)
            .reduce(|first, next| first.or_else(|rejection| next.or(Err(rejection))))?
        {
            Ok(variant) => {
                self.plan.bodies.insert(
                    Slot::new(&item.id, variant),
                    passed.body(item, &candidate.author),
                );
                self.passed
                    .insert(Slot::new(&item.id, variant), passed.clone());
                self.lines_left -= item.code_lines;
                candidate.variant = Some(variant);
            }
            Err(rejection) => candidate.verdict = Err(rejection),
        }
        candidate.variant
    }

    /// Marks a candidate that an earlier run has already filed.
    fn recognise(&self, candidate: &mut Judged) {
        let Ok(passed) = &candidate.verdict else {
            return;
        };
        let fingerprint = passed.function.fingerprint(self.edition);
        candidate.variant = Variant::all().find(|variant| {
            self.plan
                .bodies
                .get(&Slot::new(&candidate.item.id, *variant))
                .is_some_and(|body| {
                    body.author == candidate.author
                        && body.function.fingerprint(self.edition) == fingerprint
                })
        });
    }

    fn stands_apart(&self, item: &Item, passed: &Passed, variant: Variant) -> Verdict {
        for (holder, function) in self.taken(item, variant) {
            reads_unlike(
                &passed.function,
                function,
                holder,
                self.edition,
                self.least_distance,
            )?;
            if let Some(other) = self.passed.get(&Slot::new(&item.id, holder)) {
                passed.compiles_unlike(other, holder)?;
            }
        }
        Ok(())
    }

    /// Up to `room` candidates from `start` on that differ from one another.
    fn compatible(&self, hand: &[Judged], start: usize, room: usize) -> Vec<usize> {
        let mut group: Vec<(usize, &Passed)> = Vec::new();
        for (index, candidate) in hand.iter().enumerate().skip(start) {
            let Ok(passed) = &candidate.verdict else {
                continue;
            };
            let differs = |((_, other), holder): (&(usize, &Passed), Variant)| {
                reads_unlike(
                    &passed.function,
                    &other.function,
                    holder,
                    self.edition,
                    self.least_distance,
                )
                .and_then(|()| passed.compiles_unlike(other, holder))
                .is_ok()
            };
            if group.len() < room && group.iter().zip(Variant::all()).all(differs) {
                group.push((index, passed));
            }
        }
        group.into_iter().map(|(index, _)| index).collect()
    }
}
