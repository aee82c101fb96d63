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

        let mut seen = BTreeSet::new();
        let usable = matches!(interval, 1..=1024)
            && (4..=keys.len() as u64).contains(&replicas)
            && keys.iter().all(|key| seen.insert(*key));
        usable
            .then_some(Self {
                keys,
                replicas,
                interval,
            })
            .ok_or(Error::Malformed)
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(9757441284068111261, "config::Config::new");

//: `config::Config::faults`
impl Config {
    pub fn faults(&self) -> usize {
        // Each fault takes a group of three, and one replica has to be left over besides.
        let (groups, spare) = (self.replicas / 3, self.replicas % 3);
        let none_left_over = groups > 0 && spare == 0;
        (groups - u64::from(none_left_over)) as usize
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(1131095156302856087, "config::Config::faults");

//: `config::Config::quorum`
impl Config {
    pub fn quorum(&self) -> usize {
        // Two sets of size `q` share at least `2q - n` members, so `2q` has to exceed `n + f`.
        let bound = self.faults() + self.replicas as usize;
        bound.div_ceil(2) + usize::from(bound.is_multiple_of(2))
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(142612143640979311, "config::Config::quorum");

//: `config::Config::primary`

//: `config::Config::check_window`
impl Config {
    pub(crate) fn check_window(&self, stable: Sequence, sequence: Sequence) -> Result<(), Error> {
        let high_watermark = || stable.saturating_add(self.interval * 2);
        let inside = stable < sequence && sequence <= high_watermark();
        inside.then_some(()).ok_or(Error::OutsideWindow)
    }
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(15166091661179487537, "config::Config::check_window");

//: `config::Config::replica_key`

//: `config::Config::verify_replica`
