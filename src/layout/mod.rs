//! What we write into the user's crate, and reading it back.
//!
//! Each folder imports only from those before it. `format` says how each thing is spelled, `disk`
//! finds the files, and `features` knows which manifests declare what. `render` turns a plan into
//! files, `read` turns the files into a plan, and `write` puts files on the disk.
//!
//! One comparison serves both ways: `render` mends what differs between the disk and a plan, and
//! `read` reports what differs between the disk and the plan that it found as defects.

mod disk;
mod features;
mod format;
mod read;
mod render;
#[cfg(test)]
mod tests;
mod write;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::OnceLock;

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use self::disk::{Disk, Position, StoredBody};
pub use self::format::lock::path as lock_path;
use self::format::mirror;
use self::format::naming::Naming;
use self::format::site::Site;
pub use self::render::blame::Blame;
use self::render::blame::Landmarks;
pub use self::render::rustfmt::Rustfmt;
pub use self::write::{KeepFeatures, Removal, exclude_other_runs, reference_tree, write_store};
use crate::domain::{Author, Digest, Evidence, ItemId, Origin, Problem, Slot, Standard, Variant};
use crate::items::bypassed::Bypassed;
use crate::items::{Function, Inventory, Item};
use crate::workspace::{Changes, Package, Workspace};

/// A package as it is on disk: its reference and its variants.
#[derive(Debug)]
pub struct InstalledPackage<'a> {
    pub workspace: &'a Workspace,
    pub package: &'a Package,
    pub inventory: Inventory,
    /// What is installed, under today's item names: renames are already followed.
    pub plan: Plan,
    /// The bodies of `plan` that are not as the lock recorded them.
    pub drift: BTreeMap<Slot, Drift>,
    /// What is damaged on disk. `plan` holds no missing or orphaned body.
    pub defects: Vec<Defect>,
    /// What each of `defects` is about.
    damaged: BTreeSet<(Variant, Option<ItemId>)>,
    disk: Disk,
    stored: BTreeMap<Slot, StoredBody>,
    /// The functions on disk that are ours to drop: all but the user's helpers and edited orphans.
    accounted: BTreeSet<Position>,
    orphans: Vec<Orphan>,
    rustfmt: Rustfmt,
    naming: OnceLock<Naming>,
    /// The hash by which a guard knows each item's reference.
    reference_hashes: OnceLock<HashMap<ItemId, u64>>,
}

/// A body whose item is gone. Any write drops it.
#[derive(Debug)]
pub struct Orphan {
    pub slot: Slot,
    pub author: Author,
    /// The fingerprint of the reference that it was accepted against.
    pub reference: Digest,
    /// The body with its comments, as [`InstalledPackage::written_text`] would give it.
    pub text: String,
    place: Position,
    comments: Option<Digest>,
}

/// All that a package's variants hold.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Plan {
    pub variants: BTreeSet<Variant>,
    pub bodies: BTreeMap<Slot, Body>,
    pub allows: BTreeSet<Allow>,
    /// Edits that no gate has passed. The lock goes on showing them as edits while they are here.
    pub unjudged: BTreeSet<Slot>,
    /// The earlier written text of a body that is filed again. The file gets every comment of it.
    pub comments: BTreeMap<Slot, String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Body {
    pub function: Function,
    pub author: Author,
    pub evidence: Evidence,
    /// The fingerprint of the reference that it was accepted against.
    pub reference: Digest,
    /// The helpers whose work it does itself, as they were then.
    pub bypassed: Bypassed,
    /// Those of them that have changed since.
    pub changed_helpers: Vec<String>,
    /// It disagrees with the reference on forged private state.
    pub forged: bool,
    /// Why it counts for no share.
    pub idle: Option<Idle>,
    /// What its `evidence` meant when it was accepted.
    pub standard: Standard,
    /// The first line of each branch that never ran.
    pub unrun: Vec<String>,
    /// The feature selections under which it was judged. They are unknown if this is empty.
    pub features: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Idle {
    /// Nothing calls it in this variant.
    Uncalled,
    /// It compiles to the same instructions as another implementation of the item.
    Converged,
}

#[derive(Clone, Debug, Default)]
pub struct Drift {
    /// The reference, or a helper that the body bypasses, changed after the body was accepted.
    pub stale: bool,
    /// The user changed the body.
    pub edited: bool,
    pub renamed_from: Option<ItemId>,
}

#[derive(Clone, Debug)]
pub struct Defect {
    pub variant: Variant,
    pub item: Option<ItemId>,
    /// It names the file, the line and the remedy.
    pub problem: Problem,
    /// Mending it would discard something that the user wrote.
    pub holds_edit: bool,
}

/// A lint allowed on one thing of the reference, in one variant that leaves it unused.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Allow {
    pub variant: Variant,
    file: Utf8PathBuf,
    target: AllowTarget,
    lint: String,
}

