//! Reads a package's variants back into a plan.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::disk::Disk;
use super::frame::{self, Form, Site};
use super::pairing::{self, Pair, Place};
use super::rename::{Path, Renames};
use super::rustfmt::Rustfmt;
use super::variant_file::Entry;
use super::{Body, Drift, Plan, Tree, defects, source_file, strip};
use crate::digest::Digest;
use crate::gates::probe::Evidence;
use crate::items::{Function, Inventory};
use crate::sources::{Author, Origin};
use crate::workspace::{FeatureSelection, Package, Workspace};

/// A body of the plan, as it is on disk.
#[derive(Debug)]
pub struct Installed {
    pub place: Place,
    /// In the reference's scope, before any rename is followed.
    pub function: Function,
    /// The fingerprint that the lock has for it.
    pub judged: Digest,
    /// The name of its macro, or of the method that is forwarded to.
    helper: Option<(Form, String)>,
}

impl<'a> Tree<'a> {
    pub fn read(
        workspace: &'a Workspace,
        package: &'a Package,
        features: &FeatureSelection,
    ) -> Result<Self> {
        let mut inventory = Inventory::read(workspace, package, features, strip)?;
        for item in inventory
            .items
            .iter_mut()
            .filter(|item| item.skip.is_none())
        {
            item.skip = frame::obstacle(package, item).map(str::to_owned);
        }
        let disk = Disk::read(workspace, package, &inventory)?;
        let mut tree = Self {
            workspace,
            package,
            inventory,
            plan: Plan {
                variants: disk.footprint.variants.clone(),
                ..Plan::default()
            },
            drift: BTreeMap::new(),
            defects: Vec::new(),
            disk,
            installed: BTreeMap::new(),
            accounted: BTreeSet::new(),
            rustfmt: Rustfmt::new(workspace, package),
        };
        for variant in tree.plan.variants.clone() {
            let pairing = pairing::pair(&tree, variant);
            let mut defects = defects::unpaired(&tree, variant, &pairing);
            let mut bodies = Vec::new();
            for pair in &pairing.pairs {
                let Some(place) = &pair.place else { continue };
                match tree.read_body(pair, place, &pairing.renames) {
                    Ok(read) => bodies.push((pair.site.slot(), read)),
                    Err(reason) => defects.push(defects::unreadable(&tree, pair, place, &reason)),
                }
                defects.extend(defects::changed_attributes(&tree, pair, place));
            }
            let orphans = pairing
                .orphans
                .iter()
                .filter(|(recorded, place)| !defects::is_users(&tree, *recorded, place));
            let orphans: Vec<_> = orphans.filter_map(|(_, place)| place.clone()).collect();
            tree.accounted.extend(orphans);
            tree.defects.extend(defects);
            for (slot, (body, drift, installed)) in bodies {
                if drift.edited {
                    tree.plan.unjudged.insert(slot.clone());
                }
                if drift.stale || drift.edited || drift.renamed_from.is_some() {
                    tree.drift.insert(slot.clone(), drift);
                }
                tree.accounted.insert(installed.place.clone());
                tree.installed.insert(slot.clone(), installed);
                tree.plan.bodies.insert(slot, body);
            }
        }
        if !tree.plan.variants.is_empty() {
            tree.plan.allows = tree.read_allows()?;
            let defects = defects::against_plan(&tree)?;
            tree.defects.extend(defects);
        }
        Ok(tree)
    }

