//! What earlier runs and the user have established about candidates, and what this run adds to it.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use itertools::Itertools;

use super::drivers::DriverLog;
use super::judge::Judge;
use super::strays::{Strays, fingerprint_as};
use super::{Assessment, staleness};
use crate::domain::decision::{Policy, Standing};
use crate::domain::{
    Conclusion, Digest, Dispute, Gate, InputReach, Invariant, ItemId, Origin, Problem, Rejection,
    Ruling, Slot, Variant,
};
use crate::gates::source;
use crate::items::{Function, Item, bypassed};
use crate::layout::InstalledPackage;
use crate::sources::Proposal;
use crate::store::{
    DisputeRecord, DisputeState, DropReason, Dropped, Held, Id, Occasion, Store, Superseded,
};

pub struct History<'a> {
    pub store: Store,
    pub drivers: DriverLog,
    installed: &'a InstalledPackage<'a>,
    policy: Policy,
    occasion: Occasion,
    /// The stored invariants that have passed their check against today's code.
    invariants: BTreeMap<ItemId, Vec<Invariant>>,
    /// Whether each witness that was run again still fails on the reference.
    witness_fails: BTreeMap<Id, bool>,
    /// The past references that mean what their items mean today.
    equivalents: BTreeSet<(ItemId, Digest)>,
    strays: Strays,
}

impl<'a> History<'a> {
    pub fn read(installed: &'a InstalledPackage<'a>, policy: Policy, seed: u64) -> Result<Self> {
        let store = Store::of(installed)?;
        let texts = installed
            .inventory
            .files
            .values()
            .map(|it| it.reference.text.replace("\r\n", "\n"));
        Ok(Self {
            strays: Strays::of(installed, &store),
            equivalents: staleness::equivalents(&installed.inventory, &store),
            store,
            drivers: DriverLog::default(),
            installed,
            policy,
            occasion: Occasion {
                sources: Digest::of(texts),
                seed: seed.to_string(),
            },
            invariants: BTreeMap::new(),
            witness_fails: BTreeMap::new(),
        })
    }

    /// Whether the body's reference, or a helper that it bypasses, has changed in a way that may matter.
    pub fn is_outdated(&self, slot: &Slot) -> bool {
        let body = self.installed.plan.bodies.get(slot);
        let past = body
            .filter(|it| it.changed_helpers.is_empty())
            .map(|it| (slot.item.clone(), it.reference.clone()));
        self.installed.is_stale(slot) && !past.is_some_and(|it| self.equivalents.contains(&it))
    }

    /// Lets the rulings and the records outlive each change that has kept the meaning.
    pub fn carry_over(&mut self) {
        for (id, past) in &self.equivalents {
            if let Some(item) = self.installed.inventory.item(id) {
                self.store.carry_over(item, past);
            }
        }
    }

    /// Checks the stored invariants again, since a change to any method can break one.
    pub fn check_invariants(&mut self, judge: &Judge<'a>) -> Result<()> {
        let claims = self.installed.inventory.items.iter().flat_map(|item| {
            let rulings = self
                .store
                .rulings_on(item)
                .filter(|it| self.policy.heeds(it));
            rulings.filter_map(move |it| Some((item, it.invariant.clone()?)))
        });
        let claims = claims.collect_vec();
        self.invariants.clear();
        for ((item, invariant), verdict) in claims.iter().zip(judge.check_invariants(&claims)?) {
            match verdict {
                Ok(()) => self.admit(item, invariant),
                Err(why) => {
                    let message = format!("a ruling on `{}` no longer holds", item.id);
                    judge
                        .events
                        .warning(&Problem::new(message).at(&item.file, item.line).note(why));
                }
            }
        }
        Ok(())
    }

    /// From now on the comparison of `item` skips the forged inputs that break `invariant`.
    pub fn admit(&mut self, item: &Item, invariant: &Invariant) {
        let known = self.invariants.entry(item.id.clone()).or_default();
        if let Err(place) = known.binary_search(invariant) {
            known.insert(place, invariant.clone());
        }
    }

