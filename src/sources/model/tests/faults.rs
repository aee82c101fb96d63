use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};

use serde_json::json;

use super::server::{Response, Server, completion, respond};
use super::{ANSWER, Demo, LIBRARY, assert_holds, assert_lacks, options, told};
use crate::sources::model::exchange::estimate_tokens;

const AT_ONCE: &str = "retry-after-ms: 1\r\n";

pub fn failing_once(failure: Response) -> Server {
    Server::start(move |_, earlier| match earlier {
        0 => failure.clone(),
        _ => completion(ANSWER),
    })
}

/// Its prompt has well over 4,096 tokens, most of them optional.
pub fn large_demo() -> Demo {
    let method = |n| {
        format!(
            "pub fn method_with_a_long_name_{n}(&self, earliest_term: Term, latest_term: Term, term_of_the_last_snapshot: Term, term_of_the_last_vote: Term) -> Option<Term> {{ None }}\n"
        )
    };
    Demo::of(&format!(
        "{LIBRARY}impl Log {{\n{}}}",
        (0..300).map(method).collect::<String>()
    ))
}

#[test]
fn passing_faults_are_retried() {
    let demo = Demo::new();
    let by_status =
        [408, 409, 429, 500, 502, 503, 529].map(|status| respond(status, AT_ONCE, "busy"));
    let others = [
        respond(429, "retry-after: Mon, 01 Jan 2001 00:00:00 GMT\r\n", "{}"),
        respond(
            200,
            AT_ONCE,
            json!({"error": {"code": 502, "message": "upstream"}}),
        ),
        respond(200, AT_ONCE, r#"{"choices": [{"mess"#),
        String::new(),
    ];
    for failure in by_status.into_iter().chain(others) {
        let server = failing_once(failure.clone());
        assert_eq!(demo.outcome(&server.url, "--model m"), ANSWER, "{failure}");
        assert_eq!(server.received().len(), 2, "{failure}");
    }
}

#[test]
fn a_server_that_is_loading_its_model_gets_more_time() {
    let server = Server::start(|_, earlier| match earlier {
        0..12 => respond(
            503,
            AT_ONCE,
            json!({"error": {"code": 503, "message": "Loading model"}}),
        ),
        _ => completion(ANSWER),
    });
    assert_eq!(Demo::new().outcome(&server.url, "--model m"), ANSWER);
}

#[test]
fn retries_are_bounded_and_a_dead_service_stops_the_run() {
    let demo = Demo::new();
    let server = Server::start(|_, _| respond(500, AT_ONCE, json!({"error": "on fire"})));
    let mut models = demo.models(&server.url, &options("--model m --concurrency 1"));
    let problem = demo.ask(&mut models, &demo.requests(8)).unwrap_err();
    assert_holds(&told(problem), &["keeps failing", "status 500: on fire"]);
    assert_eq!(server.received().len(), 3 * 9);
}

#[test]
fn one_lost_request_spares_the_others() {
    let demo = Demo::new();
    let server = Server::start(|request, _| {
        if request.prompt().contains("for variant_a") {
            respond(500, AT_ONCE, "")
        } else {
            completion(ANSWER)
        }
    });
    let mut models = demo.models(&server.url, &options("--model m"));
    let answers = demo.ask(&mut models, &demo.requests(2)).unwrap();
    assert_eq!(answers, [None, Some(Ok(ANSWER.to_owned()))]);
}

#[test]
fn lasting_faults_stop_at_once_with_the_services_message() {
    let demo = Demo::new();
    let error = |field: &str, value: &str| json!({"error": {field: value, "message": "its words, openai-secret"}});
    for (failure, expected) in [
        (
            respond(401, "", error("code", "invalid_api_key")),
            "check OPENAI_API_KEY",
        ),
        (
            respond(403, "", error("type", "permission_error")),
            "refused the key",
        ),
        (
            respond(429, AT_ONCE, error("type", "insufficient_quota")),
            "no quota left",
        ),
        (
            respond(429, AT_ONCE, error("code", "insufficient_quota")),
            "no quota left",
        ),
        (
            respond(404, "", error("type", "not_found_error")),
            "does not know the model `m`",
        ),
        (
            respond(400, "", error("param", "temperature")),
            "`--temperature`",
        ),
        (
            respond(429, "retry-after: 90000\r\n", error("type", "rate_limit")),
            "more than a day",
        ),
    ] {
        let server = Server::start(move |_, _| failure.clone());
        let mut models = demo.models(&server.url, &options("--model openai:m --concurrency 1"));
        let told = told(demo.ask(&mut models, &demo.requests(3)).unwrap_err());
        assert_holds(&told, &[expected, "its words, [key]"]);
        assert_eq!(server.received().len(), 1, "{told}");
    }
}

#[test]
fn a_key_is_blanked_however_json_spells_it() {
    let server = failing_once(respond(401, "", r#"{"error": "bad key own\u002dsecret"}"#));
    let told = Demo::new().outcome(&server.url, "--model m");
    assert_holds(&told, &["bad key [key]"]);
}

#[test]
fn a_redirect_is_not_followed() {
    let elsewhere = Server::start(|_, _| completion(ANSWER));
    let location = format!("location: {}/v1/messages\r\n", elsewhere.url);
    for status in [302, 307] {
        let server = failing_once(respond(status, &location, ""));
        assert_holds(
            &Demo::new().outcome(&server.url, "--model anthropic:m"),
            &["redirects"],
        );
    }
    assert!(elsewhere.received().is_empty());
}

#[test]
fn a_wrong_address_stops_at_once() {
    let demo = Demo::new();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    // A port that is ours, and on which nothing listens.
    let client = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    let closed = format!("http://me:hunter2@{}", client.local_addr().unwrap());
    let told = demo.outcome(&closed, "--model m");
    assert_holds(&told, &["cannot be reached", "--base-url"]);
    assert_lacks(&told, &["hunter2"]);

    let page = failing_once(respond(200, "", "<html>"));
    assert_holds(&demo.outcome(&page.url, "--model m"), &["a web page"]);
}

#[test]
fn https_shakes_hands_before_it_sends_anything() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("https://{}", listener.local_addr().unwrap());
    let server = std::thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        stream.write_all(completion(ANSWER).as_bytes()).unwrap();
        let mut heard = Vec::new();
        let _ = stream.read_to_end(&mut heard);
        String::from_utf8_lossy(&heard).into_owned()
    });
    assert_holds(
        &Demo::new().outcome(&url, "--model m"),
        &["cannot be reached"],
    );
    assert_lacks(&server.join().unwrap(), &["own-secret", "since"]);
}

