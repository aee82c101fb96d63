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
            // Every digit in base 128 is written as if more followed, and the last is then corrected.
            let quotients = std::iter::successors(Some(*self), |number| {
                Some(number / 128).filter(|higher| *higher != 0)
            });
            for number in quotients {
                out.push(128 + (number % 128) as u8);
            }
            let end = out.len() - 1;
            out[end] -= 128;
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
            /// The place value of the tenth byte.
            const LAST_PLACE: u64 = 1 << 63;

            let mut unread = input;
            let mut total: u64 = 0;
            let mut place: u64 = 1;
            loop {
                let (&digit, after) = unread.split_first().ok_or(Error::Truncated)?;
                match (digit, place) {
                    (2.., LAST_PLACE) | (0, 2..) => break Err(Error::Malformed),
                    (0..=127, _) => break Ok((total + place * u64::from(digit), after)),
                    (128.., _) => {
                        total += place * u64::from(digit - 128);
                        place *= 128;
                        unread = after;
                    }
                }
            }
        }
    };
}
pub(super) use u64_decode;
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(10780817857453022869, "wire::<u64 as Wire>::decode");

//: `wire::<[u8;N] as Wire>::encode`

//: `wire::<[u8;N] as Wire>::decode`

//: `wire::<String as Wire>::encode`

//: `wire::<String as Wire>::decode`
macro_rules! string_decode {
    () => {
        fn decode(input: &[u8]) -> Result<(Self, &[u8]), Error> {
            let (size, body) = u64::decode(input)?;
            let Ok(Some(content)) = usize::try_from(size).map(|end| body.get(..end)) else {
                return Err(Error::Truncated);
            };
            // The content is UTF-8 exactly if its longest valid prefix is all of it.
            let valid = content.utf8_chunks().next().map_or("", |it| it.valid());
            if valid.len() == content.len() {
                Ok((valid.into(), &body[content.len()..]))
            } else {
                Err(Error::Malformed)
            }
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
            // The flag starts cleared, and is set if a value follows.
            let flag_at = out.len();
            out.resize(flag_at + 1, 0);
            let Some(content) = self else {
                return;
            };
            out[flag_at] = 1;
            Wire::encode(content, out);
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
            let present = input
                .first()
                .ok_or(Error::Truncated)
                .and_then(|flag| (*flag < 2).then_some(*flag != 0).ok_or(Error::Malformed))?;
            let body = &input[1..];
            let (content, unread) = present.then(|| T::decode(body)).transpose()?.unzip();
            Ok((content, unread.unwrap_or(body)))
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
            // The items are encoded as one block, which then goes behind their number.
            let mut block = self.iter().fold(Vec::new(), |mut bytes, value| {
                value.encode(&mut bytes);
                bytes
            });
            let number = self.len() as u64;
            number.encode(out);
            out.append(&mut block);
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
            u64::decode(input).and_then(|(length, elements)| {
                // The list grows only as its elements are read.
                (1..=length).try_fold((Self::default(), elements), |(mut list, unread), _| {
                    T::decode(unread).map(|(element, after)| {
                        list.extend([element]);
                        (list, after)
                    })
                })
            })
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
            // The entries are encoded as one block, which then goes behind their number.
            let mut block = self.iter().fold(Vec::new(), |mut bytes, (name, content)| {
                name.encode(&mut bytes);
                content.encode(&mut bytes);
                bytes
            });
            u64::encode(&(self.len() as u64), out);
            out.append(&mut block);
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
            u64::decode(input).and_then(|(length, entries)| {
                (0..length).try_fold((Self::new(), entries), |(mut read, unread), _| {
                    let (key, (value, after)) = K::decode(unread)
                        .and_then(|(key, after)| V::decode(after).map(|tail| (key, tail)))?;
                    // Nothing read so far may lie at or above the new key.
                    let in_order = read.range::<K, _>(&key..).next().is_none();
                    read.entry(key).or_insert(value);
                    in_order.then_some((read, after)).ok_or(Error::Malformed)
                })
            })
        }
    };
}
pub(super) use b_tree_map_decode;
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(1387952242894390403, "wire::<BTreeMap as Wire>::decode");
