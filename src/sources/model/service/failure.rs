//! A service's error, read loosely: no two agree on its shape.

use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use regex::Regex;
use serde_json::Value;
use ureq::http::HeaderMap;

use crate::sources::model::exchange::shorten;

pub struct Failure {
    pub status: u16,
    /// The service's own words.
    pub message: String,
    /// The whole body in lower case, which holds the error's type and code wherever they are.
    body: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Key,
    Quota,
    UnknownModel,
    Redirect,
    TooLong,
    /// The server wants `max_completion_tokens`.
    CapField,
    /// The service's filter objects to this prompt.
    Filtered,
    Loading,
    Busy,
    BadRequest,
}

impl Failure {
    /// Gateways report errors under status 200, with the real one as the error's code.
    pub fn read(status: u16, body: &str) -> Self {
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        let json = json.get(0).unwrap_or(&json);
        let error = &json["error"];
        let places = [&error["message"], error, &json["message"], &json["detail"]];
        let message = places.into_iter().find_map(Value::as_str).unwrap_or(body);
        let code = error["code"].as_u64().and_then(|code| code.try_into().ok());
        Self {
            status: match status {
                200..300 => code.filter(|code| (400..600).contains(code)).unwrap_or(502),
                _ => status,
            },
            message: shorten(message.trim(), 600),
            body: body.to_lowercase(),
        }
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
        ];
        const FILTERED: &[&str] = &["content_filter", "content_policy", "invalid_prompt"];
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| self.body.contains(phrase));
        match self.status {
            300..400 => Cause::Redirect,
            401 | 403 => Cause::Key,
            402 => Cause::Quota,
            404 => Cause::UnknownModel,
            413 => Cause::TooLong,
            _ if says(QUOTA) => Cause::Quota,
            _ if says(&["invalid_api_key"]) => Cause::Key,
            _ if says(&["model_not_found"]) => Cause::UnknownModel,
            _ if says(TOO_LONG) => Cause::TooLong,
            400 if says(&["max_completion_tokens"]) && says(&["max_tokens"]) => Cause::CapField,
            400 if says(FILTERED) => Cause::Filtered,
            503 if says(&["loading"]) => Cause::Loading,
            408 | 409 | 429 | 500.. => Cause::Busy,
            _ => Cause::BadRequest,
        }
    }

    /// The size of the model's context, where the error tells it.
    pub fn window(&self) -> Option<usize> {
        static WINDOW: LazyLock<Regex> = LazyLock::new(|| {
            let pattern =
                r#"(?:"n_ctx": ?|length (?:is|of) |window of |context size \(| > )([0-9]+)"#;
            Regex::new(pattern).expect("the pattern is valid")
        });
        WINDOW.captures(&self.body)?[1].parse().ok()
    }
}

/// `retry-after-ms`, else `retry-after` as seconds or a date.
pub fn requested_wait(headers: &HeaderMap, now: SystemTime) -> Option<Duration> {
    let header = |name| Some(headers.get(name)?.to_str().ok()?.trim());
    let seconds = |name| Duration::try_from_secs_f64(header(name)?.parse().ok()?).ok();
    let until_date = || {
        let date = httpdate::parse_http_date(header("retry-after")?).ok()?;
        Some(date.duration_since(now).unwrap_or_default())
    };
    (seconds("retry-after-ms").map(|wait| wait / 1000))
        .or_else(|| seconds("retry-after"))
        .or_else(until_date)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wait_is_read_in_every_spelling() {
        let now = httpdate::parse_http_date("Mon, 01 Jan 2024 00:00:00 GMT").unwrap();
        let check = |headers: &[(&str, &str)], milliseconds: Option<u64>| {
            let parse =
                |(name, value): &(&str, &str)| (name.parse().unwrap(), value.parse().unwrap());
            let wait = requested_wait(&headers.iter().map(parse).collect(), now);
            assert_eq!(wait, milliseconds.map(Duration::from_millis), "{headers:?}");
        };
        check(&[("retry-after", "2")], Some(2000));
        check(&[("retry-after", "0.25")], Some(250));
        check(&[("retry-after", "9"), ("retry-after-ms", "40")], Some(40));
        check(
            &[("retry-after", "Mon, 01 Jan 2024 00:00:07 GMT")],
            Some(7000),
        );
        check(&[("retry-after", "Sun, 31 Dec 2023 00:00:00 GMT")], Some(0));
        for junk in ["-1", "NaN", "inf", "soon"] {
            check(&[("retry-after", junk)], None);
        }
    }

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
            let failure = Failure::read(400, body);
            assert_eq!(
                (failure.cause(), failure.window()),
                (Cause::TooLong, window),
                "{body}"
            );
        }
    }
}
