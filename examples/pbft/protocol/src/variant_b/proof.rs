// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[allow(unused_imports, clippy::wildcard_imports)]
use super::*;

impl Config {
    pub fn authenticate(&self, message: &Message) -> Result<(), Error> {
        type Check<'a> = &'a dyn Fn(&PublicKey) -> Result<(), Error>;

        // The kinds that need only a replica's signature share one lookup of its key.
        let (signer, check): (NodeId, Check<'_>) = match message {
            Message::Reply(it) => (it.signer, &|key| {
                crypto::verify(key, &it.body, &it.signature)
            }),
            Message::Vote(it) => (it.signer, &|key| {
                crypto::verify(key, &it.body, &it.signature)
            }),
            Message::Checkpoint(it) => (it.signer, &|key| {
                crypto::verify(key, &it.body, &it.signature)
            }),
            Message::Status(it) => (it.signer, &|key| {
                crypto::verify(key, &it.body, &it.signature)
            }),
            Message::Snapshot(stable, state) => return self.verify_snapshot(stable, state),
            Message::Committed(it) => return self.verify_certificate(it, Phase::Commit),
            Message::NewView(it) => return self.verify_new_view(it),
            Message::ViewChange(it) => return self.verify_view_change(it),
            Message::PrePrepare(it) => return self.verify_proposal(it),
            Message::Request(it) => return self.verify_request(it),
        };
        self.replica_key(signer).and_then(check)
    }

    pub(super) fn verify_request(&self, request: &Signed<Request>) -> Result<(), Error> {
        let Signed {
            signer,
            body,
            signature,
        } = request;
        let key = usize::try_from(*signer)
            .ok()
            .and_then(|index| self.keys.get(index))
            .filter(|_| *signer >= self.replicas)
            .ok_or(Error::WrongSigner)?;
        let size = {
            let mut encoding = Vec::new();
            body.operation.encode(&mut encoding);
            encoding.len()
        };
        match size {
            0..=MAX_OPERATION_BYTES => crypto::verify(key, body, signature),
            _ => Err(Error::Malformed),
        }
    }

    pub(super) fn verify_proposal(&self, proposal: &Signed<Proposal>) -> Result<(), Error> {
        let Proposal { view, request, .. } = &proposal.body;
        let from_primary = self.primary(*view) == proposal.signer;
        let envelope = from_primary.then(|| self.verify_replica(proposal));
        match (request, envelope) {
            (Some(inner), Some(Ok(()))) => self.verify_request(inner),
            (_, verdict) => verdict.unwrap_or(Err(Error::WrongSigner)),
        }
    }

    pub(super) fn verify_quorum<T: Record>(&self, quorum: &Quorum<T>) -> Result<(), Error> {
        let count = quorum.signatures.len();
        if self.quorum() > count {
            return Err(Error::BadProof);
        }
        // The keys of the signers that come before the first one who is no replica.
        let signers = quorum.signatures.keys();
        let known: Vec<_> = signers.map_while(|&id| self.replica_key(id).ok()).collect();
        let mut pairs = known.iter().zip(quorum.signatures.values());
        let checked = pairs.try_for_each(|(key, proof)| crypto::verify(key, &quorum.body, proof));
        match (checked, known.len() == count) {
            (Ok(()), false) => Err(Error::WrongSigner),
            (verdict, _) => verdict,
        }
    }

    pub(super) fn verify_certificate(
        &self,
        certificate: &Certificate,
        phase: Phase,
    ) -> Result<(), Error> {
        let Certificate { votes, request } = certificate;
        let expected = (digest(request), phase);
        if expected == (votes.body.digest, votes.body.phase) {
            self.verify_quorum(votes)
        } else {
            Err(Error::BadProof)
        }
    }

    pub(super) fn verify_snapshot(
        &self,
        stable: &Quorum<Checkpoint>,
        state: &State,
    ) -> Result<(), Error> {
        let claim = &stable.body;
        // Every bit in which the claim and the state differ leaves a trace in `difference`.
        let mut difference = claim.sequence ^ state.executed;
        for (actual, claimed) in digest(state).into_iter().zip(claim.digest) {
            difference |= u64::from(actual ^ claimed);
        }
        match difference {
            0 => self.verify_quorum(stable),
            _ => Err(Error::BadProof),
        }
    }

    pub(super) fn verify_view_change(&self, signed: &Signed<ViewChange>) -> Result<(), Error> {
        use std::cmp::Ordering::{Greater, Less};

        let ViewChange {
            view,
            stable,
            prepared,
        } = &signed.body;
        let low = stable.body.sequence;
        let unsigned = stable.signatures.is_empty();
        let at_start = stable.body == Checkpoint::default();
        match (self.verify_replica(signed), unsigned, at_start) {
            (Err(error), _, _) => return Err(error),
            (Ok(()), true, true) => {}
            (Ok(()), _, _) => self.verify_quorum(stable)?,
        }
        let sequences = prepared.iter().map(|it| it.votes.body.sequence);
        let floors = std::iter::once(low).chain(sequences);
        prepared.iter().zip(floors).try_for_each(|(it, floor)| {
            let vote = &it.votes.body;
            match (vote.sequence.cmp(&floor), vote.view.cmp(view)) {
                (Greater, Less) => self
                    .check_window(low, vote.sequence)
                    .and_then(|()| self.verify_certificate(it, Phase::Prepare)),
                _ => Err(Error::BadProof),
            }
        })
    }

    pub(super) fn verify_new_view(&self, signed: &Signed<NewView>) -> Result<(), Error> {
        let view = signed.body.view;
        let changes = signed.body.view_changes.as_slice();
        if self.primary(view) != signed.signer {
            return Err(Error::WrongSigner);
        }
        self.verify_replica(signed)?;
        if self.quorum() > changes.len() {
            return Err(Error::BadProof);
        }
        // The list splits into a well-formed prefix, and a rest that starts with the first flaw.
        let mut runs = changes.chunk_by(|left, right| left.signer < right.signer);
        let ascending = runs.next().unwrap_or_default();
        let in_view = ascending.iter().take_while(|it| it.body.view == view);
        let (prefix, flawed) = changes.split_at(in_view.count());
        prefix
            .iter()
            .try_for_each(|it| self.verify_view_change(it))?;
        flawed.is_empty().then_some(()).ok_or(Error::BadProof)
    }
}
