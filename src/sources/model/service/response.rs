//! Reads a response of status 200, streamed or not. A plain body is read as a stream of one event.

use std::collections::BTreeMap;

use serde_json::{Deserializer, Value, json};

use super::protocol::Api;
use crate::sources::model::exchange::{Ending, Usage, estimate_tokens};

/// What the events add up to. Reasoning in fields of its own is counted, and not kept.
#[derive(Default)]
pub struct Response {
    pub text: String,
    reasoning: String,
    is_refusal: bool,
    /// Why the model stopped, in lower case.
    reason: Option<String>,
    is_complete: bool,
    error: Option<Value>,
    /// Counts are cumulative, and no event need hold them all.
    counts: BTreeMap<String, u64>,
}

impl Response {
    pub fn read(api: Api, body: &str) -> Self {
        let (events, is_closed) = events(body);
        let mut response = Self::default();
        for event in Deserializer::from_str(&events).into_iter::<Value>() {
            // A part of the text may be lost with an event that does not parse.
            let Ok(event) = event else {
                return response;
            };
            let event = event.get(0).unwrap_or(&event);
            match api {
                Api::Chat => response.add_chat(event),
                Api::Responses => response.add_responses(event),
                Api::Messages => response.add_messages(event),
                Api::Ollama => response.add_ollama(event),
            }
            response.add_error(&event["error"]);
            if event["type"] == "error" || event["object"] == "error" {
                response.add_error(event);
            }
        }
        response.is_complete |= is_closed && !response.text.is_empty();
        response
    }

    /// Returns how the model ended its reply, or the error that makes the text no reply.
    pub fn ending(&self) -> Result<Ending, Value> {
        const CUT_OFF: [&str; 5] = [
            "length",
            "max_tokens",
            "max_output",
            "context_window",
            "pause",
        ];
        const REFUSED: [&str; 5] = ["refusal", "filter", "recitation", "safety", "prohibited"];
        const BROKEN: [&str; 5] = ["error", "abort", "failed", "cancelled", "insufficient"];
        const CHOSEN: [&str; 4] = ["stop", "end_turn", "tool", "completed"];
        let reason = self.reason.as_deref().unwrap_or("none");
        let is = |words: &[&str]| words.iter().any(|word| reason.contains(word));
        if let Some(error) = &self.error {
            Err(error.clone())
        } else if !self.is_complete {
            Err("the reply broke off".into())
        } else if self.is_refusal || is(&REFUSED) {
            Ok(Ending::Refused)
        } else if is(&CUT_OFF) {
            Ok(Ending::CutOff)
        } else if is(&BROKEN) || (self.text.is_empty() && !is(&CHOSEN)) {
            Err(format!("the reply ended with the reason `{reason}`").into())
        } else {
            Ok(Ending::Finished)
        }
    }

    /// The service's own count. Some servers fill in zeros, which would never exhaust a budget.
    pub fn usage(&self) -> Option<Usage> {
        let sum = |names: &[&str]| {
            let counts = names.iter().filter_map(|name| self.counts.get(*name));
            counts.copied().reduce(u64::saturating_add)
        };
        let largest = |names: [&str; 3]| names.iter().filter_map(|name| sum(&[name])).max();
        let cached = sum(&["cache_creation_input_tokens", "cache_read_input_tokens"]);
        let fresh = largest(["prompt_tokens", "input_tokens", "prompt_eval_count"]);
        // Gemini counts thinking only in the total.
        let rest = (sum(&["total_tokens"]).zip(fresh)).map(|(all, it)| all.saturating_sub(it));
        // Gateways to Anthropic repeat its cached tokens beside `prompt_tokens`, which has them.
        let cached = cached.filter(|_| !self.counts.contains_key("prompt_tokens"));
        let usage = Usage {
            input: fresh.unwrap_or(0).saturating_add(cached.unwrap_or(0)),
            output: largest(["completion_tokens", "output_tokens", "eval_count"]).max(rest)?,
        };
        (usage.total() > 0 && self.is_complete).then_some(usage)
    }

    /// Estimates the tokens that the model wrote.
    pub fn written(&self) -> u64 {
        (estimate_tokens(&self.text) + estimate_tokens(&self.reasoning)) as u64
    }

