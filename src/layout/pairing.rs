//! Pairs the lock's records, the reference's items and the functions of one variant's files.

use std::collections::{BTreeMap, BTreeSet};

use camino::{Utf8Path, Utf8PathBuf};

use super::Tree;
use super::addition::Kind;
use super::frame::{self, Form, Site};
use super::lock::Record;
use super::rename::{Path, Renames};
use super::text;
use super::variant_file::Entry;
use crate::items::{Item, ItemId};
use crate::variant::Variant;

/// A function of a variant file: the file, and its index there.
pub type Place = (Utf8PathBuf, usize);

pub struct Pairing<'t> {
    pub pairs: Vec<Pair<'t>>,
    /// Records whose item is gone.
    pub orphans: Vec<(Recorded<'t>, Option<Place>)>,
    /// Functions that replace nothing and that the lock does not know.
    pub strangers: Vec<Place>,
    pub renames: Renames,
}

/// An item, with a record or a function or both.
pub struct Pair<'t> {
    pub site: Site<'t>,
    pub recorded: Option<Recorded<'t>>,
    pub place: Option<Place>,
}

#[derive(Clone, Copy)]
pub struct Recorded<'t> {
    pub id: &'t ItemId,
    pub record: &'t Record,
}

/// Whether a record may be that of an item, given whether our cfg line is on the item.
type Clue<'c> = &'c dyn Fn(Recorded, &Item, bool) -> bool;

struct Matcher<'t> {
    tree: &'t Tree<'t>,
    variant: Variant,
    unclaimed: BTreeSet<Place>,
}

pub fn pair<'t>(tree: &'t Tree<'t>, variant: Variant) -> Pairing<'t> {
    let files = tree.disk.variant_files.iter();
    let files = files.filter(|(path, _)| tree.disk.footprint.variant_files[*path].0 == variant);
    let places =
        files.flat_map(|(path, file)| (0..file.entries.len()).map(|index| (path.clone(), index)));
    let mut matcher = Matcher {
        tree,
        variant,
        unclaimed: places.collect(),
    };
    let (mut records, lost, renames) = matcher.follow_records();
    let names: BTreeSet<_> = matcher
        .unclaimed
        .iter()
        .map(|place| &matcher.entry(place).name)
        .collect();
    let mirrored = |item: &Item| {
        records.contains_key(&item.id)
            || names.contains(&item.ident)
            || tree.disk.footprint.sources.contains_key(&item.file)
    };
    let items: Vec<_> = matcher.items().filter(|item| mirrored(item)).collect();
    let pairs = items.into_iter().map(|item| Pair {
        site: Site::new(tree.package, &tree.inventory, item, variant),
        recorded: records.remove(&item.id),
        place: None,
    });
    let mut pairs: Vec<_> = pairs.collect();
    // Certain matches go first, so that no guess takes their function. Twins differ in attributes.
    let rounds: [fn(&Matcher, &Pair) -> Option<Place>; 4] = [
        |matcher, pair| {
            pair.recorded
                .and_then(|_| matcher.in_place(&pair.site, true))
        },
        |matcher, pair| matcher.as_recorded(pair.recorded?),
        |matcher, pair| matcher.in_place(&pair.site, true),
        |matcher, pair| {
            matcher
                .in_place(&pair.site, false)
                .filter(|_| pair.recorded.is_some() || matcher.is_switched(pair.site.item))
        },
    ];
    for round in rounds {
        for pair in pairs.iter_mut().filter(|pair| pair.place.is_none()) {
            pair.place = round(&matcher, pair);
            matcher.claim(&pair.place);
        }
    }
    pairs.retain(|pair| pair.recorded.is_some() || pair.place.is_some());
    let orphans = lost.into_iter().map(|recorded| {
        let place = matcher.as_recorded(recorded);
        matcher.claim(&place);
        (recorded, place)
    });
    Pairing {
        pairs,
        orphans: orphans.collect(),
        strangers: matcher.unclaimed.into_iter().collect(),
        renames,
    }
}

