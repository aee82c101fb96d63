//! Runs candidates in one instrumented copy, and says what happened. The gates draw the conclusions.
//!
//! What is observed of a candidate does not depend on the others in its batch.

mod build;
mod comparison;
mod instrumented;
pub mod invariant;
mod journal;
mod lanes;
mod marked;
mod picks;
mod reflection;
mod runtime;
mod survey;
mod switch;

use std::collections::BTreeSet;

use anyhow::Result;
use itertools::Itertools;

use self::build::InstrumentedBuild;
use self::invariant::Predicate;
pub use self::journal::Comparison;
pub use self::lanes::{TestFailure, Tested};
pub use self::marked::{BranchSite, branches};
use self::survey::Survey;
use self::switch::Level;
use crate::domain::protocol::Implementation;
use crate::domain::{Branches, ItemId, Uncompared};
use crate::items::{Candidate, Item};
use crate::lab::Subject;

/// What running one candidate showed.
pub struct Observation {
    pub reach: Reach,
    /// Why its item cannot be compared at all.
    pub obstacle: Option<Uncompared>,
    pub comparison: Comparison,
    /// The tests do not run with a candidate that is unreached.
    pub tests: Option<Tested>,
    pub branches: Branches,
    pub reference_branches: Branches,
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

/// Which of `items` the tests run.
pub fn reached(subject: Subject, items: &[&Item]) -> Result<BTreeSet<ItemId>> {
    if items.is_empty() {
        return Ok(BTreeSet::new());
    }
    let bare: Vec<_> = items.iter().map(|&item| (item, Vec::new())).collect();
    let survey = Survey::take(&mut InstrumentedBuild::new(subject, &bare, &[])?)?;
    let reached = (0..items.len()).filter(|&number| survey.reaches(number));
    Ok(reached.map(|number| items[number].id.clone()).collect())
}

/// Returns an observation for each of the candidates, which have passed `compile`.
pub fn observe(
    subject: Subject,
    candidates: &[Candidate],
    invariants: &[Predicate],
) -> Result<Vec<Observation>> {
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
        for (item, group) in groups.iter().enumerate() {
            let obstacle = &build.code.switches[item].obstacle;
            if group.len() > 1 && matches!(obstacle, Some(Uncompared::Uninstrumented(_))) {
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
            observed.extend(indices.into_iter().zip(run(&mut build, &included)?));
        }
    }
    observed.sort_by_key(|(index, _): &(usize, _)| *index);
    Ok(observed.into_iter().map(|(_, it)| it).collect())
}

fn run(build: &mut InstrumentedBuild, candidates: &[Implementation]) -> Result<Vec<Observation>> {
    let survey = Survey::take(build)?;
    let mut compared = comparison::run(build, &survey, candidates)?;
    let is_standing = |candidate: &Implementation| survey.reaches(candidate.item);
    let standing = candidates.iter().copied().filter(is_standing).collect_vec();
    let (mut tested, marks) = lanes::run(build, &survey, &standing)?;
    compared.marks.extend(marks);
    let observation = |candidate: &Implementation| {
        let switch = &build.code.switches[candidate.item];
        Observation {
            reach: match &switch.obstacle {
                Some(why) if switch.level == Level::Untouched => Reach::Untraceable(why.clone()),
                _ if survey.reaches(candidate.item) => Reach::Reached,
                _ => Reach::Unreached,
            },
            obstacle: switch.obstacle.clone(),
            comparison: compared.comparisons.remove(candidate).unwrap_or_default(),
            tests: tested.remove(candidate),
            reference_branches: switch.implementations[0].branches(&compared.marks),
            branches: switch.implementations[candidate.number].branches(&compared.marks),
        }
    };
    Ok(candidates.iter().map(observation).collect())
}
