//! Asks one model, with retries and with prompts that shrink until they fit.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use super::ModelOptions;
use super::budget::Budget;
use super::environment::Environment;
use super::exchange::{Fault, Fit, Prompt, Reply, Usage, estimate_tokens};
use super::program::Program;
use super::service::{Endpoint, Protocol, Sampling, Service};
use super::window::{self, Window};
use crate::domain::{Events, Problem};

const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
const MOST_SHRINKS: usize = 6;
/// After so many requests in a row have run out of retries, the service is down.
const MOST_LOST_IN_A_ROW: usize = 3;

pub struct Model {
    /// The name that the lock and the output give it.
    pub name: String,
    pub window: Window,
    channel: Channel,
    temperature: Option<f64>,
    lost_in_a_row: AtomicUsize,
}

enum Channel {
    Service(Box<Service>),
    Program(Program),
}

pub enum Outcome {
    Answered(Reply, Prompt),
    OverBudget,
    GivenUp(String),
}

impl Model {
    pub fn service(
        spec: &str,
        options: &ModelOptions,
        environment: &Environment,
        events: &Events,
    ) -> Result<Self, Problem> {
        let endpoint = Endpoint::resolve(spec, options, environment)?;
        if endpoint.exposes_key() {
            let host = endpoint.host();
            events.warn(format!("the key goes to {host} without encryption"));
        }
        // A local server may name a model by its file, whose folder is no business of the lock.
        let file = spec.rsplit('/').next();
        let name = file.filter(|_| endpoint.model.starts_with('/'));
        let service = Service::new(endpoint, environment.clone(), options.timeout())?;
        let name = name.unwrap_or(spec).to_owned();
        Ok(Self::new(name, Channel::Service(service.into()), options))
    }

    pub fn program(line: &str, options: &ModelOptions, environment: &Environment) -> Self {
        let program = Program {
            line: line.to_owned(),
            timeout: options.timeout(),
            environment: environment.clone(),
        };
        Self::new(program.name(), Channel::Program(program), options)
    }

    /// What makes it the same model in another run. A local server's port does not.
    pub fn identity(&self) -> String {
        let channel = match &self.channel {
            Channel::Service(service) => match &service.endpoint {
                to if to.is_loopback() => format!("{:?} {}", to.protocol, to.model),
                to => format!("{} {}", to.url, to.model),
            },
            Channel::Program(program) => program.line.clone(),
        };
        format!("{channel} {:?}", self.temperature)
    }

    /// Where source code goes when it is asked.
    pub fn destination(&self) -> String {
        match &self.channel {
            Channel::Service(service) => format!("`{}` at {}", self.name, service.route()),
            Channel::Program(_) => format!("`{}`", self.name),
        }
    }

    pub fn protocol(&self) -> Option<Protocol> {
        match &self.channel {
            Channel::Service(service) => Some(service.endpoint.protocol),
            Channel::Program(_) => None,
        }
    }

