//! The scratch copy on disk, and keeping it equal to what is staged.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use itertools::chain;
use serde::{Deserialize, Serialize};

use super::snapshot::{Entries, Entry, Snapshot, stamp};
use crate::domain::Digest;
use crate::workspace::manifest::Manifest;
use crate::workspace::paths::normalize;
use crate::workspace::{Changes, Workspace};

pub struct Scratch {
    pub snapshot: Snapshot,
    /// This holds all the folders below, and the files that builds and tests must not write.
    pub home: Utf8PathBuf,
    /// This holds `root`, and beside it what the workspace needs from outside itself.
    pub base: Utf8PathBuf,
    pub root: Utf8PathBuf,
    pub target: Utf8PathBuf,
    pub exchange: Utf8PathBuf,
    /// This is `HOME` in the sandbox.
    pub user_home: Utf8PathBuf,
    /// The user's folder that `base` stands for.
    mirrored: Utf8PathBuf,
    build_scripts: Vec<Utf8PathBuf>,
}

/// Each file and link under `base` as we, or a build, left it.
type Index = BTreeMap<Utf8PathBuf, Record>;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Record {
    /// This is the key of the entry that it was made from. What a build generated has none.
    key: Option<String>,
    stamp: String,
    is_from_build: bool,
}

impl Scratch {
    pub fn new(workspace: &Workspace, snapshot: Snapshot) -> Self {
        let home = workspace.state_dir.join("lab");
        // Cargo's search for a workspace root stops at a folder of this name, so the copy cannot be
        // taken for a stray member of the workspace that it lies in.
        let base = home.join("target/package");
        let holds_all = |dir: &&Utf8Path| {
            chain(&snapshot.outside_files, &snapshot.copied).all(|it| it.starts_with(dir))
        };
        let mirrored = workspace.root.ancestors().skip(1).find(holds_all);
        let mirrored = mirrored.unwrap_or(&workspace.root);
        let inner = workspace.root.strip_prefix(mirrored);
        let root = base.join(inner.expect("it is an ancestor"));
        let packages = workspace.metadata.packages.iter();
        let targets = packages.flat_map(|package| &package.targets);
        let build_scripts = (targets.filter(|target| target.is_custom_build()))
            .filter_map(|script| Some(root.join(snapshot.resolve(&script.src_path).ok()?)))
            .collect();
        Self {
            root,
            build_scripts,
            mirrored: mirrored.to_owned(),
            target: home.join("build"),
            exchange: home.join("exchange"),
            user_home: home.join("home"),
            base,
            home,
            snapshot,
        }
    }

    /// Where the user's file or folder at `original` lies in the copy, if it is copied.
    pub fn place(&self, original: &Utf8Path) -> Option<Utf8PathBuf> {
        let mut copied = chain([&self.snapshot.root], &self.snapshot.copied);
        let inner = original.strip_prefix(&self.mirrored).ok()?;
        (copied.any(|it| original.starts_with(it))).then(|| self.base.join(inner))
    }

    /// Makes the copy the snapshot plus `changes`, and touches no file that is right already.
    pub fn sync(&self, changes: &Changes) -> Result<()> {
        for dir in [&self.base, &self.target, &self.exchange] {
            fs_err::create_dir_all(dir)?;
        }
        let wanted = self.wanted(changes)?;
        let recorded = self.read_index();
        let mut index = self.remove_differences(&wanted, &recorded)?;
        let mut clock_has_moved = false;
        for (path, entry) in &wanted {
            if index.contains_key(path) || (matches!(entry, Entry::Folder) && path.is_dir()) {
                continue;
            }
            if !std::mem::replace(&mut clock_has_moved, true) {
                self.await_next_mtime()?;
            }
            self.create(path, entry)?;

            if !matches!(entry, Entry::Folder) {
                let record = Record {
                    key: Some(entry.key()),
                    stamp: stamp(&fs_err::symlink_metadata(path)?),
                    is_from_build: false,
                };
                index.insert(path.clone(), record);
            }
        }
        self.update_index(&recorded, &index)
    }

