//! Which item each record of the lock is about today, after renames and moves.

use std::collections::BTreeMap;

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
            return Followed {
                found,
                lost,
                renames,
            };
        }
        let unrecorded = self.items().filter(|item| !found.contains_key(&item.id));
        let mut candidates: Vec<_> = unrecorded
            .map(|item| (item, self.is_switched(item)))
            .collect();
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
        // From the surest clue to the weakest. One counts where it leaves a single choice.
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
        Followed {
            found,
            lost,
            renames,
        }
    }
}
