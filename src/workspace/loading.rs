//! From `cargo metadata` to a workspace.

use std::process::Command;
use std::sync::OnceLock;

use anyhow::{Context, Result, bail};
use camino::Utf8Path;
use cargo_metadata::{Metadata, TargetKind};

use super::links::Links;
use super::{CrateRoot, Dependency, Edition, Package, Workspace, cargo_program, paths, state};
use crate::domain::{Events, Problem};

impl Workspace {
    /// Runs `cargo metadata --no-deps`, which leaves `Cargo.lock` alone.
    pub fn load(manifest_path: Option<&Utf8Path>, events: Events) -> Result<Self> {
        let metadata = metadata(manifest_path)?;
        let members = metadata.workspace_packages().into_iter();
        let links = Links::read(&metadata);
        let members = members.map(|package| member(&metadata, &links, package));
        Ok(Self {
            root: metadata.workspace_root.clone(),
            state_dir: state::folder(&metadata.workspace_root, &metadata.target_directory),
            members: members.collect::<Result<_>>()?,
            settings: metadata.workspace_metadata["diversify"].clone(),
            metadata,
            target: None,
            events,
            platform: OnceLock::new(),
            borrowed: OnceLock::new(),
            privacy: Default::default(),
            claim: OnceLock::new(),
        })
    }
}

fn metadata(manifest_path: Option<&Utf8Path>) -> Result<Metadata> {
    let mut cargo = Command::new(cargo_program());
    cargo.args(["metadata", "--no-deps", "--format-version=1"]);
    cargo.arg("--color=never");
    if let Some(path) = manifest_path {
        cargo.args(["--manifest-path", path.as_str()]);
    }
    let output = cargo.output().map_err(|error| {
        Problem::new(format!("could not run {:?}: {error}", cargo_program()))
            .help("put cargo on the path, or name it in `CARGO`")
    })?;
    if !output.status.success() {
        let stderr = String::from_utf8_lossy(&output.stderr);
        let said = stderr.trim().trim_start_matches("error: ");
        if said.starts_with("could not find `Cargo.toml`") {
            bail!(Problem::new(said).help("run this inside a crate, or pass `--manifest-path`"));
        }
        let problem = Problem::new("cargo could not read the workspace").note(said);
        bail!(problem.help("`cargo metadata --no-deps` must succeed first"));
    }
    serde_json::from_slice(&output.stdout).context("could not understand `cargo metadata`")
}

fn member(
    metadata: &Metadata,
    links: &Links,
    package: &cargo_metadata::Package,
) -> Result<Package> {
    let relative = |path: &Utf8Path| paths::relative(&metadata.workspace_root, path);
    let Ok(edition) = package.edition.as_str().parse::<Edition>() else {
        let message = format!("edition {} is not supported", package.edition);
        let problem = Problem::new(message).in_file(relative(&package.manifest_path));
        bail!(problem.help("update cargo-diversify"));
    };
    let mut roots: Vec<_> = (package.targets.iter())
        .filter(|it| !(it.is_test() || it.is_bench() || it.is_example() || it.is_custom_build()))
        .map(|target| CrateRoot {
            name: target.name.clone(),
            file: relative(&target.src_path),
            is_binary: target.is_bin(),
            is_proc_macro: target.is_kind(TargetKind::ProcMacro),
            required_features: target.required_features.clone(),
        })
        .collect();
    roots.sort_by_key(|root| (root.is_binary, root.name.clone()));
    let dependencies = (package.dependencies.iter())
        .filter(|it| links.member(it).is_some())
        .map(|it| Dependency {
            package: it.name.clone(),
            key: it.rename.as_ref().unwrap_or(&it.name).clone(),
            kind: it.kind,
            optional: it.optional,
        });
    let indirect = package.dependencies.iter().flat_map(|it| {
        let members = links.members_behind(it).into_iter();
        members.map(|member| (member.name.to_string(), it.kind))
    });
    let mut dir = relative(&package.manifest_path);
    dir.pop();
    Ok(Package {
        name: package.name.to_string(),
        id: package.id.clone(),
        dir,
        edition,
        roots,
        features: package.features.clone(),
        dependencies: dependencies.collect(),
        indirect: indirect.collect(),
        settings: package.metadata["diversify"].clone(),
    })
}
