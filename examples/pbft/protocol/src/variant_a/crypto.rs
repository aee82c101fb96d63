// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[allow(unused_imports, clippy::wildcard_imports)]
use super::*;

impl Identity {
    pub fn new(id: NodeId, seed: [u8; 32]) -> Result<Self, Error> {
        seed.iter()
            .any(|&byte| byte != 0)
            .then(|| ed25519::Seed::new(seed))
            .map(ed25519::KeyPair::from_seed)
            .map(|keys| Self { id, keys })
            .ok_or(Error::Malformed)
    }

    pub fn sign<T: Record>(&self, body: T) -> Signed<T> {
        let Self { id, keys } = self;
        let covered = statement(&body);
        let mut signature = [0; 64];
        signature.copy_from_slice(keys.sk.sign(covered.as_slice(), None).as_slice());
        Signed {
            signature,
            body,
            signer: *id,
        }
    }
}

impl<T: Clone + PartialEq> Quorum<T> {
    pub(crate) fn gather(body: &T, votes: &[&Signed<T>], size: usize) -> Option<Self> {
        let mut signatures = BTreeMap::new();
        for agreeing in votes.iter().rev().filter(|it| it.body == *body) {
            signatures
                .entry(agreeing.signer)
                .or_insert(agreeing.signature);
        }
        (signatures.len() >= size).then(|| Self {
            signatures,
            body: body.clone(),
        })
    }
}

pub fn digest(value: &impl Wire) -> Digest {
    use sha2::{Digest as _, Sha256};

    const BLOCK_BYTES: usize = 64;
    let mut encoding = Vec::new();
    value.encode(&mut encoding);
    encoding
        .chunks(BLOCK_BYTES)
        .fold(Sha256::new(), |hasher, block| hasher.chain_update(block))
        .finalize()
        .into()
}

pub(crate) fn verify<T: Record>(key: &PublicKey, body: &T, proof: &Signature) -> Result<(), Error> {
    let covered = statement(body);
    let claimed = ed25519::Signature::new(*proof);
    match ed25519::PublicKey::new(*key).verify(covered.as_slice(), &claimed) {
        Err(_) => Err(Error::BadSignature),
        Ok(()) => Ok(()),
    }
}

pub(super) fn statement<T: Record>(body: &T) -> Vec<u8> {
    let hash = digest(body);
    [T::NAME.as_bytes(), hash.as_slice()].join(&0_u8)
}