    /// Finds out which open disputes a change to the sources may have fixed.
    pub fn look_for_fixes(&mut self, judge: &Judge<'a>) -> Result<()> {
        let inventory = &self.installed.inventory;
        let changed = self
            .store
            .disputes
            .iter()
            .filter(|it| it.is_open() && it.found.sources != self.occasion.sources);
        let changed = changed
            .filter_map(|it| Some((inventory.item(&it.candidate.item)?, it.clone())))
            .collect_vec();
        let witnesses = changed
            .iter()
            .filter_map(|(item, it)| Some((*item, it.dispute.witness.clone()?)));
        let mut outcomes = judge.rerun_witnesses(&witnesses.collect_vec())?.into_iter();
        for (_, mut record) in changed {
            let fails = record
                .dispute
                .witness
                .as_ref()
                .and_then(|_| outcomes.next()?.ok());
            self.witness_fails
                .extend(fails.map(|fails| (record.candidate.id(), fails)));
            // One test speaks for one departure.
            record.departures_are_met |=
                record.dispute.departures.len() == 1 && fails == Some(false);
            self.store.disputes.insert(record);
        }
        Ok(())
    }

    /// Takes `proposal` through the gates that compile nothing, with all that is known of it.
    pub fn begin(&self, proposal: Proposal<'a>, standing: Standing) -> Assessment<'a> {
        let mut assessment =
            Assessment::begin(&self.installed.inventory, proposal, standing, self.policy);
        if let Some(rejection) = self.bar(&assessment).filter(|_| standing == Standing::New) {
            assessment.measurements.static_fault = Some(rejection);
        }
        self.inform(&mut assessment);
        assessment
    }

    /// Gives `assessment` the rulings on it, and the differences that earlier runs found.
    pub fn inform(&self, assessment: &mut Assessment) {
        let (item, record) = (assessment.item, self.dispute_of(assessment));
        let invariants = self.invariants.get(&item.id).cloned().unwrap_or_default();
        let fingerprint = assessment.fingerprint();
        let branches = self
            .store
            .branches
            .of(&item.id)
            .filter(|it| it.applies_to(item, &fingerprint));
        let measured = &mut assessment.measurements;
        measured.unreachable = branches.map(|it| it.branch).collect();
        if let Some(record) = record {
            let is_current = record.candidate.is_current(item);
            measured.rulings = record
                .dispute
                .rulings
                .iter()
                .filter(|_| is_current)
                .cloned()
                .collect();
            measured.is_in_dispute = record.is_open();
            // The search may miss on another occasion what it found once.
            let is_answered = |class: &Digest| {
                let is_admitted = |it: &&Ruling| {
                    it.invariant
                        .as_ref()
                        .is_some_and(|it| invariants.contains(it))
                };
                measured
                    .rulings
                    .iter()
                    .filter(is_admitted)
                    .any(|it| it.covers.contains(class))
            };
            let remembered = record
                .dispute
                .disagreements
                .iter()
                .filter(|it| !is_answered(&it.class));
            measured.remembered = remembered.filter(|_| !record.is_fixed).cloned().collect();
            measured.may_be_fixed = match self.witness_fails.get(&record.candidate.id()) {
                Some(fails) => !fails,
                // A change elsewhere may only have taken away the test that led to the input.
                None => record.found.seed == self.occasion.seed && !is_current,
            };
            // The fix that ended a dispute may have been undone by a later change.
            let may_be_undone =
                !record.is_open() && !is_current && measured.standing == Standing::New;
            if (record.departures_are_met || record.is_fixed) && !may_be_undone {
                assessment.departures.clear();
            } else if assessment.departures.is_empty() {
                assessment.departures.clone_from(&record.dispute.departures);
            }
        }
        let first = assessment.departures.first();
        measured.departure = first.map(|it| it.rule.clone());
        if invariants != assessment.invariants {
            (assessment.invariants, measured.trial) = (invariants, None);
        }
    }

    /// Opens, updates or settles the dispute of a candidate that the gates have measured.
    pub fn note_dispute(&mut self, assessment: &Assessment, variants: &[Variant]) {
        let (item, measured) = (assessment.item, &assessment.measurements);
        let is_disputed = assessment.decision().is_disputed();
        let mut record = match self.dispute_of(assessment) {
            Some(record) if is_disputed || record.is_open() => record.clone(),
            None if is_disputed => {
                DisputeRecord::new(assessment.kept(variants), self.occasion.clone())
            }
            _ => return,
        };
        let was_current = record.candidate.is_current(item);
        record.candidate.reference = item.fingerprint.clone();
        record.candidate.bypassed.clone_from(&assessment.bypassed);
        let dispute = &mut record.dispute;
        if is_disputed {
            if !was_current {
                (dispute.rulings, dispute.setbacks, dispute.fix) = Default::default();
            }
            if self.add_evidence(dispute, assessment) {
                record.found = self.occasion.clone();
            }
            if self.witness_fails.get(&record.candidate.id()) == Some(&false) {
                dispute.witness = None;
            }
            // A body that is switched off brings its comments and its variant with it.
            if measured.standing != Standing::New {
                record.candidate = assessment.kept(variants);
            }
            record.departures_are_met =
                !dispute.departures.is_empty() && assessment.departures.is_empty();
            (record.state, record.is_fixed) = (DisputeState::Open, false);
        } else {
            let is_ruled =
                (measured.rulings.iter().rfind(|it| self.policy.heeds(it))).is_some_and(|it| {
                    !matches!(
                        it.firm_conclusion(),
                        Conclusion::ReferenceWrong | Conclusion::Unsure
                    )
                });
            let is_shown_fixed =
                record.is_fixed || self.witness_fails.get(&record.candidate.id()) == Some(&false);
            match measured.trial.as_ref().map(|it| it.rejection.as_ref()) {
                _ if is_ruled => {}
                Some(None) => record.is_fixed = true,
                Some(Some(it)) if it.is_by_a_reliable_test() => {}
                _ if is_shown_fixed && assessment.departures.is_empty() => record.is_fixed = true,
                // A candidate that did not run, or a test that cannot be relied on, settles nothing.
                _ => return,
            }
            dispute.failing_test = failing_test(assessment);
            record.state = DisputeState::Settled;
        }
        self.store.disputes.insert(record);
    }

    /// Holds a candidate that may yet be filed, and lets go of one that no longer waits.
    pub fn note_waiting(&mut self, assessment: &Assessment, variants: &[Variant]) {
        let (candidate, measured) = (assessment.kept(variants), &assessment.measurements);
        // The rules can derive theirs again at no cost.
        if assessment.decision().is_waiting() && assessment.author.origin != Origin::Rules {
            let uncompared = measured
                .trial
                .as_ref()
                .and_then(|it| it.uncompared.as_ref());
            let known = self.store.held.get(&candidate.item, &candidate.id());
            self.store.held.insert(Held {
                uncompared: uncompared.map(ToString::to_string),
                // No ruling on a branch helps a candidate that cannot run beside the reference.
                unrun: measured.unrun().filter(|_| uncompared.is_none()).collect(),
                candidate: known.map_or(candidate, |it| it.candidate.clone()),
            });
        } else if (assessment.variant.is_some() || !assessment.decision().is_accepted())
            && let Some(held) = self.store.held.remove(&candidate.item, &candidate.id())
            && let Some(rejection) = assessment.decision().objection()
            && !assessment.decision().is_disputed()
        {
            self.store
                .drop_body(held.candidate, DropReason::Failed, rejection.reason.clone());
        }
    }

    pub fn dispute_of(&self, assessment: &Assessment) -> Option<&DisputeRecord> {
        let id = Id::of_candidate(&assessment.item.id, &assessment.fingerprint());
        self.store.disputes.get(&assessment.item.id, &id)
    }

    pub fn blames(&self, item: &Item) -> bool {
        self.store.disputes.of(&item.id).any(|it| it.blames(item))
    }

    /// Returns whether the comparison has found a kind of difference that the record lacked.
    fn add_evidence(&self, dispute: &mut Dispute, assessment: &Assessment) -> bool {
        let redactor = self.installed.workspace.redactor(&[&assessment.code]);
        let known = dispute
            .disagreements
            .iter()
            .map(|it| it.class.clone())
            .collect_vec();
        let differences = assessment
            .measurements
            .disagreements()
            .unique_by(|it| &it.class)
            .collect_vec();
        let is_new = differences.iter().any(|it| !known.contains(&it.class));
        // An example is not replaced by another of its class, so that the file stays as it is. But an
        // invariant may have ruled a forged one out, and the next ruling needs one that still stands.
        let has_invariant = dispute.rulings.iter().any(|it| it.invariant.is_some());
        dispute.disagreements.retain(|old| {
            differences.iter().any(|it| it.class == old.class)
                && !(has_invariant && old.reach == InputReach::Forged)
        });
        for found in differences {
            if (dispute.disagreements.iter()).any(|it| it.class == found.class) {
                continue;
            }
            let mut found = found.clone();
            found.example = redactor.counterexample(&found.example);
            found.test.take_if(|test| redactor.message(test) != *test);
            dispute.disagreements.push(found);
        }
        dispute.disagreements.sort_by_key(|it| it.reach);
        if !assessment.departures.is_empty() {
            dispute.departures.clone_from(&assessment.departures);
        }
        dispute.failing_test = failing_test(assessment);
        is_new
    }

    /// A body that went stale or was taken out does not come back by being offered again.
    fn bar(&self, assessment: &Assessment) -> Option<Rejection> {
        let (item, inventory) = (assessment.item, &self.installed.inventory);
        let edition = inventory.edition;
        let own = assessment.function.as_ref()?;
        let is_barred = |it: &&Dropped| match it.reason {
            DropReason::Removed => true,
            _ => {
                it.candidate.may_lack_a_fix(item, inventory)
                    && assessment.author.origin != Origin::Rules
            }
        };
        let is_it = |it: &&Dropped| {
            Function::parse(&it.candidate.code, edition)
                .is_ok_and(|old| source::distance(own, &old, edition) == 0.0)
        };
        if let Some(former) = self.strays.former_item(own, assessment.author.origin) {
            return Some(Gate::Guard.reject(format!(
                "it was a body of `{former}`, and may lack a fix; if it lacks none, delete that item's records in `.diversify`"
            )));
        }
        let was_edited = |it: &Superseded| {
            (it.reference != item.fingerprint
                || !bypassed::changed(inventory, &it.bypassed).is_empty())
                && fingerprint_as(own.text(), &it.name, edition).as_ref() == Some(&it.body)
        };
        if assessment.author.origin != Origin::Edited
            && self.store.superseded.of(&item.id).any(was_edited)
        {
            let why = "it was written before the reference last changed, and may lack a fix";
            return Some(Gate::Guard.reject(why));
        }
        let dropped = self
            .store
            .dropped
            .of(&item.id)
            .filter(is_barred)
            .find(is_it)?;
        let why = match dropped.reason {
            DropReason::Removed => "it was taken out of its variant",
            _ if dropped.candidate.is_current(item) => {
                "it does the work of a helper that has changed since, and may lack a fix"
            }
            _ => "it was written before the reference last changed, and may lack a fix",
        };
        Some(Gate::Guard.reject(format!(
            "{why}; `cargo diversify sync --restore` brings it back"
        )))
    }
}

fn failing_test(assessment: &Assessment) -> Option<String> {
    let rejection = assessment.measurements.trial.as_ref()?.rejection.as_ref()?;
    (rejection.gate == Gate::Tests).then(|| rejection.reason.clone())
}
