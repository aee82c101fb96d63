//! What we write into the user's crate, and reading it back.

mod addition;
mod text;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

use crate::digest::Digest;
use crate::gates::probe::Evidence;
use crate::items::{Function, Inventory, ItemId, Reference};
use crate::lab::Diagnostic;
use crate::problem::Problem;
use crate::sources::Author;
use crate::variant::Variant;
use crate::workspace::{Changes, Edition, FeatureSelection, Package, Workspace};

/// A package as it is on disk: its reference and its variants.
#[derive(Debug)]
pub struct Tree<'a> {
    pub workspace: &'a Workspace,
    pub package: &'a Package,
    pub inventory: Inventory,
    /// What is installed, under today's item names: renames are already followed.
    pub plan: Plan,
    /// The bodies of `plan` that are not as the lock recorded them.
    pub drift: BTreeMap<Slot, Drift>,
    /// Missing and orphaned bodies and lost cfg lines, none of which `plan` holds but the last.
    pub defects: Vec<Defect>,
}

/// One item in one variant.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Slot {
    pub item: ItemId,
    pub variant: Variant,
}

/// All that a package's variants hold.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Plan {
    pub variants: BTreeSet<Variant>,
    pub bodies: BTreeMap<Slot, Body>,
    pub allows: BTreeSet<Allow>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Body {
    pub function: Function,
    pub author: Author,
    pub evidence: Evidence,
    /// The fingerprint of the reference that it was accepted against.
    pub reference: Digest,
    /// It disagrees with the reference on forged private state.
    pub forged: bool,
    /// Why it counts for no share.
    pub idle: Option<Idle>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Idle {
    /// Nothing calls it in this variant.
    Uncalled,
    /// It compiles to the same instructions as another version of the item.
    Converged,
}

#[derive(Clone, Debug, Default)]
pub struct Drift {
    /// The reference changed after the body was accepted.
    pub stale: bool,
    /// The user changed the body.
    pub edited: bool,
    pub renamed_from: Option<ItemId>,
}

#[derive(Clone, Debug)]
pub struct Defect {
    pub variant: Variant,
    pub item: Option<ItemId>,
    /// With the file, the line and the remedy.
    pub problem: Problem,
    /// Mending it would discard something that the user wrote.
    pub holds_edit: bool,
}

/// A lint allowed on one thing of the reference, in one variant that leaves it unused.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Allow {
    pub variant: Variant,
}

/// A plan as files.
pub struct Rendered {
    /// Every file that the plan concerns, changed or not: sources, variant files, the lock and the
    /// manifests, those that forward features too. Staged over the reference tree it builds.
    pub files: Changes,
}

/// What a compiler message about rendered files is about.
pub enum Blame {
    /// A fault inside this body.
    Body(Slot),
    /// Nothing calls this body in its variant.
    Uncalled(Slot),
    /// Something of the reference that the variant leaves unused.
    Leftover(Allow),
    Elsewhere,
}

impl<'a> Tree<'a> {
    pub fn read(
        workspace: &'a Workspace,
        package: &'a Package,
        features: &FeatureSelection,
    ) -> Result<Self> {
        Ok(Self {
            workspace,
            package,
            inventory: Inventory::read(workspace, package, features, strip)?,
            plan: Plan::default(),
            drift: BTreeMap::new(),
            defects: Vec::new(),
        })
    }

    /// Refuses a crate whose own features, modules or folders have the names that we need.
    pub fn ensure_names_are_free(&self, variants: &BTreeSet<Variant>) -> Result<()> {
        todo!()
    }

    /// Keeps the bytes of all that `plan` leaves as it is. An empty plan removes every trace.
    pub fn render(&self, plan: &Plan) -> Result<Rendered> {
        todo!()
    }

    /// The file and line of an installed body.
    pub fn locate(&self, slot: &Slot) -> Option<(Utf8PathBuf, usize)> {
        todo!()
    }

    /// Writes all the files or none, and returns those that changed. Refuses when the user has
    /// changed one of them since `read`.
    pub fn write(&self, rendered: &Rendered) -> Result<Vec<Utf8PathBuf>> {
        todo!()
    }
}

impl Rendered {
    /// One for each thing that the message names, in a build of `variant`.
    pub fn blame(&self, variant: Variant, diagnostic: &Diagnostic) -> Vec<Blame> {
        todo!()
    }
}

/// Held while a command works on the tree.
pub struct Exclusion {}

/// Waits for or refuses other runs, and completes a write that was interrupted.
pub fn exclude_other_runs(workspace: &Workspace) -> Result<Exclusion> {
    Ok(Exclusion {})
}

/// The changes that would take all our additions out of every member.
pub fn reference_tree(workspace: &Workspace) -> Result<Changes> {
    Ok(Changes::new())
}

pub fn strip(text: &str, _edition: Edition) -> Reference {
    addition::strip(text)
}
