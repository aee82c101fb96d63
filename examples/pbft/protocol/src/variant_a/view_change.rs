// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[allow(unused_imports, clippy::wildcard_imports)]
use super::*;

#[cfg(not(clippy))]
#[allow(dead_code)]
mod diversify_guard {
    const SOURCE: &[u8] = include_bytes!("../view_change.rs");
    include!("diversify-guard.rs");
}

//: `view_change::Replica::timeout`
impl Replica {
    pub(crate) fn timeout(&self) -> u64 {
        (0..MAX_DOUBLINGS)
            .take_while(|&done| done < self.attempts)
            .fold(TIMEOUT_TICKS, |ticks, _| ticks * 2)
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(14184472090074736127, "view_change::Replica::timeout");

//: `view_change::Replica::next_view`
impl Replica {
    pub(crate) fn next_view(&self) -> View {
        let following = self.view.checked_add(1);
        following.filter(|_| self.active).unwrap_or(self.view)
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(5322095965942366683, "view_change::Replica::next_view");

//: `view_change::Replica::age_view_change`
impl Replica {
    pub(crate) fn age_view_change(&mut self) -> bool {
        // A quorum is at least one, and the search ends at the view change that completes it.
        let backed = self
            .view_changes
            .values()
            .filter(|change| change.body.view >= self.view)
            .nth(self.config.quorum() - 1)
            .is_some();
        self.stalled += u64::from(backed);
        backed && self.timeout() <= self.stalled
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(8076941704250206505, "view_change::Replica::age_view_change");

//: `view_change::Replica::start_view_change`
impl Replica {
    pub(crate) fn start_view_change(&mut self, view: View) {
        let certificates = self.log.values().filter_map(|slot| slot.prepared.as_ref());
        let report = ViewChange {
            prepared: certificates.cloned().collect(),
            stable: self.stable.clone(),
            view,
        };

        self.log.values_mut().for_each(|slot| slot.proposal = None);
        (self.view, self.active, self.stalled) = (view, false, 0);
        self.attempts = self.attempts.saturating_add(1);

        let own = self.identity.sign(report);
        let announcement = Message::ViewChange(own.clone());
        self.view_changes.insert(self.identity.id, own);
        self.broadcast(announcement);
        self.try_open_view();
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(
    2212113286716876761,
    "view_change::Replica::start_view_change",
);

//: `view_change::Replica::on_view_change`
impl Replica {
    pub(crate) fn on_view_change(&mut self, change: Signed<ViewChange>) -> Result<(), Error> {
        use std::collections::btree_map::Entry;

        let asked = change.body.view;
        let still_open = asked >= self.next_view();
        match (still_open, self.view_changes.entry(change.signer)) {
            (false, _) => return Err(Error::WrongView),
            (true, Entry::Vacant(place)) => {
                place.insert(change);
            }
            (true, Entry::Occupied(mut place)) if place.get().body.view < asked => {
                place.insert(change);
            }
            (true, Entry::Occupied(_)) => return Err(Error::Stale),
        }
        if let Some(later) = self.view_to_join() {
            self.start_view_change(later);
        } else {
            self.try_open_view();
        }
        Ok(())
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(11728452679073577619, "view_change::Replica::on_view_change");

//: `view_change::Replica::view_to_join`
impl Replica {
    pub(super) fn view_to_join(&self) -> Option<View> {
        use std::collections::BTreeMap;

        let mut tally: BTreeMap<View, usize> = BTreeMap::new();
        let asked = self.view_changes.values().map(|change| change.body.view);
        for view in asked.filter(|&view| view > self.view) {
            *tally.entry(view).or_default() += 1;
        }

        // From the top down, count the replicas that have reached each view.
        let faults = self.config.faults();
        let mut reached = 0;
        for (view, count) in tally.into_iter().rev() {
            reached += count;
            if reached > faults {
                return Some(view);
            }
        }
        None
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(11566405597110174179, "view_change::Replica::view_to_join");
