//! Every way in which what cargo would build from disk differs from the plan that was read.

mod bodies;
mod guards;
mod manifests;
mod sources;
mod variant_files;

use anyhow::Result;

pub use self::bodies::{changed_attributes, is_users, unpaired, unreadable};
use crate::domain::{ItemId, Problem, Variant};
use crate::layout::format::lock;
use crate::layout::{Defect, InstalledPackage};

const SYNC: &str = "run `cargo diversify sync`";

/// Compares the files with what rendering the plan would put in them.
pub fn against_plan(installed: &InstalledPackage) -> Result<Vec<Defect>> {
    let sites = installed.sites(&installed.plan)?;
    let mut defects = in_lock(installed);
    defects.extend(variant_files::find(installed, &sites));
    defects.extend(sources::find(installed, &sites)?);
    defects.extend(guards::find(installed, &sites)?);
    defects.extend(manifests::find(installed)?);
    Ok(defects)
}

fn in_lock(installed: &InstalledPackage) -> Vec<Defect> {
    let listed = &installed.disk.lock.variants;
    let unlisted = installed.plan.variants.difference(listed);
    let defects = unlisted.map(|variant| {
        let problem = match installed.disk.footprint.lock_text {
            None => lock::missing(installed.package, *variant),
            Some(_) => Problem::new(format!(
                "`{}` does not list {variant}, of which the sources have lines",
                lock::NAME
            ))
            .at(lock::path(installed.package), 1)
            .help(format!(
                "{SYNC} to list it, or `cargo diversify remove --variant {variant}`"
            )),
        };
        Defect::new(*variant, problem)
    });
    let conflict = listed.first().and_then(|variant| {
        let problem = lock::unmerged(installed.package, installed.disk.lock.conflict?);
        Some(Defect::new(*variant, problem))
    });
    defects.chain(conflict).collect()
}

fn outside_bodies(variant: Variant, problem: Problem) -> Defect {
    let problem = problem
        .note("the gates judge only the functions that replace an item")
        .help(format!("move it into the body that needs it, then {SYNC}"));
    Defect::edit(variant, problem)
}

impl Defect {
    fn new(variant: Variant, problem: Problem) -> Self {
        Self {
            variant,
            item: None,
            problem,
            holds_edit: false,
        }
    }

    fn edit(variant: Variant, problem: Problem) -> Self {
        Self {
            holds_edit: true,
            ..Self::new(variant, problem)
        }
    }

    fn about(self, item: &ItemId) -> Self {
        Self {
            item: Some(item.clone()),
            ..self
        }
    }
}
