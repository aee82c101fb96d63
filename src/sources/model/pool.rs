//! Sends batches of prompts, of whatever kind, under one budget and one store of replies.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use anyhow::Result;
use itertools::Itertools;

use super::ModelOptions;
use super::budget::{Account, Budget};
use super::client::{Model, Outcome};
use super::environment::Environment;
use super::exchange::{Fit, Reply, Usage};
use super::price::REPLY_TOKENS;
use super::service::Protocol;
use super::store::{Entry, Store};
use crate::domain::wording::count;
use crate::domain::{Author, Digest, Events, ItemId, Problem};
use crate::workspace::Workspace;

/// Every model that the user named, numbered from 0.
pub struct Pool {
    /// The authors come first, and then those that only rule and prove.
    models: Vec<Model>,
    authors: usize,
    budget: Budget,
    store: Store,
    concurrency: usize,
    events: Events,
    has_had_a_reply: AtomicBool,
    pub pause: Pause,
}

/// Tests replace the pause before a retry.
type Pause = Box<dyn Fn(&Budget, Duration) + Send + Sync>;

pub struct Question<'a, P> {
    pub item: &'a ItemId,
    pub model: usize,
    /// A reply that the same model gave under the same key is reused, in later runs too.
    pub key: Vec<String>,
    /// The closure that makes the prompt. It is called only if no reply is stored.
    pub prompt: P,
}

/// A question that has to be sent.
struct Pending<'a> {
    item: &'a ItemId,
    model: &'a Model,
    key: Digest,
    prompt: Box<dyn Fit + 'a>,
}

impl Pool {
    /// Returns `None` when the options name no model. Nothing is sent.
    pub fn new(
        options: &ModelOptions,
        environment: &Environment,
        workspace: &Workspace,
        account: &Account,
    ) -> Result<Option<Self>> {
        let events = &workspace.events;
        let service = |spec: &String| Model::service(spec, options, environment, events);
        let mut models: Vec<_> = options.model.iter().map(service).try_collect()?;
        let lines = options.command.iter().filter(|it| !it.trim().is_empty());
        for (index, line) in lines.enumerate() {
            let mut model = Model::program(line, options, environment);
            if models.iter().any(|other| other.name == model.name) {
                model.name += &format!("#{}", index + 1);
            }
            models.push(model);
        }
        let authors = models.len();
        if let Some(line) = (options.arbiter_command.iter()).find(|it| !it.trim().is_empty()) {
            models.push(Model::program(line, options, environment));
        } else if let Some(spec) = &options.arbiter {
            models.push(service(spec)?);
        }
        options.check()?;
        if models.is_empty() && options.base_url.is_some() {
            events.warn("`--base-url` has no effect without `--model`");
        }
        // Ollama answers one request at a time, and the others would time out in its queue.
        let is_serial = |model: &Model| model.protocol() == Some(Protocol::Ollama);
        let concurrency = if models.iter().all(is_serial) { 1 } else { 4 };
        if models.is_empty() {
            return Ok(None);
        }
        Ok(Some(Self {
            models,
            authors,
            budget: Budget::new(options, environment, account)?,
            store: Store::open(workspace)?,
            concurrency: options.concurrency.map_or(concurrency, usize::from),
            events: events.clone(),
            has_had_a_reply: AtomicBool::new(false),
            pause: Box::new(Budget::pause),
        }))
    }

    /// Counts the models that write candidates.
    pub fn count(&self) -> usize {
        self.authors
    }

    /// Chooses the named arbiter, else the model after the author, which may be the author itself.
    pub fn arbiter_for(&self, author: &Author) -> usize {
        let next = || Some((self.position(author)? + 1) % self.authors);
        self.arbiter().or_else(next).unwrap_or(0)
    }

    /// Chooses the author, who knows why it departed, else the arbiter.
    pub fn prover_for(&self, author: &Author) -> usize {
        self.position(author).unwrap_or(self.arbiter_for(author))
    }

