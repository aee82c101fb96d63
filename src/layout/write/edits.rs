//! What the user wrote, or may have written, and would lose by a removal.

use std::collections::BTreeSet;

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
    let files = footprint.variant_files.iter();
    let files: Vec<_> = files
        .filter(|(_, (variant, _))| variants.contains(variant))
        .collect();
    let lock = match footprint.lock(package) {
        _ if files.is_empty() => return Vec::new(),
        Ok(Some(lock)) => lock,
        Ok(None) => {
            let message = format!("without `{}`, any body may hold your edits", lock::NAME);
            return vec![Problem::new(message).in_file(lock::path(package))];
        }
        Err(problem) => return vec![problem.note("without it, any body may hold your edits")],
    };
    let mut edits = Vec::new();
    for (path, (variant, text)) in files {
        let edited = |line| Problem::new(format!("{variant} holds your edits")).at(path, line);
        let file = match VariantFile::parse(text.clone(), package.edition) {
            Ok(file) => file,
            Err(invalid) => {
                edits.push(edited(invalid.line));
                continue;
            }
        };
        let records = lock.records.iter();
        let ours: BTreeSet<_> = records
            .filter(|(slot, record)| slot.variant == *variant && record.origin != Origin::Edited)
            .map(|(_, record)| (&record.body, record.attributes.clone()))
            .collect();
        let entries = file.entries.iter();
        let theirs =
            entries.filter(|it| !ours.contains(&(&it.fingerprint, it.frame.attribute_digest())));
        let starts = theirs.map(|entry| entry.function_range.start);
        let starts = starts.chain(file.foreign.iter().map(|(chunk, _)| chunk.code.start));
        edits.extend(starts.map(|start| edited(file.line(start))));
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
