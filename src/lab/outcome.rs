//! Running a suite, and what became of it.

use std::collections::BTreeSet;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::fault::Fault;
use super::libtest::{self, Report};
use super::process::{Finished, Invocation};
use super::sandbox::Work;
use super::{BuiltSuite, Session, Suite, SuiteKind};

/// Each suite has threads of its own, and more at once would use up the room in their timeouts.
const MOST_AT_ONCE: usize = 3;

#[derive(Clone, Debug, Default)]
pub struct TestRun {
    pub env: Vec<(String, String)>,
    /// A `Libtest` suite runs only the tests with exactly these names.
    pub only: Option<BTreeSet<String>>,
    pub timeout: Duration,
}

#[derive(Clone, Debug, Default)]
pub struct TestOutcome {
    /// The suite has this name.
    pub suite: String,
    pub ending: Ending,
    pub passed: usize,
    pub failed: Vec<String>,
    pub duration: Duration,
    /// The command as it could be pasted, and what it printed.
    pub log: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Ending {
    #[default]
    Failed,
    Passed,
    /// A signal ended it, as after a stack overflow or at the memory cap.
    Crashed,
    TimedOut,
}

impl TestRun {
    pub fn within(timeout: Duration) -> Self {
        Self {
            timeout,
            ..Self::default()
        }
    }
}

impl Session<'_> {
    pub fn test(&self, built: &BuiltSuite, run: &TestRun) -> Result<TestOutcome> {
        let (suite, mut call) = (&built.suite, built.invocation.clone());
        let nothing_run = TestOutcome {
            suite: suite.name.clone(),
            ending: Ending::Passed,
            ..TestOutcome::default()
        };
        call.env.extend(run.env.iter().cloned());
        let args = &self.lab.options.test_args;
        match (suite.kind, &run.only) {
            (SuiteKind::Libtest, Some(only)) => match libtest::narrow(args, only) {
                Some(args) => call.args(args),
                None => return Ok(nothing_run),
            },
            (SuiteKind::Doctests, _) => {
                call.args(args.iter().map(|arg| format!("--test-args={arg}")))
            }
            (SuiteKind::Libtest, None) => call.args(args),
            (SuiteKind::Opaque | SuiteKind::Driver, _) => &mut call,
        };
        match self
            .deadline
            .map(|it| it.saturating_duration_since(Instant::now()))
        {
            Some(Duration::ZERO) => Ok(TestOutcome {
                ending: Ending::TimedOut,
                ..nothing_run
            }),
            left => self.execute(suite, &call, run.timeout.min(left.unwrap_or(Duration::MAX))),
        }
    }

    /// Runs the tests of a `Libtest` suite whose names hold `fragment`, without the user's filters.
    pub fn test_containing(
        &self,
        built: &BuiltSuite,
        fragment: &str,
        timeout: Duration,
    ) -> Result<TestOutcome> {
        let mut call = built.invocation.clone();
        call.args([fragment]);
        self.execute(&built.suite, &call, timeout)
    }

    fn execute(&self, suite: &Suite, call: &Invocation, timeout: Duration) -> Result<TestOutcome> {
        let finished = self.run_with_room(suite, call, timeout)?;
        let mut report = Report::parse(&finished.output);
        let is_opaque = suite.kind == SuiteKind::Opaque;
        let ending = match finished.status.map(|status| status.code()) {
            None => Ending::TimedOut,
            Some(None) => Ending::Crashed,
            // Code under test can exit with 0 before the tests that would fail have run.
            Some(Some(0)) if report.is_complete || is_opaque => Ending::Passed,
            Some(Some(_)) => Ending::Failed,
        };
        let seconds = finished.duration.as_secs_f64();
        let ran = format!("{}: {ending:?} in {seconds:.2} s", suite.name);
        self.lab.events().detail("Ran", ran);
        if ending == Ending::Passed {
            report.failed.clear();
            if is_opaque {
                report.passed = opaque_count(&finished.output, &report);
            }
        }
        Ok(TestOutcome {
            ending,
            passed: report.passed,
            failed: report.failed,
            duration: finished.duration,
            log: format!("{}\n{}", call.pasteable(), finished.output),
            suite: suite.name.clone(),
        })
    }

    /// Runs `runs`, side by side where their sandboxes keep ports apart.
    pub fn test_all(&self, runs: &[(&BuiltSuite, TestRun)]) -> Result<Vec<TestOutcome>> {
        self.reset()?;
        let (next, at_once) = (AtomicUsize::new(0), self.tests_at_once()?);
        let jobs: Vec<_> = runs.iter().map(|run| (run, OnceLock::new())).collect();
        let work = || {
            while let Some(((suite, run), outcome)) = jobs.get(next.fetch_add(1, Ordering::Relaxed))
            {
                outcome.get_or_init(|| self.test(suite, run));
            }
        };
        std::thread::scope(|scope| {
            (1..at_once.min(runs.len())).for_each(|_| _ = scope.spawn(work));
            work();
        });
        let outcomes = jobs.into_iter().map(|(_, outcome)| outcome.into_inner());
        outcomes
            .map(|it| it.expect("every job was taken"))
            .collect()
    }

    /// A full disk is an error even if the tests passed, as their records may be incomplete.
    fn run_with_room(&self, suite: &Suite, call: &Invocation, limit: Duration) -> Result<Finished> {
        // Only instrumented tests are given a path in the exchange folder. They add to a journal
        // there, which a second run would confuse.
        let exchange = self.lab.scratch.exchange.as_str();
        let mut may_repeat = !call.env.values().any(|it| it.starts_with(exchange));
        loop {
            let finished = self.lab.sandbox()?.run(call, Work::Test, limit)?;
            let reported =
                Fault::of_test_output(&finished.output).filter(|_| !finished.succeeded());
            let Some(fault) = self.lab.full_disk().or(reported) else {
                return Ok(finished);
            };
            if !std::mem::take(&mut may_repeat) {
                return Err(fault.problem(&suite.name, &finished.output).into());
            }
        }
    }

    fn tests_at_once(&self) -> Result<usize> {
        let options = &self.lab.options;
        let share_files = !self.tests_are_independent || !options.allow_write.is_empty();
        let run_cargo = options.nextest || options.test_command.is_some();
        if share_files || run_cargo || !self.lab.sandbox()?.has_own_network() {
            return Ok(1);
        }
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let jobs = self
            .lab
            .cargo
            .flags
            .jobs
            .as_ref()
            .and_then(|jobs| jobs.parse().ok());
        Ok(jobs.unwrap_or(cores).min(MOST_AT_ONCE))
    }
}

impl TestOutcome {
    /// Names the tests that failed, or else the suite unless it passed.
    pub fn failures(&self) -> BTreeSet<String> {
        if self.failed.is_empty() && self.ending != Ending::Passed {
            return [self.suite.clone()].into();
        }
        let name = |test| format!("`{test}` in {}", self.suite);
        self.failed.iter().map(name).collect()
    }
}

/// What libtest or nextest counted. A suite that prints no count is one test.
fn opaque_count(output: &str, report: &Report) -> usize {
    let summary = output
        .lines()
        .rfind(|line| line.trim_start().starts_with("Summary ["));
    let by_nextest = summary.and_then(|line| libtest::number_before(" passed", line));
    by_nextest.unwrap_or(if report.is_complete { report.passed } else { 1 })
}
