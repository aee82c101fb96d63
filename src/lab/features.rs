//! Which features cargo really turns on in a package, once it has unified those of its dependents.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use itertools::Itertools;

use super::cargo::Targets;
use super::process::{self, Stdout, tail};
use super::sandbox::variables_without_keys;
use super::{Build, BuildConfig, Cargo, Goal, Lab, LabOptions, Session};
use crate::domain::{Exit, Problem, is_our_feature};
use crate::workspace::{FeatureSelection, Package};

/// The name under which the lock records a set of active features. `default` is left out, as it
/// only stands for others.
pub fn selection_name<'a>(features: impl IntoIterator<Item = &'a str>) -> String {
    let counts = |name: &&str| !name.is_empty() && *name != "default" && !is_our_feature(name);
    let sorted: BTreeSet<_> = features.into_iter().filter(counts).collect();
    sorted.into_iter().join(",")
}

impl Lab<'_> {
    /// Names the features that are on in the package when its tests are built under `config`. It
    /// builds nothing, but fails while a session is open.
    pub fn activated(&self, config: &BuildConfig) -> Result<String> {
        let package = self.cargo.package;
        if !package.has_own_features() {
            return Ok(String::new());
        }
        let session = Session::open(self)?;
        session.reset()?;
        let targets = self.targets(&Build::new(Goal::Tests, BuildConfig::default()));
        let name = (self.cargo).resolve(config.selection.as_ref(), &targets, package)?;
        self.scratch.adopt_build_output()?;
        Ok(name.unwrap_or_default())
    }
}

impl Cargo<'_> {
    /// Names the features of `member` in the package's binaries, if it is in them.
    pub fn activated_in_binaries(&self, member: &Package) -> Result<Option<String>> {
        self.resolve(None, &self.in_place(), member)
    }

    /// Gives what [`Lab::activated`] would under `options`, without a copy.
    pub fn activated_in_tests(
        &self,
        selection: &FeatureSelection,
        options: &LabOptions,
    ) -> Result<String> {
        let scope = options.scope(self.workspace, self.package)?;
        let targets = self.with_scope(&self.workspace.root, &scope);
        let name = self.resolve(Some(selection), &targets, self.package)?;
        Ok(name.unwrap_or_default())
    }

    /// What only dev-dependencies turn on is left out, as no binary could ever have it.
    fn resolve(
        &self,
        selection: Option<&FeatureSelection>,
        targets: &Targets,
        member: &Package,
    ) -> Result<Option<String>> {
        let config = BuildConfig {
            selection: selection.cloned(),
            ..BuildConfig::default()
        };
        let mut call = self.call(&["tree"], &config, targets);
        call.args(["--edges=normal,no-proc-macro", "--prefix=none"])
            .args(["--format={f} {p}", "--color=never"]);
        let command = call.command(&variables_without_keys());
        let limit = LabOptions::default().build_limit();
        let finished = process::run(command, Stdout::Apart, limit)?;
        if !finished.succeeded() {
            bail!(
                Problem::new(format!("cargo cannot resolve the features{config}"))
                    .note(format!("the command was: {}", call.pasteable()))
                    .note(format!("its output ends with:\n{}", tail(&finished.output)))
                    .help("choose features that `cargo build` accepts")
                    .exit(Exit::ReferenceBroken)
            );
        }
        let place = format!("({})", targets.folder(member));
        let mut lines = finished.stdout.lines();
        let line = lines.find(|line| line.contains(&place));
        let features = line.and_then(|line| line.split(' ').next());
        Ok(features.map(|list| selection_name(list.split(','))))
    }
}

#[test]
fn a_name_ignores_order_repeats_and_our_own_features() {
    let features = ["wide", "variant_a", "default", "alloc", "reference", "wide"];
    assert_eq!(selection_name(features), "alloc,wide");
    assert_eq!(selection_name(["default"]), selection_name([""]));
}
