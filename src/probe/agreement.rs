//! The `agreement` gate: a candidate does what the reference does, on the tests' inputs and on
//! perturbed ones.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use anyhow::Result;

use super::journal::{Body, Finding, Findings, InputKind, Plan};
use super::picks;
use super::rig::{Rig, Tests};
use super::survey::Survey;
use super::switch::Level;
use crate::domain::{Counterexample, Trial};
use crate::domain::{Evidence, Gate, Rejection};
use crate::ui::Progress;

const LEAST_PATIENCE: Duration = Duration::from_secs(10);
/// How many of a candidate's disagreements are kept, besides those that it shares.
const KEPT: usize = 2;
const KEPT_SHARED: usize = 2;

/// Runs each test that holds a picked call, in a process of its own that ends at its last pick.
pub fn compare(rig: &mut Rig, survey: &Survey) -> Result<Findings> {
    let mut plans: BTreeMap<Tests, Plan> = BTreeMap::new();
    for (item, switch) in rig.code.switches.iter().enumerate() {
        if switch.level == Level::Compared {
            for (suite, pick) in picks::choose(survey, item, switch, rig.subject.seed) {
                let tests = suite.tests_on(BTreeSet::from([pick.thread.clone()]));
                plans.entry(tests).or_default().picks.push(pick);
            }
        }
    }
    let debug_assertions = rig.code.debug_assertions();
    for (tests, plan) in &mut plans {
        plan.patience = Some(LEAST_PATIENCE + rig.durations[&tests.suite] * 2);
        plan.debug_assertions = debug_assertions.clone();
    }
    let progress = Progress::new("Comparing", 1);
    let mut findings = Findings::default();
    for run in rig.run(plans.into_iter().collect())? {
        findings.extend(run.journal.findings);
    }
    progress.step();
    Ok(findings)
}

/// Fills in what the comparison showed of `body`.
pub fn conclude(findings: &Findings, body: Body, trial: &mut Trial) {
    let mut own: Vec<&Finding> = findings
        .disagreements
        .iter()
        .filter(|it| it.body == body)
        .collect();
    own.sort_by_key(|it| (it.kind, it.example.input.len(), &it.example.witness));
    own.dedup_by_key(|it| &it.example.witness);
    let (forged, real): (Vec<&Finding>, Vec<&Finding>) =
        own.into_iter().partition(|it| it.kind == InputKind::Forged);
    let is_shared = |finding: &&&Finding| {
        findings.disagreements.iter().any(|other| {
            other.body.item == body.item
                && other.body != body
                && other.example.witness == finding.example.witness
        })
    };
    let shared = real.iter().filter(is_shared).take(KEPT_SHARED);
    let unshared = real.iter().filter(|it| !is_shared(it)).take(KEPT);
    trial.disagreements = shared
        .chain(unshared)
        .map(|it| it.example.clone())
        .collect();
    trial.forged = forged.first().map(|it| it.example.clone());
    trial.rejection = real.first().map(|it| rejection(it));
    trial.inputs = findings.inputs.get(&body).copied().unwrap_or(0);

    let reference = Body { version: 0, ..body };
    let doubt = findings
        .doubts
        .get(&reference)
        .or(findings.doubts.get(&body))
        .cloned();
    let never_compared = (trial.inputs == 0).then(|| {
        let skipped = findings.skipped.get(&body.item).cloned();
        skipped.unwrap_or_else(|| "the tests did not repeat the calls that were picked".to_owned())
    });
    trial.uncompared = trial.uncompared.take().or(doubt).or(never_compared);
    if trial.uncompared.is_none() {
        trial.evidence = Evidence::Compared;
    }
}

fn rejection(finding: &Finding) -> Rejection {
    let Counterexample {
        input,
        reference,
        candidate,
        ..
    } = &finding.example;
    let reason = match finding.kind {
        InputKind::Original => "it differs from the reference on an input from the tests",
        InputKind::Perturbed | InputKind::Forged => {
            "it differs from the reference on a perturbed input"
        }
    };
    let sections = [
        ("input", input),
        ("reference", reference),
        ("candidate", candidate),
    ];
    let sections =
        sections.map(|(name, text)| format!("{name}:\n  {}", text.replace('\n', "\n  ")));
    Gate::Agreement
        .reject(reason)
        .with_detail(sections.join("\n"))
}
