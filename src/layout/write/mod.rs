//! The one write to the user's tree, and what must hold before it.

mod edits;
mod exclusion;
mod journal;
mod names;
mod packaging;
mod removal;
mod store;

use anyhow::{Result, bail};
use camino::Utf8PathBuf;

pub use self::exclusion::exclude_other_runs;
pub use self::removal::{KeepFeatures, Removal, reference_tree};
pub use self::store::write_store;
use super::disk::{changed_meanwhile, footprint};
use super::features::Features;
use super::{InstalledPackage, Rendered};
use crate::workspace::Changes;

impl InstalledPackage<'_> {
    /// Writes all the files and the changes to the store, or none, and returns the files that
    /// changed. Refuses when the user has
    /// changed a file of the package since `read`, or when that would lose something of theirs.
    pub fn write(&self, rendered: &Rendered, store: &Changes) -> Result<Vec<Utf8PathBuf>> {
        if let Some(defect) = self.defects.iter().find(|defect| defect.holds_edit) {
            bail!(defect.problem.clone());
        }
        let manifest = self.package.manifest();
        let now = footprint::read(self.workspace, &manifest)?.unwrap_or_default();
        if self.disk.manifest_differs(&now) {
            bail!(changed_meanwhile(&manifest));
        }
        // The manifests are made anew, as a run on another member may have changed them.
        let mut features = Features::read(self.workspace)?;
        features.assign(self.package, &rendered.variants);
        let (mut files, mut seen) = (rendered.without_manifests(), self.seen(rendered));
        files.extend(features.manifests()?);
        seen.extend(features.seen());
        let mut all = store::with_stubs(self.workspace, store)?;
        all.extend(files.clone());
        let changed = journal::write(self.workspace, &all, &seen)?;
        if !changed.is_empty() {
            packaging::warn_of_omissions(self, &files);
        }
        Ok(changed)
    }

    /// The package's files as they were read, its manifest aside.
    fn seen(&self, rendered: &Rendered) -> Changes {
        let files = (rendered.files.keys()).filter(|file| !file.ends_with("Cargo.toml"));
        // A file that is to be created must still be absent.
        let mut seen: Changes = files.map(|file| (file.clone(), None)).collect();
        let sources = self.inventory.files.keys().filter(|it| self.may_edit(it));
        seen.extend(sources.map(|file| (file.clone(), Some(self.source(file).to_owned()))));
        seen.extend(self.disk.footprint.files(self.package));
        seen
    }
}

impl Rendered {
    /// The files as they go to the disk, apart from the manifests.
    fn without_manifests(&self) -> Changes {
        let mut files = self.files.clone();
        files.retain(|file, _| !file.ends_with("Cargo.toml"));
        files.extend(self.on_disk.clone());
        files
    }
}
