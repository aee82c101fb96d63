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
        let mut distinct = keys.clone();
        distinct.sort_unstable();
        distinct.dedup();
        let repeated = keys.len() - distinct.len();
        let clients = (keys.len() as u64).checked_sub(replicas);

        match (replicas, clients, repeated, interval) {
            (4.., Some(_), 0, 1..=1024) => Ok(Self {
                keys,
                replicas,
                interval,
            }),
            _ => Err(Error::Malformed),
        }
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(9757441284068111261, "config::Config::new");

//: `config::Config::faults`
impl Config {
    pub fn faults(&self) -> usize {
        // Each full group of three tolerates a fault, as long as one replica is left over.
        let members = self.replicas as usize;
        match (members / 3, members % 3) {
            (groups @ 1.., 0) => groups - 1,
            (groups, _) => groups,
        }
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(1131095156302856087, "config::Config::faults");

//: `config::Config::quorum`

//: `config::Config::primary`

//: `config::Config::check_window`
impl Config {
    pub(crate) fn check_window(&self, stable: Sequence, sequence: Sequence) -> Result<(), Error> {
        use std::cmp::Ordering;

        // Two intervals back from `sequence`, the watermark must have been reached.
        match stable.cmp(&sequence) {
            Ordering::Less if sequence.saturating_sub(self.interval + self.interval) <= stable => {
                Ok(())
            }
            _ => Err(Error::OutsideWindow),
        }
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(15166091661179487537, "config::Config::check_window");

//: `config::Config::replica_key`

//: `config::Config::verify_replica`
