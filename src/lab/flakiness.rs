//! Telling a test that fails by chance from one that a candidate makes fail.

use std::collections::BTreeSet;

use anyhow::Result;

use super::{Baseline, Build, Ending, Lab, Suite, TestOutcome, TestRun};
use crate::domain::Problem;
use crate::ui;
use crate::workspace::Changes;

/// How often a suite is run again to tell a flaky failure from a real one.
pub const RERUNS: usize = 2;

impl Baseline {
    /// Whether all that failed in `outcome` has also failed on the reference.
    pub fn knows_as_flaky(&self, suite: &Suite, outcome: &TestOutcome) -> bool {
        let names = failures(suite, outcome);
        names.iter().all(|name| self.flaky.contains(name))
    }
}

impl Lab<'_> {
    /// Runs what failed in `outcome` a few times on the reference. If it fails there too, warns
    /// that it is flaky and returns true: the failure then says nothing about a candidate.
    /// Afterwards the copy is staged and built as before, so earlier suites still hold.
    pub fn is_flaky(
        &self,
        baseline: &Baseline,
        suite: &Suite,
        outcome: &TestOutcome,
    ) -> Result<bool> {
        if baseline.knows_as_flaky(suite, outcome) {
            return Ok(true);
        }
        let before = self.bench().clone();
        let last = before.built.clone().unwrap_or_default();
        self.stage(&Changes::new())?;
        let built = self.build(&Build {
            selection: last.selection.clone(),
            without_debug_assertions: last.without_debug_assertions,
            ..Build::default()
        })?;
        let run = TestRun {
            only: (!outcome.failed.is_empty()).then(|| outcome.failed.iter().cloned().collect()),
            timeout: baseline.timeout(suite),
            ..TestRun::default()
        };
        let mut flaky = BTreeSet::new();
        if let Some(same) = built.suites.iter().find(|it| it.name == suite.name) {
            for _ in 0..=RERUNS {
                let again = self.test(same, &run)?;
                if again.ending != Ending::Passed {
                    flaky.extend(failures(suite, &again));
                }
            }
        }
        self.stage(&before.staged)?;
        self.build(&last)?;
        flaky.iter().for_each(|name| warn_of_flakiness(name));
        Ok(failures(suite, outcome)
            .iter()
            .all(|name| flaky.contains(name) || baseline.flaky.contains(name)))
    }
}

/// The names of the tests that failed, else of the suite.
pub fn failures(suite: &Suite, outcome: &TestOutcome) -> Vec<String> {
    match outcome.failed.as_slice() {
        [] => vec![suite.name.clone()],
        tests => tests
            .iter()
            .map(|test| format!("`{test}` in {}", suite.name))
            .collect(),
    }
}

pub fn warn_of_flakiness(name: &str) {
    ui::warning(
        &Problem::new(format!(
            "{name} is flaky: on the reference it both passed and failed"
        ))
        .help("fix it, or leave it out with `-- --skip NAME`"),
    );
}
