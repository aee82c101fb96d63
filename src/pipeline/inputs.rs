//! Sees to it that no candidate passes without having met the stored inputs of its item.
//!
//! They are no part of a verdict's key, or each new one would send every candidate through the probe
//! again. A trial says which it has met, and only one that would pass is repeated for the others.

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::Assessment;
use super::judge::Judge;
use super::sync::Synced;
use crate::domain::Digest;
use crate::probe::StoredInputs;
use crate::store::CaughtBy;

impl Judge<'_> {
    pub(super) fn inputs_for(&self, batch: &[Assessment]) -> StoredInputs {
        let (stored, items) = (self.inputs.borrow(), batch.iter().map(|it| &it.item.id));
        items.map(|id| (id.clone(), stored.inputs(id))).collect()
    }

    /// Stores what the trials of `batch` have found, and lets stored inputs speak against it.
    pub(super) fn exchange_inputs(&self, batch: &mut [Assessment]) {
        for assessment in batch {
            if let Some(trial) = &assessment.measurements.trial {
                let caught_by = match trial.rejection {
                    Some(_) => CaughtBy::Tests,
                    None => CaughtBy::Comparison,
                };
                (self.inputs.borrow_mut()).add(assessment.item, &trial.replay.found, caught_by);
            }
            assessment.measurements.heed_stored_inputs();
        }
    }

    pub(super) fn repeat_trials_that_are_behind(&self, batch: &mut [Assessment]) -> Result<()> {
        let mut is_due = false;
        for assessment in batch.iter_mut().filter(|it| self.is_behind(it)) {
            let owed = self.digests(assessment);
            ensure!(owed != assessment.owed_inputs, "the probe lost an input");
            (assessment.owed_inputs, assessment.measurements.trial) = (owed, None);
            is_due = true;
        }
        if is_due { self.measure(batch) } else { Ok(()) }
    }

    /// Whether nothing speaks against it, and an input was stored after its trial.
    fn is_behind(&self, assessment: &Assessment) -> bool {
        (assessment.measurements.trial.as_ref()).is_some_and(|trial| {
            assessment.decision().objection().is_none()
                && (self.digests(assessment).iter()).any(|it| !trial.replay.met.contains(it))
        })
    }

    fn digests(&self, assessment: &Assessment) -> Vec<Digest> {
        let (stored, item) = (self.inputs.borrow(), &assessment.item.id);
        stored.of(item).map(|it| it.input.digest()).collect()
    }
}

/// A later batch may have found an input that the bodies of an earlier one have not met. Takes out
/// those that differ on it, and gives the store the inputs of this run.
pub fn catch_up<'a>(
    judge: &Judge<'a>,
    synced: &mut Synced<'a>,
    candidates: &mut [Assessment<'a>],
) -> Result<()> {
    let bodies = (synced.assessments.iter()).filter(|(_, it)| judge.is_behind(it));
    let (slots, mut batch): (Vec<_>, Vec<_>) =
        bodies.map(|(slot, it)| (slot.clone(), it.clone())).unzip();
    let behind = (candidates.iter_mut().filter(|it| judge.is_behind(it))).collect_vec();
    batch.extend(behind.iter().map(|it| (**it).clone()));
    judge.measure(&mut batch)?;
    for (candidate, measured) in behind.into_iter().zip(batch.split_off(slots.len())) {
        *candidate = measured;
        if !candidate.decision().is_accepted() {
            let variants = Vec::from_iter(candidate.variant.take());
            synced.history.note_dispute(candidate, &variants);
        }
    }
    for (slot, body) in slots.into_iter().zip(batch) {
        synced.assessments.remove(&slot);
        if body.decision().is_accepted() {
            synced.assessments.insert(slot, body);
        } else if judge.installed.is_kept_by(&synced.plan, &slot) {
            synced.record(slot, body);
        } else {
            synced.plan.bodies.remove(&slot);
        }
    }
    let (store, inventory) = (&mut synced.history.store, &judge.installed.inventory);
    store.inputs = judge.inputs.borrow().clone();
    store
        .inputs
        .extract(|it| inventory.item(&it.item).is_none());
    store
        .soaked
        .extract(|it| inventory.item(&it.item).is_none());
    Ok(())
}
