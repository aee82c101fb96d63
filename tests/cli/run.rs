//! The main command, from its arguments to the written tree.

use expect_test::expect;
use serde_json::{Value, json};

use crate::fixture::{Fixture, MANIFEST, Ran};
use crate::quorum::{self, BOTH, FIRST, REFERENCE, SECOND};

/// `[item, source, gate, variant]` of every candidate.
fn verdicts(document: &Value) -> Value {
    let rows = document["candidates"].as_array().unwrap().iter();
    rows.map(|row| json!([row["item"], row["source"], row["gate"], row["variant"]]))
        .collect()
}

#[test]
fn two_sources_become_two_replicas_and_a_second_run_changes_nothing() {
    let fixture = quorum::untouched();
    let before = fixture.snapshot();

    fixture
        .run(&format!("{BOTH} --dry-run"))
        .exits(0)
        .stdout_line(
            "+++ b/src/variant_a",
            expect![[r#"
            +++ b/src/variant_a/diversify-guard.rs
            +++ b/src/variant_a/lib.rs"#]],
        )
        .stdout_line(
            "variant_a  ",
            expect![[r#"
            variant_a  highest       compared on [N] inputs, 2/2 branches ran
            variant_a  is_committed  compared on [N] inputs, 1/1 branches ran"#]],
        );
    assert_eq!(fixture.snapshot(), before);

    let document = fixture.run(&format!("{BOTH} --json")).exits(0).json();
    assert_eq!(document["schema"], 1);
    assert_eq!(
        verdicts(&document),
        json!([
            ["is_committed", "../first", null, "variant_a"],
            ["highest", "../first", null, "variant_a"],
            ["is_committed", "../second", null, "variant_b"],
            ["highest", "../second", null, "variant_b"],
        ])
    );
    assert_eq!(document["variants"][1]["share"], 1.0);
    fixture
        .cargo("test --features variant_b")
        .exits(0)
        .stdout_quotes("2 passed");

    let written = fixture.snapshot();
    fixture
        .run(BOTH)
        .exits(0)
        .status("Finished", expect!["Finished with no file changed"])
        .stdout_line(
            "build a replica",
            expect![[r#"
            build a replica with: cargo build --release --features variant_a"#]],
        );
    assert_eq!(fixture.snapshot(), written);

    let again = fixture.run(&format!("{BOTH} --json")).exits(0).json();
    assert_eq!(verdicts(&again), verdicts(&document));
    assert_eq!(
        again["seconds"].get("probe"),
        None,
        "the verdicts are reused"
    );

    fixture.replace("src/lib.rs", "&[2, 7, 4]), 7", "&[2, 8, 4]), 8");
    let changed = fixture.run(&format!("{BOTH} --json")).exits(0).json();
    assert!(
        changed["seconds"].get("probe").is_some(),
        "a changed test voids the verdicts"
    );
}

#[test]
fn a_body_that_equals_another_variants_is_rejected_and_the_empty_variant_fails_the_run() {
    let fixture = quorum::untouched();
    fixture.candidates("second", &FIRST.replace("sorted", "ordered"));

    let document = fixture
        .run(&format!("{BOTH} --json"))
        .exits(100)
        .errors(expect![[r#"
            error: variant_b is empty, so it would be the same replica as the reference
              note: it gets no feature; the other variants do not depend on it
              help: to fill it, run again with `--variants 2` and another `--model` or `--from`"#]])
        .json();
    assert_eq!(document["candidates"][2]["gate"], "source");
    assert!(!fixture.read("Cargo.toml").contains("variant_b"));
    assert!(
        fixture
            .read("target/diversify/rejected/demo/is_committed.2.txt")
            .contains("from variant_a")
    );

    let document = fixture
        .run(&format!("{BOTH} --json --variants 2 --min-distance 0"))
        .exits(100)
        .json();
    assert_eq!(document["candidates"][2]["gate"], "binary");
    assert_eq!(document["candidates"][3]["gate"], "binary");
}

#[test]
fn max_lines_bounds_each_run_and_the_next_one_goes_on() {
    let fixture = quorum::untouched();
    let lines = || {
        fixture
            .run("--from ../first --variants 1 --max-lines 10 --json")
            .exits(0)
            .json()["variants"][0]["lines"]
            .clone()
    };
    assert_eq!(lines(), 9);
    assert_eq!(lines(), 18);
}

#[test]
fn candidates_that_agree_against_the_reference_point_at_it() {
    let fixture =
        Fixture::library(&REFERENCE.replace("count > acks.len() / 2", "count * 2 >= acks.len()"));
    fixture
        .candidates("first", FIRST)
        .candidates("second", SECOND);
    let ran = fixture
        .run(&format!("{BOTH} --item is_committed --json"))
        .exits(100)
        .warnings(expect![[r#"
            warning: THE BUG MAY BE YOURS: candidates for `is_committed` agree with each other and not with the reference
              --> src/lib.rs:1
              note: they come from ../first and ../second
              note: input: [COUNTEREXAMPLE]
              help: check the reference on this input, and add a test for it"#]]);
    assert_eq!(
        ran.json()["suspicions"][0]["sources"],
        json!(["../first", "../second"])
    );
}

#[test]
fn a_body_that_fails_only_in_the_whole_variant_is_found_and_left_out() {
    let checked = "pub const CHECKED: bool = cfg!(debug_assertions);";
    let fixture = Fixture::library(&format!("{checked}\n{REFERENCE}"));
    let slip = "match terms {\n [] if !CHECKED => 1,";
    fixture.candidates("first", &FIRST.replace("match terms {", slip));
    let ran = fixture
        .run("--from ../first --variants 1 --min-evidence tested --json")
        .exits(0);
    assert_eq!(ran.gate("is_committed"), "accepted");
    assert_eq!(ran.gate("highest"), "tests");
    assert!(
        ran.candidate("highest")["reason"]
            .as_str()
            .unwrap()
            .contains("without debug assertions")
    );
    assert!(!fixture.read("src/variant_a/lib.rs").contains("fn highest"));
}

#[test]
fn a_variant_must_build_under_every_listed_selection() {
    let helper = "#[cfg(feature = \"heap\")]\npub fn top(terms: &[u64]) -> Option<u64> {\n    std::collections::BinaryHeap::from(terms.to_vec()).pop()\n}\n\n";
    let fixture = Fixture::library(&format!("{helper}{REFERENCE}"));
    fixture.write(
        "Cargo.toml",
        format!("{MANIFEST}\n[features]\ndefault = [\"heap\"]\nheap = []\nsmall = []\n"),
    );
    fixture.candidates(
        "first",
        "fn highest(terms: &[u64]) -> u64 { top(terms).unwrap_or(0) }",
    );
    let ran = fixture
        .run("--from ../first --variants 1 --also-features small --json")
        .exits(100);
    assert!(
        ran.candidate("highest")["reason"]
            .as_str()
            .unwrap()
            .contains("cannot find function `top`")
    );
}

#[test]
fn a_helper_that_its_variant_no_longer_calls_counts_for_no_share() {
    let outer = "pub fn next_term(terms: &[u64]) -> u64 {\n    highest(terms).saturating_add(1)\n}\n\n#[test]\nfn terms_grow() {\n    assert_eq!(next_term(&[1, 4]), 5);\n}\n\n";
    let fixture = Fixture::library(&format!(
        "#![deny(warnings)]\n#![allow(dead_code)]\n{outer}{}",
        REFERENCE.replace("pub fn highest", "fn highest")
    ));
    let bypass = "fn next_term(terms: &[u64]) -> u64 { let mut all = terms.to_vec(); all.sort_unstable(); all.last().map_or(1, |last| last.saturating_add(1)) }";
    fixture.candidates("first", &format!("{bypass}\n{SECOND}"));
    let ran = fixture
        .run("--from ../first --variants 1 --skip is_committed --json")
        .exits(0);
    assert_eq!(ran.gate("highest"), "accepted");
    assert_eq!(ran.json()["variants"][0]["lines"], 3);
    fixture.cargo("build --features variant_a").exits(0);
}

#[test]
fn rules_never_take_the_place_of_other_work_unasked() {
    let fixture = quorum::diversified();
    fixture
        .run("remove --variant variant_b --item highest")
        .exits(0);
    let before = fixture.snapshot();
    fixture.run("").exits(0).message("note: ", expect![[r#"
        note: no source is named, so no gap is filled; pass `--model`, `--from`, `--command` or `--rules`"#]]);
    assert_eq!(fixture.snapshot(), before);
}

#[test]
fn what_cannot_be_diversified_gets_a_clear_error_and_stays_untouched() {
    let refused = |source: &str, args: &str, code| {
        let fixture = Fixture::library(source);
        let before = fixture.snapshot();
        let ran = fixture.run(args).exits(code);
        assert_eq!(fixture.snapshot(), before);
        ran
    };
    refused(&REFERENCE.replace("), 7)", "), 8)"), "", 101).errors(expect![[r#"
        error: the reference does not pass its tests: `tests::the_highest_term_wins` in demo src/lib.rs failed
          note: the command was: cd [COMMAND]
          note: its output ends with: [OUTPUT]
          help: fix the tests, or leave some out with `-- --skip NAME` or `--test-package`"#]]);
    refused(&REFERENCE.replace("#[test]", ""), "", 1).errors(expect![[r#"
        error: no tests ran for `demo`
          note: without tests, no candidate can be judged
          help: write tests, or name yours with `--test-package` or `--test-command`"#]]);
    refused(&REFERENCE.replace("best = *term;", "best = ;"), "", 101).errors(expect![[r#"
        error: syntax error: expected expression
          --> src/lib.rs:15
          help: the crate must build as it is: see what `cargo check` says"#]]);
    refused(REFERENCE, "--item nothing", 1).errors(expect![[r#"
        error: the filter matches no item that can be replaced
          help: `cargo diversify list` shows every item's name, and why any is skipped"#]]);
    refused(REFERENCE, "--item (", 2).errors(expect![[r#"
        error: `(` is not a valid pattern for `--item`
          note: regex parse error:
                    (
                    ^
                error: unclosed group
          help: put a backslash before a character that is meant literally"#]]);
    refused(REFERENCE, "chek", 2).errors(expect![[r#"
        error: unexpected argument 'chek' found

          tip: a similar subcommand exists: 'check'"#]]);
    refused(REFERENCE, "report --replicas 3 --faults 3", 2).errors(expect![[r#"
        error: no protocol tolerates 3 of 3 replicas failing
          help: give fewer `--faults` than `--replicas`"#]]);
    refused(REFERENCE, "--variants 9", 2).errors(expect![[r#"
        error: `variants` cannot be 9
          help: give a number from 1 to 8"#]]);
    refused(REFERENCE, "--min-distance NaN", 2).errors(expect![[r#"
        error: `min-distance` cannot be NaN
          help: give a number from 0 to 1"#]]);
    refused(REFERENCE, "-F variant_a", 2).errors(expect![[r#"
        error: `variant_a` cannot be among the selected features
          help: leave it out: each variant is switched on in turn"#]]);
    refused(REFERENCE, "--strict check", 2).errors(expect![[r#"
        error: `--strict` stands before `check`: move it behind, or leave it out"#]]);
    refused(REFERENCE, "--from ../absent", 1).errors(expect![[r#"
        error: `--from ../absent` is not a folder
          help: name a folder that mirrors the package, as `DIR/src/lib.rs` does `src/lib.rs`"#]]);
    Fixture::empty()
        .run("")
        .exits(1)
        .errors(expect![[r#"
            error: could not find `Cargo.toml` in `[TEMP]/crate` or any parent directory
              help: run this inside a crate, or pass `--manifest-path`"#]])
        .stderr_quotes("Cargo.toml");
}

#[test]
fn keys_set_options_and_flags_win() {
    let fixture = quorum::untouched();
    let configure = |keys: &str| {
        let tables = format!(
            "[workspace.metadata.diversify]\nitem = \"nothing\"\n[package.metadata.diversify]\n{keys}\n"
        );
        fixture.write("Cargo.toml", format!("{MANIFEST}{tables}"))
    };
    let listed = |args| {
        fixture.run(args).exits(0).json()["items"]
            .as_array()
            .unwrap()
            .len()
    };
    configure("item = [\"highest\"]");
    assert_eq!(listed("list --json"), 1);
    assert_eq!(listed("list --json --item ."), 2);

    configure("min_distanse = 0.3")
        .run("list")
        .exits(1)
        .errors(expect![[r#"
            error: unknown key `min_distanse` in `[package.metadata.diversify]`
              --> Cargo.toml
              help: did you mean `min-distance`?"#]]);
    configure("variants = \"two\"")
        .run("list")
        .exits(1)
        .errors(expect![[r#"
            error: `variants` in `[package.metadata.diversify]` has a wrong value: invalid type: string "two", expected usize
              --> Cargo.toml
              help: see `--variants` in `cargo diversify --help`"#]]);
    for key in ["base-url", "command", "sandbox"] {
        configure(&format!("{key} = \"x\""))
            .run("list")
            .exits(1)
            .masking(&format!("`(--)?{key}`"), "`${1}KEY`")
            .errors(expect![[r#"
                error: `KEY` cannot be set in `[package.metadata.diversify]`
                  --> Cargo.toml
                  note: a cloned repository must not decide where code and keys go
                  help: pass `--KEY` on the command line"#]]);
    }
}

#[test]
fn bash_completes_the_flags_of_a_subcommand_and_needs_no_crate() {
    let fixture = Fixture::empty();
    fixture.write("script", fixture.run("completions bash").exits(0).stdout);
    let typing = "source ./script; COMP_WORDS=(cargo-diversify check --quic); COMP_CWORD=2; \
                  _cargo__diversify cargo-diversify --quic check; echo $COMPREPLY";
    let completed = Ran::of(fixture.isolated("bash").args(["-c", typing]));
    assert_eq!(
        completed.stdout,
        "--quick
",
        "{}",
        completed.stderr
    );
}

#[test]
fn new_recursion_is_named_when_it_is_filed_and_strict_rejects_it() {
    let fixture = quorum::untouched();
    let run = "--from ../first --variants 1 --json";
    let strict = fixture.run(&format!("{run} --strict --dry-run")).exits(0);
    assert_eq!(strict.gate("is_committed"), "accepted");
    assert_eq!(strict.gate("highest"), "agreement");
    strict.reason(
        "highest",
        expect![[r#"
        it recurses and the reference does not, so a large input may overflow the stack"#]],
    );

    let warning = "variant_a of `highest` needs a look: it recurses";
    fixture.run(run).exits(0).warnings(expect![[r#"
        warning: variant_a of `highest` needs a look: it recurses and the reference does not, so a large input may overflow the stack
          help: make sure that its depth is bounded, or take it out with `cargo diversify remove --item`; `--strict` rejects such bodies"#]]);
    assert!(!fixture.run(run).exits(0).stderr.contains(warning));
    fixture
        .run("check --quick --strict")
        .exits(100)
        .errors(expect![[r#"
            error: variant_a of `highest` fails the `agreement` gate
              --> src/variant_a/lib.rs:27
              note: it recurses and the reference does not, so a large input may overflow the stack
              help: mend it by hand, or take it out with `cargo diversify remove --item`"#]]);
}

#[test]
fn an_empty_variant_comes_with_a_next_step_that_works() {
    Fixture::library(
        "pub fn one() -> u8 { 1 }
#[test]
fn runs() { assert_eq!(one(), 1); }",
    )
    .run("")
    .exits(100)
    .message(
        "note: the rules",
        expect!["note: the rules found nothing to rewrite in these items"],
    );

    let fixture = quorum::diversified();
    fixture
        .run("remove --variant variant_b --item highest")
        .exits(0);
    quorum::fix_the_reference(&fixture);
    fixture.run("sync").exits(100).errors(expect![[r#"
        error: variant_b is empty, so it would be the same replica as the reference
          help: fill it with `cargo diversify --model NAME` or `--from DIR`, or take it out with `cargo diversify remove --variant variant_b`"#]]);
    fixture.run("remove --variant variant_b").exits(0);
    fixture.run("check --quick").exits(0);
}

#[test]
fn the_options_page_lists_exactly_the_flags_of_help() {
    let flags_in = |text: &str, pattern: &str| -> std::collections::BTreeSet<String> {
        regex::Regex::new(pattern)
            .unwrap()
            .captures_iter(text)
            .map(|found| found[1].to_owned())
            .collect()
    };
    let fixture = Fixture::empty();
    let subcommands = [
        "", "list", "sync", "check", "build", "diff", "report", "blank", "remove", "disputes",
        "resolve", "soak",
    ];
    let help: String = subcommands
        .iter()
        .map(|name| fixture.run(&format!("{name} -h")).exits(0).stdout)
        .collect();
    let page = include_str!("../../docs/configuration.md");
    assert_eq!(
        flags_in(page, r"(?m)^\| `(?:-\w, )?(--[a-z-]+)"),
        flags_in(&help, r"(?m)^ {2,6}(?:-\w, )?(--[a-z-]+)")
    );
}

#[test]
fn a_member_without_tests_is_passed_over() {
    let fixture = quorum::untouched();
    fixture.write("Cargo.toml", format!("{MANIFEST}members = [\"tool\"]\n"));
    fixture.write(
        "tool/Cargo.toml",
        "[package]\nname = \"tool\"\nedition = \"2024\"\n",
    );
    fixture.write("tool/src/main.rs", "fn main() {}\n");
    let args = "--workspace --from ../first --variants 1 --item highest|main";
    fixture.run(args).exits(0).message(
        "warning: `tool`",
        expect!["warning: `tool` has no tests, and is left as it is"],
    );
    assert!(fixture.read("src/variant_a/lib.rs").contains("fn highest"));
}

#[test]
fn the_command_that_ends_a_run_builds_a_replica_from_where_the_user_stands() {
    let fixture = quorum::untouched();
    let outside = fixture.path("..");
    let mut command = fixture.command("--manifest-path crate/Cargo.toml --from first --variants 1");
    let stdout = Ran::of(command.current_dir(&outside)).exits(0).stdout;
    let (_, advice) = stdout.split_once("build a replica with: cargo ").unwrap();
    let mut cargo = fixture.isolated(env!("CARGO"));
    Ran::of(cargo.args(advice.split_whitespace()).current_dir(outside)).exits(0);
}

#[test]
fn a_folder_that_is_named_one_level_too_deep_is_an_error() {
    quorum::diversified()
        .run("--from ../first/src")
        .exits(1)
        .errors(expect![[r#"
            error: `--from ../first/src/` holds no file that the package has
              --> ../first/src/lib.rs
              help: name a folder that mirrors the package, as `DIR/src/lib.rs` does `src/lib.rs`"#]]);
}
