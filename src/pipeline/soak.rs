//! Searches the filed bodies of one package until a deadline, and opens a dispute for each difference.
//!
//! The work goes in steps of a few items, and the store is written after each. An interrupt loses only
//! the step that it falls in, which the next run repeats with the same seeds.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use anyhow::Result;
use itertools::Itertools;
use serde::Serialize;

use super::audit::{Audit, Depth};
use super::history::History;
use super::judge::Judge;
use super::{Assessment, JudgeOptions, measured, resolution, review};
use crate::domain::{
    Finding, Gate, ItemId, Problem, Shard, Slot, Trial, Uncompared, Variant, wording,
};
use crate::gates::{agreement, cost, invariant};
use crate::items::Candidate;
use crate::layout::InstalledPackage;
use crate::probe::{Round, Searched, Soak};
use crate::store::{CaughtBy, Soaked, Store};

/// More share the cost of starting the tests, and fewer lose less to an interrupt.
const ITEMS_PER_STEP: usize = 4;
/// A body that so many rounds could compare on no input leaves its time to the others.
const MOST_EMPTY_ROUNDS: u32 = 4;
/// A log has no progress bar, and gets a line this often.
const STATUS_INTERVAL: Duration = Duration::from_secs(30);

#[derive(Default)]
pub struct Outcome {
    pub bodies: Vec<BodyRow>,
    pub findings: BTreeSet<Finding>,
    /// The differences, and what `check --quick` would say.
    pub failures: Vec<Problem>,
    pub warnings: Vec<Problem>,
}

/// One entry of the JSON's `bodies[]`.
#[derive(Serialize)]
pub struct BodyRow {
    package: String,
    item: ItemId,
    variant: Variant,
    /// This and the next count only this run.
    pub rounds: u32,
    pub inputs: u64,
    /// The rounds that its item has had in all runs.
    total_rounds: u32,
    differs: bool,
    /// Why it was compared on no input, unless only the time was too short.
    pub unsearched: Option<String>,
}

struct Soaking<'a, 'j> {
    judge: &'j Judge<'a>,
    history: History<'a>,
    /// They are in the order of `outcome.bodies`, as are the candidates of `soak`.
    bodies: Vec<Assessment<'a>>,
    soak: Soak<'j>,
    outcome: Outcome,
}

pub fn run(
    installed: &InstalledPackage,
    options: &JudgeOptions,
    shard: Shard,
    deadline: Instant,
) -> Result<Outcome> {
    let (all, package) = (Variant::all().collect(), &installed.package.name);
    let audit = Audit::run(installed, options, all, Depth::Quick)?;
    let slots = audit.plan.bodies.keys().cloned();
    let slots = (slots.filter(|it| shard.has_item(package, &it.item))).collect_vec();
    let mut outcome = Outcome {
        failures: audit.failures,
        ..Outcome::default()
    };
    if slots.is_empty() {
        return Ok(outcome);
    }
    let judge = Judge::open(installed, options)?;
    judge.require_comparison()?;
    let mut history = History::read(installed, options.policy, options.seed)?;
    history.check_invariants(&judge)?;
    let review = review::read(installed, &history, &slots);
    let invariants = review.values();
    let invariants = invariants.map(|it| (it.item.id.clone(), it.invariants.clone()));
    let subject = judge.subject()?;
    let predicates = invariant::predicates(subject, &invariants.collect());
    let candidates = review.iter().map(|(slot, it)| Candidate {
        item: it.item,
        function: &installed.plan.bodies[slot].function,
    });
    let items = slots.iter().map(|it| &it.item).dedup().count();
    let what = format!(
        "the bodies of {} in {package}",
        wording::count(items, "item")
    );
    judge.events.status("Building", &what);
    let soak = Soak::new(subject, &candidates.collect_vec(), &predicates)?;
    outcome.bodies = Vec::from_iter(review.keys().enumerate().map(|(index, slot)| BodyRow {
        package: package.clone(),
        item: slot.item.clone(),
        variant: slot.variant,
        rounds: 0,
        inputs: 0,
        total_rounds: 0,
        differs: false,
        unsearched: soak.obstacle(index),
    }));
    let mut soaking = Soaking {
        judge: &judge,
        history,
        bodies: review.into_values().collect(),
        soak,
        outcome,
    };
    judge.events.status("Soaking", what);
    soaking.go_on_until(deadline)?;
    soaking.finish()
}

impl Soaking<'_, '_> {
    fn go_on_until(&mut self, deadline: Instant) -> Result<()> {
        let (start, events) = (Instant::now(), self.judge.events);
        if start >= deadline {
            events.note("the time was up before the search began, so it takes only one step");
            return self.step(None).map(drop);
        }
        let progress = events.progress("Soaking", (deadline - start).as_secs() as usize);
        let (mut seconds, mut told) = (0, start);
        while Instant::now() < deadline && self.step(Some(deadline))? {
            let inputs: u64 = self.outcome.bodies.iter().map(|it| it.inputs).sum();
            progress.working_on(&format!("{inputs} inputs"));
            let before = std::mem::replace(&mut seconds, start.elapsed().as_secs());
            (before..seconds).for_each(|_| progress.step());
            let left = deadline.saturating_duration_since(Instant::now()).as_secs();
            if told.elapsed() >= STATUS_INTERVAL && left > 0 {
                let left = humantime::format_duration(Duration::from_secs(left));
                events.status("Compared", format!("{inputs} inputs, with {left} left"));
                told = Instant::now();
            }
        }
        Ok(())
    }

