//! What a workspace needs from beyond its own folder.

use std::collections::BTreeSet;
use std::path::PathBuf;

use camino::{Utf8Path, Utf8PathBuf};
use itertools::{chain, iproduct};

use super::snapshot::Snapshot;
use crate::workspace::config::CargoConfig;
use crate::workspace::links;
use crate::workspace::manifest::Manifest;
use crate::workspace::paths::normalize;

/// Code that holds one of these may reach a folder above its own without spelling `../`.
const CLIMBS: [&str; 3] = [".parent()", ".ancestors()", "\"..\""];

/// No relative path is meant to lead into these, unless the workspace lies there too.
const SYSTEM: [&str; 10] = [
    "dev", "etc", "lib", "lib64", "nix", "opt", "proc", "run", "sys", "usr",
];

/// Path dependencies outside the workspace, and the manifests that they inherit from.
pub fn packages(snapshot: &Snapshot, config: &CargoConfig) -> BTreeSet<Utf8PathBuf> {
    let manifests = (snapshot.texts()).filter(|(path, _)| path.ends_with("Cargo.toml"));
    let declared = manifests.filter_map(|(path, text)| {
        let dir = snapshot.root.join(path.with_file_name(""));
        Some(Manifest::parse(text)?.path_dependencies(&dir))
    });
    let patched = config.patches().into_iter().map(|patch| patch.folder);
    let mut pending: Vec<_> = chain(declared.flatten(), patched).collect();
    let mut found = BTreeSet::new();
    while let Some(dir) = pending.pop() {
        if dir.starts_with(&snapshot.root) || found.contains(&dir) {
            continue;
        }
        for (height, above) in dir.ancestors().enumerate() {
            let Some(manifest) = Manifest::read(above) else {
                continue;
            };
            let is_workspace = manifest.is_workspace();
            let needed = match height {
                0 => dir.clone(),
                _ => above.join("Cargo.toml"),
            };
            if found.insert(needed) {
                pending.extend(manifest.path_dependencies(above));
            }
            if is_workspace {
                break;
            }
        }
    }
    found
}

/// Those of `packages` that depend on the workspace at `root`, and the manifests above them. Left
/// where they are, they would be built with the user's code and not with the copy's.
pub fn dependents(packages: &BTreeSet<Utf8PathBuf>, root: &Utf8Path) -> BTreeSet<Utf8PathBuf> {
    let is_inside = |dir: &Utf8Path| dir.starts_with(root);
    let leads_back =
        |dir: &&Utf8PathBuf| (links::reachable(dir, &is_inside).iter()).any(|it| is_inside(it));
    let folders: Vec<_> = packages.iter().filter(leads_back).collect();
    let above = (folders.iter().flat_map(|dir| dir.ancestors().skip(1)))
        .map(|dir| dir.join("Cargo.toml"))
        .filter(|manifest| packages.contains(manifest));
    chain(folders.iter().copied().cloned(), above).collect()
}

/// The files and folders outside the workspace that its sources name by a relative path.
pub fn named_by_sources(snapshot: &Snapshot) -> BTreeSet<Utf8PathBuf> {
    let root = &snapshot.root;
    let repository = repository(root);
    let is_package = |dir: &&Utf8Path| snapshot.entries.contains_key(&dir.join("Cargo.toml"));
    let mut found = BTreeSet::new();
    for (path, text) in (snapshot.texts()).filter(|(path, _)| path.extension() == Some("rs")) {
        let climbs = repository.is_some() && CLIMBS.iter().any(|sign| text.contains(sign));
        if !climbs && !text.contains("../") {
            continue;
        }
        // Macros start from the file's folder, and build scripts and tests from the package's.
        let starts = chain(path.parent(), path.ancestors().find(is_package));
        let starts: Vec<_> = starts.map(|dir| root.join(dir)).collect();
        let above = (root.ancestors().skip(1))
            .filter(|dir| climbs && repository.is_some_and(|top| dir.starts_with(top)));
        let above: Vec<_> = above.map(Utf8Path::to_owned).collect();
        let literals: BTreeSet<_> = text.split('"').filter_map(path_in).collect();
        let (upward, plain): (Vec<_>, Vec<_>) =
            literals.into_iter().partition(|it| it.contains("../"));
        let places = chain(iproduct!(&starts, upward), iproduct!(&above, plain));
        let places = places.map(|(start, way)| normalize(&start.join(way.trim_start_matches('/'))));
        found.extend(places.filter(|place| !place.starts_with(root) && place.exists()));
    }
    found
}

/// The files and folders that cargo's configuration or `--allow-read` name. A folder of the
/// repository that holds the workspace stands for all that lies beside the way down to it.
pub fn named_by_settings(
    root: &Utf8Path,
    config: &CargoConfig,
    allowed: &[PathBuf],
) -> Vec<Utf8PathBuf> {
    let variables = config.path_variables().into_iter().map(|(_, path)| path);
    let allowed = allowed.iter().flat_map(camino::absolute_utf8);
    let named = chain!(variables, config.library_folders(root), allowed);
    let mut named: Vec<_> = named.map(|path| normalize(&path)).collect();
    let repository = repository(root);
    let holders: Vec<_> = (root.ancestors().skip(1))
        .filter(|dir| repository.is_some_and(|top| dir.starts_with(top)))
        .filter(|dir| named.iter().any(|path| dir.starts_with(path)))
        .collect();
    let children = holders.iter().flat_map(|dir| dir.read_dir_utf8()).flatten();
    let visible = children
        .flatten()
        .filter(|it| !it.file_name().starts_with('.'));
    named.extend(visible.map(|it| it.into_path()));
    named
}

/// Whether `path` exists, and could be something of the project's at `root`.
pub fn is_project_data(path: &Utf8Path, root: &Utf8Path) -> bool {
    let top = path.iter().nth(1);
    let is_system = top != root.iter().nth(1) && top.is_some_and(|it| SYSTEM.contains(&it));
    !is_system && path.iter().all(|part| part != ".git") && path.exists()
}

/// The git repository that the workspace is a folder of. One that holds the user's home folder
/// keeps their settings, and is not the project's.
pub fn repository(root: &Utf8Path) -> Option<&Utf8Path> {
    let top = root.ancestors().find(|dir| dir.join(".git").exists())?;
    let holds_home = std::env::home_dir().is_some_and(|home| home.starts_with(top));
    (top != root && !holds_home).then_some(top)
}

/// The part of a string literal that could be a path. It may follow `KEY=` or a placeholder, and
/// with a placeholder or a wildcard further on, it stands for its folder.
fn path_in(literal: &str) -> Option<&str> {
    let rest = literal.rsplit('=').next()?;
    let after_placeholder = rest.strip_prefix('{').and_then(|it| it.split_once('}'));
    let rest = after_placeholder.map_or(rest, |(_, after)| after);
    let path = match rest.split_once(['{', '*']) {
        Some((start, _)) => start.rsplit_once('/')?.0,
        None => rest,
    };
    (!path.contains('\n')).then_some(path)
}

#[test]
fn a_literal_gives_the_part_of_a_path_that_is_certain() {
    assert_eq!(path_in("../proto/msg.proto"), Some("../proto/msg.proto"));
    assert_eq!(path_in("cargo:rustc-link-search=../lib"), Some("../lib"));
    assert_eq!(path_in("{dir}/../cases/v{}.json"), Some("/../cases"));
    assert_eq!(path_in("../cases/*.json"), Some("../cases"));
    assert_eq!(path_in("term {term}"), None);
}
