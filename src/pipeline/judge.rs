//! Takes a batch of candidates through the gates that build, in order.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use anyhow::{Result, ensure};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::cache::Cache;
use super::{Assessment, JudgeOptions};
use crate::domain::decision::{Decision, Stage, Unjudged};
use crate::domain::{Digest, Events, ItemId, wording};
use crate::gates::{binary, compile, trial};
use crate::items::{Candidate, Item};
use crate::lab::{Baseline, Lab, Subject};
use crate::layout::{self, InstalledPackage};
use crate::probe;

pub struct Judge<'a> {
    pub installed: &'a InstalledPackage<'a>,
    pub options: &'a JudgeOptions,
    pub events: &'a Events,
    pub cache: Cache,
    pub lab: Lab<'a>,
    baseline: OnceCell<Baseline>,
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
            seed: self.options.seed,
        })
    }

    /// Those of `items` that the tests run.
    pub fn reached(&self, items: &[&Item]) -> Result<BTreeSet<ItemId>> {
        let key = Digest::of(items.iter().map(|item| &item.id.0));
        self.cache.get_or("reach", &key, || {
            let (subject, count) = (self.subject()?, wording::count(items.len(), "item"));
            (self.events).status("Tracing", format!("which of {count} the tests reach"));
            self.timed("reach", || probe::reached(subject, items))
        })
    }

    /// Runs each stage on the candidates whose decision awaits it.
    pub fn measure(&self, batch: &mut [Assessment]) -> Result<()> {
        self.stage(Stage::Compile, batch, compile::judge, |it, verdict| {
            it.measurements.compile = Some(verdict);
        })?;
        self.stage(
            Stage::Probe,
            batch,
            |subject, batch| trial::judge(subject, batch, &BTreeMap::new()),
            |it, trial| {
                it.measurements.trial = Some(trial);
            },
        )?;
        self.stage(Stage::Binary, batch, binary::judge, |it, verdict| {
            it.measurements.binary = Some(verdict.map(|code| it.machine_code = Some(code)));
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
        let mut results = BTreeMap::<Digest, Option<T>>::new();
        let (mut keys, mut candidates) = (Vec::new(), Vec::new());
        for assessment in &waiting {
            results.entry(assessment.key()).or_insert_with_key(|key| {
                let stored = self.cache.get(name, key);
                if stored.is_none() {
                    keys.push(key.clone());
                    candidates.extend(assessment.candidate());
                }
                stored
            });
        }
        if !keys.is_empty() {
            let (subject, count) = (self.subject()?, wording::count(keys.len(), "candidate"));
            self.events.status(verb, format!("{count}{purpose}"));
            let fresh = self.timed(name, || gate(subject, &candidates))?;
            ensure!(
                fresh.len() == keys.len(),
                "the {name} stage lost a candidate"
            );
            for (key, result) in keys.into_iter().zip(fresh) {
                self.cache.put(name, &key, &result)?;
                results.insert(key, Some(result));
            }
        }
        for assessment in waiting {
            if let Some(result) = &results[&assessment.key()] {
                record(assessment, result.clone());
            }
        }
        Ok(())
    }
}
