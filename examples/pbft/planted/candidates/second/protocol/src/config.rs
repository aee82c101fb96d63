impl Config {
    // Departure:
    // Rule: The function must give `Malformed` if there are "two equal keys" (its docs). That
    // covers any two, those of two clients included.
    // Case: Two entries of `keys`, both at an index of `replicas` or above, are equal, and all else
    // is valid.
    // Harm: If that is accepted, two clients share one key. A signature covers only the body, so
    // anybody can replay one client's request under the other's id. It is then executed twice, and
    // can make the other client's own requests look answered.
    pub fn new(keys: Vec<PublicKey>, replicas: u64, interval: u64) -> Result<Self, Error> {
        use std::collections::BTreeSet;

        let usable = matches!(interval, 1..=1024)
            && (4..=keys.len() as u64).contains(&replicas)
            && keys.iter().collect::<BTreeSet<_>>().len() == keys.len();
        let config = Self {
            keys,
            replicas,
            interval,
        };
        usable.then_some(config).ok_or(Error::Malformed)
    }
}
