//! Writes many files as one step, and keeps two runs apart.
//!
//! The new contents are staged beside their files under a draft of the journal. Renaming the draft
//! commits the write. After a kill, a draft is rolled back and a journal is completed. Both are in
//! the workspace root, where `cargo clean` leaves them.

use std::fs::{File, TryLockError};
use std::io::{self, ErrorKind, Write};

use anyhow::Result;
use camino::{Utf8Component, Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use crate::digest::Digest;
use crate::problem::Problem;
use crate::ui;
use crate::variant::Variant;
use crate::workspace::{Changes, Workspace};

const DRAFT: &str = ".diversify-journal-draft";
const JOURNAL: &str = ".diversify-journal";

/// Held while a command works on the tree.
pub struct Exclusion {
    _locked: File,
}

#[derive(Serialize, Deserialize)]
struct Step {
    file: Utf8PathBuf,
    /// `None` stands for a file that does not exist.
    before: Option<Digest>,
    after: Option<Digest>,
}

/// Waits for other runs, and completes a write that was interrupted.
pub fn exclude_other_runs(workspace: &Workspace) -> Result<Exclusion> {
    // Locking the folder itself leaves no file behind, but network file systems refuse it.
    let locked = lock(File::open(&workspace.root)?).or_else(|_| {
        fs_err::create_dir_all(&workspace.state_dir)?;
        lock(File::create(workspace.state_dir.join("run.lock"))?)
    })?;
    recover(&workspace.root)?;
    Ok(Exclusion { _locked: locked })
}

/// Writes all of `changes` or none, and returns the files that changed. Refuses when a file of
/// `seen` is no longer as given there.
pub fn write(root: &Utf8Path, changes: &Changes, seen: &Changes) -> Result<Vec<Utf8PathBuf>> {
    let mut steps = Vec::new();
    for (file, text) in changes {
        let step = Step {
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
    complete(root, &steps)?;
    Ok(steps.into_iter().map(|step| step.file).collect())
}

pub fn changed_meanwhile(file: &Utf8Path) -> Problem {
    Problem::new(format!("`{file}` changed while this command ran"))
        .in_file(file)
        .help("run the command again: it keeps your edit, and reuses what it has judged")
}

fn lock(file: File) -> io::Result<File> {
    match file.try_lock() {
        Ok(()) => {}
        Err(TryLockError::WouldBlock) => {
            ui::status(
                "Blocking",
                "waiting for another `cargo diversify` in this workspace",
            );
            file.lock()?;
        }
        Err(TryLockError::Error(error)) => return Err(error),
    }
    Ok(file)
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

fn stage(root: &Utf8Path, steps: &[Step], changes: &Changes) -> Result<()> {
    for step in steps {
        step.ensure_writable(root)?;
    }
    create(&root.join(DRAFT), serde_json::to_string(steps)?.as_bytes())?;
    for step in steps {
        if let Some(text) = &changes[&step.file] {
            let (target, staged) = (step.target(root), step.staged(root));
            fs_err::create_dir_all(super::mirror::parent(&staged))?;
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

fn roll_back(root: &Utf8Path, steps: &[Step]) {
    // What cannot be removed now is tried again, as long as the draft is there.
    let leftovers = steps.iter().filter(|step| step.tidy(root).is_err());
    if leftovers.count() == 0 {
        let _ = remove_if_present(&root.join(DRAFT));
    }
}

fn complete(root: &Utf8Path, steps: &[Step]) -> Result<()> {
    let finish = || {
        let sync = |dir: &Utf8Path| drop(File::open(dir).and_then(|dir| dir.sync_all()));
        sync(root);
        for step in steps {
            fault::point()?;
            step.apply(root)?;
            step.tidy(root)?;
            sync(super::mirror::parent(&step.target(root)));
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

fn recover(root: &Utf8Path) -> Result<()> {
    if root.join(JOURNAL).exists() {
        let steps = read(&root.join(JOURNAL)).ok_or_else(|| {
            Problem::new("the journal of an interrupted write is damaged")
                .in_file(JOURNAL)
                .help("delete it, then run `cargo diversify sync` to mend what was half written")
        })?;
        ui::status("Completing", "a write that was interrupted");
        complete(root, &steps)?;
    }
    if root.join(DRAFT).exists() {
        // Nothing is staged until the draft is whole.
        roll_back(root, &read(&root.join(DRAFT)).unwrap_or_default());
    }
    Ok(())
}

/// A journal can arrive with a cloned repository, so it may name only files of the workspace.
fn read(journal: &Utf8Path) -> Option<Vec<Step>> {
    let steps: Vec<Step> = serde_json::from_slice(&fs_err::read(journal).ok()?).ok()?;
    let mut parts = steps.iter().flat_map(|step| step.file.components());
    let is_inside = parts.all(|part| matches!(part, Utf8Component::Normal(_)));
    is_inside.then_some(steps)
}

impl Step {
    /// Through a symlink, which so stays one.
    fn target(&self, root: &Utf8Path) -> Utf8PathBuf {
        let file = root.join(&self.file);
        match self.after {
            Some(_) => file.canonicalize_utf8().unwrap_or(file),
            None => file,
        }
    }

    fn staged(&self, root: &Utf8Path) -> Utf8PathBuf {
        let target = self.target(root);
        target.with_file_name(format!(
            ".{}.diversify-new",
            target.file_name().unwrap_or("")
        ))
    }

    /// A rename would replace a read-only file without complaint.
    fn ensure_writable(&self, root: &Utf8Path) -> Result<(), Problem> {
        let target = self.target(root);
        let read_only =
            |path: &&Utf8Path| path.metadata().is_ok_and(|it| it.permissions().readonly());
        match target.ancestors().take(2).find(read_only) {
            None => Ok(()),
            Some(path) => {
                let path = path.strip_prefix(root).unwrap_or(path);
                Err(Problem::new(format!("`{path}` is read-only"))
                    .in_file(&self.file)
                    .help("make it writable, then run the command again"))
            }
        }
    }

    fn apply(&self, root: &Utf8Path) -> io::Result<()> {
        let (target, staged) = (self.target(root), self.staged(root));
        let now = digest_on_disk(&target)?;
        if now == self.after {
            Ok(())
        } else if now == self.before && self.after.is_none() {
            fs_err::remove_file(target)
        } else if now == self.before && digest_on_disk(&staged)? == self.after {
            fs_err::rename(staged, target)
        } else {
            ui::warning(
                &Problem::new(format!(
                    "`{}` changed during a write, and is left as it is",
                    self.file
                ))
                .help("run `cargo diversify sync` or `cargo diversify remove` to bring it in line"),
            );
            Ok(())
        }
    }

    /// Removes the staged file, and the variant folders that are empty now.
    fn tidy(&self, root: &Utf8Path) -> io::Result<()> {
        remove_if_present(&self.staged(root))?;
        let is_ours = |dir: &&Utf8Path| dir.iter().any(|part| part.parse::<Variant>().is_ok());
        for dir in self.file.ancestors().skip(1).take_while(is_ours) {
            // This fails, as it should, on a folder that holds something.
            let _ = std::fs::remove_dir(root.join(dir));
        }
        Ok(())
    }
}

fn digest(text: &Option<String>) -> Option<Digest> {
    text.as_ref().map(|text| Digest::of([text]))
}

fn digest_on_disk(file: &Utf8Path) -> io::Result<Option<Digest>> {
    match fs_err::read(file) {
        Ok(bytes) => Ok(Some(Digest::of([bytes]))),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error),
    }
}

fn remove_if_present(file: &Utf8Path) -> io::Result<()> {
    match fs_err::remove_file(file) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(error),
        _ => Ok(()),
    }
}

mod fault {
    use std::io;
    use std::sync::atomic::{AtomicUsize, Ordering};

    static PASSED: AtomicUsize = AtomicUsize::new(0);

    /// In a debug build, `CARGO_DIVERSIFY_FAULT=kill:N` kills the process at the Nth of these points,
    /// and `full:N` reports a full disk there.
    pub fn point() -> io::Result<()> {
        if cfg!(debug_assertions)
            && let Ok(fault) = std::env::var("CARGO_DIVERSIFY_FAULT")
        {
            let number = PASSED.fetch_add(1, Ordering::Relaxed) + 1;
            if fault == format!("kill:{number}") {
                signal_hook::low_level::raise(libc::SIGKILL)?;
            } else if fault == format!("full:{number}") {
                return Err(io::ErrorKind::StorageFull.into());
            }
        }
        Ok(())
    }
}
