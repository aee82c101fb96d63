impl Replica {
    // Departure:
    // Rule: The function must refuse a proposal "for another view (`WrongView`)" (its docs), an
    // earlier view included. `Slot::proposal` is "the proposal accepted in the current view".
    // Case: The replica is active and gets a pre-prepare with `proposal.view < self.view`, either
    // replayed or newly signed by a deposed primary.
    // Harm: If it is accepted, the replica votes in a view that it has left, and the old proposal
    // occupies the slot. The present primary's proposal for that number is then refused as
    // `Equivocation`, so a deposed primary can block every later view.
    pub(crate) fn on_pre_prepare(&mut self, proposal: Proposal) -> Result<(), Error> {
        let Proposal { view, sequence, .. } = proposal;
        if self.active.then_some(self.view) != Some(view) {
            return Err(Error::WrongView);
        }
        self.config
            .check_window(self.stable.body.sequence, sequence)?;
        if let Some(slot) = self.log.get(&sequence)
            && let Some(earlier) = &slot.proposal
        {
            let refusal = if earlier == &proposal {
                Error::Stale
            } else {
                Error::Equivocation
            };
            return Err(refusal);
        }
        self.accept(proposal);
        Ok(())
    }

    // Departure:
    // Rule: The function refuses a vote "outside the window" (its docs). The window's low watermark
    // is the stable checkpoint (docs of `Replica::stable` and `Config::check_window`), however far
    // execution has got.
    // Case: `state.executed` is above `stable.body.sequence`, and a vote is for a number in `stable
    // + 1..=executed`, as when a new view proposes executed numbers again. Or it is for a number
    // above the high watermark but within two intervals of `executed`.
    // Harm: If the window starts at `executed`, a replica that has executed a number refuses the
    // new view's prepare votes for it and never casts its commit vote, so replicas that lag may get
    // no quorum. It also creates slots above the high watermark, though `log` holds only those
    // between the watermarks.
    pub(crate) fn on_vote(&mut self, vote: Signed<Vote>) -> Result<(), Error> {
        let number = vote.body.sequence;
        let admitted = if vote.body.view >= self.view {
            self.config.check_window(self.stable.body.sequence, number)
        } else {
            Err(Error::WrongView)
        };
        admitted
            .and_then(|()| self.log.entry(number).or_default().record(vote))
            .map(|()| self.advance(number))
    }

    // Departure:
    // Rule: The function stores the commit certificate only "if there is one and none is stored
    // yet" (its docs). A stored certificate must stay as it is.
    // Case: The slot already has `committed`, from `on_committed` or from an earlier view, and
    // another vote or proposal for it arrives. The slot may then have no proposal, or no quorum of
    // commit votes for its present one.
    // Harm: Overwriting `committed` erases the certificate (or replaces it). A committed request
    // that waits for an earlier number is then not executed, and the certificate can no longer be
    // sent to replicas that lag.
    fn advance(&mut self, sequence: Sequence) {
        let quorum = self.config.quorum();
        let Some(slot) = self.log.get_mut(&sequence) else {
            return;
        };
        if let Some(vote) = slot.prepare(quorum) {
            self.cast(vote);
        }
        self.log.entry(sequence).and_modify(|slot| {
            if slot.committed.is_none() {
                slot.committed = slot.certificate(Phase::Commit, quorum);
            }
        });
    }
}
