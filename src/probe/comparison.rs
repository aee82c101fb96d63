//! Runs candidates beside the reference, on the tests' inputs and on perturbed ones. A first round
//! treats all alike. Later ones go on with each candidate for which a branch is still unrun.

use std::collections::BTreeMap;

use anyhow::Result;
use itertools::Itertools;

use super::build::{InstrumentedBuild, Tests};
use super::findings;
use super::journal::Comparison;
use super::memo::Memo;
use super::picks::{self, Sighting};
use super::survey::Survey;
use super::switch::Level;
use crate::domain::Digest;
use crate::domain::protocol::{Branch, Hints, Implementation, InputKind, Pick, Task};

const LEAST_IDLE_SECONDS: u64 = 10;
/// The first round gives a candidate this much of the runtime's work for each line of the reference.
const BUDGET_PER_LINE: usize = 10_000;
/// It has this much more for inputs far from the tests', and so much for each line.
const FAR_BUDGET: usize = 40_000;
const FAR_BUDGET_PER_LINE: usize = 8_000;
/// So many of the searches that go far also grow their inputs.
const GROWING_PICKS: usize = 2;
/// A later round gives it this much for each pick.
const LATER_BUDGET: u64 = 100_000;
const MOST_LATER_ROUNDS: usize = 4;
/// A candidate leaves the later rounds after this many in which no new branch ran.
const MOST_IDLE_ROUNDS: usize = 2;
const MOST_SAMPLES: usize = 32;

pub type Comparisons = BTreeMap<Implementation, Comparison>;

/// How far from the tests' values a round goes.
#[derive(Clone, Copy, PartialEq)]
pub enum Range {
    /// It goes to the constants and the extremes, one value at a time.
    Near,
    Far,
}

/// Takes each candidate through the first and the later rounds at the calls of each of `surveys`.
/// They go in turn, so that none takes anything from what an earlier one shows.
pub fn all_rounds(
    build: &mut InstrumentedBuild,
    surveys: [&Survey; 2],
    mut keys: BTreeMap<Implementation, Digest>,
    memo: &Memo,
) -> Result<Comparisons> {
    let mut comparisons = Comparisons::new();
    for survey in surveys {
        let (mut searched, mut open) = (Comparisons::new(), Vec::new());
        for (&candidate, key) in keys.iter_mut().filter(|it| is_comparable(build, *it.0)) {
            let tests = survey.tests_reaching(&[candidate.item]);
            let suites = tests.iter().map(|it| build.suites[it.suite].name.as_str());
            *key = Digest::of(suites.chain([key.as_str()]));
            if let Some(known) = memo.recall(key, candidate.number) {
                comparisons.insert(candidate, known);
            } else {
                searched.extend(comparisons.remove_entry(&candidate));
                open.push(candidate);
            }
        }
        for (candidate, found) in first_round(build, survey, &open, Range::Far)? {
            searched.entry(candidate).or_default().add(found);
        }
        later_rounds(build, survey, &mut searched)?;
        findings::locate(build, &mut searched);
        (searched.iter()).for_each(|(candidate, it)| memo.keep(&keys[candidate], it));
        comparisons.append(&mut searched);
    }
    Ok(comparisons)
}

pub fn first_round(
    build: &mut InstrumentedBuild,
    survey: &Survey,
    candidates: &[Implementation],
    range: Range,
) -> Result<Comparisons> {
    let mut picks = Vec::new();
    for &candidate in candidates.iter().filter(|it| is_comparable(build, **it)) {
        let sightings = survey.sightings(candidate.item);
        let lines = build.code.switches[candidate.item].item.code_lines;
        let paths = sightings.iter().map(|it| it.path).collect_vec();
        let chosen = picks::first(&paths, lines);
        let far = picks::far(&paths, &chosen);
        let hints = build.code.switches[candidate.item].hints(candidate.number);
        for &index in &chosen {
            let mut hints = hints.clone();
            if let (Some(rank), Range::Far) = (far.iter().position(|it| *it == index), range) {
                hints.far_budget = ((FAR_BUDGET + FAR_BUDGET_PER_LINE * lines) / far.len()) as u64;
                hints.grows = rank < GROWING_PICKS;
            }
            let pick = Pick {
                call: sightings[index].call.clone(),
                candidate: candidate.number,
                budget: (BUDGET_PER_LINE * lines / chosen.len()) as u64,
                seed: build.subject.seed.wrapping_add(index as u64),
                hints,
            };
            picks.push((sightings[index].tests.clone(), pick));
        }
    }
    let mut comparisons = Comparisons::new();
    search(build, picks, &mut comparisons)?;
    Ok(comparisons)
}

