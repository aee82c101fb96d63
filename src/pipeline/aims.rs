//! What a driver could win for a candidate, and which items share a request.

use itertools::Itertools;

use super::Assessment;
use crate::domain::decision::{Decision, Unjudged};
use crate::domain::{Branch, Gate, InputReach};
use crate::items::Item;
use crate::probe;
use crate::sources::model::{Aim, Lack, Missing};
use crate::workspace::Edition;

const MOST_ITEMS: usize = 12;
/// A request shows about so many lines of references and candidates.
const MOST_LINES: usize = 160;
const MOST_STATES: usize = 2;

pub fn unreached(item: &Item) -> Aim<'_> {
    let missing = vec![Missing {
        key: "call".to_owned(),
        candidate: None,
        lack: Lack::Call,
    }];
    Aim { item, missing }
}

/// These are indices of the reference's branches.
pub fn unrun<'a>(item: &'a Item, indices: &[usize], edition: Edition) -> Aim<'a> {
    let sites = probe::branches(&item.function, edition);
    let missing = indices.iter().filter_map(|&index| {
        Some(Missing {
            key: Branch::Reference(index).to_string(),
            candidate: None,
            lack: Lack::Branch(sites.get(index)?.to_string()),
        })
    });
    let missing = missing.collect();
    Aim { item, missing }
}

/// There is none where something else stands in the candidate's way, which no call can remove.
pub fn of<'a>(candidate: &Assessment<'a>, edition: Edition) -> Option<Aim<'a>> {
    let (item, decision, measured) = (
        candidate.item,
        candidate.decision(),
        &candidate.measurements,
    );
    let (function, trial) = (candidate.function.as_ref()?, measured.trial.as_ref()?);
    if trial
        .rejection
        .as_ref()
        .is_some_and(|it| it.gate == Gate::Reach)
    {
        let is_all = matches!(decision, Decision::Unjudged(Unjudged::Unreached(_)))
            || decision
                .objection()
                .is_some_and(|it| it.gate == Gate::Reach);
        // Calls prove nothing of an item that cannot be compared.
        return (is_all && trial.uncompared.is_none()).then(|| unreached(item));
    }
    // A real difference, or a ruling, already says what a driver would find out.
    let is_only_forged = decision.is_disputed()
        && measured.departure.is_none()
        && measured.rulings.is_empty()
        && measured
            .disagreements()
            .all(|it| it.reach == InputReach::Forged);
    let is_short = decision.is_waiting() && trial.uncompared.is_none();
    if !is_only_forged && !is_short {
        return None;
    }
    let own = |key: String, lack| Missing {
        key: format!("{} {key}", candidate.fingerprint()),
        candidate: Some(function.clone()),
        lack,
    };
    let [reference, body] = [&item.function, function].map(|it| probe::branches(it, edition));
    let branches = measured
        .unrun()
        .filter(|_| trial.uncompared.is_none())
        .filter_map(|branch| {
            Some(match branch {
                Branch::Reference(index) => Missing {
                    key: branch.to_string(),
                    candidate: None,
                    lack: Lack::Branch(reference.get(index)?.to_string()),
                },
                Branch::Body(index) => own(
                    branch.to_string(),
                    Lack::Branch(body.get(index)?.to_string()),
                ),
            })
        });
    let forged = measured
        .disagreements()
        .filter(|_| is_only_forged)
        .unique_by(|it| &it.class);
    // Whichever example is shown, it is one question whether callers can make the two differ.
    let states = forged.take(MOST_STATES).enumerate();
    let states =
        states.map(|(number, it)| own(format!("state {number}"), Lack::State(it.example.clone())));
    let missing = branches.chain(states).collect_vec();
    (!missing.is_empty()).then_some(Aim { item, missing })
}

/// Joins the aims at each item, and puts neighbours in a file together while there is room.
pub fn grouped(mut aims: Vec<Aim>) -> Vec<Vec<Aim>> {
    aims.sort_by_key(|it| (&it.item.file, it.item.range.start));
    let joined = aims
        .chunk_by(|one, other| one.item.id == other.item.id)
        .map(|of_item| {
            let all = of_item.iter().flat_map(|it| &it.missing);
            Aim {
                item: of_item[0].item,
                missing: all.unique_by(|it| &it.key).cloned().collect(),
            }
        });
    let lines = |aim: &Aim| aim.item.code_lines * (1 + aim.candidates().count());
    let mut groups: Vec<Vec<Aim>> = Vec::new();
    for aim in joined {
        let has_room = |group: &&mut Vec<Aim>| {
            group[0].item.file == aim.item.file
                && group.len() < MOST_ITEMS
                && group.iter().chain([&aim]).map(lines).sum::<usize>() <= MOST_LINES
        };
        match groups.last_mut().filter(has_room) {
            Some(group) => group.push(aim),
            None => groups.push(vec![aim]),
        }
    }
    groups
}
