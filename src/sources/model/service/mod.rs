//! A model behind an HTTP service.

mod connection;
mod endpoint;
mod failure;
mod protocol;
mod proxy;
mod response;
mod wait;

pub use endpoint::Endpoint;
pub use protocol::{Protocol, Sampling};

use std::io::{ErrorKind, Read};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};
use ureq::http::{self, Uri};
use ureq::{Agent, Body, Error, Timeout};

use super::budget::Permit;
use super::environment::Environment;
use super::exchange::{Fault, MOST_BYTES, Prompt, Reply, Usage};
use crate::domain::Problem;
use failure::{Cause, Failure};
use protocol::Form;
use response::Response;

const RETRIES: u32 = 8;
/// A local server can take minutes to load its model.
const RETRIES_WHILE_LOADING: u32 = 14;
/// The service may charge for each reply that broke off.
const RETRIES_AT_A_COST: u32 = 2;
/// Daily quotas ask for the longest waits.
const LONGEST_WAIT: Duration = Duration::from_secs(24 * 60 * 60);
/// A stream wraps each token in a few hundred bytes.
const BYTES_PER_TOKEN: u64 = 1024;
const LARGEST_STREAM: u64 = 256 << 20;

pub struct Service {
    pub endpoint: Endpoint,
    environment: Environment,
    agent: Agent,
    form: Mutex<Form>,
    /// The host to which Ollama passes this model's requests on.
    upstream: OnceLock<Option<String>>,
    /// Once it has, a refused connection is a restart and not a wrong address.
    has_responded: AtomicBool,
}

/// Why one HTTP request has no reply.
enum Unanswered {
    Broken(Error),
    Rejected(Failure),
    WebPage,
}

impl Service {
    pub fn new(
        endpoint: Endpoint,
        environment: Environment,
        timeout: Duration,
    ) -> Result<Self, Problem> {
        Ok(Self {
            agent: connection::agent(proxy::choose(&endpoint, &environment)?, timeout),
            form: Mutex::new(endpoint.form),
            endpoint,
            environment,
            upstream: OnceLock::new(),
            has_responded: AtomicBool::new(false),
        })
    }

    /// Names every host that a prompt is known to reach.
    pub fn route(&self) -> String {
        match self.upstream.get_or_init(|| self.find_upstream()) {
            Some(upstream) => format!("{upstream} by way of {}", self.address()),
            None => self.address(),
        }
    }

    /// Sends a request again only in another form, which the server asked for at no cost.
    pub fn send(
        &self,
        prompt: &Prompt,
        sampling: Sampling,
        permit: &Permit,
    ) -> Result<Reply, Fault> {
        loop {
            let form = *self.form();
            let failure = match self.exchange(form, prompt, sampling, permit) {
                Ok(reply) => return Ok(reply),
                Err(Unanswered::Rejected(failure)) => failure,
                Err(Unanswered::Broken(error)) => return Err(self.broken(&error)),
                Err(Unanswered::WebPage) => {
                    let problem = self.problem("sent a web page in place of a reply");
                    return Err(Fault::Fatal(problem.help(self.check_address())));
                }
            };
            let Some(objection) = failure.objections().find(|&it| form.without(it) != form) else {
                return Err(self.failed(&failure));
            };
            let mut shared = self.form();
            *shared = shared.without(objection);
        }
    }

    fn exchange(
        &self,
        form: Form,
        prompt: &Prompt,
        sampling: Sampling,
        permit: &Permit,
    ) -> Result<Reply, Unanswered> {
        let estimate = |output| Usage {
            input: prompt.tokens() as u64,
            output,
        };
        let request = form.request(&self.endpoint.model, prompt, sampling);
        let posted = self.post(&self.endpoint.url_of(form.api), &request);
        if let Err(Error::Timeout(Timeout::Global)) = posted {
            permit.charge(estimate(0));
        }
        let (head, body) = posted.map_err(Unanswered::Broken)?.into_parts();
        self.has_responded.store(true, Relaxed);
        let room = sampling.reply_tokens as u64 * BYTES_PER_TOKEN;
        let (body, interruption) = read(body, room.clamp(MOST_BYTES, LARGEST_STREAM));
        let wait = wait::in_headers(&head.headers, SystemTime::now());
        let failure = |status, error: Value| {
            // JSON can spell a key in many ways, so it is given one spelling first.
            Failure::read(status, &self.environment.redact(&error.to_string()), wait)
        };
        if !head.status.is_success() {
            let error = serde_json::from_str(&body).unwrap_or_else(|_| body.into());
            return Err(Unanswered::Rejected(failure(
                Some(head.status.as_u16()),
                error,
            )));
        }
        if body.trim_start().starts_with('<') {
            return Err(Unanswered::WebPage);
        }
        let response = Response::read(form.api, &body);
        let (ending, usage, written) = (response.ending(), response.usage(), response.written());
        if ending.is_ok() || written > 0 || interruption.is_some() || usage.is_some() {
            permit.charge(usage.unwrap_or(estimate(written)));
        }
        match (ending, interruption) {
            (Ok(ending), _) => {
                // A stream can split a key between two events.
                let text = self.environment.redact(&response.text);
                Ok(Reply {
                    text,
                    ending,
                    usage,
                })
            }
            (Err(_), Some(error @ (Error::Timeout(_) | Error::BodyExceedsLimit(_)))) => {
                Err(Unanswered::Broken(error))
            }
            (Err(error), _) => Err(Unanswered::Rejected(Failure {
                written,
                ..failure(None, error)
            })),
        }
    }

