//! Runs the tests with the candidates. A lane holds at most one for each item, and is split only when
//! it fails. A candidate of which the comparison knows too little shares no lane with a candidate for
//! one of its callers, so that it meets the calls that it would meet alone.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use itertools::Itertools;

use super::build::{InstrumentedBuild, Run, Tests};
use super::comparison::Comparisons;
use super::picks::Sighting;
use super::survey::{Survey, failure_name};
use crate::domain::protocol::{Implementation, Task};
use crate::domain::{Problem, Progress, shortest_failing_prefix, wording};
use crate::lab::Ending;

/// How often a candidate that failed alone must then pass for the failure to count as flakiness.
const RETRIES: usize = 3;

/// What the tests did with one candidate.
#[derive(Clone)]
pub enum Tested {
    Passed,
    /// The compiler printed this.
    DoesNotBuild(String),
    NeverRan,
    RanOnlyInFlakyTests,
    Failed(TestFailure),
    /// The test also fails on the reference.
    FailedLikeTheReference(TestFailure),
    /// The failure did not come again, and the reference never had it.
    FailedSometimes(TestFailure),
}

#[derive(Clone)]
pub struct TestFailure {
    /// The test or the suite, as a message names it.
    pub name: String,
    /// The id of the driver, if it is one that failed.
    pub driver: Option<String>,
    pub ending: Ending,
    pub log: String,
}

type Lane = Vec<Implementation>;

/// What the tests did with each candidate, and the calls that those which passed met there.
pub struct Results {
    pub tested: BTreeMap<Implementation, Tested>,
    pub sightings: BTreeMap<Implementation, Vec<Sighting>>,
}

/// Candidates that are known to differ are kept apart from the rest, whose calls they could change.
pub fn run(
    build: &mut InstrumentedBuild,
    survey: &Survey,
    candidates: &[Implementation],
    comparisons: &Comparisons,
) -> Result<Results> {
    let is_known = |candidate: &Implementation| {
        comparisons.get(candidate).is_some_and(|it| {
            let branches =
                build.code.switches[candidate.item].branches(candidate.number, &it.branches);
            it.inputs > 0
                && it.doubts.is_empty()
                && !it.differs_for_a_caller()
                && branches.unrun.is_empty()
        })
    };
    let known = candidates.iter().copied().filter(is_known).collect();
    let mut lanes = Lanes {
        known,
        progress: build
            .subject
            .workspace
            .events
            .progress("Testing", candidates.len()),
        build,
        survey,
        queue: Vec::new(),
        unsteady_drivers: BTreeSet::new(),
        results: BTreeMap::new(),
        sightings: BTreeMap::new(),
    };
    let (mut agreeing, mut differing) = (Lane::new(), Lane::new());
    for &candidate in candidates {
        match comparisons
            .get(&candidate)
            .filter(|it| it.differs_for_a_caller())
        {
            None => agreeing.push(candidate),
            Some(comparison) => match &comparison.differs_in {
                Some(tests) => lanes.try_first(candidate, tests)?,
                None => differing.push(candidate),
            },
        }
    }
    // The known ones fit into almost any lane, so they come last.
    agreeing.sort_by_key(|it| lanes.known.contains(it));
    for group in [differing, agreeing] {
        let assigned = assign(&group, &lanes.known, |one, other| survey.nests(one, other));
        lanes.queue.extend(assigned);
    }
    while let Some(lane) = lanes.queue.pop() {
        if !lane.is_empty() {
            lanes.settle(lane)?;
        }
    }
    Ok(Results {
        tested: lanes.results,
        sightings: lanes.sightings,
    })
}

struct Lanes<'a, 'b> {
    build: &'a mut InstrumentedBuild<'b>,
    survey: &'a Survey,
    /// Each branch of these ran beside the reference, and no caller was seen to notice a difference.
    known: BTreeSet<Implementation>,
    queue: Vec<Lane>,
    /// These suites have failed without a candidate, and are run no more.
    unsteady_drivers: BTreeSet<usize>,
    results: BTreeMap<Implementation, Tested>,
    sightings: BTreeMap<Implementation, Vec<Sighting>>,
    progress: Box<dyn Progress>,
}

/// Puts each candidate into the first lane that has no other for its item, and in which only `known`
/// ones run inside others.
fn assign(
    candidates: &[Implementation],
    known: &BTreeSet<Implementation>,
    nests: impl Fn(usize, usize) -> bool,
) -> Vec<Lane> {
    let disturbs = |outer: &Implementation, inner: &Implementation| {
        !known.contains(inner) && nests(outer.item, inner.item)
    };
    let mut lanes: Vec<Lane> = Vec::new();
    for &candidate in candidates {
        let clashes = |other: &Implementation| {
            other.item == candidate.item
                || disturbs(&candidate, other)
                || disturbs(other, &candidate)
        };
        match lanes.iter_mut().find(|lane| !lane.iter().any(clashes)) {
            Some(lane) => lane.push(candidate),
            None => lanes.push(vec![candidate]),
        }
    }
    lanes
}

