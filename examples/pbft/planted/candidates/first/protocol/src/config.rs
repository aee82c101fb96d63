impl Config {
    // Departure:
    // Rule: Any "two equal keys" make the configuration `Malformed` (the function's docs), whether
    // they belong to replicas or to clients.
    // Case: Two clients, that is two positions at or after `replicas`, have the same key, and no
    // replica has it.
    // Harm: If that is accepted, a request signed by one client also verifies under the other's id.
    // Anybody can relabel it and have it executed a second time, which also advances the other
    // client's timestamp and blocks its own requests.
    pub fn new(keys: Vec<PublicKey>, replicas: u64, interval: u64) -> Result<Self, Error> {
        use std::collections::BTreeSet;

        let distinct = keys.iter().collect::<BTreeSet<_>>().len();
        let usable = distinct == keys.len()
            && (4..=distinct as u64).contains(&replicas)
            && matches!(interval, 1..=1024);
        if usable {
            Ok(Self {
                keys,
                replicas,
                interval,
            })
        } else {
            Err(Error::Malformed)
        }
    }
}
