//! The main command and `sync`, on one package.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use camino::Utf8PathBuf;
use itertools::Itertools;

use super::assembly::Assembly;
use super::assignment::Assignment;
use super::drivers::DriverLog;
use super::fill::{Filling, Folder};
use super::history::History;
use super::judge::Judge;
use super::sync::{self, Synced, Upkeep};
use super::{
    Assessment, FillOptions, Forecast, JudgeOptions, Measured, held, inputs, measured, rejected,
    shipping,
};
use crate::domain::decision::{self, Standing};
use crate::domain::{Evidence, Finding, ItemId, Origin, Problem, Rejection, Slot, Variant};
use crate::items::Item;
use crate::layout::{InstalledPackage, Plan};
use crate::sources::model::Models;
use crate::store::{DropReason, Dropped, Kept, Store};
use crate::workspace::Changes;

const DEFAULT_VARIANTS: usize = 2;

pub struct Job<'a> {
    pub installed: &'a InstalledPackage<'a>,
    pub options: &'a JudgeOptions,
    pub fill: FillOptions,
    pub upkeep: &'a Upkeep,
    /// The items to find candidates for. With none, the job only syncs.
    pub items: Vec<&'a Item>,
    pub dry_run: bool,
}

pub struct Outcome<'a> {
    pub plan: Plan,
    /// The store as the job leaves it, whether it was written or not.
    pub store: Store,
    pub findings: BTreeSet<Finding>,
    pub candidates: Vec<Assessment<'a>>,
    pub unreached: BTreeSet<ItemId>,
    /// What was expected before the first request for a body.
    pub forecast: Option<Forecast<'a>>,
    /// What kept the job from writing, or from doing all that it was asked.
    pub problems: Vec<Problem>,
    /// The plan as files, whether they were written or not.
    pub files: Changes,
    pub changed: Vec<Utf8PathBuf>,
    pub rejected_dir: Option<Utf8PathBuf>,
    pub seconds: BTreeMap<&'static str, f64>,
}

#[derive(Default)]
struct Filled<'a> {
    candidates: Vec<Assessment<'a>>,
    unreached: BTreeSet<ItemId>,
    forecast: Option<Forecast<'a>>,
    restored: Vec<Dropped>,
}

impl<'a> Job<'a> {
    pub fn run(&self, mut models: Option<&mut Models>) -> Result<Outcome<'a>> {
        let installed = self.installed;
        let mut history = History::read(installed, self.options.policy, self.options.seed)?;
        history.store.take_back(installed, &self.upkeep.restore)?;
        let mut variants = self.variants(&history.store, models.as_deref());
        // A body that is restored brings its variant back with it.
        let dropped = history.store.dropped.iter().map(|it| &it.candidate);
        let restored = dropped.filter(|it| self.upkeep.restore.is_match(&it.item.0));
        variants.extend(restored.filter_map(|it| it.variants.first()));
        installed.ensure_names_are_free(&variants)?;
        let dirs = self.fill.folders.iter().filter(|_| !self.items.is_empty());
        let folders = dirs
            .map(|dir| Folder::read(dir, installed, &self.items))
            .try_collect()?;

