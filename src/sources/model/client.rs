//! One model, asked patiently: retries, and prompts that shrink until they fit.

use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use super::ModelOptions;
use super::budget::Budget;
use super::environment::Environment;
use super::exchange::{Fault, Reply, Usage, estimate_tokens};
use super::program::Program;
use super::prompt::{Brief, Prompt};
use super::service::{Endpoint, Protocol, Sampling, Service};
use super::window::{self, Window};
use crate::domain::Problem;
use crate::ui;

const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
const MOST_SHRINKS: usize = 6;
/// After so many requests in a row have run out of retries, the service is down.
const MOST_LOST_IN_A_ROW: usize = 3;

pub struct Model {
    /// For the lock and the output.
    pub name: String,
    pub window: Window,
    channel: Channel,
    temperature: Option<f64>,
    lost_in_a_row: AtomicUsize,
}

enum Channel {
    Service(Service),
    Program(Program),
}

pub enum Outcome {
    Answered(Reply, Prompt),
    OverBudget,
    /// With the reason.
    GivenUp(String),
}

impl Model {
    pub fn service(
        spec: &str,
        options: &ModelOptions,
        environment: &Environment,
    ) -> Result<Self, Problem> {
        let endpoint = Endpoint::resolve(spec, options, environment)?;
        if endpoint.url.scheme_str() == Some("http")
            && endpoint.key.is_some()
            && !endpoint.is_loopback()
        {
            ui::warn(format!(
                "the key goes to {} without encryption",
                endpoint.host()
            ));
        }
        // A local server may name a model by its file, whose folder is no business of the lock.
        let name = match endpoint.model.starts_with('/') {
            true => spec.rsplit('/').next().unwrap_or(spec),
            false => spec,
        };
        let reply_tokens = endpoint.protocol.default_reply_tokens();
        let service = Service::new(endpoint, environment.clone(), options.timeout());
        Ok(Self::new(
            name.to_owned(),
            Channel::Service(service),
            reply_tokens,
            options,
        ))
    }

    pub fn program(line: &str, options: &ModelOptions, environment: &Environment) -> Self {
        let program = Program {
            line: line.to_owned(),
            timeout: options.timeout(),
            environment: environment.clone(),
        };
        // No limit reaches a command. The figure only reserves budget for its reply.
        let reply_tokens = Protocol::Compatible.default_reply_tokens();
        Self::new(
            program.name(),
            Channel::Program(program),
            reply_tokens,
            options,
        )
    }

    /// What makes it the same model in another run. A local server's port does not.
    pub fn identity(&self) -> String {
        let channel = match &self.channel {
            Channel::Service(Service { endpoint, .. }) if endpoint.is_loopback() => {
                format!("{:?} {}", endpoint.protocol, endpoint.model)
            }
            Channel::Service(Service { endpoint, .. }) => {
                format!("{} {}", endpoint.url, endpoint.model)
            }
            Channel::Program(program) => program.line.clone(),
        };
        format!("{channel} {:?}", self.temperature)
    }

    /// Where source code goes when it is asked.
    pub fn destination(&self) -> String {
        match &self.channel {
            Channel::Service(service) => format!("`{}` at {}", self.name, service.endpoint.host()),
            Channel::Program(_) => format!("`{}`", self.name),
        }
    }

    pub fn protocol(&self) -> Option<Protocol> {
        match &self.channel {
            Channel::Service(service) => Some(service.endpoint.protocol),
            Channel::Program(_) => None,
        }
    }

    /// Fails when no other request could succeed either.
    pub fn ask(&self, brief: &Brief, budget: &Budget) -> Result<Outcome, Problem> {
        let mut retried = 0;
        let mut refused_sizes = Vec::new();
        loop {
            let prompt = brief.fit(self.window.prompt_limit())?;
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
                Some(Err(Fault::Passing {
                    message,
                    retries,
                    wait,
                })) => {
                    if retried >= retries {
                        return self.give_up(message);
                    }
                    let pause = wait.unwrap_or_else(|| backoff(retried));
                    let seconds = pause.as_secs_f64();
                    ui::status(
                        "Retrying",
                        format!("`{}` in {seconds:.1} s: {message}", self.name),
                    );
                    budget.pause(pause);
                    retried += 1;
                }
            }
        }
    }

    fn new(name: String, channel: Channel, reply_tokens: usize, options: &ModelOptions) -> Self {
        let most_reply = options
            .max_reply_tokens
            .map_or(reply_tokens, |it| it.get() as usize);
        Self {
            name,
            window: Window::new(options.prompt_tokens(), most_reply),
            channel,
            temperature: options.temperature,
            lost_in_a_row: AtomicUsize::new(0),
        }
    }

    /// One request, charged to the budget. `None` when the budget allows none.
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
            Channel::Service(service) => service.send(prompt, sampling),
            Channel::Program(program) => program.send(prompt),
        };
        Some(sent.and_then(|reply| {
            permit.charge(reply.usage.unwrap_or(Usage {
                input: tokens as u64,
                output: estimate_tokens(&reply.text) as u64,
            }));
            let may_cut = matches!(
                self.protocol(),
                Some(Protocol::Compatible | Protocol::Ollama)
            );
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
        Err(problem
            .note(message)
            .help("run again later, or lower `--concurrency`"))
    }
}

/// Doubles each time. The jitter keeps concurrent requests from returning together, and changes
/// no result, so it is not seeded.
fn backoff(retried: u32) -> Duration {
    let jitter = (RandomState::new().hash_one(retried) % 250) as f64 / 1000.0;
    (FIRST_PAUSE * (1 << retried))
        .min(LONGEST_PAUSE)
        .mul_f64(1.0 - jitter)
}
