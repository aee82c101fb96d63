//! One run of the whole test scope on a variant, under one build configuration.

use std::fmt;

use anyhow::Result;

use crate::domain::{Exit, Gate, ItemId, Problem, Rejection, Variant};
use crate::lab::{Build, Built, Diagnostic, Ending, Subject, Suite, TestOutcome, TestRun, tail};
use crate::settings::GateOptions;
use crate::ui;
use crate::workspace::{Changes, FeatureSelection};

/// How many more runs a test gets that is known to be flaky on the reference.
const FLAKY_RERUNS: usize = 5;
/// A second run gets this many times as long, in case the machine was only busy.
const PATIENCE: u32 = 3;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Exam {
    selection: Option<FeatureSelection>,
    without_debug_assertions: bool,
}

/// Why a set of bodies does not build or pass.
pub enum Failure {
    /// The compiler pointed at these.
    Bodies(Vec<(ItemId, Rejection)>),
    /// Only a search can tell which body it is.
    Whole(Fault),
}

/// How a variant failed, and where to look for that again.
pub struct Fault {
    pub rejection: Rejection,
    exam: Option<Exam>,
    suite: Option<String>,
}

impl Exam {
    pub fn all(options: &GateOptions) -> Vec<Self> {
        let selections = std::iter::once(None).chain(options.other_selections().map(Some));
        let both = |selection: Option<FeatureSelection>| {
            [false, true].map(|without_debug_assertions| Self {
                selection: selection.clone(),
                without_debug_assertions,
            })
        };
        selections.flat_map(both).collect()
    }

    pub fn has_debug_assertions(&self) -> bool {
        !self.without_debug_assertions
    }

    pub fn build(&self, subject: Subject, variant: Option<Variant>) -> Build {
        Build {
            features: variant
                .iter()
                .map(|variant| format!("{}/{variant}", subject.package.name))
                .collect(),
            selection: self.selection.clone(),
            without_debug_assertions: self.without_debug_assertions,
            ..Build::default()
        }
    }

    /// With `suspicion`, runs only the suite that failed then.
    pub fn sit(
        &self,
        subject: Subject,
        files: &Changes,
        variant: Variant,
        suspicion: Option<&Fault>,
    ) -> Result<Option<Fault>> {
        subject.lab.stage(files)?;
        let built = subject.lab.build(&self.build(subject, Some(variant)))?;
        if !built.success {
            return Ok(Some(Fault {
                exam: Some(self.clone()),
                ..Fault::of_build(&built)
            }));
        }
        let is_wanted = |suite: &&Suite| {
            suspicion.is_none_or(|fault| fault.suite.as_ref() == Some(&suite.name))
        };
        let runs: Vec<_> = built
            .suites
            .iter()
            .filter(is_wanted)
            .map(|suite| (suite, whole(subject, suite)))
            .collect();
        let mut failures = Vec::new();
        for ((suite, run), outcome) in runs.iter().zip(subject.lab.test_all(&runs)?) {
            if outcome.ending != Ending::Passed {
                if suspicion.is_some() {
                    return Ok(Some(self.fault(suite, &outcome)));
                }
                failures.push((*suite, rerun(subject, suite, run, outcome)?));
            }
        }
        for (suite, Reruns { failed, last }) in failures {
            if last.ending == Ending::Passed {
                for outcome in &failed {
                    self.name_flakiness(subject, variant, suite, outcome)?;
                }
            } else if !self.reference_fails_alike(subject, suite, &last)? {
                return Ok(Some(self.fault(suite, &last)));
            }
        }
        Ok(None)
    }

    /// A test that expects a debug assertion to fire fails on the reference too when they are off.
    fn reference_fails_alike(
        &self,
        subject: Subject,
        suite: &Suite,
        outcome: &TestOutcome,
    ) -> Result<bool> {
        let reference = self.run_reference(subject, suite)?;
        if reference.ending == Ending::Passed {
            return Ok(false);
        }
        let is_alike = outcome.ending == Ending::Failed
            && !outcome.failed.is_empty()
            && outcome
                .failed
                .iter()
                .all(|test| reference.failed.contains(test));
        if self.has_debug_assertions() || !is_alike {
            return Err(Problem::new(format!(
                "{} on the reference too{self}",
                describe(suite, &reference)
            ))
            .note("a test that is flaky, or broken in this configuration, cannot judge a variant")
            .note(tail(&reference.log))
            .help("mend it, or leave it out with `-- --skip NAME`")
            .exit(Exit::ReferenceBroken)
            .into());
        }
        ui::warn(format!(
            "{} on the reference too{self}, and is not held against the variant",
            describe(suite, outcome)
        ));
        Ok(true)
    }

