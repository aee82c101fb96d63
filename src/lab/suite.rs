//! The things that run tests, as `cargo test` would have started them.

use std::process::Command;

use anyhow::{Result, bail};
use camino::Utf8Path;
use cargo_metadata::Artifact;

use super::process::Invocation;
use super::{Build, Lab, shim};
use crate::domain::Problem;
use crate::workspace::cargo_program;

/// One thing to run: a test executable, a package's doctests, nextest or the user's command.
#[derive(Clone, Debug)]
pub struct Suite {
    /// The same in every build.
    pub name: String,
    pub kind: SuiteKind,
    pub(super) invocation: Invocation,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SuiteKind {
    /// Its tests can be run by name.
    Libtest,
    Doctests,
    /// `harness = false`, nextest or the user's command: all or nothing.
    Opaque,
}

impl Lab<'_> {
    /// The suites of a build, from what `cargo test` wrote to `recording`.
    pub(super) fn suites(
        &self,
        build: &Build,
        artifacts: &[Artifact],
        shims: &Utf8Path,
        recording: &Utf8Path,
    ) -> Result<Vec<Suite>> {
        if let Some(command) = &self.options.test_command {
            return Ok(vec![self.user_command(command, build, shims)]);
        }
        let mut suites = Vec::new();
        if self.options.nextest {
            suites.push(self.nextest(build, shims));
        }
        for line in std::fs::read_to_string(recording)
            .unwrap_or_default()
            .lines()
        {
            let mut invocation: Invocation = serde_json::from_str(line)?;
            invocation.env.remove(shim::RECORD_VARIABLE);
            let package = invocation
                .env
                .get("CARGO_PKG_NAME")
                .cloned()
                .unwrap_or_default();
            if self.scope.iter().all(|member| member.name != package) {
                continue;
            }
            let program = Utf8Path::new(&invocation.words[0]);
            match artifacts
                .iter()
                .find(|it| it.executable.as_deref() == Some(program))
            {
                Some(_) if self.options.nextest => {}
                Some(artifact) => suites.push(self.executable(&package, artifact, invocation)),
                None if !invocation.words.iter().any(|word| word == "--test") => {
                    bail!("cargo runs `{program}`, which it did not build")
                }
                None if self.options.no_doctests => {}
                None => suites.push(self.doctests(&package, invocation)),
            }
        }
        Ok(suites)
    }

    /// Without this, a missing runner would pass for a broken reference.
    pub(super) fn require_nextest(&self) -> Result<(), Problem> {
        let is_installed = || {
            let mut cargo = Command::new(cargo_program());
            cargo
                .args(["nextest", "--version"])
                .current_dir(&self.toolchain.dir);
            cargo.output().is_ok_and(|output| output.status.success())
        };
        match self.options.nextest && !is_installed() {
            true => Err(
                Problem::new("`--nextest` needs cargo-nextest, which is not installed")
                    .help("run `cargo install --locked cargo-nextest`, or leave the option out"),
            ),
            false => Ok(()),
        }
    }

    fn executable(&self, package: &str, artifact: &Artifact, mut invocation: Invocation) -> Suite {
        invocation.words.truncate(1);
        invocation
            .words
            .splice(..0, self.toolchain.runner.iter().cloned());
        let target = &artifact.target;
        let manifest = self
            .owner(artifact)
            .and_then(|it| self.snapshot.manifest(&it.manifest()));
        let has_harness = manifest.is_none_or(|manifest| manifest.has_harness(target));
        let file = target
            .src_path
            .strip_prefix(artifact.manifest_path.with_file_name(""))
            .unwrap_or(&target.src_path);
        let shares_file =
            |it: &&cargo_metadata::Target| it.name != target.name && it.src_path.ends_with(file);
        let declared = self
            .workspace
            .metadata
            .packages
            .iter()
            .filter(|it| *it.name == *package);
        let name = match declared.flat_map(|it| &it.targets).find(shares_file) {
            Some(_) => format!("{package} {file} ({})", target.name),
            None => format!("{package} {file}"),
        };
        let kind = if has_harness {
            SuiteKind::Libtest
        } else {
            SuiteKind::Opaque
        };
        Suite {
            name,
            kind,
            invocation,
        }
    }

    fn doctests(&self, package: &str, mut invocation: Invocation) -> Suite {
        // Cargo passed our recorder on as the runner. Put the user's in its place.
        let words = &mut invocation.words;
        if let Some(place) = words.iter().position(|word| word.ends_with(shim::RUNNER)) {
            words.drain(place - 1..=place);
            if let Some((program, args)) = self.toolchain.runner.split_first() {
                words.push(format!("--test-runtool={program}"));
                words.extend(args.iter().map(|arg| format!("--test-runtool-arg={arg}")));
            }
        }
        // It followed our `--message-format`.
        if let Some(place) = words.iter().position(|word| word == "--error-format") {
            words.drain(place..=place + 1);
        }
        Suite {
            name: format!("{package} doctests"),
            kind: SuiteKind::Doctests,
            invocation,
        }
    }

    fn nextest(&self, build: &Build, shims: &Utf8Path) -> Suite {
        let mut invocation = self.cargo(&["nextest", "run"], build, shims);
        if self.scope.iter().all(|member| member.id != self.package.id) {
            invocation.args([format!("--filterset=not package(={})", self.package.name)]);
        }
        invocation.args(["--no-tests=pass", "--"]);
        Suite {
            name: "nextest".to_owned(),
            kind: SuiteKind::Opaque,
            invocation,
        }
    }

    fn user_command(&self, command: &str, build: &Build, shims: &Utf8Path) -> Suite {
        let mut invocation = Invocation {
            dir: self.root().into(),
            ..Invocation::default()
        };
        invocation.args(["/bin/sh", "-c", command, "sh"]);
        invocation.set("DIVERSIFY_FEATURES", self.features(build).join(","));
        if let Some(target) = &self.flags.target {
            invocation.set("CARGO_BUILD_TARGET", target);
        }
        self.set_build_variables(&mut invocation, build, shims);
        Suite {
            name: format!("`{command}`"),
            kind: SuiteKind::Opaque,
            invocation,
        }
    }
}
