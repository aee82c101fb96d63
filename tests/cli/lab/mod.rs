//! The scratch copy, the test scope, the baseline and child processes.

mod baseline;
mod copy;
mod faults;
mod flakiness;
mod links;
mod processes;
mod scope;
mod suites;
mod toolchain;

use crate::fixture::Fixture;

/// Judges the one candidate, and nothing else.
pub const RUN: &str = "--from ../other --variants 1";

pub const HIGHEST: &str = "
pub fn highest(terms: &[u64]) -> u64 {
    terms.iter().copied().max().unwrap_or(0)
}
";

pub const OTHER_HIGHEST: &str = "
pub fn highest(terms: &[u64]) -> u64 {
    let mut sorted = terms.to_vec();
    sorted.sort_unstable();
    sorted.pop().unwrap_or_default()
}
";

/// A library of `HIGHEST` with its candidate, and one test that reaches it and then runs `body`.
pub fn with_test(body: &str) -> Fixture {
    let test = format!("#[test]\nfn only() {{\nassert_eq!(highest(&[2, 7, 4]), 7);\n{body}\n}}\n");
    let fixture = Fixture::library(&format!("{HIGHEST}{test}"));
    fixture.candidates("other", OTHER_HIGHEST);
    fixture
}

pub fn manifest(name: &str, rest: &str) -> String {
    format!(
        "[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2021\"\n[lib]\ndoctest = false\n{rest}"
    )
}
