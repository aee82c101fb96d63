//! The reference tree as it was when the lab opened.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use itertools::chain;

use super::{outside, walk};
use crate::domain::{Digest, Problem};
use crate::workspace::config::CargoConfig;
use crate::workspace::manifest::Manifest;
use crate::workspace::paths::{self, normalize};
use crate::workspace::{Changes, Workspace};

/// Past this many bytes in all, files other than sources are not read until they are copied.
const MOST_HASHED: u64 = 4 << 20;

pub type Entries = BTreeMap<Utf8PathBuf, Entry>;

pub struct Snapshot {
    pub root: Utf8PathBuf,
    pub entries: Entries,
    /// Path dependencies outside the workspace, and the workspaces that they inherit from.
    pub outside_packages: BTreeSet<Utf8PathBuf>,
    /// The outside packages and manifests that are among the entries, by paths that start with `..`.
    pub copied: BTreeSet<Utf8PathBuf>,
    /// Files and folders outside the workspace that it names. Links to them lie beside the copy.
    pub outside_files: BTreeSet<Utf8PathBuf>,
}

#[derive(Clone, Debug)]
pub enum Entry {
    Folder,
    /// A source or a manifest. It is held here, so that edits during a run change no verdict.
    Text {
        text: String,
        digest: Digest,
    },
    /// Any other file, known by a stamp that changes with it.
    File {
        original: Utf8PathBuf,
        size: u64,
        stamp: String,
    },
    /// A link to another entry.
    Alias(Utf8PathBuf),
    /// A link to something that is not copied.
    Link(Utf8PathBuf),
}

impl Snapshot {
    pub fn take(
        workspace: &Workspace,
        reference: &Changes,
        config: &CargoConfig,
        allowed: &[PathBuf],
    ) -> Result<Self> {
        let mut snapshot = Self {
            root: workspace.root.clone(),
            entries: walk::entries(workspace, "".into())?,
            copied: BTreeSet::new(),
            outside_packages: BTreeSet::new(),
            outside_files: BTreeSet::new(),
        };
        snapshot.entries = snapshot.with(reference)?;
        // A cargo that a test starts in the copy finds the original further up, and would apply
        // its lists twice.
        if workspace.state_dir.starts_with(&workspace.root) {
            for name in [".cargo/config", ".cargo/config.toml"] {
                snapshot.entries.remove(Utf8Path::new(name));
            }
        }
        snapshot.add_outside_packages(workspace, config)?;
        snapshot.stamp_by_content()?;
        let mut named = outside::named_by_sources(&snapshot);
        named.extend(outside::named_by_settings(&workspace.root, config, allowed));
        snapshot.link_outside_files(workspace, named);
        Ok(snapshot)
    }

    pub fn digest(&self) -> Digest {
        // Folders are left out because ours stay behind when their files are taken away.
        let inside = (self.entries.iter())
            .filter(|(path, it)| !matches!(it, Entry::Folder) && path.file_name() != Some(".git"))
            .map(|(path, entry)| format!("{path} {}", entry.key()));
        let outside = self.outside_packages.iter().chain(&self.outside_files);
        let outside = outside.flat_map(|path| {
            let walk = walkdir::WalkDir::new(path).sort_by_file_name().into_iter();
            walk.filter_entry(|entry| {
                let is_ours = entry.path() == self.root
                    || [".git", crate::workspace::STORE]
                        .iter()
                        .any(|it| entry.file_name() == *it);
                !is_ours && !entry.path().join("CACHEDIR.TAG").exists()
            })
            .filter_map(|entry| {
                let entry = entry.ok()?;
                let metadata = entry.path().metadata().ok().filter(Metadata::is_file)?;
                Some(format!("{:?} {}", entry.path(), stamp(&metadata)))
            })
        });
        Digest::of(inside.chain(outside))
    }

    /// Returns the entries as they are after `changes`.
    pub fn with(&self, changes: &Changes) -> Result<Entries> {
        let mut entries = self.entries.clone();
        for (path, text) in changes {
            let path = self.resolve(path)?;
            match text {
                Some(text) => entries.insert(path, Entry::text(text.clone())),
                None => entries.remove(&path),
            };
        }
        Ok(entries)
    }

