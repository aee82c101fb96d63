//! The links between packages that `cargo metadata --no-deps` does not show: patches, and the
//! packages that are no members.

use std::collections::BTreeSet;

use camino::{Utf8Path, Utf8PathBuf};
use cargo_metadata::{Dependency, Metadata, Package};

use super::config::CargoConfig;
use super::manifest::{Manifest, Patch};

const CRATES_IO: &str = "https://github.com/rust-lang/crates.io-index";

pub(super) struct Links<'a> {
    metadata: &'a Metadata,
    patches: Vec<Patch>,
}

impl<'a> Links<'a> {
    pub fn read(metadata: &'a Metadata) -> Self {
        let root = &metadata.workspace_root;
        let mut patches = CargoConfig::read(&super::config::working_dir(root)).patches();
        let manifest = Manifest::read(root);
        patches.extend(manifest.iter().flat_map(|it| it.patches(root)));
        Self { metadata, patches }
    }

    /// The member that `dependency` is, by its path or by a patch.
    pub fn member(&self, dependency: &Dependency) -> Option<&'a Package> {
        let member = self.member_at(&self.folder(dependency)?)?;
        let fits = dependency.path.is_some() || dependency.req.matches(&member.version);
        fits.then_some(member)
    }

    /// The members that a `dependency` which is no member brings in.
    pub fn members_behind(&self, dependency: &Dependency) -> Vec<&'a Package> {
        let is_member = |dir: &Utf8Path| self.member_at(dir).is_some();
        let start = self.folder(dependency).filter(|dir| !is_member(dir));
        let reached = start.iter().flat_map(|dir| reachable(dir, &is_member));
        reached.filter_map(|dir| self.member_at(&dir)).collect()
    }

    fn folder(&self, dependency: &Dependency) -> Option<Utf8PathBuf> {
        let source = (dependency.source.as_ref()).map_or("", |source| &source.repr);
        let applies = |patch: &&Patch| {
            let is_same_source = match patch.source.as_str() {
                "crates-io" => source.ends_with(CRATES_IO),
                url if url.contains("://") => {
                    source.contains(url.trim_end_matches('/').trim_end_matches(".git"))
                }
                _registry => dependency.registry.is_some(),
            };
            patch.package == dependency.name && is_same_source
        };
        let patched = || Some(self.patches.iter().find(applies)?.folder.clone());
        dependency.path.clone().or_else(patched)
    }

    fn member_at(&self, dir: &Utf8Path) -> Option<&'a Package> {
        let mut members = self.metadata.packages.iter();
        members.find(|member| member.manifest_path.parent() == Some(dir))
    }
}

/// The folders of the packages that the one in `start` is built from, by way of paths. The search
/// does not go on from one that `is_end`.
pub fn reachable(start: &Utf8Path, is_end: &dyn Fn(&Utf8Path) -> bool) -> BTreeSet<Utf8PathBuf> {
    let (mut reached, mut pending) = (BTreeSet::new(), vec![start.to_owned()]);
    while let Some(dir) = pending.pop() {
        let Some(manifest) = Manifest::read(&dir) else {
            continue;
        };
        for next in manifest.built_from(&dir) {
            if reached.insert(next.clone()) && !is_end(&next) {
                pending.push(next);
            }
        }
    }
    reached
}
