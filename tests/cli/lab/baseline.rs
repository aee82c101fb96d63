//! The reference's own tests come first.

use expect_test::expect;

use super::{RUN, with_test};
use crate::fixture::Ran;

#[test]
fn a_broken_reference_shows_the_command_and_the_end_of_its_output() {
    let fixture = with_test("panic!(\"the log is torn\");");
    let before = fixture.snapshot();
    fixture
        .run(RUN)
        .exits(101)
        .errors(expect![[r#"
            error: the reference does not pass its tests: `only` in demo src/lib.rs failed
              note: the command was: cd [COMMAND]
              note: its output ends with: [OUTPUT]
              help: fix the tests, or leave some out with `-- --skip NAME` or `--test-package`"#]])
        .stderr_quotes("the log is torn");
    fixture
        .run(&format!("{RUN} -- --skip only"))
        .exits(1)
        .errors(expect![[r#"
            error: no tests ran for `demo`
              note: without tests, no candidate can be judged
              help: check the filter after `--`"#]]);
    assert_eq!(fixture.snapshot(), before);

    fixture.replace("src/lib.rs", "panic!", "missing");
    fixture
        .run(RUN)
        .exits(101)
        .errors(expect![[r#"
            error: the reference does not build
              note: the command was: cd [COMMAND]
              note: its output ends with: [OUTPUT]
              help: make `cargo test` build, or choose other features or a `--test-package`"#]])
        .stderr_quotes("error[E0425]");
}

#[test]
fn an_early_exit_with_success_is_no_pass() {
    with_test("std::process::exit(0);")
        .run(RUN)
        .exits(101)
        .errors(expect![[r#"
            error: the reference does not pass its tests: demo src/lib.rs failed
              note: the command was: cd [COMMAND]
              note: its output ends with: [OUTPUT]
              help: fix the tests, or leave some out with `-- --skip NAME` or `--test-package`"#]]);
}

#[test]
fn keys_and_snapshot_overrides_are_withheld_even_without_the_sandbox() {
    let names = [
        "OPENAI_API_KEY",
        "ANTHROPIC_API_KEY",
        "CARGO_DIVERSIFY_KEY",
        "INSTA_UPDATE",
        "INSTA_FORCE_PASS",
        "ORDINARY",
    ];
    let fixture = with_test(&format!(
        r#"let seen = {names:?}.map(|name| std::env::var(name).is_ok_and(|value| value == "1"));
        panic!("seen: {{seen:?}}");"#
    ));
    let mut command = fixture.command(&format!("{RUN} --sandbox off"));
    Ran::of(command.envs(names.map(|name| (name, "1"))))
        .exits(101)
        .stderr_quotes("seen: [false, false, false, false, false, true]");
}
