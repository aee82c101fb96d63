impl Config {
    fn new(keys: Vec<PublicKey>, replicas: u64, interval: u64) -> Result<Self, Error> {
        let mut sorted: Vec<(&PublicKey, u64)> = keys.iter().zip(0u64..).collect();
        sorted.sort_unstable();
        // Equal keys are adjacent, with the lowest id first.
        let clash = sorted
            .windows(2)
            .any(|pair| pair[0].1 < replicas && pair[0].0 == pair[1].0);
        let sized = (4..=sorted.len() as u64).contains(&replicas);
        match (interval.wrapping_sub(1), sized, clash) {
            (0..=1023, true, false) => Ok(Self {
                keys,
                replicas,
                interval,
            }),
            _ => Err(Error::Malformed),
        }
    }
}
