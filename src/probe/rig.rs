//! The instrumented copy: building it, and running its tests under a plan.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use anyhow::{Context, Result};
use camino::Utf8Path;

use super::instrumented::{Instrumented, Rendered};
use super::journal::{Body, Journal, Plan};
use super::runtime::Runtime;
use super::switch::Level;
use crate::domain::Problem;
use crate::items::{Function, Item};
use crate::lab::{Build, Built, Demoted, Session, Subject, Suite, TestOutcome, TestRun};

/// On top of a suite's timeout. A forked child has a limit of its own.
const TIME_PER_PICK: Duration = Duration::from_secs(2);
/// Instrumented code is slower, by how much only the survey shows.
const SLOWDOWN: u32 = 3;
/// A body that holds several versions has a larger frame than any of them.
const TEST_THREAD_STACK: usize = 32 << 20;
/// Instrumented code draws these by the hundred. A crate that names one has it demoted instead.
const EXPECTED_LINTS: [&str; 2] = ["unused", "deprecated"];

pub struct Rig<'a> {
    pub subject: Subject<'a>,
    pub code: Instrumented<'a>,
    pub suites: Vec<Suite>,
    /// Of every run so far.
    pub marks_run: BTreeSet<usize>,
    session: Session<'a>,
    runtime: Runtime,
    demoted: Demoted,
    /// How long each suite took in the survey.
    pub durations: BTreeMap<usize, Duration>,
    /// The candidates that the current build holds at `Level::Rebuilt`, or `None` if it failed.
    installed: Option<Vec<Body>>,
}

/// Some tests of one suite.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Tests {
    pub suite: usize,
    /// `None` for all.
    pub only: Option<BTreeSet<String>>,
}

pub struct Run {
    pub tests: Tests,
    pub outcome: TestOutcome,
    pub journal: Journal,
}

impl<'a> Rig<'a> {
    /// Instruments each item with its candidates, and builds the tests.
    pub fn build(subject: Subject<'a>, items: &[(&'a Item, Vec<&Function>)]) -> Result<Self> {
        let runtime = Runtime::compile(subject)?;
        let mut rig = Self {
            subject,
            code: Instrumented::new(subject, items, runtime.tier),
            suites: Vec::new(),
            marks_run: BTreeSet::new(),
            session: subject.session()?,
            runtime,
            demoted: Demoted::default(),
            durations: BTreeMap::new(),
            installed: None,
        };
        loop {
            let (built, rendered) = rig.compile(Vec::new())?;
            if built.success {
                return Ok(rig);
            }
            if !rig
                .code
                .step_down(&rendered, &built.errors().collect::<Vec<_>>())
            {
                let problem = Problem::new("the instrumented copy does not build");
                let help = "leave out the items that the error mentions with `--skip`";
                return Err(problem.note(&built.log).help(help).into());
            }
        }
    }

    /// Builds again if `bodies` need it. The inner error is the compiler's.
    pub fn install(&mut self, bodies: &[Body]) -> Result<Result<(), String>> {
        let rebuilt = |body: &Body| self.code.switches[body.item].level == Level::Rebuilt;
        let wanted: Vec<Body> = bodies.iter().copied().filter(rebuilt).collect();
        if self.installed.as_ref() == Some(&wanted) {
            return Ok(Ok(()));
        }
        let (built, _) = self.compile(wanted)?;
        Ok(match built.success {
            true => Ok(()),
            false => Err(built
                .errors()
                .map(|error| error.rendered.as_str())
                .collect()),
        })
    }

    pub fn run(&mut self, jobs: Vec<(Tests, Plan)>) -> Result<Vec<Run>> {
        let folder = self.subject.lab.exchange_dir("probe")?;
        let journal = |number: usize| folder.join(format!("{number}.journal"));
        let mut runs = Vec::new();
        for (number, (tests, plan)) in jobs.iter().enumerate() {
            let path = folder.join(number.to_string());
            fs_err::write(
                &path,
                plan.render(self.code.switches.len(), self.code.marks),
            )?;
            fs_err::write(journal(number), "")?;
            let suite = self.session.suite(&self.suites[tests.suite].name);
            let suite = suite.context("the last build lacks a suite")?;
            let run = TestRun {
                env: environment(&path),
                only: tests.only.clone(),
                timeout: self.timeout(tests.suite, plan),
            };
            runs.push((suite, run));
        }
        let outcomes = self.session.test_all(&runs)?;
        let mut runs = Vec::new();
        for (number, ((tests, plan), outcome)) in jobs.into_iter().zip(outcomes).enumerate() {
            let journal = Journal::parse(&String::from_utf8_lossy(&fs_err::read(journal(number))?));
            self.marks_run.extend(&journal.marks);
            if plan.survey {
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

    pub fn is_known_as_flaky(&self, failure: &Run) -> bool {
        self.subject.baseline.knows_as_flaky(&failure.outcome)
    }

    fn timeout(&self, suite: usize, plan: &Plan) -> Duration {
        let usual = self.subject.baseline.timeout(&self.suites[suite]);
        let instrumented = match self.durations.get(&suite) {
            Some(surveyed) if !plan.survey => usual.max(*surveyed * SLOWDOWN),
            _ => usual * SLOWDOWN,
        };
        instrumented + TIME_PER_PICK * plan.picks.len() as u32
    }

    fn compile(&mut self, installed: Vec<Body>) -> Result<(Built, Rendered)> {
        let rendered = self.code.render(&installed);
        let built = loop {
            let mut build = Build::default();
            build.rustc_args.clone_from(&self.runtime.rustc_args);
            build
                .rustc_args
                .extend(EXPECTED_LINTS.map(|lint| format!("-A{lint}")));
            build.rustc_args.extend(self.demoted.rustc_args());
            let built = self.session.build(&rendered.changes, &build)?;
            if !self.demoted.learn(&built) {
                break built;
            }
        };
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

fn environment(plan: &Utf8Path) -> Vec<(String, String)> {
    let users = std::env::var("RUST_MIN_STACK")
        .ok()
        .and_then(|size| size.parse().ok());
    let stack = TEST_THREAD_STACK.max(users.unwrap_or(0));
    vec![
        ("CARGO_DIVERSIFY_PLAN".to_owned(), plan.to_string()),
        ("RUST_MIN_STACK".to_owned(), stack.to_string()),
    ]
}
