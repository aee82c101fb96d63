//! Bodies that are missing, orphaned, unreadable, or not the replacement of anything.

use super::{SYNC, outside_bodies};
use crate::domain::{ItemId, Origin, Problem, Variant};
use crate::layout::format::lock;
use crate::layout::format::site::Site;
use crate::layout::read::disk::Place;
use crate::layout::read::pairing::{Pair, Pairing, Recorded};
use crate::layout::{Defect, InstalledPackage};
use crate::syntax::text;

/// Records, items and functions of one variant that lack their counterpart.
pub fn unpaired(installed: &InstalledPackage, variant: Variant, pairing: &Pairing) -> Vec<Defect> {
    let mut defects = Vec::new();
    for pair in pairing.pairs.iter().filter(|pair| pair.place.is_none()) {
        let Site { item, home, .. } = &pair.site;
        if !installed.disk.unparsed.contains_key(home) {
            let problem = Problem::new(format!("{variant} of `{}` is missing", item.id))
                .at(&item.file, item.line)
                .note(format!("the lock lists it, but {home} does not hold it"))
                .help(format!(
                    "restore it from version control, or {SYNC} to fall back to the reference"
                ));
            defects.push(Defect::new(variant, problem).about(&item.id));
        }
    }
    for (recorded, place) in &pairing.orphans {
        let problem = Problem::new(format!("{variant} of `{}` is orphaned", recorded.id))
            .note("the reference no longer has this function");
        let problem = match place {
            Some(place) => problem.at(&place.0, installed.disk.line(place)),
            None => problem.at(
                lock::path(installed.package),
                lock_line(installed, recorded.id),
            ),
        };
        let defect = match is_users(installed, *recorded, place) {
            true => Defect::edit(
                variant,
                problem
                    .note("it holds your edits")
                    .help(format!("move or delete it, then {SYNC}")),
            ),
            false => Defect::new(variant, problem.help(format!("{SYNC} to drop it"))),
        };
        defects.push(defect.about(recorded.id));
    }
    for place in &pairing.strangers {
        let problem = Problem::new(format!(
            "`{}` in {variant} replaces no item",
            installed.disk.entry(place).name
        ));
        defects.push(outside_bodies(
            variant,
            problem.at(&place.0, installed.disk.line(place)),
        ));
    }
    defects
}

/// Whether the function at `place` holds edits, judged or not.
pub fn is_users(
    installed: &InstalledPackage,
    Recorded { record, .. }: Recorded,
    place: &Option<Place>,
) -> bool {
    let entry = place.as_ref().map(|place| installed.disk.entry(place));
    entry.is_some_and(|entry| record.origin == Origin::Edited || entry.fingerprint != record.body)
}

pub fn unreadable(
    installed: &InstalledPackage,
    pair: &Pair,
    place: &Place,
    reason: &str,
) -> Defect {
    let Site { item, variant, .. } = &pair.site;
    let problem = Problem::new(format!("{variant} of `{}` cannot be read", item.id))
        .at(&place.0, installed.disk.line(place))
        .note(reason)
        .help(format!("mend or delete it, then {SYNC}"));
    Defect::edit(*variant, problem).about(&item.id)
}

/// Attributes that are neither those that we wrote nor those that the reference has now.
pub fn changed_attributes(
    installed: &InstalledPackage,
    pair: &Pair,
    place: &Place,
) -> Option<Defect> {
    let Site { item, variant, .. } = &pair.site;
    let found = installed.disk.entry(place).frame.attribute_digest();
    let is_ours = pair
        .recorded
        .is_some_and(|it| it.record.attributes == found)
        || [false, true]
            .iter()
            .any(|idle| pair.site.frame(*idle).attribute_digest() == found);
    let problem = Problem::new(format!(
        "{variant} of `{}` has attributes that the reference lacks",
        item.id
    ))
    .at(&place.0, installed.disk.line(place))
    .note("a variant takes its attributes from the reference, and no gate judges others")
    .help(format!(
        "move them into the body or onto the reference, then {SYNC}"
    ));
    (!is_ours && found.is_some()).then(|| Defect::edit(*variant, problem).about(&item.id))
}

fn lock_line(installed: &InstalledPackage, item: &ItemId) -> usize {
    let text = installed
        .disk
        .footprint
        .lock_text
        .as_deref()
        .unwrap_or_default();
    text::line_number(text, text.find(&item.0).unwrap_or(0))
}
