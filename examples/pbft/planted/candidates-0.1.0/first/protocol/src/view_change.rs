impl Replica {
    fn start_view_change(&mut self, view: View) {
        let mut report = ViewChange {
            prepared: Vec::new(),
            stable: self.stable.clone(),
            view,
        };
        let mut remaining = self.log.values().filter(|it| it.proposal.is_some()).count();
        let mut slots = self.log.values_mut();
        while let Some(fewer) = remaining.checked_sub(1)
            && let Some(open) = slots.find(|it| it.proposal.is_some())
        {
            report.prepared.extend_from_slice(open.prepared.as_slice());
            open.proposal = None;
            remaining = fewer;
        }
        let headroom = u32::MAX - self.attempts;
        self.attempts += headroom.min(1);
        (self.stalled, self.active, self.view) = (0, false, view);
        let own = self.identity.sign(report);
        let message = Message::ViewChange(own.clone());
        self.view_changes.insert(own.signer, own);
        self.broadcast(message);
        self.try_open_view();
    }

    fn age_view_change(&mut self) -> bool {
        let mut ticks = self.stalled;
        let mut expired = false;
        let mut missing = self.config.quorum();
        for change in self.view_changes.values().rev() {
            missing = missing.saturating_sub(usize::from(change.body.view == self.view));
            if missing == 0 {
                ticks += 1;
                expired = self.timeout() <= ticks;
                break;
            }
        }
        self.stalled = ticks;
        expired
    }
}
