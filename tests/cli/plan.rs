//! The plan of a run with models, and that the run keeps to it.

use expect_test::expect;

use crate::fixture::{Fixture, Ran};

const LIBRARY: &str = r#"use std::sync::atomic::{AtomicU32, Ordering};

static ROUNDS: AtomicU32 = AtomicU32::new(0);

pub fn quorum(voters: u32) -> u32 {
    voters / 2 + 1
}

pub fn backoff(tries: u32) -> u32 {
    if tries > 9 { 512 } else { 1 << tries }
}

pub fn untested(n: u32) -> u32 {
    (1..n).product()
}

pub fn next_round() -> u32 {
    ROUNDS.fetch_add(1, Ordering::SeqCst) + 1
}

/// Only running it shows that it cannot be compared.
pub fn aside(n: u32) -> u32 {
    std::thread::spawn(move || n % 7).join().unwrap()
}

#[track_caller]
pub fn untested_and_uncomparable(n: u32) -> u32 {
    n % 7
}

pub fn same(n: u32) -> u32 {
    n
}

#[test]
fn rounds_go_on() {
    assert_eq!(quorum(same(4)) + backoff(1) + next_round() + aside(8), 7);
}
"#;

const MODEL: &str =
    "#!/bin/sh\ngrep -E '^## (The function|Target):' >>../asked\necho 'I cannot say.'\n";

#[test]
fn the_plan_sends_nothing_and_the_run_asks_only_for_what_could_be_filed() {
    let fixture = Fixture::library(LIBRARY);
    fixture.program("../model", MODEL);
    let before = fixture.snapshot();
    let mut plain = fixture.command("list");
    Ran::of(plain.env("CARGO_DIVERSIFY_COMMAND", "../model")).exits(0);
    assert!(!fixture.path("target").exists());

    let args = "--command ../model --attempts 1 --concurrency 1 --replicas 4 --faults 1";
    let list = |more: &str| fixture.run(&format!("list {args} {more}")).exits(0);
    list("").stdout_is(expect![[r#"
        quorum                      3 lines  src/lib.rs:5  can be compared
        backoff                     3 lines  src/lib.rs:9  can be compared, if the search or a driver runs its other branches
        untested                    3 lines  src/lib.rs:13  needs a driver, as no test calls it
        next_round                  3 lines  src/lib.rs:17  cannot be compared: it uses the static `ROUNDS`
        aside                       3 lines  src/lib.rs:22  cannot be compared: one of its effects cannot be made to fail: `alloc::boxed::Box<dyn core::any::Any + core::marker::Send>`
        untested_and_uncomparable   4 lines  src/lib.rs:27  cannot be compared: it is `#[track_caller]`
        same                        3 lines  src/lib.rs:31  too trivial to be written in another way

        demo: 7 items can be replaced, with 22 of 24 code lines; 0 skipped
        demo: a run with models can make 3 variants of up to 37.5%
          within reach:
             12.5%  1 item     can be compared
             12.5%  1 item     can be compared, if the search or a driver runs its other branches
             12.5%  1 item     needs a driver, as no test calls it
          out of reach:
             41.6%  3 items    cannot be compared
             12.5%  1 item     too trivial to be written in another way
          first round: 10 requests and about [N] tokens
          with every attempt: 11 requests and about [N] tokens
          a reply is taken to have 2000 tokens; disputes and the candidates' own branches add requests
    "#]]);
    let plan = list("--json").json()["plan"][0].take();
    let unnamed = fixture.run("list --plan --attempts 1 --replicas 4 --json");
    assert_eq!(unnamed.exits(0).json()["plan"][0], plan);
    list("--min-evidence tested --no-drivers --variants 2")
        .warnings(expect![[r#"
            warning: no line will be protected in this cluster
              note: too few builds: 4 replicas with 1 fault need the reference and 3 variants, not 2
              help: run `cargo diversify --variants 3` with a model"#]])
        .stdout_line(
            "demo: a run",
            expect!["demo: a run with models can make 2 variants of up to 50.0%"],
        )
        .stdout_line(
            "first round",
            expect!["first round: 8 requests and about [N] tokens"],
        );
    assert!(!fixture.path("../asked").exists());
    assert_eq!(fixture.snapshot(), before);

    let ran = (fixture.run(&format!("{args} --json")).exits(100))
        .status("Planning", expect!["Planning 3 variants of up to 37.5%, in 3 of 7 items; 25.0% may need drivers"])
        .status("Expecting", expect!["Expecting 10 requests and about [N] tokens at first; 11 requests and about [N] tokens with every attempt"]);
    assert!(!ran.stderr.contains("Tracing"), "{}", ran.stderr);
    expect![[r#"
        ## Target: `untested`
        ## The function: `quorum`
        ## The function: `backoff`
        ## The function: `quorum`
        ## The function: `backoff`
        ## The function: `quorum`
        ## The function: `backoff`
    "#]]
    .assert_eq(&fixture.read("../asked"));
    let json = ran.json();
    assert_eq!(json["plan"][0], plan);
    // No driver came for `untested`, so its three bodies were never asked for.
    let [planned, spent] = [&plan["first_round"], &json["spent"]];
    assert_eq!([&planned["requests"], &spent["requests"]], [10, 7]);
    let each = |it: &serde_json::Value| {
        it["input_tokens"].as_f64().unwrap() / it["requests"].as_f64().unwrap()
    };
    assert!(
        (each(planned) / each(spent) - 1.0).abs() < 0.1,
        "{planned} {spent}"
    );
    assert_eq!(list("--json").json()["plan"][0]["stored_replies"], 7);
}