    /// Returns the named arbiter, if there is one.
    pub fn arbiter(&self) -> Option<usize> {
        (self.models.len() > self.authors).then_some(self.authors)
    }

    fn position(&self, author: &Author) -> Option<usize> {
        let mut authors = self.models[..self.authors].iter();
        authors.position(|model| model.name == author.source)
    }

    pub fn name(&self, model: usize) -> &str {
        &self.models[model].name
    }

    pub fn token_budget(&self) -> u64 {
        self.budget.tokens()
    }

    pub fn room(&self, tokens: u64) -> u64 {
        self.budget.room(tokens)
    }

    /// Whether a question with this key would get a stored reply.
    pub fn has_reply(&self, model: usize, key: Vec<String>) -> bool {
        let model = &self.models[model];
        (self
            .store
            .get(&stored_key(model, key), model.window.most_reply))
        .is_some()
    }

    /// What the prompt and a usual reply would cost, or `None` if it is too long to be sent.
    pub fn tokens(&self, model: usize, prompt: &dyn Fit) -> Result<Option<Usage>> {
        let window = &self.models[model].window;
        let input = prompt.fit(window.prompt_limit())?.tokens();
        Ok((input <= window.most_prompt).then(|| Usage {
            input: input as u64,
            output: REPLY_TOKENS.min(window.most_reply) as u64,
        }))
    }

