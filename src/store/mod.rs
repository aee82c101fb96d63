//! The folder `.diversify` beside the lock: what cost money or thought, and is in no variant.
//!
//! Each record is a file of its own, named after its content, so that branches merge cleanly.

mod folder;
mod inputs;
mod records;
mod removed;
mod soaked;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use camino::Utf8Path;
use itertools::Itertools;

pub use self::folder::{Folder, Record};
pub use self::inputs::{CaughtBy, InputRecord};
pub use self::records::{
    BranchRuling, DisputeRecord, DisputeState, DriverRecord, DropReason, Dropped, Held, Id, Kept,
    Occasion, PastReference, Superseded,
};
pub use self::soaked::Soaked;
use crate::domain::{Conclusion, Digest, ItemId, Origin, Ruling, Slot};
use crate::items::{Inventory, Item, ItemPath};
use crate::layout::{InstalledPackage, Plan};
use crate::workspace::{Changes, Package, STORE, Workspace};

pub struct Store {
    pub disputes: Folder<DisputeRecord>,
    pub held: Folder<Held>,
    pub inputs: Folder<InputRecord>,
    pub drivers: Folder<DriverRecord>,
    pub dropped: Folder<Dropped>,
    pub branches: Folder<BranchRuling>,
    pub references: Folder<PastReference>,
    pub soaked: Folder<Soaked>,
    pub superseded: Folder<Superseded>,
}

impl Store {
    /// The store of a package, under today's names of its items.
    pub fn of(installed: &InstalledPackage) -> Result<Self> {
        let mut store = Self::read(installed.workspace, installed.package)?;
        let renames = (installed.drift.iter())
            .filter_map(|(slot, it)| Some((it.renamed_from.as_ref()?, &slot.item)));
        store.follow(&renames.collect());
        Ok(store)
    }

    /// A file that cannot be read is an error, as going on would forget what it holds.
    pub fn read(workspace: &Workspace, package: &Package) -> Result<Self> {
        Self::read_dir(&workspace.root, &package.dir.join(STORE))
    }

    fn read_dir(root: &Utf8Path, dir: &Utf8Path) -> Result<Self> {
        Ok(Self {
            disputes: Folder::read(root, dir.join("disputes"))?,
            held: Folder::read(root, dir.join("held"))?,
            inputs: Folder::read(root, dir.join("inputs"))?,
            drivers: Folder::read(root, dir.join("drivers"))?,
            dropped: Folder::read(root, dir.join("dropped"))?,
            branches: Folder::read(root, dir.join("branches"))?,
            references: Folder::read(root, dir.join("references"))?,
            soaked: Folder::read(root, dir.join("soak"))?,
            superseded: Folder::read(root, dir.join("superseded"))?,
        })
    }

    /// Whether `package` has disputes or held candidates, which it may have before any variant.
    pub fn awaits_sync(workspace: &Workspace, package: &Package) -> bool {
        let dir = workspace.root.join(&package.dir).join(STORE);
        ["disputes", "held", "dropped"]
            .iter()
            .any(|name| dir.join(name).exists())
    }

    /// The files that differ from what was read.
    pub fn changes(&self) -> Result<Changes> {
        let folders = [
            self.disputes.changes()?,
            self.held.changes()?,
            self.inputs.changes()?,
            self.drivers.changes()?,
            self.dropped.changes()?,
            self.branches.changes()?,
            self.references.changes()?,
            self.soaked.changes()?,
            self.superseded.changes()?,
        ];
        Ok(folders.into_iter().flatten().collect())
    }

    /// The candidates that a later `sync` may file.
    pub fn candidates(&self) -> impl Iterator<Item = &Kept> {
        let held = self.held.iter().map(|it| &it.candidate);
        held.chain(self.disputes.iter().map(|it| &it.candidate))
    }

    /// Whether a former body is among the dropped, or held in an open dispute.
    pub fn has(&self, body: &Kept) -> bool {
        self.dropped
            .of(&body.item)
            .any(|it| it.candidate.code == body.code)
            || self
                .disputes
                .get(&body.item, &body.id())
                .is_some_and(DisputeRecord::is_open)
    }

    /// A ruling is remembered until its item changes.
    pub fn rulings_on<'a>(&'a self, item: &'a Item) -> impl Iterator<Item = &'a Ruling> {
        let records = self
            .disputes
            .of(&item.id)
            .filter(|it| it.candidate.is_current(item));
        records.flat_map(|it| &it.dispute.rulings)
    }

