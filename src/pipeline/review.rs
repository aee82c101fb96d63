//! Judges again the bodies that are already filed.

use std::collections::BTreeMap;

use anyhow::Result;

use super::Assessment;
use super::history::History;
use super::judge::Judge;
use crate::domain::decision::{Record, Standing};
use crate::domain::{Gate, Problem, Rejection, Slot, Variant};
use crate::items::bypassed;
use crate::layout::InstalledPackage;
use crate::sources::Proposal;

pub const UNPROVEN_HELP: &str = "add a test that reaches what did not run, rule on a branch with `cargo diversify resolve ID --cannot-occur REASON`, or accept the gap with `cargo diversify sync --min-evidence tested`";

pub const DISPUTED_HELP: &str = "either may be wrong: read the dispute with `cargo diversify disputes`, and run `cargo diversify sync` to switch the body off";

pub type Review<'a> = BTreeMap<Slot, Assessment<'a>>;

/// Takes the bodies of `slots` through the gates that compile nothing.
pub fn read<'a>(
    installed: &'a InstalledPackage,
    history: &History<'a>,
    slots: &[Slot],
) -> Review<'a> {
    let begin = |slot: &Slot| {
        let body = installed.plan.bodies.get(slot)?;
        let proposal = Proposal {
            departures: Vec::new(),
            item: installed.inventory.item(&slot.item)?,
            code: Ok(body.function.text().to_owned()),
            author: body.author.clone(),
        };
        let standing = match installed.drift.get(slot) {
            Some(drift) if drift.edited => Standing::New,
            _ if history.is_outdated(slot) => Standing::Stale,
            _ => Standing::Filed(Record {
                evidence: body.evidence,
                standard: body.standard,
                differs_on_forged_state: body.forged,
            }),
        };
        Some((slot.clone(), history.begin(proposal, standing)))
    };
    let mut review = slots.iter().filter_map(begin).collect();
    measure_siblings(installed, &mut review);
    review
}

/// Takes the bodies of `slots` through every gate.
pub fn measure<'a>(judge: &Judge<'a>, history: &History<'a>, slots: &[Slot]) -> Result<Review<'a>> {
    let review = judge.timed("static", || read(judge.installed, history, slots));
    let (slots, mut batch): (Vec<_>, Vec<_>) = review.into_iter().unzip();
    for assessment in &mut batch {
        if let Some(reason) = &assessment.item.skip {
            assessment.measurements.static_fault = Some(Gate::Reach.reject(reason));
        }
    }
    judge.measure(&mut batch)?;
    let mut review = slots.into_iter().zip(batch).collect();
    measure_siblings(judge.installed, &mut review);
    Ok(review)
}

/// A problem that points at a body.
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
    );
    let notes = [&rejection.reason, &rejection.detail].into_iter();
    notes
        .filter(|note| !note.is_empty())
        .fold(problem, Problem::note)
}

/// A problem that points at the reference of a stale body.
pub fn staleness(installed: &InstalledPackage, slot: &Slot) -> Problem {
    if installed.plan.bodies[slot].is_unrecorded() {
        return about(installed, slot, "is not in the lock")
            .note("so nothing shows which reference it was written for");
    }
    let why = match &installed.plan.bodies[slot].changed_helpers[..] {
        [] => "the reference changed after this variant was accepted".to_owned(),
        changed => bypassed::describe(changed),
    };
    let problem = about(installed, slot, "is stale").note(why);
    match (installed.inventory.item(&slot.item), installed.locate(slot)) {
        (Some(item), Some((file, line))) => {
            (problem.at(&item.file, item.line)).note(format!("the variant is at {file}:{line}"))
        }
        _ => problem,
    }
}

/// Of two bodies of one item that are alike, the edited one is at fault, or else the later one.
fn measure_siblings(installed: &InstalledPackage, review: &mut Review) {
    let rank = |slot: &Slot| (installed.is_edited(slot), slot.variant);
    for slot in Vec::from_iter(review.keys().cloned()) {
        let others = Variant::all().map(|variant| Slot::new(&slot.item, variant));
        let siblings = others
            .filter(|other| rank(other) < rank(&slot))
            .filter_map(|other| {
                let (code, function) = (
                    &review.get(&other)?.machine_code,
                    installed.plan.function(&other)?,
                );
                Some(review[&slot].sibling(other.variant, function, code.as_ref()))
            });
        let siblings = siblings.collect();
        review
            .entry(slot)
            .and_modify(|it| it.measurements.siblings = siblings);
    }
}

/// What the user can do about a stale body that is theirs.
pub fn vouching_help(installed: &InstalledPackage, slot: &Slot) -> String {
    let keep = format!("`cargo diversify sync --keep '{}'`", slot.item.pattern());
    if installed.plan.bodies[slot].is_unrecorded() {
        format!("restore the lock from version control, or vouch for the body with {keep}")
    } else {
        format!("once the body has the change, or needs none, say so with {keep}")
    }
}
