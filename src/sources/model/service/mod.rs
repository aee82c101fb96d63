//! A model behind an HTTP service.

mod endpoint;
mod failure;
mod protocol;

pub use endpoint::Endpoint;
pub use protocol::{Protocol, Sampling};

use std::io::ErrorKind;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, SystemTime};

use serde_json::Value;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Error, Proxy, Timeout};

use super::environment::Environment;
use super::exchange::{Ending, Fault, MOST_BYTES, Prompt, Reply};
use crate::domain::Problem;
use failure::{Cause, Failure};

const RETRIES: u32 = 4;
/// A local server can take minutes to load its model.
const RETRIES_WHILE_LOADING: u32 = 10;
const LONGEST_WAIT: Duration = Duration::from_secs(120);

pub struct Service {
    pub endpoint: Endpoint,
    environment: Environment,
    agent: Agent,
    /// Once it has, a refused connection is a restart and not a wrong address.
    has_responded: AtomicBool,
    /// Whether a compatible server turned out to want OpenAI's newer field.
    wants_new_cap: AtomicBool,
}

impl Service {
    pub fn new(endpoint: Endpoint, environment: Environment, timeout: Duration) -> Self {
        #[allow(
            deprecated,
            reason = "the other provider makes installing the tool far slower"
        )]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(provider)
            .build();
        let config = Agent::config_builder()
            .tls_config(tls)
            .http_status_as_error(false)
            // A redirect would take the key and the source code to a host that nobody named.
            .max_redirects(0)
            .proxy(Proxy::try_from_env().filter(|_| !endpoint.is_loopback()))
            // Connections would idle through a round's builds, and be dead by the next.
            .max_idle_connections(0)
            .timeout_connect(Some(Duration::from_secs(20)))
            .timeout_global(Some(timeout))
            .user_agent(concat!("cargo-diversify/", env!("CARGO_PKG_VERSION")))
            .build();
        Self {
            endpoint,
            environment,
            agent: config.new_agent(),
            has_responded: AtomicBool::new(false),
            wants_new_cap: AtomicBool::new(false),
        }
    }

    /// Sends one request, and never a second.
    pub fn send(&self, prompt: &Prompt, sampling: Sampling) -> Result<Reply, Fault> {
        let mut protocol = self.endpoint.protocol;
        if self.wants_new_cap.load(Relaxed) {
            protocol = Protocol::OpenAi;
        }
        let mut request = self.agent.post(&self.endpoint.url);
        for (name, value) in protocol.headers(self.endpoint.key.as_deref()) {
            request = request.header(name, value);
        }
        let body = protocol.request(&self.endpoint.model, prompt, sampling);
        let mut response = request
            .send(body.to_string())
            .map_err(|error| self.broken(&error))?;
        self.has_responded.store(true, Relaxed);
        let bytes = (response.body_mut().with_config().limit(MOST_BYTES))
            .read_to_vec()
            .map_err(|error| self.broken(&error))?;
        // JSON can spell a key in many ways, so it is given one spelling first.
        let text = match serde_json::from_slice::<Value>(&bytes) {
            Ok(json) => json.to_string(),
            Err(_) => String::from_utf8_lossy(&bytes).into_owned(),
        };
        let text = self.environment.redact(&text);

        if response.status().is_success() {
            let json: Value = serde_json::from_str(&text).unwrap_or_default();
            if let Some(reply) = protocol.reply(&json) {
                return Ok(reply);
            }
            if text.trim_start().starts_with('<') {
                let problem = self.problem("sent a web page in place of a reply");
                return Err(Fault::Fatal(problem.help(self.check_address())));
            }
        }
        let failure = Failure::read(response.status().as_u16(), &text);
        let wait = failure::requested_wait(response.headers(), SystemTime::now());
        self.failed(protocol, &failure, wait)
    }

    fn failed(
        &self,
        protocol: Protocol,
        failure: &Failure,
        wait: Option<Duration>,
    ) -> Result<Reply, Fault> {
        let message = format!("status {}: {}", failure.status, failure.message);
        let fatal =
            |what: &str, help: &str| Fault::Fatal(self.problem(what).note(&message).help(help));
        let passing = |retries, wait| Fault::Passing {
            message: message.clone(),
            retries,
            wait,
        };
        Err(match failure.cause() {
            Cause::Filtered => return Ok(Reply::new(&failure.message, Ending::Refused)),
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
            Cause::TooLong => Fault::TooLong {
                window: failure.window(),
            },
            Cause::CapField if protocol == Protocol::Compatible => {
                self.wants_new_cap.store(true, Relaxed);
                passing(RETRIES, Some(Duration::ZERO))
            }
            Cause::CapField | Cause::BadRequest => fatal(
                "rejected the request",
                "check the model's name, `--temperature` and `--max-reply-tokens`",
            ),
            Cause::Loading | Cause::Busy if wait > Some(LONGEST_WAIT) => fatal(
                &format!("asks us to wait {} s", wait.unwrap_or_default().as_secs()),
                "run again later",
            ),
            Cause::Loading => passing(RETRIES_WHILE_LOADING, wait),
            Cause::Busy => passing(RETRIES, wait),
        })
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
            Error::BodyExceedsLimit(_) => {
                Fault::Failed(format!("the reply is larger than {} MiB", MOST_BYTES >> 20))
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

    fn problem(&self, what: &str) -> Problem {
        Problem::new(format!("the service at {} {what}", self.endpoint.host()))
    }

    fn check_address(&self) -> String {
        format!("check {}", self.endpoint.address_setting)
    }
}
