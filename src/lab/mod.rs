//! The scratch copy, and the cargo calls and test processes that run in it.

mod baseline;
mod build_config;
mod cargo;
mod cryptography;
mod diagnostic;
mod drivers;
mod fault;
mod features;
mod flakiness;
mod libtest;
mod lints;
mod objects;
mod options;
mod outcome;
mod outside;
mod process;
mod reaper;
mod redirection;
mod sandbox;
mod scratch;
mod script;
mod session;
mod shim;
mod snapshot;
mod suite;
mod toolchain;
mod walk;

use std::process::Command;
use std::sync::{Mutex, OnceLock};

use anyhow::Result;
use camino::Utf8PathBuf;

pub use baseline::{Baseline, NoTests};
pub use build_config::{BuildConfig, Profile};
pub use cargo::{Built, Cargo};
pub use diagnostic::{Diagnostic, Span};
pub use drivers::{DRIVING_VARIABLE, DriverModule};
pub use features::selection_name;
pub use flakiness::{Excuse, flakiness_warning};
pub use lints::Demoted;
pub use objects::Objects;
pub use options::LabOptions;
pub use outcome::{Ending, TestOutcome, TestRun};
pub use process::{quote, tail};
pub use reaper::{Group, handle_interrupts};
pub use script::{Script, ScriptOutcome};
pub use session::{Build, Goal, Session};
pub use shim::{Marked, run_as_wrapper};
pub use suite::{BuiltSuite, Suite, SuiteKind};

use crate::domain::{Digest, Events};
use crate::items::Inventory;
use crate::workspace::{CargoFlags, Changes, FeatureSelection, Package, Workspace};
use sandbox::{Environment, Sandbox};
use scratch::Scratch;
use snapshot::Snapshot;
use toolchain::Toolchain;

/// A copy of the workspace, set up to build and test one package. By itself it builds only the
/// baseline. Anything else takes a `Subject`, which cannot be made without one.
pub struct Lab<'a> {
    cargo: Cargo<'a>,
    /// The tests of these packages run.
    scope: Vec<&'a Package>,
    options: LabOptions,
    environment: Environment,
    scratch: Scratch,
    digest: Digest,
    /// The open `Session` holds this.
    turn: Mutex<()>,
    sandbox: OnceLock<Sandbox>,
    /// This holds what `cargo fetch` printed, if it failed.
    fetched: OnceLock<Option<String>>,
    /// Cargo's arguments for the dependencies, which are known once those are fetched.
    dependency_args: OnceLock<Vec<String>>,
}

/// The package that is judged, and the lab that builds it. A gate that builds takes all the
/// candidates at once, and returns one verdict for each, in order.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub workspace: &'a Workspace,
    pub package: &'a Package,
    pub inventory: &'a Inventory,
    pub lab: &'a Lab<'a>,
    pub baseline: &'a Baseline,
    pub seed: u64,
    /// The text of `inventory` holds these, and each is a further suite of every build of tests.
    pub drivers: &'a [DriverModule],
}

impl<'a> Subject<'a> {
    /// Takes the copy, to build tests and run them. It fails while another session is open.
    pub fn session(&self) -> Result<Session<'a>> {
        let mut session = Session::open(self.lab)?;
        session.tests_are_independent = !self.baseline.writes_files;
        session.drivers = self.drivers;
        for DriverModule { file, .. } in self.drivers {
            let text = self.inventory.text(file).to_owned();
            session.underlay.insert(file.clone(), Some(text));
        }
        Ok(session)
    }

    /// Builds the reference tree plus `changes`, for a caller that runs no tests.
    pub fn build(&self, changes: &Changes, build: &Build) -> Result<Built> {
        self.session()?.build(changes, build)
    }
}

