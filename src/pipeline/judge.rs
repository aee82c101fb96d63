//! Takes a batch of proposals through the gates, in order.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use anyhow::{Result, ensure};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::cache::Cache;
use super::judged::{Judged, Passed};
use super::standard;
use crate::domain::{Digest, Gate, ItemId, RejectionKind, Verdict, wording};
use crate::gates::{binary, compile, guard, shape, source};
use crate::items::{Candidate, Function, Item};
use crate::lab::{Baseline, Lab, Subject};
use crate::layout::{self, InstalledPackage};
use crate::probe;
use crate::report::measurements::Measurements;
use crate::settings::{GateOptions, Settings};
use crate::sources::Proposal;
use crate::ui;

pub struct Judge<'a> {
    pub installed: &'a InstalledPackage<'a>,
    pub options: &'a GateOptions,
    pub cache: Cache,
    lab: Lab<'a>,
    baseline: OnceCell<Baseline>,
    seconds: RefCell<BTreeMap<&'static str, f64>>,
}

/// A proposal, and the standard that it is held to.
pub struct Entrant<'a> {
    pub proposal: Proposal<'a>,
    pub least_distance: f64,
    /// A lint that a newer clippy adds is no fault of a body that was accepted long ago.
    pub excuses_lints: bool,
}

impl<'a> Judge<'a> {
    pub fn open(installed: &'a InstalledPackage<'a>, settings: &'a Settings) -> Result<Self> {
        let (workspace, options) = (installed.workspace, &settings.gates);
        let reference = layout::reference_tree(workspace)?;
        let (flags, selection) = (settings.cargo.flags(), settings.cargo.selection());
        let lab = Lab::open(
            workspace,
            installed.package,
            reference,
            &flags,
            &selection,
            &settings.lab,
        )?;
        let generation = Digest::of([lab.digest().as_str(), &options.seed().to_string()]);
        let verdicts = workspace
            .state_dir
            .join("verdicts")
            .join(&installed.package.name);
        Ok(Self {
            installed,
            options,
            cache: Cache::open(&verdicts, &generation, options.no_cache)?,
            lab,
            baseline: OnceCell::new(),
            seconds: RefCell::default(),
        })
    }

