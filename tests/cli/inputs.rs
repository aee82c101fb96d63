//! An input that showed a difference is stored, and tried on the item's other bodies.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::fixture::{Fixture, Ran};

const REFERENCE: &str = r#"
pub struct Peer {
    pub label: String,
    credit: u64,
}

pub fn window(peer: &Peer, size: u64) -> u64 {
    (size / 2).max(peer.label.len() as u64)
}

pub fn credit(peer: &Peer) -> u64 {
    peer.credit / 4
}

#[test]
fn runs() {
    let peer = Peer { label: std::env::var("PEER_LABEL").unwrap(), credit: 9 };
    assert_eq!((window(&peer, 40), credit(&peer)), (20, 2));
}
"#;

/// Each is wrong on one number, which it names only by its square.
const HIDDEN: &str = "
pub fn window(peer: &Peer, size: u64) -> u64 {
    let slip = u64::from(size.wrapping_mul(size) == 6_049_261_729);
    [size >> 1, peer.label.len() as u64].into_iter().fold(0, u64::max) + slip
}

pub fn credit(peer: &Peer) -> u64 {
    (peer.credit >> 2) + u64::from(peer.credit.wrapping_mul(peer.credit) == 3_086_358_025)
}";

/// Each names that number, so its own search finds it.
const PLAIN: &str = "
pub fn window(peer: &Peer, size: u64) -> u64 {
    match size {
        77_777 => 0,
        _ => std::cmp::max(peer.label.len() as u64, size >> 1),
    }
}

pub fn credit(peer: &Peer) -> u64 {
    if peer.credit == 55_555 { 0 } else { peer.credit >> 2 }
}";

fn run(fixture: &Fixture, args: &str) -> Ran {
    Ran::of(fixture.command(args).env("PEER_LABEL", "q7Zr2xKp"))
}

fn stored(fixture: &Fixture) -> BTreeMap<PathBuf, String> {
    let mut files = fixture.snapshot();
    files.retain(|file, _| file.starts_with(".diversify/inputs"));
    files
}

/// The item and the reach of each failure of `agreement`.
fn differences(ran: &Ran) -> Vec<String> {
    let problems = ran.json()["problems"].as_array().unwrap().clone();
    let line = |it: &serde_json::Value| format!("{} {}", it["message"], it["notes"][0]);
    problems.iter().map(line).collect()
}

#[test]
fn what_one_candidate_shows_is_held_against_the_others() {
    let fixture = Fixture::library(REFERENCE);
    fixture
        .candidates("hidden", HIDDEN)
        .candidates("plain", PLAIN);
    run(&fixture, "--from ../hidden --variants 1").exits(0);
    let filed = fixture.snapshot();

    // The filed bodies have passed, and are tried on what a later candidate shows in the same run.
    let args = "--from ../plain --variants 2 --json";
    let disputes = |ran: Ran| ran.json()["disputes"].as_array().unwrap().len();
    assert_eq!(disputes(run(&fixture, &format!("{args} --dry-run"))), 4);
    assert_eq!(fixture.snapshot(), filed);
    assert_eq!(disputes(run(&fixture, args)), 4);
    let (inputs, written) = (stored(&fixture), fixture.snapshot());
    let kinds = inputs.values().map(|it| it.contains("Forged"));
    assert_eq!(Vec::from_iter(kinds), [true, false], "{inputs:?}");
    let label = "q7Zr2xKp".bytes().map(|it| it.to_string());
    let label = Vec::from_iter(label).join("\t");
    assert!(
        inputs
            .values()
            .all(|it| !it.replace("\\t", "\t").contains(&label))
    );

    let again = run(&fixture, args);
    assert!(
        again.json()["seconds"]["probe"].is_null(),
        "{}",
        again.stderr
    );
    assert_eq!(fixture.snapshot(), written);

    // Only the inputs are left of that run. The bodies' passes are still in the cache.
    std::fs::remove_dir_all(fixture.path(".diversify")).unwrap();
    for (file, text) in filed.iter().chain(&inputs) {
        fixture.write(file.to_str().unwrap(), text);
    }
    let before = fixture.snapshot();
    let found = differences(&run(&fixture, "check --json").exits(100));
    expect_test::expect![[r#"
        [
            "\"variant_a of `credit` fails the `agreement` gate\" \"it differs from the reference on forged private state\"",
            "\"variant_a of `window` fails the `agreement` gate\" \"it differs from the reference on a perturbed input\"",
        ]
    "#]].assert_debug_eq(&found);
    assert_eq!(fixture.snapshot(), before);

    // A new field leaves the inputs whole. One that holds text where a number goes is passed over.
    fixture
        .replace(
            "src/lib.rs",
            "pub label: String,",
            "pub id: u8, pub label: String,",
        )
        .replace("src/lib.rs", "Peer { label", "Peer { id: 1, label");
    let (file, text) = inputs.first_key_value().unwrap();
    let unfit = text
        .replace("\\t", "\t")
        .replace("Integer\t55555", "Text\t1\t65");
    fixture.write(file.to_str().unwrap(), unfit);
    let ran = run(&fixture, "check --json").exits(100);
    assert_eq!(differences(&ran), found[1..]);
}
