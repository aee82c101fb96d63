//! Chooses the calls at which an item is compared. A fork is dear, so each item gets a few: those
//! that took different paths in the survey, as early in their tests as possible. Only the reference
//! has a say in the calls, their seeds and their budgets.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::survey::{Survey, Surveyed};
use super::switch::Switch;
use crate::domain::protocol::Pick;

const LEAST_PICKS: usize = 6;
const MOST_PICKS: usize = 40;
/// Each candidate gets this much of the runtime's work for each line of the reference.
const BUDGET_PER_LINE: usize = 8000;

/// Returns each pick with the suite that makes the call.
pub fn choose<'a>(
    survey: &'a Survey,
    item: usize,
    switch: &Switch,
    seed: u64,
) -> Vec<(&'a Surveyed, Pick)> {
    let mut sightings = Vec::new();
    for suite in &survey.suites {
        let of_item = suite
            .journal
            .sightings
            .iter()
            .filter(|(call, _)| call.item == item);
        sightings.extend(of_item.map(|(call, path)| (suite, call, *path)));
    }
    sightings.sort_by_key(|&(suite, call, path)| (call.number, suite.suite, &call.thread, path));
    let lines = switch.item.code_lines;
    let paths = sightings.iter().map(|(.., path)| *path).collect_vec();
    let chosen = varied(&paths, (LEAST_PICKS + lines / 2).min(MOST_PICKS));
    let pick = |&index: &usize| {
        let (suite, call, _) = sightings[index];
        let pick = Pick {
            call: call.clone(),
            candidates: (1..switch.implementations.len()).collect(),
            budget: (BUDGET_PER_LINE * lines / chosen.len()) as u64,
            seed: seed.wrapping_add(index as u64),
        };
        (suite, pick)
    };
    chosen.iter().map(pick).collect()
}

/// Takes the first call on each path, and then calls spread over the rest.
fn varied(paths: &[u128], wanted: usize) -> BTreeSet<usize> {
    let mut known = BTreeSet::new();
    let (firsts, rest): (Vec<_>, Vec<_>) =
        (0..paths.len()).partition(|&index| known.insert(paths[index]));
    let more = spread(&rest, wanted.saturating_sub(firsts.len()));
    spread(&firsts, MOST_PICKS).chain(more).collect()
}

/// Takes at most `count` of `all`, evenly apart.
fn spread(all: &[usize], count: usize) -> impl Iterator<Item = usize> {
    let count = count.min(all.len());
    (0..count).map(move |step| all[step * all.len() / count])
}
