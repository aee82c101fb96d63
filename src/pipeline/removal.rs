//! What `remove` keeps of the bodies that it takes out.

use std::collections::BTreeSet;

use anyhow::Result;
use camino::Utf8PathBuf;
use itertools::Itertools;

use crate::domain::{Digest, Slot, Variant};
use crate::layout::{InstalledPackage, Removal};
use crate::store::{DropReason, Kept, Store};
use crate::workspace::{Package, Workspace};

/// The stores of the packages that one `remove` concerns, as it leaves them.
#[derive(Default)]
pub struct Archive {
    copies: Vec<(Utf8PathBuf, Store)>,
    /// How many bodies go to the stores, where they stay barred.
    pub barred: usize,
    /// The records that a plain `remove` leaves in the stores.
    pub disputes: usize,
    pub rulings: usize,
}

impl Archive {
    /// Keeps the bodies of the slots that go, and the orphans among which `sweeps` holds.
    pub fn add_bodies(
        &mut self,
        removal: &mut Removal,
        installed: &InstalledPackage,
        goes: impl Fn(&Slot) -> bool,
        sweeps: impl Fn(&Slot) -> bool,
    ) -> Result<()> {
        let mut store = Store::of(installed)?;
        for slot in installed.plan.bodies.keys().filter(|it| goes(it)) {
            store.note_edit(installed, slot);
            if let Some(body) = Kept::of_body(installed, slot) {
                store.drop_body(body, DropReason::Removed, String::new());
                self.barred += 1;
            }
        }
        for orphan in installed.orphans().filter(|it| sweeps(&it.slot)) {
            let is_named = goes(&orphan.slot);
            let reason = if is_named {
                DropReason::Removed
            } else {
                DropReason::Orphaned
            };
            store.drop_body(Kept::of_orphan(orphan), reason, String::new());
            self.barred += usize::from(is_named);
        }
        removal.add_to_store(store.changes()?);
        Ok(())
    }

    /// Moves the bodies and the store to the copy. `installed` is `None` if the lock is damaged.
    pub fn add_package(
        &mut self,
        removal: &mut Removal,
        workspace: &Workspace,
        package: &Package,
        installed: Option<&InstalledPackage>,
    ) -> Result<()> {
        let mut store = installed.map_or_else(|| Store::read(workspace, package), Store::of)?;
        let mut copy = Store::read_copy(workspace, package)?;
        let bodies = installed.into_iter().flat_map(|it| {
            let filed = it
                .plan
                .bodies
                .keys()
                .filter_map(|slot| Kept::of_body(it, slot));
            it.orphans().map(Kept::of_orphan).chain(filed)
        });
        let bodies = bodies.collect_vec();
        let has_code = !bodies.is_empty()
            || store.candidates().next().is_some()
            || store.drivers.iter().next().is_some()
            || store.dropped.iter().next().is_some();
        store.empty_into(&mut copy);
        for body in bodies {
            copy.drop_body(body, DropReason::Removed, String::new());
        }
        let open = store.disputes.iter().filter(|it| it.is_open()).count();
        self.disputes += open;
        self.rulings += store.disputes.iter().count() - open + store.branches.iter().count();
        if has_code && !copy.changes()?.is_empty() {
            self.copies
                .push((Store::copy_dir(workspace, package), copy));
        }
        removal.add_to_store(store.changes()?);
        Ok(())
    }

    /// The folders that `write` writes to.
    pub fn copies(&self) -> impl Iterator<Item = &Utf8PathBuf> {
        self.copies.iter().map(|(dir, _)| dir)
    }

    /// This comes before the removal, so that nothing is lost if either fails.
    pub fn write(&self) -> Result<()> {
        self.copies
            .iter()
            .try_for_each(|(_, copy)| copy.write_copy())
    }
}

/// Copies those of `files` that belong to a variant, since not all that the user wrote in them is
/// a body. Returns the folder, unless there is no such file.
pub fn copy_variant_files<'a>(
    workspace: &Workspace,
    files: impl Iterator<Item = &'a Utf8PathBuf>,
) -> Result<Option<Utf8PathBuf>> {
    let of_variants = files.filter(|file| {
        file.iter().any(|part| part.parse::<Variant>().is_ok())
            && workspace.root.join(file).exists()
    });
    let files = BTreeSet::from_iter(of_variants);
    let contents = files.iter().map(|it| fs_err::read(workspace.root.join(it)));
    let contents: Vec<_> = contents.try_collect()?;
    let name = format!("files.{}", &Digest::of(&contents).as_str()[..8]);
    let dir = workspace.state_dir.join("removed").join(name);
    for (file, content) in files.iter().zip(contents) {
        let copy = dir.join(file);
        copy.parent().map_or(Ok(()), fs_err::create_dir_all)?;
        fs_err::write(copy, content)?;
    }
    Ok((!files.is_empty()).then_some(dir))
}
