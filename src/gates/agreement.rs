//! The `agreement` gate: a candidate does what the reference does, on the tests' inputs and on
//! perturbed ones.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::{binary, cost};
use crate::domain::protocol::{self, InputKind};
use crate::domain::{
    Counterexample, Digest, Disagreement, InputReach, Replay, Story, Trial, Uncompared,
};
use crate::items::Item;
use crate::lab::Subject;
use crate::probe::{self, Observation, Replayed};

/// Nobody would read more.
const MOST_DISAGREEMENTS: usize = 5;

/// Returns the trial as far as the comparison decides it.
pub fn conclude(subject: Subject, item: &Item, observation: &Observation) -> Trial {
    let comparison = &observation.comparison;
    let mut classes = probe::classes(&comparison.disagreements);
    let shown = classes.by_ref().take(MOST_DISAGREEMENTS);
    let credited = |it: &protocol::Disagreement| Disagreement {
        driver: (comparison.drivers.get(&it.digest).cloned())
            .filter(|_| it.kind != InputKind::Original),
        ..disagreement(subject, item, it)
    };
    let disagreements = shown.map(credited).collect();
    // Rulings on the classes that are shown must not clear the others.
    let more = classes.next().map(|_| &Uncompared::MoreDifferences);
    let skipped = comparison
        .skipped
        .first()
        .unwrap_or(&Uncompared::NotRepeated);
    let uncompared = (observation.obstacle.as_ref())
        .or(comparison.doubts.first())
        .or(more)
        .or((comparison.inputs == 0).then_some(skipped));
    Trial {
        rejection: None,
        uncompared: uncompared.cloned(),
        inputs: comparison.inputs,
        branches: observation.branches.clone(),
        reference_branches: observation.reference_branches.clone(),
        drivers: observation.drivers,
        disagreements,
        findings: observation.comparison.findings.clone(),
        cost: cost::summarise(comparison),
        cost_fault: cost::judge(comparison).err(),
        types: types(subject, item, &comparison.instances),
        replay: replay(subject, item, &observation.replayed),
    }
}

/// One of each class, the most telling first.
pub fn disagreements(
    subject: Subject,
    item: &Item,
    found: &BTreeSet<protocol::Disagreement>,
) -> Vec<Disagreement> {
    let classes = probe::classes(found);
    classes.map(|it| disagreement(subject, item, it)).collect()
}

/// Such as `Node<MemoryStore>::campaign`.
fn types(subject: Subject, item: &Item, instances: &BTreeSet<String>) -> Vec<String> {
    static NOISE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"::\{\{closure\}\}|\b[a-z_]\w*::\b").expect("it is valid"));
    if !binary::needs_instances(subject.inventory, item) {
        return Vec::new();
    }
    let names = instances
        .iter()
        .map(|it| NOISE.replace_all(it, "").into_owned());
    names.sorted().dedup().collect()
}

fn replay(subject: Subject, item: &Item, replayed: &Replayed) -> Replay {
    Replay {
        met: replayed.met.clone(),
        disagreements: disagreements(subject, item, &replayed.disagreements),
        found: replayed.found.clone(),
    }
}

pub(super) fn disagreement(
    subject: Subject,
    item: &Item,
    found: &protocol::Disagreement,
) -> Disagreement {
    Disagreement {
        reach: match found.kind {
            InputKind::Original => InputReach::Tests,
            InputKind::Forged => InputReach::Forged,
            InputKind::Perturbed => InputReach::Caller,
        },
        // A ruling on forged state must not cover the same difference once a caller can show it.
        class: Digest::of(
            [found.class, u64::from(found.kind == InputKind::Forged)].map(u64::to_le_bytes),
        ),
        example: Counterexample {
            input: found.input.clone(),
            reference: found.reference.clone(),
            candidate: found.candidate.clone(),
            story: found.story.clone().map(|it| Story {
                shared: it.shared,
                reference: it.reference,
                candidate: it.candidate,
            }),
            digest: Digest::of([found.digest.to_string()]),
        },
        test: (found.values.as_ref()).and_then(|it| probe::write_test(subject, item, it)),
        driver: None,
    }
}
