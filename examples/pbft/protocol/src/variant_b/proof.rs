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
        let mut unconfirmed = quorum.signatures.len();
        unconfirmed
            .checked_sub(self.quorum())
            .ok_or(Error::BadProof)?;

        // The walk ends at the first signer that is no replica, so only an earlier forgery is seen.
        let forged = quorum
            .signatures
            .iter()
            .map_while(|(&id, proof)| self.replica_key(id).ok().map(|key| (key, proof)))
            .any(|(key, proof)| {
                unconfirmed -= 1;
                crypto::verify(key, &quorum.body, proof).is_err()
            });
        match (forged, unconfirmed) {
            (true, _) => Err(Error::BadSignature),
            (false, 0) => Ok(()),
            (false, _) => Err(Error::WrongSigner),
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
        let report = &signed.body;
        let claimed = Some(&report.stable).filter(|it| **it != Quorum::default());
        self.verify_replica(signed)
            .and_then(|()| claimed.map_or(Ok(()), |it| self.verify_quorum(it)))?;

        // First pass: the first certificate whose numbers are wrong, and why.
        let base = report.stable.body.sequence;
        let mut floor = base;
        let flaw = report.prepared.iter().enumerate().find_map(|(at, it)| {
            let Vote { view, sequence, .. } = it.votes.body;
            let ascending = std::mem::replace(&mut floor, sequence) < sequence;
            let error = if ascending && view < report.view {
                self.check_window(base, sequence).err()
            } else {
                Some(Error::BadProof)
            };
            error.map(|error| (at, error))
        });

        // Second pass: bad evidence ahead of that certificate is the earlier error.
        let (end, late_error) = flaw.unzip();
        report.prepared[..end.unwrap_or(report.prepared.len())]
            .iter()
            .find_map(|it| self.verify_certificate(it, Phase::Prepare).err())
            .or(late_error)
            .map_or(Ok(()), Err)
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
