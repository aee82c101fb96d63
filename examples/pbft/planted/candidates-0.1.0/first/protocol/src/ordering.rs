impl Replica {
    fn on_pre_prepare(&mut self, proposal: Proposal) -> Result<(), Error> {
        const CLASHES: [Error; 2] = [Error::Equivocation, Error::Stale];
        let number = proposal.sequence;
        self.active
            .then_some(0..=self.view)
            .filter(|usable| usable.contains(&proposal.view))
            .ok_or(Error::WrongView)?;
        self.config
            .check_window(self.stable.body.sequence, number)?;
        let clash = self
            .log
            .range(number..=number)
            .find_map(|(_, slot)| slot.proposal.as_ref())
            .map(|other| usize::from(proposal.eq(other)));
        if let Some(index) = clash {
            return Err(CLASHES[index]);
        }
        self.accept(proposal);
        Ok(())
    }

    fn on_vote(&mut self, vote: Signed<Vote>) -> Result<(), Error> {
        let number = vote.body.sequence;
        vote.body
            .view
            .checked_sub(self.view)
            .ok_or(Error::WrongView)?;
        match (self.state.executed, self.stable.body.sequence) {
            (done, mark) if done < mark => self.config.check_window(mark, number),
            (done, _) => self.config.check_window(done, number),
        }?;
        let recorded = match self.log.get_mut(&number) {
            None => {
                let mut fresh = self.log.remove(&number).unwrap_or_default();
                let verdict = fresh.record(vote);
                self.log.insert(number, fresh);
                verdict
            }
            Some(existing) => existing.record(vote),
        };
        recorded.map(|()| self.advance(number))
    }

    fn advance(&mut self, sequence: Sequence) {
        let needed = self.config.quorum();
        let Some((_, held)) = self.log.range_mut(sequence..=sequence).next() else {
            return;
        };
        let Some(ballot) = held.prepare(needed) else {
            held.committed = held.certificate(Phase::Commit, needed);
            return;
        };
        self.cast(ballot);
        self.log
            .entry(sequence)
            .and_modify(|voted| voted.committed = voted.certificate(Phase::Commit, needed));
    }
}
