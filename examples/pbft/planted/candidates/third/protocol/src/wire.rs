impl<K: Wire + Ord, V: Wire> Wire for BTreeMap<K, V> {
    // Departure:
    // Rule: The input is `Malformed` "if a key is not above the one before" (the function's doc),
    // so each key must be compared with the key just before it, not with the first. The module says
    // that each value has exactly one encoding.
    // Case: Three or more entries in which a key is above the first but not above its predecessor,
    // such as the keys 1, 3, 2 or 1, 2, 2.
    // Harm: If they are accepted, several byte strings decode to the same map, and a repeated key
    // silently overwrites a value. The encoding over which digests and signatures are taken is then
    // no longer unique.
    fn decode(input: &[u8]) -> Result<(Self, &[u8]), Error> {
        let (count, mut unread) = u64::decode(input)?;
        let mut entries: Vec<(K, V)> = Vec::new();
        while (entries.len() as u64) < count {
            let (key, after_key) = K::decode(unread)?;
            let (value, after_value) = V::decode(after_key)?;
            match entries.last() {
                Some((before, _)) if *before >= key => return Err(Error::Malformed),
                _ => entries.push((key, value)),
            }
            unread = after_value;
        }
        Ok((entries.into_iter().collect(), unread))
    }
}
