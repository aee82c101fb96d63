//! The `tests` gate. Candidates run together in lanes, one for each item, and a lane is split only
//! when it fails.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use super::journal::{Body, Plan};
use super::rig::{Rig, Run, Tests};
use super::survey::{Survey, failure_name};
use crate::domain::{Gate, Problem, Rejection, RejectionKind, Verdict, wording};
use crate::lab::Ending;
use crate::ui::{self, Progress};

/// How often a candidate that failed alone must then pass for the failure to count as flakiness.
const RETRIES: usize = 3;
const LOG_LINES: usize = 60;

pub fn judge(rig: &mut Rig, survey: &Survey, bodies: &[Body]) -> Result<BTreeMap<Body, Verdict>> {
    let mut lanes = Lanes {
        rig,
        survey,
        queue: deal(bodies),
        verdicts: BTreeMap::new(),
        progress: Progress::new("Testing", bodies.len()),
    };
    while let Some(lane) = lanes.queue.pop() {
        if !lane.is_empty() {
            lanes.settle(lane)?;
        }
    }
    Ok(lanes.verdicts)
}

struct Lanes<'a, 'b> {
    rig: &'a mut Rig<'b>,
    survey: &'a Survey,
    queue: Vec<Vec<Body>>,
    verdicts: BTreeMap<Body, Verdict>,
    progress: Progress,
}

/// The first lane holds each item's first candidate, and so on.
fn deal(bodies: &[Body]) -> Vec<Vec<Body>> {
    let mut lanes: Vec<Vec<Body>> = Vec::new();
    for &body in bodies {
        let is_free = |lane: &&mut Vec<Body>| lane.iter().all(|other| other.item != body.item);
        match lanes.iter_mut().find(is_free) {
            Some(lane) => lane.push(body),
            None => lanes.push(vec![body]),
        }
    }
    lanes
}

impl Lanes<'_, '_> {
    /// Decides some of the lane, or splits it. Either way the queue gets nearer to its end.
    fn settle(&mut self, lane: Vec<Body>) -> Result<()> {
        if let Err(errors) = self.rig.install(&lane)? {
            let rejection = Gate::Tests.reject("the tests do not build with it");
            match *lane {
                [body] => self.decide(body, Err(rejection.with_detail(errors))),
                _ => self.halve(&lane),
            }
            return Ok(());
        }
        let items: Vec<usize> = lane.iter().map(|body| body.item).collect();
        let runs = self.run(&lane, self.survey.tests_reaching(&items))?;
        let ran = |run: &Run, body: &Body| run.journal.ran.contains_key(body);
        let failures: Vec<&Run> = runs.iter().filter(|run| !self.survey.passed(run)).collect();
        if failures.is_empty() {
            // One candidate hides another when it no longer calls that item.
            let (passed, hidden): (Vec<Body>, Vec<Body>) = lane
                .iter()
                .partition(|body| runs.iter().any(|run| ran(run, body)));
            if passed.is_empty() {
                // None of them ran, so none was hidden: the tests reach these only by chance.
                for body in hidden {
                    self.decide(body, Err(Gate::Reach.reject("no test ran it")));
                }
            } else {
                passed
                    .into_iter()
                    .for_each(|body| self.decide(body, Ok(())));
                self.queue.push(hidden);
            }
            return Ok(());
        }
        let cheapest = failures
            .iter()
            .min_by_key(|run| run.outcome.ending == Ending::TimedOut);
        let failure = cheapest.expect("there is a failure");
        let suspects: Vec<Body> = lane
            .iter()
            .copied()
            .filter(|body| ran(failure, body))
            .collect();
        self.hunt(
            if suspects.is_empty() {
                &lane
            } else {
                &suspects
            },
            failure,
        )?;
        let undecided = |body: &Body| !self.verdicts.contains_key(body);
        let rest: Vec<Body> = lane.iter().copied().filter(undecided).collect();
        if rest.len() < lane.len() {
            self.queue.push(rest);
            return Ok(());
        }
        self.explain(&lane, failure, &failures)
    }

    /// For a failure that no candidate repeats alone. It may be a randomised test that found a real
    /// fault, so only a clash, a slow machine or a flaky reference excuses it.
    fn explain(&mut self, lane: &[Body], failure: &Run, failures: &[&Run]) -> Result<()> {
        let name = failure_name(self.rig, failure);
        if lane.len() > 1 && self.retry(lane, failure)?.is_some() {
            ui::warn(format!(
                "{name} fails with no one candidate: it is flaky, or candidates clash"
            ));
            self.halve(lane);
        } else if self.is_excusable(failure)? {
            ui::warn(format!(
                "{name} is flaky, and its failure is held against no candidate"
            ));
            match *lane {
                [body] => {
                    let verdict = self.pass_the_rest(body, failures)?;
                    self.decide(body, verdict);
                }
                _ => self.halve(lane),
            }
        } else {
            let (mut witnessed, mut rest): (Vec<Body>, Vec<Body>) =
                (lane.iter()).partition(|body| self.survey.may_have_failed_with(failure, body));
            if witnessed.is_empty() {
                witnessed.append(&mut rest);
            }
            let message = format!("{name} is flaky with candidates, and never on the reference");
            let rejected = wording::count(witnessed.len(), "candidate");
            ui::warning(
                &Problem::new(message)
                    .note(format!(
                        "it ran {rejected}, and any may be at fault, so none is accepted"
                    ))
                    .help("make the test deterministic, or leave it out with `-- --skip NAME`"),
            );
            let mut rejection = self.rejection(failure).of_kind(RejectionKind::Flakiness);
            rejection.reason += ", only sometimes, but never on the reference";
            for body in witnessed {
                self.decide(body, Err(rejection.clone()));
            }
            self.queue.push(rest);
        }
        Ok(())
    }

