//! Fills the gaps of the variants from each kind of source, in batched rounds.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use camino::Utf8PathBuf;
use itertools::Itertools;

use super::Assessment;
use super::arbitration::Arbitration;
use super::assignment::Assignment;
use super::driving::Driving;
use super::history::History;
use super::judge::Judge;
use crate::domain::decision::Standing;
use crate::domain::{Attempt, Gate, ItemId, Origin, wording};
use crate::items::Item;
use crate::layout::InstalledPackage;
use crate::rules;
use crate::sources::model::Models;
use crate::sources::{Proposal, folder};

/// The candidates of one `--from` folder.
pub struct Folder<'a> {
    name: String,
    proposals: Vec<Proposal<'a>>,
}

pub struct Filling<'a, 'j> {
    pub judge: &'j Judge<'a>,
    pub models: Option<&'j mut Models>,
    pub history: &'j mut History<'a>,
    pub assignment: Assignment<'a>,
    /// The selected items that can be replaced.
    pub items: Vec<&'a Item>,
    /// Every candidate that a source has offered so far.
    pub candidates: Vec<Assessment<'a>>,
    /// The candidates that the store has offered again.
    pub from_store: Vec<Assessment<'a>>,
    pub unreached: BTreeSet<ItemId>,
}

impl<'a> Folder<'a> {
    /// `dir` mirrors the package, or the workspace around it.
    pub fn read(
        dir: &Utf8PathBuf,
        installed: &'a InstalledPackage,
        items: &[&Item],
    ) -> Result<Self> {
        let nested = dir.join(&installed.package.dir);
        let mirror = if nested.is_dir() { &nested } else { dir };
        let mut proposals = folder::read(
            mirror,
            installed.workspace,
            installed.package,
            &installed.inventory,
        )?;
        let selected = BTreeSet::from_iter(items.iter().map(|item| &item.id));
        proposals.retain(|proposal| selected.contains(&proposal.item.id));
        installed.workspace.events.status(
            "Read",
            format!(
                "{} from {dir}",
                wording::count(proposals.len(), "candidate")
            ),
        );
        Ok(Self {
            name: dir.to_string(),
            proposals,
        })
    }
}

impl<'a, 'j> Filling<'a, 'j> {
    pub fn new(
        judge: &'j Judge<'a>,
        models: Option<&'j mut Models>,
        history: &'j mut History<'a>,
        assignment: Assignment<'a>,
        items: Vec<&'a Item>,
    ) -> Self {
        Self {
            judge,
            models,
            history,
            assignment,
            items,
            candidates: Vec::new(),
            from_store: Vec::new(),
            unreached: BTreeSet::new(),
        }
    }

    pub fn take_folders(&mut self, folders: Vec<Folder<'a>>) -> Result<()> {
        let names: Vec<_> = folders.iter().map(|folder| folder.name.clone()).collect();
        let (sources, proposals): (Vec<_>, Vec<_>) = folders
            .into_iter()
            .flat_map(|folder| std::iter::repeat(folder.name).zip(folder.proposals))
            .unzip();
        let mut batch = self.assess(proposals)?;
        for (candidate, source) in batch.iter_mut().zip(sources) {
            candidate.source = source;
        }
        self.assignment.assign_by_source(&mut batch, &names);
        self.candidates.extend(batch);
        Ok(())
    }

