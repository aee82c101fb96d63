//! The things that run tests, and what became of a run.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::Result;
use camino::Utf8Path;
use cargo_metadata::Artifact;

use super::libtest::{self, Report};
use super::process::{Invocation, Stdout};
use super::{Build, Lab, shim};
use crate::ui;

/// One thing to run: a test executable, a package's doctests, nextest or the user's command.
#[derive(Clone, Debug)]
pub struct Suite {
    /// The same in every build.
    pub name: String,
    pub kind: SuiteKind,
    invocation: Invocation,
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
    /// The command as it could be pasted, and what it printed.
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

impl Lab<'_> {
    /// May be called from several threads at once.
    pub fn test(&self, suite: &Suite, run: &TestRun) -> Result<TestOutcome> {
        let mut call = suite.invocation.clone();
        call.env.extend(run.env.iter().cloned());
        let args = &self.options.test_args;
        match (suite.kind, &run.only) {
            (SuiteKind::Libtest, Some(only)) => match libtest::narrow(args, only) {
                Some(args) => call.args(args),
                None => return Ok(TestOutcome::of_nothing()),
            },
            (SuiteKind::Doctests, _) => {
                call.args(args.iter().map(|arg| format!("--test-args={arg}")))
            }
            _ => call.args(args),
        };
        let finished = self.run(&call, Stdout::WithStderr, run.timeout)?;
        let report = Report::parse(&finished.output);
        let is_opaque = suite.kind == SuiteKind::Opaque;
        let ending = match finished.status.map(|status| status.code()) {
            None => Ending::TimedOut,
            Some(None) => Ending::Crashed,
            // Code under test can exit with 0 before the tests that would fail have run.
            Some(Some(0)) if report.is_complete || is_opaque => Ending::Passed,
            Some(Some(_)) => Ending::Failed,
        };
        let passed = match (is_opaque, ending) {
            (true, Ending::Passed) => opaque_count(&finished.output, &report),
            _ => report.passed,
        };
        let seconds = finished.duration.as_secs_f64();
        ui::detail(
            "Ran",
            format_args!("{}: {ending:?} in {seconds:.2} s", suite.name),
        );
        Ok(TestOutcome {
            ending,
            passed,
            failed: if ending == Ending::Passed {
                Vec::new()
            } else {
                report.failed
            },
            duration: finished.duration,
            log: format!("{}\n{}", call.pasteable(), finished.output),
        })
    }

    /// Runs `runs`, side by side where their sandboxes keep ports apart.
    pub fn test_all(&self, runs: &[(&Suite, TestRun)]) -> Result<Vec<TestOutcome>> {
        runs.iter()
            .map(|(suite, run)| self.test(suite, run))
            .collect()
    }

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
            for name in [shim::RECORD_VARIABLE, "TMPDIR"] {
                invocation.env.remove(name);
            }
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
                None if self.options.no_doctests => {}
                None => suites.push(self.doctests(&package, invocation)),
            }
        }
        Ok(suites)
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
            .strip_prefix(&invocation.dir)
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

impl TestOutcome {
    fn of_nothing() -> Self {
        Self {
            ending: Ending::Passed,
            passed: 0,
            failed: Vec::new(),
            duration: Duration::ZERO,
            log: String::new(),
        }
    }
}

/// What libtest or nextest counted. A suite that prints no count is one test.
fn opaque_count(output: &str, report: &Report) -> usize {
    let summary = output
        .lines()
        .rfind(|line| line.trim_start().starts_with("Summary ["));
    let by_nextest = summary.and_then(|line| libtest::number_before(" passed", line));
    by_nextest.unwrap_or(if report.is_complete { report.passed } else { 1 })
}
