//! Staging changes in the copy, and building them.

use std::sync::MutexGuard;
use std::time::Instant;

use anyhow::{Result, anyhow};
use camino::Utf8Path;

use super::cargo::Targets;
use super::fault::{Attempt, Fault};
use super::process::{self, Invocation, Stdout};
use super::sandbox::{self, Work};
use super::shim::{self, Marked, Shims};
use super::{BuildConfig, Built, BuiltSuite, DriverModule, Lab};
use crate::workspace::{Changes, Package, paths};

/// Below this much Rust in the workspace, an incremental cache costs more than it saves.
const BYTES_WORTH_CACHING: usize = 20_000;
/// No debugger or backtrace reads a build of ours, and linking std's information is half of a
/// small one.
const WITHOUT_DEBUG_INFORMATION: [&str; 2] = ["-Cdebuginfo=0", "-Cstrip=debuginfo"];

/// One `cargo` call in the copy.
#[derive(Clone, Debug, Default)]
pub struct Build {
    pub goal: Goal,
    pub config: BuildConfig,
    /// Rustc gets these when it compiles a member of the workspace. Builds that differ in them
    /// keep their artifacts and incremental caches apart.
    pub rustc_args: Vec<String>,
    pub marked: Option<Marked>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Goal {
    /// Clippy, or `cargo check` without it, reads the package's library and binaries.
    Lint,
    /// `cargo build` compiles the package's library and binaries.
    Package,
    /// `cargo test` compiles the test executables of the whole test scope.
    #[default]
    Tests,
    /// `cargo test` compiles the unit tests of the package's library and binaries. They are its
    /// suites, whichever tests and runner the user has chosen.
    UnitTests,
}

/// The sole use of the copy. It lends out the suites of its last build, and a build needs it back,
/// so no suite can run once the files under it have changed.
pub struct Session<'a> {
    pub(super) lab: &'a Lab<'a>,
    /// The tests write no files, so two suites cannot trip over each other.
    pub(super) tests_are_independent: bool,
    /// No test runs past this, whatever its own timeout is.
    pub deadline: Option<Instant>,
    pub(super) drivers: &'a [DriverModule],
    /// The files that hold drivers. A build has them unless it changes them itself.
    pub(super) underlay: Changes,
    staged: Changes,
    suites: Vec<BuiltSuite>,
    _turn: MutexGuard<'a, ()>,
}

impl Build {
    pub fn new(goal: Goal, config: BuildConfig) -> Self {
        Self {
            goal,
            config,
            ..Self::default()
        }
    }
}

impl<'a> Session<'a> {
    pub(super) fn open(lab: &'a Lab<'a>) -> Result<Self> {
        let in_use = |_| anyhow!("the scratch copy is in use by another session");
        Ok(Self {
            lab,
            tests_are_independent: false,
            deadline: None,
            drivers: &[],
            underlay: Changes::new(),
            staged: Changes::new(),
            suites: Vec::new(),
            _turn: lab.turn.try_lock().map_err(in_use)?,
        })
    }

    /// Makes the copy the reference tree plus `changes`, and builds it. A failure of the machine
    /// is an error, so a build that did not succeed says something about the code.
    pub fn build(&mut self, changes: &Changes, build: &Build) -> Result<Built> {
        let attempt = Attempt::twice(self.lab.events(), || self.attempt(changes, build))?;
        if attempt.is_conclusive() || attempt.fault.is_some() || changes.is_empty() {
            return attempt.into_built();
        }
        // Nothing explains the failure. It is the code's only if the reference builds in between.
        let mut control = build.clone();
        control.config.variant = None;
        let mut reference = self.attempt(&Changes::new(), &control)?;
        if !reference.built.success {
            reference.fault.get_or_insert(Fault::Unexplained);
            return reference.into_built();
        }
        self.attempt(changes, build)?.into_built()
    }

