//! What `remove` keeps, and how it comes back.

use expect_test::expect;

use crate::fixture::MANIFEST;
use crate::quorum::{self, REFERENCE};

const VARIANT_A: &str = "src/variant_a/lib.rs";

#[test]
fn a_removed_body_stays_out_until_it_is_restored() {
    let fixture = quorum::diversified();
    let removed = fixture.run("remove --variant variant_a --item is_committed");
    removed.exits(0).message("note: ", expect!["note: what was removed is kept in `.diversify/dropped`, and stays out until you name it with `cargo diversify sync --restore REGEX`"]);
    fixture.run("remove --variant variant_b").exits(0);
    fixture
        .run("diff is_committed")
        .exits(0)
        .stdout_is(expect![[r#"
            dropped bodies
            is_committed in variant_a: you removed it
              .diversify/dropped/is_committed.4679e9cb.toml
              cargo diversify sync --restore '^is_committed$'
            is_committed in variant_b: you removed it
              .diversify/dropped/is_committed.70b7c3d0.toml
              cargo diversify sync --restore '^is_committed$'
        "#]]);
    fixture.run("--from ../first --json").exits(0).reason(
        "is_committed",
        expect!["it was taken out of its variant; `cargo diversify sync --restore` brings it back"],
    );

    fixture.run("sync --restore is_committed").exits(0).message(
        "Restored",
        expect![[r#"
            Restored variant_b of `is_committed`
            Restored variant_a of `is_committed`"#]],
    );
    assert!(fixture.read(VARIANT_A).contains("median"));
    assert!(fixture.read("src/variant_b/lib.rs").contains("partition"));
    fixture.run("check --quick").exits(0);
}

#[test]
fn a_body_stays_out_after_its_function_is_renamed() {
    let fixture = quorum::diversified();
    fixture.run("remove --item highest").exits(0);
    for file in ["src/lib.rs", "../second/src/lib.rs"] {
        fixture.replace(file, "highest", "latest");
    }
    fixture.run("--from ../second --json").exits(0).reason("latest", expect!["it was a body of `highest`, and may lack a fix; if it lacks none, delete that item's records in `.diversify`"]);
}

#[test]
fn a_removed_body_of_the_rules_stays_out_too() {
    let fixture = quorum::untouched();
    let run = "--rules --variants 1 --min-distance 0 --item is_committed";
    fixture.run(run).exits(0);
    let first = fixture.read(VARIANT_A);
    fixture.run("remove --variant variant_a").exits(0);
    let ran = fixture.run(&format!("{run} --json")).reason(
        "is_committed",
        expect!["it was taken out of its variant; `cargo diversify sync --restore` brings it back"],
    );
    assert_eq!(ran.gate("is_committed"), "guard");
    assert_ne!(
        fixture.snapshot().get(std::path::Path::new(VARIANT_A)),
        Some(&first)
    );
}

#[test]
fn a_plain_remove_restores_every_byte_and_leaves_a_copy() {
    let fixture = quorum::diversified();
    fixture
        .run("remove --variant variant_b --item highest")
        .exits(0);
    fixture.replace(VARIANT_A, "sort_unstable()", "sort()");
    let broken = fixture.read("src/lib.rs") + "fn (";
    fixture.write("src/lib.rs", broken);
    let ran = fixture.run("remove --force").exits(0);
    ran.masking(r"files\.\w+", "files.[ID]")
        .message("note: ", expect![[r#"
            note: a copy of the bodies and candidates is in `target/diversify/removed/demo`, where `cargo diversify sync --restore REGEX` finds them until `cargo clean`
            note: a copy of the variant files with your edits is in `target/diversify/removed/files.[ID]`"#]]);
    assert_eq!(fixture.read("src/lib.rs"), format!("{REFERENCE}fn ("));
    assert_eq!(fixture.read("Cargo.toml"), MANIFEST);
    assert!(!fixture.path(".diversify").exists());
    let copies = walkdir::WalkDir::new(fixture.path("target/diversify/removed"));
    let mut texts =
        (copies.into_iter().flatten()).flat_map(|it| std::fs::read_to_string(it.path()));
    assert!(texts.any(|it| it.contains("sort()")));

    fixture.write("src/lib.rs", REFERENCE);
    fixture.run("sync --restore highest").exits(0).message(
        "Restored",
        expect![[r#"
            Restored variant_b of `highest`
            Restored variant_a of `highest`"#]],
    );
    let ran = fixture
        .run("--from ../second --item is_committed --json")
        .exits(0);
    assert_eq!(ran.gate("is_committed"), "accepted");
}

#[test]
fn no_filter_in_the_manifest_hides_a_body() {
    let fixture = quorum::diversified();
    let manifest =
        fixture.read("Cargo.toml") + "\n[package.metadata.diversify]\nskip = [\"highest\"]\n";
    fixture.write("Cargo.toml", manifest);
    fixture.run("diff").exits(0).stdout_quotes("BinaryHeap");
    assert_eq!(
        fixture.run("list --item highest --json").exits(0).json()["items"][0]["item"],
        "highest"
    );
    assert_eq!(
        fixture.run("diff --skip highest --json").json()["diffs"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
    assert_eq!(
        fixture.run("remove --item highest --json").exits(0).json()["bodies"],
        2
    );
}
