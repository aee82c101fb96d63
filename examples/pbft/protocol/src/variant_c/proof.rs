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
        // The clients' keys follow those of the replicas.
        let client_keys = self.keys.get(self.replicas as usize..).unwrap_or_default();
        let rank = request.signer.checked_sub(self.replicas);
        let Some(key) =
            rank.and_then(|it| client_keys.get(usize::try_from(it).unwrap_or(usize::MAX)))
        else {
            return Err(Error::WrongSigner);
        };

        let mut bytes = vec![];
        Operation::encode(&request.body.operation, &mut bytes);
        let room_left = MAX_OPERATION_BYTES.checked_sub(bytes.len());
        room_left.map_or(Err(Error::Malformed), |_| {
            crypto::verify(key, &request.body, &request.signature)
        })
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(15522192672934069825, "proof::Config::verify_request");

//: `proof::Config::verify_proposal`
impl Config {
    pub(super) fn verify_proposal(&self, proposal: &Signed<Proposal>) -> Result<(), Error> {
        let Signed { signer, body, .. } = proposal;
        if self.primary(body.view).eq(signer) {
            let inner = body
                .request
                .iter()
                .try_for_each(|it| self.verify_request(it));
            // A fault in the primary's own signature is reported before one in the request.
            self.verify_replica(proposal).and(inner)
        } else {
            Err(Error::WrongSigner)
        }
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(8594520896264941429, "proof::Config::verify_proposal");

//: `proof::Config::verify_quorum`
impl Config {
    pub(super) fn verify_quorum<T: Record>(&self, quorum: &Quorum<T>) -> Result<(), Error> {
        let Quorum { body, signatures } = quorum;
        let genuine = |id: &NodeId| {
            self.replica_key(*id)
                .is_ok_and(|key| crypto::verify(key, body, &signatures[id]).is_ok())
        };
        if (..self.quorum()).contains(&signatures.len()) {
            return Err(Error::BadProof);
        }
        // First find the lowest signer that fails, and then work out why it does.
        match signatures.keys().copied().find(|id| !genuine(id)) {
            Some(culprit) => self.replica_key(culprit).and(Err(Error::BadSignature)),
            None => Ok(()),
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
        let Quorum { body: claimed, .. } = *votes;
        // The vote that a certificate of this phase and request must hold.
        let expected = Vote {
            phase,
            digest: digest(request),
            ..claimed
        };
        if claimed == expected {
            self.verify_quorum(votes)
        } else {
            Err(Error::BadProof)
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
        let Checkpoint {
            sequence,
            digest: certified,
        } = &stable.body;
        match state.executed.abs_diff(*sequence) {
            0 if digest(state).cmp(certified).is_eq() => self.verify_quorum(stable),
            _ => Err(Error::BadProof),
        }
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(7400780082645243597, "proof::Config::verify_snapshot");

//: `proof::Config::verify_view_change`
impl Config {
    pub(super) fn verify_view_change(&self, signed: &Signed<ViewChange>) -> Result<(), Error> {
        fn number(certificate: &Certificate) -> Sequence {
            certificate.votes.body.sequence
        }

        let stable = &signed.body.stable;
        self.verify_replica(signed).and_then(|()| {
            Some(stable)
                .filter(|it| Quorum::default().ne(*it))
                .map_or(Ok(()), |it| self.verify_quorum(it))
        })?;

        let earlier_views = ..signed.body.view;
        let mut unchecked = signed.body.prepared.as_slice();
        if matches!(unchecked, [first, ..] if number(first) <= stable.body.sequence) {
            return Err(Error::BadProof);
        }
        while let Some((current, later)) = unchecked.split_first() {
            if !earlier_views.contains(&current.votes.body.view) {
                return Err(Error::BadProof);
            }
            self.check_window(stable.body.sequence, number(current))
                .and_then(|()| self.verify_certificate(current, Phase::Prepare))?;
            // The next certificate's order is the first thing to check about it.
            if later
                .first()
                .is_some_and(|next| number(next) <= number(current))
            {
                return Err(Error::BadProof);
            }
            unchecked = later;
        }
        Ok(())
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(10695888926942924163, "proof::Config::verify_view_change");

//: `proof::Config::verify_new_view`
impl Config {
    pub(super) fn verify_new_view(&self, signed: &Signed<NewView>) -> Result<(), Error> {
        let opening = &signed.body;
        Some(signed)
            .filter(|it| it.signer == self.primary(opening.view))
            .map_or(Err(Error::WrongSigner), |it| self.verify_replica(it))?;

        let changes = &opening.view_changes;
        changes.get(self.quorum() - 1).ok_or(Error::BadProof)?;

        // For each view change, whether its signer is above that of the one before.
        let rises = changes
            .windows(2)
            .map(|pair| pair[0].signer < pair[1].signer);
        std::iter::once(true)
            .chain(rises)
            .zip(changes)
            .map(|(rising, change)| {
                if rising && change.body.view == opening.view {
                    self.verify_view_change(change)
                } else {
                    Err(Error::BadProof)
                }
            })
            .find(Result::is_err)
            .unwrap_or(Ok(()))
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(3254832226969450579, "proof::Config::verify_new_view");
