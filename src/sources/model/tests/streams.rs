//! Each API's stream, whole and broken, and the forms of request that servers insist on.

use serde_json::{Value, json};

use super::server::{Response, Server, completion, respond};
use super::{ANSWER, Demo, assert_holds, assert_lacks, options};

/// The model to name, the events of a reply that costs 100 tokens in and 20 out, how many of them
/// precede its end, and an error in mid-stream.
struct Stream {
    spec: &'static str,
    events: Vec<Value>,
    unfinished: usize,
    error: Value,
}

fn streams(text: &str) -> [Stream; 4] {
    let (start, end) = text.split_at(text.len() - 8);
    let chunk = |delta: Value, reason: Value| json!({"choices": [{"delta": delta, "finish_reason": reason}], "usage": null});
    let block = |delta: Value| json!({"type": "content_block_delta", "index": 1, "delta": delta});
    let line =
        |content| json!({"message": {"role": "assistant", "content": content}, "done": false});
    let piece = |delta| json!({"type": "response.output_text.delta", "delta": delta});
    let usage = json!({"input_tokens": 10, "cache_read_input_tokens": 90, "output_tokens": 1});
    let failed = json!({"status": "failed", "output": [], "error": {"code": "server_error", "message": "on fire"}});
    [
        Stream {
            spec: "openai:m",
            events: vec![
                json!({"choices": [], "prompt_filter_results": []}),
                chunk(json!({"reasoning_content": "fn since() {}"}), Value::Null),
                chunk(json!({"content": start}), Value::Null),
                chunk(json!({"content": end}), Value::Null),
                chunk(json!({}), "stop".into()),
                json!({"choices": [], "usage": {"prompt_tokens": 100, "completion_tokens": 20}}),
            ],
            unfinished: 4,
            error: json!({"error": {"code": "server_error", "message": "on fire"}, "choices": [{"delta": {"content": ""}, "finish_reason": "error"}]}),
        },
        Stream {
            spec: "anthropic:m",
            events: vec![
                json!({"type": "message_start", "message": {"content": [], "stop_reason": null, "usage": usage}}),
                block(json!({"type": "thinking_delta", "thinking": "fn since() {}"})),
                json!({"type": "ping"}),
                json!({"type": "content_block_start", "content_block": {"type": "text", "text": ""}}),
                block(json!({"type": "text_delta", "text": start})),
                block(json!({"type": "text_delta", "text": end})),
                json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 20}}),
                json!({"type": "message_stop"}),
            ],
            unfinished: 6,
            error: json!({"type": "error", "error": {"type": "overloaded_error", "message": "on fire"}}),
        },
        Stream {
            spec: "ollama:m",
            events: vec![
                line(start),
                line(end),
                json!({"message": {"content": ""}, "done": true, "done_reason": "stop", "prompt_eval_count": 100, "eval_count": 20}),
            ],
            unfinished: 2,
            error: json!({"error": "on fire"}),
        },
        Stream {
            spec: "openai:codex",
            events: vec![
                json!({"type": "response.created", "response": {"status": "in_progress", "output": [], "error": null}}),
                piece(start),
                piece(end),
                json!({"type": "response.completed", "response": whole_response(text)}),
            ],
            unfinished: 3,
            error: json!({"type": "response.failed", "response": failed}),
        },
    ]
}

fn whole_response(text: &str) -> Value {
    let reasoning = json!({"type": "reasoning", "content": [{"type": "reasoning_text", "text": "fn since() {}"}]});
    let message = json!({"type": "message", "content": [{"type": "output_text", "text": text}]});
    let usage = json!({"input_tokens": 100, "output_tokens": 20, "total_tokens": 120});
    json!({"status": "completed", "error": null, "output": [reasoning, message], "usage": usage})
}

fn rejection(status: u16, message: &str) -> Response {
    respond(
        status,
        "",
        json!({"error": {"message": message, "type": "invalid_request_error"}}),
    )
}

/// Sends each event as a chunk of its own, and serves `codex` through the Responses API alone.
fn streaming(events: Vec<Value>) -> Server {
    Server::start(move |request, _| {
        if request.body["model"] == "codex" && request.path != "/v1/responses" {
            return rejection(
                404,
                "This model is only supported in v1/responses and not in v1/chat/completions.",
            );
        }
        let frame = |event: &Value| match (request.path.as_str(), event["type"].as_str()) {
            ("/api/chat", _) => format!("{event}\n"),
            (_, Some(name)) => format!("event: {name}\r\ndata: {event}\r\n\r\n"),
            (_, None) => format!(": PROCESSING\n\ndata: {event}\n\n"),
        };
        let frames = events.iter().map(frame).chain([String::new()]);
        let chunks = frames.map(|frame| format!("{:x}\r\n{frame}\r\n", frame.len()));
        let head = "HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n";
        head.to_owned() + &String::from_iter(chunks)
    })
}

#[test]
fn each_stream_is_joined_and_counted() {
    let demo = Demo::new();
    for Stream { spec, events, .. } in streams(ANSWER) {
        let server = streaming(events);
        assert_eq!(
            demo.outcome(&server.url, &format!("--model {spec}")),
            ANSWER
        );
        let spent = demo.spent();
        assert_eq!(
            (spent.requests, spent.input_tokens, spent.output_tokens),
            (1, 100, 20),
            "{spec}"
        );
        assert_eq!(server.received().pop().unwrap().body["stream"], true);
    }
}

#[test]
fn a_key_that_is_split_between_events_is_blanked() {
    let demo = Demo::new();
    for Stream { spec, events, .. } in streams(&ANSWER.replace('}', "/* own-secret */ }")) {
        let code = demo.outcome(&streaming(events).url, &format!("--model {spec}"));
        assert_holds(&code, &["/* [key] */"]);
    }
}

