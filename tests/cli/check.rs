//! Each way in which the merge gate fails, and what it lets through.

use expect_test::expect;

use crate::fixture::{Fixture, Ran};
use crate::quorum::{self, diversified};

const VARIANT_A: &str = "src/variant_a/lib.rs";
const VARIANT_B: &str = "src/variant_b/lib.rs";

/// Replaces one function of a variant file.
fn rewrite(fixture: &Fixture, file: &str, name: &str, new: &str) {
    let text = fixture.read(file);
    let start = text.find(&format!("pub fn {name}")).unwrap();
    let end = start + text[start..].find("\n}\n").unwrap() + 3;
    fixture.write(file, format!("{}{new}{}", &text[..start], &text[end..]));
}

#[test]
fn reformatting_and_new_comments_pass_and_nothing_is_written() {
    let fixture = diversified();
    fixture.replace(
        "src/lib.rs",
        "let mut count = 0;",
        "// Count the followers.\n    let mut count = 0; /* none yet */",
    );
    fixture.replace(
        VARIANT_A,
        "sorted.sort_unstable();",
        "sorted.sort_unstable(); // Ascending.",
    );
    fixture.write("rustfmt.toml", "max_width = 40\nhard_tabs = true\n");
    fixture.cargo("fmt").exits(0);
    let before = fixture.snapshot();
    let document = fixture
        .run("check --json --min-share 100 --min-protected 100")
        .exits(0)
        .json();
    assert_eq!(document["warnings"], serde_json::json!([]));
    assert_eq!(fixture.snapshot(), before);
}

