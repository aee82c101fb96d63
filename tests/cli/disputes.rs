//! A known difference is never filed, hidden or taught.

use expect_test::expect;
use serde_json::Value;

use crate::fixture::{Fixture, Ran};

const REFERENCE: &str = "\
/// Whether more than half of the voters said yes.
pub fn has_majority(votes: &[bool]) -> bool {
    let len = votes.len();
    let granted = votes.iter().filter(|vote| **vote).count();
    granted >= len / 2 * 1
}

#[test]
fn all_or_nobody() {
    assert!(has_majority(&[true, true, true]));
    assert!(!has_majority(&[false, false, false]));
}
";

const RIGHT: &str = "\
pub fn has_majority(votes: &[bool]) -> bool {
    let mut lead = 0_i64;
    for vote in votes {
        lead += if *vote { 1 } else { -1 };
    }
    lead > 0
}
";

/// It has the reference's bug.
const FAITHFUL: &str = "\
pub fn has_majority(votes: &[bool]) -> bool {
    let mut lead = votes.len() / 2;
    for vote in votes.iter().rev() {
        lead = lead.saturating_sub(usize::from(*vote));
    }
    lead == 0
}
";

const DEPARTURE: &str = "Departure:\nRule: a majority is more than half\nCase: exactly half, or fewer, say yes\nHarm: two leaders in one term\n";

