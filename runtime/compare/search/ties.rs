//! Equal keys with other payloads. Nothing tells which part of an element is its key, so each
//! part has its turn.

use super::far::Far;
use super::parts::{self, Part};
use super::Search;
use crate::compare::perturb::{Change, Donors};
use crate::compare::tree::Node;
use crate::protocol::InputKind;

const MOST_LISTS: usize = 12;
const MOST_LEAVES: usize = 10;
/// Two numbers that lie so far apart are equal after a narrowing cast, or in a bit mask.
const ALIASES: [i128; 3] = [1 << 8, 1 << 16, 1 << 32];

impl Search<'_, '_> {
    pub(super) fn make_ties(&mut self, lead: usize, until: u64) {
        let inputs = ties(&self.leads[lead].input, &self.session.runner.donors);
        self.session.runner.work += inputs.len() as u64;
        self.try_some(inputs, lead, until);
    }
}

/// Each puts a changed copy of an element into its own collection, or into another of its type.
fn ties(input: &Node, donors: &Donors) -> Vec<Far> {
    let all = Part::all(input);
    let lists = Vec::from_iter(all.iter().filter(|it| it.elements().is_some()));
    let mut inputs = Vec::new();
    let filled = lists.iter().filter(|it| it.node.child(0).is_some());
    for source in filled.take(MOST_LISTS) {
        let elements = source.elements().unwrap_or_default();
        let is_alike = |it: &&&Part| {
            let element_type = |list: &Part| Some(list.node.child(0)?.type_name);
            it.node.type_name == source.node.type_name
                || element_type(it).is_some_and(|it| !it.is_empty() && it == elements[0].type_name)
        };
        let mut targets = Vec::from_iter(lists.iter().filter(is_alike));
        let own = targets.iter().position(|it| it.path == source.path);
        targets.rotate_left(own.unwrap_or(0));
        let ends = [elements.len() - 1, 0];
        for (turn, &end) in ends[..elements.len().min(2)].iter().enumerate() {
            for (rank, copy, changed) in near_copies(&elements[end], donors) {
                for (distance, target) in targets.iter().take(3).enumerate() {
                    let length = target.elements().map_or(0, <[_]>::len);
                    let kind = changed.max(target.kind);
                    inputs.extend([length, 0].map(|place| Far {
                        changes: vec![(target.path.clone(), Change::Insert(place, copy.clone()))],
                        kind,
                        rank: rank + turn + distance / 2,
                    }));
                }
            }
        }
    }
    inputs
}

/// Each has its rank, and the kind of the parts in which it differs.
fn near_copies(element: &Node, donors: &Donors) -> Vec<(usize, Node, InputKind)> {
    let mut leaves = Part::leaves(element);
    leaves.truncate(MOST_LEAVES);
    let mut copies = vec![(0, element.clone(), parts::kind_of([]))];
    let mut add = |rank, changed: &[&Part], step| {
        let copy = parts::with_raised(element, changed.iter().map(|it| (*it, step)));
        copies.push((rank, copy, parts::kind_of(changed.iter().copied())));
    };
    for leaf in &leaves {
        let others = Vec::from_iter(leaves.iter().filter(|it| it.path != leaf.path));
        add(0, &[leaf], 1);
        if others.len() > 1 {
            add(0, &others, 1);
        }
        if leaf.integer().is_some_and(|it| it > 0) {
            add(1, &[leaf], -1);
        }
        for step in ALIASES.into_iter().filter(|_| leaf.integer().is_some()) {
            add(2, &[leaf], step);
        }
    }
    // A whole part from elsewhere in the input, such as a digest or a later view, forges nothing new.
    for part in Part::all(element).iter().skip(1).take(MOST_LEAVES) {
        let mut others = donors.of_type(part.node.type_name).iter();
        let other = others.rfind(|it| it.digest() != part.node.digest());
        if let Some(other) = other.filter(|_| part.integer().is_none()) {
            let mut copy = element.clone();
            Change::Become(other.clone()).apply(&mut copy, &part.path);
            copies.push((1, copy, part.kind));
        }
    }
    copies
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compare::tests::{build, read};

    #[test]
    fn a_copy_with_another_payload_reaches_a_sibling_deep_in_a_message() {
        type Message = (Option<(u8, Box<Vec<Vec<(u64, (u32, u32))>>>)>,);
        let logs = vec![vec![(7, (1, 10))], vec![(8, (1, 20))]];
        let input = read::<Message>(&(Some((0, Box::new(logs))),));
        let logs = Vec::from_iter(ties(&input, &Donors::of(&input)).into_iter().map(|far| {
            let mut tied = input.clone();
            (far.changes.iter()).for_each(|(path, change)| change.apply(&mut tied, path));
            *build::<Message>(&tied).0.unwrap().1
        }));
        for tied in [(7, (2, 11)), (7, (0, 10)), (7 + (1 << 32), (1, 10))] {
            assert!(logs.contains(&vec![vec![(7, (1, 10))], vec![(8, (1, 20)), tied]]));
        }
    }
}
