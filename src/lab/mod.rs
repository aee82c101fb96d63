//! The scratch copy, and the cargo calls and test processes that run in it.

mod baseline;
mod cargo;
mod config;
mod diagnostic;
mod features;
mod flakiness;
mod libtest;
mod lints;
pub mod manifest;
mod objects;
mod options;
mod outcome;
mod process;
mod reaper;
mod sandbox;
mod scratch;
mod shim;
mod snapshot;
mod suite;
mod toolchain;
mod walk;

use std::process::Command;
use std::sync::atomic::AtomicBool;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};

pub use baseline::{Baseline, NoTests};
pub use cargo::{Build, Built, Goal};
pub use diagnostic::{Diagnostic, Span};
pub use lints::Demoted;
pub use objects::Objects;
pub use options::LabOptions;
pub use outcome::{Ending, TestOutcome, TestRun};
pub use process::{quote, tail};
pub use reaper::{Group, handle_interrupts};
pub use sandbox::variables_without_keys;
pub use shim::run_as_wrapper;
pub use suite::{Suite, SuiteKind};
pub use toolchain::Toolchain;

use crate::domain::Digest;
use crate::items::Inventory;
use crate::workspace::{CargoFlags, Changes, FeatureSelection, Package, Workspace};
use sandbox::{Environment, Sandbox};
use scratch::Scratch;
use snapshot::Snapshot;

/// A copy of the workspace, set up to build and test one package.
pub struct Lab<'a> {
    workspace: &'a Workspace,
    package: &'a Package,
    /// The packages whose tests run.
    scope: Vec<&'a Package>,
    flags: CargoFlags,
    selection: FeatureSelection,
    options: LabOptions,
    toolchain: Toolchain,
    environment: Environment,
    snapshot: Snapshot,
    scratch: Scratch,
    digest: Digest,
    bench: Mutex<Bench>,
    sandbox: OnceLock<Sandbox>,
    /// The baseline's tests wrote to the copy, so two at once could trip over each other.
    tests_share_files: AtomicBool,
    /// What `cargo fetch` printed, if it failed.
    fetched: OnceLock<Option<String>>,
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
}

/// What the lab was last asked to stage and to build.
#[derive(Clone, Default)]
struct Bench {
    staged: Changes,
    built: Option<Build>,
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
        let scope = options.scope(workspace, package)?;
        let toolchain = Toolchain::find(&workspace.root, flags)?;
        let snapshot = Snapshot::take(workspace, &reference, &toolchain.config)?;
        let environment = Environment::capture(&snapshot, options);
        let digest = Digest::of([
            snapshot.digest().as_str(),
            toolchain.digest().as_str(),
            environment.digest().as_str(),
            &shim::program_identity()?,
            &package.name,
            &format!("{:?} {selection:?} {options:?}", flags.target),
        ]);
        Ok(Self {
            workspace,
            package,
            scope,
            flags: flags.clone(),
            selection: selection.clone(),
            options: options.clone(),
            scratch: Scratch::new(workspace, &snapshot),
            toolchain,
            environment,
            snapshot,
            digest,
            bench: Mutex::default(),
            sandbox: OnceLock::new(),
            tests_share_files: AtomicBool::new(true),
            fetched: OnceLock::new(),
        })
    }

    /// Of all that can change a verdict: the reference tree, path dependencies, the toolchain,
    /// cargo's configuration and environment, the options and this program.
    pub fn digest(&self) -> &Digest {
        &self.digest
    }

    /// The copy's workspace root, absolute.
    fn root(&self) -> &Utf8Path {
        &self.scratch.root
    }

    /// An empty folder of this name that sandboxed builds and tests may read and write.
    pub fn exchange_dir(&self, name: &str) -> Result<Utf8PathBuf> {
        let dir = self.scratch.exchange.join(name);
        scratch::remove(dir.as_std_path())?;
        fs_err::create_dir_all(&dir)?;
        Ok(dir)
    }

    /// Makes the copy the reference tree plus `changes`, undoing what was staged before.
    pub fn stage(&self, changes: &Changes) -> Result<()> {
        self.bench().staged = changes.clone();
        self.scratch.sync(&self.snapshot, changes)
    }

    /// The triple that tests are built for.
    pub fn target(&self) -> &str {
        &self.toolchain.target
    }

    /// A command for the workspace's own `rustc`, `rustdoc` or `rustfmt`.
    pub fn tool(&self, name: &str) -> Command {
        let mut command = Command::new(self.toolchain.program(name));
        command.current_dir(&self.toolchain.dir).env_clear();
        command.envs(self.environment.variables(false));
        command
    }

    fn bench(&self) -> MutexGuard<'_, Bench> {
        self.bench.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
