// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[allow(unused_imports, clippy::wildcard_imports)]
use super::*;

impl Config {
    pub fn new(keys: Vec<PublicKey>, replicas: u64, interval: u64) -> Result<Self, Error> {
        if !matches!(interval, 1..=1024) || !(4..=keys.len() as u64).contains(&replicas) {
            return Err(Error::Malformed);
        }
        let mut sorted: Vec<&PublicKey> = keys.iter().collect();
        sorted.sort_unstable();
        if sorted.is_sorted_by(|lower, upper| lower < upper) {
            Ok(Self {
                keys,
                replicas,
                interval,
            })
        } else {
            Err(Error::Malformed)
        }
    }

    pub fn faults(&self) -> usize {
        (self.replicas.div_ceil(3) - 1) as usize
    }

    pub fn quorum(&self) -> usize {
        (self.replicas as usize).midpoint(self.faults()) + 1
    }

    pub fn primary(&self, view: View) -> NodeId {
        match self.replicas {
            // A lone replica leads every view.
            1 => 0,
            count => {
                let rounds = view / count;
                view - rounds * count
            }
        }
    }

    pub(crate) fn check_window(&self, stable: Sequence, sequence: Sequence) -> Result<(), Error> {
        match sequence.checked_sub(stable).map(|gap| gap.div_ceil(2)) {
            Some(half) if (1..=self.interval).contains(&half) => Ok(()),
            _ => Err(Error::OutsideWindow),
        }
    }

    pub(crate) fn replica_key(&self, id: NodeId) -> Result<&PublicKey, Error> {
        let up_to_id = self.keys.get(..=id as usize);
        up_to_id
            .and_then(<[PublicKey]>::last)
            .filter(|_| self.replicas > id)
            .ok_or(Error::WrongSigner)
    }
}
