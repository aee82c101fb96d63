//! The flags and keys that concern models.

use std::num::{NonZeroU32, NonZeroU64, NonZeroUsize};
use std::time::Duration;

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

use crate::domain::{Exit, Problem};

/// The options that concern models. Each is also a key of `[package.metadata.diversify]`, except
/// those that serde skips. Unset is `None`, `false` or empty, so that flags can be laid over keys.
#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize)]
#[command(next_help_heading = "Models")]
#[serde(default, rename_all = "kebab-case")]
pub struct ModelOptions {
    /// Ask this model: `openai:NAME`, `anthropic:NAME`, `ollama:NAME`, or a bare name with
    /// --base-url (repeatable)
    #[arg(long, value_name = "SPEC")]
    pub model: Vec<String>,

    /// The OpenAI-compatible server of models with a bare name, such as
    /// `http://localhost:8080/v1`
    #[arg(long, value_name = "URL", env = "CARGO_DIVERSIFY_BASE_URL")]
    #[arg(hide_env_values = true)]
    #[serde(skip)]
    pub base_url: Option<String>,

    /// Use a shell command as a model: prompt on its stdin, reply on its stdout (repeatable)
    #[arg(long, value_name = "CMD", env = "CARGO_DIVERSIFY_COMMAND")]
    #[arg(hide_env_values = true)]
    #[serde(skip)]
    pub command: Vec<String>,

    /// Have this model rule on disputes and prove them, and write no candidates [default: another
    /// model than the author]
    #[arg(long, value_name = "SPEC")]
    pub arbiter: Option<String>,

    /// Use a shell command as the arbiter
    #[arg(long, value_name = "CMD", conflicts_with = "arbiter")]
    #[serde(skip)]
    pub arbiter_command: Option<String>,

    /// Hide each item's own body from the model
    #[arg(long)]
    pub blind: bool,

    /// Ask for no drivers, the model-written tests that reach what yours do not
    #[arg(long)]
    pub no_drivers: bool,

    /// How often a model may try each item in each variant [default: 4]
    #[arg(long, value_name = "N")]
    pub attempts: Option<NonZeroUsize>,

    /// How many requests may be under way at once [default: 4, and 1 for Ollama]
    #[arg(long, value_name = "N")]
    pub concurrency: Option<NonZeroUsize>,

    /// Send at most this many requests in this run
    #[arg(long, value_name = "N")]
    pub max_requests: Option<u64>,

    /// Send no more requests once this many tokens, in and out, are spent. A manifest can only lower
    /// it [default: CARGO_DIVERSIFY_MAX_TOKENS, else 10000000]
    #[arg(long, value_name = "N")]
    pub max_tokens: Option<u64>,

    /// Leave context out of a prompt until it has at most this many tokens [default: 12000]
    #[arg(long, value_name = "N")]
    pub max_prompt_tokens: Option<NonZeroU32>,

    /// The most tokens in one reply, reasoning included [default: by provider]
    #[arg(long, value_name = "N")]
    pub max_reply_tokens: Option<NonZeroU32>,

    /// The sampling temperature [default: the service's own]
    #[arg(long, value_name = "X")]
    pub temperature: Option<f64>,

    /// How long one request or command may take [default: 600]
    #[arg(long, value_name = "SECONDS")]
    pub request_timeout: Option<NonZeroU64>,

    /// A folder of prompt templates that replace the built-in ones
    #[arg(long, value_name = "DIR")]
    pub prompts: Option<Utf8PathBuf>,

    /// Whether the user typed `prompts`, which may then lie outside the workspace.
    #[arg(skip)]
    #[serde(skip)]
    pub(super) prompts_typed: bool,

    /// Whether the user typed `max-tokens`, which may then exceed the default.
    #[arg(skip)]
    #[serde(skip)]
    pub(super) max_tokens_typed: bool,
}

impl ModelOptions {
    /// Restores what only flags and the environment may set, after flags were laid over keys.
    pub fn keep_flag_only(&mut self, flags: &Self) {
        self.base_url.clone_from(&flags.base_url);
        self.command.clone_from(&flags.command);
        self.arbiter_command.clone_from(&flags.arbiter_command);
        self.prompts_typed = flags.prompts.is_some();
        self.max_tokens_typed = flags.max_tokens.is_some();
    }

    pub(super) fn check(&self) -> Result<(), Problem> {
        if !(0.0..=2.0).contains(&self.temperature.unwrap_or_default()) {
            let problem = Problem::new("`--temperature` is out of range").exit(Exit::Usage);
            return Err(problem.help("give a number from 0 to 2"));
        }
        Ok(())
    }

    pub(super) fn prompt_tokens(&self) -> usize {
        self.max_prompt_tokens
            .map_or(12_000, |it| it.get() as usize)
    }

    pub(super) fn timeout(&self) -> Duration {
        // Far longer waits overflow an `Instant`.
        const WEEK: u64 = 7 * 24 * 60 * 60;
        Duration::from_secs(self.request_timeout.map_or(600, NonZeroU64::get).min(WEEK))
    }
}
