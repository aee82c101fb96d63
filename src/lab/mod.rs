//! The scratch copy, and the cargo calls and test processes that run in it.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

use crate::digest::Digest;
use crate::workspace::{CargoFlags, Changes, FeatureSelection, Package, Workspace};

/// The options that concern tests and the sandbox. Each is also a key of
/// `[package.metadata.diversify]`, except those that serde skips. Unset is `None`, `false` or
/// empty, so that flags can be laid over keys.
#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize)]
#[command(next_help_heading = "Tests")]
#[serde(default, rename_all = "kebab-case")]
pub struct LabOptions {
    /// Arguments for the test binaries, as after `cargo test --`
    #[arg(last = true, value_name = "TEST ARGS")]
    pub test_args: Vec<String>,
}

/// A copy of the workspace, set up to build and test one package.
pub struct Lab<'a> {
    workspace: &'a Workspace,
    package: &'a Package,
}

/// One `cargo` call over the staged tree.
#[derive(Clone, Debug, Default)]
pub struct Build {
    pub goal: Goal,
    /// `package/feature`, on top of the user's selection.
    pub features: Vec<String>,
    /// Instead of the user's first selection.
    pub selection: Option<FeatureSelection>,
    /// For the workspace's members only, so that dependencies are not built again.
    pub without_debug_assertions: bool,
    /// More arguments for cargo, such as `--config`.
    pub cargo_args: Vec<String>,
    /// More arguments for rustc when it compiles a member of the workspace. Builds that differ in
    /// them keep their artifacts and incremental caches apart.
    pub rustc_args: Vec<String>,
    pub env: Vec<(String, String)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Goal {
    /// Clippy, or `cargo check` without it, on the package's library and binaries.
    Lint,
    /// `cargo build` of the package's library and binaries.
    Package,
    /// The test executables of the whole test scope.
    #[default]
    Tests,
}

#[derive(Clone, Debug)]
pub struct Built {
    pub success: bool,
    /// Errors and warnings, without duplicates.
    pub diagnostics: Vec<Diagnostic>,
    /// Of the workspace's members.
    pub artifacts: Vec<cargo_metadata::Artifact>,
    /// For `Goal::Tests`: the executables, then the doctests.
    pub suites: Vec<Suite>,
    /// The command as it could be pasted, and what it printed.
    pub log: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnostic {
    /// Also true of a denied lint.
    pub is_error: bool,
    /// `E0308`, `dead_code`, `clippy::needless_return`.
    pub code: Option<String>,
    pub message: String,
    pub rendered: String,
    /// Within the workspace, primary ones first, with the call sites of macros.
    pub spans: Vec<Span>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    pub file: Utf8PathBuf,
    /// In the staged text.
    pub bytes: std::ops::Range<usize>,
    pub is_primary: bool,
}

/// One thing to run: a test executable, a package's doctests, nextest or the user's command.
#[derive(Clone, Debug)]
pub struct Suite {
    /// The same in every build.
    pub name: String,
    pub kind: SuiteKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SuiteKind {
    /// Its tests can be run by name.
    Libtest,
    Doctests,
    /// `harness = false`, nextest or the user's command: all or nothing.
    Opaque,
}

#[derive(Clone, Debug, Default)]
pub struct TestRun {
    pub env: Vec<(String, String)>,
    /// Only these tests of a `Libtest` suite, by exact name.
    pub only: Option<BTreeSet<String>>,
    pub timeout: Duration,
}

#[derive(Clone, Debug)]
pub struct TestOutcome {
    pub ending: Ending,
    pub passed: usize,
    pub failed: Vec<String>,
    pub duration: Duration,
    pub log: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Passed,
    Failed,
    /// By a signal: a stack overflow, or the memory cap.
    Crashed,
    TimedOut,
}

/// How the untouched reference behaves.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Baseline {
    pub tests: usize,
}

impl<'a> Lab<'a> {
    /// `reference` turns the user's tree into one that we never touched. Copies and builds nothing
    /// until it must.
    pub fn open(
        workspace: &'a Workspace,
        package: &'a Package,
        reference: Changes,
        flags: &CargoFlags,
        selection: &FeatureSelection,
        options: &LabOptions,
    ) -> Result<Self> {
        todo!()
    }

    /// Of all that can change a verdict: the reference tree, path dependencies, the toolchain,
    /// cargo's configuration and environment, the options and this program.
    pub fn digest(&self) -> &Digest {
        todo!()
    }

    /// The copy's workspace root, absolute.
    pub fn root(&self) -> &Utf8Path {
        todo!()
    }

    /// An empty folder of this name that sandboxed builds and tests may read and write.
    pub fn exchange_dir(&self, name: &str) -> Result<Utf8PathBuf> {
        todo!()
    }

    /// Builds and tests the reference, or recalls that it did. Prints the test scope. Fails with
    /// exit code 101 when the reference is broken, and with 1 when there are no tests.
    pub fn baseline(&self) -> Result<Baseline> {
        todo!()
    }

    /// Makes the copy the reference tree plus `changes`, undoing what was staged before.
    pub fn stage(&self, changes: &Changes) -> Result<()> {
        todo!()
    }

    pub fn build(&self, build: &Build) -> Result<Built> {
        todo!()
    }

    /// May be called from several threads at once.
    pub fn test(&self, suite: &Suite, run: &TestRun) -> Result<TestOutcome> {
        todo!()
    }

    /// Runs `runs`, side by side where their sandboxes keep ports apart.
    pub fn test_all(&self, runs: &[(&Suite, TestRun)]) -> Result<Vec<TestOutcome>> {
        todo!()
    }

    /// A command for the workspace's own `rustc`, `rustdoc` or `rustfmt`.
    pub fn tool(&self, name: &str) -> std::process::Command {
        todo!()
    }
}

impl Baseline {
    /// How long `suite` may take with candidates in it.
    pub fn timeout(&self, suite: &Suite) -> Duration {
        todo!()
    }
}

/// Runs rustc when cargo started us as its wrapper. `main` calls this first.
pub fn run_as_wrapper() -> Option<std::process::ExitCode> {
    None
}

/// Makes Ctrl-C kill every child's process group before we exit.
pub fn handle_interrupts() -> Result<()> {
    Ok(())
}
