//! Takes whole variants out of packages that need neither build nor parse.

use std::collections::BTreeSet;

use anyhow::Result;
use camino::Utf8PathBuf;

use super::addition::{self, Kind};
use super::features::{self, Features};
use super::footprint::Footprint;
use super::lock;
use super::rustfmt::Rustfmt;
use super::variant_file::VariantFile;
use super::{Slot, Tree, journal, text};
use crate::problem::Problem;
use crate::sources::Origin;
use crate::variant::{REFERENCE_FEATURE, Variant};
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
        self.edits.extend(edits(package, &footprint, variants));
        self.take_variants(package, &footprint, variants, keep_features);
        Ok(())
    }

    /// Takes out single bodies. Their variants stay, and edits still await `sync`.
    pub fn add_bodies(&mut self, tree: &Tree, slots: &BTreeSet<Slot>) -> Result<()> {
        let mut plan = tree.plan.clone();
        plan.bodies.retain(|slot, _| !slots.contains(slot));
        let is_filled = |variant| plan.bodies.keys().any(|slot| slot.variant == variant);
        plan.allows.retain(|allow| is_filled(allow.variant));
        let rendered = tree.render(&plan)?;
        for slot in slots {
            let is_edited = tree.drift.get(slot).is_some_and(|drift| drift.edited)
                || tree.plan.bodies[slot].author.origin == Origin::Edited;
            if let Some((file, line)) = tree.locate(slot).filter(|_| is_edited) {
                self.edits.push(
                    Problem::new(format!(
                        "{} of `{}` holds your edits",
                        slot.variant, slot.item
                    ))
                    .at(file, line),
                );
            }
        }
        // Rendering keeps the user's additions to a variant file, as long as the file stays.
        let is_lost = |defect: &&super::Defect| {
            let is_gone = |file| {
                rendered
                    .files
                    .get(file)
                    .is_some_and(|text: &Option<String>| {
                        text.is_none() || tree.disk.unparsed.contains_key(file)
                    })
            };
            let slot = defect.item.clone().map(|item| Slot {
                item,
                variant: defect.variant,
            });
            defect.holds_edit
                && (defect.problem.file.as_ref().is_some_and(is_gone)
                    || slot.is_some_and(|slot| tree.plan.bodies.contains_key(&slot)))
        };
        self.edits.extend(
            tree.defects
                .iter()
                .filter(is_lost)
                .map(|defect| defect.problem.clone()),
        );
        self.bodies += slots.len();
        self.seen.extend(tree.seen(&rendered));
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

/// All in these variants' files that the lock does not show to be ours.
fn edits(package: &Package, footprint: &Footprint, variants: &BTreeSet<Variant>) -> Vec<Problem> {
    let files = footprint.variant_files.iter();
    let files: Vec<_> = files
        .filter(|(_, (variant, _))| variants.contains(variant))
        .collect();
    let lock = match footprint.lock(package) {
        _ if files.is_empty() => return Vec::new(),
        Ok(Some(lock)) => lock,
        Ok(None) => {
            return vec![
                Problem::new(format!(
                    "without `{}`, any body may hold your edits",
                    lock::NAME
                ))
                .in_file(lock::path(package)),
            ];
        }
        Err(problem) => return vec![problem.note("without it, any body may hold your edits")],
    };
    let mut edits = Vec::new();
    for (path, (variant, text)) in files {
        let edited = |line| Problem::new(format!("{variant} holds your edits")).at(path, line);
        let file = match VariantFile::parse(text.clone(), package.edition) {
            Ok(file) => file,
            Err(invalid) => {
                edits.push(edited(invalid.line));
                continue;
            }
        };
        let records = lock
            .records
            .iter()
            .filter(|(slot, _)| slot.variant == *variant);
        let records = records
            .map(|(_, record)| record)
            .filter(|record| record.origin != Origin::Edited);
        let ours: BTreeSet<_> = records
            .map(|record| (&record.body, record.attributes.clone()))
            .collect();
        let theirs = file
            .entries
            .iter()
            .filter(|it| !ours.contains(&(&it.fingerprint, it.frame.attribute_digest())));
        let starts = theirs.map(|entry| entry.function_range.start);
        let starts = starts.chain(file.foreign.iter().map(|(chunk, _)| chunk.code.start));
        edits.extend(starts.map(|start| edited(file.line(start))));
    }
    edits
}
