//! Reflection for the collections of `std`, by content: capacity and hash order are left out.

use std::any::type_name;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};
use std::hash::{BuildHasher, Hash, RandomState};

use super::builder::seed;
use super::tree::{mix, Node, Order, Shape};
use super::{give_up, Builder, Reader, Reflect, Value};

const MOST_RESERVED_BYTES: usize = 1 << 16;

/// Bytes are too many for a node each.
pub(super) trait Element: Sized {
    fn read_all(all: &[Self], name: &'static str, order: Order, reader: &mut Reader) -> Node;
    fn build_all(node: &Node, builder: &mut Builder) -> Vec<Self>;
}

impl<T> Element for T {
    default fn read_all(all: &[T], name: &'static str, order: Order, reader: &mut Reader) -> Node {
        reader.list(name, order, &mut all.iter().map(erase))
    }

    default fn build_all(node: &Node, builder: &mut Builder) -> Vec<T> {
        let mut all = Vec::new();
        for_elements(node, &mut |element| all.push(builder.value(element)));
        all
    }
}

impl Element for u8 {
    fn read_all(all: &[u8], type_name: &'static str, order: Order, reader: &mut Reader) -> Node {
        reader.spend(all.len() / 16);
        Node {
            type_name,
            shape: Shape::Bytes(order, all.to_vec()),
        }
    }

    fn build_all(node: &Node, _: &mut Builder) -> Vec<u8> {
        match &node.shape {
            Shape::Bytes(_, bytes) => bytes.clone(),
            _ => vec![1; seed(node) as usize % 2],
        }
    }
}

impl<T> Reflect for Vec<T> {
    fn read(&self, reader: &mut Reader) -> Node {
        let is_reserved = self.capacity() > self.len()
            && self.capacity().saturating_mul(size_of::<T>()) <= MOST_RESERVED_BYTES
            && size_of::<T>() > 0;
        if let Some(tour) = reader.tour.as_mut().filter(|_| is_reserved) {
            tour.note_capacity(type_name::<Self>(), self.capacity());
        }
        T::read_all(self, type_name::<Self>(), Order::Sequence, reader)
    }

    fn build(node: &Node, builder: &mut Builder) -> Self {
        let capacity = builder.capacity(type_name::<Self>());
        let mut all = T::build_all(node, builder);
        all.reserve_exact(capacity.saturating_sub(all.len()));
        all
    }
}

impl<T, const N: usize> Reflect for [T; N] {
    fn read(&self, reader: &mut Reader) -> Node {
        T::read_all(self, type_name::<Self>(), Order::Array, reader)
    }

    fn build(node: &Node, builder: &mut Builder) -> Self {
        if let Shape::Fresh { seed, .. } = node.shape {
            let fresh = |index| builder.value(&Node::fresh(mix(seed, index as u64), None));
            return std::array::from_fn(fresh);
        }
        let all = T::build_all(node, builder);
        all.try_into()
            .unwrap_or_else(|_| give_up("an array changed its length"))
    }
}

macro_rules! lists {
    ($($type:ident<T $(: $bound:ident)?> $order:ident $add:ident;)*) => {$(
        impl<T $(: $bound)?> Reflect for $type<T> {
            fn read(&self, reader: &mut Reader) -> Node {
                reader.list(type_name::<Self>(), Order::$order, &mut self.iter().map(erase))
            }

            fn build(node: &Node, builder: &mut Builder) -> Self {
                let mut all = Self::new();
                for_elements(node, &mut |element| {
                    all.$add(builder.value(element));
                });
                all
            }
        }
    )*};
}

lists! {
    VecDeque<T> Sequence push_back;
    LinkedList<T> Sequence push_back;
    BTreeSet<T: Ord> Set insert;
}

impl<T: Ord> Reflect for BinaryHeap<T> {
    fn read(&self, reader: &mut Reader) -> Node {
        unordered(reader.list(type_name::<Self>(), Order::Set, &mut self.iter().map(erase)))
    }

    fn build(node: &Node, builder: &mut Builder) -> Self {
        let mut all = Self::new();
        for_elements(node, &mut |element| all.push(builder.value(element)));
        all
    }
}

impl<K: Ord, V> Reflect for BTreeMap<K, V> {
    fn read(&self, reader: &mut Reader) -> Node {
        reader.map(type_name::<Self>(), &mut self.iter().map(erase_both))
    }

    fn build(node: &Node, builder: &mut Builder) -> Self {
        let mut all = Self::new();
        for_elements(node, &mut |entry| {
            let mut parts = builder.parts(entry, 1);
            all.insert(parts.next(true), parts.next(true));
        });
        all
    }
}

impl<T: Eq + Hash, S: BuildHasher + Default> Reflect for HashSet<T, S> {
    fn read(&self, reader: &mut Reader) -> Node {
        unordered(reader.list(type_name::<Self>(), Order::Set, &mut self.iter().map(erase)))
    }

    fn build(node: &Node, builder: &mut Builder) -> Self {
        let mut all = Self::with_capacity_and_hasher(capacity(builder), S::salted(builder.salt));
        for_elements(node, &mut |element| {
            all.insert(builder.value(element));
        });
        all
    }
}

impl<K: Eq + Hash, V, S: BuildHasher + Default> Reflect for HashMap<K, V, S> {
    fn read(&self, reader: &mut Reader) -> Node {
        unordered(reader.map(type_name::<Self>(), &mut self.iter().map(erase_both)))
    }

    fn build(node: &Node, builder: &mut Builder) -> Self {
        let mut all = Self::with_capacity_and_hasher(capacity(builder), S::salted(builder.salt));
        for_elements(node, &mut |entry| {
            let mut parts = builder.parts(entry, 1);
            all.insert(parts.next(true), parts.next(true));
        });
        all
    }
}

/// Copies with one salt iterate in one order.
trait Salted {
    fn salted(salt: u64) -> Self;
}

impl<S: Default> Salted for S {
    default fn salted(_: u64) -> Self {
        Self::default()
    }
}

impl Salted for RandomState {
    fn salted(salt: u64) -> Self {
        // SAFETY: it is two keys, and any will do.
        unsafe { std::mem::transmute([salt, salt]) }
    }
}

/// Where the hasher has no keys, the capacity varies the order.
fn capacity(builder: &Builder) -> usize {
    (1 << (builder.salt % 10)) - 1
}

fn for_elements(node: &Node, action: &mut dyn FnMut(&Node)) {
    match &node.shape {
        Shape::List(_, elements) => elements.iter().for_each(action),
        _ => {
            (0..seed(node) % 3).for_each(|index| action(&Node::fresh(mix(seed(node), index), None)))
        }
    }
}

fn unordered(mut node: Node) -> Node {
    if let Shape::List(order, elements) = &mut node.shape {
        let key = |element: &Node| match element.child(0) {
            Some(key) if *order == Order::Map => key.digest(),
            _ => element.digest(),
        };
        elements.sort_by_cached_key(key);
    }
    node
}

fn erase<T>(value: &T) -> &dyn Value {
    value
}

fn erase_both<'a, K, V>((key, value): (&'a K, &'a V)) -> (&'a dyn Value, &'a dyn Value) {
    (key, value)
}
