//! The copy for a clean-room author, and taking folders back with `--from`.

use std::fs;

use expect_test::expect;

use crate::fixture::{Fixture, MANIFEST};
use crate::quorum::{self, diversified};

const AWKWARD: &str = r#"//! Docs.
#![deny(warnings)]
use std::fmt::Display;

pub struct Term(pub u64);
pub struct Index(pub u64);
pub trait Shape {}
impl Shape for u8 {}

impl Term {
    pub const ZERO: Self = Self::new(0);
    pub const fn new(value: u64) -> Self { Self(same(value)) }
}
impl Index {
    pub const fn new(value: u64) -> Self { Self(value + SECRET) }
}
const SECRET: u64 = outside::ONE;
const fn same(value: u64) -> u64 { value }
const fn size() -> usize { 2 }
pub fn pair() -> [u8; size()] { [SECRET as u8; 2] }
pub fn each(all: &[u64]) -> impl DoubleEndedIterator<Item = &u64> + Clone { all.iter().filter(|it| **it != SECRET) }
pub fn maybe() -> Result<Option<impl Display>, ()> { Ok(Some(SECRET)) }
pub fn adder() -> impl Fn(u64, &u8) -> u64 { |a, _| a + SECRET }
pub fn later() -> impl Future<Output = u64> + Send { async { SECRET } }
pub async fn soon() -> u64 { SECRET }
pub fn shape() -> impl Shape { 1u8 }
"#;

/// The text of every file of the copy.
fn contents(fixture: &Fixture, dir: &str) -> String {
    let entries = walkdir::WalkDir::new(fixture.path(dir))
        .into_iter()
        .map(Result::unwrap);
    let files = entries.filter(|entry| entry.file_type().is_file());
    files
        .map(|it| {
            format!(
                "{:?}\n{}",
                it.path(),
                fs::read_to_string(it.path()).unwrap()
            )
        })
        .collect()
}

#[test]
fn a_blank_copy_compiles_and_keeps_only_the_bodies_that_it_must() {
    let fixture = Fixture::library(AWKWARD);
    fixture.write(
        "Cargo.toml",
        format!("{MANIFEST}[dependencies]\noutside.path = \"../outside\"\n"),
    );
    fixture.write("../outside/Cargo.toml", MANIFEST.replace("demo", "outside"));
    fixture.write("../outside/src/lib.rs", "pub const ONE: u64 = 1;\n");
    let document = fixture.run("blank ../far/room --json").exits(0).json();
    let mut kept: Vec<_> = document["kept"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["item"].as_str().unwrap())
        .collect();
    kept.sort();
    assert_eq!(kept, ["Term::new", "same", "shape", "size"]);
    assert_eq!(
        fixture
            .read("../far/room/src/lib.rs")
            .matches("SECRET")
            .count(),
        1
    );
    assert!(
        fixture
            .read("../far/room/diversify-source.toml")
            .contains("\"Term::new\"")
    );
    fixture
        .cargo("build --manifest-path ../far/room/Cargo.toml")
        .exits(0);
}

#[test]
fn a_blank_copy_holds_no_trace_of_any_body() {
    let fixture = diversified();
    for leak in [
        ".git/objects/one",
        "src/lib.rs.orig",
        "target/debug/lib.rs",
        ".env",
    ] {
        fixture.write(leak, quorum::REFERENCE);
    }
    fixture.run("report --output report.html").exits(0);
    let before = fixture.snapshot();
    fixture.run("blank ../room").exits(0).status(
        "Wrote",
        expect!["Wrote ../room, without the bodies of 2 items"],
    );
    assert_eq!(fixture.snapshot(), before);
    let copy = contents(&fixture, "../room");
    for trace in ["best", "sort_unstable", "variant_a", "diversify.lock"] {
        assert!(!copy.contains(trace), "{trace} in:\n{copy}");
    }
    assert!(copy.contains("fn a_majority_commits") && copy.contains("DIVERSIFY-BRIEF.md"));

    fixture.run("blank ../room").exits(1).errors(expect![[r#"
        error: ../room is not an empty folder
          help: name a new folder"#]]);
    assert_eq!(contents(&fixture, "../room"), copy);
    fixture.write("old/lib.rs", quorum::REFERENCE);
    fixture.run("blank ../other").exits(0).warnings(expect![[r#"
            warning: this file of the copy repeats a hidden body
              --> old/lib.rs
              help: edit or delete it before you hand the copy on"#]]);
}

#[test]
fn a_filled_copy_comes_back_blind_with_its_helpers_and_its_faults_named() {
    let fixture = Fixture::library(
        "pub mod other;\n\
         pub struct Votes<T>(pub Vec<T>);\n\
         impl<T: Ord + Copy> Votes<T> {\n\
             pub fn best(&self) -> Option<T> { self.0.iter().copied().rev().max() }\n\
             pub fn left(&self) -> usize { self.0.len() }\n\
         }\n\
         #[test] fn best() { assert_eq!(Votes(vec![1, 3, 2]).best(), Some(3)); }\n",
    );
    fixture
        .write("src/other.rs", "pub fn f() {}\n")
        .run("blank ../room")
        .exits(0);
    let filled = "{ self.sorted(Vec::new()).first().map(|it| it.0) }\n\
         fn unused(&self) {}\n\
         fn sorted(&self, mut all: Vec<Reverse<T>>) -> Vec<Reverse<T>> {\n\
             all.extend(self.0.iter().map(|it| Reverse(*it))); all.sort(); all }";
    let text = fixture
        .read("../room/src/lib.rs")
        .replacen("{\n    todo!()\n}", filled, 1);
    fixture.write("../room/src/lib.rs", text + "use std::cmp::Reverse;\n");
    fixture
        .write("../room/src/other.rs", "\npub fn f( {}\n")
        .write("../room/lib.rs", "fn astray() {}");
    fixture.replace(
        "../room/diversify-source.toml",
        "author = \"\"",
        "author = \"Team B\"",
    );

    let ran = (fixture.run("--from ../room --variants 1 --json").exits(0)).warnings(expect![[r#"
        warning: `Votes::unused` matches no item
          --> ../room/src/lib.rs:7
          help: keep the reference's file, function name and `impl` header
        warning: no candidate is taken from this file: expected value parameter
          --> ../room/src/other.rs:2
        warning: the package has no such file, so its functions match no item
          --> ../room/lib.rs
          help: name a folder that mirrors the package, as `DIR/src/lib.rs` does `src/lib.rs`"#]]);
    assert_eq!(ran.json()["candidates"].as_array().unwrap().len(), 1);
    assert_eq!(ran.gate("Votes::best"), "accepted");
    fixture.run("list").exits(0).stdout_line(
        "variant_a: ",
        expect!["variant_a: blind from Team B, compared on [N] inputs, 2 of 2 branches ran, as `Votes<Tied>::best` and `Votes<i32>::best`; [COST]"],
    );
    fixture
        .run("--from ../nowhere")
        .exits(1)
        .errors(expect![[r#"
            error: `--from ../nowhere` is not a folder
              help: name a folder that mirrors the package, as `DIR/src/lib.rs` does `src/lib.rs`"#]]);
}
