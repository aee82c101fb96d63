//! Has the tests' cryptographic dependencies optimised.
//!
//! A consensus protocol signs or checks something in most calls. Unoptimised, one signature takes far
//! longer than the code around it, and a search would be over after a few inputs.

use anyhow::Result;
use cargo_metadata::Metadata;
use toml_edit::DocumentMut;

use super::Lab;
use super::process::{self, Stdout};
use crate::workspace::manifest::Manifest;

const CATEGORY: &str = "cryptography";

impl Lab<'_> {
    /// The arguments for cargo. Dependencies that cannot be listed are built as they are.
    pub(super) fn optimised_cryptography(&self) -> Result<Vec<String>> {
        let manifest = self.scratch.root.join("Cargo.toml");
        let mut cargo = self.cargo.bare(&["metadata"], &manifest);
        let target = &self.cargo.toolchain.target;
        cargo.args(["--format-version=1", "--filter-platform", target]);
        cargo.set("CARGO_TARGET_DIR", &self.scratch.target);
        cargo.set("CARGO_NET_OFFLINE", "true");
        let command = cargo.command(&self.environment.unconfined);
        let finished = process::run(command, Stdout::Apart, self.options.build_limit())?;
        let metadata = serde_json::from_str(&finished.stdout);
        let own = Manifest::read(&self.scratch.root);
        let configs = self.cargo.toolchain.config.files.iter();
        let documents = (configs.map(|it| &it.document)).chain(own.iter().map(Manifest::document));
        let configured = Vec::from_iter(documents.flat_map(configured_packages));
        Ok(metadata.map_or(Vec::new(), |it| settings(&it, &configured)))
    }
}

/// The package specs that have settings of their own in some profile.
fn configured_packages(document: &DocumentMut) -> impl Iterator<Item = &str> {
    let profiles = document.get("profile").and_then(|it| it.as_table_like());
    let profiles = profiles.into_iter().flat_map(|it| it.iter());
    let packages = profiles.filter_map(|(_, it)| it.get("package")?.as_table_like());
    packages.flat_map(|it| it.iter()).map(|(spec, _)| spec)
}

/// Debug assertions and overflow checks stay on, so nothing changes but the speed.
fn settings(metadata: &Metadata, configured: &[&str]) -> Vec<String> {
    let packages = metadata.packages.iter();
    let dependencies = packages.filter(|it| !metadata.workspace_members.contains(&it.id));
    let is_cryptography = |name: &String| name.split("::").next() == Some(CATEGORY);
    dependencies
        .filter(|it| it.categories.iter().any(is_cryptography))
        // Cargo refuses two specs for one package.
        .filter(|it| {
            !configured
                .iter()
                .any(|spec| spec.contains(it.name.as_str()))
        })
        .map(|it| {
            format!(
                "--config=profile.dev.package.'{}@{}'.opt-level=3",
                it.name, it.version
            )
        })
        .collect()
}
