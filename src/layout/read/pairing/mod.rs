//! Pairs the lock's records, the reference's items and the functions of one variant's files.

mod records;

use std::collections::BTreeSet;

use camino::Utf8Path;

use super::rename::Renames;
use crate::domain::{ItemId, Variant};
use crate::items::addition::Kind;
use crate::items::{Item, ItemPath};
use crate::layout::InstalledPackage;
use crate::layout::disk::Position;
use crate::layout::format::lock::LockEntry;
use crate::layout::format::site::{self, Form, Site};
use crate::layout::format::variant_file::FiledFn;
use crate::syntax::text;

pub struct Pairing<'t> {
    pub pairs: Vec<Matched<'t>>,
    /// Records whose item is gone.
    pub orphans: Vec<(Recorded<'t>, Option<Position>)>,
    /// Functions that replace nothing and that the lock does not know.
    pub strangers: Vec<Position>,
    pub renames: Renames,
}

/// An item, with a record or a function or both.
pub struct Matched<'t> {
    pub site: Site<'t>,
    pub recorded: Option<Recorded<'t>>,
    pub place: Option<Position>,
}

#[derive(Clone, Copy)]
pub struct Recorded<'t> {
    pub id: &'t ItemId,
    pub record: &'t LockEntry,
}

/// How closely the frame of a function must match the one that we would write.
#[derive(Clone, Copy, PartialEq)]
enum Fit {
    Header,
    HeaderAndAttributes,
}

struct Matcher<'t> {
    installed: &'t InstalledPackage<'t>,
    variant: Variant,
    unclaimed: BTreeSet<Position>,
}

pub fn pair<'t>(installed: &'t InstalledPackage<'t>, variant: Variant) -> Pairing<'t> {
    let files = installed.disk.variant_files.iter();
    let files = files.filter(|(path, _)| installed.disk.variant_of(path) == variant);
    let places =
        files.flat_map(|(path, file)| (0..file.entries.len()).map(|index| (path.clone(), index)));
    let mut matcher = Matcher {
        installed,
        variant,
        unclaimed: places.collect(),
    };
    let mut followed = matcher.follow_records();
    let unclaimed = matcher.unclaimed.iter();
    let names: BTreeSet<_> = unclaimed.map(|place| &matcher.entry(place).name).collect();
    let mirrored = |item: &Item| {
        followed.found.contains_key(&item.id)
            || names.contains(&item.ident)
            || installed.disk.footprint.sources.contains_key(&item.file)
    };
    let items: Vec<_> = matcher.items().filter(|item| mirrored(item)).collect();
    let pairs = items.into_iter().map(|item| Matched {
        site: Site::new(installed.package, &installed.inventory, item, variant),
        recorded: followed.found.remove(&item.id),
        place: None,
    });
    let mut pairs: Vec<_> = pairs.collect();
    // Certain matches go first, so that no guess takes their function. Functions of one name
    // differ in their attributes.
    let rounds: [fn(&Matcher, &Matched) -> Option<Position>; 4] = [
        |matcher, pair| {
            matcher.in_place(pair.recorded.map(|_| &pair.site)?, Fit::HeaderAndAttributes)
        },
        |matcher, pair| matcher.as_recorded(pair.recorded?),
        |matcher, pair| matcher.in_place(&pair.site, Fit::HeaderAndAttributes),
        |matcher, pair| {
            let is_expected = pair.recorded.is_some() || matcher.is_switched(pair.site.item);
            matcher.in_place(is_expected.then_some(&pair.site)?, Fit::Header)
        },
    ];
    for round in rounds {
        for pair in pairs.iter_mut().filter(|pair| pair.place.is_none()) {
            pair.place = round(&matcher, pair);
            matcher.claim(&pair.place);
        }
    }
    pairs.retain(|pair| pair.recorded.is_some() || pair.place.is_some());
    let orphans = followed.lost.into_iter().map(|recorded| {
        let place = matcher.as_recorded(recorded);
        matcher.claim(&place);
        (recorded, place)
    });
    Pairing {
        pairs,
        orphans: orphans.collect(),
        strangers: matcher.unclaimed.into_iter().collect(),
        renames: followed.renames,
    }
}

