//! Suites are found again by name after each build, so no two may share one.

use expect_test::expect;

use super::{RUN, manifest, with_test};

#[test]
fn two_targets_with_one_name_and_one_file_are_told_apart() {
    // Cargo sets this variable for an integration test, and not for a library's own tests.
    let fixture = with_test("assert!(option_env!(\"CARGO_TARGET_TMPDIR\").is_none());");
    let same = "[[test]]\nname = \"demo\"\npath = \"src/lib.rs\"\n[workspace]\n";
    fixture.write("Cargo.toml", manifest("demo", same));
    let ran = fixture.run(RUN).exits(101);
    let error = ran.stderr.lines().find(|line| line.starts_with("error: "));
    expect![
        "error: the reference does not pass its tests: `only` in demo src/lib.rs (test) failed"
    ]
    .assert_eq(error.unwrap());
}
