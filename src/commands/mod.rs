//! One file per subcommand.

pub mod blank;
pub mod build;
pub mod diff;
pub mod list;
pub mod remove;
pub mod report;

use anyhow::Result;

use crate::items::Item;
use crate::layout::Tree;
use crate::workspace::{CargoFlags, FeatureSelection, Package, PackageSelection, Workspace};

/// What every subcommand starts from: the workspace, and the options that all of them share.
pub struct Context {
    pub workspace: Workspace,
    pub packages: PackageSelection,
    pub flags: CargoFlags,
    pub json: bool,
}

impl Context {
    /// The selected packages.
    pub fn trees(&self) -> Result<Vec<Tree<'_>>> {
        todo!()
    }

    /// The selected packages that have variants. When the user named none and those that cargo
    /// would choose have no variants, every member that has some.
    pub fn diversified_trees(&self) -> Result<Vec<Tree<'_>>> {
        todo!()
    }

    /// The items that `--item`, `--skip` and `--file` select, skipped ones too.
    pub fn items<'t>(&self, tree: &'t Tree) -> Result<Vec<&'t Item>> {
        todo!()
    }

    /// Whether the command line itself holds `--item`, `--skip` or `--file`.
    pub fn filters_items(&self) -> bool {
        todo!()
    }

    pub fn features(&self, package: &Package) -> Result<FeatureSelection> {
        todo!()
    }

    /// `--replicas` and `--faults`, from flags or keys.
    pub fn cluster(&self, package: &Package) -> Result<crate::report::share::Cluster> {
        todo!()
    }
}
