//! A test that fails by chance is named, and neither condemns nor covers for a candidate in silence.

use expect_test::expect;

use super::{RUN, with_test};
use crate::fixture::Fixture;

/// For tests. The copy's `target` outlives each build, so it can count runs.
const RUNS: &str = r#"
#[cfg(test)]
fn earlier_runs(name: &str) -> usize {
    let file = format!("target/{name}");
    let runs = std::fs::read(&file).map_or(0, |marks| marks.len());
    std::fs::write(file, vec![0; runs + 1]).unwrap();
    runs
}
"#;

/// With a second test, which reaches no item.
fn with_bystander(body: &str) -> Fixture {
    let fixture = with_test("");
    let tests = format!("{RUNS}#[test]\nfn bystander() {{ {body} }}\n#[test]");
    fixture.replace("src/lib.rs", "#[test]", &tests);
    fixture
}

#[test]
fn a_test_that_is_flaky_in_the_baseline_is_named_and_gets_more_runs_with_the_variant() {
    let fixture = with_bystander(
        r#"match cfg!(feature = "variant_a") {
            true => assert!(earlier_runs("variant") >= 2),
            false => assert!(earlier_runs("reference") >= 1),
        }"#,
    );
    let ran = fixture
        .run(&format!("{RUN} --json"))
        .exits(0)
        .warnings(expect![[r#"
            warning: `bystander` in demo src/lib.rs is flaky: on the reference it both passed and failed
              help: fix it, or leave it out with `-- --skip NAME`
            warning: flaky test: `bystander` in demo src/lib.rs fails once with variant_a, and then passes
              note: it is flaky on the reference too
            warning: flaky test: `bystander` in demo src/lib.rs fails once with variant_a, and then passes
              note: it is flaky on the reference too"#]]);
    assert_eq!(ran.gate("highest"), "accepted");
}

#[test]
fn a_failure_of_the_whole_variant_is_excused_only_when_the_reference_shows_it() {
    let fixture = with_bystander(
        r#"if cfg!(feature = "variant_a") { assert!(earlier_runs("variant") >= 1); }"#,
    );
    let before = fixture.snapshot();
    fixture.run(RUN).exits(1).errors(expect![[r#"
        error: flaky test: `bystander` in demo src/lib.rs fails once with variant_a, and then passes
          note: the reference always passed it, so the variant may be at fault
          note: [OUTPUT]
          help: make the test deterministic, or leave it out with `-- --skip NAME`"#]]);
    assert_eq!(fixture.snapshot(), before);

    // Now it fails once more with the variant, and after that once on the reference.
    let late = r#"
        let has_failed = std::path::Path::new("target/again").exists();
        if cfg!(feature = "variant_a") { assert!(earlier_runs("again") >= 1); }
        else if has_failed { assert!(earlier_runs("reference") >= 1); }
        if cfg!"#;
    fixture
        .replace("src/lib.rs", "if cfg!", late)
        .run(RUN)
        .exits(0)
        .warnings(expect![[r#"
            warning: `bystander` in demo src/lib.rs is flaky: on the reference it both passed and failed
              help: fix it, or leave it out with `-- --skip NAME`
            warning: flaky test: `bystander` in demo src/lib.rs fails once with variant_a, and then passes
              note: it is flaky on the reference too"#]]);
}

#[test]
fn a_failure_that_only_candidates_ever_show_rejects_those_that_the_test_ran() {
    let (mut reference, mut candidates) = (String::new(), String::new());
    for name in ["left", "right", "apart"] {
        reference += &format!("pub fn {name}(n: u64) -> u32 {{ n.count_ones() }}\n");
        candidates += &format!(
            "pub fn {name}(n: u64) -> u32 {{ notice(); n.to_le_bytes().iter().map(|byte| 8 - byte.count_zeros()).sum() }}\n"
        );
    }
    let tests = r#"
        thread_local!(static NOTICED: std::cell::Cell<bool> = const { std::cell::Cell::new(false) });
        pub fn notice() { NOTICED.set(true); }

        #[test]
        fn randomised() {
            assert_eq!(left(3) + right(7), 5);
            assert!(!NOTICED.get() || earlier_runs("noticed") >= 1);
        }
        #[test]
        fn steady() { assert_eq!(apart(3), 2); }
    "#;
    let fixture = Fixture::library(&format!("{reference}{RUNS}{tests}"));
    fixture.candidates("other", &candidates);
    let ran = fixture
        .run(&format!("{RUN} --json"))
        .exits(0)
        .warnings(expect![[r#"
            warning: test `randomised` is flaky with candidates, and never on the reference
              note: it ran 2 candidates, and any may be at fault, so none is accepted
              help: make the test deterministic, or leave it out with `-- --skip NAME`"#]]);
    let gates = ["left", "right", "apart"].map(|item| ran.gate(item));
    assert_eq!(gates, ["tests", "tests", "accepted"]);
}

#[test]
fn suites_on_one_fixed_port_do_not_collide() {
    let free = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = free.local_addr().unwrap();
    drop(free);
    let test = format!(
        r#"#[test]
        fn serves() {{
            let _listener = std::net::TcpListener::bind("{address}").unwrap();
            std::thread::sleep(std::time::Duration::from_millis(200));
            assert_eq!(demo::highest(&[1, 3]), 3);
        }}"#
    );
    let fixture = with_test("");
    fixture
        .write("tests/one.rs", &test)
        .write("tests/other.rs", &test);
    for sandbox in ["auto", "off"] {
        let ran = fixture
            .run(&format!("{RUN} --dry-run --json --sandbox {sandbox}"))
            .exits(0);
        assert_eq!(ran.gate("highest"), "accepted");
        assert!(!ran.stderr.contains("flaky"), "{}", ran.stderr);
    }
}
