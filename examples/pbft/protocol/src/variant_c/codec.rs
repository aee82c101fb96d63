// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.

#[allow(unused_imports, clippy::wildcard_imports)]
use super::*;

macro_rules! message_encode {
    () => {
        fn encode(&self, out: &mut Vec<u8>) {
            /// The encoding half of `Wire`, in a form that can be a trait object.
            trait Field {
                fn write(&self, out: &mut Vec<u8>);
            }

            impl<T: Wire> Field for T {
                fn write(&self, out: &mut Vec<u8>) {
                    self.encode(out);
                }
            }

            let (tag, first, second): (u8, &dyn Field, Option<&dyn Field>) = match self {
                Self::Snapshot(stable, state) => (9, stable, Some(state)),
                Self::Committed(certificate) => (8, certificate, None),
                Self::Status(signed) => (7, signed, None),
                Self::NewView(signed) => (6, signed, None),
                Self::ViewChange(signed) => (5, signed, None),
                Self::Checkpoint(signed) => (4, signed, None),
                Self::Vote(signed) => (3, signed, None),
                Self::PrePrepare(signed) => (2, signed, None),
                Self::Reply(signed) => (1, signed, None),
                Self::Request(signed) => (0, signed, None),
            };
            out.push(tag);
            for field in std::iter::once(first).chain(second) {
                field.write(out);
            }
        }
    };
}
pub(super) use message_encode;

macro_rules! message_decode {
    () => {
        fn decode(input: &[u8]) -> Result<(Self, &[u8]), Error> {
            if input.is_empty() {
                return Err(Error::Truncated);
            }
            let after = |tag: u8| input.strip_prefix(&[tag]);
            // Votes are by far the most common, so they are tried first.
            after(3)
                .map(|body| wrapped(body, Self::Vote))
                .or_else(|| Some(wrapped(after(7)?, Self::Status)))
                .or_else(|| Some(wrapped(after(2)?, Self::PrePrepare)))
                .or_else(|| Some(wrapped(after(0)?, Self::Request)))
                .or_else(|| Some(wrapped(after(1)?, Self::Reply)))
                .or_else(|| Some(wrapped(after(4)?, Self::Checkpoint)))
                .or_else(|| Some(wrapped(after(8)?, Self::Committed)))
                .or_else(|| Some(wrapped(after(5)?, Self::ViewChange)))
                .or_else(|| Some(wrapped(after(6)?, Self::NewView)))
                .unwrap_or_else(|| {
                    let (stable, body) = Quorum::decode(after(9).ok_or(Error::Malformed)?)?;
                    wrapped(body, |state| Self::Snapshot(stable, state))
                })
        }
    };
}
pub(super) use message_decode;

macro_rules! operation_encode {
    () => {
        fn encode(&self, out: &mut Vec<u8>) {
            let (tag, key, operand) = match self {
                Self::Get(key) => (0, key, None),
                Self::Put(key, value) => (1, key, Some(value)),
                Self::Delete(key) => (2, key, None),
                Self::Add(key, _) => (3, key, None),
            };
            out.push(tag);
            std::iter::once(key)
                .chain(operand)
                .for_each(|text| text.encode(out));
            if let Self::Add(_, amount) = self {
                amount.encode(out);
            }
        }
    };
}
pub(super) use operation_encode;

macro_rules! operation_decode {
    () => {
        fn decode(input: &[u8]) -> Result<(Self, &[u8]), Error> {
            let (tag, (key, rest)) = match input {
                [] => return Err(Error::Truncated),
                [4..=u8::MAX, ..] => return Err(Error::Malformed),
                [tag, fields @ ..] => (*tag, String::decode(fields)?),
            };
            match tag {
                1 => String::decode(rest).map(|(value, rest)| (Self::Put(key, value), rest)),
                3 => u64::decode(rest).map(|(amount, rest)| (Self::Add(key, amount), rest)),
                0 => Ok((Self::Get(key), rest)),
                _ => Ok((Self::Delete(key), rest)),
            }
        }
    };
}
pub(super) use operation_decode;

macro_rules! outcome_encode {
    () => {
        fn encode(&self, out: &mut Vec<u8>) {
            let (tag, payload) = match self {
                Self::Absent => (0, None),
                Self::Value(text) => (1, Some(text)),
                Self::Refused => (2, None),
            };
            out.extend([tag]);
            if let Some(text) = payload {
                text.encode(out);
            }
        }
    };
}
pub(super) use outcome_encode;

macro_rules! outcome_decode {
    () => {
        fn decode(input: &[u8]) -> Result<(Self, &[u8]), Error> {
            if let Some(rest) = input.strip_prefix(&[2]) {
                return Ok((Self::Refused, rest));
            }
            // The other two variants are laid out like an optional string.
            wrapped(input, |text: Option<String>| {
                text.map_or(Self::Absent, Self::Value)
            })
        }
    };
}
pub(super) use outcome_decode;

macro_rules! phase_decode {
    () => {
        fn decode(input: &[u8]) -> Result<(Self, &[u8]), Error> {
            let (head, unread) = input.split_at(input.len().min(1));
            if head.iter().any(|&tag| tag > 1) {
                return Err(Error::Malformed);
            }
            let phase = if head.contains(&1) {
                Self::Commit
            } else {
                Self::Prepare
            };
            head.last().map(|_| (phase, unread)).ok_or(Error::Truncated)
        }
    };
}
pub(super) use phase_decode;

#[allow(dead_code)]
pub(super) fn tagged(tag: u8, value: &impl Wire, out: &mut Vec<u8>) {
    let mut payload = Vec::new();
    value.encode(&mut payload);
    out.extend(std::iter::once(tag).chain(payload));
}

pub(super) fn wrapped<T: Wire, U>(
    input: &[u8],
    wrap: impl FnOnce(T) -> U,
) -> Result<(U, &[u8]), Error> {
    match T::decode(input) {
        Err(refusal) => Err(refusal),
        Ok((inner, unread)) => {
            let consumed = input.len() - unread.len();
            Ok((wrap(inner), &input[consumed..]))
        }
    }
}