    /// Fails when no other request could succeed either. `pause` is told how long to wait, and why.
    pub fn ask(
        &self,
        prompt: &dyn Fit,
        budget: &Budget,
        pause: impl Fn(Duration, &str),
    ) -> Result<Outcome, Problem> {
        // Each allowance has its own count, so that a rate limit uses up no retry of a timeout.
        let mut retried = BTreeMap::<u32, u32>::new();
        let mut refused_sizes = Vec::new();
        loop {
            let prompt = prompt.fit(self.window.prompt_limit())?;
            let tokens = prompt.tokens();
            let size = (tokens, self.window.reply_limit(tokens));
            if tokens > self.window.most_prompt {
                let reason = "the smallest prompt is longer than `--max-prompt-tokens`";
                return Ok(Outcome::GivenUp(reason.to_owned()));
            }
            if refused_sizes.contains(&size) || refused_sizes.len() > MOST_SHRINKS {
                let reason = "the smallest prompt is too long for the model's context";
                return Ok(Outcome::GivenUp(reason.to_owned()));
            }
            match self.send(&prompt, size.1, budget) {
                None => return Ok(Outcome::OverBudget),
                Some(Ok(reply)) => {
                    self.lost_in_a_row.store(0, Relaxed);
                    self.window.answered(&reply, size.1);
                    return Ok(Outcome::Answered(reply, prompt));
                }
                Some(Err(Fault::Fatal(problem))) => return Err(problem),
                Some(Err(Fault::Failed(reason))) => return Ok(Outcome::GivenUp(reason)),
                Some(Err(Fault::TooLong { window })) => {
                    self.window.refused(size.0, size.1, window);
                    refused_sizes.push(size);
                }
                Some(Err(Fault::ReplyLimit(most))) if (1..size.1).contains(&most) => {
                    self.window.limit_reply(most)
                }
                Some(Err(Fault::ReplyLimit(_))) => {
                    let reason = "the service rejects the value of `--max-reply-tokens`";
                    return Ok(Outcome::GivenUp(reason.to_owned()));
                }
                Some(Err(Fault::Passing {
                    message,
                    retries,
                    wait,
                })) => {
                    let retried = retried.entry(retries).or_default();
                    if *retried >= retries {
                        return self.give_up(message);
                    }
                    pause(wait.unwrap_or_else(|| backoff(*retried)), &message);
                    *retried += 1;
                }
            }
        }
    }

    fn new(name: String, channel: Channel, options: &ModelOptions) -> Self {
        let usual = match &channel {
            Channel::Service(service) => service.endpoint.protocol.default_reply_tokens(),
            // No limit reaches a command. The figure only reserves budget for its reply.
            Channel::Program(_) => Protocol::Compatible.default_reply_tokens(),
        };
        let most_reply = (options.max_reply_tokens).map_or(usual, |it| it.get() as usize);
        Self {
            name,
            window: Window::new(options.prompt_tokens(), most_reply),
            channel,
            temperature: options.temperature,
            lost_in_a_row: AtomicUsize::new(0),
        }
    }

    /// Sends one request and charges it, unless the budget allows none.
    fn send(
        &self,
        prompt: &Prompt,
        reply_tokens: usize,
        budget: &Budget,
    ) -> Option<Result<Reply, Fault>> {
        let tokens = prompt.tokens();
        let permit = budget.admit((tokens + reply_tokens) as u64)?;
        let sampling = Sampling {
            reply_tokens,
            window: self.window.size().max(tokens + reply_tokens),
            temperature: self.temperature,
        };
        let sent = match &self.channel {
            Channel::Service(service) => service.send(prompt, sampling, &permit),
            Channel::Program(program) => program.send(prompt).inspect(|reply| {
                permit.charge(Usage {
                    input: tokens as u64,
                    output: estimate_tokens(&reply.text) as u64,
                });
            }),
        };
        Some(sent.and_then(|reply| {
            let may_cut = self.protocol().is_some_and(Protocol::may_cut_prompt);
            match window::silent_cut(&reply, tokens).filter(|_| may_cut) {
                None => Ok(reply),
                window => Err(Fault::TooLong { window }),
            }
        }))
    }

    fn give_up(&self, message: String) -> Result<Outcome, Problem> {
        if self.lost_in_a_row.fetch_add(1, Relaxed) + 1 < MOST_LOST_IN_A_ROW {
            return Ok(Outcome::GivenUp(message));
        }
        let problem = Problem::new(format!("{} keeps failing", self.destination()));
        let help = "run again later, or lower `--concurrency`";
        Err(problem.note(message).help(help))
    }
}

/// The pause doubles each time. The jitter keeps concurrent requests from returning together, and changes
/// no result, so it is not seeded.
fn backoff(retried: u32) -> Duration {
    let jitter = (RandomState::new().hash_one(retried) % 250) as f64 / 1000.0;
    let pause = FIRST_PAUSE * (1 << retried);
    pause.min(LONGEST_PAUSE).mul_f64(1.0 - jitter)
}
