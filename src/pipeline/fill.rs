//! Fills the gaps of the variants from each kind of source, in batched rounds.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use camino::Utf8PathBuf;

use super::Assessment;
use super::assignment::Assignment;
use super::judge::Judge;
use crate::domain::decision::Standing;
use crate::domain::{Attempt, Gate, ItemId, Origin, Slot, wording};
use crate::items::Item;
use crate::layout::InstalledPackage;
use crate::rules;
use crate::sources::model::{self, Models, Request};
use crate::sources::{Proposal, folder};

/// The candidates of one `--from` folder.
pub struct Folder<'a> {
    name: String,
    proposals: Vec<Proposal<'a>>,
}

pub struct Filling<'a, 'j> {
    pub judge: &'j Judge<'a>,
    pub assignment: Assignment<'a>,
    /// The selected items that can be replaced.
    pub items: Vec<&'a Item>,
    /// Every candidate so far.
    pub candidates: Vec<Assessment<'a>>,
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
        proposals.retain(|proposal| items.iter().any(|item| item.id == proposal.item.id));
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

impl<'a> Filling<'a, '_> {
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

    /// `folders` is how many sources were given to the variants before the models.
    pub fn ask_models(&mut self, models: &mut Models, folders: usize) -> Result<()> {
        let installed = self.judge.installed;
        let mut items = self.items.clone();
        items.retain(|item| !model::too_trivial(item, &installed.inventory));
        if items
            .iter()
            .all(|item| self.assignment.gaps(item, Origin::Model).is_empty())
        {
            return Ok(());
        }
        self.judge.lab.require_confinement()?;
        let reached = self.judge.reached(&self.items)?;
        let unreached = self.items.iter().filter(|item| !reached.contains(&item.id));
        self.unreached.extend(unreached.map(|item| item.id.clone()));
        items.retain(|item| reached.contains(&item.id));
        items.sort_by_key(|item| Reverse(item.code_lines));

        let mut histories = BTreeMap::<Slot, Vec<Attempt>>::new();
        let mut abandoned = BTreeSet::new();
        for round in 1..=models.attempts() {
            // A gap that its own model could not fill gets its last attempt from the next one.
            let turn = usize::from(round > 1 && round == models.attempts() && models.count() > 1);
            let mut lines_left = self.assignment.lines_left;
            let mut requests = Vec::new();
            for &item in &items {
                for variant in self.assignment.gaps(item, Origin::Model) {
                    let gap = Slot::new(&item.id, variant);
                    if abandoned.contains(&gap) || item.code_lines > lines_left {
                        continue;
                    }
                    lines_left -= item.code_lines;
                    requests.push(Request {
                        item,
                        variant,
                        model: (variant.index().saturating_sub(folders) + turn) % models.count(),
                        least_distance: self.least_distance(),
                        taken: self
                            .assignment
                            .taken(item, variant)
                            .map(|(_, body)| body.clone())
                            .collect(),
                        // One author's attempts are not shown to another.
                        history: histories
                            .get(&gap)
                            .filter(|_| turn == 0)
                            .cloned()
                            .unwrap_or_default(),
                        rulings: Vec::new(),
                        port: None,
                    });
                }
            }
            if requests.is_empty() {
                break;
            }
            let answers = self.judge.timed("models", || {
                models.ask(
                    installed.workspace,
                    installed.package,
                    &installed.inventory,
                    &requests,
                )
            })?;
            let (mut gaps, mut proposals) = (Vec::new(), Vec::new());
            for (request, answer) in requests.iter().zip(answers) {
                let gap = Slot::new(&request.item.id, request.variant);
                if let Some(proposal) = answer {
                    gaps.push(gap);
                    proposals.push(proposal);
                } else {
                    abandoned.insert(gap);
                }
            }
            for (gap, mut candidate) in gaps.into_iter().zip(self.assess(proposals)?) {
                self.assignment.offer(&mut candidate, &[gap.variant]);
                histories.entry(gap).or_default().push(candidate.attempt());
                self.candidates.push(candidate);
            }
        }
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
                if self.candidates.is_empty() && self.assignment.plan.bodies.is_empty() {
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

    fn assess(&mut self, proposals: Vec<Proposal<'a>>) -> Result<Vec<Assessment<'a>>> {
        let (inventory, policy) = (&self.judge.installed.inventory, self.judge.options.policy);
        let begin = |proposal| Assessment::begin(inventory, proposal, Standing::New, policy);
        let mut batch = (self.judge).timed("static", || {
            Vec::from_iter(proposals.into_iter().map(begin))
        });
        self.judge.measure(&mut batch)?;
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
        Ok(batch)
    }

    fn least_distance(&self) -> f64 {
        self.judge.options.policy.least_distance(Standing::New)
    }
}
