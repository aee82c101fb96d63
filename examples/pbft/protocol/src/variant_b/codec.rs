// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[allow(unused_imports, clippy::wildcard_imports)]
use super::*;

macro_rules! message_encode {
    () => {
        fn encode(&self, out: &mut Vec<u8>) {
            // The tag's byte is reserved first, and filled in once the fields are written.
            let start = out.len();
            out.push(0);
            match self {
                Self::Request(body) => body.encode(out),
                Self::Reply(body) => body.encode(out),
                Self::PrePrepare(body) => body.encode(out),
                Self::Vote(body) => body.encode(out),
                Self::Checkpoint(body) => body.encode(out),
                Self::ViewChange(body) => body.encode(out),
                Self::NewView(body) => body.encode(out),
                Self::Status(body) => body.encode(out),
                Self::Committed(body) => body.encode(out),
                Self::Snapshot(stable, state) => {
                    stable.encode(out);
                    state.encode(out);
                }
            }
            out[start] = match self {
                Self::Request(..) => 0,
                Self::Reply(..) => 1,
                Self::PrePrepare(..) => 2,
                Self::Vote(..) => 3,
                Self::Checkpoint(..) => 4,
                Self::ViewChange(..) => 5,
                Self::NewView(..) => 6,
                Self::Status(..) => 7,
                Self::Committed(..) => 8,
                Self::Snapshot(..) => 9,
            };
        }
    };
}
pub(super) use message_encode;

macro_rules! message_decode {
    () => {
        fn decode(input: &[u8]) -> Result<(Self, &[u8]), Error> {
            /// Decodes one field, and moves `cursor` past it.
            fn field<T: Wire>(cursor: &mut &[u8]) -> Result<T, Error> {
                let (value, unread) = T::decode(cursor)?;
                *cursor = unread;
                Ok(value)
            }

            let mut cursor = input;
            let message = match field::<[u8; 1]>(&mut cursor)? {
                [0] => Self::Request(field(&mut cursor)?),
                [1] => Self::Reply(field(&mut cursor)?),
                [2] => Self::PrePrepare(field(&mut cursor)?),
                [3] => Self::Vote(field(&mut cursor)?),
                [4] => Self::Checkpoint(field(&mut cursor)?),
                [5] => Self::ViewChange(field(&mut cursor)?),
                [6] => Self::NewView(field(&mut cursor)?),
                [7] => Self::Status(field(&mut cursor)?),
                [8] => Self::Committed(field(&mut cursor)?),
                [9] => Self::Snapshot(field(&mut cursor)?, field(&mut cursor)?),
                _ => return Err(Error::Malformed),
            };
            Ok((message, cursor))
        }
    };
}
pub(super) use message_decode;

macro_rules! operation_encode {
    () => {
        fn encode(&self, out: &mut Vec<u8>) {
            let (Self::Get(key) | Self::Put(key, _) | Self::Delete(key) | Self::Add(key, _)) = self;
            // The tag starts as that of `Get`, and is corrected once the fields are written.
            let start = out.len();
            tagged(0, key, out);
            match self {
                Self::Get(_) => {}
                Self::Delete(_) => out[start] = 2,
                Self::Put(_, value) => {
                    value.encode(out);
                    out[start] = 1;
                }
                Self::Add(_, amount) => {
                    amount.encode(out);
                    out[start] = 3;
                }
            }
        }
    };
}
pub(super) use operation_encode;

macro_rules! operation_decode {
    () => {
        fn decode(input: &[u8]) -> Result<(Self, &[u8]), Error> {
            /// Reads what follows the key, and builds the operation.
            type Finish = fn(String, &[u8]) -> Result<(Operation, &[u8]), Error>;
            const BY_TAG: [Finish; 4] = [
                |key, rest| Ok((Operation::Get(key), rest)),
                |key, rest| wrapped(rest, |value| Operation::Put(key, value)),
                |key, rest| Ok((Operation::Delete(key), rest)),
                |key, rest| wrapped(rest, |amount| Operation::Add(key, amount)),
            ];

            let [tag, fields @ ..] = input else {
                return Err(Error::Truncated);
            };
            let finish = BY_TAG.get(usize::from(*tag)).ok_or(Error::Malformed)?;
            String::decode(fields).and_then(|(key, rest)| finish(key, rest))
        }
    };
}
pub(super) use operation_decode;

macro_rules! outcome_encode {
    () => {
        fn encode(&self, out: &mut Vec<u8>) {
            let start = out.len();
            if let Self::Value(text) = self {
                text.encode(out);
            }
            // The tag counts the variants that come before this one.
            let tag = u8::from(*self != Self::Absent) + u8::from(*self == Self::Refused);
            out.insert(start, tag);
        }
    };
}
pub(super) use outcome_encode;

macro_rules! outcome_decode {
    () => {
        fn decode(input: &[u8]) -> Result<(Self, &[u8]), Error> {
            use std::cmp::Ordering::{Equal, Greater, Less};

            let (&tag, body) = input.split_first().ok_or(Error::Truncated)?;
            // The two bare tags lie on either side of the one that carries a value.
            let (outcome, rest) = match (tag <= 2, tag.cmp(&1)) {
                (false, _) => return Err(Error::Malformed),
                (true, Equal) => {
                    let (text, rest) = String::decode(body)?;
                    (Self::Value(text), rest)
                }
                (true, Greater) => (Self::Refused, body),
                (true, Less) => (Self::Absent, body),
            };
            Ok((outcome, rest))
        }
    };
}
pub(super) use outcome_decode;

macro_rules! phase_encode {
    () => {
        fn encode(&self, out: &mut Vec<u8>) {
            let tag = u8::from(*self == Self::Commit);
            out.resize(out.len() + 1, tag);
        }
    };
}
pub(super) use phase_encode;

macro_rules! phase_decode {
    () => {
        fn decode(input: &[u8]) -> Result<(Self, &[u8]), Error> {
            for phase in [Self::Commit, Self::Prepare] {
                if let Some(unread) = input.strip_prefix(&[phase as u8]) {
                    return Ok((phase, unread));
                }
            }
            Err(input.first().map_or(Error::Truncated, |_| Error::Malformed))
        }
    };
}
pub(super) use phase_decode;

pub(super) fn tagged(tag: u8, value: &impl Wire, out: &mut Vec<u8>) {
    let start = out.len();
    value.encode(out);
    out.insert(start, tag);
}
