//! The wire format of the protocol's own types.
//!
//! A struct is its fields in order. An enum is one tag byte, which counts its variants from 0 in
//! order of declaration, and then that variant's fields in order. When decoding an enum, empty
//! input is `Truncated` and an unknown tag is `Malformed`.

use crate::*;

macro_rules! records {
    ($($name:ident $(<$param:ident>)? { $($field:ident),+ })+) => {$(
        impl $(<$param: Wire>)? Record for $name $(<$param>)? {
            const NAME: &str = stringify!($name);
        }

        impl $(<$param: Wire>)? Wire for $name $(<$param>)? {
            fn encode(&self, out: &mut Vec<u8>) {
                $(self.$field.encode(out);)+
            }

            fn decode(input: &[u8]) -> Result<(Self, &[u8]), Error> {
                $(let ($field, input) = Wire::decode(input)?;)+
                Ok((Self { $($field),+ }, input))
            }
        }
    )+};
}

records! {
    Signed<T> { signer, body, signature }
    Quorum<T> { body, signatures }
    Request { timestamp, operation }
    Reply { client, timestamp, outcome }
    Proposal { view, sequence, request }
    Vote { phase, view, sequence, digest }
    Certificate { votes, request }
    Checkpoint { sequence, digest }
    ViewChange { view, stable, prepared }
    NewView { view, view_changes }
    Status { next_view, stable, executed }
    State { executed, store, replies }
    Store { entries }
}

impl Wire for Message {
    /// Tags run from 0 for `Request` to 9 for `Snapshot`.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    fn encode(&self, out: &mut Vec<u8>) {
        match self {
            Self::Request(request) => tagged(0, request, out),
            Self::Reply(reply) => tagged(1, reply, out),
            Self::PrePrepare(proposal) => tagged(2, proposal, out),
            Self::Vote(vote) => tagged(3, vote, out),
            Self::Checkpoint(checkpoint) => tagged(4, checkpoint, out),
            Self::ViewChange(change) => tagged(5, change, out),
            Self::NewView(new_view) => tagged(6, new_view, out),
            Self::Status(status) => tagged(7, status, out),
            Self::Committed(certificate) => tagged(8, certificate, out),
            Self::Snapshot(stable, state) => {
                tagged(9, stable, out);
                state.encode(out);
            }
        }
    }
    #[cfg(all(feature = "variant_a", not(any(doc, feature = "reference"))))]
    self::variant_a::message_encode!();
    #[cfg(all(feature = "variant_b", not(any(doc, feature = "reference"))))]
    self::variant_b::message_encode!();
    #[cfg(all(feature = "variant_c", not(any(doc, feature = "reference"))))]
    self::variant_c::message_encode!();

    /// Checks the form only, and no signature.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    fn decode(input: &[u8]) -> Result<(Self, &[u8]), Error> {
        let (tag, input) = input.split_first().ok_or(Error::Truncated)?;
        match tag {
            0 => wrapped(input, Self::Request),
            1 => wrapped(input, Self::Reply),
            2 => wrapped(input, Self::PrePrepare),
            3 => wrapped(input, Self::Vote),
            4 => wrapped(input, Self::Checkpoint),
            5 => wrapped(input, Self::ViewChange),
            6 => wrapped(input, Self::NewView),
            7 => wrapped(input, Self::Status),
            8 => wrapped(input, Self::Committed),
            9 => {
                let (stable, input) = Quorum::decode(input)?;
                wrapped(input, |state| Self::Snapshot(stable, state))
            }
            _ => Err(Error::Malformed),
        }
    }
    #[cfg(all(feature = "variant_a", not(any(doc, feature = "reference"))))]
    self::variant_a::message_decode!();
    #[cfg(all(feature = "variant_b", not(any(doc, feature = "reference"))))]
    self::variant_b::message_decode!();
    #[cfg(all(feature = "variant_c", not(any(doc, feature = "reference"))))]
    self::variant_c::message_decode!();
}

impl Wire for Operation {
    /// `Get` is 0, `Put` 1, `Delete` 2 and `Add` 3. The key comes first.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    fn encode(&self, out: &mut Vec<u8>) {
        match self {
            Self::Get(key) => tagged(0, key, out),
            Self::Put(key, value) => {
                tagged(1, key, out);
                value.encode(out);
            }
            Self::Delete(key) => tagged(2, key, out),
            Self::Add(key, amount) => {
                tagged(3, key, out);
                amount.encode(out);
            }
        }
    }
    #[cfg(all(feature = "variant_a", not(any(doc, feature = "reference"))))]
    self::variant_a::operation_encode!();
    #[cfg(all(feature = "variant_b", not(any(doc, feature = "reference"))))]
    self::variant_b::operation_encode!();
    #[cfg(all(feature = "variant_c", not(any(doc, feature = "reference"))))]
    self::variant_c::operation_encode!();

    /// An unknown tag is reported before anything after it is read.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    fn decode(input: &[u8]) -> Result<(Self, &[u8]), Error> {
        let (tag, input) = input.split_first().ok_or(Error::Truncated)?;
        match tag {
            0 => wrapped(input, Self::Get),
            1 => {
                let (key, input) = String::decode(input)?;
                wrapped(input, |value| Self::Put(key, value))
            }
            2 => wrapped(input, Self::Delete),
            3 => {
                let (key, input) = String::decode(input)?;
                wrapped(input, |amount| Self::Add(key, amount))
            }
            _ => Err(Error::Malformed),
        }
    }
    #[cfg(all(feature = "variant_a", not(any(doc, feature = "reference"))))]
    self::variant_a::operation_decode!();
    #[cfg(all(feature = "variant_b", not(any(doc, feature = "reference"))))]
    self::variant_b::operation_decode!();
    #[cfg(all(feature = "variant_c", not(any(doc, feature = "reference"))))]
    self::variant_c::operation_decode!();
}

