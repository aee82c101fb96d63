//! Language models. `Pool` sends any kind of prompt, and `Models` asks it for proposals.

mod budget;
mod client;
mod environment;
mod exchange;
mod options;
mod outline;
mod pool;
mod program;
mod prompt;
mod reply;
mod service;
mod store;
#[cfg(test)]
mod tests;
mod trivial;
mod window;

pub use budget::{Account, Spent};
pub use options::ModelOptions;
pub use trivial::too_trivial;

use anyhow::Result;

use super::Proposal;
use crate::domain::{Attempt, Author, Variant};
use crate::items::{Function, Inventory, Item};
use crate::workspace::{Package, Workspace};
use environment::Environment;
use exchange::Fit;
use pool::{Pool, Question};
use prompt::{Briefer, Style};

/// The user's models as authors of functions.
pub struct Models {
    pool: Pool,
    style: Style,
    attempts: usize,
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
    /// Returns `None` when the options name no model. Nothing is sent.
    pub fn new(
        options: &ModelOptions,
        workspace: &Workspace,
        seed: u64,
        account: &Account,
    ) -> Result<Option<Self>> {
        Self::within(
            &Environment::of_process(),
            options,
            workspace,
            seed,
            account,
        )
    }

    pub fn count(&self) -> usize {
        self.pool.count()
    }

    /// How many rounds a gap may take (`--attempts`).
    pub fn attempts(&self) -> usize {
        self.attempts
    }

    /// A request has no proposal if the budget ran out or it was given up.
    pub fn ask<'a>(
        &mut self,
        package: &Package,
        inventory: &Inventory,
        requests: &[Request<'a>],
    ) -> Result<Vec<Option<Proposal<'a>>>> {
        let briefer = &Briefer::new(&self.style, package, inventory);
        let replies = self.pool.ask(requests.iter().map(|request| Question {
            item: &request.item.id,
            model: request.model,
            // The wording varies with a test's output, the code around the item and the gaps
            // that have been filled since, so it is no part of the key.
            key: vec![
                self.style.digest().to_string(),
                package.name.clone(),
                request.item.id.to_string(),
                request.item.fingerprint.to_string(),
                request.variant.to_string(),
                request.history.len().to_string(),
            ],
            prompt: move || briefer.brief(request),
        }))?;
        let propose = |(request, reply): (&Request<'a>, Option<_>)| {
            Some(Proposal {
                item: request.item,
                code: reply::function(&reply?, request.item, &briefer.outline),
                author: Author {
                    origin: self.style.mode.origin(),
                    source: self.pool.name(request.model).to_owned(),
                },
            })
        };
        Ok(requests.iter().zip(replies).map(propose).collect())
    }

    fn within(
        environment: &Environment,
        options: &ModelOptions,
        workspace: &Workspace,
        seed: u64,
        account: &Account,
    ) -> Result<Option<Self>> {
        let Some(pool) = Pool::new(options, environment, workspace, account)? else {
            return Ok(None);
        };
        Ok(Some(Self {
            pool,
            style: Style::new(options, workspace, seed)?,
            attempts: options.attempts.map_or(4, usize::from),
        }))
    }
}

/// Renders the prompt that `request` would send, for which no model is needed.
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
