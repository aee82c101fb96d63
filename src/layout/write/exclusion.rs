//! Keeps two runs in one workspace apart.

use std::fs::{File, TryLockError};
use std::io;

use anyhow::Result;

use super::journal;
use crate::domain::Events;
use crate::workspace::Workspace;

/// It is held while a command works on the tree.
pub struct Exclusion {
    _locked: File,
}

/// Waits for other runs, and completes a write that was interrupted.
pub fn exclude_other_runs(workspace: &Workspace) -> Result<Exclusion> {
    let events = &workspace.events;
    // Locking the folder itself leaves no file behind, but network file systems refuse it.
    let locked = lock(File::open(&workspace.root)?, events).or_else(|_| {
        fs_err::create_dir_all(&workspace.state_dir)?;
        lock(File::create(workspace.state_dir.join("run.lock"))?, events)
    })?;
    journal::recover(workspace)?;
    Ok(Exclusion { _locked: locked })
}

fn lock(file: File, events: &Events) -> io::Result<File> {
    match file.try_lock() {
        Ok(()) => {}
        Err(TryLockError::WouldBlock) => {
            let message = "waiting for another `cargo diversify` in this workspace";
            events.status("Blocking", message);
            file.lock()?;
        }
        Err(TryLockError::Error(error)) => return Err(error),
    }
    Ok(file)
}
