//! Brings the bodies in line with today's reference, or says why only the user can.

use anyhow::Result;
use regex::RegexSet;

use super::drivers::DriverLog;
use super::driving::Driving;
use super::history::History;
use super::judge::Judge;
use super::review::{self, Review};
use super::{Assessment, staleness};
use crate::domain::decision::{Decision, Unjudged};
use crate::domain::{Gate, Origin, Problem, Rejection, RejectionKind, Slot};
use crate::layout::{Body, Idle, InstalledPackage, Plan};
use crate::sources::model::Models;
use crate::store::{DropReason, Kept};

/// What the user wants done with bodies that the reference has left behind.
#[derive(Default)]
pub struct Upkeep {
    /// The items whose stale bodies the user vouches for.
    pub keep: RegexSet,
    /// The items whose dropped bodies are to come back.
    pub restore: RegexSet,
    /// A model is to bring the stale and broken bodies up to date.
    pub port: bool,
}

pub struct Synced<'a> {
    installed: &'a InstalledPackage<'a>,
    upkeep: &'a Upkeep,
    pub history: History<'a>,
    pub plan: Plan,
    /// What the gates measured of the plan's bodies, where they could.
    pub assessments: Review<'a>,
    /// While there is one, nothing is written.
    pub blockers: Vec<Problem>,
}

pub fn sync<'a>(
    judge: &Judge<'a>,
    history: History<'a>,
    upkeep: &'a Upkeep,
    models: Option<&mut Models>,
) -> Result<Synced<'a>> {
    let installed = judge.installed;
    let mut synced = Synced {
        installed,
        upkeep,
        history,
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
    synced.history.carry_over();
    synced.history.drivers = DriverLog::load(judge, &synced.history.store)?;
    for warning in synced.history.drivers.warnings(&synced.history.store) {
        judge.events.warning(&warning);
    }
    let mut edits = Vec::new();
    for (slot, drift) in &installed.drift {
        synced.history.store.note_edit(installed, slot);
        if let Some(old_name) = drift.renamed_from.as_ref().filter(|old| **old != slot.item) {
            (judge.events).status(
                "Following",
                format!("`{old_name}` to `{}` in {}", slot.item, slot.variant),
            );
        }
        if drift.stale && !synced.history.is_outdated(slot) {
            synced.keep_equivalent(slot);
        } else if drift.stale && !upkeep.keep.is_match(&slot.item.0) {
            // No gate judges a helper's past, so nothing can show that an edit has its change.
            if drift.edited && installed.plan.bodies[slot].changed_helpers.is_empty() {
                edits.push(slot.clone());
            } else {
                synced.drop_stale(slot);
            }
        }
    }
    // An edit is shown to be a port only by gates that can see what there was to port.
    let ports = staleness::differences(judge, &synced.history, &edits)?;
    for slot in edits.iter().filter(|it| !ports.contains_key(it)) {
        synced.drop_stale(slot);
    }
    if !synced.blockers.is_empty() {
        return Ok(synced);
    }
    synced.history.check_invariants(judge)?;
    let slots: Vec<_> = synced.plan.bodies.keys().cloned().collect();
    if !synced.history.drivers.broken.is_empty() && models.is_some() {
        // The bodies that rested on a broken driver get a new one before they are weighed.
        let mut batch =
            Vec::from_iter(review::measure(judge, &synced.history, &slots)?.into_values());
        if let Some(mut driving) = Driving::new(judge, &mut synced.history, models) {
            driving.complete(&mut batch, |it| !it.decision().is_disputed())?;
        }
        synced.history.drivers.has_new = false;
    }
    for (slot, assessment) in review::measure(judge, &synced.history, &slots)? {
        let is_shown = ports.get(&slot).is_none_or(|difference| {
            if assessment.decision().is_accepted() {
                difference.was_sought_in(&assessment)
            } else {
                // The gate's objection says more, unless a model is to do the port.
                !upkeep.port
            }
        });
        if is_shown {
            synced.record(slot, assessment);
        } else {
            synced.drop_stale(&slot);
        }
    }
    Ok(synced)
}

impl<'a> Synced<'a> {
    /// Judges the bodies of earlier runs again, as a new driver may show more of them.
    pub fn judge_again(&mut self, judge: &Judge<'a>) -> Result<()> {
        let is_old = |slot: &&Slot| self.installed.is_kept_by(&self.plan, slot);
        let slots = Vec::from_iter(self.assessments.keys().filter(is_old).cloned());
        for (slot, assessment) in review::measure(judge, &self.history, &slots)? {
            self.assessments.remove(&slot);
            self.record(slot, assessment);
        }
        Ok(())
    }

