//! Verdicts of earlier runs, keyed on all that could change them.

use std::cmp::Reverse;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::domain::Digest;

/// Enough to switch between a few branches without judging again.
const GENERATIONS_KEPT: usize = 4;

pub struct Cache {
    dir: Utf8PathBuf,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reuse {
    Verdicts,
    Nothing,
}

impl Cache {
    /// `generation` stands for everything outside the candidate: the tree, toolchain and options.
    pub fn open(parent: &Utf8Path, generation: &Digest, reuse: Reuse) -> Result<Self> {
        let dir = parent.join(generation.as_str());
        if reuse == Reuse::Nothing && dir.exists() {
            fs_err::remove_dir_all(&dir)?;
        }
        fs_err::create_dir_all(&dir)?;
        let mut others: Vec<_> = fs_err::read_dir(parent)?
            .flatten()
            .filter(|entry| entry.path() != dir)
            .collect();
        others.sort_by_cached_key(|entry| {
            Reverse(entry.metadata().and_then(|data| data.modified()).ok())
        });
        for old in others.iter().skip(GENERATIONS_KEPT - 1) {
            fs_err::remove_dir_all(old.path())?;
        }
        Ok(Self { dir })
    }

    /// An entry that a crash cut short does not parse, and counts as absent.
    pub fn get<T: DeserializeOwned>(&self, stage: &str, key: &Digest) -> Option<T> {
        serde_json::from_slice(&fs_err::read(self.path(stage, key)).ok()?).ok()
    }

    pub fn get_or<T: Serialize + DeserializeOwned>(
        &self,
        stage: &str,
        key: &Digest,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        if let Some(stored) = self.get(stage, key) {
            return Ok(stored);
        }
        let value = work()?;
        self.put(stage, key, &value)?;
        Ok(value)
    }

    pub fn put(&self, stage: &str, key: &Digest, value: &impl Serialize) -> Result<()> {
        Ok(fs_err::write(
            self.path(stage, key),
            serde_json::to_vec(value)?,
        )?)
    }

    fn path(&self, stage: &str, key: &Digest) -> Utf8PathBuf {
        self.dir.join(format!("{stage}-{key}.json"))
    }
}
