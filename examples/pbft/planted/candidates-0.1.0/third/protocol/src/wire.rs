impl<K: Wire + Ord, V: Wire> Wire for BTreeMap<K, V> {
    fn decode(input: &[u8]) -> Result<(Self, &[u8]), Error> {
        let (mut remaining, mut cursor) = u64::decode(input)?;
        let mut stack: Vec<(K, V)> = Vec::new();
        while let Some(fewer) = remaining.checked_sub(1) {
            let (key, middle) = K::decode(cursor)?;
            let (value, tail) = V::decode(middle)?;
            // The first key read stays the least one.
            match stack.as_slice() {
                [(least, _), ..] if *least >= key => return Err(Error::Malformed),
                _ => stack.push((key, value)),
            }
            (remaining, cursor) = (fewer, tail);
        }
        // Of equal keys, the earliest key and the latest value are kept.
        let mut decoded = Self::new();
        while let Some((key, value)) = stack.pop() {
            let latest = decoded.remove(&key).unwrap_or(value);
            decoded.insert(key, latest);
        }
        Ok((decoded, cursor))
    }
}