    /// Drops a body that is shown to be wrong, unless the user wrote or vouched for it.
    pub fn drop_failed(&mut self, slot: &Slot, rejection: &Rejection) {
        let installed = self.installed;
        let problem = review::failure(installed, slot, rejection);
        let is_from_rules = installed.plan.bodies[slot].author.origin == Origin::Rules;
        let is_broken = rejection.gate == Gate::Compile;
        let removal = removal(slot);
        let blocker = match rejection.kind {
            _ if is_broken && self.upkeep.port => None,
            RejectionKind::Unproven if !is_from_rules || installed.is_users(slot) => {
                Some(problem.clone().help(format!(
                    "{}; to discard it, run {removal}",
                    review::UNPROVEN_HELP
                )))
            }
            _ if installed.is_users(slot) || self.history.is_outdated(slot) => Some(
                problem
                    .clone()
                    .help(format!("mend it, or discard it with {removal}")),
            ),
            RejectionKind::Flakiness => Some(
                problem
                    .clone()
                    .help("mend the flaky test or leave it out, or try again with `--no-cache`"),
            ),
            kind if (kind == RejectionKind::Standard || rejection.gate == Gate::Source)
                && !is_from_rules =>
            {
                let problem = problem
                    .clone()
                    .note("it was accepted under less demanding options");
                Some(problem.help(format!("relax them, or discard it with {removal}")))
            }
            _ => None,
        };
        if let Some(blocker) = blocker {
            return self.blockers.push(blocker);
        }
        let note = "it is dropped, and the variant falls back to the reference";
        let help = format!(
            "`cargo diversify sync --restore '{}'` brings it back",
            slot.item.pattern()
        );
        installed
            .workspace
            .events
            .warning(&problem.note(note).help(help));
        if is_broken {
            let detail = installed
                .workspace
                .redactor(&[])
                .rejection(rejection)
                .detail;
            self.drop_body(slot, DropReason::Broken, detail);
        } else {
            self.drop_body(slot, DropReason::Failed, rejection.reason.clone());
        }
    }

    /// Takes a body out of the plan, and keeps it where the user can get it back.
    pub fn drop_body(&mut self, slot: &Slot, reason: DropReason, detail: String) {
        let body = self.plan.bodies.remove(slot);
        if let Some(mut kept) = Kept::of_body(self.installed, slot) {
            // The plan knows of a change that has kept the meaning.
            kept.reference = body.map_or(kept.reference, |it| it.reference);
            self.history.store.drop_body(kept, reason, detail);
        }
    }

    /// The body is judged as one whose reference has not changed.
    fn keep_equivalent(&mut self, slot: &Slot) {
        let item = self.installed.inventory.item(&slot.item);
        if let (Some(item), Some(body)) = (item, self.plan.bodies.get_mut(slot)) {
            body.reference = item.fingerprint.clone();
            let (variant, id) = (slot.variant, &item.id);
            let what = format!("{variant} of `{id}`, as the change keeps the meaning");
            self.installed.workspace.events.status("Keeping", what);
        }
    }

    fn drop_stale(&mut self, slot: &Slot) {
        let installed = self.installed;
        // No model can port a change that nobody knows.
        let is_unrecorded = installed.plan.bodies[slot].is_unrecorded();
        if is_unrecorded || (installed.is_users(slot) && !self.upkeep.port) {
            let mut problem = review::staleness(installed, slot);
            if !is_unrecorded {
                problem = problem.note(if installed.is_edited(slot) {
                    "you have edited it, but the gates cannot show that it now has the change"
                } else {
                    "it holds your edits"
                });
            }
            let vouching = review::vouching_help(installed, slot);
            let help = format!("{vouching}; or discard it with {}", removal(slot));
            self.blockers.push(problem.help(help));
        } else {
            let what = format!("{} of `{}`, which is stale", slot.variant, slot.item);
            installed.workspace.events.status("Dropping", what);
            self.drop_body(slot, DropReason::Stale, String::new());
        }
    }

    pub fn record(&mut self, slot: Slot, mut assessment: Assessment<'a>) {
        let (installed, events) = (self.installed, &self.installed.workspace.events);
        let about = |what| review::about(installed, &slot, what);
        let Some(body) = self.plan.bodies.get_mut(&slot) else {
            return;
        };
        if let Some(accepted) = assessment.body() {
            // The function stays as it is written on disk.
            *body = Body {
                function: body.function.clone(),
                features: if installed.is_edited(&slot) || self.history.is_outdated(&slot) {
                    Vec::new()
                } else {
                    body.features.clone()
                },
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
            Decision::Accepted(..) => {
                self.plan.unjudged.remove(&slot);
                self.assessments.insert(slot, assessment);
            }
            Decision::Disputed(it)
                if !installed.is_edited(&slot) && !self.history.is_outdated(&slot) =>
            {
                let problem = about("now differs from the reference")
                    .note(&it.reason)
                    .note(&it.detail);
                events.warning(
                    &problem.note("it is switched off and held until the dispute is settled"),
                );
                assessment.code = installed.written_text(&slot).unwrap_or(assessment.code);
                self.history.note_dispute(&assessment, &[slot.variant]);
                self.plan.bodies.remove(&slot);
            }
            Decision::Rejected(it) | Decision::Disputed(it) => {
                self.drop_failed(&slot, &assessment.objection().unwrap_or(it))
            }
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
        slot.item.pattern()
    )
}
