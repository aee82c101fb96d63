//! One run of the instrumented reference, which shows what each test reaches.

use std::collections::BTreeSet;

use anyhow::Result;

use super::build::{InstrumentedBuild, Run, Tests};
use super::journal::Journal;
use super::picks::{self, Sighting};
use crate::domain::protocol::{Call, Implementation, Task};
use crate::lab::{Ending, SuiteKind};

pub struct Survey {
    pub suites: Vec<Surveyed>,
}

pub struct Surveyed {
    pub suite: usize,
    pub is_driver: bool,
    pub journal: Journal,
    /// The tests that passed and can be run by name.
    pub tests: BTreeSet<String>,
    /// The tests that fail without any candidate, and so say nothing about one.
    pub failing: BTreeSet<String>,
}

impl Survey {
    /// Doctests compile anew for each run, so they serve only the items that nothing else reaches.
    pub fn of_tests(build: &mut InstrumentedBuild) -> Result<Self> {
        let is_doctests = |suite: &usize| build.suites[*suite].kind == SuiteKind::Doctests;
        let (doctests, others): (Vec<usize>, Vec<usize>) = (0..build.suites.len())
            .filter(|it| !build.is_driver(*it))
            .partition(is_doctests);
        let mut survey = Self {
            suites: run_suites(build, &others)?,
        };
        let items = build.code.batch.iter().copied();
        let unreached: BTreeSet<usize> = items.filter(|&item| !survey.reaches(item)).collect();
        if !unreached.is_empty() {
            for mut suite in run_suites(build, &doctests)? {
                suite
                    .journal
                    .ran
                    .retain(|it, _| unreached.contains(&it.item));
                suite
                    .journal
                    .sightings
                    .retain(|(call, _)| unreached.contains(&call.item));
                survey.suites.push(suite);
            }
        }
        Ok(survey)
    }

    pub fn of_drivers(build: &mut InstrumentedBuild) -> Result<Self> {
        let drivers = Vec::from_iter((0..build.suites.len()).filter(|it| build.is_driver(*it)));
        let suites = run_suites(build, &drivers)?;
        Ok(Self { suites })
    }

    /// The user's tests and the drivers together.
    pub fn take(build: &mut InstrumentedBuild) -> Result<Self> {
        Ok(Self::of_tests(build)?.join(Self::of_drivers(build)?))
    }

    pub fn join(mut self, mut other: Self) -> Self {
        self.suites.append(&mut other.suites);
        self
    }

    pub fn is_reached_by_a_test(&self, item: usize) -> bool {
        (self.suites.iter()).any(|it| !it.is_driver && it.reaches(item))
    }

    /// The tests that reach any of `items`.
    pub fn tests_reaching(&self, items: &[usize]) -> Vec<Tests> {
        self.suites
            .iter()
            .filter_map(|suite| suite.tests_reaching(items))
            .collect()
    }

    /// The calls of the item's reference that could be picked.
    pub fn sightings(&self, item: usize) -> Vec<Sighting> {
        let suites = self.suites.iter();
        picks::in_order(suites.flat_map(|suite| suite.sightings(item, &suite.journal.sightings)))
    }

    /// The calls that could be picked, of the item's candidate in these runs.
    pub fn sightings_in(&self, runs: &[Run], item: usize) -> Vec<Sighting> {
        let of_run = |Run { tests, journal, .. }: &Run| {
            let suite = self.suites.iter().find(|it| it.suite == tests.suite);
            suite.map_or(Vec::new(), |it| it.sightings(item, &journal.sightings))
        };
        picks::in_order(runs.iter().flat_map(of_run))
    }

    pub fn reaches(&self, item: usize) -> bool {
        !self.tests_reaching(&[item]).is_empty()
    }

    /// Whether the reference of `outer` calls `inner`, directly or not.
    pub fn nests(&self, outer: usize, inner: usize) -> bool {
        self.suites
            .iter()
            .any(|suite| suite.journal.nested.contains(&(outer, inner)))
    }

    pub fn can_name(&self, suite: usize, tests: &BTreeSet<String>) -> bool {
        let has_all = |known: &Surveyed| known.suite == suite && tests.is_subset(&known.tests);
        !tests.is_empty() && self.suites.iter().any(has_all)
    }

    /// Whether `candidate` ran anywhere in `failure` but in tests that are known to have passed.
    pub fn may_have_failed_with(&self, failure: &Run, candidate: &Implementation) -> bool {
        let failed = &failure.outcome.failed;
        let has_passed = |thread: &String| {
            failure.outcome.ending == Ending::Failed
                && !failed.is_empty()
                && !failed.contains(thread)
                && self.can_name(failure.tests.suite, &BTreeSet::from([thread.clone()]))
        };
        let threads = failure.journal.ran.get(candidate);
        threads.is_some_and(|threads| !threads.iter().all(has_passed))
    }

