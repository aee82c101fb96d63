//! The one write to the user's tree, and what must hold before it.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use camino::Utf8PathBuf;
use globset::GlobBuilder;

use super::features::{self, Features};
use super::{Rendered, Tree, footprint, journal, lock, mirror, text};
use crate::problem::Problem;
use crate::ui;
use crate::variant::Variant;
use crate::workspace::Changes;

impl Tree<'_> {
    /// Refuses a crate whose own features, modules or folders have the names that we need.
    pub fn ensure_names_are_free(&self, variants: &BTreeSet<Variant>) -> Result<()> {
        let taken = |what: &str, name: &str, package: &str| {
            Problem::new(format!("`{package}` has its own {what} `{name}`")).help(format!(
                "rename it: `cargo diversify` needs the name `{name}`"
            ))
        };
        let mut features = Features::read(self.workspace)?;
        features.assign(self.package, &(variants | &self.plan.variants));
        if let Some((package, name, line)) = features.conflict() {
            bail!(taken("feature", &name, &package.name).at(package.manifest(), line));
        }
        for name in features::names(variants) {
            // An optional dependency is a feature too.
            if self
                .package
                .features
                .get(&name)
                .is_some_and(|it| it.contains(&format!("dep:{name}")))
            {
                bail!(taken("feature", &name, &self.package.name).in_file(self.package.manifest()));
            }
        }
        for variant in variants {
            let name = variant.to_string();
            for (file, source) in self
                .inventory
                .files
                .iter()
                .filter(|(_, it)| it.reference.text.contains(&name))
            {
                let tokens = text::tokens(&source.reference.text);
                if let Some(pair) = tokens
                    .windows(2)
                    .find(|it| it[0].text == "mod" && it[1].text == name)
                {
                    let line = text::line_number(&source.reference.text, pair[0].start);
                    bail!(
                        taken("module", &name, &self.package.name)
                            .at(file, source.reference.line_on_disk(line))
                    );
                }
            }
            let bases: BTreeSet<_> = self
                .inventory
                .files
                .keys()
                .map(|file| mirror::base(self.package, file))
                .collect();
            for folder in bases.into_iter().map(|base| base.join(&name)) {
                let path = self.workspace.root.join(&folder);
                let is_used =
                    path.is_file() || path.read_dir().is_ok_and(|mut it| it.next().is_some());
                if is_used && !self.plan.variants.contains(variant) {
                    bail!(taken("folder", &name, &self.package.name).in_file(folder));
                }
            }
        }
        Ok(())
    }

    /// Writes all the files or none, and returns those that changed. Refuses when the user has
    /// changed a file of the package since `read`, or when that would lose something of theirs.
    pub fn write(&self, rendered: &Rendered) -> Result<Vec<Utf8PathBuf>> {
        if let Some(defect) = self.defects.iter().find(|defect| defect.holds_edit) {
            bail!(defect.problem.clone());
        }
        let manifest = self.package.manifest();
        if self
            .disk
            .manifest_differs(&footprint::read(self.workspace, &manifest)?.unwrap_or_default())
        {
            bail!(journal::changed_meanwhile(&manifest));
        }
        // The manifests are made anew, as a run on another member may have changed them.
        let mut features = Features::read(self.workspace)?;
        features.assign(self.package, &rendered.variants);
        let (mut files, mut seen) = (rendered.files.clone(), self.seen(rendered));
        files.retain(|file, _| !file.ends_with("Cargo.toml"));
        files.extend(features.manifests()?);
        seen.extend(features.seen());
        let changed = journal::write(&self.workspace.root, &files, &seen)?;
        if !changed.is_empty() {
            self.warn_of_unpackaged(&files);
        }
        Ok(changed)
    }

    /// The package's files as they were read, its manifest aside.
    pub(super) fn seen(&self, rendered: &Rendered) -> Changes {
        let files = rendered
            .files
            .keys()
            .filter(|file| !file.ends_with("Cargo.toml"));
        // A file that is to be created must still be absent.
        let mut seen: Changes = files.map(|file| (file.clone(), None)).collect();
        let sources = self
            .inventory
            .files
            .iter()
            .filter(|(file, _)| self.may_edit(file));
        seen.extend(
            sources.map(|(file, source)| (file.clone(), Some(source.reference.text.clone()))),
        );
        seen.extend(self.disk.footprint.files(self.package));
        seen
    }

    /// A published crate without its variant files would not build with their features.
    fn warn_of_unpackaged(&self, files: &Changes) {
        let patterns = |manifest: &str, table: &[&str]| {
            let document = toml_edit::Document::parse(manifest).ok()?;
            let list = table
                .iter()
                .try_fold(document.as_item(), |item, key| item.get(key))?;
            Some(list.as_array().map(|list| {
                list.iter()
                    .filter_map(|it| Some(it.as_str()?.to_owned()))
                    .collect::<Vec<_>>()
            }))
        };
        let inherited = || {
            let root = fs_err::read_to_string(self.workspace.root.join("Cargo.toml")).ok()?;
            patterns(&root, &["workspace", "package", "include"])?
        };
        let Some(include) = patterns(&self.disk.manifest, &["package", "include"])
            .and_then(|own| own.or_else(inherited))
        else {
            return;
        };
        let is_ours = |file: &&Utf8PathBuf| {
            !self.inventory.files.contains_key(*file) && !file.ends_with("Cargo.toml")
        };
        let written = files
            .iter()
            .filter(|(_, text)| text.is_some())
            .map(|(file, _)| file)
            .filter(is_ours);
        let left_out: Vec<_> = written
            .map(|file| self.package.relative(file))
            .filter(|file| !is_included(&include, file))
            .collect();
        if !left_out.is_empty() {
            let names: Vec<_> = left_out.iter().map(|file| file.as_str()).collect();
            ui::warning(
                &Problem::new(format!("`package.include` leaves out {}", names.join(", ")))
                    .in_file(self.package.manifest())
                    .help(format!(
                        "add \"/src/variant_*\" and \"/{}\" to it before you publish",
                        lock::NAME
                    )),
            );
        }
    }
}

/// By the rules of `.gitignore`, in which the last pattern that matches decides.
fn is_included(patterns: &[String], file: &camino::Utf8Path) -> bool {
    let matches = |pattern: &&String| {
        let pattern = pattern.trim_start_matches('!').trim_end_matches('/');
        let anywhere = if pattern.contains('/') { "" } else { "**/" };
        let pattern = format!("{anywhere}{}", pattern.trim_start_matches('/'));
        let glob = GlobBuilder::new(&pattern).literal_separator(true).build();
        glob.is_ok_and(|glob| {
            file.ancestors()
                .any(|path| glob.compile_matcher().is_match(path))
        })
    };
    patterns
        .iter()
        .rfind(matches)
        .is_some_and(|pattern| !pattern.starts_with('!'))
}
