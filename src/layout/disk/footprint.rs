//! All that we have written into a package, found without parsing it or following its modules.

use std::collections::{BTreeMap, BTreeSet};
use std::io::ErrorKind;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use walkdir::{DirEntry, WalkDir};

use crate::domain::{Problem, Variant};
use crate::items::addition;
use crate::layout::format::comment::SIGNATURE;
use crate::layout::format::lock::{self, Lock};
use crate::layout::format::{guard, manifest, mirror};
use crate::syntax::text;
use crate::workspace::{Changes, Package, STORE, Workspace};

#[derive(Debug, Default)]
pub struct Footprint {
    pub variants: BTreeSet<Variant>,
    /// The sources that hold additions, as they are on disk.
    pub sources: BTreeMap<Utf8PathBuf, String>,
    /// The Rust files in the folders of its variants, the code of the guards among them.
    pub variant_files: BTreeMap<Utf8PathBuf, (Variant, String)>,
    /// The Rust files in the folders of variants that the package does not have.
    pub lookalikes: BTreeSet<Utf8PathBuf>,
    pub lock_text: Option<String>,
    /// Our features that the user's own code tests for.
    pub tested_features: BTreeSet<String>,
}

impl Footprint {
    pub fn find(workspace: &Workspace, package: &Package) -> Result<Self> {
        let mut footprint = Self {
            lock_text: read(workspace, &lock::path(package))?,
            ..Self::default()
        };
        let mut mirrored = Vec::new();
        for file in rust_files(workspace, package) {
            let holds = |variant: &Variant| {
                (mirror::folders(package, *variant).iter()).any(|folder| file.starts_with(folder))
            };
            match (Variant::all().find(holds), read(workspace, &file)) {
                (Some(variant), text) => mirrored.extend(text?.map(|text| (file, (variant, text)))),
                (None, Ok(Some(text))) => footprint.note_source(file, text),
                // What cannot be read is no module of the crate, or cargo will say so.
                (None, _) => {}
            }
        }
        let files = mirrored.iter().map(|(_, file)| file);
        let signed = files.filter(|(_, text)| text.contains(SIGNATURE));
        footprint.variants.extend(signed.map(|file| file.0));
        match footprint.lock(package) {
            Ok(Some(lock)) => footprint.variants.extend(lock.variants),
            // An empty variant leaves no trace but its feature.
            _ => {
                let last = footprint.variants.last().copied();
                let declared = |it: &Variant| package.features.contains_key(&it.to_string());
                let earlier = Variant::all().filter(|it| Some(*it) < last && declared(it));
                footprint.variants.extend(earlier);
            }
        }
        for (file, (variant, text)) in mirrored {
            if footprint.variants.contains(&variant) {
                footprint.variant_files.insert(file, (variant, text));
            } else {
                footprint.lookalikes.insert(file.clone());
                footprint.note_source(file, text);
            }
        }
        Ok(footprint)
    }

    pub fn lock(&self, package: &Package) -> Result<Option<Lock>, Problem> {
        let text = self.lock_text.as_deref();
        text.map(|text| Lock::parse(text, &lock::path(package)))
            .transpose()
    }

    /// The variant files that may hold bodies, each with its variant and its text.
    pub fn files_of_bodies(&self) -> impl Iterator<Item = (&Utf8PathBuf, Variant, &str)> {
        let files = self.variant_files.iter();
        let files = files.filter(|(path, _)| !path.ends_with(guard::FILE));
        files.map(|(path, (variant, text))| (path, *variant, text.as_str()))
    }

    /// The sources with additions, the variant files and the lock, as they were read.
    pub fn files(&self, package: &Package) -> Changes {
        let variant_files = self.variant_files.iter().map(|(file, it)| (file, &it.1));
        let files = self.sources.iter().chain(variant_files);
        let files = files.map(|(file, text)| (file.clone(), Some(text.clone())));
        let lock = (lock::path(package), self.lock_text.clone());
        files.chain([lock]).collect()
    }

