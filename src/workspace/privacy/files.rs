//! Which files below a folder git would share.

use std::collections::BTreeSet;
use std::ops::Bound;
use std::path::Path;

use camino::{Utf8Path, Utf8PathBuf};
use ignore::WalkBuilder;

use crate::workspace::STORE;
use crate::workspace::git::git;

/// Paths are relative to the root.
#[derive(Debug)]
pub struct Files {
    pub(super) root: Utf8PathBuf,
    pub(super) target: Utf8PathBuf,
    real_root: Utf8PathBuf,
    tracked: BTreeSet<Utf8PathBuf>,
    /// The files and links that are tracked, or that no rule ignores.
    listed: BTreeSet<Utf8PathBuf>,
}

impl Files {
    /// A `.gitignore` counts without a repository too, and without git. `target` is cargo's folder.
    pub fn read(root: &Utf8Path, target: &Utf8Path) -> Self {
        let tracked = tracked(root);
        let mut walk = WalkBuilder::new(root);
        let is_in_repository = root.ancestors().any(|dir| dir.join(".git").exists());
        (walk.hidden(false).ignore(false)).require_git(is_in_repository);
        let output = target.to_owned();
        walk.filter_entry(move |it| it.depth() == 0 || !is_generated(it.path(), &output));
        let list = |walk: &WalkBuilder| -> BTreeSet<_> {
            let entries = walk.build().flatten();
            let files = entries.filter(|it| it.file_type().is_some_and(|kind| !kind.is_dir()));
            let relative =
                |path: &Path| Utf8PathBuf::try_from(path.strip_prefix(root).ok()?.to_owned()).ok();
            files.filter_map(|it| relative(it.path())).collect()
        };
        let mut listed = list(&walk);
        // Rules that ignore the whole workspace, as a home folder's may, say nothing about it.
        let manifest = Utf8Path::new("Cargo.toml");
        if !listed.contains(manifest) && !tracked.contains(manifest) {
            listed = list(walk.parents(false).require_git(false));
        }
        listed.extend(tracked.iter().cloned());
        Self {
            root: root.to_owned(),
            target: target.to_owned(),
            real_root: root.canonicalize_utf8().unwrap_or_else(|_| root.to_owned()),
            tracked,
            listed,
        }
    }

    /// Whether git ignores neither this file nor the one that a link makes of it.
    pub fn is_shareable(&self, file: &Utf8Path) -> bool {
        let Ok(real) = self.root.join(file).canonicalize_utf8() else {
            return false;
        };
        let is_target_shared = match real.strip_prefix(&self.real_root) {
            Ok(inside) => self.listed.contains(inside),
            Err(_) => !is_ignored_elsewhere(&real),
        };
        let is_named =
            file.starts_with("..") || file.ancestors().any(|it| self.listed.contains(it));
        is_named && is_target_shared
    }

    pub fn is_tracked(&self, file: &Utf8Path) -> bool {
        self.tracked.contains(file)
    }

    /// The files and links at or below `path` that git does not ignore.
    pub fn below<'a>(&'a self, path: &'a Utf8Path) -> impl Iterator<Item = &'a Utf8Path> {
        let from = (Bound::Included(path), Bound::Unbounded);
        let later = self.listed.range::<Utf8Path, _>(from);
        (later.map(Utf8PathBuf::as_path)).take_while(move |file| file.starts_with(path))
    }
}

/// Whether it is a folder that git, cargo or this tool fills. A target folder that we made before
/// cargo did has no tag.
pub fn is_generated(path: &Path, target: &Utf8Path) -> bool {
    path == target
        || [".git", STORE].iter().any(|name| path.ends_with(name))
        || ["CACHEDIR.TAG", "diversify/lab"]
            .iter()
            .any(|it| path.join(it).exists())
}

fn tracked(root: &Utf8Path) -> BTreeSet<Utf8PathBuf> {
    let listing = git(root).args(["ls-files", "-z"]).output();
    let listing = listing.map(|it| it.stdout).unwrap_or_default();
    let names = String::from_utf8_lossy(&listing);
    let files = names.split_terminator('\0').map(Utf8PathBuf::from);
    // A submodule is listed as one entry, and has ignored files of its own.
    files.filter(|file| !root.join(file).is_dir()).collect()
}

fn is_ignored_elsewhere(file: &Utf8Path) -> bool {
    let mut git = git(&file.with_file_name(""));
    let status = git.args(["check-ignore", "-q", file.as_str()]).status();
    status.is_ok_and(|status| status.success())
}
