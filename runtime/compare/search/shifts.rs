//! Moving several values of an input at once. A single far value seldom gets past the checks that
//! tie it to the others, such as a message's term to the node's.

use super::far::Far;
use super::parts::{self, Part};
use super::Search;
use crate::compare::landmarks;
use crate::compare::perturb::Change;
use crate::compare::tree::{mix, Random, Shape};
use crate::protocol::InputKind;

const MOST_GROUPS: usize = 16;
const MOST_ARGUMENTS: usize = 4;
/// Where a narrower type, a signed one or a float gives out.
const EDGES: [i128; 6] = [1 << 32, 1 << 63, 1 << 16, 1 << 8, 1 << 31, 1 << 53];

impl Search<'_, '_> {
    pub(super) fn shift(&mut self, lead: usize, until: u64) {
        let input = &self.leads[lead].input;
        let leaves = Part::leaves(input);
        let mut inputs = Vec::new();
        for (rank, group) in groups(&leaves).iter().take(MOST_GROUPS).enumerate() {
            inputs.extend(of_integers(group, rank));
        }
        inputs.extend(pairs_of_extremes(&leaves));
        inputs.extend(of_floats(&leaves, &mut self.random));
        inputs.extend(of_texts(&leaves));
        self.session.runner.work += (leaves.len() + inputs.len()) as u64;
        self.try_some(inputs, lead, until);
    }
}

/// The integers that may belong together: all that a caller can set, all, and those of one name.
fn groups<'a>(leaves: &'a [Part<'a>]) -> Vec<Vec<&'a Part<'a>>> {
    let integers = leaves.iter().filter(|it| it.integer().is_some());
    let with =
        |wanted: &dyn Fn(&Part) -> bool| Vec::from_iter(integers.clone().filter(|it| wanted(it)));
    let mut groups = vec![with(&|it| it.kind != InputKind::Forged), with(&|_| true)];
    for leaf in integers.clone() {
        let word = leaf.field.rsplit('_').next().unwrap_or("");
        groups.push(with(&|it| it.field.ends_with(word)));
        groups.push(with(&|it| it.node.type_name == leaf.node.type_name));
        if groups.len() > 8 * MOST_GROUPS {
            break;
        }
    }
    let mut distinct: Vec<Vec<&Part>> = Vec::new();
    for group in groups.into_iter().filter(|it| !it.is_empty()) {
        let paths = |it: &[&'a Part]| Vec::from_iter(it.iter().map(|it| &it.path));
        if distinct.iter().all(|it| paths(it) != paths(&group)) {
            distinct.push(group);
        }
    }
    distinct
}

/// The group keeps its distances and lies across an edge or below its type's end, or keeps its ratios.
fn of_integers(group: &[&Part], rank: usize) -> Vec<Far> {
    let values = || group.iter().filter_map(|it| it.integer());
    let (least, most) = (values().min().unwrap_or(0), values().max().unwrap_or(0));
    let ends = group
        .iter()
        .map(|it| landmarks::bounds(it.node.type_name).1);
    let end = ends.max().unwrap_or(0);
    let mut inputs = Vec::new();
    let mut add = |order: usize, change: &dyn Fn(i128) -> i128| {
        let changed = |it: &Part| landmarks::at(it.node, change(it.integer()?));
        inputs.push(far(group.iter().copied(), changed, rank / 2 + order));
    };
    let middle = least / 2 + most / 2;
    for (order, edge) in EDGES.into_iter().enumerate().filter(|it| it.1 < end) {
        for pivot in [most, middle, least] {
            add(order / 2, &|it| {
                it.saturating_sub(pivot).saturating_add(edge)
            });
        }
    }
    add(0, &|it| it.saturating_sub(most).saturating_add(end));
    add(1, &|it| it.saturating_sub(most).saturating_add(end - 1));
    add(1, &|it| it.saturating_mul(end / most.max(1)));
    add(2, &|it| it.saturating_mul(end / most.max(1) / 2));
    add(2, &|it| it.saturating_mul(1 << 32));
    add(1, &|it| it.saturating_sub(least));
    add(2, &|it| it.saturating_neg());
    for all in [end, 0, 1, end / 2 + 1] {
        add(2, &|_| all);
    }
    inputs
}

/// Two of the first few numbers are at their ends together, as a sum or a product may need.
fn pairs_of_extremes(leaves: &[Part]) -> Vec<Far> {
    let integers = leaves.iter().filter(|it| it.integer().is_some());
    let first = Vec::from_iter(integers.take(MOST_ARGUMENTS));
    let ends = |it: &Part| {
        let (least, most) = landmarks::bounds(it.node.type_name);
        [most, least, most / 2 + 1, most - 1]
    };
    let mut inputs = Vec::new();
    for (index, &one) in first.iter().enumerate() {
        for &other in &first[..index] {
            for (left, right) in (0..16).map(|it| (it / 4, it % 4)) {
                let changed = |it: &Part| {
                    let end = if it.path == one.path { left } else { right };
                    landmarks::at(it.node, ends(it)[end])
                };
                inputs.push(far([one, other], changed, 2 + left / 2 + right / 2));
            }
        }
    }
    inputs
}

/// Tests use numbers on which nothing is rounded.
fn of_floats(leaves: &[Part], random: &mut Random) -> Vec<Far> {
    let floats =
        Vec::from_iter((leaves.iter()).filter(|it| matches!(it.node.shape, Shape::Float(_))));
    let blurred = |seed: u64| {
        let changed = |it: &Part| {
            let Shape::Float(value) = it.node.shape else {
                return None;
            };
            let seed = it.path.iter().fold(seed, |sum, it| mix(sum, *it as u64));
            let fraction = (seed >> 11) as f64 / (1u64 << 53) as f64;
            Some(Change::Become(it.node.with(Shape::Float(
                value * (0.5 + fraction) + fraction / 64.0,
            ))))
        };
        far(floats.iter().copied(), changed, 0)
    };
    let count = if floats.is_empty() { 0 } else { 12 };
    (0..count).map(|_| blurred(random.next())).collect()
}

/// All texts gain the same letter beyond ASCII, or that letter in both cases.
fn of_texts(leaves: &[Part]) -> Vec<Far> {
    let texts =
        Vec::from_iter((leaves.iter()).filter(|it| matches!(it.node.shape, Shape::Text(_))));
    let mut inputs = Vec::new();
    for letters in [
        ["é", "É"],
        ["é", "é"],
        ["ß", "SS"],
        ["k", "\u{212a}"],
        [" ", ""],
    ] {
        for is_prefix in [false, true].into_iter().filter(|_| texts.len() > 1) {
            let changed = |it: &Part| {
                let Shape::Text(text) = &it.node.shape else {
                    return None;
                };
                let letter = letters[usize::from(it.path == texts[0].path)];
                let ends = if is_prefix {
                    [letter, text]
                } else {
                    [text, letter]
                };
                Some(Change::Become(it.node.with(Shape::Text(ends.concat()))))
            };
            inputs.push(far(texts.iter().copied(), changed, 0));
        }
    }
    inputs
}

fn far<'a>(
    leaves: impl IntoIterator<Item = &'a Part<'a>>,
    change: impl Fn(&Part) -> Option<Change>,
    rank: usize,
) -> Far {
    let changed = Vec::from_iter(leaves.into_iter().filter_map(|it| Some((it, change(it)?))));
    Far {
        kind: parts::kind_of(changed.iter().map(|it| it.0)),
        changes: Vec::from_iter(
            changed
                .into_iter()
                .map(|(it, change)| (it.path.clone(), change)),
        ),
        rank,
    }
}
