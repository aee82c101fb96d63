//! What the searches of one run have shown so far. A candidate is measured again for each new
//! driver, and would otherwise repeat every search at the calls of the tests and of other drivers.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use super::journal::Comparison;
use crate::domain::Digest;
use crate::domain::protocol::Branch;

/// A key must cover the candidate, its invariants and the suites whose calls were searched.
#[derive(Default)]
pub struct Memo(RefCell<BTreeMap<Digest, Comparison>>);

impl Memo {
    /// A doubt may be the machine's doing, and a suite's number lasts only as long as its build.
    pub(super) fn keep(&self, key: &Digest, comparison: &Comparison) {
        if comparison.inputs > 0 && comparison.doubts.is_empty() && comparison.differs_in.is_none()
        {
            self.0.borrow_mut().insert(key.clone(), comparison.clone());
        }
    }

    /// `number` is the candidate's in the present build.
    pub(super) fn recall(&self, key: &Digest, number: usize) -> Option<Comparison> {
        let mut comparison = self.0.borrow().get(key)?.clone();
        let renumber = |branches: &mut BTreeSet<Branch>| {
            let renumbered = branches.iter().map(|&it| match it.number {
                0 => it,
                _ => Branch { number, ..it },
            });
            *branches = renumbered.collect();
        };
        renumber(&mut comparison.branches);
        renumber(&mut comparison.excluded);
        renumber(&mut comparison.undriven);
        Some(comparison)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::Uncompared;

    #[test]
    fn a_comparison_comes_back_under_the_candidates_new_number_unless_it_was_in_doubt() {
        let branches =
            |number| [(0, 4), (number, 7)].map(|(number, index)| Branch { number, index });
        let mut comparison = Comparison {
            inputs: 1,
            branches: branches(3).into(),
            ..Comparison::default()
        };
        let (memo, [sound, doubted]) = (Memo::default(), ["a", "b"].map(|it| Digest::of([it])));
        memo.keep(&sound, &comparison);
        comparison.doubts.insert(Uncompared::IncompleteJournal);
        memo.keep(&doubted, &comparison);
        assert_eq!(memo.recall(&sound, 1).unwrap().branches, branches(1).into());
        assert!(memo.recall(&doubted, 1).is_none());
    }
}
