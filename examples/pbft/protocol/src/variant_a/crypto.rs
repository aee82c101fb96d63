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
        Some(seed)
            .filter(|bytes| bytes.iter().any(|&byte| byte != 0))
            .map(ed25519::Seed::new)
            .map(ed25519::KeyPair::from_seed)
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
        let mut signed = Signed {
            signature: [0; ed25519::Signature::BYTES],
            signer: self.id,
            body,
        };
        let covered = statement(&signed.body);
        let proof = self.keys.sk.sign(covered.as_slice(), None);
        signed.signature.copy_from_slice(proof.as_slice());
        signed
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(4234758717129015127, "crypto::Identity::sign");

//: `crypto::Quorum::gather`
impl<T: Clone + PartialEq> Quorum<T> {
    pub(crate) fn gather(body: &T, votes: &[&Signed<T>], size: usize) -> Option<Self> {
        // Going backwards, the first vote met from a signer is its latest.
        let signatures = votes.iter().filter(|vote| vote.body == *body).rfold(
            BTreeMap::new(),
            |mut found, vote| {
                found.entry(vote.signer).or_insert(vote.signature);
                found
            },
        );
        (signatures.len() >= size).then(|| Self {
            body: body.clone(),
            signatures,
        })
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(498917510726966773, "crypto::Quorum::gather");

//: `crypto::digest`
pub fn digest(value: &impl Wire) -> Digest {
    use sha2::Digest as _;

    let mut hasher = sha2::Sha256::new();
    let mut encoding = Vec::new();
    value.encode(&mut encoding);
    hasher.update(encoding);
    hasher.finalize().into()
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(14918705782712391541, "crypto::digest");

//: `crypto::verify`

//: `crypto::statement`
pub(super) fn statement<T: Record>(body: &T) -> Vec<u8> {
    let hash = digest(body);
    let parts: [&[u8]; 3] = [T::NAME.as_bytes(), &[0], &hash];
    parts.concat()
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(9757435097300268779, "crypto::statement");
