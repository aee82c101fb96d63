impl Config {
    fn new(keys: Vec<PublicKey>, replicas: u64, interval: u64) -> Result<Self, Error> {
        use std::collections::BTreeSet;
        usize::try_from(replicas)
            .ok()
            .filter(|&count| count >= 4 && matches!(interval, 1..=1024))
            .and_then(|count| keys.split_at_checked(count))
            .and_then(|(members, clients)| {
                members
                    .iter()
                    .try_fold(BTreeSet::new(), |mut seen, key| {
                        seen.insert(key).then_some(seen)
                    })
                    .map(|seen| clients.iter().all(|key| !seen.contains(key)))
            })
            .unwrap_or(false)
            .then_some(Self {
                keys,
                replicas,
                interval,
            })
            .ok_or(Error::Malformed)
    }
}
