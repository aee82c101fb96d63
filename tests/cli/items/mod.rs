//! What `list` finds, how it names it and why it skips it.

mod modules;
mod names;
mod skips;
mod text;

use expect_test::expect;
use serde_json::Value;

use crate::fixture::{Fixture, MANIFEST};

/// The JSON document of `list`.
struct Listed(Value);

impl Listed {
    #[track_caller]
    fn of(fixture: &Fixture, args: &str) -> Self {
        Self(fixture.run(&format!("list --json {args}")).exits(0).json())
    }

    fn items(&self) -> &[Value] {
        self.0["items"].as_array().unwrap()
    }

    fn names(&self) -> Vec<&str> {
        self.items()
            .iter()
            .map(|it| it["item"].as_str().unwrap())
            .collect()
    }

    fn code_lines(&self) -> u64 {
        self.0["packages"][0]["code_lines"].as_u64().unwrap()
    }

    #[track_caller]
    fn item(&self, name: &str) -> &Value {
        let found = self.items().iter().find(|it| it["item"] == name);
        found.unwrap_or_else(|| panic!("no `{name}` among {:?}", self.names()))
    }

    /// Each item is skipped for a reason that holds these words, or with `""`, is not skipped.
    #[track_caller]
    fn skips(&self, expected: &[(&str, &str)]) {
        for (name, words) in expected {
            let reason = self.item(name)["skip"].as_str().unwrap_or_default();
            assert!(
                reason.contains(words) && reason.is_empty() == words.is_empty(),
                "`{name}`: expected {words:?}, found {reason:?}"
            );
        }
    }
}

#[test]
fn list_shows_sizes_places_and_reasons_and_compiles_nothing() {
    let fixture = Fixture::library(
        "pub fn one() -> u8 {\n    no_such_function()\n}\n#[unsafe(no_mangle)]\npub fn two() {}\n",
    );
    let before = fixture.snapshot();
    let ran = fixture.run("list").exits(0);
    assert_eq!(
        ran.stdout,
        "one   3 lines  src/lib.rs:1\n\
         two   2 lines  src/lib.rs:5  skipped: `#[no_mangle]` fixes its symbol, which two versions cannot share\n\
         \n\
         demo: 1 item can be replaced, with 3 of 5 code lines; 1 skipped\n"
    );
    assert_eq!(fixture.snapshot(), before);
    assert!(!fixture.path("target").exists());
}

#[test]
fn only_code_counts_for_lines() {
    let fixture = Fixture::library(
        r#"//! Docs.
use std::fmt; // 1

/* a block
   comment */
pub struct Log { // 2
    #[cfg(test)]
    spy: u8,
} // 3

/// Docs.
#[doc = "More docs."]
#[inline] // 4
pub fn text() -> &'static str { // 5
    // A comment.

    #[cfg(test)]
    println!("spy");
    "six

     // seven"
} // 8
fn a() {} fn b() {} // 9

#[test]
fn a_test() {}
#[cfg(all(test, unix))]
mod tests;
#[cfg(test)]
impl Log { fn spy(&self) {} }
mod more_tests { #![cfg(test)] fn helper() {} }
"#,
    );
    fixture
        .write("src/tests.rs", "fn helper() {}\n")
        .write("tests/all.rs", "fn helper() {}\n");
    fixture
        .write("build.rs", "fn main() {}\n")
        .write("examples/one.rs", "fn main() {}\n");
    let listed = Listed::of(&fixture, "");
    assert_eq!(listed.names(), ["text", "a", "b"]);
    assert_eq!(listed.code_lines(), 9);
    let sizes = ["text", "a", "b"].map(|name| listed.item(name)["code_lines"].clone());
    assert_eq!(sizes, [5, 1, 0]);
}

#[test]
fn a_filter_that_matches_nothing_is_an_error() {
    let fixture = Fixture::library("pub fn one() {}\npub fn two() {}\n");
    assert_eq!(Listed::of(&fixture, "--item tw").names(), ["two"]);
    fixture
        .run("list --item three")
        .exits(1)
        .errors(expect![[r#"
            error: the filter matches no item
              help: `cargo diversify list` without a filter shows every item's name"#]]);
}

#[test]
fn a_missing_or_broken_manifest_is_explained() {
    let fixture = Fixture::empty();
    fixture
        .run("list")
        .exits(1)
        .errors(expect![[r#"
            error: could not find `Cargo.toml` in `[TEMP]/crate` or any parent directory
              help: run this inside a crate, or pass `--manifest-path`"#]])
        .stderr_quotes("could not find `Cargo.toml`");
    fixture
        .write("Cargo.toml", "[package\n")
        .run("list")
        .exits(1)
        .errors(expect![[r#"
            error: cargo could not read the workspace
              note: [OUTPUT]
              help: `cargo metadata --no-deps` must succeed first"#]])
        .stderr_quotes("Cargo.toml:1");
}

#[test]
fn packages_are_chosen_as_cargo_chooses_them() {
    let fixture = Fixture::empty();
    fixture.write(
        "Cargo.toml",
        "[workspace]\nmembers = [\"core\", \"node-a\", \"node-b\"]\ndefault-members = [\"core\"]\n\
         resolver = \"2\"\npackage.edition = \"2021\"\n",
    );
    for (name, function) in [("core", "c"), ("node-a", "a"), ("node-b", "b")] {
        let manifest = format!(
            "[package]\nname = \"{name}\"\nversion = \"1.2.0\"\nedition.workspace = true\n"
        );
        fixture.write(&format!("{name}/Cargo.toml"), manifest);
        fixture.write(
            &format!("{name}/src/lib.rs"),
            format!("fn {function}() {{ let gen = 1; }}"),
        );
    }
    for (args, names) in [
        ("", &["c"][..]),
        ("--workspace --exclude node-a", &["c", "b"]),
        ("-p node-*", &["a", "b"]),
        ("-p node-b@1.2", &["b"]),
        ("--manifest-path node-a/Cargo.toml", &["a"]),
    ] {
        assert_eq!(Listed::of(&fixture, args).names(), names, "{args}");
    }
    fixture.run("list -p nodes").exits(1).errors(expect![[r#"
        error: no member of the workspace matches `nodes`
          help: the members are core, node-a, node-b"#]]);
}
