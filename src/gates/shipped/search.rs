//! Comparing line-ups in one build, and finding the bodies that a difference needs.

use std::collections::BTreeMap;

use anyhow::Result;
use itertools::{Itertools, chain};

use super::{Demand, FlawKind, Flaws, Shipped};
use crate::domain::{Counterexample, InputReach, Uncompared, shortest_failing_prefix, wording};
use crate::gates::{agreement, invariant};
use crate::lab::BuildConfig;
use crate::probe::{Comparison, Ensemble, Lineup};

pub(super) struct Search<'a, 'b> {
    pub gate: Shipped<'a, 'b>,
    pub config: BuildConfig,
    pub demand: Demand,
}

impl Search<'_, '_> {
    pub fn run(&self, lineups: &[Lineup]) -> Result<Flaws> {
        let (subject, members) = (self.gate.subject, self.gate.members);
        let count = wording::count(lineups.len(), "function");
        let what = format!("{count} of whole variants{}", self.config);
        subject.workspace.events.status("Comparing", what);
        let involved = (lineups.iter()).flat_map(|it| chain([&it.body], &it.companions));
        let bodies = involved.map(|&it| (it, members[it].candidate)).collect();
        let mut invariants = BTreeMap::<_, Vec<_>>::new();
        for member in lineups.iter().map(|it| &members[it.body]) {
            invariants.insert(member.candidate.item.id.clone(), member.invariants.clone());
        }
        let predicates = invariant::predicates(subject, &invariants);
        let mut ensemble = Ensemble::build(subject, &self.config, &bodies, &predicates)?;

        let by_variant = lineups
            .iter()
            .cloned()
            .into_group_map_by(|it| members[it.body].variant);
        let is_spoilt =
            |body| matches!(ensemble.obstacle(body), Some(Uncompared::Uninstrumented(_)));
        if by_variant.len() > 1
            && lineups
                .iter()
                .any(|it| members[it.body].is_compared && is_spoilt(it.body))
        {
            // A body that does not compile here must not cost its item's other bodies their evidence.
            drop(ensemble);
            let apart = by_variant.into_iter().sorted_by_key(|it| it.0);
            return apart.map(|(_, it)| self.run(&it)).flatten_ok().collect();
        }
        let mut flaws = Vec::new();
        for (lineup, comparison) in lineups.iter().zip(ensemble.compare(lineups)?) {
            let kind = match self.difference(lineup, &comparison) {
                Some(example) => Some(self.explain(&mut ensemble, lineup, example)?),
                None => self.shortfall(&mut ensemble, lineup.body, &comparison)?,
            };
            flaws.extend(kind.map(|it| self.gate.flaw(lineup.body, &self.config, it)));
        }
        Ok(flaws)
    }

    /// The most telling disagreement that nothing excuses.
    fn difference(&self, lineup: &Lineup, comparison: &Comparison) -> Option<Counterexample> {
        let members = self.gate.members;
        let leader = &members[lineup.body];
        // A state that is forged for the leader may be one that a companion has been excused for.
        let is_excused = |it: &usize| {
            let it = &members[*it];
            it.is_lax || !it.invariants.is_empty() || !it.ruled_out.is_empty()
        };
        let allows_forged = leader.is_lax || lineup.companions.iter().any(is_excused);
        let simplest_first = (comparison.disagreements.iter())
            .sorted_by_key(|it| (it.kind, it.size, it.input.len(), it.digest));
        simplest_first
            .map(|it| agreement::disagreement(self.gate.subject, leader.candidate.item, it))
            .filter(|it| !(allows_forged && it.reach == InputReach::Forged))
            .find(|it| !leader.ruled_out.contains(&it.class))
            .map(|it| it.example)
    }

    fn explain(
        &self,
        ensemble: &mut Ensemble,
        lineup: &Lineup,
        example: Counterexample,
    ) -> Result<FlawKind> {
        let (body, mut needs, mut rest) = (lineup.body, Vec::new(), &lineup.companions[..]);
        loop {
            let failing = shortest_failing_prefix(rest, |some| {
                let companions = [some, &needs].concat();
                let comparison = ensemble.compare(&[Lineup { body, companions }])?.remove(0);
                anyhow::Ok(self.difference(lineup, &comparison).is_some())
            })?;
            let Some((last, before)) = failing.split_last() else {
                break;
            };
            needs.push(*last);
            rest = before;
        }
        let name = |it: &usize| self.gate.members[*it].candidate.item.id.clone();
        Ok(FlawKind::Differs {
            example,
            is_mutual: (needs.iter()).any(|it| self.gate.influences[*it].bodies.contains(&body)),
            needs: needs.iter().map(name).sorted().collect(),
        })
    }

    /// Why this build gives a body less evidence than it was filed with.
    fn shortfall(
        &self,
        ensemble: &mut Ensemble,
        body: usize,
        comparison: &Comparison,
    ) -> Result<Option<FlawKind>> {
        let member = &self.gate.members[body];
        let is_demanded = self.demand == Demand::Evidence;
        if !ensemble.is_reached(body) {
            return Ok(is_demanded.then(|| FlawKind::Unjudged("no test reaches it".to_owned())));
        }
        let skipped = comparison
            .skipped
            .first()
            .unwrap_or(&Uncompared::NotRepeated);
        let why = ensemble
            .obstacle(body)
            .or((comparison.inputs == 0).then_some(skipped));
        let lost = (comparison.doubts.get(&Uncompared::IncompleteJournal)).or(why);
        Ok(match lost {
            Some(why) if member.is_compared => Some(FlawKind::Unjudged(why.to_string())),
            _ if is_demanded && !member.is_compared => {
                (!ensemble.passes_tests(body)?).then_some(FlawKind::FailsTests)
            }
            _ => None,
        })
    }
}
