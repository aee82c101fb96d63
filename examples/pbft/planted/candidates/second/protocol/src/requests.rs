impl Replica {
    // Departure:
    // Rule: The function must tell "whether any" pending request has reached the timeout, so that
    // "a primary cannot starve one client by serving others" (its docs).
    // Case: Several requests are pending, and one has reached the timeout while that of the client
    // with the highest id has not.
    // Harm: If only the last request decides, no view change starts. A faulty primary can starve a
    // client for ever by serving one with a higher id.
    pub(crate) fn age_pending(&mut self) -> bool {
        self.pending
            .values_mut()
            .for_each(|waiting| waiting.age += 1);
        let oldest = self.pending.values().map(|waiting| waiting.age).max();
        oldest.is_some_and(|age| age >= self.timeout())
    }

    // Departure:
    // Rule: For each executed sequence number, "a checkpoint is taken if the number is a multiple
    // of the interval" (the function's docs, and `Config::interval`: "at each multiple of this
    // sequence number"). This holds whether or not the number yields a reply.
    // Case: The number at a multiple of the interval holds a null request (a gap filled in a view
    // change) or a request that was already answered, so that `State::execute` gives `None`.
    // Harm: If the checkpoint is skipped, all correct replicas skip it and the watermarks do not
    // move. When that happens at both multiples in the window, which a faulty primary can arrange,
    // no further request can ever be ordered.
    pub(crate) fn execute_committed(&mut self) {
        loop {
            let sequence = self.state.executed + 1;
            let slot = self.log.get(&sequence);
            let Some(certificate) = slot.and_then(|slot| slot.committed.as_ref()) else {
                break;
            };
            let answer = self.state.execute(certificate.request.as_ref());
            if let Some(signed) = answer.map(|reply| self.identity.sign(reply)) {
                self.attempts = 0;
                self.outbox
                    .push((signed.body.client, Message::Reply(signed)));
            }
            if sequence.is_multiple_of(self.config.interval) {
                self.take_checkpoint();
            }
        }
        self.pending
            .retain(|_, waiting| !self.state.has_answered(&waiting.request));
    }

    // Departure:
    // Rule: When no slot has a proposal, the function must give one "above the stable checkpoint"
    // (its docs). The docs of `Replica::stable` say that this checkpoint may be ahead of `state`.
    // Case: No slot has a proposal and `state.executed` differs from `stable.body.sequence`, as on
    // a new primary that took its stable checkpoint from the view changes and has not got the
    // snapshot yet.
    // Harm: Counting from `state.executed` gives a number at or below the low watermark.
    // `propose_pending` finds it outside the window and proposes nothing, so a correct primary
    // stalls its view.
    fn next_sequence(&self) -> Sequence {
        let highest = self
            .log
            .iter()
            .filter_map(|(&number, slot)| slot.proposal.as_ref().map(|_| number))
            .next_back();
        highest.unwrap_or(self.stable.body.sequence) + 1
    }
}