    /// The user's reasons why the reference is right, for its later authors.
    pub fn reasons(&self, item: &Item) -> Vec<String> {
        let rulings = self.rulings_on(item).filter(|it| it.arbiter.is_none());
        let upheld = rulings.filter(|it| it.conclusion == Conclusion::CandidateWrong);
        upheld.map(|it| it.ground.clone()).unique().collect()
    }

    /// For each variant, the body of `item` that left it last.
    pub fn latest_dropped(&self, item: &ItemId) -> Vec<&Dropped> {
        let latest_first = self.dropped.of(item).sorted_by_key(|it| Reverse(it.order));
        latest_first
            .unique_by(|it| it.candidate.variants.first())
            .collect()
    }

    /// Keeps the reference of each body of `plan`, each held candidate and each ruling, and forgets
    /// those that no record needs.
    pub fn keep_references(&mut self, inventory: &Inventory, plan: &Plan) {
        let filed = plan
            .bodies
            .iter()
            .map(|(slot, body)| (&slot.item, &body.reference));
        let kept = self.candidates().map(|it| (&it.item, &it.reference));
        let ruled = self.branches.iter().map(|it| (&it.item, &it.reference));
        let mut needed =
            BTreeSet::from_iter(self.dropped.iter().map(|it| it.candidate.reference.clone()));
        let mut missing = Vec::new();
        for (id, fingerprint) in filed.chain(kept).chain(ruled) {
            needed.insert(fingerprint.clone());
            // Formatting alone does not rewrite the file.
            if self
                .references
                .get(id, &Id::of_reference(fingerprint))
                .is_none()
            {
                missing.extend(
                    inventory
                        .item(id)
                        .filter(|it| it.fingerprint == *fingerprint),
                );
            }
        }
        for item in missing {
            self.references.insert(PastReference::of(item));
        }
        self.references
            .extract(|it| !needed.contains(&it.fingerprint));
    }

    /// Keeps `candidate` among the dropped, after the item's earlier ones.
    pub fn drop_body(&mut self, candidate: Kept, reason: DropReason, detail: String) {
        let is_removed =
            |it: &Dropped| it.reason == DropReason::Removed && it.candidate.code == candidate.code;
        // What the user took out stays out, whatever else is found of it.
        let reason = if self.dropped.of(&candidate.item).any(is_removed) {
            DropReason::Removed
        } else {
            reason
        };
        let last = self.dropped.of(&candidate.item).map(|it| it.order).max();
        let order = last.map_or(1, |last| last + 1);
        self.dropped.insert(Dropped {
            reason,
            detail,
            order,
            candidate,
        });
    }

    /// Remembers which body the user's edit in `slot` has taken the place of, if there is one.
    pub fn note_edit(&mut self, installed: &InstalledPackage, slot: &Slot) {
        let body = &installed.plan.bodies[slot];
        let can_be_offered = !matches!(body.author.origin, Origin::Rules | Origin::Edited);
        if let Some(judged) = installed.judged_fingerprint(slot)
            && installed.is_edited(slot)
            && can_be_offered
        {
            let drift = &installed.drift[slot];
            let recorded_as = drift.renamed_from.as_ref().unwrap_or(&slot.item);
            self.superseded.insert(Superseded {
                item: slot.item.clone(),
                name: ItemPath::of(recorded_as).name.to_owned(),
                reference: body.reference.clone(),
                body: judged.clone(),
                bypassed: body.bypassed.clone(),
            });
        }
    }

    /// Lets all that was established against the reference `past` hold for `item` as it is today.
    pub fn carry_over(&mut self, item: &Item, past: &Digest) {
        let today = &item.fingerprint;
        let carry = |reference: &mut Digest| {
            if reference == past {
                reference.clone_from(today);
            }
        };
        (self.disputes).update(&item.id, |it| carry(&mut it.candidate.reference));
        (self.held).update(&item.id, |it| carry(&mut it.candidate.reference));
        (self.dropped).update(&item.id, |it| carry(&mut it.candidate.reference));
        self.branches
            .update(&item.id, |it| carry(&mut it.reference));
        self.superseded
            .update(&item.id, |it| carry(&mut it.reference));
        self.references.insert(PastReference::of(item));
    }

    /// Moves the records of renamed items to their new names.
    fn follow(&mut self, renames: &BTreeMap<&ItemId, &ItemId>) {
        for (old, new) in renames.iter().filter(|(old, new)| old != new) {
            self.disputes.rename(old, new);
            self.held.rename(old, new);
            self.inputs.rename(old, new);
            self.drivers.rename(old, new);
            self.dropped.rename(old, new);
            self.branches.rename(old, new);
            self.references.rename(old, new);
            self.soaked.rename(old, new);
            self.superseded.rename(old, new);
        }
    }
}
