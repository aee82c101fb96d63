//! Checkpoints, which move the watermarks and let the log be discarded.

use crate::{Checkpoint, Error, Message, Quorum, Replica, Sequence, Signed, digest};

impl Replica {
    /// Keeps a snapshot of the state. Signs its checkpoint, stores that among the others and
    /// broadcasts it. Then tries to make it stable.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    pub(crate) fn take_checkpoint(&mut self) {
        let sequence = self.state.executed;
        let digest = digest(&self.state);
        let signed = self.identity.sign(Checkpoint { sequence, digest });
        self.snapshots.insert(sequence, self.state.clone());
        let key = (sequence, signed.signer);
        self.checkpoints.insert(key, signed.clone());
        self.broadcast(Message::Checkpoint(signed));
        self.try_stabilise(sequence);
    }

    /// Stores another replica's checkpoint, and tries to make its sequence number stable.
    ///
    /// Refuses, in this order: one outside the window, one that is no multiple of the interval
    /// (`Malformed`), and a second from the signer (`Stale` if of equal body, else `Equivocation`).
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    pub(crate) fn on_checkpoint(&mut self, signed: Signed<Checkpoint>) -> Result<(), Error> {
        let (stable, sequence) = (self.stable.body.sequence, signed.body.sequence);
        self.config.check_window(stable, sequence)?;
        if !sequence.is_multiple_of(self.config.interval) {
            return Err(Error::Malformed);
        }
        let key = (sequence, signed.signer);
        match self.checkpoints.get(&key) {
            Some(held) if held.body == signed.body => return Err(Error::Stale),
            Some(_) => return Err(Error::Equivocation),
            None => self.checkpoints.insert(key, signed),
        };
        self.try_stabilise(sequence);
        Ok(())
    }

    /// Makes `stable` the stable checkpoint if it is later than the present one. Then the slots and
    /// checkpoint messages up to and including it are dropped, and the snapshots before it.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    pub(crate) fn stabilise(&mut self, stable: Quorum<Checkpoint>) {
        let low = stable.body.sequence;
        if low <= self.stable.body.sequence {
            return;
        }
        self.stable = stable;
        self.log.retain(|&sequence, _| sequence > low);
        self.checkpoints.retain(|&(sequence, _), _| sequence > low);
        self.snapshots.retain(|&sequence, _| sequence >= low);
    }

    /// Stabilises this replica's own checkpoint at `sequence`, with all signatures for it, if it
    /// has one and they make a quorum. Waiting for its own spares a slow replica a snapshot.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    fn try_stabilise(&mut self, sequence: Sequence) {
        let Some(own) = self.checkpoints.get(&(sequence, self.identity.id)) else {
            return;
        };
        let held: Vec<_> = self.checkpoints.values().collect();
        if let Some(stable) = Quorum::gather(&own.body, &held, self.config.quorum()) {
            self.stabilise(stable);
        }
    }
}

#[cfg(all(feature = "variant_a", not(any(doc, feature = "reference"))))]
#[doc(hidden)]
#[path = "variant_a/checkpoint.rs"]
mod variant_a;

#[cfg(all(feature = "variant_b", not(any(doc, feature = "reference"))))]
#[doc(hidden)]
#[path = "variant_b/checkpoint.rs"]
mod variant_b;

#[cfg(all(feature = "variant_c", not(any(doc, feature = "reference"))))]
#[doc(hidden)]
#[path = "variant_c/checkpoint.rs"]
mod variant_c;
