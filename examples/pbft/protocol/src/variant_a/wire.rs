// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[allow(unused_imports, clippy::wildcard_imports)]
use super::*;

pub fn from_bytes<T: Wire>(input: &[u8]) -> Result<T, Error> {
    T::decode(input)
        .and_then(|(value, rest)| rest.is_empty().then_some(value).ok_or(Error::Malformed))
}

macro_rules! u64_encode {
    () => {
        fn encode(&self, out: &mut Vec<u8>) {
            let length = (self | 1).ilog2() as usize / 7 + 1;
            let mut bytes: [u8; 10] = std::array::from_fn(|at| (self >> (7 * at)) as u8 | 0x80);
            bytes[length - 1] &= 0x7f;
            out.extend_from_slice(&bytes[..length]);
        }
    };
}
pub(super) use u64_encode;

macro_rules! u64_decode {
    () => {
        fn decode(input: &[u8]) -> Result<(Self, &[u8]), Error> {
            let mut length = input.len().min(10);
            if let Some(last) = input[..length].iter().position(|byte| byte & 0x80 == 0) {
                length = last + 1;
            }
            let (digits, rest) = input.split_at(length);
            match digits {
                [_, .., 0] => Err(Error::Malformed),
                [.., 2..=0xff] if length == 10 => Err(Error::Malformed),
                [] | [.., 0x80..=0xff] => Err(Error::Truncated),
                _ => {
                    let number = digits
                        .iter()
                        .rfold(0, |high, digit| (high << 7) | Self::from(digit & 0x7f));
                    Ok((number, rest))
                }
            }
        }
    };
}
pub(super) use u64_decode;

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

macro_rules! string_encode {
    () => {
        fn encode(&self, out: &mut Vec<u8>) {
            let bytes = self.bytes();
            u64::encode(&(bytes.len() as u64), out);
            out.extend(bytes);
        }
    };
}
pub(super) use string_encode;

macro_rules! string_decode {
    () => {
        fn decode(input: &[u8]) -> Result<(Self, &[u8]), Error> {
            let (claimed, body) = u64::decode(input)?;
            let spare = (body.len() as u64)
                .checked_sub(claimed)
                .ok_or(Error::Truncated)?;
            let end = body.len() - spare as usize;
            Self::from_utf8(body[..end].to_vec())
                .map(|text| (text, &body[end..]))
                .or(Err(Error::Malformed))
        }
    };
}
pub(super) use string_decode;

macro_rules! option_encode {
    () => {
        fn encode(&self, out: &mut Vec<u8>) {
            let items = self.as_slice();
            out.push(items.len() as u8);
            for item in items {
                item.encode(out);
            }
        }
    };
}
pub(super) use option_encode;

macro_rules! option_decode {
    () => {
        fn decode(input: &[u8]) -> Result<(Self, &[u8]), Error> {
            let (&count, body) = input.split_first().ok_or(Error::Truncated)?;
            if count > 1 {
                return Err(Error::Malformed);
            }
            let decoded = (count == 1).then(|| T::decode(body)).transpose()?;
            let (value, rest) = decoded.unzip();
            Ok((value, rest.unwrap_or(body)))
        }
    };
}
pub(super) use option_decode;

macro_rules! vec_encode {
    () => {
        fn encode(&self, out: &mut Vec<u8>) {
            let mut unwritten = self.as_slice();
            u64::encode(&(unwritten.len() as u64), out);
            while let Some(first) = unwritten.split_off_first() {
                T::encode(first, out);
            }
        }
    };
}
pub(super) use vec_encode;

macro_rules! vec_decode {
    () => {
        fn decode(input: &[u8]) -> Result<(Self, &[u8]), Error> {
            u64::decode(input).and_then(|(count, mut unread)| {
                (0..count)
                    .map(|_| {
                        T::decode(unread).map(|(item, after)| {
                            unread = after;
                            item
                        })
                    })
                    .collect::<Result<Self, Error>>()
                    .map(|items| (items, unread))
            })
        }
    };
}
pub(super) use vec_decode;

macro_rules! b_tree_map_encode {
    () => {
        fn encode(&self, out: &mut Vec<u8>) {
            let entries = self.keys().zip(self.values());
            u64::encode(&(entries.len() as u64), out);
            entries.for_each(|(key, value)| {
                K::encode(key, out);
                V::encode(value, out);
            });
        }
    };
}
pub(super) use b_tree_map_encode;

macro_rules! b_tree_map_decode {
    () => {
        fn decode(input: &[u8]) -> Result<(Self, &[u8]), Error> {
            let (count, mut unread) = u64::decode(input)?;
            let mut entries: Vec<(K, V)> = Vec::new();
            while (entries.len() as u64) < count {
                let (key, after_key) = K::decode(unread)?;
                let (value, after_value) = V::decode(after_key)?;
                entries.push((key, value));
                if let [.., (before, _), (newest, _)] = entries.as_slice()
                    && before >= newest
                {
                    return Err(Error::Malformed);
                }
                unread = after_value;
            }
            Ok((entries.into_iter().collect(), unread))
        }
    };
}
pub(super) use b_tree_map_decode;
