impl Replica {
    // Departure:
    // Rule: A proposal "for another view" is refused with `WrongView` (the function's docs). That
    // covers earlier views as well as later ones.
    // Case: The replica is active and `proposal.view < self.view`: a delayed or replayed pre-
    // prepare, or a fresh one from a deposed primary.
    // Harm: If it is accepted, the replica votes in a view that it has promised to leave, which
    // endangers safety. The old proposal also occupies the slot, so that the present primary's
    // proposal is refused as an `Equivocation`.
    pub(crate) fn on_pre_prepare(&mut self, proposal: Proposal) -> Result<(), Error> {
        let Proposal { view, sequence, .. } = proposal;
        let running = self.active.then_some(self.view);
        if running != Some(view) {
            return Err(Error::WrongView);
        }
        self.config
            .check_window(self.stable.body.sequence, sequence)?;
        if let Some(slot) = self.log.get(&sequence)
            && let Some(earlier) = &slot.proposal
        {
            let repeated = *earlier == proposal;
            return Err(if repeated {
                Error::Stale
            } else {
                Error::Equivocation
            });
        }
        self.accept(proposal);
        Ok(())
    }

    // Departure:
    // Rule: The window is measured from the stable checkpoint, "which is the low watermark" (docs
    // of `Replica::stable` and `Config::check_window`), however far the replica has executed.
    // Case: `state.executed` is above the stable checkpoint, and the vote is for a number in
    // `stable + 1..=executed`, as when a new view proposes executed numbers again. Or it is for a
    // number above `stable + 2 * interval` but within two intervals of `executed`.
    // Harm: If the first kind is refused, a replica that has executed the number never prepares it
    // in the new view and casts no commit vote, so lagging replicas may lack a quorum. If the
    // second kind is accepted, the log gets slots above the high watermark, whose certificates
    // would make the replica's view change invalid.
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
    // Rule: The commit certificate is stored only "if there is one and none is stored yet" (the
    // function's docs). A stored one is never replaced or erased.
    // Case: The slot already has `committed`, from a `Committed` message, an earlier view or
    // earlier votes, and is advanced again by another vote or a new view's proposal. It may then
    // have no proposal, or no commit quorum for its present one.
    // Harm: If `committed` is overwritten, it becomes `None` in those cases. The replica forgets a
    // decision, so it cannot execute that number when its turn comes, nor give the certificate to
    // replicas that missed it.
    fn advance(&mut self, sequence: Sequence) {
        let needed = self.config.quorum();
        let Some(slot) = self.log.get_mut(&sequence) else {
            return;
        };
        let undecided = slot.committed.is_none();
        if let Some(vote) = slot.prepare(needed) {
            self.cast(vote);
        }
        if undecided {
            self.log.entry(sequence).and_modify(|slot| {
                slot.committed = slot.certificate(Phase::Commit, needed);
            });
        }
    }
}
