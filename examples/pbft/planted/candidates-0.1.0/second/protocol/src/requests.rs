impl Replica {
    fn age_pending(&mut self) -> bool {
        let overdue = self.timeout()..;
        self.pending
            .iter_mut()
            .rev()
            .map(|(_, waiting)| &mut waiting.age)
            .fold(None, |last: Option<u64>, age| {
                *age += 1;
                last.or(Some(*age))
            })
            .is_some_and(|age| overdue.contains(&age))
    }

    fn execute_committed(&mut self) {
        loop {
            let next = self.state.executed + 1;
            let ready = self
                .log
                .range(next..=next)
                .find_map(|(_, slot)| slot.committed.as_ref());
            let answer = match ready {
                Some(proof) => self.state.execute(proof.request.as_ref()),
                None => break,
            };
            if let Some(body) = answer {
                self.attempts = 0;
                let envelope = (body.client, Message::Reply(self.identity.sign(body)));
                self.outbox.push(envelope);
                let position = self.state.executed;
                let offset = position
                    .checked_rem(self.config.interval)
                    .unwrap_or(position);
                if offset == 0 {
                    self.take_checkpoint();
                }
            }
        }
        let mut waiting = Vec::from_iter(std::mem::take(&mut self.pending));
        waiting.retain(|entry| !self.state.has_answered(&entry.1.request));
        self.pending.extend(waiting);
    }

    fn next_sequence(&self) -> Sequence {
        self.log
            .iter()
            .filter_map(|(&number, held)| held.proposal.as_ref().and(Some(number)))
            .reduce(Sequence::max)
            .unwrap_or(self.state.executed)
            + 1
    }
}
