// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[allow(unused_imports, clippy::wildcard_imports)]
use super::*;

impl Replica {
    pub(crate) fn timeout(&self) -> u64 {
        let factor = match self.attempts {
            doublings @ 0..MAX_DOUBLINGS => 2u64.pow(doublings),
            _ => 2u64.pow(MAX_DOUBLINGS),
        };
        factor * TIMEOUT_TICKS
    }

    pub(crate) fn next_view(&self) -> View {
        // After the last view the step wraps to 0, and `max` then keeps the present one.
        let stepped = self.view.wrapping_add(self.active.into());
        stepped.max(self.view)
    }

    pub(crate) fn age_view_change(&mut self) -> bool {
        let lacking = self
            .view_changes
            .values()
            .fold(self.config.quorum(), |left, change| {
                left.saturating_sub(usize::from(self.view <= change.body.view))
            });
        let supported = lacking == 0;
        self.stalled += u64::from(supported);
        supported && self.timeout() <= self.stalled
    }

    pub(crate) fn start_view_change(&mut self, view: View) {
        let certificates = self.log.values().filter_map(|it| it.prepared.as_ref());
        let change = ViewChange {
            prepared: certificates.cloned().collect(),
            stable: self.stable.clone(),
            view,
        };
        self.log.values_mut().for_each(|it| it.proposal = None);
        self.attempts += u32::from(self.attempts < u32::MAX);
        (self.view, self.active, self.stalled) = (view, false, 0);
        let own = self.view_changes.entry(self.identity.id);
        let stored = own.insert_entry(self.identity.sign(change));
        let message = Message::ViewChange(stored.get().clone());
        self.broadcast(message);
        self.try_open_view();
    }

    pub(crate) fn on_view_change(&mut self, change: Signed<ViewChange>) -> Result<(), Error> {
        let (lowest, asked) = (self.next_view(), change.body.view);
        let place = self.view_changes.entry(change.signer);
        let mut verdict = Ok(());
        if let std::collections::btree_map::Entry::Occupied(stored) = &place
            && asked <= stored.get().body.view
        {
            verdict = Err(Error::Stale);
        }
        if asked < lowest {
            verdict = Err(Error::WrongView);
        }
        if verdict.is_ok() {
            place.insert_entry(change);
            if let Some(later) = self.view_to_join() {
                self.start_view_change(later);
            } else {
                self.try_open_view();
            }
        }
        verdict
    }

    pub(super) fn view_to_join(&self) -> Option<View> {
        let mut tally = std::collections::BTreeMap::<View, usize>::new();
        for asked in self.view_changes.values().map(|it| it.body.view) {
            *tally.entry(asked).or_default() += 1;
        }
        let mut reached = 0;
        while let Some((view, count)) = tally.pop_last() {
            reached += count;
            if reached > self.config.faults() {
                return (view > self.view).then_some(view);
            }
        }
        None
    }
}
