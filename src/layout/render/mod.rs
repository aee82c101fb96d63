//! Turns a plan into files.

pub mod blame;
pub mod comparison;
mod compose;
mod guards;
pub mod outline;
pub mod part;
pub mod rustfmt;
mod spelling;
pub mod wanted;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;

use self::blame::Landmarks;
use self::comparison::Comparison;
use self::outline::SpotFinder;
use self::part::Planned;
use self::spelling::Spellings;
use super::features::Features;
use super::format::guard;
use super::format::lock::{self, Lock, LockEntry};
use super::format::site::Site;
use super::format::variant_file::{FiledFn, VariantFile};
use super::{InstalledPackage, Plan, Rendered};
use crate::items::addition;
use crate::workspace::Changes;

impl InstalledPackage<'_> {
    /// Keeps the bytes of all that `plan` leaves as it is. An empty plan leaves nothing of ours.
    pub fn render(&self, plan: &Plan) -> Result<Rendered> {
        let sites = self.sites(plan)?;
        let mut files = self.render_sources(plan, &sites)?;
        let old_files = self.disk.footprint.variant_files.keys();
        files.extend(old_files.map(|file| (file.clone(), None)));
        for (path, variant) in self.guard_files(&sites) {
            let text = self.intact_guard_file(&path).cloned();
            files.insert(path, Some(text.unwrap_or_else(|| guard::code(variant))));
        }
        let mut lock = Lock {
            variants: plan.variants.clone(),
            order: self
                .inventory
                .items
                .iter()
                .map(|it| it.id.clone())
                .collect(),
            ..Lock::default()
        };
        let mut landmarks = Landmarks::new(self);
        let mut on_disk = Changes::new();
        for (home, parts) in self.parts(plan, &sites) {
            let guards: Vec<_> = parts
                .iter()
                .map(|it| self.guard(it.site.item))
                .try_collect()?;
            let composed = compose::compose(self, home, &parts, &guards)?;
            let stopping = self.guards_on_disk(&parts, &guards);
            if stopping != guards {
                let text = compose::compose(self, home, &parts, &stopping)?.text;
                on_disk.insert(home.to_owned(), Some(text));
            }
            let reparsed;
            let old = self.disk.variant_files.get(home);
            let file = match old.filter(|old| old.text == composed.text) {
                Some(old) => old,
                None => {
                    reparsed = VariantFile::parse(composed.text.clone(), self.inventory.edition)?;
                    &reparsed
                }
            };
            for (part, index) in parts.iter().zip(composed.indices) {
                let entry = file.entries.get(index);
                let entry = entry.with_context(|| format!("a body is missing from {home}"))?;
                landmarks.add(part.site, file, entry);
                let record = self.record(plan, part, entry, &file.comments_inside(index));
                lock.records.insert(part.site.slot(), record);
            }
            files.insert(home.to_owned(), Some(composed.text));
        }
        for (path, text) in files.iter_mut().filter(|(_, text)| text.is_none()) {
            *text = compose::without_bodies(self, path);
        }
        let old_text = self.disk.footprint.lock_text.as_deref();
        let lock_text = lock.to_file(&self.disk.lock, old_text);
        files.insert(lock::path(self.package), lock_text);
        let mut features = Features::read(self.workspace)?;
        features.assign(self.package, &plan.variants);
        files.extend(features.manifests()?);
        Ok(Rendered {
            files,
            on_disk,
            variants: plan.variants.clone(),
            landmarks,
        })
    }

    pub(super) fn outline(&self, file: &Utf8Path) -> Result<SpotFinder<'_>> {
        SpotFinder::parse(self.source(file), self.inventory.edition)
    }

    /// Returns the sites in the order of the reference.
    pub(super) fn sites(&self, plan: &Plan) -> Result<Vec<Site<'_>>> {
        let mut sites = Vec::new();
        for slot in plan.bodies.keys() {
            let item = self.inventory.item(&slot.item);
            let item = item.with_context(|| format!("no item `{}`", slot.item))?;
            sites.push(self.site(item, slot.variant));
        }
        // A macro keeps its name when a newcomer would have the same, or its type is renamed.
        let (mut taken, mut newcomers) = (BTreeSet::new(), Vec::new());
        for site in sites.iter_mut().filter(|site| site.has_helper()) {
            let stored = self.stored.get(&site.slot());
            match stored.and_then(|it| it.helper_name(site)) {
                Some(name) => {
                    site.name = name;
                    taken.insert((site.home.clone(), site.name.clone()));
                }
                None => newcomers.push(site),
            }
        }
        for site in newcomers {
            while !taken.insert((site.home.clone(), site.name.clone())) {
                site.name += "_too";
            }
        }
        sites.sort_by_key(|site| (&site.item.file, site.item.function_start, site.variant));
        Ok(sites)
    }

    pub(super) fn parts<'t>(
        &'t self,
        plan: &'t Plan,
        sites: &'t [Site],
    ) -> BTreeMap<&'t Utf8Path, Vec<Planned<'t>>> {
        let mut parts: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for site in sites {
            let part = Planned::new(self, site, plan);
            parts.entry(site.home.as_path()).or_default().push(part);
        }
        parts
    }

    pub(super) fn compare_sources(
        &self,
        plan: &Plan,
        sites: &[Site],
    ) -> Result<Vec<(&Utf8PathBuf, Comparison<'_>)>> {
        let files = self.inventory.files.keys().filter(|it| self.may_edit(it));
        let compare = |file| Comparison::of(self, plan, file, sites_in(sites, file));
        files.map(|file| Ok((file, compare(file)?))).collect()
    }

    /// `entry` is the function that `part` became, and `comments` are those inside it.
    fn record(&self, plan: &Plan, part: &Planned, entry: &FiledFn, comments: &[&str]) -> LockEntry {
        let (slot, body) = (part.site.slot(), part.body);
        let is_unjudged = plan.unjudged.contains(&slot) && self.is_kept_by(plan, &slot);
        LockEntry {
            file: self.package.relative(&part.site.home).to_owned(),
            reference: body.reference.clone(),
            body: match self.stored.get(&slot).filter(|_| is_unjudged) {
                Some(stored) => stored.judged.clone(),
                None => entry.fingerprint.clone(),
            },
            attributes: part.frame.attribute_digest(),
            comments: part.original_comments(comments),
            origin: body.author.origin,
            source: body.author.source.clone(),
            evidence: body.evidence,
            bypassed: body.bypassed.clone(),
            forged: body.forged,
            idle: body.idle,
            standard: body.standard,
            unrun: body.unrun.clone(),
            features: body.features.clone(),
        }
    }

    fn render_sources(&self, plan: &Plan, sites: &[Site]) -> Result<Changes> {
        // A file that has left the module tree has no use for our lines.
        let sources = self.disk.footprint.sources.iter();
        let left = sources.filter(|(file, _)| !self.inventory.files.contains_key(*file));
        let mut files: Changes = left
            .map(|(file, text)| (file.clone(), Some(addition::strip(text).text)))
            .collect();
        let sources = self.compare_sources(plan, sites)?;
        let missing = sources.iter().flat_map(|(_, source)| &source.missing);
        let spellings = Spellings::of(&self.rustfmt, missing);
        for (file, source) in &sources {
            let text = source.text(&spellings);
            anyhow::ensure!(
                source.missing.is_empty() || addition::strip(&text).text == source.reference,
                "our lines could not be taken out of {file} again; leave it out with `--skip`"
            );
            files.insert((*file).clone(), Some(text));
        }
        Ok(files)
    }
}

/// Those of `sites`, which are in the order of the reference, that lie in `file`.
pub fn sites_in<'s, 't>(sites: &'s [Site<'t>], file: &Utf8Path) -> &'s [Site<'t>] {
    let start = sites.partition_point(|site| site.item.file.as_path() < file);
    &sites[start..sites.partition_point(|site| site.item.file.as_path() <= file)]
}