    fn add_chat(&mut self, event: &Value) {
        let choice = &event["choices"][0];
        let whole = choice["message"].is_object() && choice["delta"].is_null();
        let message = &choice[if whole { "message" } else { "delta" }];
        self.add_content(&message["content"]);
        self.add_refusal(&message["refusal"]);
        self.add_reasoning(&[&message["reasoning_content"], &message["reasoning"]]);
        self.add_reason(&choice["finish_reason"]);
        self.add_error(&choice["error"]);
        self.add_counts(&event["usage"]);
        self.is_complete |= whole;
    }

    fn add_responses(&mut self, event: &Value) {
        match event["type"].as_str() {
            Some("response.output_text.delta") => self.add_content(&event["delta"]),
            Some("response.refusal.delta") => self.add_refusal(&event["delta"]),
            _ => {}
        }
        let whole = event.get("response").unwrap_or(event);
        if let Some("completed" | "incomplete" | "failed" | "cancelled") = whole["status"].as_str()
        {
            let items = whole["output"].as_array().into_iter().flatten();
            if self.text.is_empty() {
                items.for_each(|item| self.add_content(&item["content"]));
            }
            self.add_reason(&whole["status"]);
            self.add_reason(&whole["incomplete_details"]["reason"]);
            self.add_counts(&whole["usage"]);
        }
        self.add_error(&whole["error"]);
    }

    fn add_messages(&mut self, event: &Value) {
        let (message, delta) = (event.get("message").unwrap_or(event), &event["delta"]);
        for content in [
            &message["content"],
            &event["content_block"]["text"],
            &delta["text"],
        ] {
            self.add_content(content);
        }
        self.add_reasoning(&[&delta["thinking"]]);
        self.add_reason(&message["stop_reason"]);
        self.add_reason(&delta["stop_reason"]);
        self.add_counts(&message["usage"]);
        self.is_complete |= event["content"].is_array();
    }

    fn add_ollama(&mut self, event: &Value) {
        self.add_content(&event["message"]["content"]);
        self.add_reasoning(&[&event["message"]["thinking"]]);
        self.add_reason(&event["done_reason"]);
        self.add_counts(event);
        self.is_complete |= event["message"].is_object() && event["done"] != false;
    }

    /// Content is a string, null, or a list of blocks of which only some are text.
    fn add_content(&mut self, content: &Value) {
        self.text.extend(content.as_str());
        for block in content.as_array().into_iter().flatten() {
            if block["type"] == "text" || block["type"] == "output_text" {
                self.text.extend(block["text"].as_str());
            }
            self.add_refusal(&block["refusal"]);
        }
    }

    fn add_refusal(&mut self, refusal: &Value) {
        self.is_refusal |= refusal.as_str().is_some_and(|it| !it.is_empty());
        self.text.extend(refusal.as_str());
    }

    fn add_reasoning(&mut self, places: &[&Value]) {
        (self.reasoning).extend(places.iter().find_map(|it| it.as_str()));
    }

    fn add_reason(&mut self, reason: &Value) {
        if let Some(reason) = reason.as_str().filter(|it| !it.is_empty()) {
            self.reason = Some(reason.to_lowercase());
            self.is_complete = true;
        }
    }

    fn add_error(&mut self, error: &Value) {
        let is_blank = error.is_null() || *error == false || *error == "" || *error == json!({});
        if self.error.is_none() && !is_blank {
            self.error = Some(error.clone());
        }
    }

    fn add_counts(&mut self, counts: &Value) {
        for (name, count) in counts.as_object().into_iter().flatten() {
            if let Some(count) = count.as_u64() {
                let highest = self.counts.entry(name.clone()).or_default();
                *highest = count.max(*highest);
            }
        }
    }
}

/// Returns a body's JSON values in a row, and whether `[DONE]` closed them. The body itself says
/// whether it holds server-sent events, since servers mislabel it.
fn events(body: &str) -> (String, bool) {
    let body = body.trim_start_matches('\u{feff}').trim_start();
    if body.starts_with(['{', '[']) {
        return (body.to_owned(), false);
    }
    let (mut events, mut name) = (String::new(), "");
    for line in body.lines() {
        let (field, value) = line.split_once(':').unwrap_or((line, ""));
        match (field, value.trim()) {
            ("data", "[DONE]") => return (events, true),
            ("event", value) => name = value,
            _ if line.is_empty() => name = "",
            ("data" | "error", value) if field == "error" || name == "error" => {
                let error = serde_json::from_str(value).unwrap_or_else(|_| Value::from(value));
                events += &json!({"error": error}).to_string();
            }
            ("data", value) => events.extend([value, "\n"]),
            _ => {}
        }
    }
    (events, false)
}