    /// Gives a round to the items that have waited longest. Returns false if no body is left.
    fn step(&mut self, deadline: Option<Instant>) -> Result<bool> {
        let rounds = self.next_rounds();
        let searched = self.soak.search(&rounds, deadline)?;
        let was_cut = deadline.is_some_and(|it| Instant::now() >= it);
        for (round, searched) in rounds.iter().zip(searched) {
            self.record_differences(round, &searched)?;
            if !was_cut || searched.comparison.inputs > 0 {
                self.record_progress(round, searched);
            }
        }
        let installed = self.judge.installed;
        resolution::write(installed, &self.history.store, None)?;
        self.history.store = Store::of(installed)?;
        Ok(!rounds.is_empty())
    }

    fn next_rounds(&self) -> Vec<Round> {
        let mut waiting = BTreeMap::<_, Vec<usize>>::new();
        for (index, row) in self.outcome.bodies.iter().enumerate() {
            if !row.differs && row.unsearched.is_none() {
                waiting.entry(&row.item).or_default().push(index);
            }
        }
        // Of those that this run has served least, the earlier runs decide.
        let turn = |(item, bodies): &(&ItemId, Vec<usize>)| {
            (
                self.outcome.bodies[bodies[0]].rounds,
                self.soaked(item).rounds,
            )
        };
        let mut rounds = Vec::new();
        for (item, bodies) in waiting
            .into_iter()
            .sorted_by_cached_key(turn)
            .take(ITEMS_PER_STEP)
        {
            let soaked = self.soaked(item);
            rounds.extend(bodies.into_iter().map(|body| Round {
                body,
                number: soaked.rounds,
                leads: soaked.leads.iter().map(|it| it.input.clone()).collect(),
                inputs: self.history.store.inputs.inputs(item),
            }));
        }
        rounds
    }

    fn record_differences(&mut self, round: &Round, searched: &Searched) -> Result<()> {
        let (installed, subject) = (self.judge.installed, self.judge.subject()?);
        let (body, row) = (
            &mut self.bodies[round.body],
            &mut self.outcome.bodies[round.body],
        );
        let (slot, comparison) = (Slot::new(&row.item, row.variant), &searched.comparison);
        let cost_fault = cost::judge(comparison).err();
        if comparison.disagreements.is_empty() && cost_fault.is_none() {
            return Ok(());
        }
        // Only a difference or a cost counts here. The gates have weighed all the rest.
        body.measurements.compile = Some(Ok(()));
        body.measurements.trial = Some(Trial {
            disagreements: agreement::disagreements(subject, body.item, &comparison.disagreements),
            inputs: comparison.inputs,
            cost_fault,
            ..Trial::default()
        });
        let decision = body.decision();
        if let Some(rejection) = decision.objection().filter(|it| it.gate == Gate::Cost) {
            row.differs = true;
            (self.outcome.failures).push(review::failure(installed, &slot, rejection));
            return Ok(());
        }
        let Some(rejection) = decision.objection().filter(|_| decision.is_disputed()) else {
            return Ok(());
        };
        row.differs = true;
        let problem = review::failure(installed, &slot, rejection).help(review::DISPUTED_HELP);
        self.outcome.failures.push(problem);
        let what = format!("a difference in {} of `{}`", slot.variant, slot.item);
        self.judge.events.status("Found", what);
        if let Some(text) = installed.written_text(&slot) {
            body.code = text;
        }
        self.history.note_dispute(body, &[slot.variant]);
        if let Some(mut record) = self.history.dispute_of(body).cloned() {
            // A shorter search that misses it after a change must not pass for a fix.
            record.found.seed = self.soak.seed(round.number).to_string();
            self.history.store.disputes.insert(record);
        }
        (self.history.store.inputs).add(body.item, &searched.found, CaughtBy::Soak);
        Ok(())
    }

    fn record_progress(&mut self, round: &Round, searched: Searched) {
        let mut soaked = self.soaked(&self.outcome.bodies[round.body].item);
        let (row, comparison) = (&mut self.outcome.bodies[round.body], searched.comparison);
        row.rounds += 1;
        row.inputs += comparison.inputs;
        if row.inputs == 0 && row.rounds >= MOST_EMPTY_ROUNDS {
            let why = comparison.skipped.first().or(comparison.doubts.first());
            row.unsearched = Some(why.unwrap_or(&Uncompared::NotRepeated).to_string());
        }
        soaked.rounds = round.number.wrapping_add(1);
        searched.leads.into_iter().for_each(|it| soaked.add(it));
        self.history.store.soaked.insert(soaked);
        add_findings(&mut self.outcome.findings, searched.findings);
    }

    fn soaked(&self, item: &ItemId) -> Soaked {
        let stored = self.history.store.soaked.of(item).next();
        stored.cloned().unwrap_or_else(|| Soaked::new(item))
    }

    fn finish(mut self) -> Result<Outcome> {
        let installed = self.judge.installed;
        for index in 0..self.outcome.bodies.len() {
            let total_rounds = self.soaked(&self.outcome.bodies[index].item).rounds;
            let row = &mut self.outcome.bodies[index];
            row.total_rounds = total_rounds;
            if let Some(why) = &row.unsearched {
                let slot = Slot::new(&row.item, row.variant);
                let problem = review::about(installed, &slot, "could not be searched");
                self.outcome.warnings.push(problem.note(why));
            }
        }
        let mut findings = measured::last_findings(installed);
        add_findings(&mut findings, self.outcome.findings.iter().cloned());
        measured::save_findings(installed, &findings)?;
        Ok(self.outcome)
    }
}

/// Each line keeps the first finding that it got.
fn add_findings(known: &mut BTreeSet<Finding>, found: impl IntoIterator<Item = Finding>) {
    for new in found {
        if !(known.iter()).any(|it| (&it.file, it.line) == (&new.file, new.line)) {
            known.insert(new);
        }
    }
}
