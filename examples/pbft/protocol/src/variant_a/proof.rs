// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[allow(unused_imports, clippy::wildcard_imports)]
use super::*;

impl Config {
    pub fn authenticate(&self, message: &Message) -> Result<(), Error> {
        let check: &dyn Fn() -> Result<(), Error> = match message {
            Message::Snapshot(stable, state) => &|| self.verify_snapshot(stable, state),
            Message::Committed(proof) => &|| self.verify_certificate(proof, Phase::Commit),
            Message::NewView(signed) => &|| self.verify_new_view(signed),
            Message::ViewChange(signed) => &|| self.verify_view_change(signed),
            Message::PrePrepare(signed) => &|| self.verify_proposal(signed),
            Message::Request(signed) => &|| self.verify_request(signed),
            Message::Status(signed) => &|| self.verify_replica(signed),
            Message::Checkpoint(signed) => &|| self.verify_replica(signed),
            Message::Vote(signed) => &|| self.verify_replica(signed),
            Message::Reply(signed) => &|| self.verify_replica(signed),
        };
        check()
    }

    pub(super) fn verify_request(&self, request: &Signed<Request>) -> Result<(), Error> {
        let Signed {
            signer,
            body,
            signature,
        } = request;
        let mut encoded = Vec::new();
        body.operation.encode(&mut encoded);
        let fits = encoded.len() <= MAX_OPERATION_BYTES;
        let listed = usize::try_from(*signer)
            .ok()
            .and_then(|at| self.keys.get(at));
        match (listed, *signer >= self.replicas, fits) {
            (Some(key), true, true) => crypto::verify(key, body, signature),
            (Some(_), true, false) => Err(Error::Malformed),
            _ => Err(Error::WrongSigner),
        }
    }

    pub(super) fn verify_proposal(&self, proposal: &Signed<Proposal>) -> Result<(), Error> {
        let Proposal { view, request, .. } = &proposal.body;
        let from_primary = self.primary(*view) == proposal.signer;
        match (request, from_primary) {
            (None, true) => self.verify_replica(proposal),
            (Some(inner), true) => self
                .verify_replica(proposal)
                .and_then(|()| self.verify_request(inner)),
            (_, false) => Err(Error::WrongSigner),
        }
    }

    pub(super) fn verify_quorum<T: Record>(&self, quorum: &Quorum<T>) -> Result<(), Error> {
        let Quorum { body, signatures } = quorum;
        let mut failure = (signatures.len() < self.quorum()).then_some(Error::BadProof);
        if failure.is_none() {
            failure = signatures
                .keys()
                .zip(signatures.values())
                .find_map(|(id, proof)| {
                    self.replica_key(*id)
                        .and_then(|key| crypto::verify(key, body, proof))
                        .err()
                });
        }
        failure.map_or(Ok(()), Err)
    }

    pub(super) fn verify_certificate(
        &self,
        certificate: &Certificate,
        phase: Phase,
    ) -> Result<(), Error> {
        let claimed = &certificate.votes.body;
        let differing = digest(&certificate.request)
            .iter()
            .zip(&claimed.digest)
            .filter(|(actual, stated)| actual != stated)
            .count();
        match differing + usize::from(claimed.phase != phase) {
            0 => self.verify_quorum(&certificate.votes),
            _ => Err(Error::BadProof),
        }
    }

    pub(super) fn verify_snapshot(
        &self,
        stable: &Quorum<Checkpoint>,
        state: &State,
    ) -> Result<(), Error> {
        let actual = Checkpoint {
            digest: digest(state),
            sequence: state.executed,
        };
        if actual == stable.body {
            self.verify_quorum(stable)
        } else {
            Err(Error::BadProof)
        }
    }

    pub(super) fn verify_view_change(&self, signed: &Signed<ViewChange>) -> Result<(), Error> {
        self.verify_replica(signed)?;
        let ViewChange {
            view,
            stable,
            prepared,
        } = &signed.body;
        let is_start = stable.signatures.is_empty() && stable.body == Checkpoint::default();
        if !is_start {
            self.verify_quorum(stable)?;
        }
        let low = stable.body.sequence;
        let votes = prepared.iter().map(|it| &it.votes.body);
        let floors = std::iter::once(low).chain(votes.clone().map(|vote| vote.sequence));
        let misplaced = votes
            .zip(floors)
            .position(|(vote, floor)| vote.sequence <= floor || vote.view >= *view);
        let ordered = misplaced.unwrap_or(prepared.len());
        prepared.iter().take(ordered).try_for_each(|it| {
            self.check_window(low, it.votes.body.sequence)
                .and_then(|()| self.verify_certificate(it, Phase::Prepare))
        })?;
        misplaced.map_or(Ok(()), |_| Err(Error::BadProof))
    }

    pub(super) fn verify_new_view(&self, signed: &Signed<NewView>) -> Result<(), Error> {
        let require = |holds: bool, error: Error| holds.then_some(()).ok_or(error);
        let view = signed.body.view;
        let changes = &signed.body.view_changes;
        let ascending = changes
            .windows(2)
            .map(|pair| pair[0].signer < pair[1].signer);
        require(self.primary(view) == signed.signer, Error::WrongSigner)
            .and_then(|()| self.verify_replica(signed))
            .and_then(|()| require(changes.len() >= self.quorum(), Error::BadProof))
            .and_then(|()| {
                std::iter::once(true)
                    .chain(ascending)
                    .zip(changes)
                    .try_for_each(|(in_order, change)| {
                        require(in_order && change.body.view == view, Error::BadProof)
                            .and_then(|()| self.verify_view_change(change))
                    })
            })
    }
}