    /// A failure that does not repeat is excused only when the reference shows it too: a randomised
    /// test may have found a real fault.
    fn name_flakiness(
        &self,
        subject: Subject,
        variant: Variant,
        suite: &Suite,
        outcome: &TestOutcome,
    ) -> Result<()> {
        let problem = Problem::new(format!(
            "flaky test: {} once with {variant}{self}, and then passes",
            describe(suite, outcome)
        ));
        if outcome.ending == Ending::TimedOut {
            ui::warning(&problem.help("if the machine is busy, raise `--timeout`"));
            return Ok(());
        }
        if subject.lab.is_flaky(subject.baseline, suite, outcome)? {
            ui::warning(&problem.note("it is flaky on the reference too"));
            return Ok(());
        }
        Err(problem
            .note("the reference always passed it, so the variant may be at fault")
            .note(tail(&outcome.log))
            .help("make the test deterministic, or leave it out with `-- --skip NAME`")
            .into())
    }

    fn run_reference(&self, subject: Subject, suite: &Suite) -> Result<TestOutcome> {
        subject.lab.stage(&Changes::new())?;
        let built = subject.lab.build(&self.build(subject, None))?;
        match built.suites.iter().find(|other| other.name == suite.name) {
            Some(suite) => subject.lab.test(suite, &whole(subject, suite)),
            None => Err(Problem::new(format!("the reference does not build{self}"))
                .note(tail(&built.log))
                .exit(Exit::ReferenceBroken)
                .into()),
        }
    }

    fn fault(&self, suite: &Suite, outcome: &TestOutcome) -> Fault {
        let reason = format!("{} with the whole variant{self}", describe(suite, outcome));
        Fault {
            rejection: Gate::Tests.reject(reason).with_detail(tail(&outcome.log)),
            exam: Some(self.clone()),
            suite: Some(suite.name.clone()),
        }
    }
}

impl Fault {
    pub fn of_lint(diagnostic: &Diagnostic) -> Self {
        let rejection = Gate::Compile.reject(format!("in its real layout: {}", diagnostic.message));
        Self {
            rejection: rejection.with_detail(&diagnostic.rendered),
            exam: None,
            suite: None,
        }
    }

    pub fn of_build(built: &Built) -> Self {
        match built.errors().next() {
            Some(diagnostic) => Self::of_lint(diagnostic),
            None => {
                let rejection = Gate::Compile.reject("it does not build in its real layout");
                Self {
                    rejection: rejection.with_detail(tail(&built.log)),
                    exam: None,
                    suite: None,
                }
            }
        }
    }

    pub fn showed_in(&self, exam: &Exam) -> bool {
        self.exam.as_ref() == Some(exam)
    }
}

/// Empty for the usual configuration, so that it can end any sentence.
impl fmt::Display for Exam {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(selection) = &self.selection {
            write!(f, " under the features `{}`", selection.features.join(","))?;
        }
        if self.without_debug_assertions {
            f.write_str(" without debug assertions")?;
        }
        Ok(())
    }
}

/// The runs of a suite that failed at first.
struct Reruns {
    /// All before the last.
    failed: Vec<TestOutcome>,
    last: TestOutcome,
}

fn rerun(subject: Subject, suite: &Suite, run: &TestRun, first: TestOutcome) -> Result<Reruns> {
    let run = &TestRun {
        timeout: run.timeout * PATIENCE,
        ..run.clone()
    };
    let mut failed = vec![first];
    loop {
        let last = subject.lab.test(suite, run)?;
        let deserves_another = last.ending != Ending::Passed
            && failed.len() <= FLAKY_RERUNS
            && subject.baseline.knows_as_flaky(suite, &last);
        if !deserves_another {
            return Ok(Reruns { failed, last });
        }
        failed.push(last);
    }
}

fn whole(subject: Subject, suite: &Suite) -> TestRun {
    TestRun {
        timeout: subject.baseline.timeout(suite),
        ..TestRun::default()
    }
}

fn describe(suite: &Suite, outcome: &TestOutcome) -> String {
    match (outcome.ending, outcome.failed.first()) {
        (Ending::TimedOut, _) => format!("{} times out", suite.name),
        (_, Some(test)) => format!("`{test}` in {} fails", suite.name),
        (_, None) => format!("{} fails", suite.name),
    }
}
