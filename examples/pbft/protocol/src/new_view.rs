//! Beginning a view, with everything that may have committed before it.

use crate::*;

impl Replica {
    /// On a primary that is not active and holds a quorum of view changes for exactly its view,
    /// signs a `NewView` with all of those in order of signer, broadcasts it, and enters the view.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    pub(crate) fn try_open_view(&mut self) {
        if self.active || !self.is_primary() {
            return;
        }
        let view = self.view;
        let held = self.view_changes.values();
        let view_changes: Vec<_> = held.filter(|it| it.body.view == view).cloned().collect();
        if view_changes.len() < self.config.quorum() {
            return;
        }
        let signed = self.identity.sign(NewView { view, view_changes });
        self.broadcast(Message::NewView(signed.clone()));
        self.enter_view(signed);
    }

    /// Enters the view that `signed` opens, unless it is below `next_view` (`WrongView`).
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    pub(crate) fn on_new_view(&mut self, signed: Signed<NewView>) -> Result<(), Error> {
        if signed.body.view < self.next_view() {
            return Err(Error::WrongView);
        }
        self.enter_view(signed);
        Ok(())
    }

    /// Becomes active in the view that `signed` opens, and keeps the message as `new_view`.
    ///
    /// Drops the view changes up to and including that view, sets the age of every pending request
    /// to 0, and clears every slot's proposal. Then stabilises the view's `checkpoint`, and accepts
    /// in order those of its `proposals` that lie above the stable checkpoint.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    fn enter_view(&mut self, signed: Signed<NewView>) {
        let view = signed.body.view;
        self.view = view;
        self.active = true;
        self.view_changes.retain(|_, it| it.body.view > view);
        for pending in self.pending.values_mut() {
            pending.age = 0;
        }
        for slot in self.log.values_mut() {
            slot.proposal = None;
        }
        self.stabilise(signed.body.checkpoint());
        for proposal in signed.body.proposals() {
            if proposal.sequence > self.stable.body.sequence {
                self.accept(proposal);
            }
        }
        self.new_view = Some(signed);
    }
}

impl NewView {
    /// The stable checkpoint with the highest sequence number among the view changes, and the first
    /// of equals. The default value if none is above 0.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    fn checkpoint(&self) -> Quorum<Checkpoint> {
        let mut latest = &Quorum::<Checkpoint>::default();
        for change in &self.view_changes {
            if change.body.stable.body.sequence > latest.body.sequence {
                latest = &change.body.stable;
            }
        }
        latest.clone()
    }

    /// A proposal of this view for each sequence number above the `checkpoint`, in ascending order
    /// up to the highest that any certificate has. Its request is that of the number's
    /// `latest_certificate`, or `None` if it has no certificate.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    fn proposals(&self) -> Vec<Proposal> {
        let low = self.checkpoint().body.sequence;
        let certificates = self.view_changes.iter().flat_map(|it| &it.body.prepared);
        let high = certificates.map(|it| it.votes.body.sequence).max();
        let mut proposals = Vec::new();
        for sequence in low + 1..=high.unwrap_or(low) {
            let certificate = self.latest_certificate(sequence);
            proposals.push(Proposal {
                view: self.view,
                sequence,
                request: certificate.and_then(|it| it.request.clone()),
            });
        }
        proposals
    }

    /// The certificate for `sequence` with the highest view among the view changes, and the first
    /// of equals. If a request has committed at that number, this one holds it.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    fn latest_certificate(&self, sequence: Sequence) -> Option<&Certificate> {
        let mut latest: Option<&Certificate> = None;
        for change in &self.view_changes {
            for certificate in &change.body.prepared {
                let vote = &certificate.votes.body;
                let later = latest.is_none_or(|held| vote.view > held.votes.body.view);
                if vote.sequence == sequence && later {
                    latest = Some(certificate);
                }
            }
        }
        latest
    }
}

#[cfg(all(feature = "variant_a", not(any(doc, feature = "reference"))))]
#[doc(hidden)]
#[path = "variant_a/new_view.rs"]
mod variant_a;

#[cfg(all(feature = "variant_b", not(any(doc, feature = "reference"))))]
#[doc(hidden)]
#[path = "variant_b/new_view.rs"]
mod variant_b;

#[cfg(all(feature = "variant_c", not(any(doc, feature = "reference"))))]
#[doc(hidden)]
#[path = "variant_c/new_view.rs"]
mod variant_c;
