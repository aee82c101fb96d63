//! Gathers the evidence on open disputes, and has an arbiter rule on them.

use anyhow::Result;
use itertools::Itertools;

use super::Assessment;
use super::history::History;
use super::judge::Judge;
use crate::domain::{Conclusion, Disagreement, Dispute, Gate, InputReach, Ruling, wording};
use crate::gates::witness::Exhibit;
use crate::sources::model::{Case, Models, Proof};
use crate::store::DisputeRecord;

/// How often one dispute's arbiter may be asked. Each false invariant costs one request.
const MOST_RULINGS: usize = 3;
const MOST_PROOFS: usize = 2;
const NO_PROOF: &str = "the proof failed";

pub struct Arbitration<'a, 'b> {
    pub judge: &'b Judge<'a>,
    pub history: &'b mut History<'a>,
    pub batch: &'b mut [Assessment<'a>],
}

/// The place of a candidate in the batch, and its dispute.
type Open = (usize, DisputeRecord);

impl Arbitration<'_, '_> {
    /// With no model it only tries the tests that the comparison has written.
    pub fn run(&mut self, models: Option<&mut Models>) -> Result<()> {
        let generated = |it: &Dispute| it.disagreements.iter().find_map(|it| it.test.clone());
        let untried = self.open(|it| it.witness.is_none() && generated(it).is_some());
        let proofs = untried.into_iter().filter_map(|open| {
            let test = generated(&open.1.dispute)?;
            Some((open, Proof { test, fix: None }))
        });
        self.try_proofs(proofs.collect(), |_, _| {})?;
        let Some(models) = models else { return Ok(()) };
        // A departure's witness is evidence for the arbiter.
        self.prove(models, |it| {
            !it.departures.is_empty() && it.rulings.is_empty()
        })?;
        for _ in 0..MOST_RULINGS {
            self.rule(models)?;
        }
        self.prove(models, |it| !it.rulings.is_empty())
    }

    fn rule(&mut self, models: &mut Models) -> Result<()> {
        let open = self.open(awaits_ruling);
        if open.is_empty() {
            return Ok(());
        }
        let (judge, installed) = (self.judge, self.judge.installed);
        judge
            .events
            .status("Arbitrating", wording::count(open.len(), "dispute"));
        judge.lab.require_confinement()?;
        let cases = self.cases(&open);
        let replies = judge.timed("models", || {
            models.arbitrate(
                installed.workspace,
                installed.package,
                &installed.inventory,
                &cases,
            )
        })?;
        let claims = open.iter().zip(&replies).filter_map(|((index, _), reply)| {
            Some((
                self.batch[*index].item,
                reply.as_ref()?.as_ref().ok()?.invariant.clone()?,
            ))
        });
        let mut verdicts = judge.check_invariants(&claims.collect_vec())?.into_iter();
        for ((index, mut record), reply) in open.into_iter().zip(replies) {
            let (item, dispute) = (self.batch[index].item, &mut record.dispute);
            match reply {
                Some(Ok(mut ruling)) => {
                    let verdict = ruling.invariant.as_ref().and_then(|_| verdicts.next());
                    if let Some(Err(why)) = verdict {
                        let redactor = installed.workspace.redactor(&[]);
                        let (what, values) = why.split_once('\n').unwrap_or((&why, ""));
                        let setback =
                            format!("{}\n{}", redactor.message(what), redactor.output(values));
                        dispute.setbacks.push(setback.trim_end().to_owned());
                        ruling.invariant = None;
                    }
                    if ruling.firm_conclusion() != Conclusion::Impossible {
                        ruling.invariant = None;
                    }
                    if let Some(it) = ruling
                        .invariant
                        .as_ref()
                        .filter(|_| judge.options.policy.heeds(&ruling))
                    {
                        self.history.admit(item, it);
                    }
                    dispute.rulings.push(ruling);
                }
                Some(Err(why)) => dispute
                    .setbacks
                    .push(format!("the ruling could not be read: {why}")),
                None => {}
            }
            self.history.store.disputes.insert(record);
        }
        self.batch.iter_mut().for_each(|it| self.history.inform(it));
        judge.measure(self.batch)?;
        self.batch
            .iter()
            .for_each(|it| self.history.note_dispute(it, &[]));
        Ok(())
    }

