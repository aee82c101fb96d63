//! Changes that leave the tests' values behind, for those at which mistakes live: the constants
//! that an implementation names, their neighbours, and the extremes of a type.

use super::perturb::{self, Change};
use super::tree::{Node, Order, Shape};

/// A collection grows to a constant's length only up to this.
const MOST_ELEMENTS: usize = 130;
const MOST_BYTES: usize = 1 << 17;
/// A loop may fairly take long over a number above this.
const LARGE: u128 = 1000;

/// Makes a number, or the length of a collection, equal to each constant and to its neighbours.
pub(super) fn at_constants(node: &Node, constants: &[i128]) -> Vec<Change> {
    let beside = |step: i128| constants.iter().map(move |it| it.saturating_add(step));
    let mut changes = Vec::new();
    let mut known = Vec::new();
    for number in beside(0).chain(beside(1)).chain(beside(-1)) {
        if !known.contains(&number) {
            known.push(number);
            changes.extend(at(node, number));
        }
    }
    changes
}

/// Besides the ends of a type, these are the numbers that a narrowing cast turns into zero.
pub(super) fn at_extremes(node: &Node) -> Vec<Change> {
    match node.shape {
        Shape::Integer(_) => {
            let (least, most) = bounds(node.type_name);
            let numbers = [
                most,
                least,
                1 << 32,
                most / 2 + 1,
                1 << 16,
                1 << 8,
                most - 1,
            ];
            numbers.into_iter().filter_map(|it| at(node, it)).collect()
        }
        Shape::Float(_) => {
            let numbers = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY];
            numbers.map(|it| shaped(node, Shape::Float(it))).into()
        }
        _ => Vec::new(),
    }
}

/// Whether a change has brought in a number that is too large to count up to.
pub(super) fn has_new_large_number(original: &Node, input: &Node) -> bool {
    let mut found = false;
    let changes = perturb::changed_places(original, input);
    for changed in changes.iter().filter_map(|path| input.at(path)) {
        changed.visit(&mut |node| {
            found |= matches!(node.shape, Shape::Integer(value) if value.unsigned_abs() > LARGE);
        });
    }
    found
}

fn at(node: &Node, number: i128) -> Option<Change> {
    let longer = |length: usize, most: usize| {
        let wanted = usize::try_from(number).ok()?;
        (length < wanted && wanted <= most).then(|| wanted - length)
    };
    let shape = match &node.shape {
        Shape::Integer(value) => {
            let (least, most) = bounds(node.type_name);
            let fits = number != *value && (least..=most).contains(&number);
            fits.then_some(Shape::Integer(number))?
        }
        Shape::Float(_) => Shape::Float(number as f64),
        Shape::Text(text) => {
            Shape::Text(text.clone() + &"a".repeat(longer(text.len(), MOST_BYTES)?))
        }
        Shape::Bytes(Order::Sequence, bytes) => {
            let more = vec![1; longer(bytes.len(), MOST_BYTES)?];
            Shape::Bytes(Order::Sequence, [&bytes[..], &more].concat())
        }
        Shape::List(order, elements) if *order != Order::Array => {
            return Some(Change::Grow(
                longer(elements.len(), MOST_ELEMENTS)?,
                number as u64,
            ));
        }
        _ => return None,
    };
    Some(shaped(node, shape))
}

fn shaped(node: &Node, shape: Shape) -> Change {
    let type_name = node.type_name;
    Change::Become(Node { type_name, shape })
}

fn bounds(integer: &str) -> (i128, i128) {
    let bits = integer.get(1..).and_then(|bits| bits.parse().ok());
    let unused = 128 - bits.unwrap_or(usize::BITS);
    if integer.starts_with('i') {
        (i128::MIN >> unused, i128::MAX >> unused)
    } else if unused == 0 {
        // The largest `u128` is stored as this.
        (-1, i128::MAX)
    } else {
        (0, (u128::MAX >> unused) as i128)
    }
}
