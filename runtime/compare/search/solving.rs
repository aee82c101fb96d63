//! Steering by the operands of comparisons. A small change to a number shows which comparisons
//! depend on it and how steeply, and so where they turn.

use super::Search;
use crate::compare::landmarks;
use crate::compare::meter::operands::{self, Comparison};
use crate::compare::perturb::Change;
use crate::compare::tree::{Node, Order, Shape};
use crate::protocol::InputKind;

const MOST_TARGETS: usize = 6;
/// How many places in some bytes are tried for one operand.
const MOST_PLACES: usize = 2;
const MOST_REPLACEMENTS: usize = 60;

type Operands = [Vec<Comparison>; 2];

impl Search<'_, '_> {
    pub(super) fn solve(&mut self, lead: usize, until: u64) {
        let (input, kind) = (self.leads[lead].input.clone(), self.leads[lead].trace.kind);
        let Some(base) = self
            .operands(&input, kind)
            .filter(|it| !it[0].is_empty() || !it[1].is_empty())
        else {
            return;
        };
        let sites = &self.leads[lead].sites;
        let mut order: Vec<usize> = (0..sites.len()).collect();
        self.random.shuffle(&mut order);
        order.sort_by_key(|it| (!self.sensitive.contains(&sites[*it].path), sites[*it].kind));
        for number in order {
            let site = &self.leads[lead].sites[number];
            let (path, kind) = (site.path.clone(), kind.max(site.kind));
            if !self.may_go_on(until) {
                return;
            }
            let Some(node) = input.at(&path) else {
                continue;
            };
            let mut changes = replacements(node, &base);
            changes.extend(self.turning_points(&input, &path, kind, &base));
            for change in changes {
                if self.may_go_on(until) {
                    self.try_changes(lead, vec![(number, change)]);
                }
            }
        }
    }

    /// Changes that put a number or a length at, and on both sides of, where a comparison turns.
    fn turning_points(
        &mut self,
        input: &Node,
        path: &[usize],
        kind: InputKind,
        base: &Operands,
    ) -> Vec<Change> {
        let Some((node, value)) = input.at(path).and_then(|it| Some((it, magnitude(it)?))) else {
            return Vec::new();
        };
        let mut distances_by = |step: i128| {
            let mut probe = input.clone();
            landmarks::at(node, value.checked_add(step)?)?.apply(&mut probe, path);
            Some(distances(base, &self.operands(&probe, kind)?, step))
        };
        let mut found = distances_by(1).unwrap_or_default();
        if !found.is_empty() {
            // Only what is linear gives the same answer twice.
            let again = distances_by(2).unwrap_or_default();
            found.retain(|it| again.contains(it));
        }
        found.truncate(MOST_TARGETS);
        let targets = Vec::from_iter(found.iter().map(|it| value.saturating_add(*it)));
        landmarks::at_constants(node, &targets)
    }

    fn operands(&mut self, input: &Node, kind: InputKind) -> Option<Operands> {
        let session = &mut *self.session;
        let trace = operands::noting(|| session.compare(input, input.digest(), kind))?;
        let [reference, candidate] = &trace.operands;
        session.runner.work += (reference.len() + candidate.len()) as u64;
        Some(trace.operands)
    }
}

/// A number, or the length of what can grow.
fn magnitude(node: &Node) -> Option<i128> {
    match &node.shape {
        Shape::Integer(value) => Some(*value),
        Shape::Text(text) => Some(text.len() as i128),
        Shape::Bytes(Order::Sequence, bytes) => Some(bytes.len() as i128),
        Shape::List(order, elements) if *order != Order::Array => Some(elements.len() as i128),
        _ => None,
    }
}

/// How far a number must go for each comparison to be even, given what one `step` of it did.
fn distances(base: &Operands, probed: &Operands, step: i128) -> Vec<i128> {
    let mut found = Vec::new();
    for (before, after) in base.iter().zip(probed) {
        let mut rest = &after[..];
        for one in before {
            // Both runs meet most comparisons in the same order.
            let Some(index) = rest.iter().take(16).position(|it| it.place == one.place) else {
                continue;
            };
            for (old, new) in one.turns.iter().zip(rest[index].turns) {
                let moved = |side: usize| signed(new[side].wrapping_sub(old[side]), one.bits);
                let (gap, slope) = (old[1] as i128 - old[0] as i128, moved(0) - moved(1));
                let distance = (gap * step).checked_div(slope);
                found.extend(distance.filter(|it| it.abs() > 1 && !found.contains(it)));
            }
            rest = &rest[index + 1..];
        }
    }
    found
}

fn signed(value: u64, bits: u32) -> i128 {
    (((value << (64 - bits)) as i64) >> (64 - bits)).into()
}

/// Where some bytes spell one operand of a comparison, each of these spells the other, or a neighbour.
fn replacements(node: &Node, operands: &Operands) -> Vec<Change> {
    let Shape::Bytes(order, bytes) = &node.shape else {
        return Vec::new();
    };
    let mut pairs = Vec::new();
    for comparison in operands.iter().flatten() {
        for [one, other] in comparison.turns {
            let both = [(one, other), (other, one)].into_iter();
            pairs.extend(both.map(|(old, new)| (comparison.bits as usize / 8, old, new)));
        }
    }
    // A large operand is least likely to be in the bytes by chance.
    pairs.sort_by_key(|&(_, old, new)| (std::cmp::Reverse(old.max(new)), old, new));
    pairs.dedup();
    let mut all: Vec<Vec<u8>> = Vec::new();
    for (most, old, new) in pairs.into_iter().filter(|it| it.1 != it.2) {
        let fits =
            |width: &usize| *width <= most && (*width == 8 || old.max(new) >> (8 * width) == 0);
        for width in [8, 4, 2, 1].into_iter().filter(fits) {
            for is_big_endian in [true, false] {
                let spelled = |number: u64| match is_big_endian {
                    true => number.to_be_bytes()[8 - width..].to_vec(),
                    false => number.to_le_bytes()[..width].to_vec(),
                };
                let wanted = spelled(old);
                let windows = bytes.windows(width).take(256).enumerate();
                for (start, _) in windows.filter(|it| it.1 == wanted).take(MOST_PLACES) {
                    for number in [new, new.wrapping_add(1), new.wrapping_sub(1)] {
                        let mut changed = bytes.clone();
                        changed[start..start + width].copy_from_slice(&spelled(number));
                        if all.len() < MOST_REPLACEMENTS && !all.contains(&changed) {
                            all.push(changed);
                        }
                    }
                }
            }
        }
    }
    let change = |changed| Change::Become(node.with(Shape::Bytes(*order, changed)));
    all.into_iter().map(change).collect()
}
