//! The instrumented copy: building it, and running its tests under a plan.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};

use super::journal::{Body, Journal, Plan};
use super::runtime::Runtime;
use super::splice::{self, Splice};
use super::switch::{Level, Switch};
use super::version::Version;
use crate::gates::Subject;
use crate::items::{Function, Item};
use crate::lab::{Build, Built, Diagnostic, Suite, SuiteKind, TestOutcome, TestRun};
use crate::problem::Problem;
use crate::ui;
use crate::workspace::Changes;

/// A body that holds several versions has a larger frame than any of them.
const TEST_THREAD_STACK: usize = 32 << 20;

pub struct Rig<'a> {
    pub subject: Subject<'a>,
    pub switches: Vec<Switch<'a>>,
    pub suites: Vec<Suite>,
    /// Of every run so far.
    pub marks_run: BTreeSet<usize>,
    runtime: Runtime,
    marks: usize,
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

/// Where the text of each switch is in the staged tree.
type Places = Vec<(Utf8PathBuf, Range<usize>, usize)>;

impl<'a> Rig<'a> {
    /// Instruments each item with its candidates, and builds the tests.
    pub fn build(subject: Subject<'a>, items: &[(&'a Item, Vec<&Function>)]) -> Result<Self> {
        let runtime = Runtime::compile(subject)?;
        let edition = subject.inventory.edition;
        let mut marks = 0;
        let mut switches = Vec::new();
        for (item, candidates) in items {
            let functions = [&item.function]
                .into_iter()
                .chain(candidates.iter().copied());
            let versions = functions.map(|function| Version::new(function, edition, &mut marks));
            switches.push(Switch::new(item, versions.collect(), edition, runtime.tier));
        }
        let mut rig = Self {
            subject,
            switches,
            suites: Vec::new(),
            marks_run: BTreeSet::new(),
            runtime,
            marks,
            installed: None,
        };
        loop {
            let (built, places) = rig.compile(Vec::new())?;
            if built.success {
                return Ok(rig);
            }
            rig.step_down(&built, &places)?;
        }
    }

    /// Builds again if `bodies` need it. The inner error is the compiler's.
    pub fn install(&mut self, bodies: &[Body]) -> Result<Result<(), String>> {
        let rebuilt = |body: &Body| self.switches[body.item].level == Level::Rebuilt;
        let wanted: Vec<Body> = bodies.iter().copied().filter(rebuilt).collect();
        if self.installed.as_ref() == Some(&wanted) {
            return Ok(Ok(()));
        }
        let (built, _) = self.compile(wanted)?;
        Ok(match built.success {
            true => Ok(()),
            false => Err(errors(&built)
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
            fs_err::write(&path, plan.render(self.switches.len(), self.marks))?;
            fs_err::write(journal(number), "")?;
            let suite = &self.suites[tests.suite];
            let run = TestRun {
                env: environment(&path),
                only: tests.only.clone(),
                timeout: self.subject.baseline.timeout(suite),
            };
            runs.push((suite, run));
        }
        let outcomes = self.subject.lab.test_all(&runs)?;
        let mut runs = Vec::new();
        for (number, ((tests, _), outcome)) in jobs.into_iter().zip(outcomes).enumerate() {
            let journal = Journal::parse(&String::from_utf8_lossy(&fs_err::read(journal(number))?));
            self.marks_run.extend(&journal.marks);
            runs.push(Run {
                tests,
                outcome,
                journal,
            });
        }
        Ok(runs)
    }

    fn compile(&mut self, installed: Vec<Body>) -> Result<(Built, Places)> {
        let (changes, places) = self.render(&installed);
        self.subject.lab.stage(&changes)?;
        let built = self.subject.lab.build(&Build {
            rustc_args: self.runtime.rustc_args.clone(),
            ..Build::default()
        })?;
        self.installed = built.success.then_some(installed);
        if built.success {
            let runnable = |suite: &&Suite| suite.kind != SuiteKind::Doctests;
            self.suites = built.suites.iter().filter(runnable).cloned().collect();
            self.suites.sort_by(|one, other| one.name.cmp(&other.name));
        }
        Ok((built, places))
    }

    fn render(&self, installed: &[Body]) -> (Changes, Places) {
        let mut files: BTreeMap<&Utf8Path, (Vec<Splice>, Vec<usize>)> = BTreeMap::new();
        for (number, switch) in self.switches.iter().enumerate() {
            let body = installed.iter().find(|body| body.item == number);
            let (splices, owners) = files.entry(&switch.item.file).or_default();
            splices.push(Splice {
                range: switch.item.function_start..switch.item.range.end,
                text: switch.render(number, body.map_or(0, |body| body.version)),
            });
            owners.push(number);
        }
        let mut changes = Changes::new();
        let mut places = Places::new();
        for (file, (splices, owners)) in files {
            let reference = &self.subject.inventory.files[file].reference.text;
            let (text, ranges) = splice::apply(reference, &splices);
            let located = ranges.into_iter().zip(owners);
            places.extend(located.map(|(range, owner)| (file.to_owned(), range, owner)));
            changes.insert(file.to_owned(), Some(text));
        }
        (changes, places)
    }

    /// Simplifies what the errors point at, or everything when they point elsewhere.
    fn step_down(&mut self, built: &Built, places: &Places) -> Result<()> {
        let active = |number: &usize| self.switches[*number].level > Level::Untouched;
        let mut blamed = BTreeMap::new();
        for error in errors(built) {
            let mut owners = error.spans.iter().flat_map(|span| {
                let holds = |file: &Utf8PathBuf, range: &Range<usize>| {
                    span.file == *file && range.contains(&span.bytes.start)
                };
                let places = places
                    .iter()
                    .filter(move |(file, range, _)| holds(file, range));
                places.map(|(_, _, owner)| *owner)
            });
            if let Some(owner) = owners.find(active) {
                blamed.entry(owner).or_insert(error.message.as_str());
            }
        }
        if blamed.is_empty() {
            let error = errors(built)
                .next()
                .map_or("the build failed", |error| &error.message);
            let highest = self.switches.iter().map(|switch| switch.level).max();
            if highest <= Some(Level::Rebuilt) {
                let problem = Problem::new("the instrumented copy does not build");
                let help = "leave out the items that the error mentions with `--skip`";
                return Err(problem.note(&built.log).help(help).into());
            }
            let at_highest = |number: &usize| Some(self.switches[*number].level) == highest;
            blamed.extend(
                (0..self.switches.len())
                    .filter(at_highest)
                    .map(|number| (number, error)),
            );
        }
        for (number, error) in blamed {
            let switch = &mut self.switches[number];
            ui::detail(
                "Simplifying",
                format!("the probe of `{}`: {error}", switch.item.id),
            );
            switch.step_down(error);
        }
        Ok(())
    }
}

fn errors(built: &Built) -> impl Iterator<Item = &Diagnostic> {
    built
        .diagnostics
        .iter()
        .filter(|diagnostic| diagnostic.is_error)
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
