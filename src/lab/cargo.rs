//! The one cargo driver. It turns a `BuildConfig` into a command, and reads what cargo answers.

use std::time::Duration;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use cargo_metadata::{Artifact, Message};
use itertools::{Itertools, chain};

use super::fault::Attempt;
use super::process::{self, Invocation, Stdout};
use super::sandbox::variables_without_keys;
use super::{BuildConfig, Diagnostic, Objects, Profile, Toolchain};
use crate::workspace::manifest::Manifest;
use crate::workspace::paths::normalize;
use crate::workspace::{CargoFlags, FeatureSelection, Package, Workspace, cargo_program};

/// Cargo, as the user's command line sets it up for one package.
pub struct Cargo<'a> {
    pub workspace: &'a Workspace,
    pub package: &'a Package,
    pub flags: CargoFlags,
    pub selection: FeatureSelection,
    pub toolchain: Toolchain,
    /// This configuration file wins over the user's.
    pub(super) overrides: Option<Utf8PathBuf>,
}

/// What one call compiles.
pub(super) struct Targets<'a> {
    /// The user's workspace, or its copy, lies here.
    pub root: &'a Utf8Path,
    pub start: Start,
    /// These are built beside the package.
    pub others: Vec<&'a Package>,
    /// This narrows the packages' targets, as `--tests` does.
    pub filter: Option<String>,
}

/// The manifest that cargo is given, which decides what it takes the feature flags to mean.
pub(super) enum Start {
    Workspace,
    Package,
}

#[derive(Clone, Debug, Default)]
pub struct Built {
    pub success: bool,
    /// Each error and warning occurs once.
    pub diagnostics: Vec<Diagnostic>,
    pub artifacts: Vec<Artifact>,
    /// The first line is the command as it could be pasted, and the rest is what it printed.
    pub log: String,
}

impl<'a> Cargo<'a> {
    pub fn new(
        workspace: &'a Workspace,
        package: &'a Package,
        flags: &CargoFlags,
        selection: &FeatureSelection,
    ) -> Result<Self> {
        Ok(Self {
            workspace,
            package,
            flags: flags.clone(),
            selection: selection.clone(),
            toolchain: Toolchain::find(&workspace.root, flags)?,
            overrides: None,
        })
    }

    /// Builds one of the package's binaries in the user's own tree, with no sandbox. A failure of
    /// the machine is an error.
    pub fn build_binary(&self, name: &str, config: &BuildConfig) -> Result<Built> {
        let (workspace, mut targets) = (self.workspace, self.in_place());
        targets.filter = Some(format!("--bin={name}"));
        let mut call = self.call(&["build"], config, &targets);
        let words = call.words[1..].iter();
        let mut words = words.filter(|word| !word.starts_with("--manifest-path="));
        let shown = format!("cargo {}", words.join(" "));
        let shown = shown.replace(&targets.spec(self.package), &self.package.name);
        workspace.events.detail("Running", &shown);
        call.args(["--message-format=json", "--color=never"]);
        if workspace.may_share_builds() {
            // Cargo would take another checkout's newer artifacts for those of this one.
            let own = workspace.state_dir.join("build");
            call.set("CARGO_TARGET_DIR", &own)
                .set("CARGO_BUILD_BUILD_DIR", &own);
        }
        let attempt = Attempt::twice(&workspace.events, || {
            // Model-written code is compiled here, and `env!` would copy a key into the binary.
            let command = call.command(&variables_without_keys());
            let finished = process::run(command, Stdout::Apart, Duration::MAX)?;
            let folders = [workspace.state_dir.as_std_path()];
            Ok(Attempt::read(&finished, &shown, targets.root, &folders))
        });
        attempt?.into_built()
    }

