//! Reflection for numbers, text, tuples and the plain enums of `std`.

use std::any::type_name;
use std::cmp::Reverse;
use std::ops::{Bound, Range};
use std::time::Duration;

use super::builder::seed;
use super::tree::{Node, Shape};
use super::{Builder, Reader, Reflect};

pub(super) fn leaf<T: ?Sized>(shape: Shape) -> Node {
    Node {
        type_name: type_name::<T>(),
        shape,
    }
}

macro_rules! integers {
    ($($type:ty)*) => {$(
        impl Reflect for $type {
            fn read(&self, _: &mut Reader) -> Node {
                leaf::<Self>(Shape::Integer(*self as i128))
            }

            fn build(node: &Node, builder: &mut Builder) -> Self {
                let value = builder.integer(node);
                // The upper half of `u128` is stored as negative numbers.
                match Self::BITS {
                    128 => value as Self,
                    _ => value.clamp(Self::MIN as i128, Self::MAX as i128) as Self,
                }
            }
        }
    )*};
}

integers!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);

macro_rules! floats {
    ($($type:ty)*) => {$(
        impl Reflect for $type {
            fn read(&self, _: &mut Reader) -> Node {
                leaf::<Self>(Shape::Float(*self as f64))
            }

            fn build(node: &Node, builder: &mut Builder) -> Self {
                match node.shape {
                    Shape::Float(value) => value as Self,
                    _ => builder.integer(node) as Self,
                }
            }
        }
    )*};
}

floats!(f32 f64);

impl Reflect for bool {
    fn read(&self, _: &mut Reader) -> Node {
        leaf::<Self>(Shape::Flag(*self))
    }

    fn build(node: &Node, _: &mut Builder) -> Self {
        match node.shape {
            Shape::Flag(value) => value,
            _ => seed(node) % 2 == 0,
        }
    }
}

impl Reflect for String {
    fn read(&self, reader: &mut Reader) -> Node {
        reader.spend(self.len() / 16);
        leaf::<Self>(Shape::Text(self.clone()))
    }

    fn build(node: &Node, _: &mut Builder) -> Self {
        match &node.shape {
            Shape::Text(text) => text.clone(),
            _ => "a".repeat(seed(node) as usize % 2),
        }
    }
}

impl Reflect for Duration {
    fn read(&self, reader: &mut Reader) -> Node {
        let fields: &[(_, _, &dyn super::Value)] = &[
            ("secs", true, &self.as_secs()),
            ("nanos", true, &self.subsec_nanos()),
        ];
        reader.detached(&mut |it| it.composite(type_name::<Self>(), ("Duration", 0, 1), fields))
    }

    fn build(node: &Node, builder: &mut Builder) -> Self {
        let mut parts = builder.parts(node, 1);
        Self::new(parts.next(true), parts.next::<u32>(true).min(999_999_999))
    }
}

/// Each variant is its number, its name, its path and its fields.
macro_rules! composites {
    ($(<$($generic:ident),*> $type:ty, $count:literal {
        $($number:literal $name:literal $($path:ident)::+ { $($field:tt: $binding:ident),* })*
    })*) => {$(
        impl<$($generic),*> Reflect for $type {
            fn read(&self, reader: &mut Reader) -> Node {
                match self {$(
                    $($path)::+ { $($field: $binding),* } => reader.composite(
                        type_name::<Self>(),
                        ($name, $number, $count),
                        &[$((stringify!($field), true, $binding)),*],
                    ),
                )*}
            }

            fn build(node: &Node, builder: &mut Builder) -> Self {
                let mut parts = builder.parts(node, $count);
                match parts.variant {
                    $($number => $($path)::+ { $($field: parts.next(true)),* },)*
                    _ => parts.missing(),
                }
            }
        }
    )*};
}

composites! {
    <T> Option<T>, 2 { 0 "None" None {} 1 "Some" Some { 0: value } }
    <T, E> Result<T, E>, 2 { 0 "Ok" Ok { 0: value } 1 "Err" Err { 0: error } }
    <T> Range<T>, 1 { 0 "Range" Range { start: start, end: end } }
    <T> Reverse<T>, 1 { 0 "Reverse" Reverse { 0: value } }
    <T> Bound<T>, 3 {
        0 "Included" Bound::Included { 0: value }
        1 "Excluded" Bound::Excluded { 0: value }
        2 "Unbounded" Bound::Unbounded {}
    }
}

/// Implements the tuple of all the fields, and every shorter one.
macro_rules! tuples {
    ([$($index:tt $generic:ident)*] $($next_index:tt $next:ident $($rest:tt)*)?) => {
        impl<$($generic),*> Reflect for ($($generic,)*) {
            fn read(&self, reader: &mut Reader) -> Node {
                reader.composite(
                    type_name::<Self>(),
                    ("", 0, 1),
                    &[$((stringify!($index), true, &self.$index)),*],
                )
            }

            #[allow(unused, clippy::unused_unit)] // The empty tuple has no parts.
            fn build(node: &Node, builder: &mut Builder) -> Self {
                let mut parts = builder.parts(node, 1);
                ($(parts.next::<$generic>(true),)*)
            }
        }

        tuples!(@next [$($index $generic)*] $($next_index $next $($rest)*)?);
    };
    (@next [$($done:tt)*]) => {};
    (@next [$($done:tt)*] $index:tt $generic:ident $($rest:tt)*) => {
        tuples!([$($done)* $index $generic] $($rest)*);
    };
}

tuples!([] 0 A 1 B 2 C 3 D 4 E 5 F 6 G 7 H 8 I 9 J 10 K 11 L);