impl<'a> Lab<'a> {
    /// `reference` turns the user's tree into one that we never touched. Nothing is copied or
    /// built until it must be.
    pub fn open(
        workspace: &'a Workspace,
        package: &'a Package,
        reference: Changes,
        flags: &CargoFlags,
        selection: &FeatureSelection,
        options: &LabOptions,
    ) -> Result<Self> {
        let scope = options.scope(workspace, package)?;
        workspace.claim_state()?;
        let mut cargo = Cargo::new(workspace, package, flags, selection)?;
        let config = &cargo.toolchain.config;
        let snapshot = Snapshot::take(workspace, &reference, config, &options.allow_read)?;
        let environment = Environment::capture(&snapshot, options);
        let digest = Digest::of([
            snapshot.digest().as_str(),
            cargo.toolchain.digest().as_str(),
            environment.digest().as_str(),
            &shim::program_identity()?,
            &package.name,
            &format!("{:?} {selection:?} {options:?}", flags.target),
        ]);
        let scratch = Scratch::new(workspace, snapshot);
        cargo.overrides = scratch.redirect(config)?;
        Ok(Self {
            cargo,
            scope,
            options: options.clone(),
            environment,
            scratch,
            digest,
            turn: Mutex::default(),
            sandbox: OnceLock::new(),
            fetched: OnceLock::new(),
            dependency_args: OnceLock::new(),
        })
    }

    /// This covers all that can change a verdict: the reference tree, path dependencies, the
    /// toolchain, cargo's configuration and environment, the options and this program.
    pub fn digest(&self) -> &Digest {
        &self.digest
    }

    /// Makes an empty folder of this name, which sandboxed builds and tests may read and write.
    pub fn exchange_dir(&self, name: &str) -> Result<Utf8PathBuf> {
        let dir = self.scratch.exchange.join(name);
        scratch::remove(dir.as_std_path())?;
        fs_err::create_dir_all(&dir)?;
        Ok(dir)
    }

    /// The triple that tests are built for.
    pub fn target(&self) -> &str {
        &self.cargo.toolchain.target
    }

    /// The triple that build scripts and proc-macros are built for.
    pub fn host(&self) -> &str {
        &self.cargo.toolchain.host
    }

    /// What `rustc -vV` prints.
    pub fn rustc_version(&self) -> &str {
        &self.cargo.toolchain.version
    }

    /// Whether one of `words` occurs in any Rust file of the reference tree.
    pub fn mentions(&self, words: &[&str]) -> bool {
        let mut texts = self.rust_texts();
        texts.any(|text| words.iter().any(|word| text.contains(word)))
    }

    fn rust_texts(&self) -> impl Iterator<Item = &str> {
        let texts = self.scratch.snapshot.texts();
        texts.filter_map(|(file, text)| (file.extension() == Some("rs")).then_some(text))
    }

    /// Starts a command for the workspace's own `rustc`, `rustdoc` or `rustfmt`.
    pub fn tool(&self, name: &str) -> Command {
        let mut command = Command::new(self.cargo.toolchain.program(name));
        command.current_dir(&self.cargo.toolchain.dir).env_clear();
        command.envs(&self.environment.unconfined);
        command
    }

    fn events(&self) -> &Events {
        &self.cargo.workspace.events
    }

    /// Call this before a model is asked for code, or a stored reply is used. It fails where that
    /// code would run with the user's files in reach, unless the user has chosen so.
    pub fn require_confinement(&self) -> Result<()> {
        Ok(self.sandbox()?.admit_unread_code()?)
    }

    /// Whether a test can reach neither the user's files nor the network.
    pub fn is_sandboxed(&self) -> Result<bool> {
        Ok(self.sandbox()?.is_closed())
    }

    /// The sandbox is set up on first use, so a run that builds nothing does not pay for it.
    fn sandbox(&self) -> Result<&Sandbox> {
        if let Some(sandbox) = self.sandbox.get() {
            return Ok(sandbox);
        }
        let sandbox = Sandbox::prepare(self)?;
        Ok(self.sandbox.get_or_init(|| sandbox))
    }
}