    /// The package alone, in the user's own tree.
    pub(super) fn in_place(&self) -> Targets<'a> {
        Targets {
            root: &self.workspace.root,
            start: Start::Package,
            others: Vec::new(),
            filter: None,
        }
    }

    /// The package and the rest of `scope`, in the tree at `root`.
    pub(super) fn with_scope<'t>(&self, root: &'t Utf8Path, scope: &[&'t Package]) -> Targets<'t> {
        let start = match Manifest::read(root) {
            Some(manifest) if manifest.has_first_resolver() => Start::Package,
            _ => Start::Workspace,
        };
        let others = scope.iter().copied().filter(|it| *it != self.package);
        Targets {
            root,
            start,
            others: others.collect(),
            filter: None,
        }
    }

    pub(super) fn call(
        &self,
        subcommand: &[&str],
        config: &BuildConfig,
        targets: &Targets,
    ) -> Invocation {
        let selection = config.selection.as_ref().unwrap_or(&self.selection);
        let mut features = self.features(config);
        // The current package's features take no prefix. Nor can they where the prefix would mean
        // a dependency, on another version of the package.
        let name = &self.package.name;
        let mut dependencies = self.workspace.metadata[&self.package.id]
            .dependencies
            .iter();
        let is_shadowed = dependencies.any(|it| it.rename.as_ref().unwrap_or(&it.name) == name);
        if is_shadowed || matches!(targets.start, Start::Package) {
            let prefix = format!("{name}/");
            for feature in &mut features {
                *feature = feature.strip_prefix(&prefix).unwrap_or(feature).to_owned();
            }
        }
        let manifest = match targets.start {
            Start::Package => self.package.manifest(),
            Start::Workspace => {
                // `--no-default-features` concerns every package, so the others get theirs back.
                let loses_defaults =
                    |it: &&&Package| selection.no_default && it.features.contains_key("default");
                let others = targets.others.iter().filter(loses_defaults);
                features.extend(others.map(|other| format!("{}/default", other.name)));
                "Cargo.toml".into()
            }
        };
        let profile = match &config.profile {
            Profile::Debug
            | Profile::WithoutDebugAssertions
            | Profile::OnlyOverflowChecks
            | Profile::Optimised => Vec::new(),
            Profile::Objects(_) => Objects::cargo_args(),
            Profile::Named(name) => vec![format!("--profile={name}")],
        };
        // The package is always among those built, or cargo would not take its features.
        let packages = chain([&self.package], &targets.others);
        let mut call = self.bare(subcommand, &targets.root.join(manifest));
        call.args(packages.map(|it| format!("--package={}", targets.spec(it))))
            .args(&targets.filter)
            .args(profile)
            .args((!features.is_empty()).then(|| format!("--features={}", features.join(","))))
            .args(selection.no_default.then_some("--no-default-features"))
            .args(self.flags.target.iter().map(|it| format!("--target={it}")));
        call
    }

    /// This call has only the flags that every subcommand takes.
    pub(super) fn bare(&self, subcommand: &[&str], manifest: &Utf8Path) -> Invocation {
        let mut call = self.invocation(&self.toolchain.dir);
        call.args([cargo_program().to_string_lossy()])
            .args(subcommand)
            .args(self.flags.locked.then_some("--locked"))
            .args(self.flags.offline.then_some("--offline"))
            .args(self.overrides.iter().map(|file| format!("--config={file}")))
            .args([format!("--manifest-path={manifest}")]);
        call
    }

    /// Starts a command that is cargo, or that may run it.
    pub(super) fn invocation(&self, dir: &Utf8Path) -> Invocation {
        let jobs = self.flags.jobs.iter().cloned();
        Invocation {
            words: Vec::new(),
            dir: dir.into(),
            env: jobs.map(|jobs| ("CARGO_BUILD_JOBS".into(), jobs)).collect(),
        }
    }

    /// Lists the selected features and the variant, each as `package/feature`.
    pub(super) fn features(&self, config: &BuildConfig) -> Vec<String> {
        let selection = config.selection.as_ref().unwrap_or(&self.selection);
        let mut names: Vec<_> = selection.names().map(str::to_owned).collect();
        if selection.all {
            names.extend(self.package.active_features(selection));
        }
        names.extend(config.variant.map(|variant| variant.to_string()));
        for name in names.iter_mut().filter(|name| !name.contains('/')) {
            *name = format!("{}/{name}", self.package.name);
        }
        names
    }
}

impl Targets<'_> {
    pub fn folder(&self, member: &Package) -> Utf8PathBuf {
        normalize(&self.root.join(&member.dir))
    }

    /// Names `member` by its folder, since a dependency may have the same name and version.
    fn spec(&self, member: &Package) -> String {
        let mut url = self.folder(member).into_string();
        for special in ['%', '#', '?', '\\', ' '] {
            url = url.replace(special, &format!("%{:02X}", special as u8));
        }
        format!("file://{url}#{}", member.name)
    }
}

impl Built {
    pub(super) fn points_into_code(&self) -> bool {
        self.errors().any(|error| !error.spans.is_empty())
    }

    pub fn errors(&self) -> impl Iterator<Item = &Diagnostic> {
        self.diagnostics.iter().filter(|it| it.is_error)
    }

    /// Reads cargo's JSON messages about the workspace at `root`. The caller knows how it ended.
    pub(super) fn read(messages: &str, root: &Utf8Path) -> Self {
        let mut built = Self::default();
        for line in messages.lines() {
            match serde_json::from_str(line) {
                Ok(Message::CompilerArtifact(artifact)) => built.artifacts.push(artifact),
                Ok(Message::CompilerMessage(message)) => {
                    let diagnostic = Diagnostic::new(message.message, root);
                    let diagnostic = diagnostic.filter(|new| !built.diagnostics.contains(new));
                    built.diagnostics.extend(diagnostic);
                }
                _ => {}
            }
        }
        built
    }
}
