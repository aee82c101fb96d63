// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[allow(unused_imports, clippy::wildcard_imports)]
use super::*;

impl Replica {
    pub(crate) fn timeout(&self) -> u64 {
        let unused = MAX_DOUBLINGS.saturating_sub(self.attempts);
        let longest = TIMEOUT_TICKS * 2_u64.pow(MAX_DOUBLINGS);
        longest >> unused
    }

    pub(crate) fn next_view(&self) -> View {
        let mut lowest = self.view;
        if lowest < View::MAX && self.active {
            lowest += 1;
        }
        lowest
    }

    pub(crate) fn age_view_change(&mut self) -> bool {
        let mut lacking = self.config.quorum();
        for change in self.view_changes.values().rev() {
            if self.view <= change.body.view {
                lacking = lacking.saturating_sub(1);
            }
        }
        let counting = lacking == 0;
        self.stalled += u64::from(counting);
        counting && self.timeout() <= self.stalled
    }

    pub(crate) fn start_view_change(&mut self, view: View) {
        (self.view, self.active, self.stalled) = (view, false, 0);
        let headroom = u32::MAX - self.attempts;
        self.attempts += headroom.min(1);
        self.log.values_mut().for_each(|slot| slot.proposal = None);
        let certificates = self.log.values().filter_map(|slot| slot.prepared.as_ref());
        let change = ViewChange {
            prepared: certificates.cloned().collect(),
            stable: self.stable.clone(),
            view,
        };
        let signed = self.identity.sign(change);
        let message = Message::ViewChange(signed.clone());
        self.view_changes.insert(self.identity.id, signed);
        self.broadcast(message);
        self.try_open_view();
    }

    pub(crate) fn on_view_change(&mut self, change: Signed<ViewChange>) -> Result<(), Error> {
        use std::collections::btree_map::Entry;

        let asked = change.body.view;
        let lowest = self.next_view();
        match self.view_changes.entry(change.signer) {
            _ if asked < lowest => return Err(Error::WrongView),
            Entry::Occupied(held) if asked <= held.get().body.view => return Err(Error::Stale),
            place => place.insert_entry(change),
        };
        if let Some(later) = self.view_to_join() {
            self.start_view_change(later);
        } else {
            self.try_open_view();
        }
        Ok(())
    }

    pub(super) fn view_to_join(&self) -> Option<View> {
        let mut views: std::collections::BinaryHeap<View> =
            self.view_changes.values().map(|it| it.body.view).collect();
        std::iter::from_fn(|| views.pop())
            .take_while(|&view| view > self.view)
            .nth(self.config.faults())
    }
}
