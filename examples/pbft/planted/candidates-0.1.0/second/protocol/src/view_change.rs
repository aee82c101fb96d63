impl Replica {
    fn start_view_change(&mut self, view: View) {
        use std::collections::btree_map::Entry;
        let report = ViewChange {
            prepared: self
                .log
                .values()
                .filter_map(|slot| slot.proposal.as_ref().and(slot.prepared.as_ref()))
                .cloned()
                .collect(),
            stable: self.stable.clone(),
            view,
        };
        self.log.values_mut().for_each(|slot| slot.proposal = None);
        if let Some(more) = self.attempts.checked_add(1) {
            self.attempts = more;
        }
        (self.stalled, self.active, self.view) = (0, false, view);
        let own = self.identity.sign(report);
        let message = Message::ViewChange(own.clone());
        match self.view_changes.entry(own.signer) {
            Entry::Occupied(held) => *held.into_mut() = own,
            Entry::Vacant(free) => {
                free.insert(own);
            }
        }
        self.broadcast(message);
        self.try_open_view();
    }

    fn age_view_change(&mut self) -> bool {
        let dissenting: usize = self
            .view_changes
            .values()
            .rev()
            .map(|change| usize::from(change.body.view != self.view))
            .sum();
        let support = self.view_changes.len() - dissenting;
        let tick = u64::from(self.config.quorum().saturating_sub(support) == 0);
        self.stalled += tick;
        tick != 0 && self.timeout().saturating_sub(self.stalled) == 0
    }
}