    /// Keeps what cargo and build scripts wrote since `sync`, such as `Cargo.lock` and generated
    /// sources: they would not write it a second time.
    pub fn adopt_build_output(&self) -> Result<()> {
        let recorded = self.read_index();
        let mut index = Index::new();
        self.survey(&self.base, &mut |path, found| {
            if let Some(stamp) = found {
                let before = recorded.get(path);
                let record = Record {
                    key: before.and_then(|record| record.key.clone()),
                    is_from_build: before.is_none_or(|it| it.is_from_build || it.stamp != stamp),
                    stamp,
                };
                index.insert(path.to_owned(), record);
            }
            Ok(true)
        })?;
        self.update_index(&recorded, &index)
    }

    /// Changes when something is written to the copy or to the folders that cargo offers to tests,
    /// even if it is removed again.
    pub fn footprint(&self) -> Result<Digest> {
        let offered = [
            self.target.join("tmp"),
            self.target.clone(),
            self.user_home.clone(),
        ];
        let mut stamps: Vec<_> = (offered.iter().filter_map(|dir| dir.metadata().ok()))
            .map(|dir| stamp(&dir))
            .collect();
        self.survey(&self.base, &mut |path, _| {
            stamps.push(stamp(&fs_err::symlink_metadata(path)?));
            Ok(true)
        })?;
        Ok(Digest::of(stamps))
    }

    /// Removes all that is not as `wanted`, and returns the records of what stays.
    fn remove_differences(&self, wanted: &Entries, recorded: &Index) -> Result<Index> {
        let mut kept = Index::new();
        let mut found_stray = false;
        self.survey(&self.base, &mut |path, stamp| {
            let entry = wanted.get(path);
            let mut within = (recorded.range(path.to_owned()..))
                .take_while(|(it, _)| it.starts_with(path))
                .peekable();
            let is_known = within.peek().is_some();
            let is_right = match (stamp, entry) {
                (None, Some(entry)) => matches!(entry, Entry::Folder),
                (None, None) => within.any(|(_, record)| record.key.is_none()),
                (Some(stamp), _) => {
                    let is_intact =
                        |it: &&Record| it.stamp == stamp && it.key == entry.map(Entry::key);
                    let record = recorded.get(path).filter(is_intact);
                    kept.extend(record.map(|record| (path.to_owned(), record.clone())));
                    record.is_some()
                }
            };
            if !is_right {
                found_stray |= !is_known;
                remove(path.as_std_path())?;
            }
            Ok(is_right)
        })?;
        // A build script may have written what is gone now. Writing it anew makes it run again.
        let is_lost = |(path, record): (&Utf8PathBuf, &Record)| {
            record.is_from_build && !kept.contains_key(path) && !path.ends_with("Cargo.lock")
        };
        if found_stray || recorded.iter().any(is_lost) {
            for script in &self.build_scripts {
                if kept.remove(script).is_some() {
                    remove(script.as_std_path())?;
                }
            }
        }
        Ok(kept)
    }

    fn wanted(&self, changes: &Changes) -> Result<Entries> {
        let snapshot = &self.snapshot;
        let mut entries = snapshot.with(changes)?;
        // Scripts and tests expect to find what was built here.
        let target = Entry::Link(self.target.clone());
        entries.entry("target".into()).or_insert(target);

        let mut wanted = BTreeMap::new();
        for (path, mut entry) in entries {
            if let (true, Entry::Text { text, .. }) = (path.ends_with("Cargo.toml"), &entry) {
                let dir = path.with_file_name("");
                let (from, to) = (snapshot.root.join(&dir), self.root.join(&dir));
                let moved = Manifest::parse(text)
                    .and_then(|it| it.moved(&from, &to, &|path| self.place(path)));
                entry = moved.map_or(entry, Entry::text);
            }
            wanted.insert(normalize(&self.root.join(path)), entry);
        }
        for file in &snapshot.outside_files {
            let place = self.base.join(file.strip_prefix(&self.mirrored)?);
            wanted.insert(place, Entry::Link(file.clone()));
        }
        let parents: Vec<_> = (wanted.keys().flat_map(|path| path.ancestors().skip(1)))
            .filter(|dir| dir.starts_with(&self.base) && !wanted.contains_key(*dir))
            .map(|dir| (dir.to_owned(), Entry::Folder))
            .collect();
        wanted.extend(parents);
        Ok(wanted)
    }

