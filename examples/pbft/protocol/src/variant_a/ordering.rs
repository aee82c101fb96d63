// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[allow(unused_imports, clippy::wildcard_imports)]
use super::*;

impl Replica {
    pub(crate) fn on_pre_prepare(&mut self, proposal: Proposal) -> Result<(), Error> {
        let Proposal { view, sequence, .. } = proposal;
        let open_view = self.active.then_some(self.view);
        if open_view != Some(view) {
            return Err(Error::WrongView);
        }
        self.config
            .check_window(self.stable.body.sequence, sequence)?;
        let refusal = self
            .log
            .range(sequence..=sequence)
            .find_map(|(_, slot)| slot.proposal.as_ref())
            .map(|held| {
                if held == &proposal {
                    Error::Stale
                } else {
                    Error::Equivocation
                }
            });
        refusal.map_or(Ok(()), Err)?;
        self.accept(proposal);
        Ok(())
    }

    pub(crate) fn on_vote(&mut self, vote: Signed<Vote>) -> Result<(), Error> {
        let at = vote.body.sequence;
        vote.body
            .view
            .checked_sub(self.view)
            .ok_or(Error::WrongView)?;
        self.config.check_window(self.stable.body.sequence, at)?;
        let recorded = match self.log.get_mut(&at) {
            None => {
                let mut slot = crate::slot::Slot::default();
                let first = slot.record(vote);
                self.log.insert(at, slot);
                first
            }
            Some(slot) => slot.record(vote),
        };
        recorded.map(|()| self.advance(at))
    }

    pub(crate) fn accept(&mut self, proposal: Proposal) {
        use crate::slot::Slot;

        let (at, prepare) = (proposal.sequence, proposal.vote(Phase::Prepare));
        let proposal = Some(proposal);
        if let Some(existing) = self.log.get_mut(&at) {
            existing.proposal = proposal;
        } else {
            self.log.insert(
                at,
                Slot {
                    proposal,
                    ..Slot::default()
                },
            );
        }
        self.cast(prepare);
        self.advance(at);
    }

    pub(super) fn advance(&mut self, sequence: Sequence) {
        let needed = self.config.quorum();
        let Some(mut slot) = self.log.get_mut(&sequence) else {
            return;
        };
        if let Some(vote) = slot.prepare(needed) {
            self.cast(vote);
            // Casting removes no slot, so this finds the same one again.
            slot = self.log.entry(sequence).or_default();
        }
        let held = slot.committed.take();
        slot.committed = held.or_else(|| slot.certificate(Phase::Commit, needed));
    }

    pub(super) fn cast(&mut self, vote: Vote) {
        let own = self.identity.sign(vote);
        let announcement = Message::Vote(own.clone());
        let recorded = match self.log.get_mut(&vote.sequence) {
            Some(slot) => slot.record(own),
            None => self.log.entry(vote.sequence).or_default().record(own),
        };
        if recorded == Ok(()) {
            self.broadcast(announcement);
        }
    }
}
