// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[allow(unused_imports, clippy::wildcard_imports)]
use super::*;

#[cfg(not(clippy))]
#[allow(dead_code)]
mod diversify_guard {
    const SOURCE: &[u8] = include_bytes!("../codec.rs");
    include!("diversify-guard.rs");
}

//: `codec::<Message as Wire>::encode`
macro_rules! message_encode {
    () => {
        fn encode(&self, out: &mut Vec<u8>) {
            out.push(match self {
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
            });
            match self {
                Self::Request(signed) => signed.encode(out),
                Self::Reply(signed) => signed.encode(out),
                Self::PrePrepare(signed) => signed.encode(out),
                Self::Vote(signed) => signed.encode(out),
                Self::Checkpoint(signed) => signed.encode(out),
                Self::ViewChange(signed) => signed.encode(out),
                Self::NewView(signed) => signed.encode(out),
                Self::Status(signed) => signed.encode(out),
                Self::Committed(certificate) => certificate.encode(out),
                Self::Snapshot(stable, state) => {
                    stable.encode(out);
                    state.encode(out);
                }
            }
        }
    };
}
pub(super) use message_encode;
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(5663733534629249761, "codec::<Message as Wire>::encode");

//: `codec::<Message as Wire>::decode`
macro_rules! message_decode {
    () => {
        fn decode(input: &[u8]) -> Result<(Self, &[u8]), Error> {
            type Reader = fn(&[u8]) -> Result<(Message, &[u8]), Error>;

            // One reader for each variant, indexed by tag.
            let readers: [Reader; 10] = [
                |bytes| wrapped(bytes, Message::Request),
                |bytes| wrapped(bytes, Message::Reply),
                |bytes| wrapped(bytes, Message::PrePrepare),
                |bytes| wrapped(bytes, Message::Vote),
                |bytes| wrapped(bytes, Message::Checkpoint),
                |bytes| wrapped(bytes, Message::ViewChange),
                |bytes| wrapped(bytes, Message::NewView),
                |bytes| wrapped(bytes, Message::Status),
                |bytes| wrapped(bytes, Message::Committed),
                |bytes| {
                    let (stable, after_stable) = Quorum::decode(bytes)?;
                    let (state, rest) = State::decode(after_stable)?;
                    Ok((Message::Snapshot(stable, state), rest))
                },
            ];
            let [tag, fields @ ..] = input else {
                return Err(Error::Truncated);
            };
            let read = readers.get(usize::from(*tag)).ok_or(Error::Malformed)?;
            read(fields)
        }
    };
}
pub(super) use message_decode;
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(10956087956195583913, "codec::<Message as Wire>::decode");

//: `codec::<Operation as Wire>::encode`
macro_rules! operation_encode {
    () => {
        fn encode(&self, out: &mut Vec<u8>) {
            // Every operation is a tag and one or two strings. Only `Add` has a number after them.
            let (tag, strings): (u8, &[&String]) = match self {
                Self::Get(key) => (0, &[key]),
                Self::Put(key, text) => (1, &[key, text]),
                Self::Delete(key) => (2, &[key]),
                Self::Add(key, _) => (3, &[key]),
            };
            out.push(tag);
            for string in strings {
                String::encode(string, out);
            }
            if let Self::Add(_, amount) = self {
                u64::encode(amount, out);
            }
        }
    };
}
pub(super) use operation_encode;
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(17185850890164849363, "codec::<Operation as Wire>::encode");

//: `codec::<Operation as Wire>::decode`
macro_rules! operation_decode {
    () => {
        fn decode(input: &[u8]) -> Result<(Self, &[u8]), Error> {
            let (tag, fields) = match input {
                [] => return Err(Error::Truncated),
                [tag @ 0..=3, fields @ ..] => (*tag, fields),
                _ => return Err(Error::Malformed),
            };
            // Every variant begins with its key.
            let (key, rest) = String::decode(fields)?;
            match tag {
                0 => Ok((Self::Get(key), rest)),
                2 => Ok((Self::Delete(key), rest)),
                1 => String::decode(rest).map(|(value, left)| (Self::Put(key, value), left)),
                _ => u64::decode(rest).map(|(amount, left)| (Self::Add(key, amount), left)),
            }
        }
    };
}
pub(super) use operation_decode;
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(7149948416301839583, "codec::<Operation as Wire>::decode");

//: `codec::<Outcome as Wire>::encode`
macro_rules! outcome_encode {
    () => {
        fn encode(&self, out: &mut Vec<u8>) {
            let tag: u8 = match self {
                Self::Absent => 0,
                Self::Value(_) => 1,
                Self::Refused => 2,
            };
            out.extend_from_slice(&[tag]);
            if let Self::Value(text) = self {
                text.encode(out);
            }
        }
    };
}
pub(super) use outcome_encode;
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(12253953045822674737, "codec::<Outcome as Wire>::encode");

//: `codec::<Outcome as Wire>::decode`
macro_rules! outcome_decode {
    () => {
        fn decode(input: &[u8]) -> Result<(Self, &[u8]), Error> {
            let (&tag, fields) = input.split_first().ok_or(Error::Truncated)?;
            if tag > 2 {
                return Err(Error::Malformed);
            }
            // Only `Value` has a field.
            if tag == 1 {
                let (text, rest) = String::decode(fields)?;
                return Ok((Self::Value(text), rest));
            }
            let bare = if tag == 0 {
                Self::Absent
            } else {
                Self::Refused
            };
            Ok((bare, fields))
        }
    };
}
pub(super) use outcome_decode;
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(2949126919196970371, "codec::<Outcome as Wire>::decode");

//: `codec::<Phase as Wire>::encode`
macro_rules! phase_encode {
    () => {
        fn encode(&self, out: &mut Vec<u8>) {
            let tag: &[u8] = match self {
                Self::Prepare => &[0],
                Self::Commit => &[1],
            };
            out.extend_from_slice(tag);
        }
    };
}
pub(super) use phase_encode;
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(12929145557920752707, "codec::<Phase as Wire>::encode");

//: `codec::<Phase as Wire>::decode`
macro_rules! phase_decode {
    () => {
        fn decode(input: &[u8]) -> Result<(Self, &[u8]), Error> {
            const BY_TAG: [Phase; 2] = [Phase::Prepare, Phase::Commit];

            let (&tag, unread) = input.split_first().ok_or(Error::Truncated)?;
            BY_TAG
                .get(usize::from(tag))
                .map(|&phase| (phase, unread))
                .ok_or(Error::Malformed)
        }
    };
}
pub(super) use phase_decode;
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(6941836434676230047, "codec::<Phase as Wire>::decode");

//: `codec::tagged`
#[allow(dead_code)]
pub(super) fn tagged(tag: u8, value: &impl Wire, out: &mut Vec<u8>) {
    out.extend_from_slice(&[tag]);
    Wire::encode(value, out);
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(6023401471389391679, "codec::tagged");

//: `codec::wrapped`
pub(super) fn wrapped<T: Wire, U>(
    input: &[u8],
    wrap: impl FnOnce(T) -> U,
) -> Result<(U, &[u8]), Error> {
    T::decode(input).map(|(inner, unread)| (wrap(inner), unread))
}
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(3527714574611201111, "codec::wrapped");