    /// Asks concurrently, starting in the order given. A question has no reply if the budget ran
    /// out or it was given up, and the user is told of both.
    pub fn ask<'a, F: Fit>(
        &mut self,
        questions: impl IntoIterator<Item = Question<'a, impl FnOnce() -> F>>,
    ) -> Result<Vec<Option<Reply>>> {
        let (mut replies, mut pending) = (Vec::new(), Vec::new());
        for question in questions {
            let model = &self.models[question.model];
            let key = stored_key(model, question.key);
            let stored = self.store.get(&key, model.window.most_reply);
            pending.extend(stored.is_none().then(|| Pending {
                item: question.item,
                model,
                key,
                prompt: Box::new((question.prompt)()),
            }));
            replies.push(stored);
        }
        let reused = replies.len() - pending.len();
        if reused > 0 {
            self.has_had_a_reply.store(true, Relaxed);
            self.budget.count_reused(reused);
            let message = format!("{} from an earlier run", count(reused, "answer"));
            self.events.status("Reusing", message);
        }
        let outcomes = self.send(&pending).map_err(|it| self.with_way_out(it))?;
        for (gap, outcome) in replies.iter_mut().filter(|it| it.is_none()).zip(outcomes) {
            if let Outcome::Answered(reply, _) = outcome {
                *gap = Some(reply);
            }
        }
        Ok(replies)
    }

    /// After an error it starts nothing, but waits for the replies that are being paid for.
    fn send(&self, batch: &[Pending]) -> Result<Vec<Outcome>> {
        if self.budget.exhausted().is_none() && !batch.is_empty() {
            self.store.check()?;
            self.announce(batch)?;
        }
        let progress = self.events.progress("Asking", batch.len());
        let next = AtomicUsize::new(0);
        let step = || {
            let index = next.fetch_add(1, Relaxed);
            progress.working_on(&batch.get(index)?.item.0);
            let outcome = self.send_one(&batch[index]);
            progress.step();
            Some((index, outcome.inspect_err(|_| self.budget.close())))
        };
        let outcomes: BTreeMap<_, _> = std::thread::scope(|scope| {
            let spawn = |_| scope.spawn(|| std::iter::from_fn(step).collect_vec());
            let workers = Vec::from_iter((0..self.concurrency.min(batch.len())).map(spawn));
            (workers.into_iter().map(|worker| worker.join()))
                .flat_map(|it| it.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                .collect()
        });
        drop(progress);
        let outcomes: Vec<_> = outcomes.into_values().try_collect()?;
        self.report(batch, &outcomes)?;
        Ok(outcomes)
    }

    fn announce(&self, batch: &[Pending]) -> Result<()> {
        let groups = batch.iter().into_group_map_by(|it| it.model.destination());
        for (destination, group) in BTreeMap::from_iter(groups) {
            let items = count(group.iter().unique_by(|it| &it.item.0).count(), "item");
            let requests = count(group.len(), "request");
            let mut tokens = 0;
            for Pending { model, prompt, .. } in group {
                tokens += prompt.fit(model.window.prompt_limit())?.tokens();
            }
            let about = tokens.next_multiple_of(100);
            let message = format!("{items} to {destination} ({requests}, about {about} tokens)");
            self.events.status("Sending", message);
        }
        Ok(())
    }

    fn send_one(&self, pending: &Pending) -> Result<Outcome> {
        let Pending { item, model, .. } = pending;
        let pause = |duration: Duration, reason: &str| {
            let (name, seconds) = (&model.name, duration.as_secs_f64());
            let message = format!("`{name}` in {seconds:.1} s: {reason}");
            self.events.status("Retrying", message);
            (self.pause)(&self.budget, duration);
        };
        let outcome = model.ask(&*pending.prompt, &self.budget, pause)?;
        if let Outcome::Answered(reply, prompt) = &outcome {
            let entry = Entry {
                reply_tokens: model.window.most_reply,
                reply: reply.clone(),
                prompt: prompt.to_string(),
            };
            let path = self.store.put(&pending.key, &entry)?;
            self.has_had_a_reply.store(true, Relaxed);
            self.events.detail("Answered", format!("`{item}`: {path}"));
        }
        Ok(outcome)
    }

    /// Fails if every request of the run so far was given up.
    fn report(&self, batch: &[Pending], outcomes: &[Outcome]) -> Result<(), Problem> {
        let (mut shrunk, mut unsent) = (0, 0);
        let mut lost = BTreeMap::<&str, Vec<&ItemId>>::new();
        for (pending, outcome) in batch.iter().zip(outcomes) {
            match outcome {
                Outcome::Answered(_, prompt) => shrunk += usize::from(prompt.is_shrunk),
                Outcome::OverBudget => unsent += 1,
                Outcome::GivenUp(reason) => lost.entry(reason).or_default().push(pending.item),
            }
        }
        if shrunk > 0 {
            let prompts = count(shrunk, "prompt");
            self.events.note(format!(
                "left context out of {prompts}, to fit the model or `--max-prompt-tokens`"
            ));
        }
        if unsent > 0
            && let Some(problem) = self.budget.explain(unsent)
        {
            self.events.warning(&problem);
        }
        let total = lost.values().map(Vec::len).sum();
        let mut problem = Problem::new(format!("gave up {} to a model", count(total, "request")));
        for (reason, items) in lost.iter().take(5) {
            problem = problem.note(match items.len() {
                1 => format!("`{}`: {reason}", items[0]),
                all => format!("`{}` and {} more: {reason}", items[0], all - 1),
            });
        }
        if total > 0 && total == batch.len() && !self.has_had_a_reply.load(Relaxed) {
            return Err(problem.help("no request was answered: mend the cause, and run again"));
        }
        if total > 0 {
            let help = "run again to ask for these alone";
            self.events.warning(&problem.help(help));
        }
        Ok(())
    }

    fn with_way_out(&self, mut error: anyhow::Error) -> anyhow::Error {
        let note = "the replies so far are stored: `--max-requests 0` uses them and sends nothing";
        if let Some(problem) = error.downcast_mut::<Problem>()
            && self.has_had_a_reply.load(Relaxed)
        {
            problem.notes.push(note.to_owned());
        }
        error
    }
}

fn stored_key(model: &Model, key: Vec<String>) -> Digest {
    Digest::of([model.identity()].into_iter().chain(key))
}
