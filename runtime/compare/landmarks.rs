//! Changes that leave the tests' values behind, for those at which mistakes live: the constants
//! that an implementation names, their neighbours, and the extremes of a type.

use super::perturb::{self, Change};
use super::tree::{Node, Order, Shape};

/// A collection grows to a constant's length only up to this.
const MOST_ELEMENTS: usize = 260;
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
            let numbers = [
                f64::NAN,
                f64::INFINITY,
                f64::NEG_INFINITY,
                0.1,
                -0.0,
                f64::MAX,
                f64::MIN_POSITIVE,
            ];
            numbers.map(|it| shaped(node, Shape::Float(it))).into()
        }
        Shape::Text(ref text) => {
            let all = odd_texts(text).into_iter();
            all.map(|it| shaped(node, Shape::Text(it))).collect()
        }
        Shape::Bytes(order, ref bytes) => {
            let all = odd_bytes(order, bytes).into_iter();
            all.map(|it| shaped(node, Shape::Bytes(order, it)))
                .collect()
        }
        _ => Vec::new(),
    }
}

/// Letters of several bytes, other cases and spaces, doubled separators, and odd numbers.
fn odd_texts(text: &str) -> Vec<String> {
    const NUMBERS: [&str; 12] = [
        "0",
        "255",
        "256",
        "65535",
        "65536",
        "4294967296",
        "18446744073709551615",
        "18446744073709551616",
        "-1",
        "+1",
        "007",
        "",
    ];
    let mut all = vec![
        format!("é{text}"),
        text.chars().flat_map(|it| [it, '語']).collect(),
        "🦀".repeat(text.len().clamp(1, 16)),
        text.to_uppercase(),
        format!("{text} "),
        format!("\u{a0}{text}\t\r\n"),
        text.repeat(2),
    ];
    let words = text.split(|it: char| !it.is_alphabetic());
    for word in words.filter(|it| !it.is_empty()).take(4) {
        let start = word.as_ptr() as usize - text.as_ptr() as usize;
        all.push(format!("{}É{}", &text[..start], &text[start..]));
    }
    let mut seen = Vec::new();
    for (index, mark) in text.char_indices().filter(|it| !it.1.is_alphanumeric()) {
        if seen.len() < 4 && !seen.contains(&mark) {
            seen.push(mark);
            let (before, after) = (&text[..index], &text[index + mark.len_utf8()..]);
            all.extend([
                format!("{text}{mark}{after}"),
                format!("{text}{mark}"),
                format!("{mark}{text}"),
                format!("{before}{mark}{mark}{after}"),
                format!("{before} {mark} {after}"),
                format!("{mark}{after}"),
                format!("{before}{mark}"),
            ]);
        }
    }
    let mut runs = (text.split(|it: char| !it.is_ascii_digit())).filter(|it| !it.is_empty());
    for run in [runs.next(), runs.next_back()].into_iter().flatten() {
        let start = run.as_ptr() as usize - text.as_ptr() as usize;
        all.extend(NUMBERS.map(|it| [&text[..start], it, &text[start + run.len()..]].concat()));
    }
    all
}

/// The largest lengths and counts that a header can hold, high bits, and each way to be cut short.
fn odd_bytes(order: Order, bytes: &[u8]) -> Vec<Vec<u8>> {
    const HEADER: usize = 24;
    let mut all = vec![vec![0xff; bytes.len()], vec![0x80; bytes.len()]];
    for start in 0..bytes.len().min(HEADER) {
        for (width, byte) in [(4, 0xff), (1, 0xff), (1, 0x80), (1, 0)] {
            let mut changed = bytes.to_vec();
            changed[start..bytes.len().min(start + width)].fill(byte);
            all.push(changed);
        }
        all.extend((order != Order::Array).then(|| bytes[..start].to_vec()));
    }
    if order != Order::Array {
        // The longest varints, with and without a bit too many.
        let longest = [0x01, 0x02, 0x7f].map(|last| [&[0xff; 9][..], &[last]].concat());
        let longer = [bytes.repeat(2), [bytes, &[0]].concat(), vec![0xff; 20]];
        all.splice(2..2, longest.into_iter().chain(longer));
    }
    all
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

/// Makes a number, or the length of a collection, this one.
pub(super) fn at(node: &Node, number: i128) -> Option<Change> {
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
    Change::Become(node.with(shape))
}

pub(super) fn bounds(integer: &str) -> (i128, i128) {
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
