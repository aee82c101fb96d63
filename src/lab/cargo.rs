//! Cargo calls over the staged tree.

use anyhow::Result;
use camino::Utf8Path;
use cargo_metadata::{Artifact, Message};

use super::process::{self, Finished, Invocation, Stdout};
use super::sandbox::Work;
use super::shim::{self, Shims};
use super::{Diagnostic, Lab, Suite};
use crate::ui;
use crate::workspace::{FeatureSelection, Package, cargo_program, paths};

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
    pub objects: Option<super::Objects>,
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
    pub artifacts: Vec<Artifact>,
    /// For `Goal::Tests`: the executables, then the doctests. They hold until the next call of
    /// `stage` or `build`.
    pub suites: Vec<Suite>,
    /// The command as it could be pasted, and what it printed.
    pub log: String,
}

impl Built {
    pub fn errors(&self) -> impl Iterator<Item = &Diagnostic> {
        self.diagnostics.iter().filter(|it| it.is_error)
    }
}

impl Lab<'_> {
    /// A build that runs out of time has failed, with one error that has no span.
    pub fn build(&self, build: &Build) -> Result<Built> {
        let mut bench = self.bench();
        bench.built = Some(build.clone());
        // Tests may have run since the copy was staged.
        self.scratch.sync(&self.snapshot, &bench.staged)?;
        self.fetch()?;

        let shims = self.shims(build).install(&self.scratch.home)?;
        let subcommand = match build.goal {
            Goal::Lint => "check",
            Goal::Package => "build",
            Goal::Tests => "test",
        };
        let mut cargo = self.cargo(&[subcommand], build, &shims);
        let shown = cargo.pasteable();
        let recording = self.exchange_dir("recording")?.join("commands");
        if build.goal == Goal::Tests {
            self.record_tests(&mut cargo, &shims, &recording);
        }
        cargo.args(["--message-format=json"]);
        ui::detail("Running", &shown);
        let finished = self.run(&cargo, Work::Build, self.options.build_limit())?;
        self.scratch.adopt_build_output()?;

        let mut built = self.read_messages(&finished, &shown);
        if built.success && build.goal == Goal::Tests && build.objects.is_none() {
            built.suites = self.suites(build, &built.artifacts, &shims, &recording)?;
        }
        Ok(built)
    }

    pub(super) fn cargo(&self, subcommand: &[&str], build: &Build, shims: &Utf8Path) -> Invocation {
        let mut cargo = self.bare_cargo(subcommand);
        cargo.args(self.package_args(build));
        cargo.args([format!("--target-dir={}", self.scratch.target)]);
        cargo.args(
            self.flags
                .target
                .iter()
                .map(|target| format!("--target={target}")),
        );
        cargo.args(&build.cargo_args);
        self.set_build_variables(&mut cargo, build, shims);
        cargo
    }

    /// What makes any cargo call, the user's own too, build as `build` asks.
    pub(super) fn set_build_variables(
        &self,
        call: &mut Invocation,
        build: &Build,
        shims: &Utf8Path,
    ) {
        call.set("RUSTC_WORKSPACE_WRAPPER", shims.join(shim::RUSTC))
            .set("RUSTDOC", shims.join(shim::RUSTDOC))
            .set("CARGO_TARGET_DIR", &self.scratch.target)
            .set("CARGO_BUILD_BUILD_DIR", &self.scratch.target)
            .set("CARGO_TERM_COLOR", "never")
            .set("GIT_OPTIONAL_LOCKS", "0")
            // Insta's configuration file could otherwise let a changed snapshot pass.
            .set("INSTA_UPDATE", "no")
            .set("INSTA_FORCE_PASS", "0");
        if let Some(jobs) = &self.flags.jobs {
            call.set("CARGO_BUILD_JOBS", jobs);
        }
        call.env.extend(build.env.iter().cloned());
    }

    fn bare_cargo(&self, subcommand: &[&str]) -> Invocation {
        let mut cargo = Invocation {
            dir: self.toolchain.dir.clone().into(),
            ..Invocation::default()
        };
        cargo
            .args([cargo_program().to_string_lossy()])
            .args(subcommand);
        cargo.args(self.flags.locked.then_some("--locked"));
        cargo.args(self.flags.offline.then_some("--offline"));
        cargo
    }

    /// Downloads the dependencies while there is a network. It runs no code of the workspace. A
    /// failure stops nothing yet, since it also asks for crates that the build may not need.
    fn fetch(&self) -> Result<()> {
        if self.fetched.get().is_some() {
            return Ok(());
        }
        let mut cargo = self.bare_cargo(&["fetch"]);
        cargo.args([format!(
            "--manifest-path={}",
            self.root().join("Cargo.toml")
        )]);
        cargo.args([
            "--target",
            &self.toolchain.host,
            "--target",
            &self.toolchain.target,
        ]);
        cargo.set("CARGO_TARGET_DIR", &self.scratch.target);
        let command = cargo.command(self.environment.variables(false));
        let finished = process::run(command, Stdout::WithStderr, self.options.build_limit())?;
        self.fetched
            .get_or_init(|| (!finished.succeeded()).then_some(finished.output));
        Ok(())
    }

    fn shims(&self, build: &Build) -> Shims {
        let mut shims = Shims {
            rustc_args: build.rustc_args.clone(),
            objects: build.objects.clone(),
            wrapper: self.toolchain.config.program("rustc-workspace-wrapper"),
            rustdoc: self.toolchain.program("rustdoc"),
            ..Shims::default()
        };
        if build.without_debug_assertions {
            shims.rustc_args.push("-Cdebug-assertions=off".to_owned());
        }
        if build.goal == Goal::Lint {
            let driver = self.toolchain.installed("clippy-driver");
            shims.clippy = driver.map(|driver| (self.package.name.clone(), driver));
        }
        if build.goal == Goal::Tests && self.options.test_command.is_some() {
            let features = build.features.iter().filter_map(|it| it.split_once('/'));
            shims.forced_features = features
                .map(|(owner, name)| (owner.into(), name.into()))
                .collect();
        }
        shims
    }

    /// Has `cargo test` write down each command, in place of running it.
    fn record_tests(&self, cargo: &mut Invocation, shims: &Utf8Path, recording: &Utf8Path) {
        cargo.set(shim::RECORD_VARIABLE, recording);
        let (target, runner) = (&self.toolchain.target, shims.join(shim::RUNNER));
        // Cargo lets a string replace only a string. It splits that at spaces, which the way from
        // its own folder is less likely to hold.
        let runner = match self.toolchain.config.has_runner_string(target) {
            true => format!("./{}", paths::relative(&self.toolchain.dir, &runner)).into(),
            false => toml_edit::Value::from_iter([runner.as_str()]),
        };
        cargo.args([format!("--config=target.'{target}'.runner={runner}")]);
    }

    fn read_messages(&self, finished: &Finished, shown: &str) -> Built {
        let (mut diagnostics, mut artifacts) = (Vec::new(), Vec::new());
        for line in finished.stdout.lines() {
            match serde_json::from_str(line) {
                Ok(Message::CompilerArtifact(artifact)) if self.owner(&artifact).is_some() => {
                    artifacts.push(artifact);
                }
                Ok(Message::CompilerMessage(message)) => {
                    let diagnostic = Diagnostic::new(message.message, self.root());
                    diagnostics.extend(diagnostic.filter(|new| !diagnostics.contains(new)));
                }
                _ => {}
            }
        }
        if finished.status.is_none() {
            let limit = self.options.build_limit().as_secs();
            let message = format!("the build timed out after {limit} s (see `--build-timeout`)");
            let rendered = format!("error: {message}\n");
            diagnostics.push(Diagnostic {
                is_error: true,
                code: None,
                message,
                rendered,
                spans: Vec::new(),
            });
        }
        let errors = diagnostics.iter().filter(|it| it.is_error);
        let errors: String = errors.map(|error| error.rendered.as_str()).collect();
        Built {
            success: finished.succeeded(),
            log: format!("{shown}\n{}{errors}", finished.output),
            suites: Vec::new(),
            diagnostics,
            artifacts,
        }
    }

    /// The member that `artifact` belongs to. Its id differs, because the copy's path does.
    pub(super) fn owner(&self, artifact: &Artifact) -> Option<&Package> {
        let manifest = artifact.manifest_path.strip_prefix(self.root()).ok()?;
        self.workspace
            .members
            .iter()
            .find(|member| member.manifest() == manifest)
    }
}
