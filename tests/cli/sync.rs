//! What happens to the variants when the reference changes.

use crate::fixture::Fixture;
use crate::quorum::{self, fix_the_reference};

const VARIANT_A: &str = "src/variant_a/lib.rs";

fn port_the_fix(fixture: &Fixture) {
    fixture.replace(
        VARIANT_A,
        "*median >= index",
        "index != 0 && *median >= index",
    );
}

#[track_caller]
fn assert_every_replica_has_the_fix(fixture: &Fixture) {
    fixture.write(
        "tests/fix.rs",
        "#[test]\nfn fixed() { assert!(!demo::is_committed(&[1, 1, 1], 0)); }\n",
    );
    for variant in ["variant_a", "variant_b"] {
        fixture
            .cargo(&format!("test --test fix --features {variant}"))
            .exits(0)
            .says("1 passed");
    }
}

#[test]
fn a_contributor_without_a_key_gets_a_fix_into_every_replica() {
    let fixture = quorum::diversified();
    fix_the_reference(&fixture);
    fixture
        .run("check")
        .exits(100)
        .says("variant_a of `is_committed` is stale")
        .says("cargo diversify sync");

    fixture
        .run("sync")
        .exits(0)
        .says("Dropping variant_b of `is_committed`");
    fixture.run("check").exits(0);
    assert!(fixture.read(VARIANT_A).contains("fn highest"));
    assert_every_replica_has_the_fix(&fixture);
}

#[test]
fn a_fix_ported_by_hand_is_judged_and_kept() {
    let fixture = quorum::diversified();
    fix_the_reference(&fixture);
    port_the_fix(&fixture);
    fixture
        .run("check --quick")
        .exits(100)
        .says("to judge your edit");

    fixture
        .run("sync")
        .exits(0)
        .says("your edit to variant_a of `is_committed`");
    fixture.run("check").exits(0);
    assert!(fixture.read(VARIANT_A).contains("index != 0"));
    assert!(fixture.read("diversify.lock").contains("edited"));
    assert_every_replica_has_the_fix(&fixture);

    // The body is now the user's, so the next change must not drop it.
    fixture.replace("src/lib.rs", "index > 0 &&", "index >= 1 &&");
    let before = fixture.snapshot();
    fixture.run("sync").exits(100).says("it holds your edits");
    assert_eq!(fixture.snapshot(), before);
}

#[test]
fn a_wrong_edit_blocks_the_sync_and_stays_where_it_is() {
    let fixture = quorum::diversified();
    fixture.replace(VARIANT_A, "*median >= index", "*median > index");
    let before = fixture.snapshot();
    let ran = fixture
        .run("sync --json")
        .exits(100)
        .says("fails the `agreement` gate");
    assert_eq!(ran.json()["problems"][0]["file"], VARIANT_A);
    assert_eq!(ran.json()["variants"][0]["items"], 1);
    assert!(!fixture.run("sync").stdout.contains("build a replica"));
    assert_eq!(fixture.snapshot(), before);
}

#[test]
fn keep_vouches_for_a_stale_body_that_still_agrees() {
    let fixture = quorum::diversified();
    fixture.replace("src/lib.rs", "*term > best", "*term >= best");
    fixture
        .run("sync --keep higest")
        .exits(1)
        .says("matches no item");
    fixture.run("sync --keep highest").exits(0);
    assert!(fixture.read(VARIANT_A).contains("fn highest"));
    fixture.run("check --quick").exits(0);

    fixture
        .replace("src/lib.rs", "let mut best = 0;", "let mut best = 3;")
        .replace("src/lib.rs", "&[]), 0", "&[]), 3");
    fixture
        .run("sync --keep highest")
        .exits(100)
        .says("fails the `agreement` gate");
}

#[test]
fn a_rename_is_followed() {
    let fixture = quorum::diversified();
    fixture.replace("src/lib.rs", "is_committed", "has_quorum");
    fixture
        .run("check --quick")
        .exits(100)
        .says("cargo diversify sync");
    fixture
        .run("sync")
        .exits(0)
        .says("`is_committed` to `has_quorum`");
    assert!(fixture.read(VARIANT_A).contains("fn has_quorum"));
    fixture.run("check --quick --min-share 100").exits(0);
}

#[test]
fn without_the_lock_a_body_needs_keep_and_protects_nothing() {
    let fixture = quorum::diversified();
    std::fs::remove_file(fixture.path("diversify.lock")).unwrap();
    fixture
        .run("sync")
        .exits(100)
        .says("the lock does not know it");
    fixture.run("sync --keep .").exits(0);
    fixture.run("check --quick --min-share 100").exits(0);
    fixture.run("check --quick --min-protected 1").exits(100);
}

#[test]
fn a_higher_standard_discards_nothing_that_was_filed() {
    let fixture = quorum::diversified();
    let before = fixture.snapshot();
    fixture
        .run("--rules --min-distance 1")
        .exits(100)
        .says("less demanding options");
    assert_eq!(fixture.snapshot(), before);
}
