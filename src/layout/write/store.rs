//! Changes to `.diversify/`, the store in a package's folder.

use anyhow::{Result, ensure};
use camino::{Utf8Component, Utf8PathBuf};
use walkdir::WalkDir;

use super::journal;
use crate::workspace::{Changes, STORE, Workspace};

/// In a git checkout `cargo package` takes hidden folders too, but never one that has a manifest.
const STUB: &str =
    "# This file keeps the folder out of `cargo package`. It describes no package.\n";

/// Writes all of `changes` to the stores of packages, or none, and with them one source that takes
/// a fix. Returns the files that changed.
pub fn write_store(
    workspace: &Workspace,
    changes: &Changes,
    source: Option<(Utf8PathBuf, String)>,
) -> Result<Vec<Utf8PathBuf>> {
    let mut all = with_stubs(workspace, changes)?;
    all.extend(source.map(|(file, text)| (file, Some(text))));
    journal::write(workspace, &all, &Changes::new())
}

/// `changes`, and a stub manifest in each store for as long as that holds anything else.
pub fn with_stubs(workspace: &Workspace, changes: &Changes) -> Result<Changes> {
    let stores: Vec<_> = workspace
        .members
        .iter()
        .map(|it| it.dir.join(STORE))
        .collect();
    for file in changes.keys() {
        let is_plain = file.components().all(|it| it != Utf8Component::ParentDir);
        ensure!(
            is_plain && stores.iter().any(|it| file.starts_with(it)),
            "`{file}` is not in the store of a package"
        );
    }
    let mut all = changes.clone();
    for store in stores
        .iter()
        .filter(|it| changes.keys().any(|file| file.starts_with(it)))
    {
        let stub = store.join("Cargo.toml");
        let entries = WalkDir::new(workspace.root.join(store))
            .into_iter()
            .flatten();
        let mut present = entries
            .filter(|it| !it.file_type().is_dir())
            .filter_map(|it| {
                Utf8PathBuf::try_from(it.path().strip_prefix(&workspace.root).ok()?.to_owned()).ok()
            });
        let is_used = present.any(|file| file != stub && !changes.contains_key(&file))
            || changes
                .iter()
                .any(|(file, text)| file.starts_with(store) && text.is_some());
        if is_used != workspace.root.join(&stub).exists() {
            all.insert(stub, is_used.then(|| STUB.to_owned()));
        }
    }
    Ok(all)
}
