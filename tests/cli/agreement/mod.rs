//! The gates that run candidates: `reach`, `agreement` and `tests`.
//!
//! A run is dear, so each folder here holds many cases: a crate, and candidates for it. The
//! comment above each candidate says what must become of it.

use std::collections::BTreeSet;

use expect_test::expect;
use serde_json::Value;

use crate::fixture::{Fixture, MANIFEST, Ran};

const FLAGS: &str = "--from ../other --min-distance 0 --variants 1 --dry-run --json --timeout 20";
const LOOSE: &str = "--min-evidence tested";

#[test]
fn candidates_are_compared_on_all_that_a_caller_can_see() {
    let candidates = include_str!("compared/candidates.rs");
    let fixture = Fixture::library(include_str!("compared/reference.rs"));
    fixture.candidates("other", candidates);
    let ran = fixture.run(&format!("{FLAGS} {LOOSE}"));
    check(&ran, candidates);

    let detail = ran.candidate("Node::observe")["detail"].to_string();
    assert!(
        detail.contains("perturbed: self.term from 3 to 5"),
        "{detail}"
    );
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
}

#[test]
fn every_branch_must_run_and_what_is_found_is_written_down() {
    let (reference, candidates) = (
        include_str!("branches/reference.rs"),
        include_str!("branches/candidates.rs"),
    );
    let fixture = Fixture::library(reference);
    fixture.candidates("other", candidates);
    let ran = fixture.run(FLAGS);
    check(&ran, candidates);

    let json = ran.json();
    let finding = |it: &Value| {
        let line = reference
            .lines()
            .nth(it["line"].as_u64().unwrap() as usize - 1);
        format!("{} {}\n", line.unwrap().trim(), it["message"])
    };
    let findings: String = json["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(finding)
        .collect();
    expect![[r#"
        self.end - self.start "panics in a debug build: attempt to subtract with overflow"
        *entries.last().unwrap() "panics: called `Option::unwrap()` on a `None` value"
        pub fn pairs(mut count: u8) -> u8 { "never returns"
    "#]]
    .assert_eq(&findings);

    let tests: Vec<String> = disagreements(&ran)
        .filter_map(|it| Some(it["test"].as_str()?.to_owned()))
        .collect();
    let modules = tests.iter().enumerate();
    let modules =
        modules.map(|(number, test)| format!("mod written{number} {{ use super::*; {test} }}"));
    let outcome = Fixture::library(&format!("{reference}{}", String::from_iter(modules)))
        .cargo("test written");
    assert!(tests.len() >= 6, "{tests:?}");
    outcome.stdout_quotes(&format!("0 passed; {} failed", tests.len()));

    let classes =
        |ran: &Ran| BTreeSet::from_iter(disagreements(ran).map(|it| it["class"].to_string()));
    assert_eq!(
        classes(&ran),
        classes(&fixture.run(&format!("{FLAGS} --seed 7")))
    );
}

#[test]
fn what_cannot_be_compared_is_left_to_the_tests() {
    let candidates = include_str!("tested/candidates.rs");
    let fixture = Fixture::library(include_str!("tested/reference.rs"));
    fixture.candidates("other", candidates);
    check(&fixture.run(&format!("{FLAGS} {LOOSE}")), candidates);
}

#[test]
fn effects_are_compared_in_their_order_and_under_faults() {
    let candidates = include_str!("effects/candidates.rs");
    let fixture = Fixture::library(include_str!("effects/reference.rs"));
    fixture.candidates("other", candidates);
    let ran = fixture.run(FLAGS);
    check(&ran, candidates);
    expect![[r#"
        input:
          self = Node { term: 3, disk: Memory(2), network: _ }
          candidate = 1
        effects:
          reference                         │ candidate
          Memory::save(3) -> Ok(())         │ self.network.send(1, 3) -> Ok(())
          self.network.send(1, 3) -> Ok(()) │ Memory::save(3) -> Ok(())"#]]
    .assert_eq(ran.candidate("Node::vote")["detail"].as_str().unwrap());
}

#[test]
fn the_search_goes_far_from_the_tests_and_counts_what_a_body_costs() {
    let candidates = include_str!("far/candidates.rs");
    let fixture = Fixture::library(include_str!("far/reference.rs"));
    fixture.candidates("other", candidates);
    let ran = fixture.run(FLAGS);
    check(&ran, candidates);
    let (cost, types) = (
        &ran.candidate("distinct")["cost"],
        &ran.candidate("lowest")["types"],
    );
    assert_eq!(cost["candidate"]["growth"], "linear");
    assert!(cost["reference"]["steps"].as_u64() > Some(0), "{cost}");
    expect![[r#"["lowest<Tied>","lowest<f64>","lowest<i32>"]"#]].assert_eq(&types.to_string());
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

fn disagreements(ran: &Ran) -> impl Iterator<Item = Value> {
    let list = |value: &Value| value.as_array().unwrap().clone();
    let disputes = list(&ran.json()["disputes"]).into_iter();
    disputes.flat_map(move |it| list(&it["disagreements"]))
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
