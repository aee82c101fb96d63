//! What a replica knows about one sequence number.

use crate::{Certificate, Error, NodeId, Phase, Proposal, Quorum, Signed, Vote, digest};
use std::collections::BTreeMap;

/// The messages and certificates for one sequence number.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Slot {
    /// The proposal accepted in the current view.
    pub(crate) proposal: Option<Proposal>,
    /// Each replica's latest vote in each phase. Votes may arrive before their view has begun.
    pub(crate) votes: BTreeMap<(NodeId, Phase), Signed<Vote>>,
    /// The certificate from the latest view in which this replica prepared.
    pub(crate) prepared: Option<Certificate>,
    pub(crate) committed: Option<Certificate>,
}

impl Proposal {
    /// The vote for this proposal in `phase`.
    pub fn vote(&self, phase: Phase) -> Vote {
        Vote {
            phase,
            view: self.view,
            sequence: self.sequence,
            digest: digest(&self.request),
        }
    }
}

impl Slot {
    /// Stores `vote` under its signer and phase, unless one of the same or a later view is there.
    /// Then it is an `Equivocation` if the views are equal and the digests differ, or else `Stale`.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    pub(crate) fn record(&mut self, vote: Signed<Vote>) -> Result<(), Error> {
        let key = (vote.signer, vote.body.phase);
        if let Some(held) = self.votes.get(&key) {
            if held.body.view == vote.body.view && held.body.digest != vote.body.digest {
                return Err(Error::Equivocation);
            }
            if held.body.view >= vote.body.view {
                return Err(Error::Stale);
            }
        }
        self.votes.insert(key, vote);
        Ok(())
    }

    /// The proposal's request with all votes for it in `phase`. `None` without a proposal, or with
    /// fewer than `quorum` such votes.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    pub(crate) fn certificate(&self, phase: Phase, quorum: usize) -> Option<Certificate> {
        let proposal = self.proposal.as_ref()?;
        let held: Vec<_> = self.votes.values().collect();
        let votes = Quorum::gather(&proposal.vote(phase), &held, quorum)?;
        let request = proposal.request.clone();
        Some(Certificate { votes, request })
    }

    /// If the proposal has a prepare certificate and `prepared` is not already of the same view,
    /// stores it there and returns the commit vote to cast. Otherwise changes nothing.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    pub(crate) fn prepare(&mut self, quorum: usize) -> Option<Vote> {
        let certificate = self.certificate(Phase::Prepare, quorum)?;
        let vote = certificate.votes.body;
        if let Some(held) = &self.prepared
            && held.votes.body.view == vote.view
        {
            return None;
        }
        self.prepared = Some(certificate);
        let phase = Phase::Commit;
        Some(Vote { phase, ..vote })
    }
}

#[cfg(all(feature = "variant_a", not(any(doc, feature = "reference"))))]
#[doc(hidden)]
#[path = "variant_a/slot.rs"]
mod variant_a;

#[cfg(all(feature = "variant_b", not(any(doc, feature = "reference"))))]
#[doc(hidden)]
#[path = "variant_b/slot.rs"]
mod variant_b;

#[cfg(all(feature = "variant_c", not(any(doc, feature = "reference"))))]
#[doc(hidden)]
#[path = "variant_c/slot.rs"]
mod variant_c;
