// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[allow(unused_imports, clippy::wildcard_imports)]
use super::*;

macro_rules! message_encode {
    () => {
        fn encode(&self, out: &mut Vec<u8>) {
            let tag = match self {
                Self::Request(_) => 0,
                Self::Reply(_) => 1,
                Self::PrePrepare(_) => 2,
                Self::Vote(_) => 3,
                Self::Checkpoint(_) => 4,
                Self::ViewChange(_) => 5,
                Self::NewView(_) => 6,
                Self::Status(_) => 7,
                Self::Committed(_) => 8,
                Self::Snapshot(..) => 9,
            };
            out.extend(std::iter::once(tag));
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
        }
    };
}
pub(super) use message_encode;

macro_rules! message_decode {
    () => {
        fn decode(input: &[u8]) -> Result<(Self, &[u8]), Error> {
            type Decoder = fn(&[u8]) -> Result<(Message, &[u8]), Error>;
            // Indexed by tag.
            const DECODERS: [Decoder; 10] = [
                |body| wrapped(body, Message::Request),
                |body| wrapped(body, Message::Reply),
                |body| wrapped(body, Message::PrePrepare),
                |body| wrapped(body, Message::Vote),
                |body| wrapped(body, Message::Checkpoint),
                |body| wrapped(body, Message::ViewChange),
                |body| wrapped(body, Message::NewView),
                |body| wrapped(body, Message::Status),
                |body| wrapped(body, Message::Committed),
                |body| {
                    Quorum::decode(body).and_then(|(stable, rest)| {
                        wrapped(rest, |state| Message::Snapshot(stable, state))
                    })
                },
            ];
            let [tag, body @ ..] = input else {
                return Err(Error::Truncated);
            };
            let decoder = DECODERS.get(usize::from(*tag)).ok_or(Error::Malformed)?;
            decoder(body)
        }
    };
}
pub(super) use message_decode;

macro_rules! operation_encode {
    () => {
        fn encode(&self, out: &mut Vec<u8>) {
            let (Self::Get(key) | Self::Put(key, _) | Self::Delete(key) | Self::Add(key, _)) = self;
            let start = out.len();
            key.encode(out);
            let tag = match self {
                Self::Add(_, amount) => {
                    amount.encode(out);
                    3
                }
                Self::Delete(_) => 2,
                Self::Put(_, value) => {
                    value.encode(out);
                    1
                }
                Self::Get(_) => 0,
            };
            out.insert(start, tag);
        }
    };
}
pub(super) use operation_encode;

macro_rules! operation_decode {
    () => {
        fn decode(input: &[u8]) -> Result<(Self, &[u8]), Error> {
            input
                .split_first()
                .ok_or(Error::Truncated)
                .and_then(|(&tag, body)| (tag < 4).then_some((tag, body)).ok_or(Error::Malformed))
                .and_then(|(tag, body)| String::decode(body).map(|(key, rest)| (tag, key, rest)))
                .and_then(|(tag, key, rest)| match tag {
                    0 => Ok((Self::Get(key), rest)),
                    1 => wrapped(rest, |value| Self::Put(key, value)),
                    2 => Ok((Self::Delete(key), rest)),
                    _ => wrapped(rest, |amount| Self::Add(key, amount)),
                })
        }
    };
}
pub(super) use operation_decode;

macro_rules! outcome_encode {
    () => {
        fn encode(&self, out: &mut Vec<u8>) {
            let (tag, text) = match self {
                Self::Refused => (2, None),
                Self::Value(text) => (1, Some(text)),
                Self::Absent => (0, None),
            };
            out.extend_from_slice(&[tag]);
            text.into_iter().for_each(|it| it.encode(out));
        }
    };
}
pub(super) use outcome_encode;

macro_rules! outcome_decode {
    () => {
        fn decode(input: &[u8]) -> Result<(Self, &[u8]), Error> {
            if let Some(text) = input.strip_prefix(&[1]) {
                return wrapped(text, Self::Value);
            }
            let (&tag, rest) = input.split_first().ok_or(Error::Truncated)?;
            [(0, Self::Absent), (2, Self::Refused)]
                .into_iter()
                .find_map(|(known, outcome)| (known == tag).then_some((outcome, rest)))
                .ok_or(Error::Malformed)
        }
    };
}
pub(super) use outcome_decode;

macro_rules! phase_encode {
    () => {
        fn encode(&self, out: &mut Vec<u8>) {
            out.extend_from_slice(match self {
                Self::Commit => &[1],
                Self::Prepare => &[0],
            });
        }
    };
}
pub(super) use phase_encode;

macro_rules! phase_decode {
    () => {
        fn decode(input: &[u8]) -> Result<(Self, &[u8]), Error> {
            let (&tag, rest) = input.split_first().ok_or(Error::Truncated)?;
            [Self::Prepare, Self::Commit]
                .get(usize::from(tag))
                .map(|&phase| (phase, rest))
                .ok_or(Error::Malformed)
        }
    };
}
pub(super) use phase_decode;

#[allow(dead_code)]
pub(super) fn tagged(tag: u8, value: &impl Wire, out: &mut Vec<u8>) {
    out.extend_from_slice(&[tag]);
    Wire::encode(value, out);
}

pub(super) fn wrapped<T: Wire, U>(
    input: &[u8],
    wrap: impl FnOnce(T) -> U,
) -> Result<(U, &[u8]), Error> {
    T::decode(input).map(|(inner, unread)| (wrap(inner), unread))
}
