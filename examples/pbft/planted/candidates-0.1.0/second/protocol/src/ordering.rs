impl Replica {
    fn on_pre_prepare(&mut self, proposal: Proposal) -> Result<(), Error> {
        enum Place {
            Free,
            Repeated,
            Contested,
        }
        let number = proposal.sequence;
        let place = self
            .log
            .range(number..=number)
            .find_map(|(_, slot)| slot.proposal.as_ref())
            .map_or(Place::Free, |other| {
                if proposal.eq(other) {
                    Place::Repeated
                } else {
                    Place::Contested
                }
            });
        let window = (proposal.view <= self.view && self.active)
            .then(|| self.config.check_window(self.stable.body.sequence, number));
        match (window, place) {
            (Some(Ok(())), Place::Free) => {
                self.accept(proposal);
                Ok(())
            }
            (Some(Ok(())), Place::Contested) => Err(Error::Equivocation),
            (Some(Ok(())), Place::Repeated) => Err(Error::Stale),
            (Some(Err(error)), _) => Err(error),
            (None, _) => Err(Error::WrongView),
        }
    }

    fn on_vote(&mut self, vote: Signed<Vote>) -> Result<(), Error> {
        let number = vote.body.sequence;
        let mut floor = self.state.executed;
        if floor < self.stable.body.sequence {
            floor = self.stable.body.sequence;
        }
        let mut verdict = Err(Error::WrongView);
        if self.view <= vote.body.view {
            verdict = self.config.check_window(floor, number);
        }
        if verdict.is_ok() {
            let mut slot = self.log.remove(&number).unwrap_or_default();
            verdict = slot.record(vote);
            self.log.insert(number, slot);
        }
        verdict.map(|()| self.advance(number))
    }

    fn advance(&mut self, sequence: Sequence) {
        let needed = self.config.quorum();
        let mut ballot = None;
        let mut evidence = None;
        self.log
            .entry(sequence)
            .and_modify(|held| ballot = held.prepare(needed));
        if let Some(vote) = ballot {
            self.cast(vote);
        }
        if let Some((_, held)) = self.log.range(sequence..=sequence).next() {
            evidence = held.certificate(Phase::Commit, needed);
        }
        self.log
            .entry(sequence)
            .and_modify(|held| held.committed = evidence);
    }
}
