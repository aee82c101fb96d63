//! The last gate: a whole variant, in its real layout, builds cleanly and passes the tests.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::exam::{Exam, Failure, Fault};
use super::judge::Judge;
use super::lint::{Linter, Unused};
use crate::domain::{Digest, ItemId, Problem, Rejection, Variant, Verdict};
use crate::lab::{Build, Goal, Subject};
use crate::layout::Plan;
use crate::ui;
use crate::workspace::Changes;

/// What it takes for one variant of a plan to build and pass.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Assembled {
    pub unused: Unused,
    pub rejected: Vec<(ItemId, Rejection)>,
}

pub struct Assembly<'j, 'a> {
    judge: &'j Judge<'a>,
    linter: Linter<'a>,
}

impl<'j, 'a> Assembly<'j, 'a> {
    pub fn new(judge: &'j Judge<'a>) -> Self {
        Self {
            judge,
            linter: Linter::new(judge.installed),
        }
    }

    pub fn assemble(&self, plan: &Plan, variant: Variant) -> Result<Assembled> {
        let installed = self.judge.installed;
        let bodies: Vec<_> = plan
            .bodies
            .iter()
            .filter(|(slot, _)| slot.variant == variant)
            .collect();
        if bodies.is_empty() {
            return Ok(Assembled::default());
        }
        let contents = bodies.iter().map(|(slot, body)| {
            format!(
                "{} {}",
                slot.item,
                body.function.fingerprint(installed.inventory.edition)
            )
        });
        let key = Digest::of(
            contents.chain([format!("{variant} {:?}", self.judge.options.also_features)]),
        );
        if let Some(assembled) = self.judge.cache.get("assembly", &key) {
            return Ok(assembled);
        }
        // The search blames the last body that a failure needs, so the newcomers go last.
        let mut slots: Vec<_> = bodies.into_iter().map(|(slot, _)| slot).collect();
        slots.sort_by_key(|slot| !installed.is_untouched(plan, slot));
        let items = slots.into_iter().map(|slot| slot.item.clone()).collect();
        let subject = self.judge.subject()?;
        ui::status(
            "Testing",
            format!("{variant} as a whole, with debug assertions on and off"),
        );
        let assembled = self
            .judge
            .timed("assembly", || self.weed(subject, plan, variant, items))?;
        self.judge.cache.put("assembly", &key, &assembled)?;
        Ok(assembled)
    }

    /// Whether `variant` builds just as it is on disk, with the `allow`s that it has.
    pub fn builds_as_installed(&self, variant: Variant) -> Result<Verdict> {
        let (installed, subject) = (self.judge.installed, self.judge.subject()?);
        subject
            .lab
            .stage(&installed.render(&installed.plan)?.files)?;
        let built = subject.lab.build(&Build {
            goal: Goal::Package,
            ..Exam::default().build(subject, Some(variant))
        })?;
        Ok(if built.success {
            Ok(())
        } else {
            Err(Fault::of_build(&built).rejection)
        })
    }

    /// Takes bodies out of `items` until the rest pass.
    fn weed(
        &self,
        subject: Subject,
        plan: &Plan,
        variant: Variant,
        mut items: Vec<ItemId>,
    ) -> Result<Assembled> {
        let mut rejected = Vec::new();
        loop {
            let culprits = match self.attempt(subject, plan, variant, &items, None)? {
                Ok(unused) => return Ok(Assembled { unused, rejected }),
                Err(Failure::Bodies(culprits)) => culprits,
                Err(Failure::Whole(fault)) => {
                    vec![self.search(subject, plan, variant, &items, fault)?]
                }
            };
            items.retain(|item| culprits.iter().all(|(culprit, _)| culprit != item));
            rejected.extend(culprits);
        }
    }

    /// Finds the shortest prefix of `items` that fails, and blames its last body.
    fn search(
        &self,
        subject: Subject,
        plan: &Plan,
        variant: Variant,
        items: &[ItemId],
        fault: Fault,
    ) -> Result<(ItemId, Rejection)> {
        ui::status(
            "Searching",
            format!("{variant} for the cause: {}", fault.rejection.reason),
        );
        let failing = crate::domain::shortest_failing_prefix(items, |prefix| {
            let attempt = self.attempt(subject, plan, variant, prefix, Some(&fault));
            attempt.map(|outcome| outcome.is_err())
        })?;
        match failing.last() {
            Some(last) => Ok((last.clone(), fault.rejection)),
            None => Err(Problem::new(format!(
                "{variant} fails even with no item replaced: {}",
                fault.rejection.reason
            ))
            .note(fault.rejection.detail)
            .help("make sure that `cargo clippy` and `cargo test` pass with these features")
            .into()),
        }
    }

    /// With `suspicion`, runs only what showed that fault.
    fn attempt(
        &self,
        subject: Subject,
        plan: &Plan,
        variant: Variant,
        items: &[ItemId],
        suspicion: Option<&Fault>,
    ) -> Result<Result<Unused, Failure>> {
        let mut plan = plan.clone();
        plan.bodies
            .retain(|slot, _| slot.variant != variant || items.contains(&slot.item));
        let mut unused = self.linter.uncalled(subject, &plan, variant)?;
        let mut files = Changes::new();
        let exams = Exam::all(self.judge.options);
        for exam in exams.iter().filter(|exam| exam.has_debug_assertions()) {
            match self
                .linter
                .settle(subject, &mut plan, variant, exam, &mut unused)?
            {
                Ok(settled) => files = settled,
                Err(failure) => return Ok(Err(failure)),
            }
        }
        let progress = ui::Progress::new("Testing", exams.len());
        for exam in exams
            .iter()
            .filter(|exam| suspicion.is_none_or(|fault| fault.showed_in(exam)))
        {
            progress.working_on(format!("{variant}{exam}"));
            if let Some(fault) = exam.sit(subject, &files, variant, suspicion)? {
                return Ok(Err(Failure::Whole(fault)));
            }
            progress.step();
        }
        Ok(Ok(unused))
    }
}
