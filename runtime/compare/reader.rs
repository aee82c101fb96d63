//! From a value to its tree.

use super::system::Memory;
use super::tree::{Field, Node, Order, Shape, Variant};
use super::{give_up, Value};

const MOST_DEPTH: usize = 200;
const MOST_WORK: u64 = 1_000_000;

pub struct Reader<'a> {
    /// `None` for an input, which must stay as it is. An outcome is ours to use up.
    pub(super) outcome_of: Option<&'a Inventory>,
    pub(super) memory: &'a Memory,
    /// The addresses and sizes of what the `&mut` references in a result point to.
    pub(super) borrowed: Vec<(usize, usize)>,
    pub(super) in_result: bool,
    pub(super) work: u64,
    depth: usize,
}

/// What the builder put into one copy of an input, besides plain data.
#[derive(Default)]
pub(super) struct Inventory {
    /// The types that were copied bit by bit, with their pointers poisoned.
    pub poisoned: Vec<&'static str>,
    /// The address of each `Rc` and `Arc` whose content can change.
    pub handles: Vec<usize>,
    /// The bytes of each channel's sender.
    pub senders: Vec<Vec<u8>>,
}

impl<'a> Reader<'a> {
    pub(super) fn new(memory: &'a Memory, outcome_of: Option<&'a Inventory>) -> Self {
        Self {
            outcome_of,
            memory,
            borrowed: Vec::new(),
            in_result: false,
            work: 0,
            depth: 0,
        }
    }

    /// Variant `number` of the `of` that the type has. A field is its name, whether a caller can
    /// set it, and its value.
    pub fn composite(
        &mut self,
        type_name: &'static str,
        (name, number, of): (&'static str, usize, usize),
        values: &[(&'static str, bool, &dyn Value)],
    ) -> Node {
        let mut fields = Vec::with_capacity(values.len());
        for &(name, open, value) in values {
            let node = self.value(value);
            fields.push(Field { name, open, node });
        }
        let shape = Shape::Composite(Variant { name, number, of }, fields);
        Node { type_name, shape }
    }

    pub(super) fn value(&mut self, value: &dyn Value) -> Node {
        self.spend(1);
        self.depth += 1;
        if self.depth > MOST_DEPTH {
            give_up("its state is cyclic or too deep to copy");
        }
        let node = value.read_value(self);
        self.depth -= 1;
        let place = (
            value as *const dyn Value as *const u8 as usize,
            size_of_val(value),
        );
        if self.in_result || place.1 == 0 || !self.borrowed.contains(&place) {
            return node;
        }
        labelled("returned", vec![("0", node)])
    }

    pub(super) fn list(
        &mut self,
        type_name: &'static str,
        order: Order,
        values: &mut dyn Iterator<Item = &dyn Value>,
    ) -> Node {
        let shape = Shape::List(order, values.map(|value| self.value(value)).collect());
        Node { type_name, shape }
    }

    pub(super) fn map(
        &mut self,
        type_name: &'static str,
        entries: &mut dyn Iterator<Item = (&dyn Value, &dyn Value)>,
    ) -> Node {
        let pair =
            |(key, value)| self.composite("", ("", 0, 1), &[("0", true, key), ("1", true, value)]);
        let shape = Shape::List(Order::Map, entries.map(pair).collect());
        Node { type_name, shape }
    }

    pub(super) fn spend(&mut self, work: usize) {
        self.work += work as u64;
        if self.work > MOST_WORK {
            give_up("its state is too large to copy");
        }
    }
}

/// A node that stands for no value of the program.
pub(super) fn labelled(name: &'static str, parts: Vec<(&'static str, Node)>) -> Node {
    let field = |(name, node)| Field {
        name,
        open: true,
        node,
    };
    let variant = Variant {
        name,
        number: name.len(),
        of: 1,
    };
    Node {
        type_name: "",
        shape: Shape::Composite(variant, parts.into_iter().map(field).collect()),
    }
}
