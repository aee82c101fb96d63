//! The builds themselves, in the user's own tree and profile.

use std::process::Command;

use anyhow::{Context as _, Result};
use cargo_metadata::{Artifact, Message};

use super::binary::Binary;
use crate::cli::commands::Context;
use crate::domain::{Exit, Problem, REFERENCE_FEATURE, Variant};
use crate::lab::{self, Toolchain};
use crate::ui;
use crate::workspace::{Package, cargo_program};

pub struct Cargo<'a> {
    pub context: &'a Context,
    pub binary: &'a Binary<'a>,
    pub toolchain: &'a Toolchain,
    pub profile: &'a str,
}

pub struct Executable {
    /// `reference`, or a variant.
    pub build: String,
    /// All that are on in the binary's package.
    pub features: Vec<String>,
    pub bytes: Vec<u8>,
}

impl Cargo<'_> {
    pub fn reference(&self) -> Result<Executable> {
        match self.build(REFERENCE_FEATURE)? {
            Ok((executable, _)) => Ok(executable),
            Err(problem) => Err(problem.exit(Exit::ReferenceBroken).into()),
        }
    }

    /// `owners` are the packages with bodies in the variant.
    pub fn variant<'p>(
        &self,
        variant: Variant,
        mut owners: impl Iterator<Item = &'p Package>,
    ) -> Result<Result<Executable, Problem>> {
        let feature = variant.to_string();
        let (executable, artifacts) = match self.build(&feature)? {
            Ok(built) => built,
            Err(problem) => return Ok(Err(problem)),
        };
        let unreached = |package: &Package| {
            let units = artifacts.iter().filter(|it| it.package_id == package.id);
            let units: Vec<_> = units.map(|it| &it.features).collect();
            let is_overridden =
                |features: &Vec<String>| features.iter().any(|it| it == REFERENCE_FEATURE);
            let (cause, help) = match units.iter().find(|it| it.contains(&feature)) {
                Some(features) if !is_overridden(features) => return None,
                Some(_) => (
                    "has `reference` on, which overrides every variant",
                    "take `reference` out of the default features and dependencies that name it",
                ),
                None if units.is_empty() => (
                    "is not in the build",
                    "turn on the feature that brings it in, with `--features`",
                ),
                None => (
                    "was built without that feature",
                    "run `cargo diversify sync` to forward it",
                ),
            };
            let problem = Problem::new(format!("{variant} never reached `{}`", self.binary.name))
                .in_file(self.binary.package.manifest());
            Some(
                problem
                    .note(format!("`{}` {cause}", package.name))
                    .help(help),
            )
        };
        Ok(owners.find_map(unreached).map_or(Ok(executable), Err))
    }

    fn build(&self, build: &str) -> Result<Result<(Executable, Vec<Artifact>), Problem>> {
        let name = self.binary.name;
        ui::status("Building", format!("`{name}` as {build}"));
        let arguments = self.arguments(build)?;
        let shown = format!("cargo {}", arguments.join(" "));
        ui::detail("Running", &shown);
        let mut cargo = Command::new(cargo_program());
        cargo.current_dir(&self.toolchain.dir).args(arguments);
        cargo.arg("--manifest-path").arg(
            self.context
                .workspace
                .root
                .join(self.binary.package.manifest()),
        );
        cargo.args(["--message-format=json-render-diagnostics", "--color=never"]);
        // Model-written code is compiled here, and `env!` would copy a key into the binary.
        cargo.env_clear().envs(lab::variables_without_keys());
        let output = cargo.output().context("could not run cargo")?;
        if !output.status.success() {
            let problem = Problem::new(format!("`{name}` does not build as {build}"))
                .note(String::from_utf8_lossy(&output.stderr))
                .help(format!("mend what `{shown}` reports"));
            return Ok(Err(problem));
        }

        let artifacts: Vec<_> = Message::parse_stream(&output.stdout[..])
            .filter_map(|message| match message {
                Ok(Message::CompilerArtifact(artifact)) => Some(artifact),
                _ => None,
            })
            .collect();
        let (artifact, path) = (artifacts.iter().filter(|it| it.target.is_bin()))
            .find_map(|it| Some((it, it.executable.as_ref()?)))
            .with_context(|| format!("`{shown}` left no executable"))?;
        let executable = Executable {
            build: build.to_owned(),
            features: artifact.features.clone(),
            bytes: fs_err::read(path)?,
        };
        Ok(Ok((executable, artifacts)))
    }

    fn arguments(&self, build: &str) -> Result<Vec<String>> {
        let Binary { package, name } = self.binary;
        let (selection, flags) = (self.context.features(package)?, &self.context.flags);
        let mut features = selection.features.clone();
        if selection.all {
            features.extend(package.active_features(&selection));
        }
        features.extend(
            package
                .features
                .contains_key(build)
                .then(|| build.to_owned()),
        );

        let mut arguments = vec![
            "build".to_owned(),
            format!("--package={}", package.name),
            format!("--bin={name}"),
            format!("--profile={}", self.profile),
            format!("--features={}", features.join(",")),
        ];
        let switches = [
            (selection.no_default, "--no-default-features"),
            (flags.locked, "--locked"),
            (flags.offline, "--offline"),
        ];
        arguments.extend(switches.iter().filter(|it| it.0).map(|it| it.1.to_owned()));
        arguments.extend(flags.target.iter().map(|it| format!("--target={it}")));
        arguments.extend(flags.jobs.iter().map(|it| format!("--jobs={it}")));
        Ok(arguments)
    }
}
