//! Additions that a source has lost, and additions that no body needs.

use std::collections::BTreeSet;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;

use super::SYNC;
use crate::domain::{Problem, Slot};
use crate::items::addition::Kind;
use crate::layout::disk::Inserted;
use crate::layout::format::site::Site;
use crate::layout::render::comparison::Comparison;
use crate::layout::render::wanted::Wanted;
use crate::layout::{Defect, InstalledPackage};
use crate::syntax::text;

pub fn find(installed: &InstalledPackage, sites: &[Site]) -> Result<Vec<Defect>> {
    let mut defects = Vec::new();
    for (file, comparison) in installed.compare_sources(&installed.plan, sites)? {
        let missing = comparison.missing.iter();
        defects.extend(missing.filter_map(|wanted| lost(installed, file, wanted)));
        let strays = spare(&comparison);
        defects.extend(strays.map(|stray| without_body(installed, file, stray)));
    }
    let sources = installed.disk.footprint.sources.keys();
    for file in sources.filter(|file| !installed.inventory.files.contains_key(*file)) {
        let strays = installed.disk.additions(file).iter();
        defects.extend(strays.map(|stray| without_body(installed, file, stray)));
    }
    // The line of a body that is reported as missing says nothing new.
    let earlier = installed.defects.iter();
    let reported: BTreeSet<_> = earlier.map(|it| (it.variant, it.item.clone())).collect();
    defects.retain(|it| it.item.is_none() || !reported.contains(&(it.variant, it.item.clone())));
    Ok(defects)
}

/// Returns `None` for the lines of a renamed item, since the rename is reported.
fn lost(installed: &InstalledPackage, file: &Utf8Path, wanted: &Wanted) -> Option<Defect> {
    let variant = wanted.variant;
    let id = wanted.item.as_ref();
    let (subject, line) = match id.and_then(|id| installed.inventory.item(id)) {
        Some(item) => {
            let drift = installed.drift.get(&Slot::new(&item.id, variant));
            if drift.is_some_and(|drift| drift.renamed_from.is_some()) {
                return None;
            }
            (format!("{variant} of `{}`", item.id), item.line)
        }
        None => {
            let reference = &installed.inventory.files[file].reference;
            let line = text::line_number(&reference.text, wanted.spot.offset.saturating_sub(1));
            (variant.to_string(), reference.line_on_disk(line))
        }
    };
    let problem = Problem::new(format!("{subject} has lost its {}", wanted.kind.noun()))
        .at(file, line)
        .help(format!("{SYNC} to restore it"));
    Some(Defect {
        item: wanted.item.clone(),
        ..Defect::new(variant, problem)
    })
}

/// Leaves out the additions that others are to replace, which are reported as lost or as renamed.
fn spare<'t>(comparison: &Comparison<'t>) -> impl Iterator<Item = &'t Inserted> {
    let leaving = comparison
        .stray
        .iter()
        .counts_by(|it| (it.kind, it.variant));
    let coming = comparison
        .missing
        .iter()
        .counts_by(|it| (it.kind, it.variant));
    comparison.stray.iter().copied().filter(move |it| {
        let key = (it.kind, it.variant);
        it.kind == Kind::Switch || Some(&leaving[&key]) > coming.get(&key)
    })
}

fn without_body(installed: &InstalledPackage, file: &Utf8Path, stray: &Inserted) -> Defect {
    let items = installed.inventory.items_in(file);
    let next = items.get(items.partition_point(|item| item.function_start < stray.offset));
    let item = next.filter(|_| stray.kind == Kind::Switch);
    let on = item.map_or(String::new(), |item| format!(" on `{}`", item.id));
    let (noun, variant) = (stray.kind.noun(), stray.variant);
    let is_of_variant = |file: &&Utf8PathBuf| installed.disk.variant_of(file) == variant;
    let help = match installed.disk.unparsed.keys().find(is_of_variant) {
        Some(unparsed) => format!("mend {unparsed} first, which may hold it"),
        None => format!("{SYNC} to take it out"),
    };
    let problem = Problem::new(format!("a {noun} of {variant}{on} has no body behind it"))
        .at(file, stray.line)
        .help(help);
    Defect {
        item: item.map(|item| item.id.clone()),
        ..Defect::new(variant, problem)
    }
}
