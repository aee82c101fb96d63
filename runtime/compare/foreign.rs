//! Types whose fields we cannot see.
//!
//! One with `Clone` and a complete `Debug` is copied and observed through them. Any other is
//! opaque: it is copied bit by bit with its pointers poisoned, so that an implementation that only carries
//! it along can be compared. One that looks into it needs a live run, where it is a handle.

use std::any::type_name;
use std::fmt::Debug;

use super::debug::normalise;
use super::effects::{kinds, step, Handle, MaybeFuture, Sighted};
use super::execution::Way;
use super::optional::*;
use super::reader::{labelled, Glance, Inventory};
use super::scalars::leaf;
use super::tour::Access;
use super::tree::{digest_bytes, Foreign, Node, Opaque, Order, Shape};
use super::{give_up, leak, meter, Builder, Leaked, Reader};

/// Of an iterator that may have no end.
const MOST_ELEMENTS: usize = 1000;
/// Collections that print like hash tables, and whose order is behaviour.
const ORDERED: [&str; 4] = ["IndexMap", "IndexSet", "LinkedHashMap", "LinkedHashSet"];
/// What `Debug` prints for fields that it leaves out, or for a channel.
const GAPS: [&str; 4] = [".. }", "..)", "Sender {", "Waker"];
const BLANK: &str = "_";
/// Moves an address out of the range that a process can map.
const POISON: usize = 0x00d5 << 48;
const WORD: usize = size_of::<usize>();

/// A foreign value, with those of its traits that let us look at it.
struct Facts<'a> {
    name: &'static str,
    bytes: &'a [u8],
    debug: Option<&'a dyn Debug>,
    is_clone: bool,
    is_future: bool,
    is_iterator: bool,
    /// It gives what is left of an iterator, and leaves the value as it is if asked to.
    elements: &'a dyn Fn(&mut Reader, Draining) -> Option<Node>,
    /// It gives a leaked reference to what the value dereferences to.
    target: &'a dyn Fn() -> Option<Leaked>,
}

#[derive(PartialEq)]
enum Draining {
    Original,
    Clone,
}

pub(super) fn read<T>(value: &T, reader: &mut Reader) -> Node {
    if let Some(bytes) = value.as_buffer() {
        reader.spend(bytes.len() / 16);
        return leaf::<T>(Shape::Bytes(Order::Sequence, bytes.to_vec()));
    }
    let elements = |reader: &mut Reader, draining| {
        let iterator = match draining {
            Draining::Original => &raw const *value as *mut T,
            Draining::Clone if T::CLONE => leak(value.cloned()) as *mut T,
            Draining::Clone => return None,
        };
        // SAFETY: an outcome is ours, and is read once.
        unsafe { T::drained(iterator, reader) }
    };
    let facts = Facts {
        name: type_name::<T>(),
        bytes: bytes_of(value),
        debug: value.as_debug(),
        is_clone: T::CLONE,
        is_future: T::output().is_some(),
        // A range may be too long to drain, and `Debug` shows all of it.
        is_iterator: T::ITERATOR && !type_name::<T>().starts_with("core::ops::range::"),
        elements: &elements,
        target: &|| value.leaked_target(),
    };
    facts.read(reader)
}

/// For a value that has nothing to look at.
pub(super) fn read_pointer(name: &'static str, bytes: &[u8], reader: &mut Reader) -> Node {
    let facts = Facts {
        name,
        bytes,
        debug: None,
        is_clone: false,
        is_future: false,
        is_iterator: false,
        elements: &|_, _| None,
        target: &|| None,
    };
    facts.read(reader)
}

