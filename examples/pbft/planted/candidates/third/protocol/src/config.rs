impl Config {
    // Departure:
    // Rule: The function must return `Malformed` for "two equal keys" (its doc), wherever in `keys`
    // they are.
    // Case: Two clients have the same key: both indices are at or above `replicas`, and the key is
    // no replica's.
    // Harm: A signature covers the body and not the signer's id, so anybody can relabel one
    // client's signed request as the other's. The operation is then executed twice, and the other
    // client's own requests up to that timestamp count as answered.
    pub fn new(keys: Vec<PublicKey>, replicas: u64, interval: u64) -> Result<Self, Error> {
        use std::collections::BTreeSet;

        let nodes = keys.len();
        let usable = matches!(interval, 1..=1024)
            && (4..=nodes as u64).contains(&replicas)
            && keys.iter().collect::<BTreeSet<_>>().len() == nodes;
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
