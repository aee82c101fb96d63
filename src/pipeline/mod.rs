//! The order of the work: sync what is installed, fill the gaps, test each whole variant, write.

mod assembly;
pub mod audit;
mod cache;
mod deal;
mod fill;
mod judge;
mod judged;
mod rejected;
mod review;
mod standard;
mod sync;

use std::collections::BTreeSet;

use anyhow::Result;
use regex::RegexSet;

use self::assembly::Assembly;
use self::deal::Table;
use self::fill::{Filling, Folder};
use self::judge::Judge;
pub use self::judged::Judged;
use self::sync::Synced;
use crate::domain::{Origin, Problem, Slot, Variant};
use crate::gates::recursion;
use crate::items::{Candidate, Item};
use crate::layout::{InstalledPackage, Plan};
use crate::report::outcome::Outcome;
use crate::settings::Settings;
use crate::sources::model::Models;
use crate::ui;

const DEFAULT_VARIANTS: usize = 2;

/// The work on one package.
pub struct Job<'a> {
    pub installed: &'a InstalledPackage<'a>,
    pub settings: &'a Settings,
    /// The items whose stale bodies the user vouches for.
    pub keep: &'a RegexSet,
    /// The items to find candidates for. With none, the job only syncs.
    pub items: Vec<&'a Item>,
    pub dry_run: bool,
}

impl<'a> Job<'a> {
    pub fn run(&self, models: Option<&mut Models>) -> Result<Outcome> {
        let installed = self.installed;
        let variants = self.variants();
        installed.ensure_names_are_free(&variants)?;
        let dirs = self
            .settings
            .sources
            .from
            .iter()
            .filter(|_| !self.items.is_empty());
        let folders = dirs
            .map(|dir| Folder::read(dir, installed, &self.items))
            .collect::<Result<_>>()?;

        let judge = Judge::open(installed, self.settings)?;
        let mut outcome = Outcome::new(installed);
        let mut synced = sync::sync(&judge, self.keep)?;
        let mut judged = Vec::new();
        if synced.blockers.is_empty() && !self.items.is_empty() {
            let filling = self.fill(&judge, synced, &variants, folders, models)?;
            outcome.note_unreached(installed, &filling.unreached);
            synced = Synced {
                plan: filling.table.plan,
                passed: filling.table.passed,
                blockers: Vec::new(),
            };
            judged = filling.judged;
        }
        if synced.blockers.is_empty() {
            assemble(&judge, &mut synced, &mut judged)?;
        }
        if !judged.is_empty() {
            outcome.rejected_dir = rejected::archive(installed, &judged)?;
        }
        if synced.blockers.is_empty() {
            self.file(&synced, &mut outcome)?;
            warn_of_recursion(installed, &synced.plan);
        } else {
            synced.plan = installed.plan.clone();
            (synced.plan.bodies)
                .retain(|slot, _| !installed.is_edited(slot) && !installed.is_stale(slot));
            judged
                .iter_mut()
                .for_each(|candidate| candidate.variant = None);
        }
        // A variant that ends up empty is reported, and gets no feature that would build the reference.
        synced.plan.variants.extend(variants);
        outcome.conclude(installed, &synced.plan, &judged, judge.seconds());
        outcome.problems = synced.blockers;
        Ok(outcome)
    }

    fn variants(&self) -> BTreeSet<Variant> {
        let existing = &self.installed.plan.variants;
        match self.settings.sources.variants {
            _ if self.items.is_empty() => existing.clone(),
            Some(count) => Variant::all().take(count).collect(),
            None if existing.is_empty() => Variant::all().take(DEFAULT_VARIANTS).collect(),
            None => existing.clone(),
        }
    }

