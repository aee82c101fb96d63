//! The replies that were paid for, kept so that no later run asks again.

use std::io::{self, Write};

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use super::exchange::{Ending, Reply};
use crate::domain::{Digest, Problem};
use crate::workspace::{self, Workspace};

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
    /// Takes in the replies of version 0.1.0, which lie where `cargo clean` deletes them. They are
    /// copied, since other checkouts may share the target folder.
    pub fn open(workspace: &Workspace) -> Result<Self, Problem> {
        let store = Self {
            dir: workspace.root.join(workspace::STORE).join("replies"),
        };
        let old = workspace
            .metadata
            .target_directory
            .join("diversify/replies");
        for file in old.read_dir_utf8().into_iter().flatten().flatten() {
            let path = store.dir.join(file.file_name());
            if path.extension() == Some("json")
                && !path.exists()
                && let Some(entry) = read(file.path())
                // That version stored some errors as empty replies.
                && (entry.reply.ending != Ending::Finished || !entry.reply.text.is_empty())
            {
                store.write(&path, &entry)?;
            }
        }
        Ok(store)
    }

    /// Fails if no reply could be stored, which must be known before one is paid for.
    pub fn check(&self) -> Result<(), Problem> {
        self.draft()
            .map(drop)
            .map_err(|error| self.unwritable(&error))
    }

    /// A damaged entry counts as none, as does a reply cut off by a limit that has been raised.
    pub fn get(&self, key: &Digest, reply_tokens: usize) -> Option<Reply> {
        let entry = read(&self.path(key))?;
        let outgrown = entry.reply.ending == Ending::CutOff && entry.reply_tokens < reply_tokens;
        (!outgrown).then_some(entry.reply)
    }

    /// Returns where it went.
    pub fn put(&self, key: &Digest, entry: &Entry) -> Result<Utf8PathBuf, Problem> {
        let path = self.path(key);
        self.write(&path, entry).map(|()| path)
    }

    fn write(&self, path: &Utf8Path, entry: &Entry) -> Result<(), Problem> {
        let write = || -> io::Result<()> {
            let mut file = self.draft()?;
            file.write_all(&serde_json::to_vec_pretty(entry)?)?;
            file.as_file().sync_data()?;
            Ok(file.persist(path).map(drop)?)
        };
        write().map_err(|error| self.unwritable(&error))
    }

    /// Entries quote source code and test output, so git and `cargo package` must leave them out.
    fn draft(&self) -> io::Result<NamedTempFile> {
        fs_err::create_dir_all(&self.dir)?;
        let ignore = self.dir.join(".gitignore");
        if !ignore.exists() {
            let mut file = NamedTempFile::new_in(&self.dir)?;
            file.write_all(b"*\n")?;
            file.persist(ignore)?;
        }
        NamedTempFile::new_in(&self.dir)
    }

    fn unwritable(&self, error: &io::Error) -> Problem {
        Problem::new(format!("cannot store a model's reply in {}", self.dir))
            .note(error.to_string())
            .help("make the folder writable or free some space, and run again")
    }

    fn path(&self, key: &Digest) -> Utf8PathBuf {
        self.dir.join(format!("{key}.json"))
    }
}

fn read(path: &Utf8Path) -> Option<Entry> {
    let bytes = path.is_file().then(|| std::fs::read(path))?;
    serde_json::from_slice(&bytes.ok()?).ok()
}
