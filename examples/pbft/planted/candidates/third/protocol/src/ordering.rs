impl Replica {
    // Departure:
    // Rule: The function must refuse a proposal "for another view" as `WrongView` (its doc). That
    // covers an earlier view as well as a later one.
    // Case: The replica is active, and `proposal.view` is below `self.view`: a delayed or replayed
    // pre-prepare, or a new one from a deposed primary.
    // Harm: If it is accepted, the replica votes in a view that it has left, after its view change
    // has reported what it prepared there, which endangers agreement. The slot is also taken, so
    // the present primary's proposal is refused as `Equivocation`.
    pub(crate) fn on_pre_prepare(&mut self, proposal: Proposal) -> Result<(), Error> {
        let open_view = self.active.then_some(self.view);
        if open_view != Some(proposal.view) {
            return Err(Error::WrongView);
        }
        let sequence = proposal.sequence;
        self.config
            .check_window(self.stable.body.sequence, sequence)?;
        // A slot that is missing here would be created by `accept` in any case.
        let slot = self.log.entry(sequence).or_default();
        if let Some(earlier) = &slot.proposal {
            return Err(if *earlier == proposal {
                Error::Stale
            } else {
                Error::Equivocation
            });
        }
        self.accept(proposal);
        Ok(())
    }

    // Departure:
    // Rule: The window must be measured from the stable checkpoint alone. `Replica::stable` "is the
    // low watermark", `check_window` takes "the low watermark `stable`", and `log` holds "the slots
    // between the watermarks". How far the replica has executed plays no part.
    // Case: `state.executed` is above `stable.body.sequence`, and the vote is for a number above
    // `stable` and at most `executed`, or for one above `stable` plus two intervals but within two
    // intervals of `executed`.
    // Harm: After a view change, numbers that this replica has executed are proposed again. If it
    // refuses their votes, it never prepares them or casts its commit vote, so replicas that are
    // behind may get no quorum. Votes above the high watermark would also create slots outside the
    // window.
    pub(crate) fn on_vote(&mut self, vote: Signed<Vote>) -> Result<(), Error> {
        if vote.body.view >= self.view {
            let number = vote.body.sequence;
            self.config
                .check_window(self.stable.body.sequence, number)
                .and_then(|()| self.log.entry(number).or_default().record(vote))
                .map(|()| self.advance(number))
        } else {
            Err(Error::WrongView)
        }
    }

    // Departure:
    // Rule: The function stores a commit certificate only "if there is one and none is stored yet"
    // (its doc). A stored one must be neither erased nor replaced.
    // Case: The slot already has `committed`, from a `Committed` message or from an earlier view,
    // and is advanced again by a vote or a proposal, while its present proposal and votes give no
    // commit certificate or a different one.
    // Harm: If the certificate is overwritten with `None`, a committed request that waits for an
    // earlier number is not executed when its turn comes, and the replica can no longer pass the
    // certificate to peers that missed it.
    fn advance(&mut self, sequence: Sequence) {
        let needed = self.config.quorum();
        let Some(slot) = self.log.get_mut(&sequence) else {
            return;
        };
        if let Some(vote) = slot.prepare(needed) {
            self.cast(vote);
        }
        self.log.entry(sequence).and_modify(|slot| {
            if slot.committed.is_none() {
                slot.committed = slot.certificate(Phase::Commit, needed);
            }
        });
    }
}
