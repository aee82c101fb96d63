//! Choosing the calls at which an item's versions are compared. A fork is dear, so each item gets a
//! few: those that took different paths in the survey, as early in their tests as possible.

use std::collections::BTreeSet;

use super::journal::{Pick, Sighting};
use super::survey::{Survey, Surveyed};
use super::switch::Switch;

const LEAST_PICKS: usize = 6;
const MOST_PICKS: usize = 40;
/// In the runtime's units of work, for each version and each line of the reference.
const EFFORT_PER_LINE: u64 = 4000;
/// Beyond this many versions, more of them means fewer inputs for each.
const FUNDED_VERSIONS: usize = 8;

/// Each with the suite that makes the call.
pub fn choose<'a>(
    survey: &'a Survey,
    item: usize,
    switch: &Switch,
    seed: u64,
) -> Vec<(&'a Surveyed, Pick)> {
    let mut sightings: Vec<(&Surveyed, &Sighting)> = Vec::new();
    for suite in &survey.suites {
        let of_item = suite.journal.sightings.iter().filter(|it| it.item == item);
        sightings.extend(of_item.map(|sighting| (suite, sighting)));
    }
    sightings.sort_by_key(|(suite, it)| (it.call, suite.suite, &it.thread));
    let lines = switch.item.code_lines;
    let chosen = varied(&sightings, (LEAST_PICKS + lines / 2).min(MOST_PICKS));
    let versions = switch.versions.len();
    let effort = EFFORT_PER_LINE * (lines * versions.min(FUNDED_VERSIONS)) as u64;
    let pick = |&index: &usize| {
        let (suite, sighting) = sightings[index];
        let pick = Pick {
            item,
            thread: sighting.thread.clone(),
            call: sighting.call,
            versions,
            effort: effort / chosen.len() as u64,
            seed: seed.wrapping_add(index as u64),
        };
        (suite, pick)
    };
    chosen.iter().map(pick).collect()
}

/// The first call on each of the item's own paths, then on each path through its callees, and then
/// calls spread over the rest.
fn varied(sightings: &[(&Surveyed, &Sighting)], wanted: usize) -> BTreeSet<usize> {
    let mut chosen = BTreeSet::new();
    let mut choose_first_of_each = |path: fn(&Sighting) -> u128, most: usize| {
        let mut known = BTreeSet::new();
        let firsts = (0..sightings.len()).filter(|&index| known.insert(path(sightings[index].1)));
        let firsts: Vec<usize> = firsts.filter(|index| !chosen.contains(index)).collect();
        let room = most.saturating_sub(chosen.len());
        chosen.extend(spread(&firsts, room));
    };
    choose_first_of_each(|it| it.own_path, MOST_PICKS);
    choose_first_of_each(|it| it.deep_path, wanted * 2 / 3);
    let rest: Vec<usize> = (0..sightings.len())
        .filter(|index| !chosen.contains(index))
        .collect();
    let room = wanted.saturating_sub(chosen.len());
    chosen.extend(spread(&rest, room));
    chosen
}

/// At most `count` of `all`, evenly apart.
fn spread(all: &[usize], count: usize) -> Vec<usize> {
    let count = count.min(all.len());
    (0..count)
        .map(|step| all[step * all.len() / count])
        .collect()
}
