//! The three phases: pre-prepare, prepare and commit.
//!
//! The primary casts a prepare vote like every backup. So both kinds of certificate are a quorum of
//! equal votes, and neither has to include the pre-prepare.

use crate::{Error, Message, Phase, Proposal, Replica, Sequence, Signed, Vote};

impl Replica {
    /// Accepts the primary's proposal.
    ///
    /// Refuses, in this order: any while not active or for another view (`WrongView`), one outside
    /// the window, and one for a slot that has a proposal (`Stale` if equal, else `Equivocation`).
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    pub(crate) fn on_pre_prepare(&mut self, proposal: Proposal) -> Result<(), Error> {
        if !self.active || proposal.view != self.view {
            return Err(Error::WrongView);
        }
        let stable = self.stable.body.sequence;
        self.config.check_window(stable, proposal.sequence)?;
        let slot = self.log.get(&proposal.sequence);
        match slot.and_then(|slot| slot.proposal.as_ref()) {
            Some(held) if *held == proposal => Err(Error::Stale),
            Some(_) => Err(Error::Equivocation),
            None => {
                self.accept(proposal);
                Ok(())
            }
        }
    }

    /// Records a vote in its slot, which is created if need be, and advances that slot.
    ///
    /// Refuses, in this order: one of an earlier view (`WrongView`), one outside the window, and
    /// one that the slot refuses.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    pub(crate) fn on_vote(&mut self, vote: Signed<Vote>) -> Result<(), Error> {
        let Vote { view, sequence, .. } = vote.body;
        if view < self.view {
            return Err(Error::WrongView);
        }
        let stable = self.stable.body.sequence;
        self.config.check_window(stable, sequence)?;
        self.log.entry(sequence).or_default().record(vote)?;
        self.advance(sequence);
        Ok(())
    }

    /// Puts `proposal` in its slot, which is created if need be, casts the prepare vote for it, and
    /// advances the slot.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    pub(crate) fn accept(&mut self, proposal: Proposal) {
        let vote = proposal.vote(Phase::Prepare);
        let slot = self.log.entry(proposal.sequence).or_default();
        slot.proposal = Some(proposal);
        self.cast(vote);
        self.advance(vote.sequence);
    }

    /// Casts the commit vote if the slot has just become prepared. Then stores its commit
    /// certificate, if there is one and none is stored yet. Does nothing without such a slot.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    fn advance(&mut self, sequence: Sequence) {
        let quorum = self.config.quorum();
        let slot = self.log.get_mut(&sequence);
        if let Some(commit) = slot.and_then(|slot| slot.prepare(quorum)) {
            self.cast(commit);
        }
        if let Some(slot) = self.log.get_mut(&sequence)
            && slot.committed.is_none()
        {
            slot.committed = slot.certificate(Phase::Commit, quorum);
        }
    }

    /// Signs `vote` and records it in its slot, which is created if need be. Broadcasts it unless
    /// the slot refuses it.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    fn cast(&mut self, vote: Vote) {
        let signed = self.identity.sign(vote);
        let slot = self.log.entry(vote.sequence).or_default();
        if slot.record(signed.clone()).is_ok() {
            self.broadcast(Message::Vote(signed));
        }
    }
}

#[cfg(all(feature = "variant_a", not(any(doc, feature = "reference"))))]
#[doc(hidden)]
#[path = "variant_a/ordering.rs"]
mod variant_a;

#[cfg(all(feature = "variant_b", not(any(doc, feature = "reference"))))]
#[doc(hidden)]
#[path = "variant_b/ordering.rs"]
mod variant_b;

#[cfg(all(feature = "variant_c", not(any(doc, feature = "reference"))))]
#[doc(hidden)]
#[path = "variant_c/ordering.rs"]
mod variant_c;
