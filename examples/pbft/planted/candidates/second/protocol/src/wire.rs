impl<K: Wire + Ord, V: Wire> Wire for BTreeMap<K, V> {
    // Departure:
    // Rule: The function must give `Malformed` "if a key is not above the one before" (its docs),
    // that is, the key read just before and not the first one. The module's docs require that each
    // value has exactly one encoding.
    // Case: Three or more entries in which a later key is above the first but not above its
    // predecessor, such as the keys 1, 3, 2 or 1, 2, 2.
    // Harm: If that is accepted, unordered and repeated keys decode, and a repeat silently replaces
    // the earlier value. Different byte strings then stand for one map, which breaks the unique
    // encoding on which digests and signatures rest.
    fn decode(input: &[u8]) -> Result<(Self, &[u8]), Error> {
        let (length, body) = u64::decode(input)?;
        (0..length).try_fold((Self::new(), body), |(mut entries, bytes), _| {
            let (key, after_key) = K::decode(bytes)?;
            let (value, after_value) = V::decode(after_key)?;
            match entries.last_key_value() {
                Some((previous, _)) if *previous >= key => Err(Error::Malformed),
                _ => {
                    entries.insert(key, value);
                    Ok((entries, after_value))
                }
            }
        })
    }
}
