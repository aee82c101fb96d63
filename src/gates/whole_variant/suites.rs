//! One run of the whole test scope on a variant, under one build configuration.

use anyhow::{Result, bail};
use itertools::Itertools;

use super::{Fault, reject_build};
use crate::domain::{Exit, Gate, Problem, Variant};
use crate::lab::{
    Build, BuildConfig, Built, Ending, Excuse, Goal, Profile, Session, Subject, TestOutcome,
    TestRun, flakiness_warning, tail,
};
use crate::workspace::Changes;

/// A second run gets this many times as long, in case the machine was only busy.
const RERUN_TIMEOUT_FACTOR: u32 = 3;

/// With `sought`, this runs only the suite that showed that fault, and only once.
pub(super) fn test(
    subject: Subject,
    files: &Changes,
    variant: Variant,
    config: &BuildConfig,
    sought: Option<&Fault>,
) -> Result<Option<Fault>> {
    let fault = |rejection, suite| Fault {
        rejection,
        config: Some(config.clone()),
        suite,
    };
    let fault_in = |outcome: &TestOutcome| {
        let reason = format!("{} with the whole variant{config}", describe(outcome));
        let rejection = Gate::Tests.reject(reason).with_detail(tail(&outcome.log));
        fault(rejection, Some(outcome.suite.clone()))
    };
    let mut session = subject.session()?;
    let built = session.build(files, &Build::new(Goal::Tests, config.clone()))?;
    if let Some(rejection) = reject_build(&built) {
        return Ok(Some(fault(rejection, None)));
    }
    let runs = (session.suites().iter())
        .filter(|it| sought.is_none_or(|fault| fault.suite.as_ref() == Some(&it.suite.name)))
        .map(|it| (it, TestRun::within(subject.baseline.timeout(&it.suite))))
        .collect_vec();
    let mut failures = Vec::new();
    for ((suite, run), first) in runs.iter().zip(session.test_all(&runs)?) {
        if first.ending == Ending::Passed {
            continue;
        } else if sought.is_some() {
            return Ok(Some(fault_in(&first)));
        }
        let mut outcomes = vec![first];
        while subject.baseline.wants_rerun(&outcomes) {
            let run = TestRun::within(run.timeout * RERUN_TIMEOUT_FACTOR);
            outcomes.push(session.test(suite, &run)?);
        }
        failures.push(outcomes);
    }
    if failures.is_empty() {
        return Ok(None);
    }

    let mut build = Build::new(Goal::Tests, config.clone());
    build.config.variant = None;
    let built = session.build(&Changes::new(), &build)?;
    let reference = Reference {
        subject,
        config,
        session,
        built,
    };
    for (last, earlier) in failures.iter().filter_map(|runs| runs.split_last()) {
        reference.session.reset()?;
        if last.ending == Ending::Passed {
            for failure in earlier {
                reference.excuse(variant, failure)?;
            }
        } else if !reference.fails_alike(last)? {
            return Ok(Some(fault_in(last)));
        }
    }
    Ok(None)
}

/// The reference, built under the configuration in which a variant failed.
struct Reference<'a> {
    subject: Subject<'a>,
    config: &'a BuildConfig,
    session: Session<'a>,
    built: Built,
}

impl Reference<'_> {
    /// A test that expects a debug assertion to fire fails on the reference too when they are off.
    fn fails_alike(&self, failure: &TestOutcome) -> Result<bool> {
        let (config, own) = (self.config, self.run(&failure.suite, &[])?);
        if own.ending == Ending::Passed {
            return Ok(false);
        }
        let is_alike = failure.ending == Ending::Failed
            && !failure.failed.is_empty()
            && failure.failures().is_subset(&own.failures());
        if config.profile == Profile::Debug || !is_alike {
            bail!(
                Problem::new(format!("{} on the reference too{config}", describe(&own)))
                    .note("a test that is flaky, or broken in this configuration, cannot judge a variant")
                    .note(tail(&own.log))
                    .help("mend it, or leave it out with `-- --skip NAME`")
                    .exit(Exit::ReferenceBroken)
            );
        }
        self.subject.workspace.events.warn(format!(
            "{} on the reference too{config}, and is not held against the variant",
            describe(failure)
        ));
        Ok(true)
    }

    /// Warns of a failure that did not repeat, or stops the run if it has no excuse.
    fn excuse(&self, variant: Variant, failure: &TestOutcome) -> Result<()> {
        let (events, config) = (&self.subject.workspace.events, self.config);
        let what = describe(failure);
        let problem = Problem::new(format!(
            "flaky test: {what} once with {variant}{config}, and then passes"
        ));
        let run = || self.run(&failure.suite, &failure.failed);
        let warning = match self.subject.baseline.excuse(failure, run)? {
            Some(Excuse::SlowMachine) => problem.help("if the machine is busy, raise `--timeout`"),
            Some(Excuse::FlakyReference(found)) => {
                for name in &found {
                    events.warning(&flakiness_warning(name));
                }
                problem.note("it is flaky on the reference too")
            }
            None => bail!(
                problem
                    .note("the reference always passed it, so the variant may be at fault")
                    .note(tail(&failure.log))
                    .help("make the test deterministic, or leave it out with `-- --skip NAME`")
            ),
        };
        events.warning(&warning);
        Ok(())
    }

    /// Runs these `tests` of a suite, or all when none is named.
    fn run(&self, suite: &str, tests: &[String]) -> Result<TestOutcome> {
        let Some(built) = self.session.suite(suite) else {
            let problem = Problem::new(format!("the reference does not build{}", self.config));
            let log = tail(&self.built.log);
            bail!(problem.note(log).exit(Exit::ReferenceBroken));
        };
        let mut run = TestRun::within(self.subject.baseline.timeout(&built.suite));
        run.only = (!tests.is_empty()).then(|| tests.iter().cloned().collect());
        self.session.test(built, &run)
    }
}

fn describe(outcome: &TestOutcome) -> String {
    let suite = &outcome.suite;
    match (outcome.ending, outcome.failed.first()) {
        (Ending::TimedOut, _) => format!("{suite} times out"),
        (_, Some(test)) => format!("`{test}` in {suite} fails"),
        (_, None) => format!("{suite} fails"),
    }
}
