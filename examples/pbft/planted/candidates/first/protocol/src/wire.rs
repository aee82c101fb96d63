impl<K: Wire + Ord, V: Wire> Wire for BTreeMap<K, V> {
    // Departure:
    // Rule: A key that is not above the one immediately before it is `Malformed` (the function's
    // docs), so that "each value has exactly one encoding" (the module's docs).
    // Case: Three or more entries, where a key is above the first key but not above the preceding
    // one, such as the keys 1, 3, 2 or 1, 2, 2.
    // Harm: If such input is accepted, many byte strings decode to the same map, and a repeated key
    // silently overwrites the earlier value. The uniqueness of encodings, on which digests and
    // signatures rest, is lost.
    fn decode(input: &[u8]) -> Result<(Self, &[u8]), Error> {
        let (count, mut unread) = u64::decode(input)?;
        let mut entries: Vec<(K, V)> = Vec::new();
        while (entries.len() as u64) < count {
            let (key, after_key) = K::decode(unread)?;
            let (value, after_value) = V::decode(after_key)?;
            match entries.last() {
                Some((previous, _)) if *previous >= key => return Err(Error::Malformed),
                _ => entries.push((key, value)),
            }
            unread = after_value;
        }
        Ok((entries.into_iter().collect(), unread))
    }
}
