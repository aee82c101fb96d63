//! One function of a variant file, set against its record and its reference.

use super::disk::Place;
use super::pairing::{Pair, Recorded};
use super::rename::Renames;
use crate::domain::{Author, Digest, Evidence, Origin};
use crate::items::{Function, Item, ItemPath};
use crate::layout::format::site::{Form, Site};
use crate::layout::format::variant_file::Entry;
use crate::layout::{Body, Drift, InstalledPackage};
use crate::syntax::text;
use crate::workspace::Edition;

pub struct Reading {
    pub body: Body,
    pub drift: Drift,
    pub stored: StoredBody,
}

/// A body of the plan, as it is on disk.
#[derive(Debug)]
pub struct StoredBody {
    pub place: Place,
    /// In the reference's scope, before any rename is followed.
    pub function: Function,
    /// The fingerprint that the lock has for it.
    pub judged: Digest,
    /// The name of its macro, or of the method that is forwarded to.
    helper: Option<(Form, String)>,
}

pub fn read(
    installed: &InstalledPackage,
    pair: &Pair,
    place: &Place,
    renames: &Renames,
) -> Result<Reading, String> {
    let (site, edition, entry) = (
        &pair.site,
        installed.inventory.edition,
        installed.disk.entry(place),
    );
    let on_disk = Function::parse(&site.read(&entry.function, &entry.frame, &place.0), edition)?;
    let followed = renames.follow(on_disk.text(), site.item.function.text());
    let followed = text::rename_function(&followed, &site.item.ident);
    let function = match followed == on_disk.text() {
        true => on_disk.clone(),
        false => Function::parse(&followed, edition)?,
    };
    let (body, drift) = match pair.recorded {
        None => adopted(function),
        Some(recorded @ Recorded { id, record }) => {
            let mut drift = drift(site.item, entry, recorded, renames, edition);
            if function != on_disk {
                drift.renamed_from = Some(id.clone());
            }
            let body = Body {
                function,
                author: Author {
                    origin: record.origin,
                    source: record.source.clone(),
                },
                evidence: record.evidence,
                reference: match drift.stale {
                    true => record.reference.clone(),
                    false => site.item.fingerprint.clone(),
                },
                forged: record.forged,
                idle: record.idle,
            };
            (body, drift)
        }
    };
    let stored = StoredBody {
        place: place.clone(),
        function: on_disk,
        judged: pair
            .recorded
            .map_or_else(unknown, |it| it.record.body.clone()),
        helper: helper(site, entry),
    };
    Ok(Reading {
        body,
        drift,
        stored,
    })
}

impl StoredBody {
    pub fn helper_name(&self, site: &Site) -> Option<String> {
        let (form, name) = self.helper.as_ref()?;
        (*form == site.form).then(|| name.clone())
    }

    /// Whether its text means in `site` what it meant where it is.
    pub fn is_in_place(&self, site: &Site) -> bool {
        let form = self.helper.as_ref().map(|(form, _)| *form);
        self.place.0 == site.home && form == site.has_helper().then_some(site.form)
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
    entry: &Entry,
    Recorded { id, record }: Recorded,
    renames: &Renames,
    edition: Edition,
) -> Drift {
    let old_name = ItemPath::of(id).name;
    let is_current = record.reference == item.fingerprint
        || !renames.is_empty() && renames.explain(item, old_name, &record.reference, edition);
    // A search and replace over the whole crate renames in the variant files too.
    let was_renamed = || {
        let back = renames.reversed().apply(entry.function.text(), true);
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

fn helper(site: &Site, entry: &Entry) -> Option<(Form, String)> {
    let is_forwarded =
        entry.name.starts_with(&format!("{}_", site.variant)) && entry.name != site.item.ident;
    match &entry.frame.macro_name {
        Some(name) => Some((Form::Macro, name.clone())),
        None => is_forwarded.then(|| (Form::Forwarded, entry.name.clone())),
    }
}

/// Of a body that the lock does not know, nobody can say who wrote it or against which reference.
fn adopted(function: Function) -> (Body, Drift) {
    let body = Body {
        function,
        author: Author {
            origin: Origin::Edited,
            source: Author::ADOPTED.to_owned(),
        },
        evidence: Evidence::Tested,
        reference: unknown(),
        forged: false,
        idle: None,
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
