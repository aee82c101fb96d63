//! What requests would cost, from their real prompts. Nothing is sent.

use std::collections::BTreeMap;

use anyhow::{Context as _, Result};

use super::context::Context;
use super::environment::Environment;
use super::exchange::Usage;
use super::{Account, DriverRequest, ModelOptions, Models, Request};
use crate::items::Inventory;
use crate::workspace::{Package, Workspace};

#[derive(Clone, Copy, Debug)]
pub struct Price {
    /// The reply's part is a guess.
    pub tokens: Usage,
    /// An earlier run has paid for the reply.
    pub is_stored: bool,
}

/// A request has a price, or a reason why it would not be sent.
pub type Priced = Result<Price, &'static str>;

/// Prices the requests about one package.
pub struct Pricing<'a> {
    models: &'a Models,
    workspace: &'a Workspace,
    package: &'a Package,
    context: Context<'a>,
}

/// What a reply is taken to cost, reasoning included.
pub const REPLY_TOKENS: usize = 2000;
const PRIVATE: &str = "git ignores its file";
const TOO_LONG: &str = "its smallest prompt is longer than `--max-prompt-tokens`";

impl Models {
    /// Models that are only priced, and so need no key. Prompts are the same for any author, so a
    /// command that answers nothing stands in where none is named.
    pub fn for_pricing(options: &ModelOptions, workspace: &Workspace, seed: u64) -> Result<Self> {
        let mut options = options.clone();
        if options.model.is_empty() && options.command.iter().all(|it| it.trim().is_empty()) {
            options.command = vec!["false".to_owned()];
        }
        let environment = Environment::of_process().with_placeholder_keys();
        Self::within(&environment, &options, workspace, seed, &Account::default())?
            .context("the plan has no model to price")
    }

    pub fn pricing<'a>(
        &'a self,
        workspace: &'a Workspace,
        package: &'a Package,
        inventory: &'a Inventory,
    ) -> Pricing<'a> {
        Pricing {
            models: self,
            workspace,
            package,
            context: Context::new(workspace, package, inventory),
        }
    }

    /// How many requests the budget has room for, if each prompt is as long as it may be.
    pub fn affordable(&self) -> usize {
        self.pool.room((self.prompt_tokens + REPLY_TOKENS) as u64) as usize
    }

    /// The most tokens that the run may spend.
    pub fn token_budget(&self) -> u64 {
        self.pool.token_budget()
    }
}

impl Pricing<'_> {
    /// The prompts for one item hardly differ, so its first stands for all.
    pub fn bodies(&self, requests: &[Request]) -> Result<Vec<Priced>> {
        let Models { pool, style, .. } = self.models;
        let (mut known, mut prices) = (BTreeMap::new(), Vec::new());
        for request in requests {
            let (item, model) = (request.item, request.model);
            let tokens = match known.get(&item.id) {
                Some(tokens) => *tokens,
                None if !self.workspace.files().is_shareable(&item.file) => Err(PRIVATE),
                None => (pool.tokens(model, &style.brief(&self.context, request))?).ok_or(TOO_LONG),
            };
            known.insert(&item.id, tokens);
            let is_stored = pool.has_reply(model, request.key(style, self.package));
            prices.push(tokens.map(|tokens| Price { tokens, is_stored }));
        }
        Ok(prices)
    }

    /// Leaves out the requests that are too long to be sent.
    pub fn drivers(&self, requests: &[DriverRequest]) -> Result<Vec<Price>> {
        let Models { pool, style, .. } = self.models;
        let (model, mut prices) = (self.models.driver_model(), Vec::new());
        for request in requests {
            let tokens = pool.tokens(model, &request.brief(&self.context, &style.templates))?;
            let is_stored = pool.has_reply(model, request.key(style, self.package));
            prices.extend(tokens.map(|tokens| Price { tokens, is_stored }));
        }
        Ok(prices)
    }
}
