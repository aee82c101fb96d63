impl Replica {
    fn age_pending(&mut self) -> bool {
        let limit = self.timeout();
        self.pending
            .iter_mut()
            .for_each(|(_, waiting)| waiting.age += 1);
        let shortfall = self
            .pending
            .last_key_value()
            .map_or(1, |(_, last)| limit.saturating_sub(last.age));
        shortfall == 0
    }

    fn execute_committed(&mut self) {
        std::iter::from_fn(|| {
            let next = self.state.executed + 1;
            self.log
                .range(next..=next)
                .find_map(|(_, slot)| slot.committed.as_ref())
                .map(|proof| self.state.execute(proof.request.as_ref()))
                .map(|answer| {
                    answer
                        .map(|body| (body.client, Message::Reply(self.identity.sign(body))))
                        .into_iter()
                        .for_each(|envelope| {
                            self.attempts = 0;
                            self.outbox.push(envelope);
                            if self.state.executed.is_multiple_of(self.config.interval) {
                                self.take_checkpoint();
                            }
                        })
                })
        })
        .for_each(drop);
        self.pending = std::mem::take(&mut self.pending)
            .into_iter()
            .filter(|(_, waiting)| !self.state.has_answered(&waiting.request))
            .collect();
    }

    fn next_sequence(&self) -> Sequence {
        let mut proposed = 0;
        let mut highest = 0;
        for (&number, held) in &self.log {
            let bit = u64::from(held.proposal.is_some());
            proposed |= bit;
            highest = highest.max(number * bit);
        }
        highest.max((1 - proposed) * self.state.executed) + 1
    }
}