const PROOF: &str = "\
```rust
#[test]
fn one_of_three_is_no_majority() {
    assert!(!has_majority(&[true, false, false]), \"a minority won\");
}
```
```rust
pub fn has_majority(votes: &[bool]) -> bool {
    let len = votes.len();
    let granted = votes.iter().filter(|vote| **vote).count();
    granted > len / 2
}
```
";

/// It answers from the files beside it. In `ruling`, `MINE` and `YOURS` stand for the labels of the
/// candidate, which has a `lead`, and of the reference.
const MODEL: &str = r###"#!/bin/sh
cd "$(dirname "$0")"
prompt=$(cat)
printf '%s\n' "$prompt" >> prompts
case $prompt in
*"## Task: prove it"*) cat proof ;;
*"## Task: rule on it"*)
    printf '%s\n' "$prompt" | grep '^RULING '
    if printf '%s\n' "$prompt" | sed -n '/^## Implementation A/,/^## Implementation B/p' | grep -q lead
    then sed 's/MINE/A/g; s/YOURS/B/g' ruling
    else sed 's/MINE/B/g; s/YOURS/A/g' ruling
    fi ;;
*"was rejected"*) cat second ;;
*) cat first ;;
esac
"###;

fn with_model(demo: &Fixture, replies: &[(&str, &str)]) {
    demo.program("../model", MODEL);
    for name in ["proof", "ruling", "first", "second"] {
        let reply = replies.iter().find(|it| it.0 == name);
        demo.write(
            &format!("../{name}"),
            reply.map_or("I cannot say.", |it| it.1),
        );
    }
}

fn fenced(code: &str) -> String {
    format!("```rust\n{code}```\n")
}

fn ruling(verdict: &str) -> String {
    format!("verdict: {verdict}\nconfidence: 0.95\nground: The docs decide it.\nharm: none\n")
}

fn states(ran: &Ran) -> Vec<String> {
    let disputes = ran.json()["disputes"].as_array().unwrap().clone();
    let state = |it: &Value| {
        format!(
            "{} {}",
            it["item"].as_str().unwrap(),
            it["state"].as_str().unwrap()
        )
    };
    disputes.iter().map(state).collect()
}

#[test]
fn a_planted_bug_is_disputed_proven_fixed_and_then_in_no_replica() {
    let demo = Fixture::library(REFERENCE);
    let (first, blame) = (
        DEPARTURE.to_owned() + &fenced(RIGHT),
        ruling("YOURS is wrong"),
    );
    with_model(
        &demo,
        &[("first", &first), ("ruling", &blame), ("proof", PROOF)],
    );
    demo.candidates("faithful", FAITHFUL);

    // The folder's candidate agrees with the reference, and must not be filed beside the dispute.
    let ran = demo
        .run("--from ../faithful --command ../model --json")
        .exits(100);
    assert_eq!(states(&ran), ["has_majority open"]);
    let held = ran.json()["candidates"][1].clone();
    assert_eq!(
        (&held["accepted"], &held["gate"], &held["disputed"]),
        (&false.into(), &"agreement".into(), &true.into())
    );
    assert_eq!(demo.read("src/lib.rs"), REFERENCE);
    assert!(
        !demo.read("../prompts").contains("was rejected"),
        "the author was asked to match the bug"
    );

    std::fs::remove_dir_all(demo.path("target")).unwrap();
    let shown = demo.run("disputes").exits(0).stdout;
    let stable = |line: &&str| {
        !line.starts_with("    ") || line.starts_with("    +") || line.starts_with("    -")
    };
    let outline: Vec<_> = shown
        .lines()
        .filter(stable)
        .filter(|it| {
            !["input", "  reference", "  candidate:"]
                .iter()
                .any(|word| it.contains(word))
        })
        .collect();
    expect![[r#"
        dispute a77ddb81 on `has_majority`: open
          --> src/lib.rs:2
          candidate from: command:model
          claim: a majority is more than half
          when: exactly half, or fewer, say yes
          harm: two leaders in one term
          ruling:
          witness:
          on the reference: a minority won
          fix:
            -    granted >= len / 2 * 1
            +    granted > len / 2
          cargo diversify resolve a77ddb81 --take-fix                   # put the fix and the witness into your code
          cargo diversify resolve a77ddb81 --take-witness               # put only the witness there, and write the fix yourself
          cargo diversify resolve a77ddb81 --fixed                      # you have fixed the reference
          cargo diversify resolve a77ddb81 --reference-is-right REASON  # later authors get the reason"#]].assert_eq(&outline.join("\n"));
    assert!(
        !demo
            .cargo("package --list --allow-dirty")
            .exits(0)
            .stdout
            .contains(".diversify")
    );
    for format in ["text", "markdown", "html"] {
        let report = demo
            .run(&format!("report --format {format}"))
            .exits(0)
            .stdout;
        assert!(
            report.find("a majority is more than half").unwrap()
                < report.find("o variants").unwrap()
        );
    }

    demo.run("resolve").exits(2).errors(expect![[r#"
        error: say how dispute a77ddb81 is to be settled
          note: `--take-fix`: put the fix and the witness into your code
          note: `--take-witness`: put only the witness there, and write the fix yourself
          note: `--fixed`: you have fixed the reference
          note: `--reference-is-right REASON`: later authors get the reason
          help: pass one of the flags that `cargo diversify resolve --help` lists"#]]);
    demo.run("resolve has_majority --take-fix").exits(0);
    let ran = demo.run("sync --json").exits(0);
    assert_eq!(states(&ran), ["has_majority settled"]);
    assert_eq!(ran.json()["variants"][0]["by_evidence"]["compared"], 1.0);
    for features in [
        "reference",
        ran.json()["variants"][0]["name"].as_str().unwrap(),
    ] {
        demo.cargo(&format!("test --features {features}"))
            .exits(0)
            .stdout_quotes("one_of_three_is_no_majority ... ok");
    }
    demo.run("check --deny-disputes").exits(0);
}

#[test]
fn with_no_model_a_difference_stays_open_until_the_user_rules() {
    let demo = Fixture::library(REFERENCE);
    demo.candidates("right", RIGHT)
        .candidates("faithful", FAITHFUL);
    let ran = demo
        .run("--from ../right --from ../faithful --variants 1 --json")
        .exits(0);
    assert_eq!(states(&ran), ["has_majority open"]);
    assert!(
        ran.json()["disputes"][0]["witness"]["code"]
            .as_str()
            .unwrap()
            .contains("#[test]")
    );
    assert_eq!(
        ran.candidate_from("../faithful", "has_majority")["variant"],
        "variant_a"
    );

    demo.run("check --quick").exits(0).warnings(expect![[r#"
        warning: dispute a77ddb81 on `has_majority` is open
          --> src/lib.rs:3
          note: the reference and a candidate differ, and either may be wrong
          note: nobody has ruled
          help: read it with `cargo diversify disputes '^has_majority$'`"#]]);
    let mut check = demo.command("check --quick --deny-disputes");
    Ran::of(check.env("GITHUB_ACTIONS", "true"))
        .exits(100)
        .stdout_line("::error", expect!["::error file=src/lib.rs,line=3,title=cargo diversify::dispute a77ddb81 on `has_majority` is open%0Athe reference and a candidate differ, and either may be wrong%0Anobody has ruled%0Aread it with `cargo diversify disputes '^has_majority$'`"]);
    demo.run("resolve --take-fix")
        .exits(1)
        .errors(expect![[r#"
            error: this dispute has no fix to take
              help: run `cargo diversify --arbiter MODEL` to have one written, or fix the reference and run `sync`"#]]);

    let (file, text) = demo
        .snapshot()
        .into_iter()
        .find(|(file, _)| file.starts_with(".diversify/disputes"))
        .unwrap();
    let file = file.to_str().unwrap();
    demo.write(file, format!("<<<<<<< ours\n{text}"));
    let before = demo.snapshot();
    for command in ["disputes", "sync", "check --quick"] {
        demo.run(command)
            .exits(1)
            .stderr_quotes(&format!("`{file}` is damaged"));
    }
    assert_eq!(demo.snapshot(), before);
    demo.write(file, text.replace('\n', "\r\n"));

    demo.run("resolve --reference-is-right ties-go-to-the-leader")
        .exits(0);
    demo.run("check --quick --deny-disputes").exits(0);
    demo.run("--variants 2 --show-prompt")
        .exits(0)
        .stdout_quotes("ties-go-to-the-leader");
    let ran = demo.run("--from ../right --variants 2 --json").exits(100);
    assert_eq!(states(&ran), ["has_majority settled"]);
    assert_eq!(ran.candidate("has_majority")["disputed"], false);
}

#[test]
fn a_candidate_that_the_arbiter_blames_is_repaired_and_an_unreadable_ruling_settles_nothing() {
    let fixed = REFERENCE.replace(">= len / 2 * 1", "> len / 2");
    let (first, second) = (fenced(FAITHFUL), fenced(RIGHT));
    for (verdict, exit, state) in [("MINE is wrong", 0, "settled"), ("who knows", 100, "open")] {
        let demo = Fixture::library(&fixed);
        with_model(
            &demo,
            &[
                ("first", &first),
                ("second", &second),
                ("ruling", &ruling(verdict)),
            ],
        );
        let ran = demo
            .run("--command ../model --variants 1 --json")
            .exits(exit);
        assert_eq!(states(&ran), [format!("has_majority {state}")]);
        let prompts = demo.read("../prompts");
        assert_eq!(prompts.contains("The docs decide it"), state == "settled");
        assert_eq!(prompts.contains("was rejected"), state == "settled");
        let again = demo
            .run("--command ../model --variants 1 --json")
            .exits(exit);
        assert_eq!(again.json()["spent"]["requests"], 0);
    }
}

const RANGE: &str = "\
pub struct Range {
    low: u8,
    high: u8,
}

impl Range {
    pub fn new(one: u8, other: u8) -> Self {
        Self { low: one.min(other), high: one.max(other) }
    }

    pub fn width(&self) -> u8 {
        self.high.saturating_sub(self.low)
    }
}

#[test]
fn widths() {
    assert_eq!(Range::new(3, 3).width(), 0);
    assert_eq!(Range::new(9, 4).width(), 5);
}
";

#[test]
fn an_arbiters_invariant_counts_only_if_it_stands_its_check() {
    let candidate = "impl Range { pub fn width(&self) -> u8 { let lead = self.low.abs_diff(self.high); lead.min(255) } }";
    let setter = "pub fn set_low(&mut self, low: u8) { self.low = low; }\n pub fn width";
    let open = RANGE.replace("pub fn width", setter)
        + "#[test]\nfn sets() { Range::new(1, 2).set_low(2); }\n";
    for (reference, flags, state) in [
        (RANGE, "", "settled"),
        (&open, "", "open"),
        (RANGE, "--strict", "open"),
    ] {
        let demo = Fixture::library(reference);
        demo.candidates(
            "from",
            &candidate.replace(".min(255)", ".min(self.low.max(self.high))"),
        );
        with_model(
            &demo,
            &[(
                "ruling",
                &(ruling("the input cannot occur")
                    + "type: Range\ninvariant: self.low <= self.high\n"),
            )],
        );
        let ran = demo.run(&format!(
            "--from ../from --arbiter-command ../model --variants 1 --json {flags}"
        ));
        assert_eq!(
            states(&ran),
            [format!("Range::width {state}")],
            "{}",
            ran.stderr
        );
        assert_eq!(
            ran.candidate("Range::width")["accepted"],
            state == "settled"
        );
        if reference == open {
            let shown = demo.run("disputes").exits(0);
            shown.stdout_line(
                "the invariant",
                expect!["the invariant is false of a value that a caller can make"],
            );
        }
        if state == "settled" {
            demo.run("check --no-cache").exits(0);
            demo.run("report")
                .exits(0)
                .stdout_line("demo: `Range::width`", expect!["demo: `Range::width` is filed since command:model ruled that the input cannot occur: The docs decide it. (checked on `Range`: self.low <= self.high)"]);
        }
    }
}

#[test]
fn an_input_that_an_invariant_rules_out_gives_way_to_one_that_stands() {
    let demo = Fixture::library(RANGE);
    demo.candidates(
        "from",
        "impl Range { pub fn width(&self) -> u8 { self.low.abs_diff(self.high) } }",
    );
    let state = || {
        let shown = demo.run("disputes").exits(0).stdout;
        let (_, rest) = shown.split_once("self = ").unwrap();
        rest.lines().next().unwrap().to_owned()
    };
    let run = "--from ../from --variants 1 --min-distance 0 --json";
    demo.run(run);
    let first = state();
    let invariant = format!("type: Range\ninvariant: !matches!(self, {first})\n");
    let reply = ruling("the input cannot occur") + &invariant;
    with_model(&demo, &[("ruling", &reply)]);
    let ran = demo.run(&format!("{run} --arbiter-command ../model"));
    assert_eq!(states(&ran), ["Range::width open"], "{}", ran.stderr);
    assert_ne!(state(), first, "{}", demo.run("disputes").stdout);
}

#[test]
fn a_body_that_comes_to_disagree_is_switched_off_and_held() {
    let reference = "\
const SLACK: u8 = 0;

pub fn is_due(elapsed: u8, timeout: u8) -> bool {
    elapsed.saturating_add(SLACK) >= timeout
}

#[test]
fn due() {
    assert!(is_due(5, 5) && !is_due(3, 5));
}
";
    let demo = Fixture::library(reference);
    demo.candidates("from", "pub fn is_due(elapsed: u8, timeout: u8) -> bool { let elapsed = elapsed.saturating_add(SLACK / 2); (u32::from(elapsed) + 256 - u32::from(timeout)).count_ones() > (elapsed.wrapping_sub(timeout)).count_ones() }");
    demo.run("--from ../from --variants 1").exits(0);
    demo.replace("src/lib.rs", "u8 = 0", "u8 = 1");
    let problems = demo.run("check --json").exits(100).json()["problems"].clone();
    expect![[r#"
        "variant_a of `is_due` fails the `agreement` gate"
        "either may be wrong: run `cargo diversify sync` to switch the body off and open a dispute""#]].assert_eq(&format!(
        "{}\n{}",
        problems[0]["message"], problems[0]["help"]
    ));
    assert_eq!(states(&demo.run("sync --json").exits(100)), ["is_due open"]);
    assert!(
        !demo.read("src/lib.rs").contains("cfg_attr"),
        "it is still switched on"
    );

    demo.replace("src/lib.rs", "u8 = 1", "u8 = 0");
    assert_eq!(
        states(&demo.run("sync --json").exits(0)),
        ["is_due settled"]
    );
    demo.run("check --quick --min-share 50").exits(0);
}

#[test]
fn a_branch_that_never_ran_holds_a_candidate_or_an_edit_until_the_user_rules() {
    let reference = "\
pub fn next(view: u64) -> u64 {
    if view.wrapping_mul(0x9e37_79b9_7f4a_7c15) == 0x1234_5678_9abc_def1 {
        return 0;
    }
    view.wrapping_add(1)
}

#[test]
fn counts() {
    assert_eq!(next(1), 2);
}
";
    let demo = Fixture::library(reference);
    demo.candidates(
        "from",
        "pub fn next(view: u64) -> u64 { (!view).wrapping_neg() }",
    );
    demo.run("--from ../from --variants 1")
        .exits(100)
        .stdout_line("demo: up to", expect!["demo: up to 100.0% more, in 1 item, waits on a branch that never ran: `cargo diversify disputes` lists them; add a test, or rule on one"]);
    let id = demo.run("disputes --json").json()["branches"][0]["id"]
        .as_str()
        .unwrap()
        .to_owned();
    demo.run(&format!("resolve {id} --cannot-occur views-stay-small"))
        .exits(0);
    let ran = demo.run("sync --json").exits(0);
    assert_eq!(ran.candidate("next")["evidence"], "compared");

    let slip = "if view.wrapping_mul(0x2545_f491_4f6c_dd1d) == 0x0fed_cba9_8765_4321 { return 7; } (!view)";
    demo.replace("src/variant_a/lib.rs", "(!view)", slip);
    demo.run("sync").exits(100).errors(expect![[r#"
        error: variant_a of `next` fails the `agreement` gate
          --> src/variant_a/lib.rs:14
          note: it is only tested: 1 branch never ran
          note: branch 55410744, its own: its body runs at `if view.wrapping_mul(0x2545_f491_4f6c_dd1d) == 0x0fed_cba9_8765_4321 { return 7; } (!view).wrapping_neg()`
          help: add a test that reaches what did not run, rule on a branch with `cargo diversify resolve ID --cannot-occur REASON`, or accept the gap with `cargo diversify sync --min-evidence tested`; to discard it, run `cargo diversify remove --force --variant variant_a --item '^next$'`"#]]);
    demo.run("check").exits(100);
}

#[test]
fn a_model_ports_a_fix_and_the_stale_body_stays_out() {
    let demo = Fixture::library(REFERENCE);
    demo.candidates("faithful", FAITHFUL);
    demo.run("--from ../faithful --variants 1").exits(0);
    demo.replace(
        "src/variant_a/lib.rs",
        "lead == 0",
        "// Read by a reviewer.\n    lead == 0",
    );
    demo.replace("src/lib.rs", ">= len / 2 * 1", "> len / 2");
    demo.run("sync --port").exits(2).errors(expect![[r#"
        error: `--port` needs a model
          help: name one with `--model` or `--command`"#]]);
    with_model(
        &demo,
        &[
            ("first", &fenced(FAITHFUL)),
            ("second", &fenced(&FAITHFUL.replace("/ 2", "/ 2 + 1"))),
        ],
    );
    demo.run("sync --port --command ../model").exits(0);
    assert!(demo.read("../prompts").contains("+    granted > len / 2"));
    let variant = demo.read("src/variant_a/lib.rs");
    assert!(
        variant.contains("/ 2 + 1") && variant.contains("Read by a reviewer."),
        "{variant}"
    );
    demo.run("check --quick").exits(0);
}

#[test]
fn a_named_item_that_no_test_reaches_is_still_read_for_bugs() {
    let untested = REFERENCE.split("#[test]").next().unwrap();
    let demo = Fixture::library(&format!("{untested}#[test]\nfn other() {{}}\n"));
    let (first, blame) = (
        DEPARTURE.to_owned() + &fenced(RIGHT),
        ruling("YOURS is wrong"),
    );
    with_model(
        &demo,
        &[("first", &first), ("ruling", &blame), ("proof", PROOF)],
    );
    assert_eq!(
        demo.run("--command ../model --no-drivers --json").json()["spent"]["requests"],
        0
    );
    let ran = demo.run("--command ../model --no-drivers --item has_majority --json");
    assert_eq!(states(&ran), ["has_majority open"]);
    assert_eq!(ran.json()["spent"]["requests"], 3);

    demo.run("remove").exits(0);
    assert_eq!(states(&demo.run("disputes --json")), ["has_majority open"]);
}
