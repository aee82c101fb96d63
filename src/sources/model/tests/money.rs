use std::sync::Barrier;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use expect_test::expect;
use serde_json::json;

use super::server::{Server, completion, respond};
use super::{ANSWER, Demo, LIBRARY, assert_holds, attempt, options, told};
use crate::domain::Gate;
use crate::sources::model::budget::Budget;
use crate::sources::model::{Account, Request};

/// One run: which of `requests` it has an answer for, and how many requests it sent.
fn run(demo: &Demo, flags: &str, requests: &[Request]) -> (Vec<bool>, usize) {
    let server = Server::start(|_, _| completion(ANSWER));
    let mut models = demo.models(&server.url, &options(flags));
    let answers = demo.ask(&mut models, requests).unwrap();
    assert_eq!(demo.spent().requests as usize, server.received().len());
    (
        answers.iter().map(Option::is_some).collect(),
        server.received().len(),
    )
}

#[test]
fn a_request_budget_is_exact_and_the_next_run_goes_on() {
    let demo = Demo::new();
    let (flags, requests) = (
        "--model m --max-requests 2 --concurrency 1",
        demo.requests(3),
    );
    assert_eq!(run(&demo, flags, &requests), (vec![true, true, false], 2));
    assert_eq!(
        run(&demo, "--model m --max-requests 0", &requests),
        (vec![true, true, false], 0)
    );
    assert_eq!(run(&demo, flags, &requests), (vec![true; 3], 1));
}

#[test]
fn a_token_budget_is_passed_by_one_request_at_most() {
    let demo = Demo::new();
    let (_, sent) = run(
        &demo,
        "--model m --max-tokens 250 --concurrency 8",
        &demo.requests(8),
    );
    assert_eq!(sent, 3);
}

#[test]
fn tokens_are_estimated_where_the_service_counts_none() {
    let demo = Demo::new();
    let server = Server::start(|_, _| {
        respond(
            200,
            "",
            json!({"choices": [{"message": {"content": ANSWER}}]}),
        )
    });
    let mut models = demo.models(&server.url, &options("--model m --max-tokens 500"));
    demo.ask(&mut models, &demo.requests(3)).unwrap();
    assert_eq!(server.received().len(), 1);
    assert!(demo.spent().output_tokens > 0);
}

#[test]
fn requests_run_side_by_side_up_to_the_limit() {
    static UNDER_WAY: AtomicUsize = AtomicUsize::new(0);
    static MOST: AtomicUsize = AtomicUsize::new(0);
    let three_at_once = Barrier::new(3);
    let server = Server::start(move |_, _| {
        MOST.fetch_max(UNDER_WAY.fetch_add(1, SeqCst) + 1, SeqCst);
        three_at_once.wait();
        UNDER_WAY.fetch_sub(1, SeqCst);
        completion(ANSWER)
    });
    let demo = Demo::new();
    let mut models = demo.models(
        &server.url,
        &options("--model m --concurrency 3 --request-timeout 30"),
    );
    demo.ask(&mut models, &demo.requests(6)).unwrap();
    assert_eq!((MOST.load(SeqCst), server.received().len()), (3, 6));
}

#[test]
fn noise_and_filled_gaps_do_not_make_a_question_new() {
    let demo = Demo::new();
    let mut requests = demo.requests(1);
    let failure = |output| {
        vec![attempt(
            ANSWER,
            Gate::Tests.reject("a test fails").with_detail(output),
        )]
    };
    requests[0].history = failure("thread 41 panicked after 0.02s");
    assert_eq!(run(&demo, "--model m", &requests).1, 1);
    requests[0].history = failure("thread 77 panicked after 0.05s");
    requests[0].taken = vec![demo.item("last").function.clone()];
    assert_eq!(run(&demo, "--model m", &requests), (vec![true], 0));
}

#[test]
fn another_model_mode_attempt_or_reference_is_asked_anew() {
    let demo = Demo::new();
    let mut requests = demo.requests(1);
    for flags in [
        "--model m",
        "--model other",
        "--model m --blind",
        "--model m --temperature 1",
    ] {
        assert_eq!(run(&demo, flags, &requests).1, 1, "{flags}");
    }
    requests[0]
        .history
        .push(attempt(ANSWER, Gate::Compile.reject("no")));
    assert_eq!(run(&demo, "--model m", &requests).1, 1);

    for (old, new, sent) in [
        ("let mut", "/* a comment */ let mut", 0),
        (">= term", "> term", 1),
    ] {
        let mut edited = Demo::of(&LIBRARY.replace(old, new));
        edited.workspace.root.clone_from(&demo.workspace.root);
        assert_eq!(
            run(&edited, "--model m", &edited.requests(1)).1,
            sent,
            "{new}"
        );
    }
}

