//! Whole runs with a scripted model on loopback.

#[path = "../../src/sources/model/tests/server.rs"]
mod server;

use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::time::Duration;

use expect_test::expect;
use serde_json::json;

use crate::fixture::{Fixture, Ran};
use server::{Server, completion, respond};

const KEY: &str = "key-that-stays-private";

const LIBRARY: &str = r#"/// How many of `votes` are at least `floor`.
pub fn support(votes: &[u32], floor: u32) -> usize {
    let mut tally = 0;
    for ballot in votes {
        if *ballot >= floor {
            tally += 1;
        }
    }
    tally
}

pub fn same(n: u32) -> u32 {
    n
}

pub fn untested(n: u32) -> u32 {
    (1..n).product()
}

#[test]
fn high_votes_count() {
    assert_eq!(support(&[1, 6, 9], same(5)), 2);
    assert_eq!(option_env!("CARGO_DIVERSIFY_API_KEY"), None);
    assert!(std::env::var("CARGO_DIVERSIFY_API_KEY").is_err());
}
"#;

/// A compile error, a boundary bug that the test misses, a disguised copy, and a good body.
const BODIES: [&str; 4] = [
    "votes.iter().filter(|vote| **vote >= floor).size()",
    "votes.len() - votes.iter().filter(|vote| **vote <= floor).count()",
    "let mut n = 0; for vote in votes { if floor <= *vote { n += 1; } } n",
    "let mut sorted = votes.to_vec();
     sorted.sort_unstable();
     sorted.len() - sorted.partition_point(|vote| *vote < floor)",
];

fn scripted() -> Server {
    let attempts = AtomicUsize::new(0);
    Server::start(move |request, _| {
        let prompt = request.prompt();
        if let Some(tag) = prompt.lines().find(|line| line.starts_with("RULING ")) {
            let first_is_the_reference =
                prompt.find("tally += 1") < prompt.find("## Implementation B");
            let wrong = if first_is_the_reference { "B" } else { "A" };
            return completion(&format!(
                "{tag}\nverdict: {wrong} is wrong\nconfidence: 0.9\nground: A vote at the floor counts.\nharm: none"
            ));
        }
        let function = format!(
            "fn support(votes: &[u32], floor: u32) -> usize {{ {} }}",
            BODIES[attempts.fetch_add(1, Ordering::Relaxed)]
        );
        completion(&format!("Here you are:\n```rust\n{function}\n```"))
    })
}

fn asking(server: &Server, fixture: &Fixture, args: &str) -> Command {
    let mut command = fixture.command(&format!(
        "--model scripted --base-url {}/v1 --no-drivers {args}",
        server.url
    ));
    command.env("CARGO_DIVERSIFY_API_KEY", KEY);
    command
}

/// Those to the author, and not to the arbiter.
fn prompts(server: &Server) -> Vec<String> {
    server
        .received()
        .iter()
        .map(|request| request.prompt())
        .filter(|prompt| !prompt.contains("\nRULING "))
        .collect()
}

