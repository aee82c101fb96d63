impl Replica {
    fn on_pre_prepare(&mut self, proposal: Proposal) -> Result<(), Error> {
        let number = proposal.sequence;
        let occupant = self
            .log
            .range(..=number)
            .next_back()
            .filter(|(at, _)| **at == number)
            .and_then(|(_, slot)| slot.proposal.as_ref());
        let vacancy = match occupant {
            None => Ok(()),
            Some(other) if proposal != *other => Err(Error::Equivocation),
            Some(_) => Err(Error::Stale),
        };
        if proposal.view <= self.view && self.active {
            self.config
                .check_window(self.stable.body.sequence, number)
                .and(vacancy)
                .map(|()| self.accept(proposal))
        } else {
            Err(Error::WrongView)
        }
    }

    fn on_vote(&mut self, vote: Signed<Vote>) -> Result<(), Error> {
        let number = vote.body.sequence;
        let lag = self.view.saturating_sub(vote.body.view);
        let marks = [self.stable.body.sequence, self.state.executed];
        let floor = marks[usize::from(marks[0] < marks[1])];
        let admitted = match lag {
            0 => self.config.check_window(floor, number),
            _ => Err(Error::WrongView),
        };
        admitted
            .and_then(|()| {
                let mut slot = self.log.remove(&number).unwrap_or_default();
                let recorded = slot.record(vote);
                self.log.insert(number, slot);
                recorded
            })
            .map(|()| self.advance(number))
    }

    fn advance(&mut self, sequence: Sequence) {
        let needed = self.config.quorum();
        let only = sequence..=sequence;
        let ballots: Vec<Vote> = self
            .log
            .range_mut(only.clone())
            .filter_map(|(_, held)| held.prepare(needed))
            .collect();
        for ballot in ballots {
            self.cast(ballot);
        }
        self.log
            .range_mut(only)
            .for_each(|(_, held)| held.committed = held.certificate(Phase::Commit, needed));
    }
}
