// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[allow(unused_imports, clippy::wildcard_imports)]
use super::*;

#[cfg(not(clippy))]
#[allow(dead_code)]
mod diversify_guard {
    const SOURCE: &[u8] = include_bytes!("../config.rs");
    include!("diversify-guard.rs");
}

//: `config::Config::new`
impl Config {
    pub fn new(keys: Vec<PublicKey>, replicas: u64, interval: u64) -> Result<Self, Error> {
        use std::collections::BTreeSet;

        let nodes = keys.len();
        let usable = matches!(interval, 1..=1024)
            && (4..=nodes as u64).contains(&replicas)
            && keys.iter().collect::<BTreeSet<_>>().len() == nodes;
        let config = Self {
            keys,
            replicas,
            interval,
        };
        usable.then_some(config).ok_or(Error::Malformed)
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(9757441284068111261, "config::Config::new");

//: `config::Config::faults`
impl Config {
    pub fn faults(&self) -> usize {
        // The faulty must be strictly fewer than a third.
        let third = self.replicas.div_ceil(3);
        (third.max(1) - 1) as usize
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(1131095156302856087, "config::Config::faults");

//: `config::Config::quorum`
impl Config {
    pub fn quorum(&self) -> usize {
        // Two sets of size `q` share `2q - n` members, so `q` is `(n + f + 2) / 2`, rounded down.
        let members = self.replicas as usize;
        usize::midpoint(self.faults() + members, 2)
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(142612143640979311, "config::Config::quorum");

//: `config::Config::primary`

//: `config::Config::check_window`
impl Config {
    pub(crate) fn check_window(&self, stable: Sequence, sequence: Sequence) -> Result<(), Error> {
        let ahead = sequence.saturating_sub(stable);
        // The place in the window, counted from 0.
        match ahead.checked_sub(1) {
            Some(place) if place < self.interval * 2 => Ok(()),
            _ => Err(Error::OutsideWindow),
        }
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(15166091661179487537, "config::Config::check_window");

//: `config::Config::replica_key`
impl Config {
    pub(crate) fn replica_key(&self, id: NodeId) -> Result<&PublicKey, Error> {
        let known = self.replicas.min(self.keys.len() as u64);
        (id < known)
            .then(|| &self.keys[id as usize])
            .ok_or(Error::WrongSigner)
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(5014864491576191671, "config::Config::replica_key");

//: `config::Config::verify_replica`
impl Config {
    pub(crate) fn verify_replica<T: Record>(&self, signed: &Signed<T>) -> Result<(), Error> {
        let Signed {
            signer,
            body,
            signature,
        } = signed;
        self.replica_key(*signer)
            .copied()
            .and_then(|listed| crypto::verify(&listed, body, signature))
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(10154091539376872389, "config::Config::verify_replica");
