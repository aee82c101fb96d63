//! Takes whole variants out of packages that need neither build nor parse.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use camino::Utf8PathBuf;

use super::{edits, journal, store};
use crate::domain::{Problem, REFERENCE_FEATURE, Slot, Variant};
use crate::items::addition::{self, Kind};
use crate::layout::InstalledPackage;
use crate::layout::disk::footprint::Footprint;
use crate::layout::features::{self, Features};
use crate::layout::format::lock;
use crate::layout::render::rustfmt::Rustfmt;
use crate::syntax::text;
use crate::workspace::{Changes, Package, Workspace};

/// The changes that take something out of the workspace, gathered package by package.
pub struct Removal<'a> {
    workspace: &'a Workspace,
    features: Features<'a>,
    files: Changes,
    store: Changes,
    seen: Changes,
    /// What the user wrote, or may have written, and would lose.
    pub edits: Vec<Problem>,
    pub bodies: usize,
}

/// Whether the features of a variant outlive it.
#[derive(Clone, Copy, PartialEq)]
pub enum KeepFeatures {
    Yes,
    No,
}

/// The changes that would take all our additions out of every member.
pub fn reference_tree(workspace: &Workspace) -> Result<Changes> {
    let mut removal = Removal::new(workspace)?;
    for package in &workspace.members {
        let footprint = Footprint::find(workspace, package)?;
        let all = Variant::all().collect();
        removal.take_variants(package, &footprint, &all, KeepFeatures::No);
    }
    removal.changes()
}

impl<'a> Removal<'a> {
    pub fn new(workspace: &'a Workspace) -> Result<Self> {
        let mut features = Features::read(workspace)?;
        features.heed_sources()?;
        Ok(Self {
            workspace,
            seen: features.seen(),
            features,
            files: Changes::new(),
            store: Changes::new(),
            edits: Vec::new(),
            bodies: 0,
        })
    }

    /// The variants that `package` has, or whose features an earlier removal kept.
    pub fn variants(&self, package: &Package) -> BTreeSet<Variant> {
        let held = self.features.held(package);
        held.iter().filter_map(|name| name.parse().ok()).collect()
    }

    pub fn add_variants(
        &mut self,
        package: &'a Package,
        variants: &BTreeSet<Variant>,
        keep: KeepFeatures,
    ) -> Result<()> {
        let footprint = Footprint::find(self.workspace, package)?;
        if !footprint.variants.is_subset(variants) {
            // The variants that stay need their records, and only a reading can choose among them.
            let lock = footprint.lock(package)?.unwrap_or_default();
            if !lock.alternatives.is_empty() {
                bail!(lock::unmerged(package, lock.conflict.unwrap_or(1)));
            }
        }
        self.edits
            .extend(edits::in_variants(package, &footprint, variants));
        self.take_variants(package, &footprint, variants, keep);
        Ok(())
    }

    /// Takes out single bodies. Their variants stay, and edits still await `sync`.
    pub fn add_bodies(
        &mut self,
        installed: &InstalledPackage,
        slots: &BTreeSet<Slot>,
    ) -> Result<()> {
        let mut plan = installed.plan.clone();
        plan.bodies.retain(|slot, _| !slots.contains(slot));
        let is_filled = |variant| plan.bodies.keys().any(|slot| slot.variant == variant);
        plan.allows.retain(|allow| is_filled(allow.variant));
        let rendered = installed.render(&plan)?;
        self.edits
            .extend(edits::in_bodies(installed, slots, &rendered));
        self.bodies += slots.len();
        self.seen.extend(installed.seen(&rendered));
        self.files.extend(rendered.without_manifests());
        Ok(())
    }

    /// Adds changes to the stores of packages to the same write.
    pub fn add_to_store(&mut self, changes: Changes) {
        self.store.extend(changes);
    }

    /// The features that stay because the user's own manifests or code name them.
    pub fn lingering(&self) -> Vec<(&'a Package, String)> {
        self.features.lingering()
    }

    /// Returns only the files that differ from what is on disk.
    pub fn changes(&self) -> Result<Changes> {
        let mut changes = self.files.clone();
        changes.extend(self.features.manifests()?);
        changes.retain(|file, text| self.seen.get(file) != Some(text));
        changes.extend(store::with_stubs(self.workspace, &self.store)?);
        Ok(changes)
    }

    pub fn write(&self) -> Result<Vec<Utf8PathBuf>> {
        journal::write(self.workspace, &self.changes()?, &self.seen)
    }

    fn take_variants(
        &mut self,
        package: &'a Package,
        footprint: &Footprint,
        variants: &BTreeSet<Variant>,
        keep: KeepFeatures,
    ) {
        let staying = &footprint.variants - variants;
        let rustfmt = Rustfmt::new(self.workspace, package);
        for (file, source) in &footprint.sources {
            let text = with_only(source, &staying, &rustfmt);
            self.files.insert(file.clone(), Some(text));
        }
        for (file, (variant, _)) in &footprint.variant_files {
            if variants.contains(variant) {
                self.files.insert(file.clone(), None);
            }
        }
        let old = footprint.lock(package).ok().flatten().unwrap_or_default();
        let mut lock = old.clone();
        lock.variants.retain(|variant| staying.contains(variant));
        lock.records.retain(|it, _| staying.contains(&it.variant));
        self.bodies += old.records.len() - lock.records.len();
        let text = lock.to_file(&old, footprint.lock_text.as_deref());
        self.files.insert(lock::path(package), text);
        self.seen.extend(footprint.files(package));

        let held = self.features.held(package);
        let others_stay = !self.variants(package).is_subset(variants);
        let mut names = features::names(variants);
        names.retain(|name| {
            held.contains(name)
                && (name != REFERENCE_FEATURE || !others_stay || keep == KeepFeatures::Yes)
        });
        self.features.assign(package, &staying);
        match keep {
            KeepFeatures::Yes => self.features.keep(package, names),
            KeepFeatures::No => self.features.release(package, &names),
        }
    }
}

/// A source file with the additions of these variants alone.
fn with_only(source: &str, staying: &BTreeSet<Variant>, rustfmt: &Rustfmt) -> String {
    let edits = addition::find(source).into_iter().filter_map(|found| {
        let guard = addition::guard(found.variant, staying.iter().copied());
        match (staying.contains(&found.variant), found.kind, guard) {
            (false, ..) | (true, Kind::Guard, None) => Some((found.extent, String::new())),
            (true, Kind::Guard, Some(guard))
                if text::canonical(&guard) != text::canonical(&source[found.range.clone()]) =>
            {
                let guard = if text::starts_line(source, found.range.start) {
                    rustfmt.format(&guard).unwrap_or(guard)
                } else {
                    text::one_line(&guard)
                };
                let guard = text::with_newline(guard.trim_end(), text::newline(source));
                Some((found.range, guard))
            }
            _ => None,
        }
    });
    text::splice(source, edits.collect())
}
