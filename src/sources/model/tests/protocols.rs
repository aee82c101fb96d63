use itertools::Itertools;
use serde_json::{Value, json};

use super::server::{Received, Server, completion, respond};
use super::{ANSWER, Demo, assert_holds, assert_lacks, options};
use crate::domain::Origin;

/// Answers in the protocol that the path belongs to.
fn polyglot() -> Server {
    Server::start(|request, _| match request.path.as_str() {
        "/v1/messages" => {
            let (start, end) = ANSWER.split_at(20);
            let content = json!([
                {"type": "thinking", "thinking": "fn since() {}"},
                {"type": "text", "text": start},
                {"type": "text", "text": end},
            ]);
            let usage =
                json!({"input_tokens": 10, "cache_read_input_tokens": 90, "output_tokens": 20});
            respond(
                200,
                "",
                json!({"content": content, "stop_reason": "end_turn", "usage": usage}),
            )
        }
        "/api/chat" => {
            let message = json!({"content": ANSWER, "thinking": "fn since() {}"});
            respond(
                200,
                "",
                json!({"message": message, "prompt_eval_count": 100, "eval_count": 20}),
            )
        }
        _ => completion(ANSWER),
    })
}

fn sent(flags: &str) -> Received {
    let (demo, server) = (Demo::new(), polyglot());
    let mut models = demo.models(&server.url, &options(flags));
    let answers = demo.ask(&mut models, &demo.requests(1)).unwrap();
    assert_eq!(answers, [Some(Ok(ANSWER.to_owned()))]);
    let spent = demo.spent();
    assert_eq!(
        (spent.requests, spent.input_tokens, spent.output_tokens),
        (1, 100, 20)
    );
    let request = server.received().pop().unwrap();
    // A last message from the assistant would be a prefill.
    assert_eq!(
        request.body["messages"].as_array().unwrap().last().unwrap()["role"],
        "user"
    );
    request
}

fn fields(body: &Value) -> Vec<&str> {
    let names = body.as_object().unwrap().keys();
    names.map(String::as_str).sorted().collect()
}

#[test]
fn openai_gets_its_key_and_the_newer_cap() {
    let request = sent("--model openai:big");
    assert_eq!(request.path, "/v1/chat/completions");
    assert_eq!(request.headers["authorization"], "Bearer openai-secret");
    assert_eq!(
        fields(&request.body),
        [
            "max_completion_tokens",
            "messages",
            "model",
            "stream",
            "stream_options"
        ]
    );
    assert_eq!(request.body["model"], "big");
}

#[test]
fn a_compatible_server_gets_our_own_key_and_the_older_cap() {
    let request = sent("--model local --max-reply-tokens 900");
    assert_eq!(request.headers["authorization"], "Bearer own-secret");
    assert_eq!(
        fields(&request.body),
        [
            "max_tokens",
            "messages",
            "model",
            "stream",
            "stream_options"
        ]
    );
    assert_eq!(request.body["max_tokens"], 900);
}

#[test]
fn anthropic_gets_a_system_field_and_cached_prefixes() {
    let Received { headers, body, .. } = sent("--model anthropic:big");
    assert_eq!(headers["x-api-key"], "anthropic-secret");
    assert_eq!(headers["anthropic-version"], "2023-06-01");
    assert!(!headers.contains_key("authorization"));
    assert_eq!(
        fields(&body),
        ["max_tokens", "messages", "model", "stream", "system"]
    );
    let blocks = &body["messages"][0]["content"];
    let cached =
        [&body["system"][0], &blocks[0], &blocks[1]].map(|it| it["cache_control"].is_object());
    assert_eq!(cached, [true, true, false]);
}

#[test]
fn ollama_gets_no_other_providers_key_and_may_not_cut_the_prompt() {
    let request = sent("--model ollama:small:8b");
    assert!(!request.headers.contains_key("authorization"));
    assert_eq!(request.body["model"], "small:8b");
    assert_eq!(
        [&request.body["truncate"], &request.body["stream"]],
        [false, true]
    );
    assert_eq!(
        request.body["options"],
        json!({"num_ctx": 16_096, "num_predict": 4096})
    );
}

