//! Tries stored inputs on candidates, and chooses the inputs that are worth storing.
//!
//! They get picks of their own, with no budget, and only their disagreements count. So they can take
//! a candidate out, and change nothing else about it.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use itertools::Itertools;

use super::build::{InstrumentedBuild, Tests};
use super::comparison::{self, Comparisons};
use super::journal::Comparison;
use super::picks::Sighting;
use super::survey::Survey;
use crate::domain::protocol::{Data, Disagreement, Form, Hints, Implementation, Input, Pick};
use crate::domain::{Digest, ItemId, StoredInput};
use crate::workspace::Redactor;

/// A candidate gives the inputs of this many classes of disagreement.
const MOST_FOUND: usize = 5;
/// A search stops after a few classes, so it gets fewer inputs than that.
const INPUTS_PER_PICK: usize = 4;
/// An input whose own call is gone is tried at this many others.
const OTHER_CALLS: usize = 4;

pub type StoredInputs = BTreeMap<ItemId, Vec<StoredInput>>;

/// What one candidate has to do with stored inputs.
#[derive(Default)]
pub struct Replayed {
    pub met: BTreeSet<Digest>,
    pub disagreements: BTreeSet<Disagreement>,
    pub found: Vec<StoredInput>,
}

pub struct Replays(BTreeMap<Implementation, Replayed>);

impl Replays {
    /// Tries on each candidate what is stored for its item.
    pub fn begin(
        build: &mut InstrumentedBuild,
        survey: &Survey,
        candidates: &[Implementation],
        stored: &StoredInputs,
    ) -> Result<Self> {
        let of_item = |it: &Implementation| stored.get(&build.code.switches[it.item].item.id);
        let wanted = (candidates.iter()).filter_map(|it| Some((*it, of_item(it)?.clone())));
        let (mut replays, wanted) = (Self(BTreeMap::new()), wanted.collect());
        replays.run(build, survey, wanted)?;
        Ok(replays)
    }

    /// Takes the inputs that the searches found, and tries them on the item's other candidates.
    /// Later that would take another build.
    pub fn share(
        &mut self,
        build: &mut InstrumentedBuild,
        survey: &Survey,
        comparisons: &Comparisons,
    ) -> Result<()> {
        let mut of_item = BTreeMap::<usize, Vec<StoredInput>>::new();
        for (&candidate, comparison) in comparisons {
            let own = self.0.entry(candidate).or_default();
            own.found = found(build, candidate, comparison);
            own.met.extend(own.found.iter().map(StoredInput::digest));
            (of_item.entry(candidate.item).or_default()).extend(own.found.clone());
        }
        let open = (comparisons.iter()).filter(|(_, it)| !it.differs_for_a_caller());
        let wanted = open.map(|(it, _)| (*it, of_item[&it.item].clone()));
        self.run(build, survey, wanted.collect())
    }

    pub fn take(&mut self, candidate: &Implementation) -> Replayed {
        self.0.remove(candidate).unwrap_or_default()
    }

    fn run(
        &mut self,
        build: &mut InstrumentedBuild,
        survey: &Survey,
        wanted: Vec<(Implementation, Vec<StoredInput>)>,
    ) -> Result<()> {
        let mut all = Vec::new();
        for (candidate, mut inputs) in wanted {
            let met = &mut self.0.entry(candidate).or_default().met;
            inputs.retain(|it| met.insert(it.digest()));
            if !inputs.is_empty() && comparison::is_comparable(build, candidate) {
                all.extend(picks(candidate, &survey.sightings(candidate.item), &inputs));
            }
        }
        // The last lane may have left candidates in the build.
        if all.is_empty() || build.install(&[])?.is_err() {
            return Ok(());
        }
        let mut comparisons = Comparisons::new();
        comparison::search(build, all, &mut comparisons)?;
        for (candidate, comparison) in comparisons {
            (self.0.entry(candidate).or_default().disagreements).extend(comparison.disagreements);
        }
        Ok(())
    }
}

