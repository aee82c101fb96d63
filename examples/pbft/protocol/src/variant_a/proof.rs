// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[allow(unused_imports, clippy::wildcard_imports)]
use super::*;

#[cfg(not(clippy))]
#[allow(dead_code)]
mod diversify_guard {
    const SOURCE: &[u8] = include_bytes!("../proof.rs");
    include!("diversify-guard.rs");
}

//: `proof::Config::authenticate`

//: `proof::Config::verify_request`
impl Config {
    pub(super) fn verify_request(&self, request: &Signed<Request>) -> Result<(), Error> {
        let Signed {
            signer,
            body,
            signature,
        } = request;
        let client_key = usize::try_from(*signer)
            .ok()
            .and_then(|index| self.keys.get(index))
            .filter(|_| *signer >= self.replicas)
            .ok_or(Error::WrongSigner)?;
        let size = {
            let mut bytes = Vec::new();
            body.operation.encode(&mut bytes);
            bytes.len()
        };
        match size {
            0..=MAX_OPERATION_BYTES => crypto::verify(client_key, body, signature),
            _ => Err(Error::Malformed),
        }
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(15522192672934069825, "proof::Config::verify_request");

//: `proof::Config::verify_proposal`
impl Config {
    pub(super) fn verify_proposal(&self, proposal: &Signed<Proposal>) -> Result<(), Error> {
        let Proposal { view, request, .. } = &proposal.body;
        let from_primary = self.primary(*view) == proposal.signer;
        match (request, from_primary) {
            (_, false) => Err(Error::WrongSigner),
            (None, true) => self.verify_replica(proposal),
            (Some(inner), true) => self
                .verify_replica(proposal)
                .and_then(|()| self.verify_request(inner)),
        }
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(8594520896264941429, "proof::Config::verify_proposal");

//: `proof::Config::verify_quorum`
impl Config {
    pub(super) fn verify_quorum<T: Record>(&self, quorum: &Quorum<T>) -> Result<(), Error> {
        let Quorum { body, signatures } = quorum;
        let fault = if signatures.len() >= self.quorum() {
            let keys = signatures.keys().map(|id| self.replica_key(*id));
            keys.zip(signatures.values())
                .map(|(key, proof)| crypto::verify(key?, body, proof))
                .find_map(Result::err)
        } else {
            Some(Error::BadProof)
        };
        fault.map_or(Ok(()), Err)
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(8432850634719874683, "proof::Config::verify_quorum");

//: `proof::Config::verify_certificate`
impl Config {
    pub(super) fn verify_certificate(
        &self,
        certificate: &Certificate,
        phase: Phase,
    ) -> Result<(), Error> {
        let Certificate { votes, request } = certificate;
        match (phase, votes.body.phase, digest(request)) {
            (Phase::Prepare, Phase::Prepare, actual) | (Phase::Commit, Phase::Commit, actual)
                if actual == votes.body.digest =>
            {
                self.verify_quorum(votes)
            }
            _ => Err(Error::BadProof),
        }
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(11835413262020014891, "proof::Config::verify_certificate");

//: `proof::Config::verify_snapshot`
impl Config {
    pub(super) fn verify_snapshot(
        &self,
        stable: &Quorum<Checkpoint>,
        state: &State,
    ) -> Result<(), Error> {
        let actual = Checkpoint {
            sequence: state.executed,
            digest: digest(state),
        };
        if actual == stable.body {
            self.verify_quorum(stable)
        } else {
            Err(Error::BadProof)
        }
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(7400780082645243597, "proof::Config::verify_snapshot");

//: `proof::Config::verify_view_change`
impl Config {
    pub(super) fn verify_view_change(&self, signed: &Signed<ViewChange>) -> Result<(), Error> {
        let ViewChange {
            view,
            stable,
            prepared,
        } = &signed.body;
        self.verify_replica(signed)?;
        let at_start = stable.signatures.is_empty() && stable.body == Checkpoint::default();
        if !at_start {
            self.verify_quorum(stable)?;
        }

        // Each certificate is paired with the sequence number that it must exceed.
        let low = stable.body.sequence;
        let floors = std::iter::once(low).chain(prepared.iter().map(|it| it.votes.body.sequence));
        prepared
            .iter()
            .zip(floors)
            .try_for_each(|(certificate, floor)| {
                let vote = &certificate.votes.body;
                if floor < vote.sequence && vote.view < *view {
                    self.check_window(low, vote.sequence)
                        .and_then(|()| self.verify_certificate(certificate, Phase::Prepare))
                } else {
                    Err(Error::BadProof)
                }
            })
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(10695888926942924163, "proof::Config::verify_view_change");

//: `proof::Config::verify_new_view`
impl Config {
    pub(super) fn verify_new_view(&self, signed: &Signed<NewView>) -> Result<(), Error> {
        fn require(holds: bool, error: Error) -> Result<(), Error> {
            holds.then_some(()).ok_or(error)
        }

        let view = signed.body.view;
        let changes = signed.body.view_changes.as_slice();
        require(self.primary(view) == signed.signer, Error::WrongSigner)?;
        self.verify_replica(signed)?;
        require(changes.len() >= self.quorum(), Error::BadProof)?;

        // An invalid view change ahead of the first misplaced one is reported before it.
        let well_placed = changes
            .iter()
            .enumerate()
            .take_while(|&(at, change)| {
                change.body.view == view && (at == 0 || changes[at - 1].signer < change.signer)
            })
            .count();
        let (leading, rest) = changes.split_at(well_placed);
        leading
            .iter()
            .try_for_each(|change| self.verify_view_change(change))?;
        require(rest.is_empty(), Error::BadProof)
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(3254832226969450579, "proof::Config::verify_new_view");