/// Searches near the calls that came closest to an unrun branch, for as long as that finds any.
pub fn later_rounds(
    build: &mut InstrumentedBuild,
    survey: &Survey,
    comparisons: &mut Comparisons,
) -> Result<()> {
    let mut goal_counts = BTreeMap::<Implementation, Vec<usize>>::new();
    for round in 0..MOST_LATER_ROUNDS {
        let mut picks = Vec::new();
        for (&candidate, comparison) in &*comparisons {
            let goals = goals(build, candidate, comparison);
            let counts = goal_counts.entry(candidate).or_default();
            let idle_rounds = counts.iter().filter(|it| **it == goals.len()).count();
            counts.push(goals.len());
            if !goals.is_empty() && idle_rounds < MOST_IDLE_ROUNDS {
                let sightings = survey.sightings(candidate.item);
                let chosen = picks::near(&goals, &sightings, round);
                picks.extend(aim(build, candidate, comparison, chosen, round));
            }
        }
        search(build, picks, comparisons)?;
    }
    Ok(())
}

/// Compares the calls at which the tests ran a candidate's unrun branch. `passed` holds each
/// candidate that passed the tests, with the calls that it met there.
pub fn last_round(
    build: &mut InstrumentedBuild,
    passed: &BTreeMap<Implementation, Vec<Sighting>>,
    comparisons: &mut Comparisons,
) -> Result<()> {
    let mut picks = Vec::new();
    for (&candidate, comparison) in &*comparisons {
        let mut goals = goals(build, candidate, comparison);
        goals.retain(|goal| goal.number != 0);
        let chosen = picks::through(&goals, passed.get(&candidate).map_or(&[], Vec::as_slice));
        picks.extend(aim(build, candidate, comparison, chosen, MOST_LATER_ROUNDS));
    }
    // The last lane may have left candidates in the build.
    if picks.is_empty() || build.install(&[])?.is_err() {
        return Ok(());
    }
    search(build, picks, comparisons)
}

/// A search for the unrun branches at each of these calls.
fn aim(
    build: &InstrumentedBuild,
    candidate: Implementation,
    so_far: &Comparison,
    calls: Vec<&Sighting>,
    round: usize,
) -> Vec<(Tests, Pick)> {
    let hints = Hints {
        goals: goals(build, candidate, so_far),
        samples: so_far
            .samples
            .values()
            .take(MOST_SAMPLES)
            .cloned()
            .collect(),
        ..build.code.switches[candidate.item].hints(candidate.number)
    };
    let pick = |(index, sighting): (usize, &Sighting)| {
        let pick = Pick {
            call: sighting.call.clone(),
            candidate: candidate.number,
            budget: LATER_BUDGET,
            seed: (build.subject.seed).wrapping_add(((round as u64 + 1) << 32) + index as u64),
            hints: hints.clone(),
        };
        (sighting.tests.clone(), pick)
    };
    calls.into_iter().enumerate().map(pick).collect()
}

/// The unrun branches, unless running them could not make the candidate `compared`.
fn goals(build: &InstrumentedBuild, candidate: Implementation, so_far: &Comparison) -> Vec<Branch> {
    if !so_far.doubts.is_empty() || so_far.differs_for_a_caller() || !so_far.excesses.is_empty() {
        return Vec::new();
    }
    let switch = &build.code.switches[candidate.item];
    let unrun = |number| {
        let indices = switch.branches(number, &so_far.branches).unrun;
        indices
            .into_iter()
            .map(move |index| Branch { number, index })
    };
    unrun(0).chain(unrun(candidate.number)).collect()
}

pub fn is_comparable(build: &InstrumentedBuild, candidate: Implementation) -> bool {
    build.code.switches[candidate.item].level == Level::Compared
}

/// Runs each test that holds a picked call, in a process of its own that ends at its last pick.
pub fn search(
    build: &mut InstrumentedBuild,
    picks: Vec<(Tests, Pick)>,
    comparisons: &mut Comparisons,
) -> Result<()> {
    if picks.is_empty() {
        return Ok(());
    }
    let _progress = build.subject.workspace.events.progress("Comparing", 1);
    let mut by_test: BTreeMap<Tests, Vec<Pick>> = BTreeMap::new();
    for (tests, pick) in picks {
        by_test.entry(tests).or_default().push(pick);
    }
    let debug_assertions = build.code.debug_assertions();
    let job = |(tests, picks): (Tests, _)| {
        let idle = LEAST_IDLE_SECONDS + (build.durations[&tests.suite] * 2).as_secs();
        (tests, Task::Compare(picks, idle, debug_assertions.clone()))
    };
    let jobs = by_test.into_iter().map(job).collect();
    for run in build.run(jobs)? {
        for (candidate, mut comparison) in run.journal.comparisons {
            comparison.credit(build.driver(run.tests.suite));
            if comparison
                .disagreements
                .iter()
                .any(|it| it.kind == InputKind::Original)
            {
                comparison.differs_in = Some(run.tests.clone());
            }
            comparisons.entry(candidate).or_default().add(comparison);
        }
    }
    Ok(())
}
