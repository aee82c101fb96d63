//! The reference's own tests come first.

use super::{RUN, with_test};
use crate::fixture::Ran;

#[test]
fn a_broken_reference_shows_the_command_and_the_end_of_its_output() {
    let fixture = with_test("panic!(\"the log is torn\");");
    let before = fixture.snapshot();
    fixture
        .run(RUN)
        .exits(101)
        .says("`only` in demo src/lib.rs failed")
        .says("the command was: cd ")
        .says("the log is torn");
    fixture
        .run(&format!("{RUN} -- --skip only"))
        .exits(1)
        .says("no tests ran")
        .says("check the filter");
    assert_eq!(fixture.snapshot(), before);

    fixture.replace("src/lib.rs", "panic!", "missing");
    fixture
        .run(RUN)
        .exits(101)
        .says("does not build")
        .says("error[E0425]");
}

#[test]
fn an_early_exit_with_success_is_no_pass() {
    with_test("std::process::exit(0);")
        .run(RUN)
        .exits(101)
        .says("demo src/lib.rs failed");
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
        .says("seen: [false, false, false, false, false, true]");
}
