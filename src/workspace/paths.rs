//! Path arithmetic that does not look at the disk.

use camino::{Utf8Component, Utf8Path, Utf8PathBuf};

/// Without `.`, and with `..` only at the start.
pub fn normalize(path: &Utf8Path) -> Utf8PathBuf {
    let mut normal = Utf8PathBuf::new();
    for component in path.components() {
        match component {
            Utf8Component::CurDir => {}
            Utf8Component::ParentDir if normal.file_name().is_some() => _ = normal.pop(),
            _ => normal.push(component),
        }
    }
    normal
}

/// The way from the folder `base` to `path`. Both are absolute, or relative to one folder.
pub fn relative(base: &Utf8Path, path: &Utf8Path) -> Utf8PathBuf {
    let (base, path) = (normalize(base), normalize(path));
    let pairs = base.components().zip(path.components());
    let shared = pairs.take_while(|(one, other)| one == other).count();
    let up = base
        .components()
        .skip(shared)
        .map(|_| Utf8Component::ParentDir);
    up.chain(path.components().skip(shared)).collect()
}
