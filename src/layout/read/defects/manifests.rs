//! Features that are lost, not forwarded, or that turn on another build.

use std::collections::BTreeSet;

use anyhow::Result;

use super::SYNC;
use crate::domain::{Problem, Variant};
use crate::layout::features::{self, Features};
use crate::layout::format::manifest;
use crate::layout::{Defect, InstalledPackage};

pub fn find(installed: &InstalledPackage) -> Result<Vec<Defect>> {
    let mut defects = lost_features(installed)?;
    defects.extend(entangled_features(installed));
    Ok(defects)
}

fn lost_features(installed: &InstalledPackage) -> Result<Vec<Defect>> {
    let mut defects = Vec::new();
    let dependents = installed.workspace.dependents(installed.package);
    for difference in Features::read(installed.workspace)?.differences() {
        let (package, name) = (difference.package, &difference.name);
        let what = match (package.id == installed.package.id, difference.is_wanted) {
            (true, true) => "has lost its feature",
            (false, true) if dependents.iter().any(|it| it.id == package.id) => {
                "does not forward the feature"
            }
            _ => continue,
        };
        let problem = Problem::new(format!("`{}` {what} `{name}`", package.name))
            .at(package.manifest(), difference.line)
            .help(format!("{SYNC} to restore it"));
        defects.extend(concerned(installed, name).map(|it| Defect::new(it, problem.clone())));
    }
    Ok(defects)
}

/// A feature that turns on `reference` or another variant makes a build other than its name says.
fn entangled_features(installed: &InstalledPackage) -> Vec<Defect> {
    let mut defects = Vec::new();
    let features = &installed.package.features;
    let ours = features::names(&installed.plan.variants);
    for start in ours.iter().map(String::as_str).chain(["default"]) {
        let (mut reached, mut pending) = (BTreeSet::from([start]), vec![start]);
        while let Some(name) = pending.pop() {
            let enabled = features.get(name).into_iter().flatten().map(String::as_str);
            pending.extend(enabled.filter(|name| reached.insert(name)));
        }
        reached.remove(start);
        for name in reached.into_iter().filter(|name| ours.contains(*name)) {
            let line = manifest::line(&installed.disk.manifest, start);
            let problem = Problem::new(format!("the feature `{start}` turns on `{name}`"))
                .at(installed.package.manifest(), line)
                .note("a build would not be the one that its features name")
                .help(format!("take `{name}` out of it"));
            defects.extend(concerned(installed, start).map(|it| Defect::edit(it, problem.clone())));
        }
    }
    defects
}

/// The variant that `feature` names, or all of them for any other feature.
fn concerned(installed: &InstalledPackage, feature: &str) -> impl Iterator<Item = Variant> {
    let named = feature.parse::<Variant>().ok();
    let variants = installed.plan.variants.iter().copied();
    variants.filter(move |variant| named.is_none_or(|named| named == *variant))
}
