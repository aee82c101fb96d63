//! The members of a cluster, and the numbers that follow from them.

use crate::{Error, NodeId, PublicKey, Record, Sequence, Signed, View, crypto};

/// What all members of a cluster agree on beforehand.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Config {
    /// The key of each node, by id.
    pub(crate) keys: Vec<PublicKey>,
    pub(crate) replicas: u64,
    /// A checkpoint is taken at each multiple of this sequence number.
    pub(crate) interval: u64,
}

impl Config {
    /// A cluster in which the first `replicas` of `keys` belong to replicas and the rest to
    /// clients, with a checkpoint every `interval` sequence numbers.
    ///
    /// `Malformed` if there are fewer than four replicas, fewer keys than replicas, two equal
    /// keys, or an interval outside `1..=1024`.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    pub fn new(keys: Vec<PublicKey>, replicas: u64, interval: u64) -> Result<Self, Error> {
        if replicas < 4 || replicas > keys.len() as u64 || !(1..=1024).contains(&interval) {
            return Err(Error::Malformed);
        }
        for (at, key) in keys.iter().enumerate() {
            if keys[..at].contains(key) {
                return Err(Error::Malformed);
            }
        }
        Ok(Self {
            keys,
            replicas,
            interval,
        })
    }

    /// How many faulty replicas are tolerated: the largest `f` with `3f + 1 <= replicas`.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    pub fn faults(&self) -> usize {
        (self.replicas.saturating_sub(1) / 3) as usize
    }

    /// The least number of replicas such that any two sets of that size share `f + 1` members.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    pub fn quorum(&self) -> usize {
        (self.replicas as usize + self.faults()) / 2 + 1
    }

    /// The replica that leads `view`.
    pub fn primary(&self, view: View) -> NodeId {
        view % self.replicas
    }

    /// Checks that `sequence` is above the low watermark `stable`, by at most two intervals.
    /// Otherwise it is `OutsideWindow`.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    pub(crate) fn check_window(&self, stable: Sequence, sequence: Sequence) -> Result<(), Error> {
        if sequence <= stable || sequence - stable > 2 * self.interval {
            return Err(Error::OutsideWindow);
        }
        Ok(())
    }

    /// The key of replica `id`. Any other id is `WrongSigner`.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    pub(crate) fn replica_key(&self, id: NodeId) -> Result<&PublicKey, Error> {
        if id >= self.replicas {
            return Err(Error::WrongSigner);
        }
        self.keys.get(id as usize).ok_or(Error::WrongSigner)
    }

    /// Checks that the signer is a replica (`WrongSigner`), then its signature (`BadSignature`).
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    pub(crate) fn verify_replica<T: Record>(&self, signed: &Signed<T>) -> Result<(), Error> {
        let key = self.replica_key(signed.signer)?;
        crypto::verify(key, &signed.body, &signed.signature)
    }
}

#[cfg(all(feature = "variant_a", not(any(doc, feature = "reference"))))]
#[doc(hidden)]
#[path = "variant_a/config.rs"]
mod variant_a;

#[cfg(all(feature = "variant_b", not(any(doc, feature = "reference"))))]
#[doc(hidden)]
#[path = "variant_b/config.rs"]
mod variant_b;

#[cfg(all(feature = "variant_c", not(any(doc, feature = "reference"))))]
#[doc(hidden)]
#[path = "variant_c/config.rs"]
mod variant_c;
