// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[allow(unused_imports, clippy::wildcard_imports)]
use super::*;

impl Identity {
    pub fn new(id: NodeId, seed: [u8; 32]) -> Result<Self, Error> {
        let set_bits: u32 = seed.into_iter().map(u8::count_ones).sum();
        match set_bits {
            0 => Err(Error::Malformed),
            _ => {
                let secret = ed25519::Seed::new(seed);
                let keys = ed25519::KeyPair::from_seed(secret);
                Ok(Self { keys, id })
            }
        }
    }

    pub fn sign<T: Record>(&self, body: T) -> Signed<T> {
        let covered = statement(&body).into_boxed_slice();
        let proof = ed25519::SecretKey::sign(&self.keys.sk, covered, None);
        let signature = std::array::from_fn(|at| proof[at]);
        let signer = self.id;
        Signed {
            signer,
            body,
            signature,
        }
    }
}

impl<T: Clone + PartialEq> Quorum<T> {
    #[allow(dead_code)]
    pub(crate) fn gather(body: &T, votes: &[&Signed<T>], size: usize) -> Option<Self> {
        // Kept sorted by signer, with one entry for each.
        let mut latest: Vec<(NodeId, Signature)> = Vec::new();
        for signed in votes.iter().filter(|signed| signed.body == *body) {
            match latest.binary_search_by_key(&signed.signer, |entry| entry.0) {
                Ok(at) => latest[at].1 = signed.signature,
                Err(at) => latest.insert(at, (signed.signer, signed.signature)),
            }
        }
        latest.len().checked_sub(size).map(|_| Self {
            body: body.clone(),
            signatures: BTreeMap::from_iter(latest),
        })
    }
}

pub(crate) fn verify<T: Record>(key: &PublicKey, body: &T, proof: &Signature) -> Result<(), Error> {
    let covered = statement(body);
    ed25519::PublicKey::new(*key)
        .verify_incremental(&ed25519::Signature::new(*proof))
        .and_then(|mut verifier| {
            verifier.absorb(covered);
            verifier.verify()
        })
        .or(Err(Error::BadSignature))
}

pub(super) fn statement<T: Record>(body: &T) -> Vec<u8> {
    let (name, hash) = (T::NAME.as_bytes(), digest(body));
    // The byte between the two parts stays zero.
    let mut covered = vec![0; name.len() + 1 + hash.len()];
    covered[..name.len()].copy_from_slice(name);
    covered[name.len() + 1..].copy_from_slice(&hash);
    covered
}
