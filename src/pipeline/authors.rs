//! Asks models for the gaps, in rounds in which each rejection goes back to its author.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use anyhow::Result;
use itertools::Itertools;

use super::driving::Driving;
use super::fill::Filling;
use super::{Assessment, FillOptions};
use crate::domain::{Attempt, Branch, Gate, Origin, Rejection, Slot, Variant};
use crate::items::bypassed;
use crate::items::{Function, Item};
use crate::sources::model::{self, Port, Request};
use crate::store::{DropReason, Id};

/// One item in one variant, for as long as it is worth another request.
struct Gap<'a> {
    item: &'a Item,
    variant: Variant,
    port: Option<Port>,
    history: Vec<Attempt>,
}

impl<'a> Filling<'a, '_> {
    /// `folders` is how many sources were given to the variants before the models.
    pub fn ask_authors(&mut self, folders: usize, options: &FillOptions) -> Result<()> {
        let inventory = &self.judge.installed.inventory;
        let items = self
            .items
            .iter()
            .filter(|item| !model::too_trivial(item, inventory));
        let mut gaps = Vec::new();
        for &item in items.sorted_by_key(|item| Reverse(item.code_lines)) {
            let variants = self.assignment.gaps(item, Origin::Model).into_iter();
            gaps.extend(variants.map(|variant| Gap {
                item,
                variant,
                port: None,
                history: Vec::new(),
            }));
        }
        if gaps.is_empty() || self.models.as_ref().is_none_or(|it| it.count() == 0) {
            return Ok(());
        }
        let mut reached = self.judge.reached(&self.items)?;
        if let Some(mut driving) =
            Driving::new(self.judge, self.history, self.models.as_deref_mut())
        {
            let mut lines_left = self.assignment.lines_left;
            let wanted = gaps.iter().map(|gap| gap.item).unique_by(|item| &item.id);
            let has_room = |item: &&Item| {
                let left = lines_left.checked_sub(item.code_lines);
                left.inspect(|left| lines_left = *left).is_some()
            };
            driving.reach(
                wanted
                    .filter(has_room)
                    .filter(|it| !reached.contains(&it.id))
                    .collect(),
            )?;
            reached = self.judge.reached(&self.items)?;
        }
        self.unreached.retain(|item| !reached.contains(item));
        let unreached = self.items.iter().filter(|item| !reached.contains(&item.id));
        self.unreached.extend(unreached.map(|item| item.id.clone()));
        // No body can be filed for an unreached item. But one author may find a bug in it, and the
        // witness is then its first test.
        let mut read = BTreeSet::new();
        gaps.retain(|gap| {
            reached.contains(&gap.item.id) || (options.items_are_named && read.insert(&gap.item.id))
        });
        self.ask(gaps, folders)
    }

    /// Has a model carry the reference's change over to each body that went stale or broke.
    pub fn port(&mut self) -> Result<()> {
        let (inventory, store) = (&self.judge.installed.inventory, &self.history.store);
        let parse = |code: &str| Function::parse(code, inventory.edition).ok();
        let mut gaps = Vec::new();
        for item in inventory.items.iter().filter(|item| item.skip.is_none()) {
            let open = self.assignment.gaps(item, Origin::Model);
            for dropped in store.latest_dropped(&item.id) {
                let old = &dropped.candidate;
                let changed = bypassed::changed(inventory, &old.bypassed);
                let failure = match dropped.reason {
                    _ if old.author.may_have_the_references_logic() => continue,
                    DropReason::Stale if changed.is_empty() => None,
                    DropReason::Stale => {
                        let why = bypassed::describe(&changed);
                        Some(Gate::Guard.reject(format!("{why}: use that instead")))
                    }
                    DropReason::Broken => Some(Gate::Compile.reject("it no longer compiles")),
                    _ => continue,
                };
                let variant = old.variants.first().filter(|it| open.contains(it));
                let (Some(&variant), Some(body)) = (variant, parse(&old.code)) else {
                    continue;
                };
                let past = store
                    .references
                    .get(&item.id, &Id::of_reference(&old.reference));
                let attempt = |it: Rejection| Attempt {
                    code: old.code.clone(),
                    rejection: Some(it.with_detail(&dropped.detail)),
                };
                let port = Some(Port {
                    body,
                    reference: past.and_then(|it| parse(&it.function)),
                });
                gaps.push(Gap {
                    item,
                    variant,
                    port,
                    history: Vec::from_iter(failure.map(attempt)),
                });
            }
        }
        self.ask(gaps, 0)
    }

    fn ask(&mut self, mut gaps: Vec<Gap<'a>>, folders: usize) -> Result<()> {
        let (judge, installed) = (self.judge, self.judge.installed);
        let (attempts, authors) = self
            .models
            .as_ref()
            .map_or((0, 0), |it| (it.attempts(), it.count()));
        for round in (1..=attempts).filter(|_| authors > 0) {
            // A gap that its own model could not fill gets its last attempt from the next one.
            let turn = usize::from(round > 1 && round == attempts && authors > 1);
            let mut lines_left = self.assignment.lines_left;
            let (asked, unasked): (Vec<_>, Vec<_>) = (gaps.into_iter())
                .filter(|gap| !self.history.blames(gap.item))
                .partition(|gap| {
                    lines_left
                        .checked_sub(gap.item.code_lines)
                        .map(|left| lines_left = left)
                        .is_some()
                });
            let request = |gap: &Gap<'a>| Request {
                item: gap.item,
                variant: gap.variant,
                model: (gap.variant.index().saturating_sub(folders) + turn) % authors,
                least_distance: self.least_distance(),
                taken: self
                    .assignment
                    .taken(gap.item, gap.variant)
                    .map(|(_, body)| body.clone())
                    .collect(),
                // One author's attempts are not shown to another.
                history: gap.history.iter().filter(|_| turn == 0).cloned().collect(),
                rulings: self.history.store.reasons(gap.item),
                port: gap.port.clone(),
            };
            let requests = asked.iter().map(request).collect_vec();
            let Some(models) = self.models.as_deref_mut().filter(|_| !requests.is_empty()) else {
                break;
            };
            judge.lab.require_confinement()?;
            let answers = judge.timed("models", || {
                models.ask(
                    installed.workspace,
                    installed.package,
                    &installed.inventory,
                    &requests,
                )
            })?;
            let answered = asked
                .into_iter()
                .zip(answers)
                .filter_map(|(gap, it)| Some((gap, it?)));
            let (answered, proposals): (Vec<_>, Vec<_>) = answered.unzip();
            gaps = unasked;
            for (mut gap, mut candidate) in answered.into_iter().zip(self.assess(proposals)?) {
                if let Some(variant) = self.assignment.offer(&mut candidate, &[gap.variant]) {
                    self.keep_comments(&gap, variant);
                } else if deserves_another_attempt(&candidate)
                    && !self.unreached.contains(&gap.item.id)
                {
                    gap.history.push(candidate.attempt());
                    gaps.push(gap);
                }
                self.candidates.push(candidate);
            }
            gaps.sort_by_key(|gap| Reverse(gap.item.code_lines));
        }
        Ok(())
    }

    /// A reviewer's comments go with a body that is ported.
    fn keep_comments(&mut self, gap: &Gap, variant: Variant) {
        let dropped = self.history.store.latest_dropped(&gap.item.id).into_iter();
        if let Some(old) = dropped
            .filter(|_| gap.port.is_some())
            .find(|it| it.candidate.variants.first() == Some(&variant))
        {
            let slot = Slot::new(&gap.item.id, variant);
            self.assignment
                .plan
                .comments
                .insert(slot, old.candidate.code.clone());
        }
    }
}

/// No author is asked to match a reference that is in dispute, nor to mend what is not theirs.
fn deserves_another_attempt(candidate: &Assessment) -> bool {
    let (decision, measured) = (candidate.decision(), &candidate.measurements);
    let is_uncompared = measured
        .trial
        .as_ref()
        .is_some_and(|it| it.uncompared.is_some());
    let waits_on_the_reference = is_uncompared
        || measured
            .unrun()
            .any(|it| matches!(it, Branch::Reference(_)));
    !(decision.is_disputed() || (waits_on_the_reference && candidate.lacks_evidence()))
}
