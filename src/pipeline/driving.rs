//! Asks a model for drivers, in rounds in which each goes back with what it reached or why it failed.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use itertools::Itertools;

use super::history::History;
use super::judge::Judge;
use super::{Assessment, aims, drivers};
use crate::domain::{Driver, ItemId, wording};
use crate::items::Item;
use crate::sources::model::{Aim, DriverRequest, Missing, Models, Price, Try};
use crate::store::{DriverRecord, Record};

/// How often one thing that is missing is asked for in a run, unless `--attempts` is lower.
const MOST_REQUESTS: usize = 3;

pub struct Driving<'a, 'b> {
    judge: &'b Judge<'a>,
    history: &'b mut History<'a>,
    models: &'b mut Models,
    source: String,
}

/// What each new driver calls of the items that were aimed at, or why it may not be used.
type Outcomes = BTreeMap<String, Result<BTreeSet<ItemId>, String>>;

impl<'a, 'b> Driving<'a, 'b> {
    /// Returns `None` where no model is to write drivers.
    pub fn new(
        judge: &'b Judge<'a>,
        history: &'b mut History<'a>,
        models: Option<&'b mut Models>,
    ) -> Option<Self> {
        let models = models?;
        Some(Self {
            source: models.driver_source()?.to_owned(),
            judge,
            history,
            models,
        })
    }

    /// How often one thing that is missing may be asked for.
    pub fn attempts(&self) -> usize {
        MOST_REQUESTS.min(self.models.attempts())
    }

