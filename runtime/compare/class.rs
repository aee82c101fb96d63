//! Sorting disagreements into classes. A ruling covers a class, so a class holds no value of an
//! input, and nothing that depends on the seed or the batch.

use std::collections::BTreeSet;

use super::effects::step;
use super::execution::Run;
use super::outcome::Outcome;
use super::tree::{digest_bytes, mix, Node, Shape};

/// It covers the reference's own branches, and the parts that differ.
pub(super) fn of(runs: [&Run; 2], mask: &BTreeSet<Vec<usize>>) -> u64 {
    let outcomes = runs.map(|run| run.outcome.masked(mask));
    let start = of_parts(outcomes.each_ref());
    let branches = runs[0].footprint.own.words().iter();
    branches.fold(start, |sum, word| mix(sum, *word))
}

/// It covers the names of the parts that differ, which flag or variant each side has there, and the
/// calls at which the traces part.
pub(super) fn of_parts(outcomes: [&Outcome; 2]) -> u64 {
    let [Outcome::Returned(one), Outcome::Returned(other)] = outcomes else {
        let [one, other] = outcomes.map(|outcome| match outcome {
            Outcome::Returned(_) => 0,
            _ => outcome.digest(),
        });
        return mix(one, other);
    };
    let places = outcomes[0].changed_places(outcomes[1]);
    let named = places
        .iter()
        .map(|path| [name(one, path), name(other, path)].join(" "));
    let mut names: BTreeSet<String> = named.filter(|it| !it.contains(step::EFFECTS)).collect();
    let traces = [one, other].map(step::steps);
    if let Some(parting) = step::parting(traces) {
        names.insert(
            traces
                .map(|it| it.get(parting).map_or("(none)", step::head))
                .join(" / "),
        );
    }
    names
        .iter()
        .fold(1, |sum, name| mix(sum, digest_bytes(name.as_bytes())))
}

/// Indices are left out.
fn name(tree: &Node, path: &[usize]) -> String {
    let mut name = String::new();
    for depth in 0..=path.len() {
        match tree.at(&path[..depth]).map(|node| &node.shape) {
            Some(Shape::Composite(variant, fields)) => {
                let field = path.get(depth).and_then(|index| fields.get(*index));
                name.extend([variant.name, ".", field.map_or("", |it| it.name), "."]);
            }
            Some(Shape::Flag(value)) => name += &value.to_string(),
            _ => {}
        }
    }
    name
}
