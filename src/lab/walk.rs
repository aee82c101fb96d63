//! Reading the user's tree. No ignore file counts, since tests may need what git does not keep.

use std::collections::BTreeSet;
use std::fs::FileType;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};

use super::snapshot::{Entries, Entry, stamp};
use crate::workspace::paths::normalize;
use crate::workspace::{STORE, Workspace};

const OTHER_VERSION_CONTROL: [&str; 4] = [".hg", ".jj", ".svn", ".pijul"];

/// All at `start` that belongs in the copy, which is all but build output and our own store.
pub fn entries(workspace: &Workspace, start: &Utf8Path) -> Result<Entries> {
    let mut walk = Walk {
        workspace,
        real_root: workspace.root.canonicalize_utf8()?,
        followed: BTreeSet::new(),
        entries: Entries::new(),
    };
    let found = fs_err::metadata(normalize(&workspace.root.join(start)))?;
    if found.is_dir() {
        walk.folder(start, Code::Own)?;
    } else {
        walk.child(start, found.file_type(), Code::Own)?;
    }
    Ok(walk.entries)
}

/// The folder that `git` stands for. In a worktree or a submodule, `.git` is a file that names it.
pub fn git_dir(git: &Utf8Path) -> Utf8PathBuf {
    let text = std::fs::read_to_string(git).unwrap_or_default();
    match text.strip_prefix("gitdir:") {
        Some(dir) => normalize(&git.with_file_name(dir.trim())),
        None => git.to_owned(),
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Code {
    Own,
    Vendored,
}

struct Walk<'a> {
    workspace: &'a Workspace,
    real_root: Utf8PathBuf,
    /// The outside folders that links led into, so that a cycle ends.
    followed: BTreeSet<Utf8PathBuf>,
    entries: Entries,
}

impl Walk<'_> {
    fn folder(&mut self, dir: &Utf8Path, code: Code) -> Result<()> {
        let (full, events) = (self.original(dir), &self.workspace.events);
        let is_vendored = full.join(".cargo-checksum.json").exists();
        let code = if is_vendored { Code::Vendored } else { code };
        for child in fs_err::read_dir(&full)? {
            let child = child?;
            let Ok(name) = child.file_name().into_string() else {
                events.detail("Skipping", format_args!("{:?}: not UTF-8", child.path()));
                continue;
            };
            let path = dir.join(name);
            // What we cannot read, the user's tests cannot read either.
            if let Err(error) = self.child(&path, child.file_type()?, code) {
                events.detail("Skipping", format_args!("{path}: {error}"));
            }
        }
        Ok(())
    }

    fn child(&mut self, path: &Utf8Path, kind: FileType, code: Code) -> Result<()> {
        let original = self.original(path);
        let name = path.file_name().unwrap_or_default();
        let metadata = fs_err::metadata(&original)?;
        let is_text = code == Code::Own
            && (matches!(path.extension(), Some("rs" | "toml")) || name == "Cargo.lock");
        let is_generated = || {
            name == STORE
                || original == self.workspace.metadata.target_directory
                || original == self.workspace.state_dir
                || original.join("CACHEDIR.TAG").exists()
                || original.join("diversify/lab/index.json").exists()
        };
        // A package above the workspace holds it, and it has been read already.
        let entry = if original == self.workspace.root {
            return Ok(());
        } else if name == ".git" {
            Entry::Link(git_dir(&original))
        } else if metadata.is_dir() && (OTHER_VERSION_CONTROL.contains(&name) || is_generated()) {
            return Ok(());
        } else if kind.is_symlink()
            && let Some(link) = self.link(&original)?
            && !(is_text && matches!(link, Entry::Link(_)))
        {
            link
        } else if metadata.is_dir() {
            self.folder(path, code)?;
            Entry::Folder
        } else if !metadata.is_file() {
            return Ok(());
        } else if is_text && let Ok(text) = std::fs::read_to_string(&original) {
            Entry::text(text)
        } else {
            fs_err::File::open(&original)?;
            Entry::File {
                original,
                size: metadata.len(),
                stamp: stamp(&metadata),
            }
        };
        self.entries.insert(path.to_owned(), entry);
        Ok(())
    }

    fn original(&self, path: &Utf8Path) -> Utf8PathBuf {
        normalize(&self.workspace.root.join(path))
    }

    /// A link to a folder of sources outside the workspace gives `None`. Sources are copied, for we
    /// may edit them.
    fn link(&mut self, link: &Utf8Path) -> Result<Option<Entry>> {
        let target = link.canonicalize_utf8()?;
        if let Ok(inner) = target.strip_prefix(&self.real_root) {
            return Ok(Some(Entry::Alias(inner.to_owned())));
        }
        let mut roots = self.workspace.members.iter().flat_map(|it| &it.roots);
        let holds_sources = target.is_dir()
            && roots.any(|root| {
                let file = self.workspace.root.join(&root.file);
                file.starts_with(link) || link.starts_with(file.with_file_name(""))
            })
            && self.followed.insert(target.clone());
        Ok((!holds_sources).then_some(Entry::Link(target)))
    }
}
