//! Which members `-p`, `--workspace` and `--exclude` choose.

use anyhow::{Result, bail};
use globset::Glob;
use itertools::Itertools;

use super::{Package, PackageSelection, Workspace};
use crate::domain::{Exit, Problem};

impl Workspace {
    /// The packages to work on, chosen as cargo would choose them.
    pub fn select(&self, selection: &PackageSelection) -> Result<Vec<&Package>> {
        if !selection.exclude.is_empty() && !selection.workspace {
            bail!(Problem::new("`--exclude` needs `--workspace`").exit(Exit::Usage));
        }
        let matches_none = |spec: &&String| !self.members.iter().any(|it| self.is_named(it, spec));
        if let Some(spec) = selection.packages.iter().find(matches_none) {
            let names = self.members.iter().map(|it| &it.name).join(", ");
            bail!(
                Problem::new(format!("no member of the workspace matches `{spec}`"))
                    .help(format!("the members are {names}"))
            );
        }
        for spec in selection.exclude.iter().filter(matches_none) {
            self.events
                .warn(format!("`--exclude {spec}` matches no member"));
        }
        let defaults = &self.metadata.workspace_default_members;
        let is_chosen = |member: &&Package| {
            let among = |specs: &[String]| specs.iter().any(|spec| self.is_named(member, spec));
            if selection.workspace {
                !among(&selection.exclude)
            } else if selection.packages.is_empty() {
                !defaults.is_available() || defaults.contains(&member.id)
            } else {
                among(&selection.packages)
            }
        };
        let chosen: Vec<_> = self.members.iter().filter(is_chosen).collect();
        if chosen.is_empty() {
            bail!(Problem::new("no package is selected").help("name one with `-p`"));
        }
        Ok(chosen)
    }

    /// `spec` is a name, a glob, `name@version` or a package id.
    fn is_named(&self, member: &Package, spec: &str) -> bool {
        let (name, version) = spec.split_once('@').unwrap_or((spec, ""));
        let actual = self.metadata[&member.id].version.to_string();
        let has_version =
            version.is_empty() || format!("{actual}.").starts_with(&format!("{version}."));
        let has_name = Glob::new(name).is_ok_and(|it| it.compile_matcher().is_match(&member.name));
        spec == member.id.repr || (has_name && has_version)
    }
}
