//! Drivers, written by a scripted model.

use serde_json::Value;

use crate::fixture::Fixture;

/// No test calls `highest`, no search finds the token that `admits` wants, and no test raises `epoch`.
const LIBRARY: &str = r#"#![deny(warnings)]

pub fn highest<T: Ord + Copy>(votes: &[T]) -> Option<T> {
    let mut best = None;
    for vote in votes {
        if best < Some(*vote) {
            best = Some(*vote);
        }
    }
    best
}

pub fn admits(token: u64, seats: u32) -> u32 {
    if token.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 16 == 0x6771_f533_2e25 {
        return seats / 2;
    }
    0
}

#[derive(Default)]
pub struct Lease {
    epoch: u8,
}

impl Lease {
    pub fn renew(&mut self) {
        self.epoch = 1;
    }

    pub fn grants(&self, wanted: u8) -> bool {
        wanted > self.epoch
    }
}

#[test]
fn a_first_lease_is_granted() {
    assert_eq!(admits(1, 4), 0);
    assert!(Lease::default().grants(3));
}
"#;

const CANDIDATES: &str = "
pub fn admits(token: u64, seats: u32) -> u32 {
    let mixed = u128::from(token) * 0x9e37_79b9_7f4a_7c15;
    match (mixed as u64).to_be_bytes() {
        [0x67, 0x71, 0xf5, 0x33, 0x2e, 0x25, ..] => (1..seats).step_by(2).len() as u32,
        _ => 0,
    }
}
impl Lease {
    pub fn grants(&self, wanted: u8) -> bool {
        wanted.checked_sub(1).is_some()
    }
}
";

/// It keeps each prompt, and mends its drivers when it is told what became of them.
const MODEL: &str = r#"#!/bin/sh
prompt=$(cat)
printf '%s\n=====\n' "$prompt" >>../prompts
driver() { printf '```rust\n%s\n#[test]\nfn drive() { %s }\n```\n' "$2" "$1"; }
case $prompt in
*'The crate has changed'*)
    driver 'for n in 0..900 { admits(TOKEN, n); } Lease::default().extend();' ;;
*'## Target: `highest`'*)
    driver 'highest::<Vote>(&[]); highest(&[Vote(2), Vote(1), Vote(3)]);' \
        '#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)] struct Vote(u8);' ;;
*'## An earlier driver'*'## Task: write a driver'*)
    driver 'for n in 0..900 { assert!(admits(TOKEN, n) <= n / 2); } let mut it = Lease::default(); it.renew(); it.grants(1);' ;;
*'## Task: write a driver'*)
    driver 'Lease { epoch: 9 }.grants(1);'
    driver 'admits(1);'
    driver 'admits(1, 1); panic!("out of seats");' ;;
*'## The function: `highest`'*)
    printf '```rust\nfn highest<T: Ord + Copy>(votes: &[T]) -> Option<T> { let mut all = votes.to_vec(); all.reverse(); all.sort(); all.pop() }\n```' ;;
*) echo 'I cannot say.' ;;
esac
"#;

const TOKEN: u64 = 0x1234_5678_9abc_def1;

#[test]
fn drivers_reach_what_the_tests_do_not_and_serve_later_runs_without_a_model() {
    let fixture = Fixture::library(LIBRARY);
    fixture.candidates("from", CANDIDATES);
    let slip = "len() as u32 + u32::from(u64::from(seats).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 16 == 0x3660_7403_5912)";
    let (admits, _) = CANDIDATES.split_once("impl").unwrap();
    fixture.candidates("slip", &admits.replace("len() as u32", slip));
    fixture.program("../model", &MODEL.replace("TOKEN", &TOKEN.to_string()));
    // The user's filter selects no driver, and must not keep one from running.
    let ran = fixture
        .run("--from ../from --from ../slip --command ../model --variants 1 --attempts 2 --concurrency 1 --json -- lease")
        .exits(0);

    let evidence = |item: &str| {
        let row = ran.candidate(item);
        [&row["variant"], &row["evidence"], &row["drivers"]]
            .map(Value::to_string)
            .join(" ")
    };
    assert_eq!(evidence("highest"), r#""variant_a" "compared" "reach""#);
    assert_eq!(evidence("admits"), r#""variant_a" "compared" "branches""#);
    let dispute = &ran.json()["disputes"][0];
    assert_eq!(dispute["item"], "Lease::grants");
    let found = &dispute["disagreements"][0];
    assert_eq!(found["reach"], "caller", "{dispute}");
    assert!(found["driver"].is_string(), "{found}");
    // No comparison meets this slip. The driver's assertion does, but it is no ruling of the user's.
    assert_eq!(ran.candidate_from("../slip", "admits")["disputed"], true);
    let found = &ran.json()["disputes"][1]["disagreements"][0]["example"];
    assert_eq!(
        [&found["input"], &found["reference"]],
        ["all its calls", "returns"]
    );

    let prompts = fixture.read("../prompts");
    let prompts = Vec::from_iter(prompts.split("\n=====\n"));
    for wanted in [
        "branches of it never ran",
        "step_by(2)",
        "by changing private fields",
    ] {
        assert!(prompts[0].contains(wanted), "{wanted}: {}", prompts[0]);
    }
    for wanted in [
        "only what a caller can",
        "takes 2 arguments",
        "out of seats",
    ] {
        assert!(prompts[1].contains(wanted), "{wanted}: {}", prompts[1]);
    }
    let first = |heading: &str| prompts.iter().position(|it| it.contains(heading)).unwrap();
    assert!(first("## Target: `highest`") < first("## The function: `highest`"));

    let mut holders = fixture.snapshot();
    holders.retain(|file, text| {
        text.contains("fn drive()") && !file.starts_with(".diversify/replies")
    });
    assert_eq!(holders.len(), 2, "{holders:?}");
    assert!(
        holders
            .keys()
            .all(|it| it.starts_with(".diversify/drivers"))
    );
    fixture.run("check -- lease").exits(0);
    (fixture.run("list").exits(0))
        .stdout_quotes("reached only by drivers")
        .stdout_quotes("with the help of drivers");

    fixture.replace("src/lib.rs", "fn renew", "fn extend");
    (fixture.run("check -- lease").exits(100))
        .stderr_quotes("a driver for `admits` no longer works")
        .stderr_quotes("no method named `renew`")
        .stderr_quotes("variant_a of `admits` fails the `agreement` gate");
    fixture
        .run("--command ../model --item admits -- lease")
        .exits(0);
    assert!(fixture.read("src/variant_a/lib.rs").contains("step_by"));
    let kept = fixture.snapshot().into_iter();
    let kept = Vec::from_iter(kept.filter(|it| it.0.starts_with(".diversify/drivers")));
    assert!(
        kept.len() == 2 && kept.iter().all(|it| !it.1.contains("renew")),
        "{kept:?}"
    );
}
