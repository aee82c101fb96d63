//! The request that each kind of service takes.

use serde_json::{Value, json};

use crate::sources::model::exchange::Prompt;

/// The names of its variants are part of the keys of stored replies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protocol {
    OpenAi,
    /// OpenAI's, as other servers speak it: with the older name for the cap on a reply.
    Compatible,
    Anthropic,
    /// The native one, since `/v1` cannot set the context's size and cuts prompts in silence.
    Ollama,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Api {
    Chat,
    Responses,
    Messages,
    Ollama,
}

/// The form of a request. It starts as the protocol's usual one, and follows the server's errors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Form {
    pub api: Api,
    cap_field: CapField,
    streaming: Streaming,
}

/// What a server finds wrong with a request's form.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Objection {
    ChatApi,
    OldCapField,
    StreamOptions,
    Streaming,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum CapField {
    Old,
    New,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Streaming {
    WithOptions,
    Plain,
    Off,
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
    /// The limit leaves room to reason first.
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

    pub fn usual_form(self) -> Form {
        let (api, cap_field) = match self {
            Self::OpenAi => (Api::Chat, CapField::New),
            Self::Compatible => (Api::Chat, CapField::Old),
            Self::Anthropic => (Api::Messages, CapField::Old),
            Self::Ollama => (Api::Ollama, CapField::Old),
        };
        Form {
            api,
            cap_field,
            streaming: Streaming::WithOptions,
        }
    }
}

impl Form {
    /// No change is ever undone, so a server can make us try only a few forms.
    pub fn without(mut self, objection: Objection) -> Self {
        match (objection, self.api, self.streaming) {
            (Objection::ChatApi, Api::Chat, _) => self.api = Api::Responses,
            (Objection::OldCapField, Api::Chat, _) => self.cap_field = CapField::New,
            (Objection::StreamOptions, Api::Chat, Streaming::WithOptions) => {
                self.streaming = Streaming::Plain;
            }
            (Objection::Streaming, ..) => self.streaming = Streaming::Off,
            _ => {}
        }
        self
    }

    pub fn request(self, model: &str, prompt: &Prompt, sampling: Sampling) -> Value {
        let messages = json!([
            {"role": "system", "content": prompt.rules},
            {"role": "user", "content": prompt.question()},
        ]);
        let cap = sampling.reply_tokens;
        let mut body = match (self.api, self.cap_field) {
            (Api::Chat, CapField::New) => {
                json!({"messages": messages, "max_completion_tokens": cap})
            }
            (Api::Chat, CapField::Old) => json!({"messages": messages, "max_tokens": cap}),
            // Unlike a chat, a response is kept by the service unless we object.
            (Api::Responses, _) => {
                json!({"input": messages, "max_output_tokens": cap, "store": false})
            }
            (Api::Messages, _) => {
                let mut content = cached(&prompt.context);
                content.push(json!({"type": "text", "text": prompt.task}));
                json!({
                    "system": cached(&prompt.rules),
                    "messages": [{"role": "user", "content": content}],
                    "max_tokens": cap,
                })
            }
            (Api::Ollama, _) => json!({
                "messages": messages,
                "truncate": false,
                "shift": false,
                "options": {"num_ctx": sampling.window, "num_predict": cap},
            }),
        };
        body["model"] = model.into();
        body["stream"] = (self.streaming != Streaming::Off).into();
        if (self.api, self.streaming) == (Api::Chat, Streaming::WithOptions) {
            body["stream_options"] = json!({"include_usage": true});
        }
        if let Some(temperature) = sampling.temperature {
            let settings = match self.api {
                Api::Ollama => &mut body["options"],
                _ => &mut body,
            };
            settings["temperature"] = temperature.into();
        }
        body
    }
}

/// Makes a block that ends a prefix which the service should keep. Anthropic rejects an empty one.
fn cached(text: &str) -> Vec<Value> {
    let block = json!({"type": "text", "text": text, "cache_control": {"type": "ephemeral"}});
    Vec::from_iter((!text.is_empty()).then_some(block))
}
