//! Variants as they ship: their bodies together, in a release's profile, and under other features.

use expect_test::expect;

use crate::fixture::{Fixture, MANIFEST, Ran};

fn verdicts(ran: &Ran, items: &str) -> String {
    let verdict = |item| {
        let candidate = ran.candidate(item);
        let reason = candidate["reason"]
            .as_str()
            .or(candidate["evidence"].as_str());
        format!("{item}: {}: {}\n", ran.gate(item), reason.unwrap())
    };
    items.split(' ').map(verdict).collect()
}

#[test]
fn bodies_are_compared_together_without_assertions_and_under_each_feature_that_matters() {
    let fixture = Fixture::library(include_str!("reference.rs"));
    let features = "[features]\nsigned = []\nuntested = []\nunrelated = []\n";
    fixture
        .write("Cargo.toml", format!("{MANIFEST}{features}"))
        .candidates("first", include_str!("candidates.rs"));
    let ran = fixture.run("--from ../first --variants 1 --json").exits(0);
    let items = "accepts refuses total weighted record digits payload padded retries";
    expect![[r#"
        accepts: agreement: together with the body of `refuses`, it differs from the reference when optimised
        refuses: agreement: together with the body of `accepts`, it makes `accepts` differ from the reference when optimised
        total: accepted: compared
        weighted: accepted: compared
        record: agreement: it differs from the reference when optimised
        digits: accepted: compared
        payload: agreement: it differs from the reference under the features `signed`
        padded: accepted: compared
        retries: agreement: it cannot be compared in its variant under the features `untested`: the tests do not build so
    "#]]
    .assert_eq(&verdicts(&ran, items));
    if cfg!(target_arch = "x86_64") {
        expect![[r#"
            signs: agreement: it differs from the reference when optimised
        "#]]
        .assert_eq(&verdicts(&ran, "signs"));
    }
    assert!(!ran.stderr.contains("unrelated"), "{}", ran.stderr);
    assert!(!fixture.read("src/variant_a/lib.rs").contains("fn payload"));

    let again = fixture.run("check").exits(0);
    assert!(!again.stderr.contains("Comparing"), "{}", again.stderr);
    fixture.replace(
        "src/variant_a/lib.rs",
        "repeat_n(0, TAG)",
        "repeat_n(1, TAG)",
    );
    fixture.run("check").exits(100).errors(expect![[r#"
        error: variant_a of `padded` fails the `agreement` gate
          --> src/variant_a/lib.rs:52
          note: it differs from the reference under the features `signed`
          note: input: [COUNTEREXAMPLE]
          help: mend or undo the edit, then run `cargo diversify sync`"#]]);
}

#[test]
fn a_body_is_compared_together_with_those_of_its_dependents() {
    let fixture = Fixture::empty();
    let manifest = |name, rest| {
        format!("[package]\nname = '{name}'\nedition = '2024'\n[lib]\ndoctest = false\n{rest}")
    };
    // The static keeps `capped` from being compared by itself.
    let base = "use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
        static CAP: AtomicU8 = AtomicU8::new(200);
        pub fn capped(size: u8) -> u8 { size.min(CAP.load(Relaxed)) }";
    let wrong = "pub fn capped(size: u8) -> u8 { (size & 15) % CAP.load(Relaxed) }";
    let node = "pub fn largest(sizes: &[u8]) -> u8 {
            let mut best = 0;
            for size in sizes { best = best.max(base::capped(*size)); }
            best
        }
        #[test] fn it_is_found() { assert_eq!(largest(&[1, 7, 3]), 7); }";
    let right = "pub fn largest(sizes: &[u8]) -> u8 {
            base::capped(sizes.iter().copied().max().unwrap_or(0))
        }";
    fixture
        .write(
            "Cargo.toml",
            "[workspace]\nmembers = ['base', 'node']\nresolver = '3'",
        )
        .write("base/Cargo.toml", manifest("base", ""))
        .write(
            "node/Cargo.toml",
            manifest("node", "[dependencies]\nbase.path = '../base'"),
        )
        .write("base/src/lib.rs", base)
        .write("node/src/lib.rs", node)
        .candidates("right", right)
        .candidates("wrong", wrong);
    fixture.run("-p node --from ../right --variants 1").exits(0);
    let ran = fixture.run("-p base --from ../wrong --variants 1 --min-evidence tested --json");
    expect![[r#"
        capped: agreement: together with the body of `node/largest`, it makes `node/largest` differ from the reference
    "#]].assert_eq(&verdicts(&ran, "capped"));
}