impl<'t> Matcher<'t> {
    /// The function that stands where we would write the item's body today.
    fn in_place(&self, site: &Site, fit: Fit) -> Option<Position> {
        let places = self.unclaimed_in(&site.home).filter(|place| {
            let entry = self.entry(place);
            let name = entry.frame.macro_name.as_ref().unwrap_or(&entry.name);
            match site.form {
                Form::Macro => {
                    entry.name == site.item.ident
                        && (*name == site.name || self.is_called(site, name))
                }
                Form::Forwarded => *name == site.name || self.is_called(site, name),
                _ => entry.name == site.name && entry.frame.macro_name.is_none(),
            }
        });
        let is_uncalled_macro = |place: &&Position| {
            let name = self.entry(place).frame.macro_name.as_ref();
            name.is_some_and(|name| !self.is_called(site, name))
        };
        let fits = |place: &&Position| {
            let found = &self.entry(place).frame;
            site.possible_frames().any(|wanted| {
                found.header_key() == wanted.header_key()
                    && (fit == Fit::Header || found.attribute_digest() == wanted.attribute_digest())
            })
        };
        places.filter(fits).min_by_key(is_uncalled_macro).cloned()
    }

    /// The function that a record describes, wherever the item has gone since.
    fn as_recorded(&self, Recorded { id, record }: Recorded) -> Option<Position> {
        let path = ItemPath::of(id);
        let file = self.installed.package.dir.join(&record.file);
        let likeness = |place: &Position| {
            let entry = self.entry(place);
            let is_forwarded = entry.name.starts_with(&self.variant.to_string());
            let is_named =
                entry.name == path.name || is_forwarded && entry.name.contains(path.name);
            let header = entry.frame.block_key().unwrap_or_default();
            let is_owned = match (path.types.first(), &entry.frame.macro_name) {
                (None, name) => header.is_empty() && name.is_none(),
                (Some(own), None) => header.split(' ').any(|word| word == *own),
                (Some(own), Some(name)) => name.replace('_', "").contains(&own.to_lowercase()),
            };
            let is_same = entry.fingerprint == record.body;
            let is_there = place.0 == file;
            (is_same || is_there && is_named && is_owned).then_some((is_same, is_there, is_owned))
        };
        let places = self.unclaimed.iter();
        let likely = places.filter_map(|place| Some((likeness(place)?, place)));
        let (_, place) = likely.rev().max_by_key(|(likeness, _)| *likeness)?;
        Some(place.clone())
    }

    /// Whether our cfg line is on the item.
    fn is_switched(&self, item: &Item) -> bool {
        let line = text::line_start(self.installed.source(&item.file), item.range.start);
        let mut additions = self.installed.disk.additions(&item.file).iter();
        additions.any(|found| {
            (found.kind, found.variant) == (Kind::Switch, self.variant)
                && (line..=item.function_start).contains(&found.offset)
        })
    }

    /// Whether one of our lines in the item's `impl` or `trait` calls `name`.
    fn is_called(&self, site: &Site, name: &str) -> bool {
        let block = site.item.owner.block().map_or(0..0, |it| it.range.clone());
        let mut additions = self.installed.disk.additions(&site.item.file).iter();
        additions.any(|found| {
            let calls = |word: &str| found.key.split(' ').any(|it| it == word);
            found.variant == self.variant
                && block.contains(&found.offset)
                && calls(name)
                && (found.kind == Kind::MacroCall
                    || found.key.contains(&format!("fn {} ", site.item.ident)))
        })
    }

    fn items(&self) -> impl Iterator<Item = &'t Item> {
        let items = self.installed.inventory.items.iter();
        items.filter(|item| self.can_hold(item))
    }

    fn can_hold(&self, item: &Item) -> bool {
        site::obstacle(self.installed.package, item).is_none()
    }

    fn unclaimed_in(&self, file: &Utf8Path) -> impl Iterator<Item = &Position> {
        self.unclaimed
            .range((file.to_owned(), 0)..(file.to_owned(), usize::MAX))
    }

    fn claim(&mut self, place: &Option<Position>) {
        if let Some(place) = place {
            self.unclaimed.remove(place);
        }
    }

    fn entry(&self, place: &Position) -> &'t FiledFn {
        self.installed.disk.entry(place)
    }
}