    fn read_body(
        &self,
        pair: &Pair,
        place: &Place,
        renames: &Renames,
    ) -> Result<(Body, Drift, Installed), String> {
        let (item, edition, entry) = (
            pair.site.item,
            self.inventory.edition,
            self.disk.entry(place),
        );
        let on_disk = Function::parse(
            &pair.site.read(&entry.function, &entry.frame, &place.0),
            edition,
        )?;
        let followed = frame::renamed(
            &renames.follow(on_disk.text(), item.function.text()),
            &item.ident,
        );
        let function = match followed == on_disk.text() {
            true => on_disk.clone(),
            false => Function::parse(&followed, edition)?,
        };
        let (body, drift) = match pair.recorded {
            None => adopted(function),
            Some(pairing::Recorded { id, record }) => {
                let old_name = Path::of(id).name;
                let is_current = record.reference == item.fingerprint
                    || !renames.is_empty()
                        && renames.explain(item, old_name, &record.reference, edition);
                // A search and replace over the whole crate renames in the variant files too.
                let was_renamed = || {
                    let back = renames.reversed().apply(entry.function.text(), true);
                    let spellings = [
                        frame::renamed(&back, old_name),
                        frame::renamed(entry.function.text(), old_name),
                        back,
                    ];
                    spellings.iter().any(|code| {
                        Function::parse(code, edition)
                            .is_ok_and(|it| it.fingerprint(edition) == record.body)
                    })
                };
                let is_judged =
                    entry.fingerprint == record.body || !renames.is_empty() && was_renamed();
                let is_renamed = *id != item.id
                    || function != on_disk
                    || is_current && record.reference != item.fingerprint
                    || is_judged && entry.fingerprint != record.body;
                let drift = Drift {
                    stale: !is_current,
                    edited: !is_judged,
                    renamed_from: is_renamed.then(|| id.clone()),
                };
                let body = Body {
                    function,
                    author: Author {
                        origin: record.origin,
                        source: record.source.clone(),
                    },
                    evidence: record.evidence,
                    reference: if is_current {
                        &item.fingerprint
                    } else {
                        &record.reference
                    }
                    .clone(),
                    forged: record.forged,
                    idle: record.idle,
                };
                (body, drift)
            }
        };
        let installed = Installed {
            place: place.clone(),
            function: on_disk,
            judged: pair
                .recorded
                .map_or_else(unknown, |it| it.record.body.clone()),
            helper: helper(&pair.site, entry),
        };
        Ok((body, drift, installed))
    }

    fn read_allows(&self) -> Result<BTreeSet<super::Allow>> {
        let sites = self.sites(&self.plan)?;
        let mut allows = BTreeSet::new();
        for file in self.inventory.files.keys() {
            allows.extend(source_file::allows(
                self,
                file,
                super::render::sites_in(&sites, file),
            )?);
        }
        Ok(allows)
    }
}

impl Installed {
    pub fn helper_name(&self, site: &Site) -> Option<String> {
        let (form, name) = self.helper.as_ref()?;
        (*form == site.form).then(|| name.clone())
    }

    /// Whether its text means in `site` what it meant where it is.
    pub fn is_in_place(&self, site: &Site) -> bool {
        let form = self.helper.as_ref().map(|(form, _)| *form);
        self.place.0 == site.home && form == site.has_helper().then_some(site.form)
    }
}

fn helper(site: &Site, entry: &Entry) -> Option<(Form, String)> {
    let is_forwarded =
        entry.name.starts_with(&format!("{}_", site.variant)) && entry.name != site.item.ident;
    match &entry.frame.macro_name {
        Some(name) => Some((Form::Macro, name.clone())),
        None => is_forwarded.then(|| (Form::Forwarded, entry.name.clone())),
    }
}

/// Of a body that the lock does not know, nobody can say who wrote it or against which reference.
fn adopted(function: Function) -> (Body, Drift) {
    let body = Body {
        function,
        author: Author {
            origin: Origin::Edited,
            source: Author::ADOPTED.to_owned(),
        },
        evidence: Evidence::Tested,
        reference: unknown(),
        forged: false,
        idle: None,
    };
    let drift = Drift {
        stale: true,
        edited: true,
        renamed_from: None,
    };
    (body, drift)
}

impl Body {
    /// Whether it was found in a variant file with no entry in the lock.
    pub fn is_unrecorded(&self) -> bool {
        self.reference == unknown()
    }
}

fn unknown() -> Digest {
    Digest::of(["unknown"])
}
