//! One item's reference and candidates in the optimised build.

use std::collections::BTreeMap;

use super::{MachineCode, body, keeper};
use crate::domain::{Gate, Rejection, Verdict};
use crate::gates::twins::{Draft, Part};
use crate::items::{Candidate, Inventory, Item};
use crate::machine::Listing;

const REFERENCE: usize = 0;
/// The twins before it are forms of the reference.
const FIRST_CANDIDATE: usize = 10;

pub struct Contest<'a> {
    pub item: &'a Item,
    /// `None` once there is nothing more to build.
    keepers: Option<keeper::Keepers<'a>>,
    /// Each candidate's place in the batch.
    entrants: Vec<usize>,
    /// By number, those that compile as far as we know.
    twins: BTreeMap<usize, String>,
    listings: BTreeMap<usize, Listing>,
}

impl<'a> Contest<'a> {
    /// `entrants` are the candidates of one item.
    pub fn new(inventory: &'a Inventory, entrants: &[(usize, Candidate<'a>)]) -> Self {
        let item = entrants[0].1.item;
        let keepers = keeper::Keepers::new(inventory, item);
        let mut twins = BTreeMap::new();
        if let Some(keepers) = &keepers {
            let recursive = keepers.family.name(REFERENCE + 1);
            let references = [
                body::normalise(&item.function),
                body::calling_itself(item, &recursive),
            ];
            let candidates = entrants.iter().map(|(_, it)| body::normalise(it.function));
            let all = ((REFERENCE..).zip(references)).chain((FIRST_CANDIDATE..).zip(candidates));
            twins.extend(all.filter_map(|(number, function)| Some((number, function?))));
        }
        Self {
            item,
            keepers,
            entrants: entrants.iter().map(|(index, _)| *index).collect(),
            twins,
            listings: BTreeMap::new(),
        }
    }

    pub fn is_open(&self) -> bool {
        self.keepers.is_some() && self.twins.contains_key(&REFERENCE)
    }

    pub fn close_unless_generic(&mut self) {
        self.keepers.take_if(|keepers| !keepers.is_generic());
    }

    pub fn write(&self, draft: &mut Draft<'a>) {
        if let Some(keepers) = &self.keepers {
            keepers.write(&self.twins, draft);
        }
    }

    /// Leaves out the part that an error points at.
    pub fn withdraw(&mut self, part: Part) {
        match part {
            Part::Function(number) => _ = self.twins.remove(&keeper::twin_of(number)),
            Part::Scaffold => self.twins.clear(),
        }
    }

    pub fn read(&mut self, index: &keeper::Index) {
        let Some(keepers) = &self.keepers else { return };
        let numbers: Vec<_> = self.twins.keys().copied().collect();
        self.listings = keepers.listings(index, &numbers);
        if !self.listings.is_empty() {
            self.keepers = None;
        }
    }

    /// By the candidates' places in the batch.
    pub fn verdicts(&self) -> impl Iterator<Item = (usize, Verdict<MachineCode>)> {
        let verdicts = (FIRST_CANDIDATE..).map(|number| self.verdict(number));
        self.entrants.iter().copied().zip(verdicts)
    }

    fn verdict(&self, number: usize) -> Verdict<MachineCode> {
        let (Some(reference), Some(candidate)) =
            (self.listings.get(&REFERENCE), self.listings.get(&number))
        else {
            return Err(self.not_comparable(number));
        };
        let mut references = self.listings.range(..FIRST_CANDIDATE);
        if references.any(|(_, reference)| reference.is_identical(candidate)) {
            return Err(Gate::Binary.reject("compiles to the same instructions as the reference"));
        }
        Ok(MachineCode {
            reference: reference.clone(),
            candidate: candidate.clone(),
        })
    }

    fn not_comparable(&self, number: usize) -> Rejection {
        let why = if !self.twins.contains_key(&REFERENCE) {
            "the item cannot be compiled under a second name"
        } else if !self.twins.contains_key(&number) {
            "it does not compile in the optimised build"
        } else if self.keepers.is_some() {
            "neither the package nor a unit or integration test instantiates the item"
        } else {
            "the optimised build has no code for it"
        };
        Gate::Binary.reject(format!("not comparable: {why}"))
    }
}
