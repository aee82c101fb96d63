//! What a variant file holds beside its bodies, and what it lacks around them.

use camino::Utf8Path;

use super::{SYNC, outside_bodies};
use crate::domain::Problem;
use crate::layout::format::site::Site;
use crate::layout::render::part::{self, Part};
use crate::layout::{Defect, InstalledPackage};
use crate::syntax::text;

pub fn find(installed: &InstalledPackage, sites: &[Site]) -> Vec<Defect> {
    let mut defects = Vec::new();
    let variant_of = |file: &Utf8Path| installed.disk.footprint.variant_files[file].0;
    for (path, invalid) in &installed.disk.unparsed {
        let problem = Problem::new(format!(
            "a file of {} does not parse: {}",
            variant_of(path),
            invalid.message
        ))
        .at(path, invalid.line)
        .help("mend it, or restore it from version control");
        defects.push(Defect::edit(variant_of(path), problem));
    }
    for (path, file) in &installed.disk.variant_files {
        for (chunk, _) in &file.foreign {
            let problem = Problem::new(format!(
                "{} holds code outside its bodies",
                variant_of(path)
            ));
            defects.push(outside_bodies(
                variant_of(path),
                problem.at(path, file.line(chunk.code.start)),
            ));
        }
    }
    for (home, parts) in installed.parts(&installed.plan, sites) {
        defects.extend(parts.iter().filter_map(|part| misplaced(installed, part)));
        let Some(file) = installed.disk.variant_files.get(home) else {
            continue;
        };
        for import in part::needed_imports(&parts, installed.inventory.edition) {
            if !file.imported.contains(&text::canonical(&import)) {
                let problem =
                    Problem::new(format!("{} has lost the line `{import}`", variant_of(home)));
                defects.push(Defect::new(
                    variant_of(home),
                    problem.at(home, 1).help(format!("{SYNC} to restore it")),
                ));
            }
        }
    }
    defects
}

/// A body that is not where or as its reference is, unless other news explains that.
fn misplaced(installed: &InstalledPackage, part: &Part) -> Option<Defect> {
    let (slot, home) = (part.site.slot(), &part.site.home);
    let is_about_it =
        |it: &Defect| it.variant == slot.variant && it.item.as_ref() == Some(&slot.item);
    let drift = installed.drift.get(&slot);
    if part.is_intact()
        || installed.defects.iter().any(is_about_it)
        || drift.is_some_and(|drift| drift.stale || drift.renamed_from.is_some())
    {
        return None;
    }
    let place = &installed.stored[&slot].place;
    let what = match place.0 == *home {
        true => "is not declared as its reference is".to_owned(),
        false => format!("belongs in {home}"),
    };
    let problem = Problem::new(format!("{} of `{}` {what}", slot.variant, slot.item))
        .at(&place.0, installed.disk.line(place))
        .help(format!("{SYNC} to follow the reference"));
    Some(Defect::new(slot.variant, problem).about(&slot.item))
}
