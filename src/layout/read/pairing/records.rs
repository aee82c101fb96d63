//! Which item each record of the lock is about today, after renames and moves.

use std::collections::{BTreeMap, HashMap, HashSet};

use itertools::Itertools;

use super::{Matcher, Recorded};
use crate::domain::ItemId;
use crate::items::{Inventory, Item, ItemPath};
use crate::layout::read::rename::Renames;

/// Trying each record on each item takes a parse for every pair, so it is left for small groups.
const MOST_PAIRS: usize = 4096;

pub struct Followed<'t> {
    pub found: BTreeMap<&'t ItemId, Recorded<'t>>,
    /// The records that have no item any more.
    pub lost: Vec<Recorded<'t>>,
    pub renames: Renames,
    inventory: &'t Inventory,
    /// The items without a record, in the order of the sources.
    unrecorded: Vec<(&'t Item, CfgLine)>,
    /// The names of today's types and modules.
    names_in_use: HashSet<&'t str>,
}

/// Whether our cfg line is on an item.
#[derive(Clone, Copy, PartialEq)]
enum CfgLine {
    Present,
    Absent,
}

/// The part of their names that a record and an item have in common.
#[derive(Clone, Copy)]
enum Shared {
    Path,
    Name,
    Types,
    Nothing,
}

/// What the code of an item must be to fit a record.
#[derive(Clone, Copy, PartialEq)]
enum Code {
    SameButForNames,
    Any,
}

impl<'t> Matcher<'t> {
    pub(super) fn follow_records(&self) -> Followed<'t> {
        let (inventory, lock) = (&self.installed.inventory, &self.installed.disk.lock);
        let mut followed = Followed {
            found: BTreeMap::new(),
            lost: Vec::new(),
            renames: Renames::default(),
            inventory,
            unrecorded: Vec::new(),
            names_in_use: HashSet::new(),
        };
        let records = lock.records.iter();
        for (slot, record) in records.filter(|(slot, _)| slot.variant == self.variant) {
            let id = &slot.item;
            let recorded = Recorded { id, record };
            match inventory.item(id).filter(|item| self.can_hold(item)) {
                Some(item) => drop(followed.found.insert(&item.id, recorded)),
                None => followed.lost.push(recorded),
            }
        }
        if followed.lost.is_empty() {
            return followed;
        }
        let paths = inventory.items.iter().map(|item| ItemPath::of(&item.id));
        followed.names_in_use = paths
            .flat_map(|it| [it.modules, it.types].concat())
            .collect();
        for item in self
            .items()
            .filter(|it| !followed.found.contains_key(&it.id))
        {
            let line = if self.is_switched(item) {
                CfgLine::Present
            } else {
                CfgLine::Absent
            };
            followed.unrecorded.push((item, line));
        }

        // The clues go from the surest to the weakest.
        followed.by_clue(CfgLine::Present, Shared::Name, Code::SameButForNames);
        let lines: HashMap<_, _> = lock.order.iter().zip(0..).collect();
        followed.by_order(|old| lines.get(old.id).copied(), |_| ());
        // A lock of format 1 is sorted by name. The variant files have the order of the sources,
        // unless they were renamed too, and a common prefix or suffix keeps the order of the names.
        followed.by_order(|old| self.as_recorded(old), |_| ());
        followed.by_order(|old| old.id, |item| &item.id);
        for (line, shared, code) in [
            (CfgLine::Present, Shared::Nothing, Code::SameButForNames),
            (CfgLine::Present, Shared::Path, Code::Any),
            (CfgLine::Present, Shared::Name, Code::Any),
            (CfgLine::Absent, Shared::Name, Code::SameButForNames),
            (CfgLine::Absent, Shared::Types, Code::SameButForNames),
            (CfgLine::Present, Shared::Types, Code::Any),
            (CfgLine::Present, Shared::Nothing, Code::Any),
        ] {
            followed.by_clue(line, shared, code);
        }
        followed
    }
}

