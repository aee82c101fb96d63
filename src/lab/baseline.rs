//! The tests on the untouched reference: whether they pass, how long they take, and which are flaky.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use anyhow::Result;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::flakiness::{REFERENCE_RUNS, flakiness_warning};
use super::sandbox::Sandbox;
use super::{Build, Built, Ending, Lab, Session, Suite, TestOutcome, TestRun, tail};
use crate::domain::{Digest, Exit, Problem};
use crate::workspace::Changes;

/// Without `--timeout` there is nothing yet to derive a limit from.
const BASELINE_TIMEOUT: Duration = Duration::from_secs(1800);
/// With candidates a suite may take this many times as long, plus `TIMEOUT_ROOM`.
const TIMEOUT_FACTOR: u32 = 5;
const TIMEOUT_ROOM: Duration = Duration::from_secs(10);

/// How the untouched reference behaves.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Baseline {
    pub tests: usize,
    /// The tests, or whole suites, that both failed and passed.
    pub(super) flaky: BTreeSet<String>,
    durations: BTreeMap<String, Duration>,
    fixed_timeout: Option<Duration>,
    pub(super) writes_files: bool,
    digest: Digest,
}

/// The cause of the error for a package without tests.
#[derive(Debug)]
pub struct NoTests;

impl std::fmt::Display for NoTests {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("no tests ran")
    }
}

impl std::error::Error for NoTests {}

impl Baseline {
    /// How long `suite` may take with candidates in it.
    pub fn timeout(&self, suite: &Suite) -> Duration {
        // Other features can bring a suite that the baseline lacks.
        let longest = self.durations.values().max();
        let took = self.durations.get(&suite.name).or(longest);
        let derived = took.copied().unwrap_or_default() * TIMEOUT_FACTOR + TIMEOUT_ROOM;
        self.fixed_timeout.unwrap_or(derived)
    }
}

impl Lab<'_> {
    /// Builds and tests the reference, or recalls that it did. It fails with
    /// exit code 101 when the reference is broken, and with 1 when there are no tests.
    pub fn baseline(&self) -> Result<Baseline> {
        let scope = self.describe_scope();
        self.events()
            .status("Testing", format!("the reference with {scope}"));
        let package = &self.cargo.package.name;
        let file = self.scratch.home.join(format!("baseline-{package}.json"));
        let json = std::fs::read(&file).unwrap_or_default();
        let recalled = serde_json::from_slice(&json).ok();
        let baseline = match recalled.filter(|it: &Baseline| it.digest == self.digest) {
            Some(baseline) => baseline,
            None => {
                let baseline = self.measure()?;
                fs_err::write(&file, serde_json::to_vec(&baseline)?)?;
                baseline
            }
        };
        for name in &baseline.flaky {
            self.events().warning(&flakiness_warning(name));
        }
        Ok(baseline)
    }

    fn measure(&self) -> Result<Baseline> {
        self.require_nextest()?;
        let mut session = Session::open(self)?;
        let mut build = Build::default();
        if self.options.test_command.is_some() {
            // The command may build, so its time must include a build that finds nothing fresh.
            build.rustc_args.push(format!("-Cmetadata={}", self.digest));
        }
        let built = session.build(&Changes::new(), &build)?;
        if !built.success {
            return Err(self.build_failure(&built).into());
        }
        let fixed_timeout = self.options.timeout.map(Duration::from_secs);
        let run = TestRun::within(fixed_timeout.unwrap_or(BASELINE_TIMEOUT));
        let mut baseline = Baseline {
            tests: 0,
            flaky: BTreeSet::new(),
            durations: BTreeMap::new(),
            fixed_timeout,
            writes_files: false,
            digest: self.digest.clone(),
        };
        let footprint = self.scratch.footprint()?;
        let progress = self.events().progress("Baseline", session.suites().len());
        for suite in session.suites() {
            progress.working_on(&suite.suite.name);
            let mut outcome = session.test(suite, &run)?;
            for _ in 1..REFERENCE_RUNS {
                if matches!(outcome.ending, Ending::Failed | Ending::Crashed) {
                    baseline.flaky.extend(outcome.failures());
                    session.reset()?;
                    outcome = session.test(suite, &run)?;
                }
            }
            if outcome.ending != Ending::Passed {
                return Err(self.test_failure(&outcome).into());
            }
            baseline.tests += outcome.passed;
            baseline.durations.insert(outcome.suite, outcome.duration);
            progress.step();
        }
        baseline.writes_files = self.scratch.footprint()? != footprint;
        if baseline.tests == 0 {
            let help = if self.options.test_args.is_empty() {
                "write tests, or name yours with `--test-package` or `--test-command`"
            } else {
                "check the filter after `--`"
            };
            let problem = Problem::new(format!("no tests ran for `{}`", self.cargo.package.name))
                .note("without tests, no candidate can be judged")
                .help(help);
            return Err(anyhow::Error::new(NoTests).context(problem));
        }
        Ok(baseline)
    }

    fn describe_scope(&self) -> String {
        if let Some(command) = &self.options.test_command {
            return format!("`{command}`");
        }
        let names = self.scope.iter().map(|it| &it.name).join(", ");
        let mut scope = format!("the tests of {names}");
        if !self.options.test_args.is_empty() {
            scope += &format!(" (-- {})", self.options.test_args.join(" "));
        }
        scope
    }

    fn build_failure(&self, built: &Built) -> Problem {
        let mut problem = broken_reference("does not build", &built.log);
        if let Some(Some(output)) = self.fetched.get() {
            problem = problem.note(format!("`cargo fetch` failed too:\n{}", tail(output)));
        }
        if built.errors().all(|it| it.code.is_none()) {
            problem.notes.extend(self.advice(&built.log));
        }
        problem.help("make `cargo test` build, or choose other features or a `--test-package`")
    }

    fn test_failure(&self, outcome: &TestOutcome) -> Problem {
        let (name, seconds) = (&outcome.suite, outcome.duration.as_secs());
        let what = match outcome.ending {
            Ending::TimedOut => format!("{name} timed out after {seconds} s"),
            Ending::Crashed => format!("{name} crashed"),
            _ => format!("{} failed", outcome.failures().iter().join(", ")),
        };
        let help = match outcome.ending {
            Ending::TimedOut => "raise `--timeout`",
            _ => "fix the tests",
        };
        let help = format!("{help}, or leave some out with `-- --skip NAME` or `--test-package`");
        let what = format!("does not pass its tests: {what}");
        let mut problem = broken_reference(&what, &outcome.log).help(help);
        problem.notes.extend(self.advice(&outcome.log));
        problem
    }

    /// Says what to try when the reference fails with this `log`, since we may be the cause.
    fn advice(&self, log: &str) -> Vec<String> {
        let beside = "if it needs a file outside the workspace, name that with `--allow-read`, \
            which also links it into the copy";
        let misses_file = log.contains("No such file or directory");
        let sandbox = self.sandbox.get().into_iter().flat_map(Sandbox::advice);
        let beside = misses_file.then(|| beside.to_owned());
        beside.into_iter().chain(sandbox).collect()
    }
}

fn broken_reference(what: &str, log: &str) -> Problem {
    let (command, output) = log.split_once('\n').unwrap_or((log, ""));
    Problem::new(format!("the reference {what}"))
        .note(format!("the command was: {command}"))
        .note(format!("its output ends with:\n{}", tail(output)))
        .exit(Exit::ReferenceBroken)
}
