//! What a run with models can gain and will spend, worked out before its first request.

use std::cmp::Reverse;
use std::fmt;

use anyhow::Result;
use itertools::Itertools;
use serde::Serialize;

use super::authors::Gap;
use super::chance::{Chance, NewDrivers};
use super::driving::Driving;
use super::fill::Filling;
use super::{FillOptions, aims};
use crate::domain::decision::Standing;
use crate::domain::wording::count;
use crate::domain::{Events, Origin};
use crate::items::Item;
use crate::probe::Callers;
use crate::share::{fraction, percent};
use crate::sources::model::{self, Price};

/// Items with their chances, the largest first.
pub type Chances<'a> = Vec<(&'a Item, Chance)>;

pub struct Forecast<'a> {
    pub chances: Chances<'a>,
    /// The package's, whatever is selected.
    pub code_lines: usize,
    pub variants: usize,
    /// One request for each gap, and those for drivers of the items that nothing calls.
    pub first_round: Bill,
    /// Every attempt at those, and at drivers for the references' unrun branches.
    pub every_attempt: Bill,
    /// The requests of the first round that an earlier run has paid for. They are in neither bill.
    pub stored: usize,
    pub token_budget: u64,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Bill {
    pub requests: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
}

impl<'a> Filling<'a, '_> {
    /// Returns `None` where no model writes candidates. It sends nothing.
    pub fn forecast(
        &mut self,
        folders: usize,
        options: &FillOptions,
    ) -> Result<Option<Forecast<'a>>> {
        let Some(models) = self.models.as_deref().filter(|it| it.count() > 0) else {
            return Ok(None);
        };
        let drivers = (models.driver_source()).map_or(NewDrivers::None, |_| NewDrivers::Possible);
        let (attempts, installed) = (models.attempts(), self.judge.installed);
        let mut forecast = Forecast {
            token_budget: models.token_budget(),
            chances: self.chances(&self.items.clone(), drivers)?,
            code_lines: installed.inventory.code_lines,
            variants: self.assignment.variants.len(),
            first_round: Bill::default(),
            every_attempt: Bill::default(),
            stored: 0,
        };
        let (gaps, _) = self.affordable(self.gaps(&forecast.chances, options));
        let request = |gap: &Gap<'a>| self.request(gap, folders, 0);
        let requests = gaps.iter().map(request).collect_vec();
        let Some(models) = self.models.as_deref() else {
            return Ok(None);
        };
        let pricing = models.pricing(installed.workspace, installed.package, &installed.inventory);
        let (mut calls, mut branches) = (Vec::new(), Vec::new());
        for (gap, price) in gaps.iter().zip(pricing.bodies(&requests)?) {
            let mut all = forecast.chances.iter_mut();
            let Some((item, chance)) = all.find(|it| it.0.id == gap.item.id) else {
                continue;
            };
            match (price, &*chance) {
                (Err(why), _) => *chance = Chance::Unsendable(why),
                (_, Chance::ThroughDrivers) => calls.push(aims::unreached(item)),
                (_, Chance::UnrunBranches(unrun)) => {
                    branches.push(aims::unrun(item, unrun, installed.inventory.edition))
                }
                _ => {}
            }
            if let Ok(price) = price {
                forecast.add_first(price, if gap.is_only_read { 1 } else { attempts });
            }
        }
        if let Some(driving) = Driving::new(self.judge, self.history, self.models.as_deref_mut()) {
            let (attempts, [calls, branches]) =
                (driving.attempts(), driving.prices([calls, branches])?);
            for price in calls {
                forecast.add_first(price, attempts);
            }
            for price in branches {
                forecast.every_attempt.add(price, attempts);
            }
        }
        Ok(Some(forecast))
    }

    /// It builds once, for the items of which nothing else decides and no earlier run has a result.
    pub(super) fn chances(
        &mut self,
        items: &[&'a Item],
        drivers: NewDrivers,
    ) -> Result<Chances<'a>> {
        let (mut chances, mut open) = (Chances::new(), Vec::new());
        for &item in items {
            if self.assignment.gaps(item, Origin::Model).is_empty() {
                chances.push((item, Chance::Filed));
            } else if model::too_trivial(item, &self.judge.installed.inventory) {
                chances.push((item, Chance::Trivial));
            } else if self.history.blames(item) {
                chances.push((item, Chance::Disputed));
            } else {
                open.push(item);
            }
        }
        let least = self.judge.options.policy.least_evidence(Standing::New);
        for (&item, prospect) in open.iter().zip(self.judge.prospects(&open)?) {
            if matches!(prospect.callers, Callers::Nobody | Callers::Untraceable) {
                self.unreached.insert(item.id.clone());
            } else {
                self.unreached.remove(&item.id);
            }
            chances.push((item, Chance::of(prospect, least, drivers)));
        }
        chances.sort_by_key(|(item, _)| Reverse(item.code_lines));
        Ok(chances)
    }
}

impl Forecast<'_> {
    /// How many items have such a chance, and their share.
    pub fn tally(&self, is_counted: impl Fn(&Chance) -> bool) -> (usize, f64) {
        let counted = self.chances.iter().filter(|it| is_counted(&it.1));
        let lines = counted.map(|it| it.0.code_lines as f64).collect_vec();
        (lines.len(), fraction(lines.iter().sum(), self.code_lines))
    }

    pub(super) fn announce(&self, events: &Events) {
        let (items, share) = self.tally(Chance::is_within_reach);
        let mut reach = format!(
            "{} of up to {}, in {items} of {}",
            count(self.variants, "variant"),
            percent(share),
            count(self.chances.len(), "item"),
        );
        let (items, share) =
            self.tally(|it| matches!(it, Chance::ThroughDrivers | Chance::UnrunBranches(_)));
        if items > 0 {
            reach += &format!("; {} may need drivers", percent(share));
        }
        events.status("Planning", reach);
        let (first, all) = (self.first_round, self.every_attempt);
        events.status(
            "Expecting",
            format!("{first} at first; {all} with every attempt"),
        );
    }

    fn add_first(&mut self, price: Price, attempts: usize) {
        let stored = usize::from(price.is_stored);
        self.stored += stored;
        self.first_round.add(price, 1 - stored);
        self.every_attempt.add(price, attempts - stored);
    }
}

impl Bill {
    pub fn tokens(self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }

    fn add(&mut self, price: Price, times: usize) {
        let add = |sum: &mut u64, each: u64| {
            *sum = sum.saturating_add(each.saturating_mul(times as u64));
        };
        add(&mut self.requests, 1);
        add(&mut self.input_tokens, price.tokens.input);
        add(&mut self.output_tokens, price.tokens.output);
    }
}

impl fmt::Display for Bill {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let requests = count(self.requests as usize, "request");
        let about = self.tokens().div_ceil(1000).saturating_mul(1000);
        write!(f, "{requests} and about {about} tokens")
    }
}
