//! The instrumented copy: building it, and running its tests under a plan.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::instrumented::{Instrumented, Rendered};
use super::invariant::Predicate;
use super::journal::Journal;
use super::runtime::{METER_ARGS, METERED, Runtime};
use super::switch::Level;
use crate::domain::Problem;
use crate::domain::protocol::{
    Company, Implementation, JOURNAL_EXTENSION, Message, PLAN_VARIABLE, Pick, Plan, SEED_VARIABLE,
    Task,
};
use crate::items::{Function, Item};
use crate::lab::{
    Build, BuildConfig, Built, Demoted, Goal, Marked, Profile, Session, Subject, Suite, SuiteKind,
    TestOutcome, TestRun,
};
use crate::workspace::Changes;

/// A search may take this many times its processor time on a busy machine.
const SEARCH_FACTOR: u32 = 3;
/// Instrumented code is slower, by how much only the survey shows.
pub const SLOWDOWN_FACTOR: u32 = 3;
/// A function that holds several implementations has a larger frame than any of them.
const TEST_THREAD_STACK: usize = 32 << 20;
/// Instrumented code draws these by the hundred. A crate that names one has it demoted instead.
const EXPECTED_LINTS: [&str; 2] = ["unused", "deprecated"];

pub struct InstrumentedBuild<'a> {
    pub subject: Subject<'a>,
    pub code: Instrumented<'a>,
    pub suites: Vec<Suite>,
    /// The candidates that run together in a comparison.
    pub companies: Vec<Company>,
    config: BuildConfig,
    session: Session<'a>,
    runtime: Runtime,
    demoted: Demoted,
    /// How long each suite took in the survey.
    pub durations: BTreeMap<usize, Duration>,
    /// The candidates that the current build holds at `Level::Rebuilt`, or `None` if it failed.
    installed: Option<Vec<Implementation>>,
}

/// Some tests of one suite.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Tests {
    pub suite: usize,
    /// Without names, all of them run.
    pub only: Option<BTreeSet<String>>,
}

pub struct Run {
    pub tests: Tests,
    pub outcome: TestOutcome,
    pub journal: Journal,
}

