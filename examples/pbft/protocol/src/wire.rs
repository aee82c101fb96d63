//! The wire format of numbers, strings and collections.
//!
//! Each value has exactly one encoding, so digests and signatures can be taken over it.

use crate::Error;
use std::collections::BTreeMap;

/// A value with an encoding.
pub trait Wire: Sized {
    /// Appends the encoding to `out`.
    fn encode(&self, out: &mut Vec<u8>);

    /// Reads one value from the front of `input`, and returns it with the bytes left over.
    /// Parts are read in order, and the first error met is returned. No input causes a panic.
    fn decode(input: &[u8]) -> Result<(Self, &[u8]), Error>;
}

/// A struct that is encoded as its fields in order.
pub trait Record: Wire {
    /// Signed along with the value, so that a signature cannot be reused for another type.
    const NAME: &str;
}

/// Decodes a value that takes up all of `input`. Bytes left over are `Malformed`.
pub fn from_bytes<T: Wire>(input: &[u8]) -> Result<T, Error> {
    let (value, rest) = T::decode(input)?;
    if !rest.is_empty() {
        return Err(Error::Malformed);
    }
    Ok(value)
}

impl Wire for u64 {
    /// LEB128: seven bits a byte, lowest first, with the top bit set on all bytes but the last.
    fn encode(&self, out: &mut Vec<u8>) {
        let mut rest = *self;
        while rest >= 0x80 {
            out.push(rest as u8 | 0x80);
            rest >>= 7;
        }
        out.push(rest as u8);
    }

    /// `Malformed` if the tenth byte is above 1, or if a byte other than the first is 0.
    /// `Truncated` if the input ends before either is seen and before the number does.
    fn decode(input: &[u8]) -> Result<(Self, &[u8]), Error> {
        let mut value = 0;
        for (at, &byte) in input.iter().enumerate() {
            if (at == 9 && byte > 1) || (at > 0 && byte == 0) {
                return Err(Error::Malformed);
            }
            value |= u64::from(byte & 0x7f) << (7 * at);
            if byte < 0x80 {
                return Ok((value, &input[at + 1..]));
            }
        }
        Err(Error::Truncated)
    }
}

impl<const N: usize> Wire for [u8; N] {
    /// The bytes as they are.
    fn encode(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(self);
    }

    /// `Truncated` if there are fewer than `N` bytes.
    fn decode(input: &[u8]) -> Result<(Self, &[u8]), Error> {
        let (bytes, rest) = input.split_first_chunk().ok_or(Error::Truncated)?;
        Ok((*bytes, rest))
    }
}

impl Wire for String {
    /// The length in bytes as a `u64`, then the UTF-8.
    fn encode(&self, out: &mut Vec<u8>) {
        (self.len() as u64).encode(out);
        out.extend_from_slice(self.as_bytes());
    }

    /// `Truncated` if fewer bytes follow than the length says, else `Malformed` if not UTF-8.
    fn decode(input: &[u8]) -> Result<(Self, &[u8]), Error> {
        let (length, input) = u64::decode(input)?;
        if length > input.len() as u64 {
            return Err(Error::Truncated);
        }
        let (bytes, rest) = input.split_at(length as usize);
        let text = str::from_utf8(bytes).map_err(|_| Error::Malformed)?;
        Ok((text.to_owned(), rest))
    }
}

impl<T: Wire> Wire for Option<T> {
    /// The byte 0 for `None`, or the byte 1 and the value.
    fn encode(&self, out: &mut Vec<u8>) {
        match self {
            None => out.push(0),
            Some(value) => {
                out.push(1);
                value.encode(out);
            }
        }
    }

    /// `Truncated` if empty, and `Malformed` for any other first byte.
    fn decode(input: &[u8]) -> Result<(Self, &[u8]), Error> {
        match input {
            [] => Err(Error::Truncated),
            [0, rest @ ..] => Ok((None, rest)),
            [1, rest @ ..] => T::decode(rest).map(|(value, rest)| (Some(value), rest)),
            _ => Err(Error::Malformed),
        }
    }
}

impl<T: Wire> Wire for Vec<T> {
    /// The number of items as a `u64`, then the items.
    fn encode(&self, out: &mut Vec<u8>) {
        (self.len() as u64).encode(out);
        for item in self {
            item.encode(out);
        }
    }

    /// The count is untrusted, so no memory is reserved by it.
    fn decode(input: &[u8]) -> Result<(Self, &[u8]), Error> {
        let (count, mut input) = u64::decode(input)?;
        let mut items = Vec::new();
        for _ in 0..count {
            let (item, rest) = T::decode(input)?;
            items.push(item);
            input = rest;
        }
        Ok((items, input))
    }
}

impl<K: Wire + Ord, V: Wire> Wire for BTreeMap<K, V> {
    /// The number of entries as a `u64`, then each key and its value in ascending order of key.
    fn encode(&self, out: &mut Vec<u8>) {
        (self.len() as u64).encode(out);
        for (key, value) in self {
            key.encode(out);
            value.encode(out);
        }
    }

    /// `Malformed` if a key is not above the one before, checked once its value has been read.
    fn decode(input: &[u8]) -> Result<(Self, &[u8]), Error> {
        let (count, mut input) = u64::decode(input)?;
        let mut map = BTreeMap::new();
        for _ in 0..count {
            let (key, rest) = K::decode(input)?;
            let (value, rest) = V::decode(rest)?;
            if map.last_key_value().is_some_and(|(last, _)| *last >= key) {
                return Err(Error::Malformed);
            }
            map.insert(key, value);
            input = rest;
        }
        Ok((map, input))
    }
}
