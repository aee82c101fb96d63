//! Writes many files as one step.
//!
//! The new contents are staged beside their files under a draft of the journal. Renaming the draft
//! commits the write. After a kill, a draft is rolled back and a journal is completed. Both are in
//! the workspace root, where `cargo clean` leaves them.

mod fault;
mod step;

use std::fs::File;
use std::io::{self, Write};

use anyhow::Result;
use camino::{Utf8Component, Utf8Path, Utf8PathBuf};

use self::step::{FileChange, digest, digest_on_disk, remove_if_present};
use crate::domain::Problem;
use crate::layout::disk::changed_meanwhile;
use crate::layout::format::mirror;
use crate::workspace::{Changes, Workspace};

const DRAFT: &str = ".diversify-journal-draft";
const JOURNAL: &str = ".diversify-journal";

/// Writes all of `changes` or none, and returns the files that changed. Refuses when a file of
/// `seen` is no longer as given there.
pub fn write(workspace: &Workspace, changes: &Changes, seen: &Changes) -> Result<Vec<Utf8PathBuf>> {
    let root = &workspace.root;
    let mut steps = Vec::new();
    for (file, text) in changes {
        let step = FileChange {
            file: file.clone(),
            before: digest_on_disk(&root.join(file))?,
            after: digest(text),
        };
        if step.before != step.after {
            steps.push(step);
        }
    }
    ensure_unchanged(root, seen)?;
    if steps.is_empty() {
        return Ok(Vec::new());
    }
    let staged = stage(root, &steps, changes)
        .and_then(|()| ensure_unchanged(root, seen))
        .and_then(|()| Ok(fs_err::rename(root.join(DRAFT), root.join(JOURNAL))?));
    if let Err(error) = staged {
        roll_back(root, &steps);
        return Err(match error.downcast::<Problem>() {
            Ok(problem) => problem,
            Err(error) => Problem::new("could not write the changes")
                .note(format!("{error:#}"))
                .help("free some space or mend the permissions, then run the command again"),
        }
        .note("no file was changed")
        .into());
    }
    complete(workspace, &steps)?;
    Ok(steps.into_iter().map(|step| step.file).collect())
}

/// Completes an interrupted write that was committed, and rolls back one that was not.
pub fn recover(workspace: &Workspace) -> Result<()> {
    let (root, events) = (&workspace.root, &workspace.events);
    if root.join(JOURNAL).exists() {
        let steps = read(&root.join(JOURNAL)).ok_or_else(|| {
            Problem::new("the journal of an interrupted write is damaged")
                .in_file(JOURNAL)
                .help("delete it, then run `cargo diversify sync` to mend what was half written")
        })?;
        events.status("Completing", "a write that was interrupted");
        complete(workspace, &steps)?;
    }
    if root.join(DRAFT).exists() {
        // Nothing is staged until the draft is whole.
        roll_back(root, &read(&root.join(DRAFT)).unwrap_or_default());
    }
    Ok(())
}

fn ensure_unchanged(root: &Utf8Path, seen: &Changes) -> Result<()> {
    for (file, text) in seen {
        if digest_on_disk(&root.join(file))? != digest(text) {
            // A lock in another encoding was read with replacement characters.
            let bytes = fs_err::read(root.join(file)).ok();
            if bytes.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()) != *text {
                return Err(changed_meanwhile(file).into());
            }
        }
    }
    Ok(())
}

fn stage(root: &Utf8Path, steps: &[FileChange], changes: &Changes) -> Result<()> {
    for step in steps {
        step.ensure_writable(root)?;
    }
    create(&root.join(DRAFT), serde_json::to_string(steps)?.as_bytes())?;
    for step in steps {
        if let Some(text) = &changes[&step.file] {
            let (target, staged) = (step.target(root), step.staged(root));
            fs_err::create_dir_all(mirror::parent(&staged))?;
            create(&staged, text.as_bytes())?;
            if let Ok(metadata) = target.metadata() {
                fs_err::set_permissions(&staged, metadata.permissions())?;
            }
        }
    }
    Ok(())
}

fn create(file: &Utf8Path, contents: &[u8]) -> io::Result<()> {
    remove_if_present(file)?;
    let mut file = fs_err::OpenOptions::new()
        .write(true)
        .create_new(true)
        .open(file)?;
    fault::point()?;
    file.write_all(contents)?;
    file.sync_all()?;
    fault::point()
}

fn roll_back(root: &Utf8Path, steps: &[FileChange]) {
    // What cannot be removed now is tried again, as long as the draft is there.
    let leftovers = steps.iter().filter(|step| step.tidy(root).is_err());
    if leftovers.count() == 0 {
        let _ = remove_if_present(&root.join(DRAFT));
    }
}

fn complete(workspace: &Workspace, steps: &[FileChange]) -> Result<()> {
    let root = &workspace.root;
    let finish = || {
        let sync = |dir: &Utf8Path| drop(File::open(dir).and_then(|dir| dir.sync_all()));
        sync(root);
        for step in steps {
            fault::point()?;
            step.apply(root, &workspace.events)?;
            step.tidy(root)?;
            sync(mirror::parent(&step.target(root)));
        }
        fault::point()?;
        fs_err::remove_file(root.join(JOURNAL))
    };
    finish().map_err(|error| {
        Problem::new("could not finish writing the changes")
            .note(error.to_string())
            .help("mend the cause: the next `cargo diversify` command completes the write")
            .into()
    })
}

/// A journal can arrive with a cloned repository, so it may name only files of the workspace.
fn read(journal: &Utf8Path) -> Option<Vec<FileChange>> {
    let steps: Vec<FileChange> = serde_json::from_slice(&fs_err::read(journal).ok()?).ok()?;
    let mut parts = steps.iter().flat_map(|step| step.file.components());
    let is_inside = parts.all(|part| matches!(part, Utf8Component::Normal(_)));
    is_inside.then_some(steps)
}
