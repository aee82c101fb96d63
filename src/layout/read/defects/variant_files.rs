//! What a variant file holds beside its bodies, and what it lacks around them.

use super::{SYNC, outside_bodies};
use crate::domain::Problem;
use crate::layout::format::site::Site;
use crate::layout::render::part::{self, Planned};
use crate::layout::{Defect, InstalledPackage};
use crate::syntax::text;

pub fn find(installed: &InstalledPackage, sites: &[Site]) -> Vec<Defect> {
    let mut defects = Vec::new();
    let disk = &installed.disk;
    for (path, invalid) in &disk.unparsed {
        let (variant, reason) = (disk.variant_of(path), &invalid.message);
        let problem = Problem::new(format!("a file of {variant} does not parse: {reason}"))
            .at(path, invalid.line)
            .help("mend it, or restore it from version control");
        defects.push(Defect::edit(variant, problem));
    }
    for (path, file) in &disk.variant_files {
        let variant = disk.variant_of(path);
        for (chunk, _) in &file.foreign {
            let problem = Problem::new(format!("{variant} holds code outside its bodies"))
                .at(path, file.line(chunk.code.start));
            defects.push(outside_bodies(variant, problem));
        }
    }
    for (home, parts) in installed.parts(&installed.plan, sites) {
        defects.extend(parts.iter().filter_map(|part| misplaced(installed, part)));
        let Some(file) = disk.variant_files.get(home) else {
            continue;
        };
        let variant = disk.variant_of(home);
        for import in part::needed_imports(&parts, installed.inventory.edition) {
            if !file.imported.contains(&text::canonical(&import)) {
                let problem = Problem::new(format!("{variant} has lost the line `{import}`"))
                    .at(home, 1)
                    .help(format!("{SYNC} to restore it"));
                defects.push(Defect::new(variant, problem));
            }
        }
    }
    defects
}

/// Reports a body that is not where or as its reference is, unless something else that is reported explains it.
fn misplaced(installed: &InstalledPackage, part: &Planned) -> Option<Defect> {
    let (slot, home) = (part.site.slot(), &part.site.home);
    let drift = installed.drift.get(&slot);
    if part.is_intact()
        || drift.is_some_and(|drift| drift.stale || drift.renamed_from.is_some())
        || installed.has_defect(slot.variant, Some(&slot.item))
    {
        return None;
    }
    let place = &installed.stored[&slot].place;
    let what = if place.0 == *home {
        "is not declared as its reference is".to_owned()
    } else {
        format!("belongs in {home}")
    };
    let problem = Problem::new(format!("{} of `{}` {what}", slot.variant, slot.item))
        .at(&place.0, installed.disk.line(place))
        .help(format!("{SYNC} to follow the reference"));
    Some(Defect::new(slot.variant, problem).about(&slot.item))
}
