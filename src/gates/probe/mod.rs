//! The gates that run candidates, in one instrumented copy: `reach`, `agreement` and `tests`.

mod agreement;
mod instrumented;
mod journal;
mod lanes;
mod picks;
mod reflection;
mod rig;
mod runtime;
mod sources;
mod splice;
mod statics;
mod survey;
mod switch;
mod version;

use std::collections::BTreeSet;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use self::journal::Body;
use self::rig::Rig;
use self::survey::Survey;
use self::switch::Level;
use super::{Candidate, Gate, Rejection, Subject};
use crate::digest::Digest;
use crate::items::{Function, Item, ItemId};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum Evidence {
    /// The tests pass with it.
    Tested,
    /// It was also compared with the reference, call by call.
    Compared,
}

impl std::fmt::Display for Evidence {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// What running one candidate showed. It depends on no option but the seed: `--strict` and
/// `--min-evidence` are applied to it afterwards.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trial {
    /// By `reach`, `agreement` or `tests`.
    pub rejection: Option<Rejection>,
    pub evidence: Evidence,
    /// Why it is only `tested`.
    pub uncompared: Option<String>,
    /// On how many inputs it was compared.
    pub inputs: u64,
    pub branches: Branches,
    /// A disagreement that needed forged private state.
    pub forged: Option<Counterexample>,
    /// The disagreements on inputs that a caller could make: a few, the same few for each
    /// candidate that shares them.
    pub disagreements: Vec<Counterexample>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Branches {
    pub total: usize,
    pub ran: usize,
    /// The first line of each branch that never ran, except those that only panic.
    pub never_ran: Vec<String>,
}

/// Cut down to the fields that differ.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counterexample {
    pub input: String,
    pub reference: String,
    pub candidate: String,
    /// Of the whole input and the candidate's whole outcome: equal where two candidates agree.
    pub witness: Digest,
}

impl std::fmt::Display for Counterexample {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        writeln!(f, "input: {}", self.input)?;
        writeln!(f, "reference: {}", self.reference)?;
        write!(f, "candidate: {}", self.candidate)
    }
}

/// Which of `items` the tests run.
pub fn reached(subject: Subject, items: &[&Item]) -> Result<BTreeSet<ItemId>> {
    if items.is_empty() {
        return Ok(BTreeSet::new());
    }
    let bare: Vec<_> = items.iter().map(|&item| (item, Vec::new())).collect();
    let survey = Survey::take(&mut Rig::build(subject, &bare)?)?;
    let reached = (0..items.len()).filter(|&number| survey.reaches(number));
    Ok(reached.map(|number| items[number].id.clone()).collect())
}

/// The candidates have passed `compile`.
pub fn judge(subject: Subject, candidates: &[Candidate]) -> Result<Vec<Trial>> {
    if candidates.is_empty() {
        return Ok(Vec::new());
    }
    let (items, bodies) = number(candidates);
    let mut rig = Rig::build(subject, &items)?;
    let survey = Survey::take(&mut rig)?;
    let mut trials: Vec<Trial> = bodies
        .iter()
        .map(|&body| Trial::begin(&rig, &survey, body))
        .collect();

    let findings = agreement::compare(&mut rig, &survey)?;
    for (&body, trial) in bodies.iter().zip(&mut trials) {
        if trial.rejection.is_none() {
            agreement::conclude(&findings, body, trial);
        }
    }

    let standing = bodies
        .iter()
        .zip(&trials)
        .filter(|(_, trial)| trial.rejection.is_none());
    let survivors: Vec<Body> = standing.map(|(body, _)| *body).collect();
    let mut verdicts = lanes::judge(&mut rig, &survey, &survivors)?;
    for (body, trial) in bodies.iter().zip(&mut trials) {
        if let Some(verdict) = verdicts.remove(body) {
            trial.rejection = verdict.err();
        }
        trial.branches =
            rig.code.switches[body.item].versions[body.version].branches(&rig.marks_run);
    }
    Ok(trials)
}

impl Trial {
    /// The `reach` gate.
    fn begin(rig: &Rig, survey: &Survey, body: Body) -> Self {
        let switch = &rig.code.switches[body.item];
        let unreached = match &switch.obstacle {
            Some(obstacle) if switch.level == Level::Untouched => Some(obstacle.as_str()),
            _ => (!survey.reaches(body.item)).then_some("no test reaches it"),
        };
        Self {
            rejection: unreached.map(|reason| Gate::Reach.reject(reason)),
            evidence: Evidence::Tested,
            uncompared: switch.obstacle.clone(),
            inputs: 0,
            branches: Branches::default(),
            forged: None,
            disagreements: Vec::new(),
        }
    }
}

/// Groups the candidates by item, and says where each went.
fn number<'a>(candidates: &[Candidate<'a>]) -> (Vec<(&'a Item, Vec<&'a Function>)>, Vec<Body>) {
    let mut items: Vec<(&Item, Vec<&Function>)> = Vec::new();
    let mut bodies = Vec::new();
    for candidate in candidates {
        let known = items
            .iter()
            .position(|(item, _)| item.id == candidate.item.id);
        let item = known.unwrap_or_else(|| {
            items.push((candidate.item, Vec::new()));
            items.len() - 1
        });
        items[item].1.push(candidate.function);
        let version = items[item].1.len();
        bodies.push(Body { item, version });
    }
    (items, bodies)
}
