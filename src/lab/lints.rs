//! Building our own generated code in a crate that denies or forbids lints.

use std::collections::BTreeSet;

use super::Built;

/// The lints that only warn in one kind of build: those that have made it fail, and no others.
#[derive(Default)]
pub struct Demoted(BTreeSet<String>);

impl Demoted {
    pub fn new(expected: &[&str]) -> Self {
        Self(expected.iter().map(ToString::to_string).collect())
    }

    /// Takes in the lints that `built` failed on, and tells whether any was new.
    pub fn learn(&mut self, built: &Built) -> bool {
        let before = self.0.len();
        let lints = built.errors().filter_map(|error| error.lint());
        self.0.extend(lints.map(str::to_owned));
        self.0.len() > before
    }

    /// Unlike an `allow`, these also hold against a `forbid`.
    pub fn rustc_args(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|lint| format!("--force-warn={lint}"))
    }
}