/// Offsets are into the reference's text.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum AllowTarget {
    /// What starts here, after its attributes.
    Node(usize),
    /// The module or block that ends here, by an inner attribute.
    List(usize),
    /// The module that this variant file is.
    VariantModule(Utf8PathBuf),
}

/// A plan as files.
pub struct Rendered {
    /// Every file that the plan concerns, changed or not: sources, variant files, the lock and the
    /// manifests, those that forward features too. Staged over the reference tree it builds.
    pub files: Changes,
    /// The files that go to the disk in another form. There the guards of stale bodies stop a build,
    /// while the lab must be able to judge those bodies.
    on_disk: Changes,
    variants: BTreeSet<Variant>,
    landmarks: Landmarks,
}

impl Body {
    /// Whether all that it was accepted against is still as it was.
    pub fn is_current(&self, item: &Item) -> bool {
        self.reference == item.fingerprint && self.changed_helpers.is_empty()
    }
}

impl Plan {
    pub fn function(&self, slot: &Slot) -> Option<&Function> {
        self.bodies.get(slot).map(|body| &body.function)
    }
}

impl InstalledPackage<'_> {
    /// A variant counts even if all that is left of it is a defect.
    pub fn has_variants(&self) -> bool {
        !self.plan.variants.is_empty() || !self.defects.is_empty()
    }

    /// Whether `plan` holds in `slot` what is installed there.
    pub fn is_kept_by(&self, plan: &Plan, slot: &Slot) -> bool {
        self.plan.function(slot) == plan.function(slot)
    }

    pub fn is_edited(&self, slot: &Slot) -> bool {
        self.drift.get(slot).is_some_and(|drift| drift.edited)
    }

    /// Whether dropping the body would discard the user's own work.
    pub fn is_users(&self, slot: &Slot) -> bool {
        let body = self.plan.bodies.get(slot);
        self.is_edited(slot) || body.is_some_and(|body| body.author.origin == Origin::Edited)
    }

    /// Whether `plan` holds in `slot` a body that an earlier run accepted.
    pub fn is_untouched(&self, plan: &Plan, slot: &Slot) -> bool {
        !self.is_edited(slot) && self.is_kept_by(plan, slot)
    }

    pub fn is_stale(&self, slot: &Slot) -> bool {
        self.drift.get(slot).is_some_and(|drift| drift.stale)
    }

    /// The file and line of an installed body.
    pub fn locate(&self, slot: &Slot) -> Option<(Utf8PathBuf, usize)> {
        let place = &self.stored.get(slot)?.place;
        Some((place.0.clone(), self.disk.line(place)))
    }

    /// An installed body with the comments above and inside it, in the reference's scope. A write
    /// that drops the body drops those comments, so this is the text to archive.
    pub fn written_text(&self, slot: &Slot) -> Option<String> {
        let function = self.plan.function(slot)?.text();
        Some(
            self.disk
                .with_comments(&self.stored.get(slot)?.place, function),
        )
    }

    /// The fingerprint that a body had when it was last judged.
    pub fn judged_fingerprint(&self, slot: &Slot) -> Option<&Digest> {
        Some(&self.stored.get(slot)?.judged)
    }

    /// With no `item`, it asks about the variant as a whole.
    pub fn has_defect(&self, variant: Variant, item: Option<&ItemId>) -> bool {
        self.damaged.contains(&(variant, item.cloned()))
    }

    pub fn orphans(&self) -> impl Iterator<Item = &Orphan> {
        self.orphans.iter()
    }

    fn site<'t>(&'t self, item: &'t Item, variant: Variant) -> Site<'t> {
        let naming = self.naming.get_or_init(|| Naming::of(&self.inventory));
        Site::new(self.package, &self.inventory, naming, item, variant)
    }

    /// The text of a source file without our additions.
    fn source(&self, file: &Utf8Path) -> &str {
        &self.inventory.files[file].reference.text
    }

    /// Whether `file` is a source of this package alone, which may take an `allow` or a guard.
    fn owns(&self, file: &Utf8Path) -> bool {
        let source = self.inventory.files.get(file);
        source.is_some_and(|it| !it.is_foreign)
    }

    /// A file that has come to be shared since its bodies were filed is still ours to edit.
    fn may_edit(&self, file: &Utf8Path) -> bool {
        mirror::is_inside(self.package, file)
    }
}
