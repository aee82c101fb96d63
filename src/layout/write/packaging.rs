//! A published crate without its variant files would not build with their features.

use camino::Utf8Path;
use globset::GlobBuilder;

use crate::domain::Problem;
use crate::layout::InstalledPackage;
use crate::layout::format::lock;
use crate::ui;
use crate::workspace::Changes;

/// Names those of our `files` that `package.include` leaves out.
pub fn warn_of_omissions(installed: &InstalledPackage, files: &Changes) {
    let Some(patterns) = include(installed) else {
        return;
    };
    let written = files.iter().filter(|(_, text)| text.is_some());
    let left_out: Vec<_> = written
        .filter(|(file, _)| {
            !installed.inventory.files.contains_key(*file) && !file.ends_with("Cargo.toml")
        })
        .map(|(file, _)| installed.package.relative(file))
        .filter(|file| !is_included(&patterns, file))
        .map(Utf8Path::as_str)
        .collect();
    if !left_out.is_empty() {
        ui::warning(
            &Problem::new(format!(
                "`package.include` leaves out {}",
                left_out.join(", ")
            ))
            .in_file(installed.package.manifest())
            .help(format!(
                "add \"/src/variant_*\" and \"/{}\" to it before you publish",
                lock::NAME
            )),
        );
    }
}

/// The package's own patterns, or those that it inherits.
fn include(installed: &InstalledPackage) -> Option<Vec<String>> {
    let patterns = |package: &toml_edit::Item| {
        let list = package.get("include")?.as_array()?.iter();
        Some(
            list.filter_map(|it| it.as_str().map(str::to_owned))
                .collect(),
        )
    };
    let own = toml_edit::Document::parse(&installed.disk.manifest).ok()?;
    let package = own
        .get("package")
        .filter(|it| it.get("include").is_some())?;
    patterns(package).or_else(|| {
        let root = fs_err::read_to_string(installed.workspace.root.join("Cargo.toml")).ok()?;
        let root = toml_edit::Document::parse(root).ok()?;
        patterns(root.get("workspace")?.get("package")?)
    })
}

/// By the rules of `.gitignore`, in which the last pattern that matches decides.
fn is_included(patterns: &[String], file: &Utf8Path) -> bool {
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
