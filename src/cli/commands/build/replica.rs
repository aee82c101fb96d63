//! The builds themselves, in the user's own tree and profile.

use anyhow::{Context, Result};
use cargo_metadata::Artifact;

use crate::domain::{Exit, Problem, REFERENCE_FEATURE, Variant};
use crate::lab::{BuildConfig, Cargo, Profile};
use crate::workspace::Package;

pub struct Builder<'a> {
    pub cargo: Cargo<'a>,
    pub binary: &'a str,
    pub profile: &'a str,
}

pub enum Replica {
    Built(Executable),
    Failed(Problem),
}

pub struct Executable {
    /// This is `reference`, or a variant.
    pub build: String,
    /// These are all that are on in the binary's package.
    pub features: Vec<String>,
    pub bytes: Vec<u8>,
}

impl Builder<'_> {
    pub fn reference(&self) -> Result<Executable> {
        let mut selection = self.cargo.selection.clone();
        if self.cargo.package.features.contains_key(REFERENCE_FEATURE) {
            selection.features.push(REFERENCE_FEATURE.to_owned());
        }
        let mut config = self.config();
        config.selection = Some(selection);
        match self.build(REFERENCE_FEATURE, &config, &[])? {
            Replica::Built(executable) => Ok(executable),
            Replica::Failed(problem) => Err(problem.exit(Exit::ReferenceBroken).into()),
        }
    }

    /// `owners` are the packages with bodies in the variant.
    pub fn variant(&self, variant: Variant, owners: &[&Package]) -> Result<Replica> {
        let (name, mut config) = (variant.to_string(), self.config());
        let features = &self.cargo.package.features;
        config.variant = features.contains_key(&name).then_some(variant);
        self.build(&name, &config, owners)
    }

    fn config(&self) -> BuildConfig {
        BuildConfig {
            profile: Profile::Named(self.profile.to_owned()),
            ..BuildConfig::default()
        }
    }

    fn build(&self, build: &str, config: &BuildConfig, owners: &[&Package]) -> Result<Replica> {
        let (name, events) = (self.binary, &self.cargo.workspace.events);
        events.status("Building", format!("`{name}` as {build}"));
        let built = self.cargo.build_binary(name, config)?;
        let (command, output) = built.log.split_once('\n').unwrap_or_default();
        if !built.success {
            let problem = Problem::new(format!("`{name}` does not build as {build}"));
            let help = format!("mend what `{command}` reports");
            return Ok(Replica::Failed(problem.note(output).help(help)));
        }
        let unreached = |owner: &&Package| self.unreached(owner, build, &built.artifacts);
        if let Some(problem) = owners.iter().find_map(unreached) {
            return Ok(Replica::Failed(problem));
        }
        let (artifact, path) = (built.artifacts.iter().filter(|it| it.target.is_bin()))
            .find_map(|it| Some((it, it.executable.as_ref()?)))
            .with_context(|| format!("`{command}` left no executable"))?;
        Ok(Replica::Built(Executable {
            build: build.to_owned(),
            features: artifact.features.clone(),
            bytes: fs_err::read(path)?,
        }))
    }

    /// Whether a member in the binary depends on `owner` itself.
    fn has_way_to(&self, owner: &Package) -> bool {
        let members = self.cargo.workspace.linked(self.cargo.package).into_iter();
        let mut dependencies = members.flat_map(|member| &member.dependencies);
        owner == self.cargo.package || dependencies.any(|it| it.package == owner.name)
    }

    /// Says why the bodies of `owner` are not in the binary, if they are not.
    fn unreached(&self, owner: &Package, variant: &str, artifacts: &[Artifact]) -> Option<Problem> {
        let has = |unit: &Artifact, feature| unit.features.iter().any(|it| it == feature);
        let is_owners = |it: &&Artifact| it.package_id == owner.id;
        let units: Vec<_> = artifacts.iter().filter(is_owners).collect();
        let (cause, help) = match units.iter().find(|unit| has(unit, variant)) {
            Some(unit) if !has(unit, REFERENCE_FEATURE) => return None,
            Some(_) => (
                "has `reference` on, which overrides every variant",
                "take `reference` out of the default features and dependencies that name it",
            ),
            None if units.is_empty() => (
                "is not in the build",
                "turn on the feature that brings it in, with `--features`",
            ),
            None if !self.has_way_to(owner) => (
                "is only used through a crate that is no member, which forwards no feature",
                "add it to the binary's own dependencies, and run `cargo diversify sync`",
            ),
            None => (
                "was built without that feature",
                "run `cargo diversify sync` to forward it",
            ),
        };
        let problem = Problem::new(format!("{variant} never reached `{}`", self.binary))
            .in_file(self.cargo.package.manifest());
        Some(problem.note(format!("`{}` {cause}", owner.name)).help(help))
    }
}
