//! One function of a variant file, set against its record and its reference.

use super::pairing::{Matched, Recorded};
use super::rename::Renames;
use crate::domain::{Author, Digest, Evidence, Origin, Slot, Standard};
use crate::items::bypassed::{self, Bypassed};
use crate::items::{Candidate, Function, Item, ItemPath};
use crate::layout::disk::{Position, StoredBody};
use crate::layout::format::rebase::Rebase;
use crate::layout::format::site::{Form, Site};
use crate::layout::format::variant_file::FiledFn;
use crate::layout::{Body, Drift, InstalledPackage, Orphan};
use crate::syntax::text;
use crate::workspace::Edition;

pub fn read(
    installed: &InstalledPackage,
    pair: &Matched,
    place: &Position,
    renames: &Renames,
) -> Result<(Body, Drift, StoredBody), String> {
    let (site, edition) = (&pair.site, installed.inventory.edition);
    let entry = installed.disk.entry(place);
    let on_disk = Function::parse(&site.read(&entry.function, &entry.frame, &place.0), edition)?;
    let followed = renames.follow(on_disk.text(), site.item.function.text());
    let followed = text::rename_function(&followed, &site.item.ident);
    let function = if followed == on_disk.text() {
        on_disk.clone()
    } else {
        Function::parse(&followed, edition)?
    };
    let (body, drift) = match pair.recorded {
        None => adopted(function),
        Some(recorded @ Recorded { id, record }) => {
            let mut drift = drift(site.item, entry, recorded, renames, edition);
            if function != on_disk {
                drift.renamed_from = Some(id.clone());
            }
            let reference = if drift.stale {
                &record.reference
            } else {
                &site.item.fingerprint
            };
            let (inventory, item) = (&installed.inventory, site.item);
            let today = || {
                bypassed::of(
                    inventory,
                    Candidate {
                        item,
                        function: &function,
                    },
                )
            };
            let mut changed_helpers = bypassed::changed(inventory, &record.bypassed);
            if drift.edited && !changed_helpers.is_empty() {
                // An edit that calls the helper again has its change.
                let today = today();
                changed_helpers.retain(|it| today.contains_key(it));
            }
            drift.stale |= !changed_helpers.is_empty();
            // Release 0.1.0 recorded no helpers, so the next write takes them as they are then.
            let is_unknown = record.standard == Standard::First && record.bypassed.is_empty();
            let body = Body {
                bypassed: if is_unknown && !drift.stale {
                    today()
                } else {
                    record.bypassed.clone()
                },
                changed_helpers,
                function,
                author: record.author(),
                evidence: record.evidence,
                reference: reference.clone(),
                forged: record.forged,
                idle: record.idle,
                standard: record.standard,
                unrun: record.unrun.clone(),
                features: record.features.clone(),
            };
            (body, drift)
        }
    };
    let judged = pair.recorded.map(|it| it.record.body.clone());
    let stored = StoredBody {
        place: place.clone(),
        function: on_disk,
        judged: judged.unwrap_or_else(unknown),
        comments: pair.recorded.and_then(|it| it.record.comments.clone()),
        helper: helper(site, entry),
    };
    Ok((body, drift, stored))
}

pub fn orphan(
    installed: &InstalledPackage,
    Recorded { id, record }: Recorded,
    place: &Position,
) -> Orphan {
    let entry = installed.disk.entry(place);
    let mut function = text::rename_function(entry.function.text(), ItemPath::of(id).name);
    if entry.frame.macro_name.is_none() {
        function = Rebase::new(installed.package, &place.0).to_reference(&function);
    }
    Orphan {
        slot: Slot::new(id, installed.disk.variant_of(&place.0)),
        author: record.author(),
        reference: record.reference.clone(),
        text: installed.disk.with_comments(place, &function),
        place: place.clone(),
        comments: record.comments.clone(),
    }
}

impl Body {
    /// Whether it was found in a variant file with no entry in the lock.
    pub fn is_unrecorded(&self) -> bool {
        self.reference == unknown()
    }
}

fn drift(
    item: &Item,
    entry: &FiledFn,
    Recorded { id, record }: Recorded,
    renames: &Renames,
    edition: Edition,
) -> Drift {
    let old_name = ItemPath::of(id).name;
    let is_current = record.reference == item.fingerprint
        || !renames.is_empty() && renames.explain(item, old_name, &record.reference, edition);
    // A search and replace over the whole crate renames in the variant files too.
    let was_renamed = || {
        let back = renames.undo(entry.function.text());
        let spellings = [
            text::rename_function(&back, old_name),
            text::rename_function(entry.function.text(), old_name),
            back,
        ];
        spellings.iter().any(|code| {
            Function::parse(code, edition).is_ok_and(|it| it.fingerprint(edition) == record.body)
        })
    };
    let is_judged = entry.fingerprint == record.body || !renames.is_empty() && was_renamed();
    let is_renamed = *id != item.id
        || is_current && record.reference != item.fingerprint
        || is_judged && entry.fingerprint != record.body;
    Drift {
        stale: !is_current,
        edited: !is_judged,
        renamed_from: is_renamed.then(|| id.clone()),
    }
}

fn helper(site: &Site, entry: &FiledFn) -> Option<(Form, String)> {
    let is_forwarded =
        entry.name.starts_with(&format!("{}_", site.variant)) && entry.name != site.item.ident;
    match &entry.frame.macro_name {
        Some(name) => Some((Form::Macro, name.clone())),
        None => is_forwarded.then(|| (Form::Forwarded, entry.name.clone())),
    }
}

/// Nobody can say who wrote a body that the lock does not know, or against which reference.
fn adopted(function: Function) -> (Body, Drift) {
    let body = Body {
        function,
        author: Author {
            origin: Origin::Edited,
            source: Author::ADOPTED.to_owned(),
        },
        evidence: Evidence::Tested,
        reference: unknown(),
        bypassed: Bypassed::new(),
        changed_helpers: Vec::new(),
        forged: false,
        idle: None,
        standard: Standard::First,
        unrun: Vec::new(),
        features: Vec::new(),
    };
    let drift = Drift {
        stale: true,
        edited: true,
        renamed_from: None,
    };
    (body, drift)
}

fn unknown() -> Digest {
    Digest::of(["unknown"])
}
