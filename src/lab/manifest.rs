//! What the lab reads from manifests, and the one way in which it edits them.

use camino::{Utf8Path, Utf8PathBuf};
use cargo_metadata::{Target, TargetKind};
use toml_edit::{DocumentMut, Item, TableLike};

use crate::workspace::paths::normalize;

const DEPENDENCY_TABLES: [&str; 6] = [
    "dependencies",
    "dev-dependencies",
    "dev_dependencies",
    "build-dependencies",
    "build_dependencies",
    "replace",
];

pub struct Manifest(DocumentMut);

impl Manifest {
    pub fn parse(text: &str) -> Option<Self> {
        text.trim_start_matches('\u{feff}').parse().ok().map(Self)
    }

    /// The folders of its path dependencies, for a manifest in `dir`.
    pub fn path_dependencies(mut self, dir: &Utf8Path) -> Vec<Utf8PathBuf> {
        let mut paths = Vec::new();
        visit_paths(self.0.as_table_mut(), &mut |path| {
            paths.push(normalize(&dir.join(path)));
            None
        });
        paths
    }

    /// Its text for the copy at `copy` of the workspace at `root`, if that must differ. A path that
    /// leaves the workspace goes on naming the original, and one that comes back names the copy.
    pub fn reanchored(
        mut self,
        dir: &Utf8Path,
        root: &Utf8Path,
        copy: &Utf8Path,
    ) -> Option<String> {
        let mut changed = false;
        visit_paths(self.0.as_table_mut(), &mut |path| {
            let original = normalize(&root.join(dir).join(path));
            let wanted = original.strip_prefix(root).map(|inner| copy.join(inner));
            let wanted = normalize(&wanted.unwrap_or(original.clone()));
            let is_right = normalize(&copy.join(dir).join(path)) == wanted;
            changed |= !is_right;
            (!is_right).then(|| wanted.into())
        });
        changed.then(|| self.0.to_string())
    }

    pub fn is_workspace(&self) -> bool {
        self.0.contains_key("workspace")
    }

    /// Whether libtest runs the tests of `target`.
    pub fn has_harness(&self, target: &Target) -> bool {
        let section = match target.kind.first() {
            Some(TargetKind::Test) => "test",
            Some(TargetKind::Bench) => "bench",
            Some(TargetKind::Example) => "example",
            Some(TargetKind::Bin) => "bin",
            _ => "lib",
        };
        let Some(section) = self.0.get(section) else {
            return true;
        };
        let is_target =
            |table: &&Item| table.get("name").and_then(Item::as_str) == Some(&target.name);
        let table = if section.is_table_like() {
            Some(section)
        } else {
            (0..).map_while(|index| section.get(index)).find(is_target)
        };
        table.and_then(|table| table.get("harness")?.as_bool()) != Some(false)
    }

    /// Whether this root manifest has cargo apply `--features` to the current package alone.
    pub fn has_first_resolver(&self) -> bool {
        let text = |path: &[&str]| lookup(self.0.as_item(), path)?.as_str();
        if !self.0.contains_key("package") {
            return false;
        }
        let inherited = text(&["workspace", "package", "edition"]);
        let edition = lookup(self.0.as_item(), &["package", "edition"]);
        let edition = edition.and_then(|it| it.as_str().or(inherited));
        match text(&["workspace", "resolver"]).or(text(&["package", "resolver"])) {
            Some(resolver) => resolver == "1",
            None => matches!(edition, None | Some("2015" | "2018")),
        }
    }
}

/// Follows a path of keys through nested tables.
pub(super) fn lookup<'a>(root: &'a Item, path: &[&str]) -> Option<&'a Item> {
    path.iter().try_fold(root, |table, key| table.get(key))
}

type Visitor<'a> = dyn FnMut(&str) -> Option<String> + 'a;

/// Offers each dependency's `path` to `visit`, which may replace it.
fn visit_paths(table: &mut dyn TableLike, visit: &mut Visitor) {
    for (key, table) in subtables(table) {
        match key.as_str() {
            "workspace" => visit_paths(table, visit),
            "target" => subtables(table).for_each(|(_, table)| visit_paths(table, visit)),
            "patch" => subtables(table).for_each(|(_, table)| visit_dependencies(table, visit)),
            key if DEPENDENCY_TABLES.contains(&key) => visit_dependencies(table, visit),
            _ => {}
        }
    }
}

fn visit_dependencies(table: &mut dyn TableLike, visit: &mut Visitor) {
    for (_, dependency) in subtables(table) {
        let old = dependency.get("path").and_then(Item::as_str);
        if let Some(path) = old.and_then(&mut *visit) {
            dependency.insert("path", toml_edit::value(path));
        }
    }
}

fn subtables(table: &mut dyn TableLike) -> impl Iterator<Item = (String, &mut dyn TableLike)> {
    (table.iter_mut())
        .filter_map(|(key, item)| Some((key.get().to_owned(), item.as_table_like_mut()?)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_name_the_original_outside_and_the_copy_inside() {
        let check = |table: &str, path: &str, expected: Option<&str>| {
            let manifest = Manifest::parse(&format!("[{table}]\nx.path = \"{path}\"\n")).unwrap();
            let text = manifest.reanchored("member".into(), "/u/ws".into(), "/t/copy".into());
            let expected = expected.map(|path| format!("[{table}]\nx.path = \"{path}\"\n"));
            assert_eq!(text, expected);
        };
        check("dependencies", "../sibling", None);
        check("dependencies", "/elsewhere", None);
        check("dependencies", "../../x", Some("/u/x"));
        check("workspace.dependencies", "../../x", Some("/u/x"));
        check(
            "target.'cfg(unix)'.dev-dependencies",
            "../../x",
            Some("/u/x"),
        );
        check("patch.crates-io", "../../x", Some("/u/x"));
        check("build-dependencies", "/u/ws/x", Some("/t/copy/x"));
        check("dependencies", "../../ws/x", Some("/t/copy/x"));
        check("package.metadata", "../../x", None);
    }

    #[test]
    fn the_resolver_follows_the_edition_unless_it_is_named() {
        let check = |text, expected| {
            assert_eq!(
                Manifest::parse(text).unwrap().has_first_resolver(),
                expected,
                "{text}"
            );
        };
        check("[package]", true);
        check("package.edition = '2018'", true);
        check("package.edition = '2021'", false);
        check("package.edition = '2018'\nworkspace.resolver = '2'", false);
        check(
            "package.edition.workspace = true\nworkspace.package.edition = '2024'",
            false,
        );
        check("[workspace]", false);
    }
}