#[test]
fn a_temperature_is_sent_when_the_user_sets_one() {
    assert_eq!(
        sent("--model openai:m --temperature 0.5").body["temperature"],
        0.5
    );
    assert_eq!(
        sent("--model ollama:m --temperature 0").body["options"]["temperature"],
        0.0
    );
}

#[test]
fn each_request_goes_to_its_own_model_and_is_credited_to_it() {
    let (demo, server) = (Demo::new(), polyglot());
    let flags = "--blind --model anthropic:one --model /home/me/two.gguf";
    let mut models = demo.models(&server.url, &options(flags));
    let mut requests = demo.requests(2);
    requests[1].model = 1;
    let proposals = models.ask(
        &demo.workspace,
        &demo.workspace.members[0],
        &demo.inventory,
        &requests,
    );
    let authors: Vec<_> = proposals
        .unwrap()
        .into_iter()
        .map(|it| it.unwrap().author)
        .collect();
    assert_eq!(
        [&authors[0].source, &authors[1].source],
        ["anthropic:one", "two.gguf"]
    );
    assert!(authors.iter().all(|author| author.origin == Origin::Blind));
    let mut paths: Vec<_> = server.received().into_iter().map(|it| it.path).collect();
    paths.sort();
    assert_eq!(paths, ["/v1/chat/completions", "/v1/messages"]);
}

#[test]
fn every_way_that_a_reply_ends_is_understood() {
    let demo = Demo::new();
    let check = |spec: &str, body: Value, expected: &str| {
        let server = Server::start(move |_, _| respond(200, "", &body));
        assert_holds(
            &demo.outcome(&server.url, &format!("--model {spec}")),
            &[expected],
        );
    };
    let choice = |message: Value, reason: &str| json!({"choices": [{"message": message, "finish_reason": reason}], "usage": null});
    let draft = "fn since(&self, term: Term) -> usize { draft }";
    let inline = format!("{draft}</think>{ANSWER}");
    let reasoned = json!({"content": ANSWER, "reasoning_content": draft});
    let only_reasoned = json!({"content": null, "reasoning": draft});
    let refused = json!({"content": null, "refusal": "No."});
    let inline = json!({"content": inline, "reasoning": draft});
    for (message, reason, expected) in [
        (json!({"content": ANSWER, "refusal": null}), "stop", ANSWER),
        (reasoned, "stop", ANSWER),
        (inline, "stop", ANSWER),
        (only_reasoned, "length", "cut off"),
        (json!({"content": null}), "tool_calls", "is empty"),
        (json!({"content": null}), "content_filter", "refused"),
        (refused, "stop", "refused"),
    ] {
        check("m", choice(message, reason), expected);
    }
    check(
        "ollama:m",
        json!({"message": {"content": "fn since(&self"}, "done_reason": "length"}),
        "cut off",
    );
    for (reason, expected) in [
        ("refusal", "refused"),
        ("max_tokens", "cut off"),
        ("model_context_window_exceeded", "cut off"),
        ("pause_turn", "cut off"),
        ("tool_use", "is empty"),
        ("stop_sequence", "is empty"),
    ] {
        check(
            "anthropic:m",
            json!({"content": [], "stop_reason": reason}),
            expected,
        );
    }
}

#[test]
fn an_echoed_key_reaches_neither_the_proposal_nor_the_store() {
    let demo = Demo::new();
    let server = Server::start(|request, _| {
        completion(&ANSWER.replace(
            '{',
            &format!("{{ /* {} */", request.headers["authorization"]),
        ))
    });
    assert_holds(
        &demo.outcome(&server.url, "--model openai:m"),
        &["Bearer [key]"],
    );
    let stored = fs_err::read_to_string(demo.store().join(&demo.stored()[0])).unwrap();
    assert_lacks(&stored, &["openai-secret"]);
}
