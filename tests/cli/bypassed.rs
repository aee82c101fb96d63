//! A fix to a helper reaches the bodies that do its work themselves.

use crate::fixture::Fixture;

const LIBRARY: &str = "
const FIRST: u64 = 1;

fn admits(seq: u64) -> bool {
    seq >= FIRST // FIX
}

pub fn commit(log: &mut Vec<u64>, seq: u64) -> bool {
    if !admits(seq) {
        return false;
    }
    log.push(seq);
    true
}

pub fn skip(seq: u64, by: u64) -> u64 {
    seq.saturating_add(by).max(FIRST)
}

#[test]
fn works() {
    assert!(commit(&mut vec![], 1) && !commit(&mut vec![], 0));
    assert_eq!(skip(2, 3), 5);
}
";

/// The second has a branch that cannot run, so it is held.
const CANDIDATES: &str = "
pub fn commit(log: &mut Vec<u64>, seq: u64) -> bool {
    let entry = std::num::NonZeroU64::new(seq);
    log.extend(entry.map(u64::from));
    entry.is_some()
}

pub fn skip(seq: u64, by: u64) -> u64 {
    match u128::from(seq) + u128::from(by) {
        0 => 1,
        sum if sum >> 100 > 0 => 7,
        sum => u64::try_from(sum).unwrap_or(u64::MAX),
    }
}
";

#[test]
fn a_change_to_a_bypassed_helper_makes_bodies_and_held_candidates_stale() {
    let fixture = Fixture::library(LIBRARY);
    fixture.candidates("own", CANDIDATES);
    fixture.run("--from ../own --variants 1").exits(0);
    // The helper whose `dead_code` warning is silenced is on record.
    assert!(fixture.read("src/lib.rs").contains("allow(dead_code)"));
    let lock = fixture.read("diversify.lock");
    assert!(
        lock.contains("bypassed = { FIRST = ") && lock.contains(", admits = "),
        "{lock}"
    );
    assert!(fixture.path(".diversify/held").exists());

    fixture.replace("src/lib.rs", "// FIX", "// A comment is no change.");
    fixture.run("check --quick").exits(0);

    // Neither the tests nor the comparison can see this change.
    fixture.replace("src/lib.rs", "FIRST: u64 = 1", "FIRST: u64 = 2 - 1");
    let said = fixture.run("check --quick").exits(100).stderr;
    assert!(
        said.contains("it does the work of `FIRST`, which has changed since"),
        "{said}"
    );

    let ran = fixture
        .run("--from ../own --variants 1 --min-evidence tested --json")
        .exits(100);
    for item in ["commit", "skip"] {
        let reason = ran.candidate(item)["reason"].to_string();
        assert!(reason.contains("a helper that has changed"), "{reason}");
    }

    fixture.run("sync --restore commit").exits(0);
    fixture.run("check --quick").exits(0);
}