        let judge = Judge::open(installed, self.options)?;
        if self.needs_comparison() {
            judge.require_comparison()?;
        }
        let mut synced = sync::sync(&judge, history, self.upkeep, models.as_deref_mut())?;
        let mut filled = Filled::default();
        if synced.blockers.is_empty() {
            filled = self.fill_gaps(&judge, &mut synced, &variants, folders, models)?;
        }
        if synced.blockers.is_empty() {
            inputs::catch_up(&judge, &mut synced, &mut filled.candidates)?;
            test_variants(&judge, &mut synced, &mut filled.candidates)?;
        }
        let Filled {
            mut candidates,
            unreached,
            forecast,
            restored,
        } = filled;
        let mut problems = Vec::new();
        let rejected_dir = if candidates.is_empty() {
            None
        } else {
            rejected::archive(installed, &candidates)?
        };
        let (mut files, mut changed) = Default::default();
        if synced.blockers.is_empty() {
            archive(installed, &mut synced, &variants, &candidates);
            let store = &mut synced.history.store;
            problems = held::account_for(restored, &candidates, store, judge.events);
            store.keep_references(&installed.inventory, &synced.plan);
            (files, changed) = self.file(&synced)?;
        } else {
            synced.plan = installed.plan.clone();
            (synced.plan.bodies)
                .retain(|slot, _| !installed.is_edited(slot) && !installed.is_stale(slot));
            (candidates.iter_mut()).for_each(|candidate| candidate.variant = None);
        }
        // A variant that ends up empty is reported, and gets no feature that would build the reference.
        if !self.items.is_empty() {
            synced.plan.variants.extend(variants);
        }
        let trials = candidates
            .iter()
            .chain(synced.assessments.values())
            .flat_map(|it| &it.measurements.trial);
        let findings = trials
            .flat_map(|it| &it.findings)
            .unique_by(|it| (&it.file, it.line));
        let findings = findings.cloned().collect();
        measured::save_findings(installed, &findings)?;
        Ok(Outcome {
            findings,
            plan: synced.plan,
            store: synced.history.store,
            problems: [synced.blockers, problems].concat(),
            seconds: judge.seconds(),
            candidates,
            unreached,
            forecast,
            files,
            changed,
            rejected_dir,
        })
    }

    /// What `run` would ask of the models, with each stale body as a gap. It writes and sends nothing.
    pub fn forecast(&self, models: &mut Models) -> Result<Option<Forecast<'a>>> {
        let installed = self.installed;
        let mut history = History::read(installed, self.options.policy, self.options.seed)?;
        let variants = self.variants(&history.store, Some(models));
        let judge = Judge::open(installed, self.options)?;
        if self.needs_comparison() {
            judge.require_comparison()?;
        }
        history.carry_over();
        history.drivers = DriverLog::load(&judge, &history.store)?;
        let mut plan = installed.plan.clone();
        plan.bodies.retain(|slot, _| !history.is_outdated(slot));
        let assignment = self.assignment(plan, &variants);
        let items = self.items.clone();
        Filling::new(&judge, Some(models), &mut history, assignment, items).forecast(0, &self.fill)
    }

    /// It warns where they are too few for the cluster.
    fn variants(&self, store: &Store, models: Option<&Models>) -> BTreeSet<Variant> {
        let (existing, cluster) = (&self.installed.plan.variants, self.fill.cluster);
        if self.items.is_empty() {
            // All the candidates of the first run may have been held.
            let held = store.candidates().flat_map(|it| it.variants.clone());
            return if existing.is_empty() {
                held.collect()
            } else {
                existing.clone()
            };
        }
        let has_source = models.is_some_and(|it| it.count() > 0)
            || !self.fill.folders.is_empty()
            || self.fill.rules
            || (models.is_none() && self.has_only_rules());
        // A new variant that nothing fills would only fail the run.
        let needed = cluster.variants_needed().filter(|_| has_source);
        let variants = variants_to_fill(existing, self.fill.variants, needed);
        if let Some(problem) = cluster.warning((existing | &variants).len()) {
            self.installed.workspace.events.warning(&problem);
        }
        variants
    }

    fn assignment(&self, plan: Plan, variants: &BTreeSet<Variant>) -> Assignment<'a> {
        Assignment {
            plan,
            variants: variants.iter().copied().collect(),
            assessments: BTreeMap::new(),
            lines_left: self.fill.max_lines.unwrap_or(usize::MAX),
        }
    }

    fn needs_comparison(&self) -> bool {
        let policy = self.options.policy;
        let mut bodies = self.installed.plan.bodies.values();
        policy.least_evidence(Standing::New) == Evidence::Compared
            && (!self.items.is_empty()
                || self.upkeep.port
                || bodies.any(|it| it.evidence == Evidence::Compared))
    }

    fn fill_gaps(
        &self,
        judge: &Judge<'a>,
        synced: &mut Synced<'a>,
        variants: &BTreeSet<Variant>,
        folders: Vec<Folder<'a>>,
        models: Option<&mut Models>,
    ) -> Result<Filled<'a>> {
        let names_a_source = models.is_some() || !folders.is_empty();
        let assignment = Assignment {
            assessments: synced.assessments.clone(),
            ..self.assignment(synced.plan.clone(), variants)
        };
        let (history, items) = (&mut synced.history, self.items.clone());
        let mut filling = Filling::new(judge, models, history, assignment, items);
        let mut forecast = None;
        let restored = filling.restore(&self.upkeep.restore)?;
        let selected = BTreeSet::from_iter(self.items.iter().map(|item| &item.id));
        filling.take_held(|item| selected.is_empty() || selected.contains(&item.id))?;
        if self.upkeep.port {
            filling.port()?;
        }
        if !self.items.is_empty() {
            let uses_rules = self.fill.rules || (!names_a_source && self.defaults_to_rules());
            let folder_count = folders.len();
            judge.subject()?;
            filling.take_folders(folders)?;
            forecast = filling.ask_authors(folder_count, &self.fill)?;
            if uses_rules {
                filling.apply_rules()?;
            }
        }
        let has_new_drivers = filling.history.drivers.has_new;
        if has_new_drivers {
            filling.judge_again()?;
        }
        let Filling {
            mut assignment,
            mut candidates,
            mut from_store,
            unreached,
            history,
            ..
        } = filling;
        let offered = BTreeSet::from_iter(candidates.iter().map(|it| it.kept(&[]).id()));
        from_store.retain(|it| !offered.contains(&it.kept(&[]).id()));
        candidates.append(&mut from_store);
        // A later round may have shown that an earlier round's candidate has the reference's bug,
        // and a later driver that it has one of its own.
        let is_doubted = |it: &&mut Assessment| {
            history.blames(it.item) || (it.variant.is_some() && !it.decision().is_accepted())
        };
        for candidate in candidates.iter_mut().filter(is_doubted) {
            let slot = candidate
                .variant
                .map(|variant| Slot::new(&candidate.item.id, variant));
            if let Some(slot) =
                slot.filter(|it| assignment.plan.function(it) != synced.plan.function(it))
            {
                assignment.plan.bodies.remove(&slot);
                assignment.assessments.remove(&slot);
                (assignment.plan.bodies).extend(synced.plan.bodies.remove_entry(&slot));
                (assignment.assessments).extend(synced.assessments.remove_entry(&slot));
                candidate.variant = None;
            }
            candidate.measurements.reference_is_blamed =
                candidate.variant.is_none() && history.blames(candidate.item);
        }
        (synced.plan, synced.assessments) = (assignment.plan, assignment.assessments);
        if has_new_drivers {
            synced.judge_again(judge)?;
            let is_filed = |it: &Assessment, variant| {
                synced
                    .plan
                    .bodies
                    .contains_key(&Slot::new(&it.item.id, variant))
            };
            for candidate in &mut candidates {
                candidate.variant = candidate.variant.filter(|it| is_filed(candidate, *it));
            }
        }
        Ok(Filled {
            candidates,
            unreached,
            forecast,
            restored,
        })
    }

    fn has_only_rules(&self) -> bool {
        let mut bodies = self.installed.plan.bodies.values();
        bodies.all(|body| body.author.origin == Origin::Rules)
    }

    /// Says what a run that names no source does.
    fn defaults_to_rules(&self) -> bool {
        let has_only_rules = self.has_only_rules();
        self.installed.workspace.events.note(if has_only_rules {
            "using the built-in rules, which keep every logic bug; name a model with `--model openai:NAME`"
        } else {
            "no source is named, so no gap is filled; pass `--model`, `--from`, `--command` or `--rules`"
        });
        has_only_rules
    }

    /// The one write to the user's tree.
    fn file(&self, synced: &Synced) -> Result<(Changes, Vec<Utf8PathBuf>)> {
        let installed = self.installed;
        let (rendered, stored) = (
            installed.render(&synced.plan)?,
            synced.history.store.changes()?,
        );
        let changed = if self.dry_run {
            Vec::new()
        } else {
            installed.write(&rendered, &stored)?
        };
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
        Ok((rendered.files, changed))
    }
}

