//! A service's error, read loosely: no two agree on its shape.

use std::fmt;
use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;
use serde_json::Value;

use super::protocol::Objection;
use super::wait;
use crate::sources::model::exchange::shorten;

pub struct Failure {
    /// An error under status 200 has none, unless its code is one.
    pub status: Option<u16>,
    /// The service's own words.
    pub message: String,
    pub wait: Option<Duration>,
    /// How many tokens the model wrote before the error.
    pub written: u64,
    /// The whole error in lower case, which holds the error's type and code wherever they are.
    pub body: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Key,
    /// A local Ollama needs an account for a cloud model.
    SignIn,
    Quota,
    UnknownModel,
    Redirect,
    TooLong,
    /// The model writes at most so many tokens.
    ReplyLimit(usize),
    /// The service's filter objects to this prompt.
    Filtered,
    Loading,
    Busy,
    BadRequest,
}

impl Failure {
    /// `body` is JSON, and `wait` is what the headers ask for.
    pub fn read(status: Option<u16>, body: &str, wait: Option<Duration>) -> Self {
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        let mut error = json.get(0).unwrap_or(&json);
        while error["error"].is_object() {
            error = &error["error"];
        }
        let places = [&error["message"], &error["error"], &error["detail"], error];
        let message = places.into_iter().find_map(Value::as_str).unwrap_or(body);
        let code = error["code"].to_string().trim_matches('"').parse().ok();
        let body = body.to_lowercase();
        Self {
            status: status.or(code.filter(|code| (400..600).contains(code))),
            message: shorten(message.trim(), 600),
            wait: wait.or_else(|| wait::in_text(&body)),
            written: 0,
            body,
        }
    }

    /// Lists the changes of form after which the request may succeed, the likeliest first.
    pub fn objections(&self) -> impl Iterator<Item = Objection> {
        const NOT_FOR_CHAT: &[&str] = &[
            "v1/responses",
            "responses api",
            "not a chat model",
            "unsupported_api_for_model",
            "chatcompletion operation does not work",
        ];
        let is_about_form = matches!(self.cause(), Cause::BadRequest | Cause::UnknownModel);
        let names = |name| {
            let mut words = self.body.split(|c: char| !c.is_alphabetic() && c != '_');
            words.any(|word| word == name)
        };
        let objections = [
            (Objection::ChatApi, self.says(NOT_FOR_CHAT)),
            (
                Objection::OldCapField,
                names("max_completion_tokens") && names("max_tokens"),
            ),
            (
                Objection::StreamOptions,
                names("stream_options") || names("include_usage"),
            ),
            (Objection::Streaming, names("stream") || names("streaming")),
        ];
        (objections.into_iter())
            .filter_map(move |(it, holds)| (holds && is_about_form).then_some(it))
    }

    pub fn cause(&self) -> Cause {
        const QUOTA: &[&str] = &["insufficient_quota", "credit balance", "billing_error"];
        const TOO_LONG: &[&str] = &[
            "context_length_exceeded",
            "exceed_context_size",
            "maximum context length",
            "maximum model length",
            "exceeds the context",
            "exceed context",
            "available context size",
            "prompt is too long",
            "request too large",
            "greater than max_model_len",
        ];
        const FILTERED: &[&str] = &["content_filter", "content_policy", "invalid_prompt"];
        const FLAGGED: &[&str] = &["flagged", "moderation", "guardrail", "request blocked"];
        match self.status {
            Some(300..400) => Cause::Redirect,
            Some(401) if self.says(&["signin_url"]) => Cause::SignIn,
            Some(403) if self.says(FLAGGED) || self.says(FILTERED) => Cause::Filtered,
            Some(401 | 403) => Cause::Key,
            // OpenRouter limits what the requests under way may cost together.
            Some(402) if self.wait.is_some() => Cause::Busy,
            Some(402) => Cause::Quota,
            Some(404) => Cause::UnknownModel,
            Some(413) => Cause::TooLong,
            _ if self.says(QUOTA) => Cause::Quota,
            _ if self.says(&["invalid_api_key"]) => Cause::Key,
            _ if self.says(&["model_not_found"]) => Cause::UnknownModel,
            _ if self.says(TOO_LONG) => Cause::TooLong,
            None | Some(400) if self.says(FILTERED) => Cause::Filtered,
            Some(503) if self.says(&["loading"]) => Cause::Loading,
            None | Some(408 | 409 | 429 | 500..) => Cause::Busy,
            _ => (self.reply_limit()).map_or(Cause::BadRequest, Cause::ReplyLimit),
        }
    }

    /// The size of the model's context, where the error tells it.
    pub fn window(&self) -> Option<usize> {
        static WINDOW: LazyLock<Regex> = LazyLock::new(|| {
            let pattern = r#"(?:"n_ctx": ?|length (?:is|of) |window of |context size \(| > |max_model_len=[a-z_=]*)([0-9]+)"#;
            Regex::new(pattern).expect("the pattern is valid")
        });
        WINDOW.captures(&self.body)?[1].parse().ok()
    }

    fn reply_limit(&self) -> Option<usize> {
        static LIMIT: LazyLock<Regex> = LazyLock::new(|| {
            let pattern = r"max_[a-z_]*tokens.*?(?:at most | > |or equal to `?|is \[1, )([0-9]+)";
            Regex::new(pattern).expect("the pattern is valid")
        });
        LIMIT.captures(&self.body)?[1].parse().ok()
    }

    fn says(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.body.contains(phrase))
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(status) = self.status {
            write!(f, "status {status}: ")?;
        }
        f.write_str(&self.message)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_window_is_read_from_each_services_words() {
        for (body, window) in [
            (
                r#"{"error":{"code":400,"type":"exceed_context_size_error","n_prompt_tokens":5000,"n_ctx":4096}}"#,
                Some(4096),
            ),
            (
                r#"{"message":"This model's maximum context length is 8192 tokens. You requested 9000."}"#,
                Some(8192),
            ),
            (
                r#"{"error":{"message":"prompt is too long: 210000 tokens > 200000 maximum"}}"#,
                Some(200_000),
            ),
            (
                r#"{"error":"the input length exceeds the context length"}"#,
                None,
            ),
        ] {
            let failure = Failure::read(Some(400), body, None);
            assert_eq!(
                (failure.cause(), failure.window()),
                (Cause::TooLong, window),
                "{body}"
            );
        }
    }
}
