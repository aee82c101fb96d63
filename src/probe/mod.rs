//! Runs candidates in one instrumented copy, and says what happened. The gates draw the conclusions.
//!
//! What is observed of a candidate does not depend on the others in its batch, except that it is
//! also tried on the inputs on which they differ.

mod build;
mod comparison;
mod constants;
mod ensemble;
mod findings;
mod forks;
mod instrumented;
pub mod invariant;
mod journal;
mod lanes;
mod macro_arguments;
mod marked;
mod memo;
mod only_panics;
mod picks;
mod prospect;
mod recording;
mod reflection;
mod replay;
mod retyping;
mod runtime;
mod soak;
mod survey;
mod switch;
mod test_writer;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use itertools::Itertools;

use self::build::InstrumentedBuild;
pub use self::ensemble::{Ensemble, Lineup};
pub use self::instrumented::related_to;
use self::invariant::Predicate;
pub use self::journal::Comparison;
pub use self::lanes::{TestFailure, Tested};
pub use self::marked::branches;
pub use self::memo::Memo;
pub use self::prospect::{Callers, Comparable, Prospect, prospects};
use self::replay::Replays;
pub use self::replay::{Replayed, StoredInputs, classes};
pub use self::soak::{Round, Searched, Soak};
use self::survey::Survey;
use self::switch::Level;
pub use self::test_writer::write as write_test;
use crate::domain::protocol::Implementation;
use crate::domain::{Branches, Digest, Driven, ItemId, Uncompared};
use crate::items::{Candidate, Item};
use crate::lab::Subject;

/// What running one candidate showed.
pub struct Observation {
    pub reach: Reach,
    /// Why its item cannot be compared at all.
    pub obstacle: Option<Uncompared>,
    pub comparison: Comparison,
    pub replayed: Replayed,
    /// The tests do not run with a candidate that is unreached.
    pub tests: Option<Tested>,
    pub branches: Branches,
    pub reference_branches: Branches,
    pub drivers: Option<Driven>,
}

/// Whether the tests call the reference.
#[derive(PartialEq)]
pub enum Reach {
    Reached,
    Unreached,
    Untraceable(Uncompared),
}

/// Whether the platform and the toolchain allow any comparison.
pub fn can_compare(subject: Subject) -> Result<bool> {
    Ok(runtime::Runtime::compile(subject)?.tier == runtime::Tier::Comparing)
}

/// Which of `items` each driver runs, by its id. One that fails has no entry.
pub fn reached_by_drivers(
    subject: Subject,
    items: &[&Item],
) -> Result<BTreeMap<String, BTreeSet<ItemId>>> {
    let bare: Vec<_> = items.iter().map(|&item| (item, Vec::new())).collect();
    let mut build = InstrumentedBuild::new(subject, &bare, &[])?;
    let survey = Survey::of_drivers(&mut build)?;
    let reached = survey.suites.iter().map(|suite| {
        let numbered = build.code.batch.iter().zip(items);
        let called = numbered.filter(|(number, _)| suite.reaches(**number));
        let id = build.driver(suite.suite).unwrap_or_default().to_owned();
        (id, called.map(|(_, item)| item.id.clone()).collect())
    });
    Ok(reached.collect())
}

/// Returns an observation for each of the candidates, which have passed `compile`.
pub fn observe(
    subject: Subject,
    candidates: &[Candidate],
    invariants: &[Predicate],
    inputs: &StoredInputs,
    memo: &Memo,
) -> Result<Vec<Observation>> {
    let key = |&index: &usize| {
        let Candidate { item, function } = candidates[index];
        let assumed = invariants.iter().filter(|it| it.item == item.id);
        let own = [item.id.to_string(), function.text().to_owned()];
        Digest::of(own.into_iter().chain(assumed.map(|it| it.text())))
    };
    let mut observed = Vec::new();
    let mut batches = vec![(0..candidates.len()).collect_vec()];
    while let Some(batch) = batches.pop().filter(|batch| !batch.is_empty()) {
        let of_item = batch
            .into_iter()
            .into_group_map_by(|&index| &candidates[index].item.id);
        let groups = of_item.into_values().sorted().collect_vec();
        let functions = |group: &[usize]| group.iter().map(|&it| candidates[it].function).collect();
        let items = groups
            .iter()
            .map(|group| (candidates[group[0]].item, functions(group)));
        let mut build = InstrumentedBuild::new(subject, &items.collect_vec(), invariants)?;
        let (mut indices, mut included) = (Vec::new(), Vec::new());
        for (&item, group) in build.code.batch.iter().zip(&groups) {
            if group.len() > 1 && build.code.switches[item].has_stepped_down {
                // One of them may have spoilt the instrumentation for all, so each gets its own.
                batches.resize(batches.len().max(group.len()), Vec::new());
                batches
                    .iter_mut()
                    .zip(group)
                    .for_each(|(batch, &index)| batch.push(index));
            } else {
                indices.extend(group);
                included.extend((1..=group.len()).map(|number| Implementation { item, number }));
            }
        }
        if !included.is_empty() {
            let keys = included.iter().copied().zip(indices.iter().map(key));
            let observations = run(&mut build, &included, inputs, keys.collect(), memo)?;
            observed.extend(indices.into_iter().zip(observations));
        }
    }
    observed.sort_by_key(|(index, _): &(usize, _)| *index);
    Ok(observed.into_iter().map(|(_, it)| it).collect())
}

fn run(
    build: &mut InstrumentedBuild,
    candidates: &[Implementation],
    inputs: &StoredInputs,
    keys: BTreeMap<Implementation, Digest>,
    memo: &Memo,
) -> Result<Vec<Observation>> {
    let (tests, drivers) = (Survey::of_tests(build)?, Survey::of_drivers(build)?);
    let mut comparisons = comparison::all_rounds(build, [&tests, &drivers], keys, memo)?;
    let survey = tests.join(drivers);
    let mut replays = Replays::begin(build, &survey, candidates, inputs)?;
    let reached = candidates
        .iter()
        .copied()
        .filter(|it| survey.reaches(it.item))
        .collect_vec();
    let mut lanes = lanes::run(build, &survey, &reached, &comparisons)?;
    comparison::last_round(build, &lanes.sightings, &mut comparisons)?;
    replays.share(build, &survey, &comparisons)?;
    findings::locate(build, &mut comparisons);
    let observation = |candidate: &Implementation| {
        let switch = &build.code.switches[candidate.item];
        let comparison = comparisons.remove(candidate).unwrap_or_default();
        let ran = &comparison.branches | &comparison.excluded;
        let needs_drivers = |number| {
            switch.branches(number, &comparison.undriven).unrun
                != switch.branches(number, &ran).unrun
        };
        let drivers = if survey.is_reached_by_a_test(candidate.item) {
            (needs_drivers(0) || needs_drivers(candidate.number)).then_some(Driven::Branches)
        } else {
            survey.reaches(candidate.item).then_some(Driven::Reach)
        };
        Observation {
            drivers,
            reach: match &switch.obstacle {
                Some(why) if switch.level == Level::Untouched => Reach::Untraceable(why.clone()),
                _ if survey.reaches(candidate.item) => Reach::Reached,
                _ => Reach::Unreached,
            },
            obstacle: switch.obstacle.clone(),
            tests: lanes.tested.remove(candidate),
            reference_branches: switch.branches(0, &ran),
            branches: switch.branches(candidate.number, &ran),
            replayed: replays.take(candidate),
            comparison,
        }
    };
    Ok(candidates.iter().map(observation).collect())
}
