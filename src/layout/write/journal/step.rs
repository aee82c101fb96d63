//! The change of one file in a write. Doing it twice does no harm.

use std::io::{self, ErrorKind};

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use crate::domain::{Digest, Events, Problem, Variant};
use crate::workspace::STORE;

#[derive(Serialize, Deserialize)]
pub struct FileChange {
    pub file: Utf8PathBuf,
    /// `None` stands for a file that does not exist.
    pub before: Option<Digest>,
    pub after: Option<Digest>,
}

impl FileChange {
    /// A write goes through a symlink, which so stays one.
    pub fn target(&self, root: &Utf8Path) -> Utf8PathBuf {
        let file = root.join(&self.file);
        match self.after {
            Some(_) => file.canonicalize_utf8().unwrap_or(file),
            None => file,
        }
    }

    pub fn staged(&self, root: &Utf8Path) -> Utf8PathBuf {
        let target = self.target(root);
        let name = target.file_name().unwrap_or("");
        target.with_file_name(format!(".{name}.diversify-new"))
    }

    /// A rename would replace a read-only file without complaint.
    pub fn ensure_writable(&self, root: &Utf8Path) -> Result<(), Problem> {
        let target = self.target(root);
        let read_only =
            |path: &&Utf8Path| path.metadata().is_ok_and(|it| it.permissions().readonly());
        match target.ancestors().take(2).find(read_only) {
            None => Ok(()),
            Some(path) => {
                let path = path.strip_prefix(root).unwrap_or(path);
                Err(Problem::new(format!("`{path}` is read-only"))
                    .in_file(&self.file)
                    .help("make it writable, then run the command again"))
            }
        }
    }

    pub fn apply(&self, root: &Utf8Path, events: &Events) -> io::Result<()> {
        let (target, staged) = (self.target(root), self.staged(root));
        let now = digest_on_disk(&target)?;
        if now == self.after {
            Ok(())
        } else if now == self.before && self.after.is_none() {
            fs_err::remove_file(target)
        } else if now == self.before && digest_on_disk(&staged)? == self.after {
            fs_err::rename(staged, target)
        } else {
            let file = &self.file;
            let problem = Problem::new(format!(
                "`{file}` changed during a write, and is left as it is"
            ))
            .help("run `cargo diversify sync` or `cargo diversify remove` to bring it in line");
            events.warning(&problem);
            Ok(())
        }
    }

    /// Removes the staged file, and those of our folders that are empty now.
    pub fn tidy(&self, root: &Utf8Path) -> io::Result<()> {
        remove_if_present(&self.staged(root))?;
        let is_ours = |dir: &&Utf8Path| {
            dir.iter()
                .any(|it| it == STORE || it.parse::<Variant>().is_ok())
        };
        for dir in self.file.ancestors().skip(1).take_while(is_ours) {
            // This fails, as it should, on a folder that holds something.
            let _ = std::fs::remove_dir(root.join(dir));
        }
        Ok(())
    }
}

pub fn digest(text: &Option<String>) -> Option<Digest> {
    text.as_ref().map(|text| Digest::of([text]))
}

pub fn digest_on_disk(file: &Utf8Path) -> io::Result<Option<Digest>> {
    match fs_err::read(file) {
        Ok(bytes) => Ok(Some(Digest::of([bytes]))),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error),
    }
}

pub fn remove_if_present(file: &Utf8Path) -> io::Result<()> {
    match fs_err::remove_file(file) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(error),
        _ => Ok(()),
    }
}
