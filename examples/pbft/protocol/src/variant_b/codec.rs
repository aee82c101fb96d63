// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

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
            // Room is left for the tag, which is filled in once the fields are written.
            let start = out.len();
            out.resize(start + 1, 0);
            let tag = match self {
                Self::Request(fields) => {
                    Wire::encode(fields, out);
                    0
                }
                Self::Reply(fields) => {
                    Wire::encode(fields, out);
                    1
                }
                Self::PrePrepare(fields) => {
                    Wire::encode(fields, out);
                    2
                }
                Self::Vote(fields) => {
                    Wire::encode(fields, out);
                    3
                }
                Self::Checkpoint(fields) => {
                    Wire::encode(fields, out);
                    4
                }
                Self::ViewChange(fields) => {
                    Wire::encode(fields, out);
                    5
                }
                Self::NewView(fields) => {
                    Wire::encode(fields, out);
                    6
                }
                Self::Status(fields) => {
                    Wire::encode(fields, out);
                    7
                }
                Self::Committed(fields) => {
                    Wire::encode(fields, out);
                    8
                }
                Self::Snapshot(checkpoint, state) => {
                    Wire::encode(checkpoint, out);
                    Wire::encode(state, out);
                    9
                }
            };
            out[start] = tag;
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
            /// Reads one field and moves `cursor` past it.
            fn field<T: Wire>(cursor: &mut &[u8]) -> Result<T, Error> {
                let bytes = *cursor;
                let (value, after) = T::decode(bytes)?;
                *cursor = after;
                Ok(value)
            }

            let mut unread = input;
            let message = match unread.split_off_first().copied() {
                None => Err(Error::Truncated),
                Some(0) => field(&mut unread).map(Self::Request),
                Some(1) => field(&mut unread).map(Self::Reply),
                Some(2) => field(&mut unread).map(Self::PrePrepare),
                Some(3) => field(&mut unread).map(Self::Vote),
                Some(4) => field(&mut unread).map(Self::Checkpoint),
                Some(5) => field(&mut unread).map(Self::ViewChange),
                Some(6) => field(&mut unread).map(Self::NewView),
                Some(7) => field(&mut unread).map(Self::Status),
                Some(8) => field(&mut unread).map(Self::Committed),
                Some(9) => field(&mut unread).and_then(|stable| {
                    field(&mut unread).map(|state| Self::Snapshot(stable, state))
                }),
                Some(_) => Err(Error::Malformed),
            };
            message.map(|message| (message, unread))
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
            let (Self::Get(key) | Self::Put(key, _) | Self::Delete(key) | Self::Add(key, _)) = self;
            // Room is left for the tag, which is filled in once the fields are written.
            let start = out.len();
            out.resize(start + 1, 0);
            key.encode(out);
            let tag = match self {
                Self::Get(_) => 0,
                Self::Put(_, text) => {
                    text.encode(out);
                    1
                }
                Self::Delete(_) => 2,
                Self::Add(_, number) => {
                    number.encode(out);
                    3
                }
            };
            out[start] = tag;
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
            /// Reads one field and moves `cursor` past it.
            fn field<T: Wire>(cursor: &mut &[u8]) -> Result<T, Error> {
                let bytes = *cursor;
                let (value, after) = T::decode(bytes)?;
                *cursor = after;
                Ok(value)
            }

            let mut unread = input;
            let operation = match unread.split_off_first().copied() {
                None => Err(Error::Truncated),
                Some(0) => field(&mut unread).map(Self::Get),
                Some(1) => field(&mut unread)
                    .and_then(|key| field(&mut unread).map(|text| Self::Put(key, text))),
                Some(2) => field(&mut unread).map(Self::Delete),
                Some(3) => field(&mut unread)
                    .and_then(|key| field(&mut unread).map(|number| Self::Add(key, number))),
                Some(_) => Err(Error::Malformed),
            };
            operation.map(|operation| (operation, unread))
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
            if let Self::Value(text) = self {
                return tagged(1, text, out);
            }
            let tag = if matches!(self, Self::Refused) { 2 } else { 0 };
            out.extend_from_slice(&[tag]);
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
            let mut unread = input;
            let outcome = match unread.split_off_first().copied() {
                Some(3..) => return Err(Error::Malformed),
                Some(2) => Self::Refused,
                Some(1) => {
                    let text;
                    (text, unread) = String::decode(unread)?;
                    Self::Value(text)
                }
                Some(0) => Self::Absent,
                None => return Err(Error::Truncated),
            };
            Ok((outcome, unread))
        }
    };
}
pub(super) use outcome_decode;
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(2949126919196970371, "codec::<Outcome as Wire>::decode");

//: `codec::<Phase as Wire>::encode`

//: `codec::<Phase as Wire>::decode`
macro_rules! phase_decode {
    () => {
        fn decode(input: &[u8]) -> Result<(Self, &[u8]), Error> {
            if input.is_empty() {
                return Err(Error::Truncated);
            }
            for (tag, phase) in [(1u8, Self::Commit), (0u8, Self::Prepare)] {
                if let Some(unread) = input.strip_prefix(&[tag]) {
                    return Ok((phase, unread));
                }
            }
            Err(Error::Malformed)
        }
    };
}
pub(super) use phase_decode;
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(6941836434676230047, "codec::<Phase as Wire>::decode");

//: `codec::tagged`

//: `codec::wrapped`