    /// A failure of tests that fail anyway is none.
    pub fn passed(&self, run: &Run) -> bool {
        let failed = &run.outcome.failed;
        let expected = |suite: &Surveyed| {
            suite.suite == run.tests.suite && failed.iter().all(|test| suite.failing.contains(test))
        };
        match run.outcome.ending {
            Ending::Passed => true,
            Ending::Failed => !failed.is_empty() && self.suites.iter().any(expected),
            Ending::Crashed | Ending::TimedOut => false,
        }
    }
}

impl Surveyed {
    fn new(mut run: Run, kind: SuiteKind) -> Self {
        let failing: BTreeSet<String> = run.outcome.failed.into_iter().collect();
        let mut tests = match kind {
            SuiteKind::Libtest => test_names(&run.outcome.log),
            SuiteKind::Doctests | SuiteKind::Opaque | SuiteKind::Driver => BTreeSet::new(),
        };
        tests.retain(|test| !failing.contains(test));
        for threads in run.journal.ran.values_mut() {
            threads.retain(|thread| !failing.contains(thread));
        }
        Self {
            suite: run.tests.suite,
            is_driver: kind == SuiteKind::Driver,
            journal: run.journal,
            tests,
            failing,
        }
    }

    pub fn reaches(&self, item: usize) -> bool {
        self.tests_reaching(&[item]).is_some()
    }

    /// A thread that a test spawned could belong to any test of the suite.
    pub fn tests_on(&self, threads: BTreeSet<String>) -> Tests {
        Tests {
            suite: self.suite,
            only: threads.is_subset(&self.tests).then_some(threads),
        }
    }

    fn sightings(&self, item: usize, calls: &[(Call, u128)]) -> Vec<Sighting> {
        let sighting = |(call, path): &(Call, u128)| Sighting {
            tests: self.tests_on(BTreeSet::from([call.thread.clone()])),
            call: call.clone(),
            path: *path,
        };
        let is_wanted = |call: &Call| call.item == item && !self.failing.contains(&call.thread);
        calls
            .iter()
            .filter(|it| is_wanted(&it.0))
            .map(sighting)
            .collect()
    }

    fn tests_reaching(&self, items: &[usize]) -> Option<Tests> {
        let ran = |&item: &usize| self.journal.ran.get(&Implementation { item, number: 0 });
        let threads: BTreeSet<String> = items.iter().filter_map(ran).flatten().cloned().collect();
        (!threads.is_empty()).then(|| self.tests_on(threads))
    }
}

/// The first test that failed, or else its suite.
pub fn failure_name(build: &InstrumentedBuild, run: &Run) -> String {
    let named = run.tests.only.as_ref().filter(|only| only.len() == 1);
    match run
        .outcome
        .failed
        .iter()
        .min()
        .or(named.and_then(|only| only.first()))
    {
        Some(test) => format!("test `{test}`"),
        None => format!("suite `{}`", build.suites[run.tests.suite].name),
    }
}

/// Leaves out those that say nothing about a candidate.
fn run_suites(build: &mut InstrumentedBuild, suites: &[usize]) -> Result<Vec<Surveyed>> {
    let whole = |&suite: &usize| (Tests { suite, only: None }, Task::Survey);
    let mut surveyed = Vec::new();
    for mut run in build.run(suites.iter().map(whole).collect())? {
        if run.outcome.ending != Ending::Passed && build.is_driver(run.tests.suite) {
            let name = &build.suites[run.tests.suite].name;
            let warning = format!("{name} fails on the instrumented reference, and is left out");
            build.subject.workspace.events.warn(warning);
        } else if run.outcome.ending != Ending::Passed {
            let first = failure_name(build, &run);
            run = build.run(vec![whole(&run.tests.suite)])?.remove(0);
            build
                .subject
                .workspace
                .events
                .warn(match run.outcome.ending {
                    Ending::Passed => format!("{first} is flaky: it failed once on the reference"),
                    _ => format!(
                        "{} fails on the instrumented reference, so only the final test uses it",
                        failure_name(build, &run)
                    ),
                });
        }
        let kind = build.suites[run.tests.suite].kind;
        // Only libtest ties a failure to a thread, and so to the items that it ran.
        let is_usable = match run.outcome.ending {
            Ending::Passed => true,
            Ending::Failed => kind == SuiteKind::Libtest && !run.outcome.failed.is_empty(),
            Ending::Crashed | Ending::TimedOut => false,
        };
        if is_usable {
            surveyed.push(Surveyed::new(run, kind));
        }
    }
    Ok(surveyed)
}

fn test_names(log: &str) -> BTreeSet<String> {
    let name = |line: &str| {
        let (name, _) = line.strip_prefix("test ")?.split_once(" ... ")?;
        Some(name.trim_end_matches(" - should panic").to_owned())
    };
    log.lines().filter_map(name).collect()
}
