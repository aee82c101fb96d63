//! The main command and `sync`, on one package.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use camino::Utf8PathBuf;
use regex::RegexSet;

use super::assembly::Assembly;
use super::assignment::Assignment;
use super::fill::{Filling, Folder};
use super::judge::Judge;
use super::sync::{self, Synced};
use super::{Assessment, FillOptions, JudgeOptions, Measured, rejected};
use crate::domain::{ItemId, Origin, Problem, Slot, Variant, decision};
use crate::items::Item;
use crate::layout::{InstalledPackage, Plan};
use crate::sources::model::Models;
use crate::workspace::Changes;

const DEFAULT_VARIANTS: usize = 2;

pub struct Job<'a> {
    pub installed: &'a InstalledPackage<'a>,
    pub options: &'a JudgeOptions,
    pub fill: FillOptions,
    /// The items whose stale bodies the user vouches for.
    pub keep: &'a RegexSet,
    /// The items to find candidates for. With none, the job only syncs.
    pub items: Vec<&'a Item>,
    pub dry_run: bool,
}

#[derive(Default)]
pub struct Outcome<'a> {
    pub plan: Plan,
    pub candidates: Vec<Assessment<'a>>,
    pub unreached: BTreeSet<ItemId>,
    /// What kept the job from writing.
    pub blockers: Vec<Problem>,
    /// The plan as files, whether they were written or not.
    pub files: Changes,
    pub changed: Vec<Utf8PathBuf>,
    pub rejected_dir: Option<Utf8PathBuf>,
    pub seconds: BTreeMap<&'static str, f64>,
}

impl<'a> Job<'a> {
    pub fn run(&self, models: Option<&mut Models>) -> Result<Outcome<'a>> {
        let (installed, variants) = (self.installed, self.variants());
        installed.ensure_names_are_free(&variants)?;
        let dirs = self.fill.folders.iter().filter(|_| !self.items.is_empty());
        let folders = dirs
            .map(|dir| Folder::read(dir, installed, &self.items))
            .collect::<Result<_>>()?;

        let judge = Judge::open(installed, self.options)?;
        let mut outcome = Outcome::default();
        let mut synced = sync::sync(&judge, self.keep)?;
        if synced.blockers.is_empty() && !self.items.is_empty() {
            let assignment = Assignment {
                plan: synced.plan,
                variants: variants.iter().copied().collect(),
                assessments: synced.assessments,
                lines_left: self.fill.max_lines.unwrap_or(usize::MAX),
            };
            let filling = self.fill_gaps(&judge, assignment, folders, models)?;
            (synced.plan, synced.assessments) =
                (filling.assignment.plan, filling.assignment.assessments);
            (outcome.candidates, outcome.unreached) = (filling.candidates, filling.unreached);
        }
        if synced.blockers.is_empty() {
            test_variants(&judge, &mut synced, &mut outcome.candidates)?;
        }
        if !outcome.candidates.is_empty() {
            outcome.rejected_dir = rejected::archive(installed, &outcome.candidates)?;
        }
        if synced.blockers.is_empty() {
            self.file(&synced, &mut outcome)?;
        } else {
            synced.plan = installed.plan.clone();
            (synced.plan.bodies)
                .retain(|slot, _| !installed.is_edited(slot) && !installed.is_stale(slot));
            (outcome.candidates.iter_mut()).for_each(|candidate| candidate.variant = None);
        }
        // A variant that ends up empty is reported, and gets no feature that would build the reference.
        synced.plan.variants.extend(variants);
        Ok(Outcome {
            plan: synced.plan,
            blockers: synced.blockers,
            seconds: judge.seconds(),
            ..outcome
        })
    }

    fn variants(&self) -> BTreeSet<Variant> {
        let existing = &self.installed.plan.variants;
        match self.fill.variants {
            _ if self.items.is_empty() => existing.clone(),
            Some(count) => Variant::all().take(count).collect(),
            None if existing.is_empty() => Variant::all().take(DEFAULT_VARIANTS).collect(),
            None => existing.clone(),
        }
    }

    fn fill_gaps<'j>(
        &self,
        judge: &'j Judge<'a>,
        assignment: Assignment<'a>,
        folders: Vec<Folder<'a>>,
        models: Option<&mut Models>,
    ) -> Result<Filling<'a, 'j>> {
        let mut filling = Filling {
            judge,
            assignment,
            items: self.items.clone(),
            candidates: Vec::new(),
            unreached: BTreeSet::new(),
        };
        let folder_count = folders.len();
        let models = models.filter(|models| models.count() > 0);
        let uses_rules =
            self.fill.rules || (folder_count == 0 && models.is_none() && self.defaults_to_rules());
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

    /// Says what a run that names no source does.
    fn defaults_to_rules(&self) -> bool {
        let mut bodies = self.installed.plan.bodies.values();
        let has_only_rules = bodies.all(|body| body.author.origin == Origin::Rules);
        self.installed.workspace.events.note(if has_only_rules {
            "using the built-in rules, which keep every logic bug; name a model with `--model openai:NAME`"
        } else {
            "no source is named, so no gap is filled; pass `--model`, `--from`, `--command` or `--rules`"
        });
        has_only_rules
    }

    /// The one write to the user's tree.
    fn file(&self, synced: &Synced, outcome: &mut Outcome) -> Result<()> {
        let installed = self.installed;
        let rendered = installed.render(&synced.plan)?;
        if !self.dry_run {
            outcome.changed = installed.write(&rendered)?;
        }
        outcome.files = rendered.files;
        for (slot, assessment) in &synced.assessments {
            Measured::save(installed, assessment)?;
            let is_new = synced.plan.bodies.contains_key(slot)
                && !installed.is_untouched(&synced.plan, slot);
            if is_new && assessment.measurements.adds_recursion {
                let message = format!(
                    "{} of `{}` needs a look: {}",
                    slot.variant,
                    slot.item,
                    decision::RECURSION
                );
                let help = "make sure that its depth is bounded, or take it out with `cargo diversify remove --item`; `--strict` rejects such bodies";
                (installed.workspace.events).warning(&Problem::new(message).help(help));
            }
        }
        Ok(())
    }
}

/// Tests each variant as a whole, and takes out the bodies that fail there.
fn test_variants(judge: &Judge, synced: &mut Synced, candidates: &mut [Assessment]) -> Result<()> {
    let installed = judge.installed;
    let assembly = Assembly::new(judge);
    let filled = |plan: &Plan| BTreeSet::from_iter(plan.bodies.keys().map(|slot| slot.variant));
    synced.plan.variants.extend(filled(&synced.plan));
    for variant in synced.plan.variants.clone() {
        let assembled = assembly.assemble(&synced.plan, variant)?;
        for (item, rejection) in &assembled.rejected {
            let slot = Slot::new(item, variant);
            if installed.is_kept_by(&synced.plan, &slot) {
                synced.drop_failed(&slot, rejection);
            } else {
                synced.plan.bodies.remove(&slot);
            }
            let is_it = |it: &&mut Assessment| it.item.id == *item && it.variant == Some(variant);
            for candidate in candidates.iter_mut().filter(is_it) {
                candidate.variant = None;
                candidate.measurements.variant_fault = Some(rejection.clone());
            }
        }
        assembled.unused.apply(&mut synced.plan, variant);
    }
    synced.plan.variants = &filled(&synced.plan) | &installed.plan.variants;
    Ok(())
}
