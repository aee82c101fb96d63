//! Chooses the calls at which a candidate is compared. A fork is dear, so it gets a few: those that
//! took different paths, as early in their tests as possible. In the first round only the reference
//! has a say in the calls, their seeds and their budgets.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::build::Tests;
use crate::domain::protocol::{Branch, Call, PATH_BITS};

const LEAST_PICKS: usize = 6;
const MOST_PATHS: usize = 40;
const FAR_PICKS: usize = 3;
/// How many calls a later round picks for each goal, and for all of them.
const PICKS_PER_GOAL: usize = 4;
const MOST_LATER_PICKS: usize = 12;

/// A call that could be picked.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Sighting {
    /// The tests that make it.
    pub tests: Tests,
    pub call: Call,
    pub path: u128,
}

/// Puts the cheapest to reach first, in an order that does not depend on how threads were scheduled.
pub fn in_order(sightings: impl IntoIterator<Item = Sighting>) -> Vec<Sighting> {
    let sorted =
        (sightings.into_iter()).sorted_by(|a, b| (a.call.number, a).cmp(&(b.call.number, b)));
    sorted.dedup().collect()
}

/// Takes the first call through each branch and on each path, and then calls spread over the rest.
pub fn first(paths: &[u128], lines: usize) -> BTreeSet<usize> {
    let mut branches = 0;
    let mut has_new_branch = |path: u128| {
        let before = branches;
        branches |= path;
        branches != before
    };
    let mut chosen: BTreeSet<_> = (0..paths.len())
        .filter(|&it| has_new_branch(paths[it]))
        .collect();
    let mut known = BTreeSet::new();
    let (mut firsts, rest): (Vec<_>, Vec<_>) =
        (0..paths.len()).partition(|&index| known.insert(paths[index]));
    firsts.retain(|index| !chosen.contains(index));
    chosen.extend(spread(&firsts, MOST_PATHS.saturating_sub(chosen.len())));
    let wanted = (LEAST_PICKS + lines / 2).min(MOST_PATHS);
    chosen.extend(spread(&rest, wanted.saturating_sub(chosen.len())));
    chosen
}

/// Takes those of the `chosen` that go furthest into the reference, each by other branches than the
/// ones before it. Of equal ones it takes the latest, whose state has the most in it.
pub fn far(paths: &[u128], chosen: &BTreeSet<usize>) -> Vec<usize> {
    let (mut taken, mut branches) = (Vec::new(), 0);
    while taken.len() < FAR_PICKS {
        let rest = chosen.iter().filter(|it| !taken.contains(*it));
        let gain = |path: u128| ((path & !branches).count_ones(), path.count_ones());
        let Some(&best) = rest.max_by_key(|it| gain(paths[**it])) else {
            break;
        };
        branches |= paths[best];
        taken.push(best);
    }
    taken
}

/// Takes calls on which the reference ran a branch close to each goal. Nothing tells which are close
/// to a candidate's, so any will do for those. Each `round` takes others where there are enough.
pub fn near<'a>(goals: &[Branch], sightings: &'a [Sighting], round: usize) -> Vec<&'a Sighting> {
    let mut ranked = Vec::new();
    for (turn, goal) in goals.iter().enumerate() {
        let to_goal = |it: &Sighting| {
            if goal.number == 0 {
                distance(it.path, goal.index)
            } else {
                0
            }
        };
        let least = sightings.iter().map(to_goal).min();
        let nearest = sightings
            .iter()
            .positions(|it| Some(to_goal(it)) == least)
            .collect_vec();
        let count = PICKS_PER_GOAL.min(nearest.len());
        for step in 0..count {
            let place = step * nearest.len() / count + round + turn * MOST_LATER_PICKS;
            ranked.push((step, nearest[place % nearest.len()]));
        }
    }
    let distinct = ranked.into_iter().sorted().map(|(_, index)| index).unique();
    distinct
        .take(MOST_LATER_PICKS)
        .map(|index| &sightings[index])
        .collect()
}

/// Takes the first few calls that ran each goal.
pub fn through<'a>(goals: &[Branch], sightings: &'a [Sighting]) -> Vec<&'a Sighting> {
    let of_goal = |goal: &Branch| {
        let index = goal.index;
        let ran = sightings
            .iter()
            .positions(move |it| distance(it.path, index) == 0);
        ran.take(PICKS_PER_GOAL)
    };
    goals
        .iter()
        .flat_map(of_goal)
        .unique()
        .map(|index| &sightings[index])
        .collect()
}

/// Branches that are close in the code have close indices.
fn distance(path: u128, branch: usize) -> usize {
    let taken = (0..PATH_BITS).filter(|bit| path >> bit & 1 == 1);
    let distances = taken.map(|bit| bit.abs_diff(branch % PATH_BITS));
    distances.min().unwrap_or(PATH_BITS)
}

/// Takes at most `count` of `all`, evenly apart.
fn spread(all: &[usize], count: usize) -> impl Iterator<Item = usize> {
    let count = count.min(all.len());
    (0..count).map(move |step| all[step * all.len() / count])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_branch_gets_a_pick_however_many_paths_there_are() {
        let mut paths: Vec<u128> = (0..500).collect();
        paths.insert(333, 1 << 100);
        let chosen = first(&paths, 10);
        let branches = chosen.iter().fold(0, |all, &index| all | paths[index]);
        assert_eq!((branches, chosen.len()), (1 << 100 | 511, MOST_PATHS));
    }
}
