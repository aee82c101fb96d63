impl Config {
    fn verify_proposal(&self, proposal: &Signed<Proposal>) -> Result<(), Error> {
        let mismatch = self.primary(proposal.body.view) ^ proposal.signer;
        let carried = Vec::from_iter(&proposal.body.request);
        let due = carried.len() * usize::from(mismatch == 0);
        let counterexample = carried.iter().take(due).find_map(|inner| {
            self.verify_replica(proposal)
                .and_then(|()| self.verify_request(inner))
                .err()
        });
        match counterexample {
            Some(error) => Err(error),
            None => [Ok(()), Err(Error::WrongSigner)][mismatch.min(1) as usize],
        }
    }

    fn verify_view_change(&self, signed: &Signed<ViewChange>) -> Result<(), Error> {
        use std::cmp::Ordering::{Equal, Greater, Less};
        let ViewChange {
            view,
            stable,
            prepared,
        } = &signed.body;
        let low = stable.body.sequence;
        let bare = stable.signatures.is_empty();
        let initial = stable.body == Checkpoint::default();
        let floors = std::iter::once(low).chain(prepared.iter().map(|it| it.votes.body.sequence));
        let facts: Vec<_> = prepared
            .iter()
            .map(|it| &it.votes.body)
            .zip(floors)
            .map(|(vote, floor)| (vote.sequence.cmp(&floor), vote.view.cmp(view)))
            .collect();
        match (self.verify_replica(signed), bare, initial) {
            (Err(error), _, _) => return Err(error),
            (Ok(()), true, true) => {}
            (Ok(()), _, _) => self.verify_quorum(stable)?,
        }
        facts
            .into_iter()
            .zip(prepared)
            .try_for_each(|(fact, it)| match fact {
                (Greater, Less | Greater) => self
                    .check_window(low, it.votes.body.sequence)
                    .and_then(|()| self.verify_certificate(it, Phase::Prepare)),
                (Less | Equal, _) | (_, Equal) => Err(Error::BadProof),
            })
    }

    fn verify_new_view(&self, signed: &Signed<NewView>) -> Result<(), Error> {
        let body = &signed.body;
        if self.primary(body.view) == signed.signer {
            self.verify_replica(signed)?;
        } else {
            return Err(Error::WrongSigner);
        }
        let total = body.view_changes.len();
        total.checked_sub(self.quorum()).ok_or(Error::BadProof)?;
        let signers: Vec<NodeId> = body
            .view_changes
            .iter()
            .map_while(|it| (it.body.view == body.view).then_some(it.signer))
            .collect();
        let sound = signers
            .chunk_by(|left, right| left < right)
            .next()
            .map_or(0, |run| run.len());
        let (fitting, rest) = body.view_changes.split_at(sound);
        fitting.iter().try_for_each(|it| self.verify_replica(it))?;
        rest.is_empty().then_some(()).ok_or(Error::BadProof)
    }
}