    /// Asks for a witness and a fix where `is_due` holds and the fix is missing.
    fn prove(&mut self, models: &mut Models, is_due: fn(&Dispute) -> bool) -> Result<()> {
        let (judge, installed) = (self.judge, self.judge.installed);
        for _ in 0..MOST_PROOFS {
            let mut open =
                self.open(|it| is_due(it) && it.fix.is_none() && failed_proofs(it) < MOST_PROOFS);
            // A candidate that the guard refuses is never run.
            open.retain(|(index, _)| {
                let fault = &self.batch[*index].measurements.static_fault;
                fault.as_ref().is_none_or(|it| it.gate == Gate::Source)
            });
            if open.is_empty() {
                break;
            }
            judge
                .events
                .status("Proving", wording::count(open.len(), "dispute"));
            judge.lab.require_confinement()?;
            let cases = self.cases(&open);
            let replies = judge.timed("models", || {
                models.prove(
                    installed.workspace,
                    installed.package,
                    &installed.inventory,
                    &cases,
                )
            })?;
            let setback =
                |it: &mut Dispute, why: String| it.setbacks.push(format!("{NO_PROOF}: {why}"));
            let mut proofs = Vec::new();
            for ((index, mut record), reply) in open.into_iter().zip(replies) {
                match reply {
                    Some(Ok(proof)) => proofs.push(((index, record), proof)),
                    Some(Err(why)) => {
                        setback(&mut record.dispute, why);
                        self.history.store.disputes.insert(record);
                    }
                    None => {}
                }
            }
            self.try_proofs(proofs, setback)?;
        }
        Ok(())
    }

    /// Keeps the witnesses and fixes that stand up when they are run.
    fn try_proofs(
        &mut self,
        proofs: Vec<(Open, Proof)>,
        setback: impl Fn(&mut Dispute, String),
    ) -> Result<()> {
        let exhibits = proofs.iter().filter_map(|((index, _), proof)| {
            let candidate = self.batch[*index].candidate()?;
            Some(Exhibit {
                item: candidate.item,
                candidate: candidate.function,
                test: &proof.test,
                fix: proof.fix.as_deref(),
            })
        });
        let outcomes = self.judge.run_witnesses(&exhibits.collect_vec())?;
        for (((_, mut record), proof), outcome) in proofs.into_iter().zip(outcomes) {
            let redactor = self.judge.installed.workspace.redactor(&[&proof.test]);
            let dispute = &mut record.dispute;
            let fix = outcome.and_then(|mut proven| {
                proven.witness.failure = redactor.output(&proven.witness.failure);
                dispute.witness = Some(proven.witness);
                proven.fix
            });
            match fix {
                Ok(fix) => dispute.fix = Some(fix),
                Err(why) => setback(dispute, redactor.message(&why)),
            }
            self.history.store.disputes.insert(record);
        }
        Ok(())
    }

    /// Each open dispute of the batch once, where `is_wanted` holds.
    fn open(&self, is_wanted: impl Fn(&Dispute) -> bool) -> Vec<Open> {
        let disputed = self
            .batch
            .iter()
            .enumerate()
            .filter(|(_, it)| it.decision().is_disputed());
        let records =
            disputed.filter_map(|(index, it)| Some((index, self.history.dispute_of(it)?.clone())));
        records
            .filter(|(_, it)| is_wanted(&it.dispute))
            .unique_by(|(_, it)| it.candidate.id())
            .collect()
    }

    fn cases<'c>(&'c self, open: &'c [Open]) -> Vec<Case<'c>> {
        let case = |(index, record): &'c Open| {
            let (assessment, dispute) = (&self.batch[*index], &record.dispute);
            let candidate = assessment.function.as_ref()?;
            Some(Case {
                item: assessment.item,
                candidate,
                author: &assessment.author,
                dispute,
            })
        };
        open.iter().filter_map(case).collect()
    }
}

/// An arbiter is asked again only after a reply that cannot be read, an invariant that left a forged
/// difference standing, or a ruling that a new difference has outrun. It never speaks after the user.
fn awaits_ruling(dispute: &Dispute) -> bool {
    let unread = dispute
        .setbacks
        .iter()
        .filter(|it| it.starts_with("the ruling"))
        .count();
    let may_be_mended = |ruling: &Ruling| {
        let is_news = |it: &Disagreement| !ruling.covers.contains(&it.class);
        let mut found = dispute.disagreements.iter();
        ruling.arbiter.is_some()
            && match ruling.firm_conclusion() {
                Conclusion::Impossible => {
                    found.any(|it| it.reach == InputReach::Forged || is_news(it))
                }
                Conclusion::CandidateWrong | Conclusion::BothAcceptable => found.any(is_news),
                Conclusion::ReferenceWrong | Conclusion::Unsure => false,
            }
    };
    dispute.rulings.len() + unread < MOST_RULINGS
        && dispute.rulings.last().is_none_or(may_be_mended)
}

fn failed_proofs(dispute: &Dispute) -> usize {
    dispute
        .setbacks
        .iter()
        .filter(|it| it.starts_with(NO_PROOF))
        .count()
}
