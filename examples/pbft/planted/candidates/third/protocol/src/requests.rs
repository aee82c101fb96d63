impl Replica {
    // Departure:
    // Rule: The function must tell "whether any" pending request has reached the timeout (its doc),
    // not only the last one in the map.
    // Case: Several requests are pending, and one has reached the timeout while that of the client
    // with the highest id has not.
    // Harm: No view change starts, so a faulty primary can starve one client for ever by serving a
    // client with a higher id, which the doc says must not be possible.
    pub(crate) fn age_pending(&mut self) -> bool {
        self.pending.values_mut().for_each(|it| it.age += 1);
        let oldest = self.pending.values().map(|it| it.age).max();
        oldest.is_some_and(|age| age >= self.timeout())
    }

    // Departure:
    // Rule: A checkpoint must be taken at every executed sequence number that is a multiple of the
    // interval, whether or not it gave a reply (the function's doc, and `Config::interval`: "A
    // checkpoint is taken at each multiple of this sequence number").
    // Case: The certificate at a multiple of the interval holds no request (a gap filled by a view
    // change) or one that has been answered already, so `State::execute` returns `None`.
    // Harm: All replicas skip that checkpoint, so the watermarks do not move. If it happens at both
    // checkpoints in the window, the window fills and no request can ever be ordered again.
    pub(crate) fn execute_committed(&mut self) {
        loop {
            let next = self.state.executed + 1;
            let committed = self.log.get(&next).and_then(|slot| slot.committed.as_ref());
            let Some(request) = committed.map(|it| it.request.as_ref()) else {
                break;
            };
            if let Some(reply) = self.state.execute(request) {
                self.attempts = 0;
                self.outbox
                    .push((reply.client, Message::Reply(self.identity.sign(reply))));
            }
            if next.is_multiple_of(self.config.interval) {
                self.take_checkpoint();
            }
        }
        self.pending
            .retain(|_, waiting| !self.state.has_answered(&waiting.request));
    }

    // Departure:
    // Rule: When no slot has a proposal, the result must be one above the stable checkpoint (the
    // function's doc), not one above `state.executed`.
    // Case: No slot has a proposal and `state.executed` differs from `stable.body.sequence`. For
    // example, a new primary has taken over a stable checkpoint from the view changes and has no
    // snapshot for it yet (`stable` "may be ahead of `state`").
    // Harm: A number at or below the stable checkpoint fails `check_window` in `propose_pending`,
    // so a correct primary proposes nothing while its state lags, and requests wait or time out
    // into another view change.
    fn next_sequence(&self) -> Sequence {
        let highest = self
            .log
            .iter()
            .filter_map(|(&number, slot)| slot.proposal.as_ref().map(|_| number))
            .next_back();
        highest.unwrap_or(self.stable.body.sequence) + 1
    }
}
