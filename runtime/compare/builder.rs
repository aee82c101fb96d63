//! From a tree to a value that shares nothing with the original.

use std::any::type_name;

use super::live::patch::Legacy;
use super::perturb::Donors;
use super::reader::Inventory;
use super::system::Memory;
use super::tour::{Access, Capacity, Mark, Watched, Watchlist};
use super::tree::{mix, Node, Random, Shape};
use super::{give_up, Leaked, Value};

/// Bounds a made-up value of a recursive type.
const MOST_FRESH_PARTS: usize = 200;

pub struct Builder<'a> {
    pub(super) memory: &'a Memory,
    pub(super) inventory: Inventory,
    pub(super) watchlist: Watchlist,
    /// What was sent into each channel, and written to each formatter.
    pub(super) outlets: Vec<Watched>,
    /// Each `Rc` and `Arc` so far, by the address of the original and its type.
    pub(super) shared: Vec<(usize, &'static str, Leaked)>,
    /// It is there when a part of the real arguments is built anew.
    pub(super) legacy: Option<Legacy>,
    /// Varies the order of hash tables.
    pub(super) salt: u64,
    /// It made up a private field.
    pub(super) forged: bool,
    pub(super) work: u64,
    pub(super) capacities: &'a [Capacity],
    argument: &'static str,
    /// The name of the field that is being built.
    field: &'static str,
    donors: &'a Donors,
    fresh_parts: usize,
}

/// The fields of a composite, in order.
pub struct Parts<'a, 'b> {
    pub variant: usize,
    node: &'a Node,
    builder: &'a mut Builder<'b>,
    taken: usize,
}

impl<'b> Builder<'b> {
    pub(super) fn new(memory: &'b Memory, donors: &'b Donors, salt: u64) -> Self {
        Self {
            memory,
            inventory: Inventory::default(),
            watchlist: Watchlist::default(),
            outlets: Vec::new(),
            shared: Vec::new(),
            legacy: None,
            salt,
            forged: false,
            work: 0,
            capacities: &[],
            argument: "",
            field: "",
            donors,
            fresh_parts: 0,
        }
    }

    /// For a type with this many `variants`.
    pub fn parts<'a>(&'a mut self, node: &'a Node, variants: usize) -> Parts<'a, 'b> {
        let variant = match node.shape {
            Shape::Composite(variant, _) => variant.number,
            Shape::Fresh {
                variant: Some(variant),
                ..
            } => variant,
            _ => Random(seed(node)).below(variants),
        };
        Parts {
            variant,
            node,
            builder: self,
            taken: 0,
        }
    }

    pub(super) fn value<T>(&mut self, node: &Node) -> T {
        let outer = self.fresh_parts;
        let value = T::build_value(self.resolve(node, type_name::<T>()), self);
        // Each value that is made up from the start has a bound of its own.
        if outer == 0 {
            self.fresh_parts = 0;
        }
        value
    }

    pub(super) fn integer(&self, node: &Node) -> i128 {
        match node.shape {
            Shape::Integer(value) => value,
            _ => {
                let mut random = Random(seed(node));
                let known = random.choose(&self.donors.integers).unwrap_or(&0);
                known.saturating_add(random.below(4) as i128 - 1)
            }
        }
    }

    pub(super) fn watch(&mut self, since: Mark, value: Leaked, access: Access) {
        let name = self.argument;
        self.watchlist.insert(
            since,
            Watched {
                name,
                value,
                access,
            },
        );
    }

    /// What the test's own vector in this field has reserved.
    pub(super) fn capacity(&self, type_name: &str) -> usize {
        let known = self
            .capacities
            .iter()
            .find(|it| (it.field, it.type_name) == (self.field, type_name));
        known.map_or(0, |it| it.elements)
    }

    pub(super) fn add_outlet(&mut self, value: Leaked) {
        self.outlets.push(Watched {
            name: "output",
            value,
            access: Access::Exclusive,
        });
    }

    /// Takes a fresh value from elsewhere in the input half of the time, and always where making
    /// one up would forge it.
    fn resolve<'a>(&mut self, node: &'a Node, type_name: &str) -> &'a Node
    where
        'b: 'a,
    {
        self.work += 1;
        let Shape::Fresh {
            seed,
            variant: None,
        } = node.shape
        else {
            return node;
        };
        self.fresh_parts += 1;
        if self.fresh_parts > MOST_FRESH_PARTS {
            give_up("a made-up value has no end");
        }
        let mut random = Random(mix(seed, 1));
        let Some(donor) = random.choose(self.donors.of_type(type_name)) else {
            return node;
        };
        let can_make_up = match &donor.shape {
            Shape::Composite(_, fields) => fields.iter().all(|field| field.open),
            Shape::Foreign(..) | Shape::Opaque(_) => false,
            _ => true,
        };
        if can_make_up && random.below(2) == 0 {
            node
        } else {
            donor
        }
    }
}

impl Parts<'_, '_> {
    /// `open` says whether a caller can set this field.
    pub fn next<T>(&mut self, open: bool) -> T {
        let mut fresh = None;
        let (node, builder) = self.advance(open, &mut fresh);
        builder.value(node)
    }

    /// For a variant that this build lacks.
    pub fn missing(&self) -> ! {
        give_up("the variant is not compiled")
    }
}

impl<'a, 'b> Parts<'a, 'b> {
    fn advance<'c>(
        &'c mut self,
        open: bool,
        fresh: &'c mut Option<Node>,
    ) -> (&'c Node, &'c mut Builder<'b>) {
        self.taken += 1;
        let node = match &self.node.shape {
            Shape::Composite(variant, fields) => {
                let field = &fields[self.taken - 1];
                if variant.name == ARGUMENTS {
                    self.builder.argument = field.name;
                }
                self.builder.field = field.name;
                &field.node
            }
            _ => {
                self.builder.forged |= !open;
                fresh.insert(Node::fresh(mix(seed(self.node), self.taken as u64), None))
            }
        };
        (node, self.builder)
    }
}

/// The name of the composite that holds a call's arguments.
pub(super) const ARGUMENTS: &str = "(arguments)";

/// Of a fresh node, which is what is left when a node lacks the shape of its type.
pub(super) fn seed(node: &Node) -> u64 {
    match node.shape {
        Shape::Fresh { seed, .. } => seed,
        _ => give_up("its state cannot be copied"),
    }
}
