//! One item's reference and candidates in the optimised build.

use std::collections::BTreeMap;

use super::{MachineCode, body, locator};
use crate::domain::{Gate, Rejection, Verdict};
use crate::gates::siblings::{Draft, Part};
use crate::items::{Candidate, Inventory, Item};
use crate::machine::Listing;

const REFERENCE: usize = 0;
/// The siblings before it are forms of the reference.
const FIRST_CANDIDATE: usize = 10;

pub struct ItemBuild<'a> {
    pub item: &'a Item,
    /// It is `None` once there is nothing more to build.
    locators: Option<locator::Locators<'a>>,
    /// Each candidate's place in the batch.
    places: Vec<usize>,
    /// The functions, by number, that compile as far as we know.
    siblings: BTreeMap<usize, String>,
    listings: BTreeMap<usize, Listing>,
}

impl<'a> ItemBuild<'a> {
    /// The candidates are those of one item, each with its place in the batch.
    pub fn new(inventory: &'a Inventory, candidates: &[(usize, Candidate<'a>)]) -> Self {
        let item = candidates[0].1.item;
        let locators = locator::Locators::new(inventory, item);
        let mut siblings = BTreeMap::new();
        if let Some(locators) = &locators {
            let recursive = locators.family.name(REFERENCE + 1);
            let references = [
                body::normalise(&item.function),
                body::calling_itself(item, &recursive),
            ];
            let bodies = candidates
                .iter()
                .map(|(_, it)| body::normalise(it.function));
            let all = ((REFERENCE..).zip(references)).chain((FIRST_CANDIDATE..).zip(bodies));
            siblings.extend(all.filter_map(|(number, function)| Some((number, function?))));
        }
        Self {
            item,
            locators,
            places: candidates.iter().map(|(index, _)| *index).collect(),
            siblings,
            listings: BTreeMap::new(),
        }
    }

    pub fn is_open(&self) -> bool {
        self.locators.is_some() && self.siblings.contains_key(&REFERENCE)
    }

    pub fn close_unless_generic(&mut self) {
        self.locators.take_if(|locators| !locators.is_generic());
    }

    pub fn write(&self, draft: &mut Draft<'a>) {
        if let Some(locators) = &self.locators {
            locators.write(&self.siblings, draft);
        }
    }

    /// Leaves out the part that an error points at.
    pub fn withdraw(&mut self, part: Part) {
        match part {
            Part::Function(number) => _ = self.siblings.remove(&locator::sibling_of(number)),
            Part::Scaffold => self.siblings.clear(),
        }
    }

    pub fn read(&mut self, index: &locator::Index) {
        let Some(locators) = &self.locators else {
            return;
        };
        let numbers: Vec<_> = self.siblings.keys().copied().collect();
        self.listings = locators.listings(index, &numbers);
        if !self.listings.is_empty() {
            self.locators = None;
        }
    }

    /// Each verdict comes with its candidate's place in the batch.
    pub fn verdicts(&self) -> impl Iterator<Item = (usize, Verdict<MachineCode>)> {
        let verdicts = (FIRST_CANDIDATE..).map(|number| self.verdict(number));
        self.places.iter().copied().zip(verdicts)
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
        let why = if !self.siblings.contains_key(&REFERENCE) {
            "the item cannot be compiled under a second name"
        } else if !self.siblings.contains_key(&number) {
            "it does not compile in the optimised build"
        } else if self.locators.is_some() {
            "neither the package nor a unit or integration test instantiates the item"
        } else {
            "the optimised build has no code for it"
        };
        Gate::Binary.reject(format!("not comparable: {why}"))
    }
}
