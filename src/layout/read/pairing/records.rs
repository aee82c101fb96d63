//! Which item each record of the lock is about today, after renames and moves.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::{Matcher, Recorded};
use crate::domain::ItemId;
use crate::items::{Item, ItemPath};
use crate::layout::read::rename::Renames;

pub struct Followed<'t> {
    pub found: BTreeMap<&'t ItemId, Recorded<'t>>,
    /// The records that have no item any more.
    pub lost: Vec<Recorded<'t>>,
    pub renames: Renames,
}

/// Whether a record may be that of an item, given whether our cfg line is on the item.
type Clue<'c> = &'c dyn Fn(Recorded, &Item, bool) -> bool;

impl<'t> Matcher<'t> {
    pub(super) fn follow_records(&self) -> Followed<'t> {
        let (inventory, lock) = (&self.installed.inventory, &self.installed.disk.lock);
        let (mut found, mut lost) = (BTreeMap::new(), Vec::new());
        let records = lock.records.iter();
        for (slot, record) in records.filter(|(slot, _)| slot.variant == self.variant) {
            let id = &slot.item;
            let recorded = Recorded { id, record };
            match inventory.item(id).filter(|item| self.can_hold(item)) {
                Some(item) => drop(found.insert(&item.id, recorded)),
                None => lost.push(recorded),
            }
        }
        let mut renames = Renames::default();

        let is_unrecorded = |item: &&Item| !lost.is_empty() && !found.contains_key(&item.id);
        let unrecorded = self.items().filter(is_unrecorded);
        let mut unrecorded: Vec<_> = unrecorded.map(|it| (it, self.is_switched(it))).collect();
        let is_same = |old: Recorded, item: &Item| {
            let (from, to) = (ItemPath::of(old.id), ItemPath::of(&item.id));
            // Comparing every pair in full would be quadratic in parses.
            (from.name == to.name || from.types == to.types || self.is_switched(item))
                && Renames::between(old.id, item, inventory).explain(
                    item,
                    from.name,
                    &old.record.reference,
                    inventory.edition,
                )
        };
        // The clues go from the surest to the weakest. One counts where it leaves a single choice.
        let clues: [Clue; 7] = [
            &|old, item, switched| {
                switched && ItemPath::of(old.id).name == item.ident && is_same(old, item)
            },
            &|old, item, switched| switched && is_same(old, item),
            &|old, item, switched| switched && ItemPath::of(old.id) == ItemPath::of(&item.id),
            &|old, item, switched| switched && ItemPath::of(old.id).name == item.ident,
            &|old, item, switched| !switched && is_same(old, item),
            &|old, item, switched| {
                switched && ItemPath::of(old.id).types == ItemPath::of(&item.id).types
            },
            &|_, _, switched| switched,
        ];
        for clue in clues {
            let fitting = |old: &Recorded| -> Vec<&'t Item> {
                let fits = unrecorded.iter().filter(|it| clue(*old, it.0, it.1));
                fits.map(|(item, _)| *item).collect()
            };
            let fits: Vec<_> = lost.iter().map(|old| (*old, fitting(old))).collect();
            let claims = fits
                .iter()
                .flat_map(|(_, items)| items)
                .counts_by(|it| &it.id);
            for (old, items) in &fits {
                if let [item] = items[..]
                    && claims[&item.id] == 1
                {
                    renames.extend(&Renames::between(old.id, item, inventory));
                    found.insert(&item.id, *old);
                    lost.retain(|other| other.id != old.id);
                    unrecorded.retain(|(other, _)| other.id != item.id);
                }
            }
        }
        Followed {
            found,
            lost,
            renames,
        }
    }
}
