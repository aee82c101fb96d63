// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[allow(unused_imports, clippy::wildcard_imports)]
use super::*;

impl Config {
    pub fn new(keys: Vec<PublicKey>, replicas: u64, interval: u64) -> Result<Self, Error> {
        use std::collections::BTreeSet;

        let distinct = |keys: &[PublicKey]| BTreeSet::from_iter(keys).len() == keys.len();
        Some(Self {
            keys,
            replicas,
            interval,
        })
        .filter(|config| matches!(config.interval, 1..=1024))
        .filter(|config| (4..=config.keys.len() as u64).contains(&config.replicas))
        .filter(|config| distinct(&config.keys))
        .ok_or(Error::Malformed)
    }

    pub fn faults(&self) -> usize {
        let thirds = self.replicas.div_ceil(3);
        (thirds.max(1) - 1) as usize
    }

    pub fn quorum(&self) -> usize {
        let (size, faults) = (self.replicas as usize, self.faults());
        // Half of the sum and one more is the sum's midpoint with 2.
        usize::midpoint(size + faults, 2)
    }

    pub fn primary(&self, view: View) -> NodeId {
        // In the first round each view is led by the replica of the same number.
        view.checked_sub(self.replicas)
            .map_or(view, |beyond| beyond.rem_euclid(self.replicas))
    }

    pub(crate) fn check_window(&self, stable: Sequence, sequence: Sequence) -> Result<(), Error> {
        let first = stable.checked_add(1);
        let index = first.and_then(|first| sequence.checked_sub(first));
        match index {
            Some(index) if index < self.interval * 2 => Ok(()),
            _ => Err(Error::OutsideWindow),
        }
    }
}
