//! A published crate without its variant files would not build with their features.

use camino::Utf8Path;
use globset::GlobBuilder;
use itertools::Itertools;

use crate::domain::Problem;
use crate::layout::InstalledPackage;
use crate::layout::format::lock::NAME;

use crate::workspace::Changes;

/// Names those of our `files` that `package.include` leaves out.
pub fn warn_of_omissions(installed: &InstalledPackage, files: &Changes) {
    let Some(patterns) = include(installed) else {
        return;
    };
    let written = files.iter().filter(|(_, text)| text.is_some());
    let left_out = written
        .filter(|(file, _)| {
            !installed.inventory.files.contains_key(*file) && !file.ends_with("Cargo.toml")
        })
        .map(|(file, _)| installed.package.relative(file))
        .filter(|file| !is_included(&patterns, file))
        .join(", ");
    if !left_out.is_empty() {
        let help = format!("add \"/src/variant_*\" and \"/{NAME}\" to it before you publish");
        let problem = Problem::new(format!("`package.include` leaves out {left_out}"))
            .in_file(installed.package.manifest())
            .help(help);
        installed.workspace.events.warning(&problem);
    }
}

/// The package's own patterns, or those that it inherits.
fn include(installed: &InstalledPackage) -> Option<Vec<String>> {
    let patterns = |package: &toml_edit::Item| {
        let list = package.get("include")?.as_array()?.iter();
        Some(list.filter_map(|it| it.as_str()).map_into().collect())
    };
    let own = toml_edit::Document::parse(&installed.disk.manifest).ok()?;
    let package = own.get("package")?;
    package.get("include")?;
    patterns(package).or_else(|| {
        let root = fs_err::read_to_string(installed.workspace.root.join("Cargo.toml")).ok()?;
        let root = toml_edit::Document::parse(root).ok()?;
        patterns(root.get("workspace")?.get("package")?)
    })
}

/// Follows the rules of `.gitignore`, in which the last pattern that matches decides.
fn is_included(patterns: &[String], file: &Utf8Path) -> bool {
    let matches = |pattern: &&String| {
        let pattern = pattern.trim_start_matches('!').trim_end_matches('/');
        let anywhere = if pattern.contains('/') { "" } else { "**/" };
        let pattern = format!("{anywhere}{}", pattern.trim_start_matches('/'));
        let glob = GlobBuilder::new(&pattern).literal_separator(true).build();
        let matcher = glob.map(|glob| glob.compile_matcher());
        matcher.is_ok_and(|matcher| file.ancestors().any(|path| matcher.is_match(path)))
    };
    let last = patterns.iter().rfind(matches);
    last.is_some_and(|pattern| !pattern.starts_with('!'))
}
