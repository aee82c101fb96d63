//! Small changes to an input.

use std::collections::{BTreeMap, BTreeSet};

use super::effects::Injection;
use super::tree::{mix, Node, Order, Random, Shape};
use crate::protocol::InputKind;

/// Of a long list, only this many elements at each end are changed.
const ENDS: usize = 3;
/// A formatter is made to fail after each number of bytes below this.
const MOST_ROOM: usize = 160;
const DONORS_PER_TYPE: usize = 12;
/// A number is made equal to at most this many others of the input.
const TIES: usize = 8;

/// The values found in the test's input.
#[derive(Default)]
pub(super) struct Donors {
    pub integers: Vec<i128>,
    by_type: BTreeMap<&'static str, Vec<Node>>,
}

/// A place in an input.
pub(super) struct Site {
    pub path: Vec<usize>,
    /// A change to it is forged if it lies behind a private field.
    pub kind: InputKind,
    /// It lies in an entry of a map whose key the input also holds outside any collection.
    pub is_named: bool,
    /// The nearest field around it that has a name.
    pub field: &'static str,
    /// The most promising first.
    pub changes: Vec<Change>,
}

#[derive(Clone)]
pub(super) enum Change {
    Become(Node),
    Remove(usize),
    Clear,
    /// By this many made-up elements.
    Grow(usize, u64),
    Repeat(usize),
    Push(Node),
    Insert(usize, Node),
    Swap(usize, usize),
    Inject(Box<Injection>),
    /// A live run builds the part anew.
    Keep,
}

impl Donors {
    pub fn of(input: &Node) -> Self {
        let mut donors = Self::default();
        let mut seen = Vec::new();
        input.visit(&mut |node| {
            if let Shape::Integer(value) = node.shape {
                if !donors.integers.contains(&value) && donors.integers.len() < 64 {
                    donors.integers.push(value);
                }
            }
            if node.type_name.is_empty() {
                return;
            }
            let known = donors.by_type.entry(node.type_name).or_default();
            if known.len() < DONORS_PER_TYPE {
                let key = (node.type_name, node.digest());
                if !seen.contains(&key) {
                    seen.push(key);
                    known.push(node.clone());
                }
            }
        });
        donors
    }

    /// Adds a value from another call. It comes whole, and its parts are not taken apart.
    pub fn add_sample(&mut self, sample: Node) {
        self.by_type
            .entry(sample.type_name)
            .or_default()
            .push(sample);
    }

    pub fn of_type(&self, type_name: &str) -> &[Node] {
        self.by_type.get(type_name).map_or(&[], Vec::as_slice)
    }
}

pub(super) fn sites(input: &Node, donors: &Donors, random: &mut Random) -> Vec<Site> {
    let mut finder = Finder {
        donors,
        random,
        path: Vec::new(),
        sites: Vec::new(),
        keys: BTreeSet::new(),
    };
    add_keys(input, &mut finder.keys);
    finder.descend(input, InputKind::Perturbed, false, "");
    finder.sites
}

/// The digests of the values by which a call may look something up.
fn add_keys(node: &Node, keys: &mut BTreeSet<u64>) {
    if !matches!(node.shape, Shape::List(..)) {
        let children = Vec::from_iter((0..).map_while(|index| node.child(index)));
        children.iter().for_each(|it| add_keys(it, keys));
        if children.iter().all(|it| it.child(0).is_none()) {
            keys.insert(node.digest());
        }
    }
}

/// The paths of the smallest parts in which two inputs differ.
pub(super) fn changed_places(one: &Node, other: &Node) -> Vec<Vec<usize>> {
    if one.digest() == other.digest() {
        return Vec::new();
    }
    let children = match (&one.shape, &other.shape) {
        (Shape::Composite(one, fields), Shape::Composite(other, others))
            if one.number == other.number && fields.len() == others.len() =>
        {
            fields.len()
        }
        (Shape::List(Order::Array | Order::Sequence, one), Shape::List(_, other))
            if one.len() == other.len() =>
        {
            one.len()
        }
        (Shape::Shared(..), Shape::Shared(..)) => 1,
        _ => return vec![Vec::new()],
    };
    let mut places = Vec::new();
    for index in 0..children {
        if let (Some(one), Some(other)) = (one.child(index), other.child(index)) {
            places.extend(
                changed_places(one, other)
                    .iter()
                    .map(|rest| [&[index], &rest[..]].concat()),
            );
        }
    }
    places
}

