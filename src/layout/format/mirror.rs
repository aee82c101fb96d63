//! Where the variant files are: each variant's folder mirrors the sources.

use camino::{Utf8Component, Utf8Path, Utf8PathBuf};

use crate::domain::Variant;

use crate::workspace::{Package, STORE, paths};

/// `src/variant_a` mirrors the sources under `src`, and `variant_a` any others.
pub fn folders(package: &Package, variant: Variant) -> [Utf8PathBuf; 2] {
    let name = variant.to_string();
    [package.dir.join("src").join(&name), package.dir.join(&name)]
}

/// The folder that holds both `source` and the variant folders that mirror it.
pub fn base(package: &Package, source: &Utf8Path) -> Utf8PathBuf {
    if package.relative(source).starts_with("src") {
        package.dir.join("src")
    } else {
        package.dir.clone()
    }
}

/// The place of a source file or folder in a variant's folder.
pub fn of(package: &Package, source: &Utf8Path, variant: Variant) -> Utf8PathBuf {
    let base = base(package, source);
    let rest = source.strip_prefix(&base).unwrap_or(source);
    base.join(variant.to_string()).join(rest)
}

/// Whether `source` is in the package's folder, and not in our store there.
pub fn is_inside(package: &Package, source: &Utf8Path) -> bool {
    let is_name = |part| matches!(part, Utf8Component::Normal(_));
    let rest = source.strip_prefix(&package.dir);
    rest.is_ok_and(|rest| rest.components().all(is_name) && !rest.starts_with(STORE))
}

/// The variant file for a module of `source`.
pub fn home(
    package: &Package,
    source: &Utf8Path,
    extension: &str,
    variant: Variant,
) -> Utf8PathBuf {
    let file = of(package, source, variant);
    match file.extension() {
        Some("rs") => file.with_extension(extension),
        _ => format!("{file}.{extension}").into(),
    }
}

/// The folder of the source that a variant file mirrors.
pub fn source_dir(package: &Package, variant_file: &Utf8Path) -> Utf8PathBuf {
    let base = base(package, variant_file);
    let rest = variant_file.strip_prefix(&base).unwrap_or(variant_file);
    let rest: Utf8PathBuf = parent(rest).components().skip(1).collect();
    base.join(rest)
}

/// The way from one folder to another, as a prefix for a path in Rust source.
pub fn way(from: &Utf8Path, to: &Utf8Path) -> String {
    let way = paths::relative(from, to);
    way.iter().map(|part| format!("{part}/")).collect()
}

pub fn parent(file: &Utf8Path) -> &Utf8Path {
    file.parent().unwrap_or(Utf8Path::new(""))
}
