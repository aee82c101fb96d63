impl<K: Wire + Ord, V: Wire> Wire for BTreeMap<K, V> {
    fn decode(input: &[u8]) -> Result<(Self, &[u8]), Error> {
        use std::collections::btree_map::Entry;
        u64::decode(input).and_then(|(total, start)| {
            (0..total).try_fold((Self::new(), start), |(mut decoded, cursor), _| {
                let (key, middle) = K::decode(cursor)?;
                let (value, tail) = V::decode(middle)?;
                let nothing_below = decoded.range::<K, _>(..&key).next_back().is_none();
                if nothing_below && !decoded.is_empty() {
                    return Err(Error::Malformed);
                }
                match decoded.entry(key) {
                    Entry::Occupied(held) => *held.into_mut() = value,
                    Entry::Vacant(free) => {
                        free.insert(value);
                    }
                }
                Ok((decoded, tail))
            })
        })
    }
}