    fn fill<'j>(
        &self,
        judge: &'j Judge<'a>,
        synced: Synced,
        variants: &BTreeSet<Variant>,
        folders: Vec<Folder<'a>>,
        models: Option<&mut Models>,
    ) -> Result<Filling<'a, 'j>> {
        let table = Table {
            plan: synced.plan,
            variants: variants.iter().copied().collect(),
            passed: synced.passed,
            lines_left: self.settings.sources.max_lines.unwrap_or(usize::MAX),
            least_distance: self.settings.gates.least_distance(),
            edition: self.installed.inventory.edition,
        };
        let mut filling = Filling {
            judge,
            table,
            items: self.items.clone(),
            judged: Vec::new(),
            unreached: BTreeSet::new(),
        };
        let folder_count = folders.len();
        let uses_rules = self.uses_rules(folder_count > 0 || models.is_some());
        judge.subject()?;
        filling.take_folders(folders)?;
        if let Some(models) = models {
            filling.ask_models(models, folder_count)?;
        }
        if uses_rules {
            filling.apply_rules()?;
        }
        Ok(filling)
    }

    fn uses_rules(&self, names_a_source: bool) -> bool {
        if names_a_source || self.settings.sources.rules {
            return self.settings.sources.rules;
        }
        let only_rules = self
            .installed
            .plan
            .bodies
            .values()
            .all(|body| body.author.origin == Origin::Rules);
        ui::note(match only_rules {
            true => {
                "using the built-in rules, which keep every logic bug; name a model with `--model openai:NAME`"
            }
            false => {
                "no source is named, so no gap is filled; pass `--model`, `--from`, `--command` or `--rules`"
            }
        });
        only_rules
    }

    /// The one write to the user's tree.
    fn file(&self, synced: &Synced, outcome: &mut Outcome) -> Result<()> {
        let installed = self.installed;
        let rendered = installed.render(&synced.plan)?;
        outcome.note_replica(installed, &rendered.files);
        if self.dry_run {
            outcome.note_patch(installed, &rendered.files);
        } else {
            outcome.changed = installed.write(&rendered)?;
        }
        for (slot, passed) in &synced.passed {
            if let Some(item) = installed.inventory.item(&slot.item) {
                passed.measurements.save(
                    installed,
                    Candidate {
                        item,
                        function: &passed.function,
                    },
                )?;
            }
        }
        Ok(())
    }
}

/// Tests each variant as a whole, and takes out the bodies that fail there.
fn assemble(judge: &Judge, synced: &mut Synced, judged: &mut [Judged]) -> Result<()> {
    let installed = judge.installed;
    let assembly = Assembly::new(judge);
    let filled = |plan: &Plan| -> BTreeSet<Variant> {
        plan.bodies.keys().map(|slot| slot.variant).collect()
    };
    synced.plan.variants.extend(filled(&synced.plan));
    for variant in synced.plan.variants.clone() {
        let assembled = assembly.assemble(&synced.plan, variant)?;
        for (item, rejection) in &assembled.rejected {
            let slot = Slot::new(item, variant);
            if installed.is_kept_by(&synced.plan, &slot) {
                synced.drop_failed(installed, &slot, rejection);
            } else {
                synced.plan.bodies.remove(&slot);
            }
            for candidate in judged.iter_mut().filter(|candidate| {
                candidate.item.id == *item && candidate.variant == Some(variant)
            }) {
                candidate.variant = None;
                candidate.verdict = Err(rejection.clone());
            }
        }
        assembled.unused.apply(&mut synced.plan, variant);
    }
    synced.plan.variants = &filled(&synced.plan) | &installed.plan.variants;
    Ok(())
}

/// Once for each body, in the run that files it.
fn warn_of_recursion(installed: &InstalledPackage, plan: &Plan) {
    for (slot, body) in &plan.bodies {
        let function = &body.function;
        if !installed.is_untouched(plan, slot)
            && let Some(item) = installed.inventory.item(&slot.item)
            && recursion::is_new(Candidate { item, function }, installed.inventory.edition)
        {
            let message = format!(
                "{} of `{}` needs a look: {}",
                slot.variant,
                slot.item,
                recursion::REASON
            );
            let help = "make sure that its depth is bounded, or take it out with `cargo diversify remove --item`; `--strict` rejects such bodies";
            ui::warning(&Problem::new(message).help(help));
        }
    }
}
