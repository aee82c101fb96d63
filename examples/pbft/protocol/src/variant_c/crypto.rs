// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[allow(unused_imports, clippy::wildcard_imports)]
use super::*;

#[cfg(not(clippy))]
#[allow(dead_code)]
mod diversify_guard {
    const SOURCE: &[u8] = include_bytes!("../crypto.rs");
    include!("diversify-guard.rs");
}

//: `crypto::Identity::new`
impl Identity {
    pub fn new(id: NodeId, seed: [u8; 32]) -> Result<Self, Error> {
        // The library refuses exactly the seed of all zeros.
        let secret = ed25519::Seed::new(seed);
        match ed25519::KeyPair::try_from_seed(secret) {
            Ok(keys) => Ok(Self { id, keys }),
            Err(_) => Err(Error::Malformed),
        }
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(12677742253541853245, "crypto::Identity::new");

//: `crypto::Identity::public_key`

//: `crypto::Identity::sign`
impl Identity {
    pub fn sign<T: Record>(&self, body: T) -> Signed<T> {
        let Self {
            id: signer,
            keys: ed25519::KeyPair { ref sk, .. },
        } = *self;
        let proof = ed25519::SecretKey::sign(sk, &statement(&body)[..], None);
        let signature = std::array::from_fn(|at| proof[at]);
        Signed {
            signature,
            body,
            signer,
        }
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(4234758717129015127, "crypto::Identity::sign");

//: `crypto::Quorum::gather`
impl<T: Clone + PartialEq> Quorum<T> {
    pub(crate) fn gather(body: &T, votes: &[&Signed<T>], size: usize) -> Option<Self> {
        let endorsements = votes
            .iter()
            .filter_map(|it| body.eq(&it.body).then_some((it.signer, it.signature)));
        // Extending replaces a signer's earlier signature with the later one.
        let mut signatures = BTreeMap::default();
        signatures.extend(endorsements);
        let surplus = signatures.len().checked_sub(size);
        surplus.map(|_| Self {
            signatures,
            body: T::clone(body),
        })
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(498917510726966773, "crypto::Quorum::gather");

//: `crypto::digest`

//: `crypto::verify`

//: `crypto::statement`
pub(super) fn statement<T: Record>(body: &T) -> Vec<u8> {
    T::NAME
        .bytes()
        .chain(std::iter::once(0))
        .chain(digest(body))
        .collect()
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(9757435097300268779, "crypto::statement");
