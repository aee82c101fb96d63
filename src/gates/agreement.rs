//! The `agreement` gate: a candidate does what the reference does, on the tests' inputs and on
//! perturbed ones.

use itertools::Itertools;

use crate::domain::protocol::{self, InputKind};
use crate::domain::{Counterexample, Digest, Disagreement, InputReach, Trial, Uncompared};
use crate::probe::Observation;

/// Returns the trial as far as the comparison decides it.
pub fn conclude(observation: &Observation) -> Trial {
    let comparison = &observation.comparison;
    let simplest_first =
        (comparison.disagreements.iter()).sorted_by_key(|it| (it.kind, it.input.len(), it.digest));
    let skipped = comparison
        .skipped
        .first()
        .unwrap_or(&Uncompared::NotRepeated);
    let uncompared = (observation.obstacle.as_ref())
        .or(comparison.doubts.first())
        .or((comparison.inputs == 0).then_some(skipped));
    Trial {
        rejection: None,
        uncompared: uncompared.cloned(),
        inputs: comparison.inputs,
        branches: observation.branches.clone(),
        reference_branches: observation.reference_branches.clone(),
        disagreements: simplest_first
            .unique_by(|it| it.digest)
            .map(disagreement)
            .collect(),
        findings: Vec::new(),
    }
}

fn disagreement(found: &protocol::Disagreement) -> Disagreement {
    let digest = Digest::of([found.digest.to_string()]);
    Disagreement {
        reach: match found.kind {
            InputKind::Original => InputReach::Tests,
            InputKind::Forged => InputReach::Forged,
            _ => InputReach::Caller,
        },
        class: digest.clone(),
        example: Counterexample {
            input: found.input.clone(),
            reference: found.reference.clone(),
            candidate: found.candidate.clone(),
            digest,
        },
        test: None,
    }
}
