//! Telling cargo which packages to build, and with which features.

use camino::Utf8Path;

use super::{Build, Goal, Lab};
use crate::workspace::Package;

impl Lab<'_> {
    /// `--manifest-path`, `-p` and the feature flags.
    pub(super) fn package_args(&self, build: &Build) -> Vec<String> {
        let selection = build.selection.as_ref().unwrap_or(&self.selection);
        let packages = self.built_packages(build);
        let mut features = self.features(build);
        let mut manifest = Utf8Path::new("Cargo.toml").to_owned();

        if self
            .snapshot
            .manifest(&manifest)
            .is_some_and(|root| root.has_first_resolver())
        {
            // There the flags concern the current package, whose features take no prefix.
            manifest = self.package.manifest();
            let prefix = format!("{}/", self.package.name);
            for feature in &mut features {
                *feature = feature.strip_prefix(&prefix).unwrap_or(feature).to_owned();
            }
        } else if selection.no_default {
            // Here the flag concerns every package, so give the others their defaults back.
            let others = packages.iter().filter(|it| it.id != self.package.id);
            let others = others.filter(|other| other.features.contains_key("default"));
            features.extend(others.map(|other| format!("{}/default", other.name)));
        }

        let mut args = vec![format!("--manifest-path={}", self.root().join(manifest))];
        args.extend(
            packages
                .iter()
                .map(|package| format!("--package={}", package.name)),
        );
        if selection.no_default {
            args.push("--no-default-features".to_owned());
        }
        if !features.is_empty() {
            args.push(format!("--features={}", features.join(",")));
        }
        args
    }

    /// The user's selection and the build's own, each as `package/feature`.
    pub(super) fn features(&self, build: &Build) -> Vec<String> {
        let selection = build.selection.as_ref().unwrap_or(&self.selection);
        let mut features = selection.features.clone();
        if selection.all {
            features.extend(self.package.active_features(selection));
        }
        let names = features
            .iter()
            .chain(&build.features)
            .flat_map(|list| list.split([',', ' ']));
        let qualify = |name: &str| match name.contains('/') {
            true => name.to_owned(),
            false => format!("{}/{name}", self.package.name),
        };
        names.filter(|name| !name.is_empty()).map(qualify).collect()
    }

    /// The package is always among them, or cargo would not take its features.
    fn built_packages(&self, build: &Build) -> Vec<&Package> {
        let mut packages = vec![self.package];
        if build.goal == Goal::Tests {
            packages.extend(self.scope.iter().filter(|it| it.id != self.package.id));
        }
        packages
    }
}
