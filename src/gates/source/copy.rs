//! How much of the reference a body keeps. It is a share of the reference alone, so nothing that
//! the body adds can lower it.

use syn::ItemFn;

use super::operations::{self, CONTROL, Checks};
use super::{Discarded, hash, locals, remove_dead_code};
use crate::domain::{Gate, Verdict};
use crate::syntax::strict;
use crate::workspace::Edition;

/// A reference with fewer operations is an idiom, which may turn up in any other body.
const FEWEST_OPERATIONS: usize = 4;

/// A shorter run that has moved is taken for chance.
const SHORTEST_RUN: usize = 3;

/// Both are the texts of whole functions.
pub fn judge(reference: &str, candidate: &str, edition: Edition, most_kept: f64) -> Verdict {
    let kept = kept(reference, candidate, edition);
    if kept <= most_kept {
        return Ok(());
    }
    let percent = (kept * 100.0).ceil();
    let reason = format!("it keeps {percent}% of the reference's operations");
    Err(Gate::Source.reject(reason).with_detail(
        "Added code, helpers, new variables and another order of statements do not count. \
         Replace the original's steps with others.",
    ))
}

fn kept(reference: &str, candidate: &str, edition: Edition) -> f64 {
    // The `guard` gate makes a candidate keep the reference's checks, so those are no copying.
    let reference = read(reference, edition, Checks::LeftOut);
    let computing = reference.iter().filter(|it| !CONTROL.contains(&&***it));
    if computing.count() < FEWEST_OPERATIONS {
        return 0.0;
    }
    let [reference, own] = [reference, read(candidate, edition, Checks::Listed)]
        .map(|it| Vec::from_iter(it.iter().map(hash)));
    let count = in_order(&reference, &own).max(in_runs(&reference, &own));
    count as f64 / reference.len() as f64
}

/// A function that does not parse has no operations.
fn read(function: &str, edition: Edition, checks: Checks) -> Vec<String> {
    strict::on_deep_stack(|| {
        let Ok(mut function) = strict::parse::<ItemFn>(function, edition) else {
            return Vec::new();
        };
        locals::number(&mut function);
        remove_dead_code(&mut function.block, Discarded::Kept);
        operations::of(&function.block, checks)
    })
}

/// The length of a longest common subsequence, which sees through anything that is put between.
fn in_order(reference: &[u64], own: &[u64]) -> usize {
    let mut lengths = vec![0; reference.len() + 1];
    for operation in own {
        let mut diagonal = 0;
        for (at, wanted) in reference.iter().enumerate() {
            let matched = diagonal + usize::from(wanted == operation);
            diagonal = lengths[at + 1];
            lengths[at + 1] = matched.max(diagonal).max(lengths[at]);
        }
    }
    lengths[reference.len()]
}

/// How much of `reference` stands in `own` in unbroken runs, which sees through any reordering.
fn in_runs(mut reference: &[u64], own: &[u64]) -> usize {
    let (mut unused, mut count) = (Vec::from_iter(own.iter().copied().map(Some)), 0);
    while !reference.is_empty() {
        let run = |start: usize| {
            let pairs = reference.iter().zip(&unused[start..]);
            let length = pairs.take_while(|(a, b)| Some(**a) == **b).count();
            (length, start)
        };
        let (length, start) = (0..unused.len()).map(run).max().unwrap_or_default();
        if length >= SHORTEST_RUN {
            unused[start..start + length].fill(None);
            count += length;
            reference = &reference[length..];
        } else {
            reference = &reference[1..];
        }
    }
    count
}
