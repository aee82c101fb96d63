//! Which tests run, and with which features.

use super::{HIGHEST, OTHER_HIGHEST, RUN, manifest, with_test};
use crate::fixture::Fixture;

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
        .says("the tests of demo, ")
        .says("`connects` in database src/lib.rs failed");
    fixture
        .run(&format!("{run} --test-package harnes"))
        .exits(2)
        .says("no member `harnes`");
    fixture
        .run(&format!("{run} --test-package unrelated"))
        .exits(2)
        .says("no test package depends on `demo`");

    fixture.replace("Cargo.toml", "2021", "2018");
    let ran = fixture
        .run(&format!("{run} --test-package harness --json"))
        .exits(0);
    assert_eq!(ran.says("the tests of harness").gate("highest"), "accepted");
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
    crate::fixture::Ran::of(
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
        .says("in demo doctests failed")
        .says("from the docs");
    fixture
        .run(&format!("{RUN} --no-doctests"))
        .exits(1)
        .says("no tests ran");
}

/// A machine without nextest must be told so.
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
    let ran = fixture.run(&format!("{RUN} --nextest --json"));
    if fixture.cargo("nextest --version").code != Some(0) {
        ran.exits(1).says("cargo install --locked cargo-nextest");
        return;
    }
    let ran = ran.exits(0);
    assert_eq!(ran.candidate("highest")["evidence"], "compared");
    assert_eq!(ran.gate("highest"), "accepted");
    assert_eq!(ran.gate("lowest"), "tests");
}