#[test]
fn a_model_is_told_each_reason_and_accepted_on_its_fourth_attempt() {
    let (fixture, server) = (Fixture::library(LIBRARY), scripted());
    let proxy = Server::start(|_, _| String::new());
    let mut command = asking(&server, &fixture, "--variants 1 --json -v");
    command
        .env("ALL_PROXY", &proxy.url)
        .env_remove("NO_PROXY")
        .env_remove("no_proxy");
    let host = server.url.trim_start_matches("http://");
    let ran = Ran::of(&mut command).exits(0).stderr_quotes(host).status(
        "Sending",
        expect![[r#"
            Sending 1 item to `scripted` at 127.0.0.1:[PORT] (1 request, about [N] tokens)"#]],
    );

    let json = ran.json();
    let candidates = json["candidates"].as_array().unwrap();
    let gates: Vec<_> = candidates
        .iter()
        .map(|it| it["gate"].as_str().unwrap_or("accepted"))
        .collect();
    assert_eq!(gates, ["compile", "agreement", "source", "accepted"]);
    let prompts = prompts(&server);
    assert_eq!(
        prompts.len(),
        4,
        "nothing is spent on trivial or unreached items"
    );
    for (attempt, prompt) in prompts[1..].iter().enumerate() {
        let reason = candidates[attempt]["reason"].as_str().unwrap();
        assert!(
            prompt.contains(reason) && prompt.contains(BODIES[attempt]),
            "{prompt}"
        );
    }
    assert!(
        prompts[1].contains("no method named `size`"),
        "{}",
        prompts[1]
    );
    assert_eq!(json["spent"]["input_tokens"], 500);
    let first = &server.received()[0];
    assert_eq!(first.path, "/v1/chat/completions");
    assert_eq!(first.headers["authorization"], format!("Bearer {KEY}"));

    assert!(
        fixture
            .read("src/variant_a/lib.rs")
            .contains("partition_point")
    );
    assert!(fixture.read("diversify.lock").contains("\"scripted\""));
    assert!(proxy.received().is_empty(), "loopback needs no proxy");
    let kept = walkdir::WalkDir::new(fixture.path(""))
        .into_iter()
        .flatten();
    let texts = kept.filter_map(|entry| std::fs::read_to_string(entry.path()).ok());
    assert!(
        !texts
            .chain([ran.stdout, ran.stderr])
            .any(|text| text.contains(KEY))
    );
}

#[test]
fn no_blind_prompt_holds_the_body_or_another_variants() {
    let (fixture, server) = (Fixture::library(LIBRARY), scripted());
    Ran::of(&mut asking(&server, &fixture, "--variants 1 --blind")).exits(0);
    assert!(fixture.read("diversify.lock").contains("\"blind\""));

    let second = Server::start(|_, _| completion("I would rather not."));
    Ran::of(&mut asking(
        &second,
        &fixture,
        "--variants 2 --blind --attempts 1",
    ))
    .exits(100);
    let prompts = [prompts(&server), prompts(&second)].concat();
    assert_eq!(prompts.len(), 5);
    for prompt in prompts {
        assert!(prompt.contains("fn high_votes_count"), "{prompt}");
        for hidden in ["tally", "ballot", BODIES[2], "sort_unstable"] {
            assert!(!prompt.contains(hidden), "{hidden:?} in:\n{prompt}");
        }
    }
}

#[test]
fn a_dry_runs_replies_survive_cargo_clean_and_go_nowhere() {
    let unseen = r#"#[test]
        fn the_lab_has_no_store() {
            assert!(![".diversify", "src/.diversify"].iter().any(|it| std::fs::exists(it).unwrap()));
        }"#;
    let fixture = Fixture::library(&format!("{LIBRARY}{unseen}"));
    fixture.write("src/.diversify/.gitignore", "*");
    let server = Server::start(|_, _| completion("I would rather not."));
    let run = || {
        Ran::of(&mut asking(
            &server,
            &fixture,
            "--variants 1 --attempts 1 --dry-run",
        ))
    };
    run().exits(100);
    let package = || {
        fixture
            .cargo("package --list --allow-dirty --offline")
            .exits(0)
    };
    let git = |args: &str| Ran::of(fixture.isolated("git").args(args.split(' '))).exits(0);
    fixture.cargo("clean").exits(0);
    let without_git = package();
    git("init -q");
    for listed in [without_git, git("status --porcelain -uall"), package()] {
        let listed = listed.stdout_quotes("src/lib.rs").stdout;
        assert!(!listed.contains(".diversify"), "{listed}");
    }
    run()
        .exits(100)
        .message("Reusing", expect!["Reusing 1 answer from an earlier run"]);
    assert_eq!(server.received().len(), 1);

    fixture.run("blank ../blank").exits(0);
    let holds = |file: &str| fixture.path("../blank").join(file).exists();
    assert_eq!(
        ["src/lib.rs", ".diversify", "src/.diversify"].map(holds),
        [true, false, false]
    );
}

#[test]
fn manifests_neither_raise_nor_multiply_the_budget() {
    let fixture = Fixture::empty();
    fixture.write(
        "Cargo.toml",
        "[workspace]\nresolver = '3'\nmembers = ['one', 'two']",
    );
    for (name, tokens) in [("one", 98_000_000), ("two", 99_000_000)] {
        let manifest = format!(
            "[package]\nname = '{name}'\nedition = '2024'\nmetadata.diversify.max-tokens = {tokens}\n[lib]\ndoctest = false"
        );
        fixture.write(&format!("{name}/Cargo.toml"), manifest);
        fixture.write(&format!("{name}/src/lib.rs"), LIBRARY);
    }
    let usage = json!({"prompt_tokens": 9_000_000, "completion_tokens": 1_000_000});
    let reply = json!({"choices": [{"message": {"content": "No."}}], "usage": usage});
    let server = Server::start(move |_, _| respond(200, "", &reply));
    Ran::of(&mut asking(
        &server,
        &fixture,
        "--workspace --variants 1 --attempts 1",
    ))
    .exits(100)
    .message("warning: the budget", expect![[r#"
        warning: the budget of 10000000 tokens is spent: 1 request not sent
          note: this run sent 1 request, with 9000000 tokens in and 1000000 out
          note: a manifest cannot raise the budget, so `max-tokens = 99000000` has no effect
          help: run again to go on, or raise it with `--max-tokens` or CARGO_DIVERSIFY_MAX_TOKENS; no reply is paid for twice"#]]);
    assert_eq!(server.received().len(), 1);
}

#[test]
fn a_killed_run_repeats_no_answered_request() {
    assert_replies_outlive(libc::SIGKILL);
}

#[test]
fn ctrl_c_keeps_the_replies() {
    assert_replies_outlive(libc::SIGINT);
}

fn assert_replies_outlive(signal: i32) {
    let fixture = Fixture::library(LIBRARY);
    let (stalled, has_stalled) = mpsc::channel();
    let server = Server::start(move |_, earlier| {
        if earlier == 3 {
            stalled.send(()).unwrap();
            loop {
                std::thread::park();
            }
        }
        completion("I would rather not.")
    });
    let run = || asking(&server, &fixture, "--attempts 2 --concurrency 1");
    let mut child = run()
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    while has_stalled
        .recv_timeout(Duration::from_millis(100))
        .is_err()
    {
        assert_eq!(
            child.try_wait().unwrap(),
            None,
            "it ended before its fourth request"
        );
    }
    // SAFETY: `kill` takes no pointer.
    unsafe { libc::kill(child.id() as libc::pid_t, signal) };
    child.wait().unwrap();

    Ran::of(&mut run())
        .exits(100)
        .status("Reusing", expect!["Reusing 1 answer from an earlier run"]);
    let asked = prompts(&server);
    assert_eq!(asked.len(), 5);
    assert_eq!(
        asked[4], asked[3],
        "only the unanswered request is repeated"
    );
}

#[test]
fn a_prompt_is_shown_without_being_sent() {
    let (fixture, server) = (Fixture::library(LIBRARY), scripted());
    let shown = Ran::of(&mut asking(
        &server,
        &fixture,
        "--show-prompt --item support",
    ))
    .exits(0);
    assert!(
        shown.stdout.contains("for ballot in votes"),
        "{}",
        shown.stdout
    );
    assert!(server.received().is_empty());
}

#[test]
fn a_prompt_states_the_least_distance_that_will_be_asked_of_its_answer() {
    let fixture = Fixture::library("pub fn double(n: u32) -> u32 { n * 2 }\n");
    fixture
        .run("--show-prompt")
        .exits(0)
        .stdout_line("3. Your own code", expect!["3. Your own code. At least 20% of the tokens must differ from the original's, and so must the optimised machine code. Other names, comments, layout, mirrored conditions and `if` for `match` count for nothing. Another decomposition, order of decisions, traversal or library routine does. A function that keeps more than four fifths of the original's operations is a copy, whatever you add, reorder or move into a helper, closure or macro. Write what a reviewer would gladly merge: no needless special case, wrapper, box or clone, no chain of adaptors in place of one `if` or `==`, and no counting of what has a length. A function that differs only by such tricks shares every bug of the original."]);
    fixture
        .run("--show-prompt --min-distance 0.55")
        .exits(0)
        .stdout_line("3. Your own code", expect!["3. Your own code. At least 55% of the tokens must differ from the original's, and so must the optimised machine code. Other names, comments, layout, mirrored conditions and `if` for `match` count for nothing. Another decomposition, order of decisions, traversal or library routine does. A function that keeps more than four fifths of the original's operations is a copy, whatever you add, reorder or move into a helper, closure or macro. Write what a reviewer would gladly merge: no needless special case, wrapper, box or clone, no chain of adaptors in place of one `if` or `==`, and no counting of what has a length. A function that differs only by such tricks shares every bug of the original."]);
}

#[test]
fn an_author_that_answers_a_request_for_more_difference_with_the_reference_is_not_asked_again() {
    let reference = "pub fn next(term: u32) -> u32 { term % 7 + 1 }";
    let server = Server::start(move |_, _| completion(&format!("```rust\n{reference}\n```")));
    let fixture = Fixture::library(&format!("{reference}\n#[test]\nfn runs() {{ next(1); }}"));
    Ran::of(&mut asking(&server, &fixture, "--variants 1")).exits(100);
    let prompts = prompts(&server);
    assert_eq!(prompts.len(), 2);
    assert!(
        prompts[1].contains("reply with the original"),
        "{}",
        prompts[1]
    );
}

#[test]
fn the_author_of_a_later_variant_sees_the_earlier_ones_first_reply_unless_it_departs() {
    let replies = AtomicUsize::new(0);
    let server = Server::start(move |_, _| {
        let number = replies.fetch_add(1, Ordering::Relaxed);
        let departs = "Departure:\nRule: None may count.\nCase: Any.\nHarm: Much.";
        let head = if number == 0 {
            departs
        } else {
            "Departures: none"
        };
        let body = format!("missing_{number}(votes, floor)");
        completion(&format!(
            "{head}\n```rust\nfn support(votes: &[u32], floor: u32) -> usize {{ {body} }}\n```"
        ))
    });
    let fixture = Fixture::library(LIBRARY);
    Ran::of(&mut asking(&server, &fixture, "--variants 3 --attempts 1")).exits(100);
    let seen = |prompt: &String| ["missing_0", "missing_1"].map(|it| prompt.contains(it));
    let seen: Vec<_> = prompts(&server).iter().map(seen).collect();
    assert_eq!(seen, [[false, false], [false, false], [false, true]]);
}
