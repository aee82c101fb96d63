//! Asks models for the gaps, in rounds in which each rejection goes back to its author.

use std::cmp::Reverse;

use anyhow::Result;
use itertools::Itertools;

use super::chance::{Chance, NewDrivers};
use super::driving::Driving;
use super::fill::Filling;
use super::forecast::{Chances, Forecast};
use super::{Assessment, FillOptions, drafts};
use crate::domain::{Attempt, Branch, Gate, Origin, Rejection, Slot, Variant};
use crate::items::bypassed;
use crate::items::{Function, Item};
use crate::sources::model::{Port, Request};
use crate::store::{DropReason, Id};

/// One item in one variant, for as long as it is worth another request.
pub(super) struct Gap<'a> {
    pub item: &'a Item,
    /// No body could be filed, so it gets one request, for the bugs that its author may find.
    pub is_only_read: bool,
    variant: Variant,
    port: Option<Port>,
    history: Vec<Attempt>,
}

/// A longer function can always be written in another way.
const MOST_DECLINED_LINES: usize = 5;

impl Gap<'_> {
    /// An author that is asked for something more different may answer with the reference itself.
    fn may_be_declined(&self) -> bool {
        let last = self.history.last().and_then(|it| it.rejection.as_ref());
        last.is_some_and(|it| matches!(it.gate, Gate::Source | Gate::Binary))
            && self.item.code_lines <= MOST_DECLINED_LINES
    }

    fn is_declined_by(&self, candidate: &Assessment) -> bool {
        self.may_be_declined()
            && candidate.author.origin == Origin::Model
            && candidate.is_same_as(&self.item.function)
    }
}

impl<'a> Filling<'a, '_> {
    /// `folders` is how many sources were given to the variants before the models.
    pub fn ask_authors(
        &mut self,
        folders: usize,
        options: &FillOptions,
    ) -> Result<Option<Forecast<'a>>> {
        let Some(forecast) = self.forecast(folders, options)? else {
            return Ok(None);
        };
        forecast.announce(self.judge.events);
        let (uncalled, mut chances): (Chances, Chances) = (forecast.chances.iter().cloned())
            .partition(|(_, chance)| *chance == Chance::ThroughDrivers);
        let uncalled = uncalled.into_iter().map(|it| it.0).collect_vec();
        let (gaps, _) = self.affordable(self.gaps(&forecast.chances, options));
        if let Some(mut driving) =
            Driving::new(self.judge, self.history, self.models.as_deref_mut())
        {
            let is_wanted = |item: &&Item| gaps.iter().any(|gap| gap.item.id == item.id);
            driving.reach(uncalled.iter().copied().filter(is_wanted).collect())?;
        }
        chances.extend(self.chances(&uncalled, NewDrivers::None)?);
        chances.sort_by_key(|(item, _)| Reverse(item.code_lines));
        self.ask(self.gaps(&chances, options), folders)?;
        Ok(Some(forecast))
    }

    /// The gaps that are worth a request.
    pub(super) fn gaps(&self, chances: &Chances<'a>, options: &FillOptions) -> Vec<Gap<'a>> {
        let mut gaps = Vec::new();
        for (item, chance) in chances {
            let count = match chance {
                _ if chance.is_within_reach() => usize::MAX,
                // One author may find a bug in it, and the witness is then a test of it.
                Chance::Unreached | Chance::Uncomparable(_) if options.items_are_named => 1,
                // Nothing is sent for it, and the attempt warns of that.
                Chance::Unsendable(_) => 1,
                _ => 0,
            };
            let variants = self.assignment.gaps(item, Origin::Model);
            gaps.extend(variants.into_iter().take(count).map(|variant| Gap {
                item,
                is_only_read: !chance.is_within_reach(),
                variant,
                port: None,
                history: Vec::new(),
            }));
        }
        gaps
    }

    /// The gaps for which `--max-lines` leaves room, and the others.
    pub(super) fn affordable(&self, gaps: Vec<Gap<'a>>) -> (Vec<Gap<'a>>, Vec<Gap<'a>>) {
        let mut lines_left = self.assignment.lines_left;
        gaps.into_iter().partition(|gap| {
            let left = lines_left.checked_sub(gap.item.code_lines);
            left.inspect(|left| lines_left = *left).is_some()
        })
    }

    /// It goes to the model that comes `turn` places after the gap's own.
    pub(super) fn request(&self, gap: &Gap<'a>, folders: usize, turn: usize) -> Request<'a> {
        let authors = self.models.as_ref().map_or(1, |it| it.count());
        let taken = self.assignment.taken(gap.item, gap.variant);
        Request {
            item: gap.item,
            variant: gap.variant,
            model: (gap.variant.index().saturating_sub(folders) + turn) % authors,
            least_distance: self.least_distance(),
            taken: taken.map(|(_, body)| body.clone()).collect(),
            // One author's attempts are not shown to another.
            history: gap.history.iter().filter(|_| turn == 0).cloned().collect(),
            rulings: self.history.store.reasons(gap.item),
            port: gap.port.clone(),
            may_decline: gap.may_be_declined(),
        }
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
                    is_only_read: false,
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
            gaps.retain(|gap| !self.history.blames(gap.item));
            let (asked, unasked) = self.affordable(gaps);
            let request = |gap| self.request(gap, folders, turn);
            let requests = asked.iter().map(request).collect_vec();
            let Some(models) = self.models.as_deref_mut().filter(|_| !requests.is_empty()) else {
                break;
            };
            judge.lab.require_confinement()?;
            let answers = judge.timed("models", || drafts::ask(models, installed, &requests))?;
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
                    && !gap.is_declined_by(&candidate)
                    && !gap.is_only_read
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
