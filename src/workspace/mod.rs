//! The user's workspace, as cargo describes it. Paths are relative to its root unless they say
//! otherwise.

mod borrowing;
pub mod config;
mod git;
pub mod links;
mod loading;
pub mod manifest;
pub mod paths;
mod privacy;
mod selection;
mod state;

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;
use std::sync::OnceLock;

use camino::{Utf8Path, Utf8PathBuf};
use cargo_metadata::DependencyKind;
pub use ra_ap_syntax::Edition;

pub use self::privacy::{Files, GROUND, Redactor};
use crate::domain::{Events, is_our_feature};

/// The folder beside a lock in which we keep what must outlive `cargo clean`.
pub const STORE: &str = ".diversify";

/// New contents for files of the workspace. `None` deletes one.
pub type Changes = BTreeMap<Utf8PathBuf, Option<String>>;

#[derive(Debug)]
pub struct Workspace {
    /// This path is absolute.
    pub root: Utf8PathBuf,
    /// What we keep for this checkout in the target folder lies here. The path is absolute.
    pub state_dir: Utf8PathBuf,
    pub members: Vec<Package>,
    /// This is `[workspace.metadata.diversify]`, or null.
    pub settings: serde_json::Value,
    pub metadata: cargo_metadata::Metadata,
    /// `--target`, which decides what `cfg` leaves out. Set it before reading any items.
    pub target: Option<String>,
    /// Where the work on this workspace says what it does.
    pub events: Events,
    platform: OnceLock<Option<BTreeSet<String>>>,
    borrowed: OnceLock<borrowing::Borrowed>,
    privacy: privacy::Privacy,
    /// This file is locked, which keeps other runs out of `state_dir`.
    claim: OnceLock<std::fs::File>,
}

#[derive(Debug)]
pub struct Package {
    pub name: String,
    pub id: cargo_metadata::PackageId,
    /// This is empty for a package at the root.
    pub dir: Utf8PathBuf,
    pub edition: Edition,
    /// The library comes first, and then the binaries.
    pub roots: Vec<CrateRoot>,
    pub features: BTreeMap<String, Vec<String>>,
    /// Only direct dependencies on other members are listed.
    pub dependencies: Vec<Dependency>,
    /// It depends on these members through packages that are no members.
    indirect: Vec<(String, DependencyKind)>,
    /// This is `[package.metadata.diversify]`, or null.
    pub settings: serde_json::Value,
}

#[derive(Clone, Debug)]
pub struct CrateRoot {
    pub name: String,
    pub file: Utf8PathBuf,
    pub is_binary: bool,
    pub is_proc_macro: bool,
    pub required_features: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Dependency {
    pub package: String,
    /// Its key in the manifest, which differs from `package` when it is renamed.
    pub key: String,
    pub kind: DependencyKind,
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
    /// The members that depend on `package` in any way, directly or not.
    pub fn dependents(&self, package: &Package) -> Vec<&Package> {
        let reached = self.reach(package, |from, to| {
            to.used_members().any(|(name, _)| name == from.name)
        });
        let members = self.members.iter();
        members.filter(|it| reached[1..].contains(it)).collect()
    }

    /// Lists `package`, and then the members that end up in its binaries.
    pub fn linked<'a>(&'a self, package: &'a Package) -> Vec<&'a Package> {
        self.reach(package, |from, to| {
            let mut used = from.used_members();
            used.any(|(name, kind)| kind == DependencyKind::Normal && name == to.name)
        })
    }

    /// Lists `start`, and then the members that one step or more lead to, the nearest first.
    fn reach<'a>(
        &'a self,
        start: &'a Package,
        is_step: fn(&Package, &Package) -> bool,
    ) -> Vec<&'a Package> {
        let (mut reached, mut done) = (vec![start], 0);
        while let Some(&from) = reached.get(done) {
            for to in &self.members {
                if is_step(from, to) && !reached.contains(&to) {
                    reached.push(to);
                }
            }
            done += 1;
        }
        reached
    }

    /// What `rustc --print cfg` says of the target, or nothing when it cannot be asked.
    pub fn platform(&self) -> Option<&BTreeSet<String>> {
        let ask = || {
            let mut rustc = Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()));
            rustc.current_dir(&self.root).args(["--print", "cfg"]);
            let target = self.target.clone();
            if let Some(target) = target.or_else(|| std::env::var("CARGO_BUILD_TARGET").ok()) {
                rustc.args(["--target", &target]);
            }
            let output = rustc.output().ok().filter(|it| it.status.success())?;
            let lines = String::from_utf8_lossy(&output.stdout);
            Some(lines.lines().map(str::to_owned).collect())
        };
        self.platform.get_or_init(ask).as_ref()
    }
}

impl FeatureSelection {
    /// Splits the lists that `-F` was given.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let names = self.features.iter().flat_map(|list| list.split([',', ' ']));
        names.filter(|name| !name.is_empty())
    }
}

impl PartialEq for Package {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Package {
    pub fn manifest(&self) -> Utf8PathBuf {
        self.dir.join("Cargo.toml")
    }

    /// Whether a selection of features can change it at all.
    pub fn has_own_features(&self) -> bool {
        let mut names = self.features.keys();
        names.any(|name| name != "default" && !is_our_feature(name))
    }

    fn used_members(&self) -> impl Iterator<Item = (&str, DependencyKind)> {
        let direct = self.dependencies.iter().map(|it| (&*it.package, it.kind));
        direct.chain(self.indirect.iter().map(|(name, kind)| (&**name, *kind)))
    }

    /// `file` as seen from this package's folder.
    pub fn relative<'a>(&self, file: &'a Utf8Path) -> &'a Utf8Path {
        file.strip_prefix(&self.dir).unwrap_or(file)
    }

    /// Every feature of its own that `selection` turns on, without those that we add.
    pub fn active_features(&self, selection: &FeatureSelection) -> BTreeSet<String> {
        let own = format!("{}/", self.name);
        let unqualified = selection
            .names()
            .map(|it| it.strip_prefix(&own).unwrap_or(it));
        let mut pending: Vec<&str> = unqualified.collect();
        if selection.all {
            pending.extend(self.features.keys().map(String::as_str));
        }
        if !selection.no_default {
            pending.push("default");
        }
        let mut active = BTreeSet::new();
        while let Some(entry) = pending.pop() {
            // `dep/feature` also turns on the feature `dep`, and `dep?/feature` does not.
            let name = entry.split('/').next().unwrap_or(entry);
            if let Some(implied) = self.features.get(name)
                && !is_our_feature(name)
                && active.insert(name.to_owned())
            {
                pending.extend(implied.iter().map(String::as_str));
            }
        }
        active
    }
}

/// The cargo that started us, else the one on the path.
pub fn cargo_program() -> std::ffi::OsString {
    std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into())
}
