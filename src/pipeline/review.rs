//! Judges again the bodies that are already installed.

use std::collections::BTreeMap;

use anyhow::Result;

use super::judge::{self, Entrant, Judge};
use super::judged::{Passed, reads_unlike};
use crate::domain::{Gate, Problem, Rejection, Slot, Verdict};
use crate::layout::InstalledPackage;
use crate::settings::GateOptions;
use crate::sources::Proposal;

pub enum Finding {
    Sound(Box<Passed>),
    Failed(Rejection),
    /// Nobody touched it, and its machine code no longer differs.
    Converged(String),
    /// These features and tests do not run it.
    Unverified(String),
}

/// Takes the bodies of `slots` through every gate.
pub fn review(judge: &Judge, slots: &[Slot]) -> Result<BTreeMap<Slot, Finding>> {
    let installed = judge.installed;
    let mut findings = BTreeMap::new();
    let (mut judged_slots, mut entrants) = (Vec::new(), Vec::new());
    for slot in slots {
        let Some(entrant) = entrant(installed, slot, judge.options) else {
            continue;
        };
        if let Some(reason) = &entrant.proposal.item.skip {
            findings.insert(
                slot.clone(),
                doubt(installed, slot, Gate::Reach.reject(reason)),
            );
        } else if let Err(rejection) = reads_unlike_others(installed, slot, slots, judge.options) {
            findings.insert(slot.clone(), Finding::Failed(rejection));
        } else {
            judged_slots.push(slot);
            entrants.push(entrant);
        }
    }
    let batch = judge.judge(entrants)?;
    let verdicts: BTreeMap<_, _> = judged_slots
        .into_iter()
        .zip(batch.into_iter().map(|judged| judged.verdict))
        .collect();
    for (&slot, verdict) in &verdicts {
        let verdict = verdict.clone().and_then(|passed| {
            for (other, theirs) in &verdicts {
                if let (true, Ok(theirs)) = (yields_to(installed, slot, other), theirs) {
                    passed.compiles_unlike(theirs, other.variant)?;
                }
            }
            Ok(passed)
        });
        let finding = match verdict {
            Ok(passed) => Finding::Sound(Box::new(passed)),
            Err(rejection) => doubt(installed, slot, rejection),
        };
        findings.insert(slot.clone(), finding);
    }
    Ok(findings)
}

/// Takes one body through the gates that compile nothing, beside the bodies of `slots`.
pub fn read(
    installed: &InstalledPackage,
    slot: &Slot,
    slots: &[Slot],
    options: &GateOptions,
) -> Verdict {
    if let Some(entrant) = entrant(installed, slot, options) {
        judge::read(installed, &entrant)?;
    }
    reads_unlike_others(installed, slot, slots, options)
}

/// A problem that points at an installed body.
pub fn about(installed: &InstalledPackage, slot: &Slot, what: impl std::fmt::Display) -> Problem {
    let problem = Problem::new(format!("{} of `{}` {what}", slot.variant, slot.item));
    match installed.locate(slot) {
        Some((file, line)) => problem.at(file, line),
        None => problem,
    }
}

pub fn failure(installed: &InstalledPackage, slot: &Slot, rejection: &Rejection) -> Problem {
    let problem = about(
        installed,
        slot,
        format!("fails the `{}` gate", rejection.gate),
    )
    .note(&rejection.reason);
    match rejection.detail.is_empty() {
        true => problem,
        false => problem.note(&rejection.detail),
    }
}

/// A problem that points at the reference of a stale body.
pub fn staleness(installed: &InstalledPackage, slot: &Slot) -> Problem {
    let mut problem = about(installed, slot, "is stale")
        .note("the reference changed after this variant was accepted");
    if let (Some(item), Some((file, line))) =
        (installed.inventory.item(&slot.item), installed.locate(slot))
    {
        problem = problem
            .at(&item.file, item.line)
            .note(format!("the variant is at {file}:{line}"));
    }
    problem
}

fn entrant<'a>(
    installed: &'a InstalledPackage,
    slot: &Slot,
    options: &GateOptions,
) -> Option<Entrant<'a>> {
    let body = installed.plan.bodies.get(slot)?;
    let proposal = Proposal {
        item: installed.inventory.item(&slot.item)?,
        code: Ok(body.function.text().to_owned()),
        author: body.author.clone(),
    };
    Some(Entrant {
        proposal,
        least_distance: least_distance(installed, slot, options),
        excuses_lints: !installed.is_edited(slot),
    })
}

/// The lock does not record the `--min-distance` that a body was accepted under. So an untouched
/// body is held to the value given now, and with none given it must only be no copy.
fn least_distance(installed: &InstalledPackage, slot: &Slot, options: &GateOptions) -> f64 {
    match installed.is_edited(slot) || installed.is_stale(slot) {
        true => options.least_distance(),
        false => options.min_distance.unwrap_or(f64::MIN_POSITIVE),
    }
}

fn reads_unlike_others(
    installed: &InstalledPackage,
    slot: &Slot,
    slots: &[Slot],
    options: &GateOptions,
) -> Verdict {
    let bodies = &installed.plan.bodies;
    let least = least_distance(installed, slot, options);
    slots
        .iter()
        .filter(|other| yields_to(installed, slot, other))
        .try_for_each(|other| {
            reads_unlike(
                &bodies[slot].function,
                &bodies[other].function,
                other.variant,
                installed.inventory.edition,
                least,
            )
        })
}

/// Of two bodies of one item that are alike, the edited one is at fault, or else the later one.
fn yields_to(installed: &InstalledPackage, slot: &Slot, other: &Slot) -> bool {
    let rank = |slot| (installed.is_edited(slot), slot.variant);
    slot.item == other.item && rank(slot) > rank(other)
}

/// A new compiler or a narrower test scope is no fault of an untouched body.
fn doubt(installed: &InstalledPackage, slot: &Slot, rejection: Rejection) -> Finding {
    match rejection.gate {
        _ if installed.is_edited(slot) || installed.is_stale(slot) => Finding::Failed(rejection),
        Gate::Binary => Finding::Converged(rejection.reason),
        Gate::Reach => Finding::Unverified(rejection.reason),
        _ => Finding::Failed(rejection),
    }
}
