//! What the gates measured of accepted bodies. The lock holds no counts, so they are kept here.

use anyhow::Result;
use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

use crate::domain::{Digest, Trial};
use crate::gates::binary::MachineCode;
use crate::items::Candidate;
use crate::layout::InstalledPackage;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Measurements {
    pub trial: Trial,
    pub machine_code: MachineCode,
}

impl Measurements {
    /// `None` until a run or a `check` on this machine has measured the body.
    pub fn load(installed: &InstalledPackage, candidate: Candidate) -> Option<Self> {
        serde_json::from_slice(&fs_err::read(path(installed, candidate)).ok()?).ok()
    }

    pub fn save(&self, installed: &InstalledPackage, candidate: Candidate) -> Result<()> {
        fs_err::create_dir_all(folder(installed))?;
        Ok(fs_err::write(
            path(installed, candidate),
            serde_json::to_vec(self)?,
        )?)
    }
}

fn folder(installed: &InstalledPackage) -> Utf8PathBuf {
    installed
        .workspace
        .state_dir
        .join("measured")
        .join(&installed.package.name)
}

fn path(installed: &InstalledPackage, candidate: Candidate) -> Utf8PathBuf {
    let body = candidate.function.fingerprint(installed.inventory.edition);
    let key = Digest::of([
        &candidate.item.id.0,
        candidate.item.fingerprint.as_str(),
        body.as_str(),
    ]);
    folder(installed).join(format!("{key}.json"))
}
