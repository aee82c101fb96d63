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
            // A place is left for the tag, and filled in once the fields are written.
            let start = out.len();
            out.push(0);
            let tag = match self {
                Self::Snapshot(checkpoint, contents) => {
                    checkpoint.encode(out);
                    contents.encode(out);
                    9
                }
                Self::Committed(evidence) => {
                    evidence.encode(out);
                    8
                }
                Self::Status(signed) => {
                    signed.encode(out);
                    7
                }
                Self::NewView(signed) => {
                    signed.encode(out);
                    6
                }
                Self::ViewChange(signed) => {
                    signed.encode(out);
                    5
                }
                Self::Checkpoint(signed) => {
                    signed.encode(out);
                    4
                }
                Self::Vote(signed) => {
                    signed.encode(out);
                    3
                }
                Self::PrePrepare(signed) => {
                    signed.encode(out);
                    2
                }
                Self::Reply(signed) => {
                    signed.encode(out);
                    1
                }
                Self::Request(signed) => {
                    signed.encode(out);
                    0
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
            /// The bytes that have not been read yet.
            struct Cursor<'a>(&'a [u8]);

            impl Cursor<'_> {
                fn field<T: Wire>(&mut self) -> Result<T, Error> {
                    T::decode(self.0).map(|(value, after)| {
                        self.0 = after;
                        value
                    })
                }
            }

            let mut cursor = input.get(1..).map(Cursor).ok_or(Error::Truncated)?;
            let message = match input[0] {
                0 => cursor.field().map(Self::Request),
                1 => cursor.field().map(Self::Reply),
                2 => cursor.field().map(Self::PrePrepare),
                3 => cursor.field().map(Self::Vote),
                4 => cursor.field().map(Self::Checkpoint),
                5 => cursor.field().map(Self::ViewChange),
                6 => cursor.field().map(Self::NewView),
                7 => cursor.field().map(Self::Status),
                8 => cursor.field().map(Self::Committed),
                9 => cursor
                    .field()
                    .and_then(|stable| cursor.field().map(|state| Self::Snapshot(stable, state))),
                10.. => Err(Error::Malformed),
            };
            message.map(|it| (it, cursor.0))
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
            let (tag, key, text, number) = match self {
                Self::Get(key) => (0, key, None, None),
                Self::Put(key, text) => (1, key, Some(text), None),
                Self::Delete(key) => (2, key, None, None),
                Self::Add(key, number) => (3, key, None, Some(number)),
            };
            tagged(tag, key, out);
            if let Some(text) = text {
                text.encode(out);
            }
            if let Some(number) = number {
                number.encode(out);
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
            /// The bytes that have not been read yet.
            struct Cursor<'a>(&'a [u8]);

            impl Cursor<'_> {
                fn field<T: Wire>(&mut self) -> Result<T, Error> {
                    T::decode(self.0).map(|(value, after)| {
                        self.0 = after;
                        value
                    })
                }
            }

            let mut cursor = input.get(1..).map(Cursor).ok_or(Error::Truncated)?;
            let operation = match input[0] {
                0 => Self::Get(cursor.field()?),
                1 => Self::Put(cursor.field()?, cursor.field()?),
                2 => Self::Delete(cursor.field()?),
                3 => Self::Add(cursor.field()?, cursor.field()?),
                4.. => return Err(Error::Malformed),
            };
            Ok((operation, cursor.0))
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
            // The tag starts as that of `Absent`, and the other variants overwrite it.
            let tag_at = out.len();
            out.push(0);
            match self {
                Self::Refused => out[tag_at] = 2,
                Self::Value(text) => {
                    out[tag_at] = 1;
                    String::encode(text, out);
                }
                Self::Absent => {}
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
            if let Some(field) = input.strip_prefix(&[1]) {
                return String::decode(field).map(|(text, unread)| (Self::Value(text), unread));
            }
            // The other variants are a tag and nothing more.
            let unknown = if input.is_empty() {
                Error::Truncated
            } else {
                Error::Malformed
            };
            [(0u8, Self::Absent), (2, Self::Refused)]
                .into_iter()
                .find_map(|(tag, outcome)| {
                    input.strip_prefix(&[tag]).map(|unread| (outcome, unread))
                })
                .ok_or(unknown)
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
            // The phase whose tag the input begins with.
            for phase in [Self::Commit, Self::Prepare] {
                if let Some(unread) = input.strip_prefix(&[phase as u8]) {
                    return Ok((phase, unread));
                }
            }
            Err(if input.is_empty() {
                Error::Truncated
            } else {
                Error::Malformed
            })
        }
    };
}
pub(super) use phase_decode;
#[cfg(not(clippy))]
const _: () = diversify_guard::expect(6941836434676230047, "codec::<Phase as Wire>::decode");

//: `codec::tagged`

//: `codec::wrapped`
