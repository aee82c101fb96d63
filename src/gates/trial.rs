//! The gates that run candidates: `reach`, then `agreement`, then `tests`, which is here too.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use anyhow::Result;
use itertools::Itertools;
use regex::Regex;

use super::witness::staging::panic_message;
use super::{agreement, invariant, reach};
use crate::domain::protocol::PLAN_VARIABLE;
use crate::domain::{
    Counterexample, Digest, Disagreement, Gate, InputReach, Invariant, ItemId, Rejection,
    RejectionKind, Trial, Verdict,
};
use crate::items::{Candidate, Item};
use crate::lab::{Ending, Subject};
use crate::probe::{self, Memo, Observation, StoredInputs, TestFailure, Tested};

const LOG_LINES: usize = 60;

/// Returns a trial for each of the candidates, which have passed `compile`.
pub fn judge(
    subject: Subject,
    candidates: &[Candidate],
    invariants: &BTreeMap<ItemId, Vec<Invariant>>,
    inputs: &StoredInputs,
    memo: &Memo,
) -> Result<Vec<Trial>> {
    let invariants = invariant::predicates(subject, invariants);
    let observations = probe::observe(subject, candidates, &invariants, inputs, memo)?;
    let observed = candidates.iter().zip(&observations);
    Ok(observed
        .map(|(candidate, it)| conclude(subject, candidate.item, it))
        .collect())
}

fn conclude(subject: Subject, item: &Item, observation: &Observation) -> Trial {
    let mut trial = agreement::conclude(subject, item, observation);
    if let Err(unreached) = reach::conclude(&observation.reach) {
        trial.rejection = Some(unreached);
        trial.uncompared.clone_from(&observation.obstacle);
    } else if let Some(Tested::Failed(failure) | Tested::FailedSometimes(failure)) =
        &observation.tests
        && let Some(driver) = &failure.driver
    {
        // A driver is no ruling of the user's. It only shows that the two differ.
        if (trial.disagreements.iter()).all(|it| it.reach == InputReach::Forged) {
            trial.disagreements.insert(0, difference(driver, failure));
        }
    } else {
        trial.rejection = tests(observation.tests.as_ref().unwrap_or(&Tested::NeverRan)).err();
    }
    trial
}

fn difference(driver: &str, failure: &TestFailure) -> Disagreement {
    let candidate = match failure.ending {
        Ending::TimedOut => "never returns".to_owned(),
        Ending::Crashed => "crashes".to_owned(),
        Ending::Passed | Ending::Failed => {
            format!(
                "panics: {}",
                panic_message(&failure.log).unwrap_or_default()
            )
        }
    };
    Disagreement {
        reach: InputReach::Caller,
        class: Digest::of([driver]),
        example: Counterexample {
            input: "all its calls".to_owned(),
            reference: "returns".to_owned(),
            digest: Digest::of([driver, &candidate]),
            candidate,
            story: None,
        },
        test: None,
        driver: Some(driver.to_owned()),
    }
}

fn tests(tested: &Tested) -> Verdict {
    let flaky = |failure, how| rejection(failure, how).of_kind(RejectionKind::Flakiness);
    Err(match tested {
        Tested::Passed => return Ok(()),
        Tested::DoesNotBuild(errors) => Gate::Tests
            .reject("the tests do not build with it")
            .with_detail(errors),
        Tested::NeverRan => Gate::Reach.reject("no test ran it"),
        Tested::RanOnlyInFlakyTests => Gate::Reach.reject("no passing test ran it"),
        Tested::Failed(failure) => rejection(failure, ""),
        Tested::FailedLikeTheReference(failure) => {
            flaky(failure, ", but is flaky: it also failed on the reference")
        }
        Tested::FailedSometimes(failure) => {
            flaky(failure, ", only sometimes, but never on the reference")
        }
    })
}

fn rejection(failure: &TestFailure, remark: &str) -> Rejection {
    let verb = match failure.ending {
        Ending::TimedOut => "timed out",
        Ending::Crashed => "crashed",
        Ending::Passed | Ending::Failed => "fails",
    };
    let reason = format!("{} {verb} with it{remark}", failure.name);
    Gate::Tests
        .reject(reason)
        .with_detail(excerpt(&failure.log))
}

/// What the failing tests printed, without what changes from run to run or from batch to batch.
fn excerpt(log: &str) -> String {
    static UNSTEADY: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"; finished in \S+|(') \(\d+\)|(src/\S+\.rs):\d+:\d+").expect("it is valid")
    });
    let failures = log.split_once("\nfailures:\n").map_or(log, |it| it.1);
    let is_noise = |line: &str| line.ends_with(" ... ok") || line.contains(PLAN_VARIABLE);
    let lines = failures.trim().lines().filter(|line| !is_noise(line));
    let text = lines.take(LOG_LINES).join("\n");
    UNSTEADY.replace_all(&text, "$1$2").into_owned()
}
