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
        let clients = self.replicas..self.keys.len() as u64;
        let key = clients
            .contains(&request.signer)
            .then(|| &self.keys[request.signer as usize]);

        let mut encoding = Vec::default();
        Wire::encode(&request.body.operation, &mut encoding);
        let first_excess_byte = encoding.get(MAX_OPERATION_BYTES);

        match (key, first_excess_byte) {
            (None, _) => Err(Error::WrongSigner),
            (Some(_), Some(_)) => Err(Error::Malformed),
            (Some(key), None) => crypto::verify(key, &request.body, &request.signature),
        }
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(15522192672934069825, "proof::Config::verify_request");

//: `proof::Config::verify_proposal`
impl Config {
    pub(super) fn verify_proposal(&self, proposal: &Signed<Proposal>) -> Result<(), Error> {
        let Signed { signer, body, .. } = proposal;
        let first_fault = (self.primary(body.view) != *signer)
            .then_some(Error::WrongSigner)
            .or_else(|| self.verify_replica(proposal).err())
            .or_else(|| {
                body.request
                    .iter()
                    .find_map(|it| self.verify_request(it).err())
            });
        first_fault.map_or(Ok(()), Err)
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(8594520896264941429, "proof::Config::verify_proposal");

//: `proof::Config::verify_quorum`
impl Config {
    pub(super) fn verify_quorum<T: Record>(&self, quorum: &Quorum<T>) -> Result<(), Error> {
        let mut entries = quorum.signatures.iter();
        let lacking = self.quorum().saturating_sub(entries.len());
        match lacking {
            0 => entries.try_for_each(|(id, proof)| {
                self.replica_key(*id)
                    .and_then(|key| crypto::verify(key, &quorum.body, proof))
            }),
            _ => Err(Error::BadProof),
        }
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
        Some(votes)
            .filter(|it| digest(request).iter().eq(&it.body.digest))
            .filter(|it| it.body.phase == phase)
            .ok_or(Error::BadProof)
            .and_then(|it| self.verify_quorum(it))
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
        Some(stable)
            .filter(|claim| claim.body.sequence == state.executed)
            .filter(|claim| digest(state).iter().eq(&claim.body.digest))
            .ok_or(Error::BadProof)
            .and_then(|claim| self.verify_quorum(claim))
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(7400780082645243597, "proof::Config::verify_snapshot");

//: `proof::Config::verify_view_change`
impl Config {
    pub(super) fn verify_view_change(&self, signed: &Signed<ViewChange>) -> Result<(), Error> {
        use std::cmp::Ordering::{Greater, Less};

        self.verify_replica(signed)?;
        let body = &signed.body;
        let checkpoint = body.stable.body;
        match body.stable.signatures.len() {
            // The start is stable without signatures.
            0 if checkpoint == Checkpoint::default() => {}
            _ => self.verify_quorum(&body.stable)?,
        }

        // Checks one certificate, and gives the sequence number that the next must exceed.
        let step = |floor: Sequence, certificate: &Certificate| {
            let Vote { view, sequence, .. } = certificate.votes.body;
            let (Less, Greater) = (view.cmp(&body.view), sequence.cmp(&floor)) else {
                return Err(Error::BadProof);
            };
            self.check_window(checkpoint.sequence, sequence)?;
            self.verify_certificate(certificate, Phase::Prepare)
                .map(|()| sequence)
        };
        body.prepared
            .iter()
            .try_fold(checkpoint.sequence, step)
            .map(|_| ())
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(10695888926942924163, "proof::Config::verify_view_change");

//: `proof::Config::verify_new_view`
impl Config {
    pub(super) fn verify_new_view(&self, signed: &Signed<NewView>) -> Result<(), Error> {
        let opening = &signed.body;
        let faulty_change = || {
            let signers = opening.view_changes.iter().map(|it| Some(it.signer));
            let predecessors = std::iter::once(None).chain(signers);
            opening
                .view_changes
                .iter()
                .zip(predecessors)
                .find_map(|(change, before)| {
                    if opening.view == change.body.view
                        && before.is_none_or(|id| id < change.signer)
                    {
                        self.verify_view_change(change).err()
                    } else {
                        Some(Error::BadProof)
                    }
                })
        };
        (self.primary(opening.view) != signed.signer)
            .then_some(Error::WrongSigner)
            .or_else(|| self.verify_replica(signed).err())
            .or_else(|| (self.quorum() > opening.view_changes.len()).then_some(Error::BadProof))
            .or_else(faulty_change)
            .map_or(Ok(()), Err)
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(3254832226969450579, "proof::Config::verify_new_view");
