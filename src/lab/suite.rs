//! The things that run tests, as `cargo test` would have started them.

use std::process::Command;

use anyhow::{Result, bail};
use camino::Utf8Path;
use cargo_metadata::{Artifact, Target};
use itertools::Itertools;

use super::process::Invocation;
use super::{Build, Goal, Lab, libtest, shim};
use crate::domain::Problem;
use crate::workspace::{Package, cargo_program};

/// One thing to run: a test executable, a package's doctests, nextest or the user's command.
#[derive(Clone, Debug)]
pub struct Suite {
    /// The name is the same in every build.
    pub name: String,
    pub kind: SuiteKind,
}

/// A suite as one build left it. It is only ever lent, by the `Session` that can run it.
pub struct BuiltSuite {
    pub suite: Suite,
    pub(super) invocation: Invocation,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SuiteKind {
    /// Its tests can be run by name.
    Libtest,
    Doctests,
    /// It runs whole or not at all: `harness = false`, nextest or the user's command. Its
    /// invocation holds the user's arguments already.
    Opaque,
    /// It is one model-written test, which only makes calls.
    Driver,
}

impl BuiltSuite {
    fn new(name: String, kind: SuiteKind, invocation: Invocation) -> Self {
        let suite = Suite { name, kind };
        Self { suite, invocation }
    }
}

impl Lab<'_> {
    /// Lists the suites of a build, from what `cargo test` wrote to `recording`.
    pub(super) fn suites(
        &self,
        build: &Build,
        artifacts: &[Artifact],
        shims: &Utf8Path,
        recording: &Utf8Path,
    ) -> Result<Vec<BuiltSuite>> {
        let is_users_choice = build.goal == Goal::Tests;
        if is_users_choice && let Some(command) = &self.options.test_command {
            return Ok(vec![self.user_command(command, build, shims)]);
        }
        let mut suites = Vec::new();
        let uses_nextest = is_users_choice && self.options.nextest;
        let members = if is_users_choice {
            &self.scope[..]
        } else {
            std::slice::from_ref(&self.cargo.package)
        };
        if uses_nextest {
            suites.push(self.nextest(build, shims));
        }
        let recorded = std::fs::read_to_string(recording).unwrap_or_default();
        for line in recorded.lines() {
            let mut invocation: Invocation = serde_json::from_str(line)?;
            invocation.env.remove(shim::RECORD_VARIABLE);
            let package = invocation.env.get("CARGO_PKG_NAME");
            let Some(member) = members.iter().find(|it| Some(&it.name) == package) else {
                continue;
            };
            let program = Utf8Path::new(&invocation.words[0]);
            let is_run = |it: &&Artifact| it.executable.as_deref() == Some(program);
            match artifacts.iter().find(is_run) {
                Some(_) if uses_nextest => {}
                Some(artifact) => {
                    let mut built = self.executable(member, artifact, invocation);
                    // A library and a binary can share both their name and their file.
                    if suites.iter().any(|it| it.suite.name == built.suite.name) {
                        built.suite.name +=
                            &format!(" ({})", artifact.target.kind.iter().join(", "));
                    }
                    suites.push(built);
                }
                None if !invocation.words.iter().any(|word| word == "--test") => {
                    bail!("cargo runs `{program}`, which it did not build")
                }
                None if self.options.no_doctests => {}
                None => suites.push(self.doctests(&member.name, invocation)),
            }
        }
        Ok(suites)
    }

    /// Without this, a missing runner would pass for a broken reference.
    pub(super) fn require_nextest(&self) -> Result<(), Problem> {
        let mut cargo = Command::new(cargo_program());
        cargo.args(["nextest", "--version"]);
        cargo.current_dir(&self.cargo.toolchain.dir);
        if self.options.nextest && !cargo.output().is_ok_and(|it| it.status.success()) {
            return Err(
                Problem::new("`--nextest` needs cargo-nextest, which is not installed")
                    .help("run `cargo install --locked cargo-nextest`, or leave the option out"),
            );
        }
        Ok(())
    }

    pub(super) fn executable(
        &self,
        package: &Package,
        artifact: &Artifact,
        mut invocation: Invocation,
    ) -> BuiltSuite {
        let program = invocation.words.swap_remove(0);
        invocation.words = [self.cargo.toolchain.runner.clone(), vec![program]].concat();
        let target = &artifact.target;
        let manifest = self.scratch.snapshot.manifest(&package.manifest());
        let has_harness = manifest.is_none_or(|manifest| manifest.has_harness(target));
        let dir = artifact.manifest_path.with_file_name("");
        let file = (target.src_path.strip_prefix(dir)).unwrap_or(&target.src_path);
        let shares_file = |it: &Target| it.name != target.name && it.src_path.ends_with(file);
        let mut name = format!("{} {file}", package.name);
        let declared = &self.cargo.workspace.metadata[&package.id].targets;
        if declared.iter().any(shares_file) {
            name += &format!(" ({})", target.name);
        }
        let kind = if has_harness {
            SuiteKind::Libtest
        } else {
            invocation.args(&self.options.test_args);
            SuiteKind::Opaque
        };
        BuiltSuite::new(name, kind, invocation)
    }

    fn doctests(&self, package: &str, mut invocation: Invocation) -> BuiltSuite {
        // Cargo passed our recorder on as the runner. Put the user's in its place.
        let words = &mut invocation.words;
        if let Some(place) = words.iter().position(|word| word.ends_with(shim::RUNNER)) {
            words.drain(place - 1..=place);
            if let Some((program, args)) = self.cargo.toolchain.runner.split_first() {
                words.push(format!("--test-runtool={program}"));
                words.extend(args.iter().map(|arg| format!("--test-runtool-arg={arg}")));
            }
        }
        // It followed our `--message-format`.
        if let Some(place) = words.iter().position(|word| word == "--error-format") {
            words.drain(place..=place + 1);
        }
        let name = format!("{package} doctests");
        BuiltSuite::new(name, SuiteKind::Doctests, invocation)
    }

    fn nextest(&self, build: &Build, shims: &Utf8Path) -> BuiltSuite {
        let mut invocation = self.cargo_call(&["nextest", "run"], build, shims);
        // Nextest has profiles of its own, and another flag for cargo's.
        let mut words = invocation.words.iter_mut();
        if let Some(word) = words.find(|it| it.starts_with("--profile=")) {
            word.insert_str(2, "cargo-");
        }
        let package = self.cargo.package;
        if !self.scope.contains(&package) {
            invocation.args([format!("--filterset=not package(={})", package.name)]);
        }
        invocation.args(["--no-tests=pass"]);
        invocation.args(libtest::for_nextest(&self.options.test_args));
        BuiltSuite::new("nextest".to_owned(), SuiteKind::Opaque, invocation)
    }

    fn user_command(&self, command: &str, build: &Build, shims: &Utf8Path) -> BuiltSuite {
        let mut invocation = self.cargo.invocation(&self.scratch.root);
        invocation.args(["/bin/sh", "-c", command, "sh"]);
        invocation.args(&self.options.test_args);
        let features = self.cargo.features(&build.config);
        invocation.set("DIVERSIFY_FEATURES", features.join(","));
        if let Some(target) = &self.cargo.flags.target {
            invocation.set("CARGO_BUILD_TARGET", target);
        }
        self.set_build_variables(&mut invocation, shims);
        BuiltSuite::new(format!("`{command}`"), SuiteKind::Opaque, invocation)
    }
}
