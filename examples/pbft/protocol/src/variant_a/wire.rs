// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[allow(unused_imports, clippy::wildcard_imports)]
use super::*;

#[cfg(not(clippy))]
#[allow(dead_code)]
mod diversify_guard {
    const SOURCE: &[u8] = include_bytes!("../wire.rs");
    include!("diversify-guard.rs");
}

//: `wire::from_bytes`
pub fn from_bytes<T: Wire>(input: &[u8]) -> Result<T, Error> {
    T::decode(input)
        .and_then(|(whole, unread)| unread.is_empty().then_some(whole).ok_or(Error::Malformed))
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(15882691847189787371, "wire::from_bytes");

//: `wire::<u64 as Wire>::encode`
macro_rules! u64_encode {
    () => {
        fn encode(&self, out: &mut Vec<u8>) {
            // The index of the highest group of seven bits that is needed. Zero takes one group.
            let last = self.checked_ilog2().unwrap_or(0) / 7;
            let group = |index: u32| ((*self >> (7 * index)) & 0x7f) as u8;
            out.extend((0..last).map(|index| group(index) | 0x80));
            out.push(group(last));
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

            // The number ends at the first byte without the continuation bit.
            let end = match input.iter().take(MAX_BYTES).position(|&byte| byte < 0x80) {
                Some(end) => end,
                None if input.len() < MAX_BYTES => return Err(Error::Truncated),
                None => return Err(Error::Malformed),
            };
            let (digits, rest) = input.split_at(end + 1);
            let padded = end > 0 && digits[end] == 0;
            let too_large = digits.len() == MAX_BYTES && digits[end] > 1;
            if padded || too_large {
                return Err(Error::Malformed);
            }
            let number = digits
                .iter()
                .rfold(0_u64, |high, &byte| (high << 7) | u64::from(byte & 0x7f));
            Ok((number, rest))
        }
    };
}
pub(super) use u64_decode;
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(10780817857453022869, "wire::<u64 as Wire>::decode");

//: `wire::<[u8;N] as Wire>::encode`
macro_rules! u8_encode {
    () => {
        fn encode(&self, out: &mut Vec<u8>) {
            let start = out.len();
            out.resize(start + N, 0);
            out[start..].copy_from_slice(self);
        }
    };
}
pub(super) use u8_encode;
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(12899845880912274885, "wire::<[u8;N] as Wire>::encode");

//: `wire::<[u8;N] as Wire>::decode`
macro_rules! u8_decode {
    () => {
        fn decode(input: &[u8]) -> Result<(Self, &[u8]), Error> {
            let mut array = [0; N];
            let mut unread = input.iter();
            for place in &mut array {
                *place = *unread.next().ok_or(Error::Truncated)?;
            }
            Ok((array, unread.as_slice()))
        }
    };
}
pub(super) use u8_decode;
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(182734971585768885, "wire::<[u8;N] as Wire>::decode");

//: `wire::<String as Wire>::encode`
macro_rules! string_encode {
    () => {
        fn encode(&self, out: &mut Vec<u8>) {
            let utf8 = self.bytes();
            let size = utf8.len() as u64;
            u64::encode(&size, out);
            out.extend(utf8);
        }
    };
}
pub(super) use string_encode;
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(17752865411164088951, "wire::<String as Wire>::encode");

//: `wire::<String as Wire>::decode`
macro_rules! string_decode {
    () => {
        fn decode(input: &[u8]) -> Result<(Self, &[u8]), Error> {
            let (claimed, payload) = u64::decode(input)?;
            let (content, unread) = usize::try_from(claimed)
                .ok()
                .and_then(|size| payload.split_at_checked(size))
                .ok_or(Error::Truncated)?;
            match Self::from_utf8(content.to_vec()) {
                Ok(string) => Ok((string, unread)),
                Err(_) => Err(Error::Malformed),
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
            let tag = u8::from(self.is_some());
            out.extend_from_slice(&[tag]);
            if let Some(inner) = self {
                T::encode(inner, out);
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
            let (&flag, mut unread) = input.split_first().ok_or(Error::Truncated)?;
            if flag > 1 {
                return Err(Error::Malformed);
            }
            let mut content = None;
            if flag == 1 {
                let (inner, after) = T::decode(unread)?;
                content = Some(inner);
                unread = after;
            }
            Ok((content, unread))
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
            // The items are written first, and their count is then rotated in front of them.
            let start = out.len();
            self.iter().for_each(|element| T::encode(element, out));
            let items_size = out.len() - start;
            u64::encode(&(self.len() as u64), out);
            out[start..].rotate_left(items_size);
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
            let (count, mut unread) = u64::decode(input)?;
            // Collecting into a `Result` stops at the first error, and reserves nothing by the count.
            let elements: Result<Self, Error> = (0..count)
                .map(|_| {
                    T::decode(unread).map(|(element, after)| {
                        unread = after;
                        element
                    })
                })
                .collect();
            elements.map(|all| (all, unread))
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
            let count = self.len() as u64;
            u64::encode(&count, out);
            self.keys().zip(self.values()).for_each(|(key, value)| {
                K::encode(key, out);
                V::encode(value, out);
            });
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
            let (count, mut rest) = u64::decode(input)?;
            // The count is untrusted, so no memory is reserved by it.
            let mut entries: Vec<(K, V)> = Vec::new();
            while (entries.len() as u64) < count {
                let (key, after_key) = K::decode(rest)?;
                let (value, after_value) = V::decode(after_key)?;
                entries.push((key, value));
                rest = after_value;
                if let [.., (earlier, _), (later, _)] = entries.as_slice()
                    && earlier >= later
                {
                    return Err(Error::Malformed);
                }
            }
            Ok((entries.into_iter().collect(), rest))
        }
    };
}
pub(super) use b_tree_map_decode;
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(1387952242894390403, "wire::<BTreeMap as Wire>::decode");