impl Wire for Outcome {
    /// `Absent` is 0, `Value` 1 and `Refused` 2.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    fn encode(&self, out: &mut Vec<u8>) {
        match self {
            Self::Absent => out.push(0),
            Self::Value(value) => tagged(1, value, out),
            Self::Refused => out.push(2),
        }
    }
    #[cfg(all(feature = "variant_a", not(any(doc, feature = "reference"))))]
    self::variant_a::outcome_encode!();
    #[cfg(all(feature = "variant_b", not(any(doc, feature = "reference"))))]
    self::variant_b::outcome_encode!();
    #[cfg(all(feature = "variant_c", not(any(doc, feature = "reference"))))]
    self::variant_c::outcome_encode!();

    /// The inverse of `encode`.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    fn decode(input: &[u8]) -> Result<(Self, &[u8]), Error> {
        match input {
            [] => Err(Error::Truncated),
            [0, rest @ ..] => Ok((Self::Absent, rest)),
            [1, rest @ ..] => wrapped(rest, Self::Value),
            [2, rest @ ..] => Ok((Self::Refused, rest)),
            _ => Err(Error::Malformed),
        }
    }
    #[cfg(all(feature = "variant_a", not(any(doc, feature = "reference"))))]
    self::variant_a::outcome_decode!();
    #[cfg(all(feature = "variant_b", not(any(doc, feature = "reference"))))]
    self::variant_b::outcome_decode!();
    #[cfg(all(feature = "variant_c", not(any(doc, feature = "reference"))))]
    self::variant_c::outcome_decode!();
}

impl Wire for Phase {
    /// `Prepare` is 0 and `Commit` 1.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    fn encode(&self, out: &mut Vec<u8>) {
        out.push(*self as u8);
    }
    #[cfg(all(feature = "variant_a", not(any(doc, feature = "reference"))))]
    self::variant_a::phase_encode!();

    /// The inverse of `encode`.
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_b")))]
    #[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_c")))]
    fn decode(input: &[u8]) -> Result<(Self, &[u8]), Error> {
        match input {
            [] => Err(Error::Truncated),
            [0, rest @ ..] => Ok((Self::Prepare, rest)),
            [1, rest @ ..] => Ok((Self::Commit, rest)),
            _ => Err(Error::Malformed),
        }
    }
    #[cfg(all(feature = "variant_a", not(any(doc, feature = "reference"))))]
    self::variant_a::phase_decode!();
    #[cfg(all(feature = "variant_b", not(any(doc, feature = "reference"))))]
    self::variant_b::phase_decode!();
    #[cfg(all(feature = "variant_c", not(any(doc, feature = "reference"))))]
    self::variant_c::phase_decode!();
}

/// Appends the byte `tag` and then `value`.
#[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
fn tagged(tag: u8, value: &impl Wire, out: &mut Vec<u8>) {
    out.push(tag);
    value.encode(out);
}
#[cfg(all(feature = "variant_a", not(any(doc, feature = "reference"))))]
#[allow(unused_imports)]
use self::variant_a::tagged;

/// Decodes a `T` and passes it through `wrap`.
#[cfg_attr(not(any(doc, feature = "reference")), cfg(not(feature = "variant_a")))]
#[cfg_attr(
    all(feature = "variant_b", not(any(doc, feature = "reference"))),
    allow(dead_code)
)]
#[cfg_attr(
    all(feature = "variant_c", not(any(doc, feature = "reference"))),
    allow(dead_code)
)]
fn wrapped<T: Wire, U>(input: &[u8], wrap: impl FnOnce(T) -> U) -> Result<(U, &[u8]), Error> {
    let (value, rest) = T::decode(input)?;
    Ok((wrap(value), rest))
}
#[cfg(all(feature = "variant_a", not(any(doc, feature = "reference"))))]
#[allow(unused_imports)]
use self::variant_a::wrapped;

#[cfg(all(feature = "variant_a", not(any(doc, feature = "reference"))))]
#[doc(hidden)]
#[path = "variant_a/codec.rs"]
mod variant_a;

#[cfg(all(feature = "variant_b", not(any(doc, feature = "reference"))))]
#[doc(hidden)]
#[path = "variant_b/codec.rs"]
mod variant_b;

#[cfg(all(feature = "variant_c", not(any(doc, feature = "reference"))))]
#[doc(hidden)]
#[path = "variant_c/codec.rs"]
mod variant_c;
