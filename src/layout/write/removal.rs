//! Takes whole variants out of packages that need neither build nor parse.

use std::collections::BTreeSet;

use anyhow::Result;
use camino::Utf8PathBuf;

use super::{edits, journal};
use crate::domain::{Problem, REFERENCE_FEATURE, Slot, Variant};
use crate::layout::InstalledPackage;
use crate::layout::features::{self, Features};
use crate::layout::format::addition::{self, Kind};
use crate::layout::format::lock;
use crate::layout::read::footprint::Footprint;
use crate::layout::render::rustfmt::Rustfmt;
use crate::syntax::text;
use crate::workspace::{Changes, Package, Workspace};

/// The changes that take something out of the workspace, gathered package by package.
pub struct Removal<'a> {
    workspace: &'a Workspace,
    features: Features<'a>,
    files: Changes,
    seen: Changes,
    /// What the user wrote, or may have written, and would lose.
    pub edits: Vec<Problem>,
    pub bodies: usize,
}

/// The changes that would take all our additions out of every member.
pub fn reference_tree(workspace: &Workspace) -> Result<Changes> {
    let mut removal = Removal::new(workspace)?;
    for package in &workspace.members {
        removal.take_variants(
            package,
            &Footprint::find(workspace, package)?,
            &Variant::all().collect(),
            false,
        );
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
            edits: Vec::new(),
            bodies: 0,
        })
    }

    /// The variants that `package` has, or whose features an earlier removal kept.
    pub fn variants(&self, package: &Package) -> BTreeSet<Variant> {
        self.features
            .held(package)
            .iter()
            .filter_map(|name| name.parse().ok())
            .collect()
    }

    pub fn add_variants(
        &mut self,
        package: &'a Package,
        variants: &BTreeSet<Variant>,
        keep_features: bool,
    ) -> Result<()> {
        let footprint = Footprint::find(self.workspace, package)?;
        if !footprint.variants.is_subset(variants) {
            // The variants that stay need their records.
            footprint.lock(package)?;
        }
        self.edits
            .extend(edits::in_variants(package, &footprint, variants));
        self.take_variants(package, &footprint, variants, keep_features);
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
        self.files.extend(
            rendered
                .files
                .into_iter()
                .filter(|(file, _)| !file.ends_with("Cargo.toml")),
        );
        Ok(())
    }

    /// The features that stay because the user's own manifests or code name them.
    pub fn lingering(&self) -> Vec<(&'a Package, String)> {
        self.features.lingering()
    }

    /// Only those that differ from what is on disk.
    pub fn changes(&self) -> Result<Changes> {
        let mut changes = self.files.clone();
        changes.extend(self.features.manifests()?);
        changes.retain(|file, text| self.seen.get(file) != Some(text));
        Ok(changes)
    }

    pub fn write(&self) -> Result<Vec<Utf8PathBuf>> {
        journal::write(&self.workspace.root, &self.changes()?, &self.seen)
    }

    fn take_variants(
        &mut self,
        package: &'a Package,
        footprint: &Footprint,
        variants: &BTreeSet<Variant>,
        keep_features: bool,
    ) {
        let staying = &footprint.variants - variants;
        let rustfmt = Rustfmt::new(self.workspace, package);
        for (file, source) in &footprint.sources {
            self.files
                .insert(file.clone(), Some(with_only(source, &staying, &rustfmt)));
        }
        let leaving = footprint
            .variant_files
            .iter()
            .filter(|(_, (variant, _))| variants.contains(variant));
        self.files
            .extend(leaving.map(|(file, _)| (file.clone(), None)));
        let old = footprint.lock(package).ok().flatten().unwrap_or_default();
        let mut lock = old.clone();
        lock.variants.retain(|variant| staying.contains(variant));
        lock.records
            .retain(|slot, _| staying.contains(&slot.variant));
        self.bodies += old.records.len() - lock.records.len();
        self.files.insert(
            lock::path(package),
            lock.to_file(&old, footprint.lock_text.as_deref()),
        );
        self.seen.extend(footprint.files(package));

        let held = self.features.held(package);
        let others_stay = held
            .iter()
            .any(|name| name.parse().is_ok_and(|it| !variants.contains(&it)));
        let mut names = features::names(variants);
        names.retain(|name| {
            held.contains(name) && (name != REFERENCE_FEATURE || !others_stay || keep_features)
        });
        self.features.assign(package, &staying);
        match keep_features {
            true => self.features.keep(package, names),
            false => self.features.release(package, &names),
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
                let guard = match text::starts_line(source, found.range.start) {
                    true => rustfmt.format(&guard).unwrap_or(guard),
                    false => text::one_line(&guard),
                };
                Some((
                    found.range,
                    text::with_newline(guard.trim_end(), text::newline(source)),
                ))
            }
            _ => None,
        }
    });
    text::splice(source, edits.collect())
}
