//! Where a request would go. Nothing is sent.

use std::time::Duration;

use expect_test::expect;
use itertools::Itertools;

use crate::sources::model::ModelOptions;
use crate::sources::model::environment::{ANTHROPIC_KEY, OLLAMA_KEY, OPENAI_KEY, OWN_KEY};
use crate::sources::model::service::{Endpoint, Service};

const KEYS: [(&str, &str); 3] = [(OPENAI_KEY, "o"), (ANTHROPIC_KEY, "a"), (OWN_KEY, "own")];

/// Resolves the first of `specs`.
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

#[test]
fn ollamas_key_crosses_no_network_in_the_clear() {
    for (host, expected) in [
        ("https://box", "m https://box/api/chat k"),
        ("box", "m http://box:11434/api/chat"),
    ] {
        check(
            "ollama:m",
            None,
            &[("OLLAMA_HOST", host), (OLLAMA_KEY, "k")],
            expected,
        );
    }
}

#[test]
fn the_route_names_the_proxy_and_the_cloud() {
    let route = |case: &str| {
        let mut words = case.split(' ');
        let options = ModelOptions {
            base_url: words.next().map(str::to_owned),
            ..ModelOptions::default()
        };
        let model = words.next().unwrap();
        let environment = words.filter_map(|word| word.split_once('=')).collect();
        let endpoint = Endpoint::resolve(model, &options, &environment).unwrap();
        let service = Service::new(endpoint, environment, Duration::ZERO);
        service.map_or_else(|problem| problem.message, |service| service.route())
    };
    let cases = [
        "https://a.test m ALL_PROXY=socks5h://me:secret@all.test",
        "https://a.test m ALL_PROXY=socks5://all.test https_proxy=secure.test:3128",
        "https://a.test m HTTP_PROXY=http://plain.test",
        "http://a.test m HTTPS_PROXY=http://secure.test",
        "https://b.a.test m HTTPS_PROXY=http://secure.test no_proxy=other,a.test",
        "https://ba.test m HTTPS_PROXY=http://secure.test NO_PROXY=a.test",
        "https://a.test m HTTPS_PROXY=ftp://me:secret@secure.test",
        "http://localhost:1 m ALL_PROXY=socks5://all.test",
        "http://localhost:1 big:120b-cloud",
        "http://localhost:1 big:cloud",
        "http://localhost:1 word-cloud",
        "https://ollama.com big:cloud",
    ];
    expect![[r#"
        a.test through the proxy all.test:1080
        a.test through the proxy secure.test:3128
        a.test through the proxy plain.test:80
        a.test
        b.a.test
        ba.test through the proxy secure.test:80
        HTTPS_PROXY is not a usable proxy
        localhost:1
        ollama.com by way of localhost:1
        ollama.com by way of localhost:1
        localhost:1
        ollama.com"#]]
    .assert_eq(&cases.map(route).iter().join("\n"));
}