/// Whether a change lies behind a private field, or brings one in.
pub(super) fn is_forged(original: &Node, input: &Node) -> bool {
    let changes = changed_places(original, input);
    changes.iter().any(|path| is_forged_at(input, path))
}

pub(super) fn is_forged_at(input: &Node, path: &[usize]) -> bool {
    let is_closed = |node: &Node, index: Option<usize>| match &node.shape {
        Shape::Composite(_, fields) => match index {
            Some(index) => !fields[index].open,
            None => fields.iter().any(|field| !field.open),
        },
        Shape::Injections(all) => all.iter().any(|it| it.fate.kind() == InputKind::Forged),
        _ => false,
    };
    let mut forged = (0..path.len()).any(|depth| {
        input
            .at(&path[..depth])
            .is_some_and(|node| is_closed(node, Some(path[depth])))
    });
    if let Some(changed) = input.at(path) {
        changed.visit(&mut |node| forged |= is_closed(node, None));
    }
    forged
}

impl Change {
    /// Does nothing where an earlier change has removed the place.
    pub fn apply(&self, input: &mut Node, path: &[usize]) {
        let Some(node) = input.at_mut(path) else {
            return;
        };
        match (self, &mut node.shape) {
            (Self::Become(other), _) if ["", node.type_name].contains(&other.type_name) => {
                *node = other.clone();
            }
            (Self::Inject(injection), Shape::Injections(all)) => all.push((**injection).clone()),
            (_, Shape::List(Order::Array, _)) if !matches!(self, Self::Swap(..)) => {}
            (_, Shape::List(_, elements)) => match *self {
                Self::Remove(index) if index < elements.len() => drop(elements.remove(index)),
                Self::Clear => elements.clear(),
                Self::Grow(count, seed) => {
                    elements.extend((0..count as u64).map(|it| Node::fresh(mix(seed, it), None)));
                }
                Self::Repeat(index) if index < elements.len() => {
                    elements.push(elements[index].clone());
                }
                Self::Push(ref element) => elements.push(element.clone()),
                Self::Insert(index, ref element) if index <= elements.len() => {
                    elements.insert(index, element.clone());
                }
                Self::Swap(one, other) if other < elements.len() => elements.swap(one, other),
                _ => {}
            },
            _ => {}
        }
    }
}

struct Finder<'a> {
    donors: &'a Donors,
    random: &'a mut Random,
    path: Vec<usize>,
    sites: Vec<Site>,
    keys: BTreeSet<u64>,
}

