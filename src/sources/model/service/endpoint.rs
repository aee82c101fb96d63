//! Where a `--model` is sent, and with which key.

use std::net::IpAddr;

use ureq::http::Uri;

use super::protocol::{Api, Form, Objection, Protocol};
use crate::domain::{Exit, Problem};
use crate::sources::model::ModelOptions;
use crate::sources::model::environment::{
    ANTHROPIC_KEY, Environment, OLLAMA_KEY, OPENAI_KEY, OWN_KEY,
};

const CHAT: &str = "/chat/completions";
const RESPONSES: &str = "/responses";
const AZURE_DEPLOYMENTS: &str = "/openai/deployments/";

/// It is not `Debug`, as the key and the URL may be secret.
pub struct Endpoint {
    pub protocol: Protocol,
    /// The model's name at the service.
    pub model: String,
    /// The URL of the protocol's usual API.
    pub url: Uri,
    /// The form to try first.
    pub form: Form,
    pub key: Option<String>,
    /// The variable that the key comes from.
    pub key_variable: Option<&'static str>,
    /// The flag or variable that sets the address.
    pub address_setting: &'static str,
}

struct Provider {
    prefix: &'static str,
    protocol: Protocol,
    default_address: &'static str,
    address_variable: &'static str,
    key_variable: &'static str,
}

const PROVIDERS: [Provider; 3] = [
    Provider {
        prefix: "openai",
        protocol: Protocol::OpenAi,
        default_address: "https://api.openai.com/v1",
        address_variable: "OPENAI_BASE_URL",
        key_variable: OPENAI_KEY,
    },
    Provider {
        prefix: "anthropic",
        protocol: Protocol::Anthropic,
        default_address: "https://api.anthropic.com",
        address_variable: "ANTHROPIC_BASE_URL",
        key_variable: ANTHROPIC_KEY,
    },
    Provider {
        prefix: "ollama",
        protocol: Protocol::Ollama,
        default_address: "http://127.0.0.1:11434",
        address_variable: "OLLAMA_HOST",
        key_variable: OLLAMA_KEY,
    },
];

impl Endpoint {
    pub fn resolve(
        spec: &str,
        options: &ModelOptions,
        environment: &Environment,
    ) -> Result<Self, Problem> {
        let (provider, model) = split(spec);
        if model.is_empty() || model.contains(char::is_control) || model.contains("://") {
            return Err(unusable_name(spec));
        }
        // With no bare name to apply it to, `--base-url` can only be meant for the others. Source
        // code must not then go to a host that the user tried to avoid.
        let mut specs = options.model.iter().chain(&options.arbiter);
        let redirected = specs.all(|spec| split(spec).0.is_some());
        let base_url = options.base_url.as_deref().filter(|url| !url.is_empty());
        let protocol = provider.map_or(Protocol::Compatible, |provider| provider.protocol);
        let (address, address_setting, key_variable) = match (
            base_url.filter(|_| provider.is_none() || redirected),
            provider,
        ) {
            (Some(url), _) => (url.to_owned(), "--base-url", OWN_KEY),
            (None, Some(provider)) => (
                provider.address(environment)?,
                provider.address_variable,
                provider.key_variable,
            ),
            (None, None) => return Err(unusable_name(spec)),
        };
        let url = route(&address, protocol).ok_or_else(|| {
            Problem::new(format!("{address_setting} is not a usable URL"))
                .help("write it as `https://HOST/PATH` or `http://HOST:PORT/PATH`")
                .exit(Exit::Usage)
        })?;
        // An Ollama on the local network signs in by itself, and needs no key in the clear.
        let key_variable = Some(key_variable).filter(|&it| it != OLLAMA_KEY || !is_exposed(&url));
        let key = key_variable.and_then(|name| environment.get(name));
        if let (Some(key), Some(name)) = (key, key_variable)
            && !key.chars().all(|c| c.is_ascii_graphic())
        {
            return Err(Problem::new(format!("{name} holds more than a key"))
                .help("remove the spaces, line breaks or other odd characters from it"));
        }
        let mut form = protocol.usual_form();
        if split_query(&address).0.ends_with(RESPONSES) {
            form = form.without(Objection::ChatApi);
        }
        Ok(Self {
            protocol,
            model: model.to_owned(),
            url,
            form,
            key: key.map(str::to_owned),
            key_variable,
            address_setting,
        })
    }

    pub fn url_of(&self, api: Api) -> String {
        let url = self.url.to_string();
        if api != Api::Responses {
            return url;
        }
        let (path, query) = split_query(&url);
        // Azure serves the Responses API beside its deployments, and not under each.
        match path.split_once(AZURE_DEPLOYMENTS) {
            Some((origin, _)) => format!("{origin}/openai/v1{RESPONSES}"),
            None => format!("{}{RESPONSES}{query}", path.trim_end_matches(CHAT)),
        }
    }

