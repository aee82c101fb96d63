//! Language models as a source.

mod budget;
mod client;
mod environment;
mod exchange;
mod options;
mod outline;
mod program;
mod prompt;
mod reply;
mod round;
mod service;
mod store;
#[cfg(test)]
mod tests;
mod trivial;
mod window;

pub use budget::Spent;
pub use options::ModelOptions;
pub use trivial::too_trivial;

use anyhow::Result;

use super::Proposal;
use crate::domain::{Attempt, Author, Digest, Origin, Problem, Variant, wording};
use crate::items::{Function, Inventory, Item};
use crate::ui;
use crate::workspace::{Package, Workspace};
use budget::Budget;
use client::Model;
use environment::Environment;
use prompt::{Briefer, Style};
use round::{Question, Round};
use service::Protocol;
use store::Store;

/// Every model that the user named, with the budget that they share.
pub struct Models {
    models: Vec<Model>,
    style: Style,
    budget: Budget,
    store: Store,
    attempts: usize,
    concurrency: usize,
    has_had_a_reply: bool,
}

/// One gap to fill.
pub struct Request<'a> {
    pub item: &'a Item,
    pub variant: Variant,
    /// The index of the model to ask.
    pub model: usize,
    /// What `--min-distance` asks for.
    pub least_distance: f64,
    /// The item's bodies in other variants.
    pub taken: Vec<Function>,
    /// This gap's rejected attempts, oldest first.
    pub history: Vec<Attempt>,
}

impl Models {
    /// `None` when the options name no model. Sends nothing.
    pub fn new(options: &ModelOptions, workspace: &Workspace, seed: u64) -> Result<Option<Self>> {
        Self::within(&Environment::of_process(), options, workspace, seed)
    }

    pub fn count(&self) -> usize {
        self.models.len()
    }

    /// How many rounds a gap may take (`--attempts`).
    pub fn attempts(&self) -> usize {
        self.attempts
    }

    /// Asks concurrently, starting in the order given. `None` where the budget ran out or the
    /// request was given up.
    pub fn ask<'a>(
        &mut self,
        package: &Package,
        inventory: &Inventory,
        requests: &[Request<'a>],
    ) -> Result<Vec<Option<Proposal<'a>>>> {
        let briefer = Briefer::new(&self.style, package, inventory);
        let mut replies = Vec::new();
        let mut questions = Vec::new();
        for request in requests {
            let (model, key) = (&self.models[request.model], self.key(package, request));
            let stored = self.store.get(&key, model.window.most_reply);
            if stored.is_none() {
                let (item, brief) = (&request.item.id, briefer.brief(request));
                questions.push(Question {
                    item,
                    model,
                    key,
                    brief,
                });
            }
            replies.push(stored);
        }
        let reused = requests.len() - questions.len();
        if reused > 0 {
            self.budget.count_reused(reused);
            ui::status(
                "Reusing",
                format!("{} from an earlier run", wording::count(reused, "answer")),
            );
        }

        let round = Round {
            questions: &questions,
            budget: &self.budget,
            store: &self.store,
            concurrency: self.concurrency,
        };
        let fresh = round
            .run(!self.has_had_a_reply && reused == 0)
            .map_err(|error| self.with_way_out(error))?;
        let gaps = replies.iter_mut().filter(|reply| reply.is_none());
        gaps.zip(fresh).for_each(|(gap, reply)| *gap = reply);
        self.has_had_a_reply |= replies.iter().any(Option::is_some);

        let origin = if self.style.blind {
            Origin::Blind
        } else {
            Origin::Model
        };
        let propose = |(request, reply): (&Request<'a>, Option<_>)| {
            Some(Proposal {
                item: request.item,
                code: reply::function(&reply?, request.item, &briefer.outline),
                author: Author {
                    origin,
                    source: self.models[request.model].name.clone(),
                },
            })
        };
        Ok(requests.iter().zip(replies).map(propose).collect())
    }

    /// Requests and tokens so far, for the summary and the JSON.
    pub fn spent(&self) -> Spent {
        self.budget.spent()
    }

    fn within(
        environment: &Environment,
        options: &ModelOptions,
        workspace: &Workspace,
        seed: u64,
    ) -> Result<Option<Self>> {
        let mut models = Vec::new();
        for spec in &options.model {
            models.push(Model::service(spec, options, environment)?);
        }
        let lines = options
            .command
            .iter()
            .filter(|line| !line.trim().is_empty());
        for (index, line) in lines.enumerate() {
            let mut model = Model::program(line, options, environment);
            if models.iter().any(|other| other.name == model.name) {
                model.name += &format!("#{}", index + 1);
            }
            models.push(model);
        }
        options.check(!models.is_empty())?;
        if models.is_empty() {
            return Ok(None);
        }
        // Ollama answers one request at a time, and the others would time out in its queue.
        let is_serial = models
            .iter()
            .all(|model| model.protocol() == Some(Protocol::Ollama));
        Ok(Some(Self {
            models,
            style: Style::new(options, workspace, seed)?,
            budget: Budget::new(options),
            store: Store::new(&workspace.state_dir),
            attempts: options.attempts.map_or(4, usize::from),
            concurrency: options
                .concurrency
                .map_or(if is_serial { 1 } else { 4 }, usize::from),
            has_had_a_reply: false,
        }))
    }

    /// Names the question, and not its wording, which varies with a test's output, the code
    /// around the item and the gaps that have been filled since.
    fn key(&self, package: &Package, request: &Request) -> Digest {
        Digest::of([
            self.models[request.model].identity(),
            self.style.digest().to_string(),
            package.name.clone(),
            request.item.id.to_string(),
            request.item.fingerprint.to_string(),
            request.variant.to_string(),
            request.history.len().to_string(),
        ])
    }

    fn with_way_out(&self, mut error: anyhow::Error) -> anyhow::Error {
        let spent = self.spent();
        if let Some(problem) = error.downcast_mut::<Problem>()
            && spent.reused + spent.input_tokens > 0
        {
            let note =
                "the replies so far are stored: `--max-requests 0` uses them and sends nothing";
            problem.notes.push(note.to_owned());
        }
        error
    }
}

/// The prompt that `request` would send. Needs no model.
pub fn prompt(
    options: &ModelOptions,
    workspace: &Workspace,
    package: &Package,
    inventory: &Inventory,
    request: &Request,
    seed: u64,
) -> Result<String> {
    let style = Style::new(options, workspace, seed)?;
    let brief = Briefer::new(&style, package, inventory).brief(request);
    Ok(brief.fit(options.prompt_tokens())?.to_string())
}