    pub fn apply_rules(&mut self) -> Result<()> {
        let inventory = &self.judge.installed.inventory;
        let mut items = self.items.clone();
        items.sort_by_key(|item| Reverse(item.code_lines));
        let mut lines = BTreeMap::new();
        for slot in self.assignment.plan.bodies.keys() {
            *lines.entry(slot.variant).or_default() +=
                inventory.item(&slot.item).map_or(0, |item| item.code_lines);
        }
        let mut histories = BTreeMap::<&ItemId, Vec<Attempt>>::new();
        // Asking for every variant makes a second run propose what the first has judged.
        let (variants, seed) = (self.assignment.variants.len(), self.judge.options.seed);
        let request = rules::Request::new(inventory, variants, self.least_distance(), seed);
        // The second round only drops rules whose output did not compile.
        for _ in 0..2 {
            let mut proposals = Vec::new();
            for &item in &items {
                let has_gap = !self.assignment.gaps(item, Origin::Rules).is_empty();
                if has_gap
                    && !self.history.blames(item)
                    && item.code_lines <= self.assignment.lines_left
                    && !self.unreached.contains(&item.id)
                {
                    let history = histories.entry(&item.id).or_default();
                    proposals.extend(
                        self.judge
                            .timed("rules", || rules::propose(&request, item, history)),
                    );
                }
            }
            if proposals.is_empty() {
                if self.candidates.is_empty()
                    && self.from_store.is_empty()
                    && self.assignment.plan.bodies.is_empty()
                {
                    self.judge
                        .events
                        .note("the rules found nothing to rewrite in these items");
                }
                break;
            }
            let mut batch = self.assess(proposals)?;
            for of_item in batch.chunk_by_mut(|one, other| one.item.id == other.item.id) {
                self.assignment.assign_evenly(of_item, &mut lines);
                histories
                    .entry(&of_item[0].item.id)
                    .or_default()
                    .extend(of_item.iter().map(Assessment::attempt));
            }
            self.candidates.extend(batch);
        }
        Ok(())
    }

    /// Takes `proposals` through the gates, and what differs from the reference to the arbiter.
    pub fn assess(&mut self, proposals: Vec<Proposal<'a>>) -> Result<Vec<Assessment<'a>>> {
        let (judge, history) = (self.judge, &mut *self.history);
        let begin = |proposal| history.begin(proposal, Standing::New);
        let mut batch = judge.timed("static", || {
            Vec::from_iter(proposals.into_iter().map(begin))
        });
        judge.measure(&mut batch)?;
        if let Some(mut driving) = Driving::new(judge, history, self.models.as_deref_mut()) {
            driving.complete(&mut batch, |it| {
                let origin = it.author.origin;
                origin != Origin::Rules
                    && it.item.code_lines <= self.assignment.lines_left
                    && !self.assignment.gaps(it.item, origin).is_empty()
            })?;
        }
        self.arbitrate(&mut batch)?;
        Ok(batch)
    }

    /// Measures with all the drivers of this run what was accepted or held before the last of them.
    pub fn judge_again(&mut self) -> Result<()> {
        let lists = [&mut self.candidates, &mut self.from_store].map(std::mem::take);
        let count = lists[0].len();
        let mut all = lists.concat();
        let is_due = |it: &Assessment| it.decision().is_accepted() || it.decision().is_waiting();
        let places = Vec::from_iter(all.iter().positions(is_due));
        let mut batch = Vec::from_iter(places.iter().map(|&place| all[place].clone()));
        for candidate in &mut batch {
            candidate.forget_runs();
            self.history.inform(candidate);
        }
        self.judge.measure(&mut batch)?;
        self.arbitrate(&mut batch)?;
        for (place, mut candidate) in places.into_iter().zip(batch) {
            self.assignment.renew(&mut candidate);
            all[place] = candidate;
        }
        self.from_store = all.split_off(count);
        self.candidates = all;
        Ok(())
    }

    fn arbitrate(&mut self, batch: &mut [Assessment<'a>]) -> Result<()> {
        let (judge, history) = (self.judge, &mut *self.history);
        for candidate in &*batch {
            history.note_dispute(
                candidate,
                &self
                    .assignment
                    .gaps(candidate.item, candidate.author.origin),
            );
        }
        Arbitration {
            judge,
            history,
            batch,
        }
        .run(self.models.as_deref_mut())?;
        for candidate in &mut *batch {
            candidate.measurements.reference_is_blamed = history.blames(candidate.item);
            if (candidate.measurements.trial.as_ref()).is_some_and(|it| it.drivers.is_some()) {
                self.unreached.remove(&candidate.item.id);
            }
        }
        let is_unreached = |it: &&Assessment| {
            it.decision()
                .objection()
                .is_some_and(|it| it.gate == Gate::Reach)
        };
        (self.unreached).extend(
            batch
                .iter()
                .filter(is_unreached)
                .map(|it| it.item.id.clone()),
        );
        Ok(())
    }

    pub fn least_distance(&self) -> f64 {
        self.judge.options.policy.least_distance(Standing::New)
    }
}