    fn attempt(&mut self, changes: &Changes, build: &Build) -> Result<Attempt> {
        let lab = self.lab;
        self.suites.clear();
        self.staged.clone_from(&self.underlay);
        self.staged.extend(changes.clone());
        self.reset()?;
        lab.fetch()?;

        let shims = lab.shims(build).install(&lab.scratch.home)?;
        let subcommand = match build.goal {
            Goal::Lint => "check",
            Goal::Package => "build",
            Goal::Tests | Goal::UnitTests => "test",
        };
        let mut cargo = lab.cargo_call(&[subcommand], build, &shims);
        let shown = cargo.pasteable();
        let recording = lab.exchange_dir("recording")?.join("commands");
        let makes_tests = subcommand == "test";
        if makes_tests {
            lab.record_tests(&mut cargo, &shims, &recording);
        }
        cargo.args(["--message-format=json"]);
        lab.events().detail("Running", &shown);
        let limit = lab.options.build_limit();
        let finished = lab.sandbox()?.run(&cargo, Work::Build, limit)?;
        lab.scratch.adopt_build_output()?;

        let folders = [lab.scratch.home.as_std_path(), &std::env::temp_dir()];
        let attempt = Attempt::read(&finished, &shown, &lab.scratch.root, &folders);
        let built = &attempt.built;
        lab.refuse_original(built)?;
        if built.success && makes_tests && build.config.objects().is_none() {
            self.suites = lab.suites(build, &built.artifacts, &shims, &recording)?;
            (self.suites).extend(lab.driver_suites(self.drivers, &built.artifacts, &recording)?);
        }
        Ok(attempt)
    }

    /// Lists the executables, then the doctests, if the last build made tests.
    pub fn suites(&self) -> &[BuiltSuite] {
        &self.suites
    }

    pub fn suite(&self, name: &str) -> Option<&BuiltSuite> {
        self.suites.iter().find(|it| it.suite.name == name)
    }

    /// Undoes whatever tests did to the copy.
    pub fn reset(&self) -> Result<()> {
        self.lab.scratch.sync(&self.staged)
    }
}

