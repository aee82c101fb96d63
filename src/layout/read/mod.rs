//! Reads a package's variants back into a plan, with their drift and their defects.

mod allows;
mod body;
mod defects;
mod pairing;
mod rename;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use anyhow::Result;
use itertools::Itertools;

use super::disk::Disk;
use super::format::site;
use super::render::rustfmt::Rustfmt;
use super::{Defect, InstalledPackage, Plan};
use crate::domain::Variant;
use crate::items::Inventory;
use crate::workspace::{FeatureSelection, Package, Workspace};

impl<'a> InstalledPackage<'a> {
    pub fn read(
        workspace: &'a Workspace,
        package: &'a Package,
        features: &FeatureSelection,
    ) -> Result<Self> {
        let mut inventory = Inventory::read(workspace, package, features)?;
        for item in inventory.items.iter_mut().filter(|it| it.skip.is_none()) {
            item.skip = site::obstacle(package, item).map(str::to_owned);
        }
        let mut installed = Self::against(workspace, package, inventory)?;
        if !installed.plan.variants.is_empty() {
            installed.plan.allows = allows::read(&installed)?;
            let defects = defects::against_plan(&installed)?;
            installed.add_defects(defects);
        }
        Ok(installed)
    }

    /// Reads a package whose sources cannot be read. Each body that the user has not edited is an
    /// orphan.
    pub fn without_sources(workspace: &'a Workspace, package: &'a Package) -> Result<Self> {
        Self::against(workspace, package, Inventory::empty(package.edition))
    }

    fn against(
        workspace: &'a Workspace,
        package: &'a Package,
        inventory: Inventory,
    ) -> Result<Self> {
        let disk = Disk::read(workspace, package, &inventory)?;
        let mut installed = Self {
            workspace,
            package,
            inventory,
            plan: Plan {
                variants: disk.footprint.variants.clone(),
                ..Plan::default()
            },
            drift: BTreeMap::new(),
            defects: Vec::new(),
            damaged: BTreeSet::new(),
            disk,
            stored: BTreeMap::new(),
            accounted: BTreeSet::new(),
            orphans: Vec::new(),
            rustfmt: Rustfmt::new(workspace, package),
            naming: OnceLock::new(),
            reference_hashes: OnceLock::new(),
        };
        for variant in installed.plan.variants.clone() {
            installed.read_variant(variant);
        }
        Ok(installed)
    }

    fn add_defects(&mut self, defects: Vec<Defect>) {
        (self.damaged).extend(defects.iter().map(|it| (it.variant, it.item.clone())));
        self.defects.extend(defects);
    }

    fn read_variant(&mut self, variant: Variant) {
        let pairing = pairing::pair(self, variant);
        let mut defects = defects::unpaired(self, variant, &pairing);
        let mut bodies = Vec::new();
        for pair in &pairing.pairs {
            let Some(place) = &pair.place else { continue };
            match body::read(self, pair, place, &pairing.renames) {
                Ok(reading) => bodies.push((pair.site.slot(), reading)),
                Err(reason) => defects.push(defects::unreadable(self, pair, place, &reason)),
            }
            defects.extend(defects::changed_attributes(self, pair, place));
        }
        let orphans = pairing.orphans.iter();
        let ours = orphans.filter(|(recorded, place)| !defects::is_users(self, *recorded, place));
        let ours = ours.filter_map(|(it, place)| Some(body::orphan(self, *it, place.as_ref()?)));
        let ours = ours.collect_vec();
        self.accounted
            .extend(ours.iter().map(|it| it.place.clone()));
        self.orphans.extend(ours);
        self.add_defects(defects);
        for (slot, (body, drift, stored)) in bodies {
            if drift.edited {
                self.plan.unjudged.insert(slot.clone());
            }
            if drift.stale || drift.edited || drift.renamed_from.is_some() {
                self.drift.insert(slot.clone(), drift);
            }
            self.accounted.insert(stored.place.clone());
            self.stored.insert(slot.clone(), stored);
            self.plan.bodies.insert(slot, body);
        }
    }
}