impl Lanes<'_, '_> {
    /// Runs only the tests on whose own input the candidate differs, as they are likely to fail. If
    /// they do not, it gets a lane of its own.
    fn try_first(&mut self, candidate: Implementation, tests: &Tests) -> Result<()> {
        let runs = self.run(&[candidate], vec![tests.clone()])?;
        match runs.iter().find(|run| !self.survey.passed(run)) {
            None => self.queue.push(vec![candidate]),
            Some(failure) => match self.fail_alone(candidate, failure)? {
                Some(result) => self.decide(candidate, result),
                None if self.is_excusable(failure)? => self.queue.push(vec![candidate]),
                None => self.decide(candidate, Tested::FailedSometimes(self.describe(failure))),
            },
        }
        Ok(())
    }

    /// Decides some of the lane, or splits it. Either way the queue gets nearer to its end.
    fn settle(&mut self, lane: Lane) -> Result<()> {
        if let Err(errors) = self.build.install(&lane)? {
            self.decide_or_halve(&lane, Tested::DoesNotBuild(errors));
            return Ok(());
        }
        let items = lane.iter().map(|it| it.item).collect_vec();
        let mut tests = self.survey.tests_reaching(&items);
        tests.retain(|it| !self.unsteady_drivers.contains(&it.suite));
        let runs = self.run(&lane, tests)?;
        // A candidate may call an item that its reference does not.
        let nested: BTreeSet<_> = runs.iter().flat_map(|run| &run.journal.nested).collect();
        let apart = assign(&lane, &self.known, |one, other| {
            nested.contains(&(one, other))
        });
        if apart.len() > 1 {
            self.queue.extend(apart);
            return Ok(());
        }
        let failures = runs
            .iter()
            .filter(|run| !self.survey.passed(run))
            .collect_vec();
        // The user's tests come first, as only they can rule against a candidate.
        let rank = |run: &&&Run| {
            let is_driver = self.build.is_driver(run.tests.suite);
            (is_driver, run.outcome.ending == Ending::TimedOut)
        };
        let Some(failure) = failures.iter().min_by_key(rank) else {
            let rest = self.pass(&lane, &runs);
            if rest.len() < lane.len() {
                self.queue.push(rest);
            } else {
                self.decide_or_halve(&lane, Tested::NeverRan);
            }
            return Ok(());
        };
        if self.build.is_driver(failure.tests.suite) && self.is_excusable(failure)? {
            let name = &self.build.suites[failure.tests.suite].name;
            let warning = format!("{name} is flaky, and its failure is held against no candidate");
            self.build.subject.workspace.events.warn(warning);
            self.unsteady_drivers.insert(failure.tests.suite);
            self.queue.push(lane);
            return Ok(());
        }
        let ran = |it: &Implementation| failure.journal.ran.contains_key(it);
        let suspects = lane.iter().copied().filter(ran).collect_vec();
        let suspects = if suspects.is_empty() {
            &lane
        } else {
            &suspects
        };
        let failing = match **suspects {
            [_] => suspects,
            _ => shortest_failing_prefix(suspects, |some| {
                self.retry(some, failure).map(|it| it.is_some())
            })?,
        };
        if let Some(&suspect) = failing.last()
            && let Some(result) = self.fail_alone(suspect, failure)?
        {
            self.decide(suspect, result);
            self.queue
                .push(lane.into_iter().filter(|it| *it != suspect).collect());
            return Ok(());
        }
        self.explain(&lane, failure, &failures)
    }

    /// Passes the candidates that ran, and returns the others.
    fn pass(&mut self, lane: &[Implementation], runs: &[Run]) -> Lane {
        let counts = |run: &Run, it: &Implementation| {
            run.journal.ran.contains_key(it)
                && !(self.build.is_driver(run.tests.suite)
                    && self.survey.is_reached_by_a_test(it.item))
        };
        let ran = |it: &Implementation| runs.iter().any(|run| counts(run, it));
        let (passed, rest): (Lane, Lane) = lane.iter().copied().partition(ran);
        for candidate in passed {
            let sightings = self.survey.sightings_in(runs, candidate.item);
            self.sightings.insert(candidate, sightings);
            self.decide(candidate, Tested::Passed);
        }
        rest
    }

