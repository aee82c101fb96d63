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
#[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
pub fn from_bytes<T: Wire>(input: &[u8]) -> Result<T, Error> {
    let (value, rest) = T::decode(input)?;
    if !rest.is_empty() {
        return Err(Error::Malformed);
    }
    Ok(value)
}
#[cfg(all(feature = "variant_a", not(any(doc, feature = "reference"))))]
#[allow(unused_imports)]
pub use self::variant_a::from_bytes;

impl Wire for u64 {
    /// LEB128: seven bits a byte, lowest first, with the top bit set on all bytes but the last.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    fn encode(&self, out: &mut Vec<u8>) {
        let mut rest = *self;
        while rest >= 0x80 {
            out.push(rest as u8 | 0x80);
            rest >>= 7;
        }
        out.push(rest as u8);
    }
    #[cfg(all(feature = "variant_a", not(any(doc, feature = "reference"))))]
    self::variant_a::u64_encode!();
    #[cfg(all(feature = "variant_b", not(any(doc, feature = "reference"))))]
    self::variant_b::u64_encode!();
    #[cfg(all(feature = "variant_c", not(any(doc, feature = "reference"))))]
    self::variant_c::u64_encode!();

    /// `Malformed` if the tenth byte is above 1, or if a byte other than the first is 0.
    /// `Truncated` if the input ends before either is seen and before the number does.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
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
    #[cfg(all(feature = "variant_a", not(any(doc, feature = "reference"))))]
    self::variant_a::u64_decode!();
    #[cfg(all(feature = "variant_b", not(any(doc, feature = "reference"))))]
    self::variant_b::u64_decode!();
    #[cfg(all(feature = "variant_c", not(any(doc, feature = "reference"))))]
    self::variant_c::u64_decode!();
}

impl<const N: usize> Wire for [u8; N] {
    /// The bytes as they are.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    fn encode(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(self);
    }
    #[cfg(all(feature = "variant_a", not(any(doc, feature = "reference"))))]
    self::variant_a::u8_encode!();

    /// `Truncated` if there are fewer than `N` bytes.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    fn decode(input: &[u8]) -> Result<(Self, &[u8]), Error> {
        let (bytes, rest) = input.split_first_chunk().ok_or(Error::Truncated)?;
        Ok((*bytes, rest))
    }
    #[cfg(all(feature = "variant_a", not(any(doc, feature = "reference"))))]
    self::variant_a::u8_decode!();
    #[cfg(all(feature = "variant_b", not(any(doc, feature = "reference"))))]
    self::variant_b::u8_decode!();
}

impl Wire for String {
    /// The length in bytes as a `u64`, then the UTF-8.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    fn encode(&self, out: &mut Vec<u8>) {
        (self.len() as u64).encode(out);
        out.extend_from_slice(self.as_bytes());
    }
    #[cfg(all(feature = "variant_a", not(any(doc, feature = "reference"))))]
    self::variant_a::string_encode!();

    /// `Truncated` if fewer bytes follow than the length says, else `Malformed` if not UTF-8.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    fn decode(input: &[u8]) -> Result<(Self, &[u8]), Error> {
        let (length, input) = u64::decode(input)?;
        if length > input.len() as u64 {
            return Err(Error::Truncated);
        }
        let (bytes, rest) = input.split_at(length as usize);
        let text = str::from_utf8(bytes).map_err(|_| Error::Malformed)?;
        Ok((text.to_owned(), rest))
    }
    #[cfg(all(feature = "variant_a", not(any(doc, feature = "reference"))))]
    self::variant_a::string_decode!();
    #[cfg(all(feature = "variant_b", not(any(doc, feature = "reference"))))]
    self::variant_b::string_decode!();
    #[cfg(all(feature = "variant_c", not(any(doc, feature = "reference"))))]
    self::variant_c::string_decode!();
}

