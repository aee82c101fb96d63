//! SHA-256 digests and Ed25519 signatures.

use crate::{Error, NodeId, Record, Wire};
use ed25519_compact as ed25519;
use std::collections::BTreeMap;

pub type Digest = [u8; 32];
pub type PublicKey = [u8; 32];
pub type Signature = [u8; 64];

/// A value with one node's signature, which anybody can check.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signed<T> {
    pub signer: NodeId,
    pub body: T,
    pub signature: Signature,
}

/// A value with the signatures of several replicas.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Quorum<T> {
    pub body: T,
    pub signatures: BTreeMap<NodeId, Signature>,
}

/// A node's id and keys. Its `Debug` output shows the secret key.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Identity {
    pub id: NodeId,
    keys: ed25519::KeyPair,
}

impl Identity {
    /// Derives the key pair from the secret `seed`. A seed of all zeros is `Malformed`.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    pub fn new(id: NodeId, seed: [u8; 32]) -> Result<Self, Error> {
        if seed == [0; 32] {
            return Err(Error::Malformed);
        }
        let keys = ed25519::KeyPair::from_seed(ed25519::Seed::new(seed));
        Ok(Self { id, keys })
    }

    /// The key that checks this node's signatures.
    pub fn public_key(&self) -> PublicKey {
        *self.keys.pk
    }

    /// Signs the `statement` of `body`. No noise is added, so the result is always the same.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    pub fn sign<T: Record>(&self, body: T) -> Signed<T> {
        let signature = self.keys.sk.sign(statement(&body), None);
        Signed {
            signer: self.id,
            body,
            signature: *signature,
        }
    }
}

impl<T: Clone + PartialEq> Quorum<T> {
    /// `body` with the signatures of all `votes` whose body equals it, or `None` if those come
    /// from fewer than `size` signers. Of two from one signer, the later is kept.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    pub(crate) fn gather(body: &T, votes: &[&Signed<T>], size: usize) -> Option<Self> {
        let mut signatures = BTreeMap::new();
        for vote in votes {
            if vote.body == *body {
                signatures.insert(vote.signer, vote.signature);
            }
        }
        if signatures.len() < size {
            return None;
        }
        let body = body.clone();
        Some(Self { body, signatures })
    }
}

/// The SHA-256 of the encoding of `value`.
#[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
#[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
pub fn digest(value: &impl Wire) -> Digest {
    let mut bytes = Vec::new();
    value.encode(&mut bytes);
    <sha2::Sha256 as sha2::Digest>::digest(&bytes).into()
}
#[cfg(all(feature = "variant_a", not(any(doc, feature = "reference"))))]
#[allow(unused_imports)]
pub use self::variant_a::digest;
#[cfg(all(feature = "variant_b", not(any(doc, feature = "reference"))))]
#[allow(unused_imports)]
pub use self::variant_b::digest;

/// Checks that the owner of `key` signed the `statement` of `body`. Any failure is `BadSignature`.
pub(crate) fn verify<T: Record>(key: &PublicKey, body: &T, proof: &Signature) -> Result<(), Error> {
    let key = ed25519::PublicKey::new(*key);
    let signature = ed25519::Signature::new(*proof);
    key.verify(statement(body), &signature)
        .map_err(|_| Error::BadSignature)
}

/// The bytes that a signature covers: the type's `NAME`, a zero byte, and the digest of `body`.
#[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
#[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
#[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
fn statement<T: Record>(body: &T) -> Vec<u8> {
    let mut bytes = T::NAME.as_bytes().to_vec();
    bytes.push(0);
    bytes.extend_from_slice(&digest(body));
    bytes
}
#[cfg(all(feature = "variant_a", not(any(doc, feature = "reference"))))]
#[allow(unused_imports)]
use self::variant_a::statement;
#[cfg(all(feature = "variant_b", not(any(doc, feature = "reference"))))]
#[allow(unused_imports)]
use self::variant_b::statement;
#[cfg(all(feature = "variant_c", not(any(doc, feature = "reference"))))]
#[allow(unused_imports)]
use self::variant_c::statement;

#[cfg(all(feature = "variant_a", not(any(doc, feature = "reference"))))]
#[doc(hidden)]
#[path = "variant_a/crypto.rs"]
mod variant_a;

#[cfg(all(feature = "variant_b", not(any(doc, feature = "reference"))))]
#[doc(hidden)]
#[path = "variant_b/crypto.rs"]
mod variant_b;

#[cfg(all(feature = "variant_c", not(any(doc, feature = "reference"))))]
#[doc(hidden)]
#[path = "variant_c/crypto.rs"]
mod variant_c;
