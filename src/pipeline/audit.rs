//! What `check` finds in one package. It changes nothing, and measures all that it can.

use std::collections::BTreeSet;

use anyhow::Result;

use super::assembly::Assembly;
use super::drivers::DriverLog;
use super::history::History;
use super::judge::Judge;
use super::{Assessment, JudgeOptions, Measured, review, shipping};
use crate::domain::decision::{Decision, Policy, Unjudged};
use crate::domain::{
    Gate, Origin, Problem, Rejection, RejectionKind, Shard, Slot, Standard, Variant,
};
use crate::layout::{Idle, InstalledPackage, Plan};
use crate::store::Store;

/// How far an audit goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// It compiles nothing, and takes the evidence from the lock.
    Quick,
    /// It measures the items and the whole variants of this shard, and takes the others from the lock.
    Full(Shard),
}

pub struct Audit<'a> {
    installed: &'a InstalledPackage<'a>,
    options: &'a JudgeOptions,
    history: History<'a>,
    variants: BTreeSet<Variant>,
    /// The bodies that stood up, as they were measured.
    pub plan: Plan,
    pub failures: Vec<Problem>,
    pub warnings: Vec<Problem>,
}

impl<'a> Audit<'a> {
    pub fn run(
        installed: &'a InstalledPackage<'a>,
        options: &'a JudgeOptions,
        variants: BTreeSet<Variant>,
        depth: Depth,
    ) -> Result<Self> {
        let defects = (installed.defects.iter()).filter(|it| variants.contains(&it.variant));
        let mut audit = Self {
            installed,
            options,
            history: History::read(
                installed,
                Policy {
                    upholds_record: true,
                    ..options.policy
                },
                options.seed,
            )?,
            plan: installed.plan.clone(),
            failures: defects.map(|defect| defect.problem.clone()).collect(),
            warnings: Vec::new(),
            variants,
        };
        audit.read(depth);
        if let Depth::Full(shard) = depth
            && audit.failures.is_empty()
        {
            audit.measure(shard)?;
        }
        Ok(audit)
    }

    pub fn store(&self) -> &Store {
        &self.history.store
    }

    /// Everything that needs no compiler.
    fn read(&mut self, depth: Depth) {
        let installed = self.installed;
        let all: Vec<_> = installed.plan.bodies.keys().cloned().collect();
        for (slot, mut assessment) in review::read(installed, &self.history, &all) {
            if !self.variants.contains(&slot.variant) {
                continue;
            }

            let drift = installed.drift.get(&slot).cloned().unwrap_or_default();
            assessment.measurements.rests_on_record = depth == Depth::Quick;
            if drift.stale {
                let help = if installed.plan.bodies[&slot].is_unrecorded() {
                    review::vouching_help(installed, &slot)
                } else if !self.history.is_outdated(&slot) {
                    "the change keeps the meaning, so `cargo diversify sync` keeps the body"
                        .to_owned()
                } else if drift.edited && installed.plan.bodies[&slot].changed_helpers.is_empty() {
                    "run `cargo diversify sync` to judge your edit against the new reference"
                        .to_owned()
                } else {
                    "run `cargo diversify sync` to fall back to the reference, or `sync --port --model NAME` to port the change".to_owned()
                };
                self.fail(&slot, review::staleness(installed, &slot).help(help));
            } else if let Decision::Disputed(it) = assessment.decision() {
                let problem = review::failure(installed, &slot, &it);
                self.fail(&slot, problem.help(review::DISPUTED_HELP));
            } else if let Some(rejection) = assessment.decision().objection() {
                self.reject(&slot, rejection);
            } else if depth == Depth::Quick && drift.edited {
                let problem = review::about(installed, &slot, "was edited after it was judged");
                self.fail(
                    &slot,
                    problem.help("run `cargo diversify sync` to judge the edit"),
                );
            } else if let Some(old_name) = drift.renamed_from {
                let what = if old_name == slot.item {
                    "still uses the old name of a renamed function".to_owned()
                } else {
                    format!("is still filed as `{old_name}`")
                };
                let problem = review::about(installed, &slot, what);
                (self.failures)
                    .push(problem.help("run `cargo diversify sync` to follow the rename"));
            }
        }
    }