    /// Returns where Ollama describes a model.
    pub fn show_url(&self) -> Option<String> {
        (self.protocol == Protocol::Ollama)
            .then(|| self.url.to_string().replace("/api/chat", "/api/show"))
    }

    pub fn headers(&self) -> Vec<(&'static str, String)> {
        let mut headers = vec![("content-type", "application/json".to_owned())];
        let is_dated_azure = self.url.path().contains(AZURE_DEPLOYMENTS)
            || (self.url.query()).is_some_and(|query| query.contains("api-version="));
        if self.protocol == Protocol::Anthropic {
            headers.push(("anthropic-version", "2023-06-01".to_owned()));
        }
        headers.extend(self.key.clone().map(|key| match self.protocol {
            Protocol::Anthropic => ("x-api-key", key),
            // There a bearer token must be Entra's, which is a JSON web token.
            _ if is_dated_azure && !key.starts_with("eyJ") => ("api-key", key),
            _ => ("authorization", format!("Bearer {key}")),
        }));
        headers
    }

    /// The only part of the URL that is safe to print.
    pub fn host(&self) -> String {
        let host = self.url.host().unwrap_or_default();
        match self.url.port_u16() {
            Some(port) => format!("{host}:{port}"),
            None => host.to_owned(),
        }
    }

    pub fn is_loopback(&self) -> bool {
        is_loopback(&self.url)
    }

    pub fn exposes_key(&self) -> bool {
        self.key.is_some() && is_exposed(&self.url)
    }
}

impl Provider {
    fn address(&self, environment: &Environment) -> Result<String, Problem> {
        let (prefix, key) = (self.prefix, self.key_variable);
        match (environment.get(self.address_variable), self.protocol) {
            (Some(host), Protocol::Ollama) => Ok(ollama_address(host)),
            (Some(url), _) => Ok(url.to_owned()),
            (None, protocol) if protocol != Protocol::Ollama && environment.get(key).is_none() => {
                let message = format!("`{prefix}:` models need a key, and {key} is not set");
                Err(Problem::new(message).help(format!("set {key}, or name another model")))
            }
            (None, _) => Ok(self.default_address.to_owned()),
        }
    }
}

fn is_loopback(url: &Uri) -> bool {
    let host = url.host().unwrap_or_default();
    match host.trim_matches(['[', ']']).parse::<IpAddr>() {
        Ok(address) => address.is_loopback() || address.is_unspecified(),
        Err(_) => host.eq_ignore_ascii_case("localhost"),
    }
}

/// Whether a request crosses a network without encryption.
fn is_exposed(url: &Uri) -> bool {
    url.scheme_str() == Some("http") && !is_loopback(url)
}

/// A bare name may hold a colon too, as `qwen3:8b` does.
fn split(spec: &str) -> (Option<&'static Provider>, &str) {
    let named = |provider: &'static Provider| {
        let model = spec.strip_prefix(provider.prefix)?.strip_prefix(':')?;
        Some((Some(provider), model))
    };
    PROVIDERS.iter().find_map(named).unwrap_or((None, spec))
}

fn unusable_name(spec: &str) -> Problem {
    let message = format!("`{spec}` does not say which model to ask, and where");
    let help = "write `openai:NAME`, `anthropic:NAME` or `ollama:NAME`, or add `--base-url URL` \
                to a bare name";
    Problem::new(message).help(help).exit(Exit::Usage)
}

/// `OLLAMA_HOST` may lack the scheme, and then the host or the port too.
fn ollama_address(host: &str) -> String {
    if host.contains("://") {
        return host.to_owned();
    }
    let (authority, path) = host.split_once('/').unwrap_or((host, ""));
    let has_port = authority.rsplit(']').next().unwrap_or("").contains(':');
    let name = authority.starts_with(':').then_some("127.0.0.1");
    let name = name.unwrap_or_default();
    let port = if has_port { "" } else { ":11434" };
    format!("http://{name}{authority}{port}/{path}")
}

fn split_query(url: &str) -> (&str, &str) {
    let (base, query) = url.split_at(url.find('?').unwrap_or(url.len()));
    (base.trim_end_matches('/'), query)
}

fn route(address: &str, protocol: Protocol) -> Option<Uri> {
    let (base, query) = split_query(address);
    let (spare, path) = match protocol {
        Protocol::OpenAi | Protocol::Compatible => (RESPONSES, CHAT),
        Protocol::Anthropic => ("/v1", "/v1/messages"),
        Protocol::Ollama => ("/v1", "/api/chat"),
    };
    let base = base.trim_end_matches(CHAT).trim_end_matches(spare);
    let url: Uri = format!("{base}{path}{query}").parse().ok()?;
    let has_host = url.host().is_some_and(|host| !host.is_empty());
    (has_host && matches!(url.scheme_str(), Some("http" | "https"))).then_some(url)
}
