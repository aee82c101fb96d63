//! Asks for one round's bodies so that an item's authors take turns, and each sees what the ones
//! before it wrote. Asked at once, models write so much alike that a third of the replies are lost.

use std::collections::BTreeMap;

use anyhow::Result;
use itertools::Itertools;

use crate::domain::ItemId;
use crate::gates::{shape, source};
use crate::items::Function;
use crate::layout::InstalledPackage;
use crate::sources::Proposal;
use crate::sources::model::{Models, Request};

/// Returns an answer for each of the `requests`, of which the most valuable come first.
pub fn ask<'a>(
    models: &mut Models,
    installed: &InstalledPackage,
    requests: &[Request<'a>],
) -> Result<Vec<Option<Proposal<'a>>>> {
    let (workspace, package, inventory) =
        (installed.workspace, installed.package, &installed.inventory);
    let mut answers = vec![None; requests.len()];
    let mut drafts = BTreeMap::<&ItemId, Vec<Function>>::new();
    let mut next = 0;
    while next < requests.len() {
        let waves = waves(
            &requests[next..].iter().map(|it| &it.item.id).collect_vec(),
            models.affordable(),
        );
        let first = next;
        for wave in waves {
            let places = wave.iter().map(|it| first + it).collect_vec();
            let with_drafts = |&place: &usize| {
                let mut request = requests[place].clone();
                request
                    .taken
                    .extend(drafts.get(&request.item.id).into_iter().flatten().cloned());
                request
            };
            let asked = places.iter().map(with_drafts).collect_vec();
            for (place, answer) in places
                .into_iter()
                .zip(models.ask(workspace, package, inventory, &asked)?)
            {
                // A body that departs from the reference is in dispute, and is taught to nobody.
                if let Some(Proposal {
                    item,
                    code: Ok(code),
                    departures,
                    ..
                }) = &answer
                    && departures.is_empty()
                    && let Ok(function) = shape::judge(inventory, item, code)
                    && source::distance(&function, &item.function, inventory.edition) > 0.0
                {
                    drafts.entry(&item.id).or_default().push(function);
                }
                answers[place] = answer;
                next += 1;
            }
        }
    }
    Ok(answers)
}

/// Splits the first `affordable` requests, by their places, into waves that hold no item twice.
/// Where the budget may end at once there are no turns, or it would all go to the first variant.
fn waves<T: Ord>(items: &[T], affordable: usize) -> Vec<Vec<usize>> {
    if affordable == 0 {
        return vec![(0..items.len()).collect()];
    }
    let (mut waves, mut turns) = (Vec::<Vec<usize>>::new(), BTreeMap::new());
    for (place, item) in items.iter().enumerate().take(affordable) {
        let turn = turns.entry(item).or_insert(0);
        waves.resize_with(waves.len().max(*turn + 1), Vec::new);
        waves[*turn].push(place);
        *turn += 1;
    }
    waves
}

#[cfg(test)]
mod tests {
    use super::waves;

    #[test]
    fn turns_are_taken_only_as_far_as_the_budget_surely_reaches() {
        let items = ["a", "a", "a", "b", "b", "c"];
        assert_eq!(waves(&items, 99), [&[0, 3, 5][..], &[1, 4], &[2]]);
        assert_eq!(waves(&items, 4), [&[0, 3][..], &[1], &[2]]);
        assert_eq!(waves(&items, 0), [[0, 1, 2, 3, 4, 5]]);
    }
}