pub(super) fn build<T>(node: &Node, builder: &mut Builder) -> T {
    if let Shape::Bytes(_, bytes) = &node.shape {
        return T::buffer_of(bytes).unwrap_or_else(|| give_up("its state cannot be copied"));
    }
    builder.watchlist.cells += !T::FROZEN as usize;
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

pub(super) fn note_handle(name: &'static str, bytes: &[u8], reader: &mut Reader) {
    if let Some(tour) = &mut reader.tour {
        tour.handles
            .push(Handle::new(name, tour.path(), bytes, reader.memory));
    }
}

impl Facts<'_> {
    fn read(&self, reader: &mut Reader) -> Node {
        let Some(inventory) = reader.outcome_of else {
            if kinds::is_function_pointer(self.name) {
                note_handle(self.name, self.bytes, reader);
            }
            let legible = if self.is_clone {
                self.legible(reader)
            } else {
                None
            };
            return legible.unwrap_or_else(|| {
                if self.is_handle(reader) || kinds::is_closure(self.name) {
                    note_handle(self.name, self.bytes, reader);
                }
                self.opaque(reader)
            });
        };
        if inventory.poisoned.contains(&self.name) {
            return self.opaque(reader);
        }
        if let Some(target) = kinds::is_guard(self.name).then(self.target).flatten() {
            return reader.target(Access::Exclusive, &|| target, &mut |it| {
                read_leaked(target, it)
            });
        }
        if self.is_iterator && reader.glance.is_none() {
            inventory.shown.borrow_mut().push(self.name);
            if let Some(elements) = (self.elements)(reader, Draining::Original) {
                return elements;
            }
        }
        self.as_handle(inventory, reader)
            .unwrap_or_else(|| self.as_new(inventory, reader))
    }

    /// Returns `None` unless the input holds it, or a recorded call has returned its like.
    fn as_handle(&self, inventory: &Inventory, reader: &mut Reader) -> Option<Node> {
        let address = self.bytes.as_ptr() as usize;
        let sighted = Sighted {
            type_name: self.name,
            address,
            size: self.bytes.len(),
            is_reflected: false,
        };
        // All timers point to one driver, so only its place tells a future from another.
        let is_same =
            |it: &&Handle| !self.is_future || it.address == address || it.bytes == self.bytes;
        let given = inventory.foreign.given(sighted).filter(is_same);
        let Some(handle) = given.filter(|_| inventory.way != Way::Copy) else {
            return inventory
                .foreign
                .is_adopted(self.name)
                .then(|| self.by_type());
        };
        let mut parts = vec![("0", step::text(handle.name.clone()))];
        if reader.glance.is_none() {
            let is_data = !self.is_future && !kinds::is_connected(self.name);
            let target = is_data.then(self.target).flatten();
            parts.extend(target.map(|it| ("1", read_leaked(it, reader))));
            let text = is_data.then(|| self.legible(reader)).flatten();
            if target.is_some() || text.is_some() {
                inventory.shown.borrow_mut().push(self.name);
            }
            // None of this proves a difference, but each may hide one.
            let mut hints = vec![
                u64::from(handle.bytes != self.bytes),
                text.map_or(0, |it| it.digest()),
            ];
            if is_data && target.is_none() && hints == [1, 0] {
                let plain = words(self.bytes).filter(|it| !reader.memory.is_writable(*it));
                hints.extend(plain.map(|it| it as u64));
            }
            let bytes = hints.iter().flat_map(|it| it.to_ne_bytes()).collect();
            parts.push((
                "2",
                Node {
                    type_name: self.name,
                    shape: Shape::Opaque(Opaque {
                        bytes,
                        blind: false,
                    }),
                },
            ));
        }
        Some(labelled(step::HANDLE, parts))
    }

    fn as_new(&self, inventory: &Inventory, reader: &mut Reader) -> Node {
        let is_argument = matches!(
            reader.glance,
            Some(Glance::Argument | Glance::TrustedArgument)
        );
        if is_argument && (self.is_iterator || self.is_future || kinds::is_closure(self.name)) {
            let elements = self
                .is_iterator
                .then(|| (self.elements)(reader, Draining::Clone))
                .flatten();
            // What a future does is recorded when it is polled.
            reader.has_passed_over |= elements.is_none() && !self.is_future;
            return elements.unwrap_or_else(blank);
        }
        let is_result = reader.glance == Some(Glance::Result);
        let is_alive = is_result && (self.is_future || kinds::holds_trait_object(self.name));
        if let Some(legible) = (!is_alive).then(|| self.legible(reader)).flatten() {
            return legible;
        }
        match reader.glance {
            Some(Glance::Result) if is_alive || (self.is_handle(reader) && !self.is_iterator) => {
                inventory.foreign.adopt(self.name);
                self.by_type()
            }
            // The padding of a message that an error hands back may look like a pointer on one side.
            Some(Glance::Result) if kinds::short(self.name).ends_with("Error") => self.by_type(),
            Some(Glance::Result | Glance::TrustedArgument) => blank(),
            _ => self.opaque(reader),
        }
    }

    fn is_handle(&self, reader: &Reader) -> bool {
        kinds::is_connected(self.name)
            || kinds::holds_trait_object(self.name)
            || self.is_blind(reader)
    }

    fn is_blind(&self, reader: &Reader) -> bool {
        words(self.bytes).any(|word| reader.memory.is_writable(word))
    }

    fn by_type(&self) -> Node {
        labelled(
            step::HANDLE,
            vec![("0", step::text(kinds::short(self.name).to_owned()))],
        )
    }

    fn opaque(&self, reader: &mut Reader) -> Node {
        reader.spend(self.bytes.len() / 16);
        let opaque = Opaque {
            bytes: self.bytes.to_vec(),
            blind: self.is_blind(reader),
        };
        Node {
            type_name: self.name,
            shape: Shape::Opaque(opaque),
        }
    }

    /// Returns `None` unless `Debug` shows all of it.
    fn legible(&self, reader: &mut Reader) -> Option<Node> {
        let debug = self.debug.filter(|_| !kinds::is_connected(self.name))?;
        // A span is a log's business, and prints the line that made it.
        let text = match self.name.starts_with("tracing::") {
            true => kinds::short(self.name).to_owned(),
            false => format!("{debug:?}"),
        };
        if GAPS.iter().any(|gap| text.contains(gap)) {
            return None;
        }
        reader.spend(4 + text.len() / 4);
        let keeps_order = ORDERED.iter().any(|name| self.name.contains(name));
        let foreign = Foreign {
            text: normalise(&text, reader.memory, !keeps_order),
            order: digest_bytes(normalise(&text, reader.memory, false).as_bytes()),
            original: self.bytes.as_ptr(),
        };
        Some(Node {
            type_name: self.name,
            shape: Shape::Foreign(foreign),
        })
    }
}

