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
          note: the variant is at src/variant_a/lib.rs:14
          help: run `cargo diversify sync` to fall back to the reference, or `sync --port --model NAME` to port the change
        error: variant_b of `is_committed` is stale
          --> src/lib.rs:3
          note: the reference changed after this variant was accepted
          note: the variant is at src/variant_b/lib.rs:14
          help: run `cargo diversify sync` to fall back to the reference, or `sync --port --model NAME` to port the change"#]]);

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
              note: the variant is at src/variant_a/lib.rs:14
              help: run `cargo diversify sync` to judge your edit against the new reference
            error: variant_b of `is_committed` is stale
              --> src/lib.rs:3
              note: the reference changed after this variant was accepted
              note: the variant is at src/variant_b/lib.rs:14
              help: run `cargo diversify sync` to fall back to the reference, or `sync --port --model NAME` to port the change"#]]);
    fixture
        .run("diff is_committed --variant variant_b")
        .exits(0)
        .stdout_is(expect![[r#"
            is_committed in variant_b
            src/lib.rs:3  stale, as the reference changed; imported from second, compared
            the change to the reference since this body was accepted:
             fn is_committed(acks: &[u64], index: u64) -> bool {
                 let mut count = 0;
                 for ack in acks {
                     if *ack >= index {
                         count += 1;
                     }
                 }
            -    count > acks.len() / 2
            +    index > 0 && count > acks.len() / 2
             }
            today's reference, and the body:
             fn is_committed(acks: &[u64], index: u64) -> bool {
            -    let mut count = 0;
            -    for ack in acks {
            -        if *ack >= index {
            -            count += 1;
            -        }
            -    }
            -    index > 0 && count > acks.len() / 2
            +    let (ahead, behind): (Vec<u64>, Vec<u64>) = acks.iter().partition(|ack| **ack >= index);
            +    ahead.len() > behind.len()
             }

        "#]]);

    fixture.run("sync").exits(0).message(
        "Accepted",
        expect!["Accepted your edit to variant_a of `is_committed`"],
    );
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
          note: the variant is at src/variant_a/lib.rs:14
          note: it holds your edits
          help: once the body has the change, or needs none, say so with `cargo diversify sync --keep '^is_committed$'`; or discard it with `cargo diversify remove --force --variant variant_a --item '^is_committed$'`"#]]);
    assert_eq!(fixture.snapshot(), before);
}

#[test]
fn an_edit_does_not_vouch_for_a_change_that_no_gate_can_see() {
    let fixture = quorum::diversified();
    let unseen = "usize::from(index.wrapping_mul(0x9e37_79b9_7f4a_7c15) == 77)";
    fixture
        .replace(
            "src/lib.rs",
            "let mut count = 0",
            &format!("let mut count = {unseen}"),
        )
        .replace(VARIANT_A, "sort_unstable()", "sort()");
    let before = fixture.snapshot();
    fixture.run("sync").exits(100).errors(expect![[r#"
        error: variant_a of `is_committed` is stale
          --> src/lib.rs:3
          note: the reference changed after this variant was accepted
          note: the variant is at src/variant_a/lib.rs:14
          note: you have edited it, but the gates cannot show that it now has the change
          help: once the body has the change, or needs none, say so with `cargo diversify sync --keep '^is_committed$'`; or discard it with `cargo diversify remove --force --variant variant_a --item '^is_committed$'`"#]]);
    assert_eq!(fixture.snapshot(), before);

    // The folder still holds the body as it was before the edit and the fix.
    fixture.run("remove --force --item is_committed").exits(0);
    fixture.run("--from ../first --json").exits(0).reason(
        "is_committed",
        expect!["it was written before the reference last changed, and may lack a fix"],
    );
}

#[test]
fn a_renamed_local_keeps_the_bodies_and_the_rulings() {
    let fixture = Fixture::library(&quorum::REFERENCE.replace(
        "let mut best = 0;",
        "if (terms.len() as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) == 77 {\n        return 1;\n    }\n    let mut best = 0;",
    ));
    fixture.candidates("second", quorum::SECOND);
    fixture
        .run("--variants 1 --from ../second --min-evidence tested")
        .exits(0);
    let branch = || fixture.run("diff highest --json").json()["diffs"][0]["branches"][0].clone();
    let id = branch()["id"].as_str().unwrap().to_owned();
    fixture
        .run(&format!("resolve {id} --cannot-occur too-long"))
        .exits(0);
    fixture
        .run("diff highest")
        .exits(0)
        .stdout_is(expect![[r#"
            highest in variant_a
            src/lib.rs:16  imported from second, tested; [COST]
             fn highest(terms: &[u64]) -> u64 {
            -    if (terms.len() as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) == 77 {  <- never ran: the reference's branch 9f240aed, where its body runs; you ruled that it cannot run: too-long
            -        return 1;
            -    }
            -    let mut best = 0;
            -    for term in terms {
            -        if *term > best {
            -            best = *term;
            -        }
            -    }
            -    best
            +    std::collections::BinaryHeap::from(terms.to_vec())
            +        .pop()
            +        .unwrap_or(0)
             }

        "#]]);

    fixture.replace("src/lib.rs", "best", "top").replace(
        "src/lib.rs",
        "count > acks.len() / 2",
        "count > (acks.len() / 2)",
    );
    fixture.run("check --quick").exits(100).errors(expect![[r#"
            error: variant_a of `highest` is stale
              --> src/lib.rs:16
              note: the reference changed after this variant was accepted
              note: the variant is at src/variant_a/lib.rs:22
              help: the change keeps the meaning, so `cargo diversify sync` keeps the body
            error: variant_a of `is_committed` is stale
              --> src/lib.rs:2
              note: the reference changed after this variant was accepted
              note: the variant is at src/variant_a/lib.rs:14
              help: the change keeps the meaning, so `cargo diversify sync` keeps the body"#]]);

    // A stored text that is not what the lock records proves nothing.
    let before = fixture.snapshot();
    let (file, text) = (before.iter())
        .find(|(file, text)| file.starts_with(".diversify/references") && text.contains("best"))
        .unwrap();
    fixture.write(file.to_str().unwrap(), text.replace("best", "top"));
    let quick = fixture.run("check --quick --json").json();
    assert!(
        quick["problems"][0]["help"]
            .as_str()
            .unwrap()
            .contains("fall back")
    );
    fixture.write(file.to_str().unwrap(), text);

    fixture.run("sync").exits(0).message(
        "Keeping",
        expect![[r#"
            Keeping variant_a of `highest`, as the change keeps the meaning
            Keeping variant_a of `is_committed`, as the change keeps the meaning"#]],
    );
    fixture.run("check --quick --min-share 100").exits(0);
    assert_eq!(branch()["ruling"], "too-long");

    fixture
        .run("remove")
        .exits(0)
        .message("note: ", expect![[r#"
            note: a copy of the bodies and candidates is in `target/diversify/removed/demo`, where `cargo diversify sync --restore REGEX` finds them until `cargo clean`
            note: `.diversify` stays, with 1 ruling"#]]);
    assert!(fixture.path(".diversify/branches").exists());
}

#[test]
fn a_wrong_edit_blocks_the_sync_and_stays_where_it_is() {
    let fixture = quorum::diversified();
    fixture.replace(VARIANT_A, "*median >= index", "*median > index");
    let before = fixture.snapshot();
    let ran = fixture.run("sync --json").exits(100).errors(expect![[r#"
        error: variant_a of `is_committed` fails the `agreement` gate
          --> src/variant_a/lib.rs:14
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
              --> src/variant_a/lib.rs:27
              note: it differs from the reference on an input from the tests
              note: input: [COUNTEREXAMPLE]
              help: mend it, or discard it with `cargo diversify remove --force --variant variant_a --item '^highest$'`
            error: variant_b of `highest` fails the `agreement` gate
              --> src/variant_b/lib.rs:22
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
          --> src/variant_a/lib.rs:14
          help: run `cargo diversify sync` to follow the rename
        error: variant_b of `has_quorum` is still filed as `is_committed`
          --> src/variant_b/lib.rs:14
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
        error: variant_a of `highest` is not in the lock
          --> src/variant_a/lib.rs:27
          note: so nothing shows which reference it was written for
          help: restore the lock from version control, or vouch for the body with `cargo diversify sync --keep '^highest$'`; or discard it with `cargo diversify remove --force --variant variant_a --item '^highest$'`
        error: variant_b of `highest` is not in the lock
          --> src/variant_b/lib.rs:22
          note: so nothing shows which reference it was written for
          help: restore the lock from version control, or vouch for the body with `cargo diversify sync --keep '^highest$'`; or discard it with `cargo diversify remove --force --variant variant_b --item '^highest$'`
        error: variant_a of `is_committed` is not in the lock
          --> src/variant_a/lib.rs:14
          note: so nothing shows which reference it was written for
          help: restore the lock from version control, or vouch for the body with `cargo diversify sync --keep '^is_committed$'`; or discard it with `cargo diversify remove --force --variant variant_a --item '^is_committed$'`
        error: variant_b of `is_committed` is not in the lock
          --> src/variant_b/lib.rs:14
          note: so nothing shows which reference it was written for
          help: restore the lock from version control, or vouch for the body with `cargo diversify sync --keep '^is_committed$'`; or discard it with `cargo diversify remove --force --variant variant_b --item '^is_committed$'`"#]]);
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
              --> src/variant_a/lib.rs:27
              note: its distance from the reference is 0.68, below 1
              note: Local names, messages, comments, layout, mirrored comparisons, wrappers and unused code do not count. Use another algorithm or another structure.
              note: it was accepted under less demanding options
              help: relax them, or discard it with `cargo diversify remove --force --variant variant_a --item '^highest$'`
            error: variant_b of `highest` fails the `source` gate
              --> src/variant_b/lib.rs:22
              note: its distance from the reference is 0.90, below 1
              note: Local names, messages, comments, layout, mirrored comparisons, wrappers and unused code do not count. Use another algorithm or another structure.
              note: it was accepted under less demanding options
              help: relax them, or discard it with `cargo diversify remove --force --variant variant_b --item '^highest$'`
            error: variant_a of `is_committed` fails the `source` gate
              --> src/variant_a/lib.rs:14
              note: its distance from the reference is 0.61, below 1
              note: Local names, messages, comments, layout, mirrored comparisons, wrappers and unused code do not count. Use another algorithm or another structure.
              note: it was accepted under less demanding options
              help: relax them, or discard it with `cargo diversify remove --force --variant variant_a --item '^is_committed$'`
            error: variant_b of `is_committed` fails the `source` gate
              --> src/variant_b/lib.rs:14
              note: its distance from the reference is 0.49, below 1
              note: Local names, messages, comments, layout, mirrored comparisons, wrappers and unused code do not count. Use another algorithm or another structure.
              note: it was accepted under less demanding options
              help: relax them, or discard it with `cargo diversify remove --force --variant variant_b --item '^is_committed$'`"#]]);
    assert_eq!(fixture.snapshot(), before);
}
