//! What a run may spend, shared by all its requests.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde::Serialize;

use super::ModelOptions;
use super::exchange::Usage;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Spent {
    /// Retries count too.
    pub requests: u64,
    /// Replies that came from the store, and cost nothing.
    pub reused: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
}

impl std::ops::Add for Spent {
    type Output = Self;

    fn add(self, more: Self) -> Self {
        Self {
            requests: self.requests + more.requests,
            reused: self.reused + more.reused,
            input_tokens: self.input_tokens + more.input_tokens,
            output_tokens: self.output_tokens + more.output_tokens,
        }
    }
}

pub struct Budget {
    requests: Option<u64>,
    tokens: Option<u64>,
    ledger: Mutex<Ledger>,
    changed: Condvar,
}

/// It allows one request to be sent.
pub struct Permit<'a> {
    budget: &'a Budget,
    reserved: u64,
}

#[derive(Default)]
struct Ledger {
    spent: Spent,
    /// The most that the requests under way can still cost.
    reserved: u64,
    closed: bool,
}

impl Budget {
    pub fn new(options: &ModelOptions) -> Self {
        Self {
            requests: options.max_requests,
            tokens: options.max_tokens,
            ledger: Mutex::default(),
            changed: Condvar::new(),
        }
    }

    /// Waits while the requests under way could use up the tokens, so that at most one request
    /// ends beyond the limit. Returns `None` when nothing more may be sent.
    pub fn admit(&self, most_tokens: u64) -> Option<Permit<'_>> {
        let in_doubt = |ledger: &mut Ledger| {
            let at_worst = ledger.tokens().saturating_add(ledger.reserved);
            ledger.reserved > 0 && self.tokens.is_some_and(|limit| at_worst >= limit)
        };
        let mut ledger = (self.changed.wait_while(self.ledger(), in_doubt))
            .unwrap_or_else(PoisonError::into_inner);
        if ledger.closed || self.limit_reached(&ledger).is_some() {
            return None;
        }
        ledger.spent.requests += 1;
        ledger.reserved += most_tokens;
        Some(Permit {
            budget: self,
            reserved: most_tokens,
        })
    }

    /// Sleeps, unless the budget is closed meanwhile.
    pub fn pause(&self, duration: Duration) {
        let open = |ledger: &mut Ledger| !ledger.closed && self.limit_reached(ledger).is_none();
        let woken = (self.changed).wait_timeout_while(self.ledger(), duration, open);
        drop(woken);
    }

    /// Admits nothing from now on.
    pub fn close(&self) {
        self.ledger().closed = true;
        self.changed.notify_all();
    }

    pub fn count_reused(&self, replies: usize) {
        self.ledger().spent.reused += replies as u64;
    }

    /// The flag whose limit is reached, with its value.
    pub fn exhausted(&self) -> Option<String> {
        self.limit_reached(&self.ledger())
    }

    pub fn spent(&self) -> Spent {
        self.ledger().spent.clone()
    }

    fn limit_reached(&self, ledger: &Ledger) -> Option<String> {
        let reached = |flag, limit: Option<u64>, spent| {
            (limit.filter(|&limit| spent >= limit)).map(|limit| format!("{flag} {limit}"))
        };
        reached("--max-requests", self.requests, ledger.spent.requests)
            .or_else(|| reached("--max-tokens", self.tokens, ledger.tokens()))
    }

    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Permit<'_> {
    pub fn charge(self, usage: Usage) {
        let spent = &mut self.budget.ledger().spent;
        spent.input_tokens = spent.input_tokens.saturating_add(usage.input);
        spent.output_tokens = spent.output_tokens.saturating_add(usage.output);
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        self.budget.ledger().reserved -= self.reserved;
        self.budget.changed.notify_all();
    }
}

impl Ledger {
    fn tokens(&self) -> u64 {
        (self.spent.input_tokens).saturating_add(self.spent.output_tokens)
    }
}
