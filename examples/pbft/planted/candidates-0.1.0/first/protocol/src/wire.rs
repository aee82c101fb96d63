impl<K: Wire + Ord, V: Wire> Wire for BTreeMap<K, V> {
    fn decode(input: &[u8]) -> Result<(Self, &[u8]), Error> {
        let (mut remaining, mut cursor) = u64::decode(input)?;
        let mut pairs: Vec<(K, V)> = Vec::new();
        while remaining != 0 {
            let (pair, tail) = K::decode(cursor).and_then(|(key, middle)| {
                V::decode(middle).map(|(value, tail)| ((key, value), tail))
            })?;
            // The first key read stays the least one.
            match pairs.first() {
                Some((least, _)) if *least >= pair.0 => return Err(Error::Malformed),
                _ => pairs.push(pair),
            }
            cursor = tail;
            remaining -= 1;
        }
        let mut decoded = Self::new();
        decoded.extend(pairs);
        Ok((decoded, cursor))
    }
}