impl<'t> Matcher<'t> {
    /// The record of each item, the records that have no item any more, and the renames seen.
    fn follow_records(
        &self,
    ) -> (
        BTreeMap<&'t ItemId, Recorded<'t>>,
        Vec<Recorded<'t>>,
        Renames,
    ) {
        let (inventory, lock) = (&self.tree.inventory, &self.tree.disk.lock);
        let (mut found, mut lost) = (BTreeMap::new(), Vec::new());
        for (slot, record) in lock
            .records
            .iter()
            .filter(|(slot, _)| slot.variant == self.variant)
        {
            let recorded = Recorded {
                id: &slot.item,
                record,
            };
            match inventory
                .item(&slot.item)
                .filter(|item| self.can_hold(item))
            {
                Some(item) => drop(found.insert(&item.id, recorded)),
                None => lost.push(recorded),
            }
        }
        let mut renames = Renames::default();
        if lost.is_empty() {
            return (found, lost, renames);
        }
        let unrecorded = self.items().filter(|item| !found.contains_key(&item.id));
        let mut candidates: Vec<_> = unrecorded
            .map(|item| (item, self.is_switched(item)))
            .collect();
        let is_same = |old: Recorded, item: &Item| {
            let (from, to) = (Path::of(old.id), Path::of(&item.id));
            // Comparing every pair in full would be quadratic in parses.
            (from.name == to.name || from.types == to.types || self.is_switched(item))
                && Renames::between(old.id, item, inventory).explain(
                    item,
                    from.name,
                    &old.record.reference,
                    inventory.edition,
                )
        };
        let clues: [Clue; 7] = [
            &|old, item, switched| {
                switched && Path::of(old.id).name == item.ident && is_same(old, item)
            },
            &|old, item, switched| switched && is_same(old, item),
            &|old, item, switched| switched && Path::of(old.id) == Path::of(&item.id),
            &|old, item, switched| switched && Path::of(old.id).name == item.ident,
            &|old, item, switched| !switched && is_same(old, item),
            &|old, item, switched| switched && Path::of(old.id).types == Path::of(&item.id).types,
            &|_, _, switched| switched,
        ];
        for clue in clues {
            let fitting = |old: &Recorded| -> Vec<&'t Item> {
                let fits = candidates
                    .iter()
                    .filter(|(item, switched)| clue(*old, item, *switched));
                fits.map(|(item, _)| *item).collect()
            };
            let fits: Vec<_> = lost.iter().map(|old| (*old, fitting(old))).collect();
            let suitors = |item: &Item| {
                fits.iter()
                    .filter(|(_, items)| items.iter().any(|it| it.id == item.id))
                    .count()
            };
            for (old, items) in &fits {
                if let [item] = items[..]
                    && suitors(item) == 1
                {
                    renames.extend(&Renames::between(old.id, item, inventory));
                    found.insert(&item.id, *old);
                    lost.retain(|other| other.id != old.id);
                    candidates.retain(|(other, _)| other.id != item.id);
                }
            }
        }
        (found, lost, renames)
    }

    /// The function that stands where we would write the item's body today.
    fn in_place(&self, site: &Site, exactly: bool) -> Option<Place> {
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
        let mut places: Vec<_> = places.collect();
        places.sort_by_key(|place| {
            self.entry(place)
                .frame
                .macro_name
                .as_ref()
                .is_some_and(|name| !self.is_called(site, name))
        });
        let header = |key: Option<String>| {
            key.map(|key| {
                key.rsplit("] impl ")
                    .next()
                    .unwrap_or_default()
                    .trim_start_matches("impl ")
                    .to_owned()
            })
        };
        let fits = |place: &&Place| {
            let found = &self.entry(place).frame;
            [false, true].into_iter().any(|is_uncalled| {
                let wanted = site.frame(is_uncalled);
                header(found.block_key()) == header(wanted.block_key())
                    && (!exactly || found.attribute_digest() == wanted.attribute_digest())
            })
        };
        places.into_iter().find(fits).cloned()
    }

    /// The function that a record describes, wherever the item has gone since.
    fn as_recorded(&self, Recorded { id, record }: Recorded) -> Option<Place> {
        let (path, file) = (Path::of(id), self.tree.package.dir.join(&record.file));
        let likeness = |place: &Place| {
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
        let likely = self
            .unclaimed
            .iter()
            .filter_map(|place| Some((likeness(place)?, place)));
        let (_, place) = likely.rev().max_by_key(|(likeness, _)| *likeness)?;
        Some(place.clone())
    }

    /// Whether our cfg line is on the item.
    fn is_switched(&self, item: &Item) -> bool {
        self.tree.disk.additions(&item.file).iter().any(|found| {
            let line = text::line_start(
                &self.tree.inventory.files[&item.file].reference.text,
                item.range.start,
            );
            (found.kind, found.variant) == (Kind::Switch, self.variant)
                && (line..=item.function_start).contains(&found.offset)
        })
    }

    /// Whether one of our lines in the item's `impl` or `trait` calls `name`.
    fn is_called(&self, site: &Site, name: &str) -> bool {
        let block = site
            .item
            .owner
            .block()
            .map(|block| block.range.clone())
            .unwrap_or_default();
        let mut additions = self.tree.disk.additions(&site.item.file).iter();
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
        self.tree
            .inventory
            .items
            .iter()
            .filter(|item| self.can_hold(item))
    }

    fn can_hold(&self, item: &Item) -> bool {
        frame::obstacle(self.tree.package, item).is_none()
    }

    fn unclaimed_in(&self, file: &Utf8Path) -> impl Iterator<Item = &Place> {
        self.unclaimed
            .range((file.to_owned(), 0)..(file.to_owned(), usize::MAX))
    }

    fn claim(&mut self, place: &Option<Place>) {
        if let Some(place) = place {
            self.unclaimed.remove(place);
        }
    }

    fn entry(&self, place: &Place) -> &'t Entry {
        self.tree.disk.entry(place)
    }
}
