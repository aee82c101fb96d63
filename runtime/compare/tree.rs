//! A value as plain data, which can be perturbed, compared and shown.

use super::effects::Injection;
pub(super) use crate::protocol::Order;

#[derive(Clone)]
pub struct Node {
    /// A transparent wrapper, such as a reference or a `Mutex`, has the node of its content.
    pub type_name: &'static str,
    pub(super) shape: Shape,
}

#[derive(Clone)]
pub(super) enum Shape {
    Integer(i128),
    Float(f64),
    Flag(bool),
    Text(String),
    Bytes(Order, Vec<u8>),
    /// A struct, a tuple or an enum's variant.
    Composite(Variant, Vec<Field>),
    List(Order, Vec<Node>),
    /// The content of an `Rc` or `Arc`, with the address that its clones share.
    Shared(usize, Box<Node>),
    Foreign(Foreign),
    Opaque(Opaque),
    /// The address of a formatter, and after how many bytes its copy fails.
    Formatter(*const u8, Option<usize>),
    /// It is the last part of an input, after the arguments.
    Injections(Vec<Injection>),
    /// A value that the builder makes up.
    Fresh {
        seed: u64,
        variant: Option<usize>,
    },
}

#[derive(Clone, Copy)]
pub(super) struct Variant {
    pub name: &'static str,
    pub number: usize,
    pub of: usize,
}

#[derive(Clone)]
pub(super) struct Field {
    pub name: &'static str,
    /// Whether a caller can set it.
    pub open: bool,
    pub node: Node,
}

#[derive(Clone)]
pub(super) struct Foreign {
    /// What `Debug` prints, with sets and maps sorted.
    pub text: String,
    /// The digest of that text before sorting.
    pub order: u64,
    pub original: *const u8,
}

#[derive(Clone)]
pub(super) struct Opaque {
    pub bytes: Vec<u8>,
    /// It points to memory that could hold anything.
    pub blind: bool,
}

impl Node {
    pub(super) fn fresh(seed: u64, variant: Option<usize>) -> Self {
        Self {
            type_name: "",
            shape: Shape::Fresh { seed, variant },
        }
    }

    pub(super) fn with_room_for_injections(mut self) -> Self {
        if let Shape::Composite(_, fields) = &mut self.shape {
            let node = Node {
                type_name: "",
                shape: Shape::Injections(Vec::new()),
            };
            fields.push(Field {
                name: "",
                open: true,
                node,
            });
        }
        self
    }

    /// The index of an input's injections, and what they are.
    pub(super) fn injection_site(&self) -> Option<(usize, &[Injection])> {
        let Shape::Composite(_, fields) = &self.shape else {
            return None;
        };
        match &fields.last()?.node.shape {
            Shape::Injections(all) => Some((fields.len() - 1, all)),
            _ => None,
        }
    }

    pub(super) fn injections(&self) -> &[Injection] {
        self.injection_site().map_or(&[], |it| it.1)
    }

    /// Its elements have no lasting index.
    pub(super) fn is_unordered(&self) -> bool {
        matches!(self.shape, Shape::List(Order::Set | Order::Map, _))
    }

    pub(super) fn child(&self, index: usize) -> Option<&Node> {
        match &self.shape {
            Shape::Composite(_, fields) => fields.get(index).map(|field| &field.node),
            Shape::List(_, elements) => elements.get(index),
            Shape::Shared(_, content) if index == 0 => Some(content),
            _ => None,
        }
    }

    /// Each part with its index, and whether a caller can set it. Of a list, only so many elements
    /// at both `ends` are taken, and those that are `named`.
    pub(super) fn parts_near_ends(
        &self,
        ends: usize,
        named: &[usize],
    ) -> Vec<(usize, &Node, bool)> {
        match &self.shape {
            Shape::Composite(_, fields) => {
                let numbered = fields.iter().enumerate();
                numbered.map(|(at, it)| (at, &it.node, it.open)).collect()
            }
            Shape::List(_, elements) => {
                let is_taken = |at| at < ends || at + ends >= elements.len() || named.contains(&at);
                let taken = elements.iter().enumerate().filter(|it| is_taken(it.0));
                taken.map(|(at, it)| (at, it, true)).collect()
            }
            Shape::Shared(_, content) => vec![(0, &**content, true)],
            _ => Vec::new(),
        }
    }

