impl Replica {
    fn start_view_change(&mut self, view: View) {
        let mut report = ViewChange {
            view,
            stable: self.stable.clone(),
            prepared: Vec::new(),
        };
        let facts: Vec<_> = self
            .log
            .values()
            .map(|slot| (slot.proposal.is_some(), slot.prepared.is_some()))
            .collect();
        for (fact, slot) in facts.into_iter().zip(self.log.values_mut()) {
            match fact {
                (false, _) => {}
                (true, false) => slot.proposal = None,
                (true, true) => {
                    report.prepared.extend_from_slice(slot.prepared.as_slice());
                    slot.proposal = None;
                }
            }
        }
        self.attempts += u32::from(self.attempts != u32::MAX);
        (self.stalled, self.active, self.view) = (0, false, view);
        let own = self.identity.sign(report);
        let message = Message::ViewChange(own.clone());
        self.view_changes.insert(own.signer, own);
        self.broadcast(message);
        self.try_open_view();
    }

    fn age_view_change(&mut self) -> bool {
        self.view_changes
            .values()
            .map(|change| change.body.view)
            .filter(|asked| self.view.eq(asked))
            .nth(self.config.quorum() - 1)
            .map(|_| self.stalled + 1)
            .is_some_and(|ticks| {
                self.stalled = ticks;
                (self.timeout()..).contains(&ticks)
            })
    }
}
