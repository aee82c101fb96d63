//! Where a checkout keeps what lasts between runs, when several may share one target folder.

use std::fs::{File, TryLockError};
use std::io::Write;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};

use super::{Workspace, paths};
use crate::domain::Digest;

/// It holds the way from its folder to the checkout that uses the folder, and a run locks it.
const OWNER: &str = "checkout";

/// The first checkout to use `target` gets `diversify`, and each other one a folder inside that.
pub(super) fn folder(root: &Utf8Path, target: &Utf8Path) -> Utf8PathBuf {
    let first = paths::normalize(target).join("diversify");
    let owner = std::fs::read_to_string(first.join(OWNER)).unwrap_or_default();
    if owner.is_empty() || owner == way(&first, root) {
        return first;
    }
    let digest = Digest::of([real(root).as_str()]);
    first.join("checkouts").join(&digest.as_str()[..16])
}

impl Workspace {
    /// Waits until no other run uses `state_dir`, and keeps it until we exit. Two checkouts get the
    /// same one when they start together, or when containers mount them at the same path.
    pub fn claim_state(&self) -> Result<()> {
        if self.claim.get().is_some() {
            return Ok(());
        }
        fs_err::create_dir_all(&self.state_dir)?;
        let mut options = fs_err::OpenOptions::new();
        let file = options.create(true).append(true);
        let mut file: File = file.open(self.state_dir.join(OWNER))?.into();
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => {
                let message = format!("waiting for another run that uses {}", self.state_dir);
                self.events.status("Blocking", message);
                file.lock()?;
            }
            result => result?,
        }
        if file.metadata()?.len() == 0 {
            file.write_all(way(&self.state_dir, &self.root).as_bytes())?;
        }
        self.claim.get_or_init(|| file);
        Ok(())
    }

    /// Whether cargo builds outside the checkout, where another one may build too.
    pub fn may_share_builds(&self) -> bool {
        let (metadata, root) = (&self.metadata, real(&self.root));
        let mut folders = (metadata.build_directory.iter()).chain([&metadata.target_directory]);
        folders.any(|folder| !real(folder).starts_with(&root))
    }
}

/// It is relative, so that a checkout keeps its own target folder when both are moved.
fn way(folder: &Utf8Path, root: &Utf8Path) -> String {
    paths::relative(&real(folder), &real(root)).into()
}

/// Resolves the links in as much of `path` as exists.
fn real(path: &Utf8Path) -> Utf8PathBuf {
    let resolve = |start: &Utf8Path| {
        let rest = path.strip_prefix(start).ok()?;
        Some(start.canonicalize_utf8().ok()?.join(rest))
    };
    (path.ancestors().find_map(resolve)).unwrap_or_else(|| path.to_owned())
}
