// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[allow(unused_imports, clippy::wildcard_imports)]
use super::*;

impl Identity {
    pub fn new(id: NodeId, seed: [u8; 32]) -> Result<Self, Error> {
        let usable = seed.iter().any(|&byte| byte != 0);
        match usable.then(|| ed25519::Seed::new(seed)) {
            Some(secret) => Ok(Self {
                keys: ed25519::KeyPair::from_seed(secret),
                id,
            }),
            None => Err(Error::Malformed),
        }
    }

    pub fn sign<T: Record>(&self, body: T) -> Signed<T> {
        let Self { id, keys } = self;
        let mut signed = Signed {
            signature: [0; 64],
            body,
            signer: *id,
        };
        let covered = statement(&signed.body);
        signed.signature = *keys.sk.sign(covered.as_slice(), None);
        signed
    }
}

impl<T: Clone + PartialEq> Quorum<T> {
    pub(crate) fn gather(body: &T, votes: &[&Signed<T>], size: usize) -> Option<Self> {
        use std::collections::BTreeSet;

        let mut matching = votes.to_vec();
        matching.retain(|signed| signed.body.eq(body));
        let signers: BTreeSet<NodeId> = matching.iter().map(|signed| signed.signer).collect();
        if size > signers.len() {
            return None;
        }
        let mut quorum = Self {
            signatures: BTreeMap::default(),
            body: T::clone(body),
        };
        let pairs = matching
            .into_iter()
            .map(|signed| (signed.signer, signed.signature));
        quorum.signatures.extend(pairs);
        Some(quorum)
    }
}

pub fn digest(value: &impl Wire) -> Digest {
    use sha2::Digest as _;

    let mut hasher = sha2::Sha256::new();
    let mut encoding = Vec::new();
    value.encode(&mut encoding);
    hasher.update(encoding);
    hasher.finalize().into()
}

pub(crate) fn verify<T: Record>(key: &PublicKey, body: &T, proof: &Signature) -> Result<(), Error> {
    let covered = statement(body);
    let checked = ed25519::Signature::from_slice(proof).and_then(|signature| {
        ed25519::PublicKey::from_slice(key)?.verify(covered.as_slice(), &signature)
    });
    checked.or(Err(Error::BadSignature))
}

pub(super) fn statement<T: Record>(body: &T) -> Vec<u8> {
    T::NAME.bytes().chain([0]).chain(digest(body)).collect()
}
