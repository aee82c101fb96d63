//! The `agreement` gate: a candidate does what the reference does, on the tests' inputs and on
//! perturbed ones.

use itertools::Itertools;

use crate::domain::protocol::{Disagreement, InputKind};
use crate::domain::{Counterexample, Digest, Evidence, Gate, Rejection, Trial, Uncompared};
use crate::probe::Observation;

/// Returns the trial as far as the comparison decides it.
pub fn conclude(observation: &Observation) -> Trial {
    let comparison = &observation.comparison;
    let simplest_first =
        (comparison.disagreements.iter()).sorted_by_key(|it| (it.kind, it.input.len(), it.digest));
    let (forged, real): (Vec<_>, Vec<_>) =
        simplest_first.partition(|it| it.kind == InputKind::Forged);
    let skipped = comparison
        .skipped
        .first()
        .unwrap_or(&Uncompared::NotRepeated);
    let uncompared = (observation.obstacle.as_ref())
        .or(comparison.doubts.first())
        .or((comparison.inputs == 0).then_some(skipped));
    Trial {
        rejection: real.first().copied().map(rejection),
        evidence: uncompared.map_or(Evidence::Compared, |_| Evidence::Tested),
        uncompared: uncompared.cloned(),
        inputs: comparison.inputs,
        branches: observation.branches.clone(),
        forged: forged.first().copied().map(counterexample),
        disagreements: real
            .into_iter()
            .unique_by(|it| it.digest)
            .map(counterexample)
            .collect(),
    }
}

fn counterexample(disagreement: &Disagreement) -> Counterexample {
    Counterexample {
        input: disagreement.input.clone(),
        reference: disagreement.reference.clone(),
        candidate: disagreement.candidate.clone(),
        digest: Digest::of([disagreement.digest.to_string()]),
    }
}

fn rejection(disagreement: &Disagreement) -> Rejection {
    let reason = match disagreement.kind {
        InputKind::Original => "it differs from the reference on an input from the tests",
        _ => "it differs from the reference on a perturbed input",
    };
    let sections = [
        ("input", &disagreement.input),
        ("reference", &disagreement.reference),
        ("candidate", &disagreement.candidate),
    ];
    let sections =
        sections.map(|(name, text)| format!("{name}:\n  {}", text.replace('\n', "\n  ")));
    Gate::Agreement
        .reject(reason)
        .with_detail(sections.join("\n"))
}
