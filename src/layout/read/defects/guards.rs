//! Guards that are lost or changed, so that a stale variant could build.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use itertools::Itertools;

use super::SYNC;
use crate::domain::{Problem, Variant};
use crate::layout::format::guard::Guard;
use crate::layout::format::lock::Format;
use crate::layout::format::site::Site;
use crate::layout::{Defect, InstalledPackage};

pub fn find(installed: &InstalledPackage, sites: &[Site]) -> Result<Vec<Defect>> {
    let disk = &installed.disk;
    let has_guards = || disk.variant_files.values().any(|it| !it.guards.is_empty());
    let is_due = disk.lock.format > Format::One && disk.footprint.lock_text.is_some();
    if !is_due && !has_guards() {
        return Ok(Vec::new());
    }
    let mut defects = Vec::new();
    for (path, variant) in installed.guard_files(sites) {
        if installed.intact_guard_file(&path).is_none() {
            let problem = Problem::new(format!(
                "the code of the guards of {variant} is lost or changed"
            ));
            defects.push(renewable(variant, problem.at(path, 1)));
        }
    }
    let unsettled = unsettled(installed);
    let homes = sites.iter().into_group_map_by(|site| &site.home);
    for (path, file) in &disk.variant_files {
        let variant = disk.variant_of(path);
        let is_settled = |name: &String| !unsettled.contains(&(variant, name.clone()));
        let here = homes.get(path).map_or(&[][..], Vec::as_slice);
        let mut wanted = BTreeMap::new();
        for site in here
            .iter()
            .filter(|it| is_settled(&Guard::name_of(&it.item.id)))
        {
            wanted.insert(installed.guard(site.item)?, site);
        }
        if wanted
            .values()
            .next()
            .is_some_and(|site| !installed.has_guard_module(file, site))
        {
            let problem = Problem::new(format!("{variant} has lost the module of its guards"));
            defects.push(renewable(variant, problem.at(path, 1)));
        }
        let found: BTreeSet<_> = file.guards.iter().filter_map(|it| it.1.as_ref()).collect();
        let mut reported = BTreeSet::new();
        for (guard, site) in wanted.iter().filter(|(guard, _)| !found.contains(guard)) {
            let id = &site.item.id;
            let problem = Problem::new(format!(
                "the guard of {variant} of `{id}` is lost, or is not that of the reference"
            ));
            defects.push(
                renewable(
                    variant,
                    disk.at(&installed.stored[&site.slot()].place, problem),
                )
                .about(id),
            );
            reported.insert(&guard.name);
        }
        for (chunk, guard) in &file.guards {
            let is_explained = guard.as_ref().is_some_and(|it| {
                wanted.contains_key(it) || reported.contains(&it.name) || !is_settled(&it.name)
            });
            if !is_explained {
                let problem = Problem::new(format!("{variant} has a guard that no body needs"));
                defects.push(renewable(
                    variant,
                    problem.at(path, file.line(chunk.code.start)),
                ));
            }
        }
    }
    Ok(defects)
}

/// The names of the bodies that are reported as stale, renamed or damaged, which explains their guards.
fn unsettled(installed: &InstalledPackage) -> BTreeSet<(Variant, String)> {
    let drifts = installed.drift.iter();
    let moved = drifts.filter(|(_, drift)| drift.stale || drift.renamed_from.is_some());
    let names = moved.flat_map(|(slot, drift)| {
        [Some(&slot.item), drift.renamed_from.as_ref()].map(|id| (slot.variant, id))
    });
    let damaged = installed
        .defects
        .iter()
        .map(|it| (it.variant, it.item.as_ref()));
    names
        .chain(damaged)
        .filter_map(|(variant, id)| Some((variant, Guard::name_of(id?))))
        .collect()
}

fn renewable(variant: Variant, problem: Problem) -> Defect {
    let problem = problem
        .note("a guard stops plain cargo from building a body that is stale")
        .help(format!("{SYNC} to renew it"));
    Defect::new(variant, problem)
}
