//! Long searches in one build, a round at a time.

use std::collections::BTreeMap;
use std::time::Instant;

use anyhow::Result;
use itertools::Itertools;

use super::build::{InstrumentedBuild, Tests};
use super::comparison::{self, Comparisons};
use super::findings;
use super::invariant::Predicate;
use super::journal::Comparison;
use super::replay;
use super::survey::Survey;
use crate::domain::protocol::{Data, Hints, Implementation, Pick};
use crate::domain::{Digest, Finding, Lead, StoredInput, Uncompared};
use crate::items::Candidate;
use crate::lab::Subject;

const PICKS_PER_ROUND: usize = 4;
/// The rounds take these in turn, for each pick. Every call of the tests deserves a search soon, and
/// some differences lie several changes deep.
const BUDGETS: [u64; 3] = [200_000, 400_000, 1_000_000];
/// The seeds of the gates' own rounds lie below those of this one.
const FIRST_ROUND: u64 = 1 << 16;
const MOST_SAMPLES: usize = 32;

pub struct Soak<'a> {
    build: InstrumentedBuild<'a>,
    survey: Survey,
    bodies: Vec<Implementation>,
    /// The values of enums that each item's searches have met.
    samples: BTreeMap<usize, BTreeMap<(String, usize), Data>>,
}

/// One round for one body.
pub struct Round {
    /// Its place among the candidates.
    pub body: usize,
    pub number: u32,
    /// Each search goes on from these.
    pub leads: Vec<StoredInput>,
    /// These are tried at their own calls, and the first search goes on from them too.
    pub inputs: Vec<StoredInput>,
}

pub struct Searched {
    pub comparison: Comparison,
    /// The inputs of its disagreements.
    pub found: Vec<StoredInput>,
    pub leads: Vec<Lead>,
    pub findings: Vec<Finding>,
}

impl<'a> Soak<'a> {
    /// The candidates of one item must be next to each other.
    pub fn new(
        subject: Subject<'a>,
        candidates: &[Candidate<'a>],
        invariants: &'a [Predicate],
    ) -> Result<Self> {
        let groups = candidates.chunk_by(|one, other| one.item.id == other.item.id);
        let items = groups.map(|it| (it[0].item, it.iter().map(|it| it.function).collect_vec()));
        let items = items.collect_vec();
        let mut build = InstrumentedBuild::new(subject, &items, invariants)?;
        let numbered = (build.code.batch.iter().zip(&items)).flat_map(|(&item, (_, bodies))| {
            (1..=bodies.len()).map(move |number| Implementation { item, number })
        });
        Ok(Self {
            bodies: numbered.collect(),
            survey: Survey::take(&mut build)?,
            samples: BTreeMap::new(),
            build,
        })
    }

    /// Why this body cannot be searched at all.
    pub fn obstacle(&self, body: usize) -> Option<String> {
        let candidate = self.bodies[body];
        if !comparison::is_comparable(&self.build, candidate) {
            let why = self.build.code.switches[candidate.item].obstacle.as_ref();
            return Some(why.unwrap_or(&Uncompared::Platform).to_string());
        }
        (self.survey.sightings(candidate.item).is_empty())
            .then(|| "these features and tests do not run it".to_owned())
    }

    /// At the `deadline` its processes are stopped. What they have found until then counts.
    pub fn search(&mut self, rounds: &[Round], deadline: Option<Instant>) -> Result<Vec<Searched>> {
        let picks = rounds.iter().flat_map(|it| self.picks(it)).collect();
        let mut comparisons = Comparisons::new();
        self.build.stop_tests_at(deadline);
        comparison::search(&mut self.build, picks, &mut comparisons)?;
        findings::locate(&self.build, &mut comparisons);
        let mut searched = Vec::new();
        for candidate in rounds.iter().map(|it| self.bodies[it.body]) {
            let mut comparison = comparisons.remove(&candidate).unwrap_or_default();
            (self.samples.entry(candidate.item).or_default()).append(&mut comparison.samples);
            let lead = |(path, input): (u64, _)| Lead {
                path: Digest::of([path.to_le_bytes()]),
                input: replay::shareable(&self.build, candidate, input),
            };
            let leads = std::mem::take(&mut comparison.leads).into_iter();
            searched.push(Searched {
                leads: leads.map(lead).collect(),
                found: replay::found(&self.build, candidate, &comparison),
                findings: comparison.findings.clone(),
                comparison,
            });
        }
        Ok(searched)
    }

    /// The seed of a round's first search.
    pub fn seed(&self, round: u32) -> u64 {
        (self.build.subject.seed).wrapping_add((FIRST_ROUND + u64::from(round)) << 32)
    }

    /// The calls lie evenly apart, and each round takes their neighbours, until all have had a turn.
    fn picks(&self, round: &Round) -> Vec<(Tests, Pick)> {
        let (candidate, turn) = (self.bodies[round.body], round.number as usize);
        let sightings = self.survey.sightings(candidate.item);
        let samples = self.samples.get(&candidate.item).into_iter().flatten();
        let samples = samples.take(MOST_SAMPLES).map(|(_, it)| it.clone());
        let hints = Hints {
            samples: samples.collect(),
            wants_leads: true,
            ..self.build.code.switches[candidate.item].hints(candidate.number)
        };
        let mut picks = replay::picks(candidate, &sightings, &round.inputs);
        let count = PICKS_PER_ROUND.min(sightings.len());
        for index in 0..count {
            let sighting = &sightings[(index * sightings.len() / count + turn) % sightings.len()];
            let inputs = (round.leads.iter()).chain(round.inputs.iter().filter(|_| index == 0));
            let budget = BUDGETS[turn % BUDGETS.len()];
            let pick = Pick {
                call: sighting.call.clone(),
                candidate: candidate.number,
                budget,
                seed: self.seed(round.number).wrapping_add(index as u64),
                hints: Hints {
                    inputs: inputs.filter_map(StoredInput::decode).collect(),
                    far_budget: budget / 2,
                    grows: index == 0,
                    ..hints.clone()
                },
            };
            picks.push((sighting.tests.clone(), pick));
        }
        picks
    }
}
