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

use self::journal::Body;
use self::rig::Rig;
use self::survey::Survey;
use self::switch::Level;
use crate::domain::{Branches, Evidence, Gate, ItemId, Trial};
use crate::items::{Candidate, Function, Item};
use crate::lab::Subject;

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
        .map(|&body| begin_trial(&rig, &survey, body))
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

/// The `reach` gate.
fn begin_trial(rig: &Rig, survey: &Survey, body: Body) -> Trial {
    let switch = &rig.code.switches[body.item];
    let unreached = match &switch.obstacle {
        Some(obstacle) if switch.level == Level::Untouched => Some(obstacle.as_str()),
        _ => (!survey.reaches(body.item)).then_some("no test reaches it"),
    };
    Trial {
        rejection: unreached.map(|reason| Gate::Reach.reject(reason)),
        evidence: Evidence::Tested,
        uncompared: switch.obstacle.clone(),
        inputs: 0,
        branches: Branches::default(),
        forged: None,
        disagreements: Vec::new(),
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
