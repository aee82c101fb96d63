//! When a body may outlive a change to its reference without the user's word.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use itertools::Itertools;

use super::Assessment;
use super::history::History;
use super::judge::Judge;
use crate::domain::decision::Standing;
use crate::domain::{Digest, ItemId, Slot};
use crate::items::meaning::Meanings;
use crate::items::{Function, Inventory, Item, fingerprint};
use crate::sources::Proposal;
use crate::store::{Id, Store};
use crate::syntax::text;

/// What tells a past reference from today's, and so would catch a body that lacks the change.
#[derive(Clone, Copy, PartialEq)]
pub enum Difference {
    InTests,
    InComparison,
}

/// The past references that provably mean what their items mean today, by their fingerprints.
pub fn equivalents(inventory: &Inventory, store: &Store) -> BTreeSet<(ItemId, Digest)> {
    let meanings = LazyCell::new(|| Meanings::of(inventory));
    let is_equivalent = |item: &Item, fingerprint: &Digest| {
        *fingerprint != item.fingerprint
            && past_reference(inventory, store, item, fingerprint)
                .is_some_and(|past| meanings.are_same(item, &past))
    };
    let known = store.references.iter();
    known
        .filter(|it| {
            (inventory.item(&it.item)).is_some_and(|item| is_equivalent(item, &it.fingerprint))
        })
        .map(|it| (it.item.clone(), it.fingerprint.clone()))
        .collect()
}

/// Judges as a candidate the reference that each body of `slots` was accepted against. The result
/// holds the slots where that is told apart from today's.
pub fn differences<'a>(
    judge: &Judge<'a>,
    history: &History<'a>,
    slots: &[Slot],
) -> Result<BTreeMap<Slot, Difference>> {
    let inventory = &judge.installed.inventory;
    let begin = |slot: &Slot| {
        let (item, body) = (
            inventory.item(&slot.item)?,
            judge.installed.plan.bodies.get(slot)?,
        );
        let past = past_reference(inventory, &history.store, item, &body.reference)?;
        let proposal = Proposal {
            item,
            code: Ok(text::rename_function(past.text(), &item.ident)),
            author: body.author.clone(),
            departures: Vec::new(),
        };
        let mut assessment = history.begin(proposal, Standing::Stale);
        // It is the user's own code and is never filed, so only what it does matters.
        assessment.measurements.static_fault = None;
        assessment.measurements.recent_fault = None;
        assessment.measurements.binary = Some(Ok(()));
        (assessment.function.is_some() && item.skip.is_none()).then(|| (slot.clone(), assessment))
    };
    let (slots, mut batch): (Vec<_>, Vec<_>) = slots.iter().filter_map(begin).unzip();
    judge.measure(&mut batch)?;
    let found = batch.iter().map(Difference::shown_by).collect_vec();
    let pairs = slots.into_iter().zip(found);
    Ok(pairs.filter_map(|(slot, it)| Some((slot, it?))).collect())
}

impl Difference {
    fn shown_by(past: &Assessment) -> Option<Self> {
        let trial = past.measurements.trial.as_ref()?;
        if (trial.rejection.as_ref()).is_some_and(|it| it.is_by_a_reliable_test()) {
            Some(Self::InTests)
        } else {
            (!trial.disagreements.is_empty()).then_some(Self::InComparison)
        }
    }

    /// Whether `body` has been through what shows this difference.
    pub fn was_sought_in(self, body: &Assessment) -> bool {
        let trial = body.measurements.trial.as_ref();
        trial.is_some_and(|it| self == Self::InTests || it.uncompared.is_none())
    }
}

/// The store's text counts only if it has the fingerprint, which it is given under today's
/// attributes and header. So those have not changed either.
fn past_reference(
    inventory: &Inventory,
    store: &Store,
    item: &Item,
    fingerprint: &Digest,
) -> Option<Function> {
    let past = store
        .references
        .get(&item.id, &Id::of_reference(fingerprint))?;
    let function = Function::parse(&past.function, inventory.edition).ok()?;
    let found = fingerprint::in_place_of(item, function.text(), inventory.edition)?;
    (found == *fingerprint).then_some(function)
}
