//! Keeps two runs in one workspace apart.

use std::fs::{File, TryLockError};
use std::io;

use anyhow::Result;

use super::journal;
use crate::ui;
use crate::workspace::Workspace;

/// Held while a command works on the tree.
pub struct Exclusion {
    _locked: File,
}

/// Waits for other runs, and completes a write that was interrupted.
pub fn exclude_other_runs(workspace: &Workspace) -> Result<Exclusion> {
    // Locking the folder itself leaves no file behind, but network file systems refuse it.
    let locked = lock(File::open(&workspace.root)?).or_else(|_| {
        fs_err::create_dir_all(&workspace.state_dir)?;
        lock(File::create(workspace.state_dir.join("run.lock"))?)
    })?;
    journal::recover(&workspace.root)?;
    Ok(Exclusion { _locked: locked })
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
