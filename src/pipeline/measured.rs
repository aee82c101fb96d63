//! What the gates measured of filed bodies. The lock holds no counts, so the reports read them here.

use anyhow::Result;
use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

use super::Assessment;
use crate::domain::{Digest, Trial};
use crate::gates::binary::MachineCode;
use crate::items::Candidate;
use crate::layout::InstalledPackage;

#[derive(Serialize, Deserialize)]
pub struct Measured {
    pub trial: Trial,
    pub machine_code: MachineCode,
}

impl Measured {
    /// `None` until a run or a `check` on this machine has measured the body.
    pub fn load(installed: &InstalledPackage, candidate: Candidate) -> Option<Self> {
        serde_json::from_slice(&fs_err::read(path(installed, candidate)).ok()?).ok()
    }

    pub(super) fn save(installed: &InstalledPackage, assessment: &Assessment) -> Result<()> {
        let measured = (assessment.measurements.trial.clone()).zip(assessment.machine_code.clone());
        if let (Some(candidate), Some((trial, machine_code))) = (assessment.candidate(), measured) {
            let path = path(installed, candidate);
            path.parent().map_or(Ok(()), fs_err::create_dir_all)?;
            fs_err::write(
                path,
                serde_json::to_vec(&Self {
                    trial,
                    machine_code,
                })?,
            )?;
        }
        Ok(())
    }
}

fn path(installed: &InstalledPackage, Candidate { item, function }: Candidate) -> Utf8PathBuf {
    let body = function.fingerprint(installed.inventory.edition);
    let key = Digest::of([&item.id.0, item.fingerprint.as_str(), body.as_str()]);
    let name = format!("measured/{}/{key}.json", installed.package.name);
    installed.workspace.state_dir.join(name)
}