impl<'t> Followed<'t> {
    /// Pairs a record with an item where the clue leaves each of them a single choice.
    fn by_clue(&mut self, line: CfgLine, shared: Shared, code: Code) {
        let key = |id: &'t ItemId| {
            let path = ItemPath::of(id);
            match shared {
                Shared::Path => (path.modules, path.types, path.name),
                Shared::Name => (Vec::new(), Vec::new(), path.name),
                Shared::Types => (Vec::new(), path.types, ""),
                Shared::Nothing => (Vec::new(), Vec::new(), ""),
            }
        };
        let items = self.items(line).into_group_map_by(|item| key(&item.id));
        let mut pairs = Vec::new();
        for (key, records) in self.lost.iter().copied().into_group_map_by(|it| key(it.id)) {
            let items = items.get(&key).map_or(&[][..], Vec::as_slice);
            let most = match code {
                Code::SameButForNames => MOST_PAIRS.max(4 * items.len()),
                Code::Any => 1,
            };
            if records.len() * items.len() <= most {
                let all = records.into_iter().cartesian_product(items.iter().copied());
                pairs.extend(
                    all.filter(|(old, item)| code == Code::Any || self.is_same(*old, item)),
                );
            }
        }
        let of_record = pairs.iter().counts_by(|(old, _)| old.id);
        let of_item = pairs.iter().counts_by(|(_, item)| &item.id);
        pairs.retain(|(old, item)| of_record[old.id] == 1 && of_item[&item.id] == 1);
        self.accept(pairs);
    }

    /// Goes through the records and the items side by side, which follows any number of renames in
    /// linear time. A pair counts only if the renames explain all that changed in its code.
    fn by_order<R: Ord, I: Ord>(
        &mut self,
        of_record: impl Fn(Recorded<'t>) -> R,
        of_item: impl Fn(&'t Item) -> I,
    ) {
        let mut records = self
            .lost
            .iter()
            .copied()
            .sorted_by_cached_key(|it| of_record(*it));
        let items = self.items(CfgLine::Present).sorted_by_key(|it| of_item(it));
        let mut deleted = records.len().saturating_sub(items.len());
        let (mut pairs, mut renames) = (Vec::new(), Renames::default());
        for item in items {
            for old in records.by_ref() {
                let is_same = self.is_same(old, item);
                if is_same || deleted == 0 {
                    renames.add(old.id, item, &self.names_in_use);
                    pairs.push((old, item, is_same));
                    break;
                }
                deleted -= 1;
            }
        }
        // A function may call others that were renamed with it.
        pairs.retain(|(old, item, is_same)| *is_same || self.explains(&renames, *old, item));
        self.accept(
            pairs
                .into_iter()
                .map(|(old, item, _)| (old, item))
                .collect(),
        );
    }

    fn items(&self, line: CfgLine) -> impl Iterator<Item = &'t Item> {
        let items = self.unrecorded.iter().filter(move |it| it.1 == line);
        items.map(|(item, _)| *item)
    }

    fn is_same(&self, old: Recorded, item: &Item) -> bool {
        let mut renames = Renames::default();
        renames.add(old.id, item, &self.names_in_use);
        self.explains(&renames, old, item)
    }

    fn explains(&self, renames: &Renames, old: Recorded, item: &Item) -> bool {
        renames.explain(
            item,
            ItemPath::of(old.id).name,
            &old.record.reference,
            self.inventory.edition,
        )
    }

    fn accept(&mut self, pairs: Vec<(Recorded<'t>, &'t Item)>) {
        let taken: HashSet<_> = pairs.iter().map(|(old, _)| old.id).collect();
        for (old, item) in pairs {
            self.renames.add(old.id, item, &self.names_in_use);
            self.found.insert(&item.id, old);
        }
        self.lost.retain(|old| !taken.contains(old.id));
        self.unrecorded
            .retain(|(item, _)| !self.found.contains_key(&item.id));
    }
}