    /// Settles a failure that no candidate repeats alone. It may be a randomised test that found a
    /// real fault, so only a clash, a slow machine or a flaky reference excuses it.
    fn explain(&mut self, lane: &[Implementation], failure: &Run, failures: &[&Run]) -> Result<()> {
        let events = &self.build.subject.workspace.events;
        let name = failure_name(self.build, failure);
        if lane.len() > 1 && self.retry(lane, failure)?.is_some() {
            events.warn(format!(
                "{name} fails with no one candidate: it is flaky, or candidates clash"
            ));
            self.halve(lane);
        } else if self.is_excusable(failure)? {
            events.warn(format!(
                "{name} is flaky, and its failure is held against no candidate"
            ));
            match *lane {
                [candidate] => self.test_again(candidate, failures)?,
                _ => self.halve(lane),
            }
        } else {
            let (mut suspects, mut rest): (Lane, Lane) =
                (lane.iter()).partition(|it| self.survey.may_have_failed_with(failure, it));
            if suspects.is_empty() {
                suspects.append(&mut rest);
            }
            let message = format!("{name} is flaky with candidates, and never on the reference");
            let rejected = wording::count(suspects.len(), "candidate");
            let note = format!("it ran {rejected}, and any may be at fault, so none is accepted");
            let help = "make the test deterministic, or leave it out with `-- --skip NAME`";
            events.warning(&Problem::new(message).note(note).help(help));
            for candidate in suspects {
                self.decide(candidate, Tested::FailedSometimes(self.describe(failure)));
            }
            self.queue.push(rest);
        }
        Ok(())
    }

    /// Tries to repeat the failure with only this candidate, and then with none.
    fn fail_alone(&mut self, candidate: Implementation, failure: &Run) -> Result<Option<Tested>> {
        let baseline = self.build.subject.baseline;
        for _ in 0..RETRIES {
            if let Some(again) = self.retry(&[candidate], failure)? {
                let described = self.describe(&again);
                if !baseline.knows_as_flaky(&again.outcome) && self.retry(&[], &again)?.is_none() {
                    return Ok(Some(Tested::Failed(described)));
                }
                let warning = format!(
                    "{} is flaky: it also failed on the reference",
                    described.name
                );
                self.build.subject.workspace.events.warn(warning);
                return Ok(Some(Tested::FailedLikeTheReference(described)));
            }
        }
        Ok(None)
    }

    /// Whether the machine was only slow, or the reference fails too.
    fn is_excusable(&mut self, failure: &Run) -> Result<bool> {
        let baseline = self.build.subject.baseline;
        let on_reference = || {
            let run = self.rerun(&[], failure)?;
            anyhow::Ok(
                run.context("the instrumented reference no longer builds")?
                    .outcome,
            )
        };
        Ok(baseline.excuse(&failure.outcome, on_reference)?.is_some())
    }

    /// Gives a lone candidate another try after one flaky failure.
    fn test_again(&mut self, candidate: Implementation, failures: &[&Run]) -> Result<()> {
        let tests = failures.iter().map(|run| run.tests.clone()).collect();
        let runs = self.run(&[candidate], tests)?;
        if let Some(failure) = runs.iter().find(|run| !self.survey.passed(run)) {
            self.decide(candidate, Tested::Failed(self.describe(failure)));
        } else if !self.pass(&[candidate], &runs).is_empty() {
            self.decide(candidate, Tested::RanOnlyInFlakyTests);
        }
        Ok(())
    }

    /// Runs the tests that failed again, and returns their new failure.
    fn retry(&mut self, lane: &[Implementation], failure: &Run) -> Result<Option<Run>> {
        Ok(self
            .rerun(lane, failure)?
            .filter(|run| !self.survey.passed(run)))
    }

    /// Returns `None` if the lane does not build.
    fn rerun(&mut self, lane: &[Implementation], failure: &Run) -> Result<Option<Run>> {
        if self.build.install(lane)?.is_err() {
            return Ok(None);
        }
        let mut tests = failure.tests.clone();
        let failed: BTreeSet<String> = failure.outcome.failed.iter().cloned().collect();
        if self.survey.can_name(tests.suite, &failed) {
            tests.only = Some(failed);
        }
        Ok(self.run(lane, vec![tests])?.pop())
    }

    fn run(&mut self, lane: &[Implementation], tests: Vec<Tests>) -> Result<Vec<Run>> {
        let job = |tests| (tests, Task::Test(lane.to_vec()));
        self.build.run(tests.into_iter().map(job).collect())
    }

    fn decide_or_halve(&mut self, lane: &[Implementation], result: Tested) {
        match *lane {
            [candidate] => self.decide(candidate, result),
            _ => self.halve(lane),
        }
    }

    fn halve(&mut self, lane: &[Implementation]) {
        let (first, second) = lane.split_at(lane.len() / 2);
        self.queue.extend([second.to_vec(), first.to_vec()]);
    }

    fn decide(&mut self, candidate: Implementation, result: Tested) {
        self.results.insert(candidate, result);
        self.progress.step();
    }

    fn describe(&self, failure: &Run) -> TestFailure {
        TestFailure {
            name: failure_name(self.build, failure),
            driver: self.build.driver(failure.tests.suite).map(str::to_owned),
            ending: failure.outcome.ending,
            log: failure.outcome.log.clone(),
        }
    }
}
