//! The policy on flaky tests: when a failure earns another run, and when it counts against no
//! candidate. It runs nothing itself.

use std::collections::BTreeSet;

use super::{Baseline, Ending, TestOutcome};
use crate::domain::Problem;

/// The reference gets this many runs in which to pass a suite, or to show that it is flaky.
pub(super) const REFERENCE_RUNS: usize = 3;
/// A test that is known to be flaky gets this many more runs with a candidate than others do.
const FLAKY_RERUNS: usize = 5;

/// Why a failure that did not repeat says nothing about a candidate.
#[derive(Debug, PartialEq, Eq)]
pub enum Excuse {
    SlowMachine,
    /// The set names what failed on the reference just now, and which the baseline did not know.
    FlakyReference(BTreeSet<String>),
}

impl Baseline {
    /// Tells whether all that failed in `outcome` has also failed on the reference.
    pub fn knows_as_flaky(&self, outcome: &TestOutcome) -> bool {
        outcome.failures().is_subset(&self.flaky)
    }

    /// Tells whether a suite that has run as in `runs`, and in that order, is to run again.
    pub fn wants_rerun(&self, runs: &[TestOutcome]) -> bool {
        match runs {
            [.., last] if last.ending == Ending::Passed => false,
            [_, .., last] => runs.len() <= FLAKY_RERUNS + 1 && self.knows_as_flaky(last),
            _ => true,
        }
    }

    /// A failure that did not repeat may come from a randomised test that found a real fault, so it
    /// needs an excuse. `run_reference` runs the failed tests once more on the reference.
    pub fn excuse<E>(
        &self,
        failure: &TestOutcome,
        mut run_reference: impl FnMut() -> Result<TestOutcome, E>,
    ) -> Result<Option<Excuse>, E> {
        if failure.ending == Ending::TimedOut {
            return Ok(Some(Excuse::SlowMachine));
        }
        let unexplained = &failure.failures() - &self.flaky;
        let mut found = BTreeSet::new();
        for _ in 0..REFERENCE_RUNS {
            if !unexplained.is_subset(&found) {
                found.extend(run_reference()?.failures());
            }
        }
        Ok(unexplained
            .is_subset(&found)
            .then(|| Excuse::FlakyReference(&found - &self.flaky)))
    }
}

pub fn flakiness_warning(name: &str) -> Problem {
    let message = format!("{name} is flaky: on the reference it both passed and failed");
    Problem::new(message).help("fix it, or leave it out with `-- --skip NAME`")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn baseline() -> Baseline {
        let json = r#"{"tests": 2, "flaky": ["`known` in suite"], "durations": {},
            "writes_files": false, "digest": ""}"#;
        serde_json::from_str(json).unwrap()
    }

    /// The word is `passes`, `hangs`, or the names of the tests that fail, joined by `+`.
    fn outcome(word: &str) -> TestOutcome {
        let (ending, failed) = match word {
            "passes" => (Ending::Passed, Vec::new()),
            "hangs" => (Ending::TimedOut, Vec::new()),
            names => (Ending::Failed, names.split('+').map(String::from).collect()),
        };
        TestOutcome {
            suite: "suite".into(),
            ending,
            failed,
            ..TestOutcome::default()
        }
    }

    #[test]
    fn a_failure_gets_one_more_run_and_a_known_flaky_one_gets_six() {
        let runs = |word| {
            let mut runs = vec![outcome(word)];
            while baseline().wants_rerun(&runs) {
                runs.push(outcome(word));
            }
            runs.len()
        };
        assert_eq!(
            ["passes", "new", "known+new", "known"].map(runs),
            [1, 2, 2, 7]
        );
    }

    #[test]
    fn only_a_timeout_or_the_same_failure_on_the_reference_is_an_excuse() {
        let excuse = |failure, reference: &str| {
            let mut runs = reference.split_whitespace().map(outcome);
            baseline()
                .excuse(&outcome(failure), || runs.next().ok_or("one run too many"))
                .unwrap()
        };
        let flaky = |names: &[&str]| {
            Some(Excuse::FlakyReference(
                names.iter().map(|it| format!("`{it}` in suite")).collect(),
            ))
        };
        assert_eq!(excuse("hangs", ""), Some(Excuse::SlowMachine));
        assert_eq!(excuse("known", ""), flaky(&[]));
        assert_eq!(excuse("known+new", "passes new"), flaky(&["new"]));
        assert_eq!(excuse("new", "passes passes passes"), None);
        assert_eq!(excuse("new", "other known hangs"), None);
        assert_eq!(excuse("new+other", "new new new"), None);
    }
}
