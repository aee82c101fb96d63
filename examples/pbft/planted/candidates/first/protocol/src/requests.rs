impl Replica {
    // Departure:
    // Rule: The function tells whether any pending request has reached the timeout, "so a primary
    // cannot starve one client by serving others" (its docs).
    // Case: Several requests are pending, and one has reached the timeout while that of the client
    // with the highest id has not.
    // Harm: If only the last request decides, no view change starts. A faulty primary can ignore a
    // client for ever as long as it keeps serving one with a higher id.
    pub(crate) fn age_pending(&mut self) -> bool {
        self.pending
            .values_mut()
            .for_each(|waiting| waiting.age += 1);
        let oldest = self.pending.values().map(|waiting| waiting.age).max();
        oldest.is_some_and(|age| age >= self.timeout())
    }

    // Departure:
    // Rule: A checkpoint is taken at every executed sequence number that is a multiple of the
    // interval (the function's docs, and those of `Config::interval`), whether or not that number
    // produced a reply.
    // Case: The certificate at a multiple of the interval holds no request (a gap filled by a new
    // view) or a request that was already answered, so that `State::execute` gives `None`.
    // Harm: If the checkpoint is skipped, all replicas skip it and the low watermark does not move.
    // After two such in a row the window is full for good, and no more requests can be ordered.
    pub(crate) fn execute_committed(&mut self) {
        loop {
            let sequence = self.state.executed + 1;
            let slot = self.log.get(&sequence);
            let Some(decided) = slot.and_then(|slot| slot.committed.as_ref()) else {
                break;
            };
            if let Some(reply) = self.state.execute(decided.request.as_ref()) {
                self.attempts = 0;
                let signed = self.identity.sign(reply);
                self.outbox
                    .push((signed.body.client, Message::Reply(signed)));
            }
            if sequence.is_multiple_of(self.config.interval) {
                self.take_checkpoint();
            }
        }
        self.pending = std::mem::take(&mut self.pending)
            .into_iter()
            .filter(|(_, waiting)| !self.state.has_answered(&waiting.request))
            .collect();
    }

    // Departure:
    // Rule: If no slot has a proposal, the result is one above the stable checkpoint (the
    // function's docs), not one above the last executed number.
    // Case: No slot has a proposal and `state.executed` differs from `stable.body.sequence`. For
    // instance, a new primary has taken its stable checkpoint from the view changes and its state
    // is still behind it (`stable` "may be ahead of `state`").
    // Harm: A number counted from `executed` is then at or below the low watermark, so
    // `check_window` refuses it and `propose_pending` proposes nothing. Requests stall until the
    // primary catches up or is replaced.
    fn next_sequence(&self) -> Sequence {
        let highest = self
            .log
            .iter()
            .rfind(|(_, slot)| slot.proposal.is_some())
            .map_or(self.stable.body.sequence, |(&taken, _)| taken);
        highest + 1
    }
}
