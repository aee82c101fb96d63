//! Language models. `Pool` sends any kind of prompt, and `Models` asks it for proposals.

mod arbiter;
mod budget;
mod case;
mod client;
mod context;
mod driver;
mod environment;
mod exchange;
mod options;
mod outline;
mod pool;
mod price;
mod program;
mod prompt;
mod proof;
mod reply;
mod service;
mod store;
#[cfg(test)]
mod tests;
mod trivial;
mod window;

pub use budget::{Account, Spent};
pub use case::Case;
pub use driver::{Aim, DriverRequest, Lack, Missing, Try};
pub use options::ModelOptions;
pub use price::{Price, REPLY_TOKENS};
pub use proof::Proof;
pub use trivial::too_trivial;

use std::collections::BTreeSet;

use anyhow::Result;
use itertools::Itertools;

use super::Proposal;
use crate::domain::{Attempt, Author, Digest, Origin, Problem, Variant};
use crate::items::{Function, Inventory, Item};
use crate::workspace::{Package, Workspace};
use context::{Context, Mode};
use environment::Environment;
use exchange::Fit;
use pool::{Pool, Question};
use prompt::Style;

/// The user's models as authors of functions.
pub struct Models {
    pool: Pool,
    style: Style,
    attempts: usize,
    prompt_tokens: usize,
    writes_drivers: bool,
}

/// One gap to fill.
#[derive(Clone)]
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
    /// The user's reasons why the reference is right where somebody doubted it.
    pub rulings: Vec<String>,
    pub port: Option<Port>,
    /// The author is told that it may give up.
    pub may_decline: bool,
}

/// A body that is to follow a change in the crate, in place of a new one being written.
#[derive(Clone, Debug)]
pub struct Port {
    pub body: Function,
    /// The reference as it was when the body was accepted, where that is known.
    pub reference: Option<Function>,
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

    /// A request has no proposal if the budget ran out, it was given up, or its item is private.
    pub fn ask<'a>(
        &mut self,
        workspace: &Workspace,
        package: &Package,
        inventory: &Inventory,
        requests: &[Request<'a>],
    ) -> Result<Vec<Option<Proposal<'a>>>> {
        let (context, style) = (&Context::new(workspace, package, inventory), &self.style);
        let sendable = sendable(workspace, requests, |it| it.item);
        let questions = sendable.iter().map(|&(_, request)| Question {
            item: &request.item.id,
            model: request.model,
            key: request.key(style, package),
            prompt: move || style.brief(context, request),
        });
        let replies = self.pool.ask(questions)?;
        let mut proposals = vec![None; requests.len()];
        for ((position, request), reply) in sendable.into_iter().zip(replies) {
            let (item, outline) = (request.item, &context.outline);
            let Some(reply) = reply else { continue };
            let code = reply::function(&reply, item, outline);
            let departures = (code.as_ref()).map(|it| reply::departures(&reply, it, item, outline));
            // A ported body keeps the work of an author who may have seen the reference.
            let is_blind = style.mode == Mode::Blind && request.port.is_none();
            proposals[position] = Some(Proposal {
                item,
                departures: departures.unwrap_or_default(),
                code,
                author: Author {
                    origin: if is_blind {
                        Origin::Blind
                    } else {
                        Origin::Model
                    },
                    source: self.pool.name(request.model).to_owned(),
                },
            });
        }
        Ok(proposals)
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
            prompt_tokens: options.prompt_tokens(),
            writes_drivers: !options.no_drivers,
        }))
    }
}

impl Request<'_> {
    /// The wording varies with a test's output, the code around the item and the gaps that have
    /// been filled since, so it is no part of the key.
    fn key(&self, style: &Style, package: &Package) -> Vec<String> {
        let ported = self.port.iter().map(|port| port.body.text());
        vec![
            style.digest().to_string(),
            package.name.clone(),
            self.item.id.to_string(),
            self.item.fingerprint.to_string(),
            self.variant.to_string(),
            self.history.len().to_string(),
            Digest::of(&self.rulings).to_string(),
            Digest::of(ported).to_string(),
        ]
    }
}

/// Renders the prompts that `requests` would send, for which no model is needed.
pub fn prompts<'r, 'a>(
    options: &ModelOptions,
    workspace: &Workspace,
    package: &Package,
    inventory: &Inventory,
    requests: &'r [Request<'a>],
    seed: u64,
) -> Result<Vec<(&'r Request<'a>, String)>> {
    let style = Style::new(options, workspace, seed)?;
    let context = Context::new(workspace, package, inventory);
    let render = |(_, request)| {
        let prompt = style
            .brief(&context, request)
            .fit(options.prompt_tokens())?;
        Ok((request, prompt.to_string()))
    };
    sendable(workspace, requests, |it| it.item)
        .into_iter()
        .map(render)
        .collect()
}

/// The requests that may leave the machine, with their positions. It warns of the others.
fn sendable<'r, R>(
    workspace: &Workspace,
    requests: &'r [R],
    item: impl Fn(&R) -> &Item,
) -> Vec<(usize, &'r R)> {
    let files = requests.iter().map(|request| &item(request).file).unique();
    let private: BTreeSet<_> = files
        .filter(|it| !workspace.files().is_shareable(it))
        .collect();
    for file in &private {
        let problem = Problem::new("git ignores this file, so no model is asked for its functions");
        let help = "track it with `git add --force` if a model may see it";
        workspace.events.warning(&problem.in_file(file).help(help));
    }
    let numbered = requests.iter().enumerate();
    numbered
        .filter(|(_, it)| !private.contains(&item(it).file))
        .collect()
}
