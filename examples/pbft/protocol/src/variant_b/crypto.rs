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
        seed.iter()
            .any(|&byte| byte != 0)
            .then(|| ed25519::KeyPair::from_seed(ed25519::Seed::new(seed)))
            .map(|keys| Self { id, keys })
            .ok_or(Error::Malformed)
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(12677742253541853245, "crypto::Identity::new");

//: `crypto::Identity::public_key`

//: `crypto::Identity::sign`
impl Identity {
    pub fn sign<T: Record>(&self, body: T) -> Signed<T> {
        let Self { id, keys } = self;
        let covered = statement(&body);
        let mut signed = Signed {
            signer: *id,
            body,
            signature: [0; ed25519::Signature::BYTES],
        };
        let proof = keys.sk.sign(covered.as_slice(), None);
        signed.signature.copy_from_slice(&proof[..]);
        signed
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(4234758717129015127, "crypto::Identity::sign");

//: `crypto::Quorum::gather`
impl<T: Clone + PartialEq> Quorum<T> {
    pub(crate) fn gather(body: &T, votes: &[&Signed<T>], size: usize) -> Option<Self> {
        let mut quorum = Self {
            body: body.clone(),
            signatures: BTreeMap::new(),
        };
        // Walking backwards, the first signature met from each signer is its latest.
        for vote in votes.iter().rev().filter(|it| it.body == *body) {
            quorum
                .signatures
                .entry(vote.signer)
                .or_insert(vote.signature);
        }
        (quorum.signatures.len() >= size).then_some(quorum)
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(498917510726966773, "crypto::Quorum::gather");

//: `crypto::digest`
pub fn digest(value: &impl Wire) -> Digest {
    use sha2::{Digest as _, Sha256};

    let mut encoding = Vec::default();
    Wire::encode(value, &mut encoding);
    let mut hash = Digest::default();
    Sha256::new_with_prefix(encoding.as_slice()).finalize_into((&mut hash).into());
    hash
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(14918705782712391541, "crypto::digest");

//: `crypto::verify`

//: `crypto::statement`
pub(super) fn statement<T: Record>(body: &T) -> Vec<u8> {
    let hash = digest(body);
    [T::NAME.as_bytes(), hash.as_slice()].join(&0u8)
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(9757435097300268779, "crypto::statement");
