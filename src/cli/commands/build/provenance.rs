//! What a release was built from.

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::domain::hex;
use crate::layout::{self, InstalledPackage};
use crate::workspace::Workspace;

#[derive(Serialize, Deserialize)]
pub struct Provenance {
    /// This and the next are unknown outside a git checkout.
    pub commit: Option<String>,
    pub dirty: Option<bool>,
    pub locks: Vec<LockHash>,
}

#[derive(Serialize, Deserialize)]
pub struct LockHash {
    package: String,
    /// It is relative to the workspace's root.
    pub file: Utf8PathBuf,
    pub sha256: String,
}

impl Provenance {
    /// The binaries go to `out_dir`.
    pub fn of(
        workspace: &Workspace,
        packages: &[InstalledPackage],
        out_dir: &Utf8Path,
    ) -> Result<Self> {
        let lock = |installed: &InstalledPackage| {
            let file = layout::lock_path(installed.package);
            Ok(LockHash {
                package: installed.package.name.clone(),
                sha256: sha256(&fs_err::read(workspace.root.join(&file))?),
                file,
            })
        };
        let commit = workspace.commit();
        Ok(Self {
            dirty: commit.is_some().then(|| workspace.is_dirty(out_dir)),
            commit,
            locks: packages.iter().map(lock).collect::<Result<_>>()?,
        })
    }
}

pub fn sha256(bytes: &[u8]) -> String {
    hex(&Sha256::digest(bytes))
}