    /// Rejects the suspects that fail alone, running only the tests that failed.
    fn hunt(&mut self, suspects: &[Body], failure: &Run) -> Result<()> {
        if let [body] = *suspects {
            return self.confirm(body, failure);
        }
        let (first, second) = suspects.split_at(suspects.len() / 2);
        for half in [first, second] {
            if let Some(mut failure) = self.retry(half, failure)? {
                let ran = std::mem::take(&mut failure.journal.ran);
                let half: Vec<Body> = half
                    .iter()
                    .copied()
                    .filter(|body| ran.contains_key(body))
                    .collect();
                if !half.is_empty() {
                    self.hunt(&half, &failure)?;
                }
                // Each hang costs a timeout, and the lane runs again anyway.
                if failure.outcome.ending == Ending::TimedOut {
                    break;
                }
            }
        }
        Ok(())
    }

    fn confirm(&mut self, body: Body, failure: &Run) -> Result<()> {
        for _ in 0..RETRIES {
            if let Some(again) = self.retry(&[body], failure)? {
                let mut rejection = self.rejection(&again);
                if self.rig.is_known_as_flaky(&again) || self.retry(&[], &again)?.is_some() {
                    let name = failure_name(self.rig, &again);
                    ui::warn(format!("{name} is flaky: it also failed on the reference"));
                    rejection.reason += ", but is flaky: it also failed on the reference";
                    rejection.kind = RejectionKind::Flakiness;
                }
                self.decide(body, Err(rejection));
                break;
            }
        }
        Ok(())
    }

    /// Whether the machine was only slow, or the reference fails too.
    fn is_excusable(&mut self, failure: &Run) -> Result<bool> {
        let mut is_excusable =
            failure.outcome.ending == Ending::TimedOut || self.rig.is_known_as_flaky(failure);
        for _ in 0..RETRIES {
            is_excusable = is_excusable || self.retry(&[], failure)?.is_some();
        }
        Ok(is_excusable)
    }

    /// For a lone candidate that has outlived one flaky failure.
    fn pass_the_rest(&mut self, body: Body, failures: &[&Run]) -> Result<Verdict> {
        let tests = failures.iter().map(|run| run.tests.clone()).collect();
        let runs = self.run(&[body], tests)?;
        Ok(match runs.iter().find(|run| !self.survey.passed(run)) {
            Some(failure) => Err(self.rejection(failure)),
            None if runs.iter().any(|run| run.journal.ran.contains_key(&body)) => Ok(()),
            None => Err(Gate::Reach.reject("no passing test ran it")),
        })
    }

    /// Runs the tests that failed again, and returns their new failure.
    fn retry(&mut self, lane: &[Body], failure: &Run) -> Result<Option<Run>> {
        if self.rig.install(lane)?.is_err() {
            return Ok(None);
        }
        let mut tests = failure.tests.clone();
        let failed: BTreeSet<String> = failure.outcome.failed.iter().cloned().collect();
        if self.survey.can_name(tests.suite, &failed) {
            tests.only = Some(failed);
        }
        let run = self.run(lane, vec![tests])?.pop();
        Ok(run.filter(|run| !self.survey.passed(run)))
    }

    fn run(&mut self, lane: &[Body], tests: Vec<Tests>) -> Result<Vec<Run>> {
        let plan = Plan {
            selected: lane.to_vec(),
            ..Plan::default()
        };
        self.rig.run(
            tests
                .into_iter()
                .map(|tests| (tests, plan.clone()))
                .collect(),
        )
    }

    fn halve(&mut self, lane: &[Body]) {
        let (first, second) = lane.split_at(lane.len() / 2);
        self.queue.extend([second.to_vec(), first.to_vec()]);
    }

    fn decide(&mut self, body: Body, verdict: Verdict) {
        self.verdicts.insert(body, verdict);
        self.progress.step();
    }

    fn rejection(&self, failure: &Run) -> Rejection {
        let name = failure_name(self.rig, failure);
        let reason = match failure.outcome.ending {
            Ending::TimedOut => format!("{name} timed out with it"),
            Ending::Crashed => format!("{name} crashed with it"),
            Ending::Passed | Ending::Failed => format!("{name} fails with it"),
        };
        Gate::Tests
            .reject(reason)
            .with_detail(excerpt(&failure.outcome.log))
    }
}

/// What the failing tests printed, without what changes from run to run or from batch to batch.
fn excerpt(log: &str) -> String {
    static UNSTEADY: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"; finished in \S+|(') \(\d+\)|(src/\S+\.rs):\d+:\d+").expect("it is valid")
    });
    let failures = log
        .split_once("\nfailures:\n")
        .map_or(log, |(_, failures)| failures);
    let is_noise = |line: &str| line.ends_with(" ... ok") || line.contains("CARGO_DIVERSIFY_PLAN");
    let lines = failures.trim().lines().filter(|line| !is_noise(line));
    let text = lines.take(LOG_LINES).collect::<Vec<_>>().join("\n");
    UNSTEADY.replace_all(&text, "$1$2").into_owned()
}
