//! Checks an arbiter's claim that a state cannot occur. In doubt the claim fails.

use std::collections::BTreeMap;

use anyhow::Result;
use itertools::Itertools;

use super::{guard, shape};
use crate::domain::{Invariant, ItemId};
use crate::items::{Index, Item};
use crate::lab::Subject;
use crate::probe::invariant::{self, Code, Predicate};
use crate::syntax;
use crate::workspace::Edition;

/// A predicate has no use for these, and through them it could change the code around it.
const DECLARING: [&str; 5] = ["impl", "macro_rules", "mod", "trait", "#"];

/// Returns for each claim why it fails, if it does. After its first line, such a text may show
/// values from the tests.
pub fn check(subject: Subject, claims: &[(&Item, &Invariant)]) -> Result<Vec<Result<(), String>>> {
    if claims.is_empty() {
        return Ok(Vec::new());
    }
    let code = Code::read(subject);
    let (index, edition) = (code.index(), subject.inventory.edition);
    let distinct = claims
        .iter()
        .unique_by(|(item, it)| (&item.id, &it.on, &it.predicate));
    let mut verdicts = BTreeMap::new();
    let mut admitted = Vec::new();
    for &(item, claim) in distinct {
        match admit(&code, &index, edition, item, claim) {
            Ok(predicate) => admitted.push(((&item.id, claim), predicate)),
            Err(why) => verdicts.extend([((&item.id, claim), Err(why))]),
        }
    }
    let checked = invariant::check(&code, &admitted.iter().map(|it| &it.1).collect_vec())?;
    verdicts.extend(admitted.iter().map(|it| it.0).zip(checked));
    let verdict = |&(item, claim): &(&Item, &Invariant)| {
        let verdict: &Result<(), String> = &verdicts[&(&item.id, claim)];
        verdict
            .clone()
            .map_err(|why| format!("the invariant {why}"))
    };
    Ok(claims.iter().map(verdict).collect())
}

/// The invariants as a comparison takes them. One that may not run is left out, and skips nothing.
pub fn predicates(
    subject: Subject,
    invariants: &BTreeMap<ItemId, Vec<Invariant>>,
) -> Vec<Predicate> {
    if invariants.values().all(Vec::is_empty) {
        return Vec::new();
    }
    let code = Code::read(subject);
    let (index, edition) = (code.index(), subject.inventory.edition);
    let mut predicates = Vec::new();
    for (id, claims) in invariants {
        if let Some(item) = subject.inventory.item(id) {
            let admitted = claims
                .iter()
                .map(|it| admit(&code, &index, edition, item, it));
            predicates.extend(admitted.flatten());
        }
    }
    predicates
}

fn admit(
    code: &Code,
    index: &Index,
    edition: Edition,
    item: &Item,
    claim: &Invariant,
) -> Result<Predicate, String> {
    let text = &claim.predicate;
    shape::check_text(text, "", edition).map_err(|why| format!("is refused: {why}"))?;
    let mut tokens = syntax::lex(text, edition).map(|(_, range)| &text[range]);
    if let Some(token) = tokens.find(|it| DECLARING.contains(&syntax::unraw(it))) {
        return Err(format!("is refused: it holds `{token}`"));
    }
    let predicate = code.predicate(item, claim)?;
    guard::judge_predicate(index, &predicate.file, predicate.function.text(), edition)
        .map_err(|why| format!("is refused: {why}"))?;
    Ok(predicate)
}
