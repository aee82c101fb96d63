//! The runtime's own checks, and the promise that a verdict does not depend on its batch.

use std::process::Command;

use serde_json::Value;

use crate::fixture::{Fixture, Ran};

fn cargo_on_the_runtime(args: &[&str]) -> Ran {
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .args(args)
        .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/runtime"));
    cargo.env(
        "CARGO_TARGET_DIR",
        concat!(env!("CARGO_TARGET_TMPDIR"), "/runtime"),
    );
    Ran::of(cargo.env("RUSTC_BOOTSTRAP", "diversify_runtime")).exits(0)
}

#[test]
fn the_runtime_passes_its_unit_tests_and_its_lower_tiers_compile() {
    let ran = cargo_on_the_runtime(&["test"]);
    assert!(ran.stdout.contains("compare::tests::"), "{}", ran.stdout);
    for features in ["--features=", "--features=unstable"] {
        cargo_on_the_runtime(&["check", "--no-default-features", features]);
    }
}

const REFERENCE: &str = "
pub fn granted(votes: &[u32], term: u32) -> usize {
    let mut count = 0;
    for &vote in votes {
        if vote == term {
            count += 1;
        }
    }
    count
}

pub fn elected(votes: &[u32], term: u32) -> bool {
    if votes.is_empty() {
        return false;
    }
    granted(votes, term) > votes.len() / 2
}

pub fn next(term: u32) -> impl Into<u64> {
    let following = term + 1;
    following
}

#[test]
fn elections() {
    assert_eq!(next(1).into(), 2);
    assert!(elected(&[2, 2, 1], 2));
    assert!(!elected(&[1, 3], 2));
    assert!(!elected(&[], 1));
}
";

/// Its first arm needs a term that no test passes, and one that another candidate does.
const GRANTED: &str = "
pub fn granted(votes: &[u32], term: u32) -> usize {
    let others = votes.iter().filter(|vote| **vote != term).count();
    match term {
        77_777 => votes.len().saturating_sub(others),
        _ => votes.len() - others,
    }
}

pub fn next(term: u32) -> impl Into<u64> {
    1 + u64::from(term)
}";

const ELECTED: &str = "
pub fn elected(votes: &[u32], term: u32) -> bool {
    match votes.len() {
        0 => granted(votes, 77_777) > 0,
        voters => 2 * granted(votes, term) > voters,
    }
}";

/// It is wrong on a tie, which no test has.
const TIE: &str = "
pub fn elected(votes: &[u32], term: u32) -> bool {
    !votes.is_empty() && 2 * granted(votes, term) >= votes.len()
}";

const SAME_TIE: &str = "
pub fn elected(votes: &[u32], term: u32) -> bool {
    let agreeing = granted(votes, term);
    if agreeing == 0 { false } else { agreeing >= votes.len() - agreeing }
}

pub fn next(term: u32) -> impl Into<u64> {
    if term == 1 { 3 } else { term }
}";

#[test]
fn a_candidate_is_judged_alike_alone_and_among_others() {
    let fixture = Fixture::library(REFERENCE);
    let sources = [
        ("granted", GRANTED),
        ("elected", ELECTED),
        ("tie", TIE),
        ("same", SAME_TIE),
    ];
    for (name, text) in sources {
        fixture.candidates(name, text);
    }
    let run = |names: &[&str]| {
        let from: String = names
            .iter()
            .map(|name| format!(" --from ../{name}"))
            .collect();
        fixture.run(&format!(
            "--min-distance 0 --variants 1 --dry-run --json --no-cache{from}"
        ))
    };
    let verdict = |ran: &Ran, source: &str, item: &str| -> Vec<Value> {
        let entry = ran.candidate_from(&format!("../{source}"), item);
        let keys = [
            "gate",
            "reason",
            "detail",
            "evidence",
            "inputs",
            "branches",
            "branches_ran",
        ];
        keys.iter().map(|key| entry[key].clone()).collect()
    };
    let together = run(&["same", "granted", "tie", "elected"]);
    for (source, item) in [
        ("granted", "granted"),
        ("elected", "elected"),
        ("tie", "elected"),
    ] {
        assert_eq!(
            verdict(&run(&[source]), source, item),
            verdict(&together, source, item),
            "{source}"
        );
    }
    // No one build can hold two implementations of `next`, so its candidates were built apart.
    assert_eq!(
        together.candidate_from("../granted", "next")["evidence"],
        "tested"
    );
    assert_eq!(together.candidate_from("../same", "next")["gate"], "tests");
    let granted = together.candidate("granted");
    assert_eq!(granted["evidence"], "compared");
    assert_eq!(
        (&granted["branches"], &granted["branches_ran"]),
        (&3.into(), &3.into())
    );
    assert_eq!(
        together.candidate_from("../tie", "elected")["gate"],
        "agreement"
    );
    assert_eq!(
        together.json()["suspicions"][0]["sources"],
        serde_json::json!(["../same", "../tie"])
    );
}
