impl Config {
    fn verify_proposal(&self, proposal: &Signed<Proposal>) -> Result<(), Error> {
        use std::cmp::Ordering::{Equal, Greater, Less};
        let Signed { signer, body, .. } = proposal;
        let rank = self.primary(body.view).cmp(signer);
        let carried = body.request.as_ref();
        let envelope = carried
            .filter(|_| rank.is_eq())
            .and_then(|_| self.verify_replica(proposal).err());
        match (envelope, carried, rank) {
            (Some(error), _, _) => Err(error),
            (None, Some(inner), Equal) => self.verify_request(inner),
            (None, None, Equal) => Ok(()),
            (None, _, Less | Greater) => Err(Error::WrongSigner),
        }
    }

    fn verify_view_change(&self, signed: &Signed<ViewChange>) -> Result<(), Error> {
        let ViewChange {
            view,
            stable,
            prepared,
        } = &signed.body;
        let low = stable.body.sequence;
        self.verify_replica(signed).and_then(|()| {
            if stable.signatures.is_empty() && stable.body == Checkpoint::default() {
                Ok(())
            } else {
                self.verify_quorum(stable)
            }
        })?;
        let floors = std::iter::once(low).chain(prepared.iter().map(|it| it.votes.body.sequence));
        let flaw = prepared
            .iter()
            .map(|it| &it.votes.body)
            .zip(floors)
            .position(|(vote, floor)| (..=floor).contains(&vote.sequence) || vote.view == *view);
        prepared
            .iter()
            .take(flaw.unwrap_or(prepared.len()))
            .try_for_each(|it| {
                self.check_window(low, it.votes.body.sequence)
                    .and_then(|()| self.verify_certificate(it, Phase::Prepare))
            })?;
        flaw.map_or(Ok(()), |_| Err(Error::BadProof))
    }

    fn verify_new_view(&self, signed: &Signed<NewView>) -> Result<(), Error> {
        let body = &signed.body;
        let changes = &body.view_changes;
        let ascending = std::iter::once(true).chain(
            changes
                .windows(2)
                .map(|pair| pair[0].signer < pair[1].signer),
        );
        (self.primary(body.view) == signed.signer)
            .then_some(signed)
            .ok_or(Error::WrongSigner)
            .and_then(|opening| self.verify_replica(opening))
            .and_then(|()| {
                changes
                    .len()
                    .checked_sub(self.quorum())
                    .ok_or(Error::BadProof)
            })
            .and_then(|_| {
                changes.iter().zip(ascending).try_for_each(|(it, ordered)| {
                    (ordered && it.body.view == body.view)
                        .then_some(it)
                        .ok_or(Error::BadProof)
                        .and_then(|fitting| self.verify_replica(fitting))
                })
            })
    }
}
