//! From a value to its tree.

use std::cell::RefCell;

use super::effects::{Handle, Handles};
use super::execution::Way;
use super::system::Memory;
use super::tour::{Access, Mark, Tour};
use super::tree::{Field, Node, Order, Shape, Variant};
use super::{give_up, Leaked, Value};

const MOST_DEPTH: usize = 200;
const MOST_WORK: u64 = 1_000_000;

pub struct Reader<'a> {
    /// `None` for an input, which must stay as it is. An outcome is ours to use up.
    pub(super) outcome_of: Option<&'a Inventory>,
    pub(super) memory: &'a Memory,
    /// The addresses and sizes of what the `&mut` references in a result point to.
    pub(super) borrowed: Vec<(usize, usize)>,
    pub(super) in_result: bool,
    /// It is there while the run goes on, so nothing may be used up.
    pub(super) glance: Option<Glance>,
    pub(super) tour: Option<Tour>,
    /// A glance has met a closure or an iterator, and cannot tell what that gives.
    pub(super) has_passed_over: bool,
    pub(super) has_met_taken_lock: bool,
    pub(super) work: u64,
    depth: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Glance {
    Argument,
    /// It goes to a value whose state we can see, so what is opaque in it need not be shown.
    TrustedArgument,
    /// Its call accounts for it, and what is opaque in it is a handle from now on.
    Result,
    /// As another thread sees it, to which a taken lock shows nothing.
    Shared,
}

/// What one run's input holds besides plain data.
#[derive(Default)]
pub(super) struct Inventory {
    pub way: Way,
    pub foreign: Handles,
    /// The types of handles whose state an outcome has shown after all.
    pub shown: RefCell<Vec<&'static str>>,
    /// The types that were copied bit by bit, with their pointers poisoned.
    pub poisoned: Vec<&'static str>,
    /// The address of each `Rc` and `Arc` whose content can change.
    pub handles: Vec<usize>,
    /// The bytes of each channel's sender.
    pub senders: Vec<Vec<u8>>,
}

impl Inventory {
    /// The handle of the test's input that a copied sender stands for.
    pub fn sender(&self, bytes: &[u8]) -> Option<&Handle> {
        let number = self.senders.iter().position(|it| it == bytes)?;
        self.foreign
            .given
            .iter()
            .filter(|it| it.is_sender())
            .nth(number)
    }

    /// Whether a copy can use a handle without being stopped.
    pub fn has_copied_handles(&self) -> bool {
        self.foreign
            .given
            .iter()
            .any(|it| it.is_sender() || !it.needs_fork())
    }
}

impl<'a> Reader<'a> {
    pub(super) fn new(memory: &'a Memory, outcome_of: Option<&'a Inventory>) -> Self {
        Self {
            outcome_of,
            memory,
            borrowed: Vec::new(),
            in_result: false,
            glance: None,
            tour: None,
            has_passed_over: false,
            has_met_taken_lock: false,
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
            let node = self.part((fields.len(), name), &mut |it| it.value(value));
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
        let before = self.tour.as_ref().map(Tour::state);
        let node = value.read_value(self);
        self.depth -= 1;
        if let (Some(tour), Some(before)) = (&mut self.tour, before) {
            tour.visit(value, &node, before);
        }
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
        let element = |(index, value)| self.part((index, ""), &mut |it| it.value(value));
        let shape = Shape::List(order, values.enumerate().map(element).collect());
        Node { type_name, shape }
    }

    pub(super) fn map(
        &mut self,
        type_name: &'static str,
        entries: &mut dyn Iterator<Item = (&dyn Value, &dyn Value)>,
    ) -> Node {
        let pair = |(index, (key, value))| {
            let fields = [("0", true, key), ("1", true, value)];
            self.part((index, ""), &mut |it| it.composite("", ("", 0, 1), &fields))
        };
        let shape = Shape::List(Order::Map, entries.enumerate().map(pair).collect());
        Node { type_name, shape }
    }

    /// `step` is the index and the name of the part in the value around it.
    #[inline(always)]
    pub(super) fn part(
        &mut self,
        step: (usize, &'static str),
        read: &mut dyn FnMut(&mut Self) -> Node,
    ) -> Node {
        let Some(tour) = &mut self.tour else {
            return read(self);
        };
        tour.trail.push(step);
        let node = read(self);
        self.tour.iter_mut().for_each(|tour| _ = tour.trail.pop());
        node
    }

    /// Reads what can change behind a shared reference.
    pub(super) fn cell(&mut self, content: &dyn Value) -> Node {
        self.note_cell();
        self.tour.iter_mut().for_each(|tour| tour.cell_depth += 1);
        let node = self.value(content);
        self.tour.iter_mut().for_each(|tour| tour.cell_depth -= 1);
        node
    }

    pub(super) fn note_cell(&mut self) {
        self.tour
            .iter_mut()
            .for_each(|tour| tour.watchlist.cells += 1);
    }

    /// Reads temporaries.
    pub(super) fn detached(&mut self, read: &mut dyn FnMut(&mut Self) -> Node) -> Node {
        let tour = self.tour.take();
        let node = read(self);
        self.tour = tour;
        node
    }

    /// Reads the target of a pointer. If the caller could see it change, a tour watches `pointer()`.
    pub(super) fn target(
        &mut self,
        access: Access,
        pointer: &dyn Fn() -> Leaked,
        read: &mut dyn FnMut(&mut Self) -> Node,
    ) -> Node {
        let since = self
            .tour
            .as_ref()
            .map_or(Mark::default(), |it| it.watchlist.mark());
        let node = read(self);
        if let Some(tour) = self.tour.as_mut().filter(|it| it.watches) {
            if access == Access::Exclusive || tour.watchlist.has_cells_since(since) {
                tour.watch(since, pointer(), access);
            }
        }
        node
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