#[test]
fn a_crate_without_variants_fails() {
    let ran = quorum::untouched()
        .run("check --json")
        .exits(100)
        .errors(expect![[r#"
            error: there are no variants to check
              help: run `cargo diversify` to make some"#]]);
    assert_eq!(ran.json()["schema"], 1);
}

#[test]
fn a_changed_reference_fails_with_its_line_and_an_annotation() {
    let fixture = diversified();
    quorum::fix_the_reference(&fixture);
    Ran::of(
        fixture
            .command("check --quick")
            .env("GITHUB_ACTIONS", "true"),
    )
    .exits(100)
    .errors(expect![[r#"
        error: variant_a of `is_committed` is stale
          --> src/lib.rs:3
          note: the reference changed after this variant was accepted
          note: the variant is at src/variant_a/lib.rs:14
          help: run `cargo diversify sync` to fall back to the reference, or `sync --port --model NAME` to port the change
        error: variant_b of `is_committed` is stale
          --> src/lib.rs:3
          note: the reference changed after this variant was accepted
          note: the variant is at src/variant_b/lib.rs:14
          help: run `cargo diversify sync` to fall back to the reference, or `sync --port --model NAME` to port the change"#]])
    .stdout_line("::error", expect![[r#"
        ::error file=src/lib.rs,line=3,title=cargo diversify::variant_a of `is_committed` is stale%0Athe reference changed after this variant was accepted%0Athe variant is at src/variant_a/lib.rs:14%0Arun `cargo diversify sync` to fall back to the reference, or `sync --port --model NAME` to port the change
        ::error file=src/lib.rs,line=3,title=cargo diversify::variant_b of `is_committed` is stale%0Athe reference changed after this variant was accepted%0Athe variant is at src/variant_b/lib.rs:14%0Arun `cargo diversify sync` to fall back to the reference, or `sync --port --model NAME` to port the change"#]]);
}

#[test]
fn a_missing_body_fails_only_its_own_variant() {
    let fixture = diversified();
    rewrite(&fixture, VARIANT_B, "highest", "");
    fixture
        .run("check --quick")
        .exits(100)
        .errors(expect![[r#"
            error: variant_b of `highest` is missing
              --> src/lib.rs:21
              note: the lock lists it, but src/variant_b/lib.rs does not hold it
              help: restore it from version control, or run `cargo diversify sync` to fall back to the reference
            error: a `use` line of variant_b has no body behind it
              --> src/lib.rs:33
              help: run `cargo diversify sync` to take it out"#]]);
    fixture.run("check --quick --variant variant_a").exits(0);
    fixture
        .run("check --quick --variant variant_c")
        .exits(100)
        .errors(expect![[r#"
            error: variant_c replaces nothing, so it is the same replica as the reference
              help: fill it with `cargo diversify --model NAME` or `--from DIR`, or take it out with `cargo diversify remove --variant variant_c`"#]]);
}

#[test]
fn an_orphaned_body_fails() {
    let fixture = diversified();
    let text = fixture.read("src/lib.rs");
    let (start, end) = (
        text.find("\n}\n").unwrap() + 3,
        text.find("    best\n}\n").unwrap() + 11,
    );
    fixture.write("src/lib.rs", format!("{}{}", &text[..start], &text[end..]));
    fixture.run("check --quick").exits(100).errors(expect![[r#"
        error: variant_a of `highest` is orphaned
          --> src/variant_a/lib.rs:27
          note: the reference no longer has this function
          help: run `cargo diversify sync` to drop it
        error: variant_b of `highest` is orphaned
          --> src/variant_b/lib.rs:22
          note: the reference no longer has this function
          help: run `cargo diversify sync` to drop it
        error: variant_a of `is_committed` has lost its `use` line
          --> src/lib.rs:3
          help: run `cargo diversify sync` to restore it
        error: variant_b of `is_committed` has lost its `use` line
          --> src/lib.rs:3
          help: run `cargo diversify sync` to restore it"#]]);
}

#[test]
fn a_lost_cfg_line_fails() {
    let fixture = diversified();
    let line =
        "#[cfg_attr(not(any(doc, feature = \"reference\")), cfg(not(feature = \"variant_b\")))]\n";
    fixture.replace(
        "src/lib.rs",
        &format!("{line}pub fn highest"),
        "pub fn highest",
    );
    fixture.run("check --quick").exits(100).errors(expect![[r#"
            error: variant_b of `highest` has lost its cfg line
              --> src/lib.rs:20
              help: run `cargo diversify sync` to restore it"#]]);
}

#[test]
fn a_variant_that_no_longer_builds_or_agrees_fails() {
    let fixture = diversified();
    fixture.replace(VARIANT_A, "sort_unstable()", "sort_unknown()");
    fixture.replace(
        VARIANT_B,
        "ahead.len() > behind.len()",
        "ahead.len() >= behind.len()",
    );
    fixture.run("check --quick").exits(100).errors(expect![[r#"
        error: variant_a of `is_committed` was edited after it was judged
          --> src/variant_a/lib.rs:14
          help: run `cargo diversify sync` to judge the edit
        error: variant_b of `is_committed` was edited after it was judged
          --> src/variant_b/lib.rs:14
          help: run `cargo diversify sync` to judge the edit"#]]);
    fixture.run("check").exits(100).errors(expect![[r#"
        error: variant_a of `is_committed` fails the `compile` gate
          --> src/variant_a/lib.rs:14
          note: does not compile: [OUTPUT]
          note: [OUTPUT]
          help: mend or undo the edit, then run `cargo diversify sync`
        error: variant_b of `is_committed` fails the `agreement` gate
          --> src/variant_b/lib.rs:14
          note: it differs from the reference on a perturbed input
          note: input: [COUNTEREXAMPLE]
          help: mend or undo the edit, then run `cargo diversify sync`"#]]);
}

#[test]
fn a_variant_that_no_longer_passes_the_tests_fails() {
    let fixture = diversified();
    let test = "use std::alloc::{GlobalAlloc, Layout, System};
        thread_local!(static CALLS: std::cell::Cell<u32> = const { std::cell::Cell::new(0) });
        struct Counting;
        unsafe impl GlobalAlloc for Counting {
            unsafe fn alloc(&self, layout: Layout) -> *mut u8 { CALLS.set(CALLS.get() + 1); unsafe { System.alloc(layout) } }
            unsafe fn dealloc(&self, at: *mut u8, layout: Layout) { unsafe { System.dealloc(at, layout) } }
        }
        #[global_allocator] static COUNTING: Counting = Counting;
        #[test] fn highest_allocates_nothing() {
            let before = CALLS.get();
            demo::highest(&[1, 2]);
            assert!(cfg!(debug_assertions) || CALLS.get() == before);
        }";
    fixture.write("tests/allocation.rs", test);
    fixture
        .run("check --variant variant_b")
        .exits(100)
        .errors(expect![[r#"
            error: variant_b of `highest` fails the `tests` gate
              --> src/variant_b/lib.rs:22
              note: `highest_allocates_nothing` in demo tests/allocation.rs fails with the whole variant without debug assertions
              note: [OUTPUT]
              help: run `cargo diversify sync` to drop it, or mend it by hand"#]]);
}

#[test]
fn a_body_edited_into_a_copy_fails() {
    let fixture = diversified();
    let copy = "pub fn highest(all: &[u64]) -> u64 { let mut top = 0; for one in all { if top < *one { top = *one; } } top }\n";
    rewrite(&fixture, VARIANT_A, "highest", copy);
    fixture.run("check").exits(100).errors(expect![[r#"
        error: variant_a of `highest` fails the `source` gate
          --> src/variant_a/lib.rs:27
          note: its distance from the reference is 0.00, below 0.2
          note: Local names, messages, comments, layout, mirrored comparisons, wrappers and unused code do not count. Use another algorithm or another structure.
          help: mend or undo the edit, then run `cargo diversify sync`"#]]);
    fixture
        .run("check --min-distance 0 --variant variant_a")
        .exits(100)
        .errors(expect![[r#"
            error: variant_a of `highest` fails the `binary` gate
              --> src/variant_a/lib.rs:27
              note: is the reference but for names, messages, wrappers or unused code
              help: mend or undo the edit, then run `cargo diversify sync`"#]]);

    let fixture = diversified();
    let second = &quorum::SECOND[quorum::SECOND.find("pub fn highest").unwrap()..];
    rewrite(&fixture, VARIANT_A, "highest", second);
    fixture
        .run("check --variant variant_a")
        .exits(100)
        .errors(expect![[r#"
            error: variant_a of `highest` fails the `source` gate
              --> src/variant_a/lib.rs:27
              note: its source distance from variant_b is 0.00, and 0.20 is needed
              help: mend or undo the edit, then run `cargo diversify sync`"#]]);
}

#[test]
fn a_share_below_its_threshold_fails() {
    let fixture = diversified();
    fixture
        .run("remove --variant variant_b --item highest")
        .exits(0);
    fixture
        .run("check --quick --min-share 50 --min-protected 50")
        .exits(0);
    fixture
        .run("check --quick --min-share 51")
        .exits(100)
        .errors(expect![[r#"
            error: the share in variant_b of `demo` is 50.00%, below `--min-share 51`
              --> Cargo.toml
              help: run `cargo diversify` with a model to replace more items"#]]);
    fixture
        .run("check --quick --min-protected 51")
        .exits(100)
        .errors(expect![[r#"
            error: the protected share of `demo` is 50.00%, below `--min-protected 51`
              --> Cargo.toml
              note: too few of the variants replace 1 item
              help: fill their gaps: run `cargo diversify` with another model or more `--attempts`"#]]);
    fixture
        .run("check --quick --min-protected 1 --replicas 4")
        .exits(100)
        .errors(expect![[r#"
            error: the protected share of `demo` is 0.00%, below `--min-protected 1`
              --> Cargo.toml
              note: too few builds: 4 replicas with 1 fault need the reference and 3 variants, not 2
              help: run `cargo diversify --variants 3` with a model"#]]);
    fixture
        .run("check --quick --min-share 1 --origin model,blind")
        .exits(100)
        .errors(expect![[r#"
            error: the share in variant_a of `demo` is 0.00%, below `--min-share 1`
              --> Cargo.toml
              note: only these origins count: model, blind
              help: run `cargo diversify` with a model to replace more items
            error: the share in variant_b of `demo` is 0.00%, below `--min-share 1`
              --> Cargo.toml
              note: only these origins count: model, blind
              help: run `cargo diversify` with a model to replace more items"#]]);
}

#[test]
fn machine_code_that_has_converged_warns_and_leaves_the_share() {
    let reference = "pub fn rank(terms: &[u64]) -> u64 {\n    let mut sum = 0u64;\n    for term in terms {\n        sum = sum.wrapping_add(*term);\n    }\n    sum\n}\n";
    let helper = "pub fn total(terms: &[u64]) -> u64 {\n    terms.chunks(3).flatten().fold(0, |sum, term| sum.wrapping_add(*term))\n}\n";
    let fixture = Fixture::library(&format!(
        "{reference}{helper}{}\n#[test]\nfn sums() {{ assert_eq!(rank(&[1, 2]), 3); }}\n",
        quorum::REFERENCE
    ));
    fixture.candidates(
        "first",
        &format!(
            "fn rank(terms: &[u64]) -> u64 {{ total(terms) }}\n{}",
            quorum::FIRST
        ),
    );
    let before = fixture
        .run("--from ../first --variants 1 --json")
        .exits(0)
        .json();

    // A helper that becomes the reference's loop stands in for a cleverer optimiser.
    fixture.replace(
        "src/lib.rs",
        helper,
        &reference.replace("pub fn rank", "#[inline]\npub fn total"),
    );
    let after = fixture
        .run("check --json")
        .exits(0)
        .warnings(expect![[r#"
            warning: variant_a of `rank` has converged, and leaves the share
              --> src/variant_a/lib.rs:14
              note: compiles to the same instructions as the reference
              help: remove it with `cargo diversify remove --item`, and make another"#]])
        .json();
    assert_eq!(
        (
            &before["variants"][0]["items"],
            &after["variants"][0]["items"]
        ),
        (&3.into(), &2.into())
    );
}

#[test]
fn the_quick_check_holds_the_recorded_evidence_to_the_options() {
    let fixture = diversified();
    fixture
        .run("check --quick --variant variant_b --strict --min-evidence compared")
        .exits(0);
    fixture.replace(
        "diversify.lock",
        "\"compared\"",
        "\"tested\", forged = true",
    );
    fixture.replace("diversify.lock", "\"second\"", "\"first\"");
    fixture
        .run("check --quick --strict")
        .exits(100)
        .errors(expect![[r#"
            error: variant_a of `highest` fails the `agreement` gate
              --> src/variant_a/lib.rs:27
              note: it differs from the reference on forged private state
              help: mend it by hand, or take it out with `cargo diversify remove --item`
            error: variant_b of `highest` fails the `agreement` gate
              --> src/variant_b/lib.rs:22
              note: it differs from the reference on forged private state
              help: mend it by hand, or take it out with `cargo diversify remove --item`
            error: variant_a of `is_committed` fails the `agreement` gate
              --> src/variant_a/lib.rs:14
              note: it differs from the reference on forged private state
              help: mend it by hand, or take it out with `cargo diversify remove --item`
            error: variant_b of `is_committed` fails the `agreement` gate
              --> src/variant_b/lib.rs:14
              note: it differs from the reference on forged private state
              help: mend it by hand, or take it out with `cargo diversify remove --item`"#]]);
    fixture
        .run("check --quick --min-evidence compared")
        .exits(100)
        .errors(expect![[r#"
            error: variant_a of `highest` fails the `agreement` gate
              --> src/variant_a/lib.rs:27
              note: it is only tested
              help: add a test that reaches what did not run, rule on a branch with `cargo diversify resolve ID --cannot-occur REASON`, or accept the gap with `cargo diversify sync --min-evidence tested`
            error: variant_b of `highest` fails the `agreement` gate
              --> src/variant_b/lib.rs:22
              note: it is only tested
              help: add a test that reaches what did not run, rule on a branch with `cargo diversify resolve ID --cannot-occur REASON`, or accept the gap with `cargo diversify sync --min-evidence tested`
            error: variant_a of `is_committed` fails the `agreement` gate
              --> src/variant_a/lib.rs:14
              note: it is only tested
              help: add a test that reaches what did not run, rule on a branch with `cargo diversify resolve ID --cannot-occur REASON`, or accept the gap with `cargo diversify sync --min-evidence tested`
            error: variant_b of `is_committed` fails the `agreement` gate
              --> src/variant_b/lib.rs:14
              note: it is only tested
              help: add a test that reaches what did not run, rule on a branch with `cargo diversify resolve ID --cannot-occur REASON`, or accept the gap with `cargo diversify sync --min-evidence tested`"#]]);
}