    /// The entry that a write to `path` really changes.
    pub fn resolve(&self, path: &Utf8Path) -> Result<Utf8PathBuf> {
        let full = normalize(&self.root.join(path));
        let outside = || {
            Problem::new("this file lies outside the workspace, so it cannot be copied")
                .in_file(path)
                .help("move it into the workspace, or leave it out with `--file`")
        };
        let mut resolved = Utf8PathBuf::new();
        for component in full.strip_prefix(&self.root).map_err(|_| outside())? {
            resolved.push(component);
            match self.entries.get(&resolved) {
                Some(Entry::Alias(target)) => resolved = target.clone(),
                Some(Entry::Link(_)) => return Err(outside().into()),
                _ => {}
            }
        }
        Ok(resolved)
    }

    pub fn texts(&self) -> impl Iterator<Item = (&Utf8Path, &str)> {
        self.entries.iter().filter_map(|(path, entry)| match entry {
            Entry::Text { text, .. } => Some((path.as_path(), text.as_str())),
            _ => None,
        })
    }

    pub fn manifest(&self, path: &Utf8Path) -> Option<Manifest> {
        match self.entries.get(&self.resolve(path).ok()?)? {
            Entry::Text { text, .. } => Manifest::parse(text),
            _ => None,
        }
    }

    /// Where that is cheap, a fresh checkout of the same files gets the same digest.
    fn stamp_by_content(&mut self) -> Result<()> {
        let files: Vec<_> = (self.entries.values_mut())
            .filter_map(|entry| match entry {
                Entry::File {
                    original,
                    size,
                    stamp,
                } => Some((&*original, *size, stamp)),
                _ => None,
            })
            .collect();
        if files.iter().map(|(_, size, _)| size).sum::<u64>() <= MOST_HASHED {
            for (original, _, stamp) in files {
                let mode = fs_err::metadata(original)?.mode().to_le_bytes();
                *stamp = Digest::of([&mode[..], &fs_err::read(original)?]).to_string();
            }
        }
        Ok(())
    }

    /// Copies the outside packages that depend on the workspace, and notes the others.
    fn add_outside_packages(&mut self, workspace: &Workspace, config: &CargoConfig) -> Result<()> {
        let packages = outside::packages(self, config);
        self.copied = outside::dependents(&packages, &self.root);
        self.outside_packages = &packages - &self.copied;
        for path in &self.copied {
            let way = paths::relative(&self.root, path);
            self.entries.extend(walk::entries(workspace, &way)?);
        }
        Ok(())
    }

    /// Keeps those of `named` that a link can stand for: no part of the copy may lie under one.
    fn link_outside_files(&mut self, workspace: &Workspace, named: BTreeSet<Utf8PathBuf>) {
        for path in named {
            let mut own = chain([&self.root, &workspace.state_dir], &self.copied);
            let overlaps = own.any(|own| own.starts_with(&path) || path.starts_with(own));
            let is_linked = path.ancestors().any(|it| self.outside_files.contains(it));
            if !overlaps && !is_linked && outside::is_project_data(&path, &self.root) {
                self.outside_files.insert(path);
            }
        }
    }
}

impl Entry {
    pub fn text(text: String) -> Self {
        let digest = Digest::of([&text]);
        Self::Text { text, digest }
    }

    /// Differs between entries that differ.
    pub fn key(&self) -> String {
        match self {
            Self::Folder => "folder".to_owned(),
            Self::Text { digest, .. } => digest.to_string(),
            Self::File { stamp, .. } => stamp.clone(),
            Self::Alias(target) | Self::Link(target) => format!("-> {target}"),
        }
    }
}

/// Changes whenever the file is written, even by a program that puts its mtime back.
pub fn stamp(file: &Metadata) -> String {
    let (size, mode, inode) = (file.len(), file.mode(), file.ino());
    let (seconds, nanoseconds) = (file.ctime(), file.ctime_nsec());
    format!("{size} {mode:o} {inode} {seconds}.{nanoseconds}")
}
