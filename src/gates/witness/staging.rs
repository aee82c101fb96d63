//! Builds tests into the scratch copy, and runs each in a process of its own.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use anyhow::Result;
use itertools::Itertools;
use regex::Regex;

use super::adoption;
use crate::gates::driver::seals::{self, Seals};
use crate::items::{Function, Item};
use crate::lab::{
    Build, Built, BuiltSuite, Demoted, Diagnostic, Ending, Goal, Session, Subject, SuiteKind,
    TestRun, tail,
};
use crate::syntax::{Patch, Patched};

/// A test must do the same so many times.
const RUNS: usize = 3;
const MOST_ERRORS: usize = 4;

/// Code that has passed `admission`.
#[derive(Clone, Copy)]
pub struct Test<'a> {
    /// No other test of the batch has it.
    pub number: usize,
    pub item: &'a Item,
    pub code: &'a str,
}

#[derive(Debug)]
pub enum Observed {
    Passed,
    /// It holds the panic's message.
    Panicked(String),
    /// It holds the compiler's errors.
    Unbuilt(String),
    Endless,
    Crashed,
    Unsteady,
}

/// What becomes of the lints that the crate denies.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lints {
    /// The code may be written into the user's source, which must still build.
    Kept,
    /// A candidate in the reference's place may leave a helper or an import unused.
    Demoted,
}

/// A function in the place of an item's own.
#[derive(Clone, Copy)]
pub struct Replacement<'a> {
    item: &'a Item,
    function: &'a Function,
    lints: Lints,
}

pub struct Stage<'a> {
    pub subject: Subject<'a>,
    session: Session<'a>,
    demoted: Demoted,
    /// Drivers are staged with these, and witnesses without.
    seals: Option<Seals>,
}

impl<'a> Stage<'a> {
    pub fn open(subject: Subject<'a>) -> Result<Self> {
        Ok(Self {
            subject,
            session: subject.session()?,
            demoted: Demoted::default(),
            seals: None,
        })
    }

    /// Its tests stand at the end of their files, may draw any lint, and may use nothing sealed.
    pub fn sealed(subject: Subject<'a>, seals: Seals) -> Result<Self> {
        let seals = Some(seals);
        Ok(Self {
            seals,
            ..Self::open(subject)?
        })
    }

    /// Returns what each test did, by its number. One that no executable holds has no entry.
    pub fn observe(
        &mut self,
        tests: &[Test],
        replacement: Option<Replacement>,
    ) -> Result<BTreeMap<usize, Observed>> {
        let mut observed = BTreeMap::new();
        let mut batches = vec![tests.to_vec()];
        while let Some(mut batch) = batches.pop() {
            if batch.is_empty() {
                continue;
            }
            let patched = self.patch(&batch, replacement);
            let built = if self.seals.is_some() {
                self.build_sealed(&patched)?
            } else {
                self.build(&patched, replacement.map_or(Lints::Kept, |it| it.lints))?
            };
            if built.success {
                for &test in &batch {
                    let found = self.run(test, replacement)?;
                    observed.extend(found.map(|it| (test.number, it)));
                }
                continue;
            }
            let blamed = (built.errors())
                .filter_map(|error| Some((blame(&patched, error)?, error)))
                .into_group_map();
            if blamed.is_empty() && batch.len() > 1 {
                let half = batch.split_off(batch.len() / 2);
                batches.extend([batch, half]);
                continue;
            }
            batch.retain(|&test| {
                let errors = match blamed.get(&test.number) {
                    Some(errors) => describe(errors.iter().copied(), &built),
                    None if blamed.is_empty() => describe(built.errors(), &built),
                    None => return true,
                };
                let redactor = self.subject.workspace.redactor(&texts(test, replacement));
                observed.insert(test.number, Observed::Unbuilt(redactor.message(&errors)));
                false
            });
            batches.push(batch);
        }
        Ok(observed)
    }

    /// Runs one test with `function` in the place of its item's own.
    pub fn observe_with(
        &mut self,
        test: Test,
        function: &Function,
        lints: Lints,
    ) -> Result<Option<Observed>> {
        let replacement = Replacement::new(test.item, function, lints);
        let mut observed = self.observe(&[test], Some(replacement))?;
        Ok(observed.remove(&test.number))
    }

    /// Runs the whole test scope on the crate with a witness and its fix, and says what fails.
    pub fn broken_by(&mut self, test: Test, fix: &Function) -> Result<Option<String>> {
        let patched = self.patch(&[test], Some(Replacement::new(test.item, fix, Lints::Kept)));
        let built = self.session.build(&patched.changes, &Build::default())?;
        let redactor = self.subject.workspace.redactor(&[test.code, fix.text()]);
        if !built.success {
            let errors = redactor.message(&describe(built.errors(), &built));
            return Ok(Some(format!("they do not compile:\n{errors}")));
        }
        let baseline = self.subject.baseline;
        for suite in self.session.suites() {
            let run = TestRun::within(baseline.timeout(&suite.suite));
            let mut outcomes = Vec::new();
            while baseline.wants_rerun(&outcomes) {
                self.session.reset()?;
                outcomes.push(self.session.test(suite, &run)?);
            }
            if let Some(last) = outcomes.last().filter(|it| it.ending != Ending::Passed) {
                return Ok(Some(redactor.message(&last.failures().iter().join(", "))));
            }
        }
        Ok(None)
    }

