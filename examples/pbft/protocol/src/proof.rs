//! The checks of a message that depend on no replica's state.
//!
//! Each function makes its checks in the order in which it lists them, and returns the first error.

use crate::*;

/// Requests travel inside view changes, so their size must be bounded.
const MAX_OPERATION_BYTES: usize = 4096;

impl Config {
    /// Checks every signature and all evidence in `message`.
    ///
    /// A reply, vote, checkpoint or status needs only a replica's signature. A `Committed` is a
    /// certificate of the commit phase. Each other kind has a `verify_` function of its own.
    pub fn authenticate(&self, message: &Message) -> Result<(), Error> {
        match message {
            Message::Request(request) => self.verify_request(request),
            Message::Reply(reply) => self.verify_replica(reply),
            Message::PrePrepare(proposal) => self.verify_proposal(proposal),
            Message::Vote(vote) => self.verify_replica(vote),
            Message::Checkpoint(checkpoint) => self.verify_replica(checkpoint),
            Message::ViewChange(change) => self.verify_view_change(change),
            Message::NewView(new_view) => self.verify_new_view(new_view),
            Message::Status(status) => self.verify_replica(status),
            Message::Committed(certificate) => self.verify_certificate(certificate, Phase::Commit),
            Message::Snapshot(stable, state) => self.verify_snapshot(stable, state),
        }
    }

    /// Checks that the signer is a client (`WrongSigner`), that the operation's encoding has at
    /// most `MAX_OPERATION_BYTES` (`Malformed`), and the signature (`BadSignature`).
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    fn verify_request(&self, request: &Signed<Request>) -> Result<(), Error> {
        if request.signer < self.replicas || request.signer >= self.keys.len() as u64 {
            return Err(Error::WrongSigner);
        }
        let mut operation = Vec::new();
        request.body.operation.encode(&mut operation);
        if operation.len() > MAX_OPERATION_BYTES {
            return Err(Error::Malformed);
        }
        let key = &self.keys[request.signer as usize];
        crypto::verify(key, &request.body, &request.signature)
    }

    /// Checks that the signer is the primary of the proposal's view (`WrongSigner`), its
    /// signature, and the request if there is one.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    fn verify_proposal(&self, proposal: &Signed<Proposal>) -> Result<(), Error> {
        if proposal.signer != self.primary(proposal.body.view) {
            return Err(Error::WrongSigner);
        }
        self.verify_replica(proposal)?;
        if let Some(request) = &proposal.body.request {
            self.verify_request(request)?;
        }
        Ok(())
    }

    /// Checks that there are at least a quorum of signatures (`BadProof`). Then, for each in order
    /// of id, that the signer is a replica (`WrongSigner`) and signed the body (`BadSignature`).
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    fn verify_quorum<T: Record>(&self, quorum: &Quorum<T>) -> Result<(), Error> {
        if quorum.signatures.len() < self.quorum() {
            return Err(Error::BadProof);
        }
        for (&signer, signature) in &quorum.signatures {
            let key = self.replica_key(signer)?;
            crypto::verify(key, &quorum.body, signature)?;
        }
        Ok(())
    }

    /// Checks that the votes are of `phase` and for the digest of the `request` field
    /// (`BadProof`), and their quorum. Correct voters have already checked the request itself.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    fn verify_certificate(&self, certificate: &Certificate, phase: Phase) -> Result<(), Error> {
        let vote = &certificate.votes.body;
        if vote.phase != phase || vote.digest != digest(&certificate.request) {
            return Err(Error::BadProof);
        }
        self.verify_quorum(&certificate.votes)
    }

    /// Checks that the checkpoint has the state's `executed` and digest (`BadProof`), and its
    /// quorum.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    fn verify_snapshot(&self, stable: &Quorum<Checkpoint>, state: &State) -> Result<(), Error> {
        if stable.body.sequence != state.executed || stable.body.digest != digest(state) {
            return Err(Error::BadProof);
        }
        self.verify_quorum(stable)
    }

    /// Checks the replica's signature, and the quorum of `stable` unless that is the default value.
    ///
    /// Then, for each certificate in turn: that it is of an earlier view and of a higher sequence
    /// number than the one before, or than `stable` for the first (`BadProof`); that it lies in
    /// the window above `stable` (`OutsideWindow`); and that it is a prepare certificate.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    fn verify_view_change(&self, signed: &Signed<ViewChange>) -> Result<(), Error> {
        self.verify_replica(signed)?;
        let change = &signed.body;
        if change.stable != Quorum::default() {
            self.verify_quorum(&change.stable)?;
        }
        let mut previous = change.stable.body.sequence;
        for certificate in &change.prepared {
            let vote = &certificate.votes.body;
            if vote.view >= change.view || vote.sequence <= previous {
                return Err(Error::BadProof);
            }
            self.check_window(change.stable.body.sequence, vote.sequence)?;
            self.verify_certificate(certificate, Phase::Prepare)?;
            previous = vote.sequence;
        }
        Ok(())
    }

    /// Checks that the signer is the view's primary (`WrongSigner`), its signature, and that there
    /// are at least a quorum of view changes (`BadProof`).
    ///
    /// Then, for each view change in turn: that it is for this view and from a higher id than the
    /// one before (`BadProof`), and that it is valid.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    fn verify_new_view(&self, signed: &Signed<NewView>) -> Result<(), Error> {
        let NewView { view, view_changes } = &signed.body;
        if signed.signer != self.primary(*view) {
            return Err(Error::WrongSigner);
        }
        self.verify_replica(signed)?;
        if view_changes.len() < self.quorum() {
            return Err(Error::BadProof);
        }
        let mut previous = None;
        for change in view_changes {
            if change.body.view != *view || Some(change.signer) <= previous {
                return Err(Error::BadProof);
            }
            self.verify_view_change(change)?;
            previous = Some(change.signer);
        }
        Ok(())
    }
}

#[cfg(all(feature = "variant_a", not(any(doc, feature = "reference"))))]
#[doc(hidden)]
#[path = "variant_a/proof.rs"]
mod variant_a;

#[cfg(all(feature = "variant_b", not(any(doc, feature = "reference"))))]
#[doc(hidden)]
#[path = "variant_b/proof.rs"]
mod variant_b;

#[cfg(all(feature = "variant_c", not(any(doc, feature = "reference"))))]
#[doc(hidden)]
#[path = "variant_c/proof.rs"]
mod variant_c;
