//! The parts of an input, for changes that take several at once.

use crate::compare::landmarks;
use crate::compare::tree::{Node, Order, Shape};
use crate::protocol::InputKind;

/// Of a longer list, so many elements at each end are looked into.
const ENDS: usize = 12;

pub struct Part<'a> {
    pub node: &'a Node,
    pub path: Vec<usize>,
    pub kind: InputKind,
    /// The nearest field around it that has a name.
    pub field: &'static str,
    /// How many lists are around it.
    pub lists: usize,
}

impl<'a> Part<'a> {
    /// `whole` and all that is in it, the outer ones first.
    pub fn all(whole: &'a Node) -> Vec<Self> {
        let mut all = vec![Self {
            node: whole,
            path: Vec::new(),
            kind: InputKind::Perturbed,
            field: "",
            lists: 0,
        }];
        let mut next = 0;
        while let Some(part) = all.get(next) {
            let children = part.children();
            all.extend(children);
            next += 1;
        }
        all
    }

    /// The numbers, flags, texts and bytes of `whole`.
    pub fn leaves(whole: &'a Node) -> Vec<Self> {
        let mut all = Self::all(whole);
        all.retain(|it| raised(it.node, 1).is_some());
        all
    }

    pub fn integer(&self) -> Option<i128> {
        match self.node.shape {
            Shape::Integer(value) => Some(value),
            _ => None,
        }
    }

    /// The elements of a collection that can grow.
    pub fn elements(&self) -> Option<&'a [Node]> {
        match &self.node.shape {
            Shape::List(order, elements) if *order != Order::Array => Some(elements),
            _ => None,
        }
    }

    /// Such as `self.log.entries`.
    pub fn name(&self, whole: &Node) -> String {
        let field = |depth: usize| match &whole.at(&self.path[..depth])?.shape {
            Shape::Composite(_, fields) => Some(fields[self.path[depth]].name),
            _ => None,
        };
        Vec::from_iter((0..self.path.len()).filter_map(field)).join(".")
    }

    fn children(&self) -> Vec<Self> {
        let lists = self.lists + usize::from(matches!(self.node.shape, Shape::List(..)));
        let child = |(index, node, is_open)| Self {
            node,
            path: [&self.path[..], &[index]].concat(),
            kind: if is_open {
                self.kind
            } else {
                InputKind::Forged
            },
            field: self.node.field_name(index).unwrap_or(self.field),
            lists,
        };
        self.node
            .parts_near_ends(ENDS, &[])
            .into_iter()
            .map(child)
            .collect()
    }
}

/// A leaf that lies `step` further on, and so is another for each step as far as its type allows.
pub fn raised(leaf: &Node, step: i128) -> Option<Node> {
    let shape = match &leaf.shape {
        _ if step == 0 => leaf.shape.clone(),
        Shape::Integer(value) => {
            let (least, most) = landmarks::bounds(leaf.type_name);
            let sum = value.checked_add(step)?;
            match (most.checked_sub(least)).and_then(|it| it.checked_add(1)) {
                Some(span) => Shape::Integer(least + (sum - least).rem_euclid(span)),
                None => Shape::Integer(sum),
            }
        }
        Shape::Float(value) => Shape::Float(value + step as f64),
        Shape::Flag(value) => Shape::Flag(*value ^ (step % 2 != 0)),
        Shape::Text(text) => Shape::Text(format!("{text}{step:04}")),
        Shape::Bytes(order, bytes) => {
            let mut bytes = bytes.clone();
            if bytes.is_empty() && *order != Order::Array {
                bytes.resize(2, 0);
            }
            let end = bytes.len();
            add_to_bytes(&mut bytes[end.saturating_sub(8)..], step);
            Shape::Bytes(*order, bytes)
        }
        _ => return None,
    };
    Some(leaf.with(shape))
}

/// They are one number, with its highest byte first.
fn add_to_bytes(bytes: &mut [u8], mut carry: i128) {
    for byte in bytes.iter_mut().rev() {
        carry += i128::from(*byte);
        *byte = carry as u8;
        carry >>= 8;
    }
}

/// A copy of `whole` in which each of these leaves is raised by its step.
pub fn with_raised<'a>(whole: &Node, steps: impl Iterator<Item = (&'a Part<'a>, i128)>) -> Node {
    let mut copy = whole.clone();
    for (leaf, step) in steps {
        if let (Some(place), Some(new)) = (copy.at_mut(&leaf.path), raised(leaf.node, step)) {
            *place = new;
        }
    }
    copy
}

/// The most forged of these.
pub fn kind_of<'a>(parts: impl IntoIterator<Item = &'a Part<'a>>) -> InputKind {
    let kinds = parts.into_iter().map(|it| it.kind);
    kinds.max().unwrap_or(InputKind::Perturbed)
}
