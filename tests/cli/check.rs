//! Each way in which the merge gate fails, and what it lets through.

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
        .says("no variants");
    assert_eq!(ran.json()["schema"], 1);
}

#[test]
fn a_changed_reference_fails_with_its_line_and_an_annotation() {
    let fixture = diversified();
    quorum::fix_the_reference(&fixture);
    Ran::of(fixture.command("check --quick").env("GITHUB_ACTIONS", "true"))
        .exits(100)
        .says("--> src/lib.rs:3")
        .says("::error file=src/lib.rs,line=3,title=cargo diversify::variant_b of `is_committed` is stale%0A");
}

#[test]
fn a_missing_body_fails_only_its_own_variant() {
    let fixture = diversified();
    rewrite(&fixture, VARIANT_B, "highest", "");
    fixture
        .run("check --quick")
        .exits(100)
        .says("variant_b of `highest`");
    fixture.run("check --quick --variant variant_a").exits(0);
    fixture
        .run("check --quick --variant variant_c")
        .exits(100)
        .says("variant_c replaces nothing");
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
    fixture
        .run("check --quick")
        .exits(100)
        .says("`highest`")
        .says(VARIANT_A);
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
    fixture
        .run("check --quick")
        .exits(100)
        .says("variant_b of `highest`")
        .says("cfg");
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
    fixture
        .run("check --quick")
        .exits(100)
        .says("was edited after it was judged");
    fixture
        .run("check")
        .exits(100)
        .says("variant_a of `is_committed` fails the `compile` gate")
        .says("variant_b of `is_committed` fails the `agreement` gate");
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
        .says("variant_b of `highest` fails the `tests` gate");
}

#[test]
fn a_body_edited_into_a_copy_fails() {
    let fixture = diversified();
    let copy = "pub fn highest(all: &[u64]) -> u64 { let mut top = 0; for one in all { if top < *one { top = *one; } } top }\n";
    rewrite(&fixture, VARIANT_A, "highest", copy);
    fixture
        .run("check")
        .exits(100)
        .says("variant_a of `highest` fails the `source` gate");
    fixture
        .run("check --min-distance 0 --variant variant_a")
        .exits(100)
        .says("fails the `binary` gate");

    let fixture = diversified();
    let second = &quorum::SECOND[quorum::SECOND.find("pub fn highest").unwrap()..];
    rewrite(&fixture, VARIANT_A, "highest", second);
    fixture
        .run("check --variant variant_a")
        .exits(100)
        .says("distance from variant_b is 0.00");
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
        .says("the share in variant_b of `demo` is 50.00%");
    fixture
        .run("check --quick --min-protected 51")
        .exits(100)
        .says("the protected share of `demo` is 50.00%");
    fixture
        .run("check --quick --min-protected 1 --replicas 4")
        .exits(100);
    fixture
        .run("check --quick --min-share 1 --origin model,blind")
        .exits(100)
        .says("only these origins count");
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
        .says("variant_a of `rank` has converged")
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
        "\"tested\"\nforged = true",
    );
    fixture
        .run("check --quick --strict")
        .exits(100)
        .says("forged private state");
    fixture
        .run("check --quick --min-evidence compared")
        .exits(100)
        .says("only tested");
}
