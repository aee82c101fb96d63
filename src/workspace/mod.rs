//! The user's workspace, as cargo describes it. Paths are relative to its root unless they say
//! otherwise.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
pub use ra_ap_syntax::Edition;

/// New contents for files of the workspace. `None` deletes one.
pub type Changes = BTreeMap<Utf8PathBuf, Option<String>>;

#[derive(Debug)]
pub struct Workspace {
    /// Absolute.
    pub root: Utf8PathBuf,
    /// `target/diversify`, absolute: everything that we keep between runs.
    pub state_dir: Utf8PathBuf,
    pub members: Vec<Package>,
    /// `[workspace.metadata.diversify]`, or null.
    pub settings: serde_json::Value,
    pub metadata: cargo_metadata::Metadata,
}

#[derive(Debug)]
pub struct Package {
    pub name: String,
    pub id: cargo_metadata::PackageId,
    /// Empty for a package at the root.
    pub dir: Utf8PathBuf,
    pub edition: Edition,
    /// The library first, then the binaries.
    pub roots: Vec<CrateRoot>,
    pub features: BTreeMap<String, Vec<String>>,
    /// Its direct dependencies on other members.
    pub dependencies: Vec<Dependency>,
    /// `[package.metadata.diversify]`, or null.
    pub settings: serde_json::Value,
}

#[derive(Clone, Debug)]
pub struct CrateRoot {
    pub name: String,
    pub file: Utf8PathBuf,
    pub is_binary: bool,
}

#[derive(Clone, Debug)]
pub struct Dependency {
    pub package: String,
    /// Its key in the manifest, which differs from `package` when it is renamed.
    pub key: String,
    pub kind: cargo_metadata::DependencyKind,
    pub optional: bool,
}

/// `-p`, `--workspace` and `--exclude`.
#[derive(Clone, Debug, Default)]
pub struct PackageSelection {
    pub packages: Vec<String>,
    pub workspace: bool,
    pub exclude: Vec<String>,
}

/// `-F`, `--all-features` and `--no-default-features`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FeatureSelection {
    pub features: Vec<String>,
    pub all: bool,
    pub no_default: bool,
}

/// The flags that every cargo call inherits.
#[derive(Clone, Debug, Default)]
pub struct CargoFlags {
    pub target: Option<String>,
    pub locked: bool,
    pub offline: bool,
    pub jobs: Option<String>,
}

impl Workspace {
    /// Runs `cargo metadata --no-deps`, which leaves `Cargo.lock` alone.
    pub fn load(manifest_path: Option<&Utf8Path>) -> Result<Self> {
        todo!()
    }

    /// The packages to work on, chosen as cargo would choose them.
    pub fn select(&self, selection: &PackageSelection) -> Result<Vec<&Package>> {
        todo!()
    }

    /// The members that depend on `package` in any way, directly or not.
    pub fn dependents(&self, package: &Package) -> Vec<&Package> {
        todo!()
    }
}

impl Package {
    pub fn manifest(&self) -> Utf8PathBuf {
        self.dir.join("Cargo.toml")
    }

    /// `file` as seen from this package's folder.
    pub fn relative<'a>(&self, file: &'a Utf8Path) -> &'a Utf8Path {
        file.strip_prefix(&self.dir).unwrap_or(file)
    }

    /// Every feature of its own that `selection` turns on, without those that we add.
    pub fn active_features(&self, selection: &FeatureSelection) -> BTreeSet<String> {
        todo!()
    }
}

/// The cargo that started us, else the one on the path.
pub fn cargo_program() -> std::ffi::OsString {
    std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into())
}
