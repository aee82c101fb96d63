// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[allow(unused_imports, clippy::wildcard_imports)]
use super::*;

impl Replica {
    pub(crate) fn timeout(&self) -> u64 {
        (0..MAX_DOUBLINGS)
            .take_while(|&done| done < self.attempts)
            .fold(TIMEOUT_TICKS, |ticks, _| ticks * 2)
    }

    pub(crate) fn next_view(&self) -> View {
        if self.active {
            self.view + 1
        } else {
            self.view
        }
    }

    pub(crate) fn age_view_change(&mut self) -> bool {
        let behind = self
            .view_changes
            .values()
            .filter(|it| it.body.view < self.view)
            .count();
        let asked = self.view_changes.len() - behind >= self.config.quorum();
        self.stalled += u64::from(asked);
        asked && self.timeout() <= self.stalled
    }

    pub(crate) fn start_view_change(&mut self, view: View) {
        (self.view, self.active, self.stalled) = (view, false, 0);
        self.attempts = self.attempts.saturating_add(1);
        let mut change = ViewChange {
            view,
            stable: self.stable.clone(),
            prepared: Vec::new(),
        };
        for slot in self.log.values_mut() {
            slot.proposal = None;
            change.prepared.extend_from_slice(slot.prepared.as_slice());
        }
        let own = self.identity.sign(change);
        self.broadcast(Message::ViewChange(own.clone()));
        self.view_changes.entry(own.signer).insert_entry(own);
        self.try_open_view();
    }

    pub(crate) fn on_view_change(&mut self, change: Signed<ViewChange>) -> Result<(), Error> {
        let (signer, target) = (change.signer, change.body.view);
        target
            .checked_sub(self.next_view())
            .ok_or(Error::WrongView)?;
        let superseding = self
            .view_changes
            .range(signer..=signer)
            .filter(|(_, stored)| stored.body.view >= target)
            .count();
        (superseding == 0).then_some(()).ok_or(Error::Stale)?;
        self.view_changes.extend([(signer, change)]);
        match self.view_to_join() {
            None => self.try_open_view(),
            Some(joined) => self.start_view_change(joined),
        }
        Ok(())
    }

    pub(super) fn view_to_join(&self) -> Option<View> {
        let views = self.view_changes.values().map(|it| it.body.view);
        let faults = self.config.faults();
        views
            .clone()
            .filter(|&candidate| candidate > self.view)
            .filter(|&candidate| views.clone().filter(|&view| view >= candidate).count() > faults)
            .max()
    }
}