/// `asked` is `--variants`, and `needed` is how many the cluster needs.
fn variants_to_fill(
    existing: &BTreeSet<Variant>,
    asked: Option<usize>,
    needed: Option<usize>,
) -> BTreeSet<Variant> {
    // One too few protects nothing, so none is paid for where there cannot be enough.
    match (asked, needed.filter(|it| *it <= Variant::MOST.into())) {
        (Some(count), _) => Variant::all().take(count).collect(),
        (None, Some(needed)) => {
            let new = Variant::all().filter(|it| !existing.contains(it));
            let count = needed.max(1).saturating_sub(existing.len());
            existing.iter().copied().chain(new.take(count)).collect()
        }
        _ if existing.is_empty() => Variant::all().take(DEFAULT_VARIANTS).collect(),
        _ => existing.clone(),
    }
}

/// Puts into the store whatever is to be kept and is in no variant.
fn archive(
    installed: &InstalledPackage,
    synced: &mut Synced,
    variants: &BTreeSet<Variant>,
    candidates: &[Assessment],
) {
    let (history, plan) = (&mut synced.history, &synced.plan);
    for candidate in candidates {
        let is_empty = |variant: &Variant| {
            plan.function(&Slot::new(&candidate.item.id, *variant))
                .is_none()
        };
        history.note_waiting(
            candidate,
            &Vec::from_iter(variants.iter().copied().filter(is_empty)),
        );
    }
    let store = &mut history.store;
    for slot in installed
        .plan
        .bodies
        .keys()
        .filter(|slot| !installed.is_kept_by(plan, slot))
    {
        if let Some(kept) = Kept::of_body(installed, slot).filter(|it| !store.has(it)) {
            store.drop_body(kept, DropReason::Replaced, String::new());
        }
    }
    for orphan in installed.orphans() {
        store.drop_body(Kept::of_orphan(orphan), DropReason::Orphaned, String::new());
    }
}