    /// What one round for each list of aims would cost.
    pub fn prices(&self, rounds: [Vec<Aim<'a>>; 2]) -> Result<[Vec<Price>; 2]> {
        let it = self.judge.installed;
        let pricing = self.models.pricing(it.workspace, it.package, &it.inventory);
        let [one, other] = rounds.map(|aims| pricing.drivers(&self.requests(aims)));
        Ok([one?, other?])
    }

    /// Has drivers written for `items`, which nothing calls.
    pub fn reach(&mut self, mut items: Vec<&'a Item>) -> Result<()> {
        while let Some(called) = self.ask(items.iter().map(|it| aims::unreached(it)).collect())? {
            items.retain(|item| !called.contains(&item.id));
        }
        Ok(())
    }

    /// Has drivers written for what the wanted candidates of a measured batch lack, and measures
    /// the batch again with them.
    pub fn complete(
        &mut self,
        batch: &mut [Assessment<'a>],
        is_wanted: impl Fn(&Assessment) -> bool,
    ) -> Result<()> {
        let (judge, before) = (self.judge, self.judge.drivers().digest());
        let edition = judge.installed.inventory.edition;
        loop {
            let wanted = batch
                .iter()
                .filter(|it| is_wanted(it) && !self.history.blames(it.item));
            let aims = wanted.filter_map(|it| aims::of(it, edition)).collect();
            let Some(called) = self.ask(aims)? else { break };
            self.measure_again(batch, |it| called.contains(&it.item.id))?;
        }
        if judge.drivers().digest() != before {
            self.measure_again(batch, |_| true)?;
        }
        Ok(())
    }

    fn measure_again(
        &self,
        batch: &mut [Assessment<'a>],
        is_due: impl Fn(&Assessment) -> bool,
    ) -> Result<()> {
        for candidate in batch.iter_mut().filter(|it| is_due(it)) {
            candidate.forget_runs();
            self.history.inform(candidate);
        }
        self.judge.measure(batch)
    }

    /// One round. Returns the items aimed at that new drivers call, or `None` if nothing is left to ask.
    fn ask(&mut self, aims: Vec<Aim<'a>>) -> Result<Option<BTreeSet<ItemId>>> {
        let (judge, installed) = (self.judge, self.judge.installed);
        let requests = self.requests(aims);
        let items = requests
            .iter()
            .flat_map(|it| &it.aims)
            .map(|it| it.item)
            .collect_vec();
        if items.is_empty() {
            return Ok(None);
        }
        let count = wording::count(items.len(), "item");
        judge
            .events
            .status("Driving", format!("{count} that the tests fall short of"));
        judge.lab.require_confinement()?;
        let answers = judge.timed("models", || {
            (self.models).drive(
                installed.workspace,
                installed.package,
                &installed.inventory,
                &requests,
            )
        })?;
        let mut offered = Vec::new();
        for (request, answer) in requests.iter().zip(&answers) {
            let codes = answer.iter().flatten().flatten();
            offered.extend(codes.map(|code| driver(request, code)));
        }
        let outcomes = self.try_out(offered, &items)?;
        let (mut kept, mut called) = (Vec::new(), BTreeSet::new());
        for (request, answer) in requests.iter().zip(answers) {
            let mut tries = Vec::new();
            match answer {
                Some(Ok(codes)) => {
                    for code in codes {
                        let driver = driver(request, &code);
                        let outcome = &outcomes[&driver.id()];
                        if let Some(items) = outcome.as_ref().ok().filter(|it| !it.is_empty()) {
                            self.keep(request, &driver);
                            called.extend(items.iter().cloned());
                            kept.push(driver);
                        }
                        let outcome = describe(outcome);
                        judge
                            .events
                            .detail("Driven", format!("`{}`: {outcome}", request.first().id));
                        tries.push(Try { code, outcome });
                    }
                }
                Some(Err(outcome)) => tries.push(Try {
                    code: String::new(),
                    outcome,
                }),
                None => {}
            }
            self.note(request, tries);
        }
        if !kept.is_empty() {
            let count = wording::count(kept.len(), "new driver");
            judge.events.status("Keeping", count);
            judge.add_drivers(kept);
            self.history.drivers.has_new = true;
            // An invariant must hold on every state that a driver makes.
            self.history.check_invariants(judge)?;
        }
        Ok(Some(called))
    }

    fn requests(&self, mut aims: Vec<Aim<'a>>) -> Vec<DriverRequest<'a>> {
        let log = &self.history.drivers;
        let made = |item: &Item, missing: &Missing| {
            let count = log.requests.get(&(item.id.clone(), missing.key.clone()));
            count.copied().unwrap_or(0)
        };
        let most = self.attempts();
        for aim in &mut aims {
            aim.missing.retain(|it| made(aim.item, it) < most);
        }
        aims.retain(|it| !it.missing.is_empty());
        let request = |aims: Vec<Aim<'a>>| {
            let counts = aims
                .iter()
                .flat_map(|aim| aim.missing.iter().map(|it| made(aim.item, it)));
            DriverRequest {
                round: counts.max().unwrap_or(0),
                earlier: self.earlier(&aims),
                aims,
            }
        };
        aims::grouped(aims).into_iter().map(request).collect()
    }

    /// The last reply for these items, else a stored driver of their file that needs mending, else
    /// one whose set-up can be copied.
    fn earlier(&self, aims: &[Aim]) -> Vec<Try> {
        let (log, file) = (&self.history.drivers, &aims[0].item.file);
        if let Some(last) = aims.iter().find_map(|it| log.last.get(&it.item.id)) {
            return last.clone();
        }
        let broken = self.broken_in(aims[0].item).map(|(record, why)| Try {
            code: record.code.clone(),
            outcome: format!("The crate has changed, and now {why}\nYour reply replaces it, so keep all its calls."),
        });
        let broken = broken.collect_vec();
        let drivers = self.judge.drivers();
        let sound = drivers
            .all
            .iter()
            .filter(|it| it.file == *file && broken.is_empty());
        let shortest = sound.min_by_key(|it| it.code.len()).map(|it| Try {
            code: it.code.clone(),
            outcome: "It works and is kept, but does not reach what is missing.".to_owned(),
        });
        broken.into_iter().chain(shortest).collect()
    }

    fn broken_in(&self, item: &Item) -> impl Iterator<Item = &(DriverRecord, String)> {
        let broken = self.history.drivers.broken.iter();
        broken.filter(|(record, _)| record.driver(self.judge.installed).file == item.file)
    }

    fn try_out(&self, offered: Vec<Driver>, items: &[&Item]) -> Result<Outcomes> {
        let (mut outcomes, mut sound) = (Outcomes::new(), Vec::new());
        let offered = offered.into_iter().unique_by(Driver::id).collect_vec();
        for (verdict, driver) in drivers::vet(self.judge, &offered)?.into_iter().zip(offered) {
            match verdict {
                Ok(()) => sound.push(driver),
                Err(why) => outcomes.extend([(driver.id(), Err(why))]),
            }
        }
        let called = drivers::trace(self.judge, &sound, items)?;
        outcomes.extend(sound.iter().map(Driver::id).zip(called.into_iter().map(Ok)));
        Ok(outcomes)
    }

    /// It takes the place of its file's broken drivers, whose replies stay among the stored ones.
    fn keep(&mut self, request: &DriverRequest, driver: &Driver) {
        let (item, package) = (request.first(), self.judge.installed.package);
        let replaced = self.broken_in(item).map(|it| it.0.clone()).collect_vec();
        let History { store, drivers, .. } = &mut *self.history;
        drivers.broken.retain(|it| !replaced.contains(&it.0));
        store.drivers.extract(|it| replaced.contains(it));
        let record = DriverRecord {
            item: item.id.clone(),
            file: package.relative(&driver.file).to_owned(),
            source: self.source.clone(),
            code: driver.code.clone(),
        };
        if store.drivers.iter().all(|it| it.id() != record.id()) {
            store.drivers.insert(record);
        }
    }

    /// Without `tries` the model saw no way, or could not be asked, and is not asked again.
    fn note(&mut self, request: &DriverRequest, tries: Vec<Try>) {
        let log = &mut self.history.drivers;
        for Aim { item, missing } in &request.aims {
            for Missing { key, .. } in missing {
                let count = log
                    .requests
                    .entry((item.id.clone(), key.clone()))
                    .or_default();
                *count += if tries.is_empty() { MOST_REQUESTS } else { 1 };
            }
            if !tries.is_empty() {
                log.last.insert(item.id.clone(), tries.clone());
            }
        }
    }
}

fn driver(request: &DriverRequest, code: &str) -> Driver {
    Driver {
        file: request.first().file.clone(),
        code: code.to_owned(),
    }
}

fn describe(outcome: &Result<BTreeSet<ItemId>, String>) -> String {
    match outcome {
        Ok(called) if called.is_empty() => {
            "It is dropped: it ran, and called no target.".to_owned()
        }
        Ok(called) => format!(
            "It is kept, so do not repeat it. It ran, and called {}. What the targets above lack, it did not reach.",
            called.iter().map(|it| format!("`{it}`")).join(", ")
        ),
        Err(why) => format!("It is dropped: {why}"),
    }
}
