//! What goes out with one request and what comes back, whoever answers it.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::domain::Problem;

/// The most bytes that we read in answer to one request, unless a stream needs more.
pub const MOST_BYTES: u64 = 4 << 20;

/// Its parts go from the most stable to the least, so that a service can cache a prefix.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Prompt {
    /// The system message, which is the same for every item.
    pub rules: String,
    /// What all requests about one item share.
    pub context: String,
    pub task: String,
    /// Whether anything was left out to make it fit.
    pub is_shrunk: bool,
}

/// A prompt that can leave parts out for a model with a small context.
pub trait Fit: Sync {
    /// Returns the fullest prompt of at most `limit` tokens, else the smallest that there is.
    fn fit(&self, limit: usize) -> Result<Prompt, Problem>;
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reply {
    pub text: String,
    pub ending: Ending,
    /// The service's own count.
    pub usage: Option<Usage>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ending {
    Finished,
    CutOff,
    Refused,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    pub input: u64,
    pub output: u64,
}

/// Why a request has no reply, by what to do about it.
#[derive(Clone, Debug)]
pub enum Fault {
    /// Every other request would fail in the same way.
    Fatal(Problem),
    /// The same request may succeed later.
    Passing {
        message: String,
        retries: u32,
        /// How long the service asked us to wait.
        wait: Option<Duration>,
    },
    /// A smaller prompt may succeed.
    TooLong {
        /// The size of the model's context in tokens, where the service tells it.
        window: Option<usize>,
    },
    /// The model writes at most so many tokens, and more were asked for.
    ReplyLimit(usize),
    /// This request is lost, and others may succeed.
    Failed(String),
}

impl Prompt {
    /// The user's message, where the rules are the system's.
    pub fn question(&self) -> String {
        format!("{}\n\n{}", self.context, self.task)
    }

    pub fn tokens(&self) -> usize {
        estimate_tokens(&self.to_string())
    }
}

impl fmt::Display for Prompt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}\n\n{}", self.rules, self.question())
    }
}

impl Reply {
    pub fn new(text: impl Into<String>, ending: Ending) -> Self {
        Self {
            text: text.into(),
            ending,
            usage: None,
        }
    }
}

impl Usage {
    pub fn total(self) -> u64 {
        self.input.saturating_add(self.output)
    }
}

/// Code takes three to four bytes a token with most tokenisers. Erring high keeps prompts within
/// their limit.
pub fn estimate_tokens(text: &str) -> usize {
    text.len().div_ceil(3)
}

/// At most `most` bytes of `text`, with a mark where the rest was.
pub fn shorten(text: &str, most: usize) -> String {
    let kept = &text[..text.floor_char_boundary(most)];
    kept.to_owned() + if kept == text { "" } else { " […]" }
}
