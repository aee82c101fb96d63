//! What the gates measured of accepted bodies. The lock holds no counts, so they are kept here.

use anyhow::Result;
use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

use crate::digest::Digest;
use crate::gates::Candidate;
use crate::gates::binary::MachineCode;
use crate::gates::probe::Trial;
use crate::layout::Tree;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Measurements {
    pub trial: Trial,
    pub machine_code: MachineCode,
}

impl Measurements {
    /// `None` until a run or a `check` on this machine has measured the body.
    pub fn load(tree: &Tree, candidate: Candidate) -> Option<Self> {
        serde_json::from_slice(&fs_err::read(path(tree, candidate)).ok()?).ok()
    }

    pub fn save(&self, tree: &Tree, candidate: Candidate) -> Result<()> {
        fs_err::create_dir_all(folder(tree))?;
        Ok(fs_err::write(
            path(tree, candidate),
            serde_json::to_vec(self)?,
        )?)
    }
}

fn folder(tree: &Tree) -> Utf8PathBuf {
    tree.workspace
        .state_dir
        .join("measured")
        .join(&tree.package.name)
}

fn path(tree: &Tree, candidate: Candidate) -> Utf8PathBuf {
    let body = candidate.function.fingerprint(tree.inventory.edition);
    let key = Digest::of([
        &candidate.item.id.0,
        candidate.item.fingerprint.as_str(),
        body.as_str(),
    ]);
    folder(tree).join(format!("{key}.json"))
}