impl<T: Wire> Wire for Option<T> {
    /// The byte 0 for `None`, or the byte 1 and the value.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    fn encode(&self, out: &mut Vec<u8>) {
        match self {
            None => out.push(0),
            Some(value) => {
                out.push(1);
                value.encode(out);
            }
        }
    }
    #[cfg(all(feature = "variant_a", not(any(doc, feature = "reference"))))]
    self::variant_a::option_encode!();
    #[cfg(all(feature = "variant_b", not(any(doc, feature = "reference"))))]
    self::variant_b::option_encode!();
    #[cfg(all(feature = "variant_c", not(any(doc, feature = "reference"))))]
    self::variant_c::option_encode!();

    /// `Truncated` if empty, and `Malformed` for any other first byte.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    fn decode(input: &[u8]) -> Result<(Self, &[u8]), Error> {
        match input {
            [] => Err(Error::Truncated),
            [0, rest @ ..] => Ok((None, rest)),
            [1, rest @ ..] => T::decode(rest).map(|(value, rest)| (Some(value), rest)),
            _ => Err(Error::Malformed),
        }
    }
    #[cfg(all(feature = "variant_a", not(any(doc, feature = "reference"))))]
    self::variant_a::option_decode!();
    #[cfg(all(feature = "variant_b", not(any(doc, feature = "reference"))))]
    self::variant_b::option_decode!();
    #[cfg(all(feature = "variant_c", not(any(doc, feature = "reference"))))]
    self::variant_c::option_decode!();
}

impl<T: Wire> Wire for Vec<T> {
    /// The number of items as a `u64`, then the items.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    fn encode(&self, out: &mut Vec<u8>) {
        (self.len() as u64).encode(out);
        for item in self {
            item.encode(out);
        }
    }
    #[cfg(all(feature = "variant_a", not(any(doc, feature = "reference"))))]
    self::variant_a::vec_encode!();
    #[cfg(all(feature = "variant_b", not(any(doc, feature = "reference"))))]
    self::variant_b::vec_encode!();
    #[cfg(all(feature = "variant_c", not(any(doc, feature = "reference"))))]
    self::variant_c::vec_encode!();

    /// The count is untrusted, so no memory is reserved by it.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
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
    #[cfg(all(feature = "variant_a", not(any(doc, feature = "reference"))))]
    self::variant_a::vec_decode!();
    #[cfg(all(feature = "variant_b", not(any(doc, feature = "reference"))))]
    self::variant_b::vec_decode!();
    #[cfg(all(feature = "variant_c", not(any(doc, feature = "reference"))))]
    self::variant_c::vec_decode!();
}

impl<K: Wire + Ord, V: Wire> Wire for BTreeMap<K, V> {
    /// The number of entries as a `u64`, then each key and its value in ascending order of key.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    fn encode(&self, out: &mut Vec<u8>) {
        (self.len() as u64).encode(out);
        for (key, value) in self {
            key.encode(out);
            value.encode(out);
        }
    }
    #[cfg(all(feature = "variant_a", not(any(doc, feature = "reference"))))]
    self::variant_a::b_tree_map_encode!();
    #[cfg(all(feature = "variant_b", not(any(doc, feature = "reference"))))]
    self::variant_b::b_tree_map_encode!();
    #[cfg(all(feature = "variant_c", not(any(doc, feature = "reference"))))]
    self::variant_c::b_tree_map_encode!();

    /// `Malformed` if a key is not above the one before, checked once its value has been read.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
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
    #[cfg(all(feature = "variant_a", not(any(doc, feature = "reference"))))]
    self::variant_a::b_tree_map_decode!();
    #[cfg(all(feature = "variant_b", not(any(doc, feature = "reference"))))]
    self::variant_b::b_tree_map_decode!();
    #[cfg(all(feature = "variant_c", not(any(doc, feature = "reference"))))]
    self::variant_c::b_tree_map_decode!();
}

#[cfg(all(feature = "variant_a", not(any(doc, feature = "reference"))))]
#[doc(hidden)]
#[path = "variant_a/wire.rs"]
mod variant_a;

#[cfg(all(feature = "variant_b", not(any(doc, feature = "reference"))))]
#[doc(hidden)]
#[path = "variant_b/wire.rs"]
mod variant_b;

#[cfg(all(feature = "variant_c", not(any(doc, feature = "reference"))))]
#[doc(hidden)]
#[path = "variant_c/wire.rs"]
mod variant_c;
