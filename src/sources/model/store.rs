//! The replies that were paid for, kept so that no later run asks again.

use std::io::Write;

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use super::exchange::{Ending, Reply};
use crate::domain::Digest;

pub struct Store {
    dir: Utf8PathBuf,
}

#[derive(Serialize, Deserialize)]
pub struct Entry {
    /// The most tokens that the user allowed the reply.
    pub reply_tokens: usize,
    pub reply: Reply,
    /// The prompt is kept for a person who wonders why the model answered as it did.
    pub prompt: String,
}

impl Store {
    pub fn new(state_dir: &Utf8Path) -> Self {
        Self {
            dir: state_dir.join("replies"),
        }
    }

    /// A damaged entry counts as none, as does a reply cut off by a limit that has been raised.
    pub fn get(&self, key: &Digest, reply_tokens: usize) -> Option<Reply> {
        let entry: Entry = serde_json::from_slice(&std::fs::read(self.path(key)).ok()?).ok()?;
        let outgrown = entry.reply.ending == Ending::CutOff && entry.reply_tokens < reply_tokens;
        (!outgrown).then_some(entry.reply)
    }

    /// Returns where it went.
    pub fn put(&self, key: &Digest, entry: &Entry) -> Result<Utf8PathBuf> {
        let write = || -> Result<Utf8PathBuf> {
            fs_err::create_dir_all(&self.dir)?;
            let mut file = tempfile::NamedTempFile::new_in(&self.dir)?;
            file.write_all(&serde_json::to_vec_pretty(entry)?)?;
            file.persist(self.path(key))?;
            Ok(self.path(key))
        };
        write().with_context(|| format!("cannot store a model's reply in {}", self.dir))
    }

    fn path(&self, key: &Digest) -> Utf8PathBuf {
        self.dir.join(format!("{key}.json"))
    }
}
