//! Offers again the candidates that the store holds, and the former bodies that the user names.

use anyhow::Result;
use itertools::Itertools;
use regex::RegexSet;

use super::Assessment;
use super::fill::Filling;
use crate::domain::{Events, Problem, Slot, Variant, wording};
use crate::items::Item;
use crate::sources::Proposal;
use crate::store::{DisputeRecord, DropReason, Dropped, Kept, Record, Store};

impl<'a> Filling<'a, '_> {
    /// Judges each open dispute again, and files the held candidates that nothing stands against.
    pub fn take_held(&mut self, is_selected: impl Fn(&Item) -> bool) -> Result<()> {
        let inventory = &self.judge.installed.inventory;
        self.history.look_for_fixes(self.judge)?;
        let store = &mut self.history.store;
        // What agreed with an earlier reference lacks whatever has been fixed since.
        for held in store.held.extract(|it| {
            inventory
                .item(&it.candidate.item)
                .is_none_or(|item| it.candidate.may_lack_a_fix(item, inventory))
        }) {
            store.drop_body(held.candidate, DropReason::Stale, String::new());
        }
        let has_gap = |it: &Kept, item| !self.assignment.gaps(item, it.author.origin).is_empty();
        let mut kept = Vec::new();
        for item in inventory
            .items
            .iter()
            .filter(|item| item.skip.is_none() && is_selected(item))
        {
            for held in store.held.of(&item.id).cloned().collect_vec() {
                let is_filled = |variant: &Variant| {
                    self.assignment
                        .plan
                        .bodies
                        .contains_key(&Slot::new(&item.id, *variant))
                };
                if has_gap(&held.candidate, item) {
                    kept.push((item, held.candidate));
                } else if held.candidate.variants.iter().all(is_filled) {
                    store.held.remove(&item.id, &held.candidate.id());
                    store.drop_body(held.candidate, DropReason::Replaced, String::new());
                }
            }
            let disputed = store.disputes.of(&item.id).filter(|it| {
                it.is_open() || (it.may_be_filed(item, inventory) && has_gap(&it.candidate, item))
            });
            kept.extend(disputed.map(|it| (item, it.candidate.clone())));
        }
        let kept = kept.into_iter().unique_by(|(_, it)| it.id()).collect_vec();
        if !kept.is_empty() {
            let count = wording::count(kept.len(), "held candidate");
            self.judge.events.status("Revisiting", count);
        }
        self.offer_kept(kept)
    }

    /// Brings back each variant's latest dropped body of the items that `names` matches, through
    /// every gate. Returns those records, which are out of the store until `account_for` has them.
    pub fn restore(&mut self, names: &RegexSet) -> Result<Vec<Dropped>> {
        let items = self.judge.installed.inventory.items.iter();
        let mut restored: Vec<(&Item, Dropped)> = Vec::new();
        for item in items.filter(|item| names.is_match(&item.id.0)) {
            let latest = self
                .history
                .store
                .latest_dropped(&item.id)
                .into_iter()
                .cloned()
                .collect_vec();
            // Older copies of the same body would bar it.
            let dropped = &mut self.history.store.dropped;
            let is_same = |it: &&Dropped| {
                latest
                    .iter()
                    .any(|own| own.candidate.id() == it.candidate.id())
            };
            for id in dropped
                .of(&item.id)
                .filter(is_same)
                .map(Record::id)
                .collect_vec()
            {
                dropped.remove(&item.id, &id);
            }
            restored.extend(latest.into_iter().map(|it| (item, it)));
        }
        let kept = restored
            .iter()
            .map(|(item, it)| (*item, it.candidate.clone()));
        self.offer_kept(kept.collect())?;
        Ok(restored.into_iter().map(|(_, it)| it).collect())
    }

    fn offer_kept(&mut self, kept: Vec<(&'a Item, Kept)>) -> Result<()> {
        let proposals = kept.iter().map(|(item, it)| Proposal {
            item,
            code: Ok(it.code.clone()),
            author: it.author.clone(),
            departures: Vec::new(),
        });
        let batch = self.assess(proposals.collect())?;

        for (mut candidate, (item, kept)) in batch.into_iter().zip(kept) {
            let mut gaps = self.assignment.gaps(item, kept.author.origin);
            gaps.sort_by_key(|gap| kept.variants.first() != Some(gap));
            self.assignment.recognise(&mut candidate);
            if let Some(variant) = self.assignment.offer(&mut candidate, &gaps) {
                (self.assignment.plan.comments).insert(Slot::new(&item.id, variant), kept.code);
            }
            self.from_store.push(candidate);
        }
        Ok(())
    }
}

/// Says what became of each body that was to be restored, and puts back those that are nowhere.
pub fn account_for(
    restored: Vec<Dropped>,
    candidates: &[Assessment],
    store: &mut Store,
    events: &Events,
) -> Vec<Problem> {
    let mut problems = Vec::new();
    for dropped in restored {
        let (item, id) = (&dropped.candidate.item, dropped.candidate.id());
        let candidate = candidates
            .iter()
            .find(|it| it.item.id == *item && it.code == dropped.candidate.code);
        if let Some(variant) = candidate.and_then(|it| it.variant) {
            events.status("Restored", format!("{variant} of `{item}`"));
            continue;
        }
        let why = candidate
            .and_then(Assessment::objection)
            .map(|it| it.reason);
        let problem = Problem::new(format!("a body of `{item}` cannot be restored"))
            .note(why.unwrap_or_else(|| "each variant has a body for the item".to_owned()));
        if store.held.get(item, &id).is_some()
            || store
                .disputes
                .get(item, &id)
                .is_some_and(DisputeRecord::is_open)
        {
            problems
                .push(problem.help("it is held: `cargo diversify disputes` says what it waits on"));
        } else {
            let help = "mend its code in that file, or have a model do so with `sync --port`";
            problems.push(problem.in_file(store.dropped.file(&dropped)).help(help));
            store.dropped.insert(dropped);
        }
    }
    problems
}
