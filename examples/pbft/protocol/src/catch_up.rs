//! Recovery from lost messages: each replica says how far it is, and the others send what it lacks.

use crate::*;

impl Replica {
    /// This replica's `next_view`, and the sequence numbers that are stable and executed here.
    pub fn status(&self) -> Status {
        Status {
            next_view: self.next_view(),
            stable: self.stable.body.sequence,
            executed: self.state.executed,
        }
    }

    /// Sends `peer` the `missing_view`, `missing_checkpoints` and `missing_slots`, in that order.
    /// Sends nothing if `peer` is this replica, whose own status anybody can replay.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    pub(crate) fn on_status(&mut self, peer: NodeId, status: Status) {
        if peer == self.identity.id {
            return;
        }
        let mut messages = Vec::from_iter(self.missing_view(status));
        messages.extend(self.missing_checkpoints(status));
        messages.extend(self.missing_slots(status));
        for message in messages {
            self.outbox.push((peer, message));
        }
    }

    /// Stores a commit certificate of any view in its slot, which is created if need be.
    /// Refuses one outside the window, and then one whose slot already has one (`Stale`).
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    pub(crate) fn on_committed(&mut self, certificate: Certificate) -> Result<(), Error> {
        let (stable, sequence) = (self.stable.body.sequence, certificate.votes.body.sequence);
        self.config.check_window(stable, sequence)?;
        let slot = self.log.entry(sequence).or_default();
        if slot.committed.is_some() {
            return Err(Error::Stale);
        }
        slot.committed = Some(certificate);
        Ok(())
    }

    /// Takes over `state` if it has executed more than this replica, keeps it as the snapshot for
    /// the checkpoint, and stabilises that.
    ///
    /// `Stale` if the checkpoint is before the stable one, or is that one and has its snapshot.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    pub(crate) fn on_snapshot(
        &mut self,
        stable: Quorum<Checkpoint>,
        state: State,
    ) -> Result<(), Error> {
        let (low, sequence) = (self.stable.body.sequence, stable.body.sequence);
        if sequence < low || (sequence == low && self.snapshots.contains_key(&low)) {
            return Err(Error::Stale);
        }
        if state.executed > self.state.executed {
            self.state = state.clone();
        }
        self.snapshots.insert(sequence, state);
        self.stabilise(stable);
        Ok(())
    }

    /// Nothing if this replica's view is below the peer's `next_view`. Otherwise the stored
    /// `new_view` if active, and this replica's own stored view change if not.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    fn missing_view(&self, peer: Status) -> Option<Message> {
        if self.view < peer.next_view {
            return None;
        }
        if self.active {
            self.new_view.clone().map(Message::NewView)
        } else {
            let own = self.view_changes.get(&self.identity.id)?;
            Some(Message::ViewChange(own.clone()))
        }
    }

    /// First the snapshot at the stable checkpoint, if it is held and the peer's `stable` or
    /// `executed` is below it. Then this replica's own checkpoint messages above the peer's
    /// `stable`, in ascending order.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    fn missing_checkpoints(&self, peer: Status) -> Vec<Message> {
        let mut messages = Vec::new();
        let low = self.stable.body.sequence;
        if peer.stable.min(peer.executed) < low
            && let Some(state) = self.snapshots.get(&low)
        {
            messages.push(Message::Snapshot(self.stable.clone(), state.clone()));
        }
        for (&(sequence, signer), checkpoint) in &self.checkpoints {
            if signer == self.identity.id && sequence > peer.stable {
                messages.push(Message::Checkpoint(checkpoint.clone()));
            }
        }
        messages
    }

    /// For each slot above the peer's `executed`, in ascending order: its commit certificate if it
    /// has one. Otherwise, if it has a proposal: that proposal, signed, if this is the primary,
    /// followed by this replica's own stored prepare and commit votes, whatever their view.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    fn missing_slots(&self, peer: Status) -> Vec<Message> {
        let mut messages = Vec::new();
        for (_, slot) in self.log.iter().filter(|(at, _)| **at > peer.executed) {
            if let Some(certificate) = &slot.committed {
                messages.push(Message::Committed(certificate.clone()));
            } else if let Some(proposal) = &slot.proposal {
                if self.is_primary() {
                    messages.push(Message::PrePrepare(self.identity.sign(proposal.clone())));
                }
                for phase in [Phase::Prepare, Phase::Commit] {
                    let own = slot.votes.get(&(self.identity.id, phase));
                    messages.extend(own.cloned().map(Message::Vote));
                }
            }
        }
        messages
    }
}

#[cfg(all(feature = "variant_a", not(any(doc, feature = "reference"))))]
#[doc(hidden)]
#[path = "variant_a/catch_up.rs"]
mod variant_a;

#[cfg(all(feature = "variant_b", not(any(doc, feature = "reference"))))]
#[doc(hidden)]
#[path = "variant_b/catch_up.rs"]
mod variant_b;

#[cfg(all(feature = "variant_c", not(any(doc, feature = "reference"))))]
#[doc(hidden)]
#[path = "variant_c/catch_up.rs"]
mod variant_c;