    /// A tuple's fields have only numbers.
    pub(super) fn field_name(&self, index: usize) -> Option<&'static str> {
        let Shape::Composite(_, fields) = &self.shape else {
            return None;
        };
        Some(fields.get(index)?.name).filter(|it| !it.starts_with(|it: char| it.is_ascii_digit()))
    }

    pub(super) fn child_mut(&mut self, index: usize) -> Option<&mut Node> {
        match &mut self.shape {
            Shape::Composite(_, fields) => fields.get_mut(index).map(|field| &mut field.node),
            Shape::List(_, elements) => elements.get_mut(index),
            Shape::Shared(_, content) if index == 0 => Some(content),
            _ => None,
        }
    }

    pub(super) fn at(&self, path: &[usize]) -> Option<&Node> {
        path.iter().try_fold(self, |node, &index| node.child(index))
    }

    pub(super) fn at_mut(&mut self, path: &[usize]) -> Option<&mut Node> {
        (path.iter()).try_fold(self, |node, &index| node.child_mut(index))
    }

    /// Another value of its type.
    pub(super) fn with(&self, shape: Shape) -> Node {
        let type_name = self.type_name;
        Node { type_name, shape }
    }

    /// Itself first.
    pub(super) fn visit<'a>(&'a self, visitor: &mut dyn FnMut(&'a Node)) {
        visitor(self);
        let mut index = 0;
        while let Some(child) = self.child(index) {
            child.visit(visitor);
            index += 1;
        }
    }

    /// How many parts it has, itself included.
    pub(super) fn size(&self) -> usize {
        let mut size = 0;
        self.visit(&mut |node| {
            size += match &node.shape {
                Shape::Text(text) => 1 + text.len() / 8,
                Shape::Bytes(_, bytes) => 1 + bytes.len() / 8,
                _ => 1,
            }
        });
        size
    }

    /// Equal for equal values, and the same in every process. It leaves out opaque bytes.
    pub(super) fn digest(&self) -> u64 {
        match &self.shape {
            Shape::Integer(value) => mix(*value as u64, (*value >> 64) as u64),
            Shape::Float(value) if value.is_nan() => 1,
            Shape::Float(value) => mix(2, value.to_bits()),
            Shape::Flag(value) => mix(3, *value as u64),
            Shape::Text(text) | Shape::Foreign(Foreign { text, .. }) => {
                digest_bytes(text.as_bytes())
            }
            Shape::Bytes(_, bytes) => digest_bytes(bytes),
            Shape::Composite(variant, fields) => {
                let mut sum = mix(4, variant.number as u64);
                for field in fields {
                    sum = mix(sum, field.node.digest());
                }
                sum
            }
            Shape::List(_, elements) => {
                let mut sum = mix(5, elements.len() as u64);
                for element in elements {
                    sum = mix(sum, element.digest());
                }
                sum
            }
            Shape::Shared(_, content) => content.digest(),
            Shape::Opaque(_) => 6,
            Shape::Injections(all) => all.iter().fold(8, |sum, it| mix(sum, it.digest())),
            Shape::Formatter(_, room) => mix(7, room.unwrap_or(usize::MAX) as u64),
            Shape::Fresh { seed, variant } => mix(*seed, variant.unwrap_or(usize::MAX) as u64),
        }
    }
}

pub(crate) fn digest_bytes(bytes: &[u8]) -> u64 {
    let mut sum = bytes.len() as u64;
    let mut words = bytes.chunks_exact(8);
    for word in &mut words {
        sum = mix(
            sum,
            u64::from_le_bytes(word.try_into().expect("it has eight")),
        );
    }
    for &byte in words.remainder() {
        sum = mix(sum, byte as u64);
    }
    sum
}

/// The finaliser of SplitMix64, over both numbers.
pub(crate) fn mix(one: u64, other: u64) -> u64 {
    let mut bits = (one.wrapping_add(0x9e37_79b9_7f4a_7c15))
        .wrapping_mul(0xff51_afd7_ed55_8ccd)
        .rotate_left(31)
        ^ other;
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

pub(super) struct Random(pub u64);

impl Random {
    pub fn next(&mut self) -> u64 {
        self.0 = mix(self.0, 7);
        self.0
    }

    pub fn below(&mut self, bound: usize) -> usize {
        (self.next() % bound as u64) as usize
    }

    pub fn choose<'a, T>(&mut self, choices: &'a [T]) -> Option<&'a T> {
        choices.get(self.below(choices.len().max(1)))
    }

    pub fn shuffle<T>(&mut self, list: &mut [T]) {
        for last in (1..list.len()).rev() {
            list.swap(last, self.below(last + 1));
        }
    }
}
