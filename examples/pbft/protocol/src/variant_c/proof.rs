// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[allow(unused_imports, clippy::wildcard_imports)]
use super::*;

impl Config {
    pub fn authenticate(&self, message: &Message) -> Result<(), Error> {
        /// A value that needs only a replica's signature.
        trait Attested {
            fn check(&self, config: &Config) -> Result<(), Error>;
        }

        impl<T: Record> Attested for Signed<T> {
            fn check(&self, config: &Config) -> Result<(), Error> {
                config.verify_replica(self)
            }
        }

        let attested: &dyn Attested = match message {
            Message::Committed(votes) => return self.verify_certificate(votes, Phase::Commit),
            Message::Request(request) => return self.verify_request(request),
            Message::PrePrepare(proposal) => return self.verify_proposal(proposal),
            Message::Snapshot(stable, state) => return self.verify_snapshot(stable, state),
            Message::ViewChange(change) => return self.verify_view_change(change),
            Message::NewView(opening) => return self.verify_new_view(opening),
            Message::Checkpoint(checkpoint) => checkpoint,
            Message::Reply(reply) => reply,
            Message::Status(status) => status,
            Message::Vote(vote) => vote,
        };
        attested.check(self)
    }

    pub(super) fn verify_request(&self, request: &Signed<Request>) -> Result<(), Error> {
        let Signed {
            signer,
            body,
            signature,
        } = request;
        if !(self.replicas..self.keys.len() as u64).contains(signer) {
            return Err(Error::WrongSigner);
        }
        let mut encoding = Vec::with_capacity(64);
        body.operation.encode(&mut encoding);
        match encoding.len() {
            0..=MAX_OPERATION_BYTES => {
                crypto::verify(&self.keys[*signer as usize], body, signature)
            }
            _ => Err(Error::Malformed),
        }
    }

    pub(super) fn verify_proposal(&self, proposal: &Signed<Proposal>) -> Result<(), Error> {
        let Signed {
            signer,
            body,
            signature,
        } = proposal;
        let leader = Some(self.primary(body.view))
            .filter(|id| id == signer)
            .ok_or(Error::WrongSigner)?;
        crypto::verify(self.replica_key(leader)?, body, signature)?;
        body.request
            .iter()
            .try_for_each(|request| self.verify_request(request))
    }

    pub(super) fn verify_quorum<T: Record>(&self, quorum: &Quorum<T>) -> Result<(), Error> {
        Some(Vec::from_iter(&quorum.signatures))
            .filter(|entries| entries.len() >= self.quorum())
            .ok_or(Error::BadProof)?
            .into_iter()
            .try_for_each(|(id, proof)| crypto::verify(self.replica_key(*id)?, &quorum.body, proof))
    }

    pub(super) fn verify_certificate(
        &self,
        certificate: &Certificate,
        phase: Phase,
    ) -> Result<(), Error> {
        let quorum = &certificate.votes;
        let widest_gap = (quorum.body.phase == phase).then(|| {
            std::iter::zip(quorum.body.digest, digest(&certificate.request))
                .fold(0, |gap: u8, (stated, actual)| {
                    gap.max(stated.abs_diff(actual))
                })
        });
        let Some(0) = widest_gap else {
            return Err(Error::BadProof);
        };
        self.verify_quorum(quorum)
    }

    pub(super) fn verify_snapshot(
        &self,
        stable: &Quorum<Checkpoint>,
        state: &State,
    ) -> Result<(), Error> {
        let unsupported = stable.body.sequence.abs_diff(state.executed) > 0
            || std::iter::zip(&digest(state), &stable.body.digest)
                .rev()
                .any(|(computed, signed)| computed != signed);
        (!unsupported)
            .then_some(stable)
            .ok_or(Error::BadProof)
            .and_then(|proof| self.verify_quorum(proof))
    }

    pub(super) fn verify_view_change(&self, signed: &Signed<ViewChange>) -> Result<(), Error> {
        self.verify_replica(signed)?;
        let ViewChange {
            view,
            stable,
            prepared,
        } = &signed.body;
        if !stable.signatures.is_empty() || stable.body != Checkpoint::default() {
            self.verify_quorum(stable)?;
        }
        let low = stable.body.sequence;
        let floors = std::iter::once(low).chain(prepared.iter().map(|it| it.votes.body.sequence));
        prepared
            .iter()
            .zip(floors)
            .try_for_each(|(certificate, floor)| {
                let vote = &certificate.votes.body;
                if vote.sequence > floor && vote.view < *view {
                    self.check_window(low, vote.sequence)
                        .and_then(|()| self.verify_certificate(certificate, Phase::Prepare))
                } else {
                    Err(Error::BadProof)
                }
            })
    }

    pub(super) fn verify_new_view(&self, signed: &Signed<NewView>) -> Result<(), Error> {
        let NewView { view, view_changes } = &signed.body;
        if self.primary(*view) != signed.signer {
            return Err(Error::WrongSigner);
        }
        self.verify_replica(signed)?;
        if self.quorum() > view_changes.len() {
            return Err(Error::BadProof);
        }
        // Those before the first misplaced one are checked first, so that their errors come first.
        let ascending = view_changes
            .chunk_by(|left, right| left.signer < right.signer)
            .next()
            .unwrap_or_default();
        let mut unchecked = view_changes.len();
        for change in ascending.iter().take_while(|it| it.body.view == *view) {
            self.verify_view_change(change)?;
            unchecked -= 1;
        }
        if unchecked == 0 {
            Ok(())
        } else {
            Err(Error::BadProof)
        }
    }
}