    /// Shows `visit` each file with its stamp and each folder without one, and enters the folders
    /// for which it returns true. Follows no link.
    fn survey(
        &self,
        dir: &Utf8Path,
        visit: &mut dyn FnMut(&Utf8Path, Option<String>) -> Result<bool>,
    ) -> Result<()> {
        make_accessible(dir.as_std_path())?;
        for child in fs_err::read_dir(dir)? {
            let child = child?;
            let metadata = child.metadata()?;
            match Utf8PathBuf::try_from(child.path()) {
                Err(_) => remove(&child.path())?,
                Ok(path) if !metadata.is_dir() => _ = visit(&path, Some(stamp(&metadata)))?,
                Ok(path) if visit(&path, None)? => self.survey(&path, visit)?,
                Ok(_) => {}
            }
        }
        Ok(())
    }

    /// Nothing is at `path`, so no link can be written through. The new file's mtime is now.
    fn create(&self, path: &Utf8Path, entry: &Entry) -> io::Result<()> {
        match entry {
            Entry::Folder => fs_err::create_dir(path),
            Entry::Text { text, .. } => fs_err::write(path, text),
            Entry::File { original, .. } => {
                let mut original = fs_err::File::open(original)?;
                io::copy(&mut original, &mut fs_err::File::create(path)?)?;
                fs_err::set_permissions(path, original.metadata()?.permissions())
            }
            Entry::Alias(target) => fs_err::os::unix::fs::symlink(self.root.join(target), path),
            Entry::Link(target) => fs_err::os::unix::fs::symlink(target, path),
        }
    }

    /// Cargo takes a file for unchanged when it is no newer than the last build, and some file
    /// systems count in seconds.
    fn await_next_mtime(&self) -> Result<()> {
        let clock = self.home.join("clock");
        let now = || {
            fs_err::write(&clock, "tick")?;
            fs_err::metadata(&clock)?.modified()
        };
        let start = now()?;
        for _ in 0..1500 {
            if now()? > start {
                break;
            }
            std::thread::sleep(Duration::from_millis(2));
        }
        Ok(())
    }

    /// Without an index every file counts as damaged, and is written again.
    fn read_index(&self) -> Index {
        let json = std::fs::read(self.home.join("index.json")).unwrap_or_default();
        serde_json::from_slice(&json).unwrap_or_default()
    }

    fn update_index(&self, old: &Index, new: &Index) -> Result<()> {
        if new != old {
            fs_err::write(self.home.join("index.json"), serde_json::to_vec(new)?)?;
        }
        Ok(())
    }
}

/// Removes whatever is at `path`, if anything, without following links.
pub fn remove(path: &Path) -> io::Result<()> {
    match fs_err::symlink_metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        Ok(found) if found.is_dir() => {
            make_accessible(path)?;
            fs_err::read_dir(path)?.try_for_each(|child| remove(&child?.path()))?;
            fs_err::remove_dir(path)
        }
        _ => fs_err::remove_file(path),
    }
}

/// A test may have taken our rights to a folder away.
fn make_accessible(dir: &Path) -> io::Result<()> {
    let mode = fs_err::metadata(dir)?.permissions().mode();
    if mode & 0o700 != 0o700 {
        fs_err::set_permissions(dir, PermissionsExt::from_mode(mode | 0o700))?;
    }
    Ok(())
}
