//! The `allow`s among our additions, as a plan holds them.

use std::collections::BTreeSet;

use anyhow::Result;
use camino::Utf8Path;

use crate::items::addition::{self, Kind};
use crate::layout::disk::Inserted;
use crate::layout::format::site::Site;
use crate::layout::render::comparison::holder;

use crate::layout::render::sites_in;
use crate::layout::render::wanted::standing_lints;
use crate::layout::{Allow, AllowTarget, InstalledPackage};

pub fn read(installed: &InstalledPackage) -> Result<BTreeSet<Allow>> {
    let sites = installed.sites(&installed.plan)?;
    let mut allows = BTreeSet::new();
    for file in installed.inventory.files.keys() {
        allows.extend(in_file(installed, file, sites_in(&sites, file))?);
    }
    Ok(allows)
}

fn in_file(installed: &InstalledPackage, file: &Utf8Path, sites: &[Site]) -> Result<Vec<Allow>> {
    let found = installed.disk.additions(file);
    let has_lints =
        |it: &Inserted| matches!(it.kind, Kind::Allow | Kind::Module) && it.key.contains("allow (");
    if !found.iter().any(has_lints) {
        return Ok(Vec::new());
    }
    let outline = installed.outline(file)?;
    let mut allows = Vec::new();
    for (index, addition) in found.iter().enumerate().filter(|(_, it)| has_lints(it)) {
        let target = holder(&outline, found, index).and_then(|holder| match addition.kind {
            Kind::Module => {
                let here = |site: &&Site| {
                    let end = site.item.inline_modules.last().map(|module| module.end + 1);
                    site.variant == addition.variant && end.unwrap_or(outline.text.len()) == holder
                };
                Some(AllowTarget::VariantModule(
                    sites.iter().find(here)?.home.clone(),
                ))
            }
            _ if addition.is_outer_attribute() => Some(AllowTarget::Node(holder)),
            _ => Some(AllowTarget::List(holder)),
        });
        let standing = match &target {
            Some(AllowTarget::VariantModule(home)) => standing_lints(sites, home),
            _ => &[],
        };
        let lints = addition::allowed_lints(&addition.text).into_iter();
        for lint in lints.filter(|lint| !standing.contains(&lint.as_str())) {
            allows.extend(target.clone().map(|target| Allow {
                variant: addition.variant,
                file: file.to_owned(),
                target,
                lint,
            }));
        }
    }
    Ok(allows)
}
