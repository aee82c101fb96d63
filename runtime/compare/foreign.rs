//! Types whose fields we cannot see.
//!
//! One with `Clone` and a complete `Debug` is copied and observed through them. Any other is
//! opaque: it is copied bit by bit with its pointers poisoned, so that an implementation that only carries
//! it along can be compared, and one that looks into it crashes.

use std::any::type_name;
use std::fmt::Debug;
use std::marker::Freeze;

use super::debug::normalise;
use super::scalars::leaf;
use super::tree::{digest_bytes, Foreign, Node, Opaque, Order, Shape};
use super::{give_up, leak, Builder, Reader};

/// Of an iterator that may have no end.
const MOST_ELEMENTS: usize = 1000;
/// Collections that print like hash tables, and whose order is behaviour.
const ORDERED: [&str; 4] = ["IndexMap", "IndexSet", "LinkedHashMap", "LinkedHashSet"];
/// Moves an address out of the range that a process can map.
const POISON: usize = 0x00d5 << 48;
const WORD: usize = size_of::<usize>();

pub(super) fn read<T>(value: &T, reader: &mut Reader) -> Node {
    let name = type_name::<T>();
    let is_legible = match reader.outcome_of {
        Some(inventory) => !inventory.poisoned.contains(&name),
        None => T::CLONE,
    };
    // A range may be too long to drain, and `Debug` shows all of it.
    let is_range = name.starts_with("core::ops::range::");
    if is_legible && reader.outcome_of.is_some() && !is_range {
        // SAFETY: an outcome is ours, and is read once.
        if let Some(elements) = unsafe { T::drained(&raw const *value as *mut T, reader) } {
            return elements;
        }
    }
    let debug = if is_legible { value.as_debug() } else { None };
    read_erased(name, debug, bytes_of(value), reader)
}

pub(super) fn build<T>(node: &Node, builder: &mut Builder) -> T {
    builder.cells += !T::FROZEN as usize;
    // SAFETY: a node is built only as the type that it was read from.
    unsafe {
        match &node.shape {
            Shape::Foreign(foreign) => (*foreign.original.cast::<T>()).cloned(),
            Shape::Opaque(opaque) if opaque.bytes.len() == size_of::<T>() => {
                let bytes = poisoned(node.type_name, opaque, builder);
                bytes.as_ptr().cast::<T>().read_unaligned()
            }
            _ => T::made_up(),
        }
    }
}

pub(super) fn read_opaque(type_name: &'static str, bytes: &[u8], reader: &mut Reader) -> Node {
    reader.spend(bytes.len() / 16);
    let blind = bytes
        .chunks_exact(WORD)
        .any(|bytes| reader.memory.is_writable(word(bytes)));
    let bytes = bytes.to_vec();
    Node {
        type_name,
        shape: Shape::Opaque(Opaque { bytes, blind }),
    }
}

pub(super) fn drain<I: Iterator>(iterator: &mut I, reader: &mut Reader) -> Node {
    let mut elements = Vec::new();
    while elements.len() < MOST_ELEMENTS {
        let Some(element) = iterator.next() else {
            break;
        };
        // SAFETY: it was leaked just now.
        elements.push(reader.value(unsafe { &*leak(element) }));
    }
    leaf::<I>(Shape::List(Order::Sequence, elements))
}

pub(super) fn bytes_of<T>(value: &T) -> &[u8] {
    // SAFETY: padding reads as whatever is there, and a difference in bytes rejects nothing.
    unsafe { std::slice::from_raw_parts((&raw const *value).cast(), size_of::<T>()) }
}

fn read_erased(
    type_name: &'static str,
    debug: Option<&dyn Debug>,
    bytes: &[u8],
    reader: &mut Reader,
) -> Node {
    let text = debug.map(|value| format!("{value:?}"));
    match text.filter(|text| !text.contains(".. }") && !text.contains("..)")) {
        Some(text) => {
            reader.spend(4 + text.len() / 4);
            let keeps_order = ORDERED.iter().any(|name| type_name.contains(name));
            let foreign = Foreign {
                text: normalise(&text, reader.memory, !keeps_order),
                order: digest_bytes(normalise(&text, reader.memory, false).as_bytes()),
                original: bytes.as_ptr(),
            };
            Node {
                type_name,
                shape: Shape::Foreign(foreign),
            }
        }
        None => read_opaque(type_name, bytes, reader),
    }
}

fn poisoned(type_name: &'static str, opaque: &Opaque, builder: &mut Builder) -> Vec<u8> {
    let mut bytes = opaque.bytes.clone();
    for chunk in bytes.chunks_exact_mut(WORD) {
        if builder.memory.is_writable(word(chunk)) {
            chunk.copy_from_slice(&(word(chunk) | POISON).to_ne_bytes());
        }
    }
    if bytes
        .chunks_exact(WORD)
        .any(|chunk| word(chunk) & POISON == POISON)
    {
        builder.inventory.poisoned.push(type_name);
    }
    bytes
}

fn word(bytes: &[u8]) -> usize {
    usize::from_ne_bytes(bytes.try_into().expect("it is one word"))
}

/// Asks any type for a trait that it may lack.
macro_rules! optional {
    ($name:ident: $bound:ident {
        $(const $constant:ident;)?
        $($(#[$unsafe:ident])? fn $method:ident($($parameters:tt)*) -> $result:ty = $with:expr, else $without:expr;)?
    }) => {
        trait $name: Sized {
            $(const $constant: bool;)?
            $($($unsafe)? fn $method($($parameters)*) -> $result;)?
        }

        #[allow(unused_variables)]
        impl<T> $name for T {
            $(default const $constant: bool = false;)?
            $(default $($unsafe)? fn $method($($parameters)*) -> $result { $without })?
        }

        impl<T: $bound> $name for T {
            $(const $constant: bool = true;)?
            $($($unsafe)? fn $method($($parameters)*) -> $result { $with })?
        }
    };
}

optional!(MaybeFreeze: Freeze {
    const FROZEN;
});
optional!(MaybeDebug: Debug {
    fn as_debug(&self) -> Option<&dyn Debug> = Some(self), else None;
});
optional!(MaybeClone: Clone {
    const CLONE;
    fn cloned(&self) -> Self = self.clone(), else give_up("its state cannot be copied");
});
optional!(MaybeDefault: Default {
    fn made_up() -> Self = Self::default(), else give_up("a foreign value cannot be made up");
});
optional!(MaybeIterator: Iterator {
    #[unsafe]
    fn drained(this: *mut Self, reader: &mut Reader) -> Option<Node> =
        // SAFETY: the caller owns `this`, and reads it once.
        Some(drain(unsafe { &mut *this }, reader)), else None;
});
