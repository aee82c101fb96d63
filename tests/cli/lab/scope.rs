//! Which tests run, and with which features.

use expect_test::expect;

use super::{HIGHEST, OTHER_HIGHEST, RUN, manifest, with_test};
use crate::fixture::{Fixture, Ran};

const FEATURES: &str = r#"
[features]
default = ["fast"]
fast = []
small = []
[workspace]
members = ["harness", "database", "unrelated"]
"#;

/// Edition 2018 has the first resolver, under which cargo reads the feature flags differently.
#[test]
fn the_tests_of_dependents_count_and_the_users_features_apply_to_the_package_alone() {
    let fixture = Fixture::empty();
    let user = "[features]\ndefault = [\"own\"]\nown = []\n[dependencies]\ndemo = { path = \"..\", default-features = false }\n";
    let exclusive = "#[cfg(any(feature = \"fast\", not(feature = \"small\")))]\ncompile_error!(\"wrong features\");";
    let reaching = "#[cfg(feature = \"own\")]\n#[test]\nfn reaches() { assert_eq!(demo::highest(&[2, 7]), 7); }";
    fixture
        .candidates("other", OTHER_HIGHEST)
        .write("Cargo.toml", manifest("demo", FEATURES))
        .write("src/lib.rs", format!("{exclusive}{HIGHEST}"))
        .write("harness/Cargo.toml", manifest("harness", user))
        .write("harness/src/lib.rs", reaching)
        .write("database/Cargo.toml", manifest("database", user))
        .write(
            "database/src/lib.rs",
            "#[cfg(feature = \"own\")]\n#[test]\nfn connects() { panic!(); }",
        )
        .write("unrelated/Cargo.toml", manifest("unrelated", ""))
        .write("unrelated/src/lib.rs", "compile_error!(\"not in scope\");");
    let run = format!("{RUN} --no-default-features -F small");

    fixture
        .run(&run)
        .exits(101)
        .status(
            "Testing the reference",
            expect![[r#"
            Testing the reference with the tests of demo, harness, database"#]],
        )
        .errors(expect![[r#"
            error: the reference does not pass its tests: `connects` in database src/lib.rs failed
              note: the command was: cd [COMMAND]
              note: its output ends with: [OUTPUT]
              help: fix the tests, or leave some out with `-- --skip NAME` or `--test-package`"#]]);
    fixture
        .run(&format!("{run} --test-package harnes"))
        .exits(2)
        .errors(expect![[r#"
            error: the workspace has no member `harnes`
              help: pass `--test-package` one of: demo, harness, database"#]]);
    fixture
        .run(&format!("{run} --test-package unrelated"))
        .exits(2)
        .errors(expect![[r#"
            error: no test package depends on `demo`
              help: pass `--test-package` one of: demo, harness, database"#]]);

    fixture.replace("Cargo.toml", "2021", "2018");
    let ran = fixture
        .run(&format!("{run} --test-package harness --json"))
        .exits(0);
    assert_eq!(
        ran.status(
            "Testing the reference",
            expect!["Testing the reference with the tests of harness"]
        )
        .gate("highest"),
        "accepted"
    );
}

/// The command asks for every feature, and `reference` among them would switch the variant off.
#[test]
fn the_users_command_tests_the_variant_whatever_features_it_names() {
    let fixture = with_test(
        r#"
        let (variant, reference) = (cfg!(feature = "variant_a"), cfg!(feature = "reference"));
        let features = std::env::var("DIVERSIFY_FEATURES").unwrap();
        let checked = cfg!(debug_assertions);
        std::fs::write(format!("target/{variant} {reference} {checked}"), features).unwrap();
        "#,
    );
    let mut command = fixture.command(RUN);
    Ran::of(
        command
            .args(["--test-command", "$CARGO test --all-features"])
            .env("CARGO", env!("CARGO")),
    )
    .exits(0);
    for checked in [true, false] {
        let seen = fixture.read(&format!("target/diversify/lab/build/true false {checked}"));
        assert_eq!(seen, "demo/variant_a");
    }
}

#[test]
fn doctests_run_unless_they_are_left_out() {
    let fixture = Fixture::library(&format!(
        "/// ```\n/// panic!(\"from the docs\");\n/// ```{HIGHEST}"
    ));
    fixture.candidates("other", OTHER_HIGHEST).replace(
        "Cargo.toml",
        "doctest = false",
        "test = false",
    );
    fixture
        .run(RUN)
        .exits(101)
        .errors(expect![[r#"
            error: the reference does not pass its tests: `src/lib.rs - highest (line 1)` in demo doctests failed
              note: the command was: cd [COMMAND]
              note: its output ends with: [OUTPUT]
              help: fix the tests, or leave some out with `-- --skip NAME` or `--test-package`"#]])
        .stderr_quotes("from the docs");
    fixture
        .run(&format!("{RUN} --no-doctests"))
        .exits(1)
        .errors(expect![[r#"
            error: no tests ran for `demo`
              note: without tests, no candidate can be judged
              help: write tests, or name yours with `--test-package` or `--test-command`"#]]);
}

#[test]
fn a_machine_without_nextest_is_told_to_install_it() {
    let fixture = with_test("");
    let script = format!(
        "#!/bin/sh\n[ \"$1\" != nextest ] && exec '{}' \"$@\"\n",
        env!("CARGO")
    );
    let cargo = fixture.program("../bin/cargo", &script);
    Ran::of(
        fixture
            .command(&format!("{RUN} --nextest"))
            .env("CARGO", cargo),
    )
    .exits(1)
    .errors(expect![[r#"
        error: `--nextest` needs cargo-nextest, which is not installed
          help: run `cargo install --locked cargo-nextest`, or leave the option out"#]]);
}

/// Takes nextest's arguments, and runs the tests with `cargo test`.
const NEXTEST: &str = r#"#!/bin/sh
[ "$2" = --version ] && exit
shift 2
for word; do
    shift
    case $word in --no-tests* | --test-threads | 1) ;; *) set -- "$@" "$word" ;; esac
done
NEXTEST=1 exec "$CARGO" test "$@"
"#;

/// The stand-in comes last in `PATH`, so the real nextest runs wherever it is installed.
#[test]
fn nextest_judges_the_candidates_and_the_whole_variant() {
    let fixture = with_test(
        r#"assert!(std::env::var("NEXTEST").is_ok());
        assert_eq!(lowest(&[2, 7]), 2);"#,
    );
    // It is not compared, so only a test can find the fault.
    let lowest =
        "#[track_caller]\npub fn lowest(terms: &[u64]) -> u64 { terms[0].min(terms[1]) }\n#[test]";
    let wrong = "pub fn lowest(terms: &[u64]) -> u64 { terms.iter().sum() }";
    fixture
        .replace("src/lib.rs", "#[test]", lowest)
        .candidates("other", &format!("{OTHER_HIGHEST}{wrong}"));
    let stand_in = fixture.program("bin/cargo-nextest", NEXTEST);
    let path = format!(
        "{}:{}",
        std::env::var("PATH").unwrap(),
        stand_in.parent().unwrap().display()
    );
    let ran = Ran::of(
        fixture
            .command(&format!("{RUN} --nextest --json -- --test-threads 1"))
            .env("PATH", path),
    )
    .exits(0);
    assert_eq!(ran.candidate("highest")["evidence"], "compared");
    assert_eq!(ran.gate("highest"), "accepted");
    assert_eq!(ran.gate("lowest"), "tests");
}