impl Lab<'_> {
    pub(super) fn cargo_call(
        &self,
        subcommand: &[&str],
        build: &Build,
        shims: &Utf8Path,
    ) -> Invocation {
        let targets = self.targets(build);
        let mut call = self.cargo.call(subcommand, &build.config, &targets);
        if build.goal == Goal::UnitTests {
            let has_library = self.cargo.package.roots.iter().any(|it| !it.is_binary);
            call.args(has_library.then_some("--lib")).args(["--bins"]);
        }
        if build.config.objects().is_none() {
            call.args(self.dependency_args.get().into_iter().flatten());
        }
        call.args([format!("--target-dir={}", self.scratch.target)]);
        self.set_build_variables(&mut call, shims);
        if build.config.objects().is_some() || self.is_small() {
            call.set("CARGO_INCREMENTAL", "0");
        }
        call
    }

    fn is_small(&self) -> bool {
        self.rust_texts().map(str::len).sum::<usize>() < BYTES_WORTH_CACHING
    }

    /// Whether the workspace needs no package but its own.
    fn has_only_members(&self) -> bool {
        let workspace = self.cargo.workspace;
        let needs_no_other = |member: &Package| {
            workspace.metadata[&member.id].dependencies.len() == member.dependencies.len()
        };
        // Cargo loads even a patch that nothing uses.
        let manifests = (self.scratch.snapshot.texts()).filter(|(file, _)| *file == "Cargo.toml");
        let configs = self.cargo.toolchain.config.files.iter();
        let mut settings = (manifests.map(|(_, text)| text.to_owned()))
            .chain(configs.map(|it| it.document.to_string()));
        workspace.members.iter().all(needs_no_other)
            && !settings.any(|text| text.contains("patch") || text.contains("replace"))
    }

    pub(super) fn targets(&self, build: &Build) -> Targets<'_> {
        let is_for_tests = build.goal == Goal::Tests;
        let scope = if is_for_tests { &self.scope[..] } else { &[] };
        Targets {
            // Doctests leave no object file.
            filter: (is_for_tests && build.config.objects().is_some()).then(|| "--tests".into()),
            ..self.cargo.with_scope(&self.scratch.root, scope)
        }
    }

    /// Makes any cargo call, the user's own too, build as `shims` ask.
    pub(super) fn set_build_variables(&self, call: &mut Invocation, shims: &Utf8Path) {
        call.set("RUSTC_WORKSPACE_WRAPPER", shims.join(shim::RUSTC))
            .set("RUSTDOC", shims.join(shim::RUSTDOC))
            .set("CARGO_TARGET_DIR", &self.scratch.target)
            .set("CARGO_BUILD_BUILD_DIR", &self.scratch.target)
            .set(shim::GENERATION_VARIABLE, &self.digest)
            .set("CARGO_TERM_COLOR", "never")
            .set("GIT_OPTIONAL_LOCKS", "0")
            // Insta's configuration file could otherwise let a changed snapshot pass.
            .set("INSTA_UPDATE", "no")
            .set("INSTA_FORCE_PASS", "0");
        if shims.join(shim::EVERY_RUSTC).is_symlink() {
            call.set("RUSTC_WRAPPER", shims.join(shim::EVERY_RUSTC));
        }
    }

    /// Downloads the dependencies while there is a network. It runs no code of the workspace. A
    /// failure stops nothing yet, since it also asks for crates that the build may not need.
    fn fetch(&self) -> Result<()> {
        let toolchain = &self.cargo.toolchain;
        let needs_nothing = || toolchain.target == toolchain.host && self.has_only_members();
        if self.fetched.get().is_some() || needs_nothing() {
            return Ok(());
        }
        let manifest = self.scratch.root.join("Cargo.toml");
        let mut cargo = self.cargo.bare(&["fetch"], &manifest);
        cargo.args(["--target", &toolchain.host, "--target", &toolchain.target]);
        cargo.set("CARGO_TARGET_DIR", &self.scratch.target);
        let command = cargo.command(&self.environment.unconfined);
        let finished = process::run(command, Stdout::WithStderr, self.options.build_limit())?;
        self.fetched
            .get_or_init(|| (!finished.succeeded()).then_some(finished.output));
        let args = self.optimised_cryptography()?;
        self.dependency_args.get_or_init(|| args);
        Ok(())
    }

    fn shims(&self, build: &Build) -> Shims {
        let (toolchain, package) = (&self.cargo.toolchain, &self.cargo.package.name);
        let mut shims = Shims {
            rustc_args: build.rustc_args.clone(),
            marked: build.marked.clone(),
            objects: build.config.objects().cloned(),
            wrapper: toolchain.config.program("rustc-workspace-wrapper"),
            outer_wrapper: (toolchain.config.program("rustc-wrapper"))
                .filter(|wrapper| !sandbox::is_compiler_cache(wrapper)),
            rustdoc: toolchain.program("rustdoc"),
            ..Shims::default()
        };
        (shims.rustc_args).extend(WITHOUT_DEBUG_INFORMATION.map(str::to_owned));
        (shims.rustc_args).extend(
            build
                .config
                .profile
                .rustc_args()
                .iter()
                .map(|&it| it.to_owned()),
        );
        if build.goal == Goal::Lint {
            let driver = toolchain.installed("clippy-driver");
            shims.clippy = driver.map(|driver| (package.clone(), driver));
        }
        if build.goal == Goal::Tests && self.options.test_command.is_some() {
            let variant = build.config.variant;
            shims.forced_feature = variant.map(|it| (package.clone(), it.to_string()));
        }
        shims
    }

    /// Has `cargo test` write down each command, in place of running it.
    fn record_tests(&self, cargo: &mut Invocation, shims: &Utf8Path, recording: &Utf8Path) {
        cargo.set(shim::RECORD_VARIABLE, recording);
        let toolchain = &self.cargo.toolchain;
        let (target, runner) = (&toolchain.target, shims.join(shim::RUNNER));
        // Cargo lets a string replace only a string. It splits that at spaces, which the way from
        // its own folder is less likely to hold.
        let runner = if toolchain.config.has_runner_string(target) {
            format!("./{}", paths::relative(&toolchain.dir, &runner)).into()
        } else {
            toml_edit::Value::from_iter([runner.as_str()])
        };
        cargo.args([format!("--config=target.'{target}'.runner={runner}")]);
    }
}
