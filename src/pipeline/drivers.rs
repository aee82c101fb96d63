//! The stored drivers, and what this run has learnt of them and of new ones.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use itertools::Itertools;

use super::judge::Judge;
use crate::domain::{Digest, Driver, ItemId, Problem, wording};
use crate::gates::driver;
use crate::items::Item;
use crate::sources::model::Try;
use crate::store::{DriverRecord, Store};

#[derive(Default)]
pub struct DriverLog {
    /// The stored drivers that no longer work, each with the reason.
    pub broken: Vec<(DriverRecord, String)>,
    /// How often a driver was asked for, by item and by what it lacked.
    pub requests: BTreeMap<(ItemId, String), usize>,
    /// What became of the last reply that was aimed at each item.
    pub last: BTreeMap<ItemId, Vec<Try>>,
    /// What was measured before the latest driver must be measured again.
    pub has_new: bool,
}

impl DriverLog {
    /// Has the judge use the stored drivers that still work. They may have been edited, and so may
    /// the code that they call.
    pub fn load(judge: &Judge, store: &Store) -> Result<Self> {
        let records = store.drivers.iter().collect_vec();
        let drivers = records
            .iter()
            .map(|it| it.driver(judge.installed))
            .collect_vec();
        let verdicts = vet(judge, &drivers)?;
        let (mut log, mut sound) = (Self::default(), Vec::new());
        for ((record, driver), verdict) in records.into_iter().zip(drivers).zip(verdicts) {
            match verdict {
                Ok(()) => sound.push(driver),
                Err(why) => log.broken.push((record.clone(), why)),
            }
        }
        judge.add_drivers(sound);
        Ok(log)
    }

    pub fn warnings(&self, store: &Store) -> Vec<Problem> {
        let warning = |(record, why): &(DriverRecord, String)| {
            Problem::new(format!("a driver for `{}` no longer works, and is left out", record.item))
                .in_file(store.drivers.file(record))
                .note(why)
                .note("a body whose evidence rests on it is no longer `compared`")
                .help("mend its code in that file, have a model replace it with `cargo diversify --model NAME`, or delete the file")
        };
        self.broken.iter().map(warning).collect()
    }
}

/// Says for each driver why it may not be used, if so.
pub fn vet(judge: &Judge, drivers: &[Driver]) -> Result<Vec<Result<(), String>>> {
    if !drivers.is_empty() {
        judge.lab.require_confinement()?;
    }
    let key = |it: &Driver| format!("{it:?}");
    judge.unless_stored("drivers", drivers, key, |subject, fresh| {
        let count = wording::count(fresh.len(), "driver");
        judge
            .events
            .status("Trying", format!("{count} on the reference"));
        driver::vet(subject, fresh)
    })
}

/// Says which of `items` each of the drivers calls. They have passed `vet`.
pub fn trace(judge: &Judge, drivers: &[Driver], items: &[&Item]) -> Result<Vec<BTreeSet<ItemId>>> {
    let sought = Digest::of(items.iter().map(|item| &item.id.0));
    let key = |it: &Driver| format!("{it:?} {sought}");
    judge.unless_stored("reach", drivers, key, |subject, fresh| {
        driver::trace(subject, fresh, items)
    })
}
