//! Offers each reference as its own candidate, to learn what any candidate for it could show.
//!
//! The calls are among those of a candidate's first round, so it would meet the same obstacles.

use std::collections::BTreeSet;

use anyhow::Result;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::build::{InstrumentedBuild, Tests};
use super::comparison::{self, Comparisons};
use super::journal::Comparison;
use super::picks;
use super::survey::Survey;
use super::switch::Level;
use crate::domain::Uncompared;
use crate::domain::protocol::{Implementation, Pick};
use crate::items::Item;
use crate::lab::Subject;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Prospect {
    pub callers: Callers,
    pub comparable: Comparable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Callers {
    Tests,
    OnlyDrivers,
    Nobody,
    Untraceable,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Comparable {
    /// It holds the indices of the branches that did not run.
    Yes(Vec<usize>),
    No(Uncompared),
    /// Nothing calls it, or what stood in the way may not do so again.
    Unknown,
}

/// Returns a prospect for each of the items, from one build.
pub fn prospects(subject: Subject, items: &[&Item]) -> Result<Vec<Prospect>> {
    let own = items.iter().map(|&item| (item, vec![&item.function]));
    let mut build = InstrumentedBuild::new(subject, &own.collect_vec(), &[])?;
    let copies = (build.code.batch.iter()).map(|&item| Implementation { item, number: 1 });
    let copies = copies.collect_vec();
    let (tests, drivers) = (
        Survey::of_tests(&mut build)?,
        Survey::of_drivers(&mut build)?,
    );
    // The other calls matter only where none of the telling ones could be compared.
    let (mut telling, mut others) = (Vec::new(), Vec::new());
    for (survey, &copy) in [&tests, &drivers].into_iter().cartesian_product(&copies) {
        let mut branches = None;
        for (path, pick) in first_picks(&build, survey, copy) {
            let now = Some(branches.unwrap_or(0) | path);
            if std::mem::replace(&mut branches, now) == now {
                others.push((copy, pick));
            } else {
                telling.push(pick);
            }
        }
    }
    let mut comparisons = Comparisons::new();
    comparison::search(&mut build, telling, &mut comparisons)?;
    others.retain(|(copy, _)| {
        (comparisons.get(copy)).is_none_or(|it| it.inputs == 0 && it.doubts.is_empty())
    });
    let others = others.into_iter().map(|(_, pick)| pick).collect();
    comparison::search(&mut build, others, &mut comparisons)?;

    let survey = tests.join(drivers);
    let prospect = |copy: &Implementation| {
        let switch = &build.code.switches[copy.item];
        let found = comparisons.remove(copy).unwrap_or_default();
        Prospect {
            callers: match switch.level {
                Level::Untouched => Callers::Untraceable,
                _ if survey.is_reached_by_a_test(copy.item) => Callers::Tests,
                _ if survey.reaches(copy.item) => Callers::OnlyDrivers,
                _ => Callers::Nobody,
            },
            comparable: match &switch.obstacle {
                Some(why) => Comparable::No(why.clone()),
                None => comparable(&found, switch.branches(0, &found.branches).unrun),
            },
        }
    };
    Ok(copies.iter().map(prospect).collect())
}

/// Each has its call's path. Without a budget, a search tries the call's own input and its faults.
fn first_picks(
    build: &InstrumentedBuild,
    survey: &Survey,
    copy: Implementation,
) -> Vec<(u128, (Tests, Pick))> {
    if !comparison::is_comparable(build, copy) {
        return Vec::new();
    }
    let (switch, sightings) = (&build.code.switches[copy.item], survey.sightings(copy.item));
    let paths = sightings.iter().map(|it| it.path).collect_vec();
    let pick = |index: usize| {
        let pick = Pick {
            call: sightings[index].call.clone(),
            candidate: copy.number,
            budget: 0,
            seed: build.subject.seed.wrapping_add(index as u64),
            hints: switch.hints(copy.number),
        };
        (paths[index], (sightings[index].tests.clone(), pick))
    };
    let chosen = picks::first(&paths, switch.item.code_lines);
    chosen.into_iter().map(pick).collect()
}

fn comparable(found: &Comparison, unrun: Vec<usize>) -> Comparable {
    let lasting = |all: &BTreeSet<Uncompared>| all.iter().find(|it| !may_pass(it)).cloned();
    if let Some(why) = lasting(&found.doubts) {
        Comparable::No(why)
    } else if !found.disagreements.is_empty() {
        Comparable::No(Uncompared::Unsteady)
    } else if !found.doubts.is_empty() {
        Comparable::Unknown
    } else if found.inputs > 0 {
        Comparable::Yes(unrun)
    } else {
        // One call that can be compared is enough.
        let why = lasting(&found.skipped).filter(|_| !found.skipped.iter().any(may_pass));
        why.map_or(Comparable::Unknown, Comparable::No)
    }
}

/// Whether it may come from a busy machine, or from the small budget.
fn may_pass(why: &Uncompared) -> bool {
    matches!(
        why,
        Uncompared::TooSlow
            | Uncompared::CannotFork(_)
            | Uncompared::NotRepeated
            | Uncompared::IncompleteJournal
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use Uncompared::{HashOrder, SideEffects, TooSlow};

    #[test]
    fn only_an_obstacle_that_will_be_met_again_rules_an_item_out() {
        let of = |inputs, doubts: &[Uncompared], skipped: &[Uncompared]| {
            let found = Comparison {
                inputs,
                doubts: doubts.iter().cloned().collect(),
                skipped: skipped.iter().cloned().collect(),
                ..Comparison::default()
            };
            comparable(&found, vec![2])
        };
        assert_eq!(of(1, &[], &[SideEffects]), Comparable::Yes(vec![2]));
        assert_eq!(of(1, &[HashOrder, TooSlow], &[]), Comparable::No(HashOrder));
        assert_eq!(of(0, &[], &[SideEffects]), Comparable::No(SideEffects));
        assert_eq!(of(1, &[TooSlow], &[]), Comparable::Unknown);
        assert_eq!(of(0, &[], &[SideEffects, TooSlow]), Comparable::Unknown);
        assert_eq!(of(0, &[], &[]), Comparable::Unknown);
    }
}