    /// The label of an edit is the number of its test.
    fn patch(&self, tests: &[Test], replacement: Option<Replacement>) -> Patched<Option<usize>> {
        let inventory = self.subject.inventory;
        let mut patch = Patch::new();
        for (file, edit) in self.seals.iter().flat_map(Seals::edits) {
            patch.add(file, edit, None);
        }
        for test in tests {
            let end = match (test.item.inline_modules.last(), &self.seals) {
                (Some(module), None) => module.end,
                _ => inventory.text(&test.item.file).len(),
            };
            let module = adoption::module(&test.module_name(), test.code);
            let denial = self.seals.as_ref().map_or("", |_| seals::DENIAL);
            let edit = (end..end, format!("\n{denial}{module}\n"));
            patch.add(&test.item.file, edit, Some(test.number));
        }
        if let Some(Replacement { item, function, .. }) = replacement {
            let range = item.function_start..item.function_start + item.function.text().len();
            patch.add(&item.file, (range, function.text().to_owned()), None);
        }
        let sealed = |file: &_| self.seals.as_ref()?.text(file);
        patch.apply(|file| sealed(file).unwrap_or_else(|| inventory.text(file)))
    }

    /// A broken seal fails the build, whatever level its lint has come to have.
    fn build_sealed(&mut self, patched: &Patched<Option<usize>>) -> Result<Built> {
        loop {
            let mut build = Build::new(Goal::UnitTests, Default::default());
            build.rustc_args = ["-Aunused", "-Adeprecated"].map(str::to_owned).into();
            build.rustc_args.extend(self.demoted.rustc_args());
            let mut built = self.session.build(&patched.changes, &build)?;
            let is_breach =
                |it: &Diagnostic| seals::is_broken_by(it) && blame(patched, it).is_some();
            if built.diagnostics.iter().any(is_breach) {
                built.success = false;
                for it in &mut built.diagnostics {
                    it.is_error = is_breach(it) || (it.is_error && it.lint().is_none());
                }
                return Ok(built);
            }
            if built.success || !self.demoted.learn(&built) {
                return Ok(built);
            }
        }
    }

    fn build(&mut self, patched: &Patched<Option<usize>>, lints: Lints) -> Result<Built> {
        loop {
            let mut build = Build::new(Goal::UnitTests, Default::default());
            if lints == Lints::Demoted {
                build.rustc_args.extend(self.demoted.rustc_args());
            }
            let built = self.session.build(&patched.changes, &build)?;
            if built.success || lints == Lints::Kept || !self.demoted.learn(&built) {
                return Ok(built);
            }
        }
    }

    fn run(&self, test: Test, replacement: Option<Replacement>) -> Result<Option<Observed>> {
        let suites = self.session.suites().iter();
        for suite in suites.filter(|it| it.suite.kind == SuiteKind::Libtest) {
            let first = match self.run_once(test, suite)? {
                None => continue,
                Some(Observed::Panicked(message)) => {
                    let redactor = self.subject.workspace.redactor(&texts(test, replacement));
                    Observed::Panicked(redactor.output(&message))
                }
                Some(Observed::Passed) => Observed::Passed,
                other => return Ok(other),
            };
            let kind = std::mem::discriminant(&first);
            for _ in 1..RUNS {
                let again = self.run_once(test, suite)?;
                if again.as_ref().map(std::mem::discriminant) != Some(kind) {
                    return Ok(Some(Observed::Unsteady));
                }
            }
            return Ok(Some(first));
        }
        Ok(None)
    }

    fn run_once(&self, test: Test, suite: &BuiltSuite) -> Result<Option<Observed>> {
        self.session.reset()?;
        let fragment = format!("{}::", test.module_name());
        let timeout = self.subject.baseline.timeout(&suite.suite);
        let outcome = self.session.test_containing(suite, &fragment, timeout)?;
        Ok(match outcome.ending {
            Ending::Passed => (outcome.passed > 0).then_some(Observed::Passed),
            Ending::TimedOut => Some(Observed::Endless),
            Ending::Failed if !outcome.failed.is_empty() => {
                Some(panic_message(&outcome.log).map_or(Observed::Crashed, Observed::Panicked))
            }
            Ending::Failed | Ending::Crashed => Some(Observed::Crashed),
        })
    }
}

impl Test<'_> {
    fn module_name(&self) -> String {
        format!("diversify_witness_{}", self.number)
    }
}

impl<'a> Replacement<'a> {
    fn new(item: &'a Item, function: &'a Function, lints: Lints) -> Self {
        Self {
            item,
            function,
            lints,
        }
    }
}

/// Lists the untrusted code in a build.
fn texts<'a>(test: Test<'a>, replacement: Option<Replacement<'a>>) -> Vec<&'a str> {
    let function = replacement.map(|it| it.function.text());
    std::iter::once(test.code).chain(function).collect()
}

/// Returns the number of the test that an error points into.
fn blame(patched: &Patched<Option<usize>>, error: &Diagnostic) -> Option<usize> {
    let mut spans = error.spans.iter();
    spans.find_map(|span| patched.region_at(&span.file, span.bytes.start)?.label)
}

fn describe<'d>(errors: impl Iterator<Item = &'d Diagnostic>, built: &Built) -> String {
    let mut shown = errors.take(MOST_ERRORS).map(|it| tail(&it.rendered));
    let shown = shown.join("\n");
    if shown.is_empty() {
        tail(built.log.split_once('\n').unwrap_or_default().1)
    } else {
        shown
    }
}

/// Takes the message of the last panic, which ended the test. The line before it is left out, as
/// it names a thread and a place in the scratch copy.
pub fn panic_message(log: &str) -> Option<String> {
    static START: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^thread '.* panicked at .*\n").expect("the pattern is valid")
    });
    let rest = &log[START.find_iter(log).last()?.end()..];
    let is_message =
        |line: &&str| !line.starts_with("note: run with `RUST_") && *line != "failures:";
    Some(tail(&rest.lines().take_while(is_message).join("\n")))
}
