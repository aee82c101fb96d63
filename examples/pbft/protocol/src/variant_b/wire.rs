// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[cfg(not(clippy))]
#[allow(dead_code)]
mod diversify_guard {
    const SOURCE: &[u8] = include_bytes!("../wire.rs");
    include!("diversify-guard.rs");
}

//: `wire::from_bytes`

//: `wire::<u64 as Wire>::encode`
macro_rules! u64_encode {
    () => {
        fn encode(&self, out: &mut Vec<u8>) {
            // The index of the highest group of seven bits that is in use. Zero takes one group too.
            let last = (*self | 1).ilog2() / 7;
            out.extend((0..=last).map(|group| {
                let bits = (*self >> (7 * group)) as u8 & 0x7f;
                if group < last { bits | 0x80 } else { bits }
            }));
        }
    };
}
pub(super) use u64_encode;
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(13423807296713485243, "wire::<u64 as Wire>::encode");

//: `wire::<u64 as Wire>::decode`
macro_rules! u64_decode {
    () => {
        fn decode(input: &[u8]) -> Result<(Self, &[u8]), Error> {
            const MAX_BYTES: usize = 10;

            let Some(last) = input
                .iter()
                .take(MAX_BYTES)
                .position(|byte| byte & 0x80 == 0)
            else {
                return Err(if input.len() < MAX_BYTES {
                    Error::Truncated
                } else {
                    Error::Malformed
                });
            };
            let (digits, rest) = input.split_at(last + 1);
            let canonical = match digits.len() {
                1 => true,
                MAX_BYTES => digits[last] == 1,
                _ => digits[last] != 0,
            };
            if !canonical {
                return Err(Error::Malformed);
            }
            let value = digits
                .iter()
                .rfold(0u64, |high, digit| (high << 7) | u64::from(digit & 0x7f));
            Ok((value, rest))
        }
    };
}
pub(super) use u64_decode;
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(10780817857453022869, "wire::<u64 as Wire>::decode");

//: `wire::<[u8;N] as Wire>::encode`

//: `wire::<[u8;N] as Wire>::decode`
macro_rules! u8_decode {
    () => {
        fn decode(input: &[u8]) -> Result<(Self, &[u8]), Error> {
            if input.len() < N {
                return Err(Error::Truncated);
            }
            let array = std::array::from_fn(|at| input[at]);
            Ok((array, &input[N..]))
        }
    };
}
pub(super) use u8_decode;
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(182734971585768885, "wire::<[u8;N] as Wire>::decode");

//: `wire::<String as Wire>::encode`

//: `wire::<String as Wire>::decode`
macro_rules! string_decode {
    () => {
        fn decode(input: &[u8]) -> Result<(Self, &[u8]), Error> {
            u64::decode(input).and_then(|(size, mut unread)| {
                let end = usize::try_from(size).unwrap_or(usize::MAX);
                let Some(content) = unread.split_off(..end) else {
                    return Err(Error::Truncated);
                };
                let Ok(text) = std::str::from_utf8(content) else {
                    return Err(Error::Malformed);
                };
                Ok((Self::from(text), unread))
            })
        }
    };
}
pub(super) use string_decode;
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(4997851303486950223, "wire::<String as Wire>::decode");

//: `wire::<Option as Wire>::encode`
macro_rules! option_encode {
    () => {
        fn encode(&self, out: &mut Vec<u8>) {
            out.push(u8::from(self.is_some()));
            if let Some(inner) = self {
                inner.encode(out);
            }
        }
    };
}
pub(super) use option_encode;
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(1360969515381459195, "wire::<Option as Wire>::encode");

//: `wire::<Option as Wire>::decode`
macro_rules! option_decode {
    () => {
        fn decode(input: &[u8]) -> Result<(Self, &[u8]), Error> {
            if let Some(payload) = input.strip_prefix(&[1u8]) {
                let (inner, unread) = T::decode(payload)?;
                return Ok((Some(inner), unread));
            }
            let refusal = input.first().map_or(Error::Truncated, |_| Error::Malformed);
            let after_none = input.strip_prefix(&[0u8]);
            after_none.map(|unread| (None, unread)).ok_or(refusal)
        }
    };
}
pub(super) use option_decode;
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(14823156041529837735, "wire::<Option as Wire>::decode");

//: `wire::<Vec as Wire>::encode`
macro_rules! vec_encode {
    () => {
        fn encode(&self, out: &mut Vec<u8>) {
            /// The encoding of `part` on its own.
            fn bytes_of<W: Wire>(part: &W) -> Vec<u8> {
                let mut buffer = Vec::new();
                W::encode(part, &mut buffer);
                buffer
            }

            let header = bytes_of(&(self.len() as u64));
            let body = self.iter().flat_map(bytes_of);
            out.extend(header.into_iter().chain(body));
        }
    };
}
pub(super) use vec_encode;
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(10427832969374986025, "wire::<Vec as Wire>::encode");

//: `wire::<Vec as Wire>::decode`
macro_rules! vec_decode {
    () => {
        fn decode(input: &[u8]) -> Result<(Self, &[u8]), Error> {
            let (mut missing, mut cursor) = u64::decode(input)?;
            let mut failure = None;
            // Reading ends when no item is missing, or at the first one that fails.
            let reader = std::iter::from_fn(|| {
                missing = missing.checked_sub(1)?;
                match T::decode(cursor) {
                    Ok((value, tail)) => {
                        cursor = tail;
                        Some(value)
                    }
                    Err(error) => {
                        failure = Some(error);
                        None
                    }
                }
            });
            let values = Self::from_iter(reader);
            failure.map_or(Ok((values, cursor)), Err)
        }
    };
}
pub(super) use vec_decode;
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(13899957847284829695, "wire::<Vec as Wire>::decode");

//: `wire::<BTreeMap as Wire>::encode`
macro_rules! b_tree_map_encode {
    () => {
        fn encode(&self, out: &mut Vec<u8>) {
            // The entries are written first, and their count is then rotated in front of them.
            let start = out.len();
            for entry in self {
                Wire::encode(entry.0, out);
                Wire::encode(entry.1, out);
            }
            let entries_size = out.len() - start;
            Wire::encode(&(self.len() as u64), out);
            out[start..].rotate_left(entries_size);
        }
    };
}
pub(super) use b_tree_map_encode;
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(12363456766899984155, "wire::<BTreeMap as Wire>::encode");

//: `wire::<BTreeMap as Wire>::decode`
macro_rules! b_tree_map_decode {
    () => {
        fn decode(input: &[u8]) -> Result<(Self, &[u8]), Error> {
            let (mut remaining, mut unread) = u64::decode(input)?;
            let mut sorted = Self::default();
            // The newest entry is held back, so that the next key can be compared with it.
            let mut newest: Option<(K, V)> = None;
            while remaining != 0 {
                let (entry, tail) = K::decode(unread).and_then(|(key, tail)| {
                    V::decode(tail).map(|(value, tail)| ((key, value), tail))
                })?;
                let ascending = newest.as_ref().is_none_or(|previous| previous.0 < entry.0);
                ascending.then_some(()).ok_or(Error::Malformed)?;
                sorted.extend(newest.replace(entry));
                (remaining, unread) = (remaining - 1, tail);
            }
            sorted.extend(newest);
            Ok((sorted, unread))
        }
    };
}
pub(super) use b_tree_map_decode;
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(1387952242894390403, "wire::<BTreeMap as Wire>::decode");
