//! How a run in another process is asked for, and how it reports. Both ends are the same program,
//! so a name travels as its distance from a fixed place in that program.

use std::time::Duration;

use crate::compare::effects::{Fate, Injection, Offer};
use crate::compare::execution::Run;
use crate::compare::meter::operands::Comparison;
use crate::compare::outcome::{Outcome, Termination};
use crate::compare::tree::{Field, Foreign, Node, Opaque, Order, Shape, Variant};
use crate::footprint::{Bits, Footprint};
use crate::protocol::{Call, Cost, Message, Position, Uncompared};

static ANCHOR: u8 = 0;

pub trait Wire: Sized {
    fn put(&self, bytes: &mut Vec<u8>);
    fn take(bytes: &mut &[u8]) -> Option<Self>;
}

/// These have no invalid bit patterns that `put` could write.
macro_rules! plain {
    ($($type:ty)*) => {$(
        impl Wire for $type {
            fn put(&self, bytes: &mut Vec<u8>) {
                bytes.extend_from_slice(crate::compare::foreign::bytes_of(self));
            }

            fn take(bytes: &mut &[u8]) -> Option<Self> {
                let taken = bytes.split_off(..size_of::<Self>())?;
                // SAFETY: the same program wrote them from a value of this type.
                Some(unsafe { taken.as_ptr().cast::<Self>().read_unaligned() })
            }
        }
    )*};
}

plain!(bool u8 u64 usize i128 f64 Order Termination Duration Cost Comparison);

macro_rules! messages {
    ($($type:ty)*) => {$(
        impl Wire for $type {
            fn put(&self, bytes: &mut Vec<u8>) {
                Wire::put(&self.encode(), bytes);
            }

            fn take(bytes: &mut &[u8]) -> Option<Self> {
                Self::decode(&<String as Wire>::take(bytes)?)
            }
        }
    )*};
}

messages!(Call Position Uncompared);

macro_rules! structs {
    ($($type:ident { $($field:ident)* })*) => {$(
        impl Wire for $type {
            fn put(&self, bytes: &mut Vec<u8>) {
                $(Wire::put(&self.$field, bytes);)*
            }

            fn take(bytes: &mut &[u8]) -> Option<Self> {
                Some(Self { $($field: Wire::take(bytes)?),* })
            }
        }
    )*};
}

use super::rerun::Request;

structs! {
    Node { type_name shape }
    Variant { name number of }
    Field { name open node }
    Opaque { bytes blind }
    Footprint { own repeated callees steps }
    Offer { fate key occurrence step }
    Injection { fate key label }
    Run { outcome footprint panic_at forged needs_fork offers doubt work time cost operands }
    Request { call number changes injections salt }
}

/// A variant that is left out cannot be read.
macro_rules! enums {
    ($($type:ident { $($tag:literal $variant:ident $(($($field:ident),*))?)* })*) => {$(
        impl Wire for $type {
            fn put(&self, bytes: &mut Vec<u8>) {
                #[allow(unreachable_patterns)]
                match self {
                    $(Self::$variant $(($($field),*))? => {
                        bytes.push($tag);
                        $($(Wire::put($field, bytes);)*)?
                    })*
                    _ => bytes.push(u8::MAX),
                }
            }

            fn take(bytes: &mut &[u8]) -> Option<Self> {
                Some(match <u8 as Wire>::take(bytes)? {
                    $($tag => Self::$variant $(($({ let $field = Wire::take(bytes)?; $field }),*))?,)*
                    _ => return None,
                })
            }
        }
    )*};
}

enums! {
    Shape {
        0 Integer(value) 1 Float(value) 2 Flag(value) 3 Text(text) 4 Bytes(order, all)
        5 Composite(variant, fields) 6 List(order, elements) 7 Shared(address, content)
        8 Foreign(foreign) 9 Opaque(opaque)
    }
    Outcome { 0 Returned(tree) 1 Panicked(text) 2 DebugPanicked(text) 3 Terminated(how) 4 Unobserved(why) }
    Fate { 0 Fails(way) 1 IsContended 2 IsCancelled 3 IsOvertaken(number) 4 ComesLater(time) 5 Varies }
}

impl Wire for &'static str {
    fn put(&self, bytes: &mut Vec<u8>) {
        let distance = (self.as_ptr() as usize).wrapping_sub(&raw const ANCHOR as usize);
        Wire::put(&(distance, self.len()), bytes);
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        let (distance, length): (usize, usize) = Wire::take(bytes)?;
        let start = (&raw const ANCHOR as usize).wrapping_add(distance) as *const u8;
        if length == 0 {
            return Some("");
        }
        // SAFETY: each name in a tree that was read from a value is a constant of the program.
        Some(unsafe { std::str::from_utf8_unchecked(std::slice::from_raw_parts(start, length)) })
    }
}

impl Wire for String {
    fn put(&self, bytes: &mut Vec<u8>) {
        Wire::put(&self.len(), bytes);
        bytes.extend_from_slice(self.as_bytes());
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        let length: usize = Wire::take(bytes)?;
        Some(
            std::str::from_utf8(bytes.split_off(..length)?)
                .ok()?
                .to_owned(),
        )
    }
}

impl<T: Wire> Wire for Vec<T> {
    fn put(&self, bytes: &mut Vec<u8>) {
        Wire::put(&self.len(), bytes);
        self.iter().for_each(|element| element.put(bytes));
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        let length: usize = Wire::take(bytes)?;
        (0..length).map(|_| T::take(bytes)).collect()
    }
}

impl<T: Wire> Wire for Option<T> {
    fn put(&self, bytes: &mut Vec<u8>) {
        Wire::put(&self.is_some(), bytes);
        self.iter().for_each(|content| content.put(bytes));
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        if Wire::take(bytes)? {
            T::take(bytes).map(Some)
        } else {
            Some(None)
        }
    }
}

impl<A: Wire, B: Wire> Wire for (A, B) {
    fn put(&self, bytes: &mut Vec<u8>) {
        self.0.put(bytes);
        self.1.put(bytes);
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        Some((A::take(bytes)?, B::take(bytes)?))
    }
}

impl Wire for Box<Node> {
    fn put(&self, bytes: &mut Vec<u8>) {
        Node::put(self, bytes);
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        Node::take(bytes).map(Self::new)
    }
}

impl Wire for Bits {
    fn put(&self, bytes: &mut Vec<u8>) {
        Wire::put(&self.words().to_vec(), bytes);
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        Wire::take(bytes).map(Self::of_words)
    }
}

/// The original stays behind, so the value can be compared and shown but not built.
impl Wire for Foreign {
    fn put(&self, bytes: &mut Vec<u8>) {
        Wire::put(&self.text, bytes);
        Wire::put(&self.order, bytes);
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        let (text, order) = Wire::take(bytes)?;
        Some(Self {
            text,
            order,
            original: std::ptr::null(),
        })
    }
}
