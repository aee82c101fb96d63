//! The benchmark that offers each function its own body.

#[path = "../../benches/real_crates/own_bodies/offer.rs"]
mod offer;
#[path = "../../benches/real_crates/own_bodies/tally.rs"]
mod tally;

use expect_test::expect;
use serde_json::{Value, json};

use self::tally::Tally;
use crate::fixture::Fixture;

const LIBRARY: &str = r#"#![no_std]
#![deny(unused_results, unused_qualifications, clippy::items_after_statements)]

pub const fn majority(voters: u8) -> u8 {
    const HALF: u8 = 2;
    voters / HALF + 1
}

pub fn later<T: Ord>(one: T, other: T) -> T { one.max(other) }

pub async fn ready(term: u8) -> u8 { term / 3 }

pub trait Hook {
    fn called(&self) {}
}

pub fn untested(term: u8) -> u8 { term / 5 }

#[cfg(any())]
pub fn left_out() {}

#[test]
fn calls() {
    use core::task::{Context, Poll, Waker};
    impl Hook for () {}
    ().called();
    assert_eq!((majority(4), later(1u8, 2)), (3, 2));
    let poll = core::pin::pin!(ready(6)).poll(&mut Context::from_waker(Waker::noop()));
    assert_eq!(poll, Poll::Ready(2));
}
"#;

#[test]
fn every_kind_of_function_passes_the_gates_with_its_own_body() {
    let fixture = Fixture::library(LIBRARY);
    fixture.candidates("own", &offer::own_bodies(LIBRARY).unwrap());
    let flags = "--dry-run --min-distance 0 --max-lines 0 --min-evidence tested";
    let ran = fixture.run(&format!("--from ../own --json {flags}"));
    for item in ["majority", "later", "ready", "Hook::called"] {
        assert_eq!(ran.gate(item), "accepted", "{:#}", ran.candidate(item));
    }
    assert_eq!(ran.candidate("majority")["side_by_side"], true);
    assert_eq!(ran.candidate("untested")["side_by_side"], false);

    let tally = Tally::of(&fixture.run("list --json").json(), &ran.json()).unwrap();
    assert!(tally.disagreements.is_empty(), "{tally}");
    let table = tally.to_string();
    expect![[r#"
                                    functions  lines  share
        selected                            6     10
        reached by tests                    4      7 100.0%"#]]
    .assert_eq(&Vec::from_iter(table.lines().take(3)).join("\n"));
}

#[test]
fn what_is_in_doubt_counts_as_reached_and_lost() {
    let ran = |side_by_side: bool, why: &str| json!({"evidence": "tested", "side_by_side": side_by_side, "uncompared": why});
    let compared = |accepted: bool| json!({"evidence": "compared", "side_by_side": true, "accepted": accepted, "gate": "binary", "reason": "it is the same"});
    let mut differing = ran(true, "it differs");
    differing["disagreements"] = json!([{"reach": "forged", "example": {"input": "a = 1"}}]);
    let cases = [
        ("good", 30, compared(true)),
        ("same", 5, compared(false)),
        ("one", 10, ran(true, "1 branch never ran")),
        ("two", 20, ran(true, "2 branches never ran")),
        ("differing", 8, differing),
        ("doubted", 7, ran(false, "it changes a static")),
        (
            "broken",
            6,
            json!({"gate": "compile", "reason": "it draws a lint"}),
        ),
        ("skipped", 3, Value::Null),
        ("missing", 1, Value::Null),
    ];
    let (mut items, mut candidates) = (Vec::new(), Vec::new());
    for (item, lines, mut candidate) in cases {
        let skip = (item == "skipped").then_some("it is `extern`");
        items.push(json!({"package": "p", "item": item, "code_lines": lines, "skip": skip}));
        if let Some(fields) = candidate.as_object_mut() {
            fields.extend([("package".into(), "p".into()), ("item".into(), item.into())]);
            fields.entry("accepted").or_insert(false.into());
            candidates.push(candidate);
        }
    }
    let tally = Tally::of(&json!({"items": items}), &json!({"candidates": candidates}));
    expect![[r#"
                                    functions  lines  share
        selected                            9     90
        reached by tests                    9     90 100.0%
        ran side by side                    5     73  81.1%
        compared: every branch ran          2     35  38.8%
        passed every gate                   1     30  33.3%

        lines that did not run side by side:
             7   7.7%  it changes a static
                         doubted (7)
             6   6.6%  `compile`: it draws a lint
                         broken (6)
             3   3.3%  skipped: it is `extern`
                         skipped (3)
             1   1.1%  its body was not offered
                         missing (1)

        lines that did, and are not compared:
            30  33.3%  a branch never ran
                         two (20), one (10)
             8   8.8%  it disagrees
                         differing (8)

        lines that are compared, and rejected:
             5   5.5%  `binary`: it is the same
                         same (5)

        false disagreements: 1
        differing ("forged"): {
          "input": "a = 1"
        }
    "#]]
    .assert_eq(&tally.unwrap().to_string());
}
