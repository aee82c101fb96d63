//! Every way in which what cargo would build from disk differs from the plan that was read.

mod bodies;
mod manifests;
mod sources;
mod variant_files;

use anyhow::Result;

pub use self::bodies::{changed_attributes, is_users, unpaired, unreadable};
use crate::items::ItemId;
use crate::layout::format::lock;
use crate::layout::{Defect, Tree};
use crate::problem::Problem;
use crate::variant::Variant;

const SYNC: &str = "run `cargo diversify sync`";

/// Compares the files with what rendering the plan would put in them.
pub fn against_plan(tree: &Tree) -> Result<Vec<Defect>> {
    let sites = tree.sites(&tree.plan)?;
    let mut defects = in_lock(tree);
    defects.extend(variant_files::find(tree, &sites));
    defects.extend(sources::find(tree, &sites)?);
    defects.extend(manifests::find(tree)?);
    Ok(defects)
}

fn in_lock(tree: &Tree) -> Vec<Defect> {
    let unlisted = tree.plan.variants.difference(&tree.disk.lock.variants);
    let defects = unlisted.map(|variant| {
        let problem = match tree.disk.footprint.lock_text {
            None => lock::missing(tree.package, *variant),
            Some(_) => Problem::new(format!(
                "`{}` does not list {variant}, of which the sources have lines",
                lock::NAME
            ))
            .at(lock::path(tree.package), 1)
            .help(format!(
                "{SYNC} to list it, or `cargo diversify remove --variant {variant}`"
            )),
        };
        Defect::new(*variant, problem)
    });
    defects.collect()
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
