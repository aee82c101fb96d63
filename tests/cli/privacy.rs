//! What git ignores, and the environment, stay on the machine.

use expect_test::expect;

use crate::fixture::{Fixture, Ran};

const LIBRARY: &str = r#"pub struct Store {
    pub url: String,
    pub token: Vec<u8>,
    pub acked: Vec<u32>,
}

impl Store {
    /// How many peers hold the entry at `index`.
    pub fn holders(&self, index: u32) -> usize {
        self.acked.iter().filter(|it| **it >= index).count()
    }
}

#[test]
fn counts_holders() {
    let settings = std::fs::read_to_string("settings.txt").unwrap();
    let url = settings.trim().trim_start_matches("URL=").to_owned();
    let token = std::env::var("TALLY_LABEL").unwrap().into_bytes();
    let store = Store { url, token, acked: vec![1, 5, 9] };
    assert_eq!(store.holders(5), 2);
}
"#;

const MODEL: &str = r#"#!/bin/sh
cat >>"$(dirname "$0")/asked"
echo 'fn holders(&self, index: u32) -> usize {
    let mut sorted = self.acked.clone();
    sorted.sort_unstable();
    sorted.len() - sorted.partition_point(|it| *it <= index)
}'
"#;

fn fixture() -> Fixture {
    let fixture = Fixture::library(LIBRARY);
    fixture
        .write(".gitignore", "/target\n/settings.txt\n/src/local.rs\n")
        .write("settings.txt", "URL=postgres://tally:marzipan@db.invalid\n");
    fixture
}

#[test]
fn a_repair_prompt_shows_the_counterexample_without_its_private_values() {
    let fixture = fixture();
    fixture.program("../model.sh", MODEL);
    let mut command = fixture.command("--variants 1 --attempts 2 --command");
    command.arg(fixture.path("../model.sh"));
    Ran::of(command.env("TALLY_LABEL", "q7Zr2xKp"));

    let asked = fixture.read("../asked");
    let reason = asked.split_once("Reason: ").unwrap().1;
    expect![[r#"
        it differs from the reference on an input from the tests

        ~~~text
        input:
          self = Store { url: "<withheld 1>", token: [<withheld 2>], acked: [1, 5, 9] }
          index = 5
        reference:
          result = 2
        candidate:
          result = 1
        test `counts_holders` fails with it
        ~~~

        `<withheld N>` stands for a value that may be private. Equal numbers mean equal values.

    "#]]
    .assert_eq(reason.split_once("## Task").unwrap().0);
    assert!(!asked.contains("marzipan"), "{asked}");
}

#[test]
fn a_blank_copy_lacks_ignored_files_and_untracked_keys() {
    let fixture = fixture();
    fixture
        .write("src/lib.rs", format!("mod local;\n{LIBRARY}"))
        .write("src/local.rs", "pub fn signer() -> u8 { 7 }\n")
        .write("validator.pem", "made up")
        .write("tests/votes.json", "[]");
    fixture.run("blank ../room").exits(0).warnings(expect![[r#"
            warning: git ignores this source file, so the copy lacks it
              --> src/local.rs
              help: the copy will not compile until you add a file that the author may see"#]]);
    let files = [
        "settings.txt",
        "src/local.rs",
        "validator.pem",
        "tests/votes.json",
    ];
    let copied = files.map(|file| fixture.path("../room").join(file).exists());
    assert_eq!(copied, [false, false, false, true]);
    assert!(
        !fixture
            .read("../room/diversify-source.toml")
            .contains("signer")
    );
}
