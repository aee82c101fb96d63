//! What the gates measured of filed bodies. The lock holds no counts, so the reports read them here.

use std::collections::BTreeSet;

use anyhow::Result;
use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

use super::Assessment;
use crate::domain::{Digest, Finding, Trial};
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
            fs_err::create_dir_all(folder(installed))?;
            fs_err::write(
                path(installed, candidate),
                serde_json::to_vec(&Self {
                    trial,
                    machine_code,
                })?,
            )?;
        }
        Ok(())
    }
}

/// The findings of the last run on this machine.
pub fn last_findings(installed: &InstalledPackage) -> BTreeSet<Finding> {
    let stored = fs_err::read(folder(installed).join("findings.json")).ok();
    stored
        .and_then(|it| serde_json::from_slice(&it).ok())
        .unwrap_or_default()
}

pub(super) fn save_findings(
    installed: &InstalledPackage,
    findings: &BTreeSet<Finding>,
) -> Result<()> {
    fs_err::create_dir_all(folder(installed))?;
    Ok(fs_err::write(
        folder(installed).join("findings.json"),
        serde_json::to_vec(findings)?,
    )?)
}

fn folder(installed: &InstalledPackage) -> Utf8PathBuf {
    (installed.workspace.state_dir.join("measured")).join(&installed.package.name)
}

fn path(installed: &InstalledPackage, Candidate { item, function }: Candidate) -> Utf8PathBuf {
    let body = function.fingerprint(installed.inventory.edition);
    let key = Digest::of([&item.id.0, item.fingerprint.as_str(), body.as_str()]);
    folder(installed).join(format!("{key}.json"))
}
