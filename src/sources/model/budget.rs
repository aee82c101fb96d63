//! What a run may spend, shared by all its requests.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde::Serialize;

use super::ModelOptions;
use super::environment::Environment;
use super::exchange::Usage;
use crate::domain::wording::count;
use crate::domain::{Exit, Problem};

/// It pays for about 1,400 requests of 5,000 tokens in and 2,000 out.
const DEFAULT_TOKENS: u64 = 10_000_000;
const TOKENS_VARIABLE: &str = "CARGO_DIVERSIFY_MAX_TOKENS";

#[derive(Clone, Debug, Default, Serialize)]
pub struct Spent {
    /// Retries count too.
    pub requests: u64,
    /// Replies that came from the store, and cost nothing.
    pub reused: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
}

/// What a run has spent. All its packages share one, or each manifest would add a budget.
#[derive(Clone, Default)]
pub struct Account(Arc<(Mutex<Ledger>, Condvar)>);

/// The limits that one package's options set on the account.
pub struct Budget {
    requests: Option<u64>,
    tokens: u64,
    /// The key `max-tokens`, where it asks for more than a manifest may.
    ignored_key: Option<u64>,
    account: Account,
}

#[derive(Clone, Copy)]
pub enum Limit {
    Requests(u64),
    Tokens(u64),
}

/// It allows one request to be sent.
pub struct Permit<'a> {
    account: &'a Account,
    reserved: u64,
}

#[derive(Default)]
struct Ledger {
    spent: Spent,
    /// The most that the requests under way can still cost.
    reserved: u64,
    closed: bool,
}

impl Account {
    pub fn spent(&self) -> Spent {
        self.ledger().spent.clone()
    }

    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.0.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn changed(&self) -> &Condvar {
        &self.0.1
    }
}

impl Budget {
    pub fn new(
        options: &ModelOptions,
        environment: &Environment,
        account: &Account,
    ) -> Result<Self, Problem> {
        let variable = environment.get(TOKENS_VARIABLE);
        let ceiling = variable
            .map_or(Ok(DEFAULT_TOKENS), str::parse)
            .map_err(|_| {
                Problem::new(format!("{TOKENS_VARIABLE} is not a number of tokens"))
                    .help("give a whole number, such as 2000000")
                    .exit(Exit::Usage)
            })?;
        let is_allowed = |tokens: &u64| options.max_tokens_typed || *tokens <= ceiling;
        Ok(Self {
            requests: options.max_requests,
            tokens: options.max_tokens.filter(is_allowed).unwrap_or(ceiling),
            ignored_key: options.max_tokens.filter(|it| !is_allowed(it)),
            account: account.clone(),
        })
    }

    /// Waits while the requests under way could use up the tokens, so that at most one request
    /// ends beyond the limit. Returns `None` when nothing more may be sent.
    pub fn admit(&self, most_tokens: u64) -> Option<Permit<'_>> {
        let in_doubt = |ledger: &mut Ledger| {
            ledger.reserved > 0 && ledger.tokens().saturating_add(ledger.reserved) >= self.tokens
        };
        let account = &self.account;
        let mut ledger = (account.changed().wait_while(account.ledger(), in_doubt))
            .unwrap_or_else(PoisonError::into_inner);
        if ledger.closed || self.limit_reached(&ledger).is_some() {
            return None;
        }
        ledger.spent.requests += 1;
        ledger.reserved += most_tokens;
        Some(Permit {
            account,
            reserved: most_tokens,
        })
    }

    /// Sleeps, unless the budget is closed or spent meanwhile.
    pub fn pause(&self, duration: Duration) {
        let open = |ledger: &mut Ledger| !ledger.closed && self.limit_reached(ledger).is_none();
        let (ledger, changed) = (self.account.ledger(), self.account.changed());
        drop(changed.wait_timeout_while(ledger, duration, open));
    }

    /// Admits nothing from now on.
    pub fn close(&self) {
        self.account.ledger().closed = true;
        self.account.changed().notify_all();
    }

    pub fn tokens(&self) -> u64 {
        self.tokens
    }

    /// How many more requests of this size may be sent.
    pub fn room(&self, tokens: u64) -> u64 {
        let ledger = self.account.ledger();
        let requests = self
            .requests
            .unwrap_or(u64::MAX)
            .saturating_sub(ledger.spent.requests);
        requests.min(self.tokens.saturating_sub(ledger.tokens()) / tokens.max(1))
    }

    pub fn count_reused(&self, replies: usize) {
        self.account.ledger().spent.reused += replies as u64;
    }

    pub fn exhausted(&self) -> Option<Limit> {
        self.limit_reached(&self.account.ledger())
    }

    /// Says which limit kept so many requests from being sent, and how to go on.
    pub fn explain(&self, unsent: usize) -> Option<Problem> {
        let (limit, noun, setting) = match self.exhausted()? {
            Limit::Requests(limit) => (limit, "request", "`--max-requests`".to_owned()),
            Limit::Tokens(limit) => (
                limit,
                "token",
                format!("`--max-tokens` or {TOKENS_VARIABLE}"),
            ),
        };
        let (budget, unsent) = (count(limit as usize, noun), count(unsent, "request"));
        let spent = self.account.spent();
        let mut problem = Problem::new(format!(
            "the budget of {budget} is spent: {unsent} not sent"
        ))
        .note(format!(
            "this run sent {}, with {} tokens in and {} out",
            count(spent.requests as usize, "request"),
            spent.input_tokens,
            spent.output_tokens
        ));
        if let Some(key) = self.ignored_key {
            problem = problem.note(format!(
                "a manifest cannot raise the budget, so `max-tokens = {key}` has no effect"
            ));
        }
        Some(problem.help(match limit {
            0 => format!("raise it with {setting}"),
            _ => format!(
                "run again to go on, or raise it with {setting}; no reply is paid for twice"
            ),
        }))
    }

    fn limit_reached(&self, ledger: &Ledger) -> Option<Limit> {
        match self.requests {
            Some(limit) if ledger.spent.requests >= limit => Some(Limit::Requests(limit)),
            _ => (ledger.tokens() >= self.tokens).then_some(Limit::Tokens(self.tokens)),
        }
    }
}

impl Permit<'_> {
    pub fn charge(&self, usage: Usage) {
        let spent = &mut self.account.ledger().spent;
        spent.input_tokens = spent.input_tokens.saturating_add(usage.input);
        spent.output_tokens = spent.output_tokens.saturating_add(usage.output);
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        self.account.ledger().reserved -= self.reserved;
        self.account.changed().notify_all();
    }
}

impl Ledger {
    fn tokens(&self) -> u64 {
        (self.spent.input_tokens).saturating_add(self.spent.output_tokens)
    }
}
