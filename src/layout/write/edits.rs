//! What the user wrote, or may have written, and would lose by a removal.

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::domain::{Origin, Problem, Slot, Variant};
use crate::layout::disk::footprint::Footprint;
use crate::layout::format::lock;
use crate::layout::format::variant_file::VariantFile;
use crate::layout::{InstalledPackage, Rendered};
use crate::workspace::Package;

/// All in these variants' files that the lock does not show to be ours.
pub fn in_variants(
    package: &Package,
    footprint: &Footprint,
    variants: &BTreeSet<Variant>,
) -> Vec<Problem> {
    let files = footprint.files_of_bodies();
    let files: Vec<_> = files.filter(|it| variants.contains(&it.1)).collect();
    let lock = match footprint.lock(package) {
        _ if files.is_empty() => return Vec::new(),
        Ok(Some(lock)) => lock,
        Ok(None) => {
            let message = format!("without `{}`, any body may hold your edits", lock::NAME);
            return vec![Problem::new(message).in_file(lock::path(package))];
        }
        Err(problem) => return vec![problem.note("without it, any body may hold your edits")],
    };
    let records = lock
        .records
        .iter()
        .filter(|(_, it)| it.origin != Origin::Edited);
    let ours = records
        .map(|(slot, it)| ((slot.variant, &it.body, it.attributes.clone()), it))
        .into_group_map();
    let mut edits = Vec::new();
    for (path, variant, text) in files {
        let edited = |line| Problem::new(format!("{variant} holds your edits")).at(path, line);
        let file = match VariantFile::parse(text.to_owned(), package.edition) {
            Ok(file) => file,
            Err(invalid) => {
                edits.push(edited(invalid.line));
                continue;
            }
        };
        let commented = |at| {
            Problem::new(format!("{variant} holds a comment that may be yours"))
                .at(path, file.line(at))
        };
        for (index, entry) in file.entries.iter().enumerate() {
            let start = entry.function_range.start;
            match ours.get(&(variant, &entry.fingerprint, entry.frame.attribute_digest())) {
                None => edits.push(edited(file.line(start))),
                Some(records)
                    if records
                        .iter()
                        .all(|it| file.is_commented(index, it.comments.as_ref())) =>
                {
                    edits.push(commented(start))
                }
                Some(_) => {}
            }
        }
        edits.extend(
            file.foreign
                .iter()
                .map(|(it, _)| edited(file.line(it.code.start))),
        );
        edits.extend(file.first_loose_comment().map(commented));
    }
    edits
}

/// `rendered` is the tree without the bodies of `slots`.
pub fn in_bodies(
    installed: &InstalledPackage,
    slots: &BTreeSet<Slot>,
    rendered: &Rendered,
) -> Vec<Problem> {
    let edited = slots.iter().filter(|slot| installed.is_users(slot));
    let bodies = edited.filter_map(|slot| {
        let (file, line) = installed.locate(slot)?;
        let message = format!("{} of `{}` holds your edits", slot.variant, slot.item);
        Some(Problem::new(message).at(file, line))
    });
    // Rendering keeps the user's additions to a variant file, as long as the file stays.
    let is_gone = |file| match rendered.files.get(file) {
        Some(text) => text.is_none() || installed.disk.unparsed.contains_key(file),
        None => false,
    };
    let mut edits: Vec<_> = bodies.collect();
    let leaving = slots.iter().filter(|slot| !installed.is_users(slot));
    let leaving = leaving.filter_map(|slot| {
        installed
            .stored
            .get(slot)
            .map(|it| (slot, &it.place, &it.comments))
    });
    let orphans = installed
        .orphans()
        .map(|it| (&it.slot, &it.place, &it.comments));
    for (Slot { item, variant }, place, original) in leaving.chain(orphans) {
        if installed.disk.variant_files[&place.0].is_commented(place.1, original.as_ref()) {
            let message = format!("{variant} of `{item}` has a comment that may be yours");
            edits.push(installed.disk.at(place, Problem::new(message)));
        }
    }
    for defect in installed.defects.iter().filter(|defect| defect.holds_edit) {
        let slot = defect.item.as_ref().map(|it| Slot::new(it, defect.variant));
        if defect.problem.file.as_ref().is_some_and(is_gone)
            || slot.is_some_and(|slot| installed.plan.bodies.contains_key(&slot))
        {
            edits.push(defect.problem.clone());
        }
    }
    edits
}