impl Finder<'_> {
    fn descend(&mut self, node: &Node, kind: InputKind, is_named: bool, field: &'static str) {
        let mut named = Vec::new();
        if let Shape::List(Order::Map, entries) = &node.shape {
            let has_key = |it: &usize| {
                let key = entries[*it].child(0);
                key.is_some_and(|key| self.keys.contains(&key.digest()))
            };
            named.extend((0..entries.len()).filter(has_key).take(ENDS));
        }
        for (index, child, is_open) in node.parts_near_ends(ENDS, &named) {
            let kind = if is_open { kind } else { InputKind::Forged };
            let is_named = is_named || named.contains(&index);
            let field = node.field_name(index).unwrap_or(field);
            self.path.push(index);
            let changes = self.changes(child, kind);
            if !changes.is_empty() {
                self.sites.push(Site {
                    path: self.path.clone(),
                    kind,
                    is_named,
                    field,
                    changes,
                });
            }
            self.descend(child, kind, is_named, field);
            self.path.pop();
        }
    }

    fn changes(&mut self, node: &Node, kind: InputKind) -> Vec<Change> {
        let mut shapes = Vec::new();
        let mut changes = Vec::new();
        match &node.shape {
            Shape::Integer(value) => {
                let mut others = self.donors.integers.clone();
                self.random.shuffle(&mut others);
                others.truncate(TIES);
                let later = others.split_off(others.len().min(3));
                let near = [value.saturating_add(1), value.saturating_sub(1), 0];
                let far = [value.saturating_add(2), value.saturating_mul(2), -1];
                let all = near.into_iter().chain(others).chain(far).chain(later);
                let is_unsigned = node.type_name.starts_with('u');
                let fits = |other: &i128| other != value && (*other >= 0 || !is_unsigned);
                shapes.extend(all.filter(fits).map(Shape::Integer));
            }
            Shape::Float(value) => {
                shapes.extend([value + 1.0, value - 1.0, 0.0, -value].map(Shape::Float))
            }
            Shape::Flag(value) => shapes.push(Shape::Flag(!value)),
            Shape::Text(text) => shapes.extend(texts(text).map(Shape::Text)),
            Shape::Bytes(order, bytes) => {
                let all = byte_strings(bytes, self.random).into_iter();
                let fits = |other: &Vec<u8>| *order != Order::Array || other.len() == bytes.len();
                shapes.extend(all.filter(fits).map(|other| Shape::Bytes(*order, other)));
            }
            Shape::Composite(variant, _) if variant.of > 1 => {
                let mut others: Vec<usize> =
                    (0..variant.of).filter(|it| *it != variant.number).collect();
                self.random.shuffle(&mut others);
                for other in others.iter().chain(&others).take(16) {
                    changes.push(Change::Become(Node::fresh(
                        self.random.next(),
                        Some(*other),
                    )));
                }
            }
            Shape::List(order, elements) => {
                changes = self.resizings(*order, elements.len());
                changes.extend(
                    (0..3)
                        .filter_map(|_| self.near_copy(node, kind))
                        .map(Change::Push),
                );
            }
            Shape::Formatter(original, None) => {
                shapes.extend((0..MOST_ROOM).map(|room| Shape::Formatter(*original, Some(room))));
            }
            _ => {}
        }
        changes.extend(shapes.into_iter().map(|it| Change::Become(node.with(it))));
        if !matches!(
            node.shape,
            Shape::Integer(_) | Shape::Flag(_) | Shape::Opaque(_)
        ) {
            let digest = node.digest();
            let all = self.donors.of_type(node.type_name).iter();
            let mut others: Vec<&Node> = all.filter(|other| other.digest() != digest).collect();
            self.random.shuffle(&mut others);
            changes.extend(others.into_iter().take(5).cloned().map(Change::Become));
        }
        changes
    }

    /// An element of this list or of another of its type, which ties with it in all but one number.
    fn near_copy(&mut self, list: &Node, kind: InputKind) -> Option<Node> {
        let source = self.random.choose(self.donors.of_type(list.type_name))?;
        let Shape::List(Order::Sequence | Order::Set | Order::Map, elements) = &source.shape else {
            return None;
        };
        let mut copy = self.random.choose(elements)?.clone();
        let mut part = &mut copy;
        loop {
            let index = match &mut part.shape {
                Shape::Integer(value) => {
                    *value = value.saturating_add(1);
                    break;
                }
                Shape::Composite(_, fields) if !fields.is_empty() => {
                    let index = self.random.below(fields.len());
                    (fields[index].open || kind == InputKind::Forged).then_some(index)?
                }
                _ => break,
            };
            part = part.child_mut(index)?;
        }
        Some(copy)
    }

    fn resizings(&mut self, order: Order, length: usize) -> Vec<Change> {
        let mut changes = Vec::new();
        if order != Order::Array {
            changes.push(Change::Grow(1, self.random.next()));
            changes.extend(length.checked_sub(1).map(Change::Remove));
            changes.push(Change::Grow(3, self.random.next()));
            if length > 1 {
                changes.extend([Change::Clear, Change::Remove(0)]);
            }
            changes.extend([1, 2, 6].map(|count| Change::Grow(count, self.random.next())));
        }
        if order == Order::Sequence && length > 0 {
            changes.push(Change::Repeat(self.random.below(length)));
        }
        if matches!(order, Order::Sequence | Order::Array) && length > 1 {
            changes.push(Change::Swap(0, length - 1));
        }
        changes
    }
}

fn texts(text: &str) -> impl Iterator<Item = String> {
    let mut shorter = text.to_owned();
    shorter.pop();
    let tail = text.chars().skip(1).collect();
    [
        format!("{text}a"),
        shorter,
        String::new(),
        tail,
        format!(" {text}"),
        format!("{text}é"),
    ]
    .into_iter()
}

fn byte_strings(bytes: &[u8], random: &mut Random) -> Vec<Vec<u8>> {
    let mut all = vec![[bytes, &[1]].concat()];
    if let Some(last) = bytes.len().checked_sub(1) {
        for (index, step) in [
            (0, 1),
            (last, 1),
            (last, 255),
            (random.below(bytes.len()), 128),
        ] {
            let mut changed = bytes.to_vec();
            changed[index] = changed[index].wrapping_add(step);
            all.push(changed);
        }
        all.extend([bytes[..last].to_vec(), Vec::new(), vec![0; bytes.len()]]);
    }
    all
}
