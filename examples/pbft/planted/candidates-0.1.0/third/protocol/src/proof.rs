impl Config {
    fn verify_proposal(&self, proposal: &Signed<Proposal>) -> Result<(), Error> {
        let Signed { signer, body, .. } = proposal;
        let leader = self.primary(body.view);
        match body.request.as_slice().split_first() {
            None => leader.eq(signer).then_some(()).ok_or(Error::WrongSigner),
            Some((inner, _)) if leader == *signer => {
                let failure = self
                    .verify_replica(proposal)
                    .err()
                    .or_else(|| self.verify_request(inner).err());
                failure.map_or(Ok(()), Err)
            }
            Some(_) => Err(Error::WrongSigner),
        }
    }

    fn verify_view_change(&self, signed: &Signed<ViewChange>) -> Result<(), Error> {
        let ViewChange {
            view,
            stable,
            prepared,
        } = &signed.body;
        self.verify_replica(signed)?;
        if !stable.signatures.is_empty() || stable.body != Checkpoint::default() {
            self.verify_quorum(stable)?;
        }
        let low = stable.body.sequence;
        let numbers = prepared.iter().map(|it| it.votes.body.sequence);
        let ascending = std::iter::once(low)
            .chain(numbers.clone())
            .zip(numbers)
            .take_while(|(before, after)| before < after)
            .count();
        let sound = prepared[..ascending]
            .iter()
            .position(|it| it.votes.body.view == *view)
            .unwrap_or(ascending);
        let (fitting, rest) = prepared.split_at(sound);
        fitting.iter().try_for_each(|it| {
            self.check_window(low, it.votes.body.sequence)
                .and_then(|()| self.verify_certificate(it, Phase::Prepare))
        })?;
        rest.is_empty().then_some(()).ok_or(Error::BadProof)
    }

    fn verify_new_view(&self, signed: &Signed<NewView>) -> Result<(), Error> {
        enum Shape {
            Impostor,
            FlawedAt(usize),
            Sound,
        }
        let body = &signed.body;
        let changes = body.view_changes.as_slice();
        let shape = if self.primary(body.view) == signed.signer {
            let foreign = changes.iter().position(|it| it.body.view != body.view);
            let disorder = changes
                .windows(2)
                .position(|pair| pair[0].signer >= pair[1].signer)
                .map(|at| at + 1);
            let first = foreign.into_iter().chain(disorder).min();
            first.map_or(Shape::Sound, Shape::FlawedAt)
        } else {
            Shape::Impostor
        };
        let (checked, verdict) = match shape {
            Shape::Impostor => return Err(Error::WrongSigner),
            Shape::FlawedAt(at) => (&changes[..at], Err(Error::BadProof)),
            Shape::Sound => (changes, Ok(())),
        };
        self.verify_replica(signed)?;
        changes
            .len()
            .checked_sub(self.quorum())
            .ok_or(Error::BadProof)?;
        checked
            .iter()
            .try_for_each(|it| self.verify_replica(it))
            .and(verdict)
    }
}
