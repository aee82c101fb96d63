//! What single providers do in their own way.

use std::time::Duration;

use expect_test::expect;
use serde_json::json;

use super::faults::{failing_once, large_demo};
use super::server::{Server, completion, respond};
use super::{ANSWER, Demo, assert_holds, options};
use crate::sources::model::environment::OWN_KEY;

#[test]
fn geminis_thinking_is_counted_and_is_not_the_end_of_its_context() {
    let usage = json!({"prompt_tokens": 4000, "completion_tokens": 0, "total_tokens": 12_192});
    let choice = json!({"message": {"role": "assistant"}, "finish_reason": "length"});
    let server = failing_once(respond(
        200,
        "",
        json!({"choices": [choice], "usage": usage}),
    ));
    let demo = large_demo();
    let mut models = demo.models(&server.url, &options("--model m --concurrency 1"));
    demo.ask(&mut models, &demo.requests(2)).unwrap();
    assert_eq!(server.received()[1].body["max_tokens"], 8192);
    assert_eq!(demo.spent().output_tokens, 8192 + 20);
}

#[test]
fn geminis_recitation_is_a_refusal() {
    let choice = json!({"message": {}, "finish_reason": "content_filter: RECITATION"});
    let server = failing_once(respond(200, "", json!({"choices": [choice]})));
    let why = Demo::new().outcome(&server.url, "--model m");
    assert_eq!(why, "the model refused to answer");
}

#[test]
fn a_wait_is_as_long_as_the_service_asks() {
    let gemini = json!([{"error": {"code": 429, "message": "Please retry in 55.5s.", "details": [{"retryDelay": "55s"}]}}]);
    let in_flight = json!({"error": {"code": 402, "message": "In-flight budget"}});
    let server = Server::start(move |_, earlier| match earlier {
        0 => respond(429, "", &gemini),
        1 => respond(402, "retry-after: 30\r\n", &in_flight),
        2 => respond(429, "retry-after: 900\r\n", "Slow down"),
        _ => completion(ANSWER),
    });
    let demo = Demo::new();
    assert_eq!(demo.outcome(&server.url, "--model m"), ANSWER);
    assert_eq!(
        demo.pauses(),
        [55.5, 30.0, 900.0].map(Duration::from_secs_f64)
    );
    expect![[r#"
        Retrying `m` in 55.5 s: status 429: Please retry in 55.5s.
        Retrying `m` in 30.0 s: status 402: In-flight budget
        Retrying `m` in 900.0 s: status 429: Slow down"#]]
    .assert_eq(&demo.heard("Retrying"));
}

#[test]
fn an_overloaded_service_gets_minutes() {
    let error =
        json!({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}});
    let server = Server::start(move |_, _| respond(529, "", &error));
    let demo = Demo::new();
    assert_holds(
        &demo.outcome(&server.url, "--model anthropic:m"),
        &["status 529: Overloaded"],
    );
    assert!(demo.pauses().iter().sum::<Duration>() > Duration::from_secs(120));
}

#[test]
fn a_flagged_prompt_spares_the_others_and_is_not_stored() {
    let metadata = json!({"reasons": ["violence"], "flagged_input": "kill the leader"});
    let error =
        json!({"error": {"code": 403, "message": "Input was flagged", "metadata": metadata}});
    let (demo, server) = (Demo::new(), failing_once(respond(403, "", error)));
    let mut models = demo.models(&server.url, &options("--model m --concurrency 1"));
    let answers = demo.ask(&mut models, &demo.requests(2)).unwrap();
    assert_eq!(answers, [None, Some(Ok(ANSWER.to_owned()))]);
    assert_eq!(demo.stored().len(), 1);
    expect![[r#"
        gave up 1 request to a model
        `Log::since`: a filter stopped it: status 403: Input was flagged
        run again to ask for these alone"#]]
    .assert_eq(&demo.heard("gave up"));
}

#[test]
fn a_reply_limit_above_the_models_is_lowered() {
    let demo = Demo::new();
    for message in [
        "max_tokens=8192 cannot be greater than max_model_len=max_total_tokens=4096. Please request fewer output tokens.",
        "max_tokens is too large: 8192. This model supports at most 4096 completion tokens",
        "max_tokens: 8192 > 4096, which is the maximum allowed number of output tokens",
        "`max_tokens` must be less than or equal to `4096`",
    ] {
        let server = Server::start(
            move |request, _| match request.body["max_tokens"].as_u64() {
                Some(..=4096) => completion(ANSWER),
                _ => respond(400, "", json!({"error": {"message": message, "code": 400}})),
            },
        );
        assert_eq!(demo.outcome(&server.url, "--model m"), ANSWER, "{message}");
        assert_eq!(server.received().len(), 2, "{message}");
    }
}

#[test]
fn azures_dated_urls_take_a_key_in_their_own_header() {
    let demo = Demo::new();
    let sent = |path: &str, key: &str| {
        let server = Server::start(|_, _| respond(404, "", "not a chat model"));
        let mut options = options("--model openai:m");
        options.base_url = Some(format!("{}{path}", server.url));
        let mut models = demo.models_with(&server.url, &options, &[(OWN_KEY, key)]);
        demo.ask(&mut models, &demo.requests(1)).unwrap_err();
        let lines = server.received().into_iter().map(|request| {
            let [key, bearer] = ["api-key", "authorization"].map(|it| request.headers.get(it));
            format!("{} {key:?} {bearer:?}\n", request.path)
        });
        String::from_iter(lines)
    };
    let dated = "/openai/deployments/m?api-version=1";
    let all = sent(dated, "k") + &sent(dated, "eyJ") + &sent("/openai/v1/responses", "k");
    expect![[r#"
        /openai/deployments/m/chat/completions?api-version=1 Some("k") None
        /openai/v1/responses Some("k") None
        /openai/deployments/m/chat/completions?api-version=1 None Some("Bearer eyJ")
        /openai/v1/responses None Some("Bearer eyJ")
        /openai/v1/responses None Some("Bearer k")
    "#]]
    .assert_eq(&all);
}

#[test]
fn a_cloud_model_under_any_name_is_announced_with_its_host() {
    let server = Server::start(|request, _| match request.path.as_str() {
        "/api/show" => respond(200, "", json!({"remote_host": "https://cloud.test:443"})),
        _ => respond(
            401,
            "",
            json!({"error": "unauthorized", "signin_url": "https://cloud.test"}),
        ),
    });
    let demo = Demo::new();
    assert_holds(
        &demo.outcome(&server.url, "--model ollama:copy"),
        &["run `ollama signin`"],
    );
    let host = server.url.trim_start_matches("http://");
    assert_holds(
        &demo.heard("Sending"),
        &[&format!(
            "to `ollama:copy` at cloud.test by way of {host} ("
        )],
    );
    assert_eq!(server.received()[0].body, json!({"model": "copy"}));
}
