//! Takes a batch of candidates through the gates that build, in order.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Instant;

use anyhow::{Result, ensure};
use itertools::Itertools;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::cache::Cache;
use super::{Assessment, JudgeOptions};
use crate::domain::decision::{Decision, Stage, Unjudged};
use crate::domain::{Digest, Driver, Events, Invariant, Problem, Uncompared, Witness, wording};
use crate::gates::driver::Drivers;
use crate::gates::witness::{self, Exhibit, Proven};
use crate::gates::{binary, compile, invariant, trial};
use crate::items::{Candidate, Item};
use crate::lab::{Baseline, BuildConfig, Lab, Subject};
use crate::layout::{self, InstalledPackage};
use crate::probe;
use crate::store::{Folder, InputRecord, Store};

pub struct Judge<'a> {
    pub installed: &'a InstalledPackage<'a>,
    pub options: &'a JudgeOptions,
    pub events: &'a Events,
    pub cache: Cache,
    pub lab: Lab<'a>,
    /// The stored inputs, with those that this run has found.
    pub(super) inputs: RefCell<Folder<InputRecord>>,
    baseline: OnceCell<Baseline>,
    drivers: RefCell<Rc<Drivers>>,
    memo: probe::Memo,
    seconds: RefCell<BTreeMap<&'static str, f64>>,
}

impl<'a> Judge<'a> {
    pub fn open(installed: &'a InstalledPackage<'a>, options: &'a JudgeOptions) -> Result<Self> {
        let (workspace, package) = (installed.workspace, installed.package);
        let reference = layout::reference_tree(workspace)?;
        let lab = Lab::open(
            workspace,
            package,
            reference,
            &options.flags,
            &options.selection,
            &options.lab,
        )?;
        let generation = Digest::of([lab.digest().as_str(), &options.seed.to_string()]);
        let verdicts = workspace.state_dir.join("verdicts").join(&package.name);
        Ok(Self {
            installed,
            options,
            events: &workspace.events,
            cache: Cache::open(&verdicts, &generation, options.reuse)?,
            lab,
            inputs: RefCell::new(Store::of(installed)?.inputs),
            baseline: OnceCell::new(),
            drivers: RefCell::default(),
            memo: probe::Memo::default(),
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
            seed: self.options.seed,
            drivers: &[],
        })
    }

    /// The drivers that count among the tests. `Drivers::join` adds them to a subject.
    pub fn drivers(&self) -> Rc<Drivers> {
        self.drivers.borrow().clone()
    }

    /// From now on these count too. They have passed `driver::vet`.
    pub fn add_drivers(&self, new: Vec<Driver>) {
        let (installed, all) = (self.installed, [self.drivers().all.clone(), new].concat());
        let drivers = Drivers::new(installed.package, &installed.inventory, all);
        self.drivers.replace(Rc::new(drivers));
    }

    /// What a candidate for each of `items` could show.
    pub fn prospects(&self, items: &[&Item]) -> Result<Vec<probe::Prospect>> {
        let (drivers, digest) = (self.drivers(), self.drivers().digest());
        let key = |item: &&Item| format!("{} {digest}", item.id);
        self.unless_stored("plan", items, key, |subject, fresh| {
            let count = wording::count(fresh.len(), "item");
            (self.events).status("Tracing", format!("which of {count} can be compared"));
            let fresh = Vec::from_iter(fresh.iter().map(|it| **it));
            probe::prospects(drivers.join(subject), &fresh)
        })
    }

    /// Runs each stage on the candidates whose decision awaits it.
    pub fn measure(&self, batch: &mut [Assessment]) -> Result<()> {
        self.stage(Stage::Compile, batch, compile::judge, |it, verdict| {
            it.measurements.compile = Some(verdict);
        })?;
        let invariants = batch
            .iter()
            .map(|it| (it.item.id.clone(), it.invariants.clone()))
            .collect();
        let inputs = self.inputs_for(batch);
        self.stage(
            Stage::Probe,
            batch,
            |subject, batch| trial::judge(subject, batch, &invariants, &inputs, &self.memo),
            |it, trial| {
                it.measurements.trial = Some(trial);
            },
        )?;
        self.exchange_inputs(batch);
        self.stage(Stage::Binary, batch, binary::judge, |it, verdict| {
            it.measurements.binary = Some(verdict.map(|code| it.machine_code = Some(code)));
        })?;
        self.repeat_trials_that_are_behind(batch)
    }

    /// The names of the feature selections under which this run tests each variant.
    pub fn selections(&self) -> Result<Vec<String>> {
        let others = &self.options.other_selections;
        self.cache
            .get_or("features", &Digest::of([format!("{others:?}")]), || {
                let selections = [None].into_iter().chain(others.iter().cloned().map(Some));
                selections
                    .map(|selection| {
                        self.lab.activated(&BuildConfig {
                            selection,
                            ..BuildConfig::default()
                        })
                    })
                    .collect()
            })
    }

    /// Stops a run that needs `compared` bodies where there can be none.
    pub fn require_comparison(&self) -> Result<()> {
        let key = Digest::of([""]);
        if self
            .cache
            .get_or("platform", &key, || probe::can_compare(self.subject()?))?
        {
            return Ok(());
        }
        let problem = Problem::new("no candidate can be compared with the reference here")
            .note(Uncompared::Platform.to_string());
        Err(problem
            .help(
                "run on such a system, or pass `--min-evidence tested` to rely on the tests alone",
            )
            .into())
    }

