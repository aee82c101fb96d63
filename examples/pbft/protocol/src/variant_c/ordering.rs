// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[allow(unused_imports, clippy::wildcard_imports)]
use super::*;

impl Replica {
    pub(crate) fn on_pre_prepare(&mut self, proposal: Proposal) -> Result<(), Error> {
        if self.active.then_some(self.view) != Some(proposal.view) {
            return Err(Error::WrongView);
        }
        self.config
            .check_window(self.stable.body.sequence, proposal.sequence)?;
        let repeats = self
            .log
            .get(&proposal.sequence)
            .and_then(|slot| Some(*slot.proposal.as_ref()? == proposal));
        match repeats {
            Some(true) => Err(Error::Stale),
            Some(false) => Err(Error::Equivocation),
            None => {
                self.accept(proposal);
                Ok(())
            }
        }
    }

    pub(crate) fn on_vote(&mut self, vote: Signed<Vote>) -> Result<(), Error> {
        let Vote { view, sequence, .. } = vote.body;
        if self.view > view {
            return Err(Error::WrongView);
        }
        self.config
            .check_window(self.stable.body.sequence, sequence)?;
        let recorded = match self.log.get_mut(&sequence) {
            Some(slot) => slot.record(vote),
            None => self.log.entry(sequence).or_default().record(vote),
        };
        recorded.map(|()| self.advance(sequence))
    }

    pub(crate) fn accept(&mut self, proposal: Proposal) {
        let slot = self.log.entry(proposal.sequence).or_default();
        let vote = slot.proposal.insert(proposal).vote(Phase::Prepare);
        self.cast(vote);
        self.advance(vote.sequence);
    }

    pub(super) fn advance(&mut self, sequence: Sequence) {
        let threshold = self.config.quorum();
        let only = sequence..=sequence;
        let due = self
            .log
            .range_mut(only.clone())
            .find_map(|(_, slot)| slot.prepare(threshold));
        if let Some(vote) = due {
            self.cast(vote);
        }
        self.log
            .range_mut(only)
            .filter(|(_, slot)| slot.committed.is_none())
            .for_each(|(_, open)| open.committed = open.certificate(Phase::Commit, threshold));
    }

    pub(super) fn cast(&mut self, vote: Vote) {
        let slot = self.log.entry(vote.sequence).or_default();
        let signed = self.identity.sign(vote);
        let announcement = Message::Vote(signed.clone());
        if let Ok(()) = slot.record(signed) {
            self.broadcast(announcement);
        }
    }
}
