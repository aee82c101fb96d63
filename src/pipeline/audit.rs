//! What `check` finds in one package. It changes nothing, and measures all that it can.

use std::collections::BTreeSet;

use anyhow::Result;

use super::assembly::Assembly;
use super::judge::Judge;
use super::review::{self, Finding};
use super::standard;
use crate::domain::{Gate, Origin, Problem, Rejection, RejectionKind, Slot, Variant};
use crate::items::Candidate;
use crate::layout::{Idle, InstalledPackage, Plan};
use crate::settings::Settings;

pub struct Audit<'a> {
    installed: &'a InstalledPackage<'a>,
    settings: &'a Settings,
    variants: BTreeSet<Variant>,
    /// The bodies that stood up, as they were measured.
    pub plan: Plan,
    pub failures: Vec<Problem>,
    pub warnings: Vec<Problem>,
}

impl<'a> Audit<'a> {
    /// Everything that needs no compiler.
    pub fn read(
        installed: &'a InstalledPackage<'a>,
        settings: &'a Settings,
        variants: BTreeSet<Variant>,
    ) -> Self {
        let mut audit = Self {
            installed,
            settings,
            variants,
            plan: installed.plan.clone(),
            failures: Vec::new(),
            warnings: Vec::new(),
        };
        let defects = installed
            .defects
            .iter()
            .filter(|defect| audit.variants.contains(&defect.variant));
        audit
            .failures
            .extend(defects.map(|defect| defect.problem.clone()));
        let all: Vec<_> = installed.plan.bodies.keys().cloned().collect();
        for slot in audit.slots() {
            if installed.is_stale(&slot) {
                let help = match installed.is_edited(&slot) {
                    true => {
                        "run `cargo diversify sync` to judge your edit against the new reference"
                    }
                    false => {
                        "run `cargo diversify sync` to fall back to the reference, or port the change by hand first"
                    }
                };
                audit.fail(&slot, review::staleness(installed, &slot).help(help));
            } else if let Err(rejection) = review::read(installed, &slot, &all, &settings.gates) {
                audit.reject(&slot, &rejection);
            } else if let Some(old_name) = installed
                .drift
                .get(&slot)
                .and_then(|drift| drift.renamed_from.as_ref())
            {
                let what = match *old_name == slot.item {
                    true => "still uses the old name of a renamed function".to_owned(),
                    false => format!("is still filed as `{old_name}`"),
                };
                let problem = review::about(installed, &slot, what);
                audit
                    .failures
                    .push(problem.help("run `cargo diversify sync` to follow the rename"));
            }
        }
        audit
    }

    /// Without a compiler, nothing can be said for an edited body.
    pub fn refuse_edits(&mut self) {
        for slot in self
            .slots()
            .iter()
            .filter(|slot| self.installed.is_edited(slot))
        {
            let problem = review::about(self.installed, slot, "was edited after it was judged");
            self.fail(
                slot,
                problem.help("run `cargo diversify sync` to judge the edit"),
            );
        }
    }

    /// Holds what the lock records to `--strict` and `--min-evidence`.
    pub fn weigh_records(&mut self) {
        let inventory = &self.installed.inventory;
        for slot in self.slots() {
            let Some(item) = inventory.item(&slot.item) else {
                continue;
            };
            let body = &self.plan.bodies[&slot];
            let verdict =
                standard::weigh_record(item, body, inventory.edition, &self.settings.gates);
            if let Err(rejection) = verdict {
                self.reject(&slot, &rejection);
            }
        }
    }

    /// Takes every body through the gates, then tests each variant as a whole.
    pub fn measure(&mut self) -> Result<()> {
        let installed = self.installed;
        let judge = Judge::open(installed, self.settings)?;
        let slots = self.slots();
        // An edit may have made a body a copy of one in a variant that another job checks.
        let is_rival = |other: &&Slot| {
            slots
                .iter()
                .any(|slot| slot.item == other.item && installed.is_edited(slot))
        };
        let judged: Vec<_> = self
            .plan
            .bodies
            .keys()
            .filter(|slot| slots.contains(slot) || is_rival(slot))
            .cloned()
            .collect();
        for (slot, finding) in review::review(&judge, &judged)? {
            if slots.contains(&slot) {
                self.record(&slot, finding)?;
            }
        }
        if !self.failures.is_empty() {
            return Ok(());
        }
        let assembly = Assembly::new(&judge);
        for variant in self.variants.clone() {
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
        Ok(())
    }

    fn record(&mut self, slot: &Slot, finding: Finding) -> Result<()> {
        let installed = self.installed;
        let (Some(item), Some(body)) = (
            installed.inventory.item(&slot.item),
            self.plan.bodies.get_mut(slot),
        ) else {
            return Ok(());
        };
        match finding {
            Finding::Sound(passed) => {
                passed.measurements.save(
                    installed,
                    Candidate {
                        item,
                        function: &body.function,
                    },
                )?;
                *body = passed.body(item, &body.author);
                if installed.is_edited(slot) {
                    body.author.origin = Origin::Edited;
                    let problem =
                        review::about(installed, slot, "was edited, and passes the gates");
                    self.warnings
                        .push(problem.help("run `cargo diversify sync` to record the edit"));
                }
            }
            Finding::Failed(rejection) => self.reject(slot, &rejection),
            Finding::Converged(reason) => {
                body.idle = Some(Idle::Converged);
                let problem = review::about(installed, slot, "has converged, and leaves the share")
                    .note(reason);
                self.warnings.push(
                    problem
                        .help("remove it with `cargo diversify remove --item`, and make another"),
                );
            }
            Finding::Unverified(reason) => {
                self.plan.bodies.remove(slot);
                let problem = review::about(
                    installed,
                    slot,
                    "could not be checked, and leaves the share",
                )
                .note(reason);
                self.warnings.push(
                    problem.help("check with the features and tests that it was accepted under"),
                );
            }
        }
        Ok(())
    }

    fn slots(&self) -> Vec<Slot> {
        self.plan
            .bodies
            .keys()
            .filter(|slot| self.variants.contains(&slot.variant))
            .cloned()
            .collect()
    }

    fn reject(&mut self, slot: &Slot, rejection: &Rejection) {
        let help = match self.installed.is_users(slot) {
            true => "mend or undo the edit, then run `cargo diversify sync`",
            false if rejection.kind != RejectionKind::Fault || rejection.gate == Gate::Source => {
                "mend it by hand, or take it out with `cargo diversify remove --item`"
            }
            false => "run `cargo diversify sync` to drop it, or mend it by hand",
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