    /// Nothing is built with a candidate in it before the baseline has passed.
    pub fn subject(&self) -> Result<Subject<'_>> {
        let baseline = match self.baseline.get() {
            Some(baseline) => baseline,
            None => {
                let baseline = self.timed("baseline", || self.lab.baseline())?;
                self.baseline.get_or_init(|| baseline)
            }
        };
        Ok(Subject {
            workspace: self.installed.workspace,
            package: self.installed.package,
            inventory: &self.installed.inventory,
            lab: &self.lab,
            baseline,
            seed: self.options.seed(),
        })
    }

    /// Those of `items` that the tests run.
    pub fn reached(&self, items: &[&Item]) -> Result<BTreeSet<ItemId>> {
        let key = Digest::of(items.iter().map(|item| &item.id.0));
        if let Some(reached) = self.cache.get("reach", &key) {
            return Ok(reached);
        }
        let subject = self.subject()?;
        ui::status(
            "Tracing",
            format!(
                "which of {} the tests reach",
                wording::count(items.len(), "item")
            ),
        );
        let reached = self.timed("reach", || probe::reached(subject, items))?;
        self.cache.put("reach", &key, &reached)?;
        Ok(reached)
    }

    pub fn judge(&self, entrants: Vec<Entrant<'a>>) -> Result<Vec<Judged<'a>>> {
        let mut verdicts: Vec<_> = self.timed("static", || {
            entrants
                .iter()
                .map(|entrant| read(self.installed, entrant))
                .collect()
        });
        let items: Vec<_> = entrants
            .iter()
            .map(|entrant| entrant.proposal.item)
            .collect();

        for (index, verdict) in self.stage(COMPILE, &items, &verdicts, compile::judge)? {
            let is_lint = verdict
                .as_ref()
                .is_err_and(|rejection| rejection.kind == RejectionKind::Lint);
            if !(is_lint && entrants[index].excuses_lints) {
                reject(&mut verdicts[index], verdict);
            }
        }
        let mut trials = self.stage(PROBE, &items, &verdicts, probe::judge)?;
        for (&index, trial) in &trials {
            let Ok(function) = &verdicts[index] else {
                continue;
            };
            let (item, edition) = (items[index], self.installed.inventory.edition);
            let verdict = match &trial.rejection {
                Some(rejection) => Err(rejection.clone()),
                None => standard::weigh_trial(
                    Candidate { item, function },
                    trial,
                    edition,
                    self.options,
                ),
            };
            reject(&mut verdicts[index], verdict);
        }
        let mut listings = self.stage(BINARY, &items, &verdicts, binary::judge)?;

        let judged =
            entrants
                .into_iter()
                .zip(verdicts)
                .enumerate()
                .map(|(index, (entrant, verdict))| {
                    let trial = trials.remove(&index);
                    let verdict = verdict.and_then(|function| {
                        let unmeasured = || Gate::Binary.reject("it was not measured");
                        let machine_code = listings.remove(&index).ok_or_else(unmeasured)??;
                        let trial = trial.clone().ok_or_else(unmeasured)?;
                        Ok(Passed {
                            function,
                            measurements: Measurements {
                                trial,
                                machine_code,
                            },
                        })
                    });
                    Judged::new(entrant.proposal, trial, verdict)
                });
        Ok(judged.collect())
    }

    pub fn timed<T>(&self, stage: &'static str, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = work();
        *self.seconds.borrow_mut().entry(stage).or_default() += start.elapsed().as_secs_f64();
        result
    }

    /// The time spent in each stage so far.
    pub fn seconds(&self) -> BTreeMap<&'static str, f64> {
        self.seconds.borrow().clone()
    }

    /// Runs `gate` once on the survivors that no earlier run has judged, and returns what it says
    /// of every survivor, by index.
    fn stage<T: Serialize + DeserializeOwned + Clone>(
        &self,
        stage: Stage,
        items: &[&Item],
        verdicts: &[Verdict<Function>],
        gate: impl FnOnce(Subject, &[Candidate]) -> Result<Vec<T>>,
    ) -> Result<BTreeMap<usize, T>> {
        let mut keys = BTreeMap::new();
        let mut known = BTreeMap::<Digest, T>::new();
        let mut unknown: Vec<(Digest, Candidate)> = Vec::new();
        for (index, (&item, verdict)) in items.iter().zip(verdicts).enumerate() {
            let Ok(function) = verdict else { continue };
            let key = Digest::of([
                &item.id.0,
                function
                    .fingerprint(self.installed.inventory.edition)
                    .as_str(),
            ]);
            if let Some(result) = self.cache.get(stage.name, &key) {
                known.insert(key.clone(), result);
            } else if unknown.iter().all(|(other, _)| *other != key) {
                unknown.push((key.clone(), Candidate { item, function }));
            }
            keys.insert(index, key);
        }
        if !unknown.is_empty() {
            let (fresh, candidates): (Vec<_>, Vec<_>) = unknown.into_iter().unzip();
            let subject = self.subject()?;
            ui::status(
                stage.verb,
                format!(
                    "{}{}",
                    wording::count(candidates.len(), "candidate"),
                    stage.purpose
                ),
            );
            let results = self.timed(stage.name, || gate(subject, &candidates))?;
            ensure!(
                results.len() == fresh.len(),
                "the {} stage lost a candidate",
                stage.name
            );
            for (key, result) in fresh.into_iter().zip(results) {
                self.cache.put(stage.name, &key, &result)?;
                known.insert(key, result);
            }
        }
        Ok(keys
            .into_iter()
            .map(|(index, key)| (index, known[&key].clone()))
            .collect())
    }
}

/// The gates that compile nothing.
pub fn read(installed: &InstalledPackage, entrant: &Entrant) -> Verdict<Function> {
    let Proposal { item, code, .. } = &entrant.proposal;
    let code = code.as_ref().map_err(|reason| Gate::Shape.reject(reason))?;
    let function = shape::judge(&installed.inventory, item, code)?;
    let candidate = Candidate {
        item,
        function: &function,
    };
    guard::judge(&installed.inventory, candidate)?;
    source::judge(
        candidate,
        installed.inventory.edition,
        entrant.least_distance,
    )?;
    Ok(function)
}

fn reject(so_far: &mut Verdict<Function>, verdict: Verdict) {
    if let Err(rejection) = verdict {
        *so_far = Err(rejection);
    }
}

#[derive(Clone, Copy)]
struct Stage {
    name: &'static str,
    verb: &'static str,
    purpose: &'static str,
}

const COMPILE: Stage = Stage {
    name: "compile",
    verb: "Compiling",
    purpose: "",
};
const PROBE: Stage = Stage {
    name: "probe",
    verb: "Running",
    purpose: " beside the reference",
};
const BINARY: Stage = Stage {
    name: "binary",
    verb: "Optimising",
    purpose: " to compare machine code",
};
