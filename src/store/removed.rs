//! The copy that a plain `remove` leaves in the target folder. It has the form of a store, and only
//! `sync --restore` reads it.

use anyhow::Result;
use camino::Utf8PathBuf;
use itertools::Itertools;
use regex::RegexSet;

use super::{DisputeRecord, Id, Store};
use crate::domain::Slot;
use crate::layout::InstalledPackage;
use crate::workspace::{Package, Workspace};

impl Store {
    /// The path is absolute.
    pub fn copy_dir(workspace: &Workspace, package: &Package) -> Utf8PathBuf {
        workspace.state_dir.join("removed").join(&package.name)
    }

    pub fn read_copy(workspace: &Workspace, package: &Package) -> Result<Self> {
        Self::read_dir(&workspace.root, &Self::copy_dir(workspace, package))
    }

    pub fn write_copy(&self) -> Result<()> {
        for (file, text) in self.changes()? {
            file.parent().map_or(Ok(()), fs_err::create_dir_all)?;
            match text {
                Some(text) => fs_err::write(file, text)?,
                None => fs_err::remove_file(file)?,
            }
        }
        Ok(())
    }

    /// Leaves only the open disputes and the user's own rulings.
    pub fn empty_into(&mut self, copy: &mut Self) {
        let is_ruled =
            |it: &DisputeRecord| it.dispute.rulings.iter().any(|it| it.arbiter.is_none());
        for record in self.disputes.extract(|it| !it.is_open() && !is_ruled(it)) {
            copy.disputes.insert(record);
        }
        let dropped = self.dropped.extract(|_| true).into_iter();
        for it in dropped.sorted_by_key(|it| it.order) {
            copy.drop_body(it.candidate, it.reason, it.detail);
        }
        (self.held.extract(|_| true).into_iter()).for_each(|it| copy.held.insert(it));
        (self.references.extract(|_| true).into_iter()).for_each(|it| copy.references.insert(it));
        (self.drivers.extract(|_| true).into_iter()).for_each(|it| copy.drivers.insert(it));
        (self.inputs.extract(|_| true).into_iter()).for_each(|it| copy.inputs.insert(it));
        self.soaked.extract(|_| true);
        self.superseded.extract(|_| true);
    }

    /// Takes from the copy what it has for the items that `names` matches, where a variant has no
    /// body and has dropped none since.
    pub fn take_back(&mut self, installed: &InstalledPackage, names: &RegexSet) -> Result<()> {
        if names.is_empty() {
            return Ok(());
        }
        let copy = Self::read_copy(installed.workspace, installed.package)?;
        // A body may rest on a driver that was written for another item.
        (copy.drivers.iter()).for_each(|it| self.drivers.insert(it.clone()));
        let items = installed.inventory.items.iter();
        for item in items.filter(|item| names.is_match(&item.id.0)) {
            let own = self.dropped.of(&item.id);
            let dropped_from = own
                .flat_map(|it| it.candidate.variants.first().copied())
                .collect_vec();
            let is_open = |variant| {
                let body = installed.plan.function(&Slot::new(&item.id, variant));
                body.is_none() && !dropped_from.contains(&variant)
            };
            for it in copy.latest_dropped(&item.id) {
                if it.candidate.variants.first().copied().is_some_and(is_open) {
                    let past = Id::of_reference(&it.candidate.reference);
                    if let Some(past) = copy.references.get(&item.id, &past) {
                        self.references.insert(past.clone());
                    }
                    self.drop_body(it.candidate.clone(), it.reason, it.detail.clone());
                }
            }
            (copy.inputs.of(&item.id)).for_each(|it| self.inputs.insert(it.clone()));
            let held = copy.held.of(&item.id);
            for it in held.filter(|it| it.candidate.is_current(item)) {
                self.held.insert(it.clone());
            }
        }
        Ok(())
    }
}