    fn post(&self, url: &str, body: &Value) -> Result<http::Response<Body>, Error> {
        let mut request = self.agent.post(url);
        for (name, value) in self.endpoint.headers() {
            request = request.header(name, value);
        }
        request.send(body.to_string())
    }

    /// A cloud model may have been copied to any name, so Ollama is asked too.
    fn find_upstream(&self) -> Option<String> {
        let asked = self.endpoint.show_url().and_then(|url| {
            let response = self.post(&url, &json!({"model": self.endpoint.model}));
            let (body, _) = read(response.ok()?.into_body(), MOST_BYTES);
            let shown: Value = serde_json::from_str(&body).ok()?;
            let upstream: Uri = shown["remote_host"].as_str()?.parse().ok()?;
            upstream.host().map(str::to_owned)
        });
        let (_, tag) = self.endpoint.model.rsplit_once(':').unwrap_or_default();
        let is_cloud = tag.to_lowercase().rsplit('-').next() == Some("cloud");
        (asked.or_else(|| is_cloud.then(|| "ollama.com".to_owned())))
            .filter(|host| Some(host.as_str()) != self.endpoint.url.host())
    }

    fn failed(&self, failure: &Failure) -> Fault {
        let (message, wait) = (failure.to_string(), failure.wait);
        let fatal =
            |what: &str, help: &str| Fault::Fatal(self.problem(what).note(&message).help(help));
        let passing = |retries| Fault::Passing {
            message: message.clone(),
            retries,
            wait,
        };
        match failure.cause() {
            Cause::SignIn => fatal("is not signed in", "run `ollama signin`"),
            Cause::Key => match self.endpoint.key_variable {
                Some(name) if self.endpoint.key.is_none() => {
                    fatal("wants a key, and none is set", &format!("set {name}"))
                }
                Some(name) => fatal("refused the key", &format!("check {name}")),
                None => fatal("refused access", &self.check_address()),
            },
            Cause::Quota => fatal(
                "has no quota left for this key",
                "add credit, and run again",
            ),
            Cause::UnknownModel => fatal(
                &format!("does not know the model `{}`", self.endpoint.model),
                &format!("check its name, and {}", self.endpoint.address_setting),
            ),
            Cause::Redirect => fatal(
                "redirects, and we follow no redirect",
                &self.check_address(),
            ),
            Cause::BadRequest => fatal(
                "rejected the request",
                "check the model's name, `--temperature` and `--max-reply-tokens`",
            ),
            Cause::Filtered => Fault::Failed(format!("a filter stopped it: {message}")),
            Cause::TooLong => Fault::TooLong {
                window: failure.window(),
            },
            Cause::ReplyLimit(most) => Fault::ReplyLimit(most),
            Cause::Loading | Cause::Busy if wait > Some(LONGEST_WAIT) => {
                fatal("asks us to wait for more than a day", "run again later")
            }
            Cause::Loading => passing(RETRIES_WHILE_LOADING),
            Cause::Busy if failure.written > 0 => passing(RETRIES_AT_A_COST),
            Cause::Busy => passing(RETRIES),
        }
    }

    fn broken(&self, error: &Error) -> Fault {
        let unreachable = match error {
            Error::Timeout(stage) => matches!(stage, Timeout::Resolve | Timeout::Connect),
            Error::Io(error) => !matches!(
                error.kind(),
                ErrorKind::ConnectionReset
                    | ErrorKind::ConnectionAborted
                    | ErrorKind::BrokenPipe
                    | ErrorKind::UnexpectedEof
            ),
            _ => true,
        };
        let passing = |message, retries| Fault::Passing {
            message,
            retries,
            wait: None,
        };
        let message = self.environment.redact(&error.to_string());
        match error {
            Error::BodyExceedsLimit(limit) => {
                Fault::Failed(format!("the reply is larger than {} MiB", limit >> 20))
            }
            _ if unreachable && !self.has_responded.load(Relaxed) => {
                let help = format!("start the server, or {}", self.check_address());
                Fault::Fatal(self.problem("cannot be reached").note(message).help(help))
            }
            // The service may charge for each try that we stopped waiting for.
            Error::Timeout(_) => passing("timed out (see `--request-timeout`)".to_owned(), 1),
            _ => passing(message, RETRIES),
        }
    }

    fn form(&self) -> MutexGuard<'_, Form> {
        self.form.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A proxy's login is left out.
    fn address(&self) -> String {
        let host = self.endpoint.host();
        match self.agent.config().proxy() {
            Some(proxy) => format!("{host} through the proxy {}:{}", proxy.host(), proxy.port()),
            None => host,
        }
    }

    fn problem(&self, what: &str) -> Problem {
        Problem::new(format!("the service at {} {what}", self.address()))
    }

    fn check_address(&self) -> String {
        format!("check {}", self.endpoint.address_setting)
    }
}

/// Returns what arrived, and the error that ended it early, if any did.
fn read(body: Body, most_bytes: u64) -> (String, Option<Error>) {
    let mut bytes = Vec::new();
    let mut reader = body.into_with_config().limit(most_bytes).reader();
    let error = reader.read_to_end(&mut bytes).err().map(Error::from);
    (String::from_utf8_lossy(&bytes).into_owned(), error)
}