    pub fn note_source(&mut self, file: Utf8PathBuf, text: String) {
        let additions = addition::find(&text);
        let reference = addition::without(&text, &additions);
        for name in manifest::our_names().filter(|name| reference.contains(&format!("\"{name}\"")))
        {
            if text::canonical(&reference).contains(&format!("feature = \"{name}\"")) {
                self.tested_features.insert(name);
            }
        }
        if !additions.is_empty() {
            self.variants
                .extend(additions.iter().map(|addition| addition.variant));
            self.sources.insert(file, text);
        }
    }
}

/// This is quick for a package that has a sound lock or that we never touched.
pub fn installed_variants(workspace: &Workspace, package: &Package) -> Result<BTreeSet<Variant>> {
    let path = lock::path(package);
    let lock = read(workspace, &path)?.and_then(|text| Lock::parse(&text, &path).ok());
    let locked = lock.map(|lock| lock.variants).unwrap_or_default();
    let suspected = |variant: Variant| {
        let folders = mirror::folders(package, variant);
        package.features.contains_key(&variant.to_string())
            || folders.iter().any(|it| workspace.root.join(it).exists())
    };
    if Variant::all().any(|variant| !locked.contains(&variant) && suspected(variant)) {
        Ok(Footprint::find(workspace, package)?.variants)
    } else {
        Ok(locked)
    }
}

/// Returns `None` when there is no such file.
pub fn read(workspace: &Workspace, file: &Utf8Path) -> Result<Option<String>> {
    match fs_err::read(workspace.root.join(file)) {
        // A lock saved in another encoding is reported as damaged by its reader.
        Ok(bytes) if file.ends_with(lock::NAME) => Ok(Some(String::from_utf8_lossy(&bytes).into())),
        Ok(bytes) => Ok(Some(String::from_utf8(bytes).map_err(|_| {
            Problem::new("this file is not UTF-8")
                .in_file(file)
                .help("save it as UTF-8")
        })?)),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error.into()),
    }
}

fn rust_files(workspace: &Workspace, package: &Package) -> BTreeSet<Utf8PathBuf> {
    let dir = workspace.root.join(&package.dir);
    let in_package = |path: &std::path::Path| {
        let inside = Utf8Path::from_path(path)?.strip_prefix(&dir).ok()?;
        Some(package.dir.join(inside))
    };
    let belongs = |entry: &DirEntry| {
        !entry.file_type().is_dir()
            || entry.depth() == 0
            || in_package(entry.path()).is_some_and(|it| may_hold_ours(workspace, package, &it))
    };
    let linked_sources = Some(dir.join("src")).filter(|src| src.is_symlink());
    let starts = [dir.clone()].into_iter().chain(linked_sources);
    starts
        .flat_map(|start| WalkDir::new(start).into_iter().filter_entry(belongs))
        .filter_map(|entry| in_package(entry.ok()?.path()))
        .filter(|file| file.extension() == Some("rs") && workspace.root.join(file).is_file())
        .collect()
}

/// Leaves out our store, other packages, copies of this one and build output.
fn may_hold_ours(workspace: &Workspace, package: &Package, folder: &Utf8Path) -> bool {
    if folder.ends_with(STORE) {
        return false;
    }
    let path = workspace.root.join(folder);
    let has = |name: &str| path.join(name).exists();
    let is_mirrored = || {
        let mut mirrors = Variant::all().map(|variant| mirror::of(package, folder, variant));
        mirrors.any(|mirror| workspace.root.join(mirror).is_dir())
            && !workspace.members.iter().any(|member| member.dir == folder)
    };
    let is_in_mirror = || {
        let mut mirrors = Variant::all().flat_map(|variant| mirror::folders(package, variant));
        mirrors.any(|mirror| mirror::parent(folder).starts_with(mirror))
    };
    let looks_foreign = || {
        folder.file_name().is_some_and(|name| name.starts_with('.'))
            || path.starts_with(&workspace.metadata.target_directory)
            || has("CACHEDIR.TAG")
            || has("src")
    };
    let is_in_src = package.relative(folder).starts_with("src");
    !has("Cargo.toml") && (is_in_src || is_in_mirror() || !looks_foreign())
        || package.roots.iter().any(|it| it.file.starts_with(folder))
        || is_mirrored()
}