#[test]
fn replies_before_a_fatal_error_are_kept() {
    let demo = Demo::new();
    let server = Server::start(|_, earlier| match earlier {
        0 => completion(ANSWER),
        _ => respond(402, "", "pay up"),
    });
    let mut models = demo.models(&server.url, &options("--model m --concurrency 1"));
    let problem = demo.ask(&mut models, &demo.requests(2)).unwrap_err();
    assert_holds(&told(problem), &["pay up", "--max-requests 0"]);
    assert_eq!(
        run(&demo, "--model m", &demo.requests(2)),
        (vec![true; 2], 1)
    );
}

#[test]
fn a_damaged_reply_or_one_cut_off_under_a_lower_limit_is_asked_again() {
    let demo = Demo::new();
    let cut_off = json!({"choices": [{"message": {"content": "fn"}, "finish_reason": "length"}]});
    let server = Server::start(move |_, _| respond(200, "", &cut_off));
    assert_holds(
        &demo.outcome(&server.url, "--model m --max-reply-tokens 9"),
        &["cut off"],
    );
    let sent = |flags| run(&demo, flags, &demo.requests(1)).1;
    assert_eq!(
        [
            sent("--model m --max-reply-tokens 9"),
            sent("--model m"),
            sent("--model m")
        ],
        [0, 1, 0]
    );

    for name in demo.stored() {
        fs_err::write(demo.store().join(name), "{").unwrap();
    }
    assert_eq!(sent("--model m"), 1);
}

#[test]
fn only_a_flag_or_the_environment_raises_the_default_budget() {
    let demo = Demo::new();
    let usage = json!({"prompt_tokens": 3_000_000, "completion_tokens": 1_000_000});
    let costly = json!({"choices": [{"message": {"content": ANSWER}}], "usage": usage});
    let server = Server::start(move |_, _| respond(200, "", &costly));
    let sent = |flag: &str, key: Option<u64>, variable: &str| {
        let (flags, mut merged) = (options(flag), options("--model m --concurrency 1"));
        merged.max_tokens = flags.max_tokens.or(key);
        merged.keep_flag_only(&flags);
        demo.forget_replies();
        let variables = [("CARGO_DIVERSIFY_MAX_TOKENS", variable)];
        let mut models = demo.models_with(&server.url, &merged, &variables);
        demo.ask(&mut models, &demo.requests(6)).unwrap();
        demo.spent().requests
    };
    assert_eq!(sent("", None, ""), 3);
    assert_eq!(sent("", Some(5_000_000), ""), 2);
    assert_eq!(sent("--max-tokens 20000000", Some(1), "1"), 5);
    assert_eq!(sent("", None, "16000000"), 4);
    assert_eq!(sent("", Some(5_000_000), "16000000"), 2);
    assert_eq!(sent("", Some(5_000_000), "1"), 1);
    assert_eq!(sent("", Some(99_000_000), ""), 3);
    expect![[r#"
        the budget of 10000000 tokens is spent: 3 requests not sent
        this run sent 3 requests, with 9000000 tokens in and 3000000 out
        a manifest cannot raise the budget, so `max-tokens = 99000000` has no effect
        run again to go on, or raise it with `--max-tokens` or CARGO_DIVERSIFY_MAX_TOKENS; no reply is paid for twice"#]]
    .assert_eq(&demo.heard("the budget"));

    let environment = [("CARGO_DIVERSIFY_MAX_TOKENS", "2M")].into_iter().collect();
    let problem = Budget::new(&options(""), &environment, &Account::default()).err();
    assert_holds(&told(problem.unwrap()), &["is not a number of tokens"]);
}

#[test]
fn the_replies_under_target_are_adopted_except_errors() {
    let demo = Demo::new();
    run(&demo, "--model m --concurrency 1", &demo.requests(2));
    let (names, old) = (
        demo.stored(),
        demo.workspace.root.join("target/diversify/replies"),
    );
    fs_err::create_dir_all(&old).unwrap();
    for (name, text) in names.iter().zip([ANSWER, ""]) {
        let reply = json!({"text": text, "ending": "finished", "usage": null});
        let entry = json!({"reply_tokens": 8192, "reply": reply, "prompt": ""});
        fs_err::write(old.join(name), entry.to_string()).unwrap();
    }
    demo.forget_replies();
    demo.models("http://127.0.0.1", &options("--model m"));
    fs_err::remove_dir_all(old).unwrap();
    assert_eq!(demo.stored(), names[..1]);
    assert_eq!(
        run(&demo, "--model m", &demo.requests(2)),
        (vec![true; 2], 1)
    );
}

#[test]
fn nothing_is_paid_for_that_could_not_be_stored() {
    let (demo, server) = (Demo::new(), Server::start(|_, _| completion(ANSWER)));
    fs_err::write(demo.workspace.root.join(".diversify"), "").unwrap();
    assert_holds(
        &demo.outcome(&server.url, "--model m"),
        &["cannot store a model's reply"],
    );
    assert!(server.received().is_empty());
}
