//! Brings the installed bodies in line with today's reference, or says why only the user can.

use anyhow::Result;
use regex::RegexSet;

use super::Assessment;
use super::judge::Judge;
use super::review::{self, Review};
use crate::domain::decision::{Decision, Unjudged};
use crate::domain::{Gate, Origin, Problem, Rejection, RejectionKind, Slot};
use crate::layout::{Body, Idle, InstalledPackage, Plan};

pub struct Synced<'a> {
    installed: &'a InstalledPackage<'a>,
    pub plan: Plan,
    /// What the gates measured of the plan's bodies, where they could.
    pub assessments: Review<'a>,
    /// While there is one, nothing is written.
    pub blockers: Vec<Problem>,
}

/// `keep` names the items whose stale bodies the user vouches for.
pub fn sync<'a>(judge: &Judge<'a>, keep: &RegexSet) -> Result<Synced<'a>> {
    let installed = judge.installed;
    let mut synced = Synced {
        installed,
        plan: installed.plan.clone(),
        assessments: Review::new(),
        blockers: Vec::new(),
    };
    for defect in &installed.defects {
        if defect.holds_edit {
            synced.blockers.push(defect.problem.clone());
        } else {
            judge.events.status("Mending", &defect.problem);
        }
    }
    for (slot, drift) in &installed.drift {
        if let Some(old_name) = drift.renamed_from.as_ref().filter(|old| **old != slot.item) {
            judge.events.status(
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
            synced.drop_stale(slot);
        }
    }
    if !synced.blockers.is_empty() {
        return Ok(synced);
    }
    let slots: Vec<_> = synced.plan.bodies.keys().cloned().collect();
    for (slot, assessment) in review::measure(judge, &slots)? {
        synced.record(slot, assessment);
    }
    Ok(synced)
}

impl<'a> Synced<'a> {
    /// Drops an installed body that is shown to be wrong, unless the user wrote or vouched for it.
    pub fn drop_failed(&mut self, slot: &Slot, rejection: &Rejection) {
        let installed = self.installed;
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
            installed.workspace.events.warning(
                &problem.note("it is dropped, and the variant falls back to the reference"),
            );
            self.plan.bodies.remove(slot);
        }
    }

    fn drop_stale(&mut self, slot: &Slot) {
        let installed = self.installed;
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
            installed.workspace.events.status(
                "Dropping",
                format!("{} of `{}`, which is stale", slot.variant, slot.item),
            );
            self.plan.bodies.remove(slot);
        }
    }

    fn record(&mut self, slot: Slot, assessment: Assessment<'a>) {
        let (installed, events) = (self.installed, &self.installed.workspace.events);
        let about = |what| review::about(installed, &slot, what);
        let Some(body) = self.plan.bodies.get_mut(&slot) else {
            return;
        };
        if let Some(accepted) = assessment.body() {
            // The function stays as it is written on disk.
            *body = Body {
                function: body.function.clone(),
                ..accepted
            };
            if installed.is_edited(&slot) {
                events.status(
                    "Accepted",
                    format!("your edit to {} of `{}`", slot.variant, slot.item),
                );
                body.author.origin = Origin::Edited;
            }
        }
        match assessment.decision() {
            Decision::Accepted(_) => {
                self.plan.unjudged.remove(&slot);
                self.assessments.insert(slot, assessment);
            }
            Decision::Rejected(it) | Decision::Disputed(it) => self.drop_failed(&slot, &it),
            Decision::Unjudged(Unjudged::Converged(reason)) => {
                events.warning(&about("has converged, and leaves the share").note(reason));
                body.idle = Some(Idle::Converged);
            }
            Decision::Unjudged(why) => {
                events.warning(
                    &about("could not be judged again, and stays as it is").note(why.to_string()),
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