/// Tests and compares each variant as a whole, and takes out the bodies that fail there.
fn test_variants(judge: &Judge, synced: &mut Synced, candidates: &mut [Assessment]) -> Result<()> {
    let installed = judge.installed;
    let assembly = Assembly::new(judge);
    let filled = |plan: &Plan| BTreeSet::from_iter(plan.bodies.keys().map(|slot| slot.variant));
    synced.plan.variants.extend(filled(&synced.plan));
    loop {
        for variant in synced.plan.variants.clone() {
            let assembled = assembly.assemble(&synced.plan, variant)?;
            for (item, rejection) in &assembled.rejected {
                take_out(
                    installed,
                    synced,
                    candidates,
                    &Slot::new(item, variant),
                    rejection,
                );
            }
            assembled.unused.apply(&mut synced.plan, variant);
        }
        let (plan, variants) = (&synced.plan, &synced.plan.variants);
        let shipping = shipping::compare(judge, plan, &synced.assessments, variants)?;
        for (slot, rejection) in &shipping.rejected {
            take_out(installed, synced, candidates, slot, rejection);
        }
        // What is left is another variant, unless the user must decide first.
        if shipping.rejected.is_empty() || !synced.blockers.is_empty() {
            (shipping.warnings.iter()).for_each(|it| judge.events.warning(it));
            break;
        }
    }
    synced.plan.variants = &filled(&synced.plan) | &installed.plan.variants;
    if !synced.plan.bodies.is_empty() {
        let selections = judge.selections()?;
        // A body that these tests do not run was not judged under these features.
        let judged =
            synced.plan.bodies.iter_mut().filter(|(slot, body)| {
                synced.assessments.contains_key(slot) || body.idle.is_some()
            });
        for (_, body) in judged {
            body.features = body
                .features
                .iter()
                .chain(&selections)
                .sorted()
                .dedup()
                .cloned()
                .collect();
        }
    }
    Ok(())
}

fn take_out(
    installed: &InstalledPackage,
    synced: &mut Synced,
    candidates: &mut [Assessment],
    slot: &Slot,
    rejection: &Rejection,
) {
    if installed.is_kept_by(&synced.plan, slot) {
        synced.drop_failed(slot, rejection);
    } else {
        synced.plan.bodies.remove(slot);
    }
    let is_there =
        |it: &&mut Assessment| it.variant == Some(slot.variant) && it.item.id == slot.item;
    for candidate in candidates.iter_mut().filter(is_there) {
        candidate.variant = None;
        candidate.measurements.variant_fault = Some(rejection.clone());
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::share::Cluster;

    #[test]
    fn a_run_makes_the_variants_that_its_cluster_needs_unless_told_otherwise() {
        let made = |existing: &[usize], asked, replicas, faults| {
            let existing = Variant::all().filter(|it| existing.contains(&it.index()));
            let needed = Cluster { replicas, faults }.variants_needed();
            let variants = variants_to_fill(&existing.collect(), asked, needed);
            variants.iter().map(|it| it.index()).collect_vec()
        };
        assert_eq!(made(&[], None, None, None), [0, 1]);
        assert_eq!(made(&[2], None, None, Some(2)), [2]);
        assert_eq!(made(&[], None, Some(4), None), [0, 1, 2]);
        assert_eq!(made(&[], None, Some(7), Some(2)), [0, 1, 2]);
        assert_eq!(made(&[], None, Some(5), Some(2)), [0, 1]);
        assert_eq!(made(&[], None, Some(1), None), [0]);
        assert_eq!(made(&[1, 4], None, Some(4), None), [0, 1, 4]);
        assert_eq!(made(&[0, 1, 2], None, Some(3), None), [0, 1, 2]);
        assert_eq!(made(&[], Some(2), Some(4), None), [0, 1]);
        assert_eq!(made(&[], None, Some(9), None).len(), 8);
        assert_eq!(made(&[], None, Some(10), None), [0, 1]);
    }
}
