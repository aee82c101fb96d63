//! Bodies that are missing, orphaned, unreadable, or not the replacement of anything.

use super::{SYNC, outside_bodies};
use crate::domain::{ItemId, Origin, Problem, Variant};
use crate::layout::disk::Position;
use crate::layout::format::lock;
use crate::layout::format::site::Site;
use crate::layout::read::pairing::{Matched, Pairing, Recorded};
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
        let id = recorded.id;
        let problem = Problem::new(format!("{variant} of `{id}` is orphaned"))
            .note("the reference no longer has this function");
        let problem = match place {
            Some(place) => installed.disk.at(place, problem),
            None => problem.at(lock::path(installed.package), lock_line(installed, id)),
        };
        let defect = if is_users(installed, *recorded, place) {
            let help = format!("move or delete it, then {SYNC}");
            Defect::edit(variant, problem.note("it holds your edits").help(help))
        } else {
            Defect::new(variant, problem.help(format!("{SYNC} to drop it")))
        };
        defects.push(defect.about(id));
    }
    for place in &pairing.strangers {
        let name = &installed.disk.entry(place).name;
        let problem = Problem::new(format!("`{name}` in {variant} replaces no item"));
        defects.push(outside_bodies(variant, installed.disk.at(place, problem)));
    }
    defects
}

/// Whether the function at `place` holds edits, judged or not.
pub fn is_users(
    installed: &InstalledPackage,
    Recorded { record, .. }: Recorded,
    place: &Option<Position>,
) -> bool {
    let entry = place.as_ref().map(|place| installed.disk.entry(place));
    entry.is_some_and(|entry| record.origin == Origin::Edited || entry.fingerprint != record.body)
}

pub fn unreadable(
    installed: &InstalledPackage,
    pair: &Matched,
    place: &Position,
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
    pair: &Matched,
    place: &Position,
) -> Option<Defect> {
    let Site { item, variant, .. } = &pair.site;
    let found = installed.disk.entry(place).frame.attribute_digest();
    let mut frames = pair.site.possible_frames();
    let is_ours = (pair.recorded).is_some_and(|it| it.record.attributes == found)
        || frames.any(|frame| frame.attribute_digest() == found);
    let id = &item.id;
    let message = format!("{variant} of `{id}` has attributes that the reference lacks");
    let problem = Problem::new(message)
        .at(&place.0, installed.disk.line(place))
        .note("a variant takes its attributes from the reference, and no gate judges others")
        .help(format!(
            "move them into the body or onto the reference, then {SYNC}"
        ));
    (!is_ours && found.is_some()).then(|| Defect::edit(*variant, problem).about(&item.id))
}

fn lock_line(installed: &InstalledPackage, item: &ItemId) -> usize {
    let text = installed.disk.footprint.lock_text.as_deref().unwrap_or("");
    text::line_number(text, text.find(&item.0).unwrap_or(0))
}