fn blank() -> Node {
    labelled(BLANK, Vec::new())
}

/// Whether a glance has left out a part of the value.
pub(super) fn has_gap(node: &Node) -> bool {
    let mut has_gap = false;
    node.visit(&mut |it| {
        has_gap |= matches!(it.shape, Shape::Composite(variant, _) if variant.name == BLANK);
    });
    has_gap
}

fn read_leaked(value: Leaked, reader: &mut Reader) -> Node {
    // SAFETY: it is leaked, and points into the value that is being read.
    reader.value(unsafe { &*value })
}

pub(super) fn drain<I: Iterator>(iterator: &mut I, reader: &mut Reader) -> Node {
    let mut elements = Vec::new();
    while elements.len() < MOST_ELEMENTS {
        // A lazy iterator does the implementation's work as it is read.
        let next = match reader.glance {
            None => meter::counting(|| iterator.next()),
            Some(_) => iterator.next(),
        };
        let Some(element) = next else {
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

fn poisoned(type_name: &'static str, opaque: &Opaque, builder: &mut Builder) -> Vec<u8> {
    if let Some(legacy) = &mut builder.legacy {
        return legacy.take_opaque(type_name, &opaque.bytes);
    }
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

pub(super) fn without_poison(bytes: &[u8]) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for chunk in bytes.chunks_exact_mut(WORD) {
        if word(chunk) & POISON == POISON {
            chunk.copy_from_slice(&(word(chunk) & !POISON).to_ne_bytes());
        }
    }
    bytes
}

pub(super) fn words(bytes: &[u8]) -> impl Iterator<Item = usize> + '_ {
    bytes.chunks_exact(WORD).map(word)
}

fn word(bytes: &[u8]) -> usize {
    usize::from_ne_bytes(bytes.try_into().expect("it is one word"))
}
