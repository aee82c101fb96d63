//! The names that we need, and that a crate may have taken.

use std::collections::BTreeSet;

use anyhow::Result;
use camino::Utf8Path;

use crate::domain::{Problem, Variant};
use crate::layout::InstalledPackage;
use crate::layout::features::{self, Features};
use crate::layout::format::mirror;
use crate::syntax::text;
use crate::workspace::Package;

impl InstalledPackage<'_> {
    /// Refuses a crate whose own features, modules or folders have the names that we need.
    pub fn ensure_names_are_free(&self, variants: &BTreeSet<Variant>) -> Result<()> {
        let in_sources = |it: &Variant| self.own_module(*it).or_else(|| self.own_folder(*it));
        let feature = self.own_feature(variants)?;
        let problem = feature.or_else(|| variants.iter().find_map(in_sources));
        problem.map_or(Ok(()), |problem| Err(problem.into()))
    }

    fn own_feature(&self, variants: &BTreeSet<Variant>) -> Result<Option<Problem>> {
        let mut features = Features::read(self.workspace)?;
        features.assign(self.package, &(variants | &self.plan.variants));
        if let Some((package, name, line)) = features.conflict() {
            let problem = taken(package, "feature", &name);
            return Ok(Some(problem.at(package.manifest(), line)));
        }
        // An optional dependency is a feature too.
        let is_dependency = |name: &String| {
            let enabled = self.package.features.get(name);
            enabled.is_some_and(|it| it.contains(&format!("dep:{name}")))
        };
        let name = features::names(variants).into_iter().find(is_dependency);
        Ok(name.map(|name| taken(self.package, "feature", &name).in_file(self.package.manifest())))
    }

    fn own_module(&self, variant: Variant) -> Option<Problem> {
        let name = variant.to_string();
        let files = self.inventory.files.iter();
        let mut suspects = files.filter(|(_, source)| source.reference.text.contains(&name));
        suspects.find_map(|(file, source)| {
            let tokens = text::tokens(&source.reference.text);
            let declaration = tokens
                .windows(2)
                .find(|it| it[0].text == "mod" && it[1].text == name)?;
            let line = text::line_number(&source.reference.text, declaration[0].start);
            Some(taken(self.package, "module", &name).at(file, source.reference.line_on_disk(line)))
        })
    }

    fn own_folder(&self, variant: Variant) -> Option<Problem> {
        if self.plan.variants.contains(&variant) {
            return None;
        }
        let is_needed = |folder: &Utf8Path| {
            let mut sources = self.inventory.files.keys();
            sources.any(|file| mirror::base(self.package, file) == mirror::parent(folder))
        };
        let is_used = |folder: &Utf8Path| {
            let path = self.workspace.root.join(folder);
            path.is_file() || path.read_dir().is_ok_and(|mut it| it.next().is_some())
        };
        // Even where we write nothing, the next run would take its Rust files for ours.
        let would_pass_for_ours = |folder: &Utf8Path| {
            let mut files = self.disk.footprint.lookalikes.iter();
            files.any(|file| file.starts_with(folder))
        };
        let mut folders = mirror::folders(self.package, variant).into_iter();
        let folder = folders.find(|it| is_needed(it) && is_used(it) || would_pass_for_ours(it))?;
        Some(taken(self.package, "folder", &variant.to_string()).in_file(folder))
    }
}

fn taken(package: &Package, what: &str, name: &str) -> Problem {
    Problem::new(format!("`{}` has its own {what} `{name}`", package.name)).help(format!(
        "rename it: `cargo diversify` needs the name `{name}`"
    ))
}
