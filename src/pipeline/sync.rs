//! Brings the installed bodies in line with today's reference, or says why only the user can.

use std::collections::BTreeMap;

use anyhow::Result;
use regex::RegexSet;

use super::judge::Judge;
use super::judged::Passed;
use super::review::{self, Finding};
use crate::domain::{Gate, Origin, Problem, Rejection, RejectionKind, Slot};
use crate::layout::{Body, Idle, InstalledPackage, Plan};
use crate::ui;

pub struct Synced {
    pub plan: Plan,
    pub passed: BTreeMap<Slot, Passed>,
    /// While there is one, nothing is written.
    pub blockers: Vec<Problem>,
}

/// `keep` names the items whose stale bodies the user vouches for.
pub fn sync(judge: &Judge, keep: &RegexSet) -> Result<Synced> {
    let installed = judge.installed;
    let mut synced = Synced {
        plan: installed.plan.clone(),
        passed: BTreeMap::new(),
        blockers: Vec::new(),
    };
    for defect in &installed.defects {
        match defect.holds_edit {
            true => synced.blockers.push(defect.problem.clone()),
            false => ui::status("Mending", &defect.problem),
        }
    }
    for (slot, drift) in &installed.drift {
        if let Some(old_name) = drift.renamed_from.as_ref().filter(|old| **old != slot.item) {
            ui::status(
                "Following",
                format!("`{old_name}` to `{}` in {}", slot.item, slot.variant),
            );
        }
        // An edit answers for a stale body, but a body that no lock knows only looks edited.
        let is_ported = drift.edited
            && !installed
                .plan
                .bodies
                .get(slot)
                .is_some_and(Body::is_unrecorded);
        if drift.stale && !is_ported && !keep.is_match(&slot.item.0) {
            synced.drop_stale(installed, slot);
        }
    }
    if !synced.blockers.is_empty() {
        return Ok(synced);
    }
    let slots: Vec<_> = synced.plan.bodies.keys().cloned().collect();
    for (slot, finding) in review::review(judge, &slots)? {
        synced.record(installed, slot, finding);
    }
    Ok(synced)
}

impl Synced {
    /// Drops an installed body that is shown to be wrong, unless the user wrote or vouched for it.
    pub fn drop_failed(
        &mut self,
        installed: &InstalledPackage,
        slot: &Slot,
        rejection: &Rejection,
    ) {
        let problem = review::failure(installed, slot, rejection);
        if installed.is_users(slot) || installed.is_stale(slot) {
            self.blockers
                .push(problem.help(format!("mend it, or discard it with {}", removal(slot))));
        } else if rejection.kind == RejectionKind::Flakiness {
            self.blockers.push(
                problem.help("mend the flaky test or leave it out, or try again with `--no-cache`"),
            );
        } else if (rejection.kind == RejectionKind::Standard || rejection.gate == Gate::Source)
            && installed
                .plan
                .bodies
                .get(slot)
                .is_some_and(|body| body.author.origin != Origin::Rules)
        {
            let problem = problem.note("it was accepted under less demanding options");
            self.blockers
                .push(problem.help(format!("relax them, or discard it with {}", removal(slot))));
        } else {
            ui::warning(
                &problem.note("it is dropped, and the variant falls back to the reference"),
            );
            self.plan.bodies.remove(slot);
        }
    }

    fn drop_stale(&mut self, installed: &InstalledPackage, slot: &Slot) {
        if installed.is_users(slot) {
            let help = format!(
                "port the change by hand, vouch for the body with `cargo diversify sync --keep '{}'`, or discard it with {}",
                pattern(slot),
                removal(slot)
            );
            self.blockers.push(
                review::staleness(installed, slot)
                    .note("it holds your edits, or the lock does not know it")
                    .help(help),
            );
        } else {
            ui::status(
                "Dropping",
                format!("{} of `{}`, which is stale", slot.variant, slot.item),
            );
            self.plan.bodies.remove(slot);
        }
    }

    fn record(&mut self, installed: &InstalledPackage, slot: Slot, finding: Finding) {
        let (Some(item), Some(body)) = (
            installed.inventory.item(&slot.item),
            self.plan.bodies.get_mut(&slot),
        ) else {
            return;
        };
        match finding {
            Finding::Sound(passed) => {
                if installed.is_edited(&slot) {
                    ui::status(
                        "Accepted",
                        format!("your edit to {} of `{}`", slot.variant, slot.item),
                    );
                    body.author.origin = Origin::Edited;
                }
                // The function stays as it is written on disk.
                let function = body.function.clone();
                *body = passed.body(item, &body.author);
                body.function = function;
                self.plan.unjudged.remove(&slot);
                self.passed.insert(slot, *passed);
            }
            Finding::Failed(rejection) => self.drop_failed(installed, &slot, &rejection),
            Finding::Converged(reason) => {
                ui::warning(
                    &review::about(installed, &slot, "has converged, and leaves the share")
                        .note(reason),
                );
                body.idle = Some(Idle::Converged);
            }
            Finding::Unverified(reason) => {
                ui::warning(
                    &review::about(
                        installed,
                        &slot,
                        "could not be judged again, and stays as it is",
                    )
                    .note(reason),
                );
            }
        }
    }
}

fn removal(slot: &Slot) -> String {
    format!(
        "`cargo diversify remove --force --variant {} --item '{}'`",
        slot.variant,
        pattern(slot)
    )
}

/// A regex for exactly this item, safe between a shell's single quotes.
fn pattern(slot: &Slot) -> String {
    format!("^{}$", regex::escape(&slot.item.0).replace('\'', r"\x27"))
}