    /// Takes every body through the gates, then tests and compares each variant as a whole.
    fn measure(&mut self, shard: Shard) -> Result<()> {
        let installed = self.installed;
        let judge = Judge::open(installed, self.options)?;
        self.history.drivers = DriverLog::load(&judge, &self.history.store)?;
        (self.warnings).extend(self.history.drivers.warnings(&self.history.store));
        self.history.check_invariants(&judge)?;
        // An edit may have made a body a copy of one in a variant that another job checks.
        let is_needed = |slot: &&Slot| {
            let is_edited_in =
                |variant: &Variant| installed.is_edited(&Slot::new(&slot.item, *variant));
            shard.has_item(&installed.package.name, &slot.item)
                && (self.variants.contains(&slot.variant) || self.variants.iter().any(is_edited_in))
        };
        let slots: Vec<_> = self.plan.bodies.keys().filter(is_needed).cloned().collect();
        let assessments = review::measure(&judge, &self.history, &slots)?;
        for (slot, assessment) in &assessments {
            if self.variants.contains(&slot.variant) {
                self.record(slot, assessment)?;
            }
        }
        if !self.failures.is_empty() {
            return Ok(());
        }
        let assembly = Assembly::new(&judge);
        let mut variants = self.variants.clone();
        variants.retain(|it| shard.has_variant(&installed.package.name, *it));
        for variant in variants {
            let assembled = assembly.assemble(&installed.plan, variant)?;
            let mut settled = installed.plan.clone();
            assembled.unused.apply(&mut settled, variant);
            assembled.unused.apply(&mut self.plan, variant);
            for (item, rejection) in &assembled.rejected {
                self.reject(&Slot::new(item, variant), rejection);
            }
            if assembled.rejected.is_empty()
                && settled != installed.plan
                && let Err(rejection) = assembly.builds_as_installed(variant)?
            {
                let problem = Problem::new(format!("{variant} no longer builds"))
                    .in_file(installed.package.manifest());
                self.failures.push(
                    problem
                        .note(rejection.detail)
                        .help("run `cargo diversify sync` to update its `allow` lines"),
                );
            }
        }
        if self.failures.is_empty() {
            let shipping = shipping::compare(&judge, &self.plan, &assessments, &self.variants)?;
            self.warnings.extend(shipping.warnings);
            for (slot, rejection) in &shipping.rejected {
                self.reject(slot, rejection);
            }
        }
        Ok(())
    }

    fn record(&mut self, slot: &Slot, assessment: &Assessment) -> Result<()> {
        let installed = self.installed;
        let about = |what| review::about(installed, slot, what);
        match assessment.decision() {
            Decision::Accepted(_, standard) => {
                if let Some(why) = assessment
                    .measurements
                    .shortfall()
                    .filter(|_| standard == Standard::First)
                {
                    let problem = about(
                        "was accepted by an earlier release, and falls short of today's standard",
                    )
                    .note(why);
                    self.warnings.push(problem.help("it still counts; `cargo diversify diff` shows what to read, and a test can close the gap"));
                }
                Measured::save(installed, assessment)?;
                let mut body = assessment.body();
                if let Some(body) = body.as_mut().filter(|_| installed.is_edited(slot)) {
                    body.author.origin = Origin::Edited;
                    let problem = about("was edited, and passes the gates");
                    (self.warnings)
                        .push(problem.help("run `cargo diversify sync` to record the edit"));
                }
                self.plan
                    .bodies
                    .extend(body.map(|body| (slot.clone(), body)));
            }
            Decision::Disputed(it) if !installed.is_edited(slot) => {
                let help = if assessment.measurements.is_in_dispute {
                    review::DISPUTED_HELP
                } else {
                    "either may be wrong: run `cargo diversify sync` to switch the body off and open a dispute"
                };
                self.fail(slot, review::failure(installed, slot, &it).help(help));
            }
            Decision::Rejected(it) | Decision::Disputed(it) => {
                self.reject(slot, &assessment.objection().unwrap_or(it))
            }
            Decision::Unjudged(Unjudged::Converged(reason)) => {
                (self.plan.bodies.entry(slot.clone()))
                    .and_modify(|it| it.idle = Some(Idle::Converged));
                let problem = about("has converged, and leaves the share").note(reason);
                let help = "remove it with `cargo diversify remove --item`, and make another";
                self.warnings.push(problem.help(help));
            }
            Decision::Unjudged(why) => {
                let problem = about("could not be checked").note(why.to_string());
                self.fail(
                    slot,
                    problem.help("check with the features and tests that it was accepted under"),
                );
            }
        }
        Ok(())
    }

    fn reject(&mut self, slot: &Slot, rejection: &Rejection) {
        let help = if rejection.kind == RejectionKind::Unproven {
            review::UNPROVEN_HELP
        } else if self.installed.is_users(slot) {
            "mend or undo the edit, then run `cargo diversify sync`"
        } else if rejection.kind != RejectionKind::Fault || rejection.gate == Gate::Source {
            "mend it by hand, or take it out with `cargo diversify remove --item`"
        } else {
            "run `cargo diversify sync` to drop it, or mend it by hand"
        };
        self.fail(
            slot,
            review::failure(self.installed, slot, rejection).help(help),
        );
    }

    fn fail(&mut self, slot: &Slot, problem: Problem) {
        self.plan.bodies.remove(slot);
        self.failures.push(problem);
    }
}
