// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[allow(unused_imports, clippy::wildcard_imports)]
use super::*;

impl Replica {
    pub(crate) fn on_pre_prepare(&mut self, proposal: Proposal) -> Result<(), Error> {
        let Proposal { view, sequence, .. } = proposal;
        let repeats_held = self
            .log
            .get(&sequence)
            .and_then(|slot| slot.proposal.as_ref())
            .map(|held| *held == proposal);
        let in_view = self.active && view == self.view;
        let window = in_view.then(|| {
            self.config
                .check_window(self.stable.body.sequence, sequence)
        });
        match (window, repeats_held) {
            (Some(Ok(())), None) => {
                self.accept(proposal);
                Ok(())
            }
            (Some(Ok(())), Some(false)) => Err(Error::Equivocation),
            (Some(Ok(())), Some(true)) => Err(Error::Stale),
            (Some(outside @ Err(_)), _) => outside,
            (None, _) => Err(Error::WrongView),
        }
    }

    pub(crate) fn on_vote(&mut self, vote: Signed<Vote>) -> Result<(), Error> {
        let body = vote.body;
        if (..self.view).contains(&body.view) {
            return Err(Error::WrongView);
        }
        self.config
            .check_window(self.stable.body.sequence, body.sequence)?;
        // The slot is taken out of the log, and goes back whatever it says to the vote.
        let mut detached = self.log.remove(&body.sequence).unwrap_or_default();
        let verdict = detached.record(vote);
        self.log.insert(body.sequence, detached);
        if verdict.is_ok() {
            self.advance(body.sequence);
        }
        verdict
    }

    pub(crate) fn accept(&mut self, proposal: Proposal) {
        let sequence = proposal.sequence;
        let mut slot = self.log.remove(&sequence).unwrap_or_default();
        let prepare = slot.proposal.insert(proposal).vote(Phase::Prepare);
        self.log.insert(sequence, slot);
        self.cast(prepare);
        self.advance(sequence);
    }

    pub(super) fn advance(&mut self, sequence: Sequence) {
        use std::collections::btree_map::Entry;

        let size = self.config.quorum();
        match self.log.entry(sequence) {
            Entry::Vacant(_) => return,
            Entry::Occupied(found) => {
                if let Some(commit) = found.into_mut().prepare(size) {
                    self.cast(commit);
                }
            }
        }
        let undecided = self.log.get(&sequence).filter(|it| it.committed.is_none());
        if let proof @ Some(_) = undecided.and_then(|it| it.certificate(Phase::Commit, size)) {
            self.log
                .entry(sequence)
                .and_modify(|it| it.committed = proof);
        }
    }

    pub(super) fn cast(&mut self, vote: Vote) {
        let mut detached = self.log.remove(&vote.sequence).unwrap_or_default();
        let ballot = self.identity.sign(vote);
        let accepted = detached.record(ballot.clone()).map(|()| ballot);
        self.log.insert(vote.sequence, detached);
        if let Ok(message) = accepted.map(Message::Vote) {
            self.broadcast(message);
        }
    }
}
