//! Where a `--model` is sent, and with which key.

use std::net::IpAddr;

use ureq::http::Uri;

use super::protocol::Protocol;
use crate::domain::{Exit, Problem};
use crate::sources::model::ModelOptions;
use crate::sources::model::environment::{ANTHROPIC_KEY, Environment, OPENAI_KEY, OWN_KEY};

/// It is not `Debug`, as the key and the URL may be secret.
pub struct Endpoint {
    pub protocol: Protocol,
    /// The model's name at the service.
    pub model: String,
    pub url: Uri,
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
    key_variable: Option<&'static str>,
}

const PROVIDERS: [Provider; 3] = [
    Provider {
        prefix: "openai",
        protocol: Protocol::OpenAi,
        default_address: "https://api.openai.com/v1",
        address_variable: "OPENAI_BASE_URL",
        key_variable: Some(OPENAI_KEY),
    },
    Provider {
        prefix: "anthropic",
        protocol: Protocol::Anthropic,
        default_address: "https://api.anthropic.com",
        address_variable: "ANTHROPIC_BASE_URL",
        key_variable: Some(ANTHROPIC_KEY),
    },
    Provider {
        prefix: "ollama",
        protocol: Protocol::Ollama,
        default_address: "http://127.0.0.1:11434",
        address_variable: "OLLAMA_HOST",
        key_variable: None,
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
        let redirected = options.model.iter().all(|spec| split(spec).0.is_some());
        let base_url = options.base_url.as_deref().filter(|url| !url.is_empty());
        let protocol = provider.map_or(Protocol::Compatible, |provider| provider.protocol);
        let (address, address_setting, key_variable) = match (
            base_url.filter(|_| provider.is_none() || redirected),
            provider,
        ) {
            (Some(url), _) => (url.to_owned(), "--base-url", Some(OWN_KEY)),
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
        let key = key_variable.and_then(|name| environment.get(name));
        if let (Some(key), Some(name)) = (key, key_variable)
            && !key.chars().all(|c| c.is_ascii_graphic())
        {
            return Err(Problem::new(format!("{name} holds more than a key"))
                .help("remove the spaces, line breaks or other odd characters from it"));
        }
        Ok(Self {
            protocol,
            model: model.to_owned(),
            url,
            key: key.map(str::to_owned),
            key_variable,
            address_setting,
        })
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
        let host = self.url.host().unwrap_or_default();
        match host.trim_matches(['[', ']']).parse::<IpAddr>() {
            Ok(address) => address.is_loopback() || address.is_unspecified(),
            Err(_) => host.eq_ignore_ascii_case("localhost"),
        }
    }
}

impl Provider {
    fn address(&self, environment: &Environment) -> Result<String, Problem> {
        match (environment.get(self.address_variable), self.key_variable) {
            (Some(host), _) if self.protocol == Protocol::Ollama => Ok(ollama_address(host)),
            (Some(url), _) => Ok(url.to_owned()),
            (None, Some(name)) if environment.get(name).is_none() => Err(Problem::new(format!(
                "`{}:` models need a key, and {name} is not set",
                self.prefix
            ))
            .help(format!("set {name}, or name another model"))),
            (None, _) => Ok(self.default_address.to_owned()),
        }
    }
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

fn route(address: &str, protocol: Protocol) -> Option<Uri> {
    let (base, query) = address.split_at(address.find('?').unwrap_or(address.len()));
    let base = base.trim_end_matches('/');
    let (spare, path) = match protocol {
        Protocol::OpenAi | Protocol::Compatible => ("/chat/completions", "/chat/completions"),
        Protocol::Anthropic => ("/v1", "/v1/messages"),
        Protocol::Ollama => ("/v1", "/api/chat"),
    };
    let base = base.strip_suffix(spare).unwrap_or(base);
    let url: Uri = format!("{base}{path}{query}").parse().ok()?;
    let has_host = url.host().is_some_and(|host| !host.is_empty());
    (has_host && matches!(url.scheme_str(), Some("http" | "https"))).then_some(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    const KEYS: [(&str, &str); 3] = [(OPENAI_KEY, "o"), (ANTHROPIC_KEY, "a"), (OWN_KEY, "own")];

    /// Resolves the first of `specs`. Nothing is sent.
    #[track_caller]
    fn check(specs: &str, base_url: Option<&str>, variables: &[(&str, &str)], expected: &str) {
        let options = ModelOptions {
            model: specs.split(' ').map(str::to_owned).collect(),
            base_url: base_url.map(str::to_owned),
            ..ModelOptions::default()
        };
        let environment = KEYS.iter().chain(variables).copied().collect();
        let found = match Endpoint::resolve(&options.model[0], &options, &environment) {
            Ok(to) => format!("{} {} {}", to.model, to.url, to.key.unwrap_or_default()),
            Err(problem) => problem.message,
        };
        assert_eq!(found.trim_end(), expected);
    }

    #[test]
    fn each_provider_has_its_own_address_and_key() {
        for (spec, expected) in [
            ("openai:m", "m https://api.openai.com/v1/chat/completions o"),
            ("anthropic:m", "m https://api.anthropic.com/v1/messages a"),
            ("ollama:q:8b", "q:8b http://127.0.0.1:11434/api/chat"),
        ] {
            check(spec, None, &[], expected);
        }
        let base = [
            ("OPENAI_BASE_URL", "http://h/v1/"),
            ("ANTHROPIC_BASE_URL", "http://h"),
        ];
        check("openai:m", None, &base, "m http://h/v1/chat/completions o");
        check("anthropic:m", None, &base, "m http://h/v1/messages a");
    }

    #[test]
    fn a_base_url_never_gets_a_providers_key() {
        let url = Some("http://h/v1");
        check("q:8b", url, &[], "q:8b http://h/v1/chat/completions own");
        check("m", url, &[(OWN_KEY, "")], "m http://h/v1/chat/completions");
        check("openai:m", url, &[], "m http://h/v1/chat/completions own");
        check("anthropic:m", url, &[], "m http://h/v1/messages own");
        let direct = "m https://api.anthropic.com/v1/messages a";
        check("anthropic:m bare", url, &[], direct);
        let url = Some("https://h/d?v=1");
        check("m", url, &[], "m https://h/d/chat/completions?v=1 own");
    }

    #[test]
    fn ollama_host_may_be_partial() {
        for (host, expected) in [
            ("box", "m http://box:11434/api/chat"),
            ("box:1", "m http://box:1/api/chat"),
            (":1", "m http://127.0.0.1:1/api/chat"),
            ("[::1]", "m http://[::1]:11434/api/chat"),
            ("https://box/", "m https://box/api/chat"),
        ] {
            check("ollama:m", None, &[("OLLAMA_HOST", host)], expected);
        }
    }

    #[test]
    fn bad_settings_are_named_and_not_echoed() {
        for spec in ["m", "openai:"] {
            let vague = format!("`{spec}` does not say which model to ask, and where");
            check(spec, None, &[], &vague);
        }
        let unusable = "--base-url is not a usable URL";
        check("m", Some("h:80/secret"), &[], unusable);
        let odd = "OPENAI_API_KEY holds more than a key";
        check("openai:m", None, &[(OPENAI_KEY, "a\nb")], odd);
        let unset = "`openai:` models need a key, and OPENAI_API_KEY is not set";
        check("openai:m", None, &[(OPENAI_KEY, "")], unset);
    }
}
