impl Config {
    fn new(keys: Vec<PublicKey>, replicas: u64, interval: u64) -> Result<Self, Error> {
        use std::collections::BTreeSet;
        let present = replicas.min(keys.len() as u64);
        let (members, clients) = keys.split_at(present as usize);
        let distinct: BTreeSet<&PublicKey> = members.iter().collect();
        let shared = clients.iter().filter(|key| distinct.contains(key)).count();
        let flaws = 4u64.saturating_sub(replicas)
            | (replicas - distinct.len() as u64)
            | (interval.wrapping_sub(1) >> 10)
            | (shared as u64);
        match flaws {
            0 => Ok(Self {
                keys,
                replicas,
                interval,
            }),
            _ => Err(Error::Malformed),
        }
    }
}