    /// Returns for each claim why it fails, if it does.
    pub fn check_invariants(
        &self,
        claims: &[(&Item, Invariant)],
    ) -> Result<Vec<Result<(), String>>> {
        let (drivers, digest) = (self.drivers(), self.drivers().digest());
        let key = |(item, it): &(&Item, Invariant)| format!("{} {it:?} {digest}", item.id);
        self.unless_stored("invariants", claims, key, |subject, fresh| {
            self.events
                .status("Checking", wording::count(fresh.len(), "invariant"));
            invariant::check(
                drivers.join(subject),
                &Vec::from_iter(fresh.iter().map(|(item, it)| (*item, it))),
            )
        })
    }

    pub fn run_witnesses(&self, exhibits: &[Exhibit]) -> Result<Vec<Result<Proven, String>>> {
        let key =
            |it: &Exhibit| format!("{:?}", (&it.item.id, it.candidate.text(), it.test, it.fix));
        self.unless_stored("witnesses", exhibits, key, |subject, fresh| {
            self.events.status(
                "Running",
                format!(
                    "{} on both sides",
                    wording::count(fresh.len(), "witness test")
                ),
            );
            witness::run(subject, &Vec::from_iter(fresh.iter().map(|it| **it)))
        })
    }

    /// Returns for each witness whether it still fails on the reference.
    pub fn rerun_witnesses(
        &self,
        witnesses: &[(&Item, Witness)],
    ) -> Result<Vec<Result<bool, String>>> {
        let key =
            |(item, witness): &(&Item, Witness)| format!("again {} {}", item.id, witness.code);
        self.unless_stored("witnesses", witnesses, key, |subject, fresh| {
            self.events.status(
                "Running",
                format!(
                    "{} on the reference",
                    wording::count(fresh.len(), "witness test")
                ),
            );
            witness::still_fails(
                subject,
                &Vec::from_iter(fresh.iter().map(|(item, it)| (*item, it))),
            )
        })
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

    /// Runs `gate` once, on the candidates that no earlier run has judged.
    fn stage<T: Serialize + DeserializeOwned + Clone>(
        &self,
        stage: Stage,
        batch: &mut [Assessment],
        gate: impl FnOnce(Subject, &[Candidate]) -> Result<Vec<T>>,
        record: impl Fn(&mut Assessment, T),
    ) -> Result<()> {
        let (name, verb, purpose) = match stage {
            Stage::Compile => ("compile", "Compiling", ""),
            Stage::Probe => ("probe", "Running", " beside the reference"),
            Stage::Binary => ("binary", "Optimising", " to compare machine code"),
        };
        let mut waiting: Vec<_> = batch.iter_mut().collect();
        waiting.retain(|it| it.decision() == Decision::Unjudged(Unjudged::Awaits(stage)));
        let (drivers, digest) = (self.drivers(), self.drivers().digest());
        let key = |it: &&mut Assessment| {
            let needs_drivers = match stage {
                Stage::Compile => false,
                Stage::Binary => binary::needs_instances(&self.installed.inventory, it.item),
                Stage::Probe => true,
            };
            let drivers = needs_drivers.then_some(&digest);
            let given = (stage == Stage::Probe).then_some((&it.invariants, &it.owed_inputs));
            format!("{} {} {given:?} {drivers:?}", it.item.id, it.fingerprint())
        };
        let results = self.unless_stored(name, &waiting, key, |subject, fresh| {
            let count = wording::count(fresh.len(), "candidate");
            self.events.status(verb, format!("{count}{purpose}"));
            gate(
                if stage == Stage::Compile {
                    subject
                } else {
                    drivers.join(subject)
                },
                &Vec::from_iter(fresh.iter().filter_map(|it| it.candidate())),
            )
        })?;
        waiting
            .into_iter()
            .zip(results)
            .for_each(|(it, result)| record(it, result));
        Ok(())
    }

    /// Returns a result for each input. `work` gets those that no earlier run has seen, once each.
    pub fn unless_stored<I, T: Serialize + DeserializeOwned + Clone>(
        &self,
        stage: &'static str,
        inputs: &[I],
        key: impl Fn(&I) -> String,
        work: impl FnOnce(Subject, &[&I]) -> Result<Vec<T>>,
    ) -> Result<Vec<T>> {
        let keys = Vec::from_iter(inputs.iter().map(|input| Digest::of([key(input)])));
        let mut results = BTreeMap::<&Digest, T>::new();
        let (mut fresh_keys, mut fresh) = (Vec::new(), Vec::new());
        for (key, input) in keys.iter().zip(inputs).unique_by(|(key, _)| *key) {
            if let Some(stored) = self.cache.get(stage, key) {
                results.insert(key, stored);
            } else {
                fresh_keys.push(key);
                fresh.push(input);
            }
        }
        if !fresh.is_empty() {
            let subject = self.subject()?;
            let found = self.timed(stage, || work(subject, &fresh))?;
            ensure!(
                found.len() == fresh.len(),
                "the {stage} stage lost a result"
            );
            for (key, result) in fresh_keys.into_iter().zip(found) {
                self.cache.put(stage, key, &result)?;
                results.insert(key, result);
            }
        }
        Ok(keys.iter().map(|key| results[key].clone()).collect())
    }
}