#[test]
fn a_stream_that_fails_or_breaks_off_is_paid_for_retried_and_never_stored() {
    let demo = Demo::new();
    for stream in streams(ANSWER) {
        let begun = &stream.events[..stream.unfinished];
        let failed = [begun, &[stream.error]].concat();
        for (events, expected) in [(begun.to_vec(), "the reply broke off"), (failed, "on fire")] {
            let told = demo.outcome(&streaming(events).url, &format!("--model {}", stream.spec));
            assert_holds(
                &told,
                &["gave up 1 request", &format!("`Log::since`: {expected}\n")],
            );
            assert_eq!(demo.stored(), Vec::<String>::new());
            assert_lacks(&told, &["are stored"]);
            assert_eq!(demo.spent().requests, 3);
            assert!(demo.spent().output_tokens >= ANSWER.len() as u64);
        }
    }
}

#[test]
fn a_rate_limit_uses_up_no_retry_of_a_broken_stream() {
    let server = Server::start(|_, earlier| match earlier {
        0..3 => respond(429, "", ""),
        3 => respond(
            200,
            "",
            r#"data: {"choices": [{"delta": {"content": "fn"}}]}"#,
        ),
        _ => completion(ANSWER),
    });
    assert_eq!(Demo::new().outcome(&server.url, "--model m"), ANSWER);
}

#[test]
fn an_error_under_status_200_is_no_reply() {
    let demo = Demo::new();
    let text = format!(
        "data: {}\n\n",
        json!({"choices": [{"delta": {"content": ANSWER}}]})
    );
    let error = json!({"code": 502, "message": "on fire"});
    let choice = |reason: Value, error: &Value| {
        json!({"choices": [{"message": {"content": ""}, "finish_reason": reason, "error": error}]})
            .to_string()
    };
    for (body, expected) in [
        (choice("error".into(), &error), "status 502: on fire"),
        (choice("error".into(), &Value::Null), "the reason `error`"),
        (choice("abort".into(), &Value::Null), "the reason `abort`"),
        (choice(Value::Null, &Value::Null), "the reason `none`"),
        (json!([{"error": error}]).to_string(), "on fire"),
        (
            format!("{text}error: {error}\n\ndata: [DONE]\n\n"),
            "on fire",
        ),
        (
            format!("{text}event: error\ndata: on fire\n\ndata: [DONE]\n\n"),
            "on fire",
        ),
        (
            format!("{text}data: {{\"cho\n\n{text}data: [DONE]\n\n"),
            "broke off",
        ),
        ("data: [DONE]\n\n".to_owned(), "broke off"),
    ] {
        let server = Server::start(move |_, _| respond(200, "", &body));
        assert_holds(
            &demo.outcome(&server.url, "--model m"),
            &["gave up", expected],
        );
        assert_eq!(demo.stored(), Vec::<String>::new());
    }
    let server = Server::start(move |_, _| respond(200, "", format!("{text}data: [DONE]\n\n")));
    assert_eq!(demo.outcome(&server.url, "--model m"), ANSWER);
}

#[test]
fn a_model_that_is_not_for_chat_is_asked_through_the_responses_api() {
    let demo = Demo::new();
    for (status, message) in [
        (
            404,
            "This is not a chat model and thus not supported in the v1/chat/completions endpoint.",
        ),
        (
            400,
            "The chatCompletion operation does not work with the specified model.",
        ),
    ] {
        let server = Server::start(move |request, _| match request.path.as_str() {
            "/v1/responses" => respond(200, "", whole_response(ANSWER)),
            _ => rejection(status, message),
        });
        demo.forget_replies();
        let mut models = demo.models(&server.url, &options("--model m --concurrency 1"));
        let answers = demo.ask(&mut models, &demo.requests(2)).unwrap();
        assert_eq!(answers, vec![Some(Ok(ANSWER.to_owned())); 2]);
        let received = server.received();
        assert_eq!(received.len(), 3, "the API is remembered");
        assert_eq!(received[2].body["store"], false);
        assert_eq!(received[2].body["max_output_tokens"], 8192);
        assert_holds(&received[2].body["input"][1].to_string(), &["fn since"]);
    }
    for (reason, expected) in [
        ("max_output_tokens", "cut off"),
        ("content_filter", "refused"),
    ] {
        let response =
            json!({"status": "incomplete", "incomplete_details": {"reason": reason}, "output": []});
        let server = streaming(vec![
            json!({"type": "response.incomplete", "response": response}),
        ]);
        assert_holds(&demo.outcome(&server.url, "--model codex"), &[expected]);
    }
}

#[test]
fn a_server_that_refuses_a_stream_or_its_options_is_asked_without() {
    let demo = Demo::new();
    let server = Server::start(|request, _| {
        if request.body["stream_options"].is_object() {
            rejection(422, "Extra inputs are not permitted: stream_options")
        } else if request.body["stream"] == true {
            rejection(
                400,
                "Your organization must be verified to stream this model.",
            )
        } else {
            completion(ANSWER)
        }
    });
    assert_eq!(
        demo.outcome(&server.url, "--model m --max-requests 1"),
        ANSWER
    );

    let all = "stream_options, stream, max_tokens, max_completion_tokens, v1/responses";
    let stubborn = Server::start(move |_, _| rejection(400, all));
    assert_holds(
        &demo.outcome(&stubborn.url, "--model m"),
        &["rejected the request"],
    );
    assert_eq!(stubborn.received().len(), 3);
}