#[test]
fn a_silent_server_times_out_and_is_tried_once_more() {
    let server = Server::start(|_, _| {
        loop {
            std::thread::park();
        }
    });
    let told = Demo::new().outcome(&server.url, "--model m --request-timeout 1");
    assert_holds(&told, &["timed out"]);
    assert_eq!(server.received().len(), 2);
}

#[test]
fn an_endless_reply_is_dropped() {
    let server = failing_once(respond(200, "", " ".repeat(5 << 20)));
    assert_holds(
        &Demo::new().outcome(&server.url, "--model m --max-reply-tokens 900"),
        &["larger than 4 MiB"],
    );
}

#[test]
fn a_gateway_to_a_reasoning_model_gets_the_cap_that_it_asks_for() {
    let message = "'max_tokens' is not supported. Use 'max_completion_tokens' instead.";
    let server = failing_once(respond(400, "", json!({"error": {"message": message}})));
    assert_eq!(Demo::new().outcome(&server.url, "--model m"), ANSWER);
    assert!(server.received()[1].body["max_completion_tokens"].is_u64());
}

#[test]
fn a_prompt_shrinks_until_it_fits_a_small_context() {
    let demo = large_demo();
    for (status, error) in [
        (
            400,
            json!({"error": {"code": 400, "type": "exceed_context_size_error", "n_ctx": 4096}}),
        ),
        (400, json!({"error": {"code": "context_length_exceeded"}})),
        (
            400,
            json!({"error": "the input length exceeds the context length"}),
        ),
        (413, json!({})),
    ] {
        let server = Server::start(move |request, _| {
            let reply = request.body["max_tokens"].as_u64().unwrap() as usize;
            if estimate_tokens(&request.prompt()) + reply > 4096 {
                return respond(status, "", &error);
            }
            completion(ANSWER)
        });
        demo.forget_replies();
        let mut models = demo.models(&server.url, &options("--model m --concurrency 1"));
        let answers = demo.ask(&mut models, &demo.requests(2)).unwrap();
        assert!(answers.iter().all(Option::is_some));
        let prompts: Vec<_> = server.received().iter().map(|it| it.prompt()).collect();
        let second: Vec<_> = prompts
            .iter()
            .filter(|it| it.contains("for variant_b"))
            .collect();
        assert_eq!(second.len(), 1, "the size is remembered");
        assert_holds(
            second[0],
            &[
                demo.item("since").function.text(),
                "pub struct Log",
                "left out",
            ],
        );
    }
}

#[test]
fn a_prompt_that_cannot_fit_is_skipped_and_never_cut() {
    let demo = Demo::new();
    let server = Server::start(|_, _| respond(400, "", "prompt is too long"));
    assert_holds(
        &demo.outcome(&server.url, "--model m"),
        &["too long for the model's context"],
    );
    for request in server.received() {
        assert_holds(&request.prompt(), &[demo.item("since").function.text()]);
    }
    let unused = Server::start(|_, _| completion(ANSWER));
    let told = demo.outcome(&unused.url, "--model m --max-prompt-tokens 50");
    assert_holds(&told, &["longer than `--max-prompt-tokens`"]);
    assert!(unused.received().is_empty());
}

#[test]
fn a_prompt_that_the_server_cut_in_silence_is_asked_again_in_short() {
    let usage = json!({"prompt_tokens": 4096, "completion_tokens": 9});
    let confused = json!({"choices": [{"message": {"content": "What?"}}], "usage": usage});
    let server = failing_once(respond(200, "", confused));
    assert_eq!(large_demo().outcome(&server.url, "--model m"), ANSWER);
    assert!(estimate_tokens(&server.received()[1].prompt()) < 3000);
}

#[test]
fn a_reply_that_ran_out_of_context_makes_later_prompts_smaller() {
    let usage = json!({"prompt_tokens": 4000, "completion_tokens": 96});
    let choice = json!({"message": {"content": "fn"}, "finish_reason": "length"});
    let server = failing_once(respond(
        200,
        "",
        json!({"choices": [choice], "usage": usage}),
    ));
    let demo = large_demo();
    let mut models = demo.models(&server.url, &options("--model m --concurrency 1"));
    demo.ask(&mut models, &demo.requests(2)).unwrap();
    assert!(estimate_tokens(&server.received()[1].prompt()) < 3000);
}
