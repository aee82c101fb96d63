//! The JSON that each kind of service takes and returns.

use serde_json::{Value, json};

use crate::sources::model::exchange::{Ending, Prompt, Reply, Usage};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protocol {
    OpenAi,
    /// OpenAI's, as other servers speak it: with the older name for the cap on a reply.
    Compatible,
    Anthropic,
    /// The native one, since `/v1` cannot set the context's size and cuts prompts in silence.
    Ollama,
}

/// What a request asks for beside its prompt.
#[derive(Clone, Copy, Debug)]
pub struct Sampling {
    pub reply_tokens: usize,
    /// The room that prompt and reply need together. It seldom changes, as Ollama loads the model
    /// again when it does.
    pub window: usize,
    pub temperature: Option<f64>,
}

impl Protocol {
    /// The limit leaves room to reason first. Anthropic wants streaming not far above its figure.
    pub fn default_reply_tokens(self) -> usize {
        match self {
            Self::OpenAi | Self::Anthropic => 16_000,
            Self::Compatible => 8192,
            Self::Ollama => 4096,
        }
    }

    pub fn may_cut_prompt(self) -> bool {
        matches!(self, Self::Compatible | Self::Ollama)
    }

    pub fn headers(self, key: Option<&str>) -> Vec<(&'static str, String)> {
        let mut headers = vec![("content-type", "application/json".to_owned())];
        if self == Self::Anthropic {
            headers.push(("anthropic-version", "2023-06-01".to_owned()));
            headers.extend(key.map(|key| ("x-api-key", key.to_owned())));
        } else {
            headers.extend(key.map(|key| ("authorization", format!("Bearer {key}"))));
        }
        headers
    }

    pub fn request(self, model: &str, prompt: &Prompt, sampling: Sampling) -> Value {
        let messages = json!([
            {"role": "system", "content": prompt.rules},
            {"role": "user", "content": prompt.question()},
        ]);
        let cap = sampling.reply_tokens;
        let mut body = match self {
            Self::OpenAi => json!({"messages": messages, "max_completion_tokens": cap}),
            Self::Compatible => json!({"messages": messages, "max_tokens": cap}),
            Self::Anthropic => json!({
                "system": [cached(&prompt.rules)],
                "messages": [{
                    "role": "user",
                    "content": [cached(&prompt.context), {"type": "text", "text": prompt.task}],
                }],
                "max_tokens": cap,
            }),
            Self::Ollama => json!({
                "messages": messages,
                "stream": false,
                "truncate": false,
                "shift": false,
                "options": {"num_ctx": sampling.window, "num_predict": cap},
            }),
        };
        body["model"] = model.into();
        if let Some(temperature) = sampling.temperature {
            let settings = match self {
                Self::Ollama => &mut body["options"],
                _ => &mut body,
            };
            settings["temperature"] = temperature.into();
        }
        body
    }

    /// Returns `None` when `body` is no reply of this protocol. Reasoning in fields of its own is ignored.
    pub fn reply(self, body: &Value) -> Option<Reply> {
        let counts = &body["usage"];
        let (content, reason, usage) = match self {
            Self::OpenAi | Self::Compatible => {
                let choice = body["choices"].get(0)?;
                let usage = usage(counts, &["prompt_tokens"], "completion_tokens");
                match choice["message"]["refusal"].as_str() {
                    None | Some("") => (
                        &choice["message"]["content"],
                        choice["finish_reason"].as_str(),
                        usage,
                    ),
                    Some(_) => (&choice["message"]["refusal"], Some("refusal"), usage),
                }
            }
            Self::Anthropic => {
                let inputs = [
                    "input_tokens",
                    "cache_creation_input_tokens",
                    "cache_read_input_tokens",
                ];
                let usage = usage(counts, &inputs, "output_tokens");
                (body.get("content")?, body["stop_reason"].as_str(), usage)
            }
            Self::Ollama => (
                &body.get("message")?["content"],
                body["done_reason"].as_str(),
                usage(body, &["prompt_eval_count"], "eval_count"),
            ),
        };
        let ending = match reason {
            Some("length" | "max_tokens" | "model_context_window_exceeded" | "pause_turn") => {
                Ending::CutOff
            }
            Some("refusal" | "content_filter") => Ending::Refused,
            _ => Ending::Finished,
        };
        Some(Reply {
            text: text(content),
            ending,
            usage,
        })
    }
}

/// A block that ends a prefix which the service should keep for the next request.
fn cached(text: &str) -> Value {
    json!({"type": "text", "text": text, "cache_control": {"type": "ephemeral"}})
}

/// Content is a string, null, or a list of blocks of which only some are text.
fn text(content: &Value) -> String {
    match content {
        Value::String(text) => text.clone(),
        Value::Array(blocks) => blocks
            .iter()
            .filter(|block| block["type"] == "text")
            .filter_map(|block| block["text"].as_str())
            .collect(),
        _ => String::new(),
    }
}

fn usage(counts: &Value, inputs: &[&str], output: &str) -> Option<Usage> {
    let inputs = inputs.iter().filter_map(|name| counts[name].as_u64());
    let usage = Usage {
        input: inputs.fold(0, u64::saturating_add),
        output: counts[output].as_u64()?,
    };
    // Some servers fill in zeros, which would never exhaust a budget.
    (usage.total() > 0).then_some(usage)
}
