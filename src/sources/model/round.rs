//! One batch of questions, sent side by side, and what the user is told about it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use anyhow::Result;

use super::budget::Budget;
use super::client::{Model, Outcome};
use super::exchange::Reply;
use super::prompt::Brief;
use super::store::{Entry, Store};
use crate::domain::{Digest, ItemId, Problem, wording};
use crate::ui;

pub struct Question<'a> {
    pub item: &'a ItemId,
    pub model: &'a Model,
    pub key: Digest,
    pub brief: Brief<'a>,
}

pub struct Round<'a> {
    pub questions: &'a [Question<'a>],
    pub budget: &'a Budget,
    pub store: &'a Store,
    pub concurrency: usize,
}

impl Round<'_> {
    /// One reply or none for each question. `is_first` says that the run has had no reply yet, so
    /// that failing throughout is an error.
    pub fn run(&self, is_first: bool) -> Result<Vec<Option<Reply>>> {
        if self.budget.exhausted().is_none() {
            self.announce()?;
        }
        let outcomes = self.ask_all()?;
        self.report(&outcomes, is_first)?;
        let reply = |outcome| match outcome {
            Outcome::Answered(reply, _) => Some(reply),
            Outcome::OverBudget | Outcome::GivenUp(_) => None,
        };
        Ok(outcomes.into_iter().map(reply).collect())
    }

    fn announce(&self) -> Result<()> {
        let mut loads = BTreeMap::<String, (BTreeSet<&ItemId>, usize, usize)>::new();
        for Question {
            item, model, brief, ..
        } in self.questions
        {
            let (items, requests, tokens) = loads.entry(model.destination()).or_default();
            items.insert(item);
            *requests += 1;
            *tokens += brief.fit(model.window.prompt_limit())?.tokens();
        }
        for (destination, (items, requests, tokens)) in loads {
            let (items, requests) = (
                wording::count(items.len(), "item"),
                wording::count(requests, "request"),
            );
            let about = tokens.next_multiple_of(100);
            ui::status(
                "Sending",
                format!("{items} to {destination} ({requests}, about {about} tokens)"),
            );
        }
        Ok(())
    }

    /// After an error it starts nothing, but waits for the replies that are being paid for.
    fn ask_all(&self) -> Result<Vec<Outcome>> {
        let progress = ui::Progress::new("Asking", self.questions.len());
        let next = AtomicUsize::new(0);
        let work = || {
            let mut outcomes = Vec::new();
            loop {
                let index = next.fetch_add(1, Relaxed);
                let Some(question) = self.questions.get(index) else {
                    return outcomes;
                };
                progress.working_on(question.item);
                let outcome = self.ask(question).inspect_err(|_| self.budget.close());
                outcomes.push((index, outcome));
                progress.step();
            }
        };
        let outcomes: BTreeMap<_, _> = std::thread::scope(|scope| {
            let workers = 0..self.concurrency.min(self.questions.len());
            let workers: Vec<_> = workers.map(|_| scope.spawn(work)).collect();
            let joined = workers.into_iter().map(|worker| worker.join());
            joined
                .flat_map(|it| it.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                .collect()
        });
        outcomes.into_values().collect()
    }

    fn ask(&self, question: &Question) -> Result<Outcome> {
        let outcome = question.model.ask(&question.brief, self.budget)?;
        if let Outcome::Answered(reply, prompt) = &outcome {
            let entry = Entry {
                reply_tokens: question.model.window.most_reply,
                reply: reply.clone(),
                prompt: prompt.to_string(),
            };
            let path = self.store.put(&question.key, &entry)?;
            ui::detail("Answered", format!("`{}`: {path}", question.item));
        }
        Ok(outcome)
    }

    fn report(&self, outcomes: &[Outcome], is_first: bool) -> Result<(), Problem> {
        let (mut answered, mut shrunk, mut unsent) = (0, 0, 0);
        let mut lost = BTreeMap::<&str, Vec<&Question>>::new();
        for (question, outcome) in self.questions.iter().zip(outcomes) {
            match outcome {
                Outcome::Answered(_, prompt) => {
                    answered += 1;
                    shrunk += usize::from(prompt.is_shrunk);
                }
                Outcome::OverBudget => unsent += 1,
                Outcome::GivenUp(reason) => lost.entry(reason).or_default().push(question),
            }
        }
        if shrunk > 0 {
            let prompts = wording::count(shrunk, "prompt");
            ui::note(format!(
                "left context out of {prompts}, to fit the model or `--max-prompt-tokens`"
            ));
        }
        if let Some(limit) = self.budget.exhausted().filter(|_| unsent > 0) {
            let message = format!(
                "the budget is spent (`{limit}`): {} not sent",
                wording::count(unsent, "request")
            );
            ui::warning(
                &Problem::new(message).help("run again to go on; no reply is paid for twice"),
            );
        }
        if lost.is_empty() {
            return Ok(());
        }
        let is_error = is_first && answered == 0 && unsent == 0;
        let count = wording::count(lost.values().map(Vec::len).sum(), "request");
        let mut problem = Problem::new(format!("gave up {count} to a model"));
        for (reason, questions) in lost.iter().take(5) {
            let more = match questions.len() {
                1 => String::new(),
                all => format!(" and {} more", all - 1),
            };
            problem = problem.note(format!("`{}`{more}: {reason}", questions[0].item));
        }
        if is_error {
            return Err(problem.help("no request was answered: mend the cause, and run again"));
        }
        ui::warning(&problem.help("run again to ask for these alone"));
        Ok(())
    }
}
