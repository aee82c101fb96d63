//! What happens to the variants when the reference changes.

use expect_test::expect;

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
            .stdout_quotes("1 passed");
    }
}

#[test]
fn a_contributor_without_a_key_gets_a_fix_into_every_replica() {
    let fixture = quorum::diversified();
    fix_the_reference(&fixture);
    fixture.run("check").exits(100).errors(expect![[r#"
        error: variant_a of `is_committed` is stale
          --> src/lib.rs:3
          note: the reference changed after this variant was accepted
          note: the variant is at src/variant_a/lib.rs:6
          help: run `cargo diversify sync` to fall back to the reference, or port the change by hand first
        error: variant_b of `is_committed` is stale
          --> src/lib.rs:3
          note: the reference changed after this variant was accepted
          note: the variant is at src/variant_b/lib.rs:6
          help: run `cargo diversify sync` to fall back to the reference, or port the change by hand first"#]]);

    fixture.run("sync").exits(0).message(
        "Dropping",
        expect![[r#"
            Dropping variant_a of `is_committed`, which is stale
            Dropping variant_b of `is_committed`, which is stale"#]],
    );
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
        .errors(expect![[r#"
            error: variant_a of `is_committed` is stale
              --> src/lib.rs:3
              note: the reference changed after this variant was accepted
              note: the variant is at src/variant_a/lib.rs:6
              help: run `cargo diversify sync` to judge your edit against the new reference
            error: variant_b of `is_committed` is stale
              --> src/lib.rs:3
              note: the reference changed after this variant was accepted
              note: the variant is at src/variant_b/lib.rs:6
              help: run `cargo diversify sync` to fall back to the reference, or port the change by hand first"#]]);

    fixture.run("sync").exits(0).message(
        "Accepted",
        expect!["Accepted your edit to variant_a of `is_committed`"],
    );
    fixture.run("check").exits(0);
    assert!(fixture.read(VARIANT_A).contains("index != 0"));
    assert!(fixture.read("diversify.lock").contains("edited"));
    assert_every_replica_has_the_fix(&fixture);

    // The body is now the user's, so the next change must not drop it.
    fixture.replace("src/lib.rs", "index > 0 &&", "index >= 1 &&");
    let before = fixture.snapshot();
    fixture.run("sync").exits(100).errors(expect![[r#"
        error: variant_a of `is_committed` is stale
          --> src/lib.rs:2
          note: the reference changed after this variant was accepted
          note: the variant is at src/variant_a/lib.rs:6
          note: it holds your edits, or the lock does not know it
          help: port the change by hand, vouch for the body with `cargo diversify sync --keep '^is_committed$'`, or discard it with `cargo diversify remove --force --variant variant_a --item '^is_committed$'`"#]]);
    assert_eq!(fixture.snapshot(), before);
}

#[test]
fn a_wrong_edit_blocks_the_sync_and_stays_where_it_is() {
    let fixture = quorum::diversified();
    fixture.replace(VARIANT_A, "*median >= index", "*median > index");
    let before = fixture.snapshot();
    let ran = fixture.run("sync --json").exits(100).errors(expect![[r#"
        error: variant_a of `is_committed` fails the `agreement` gate
          --> src/variant_a/lib.rs:6
          note: it differs from the reference on an input from the tests
          note: input: [COUNTEREXAMPLE]
          help: mend it, or discard it with `cargo diversify remove --force --variant variant_a --item '^is_committed$'`"#]]);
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
        .errors(expect![[r#"
            error: `--keep higest` matches no item that has a variant
              help: `cargo diversify list` shows their names"#]]);
    fixture.run("sync --keep highest").exits(0);
    assert!(fixture.read(VARIANT_A).contains("fn highest"));
    fixture.run("check --quick").exits(0);

    fixture
        .replace("src/lib.rs", "let mut best = 0;", "let mut best = 3;")
        .replace("src/lib.rs", "&[]), 0", "&[]), 3");
    fixture
        .run("sync --keep highest")
        .exits(100)
        .errors(expect![[r#"
            error: variant_a of `highest` fails the `agreement` gate
              --> src/variant_a/lib.rs:16
              note: it differs from the reference on an input from the tests
              note: input: [COUNTEREXAMPLE]
              help: mend it, or discard it with `cargo diversify remove --force --variant variant_a --item '^highest$'`
            error: variant_b of `highest` fails the `agreement` gate
              --> src/variant_b/lib.rs:11
              note: it differs from the reference on an input from the tests
              note: input: [COUNTEREXAMPLE]
              help: mend it, or discard it with `cargo diversify remove --force --variant variant_b --item '^highest$'`"#]]);
}

#[test]
fn a_rename_is_followed() {
    let fixture = quorum::diversified();
    fixture.replace("src/lib.rs", "is_committed", "has_quorum");
    fixture.run("check --quick").exits(100).errors(expect![[r#"
            error: variant_a of `has_quorum` is still filed as `is_committed`
              --> src/variant_a/lib.rs:6
              help: run `cargo diversify sync` to follow the rename
            error: variant_b of `has_quorum` is still filed as `is_committed`
              --> src/variant_b/lib.rs:6
              help: run `cargo diversify sync` to follow the rename"#]]);
    fixture.run("sync").exits(0).message(
        "Following",
        expect![[r#"
            Following `is_committed` to `has_quorum` in variant_a
            Following `is_committed` to `has_quorum` in variant_b"#]],
    );
    assert!(fixture.read(VARIANT_A).contains("fn has_quorum"));
    fixture.run("check --quick --min-share 100").exits(0);
}

#[test]
fn without_the_lock_a_body_needs_keep_and_protects_nothing() {
    let fixture = quorum::diversified();
    std::fs::remove_file(fixture.path("diversify.lock")).unwrap();
    fixture.run("sync").exits(100).errors(expect![[r#"
        error: variant_a of `highest` is stale
          --> src/lib.rs:21
          note: the reference changed after this variant was accepted
          note: the variant is at src/variant_a/lib.rs:16
          note: it holds your edits, or the lock does not know it
          help: port the change by hand, vouch for the body with `cargo diversify sync --keep '^highest$'`, or discard it with `cargo diversify remove --force --variant variant_a --item '^highest$'`
        error: variant_b of `highest` is stale
          --> src/lib.rs:21
          note: the reference changed after this variant was accepted
          note: the variant is at src/variant_b/lib.rs:11
          note: it holds your edits, or the lock does not know it
          help: port the change by hand, vouch for the body with `cargo diversify sync --keep '^highest$'`, or discard it with `cargo diversify remove --force --variant variant_b --item '^highest$'`
        error: variant_a of `is_committed` is stale
          --> src/lib.rs:3
          note: the reference changed after this variant was accepted
          note: the variant is at src/variant_a/lib.rs:6
          note: it holds your edits, or the lock does not know it
          help: port the change by hand, vouch for the body with `cargo diversify sync --keep '^is_committed$'`, or discard it with `cargo diversify remove --force --variant variant_a --item '^is_committed$'`
        error: variant_b of `is_committed` is stale
          --> src/lib.rs:3
          note: the reference changed after this variant was accepted
          note: the variant is at src/variant_b/lib.rs:6
          note: it holds your edits, or the lock does not know it
          help: port the change by hand, vouch for the body with `cargo diversify sync --keep '^is_committed$'`, or discard it with `cargo diversify remove --force --variant variant_b --item '^is_committed$'`"#]]);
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
        .errors(expect![[r#"
            error: variant_a of `highest` fails the `source` gate
              --> src/variant_a/lib.rs:16
              note: its distance from the reference is 0.65, below 1
              note: Local names, messages, comments, layout, mirrored comparisons, wrappers and unused code do not count. Use another algorithm or another structure.
              note: it was accepted under less demanding options
              help: relax them, or discard it with `cargo diversify remove --force --variant variant_a --item '^highest$'`
            error: variant_b of `highest` fails the `source` gate
              --> src/variant_b/lib.rs:11
              note: its source distance from variant_a is 0.72, and 1.00 is needed
              note: it was accepted under less demanding options
              help: relax them, or discard it with `cargo diversify remove --force --variant variant_b --item '^highest$'`
            error: variant_a of `is_committed` fails the `source` gate
              --> src/variant_a/lib.rs:6
              note: its distance from the reference is 0.61, below 1
              note: Local names, messages, comments, layout, mirrored comparisons, wrappers and unused code do not count. Use another algorithm or another structure.
              note: it was accepted under less demanding options
              help: relax them, or discard it with `cargo diversify remove --force --variant variant_a --item '^is_committed$'`
            error: variant_b of `is_committed` fails the `source` gate
              --> src/variant_b/lib.rs:6
              note: its source distance from variant_a is 0.48, and 1.00 is needed
              note: it was accepted under less demanding options
              help: relax them, or discard it with `cargo diversify remove --force --variant variant_b --item '^is_committed$'`"#]]);
    assert_eq!(fixture.snapshot(), before);
}
