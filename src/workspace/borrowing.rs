//! Source files that one member compiles from another member's folder.

use std::collections::{BTreeMap, BTreeSet};

use camino::{Utf8Path, Utf8PathBuf};
use regex::Regex;
use walkdir::{DirEntry, WalkDir};

use super::{Package, Workspace};
use crate::syntax::nesting::Limits;

/// For a real path, the members that name it in a target, a `#[path]`, an `include!` or a link.
pub(super) type Borrowed = BTreeMap<Utf8PathBuf, BTreeSet<String>>;

impl Workspace {
    /// Another member that compiles the file of `owner` whose real path is `file`.
    pub fn borrower(&self, owner: &Package, file: &Utf8Path) -> Option<&str> {
        if self.members.len() < 2 {
            return None;
        }
        let borrowed = self.borrowed.get_or_init(|| self.find_borrowed());
        // A link to a folder that holds the whole package is no way to borrow its modules.
        let home = self.root.join(&owner.dir).canonicalize_utf8().ok()?;
        (file.ancestors().take_while(|path| *path != home))
            .filter_map(|path| borrowed.get(path))
            .flatten()
            .map(String::as_str)
            .find(|name| *name != owner.name)
    }

    /// Searches the text, which is far cheaper than parsing every member.
    fn find_borrowed(&self) -> Borrowed {
        let mention = r#"(?:path\s*=|include!\s*[(\[{])\s*"([^"]+\.rs)""#;
        let mention = Regex::new(mention).expect("the pattern is valid");
        let mut borrowed = Borrowed::new();
        for member in &self.members {
            let targets = self.metadata[&member.id].targets.iter();
            let mut paths: Vec<_> = targets.map(|target| target.src_path.clone()).collect();
            let entries = WalkDir::new(self.root.join(&member.dir)).into_iter();
            for entry in entries.filter_entry(is_own).flatten() {
                let Some(path) = Utf8Path::from_path(entry.path()) else {
                    continue;
                };
                let is_small = |it: walkdir::Metadata| it.len() <= Limits::FILE.bytes as u64;
                if entry.path_is_symlink() {
                    paths.push(path.to_owned());
                } else if path.extension() == Some("rs")
                    && entry.file_type().is_file()
                    && entry.metadata().is_ok_and(is_small)
                    && let Ok(text) = fs_err::read_to_string(path)
                {
                    let named = mention.captures_iter(&text);
                    paths.extend(named.map(|found| path.with_file_name(&found[1])));
                }
            }
            for real in paths.iter().flat_map(|path| path.canonicalize_utf8()) {
                borrowed
                    .entry(real)
                    .or_default()
                    .insert(member.name.clone());
            }
        }
        borrowed
    }
}

/// Leaves out hidden folders, build output and the packages nested in this one.
fn is_own(entry: &DirEntry) -> bool {
    let holds = |name| entry.path().join(name).exists();
    let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
    entry.depth() == 0
        || !entry.file_type().is_dir()
        || !(is_hidden || holds("Cargo.toml") || holds("CACHEDIR.TAG"))
}