impl<'a> InstrumentedBuild<'a> {
    /// Instruments each item with its candidates, and builds the tests.
    pub fn new(
        subject: Subject<'a>,
        items: &[(&'a Item, Vec<&Function>)],
        invariants: &'a [Predicate],
    ) -> Result<Self> {
        Self::under(subject, &BuildConfig::default(), items, invariants)
    }

    pub fn under(
        subject: Subject<'a>,
        config: &BuildConfig,
        items: &[(&'a Item, Vec<&Function>)],
        invariants: &'a [Predicate],
    ) -> Result<Self> {
        let runtime = Runtime::compile(subject)?;
        let mut build = Self {
            subject,
            code: Instrumented::new(subject, items, runtime.tier)?,
            suites: Vec::new(),
            companies: Vec::new(),
            config: config.clone(),
            session: subject.session()?,
            runtime,
            demoted: Demoted::default(),
            durations: BTreeMap::new(),
            installed: None,
        };
        build.code.assume(invariants);
        loop {
            let (built, rendered) = build.compile(Vec::new())?;
            if built.success {
                return Ok(build);
            }
            if !build
                .code
                .step_down(&rendered, &built.errors().collect::<Vec<_>>())
            {
                let problem = Problem::new("the instrumented copy does not build");
                let help = "leave out the items that the error mentions with `--skip`";
                return Err(problem.note(&built.log).help(help).into());
            }
        }
    }

    /// Builds again if `candidates` need it. The inner error is the compiler's.
    pub fn install(&mut self, candidates: &[Implementation]) -> Result<Result<(), String>> {
        let rebuilt = |it: &Implementation| self.code.switches[it.item].level == Level::Rebuilt;
        let wanted: Vec<Implementation> = candidates.iter().copied().filter(rebuilt).collect();
        if self.installed.as_ref() == Some(&wanted) {
            return Ok(Ok(()));
        }
        let (built, _) = self.compile(wanted)?;
        let errors = built.errors().map(|error| error.rendered.as_str());
        if built.success {
            Ok(Ok(()))
        } else {
            Ok(Err(errors.collect()))
        }
    }

    pub fn stop_tests_at(&mut self, deadline: Option<Instant>) {
        self.session.deadline = deadline;
    }

    pub fn is_driver(&self, suite: usize) -> bool {
        self.suites[suite].kind == SuiteKind::Driver
    }

    /// The id of a suite that is a driver.
    pub fn driver(&self, suite: usize) -> Option<&str> {
        let mut drivers = self.subject.drivers.iter();
        Some(&drivers.find(|it| it.suite() == self.suites[suite].name)?.id)
    }

    pub fn run(&mut self, jobs: Vec<(Tests, Task)>) -> Result<Vec<Run>> {
        let folder = self.subject.lab.exchange_dir("probe")?;
        let journal = |number: usize| folder.join(format!("{number}.{JOURNAL_EXTENSION}"));
        let mut runs = Vec::new();
        for (number, (tests, task)) in jobs.iter().enumerate() {
            let path = folder.join(number.to_string());
            let plan = Plan {
                items: self.code.switches.len(),
                task: task.clone(),
                constrained: self.code.invariants.iter().map(|it| it.0).collect(),
                is_sandboxed: self.subject.lab.is_sandboxed()?,
                companies: self.companies.clone(),
            };
            fs_err::write(&path, plan.encode())?;
            fs_err::write(journal(number), "")?;
            let suite = self.session.suite(&self.suites[tests.suite].name);
            let suite = suite.context("the last build lacks a suite")?;
            let mut env = environment(self.subject.seed);
            env.push((PLAN_VARIABLE.to_owned(), path.to_string()));
            let run = TestRun {
                env,
                only: tests.only.clone(),
                timeout: self.timeout(tests.suite, task),
            };
            runs.push((suite, run));
        }
        let outcomes = self.session.test_all(&runs)?;
        let mut runs = Vec::new();
        for (number, ((tests, task), outcome)) in jobs.into_iter().zip(outcomes).enumerate() {
            let bytes = fs_err::read(journal(number)).ok();
            let text = bytes.as_deref().map(String::from_utf8_lossy);
            let journal = Journal::parse(text.as_deref(), &task);
            if task == Task::Survey {
                self.durations.insert(tests.suite, outcome.duration);
            }
            runs.push(Run {
                tests,
                outcome,
                journal,
            });
        }
        Ok(runs)
    }

    fn timeout(&self, suite: usize, task: &Task) -> Duration {
        let usual = self.subject.baseline.timeout(&self.suites[suite]);
        let instrumented = match self.durations.get(&suite) {
            Some(surveyed) if *task != Task::Survey => usual.max(*surveyed * SLOWDOWN_FACTOR),
            _ => usual * SLOWDOWN_FACTOR,
        };
        let Task::Compare(picks, ..) = task else {
            return instrumented;
        };
        instrumented + picks.iter().map(Pick::time_limit).sum::<Duration>() * SEARCH_FACTOR
    }

    fn compile(&mut self, installed: Vec<Implementation>) -> Result<(Built, Rendered)> {
        let mut rendered = self.code.render(&installed);
        if self.config.profile != Profile::Debug {
            self.code.take_over_assertions(&mut rendered.changes);
        } else if self.config == BuildConfig::default() {
            self.code.add_meters(&mut rendered.changes);
        }
        let (runtime, demoted) = (&self.runtime, &mut self.demoted);
        let built = compile(
            &mut self.session,
            &rendered.changes,
            &self.config,
            runtime,
            demoted,
        )?;
        self.installed = built.success.then_some(installed);
        if built.success {
            self.suites = self
                .session
                .suites()
                .iter()
                .map(|it| it.suite.clone())
                .collect();
            self.suites.sort_by(|one, other| one.name.cmp(&other.name));
        }
        Ok((built, rendered))
    }
}

/// Builds the tests with the runtime, and again as long as lints alone stand in the way.
pub fn compile(
    session: &mut Session,
    changes: &Changes,
    config: &BuildConfig,
    runtime: &Runtime,
    demoted: &mut Demoted,
) -> Result<Built> {
    loop {
        let mut build = Build::new(Goal::Tests, config.clone());
        build.rustc_args.clone_from(&runtime.rustc_args);
        build
            .rustc_args
            .extend(EXPECTED_LINTS.map(|lint| format!("-A{lint}")));
        build.rustc_args.extend(demoted.rustc_args());
        build.marked = Some(Marked {
            ending: METERED.to_owned(),
            rustc_args: METER_ARGS.map(str::to_owned).into(),
        });
        let built = session.build(changes, &build)?;
        if !demoted.learn(&built) {
            return Ok(built);
        }
    }
}

pub fn environment(seed: u64) -> Vec<(String, String)> {
    let users = std::env::var("RUST_MIN_STACK")
        .ok()
        .and_then(|size| size.parse().ok());
    let stack = TEST_THREAD_STACK.max(users.unwrap_or(0));
    vec![
        (SEED_VARIABLE.to_owned(), seed.to_string()),
        ("RUST_MIN_STACK".to_owned(), stack.to_string()),
    ]
}
