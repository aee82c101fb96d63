//! The gates that run candidates: `reach`, `agreement` and `tests`.
//!
//! A run is dear, so each folder here holds many cases: a crate, and candidates for it. The
//! comment above each candidate says what must become of it.

use serde_json::Value;

use crate::fixture::{Fixture, MANIFEST, Ran};

const FLAGS: &str = "--from ../other --min-distance 0 --variants 1 --dry-run --json --timeout 20";

#[test]
fn candidates_are_compared_on_all_that_a_caller_can_see() {
    let candidates = include_str!("compared/candidates.rs");
    let fixture = Fixture::library(include_str!("compared/reference.rs"));
    fixture.candidates("other", candidates);
    let ran = fixture.run(FLAGS);
    check(&ran, candidates);

    let detail = ran.candidate("Node::observe")["detail"].to_string();
    assert!(detail.contains("perturbed: term from 5 to 3"), "{detail}");
    assert!(
        detail.contains(r"reference:\n  self.vote = Some(1)\ncandidate:\n  self.vote = None"),
        "{detail}"
    );
    let clamp = ran.candidate("clamp");
    assert_eq!(
        (&clamp["branches"], &clamp["branches_ran"]),
        (&2.into(), &2.into())
    );
    assert!(clamp["inputs"].as_u64().unwrap() > 20, "{clamp}");

    let strict = fixture.run(&format!("{FLAGS} --strict"));
    assert_verdict(&strict, "Log::len", "agreement: forged private state");
    assert_verdict(&strict, "clamp", "compared");
}

#[test]
fn what_cannot_be_compared_is_left_to_the_tests() {
    let candidates = include_str!("tested/candidates.rs");
    let fixture = Fixture::library(include_str!("tested/reference.rs"));
    fixture.candidates("other", candidates);
    check(&fixture.run(FLAGS), candidates);
}

#[test]
fn an_old_strict_crate_without_std_is_compared_and_its_doctests_count() {
    let candidates = include_str!("no_std/candidates.rs");
    let fixture = Fixture::library(include_str!("no_std/reference.rs"));
    let manifest = MANIFEST
        .replace("2024", "2015")
        .replace("doctest = false", "");
    fixture
        .write("Cargo.toml", manifest)
        .candidates("other", candidates);
    check(&fixture.run(FLAGS), candidates);
}

/// Holds the run to each `// ITEM => VERDICT` line of `candidates`.
#[track_caller]
fn check(ran: &Ran, candidates: &str) {
    let comments = candidates
        .lines()
        .filter_map(|line| line.trim().strip_prefix("// "));
    let cases: Vec<_> = comments
        .filter_map(|comment| comment.split_once(" => "))
        .collect();
    let wrong = cases
        .iter()
        .filter_map(|(item, expected)| mismatch(&ran.candidate(item), expected));
    let wrong: Vec<String> = wrong.collect();
    assert!(wrong.is_empty(), "{}\n{}", wrong.join("\n"), ran.stderr);
    assert_eq!(
        ran.json()["candidates"].as_array().unwrap().len(),
        cases.len()
    );
}

#[track_caller]
fn assert_verdict(ran: &Ran, item: &str, expected: &str) {
    assert_eq!(mismatch(&ran.candidate(item), expected), None);
}

/// A verdict is the rejecting gate or else the evidence, and may add a part of the explanation.
/// `binary` comes later, and is another test's concern.
fn mismatch(candidate: &Value, expected: &str) -> Option<String> {
    let text = |key: &str| candidate[key].as_str().unwrap_or_default();
    let (verdict, explanation) = match text("gate") {
        "" | "binary" => (text("evidence"), text("uncompared").to_owned()),
        gate => (gate, format!("{}\n{}", text("reason"), text("detail"))),
    };
    let (wanted, part) = expected.split_once(": ").unwrap_or((expected, ""));
    let holds = verdict == wanted && explanation.contains(part);
    (!holds).then(|| {
        format!(
            "{} is not {expected:?}, but {verdict}: {explanation}",
            text("item")
        )
    })
}
