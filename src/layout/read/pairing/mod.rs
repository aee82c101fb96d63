//! Pairs the lock's records, the reference's items and the functions of one variant's files.

mod records;
mod unclaimed;

use std::collections::{BTreeSet, HashMap};

use camino::Utf8Path;

use self::unclaimed::{FORWARDED, Unclaimed};
use super::rename::Renames;
use crate::domain::{ItemId, Variant};
use crate::items::addition::Kind;
use crate::items::{Item, ItemPath};
use crate::layout::InstalledPackage;
use crate::layout::disk::{Inserted, Position};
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
    unclaimed: Unclaimed<'t>,
    /// Our macro calls and forwarding functions, by their file and each of their words.
    calls: HashMap<(&'t Utf8Path, &'t str), Vec<&'t Inserted>>,
}

pub fn pair<'t>(installed: &'t InstalledPackage<'t>, variant: Variant) -> Pairing<'t> {
    let mut matcher = Matcher {
        installed,
        variant,
        unclaimed: Unclaimed::new(&installed.disk, variant),
        calls: HashMap::new(),
    };
    for file in installed.inventory.files.keys() {
        let is_call = |it: &&Inserted| {
            it.variant == variant && matches!(it.kind, Kind::MacroCall | Kind::Forwarder)
        };
        for call in installed.disk.additions(file).iter().filter(is_call) {
            for word in call.key.split(' ') {
                matcher.calls.entry((file, word)).or_default().push(call);
            }
        }
    }
    let mut followed = matcher.follow_records();
    let unclaimed = matcher.unclaimed.all().into_iter();
    let names: BTreeSet<_> = unclaimed.map(|place| &matcher.entry(&place).name).collect();
    let mirrored = |item: &Item| {
        followed.found.contains_key(&item.id)
            || names.contains(&item.ident)
            || installed.disk.footprint.sources.contains_key(&item.file)
    };
    let items: Vec<_> = matcher.items().filter(|item| mirrored(item)).collect();
    let pairs = items.into_iter().map(|item| Matched {
        site: installed.site(item, variant),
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
        strangers: matcher.unclaimed.all().into_iter().collect(),
        renames: followed.renames,
    }
}

impl<'t> Matcher<'t> {
    /// The function that stands where we would write the item's body today.
    fn in_place(&self, site: &Site, fit: Fit) -> Option<Position> {
        let name = if site.form == Form::Forwarded {
            FORWARDED
        } else {
            &site.item.ident
        };
        self.unclaimed.named(&site.home, name, None).next()?;
        let frames: Vec<_> = site.possible_frames().collect();
        let header = frames[0].header_key();
        let fits = |place: &Position| {
            let found = || self.entry(place).frame.attribute_digest();
            fit == Fit::Header || frames.iter().any(|it| it.attribute_digest() == found())
        };
        let find = |is_named: &dyn Fn(&str) -> bool| {
            let places = self.unclaimed.named(&site.home, name, header.clone());
            let mut places = places.take_while(|it| *it.0 == header).map(|it| it.1);
            places.find(|place| {
                let entry = self.entry(place);
                let macro_name = entry.frame.macro_name.as_ref();
                macro_name.is_some() == (site.form == Form::Macro)
                    && is_named(macro_name.unwrap_or(&entry.name))
                    && fits(place)
            })
        };
        let called = site
            .has_helper()
            .then(|| find(&|name| self.is_called(site, name)));
        called.flatten().or_else(|| find(&|name| name == site.name))
    }

    /// The function that a record describes, wherever the item has gone since.
    fn as_recorded(&self, Recorded { id, record }: Recorded) -> Option<Position> {
        let path = ItemPath::of(id);
        let file = self.installed.package.dir.join(&record.file);
        let is_owned = |place: &Position| {
            let frame = &self.entry(place).frame;
            match (path.types.first(), &frame.macro_name, &frame.block) {
                (None, name, block) => name.is_none() && block.is_none(),
                (Some(own), Some(name), _) => name.replace('_', "").contains(&own.to_lowercase()),
                (Some(own), None, block) => block.as_ref().is_some_and(|it| {
                    it.contains(own) && text::tokens(it).iter().any(|word| word.text == *own)
                }),
            }
        };
        let there = || {
            self.unclaimed
                .with_fingerprint(&record.body, &file)
                .take_while(|it| it.0 == file)
        };
        let anywhere = || self.unclaimed.with_fingerprint(&record.body, "".into());
        let named = |name| self.unclaimed.named(&file, name, None).map(|it| it.1);
        let forwarded = named(FORWARDED).filter(|it| self.entry(it).name.contains(path.name));
        (there().find(is_owned))
            .or_else(|| there().next())
            .or_else(|| anywhere().find(is_owned))
            .or_else(|| anywhere().next())
            .or_else(|| named(path.name).chain(forwarded).find(is_owned))
    }

    /// Whether our cfg line is on the item.
    fn is_switched(&self, item: &Item) -> bool {
        let line = text::line_start(self.installed.source(&item.file), item.range.start);
        let additions = self.installed.disk.additions(&item.file);
        let later = additions[additions.partition_point(|it| it.offset < line)..].iter();
        let mut on_item = later.take_while(|it| it.offset <= item.function_start);
        on_item.any(|it| (it.kind, it.variant) == (Kind::Switch, self.variant))
    }

    /// Whether one of our lines in the item's `impl` or `trait` calls `name`.
    fn is_called(&self, site: &Site, name: &str) -> bool {
        let block = site.item.owner.block().map_or(0..0, |it| it.range.clone());
        let calls = self.calls.get(&(site.item.file.as_path(), name));
        calls.into_iter().flatten().any(|found| {
            block.contains(&found.offset)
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

    fn claim(&mut self, place: &Option<Position>) {
        if let Some(place) = place {
            self.unclaimed.claim(place);
        }
    }

    fn entry(&self, place: &Position) -> &'t FiledFn {
        self.installed.disk.entry(place)
    }
}
