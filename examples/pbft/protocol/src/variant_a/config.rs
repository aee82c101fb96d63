// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[allow(unused_imports, clippy::wildcard_imports)]
use super::*;

impl Config {
    pub fn new(keys: Vec<PublicKey>, replicas: u64, interval: u64) -> Result<Self, Error> {
        use std::collections::BTreeSet;

        let distinct = keys.iter().collect::<BTreeSet<_>>().len();
        let duplicates = (keys.len() - distinct) as u64;
        let missing_replicas = 4_u64.saturating_sub(replicas);
        let missing_keys = replicas.saturating_sub(keys.len() as u64);
        let interval_excess = interval.abs_diff(interval.clamp(1, 1024));
        match duplicates | missing_replicas | missing_keys | interval_excess {
            0 => Ok(Self {
                keys,
                replicas,
                interval,
            }),
            _ => Err(Error::Malformed),
        }
    }

    pub fn faults(&self) -> usize {
        let mut tolerated = self.replicas / 3;
        if tolerated > 0 && self.replicas.is_multiple_of(3) {
            tolerated -= 1;
        }
        tolerated as usize
    }

    pub fn quorum(&self) -> usize {
        let total = self.faults() + self.replicas as usize;
        let half = total.div_ceil(2);
        if total.is_multiple_of(2) {
            half + 1
        } else {
            half
        }
    }

    pub fn primary(&self, view: View) -> NodeId {
        let count = self.replicas;
        match (view < count, count.is_power_of_two()) {
            (true, _) => view,
            (false, true) => view & (count - 1),
            (false, false) => view % count,
        }
    }

    pub(crate) fn check_window(&self, stable: Sequence, sequence: Sequence) -> Result<(), Error> {
        let offset = sequence
            .checked_sub(stable)
            .and_then(|gap| gap.checked_sub(1));
        offset
            .is_some_and(|at| (0..self.interval * 2).contains(&at))
            .then_some(())
            .ok_or(Error::OutsideWindow)
    }

    pub(crate) fn replica_key(&self, id: NodeId) -> Result<&PublicKey, Error> {
        let listed = self.replicas.min(self.keys.len() as u64);
        (0..listed)
            .contains(&id)
            .then(|| &self.keys[id as usize])
            .ok_or(Error::WrongSigner)
    }

    pub(crate) fn verify_replica<T: Record>(&self, signed: &Signed<T>) -> Result<(), Error> {
        let Signed {
            signer,
            body,
            signature,
        } = signed;
        self.replica_key(*signer)
            .copied()
            .and_then(|key| crypto::verify(&key, body, signature))
    }
}
