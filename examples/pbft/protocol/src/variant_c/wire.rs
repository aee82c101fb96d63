// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[allow(unused_imports, clippy::wildcard_imports)]
use super::*;

pub fn from_bytes<T: Wire>(input: &[u8]) -> Result<T, Error> {
    let decoded = T::decode(input)?;
    let consumed = input.len().saturating_sub(decoded.1.len());
    match input.get(consumed) {
        None => Ok(decoded.0),
        Some(_) => Err(Error::Malformed),
    }
}

macro_rules! u64_encode {
    () => {
        fn encode(&self, out: &mut Vec<u8>) {
            std::iter::successors(Some(*self), |value| {
                Some(value / 128).filter(|&high| high != 0)
            })
            .map(|value| value.min(128 + value % 128) as u8)
            .for_each(|byte| out.push(byte));
        }
    };
}
pub(super) use u64_encode;

macro_rules! u64_decode {
    () => {
        fn decode(input: &[u8]) -> Result<(Self, &[u8]), Error> {
            let Some(last) = input.iter().take(10).position(u8::is_ascii) else {
                return Err(if input.len() < 10 {
                    Error::Truncated
                } else {
                    Error::Malformed
                });
            };
            let (groups, rest) = input.split_at(last + 1);
            if matches!((last, groups[last]), (1.., 0) | (9, 2..)) {
                return Err(Error::Malformed);
            }
            let number = groups
                .iter()
                .rfold(0, |high, byte| (high << 7) | u64::from(byte & 0x7f));
            Ok((number, rest))
        }
    };
}
pub(super) use u64_decode;

macro_rules! string_encode {
    () => {
        fn encode(&self, out: &mut Vec<u8>) {
            u64::encode(&(self.len() as u64), out);
            out.extend(self.bytes());
        }
    };
}
pub(super) use string_encode;

macro_rules! string_decode {
    () => {
        fn decode(input: &[u8]) -> Result<(Self, &[u8]), Error> {
            let (length, tail) = u64::decode(input)?;
            if length > tail.len() as u64 {
                return Err(Error::Truncated);
            }
            let (text, rest) = tail.split_at(length as usize);
            text.utf8_chunks()
                .try_fold(Self::new(), |so_far, chunk| match chunk.invalid() {
                    [] => Ok(so_far + chunk.valid()),
                    _ => Err(Error::Malformed),
                })
                .map(|string| (string, rest))
        }
    };
}
pub(super) use string_decode;

macro_rules! option_encode {
    () => {
        fn encode(&self, out: &mut Vec<u8>) {
            // The flag starts as 0, and is raised once a value has been written after it.
            let flag_at = out.len();
            out.resize(flag_at + 1, 0);
            if let Some(present) = self {
                T::encode(present, out);
                out[flag_at] = 1;
            }
        }
    };
}
pub(super) use option_encode;

macro_rules! vec_encode {
    () => {
        fn encode(&self, out: &mut Vec<u8>) {
            let start = out.len();
            self.iter().for_each(|element| T::encode(element, out));
            // The count is written last, and then rotated to the front of the items.
            let item_bytes = out.len() - start;
            u64::encode(&(self.len() as u64), out);
            out[start..].rotate_left(item_bytes);
        }
    };
}
pub(super) use vec_encode;

macro_rules! b_tree_map_encode {
    () => {
        fn encode(&self, out: &mut Vec<u8>) {
            u64::encode(&(self.len() as u64), out);
            self.keys().zip(self.values()).for_each(|(key, value)| {
                key.encode(out);
                value.encode(out);
            });
        }
    };
}
pub(super) use b_tree_map_encode;

macro_rules! b_tree_map_decode {
    () => {
        fn decode(input: &[u8]) -> Result<(Self, &[u8]), Error> {
            use std::collections::VecDeque;

            let (count, body) = u64::decode(input)?;
            let mut newest_first = VecDeque::<(K, V)>::new();
            let unread = (0..count).try_fold(body, |cursor, _| {
                let (key, (value, after)) =
                    K::decode(cursor).and_then(|(key, tail)| Ok((key, V::decode(tail)?)))?;
                if newest_first.front().is_none_or(|newest| key > newest.0) {
                    newest_first.push_front((key, value));
                    Ok(after)
                } else {
                    Err(Error::Malformed)
                }
            })?;
            Ok((newest_first.into_iter().rev().collect(), unread))
        }
    };
}
pub(super) use b_tree_map_decode;
