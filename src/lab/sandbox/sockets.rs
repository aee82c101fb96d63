//! The Unix sockets outside the sandbox. A network namespace does not close those that have a path,
//! and through Docker's or the session bus a process can do all that its user can.

use std::collections::BTreeSet;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use walkdir::os::unix::FileTypeExt as _;

use super::grants::Grants;

/// Reaches `/run/user/1000/gnupg/d.hash/S.gpg-agent`.
const DEEPEST: usize = 5;

/// These include sockets that a container was handed, which its own kernel table does not list.
static UNDER_RUN: LazyLock<Vec<PathBuf>> = LazyLock::new(|| {
    let walk = walkdir::WalkDir::new("/run").max_depth(DEEPEST).into_iter();
    walk.filter_entry(|entry| entry.path() != Path::new("/run/media"))
        .flatten()
        .filter(|entry| entry.file_type().is_socket())
        .map(walkdir::DirEntry::into_path)
        .collect()
});

/// Those that exist now, except where the sandbox may write.
pub fn outside(grants: &Grants) -> BTreeSet<PathBuf> {
    let table = std::fs::read("/proc/net/unix").unwrap_or_default();
    let table = String::from_utf8_lossy(&table);
    let bound = table
        .lines()
        .filter_map(|row| row.find(" /").map(|gap| Path::new(&row[gap + 1..])));
    let known: BTreeSet<_> = bound
        .chain(UNDER_RUN.iter().map(PathBuf::as_path))
        .collect();
    known
        .into_iter()
        .filter_map(|path| path.canonicalize().ok())
        .filter(|path| path.metadata().is_ok_and(|it| it.file_type().is_socket()))
        .filter(|path| !grants.writable.iter().any(|open| path.starts_with(open)))
        .collect()
}