/// The simplest disagreement of each class, the most telling first.
pub fn classes(all: &BTreeSet<Disagreement>) -> impl Iterator<Item = &Disagreement> {
    let simplest_first =
        (all.iter()).sorted_by_key(|it| (it.kind, it.size, it.input.len(), it.digest));
    simplest_first.unique_by(|it| it.class)
}

/// Each input goes to the call that it came from, where the parts that it leaves out are the same.
pub fn picks(
    candidate: Implementation,
    sightings: &[Sighting],
    inputs: &[StoredInput],
) -> Vec<(Tests, Pick)> {
    let mut at_call = BTreeMap::<&Sighting, Vec<Input>>::new();
    for input in inputs.iter().filter_map(StoredInput::decode) {
        let is_its_own =
            |it: &&Sighting| it.call.thread == input.thread && it.call.number == input.call;
        let mut calls = sightings.iter().filter(is_its_own).collect_vec();
        if calls.is_empty() {
            let nearest = (sightings.iter()).sorted_by_key(|it| it.call.thread != input.thread);
            calls.extend(nearest.unique_by(|it| &it.call.thread).take(OTHER_CALLS));
        }
        for call in calls {
            at_call.entry(call).or_default().push(input.clone());
        }
    }
    let mut picks = Vec::new();
    for (sighting, inputs) in at_call {
        for inputs in inputs.chunks(INPUTS_PER_PICK) {
            let pick = Pick {
                call: sighting.call.clone(),
                candidate: candidate.number,
                budget: 0,
                seed: 0,
                hints: Hints {
                    inputs: inputs.to_vec(),
                    ..Hints::default()
                },
            };
            picks.push((sighting.tests.clone(), pick));
        }
    }
    picks
}

/// The inputs of its simplest disagreements.
pub fn found(
    build: &InstrumentedBuild,
    candidate: Implementation,
    comparison: &Comparison,
) -> Vec<StoredInput> {
    let classes = classes(&comparison.disagreements).take(MOST_FOUND);
    let inputs = classes.filter_map(|it| it.stored.clone());
    inputs.map(|it| shareable(build, candidate, it)).collect()
}

/// The store is committed, so a value that may be private is left for the test's input to supply.
pub fn shareable(
    build: &InstrumentedBuild,
    candidate: Implementation,
    input: Input,
) -> StoredInput {
    let code = build.code.switches[candidate.item].body(candidate.number);
    let mut shared = input.clone();
    withhold(
        &mut shared.arguments,
        &build.subject.workspace.redactor(&[&code]),
    );
    if shared != input {
        // A short value could be guessed from the digest.
        shared.origin = 0;
    }
    StoredInput::new(&shared)
}

fn withhold(data: &mut Data, redactor: &Redactor) {
    let integer = |it: &Data| match it.form {
        Form::Integer(value) => Some(value),
        _ => None,
    };
    let shown = match &mut data.form {
        Form::Integer(value) if *value < i128::from(i64::MIN) => value.cast_unsigned().to_string(),
        Form::Integer(value) => value.to_string(),
        Form::Float(bits) => format!("{:?}", f64::from_bits(*bits)),
        Form::Text(bytes) => format!("{:?}", String::from_utf8_lossy(bytes)),
        Form::Bytes(_, bytes) => format!("{bytes:?}"),
        Form::List(_, elements) => {
            elements.iter_mut().for_each(|it| withhold(it, redactor));
            format!("{:?}", elements.iter().filter_map(integer).collect_vec())
        }
        Form::Composite(.., fields) => {
            return (fields.iter_mut()).for_each(|it| withhold(&mut it.data, redactor));
        }
        Form::Flag(_) | Form::Other(_) => return,
    };
    if redactor.output(&shown) != shown {
        data.form = Form::Other(0);
    }
}
