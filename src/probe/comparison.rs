//! Runs candidates beside the reference, on the tests' inputs and on perturbed ones.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use itertools::Itertools;

use super::build::{InstrumentedBuild, Tests};
use super::journal::Journal;
use super::picks;
use super::survey::Survey;
use super::switch::Level;
use crate::domain::protocol::{Implementation, Pick, Task};

const LEAST_IDLE_SECONDS: u64 = 10;

/// Runs each test that holds a picked call, in a process of its own that ends at its last pick.
/// The result holds the comparisons and marks of all those processes.
pub fn run(
    build: &mut InstrumentedBuild,
    survey: &Survey,
    candidates: &[Implementation],
) -> Result<Journal> {
    let _progress = build.subject.workspace.events.progress("Comparing", 1);
    let mut picks: BTreeMap<Tests, Vec<Pick>> = BTreeMap::new();
    for item in candidates.iter().map(|it| it.item).dedup() {
        let switch = &build.code.switches[item];
        if switch.level == Level::Compared {
            for (suite, pick) in picks::choose(survey, item, switch, build.subject.seed) {
                let tests = suite.tests_on(BTreeSet::from([pick.call.thread.clone()]));
                picks.entry(tests).or_default().push(pick);
            }
        }
    }
    let debug_assertions = build.code.debug_assertions();
    let job = |(tests, picks): (Tests, _)| {
        let idle = LEAST_IDLE_SECONDS + (build.durations[&tests.suite] * 2).as_secs();
        (tests, Task::Compare(picks, idle, debug_assertions.clone()))
    };
    let jobs = picks.into_iter().map(job).collect();
    let mut all = Journal::default();
    for run in build.run(jobs)? {
        all.marks.extend(run.journal.marks);
        for (candidate, comparison) in run.journal.comparisons {
            all.comparisons
                .entry(candidate)
                .or_default()
                .add(comparison);
        }
    }
    Ok(all)
}
