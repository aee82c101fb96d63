//! The options that choose the tests, and bound what builds and tests may do.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::sandbox::SandboxMode;
use crate::domain::{Exit, Problem};
use crate::workspace::{Package, Workspace};

const DEFAULT_BUILD_TIMEOUT: u64 = 3600;

/// The options that concern tests and the sandbox. Each is also a key of
/// `[package.metadata.diversify]`, except those that serde skips. Unset is `None`, `false` or
/// empty, so that flags can be laid over keys.
#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize)]
#[command(next_help_heading = "Tests")]
#[serde(default, rename_all = "kebab-case")]
pub struct LabOptions {
    /// Run the tests of this member [default: the package and the members that depend on it]
    #[arg(long, value_name = "NAME")]
    pub test_package: Vec<String>,

    /// Run the tests with `cargo nextest`
    #[arg(long, conflicts_with = "test_command")]
    pub nextest: bool,

    /// Run this shell command in the scratch copy, in place of the tests
    #[arg(long, value_name = "CMD")]
    pub test_command: Option<String>,

    /// Leave out the doctests
    #[arg(long)]
    pub no_doctests: bool,

    /// Stop a test executable after this long [default: derived from the baseline]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..))]
    pub timeout: Option<u64>,

    /// Stop a build after this long [default: 3600]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..))]
    pub build_timeout: Option<u64>,

    /// Confine builds and tests [default: auto]
    #[arg(long, value_name = "WHEN", env = "CARGO_DIVERSIFY_SANDBOX")]
    #[serde(skip)]
    pub sandbox: Option<SandboxMode>,

    /// Cap the memory of each test process, or with 0 do not [default: 4096]
    #[arg(long, value_name = "MIB")]
    #[serde(skip)]
    pub memory_limit: Option<u64>,

    /// Let the sandbox read this file or folder
    #[arg(long, value_name = "PATH")]
    #[serde(skip)]
    pub allow_read: Vec<PathBuf>,

    /// Let the sandbox read and write this file or folder
    #[arg(long, value_name = "PATH")]
    #[serde(skip)]
    pub allow_write: Vec<PathBuf>,

    /// Let this environment variable into the sandbox
    #[arg(long, value_name = "NAME")]
    #[serde(skip)]
    pub pass_env: Vec<String>,

    /// Arguments for the test binaries, as after `cargo test --`
    #[arg(last = true, value_name = "TEST ARGS")]
    pub test_args: Vec<String>,
}

impl LabOptions {
    /// Restores every `serde(skip)` field, after the flags were laid over the keys.
    pub fn keep_flag_only(&mut self, flags: &Self) {
        self.sandbox = flags.sandbox;
        self.memory_limit = flags.memory_limit;
        self.allow_read.clone_from(&flags.allow_read);
        self.allow_write.clone_from(&flags.allow_write);
        self.pass_env.clone_from(&flags.pass_env);
    }

    /// The packages whose tests judge the candidates for `package`.
    pub(super) fn scope<'a>(
        &self,
        workspace: &'a Workspace,
        package: &'a Package,
    ) -> Result<Vec<&'a Package>> {
        let mut users = workspace.dependents(package);
        users.insert(0, package);
        if self.test_package.is_empty() {
            return Ok(users);
        }
        let is_member = |name: &String| workspace.members.iter().any(|it| it.name == *name);
        let names = users.iter().map(|user| &user.name).join(", ");
        let help = format!("pass `--test-package` one of: {names}");
        let refuse = |message| Problem::new(message).help(&help).exit(Exit::Usage).into();
        if let Some(name) = self.test_package.iter().find(|name| !is_member(name)) {
            return Err(refuse(format!("the workspace has no member `{name}`")));
        }
        // With several packages in one run, each takes the named ones that can reach it.
        users.retain(|user| self.test_package.contains(&user.name));
        if users.is_empty() {
            let name = &package.name;
            return Err(refuse(format!("no test package depends on `{name}`")));
        }
        Ok(users)
    }

    pub(super) fn build_limit(&self) -> Duration {
        Duration::from_secs(self.build_timeout.unwrap_or(DEFAULT_BUILD_TIMEOUT))
    }
}
