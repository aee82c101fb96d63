//! What cargo's metadata does not tell of a manifest, and the one edit that a copy of it needs.

use camino::{Utf8Path, Utf8PathBuf};
use cargo_metadata::{Target, TargetKind};
use toml_edit::{DocumentMut, Item, TableLike};

use super::paths::normalize;

const DEPENDENCY_TABLES: [&str; 6] = [
    "dependencies",
    "dev-dependencies",
    "dev_dependencies",
    "build-dependencies",
    "build_dependencies",
    "replace",
];

pub struct Manifest(DocumentMut);

/// A folder that stands in for a package from elsewhere.
pub struct Patch {
    /// This is `crates-io`, the name of another registry, or a URL.
    pub source: String,
    pub key: String,
    pub package: String,
    pub folder: Utf8PathBuf,
}

impl Manifest {
    pub fn parse(text: &str) -> Option<Self> {
        text.trim_start_matches('\u{feff}').parse().ok().map(Self)
    }

    pub fn read(dir: &Utf8Path) -> Option<Self> {
        Self::parse(&std::fs::read_to_string(dir.join("Cargo.toml")).ok()?)
    }

    pub fn document(&self) -> &DocumentMut {
        &self.0
    }

    /// Lists `[patch]` and `[replace]`, for a manifest in `dir`.
    pub fn patches(&self, dir: &Utf8Path) -> Vec<Patch> {
        let replaced = entries(self.0.get("replace")).filter_map(|(spec, entry)| {
            let (source, name) = spec.split_once('#').unwrap_or(("crates-io", spec));
            patch(source, name.split([':', '@']).next()?, entry, dir)
        });
        patches(&self.0, dir).chain(replaced).collect()
    }

    /// The folders of the path dependencies that a package in `dir` needs when it is no member.
    pub fn built_from(&self, dir: &Utf8Path) -> Vec<Utf8PathBuf> {
        let inherited = |key: &str| {
            let mut above = dir.ancestors().filter_map(|it| Some((it, Self::read(it)?)));
            let (root, manifest) = above.find(|(_, it)| it.is_workspace())?;
            let path = ["workspace", "dependencies", key, "path"];
            Some(root.join(lookup(manifest.0.as_item(), &path)?.as_str()?))
        };
        let targets = entries(self.0.get("target")).map(|(_, table)| table);
        (targets.chain([self.0.as_item()]))
            .flat_map(|table| ["dependencies", "build-dependencies"].map(|it| table.get(it)))
            .flat_map(entries)
            .filter_map(|(key, entry)| match entry.get("path") {
                Some(path) => Some(dir.join(path.as_str()?)),
                None => entry.get("workspace").and_then(|_| inherited(key)),
            })
            .map(|path| normalize(&path))
            .collect()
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
    pub fn reanchored(self, dir: &Utf8Path, root: &Utf8Path, copy: &Utf8Path) -> Option<String> {
        let place = |path: &Utf8Path| Some(copy.join(path.strip_prefix(root).ok()?));
        self.moved(&root.join(dir), &copy.join(dir), &place)
    }

    /// Its text once it has gone from the folder `from` to `to`, if that must differ. `place` tells
    /// where a dependency has gone, if it has.
    pub fn moved(
        mut self,
        from: &Utf8Path,
        to: &Utf8Path,
        place: &dyn Fn(&Utf8Path) -> Option<Utf8PathBuf>,
    ) -> Option<String> {
        let mut changed = false;
        visit_paths(self.0.as_table_mut(), &mut |path| {
            let original = normalize(&from.join(path));
            let wanted = normalize(&place(&original).unwrap_or(original));
            let is_right = normalize(&to.join(path)) == wanted;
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

/// Lists the patches with a path in a manifest or a configuration file. Paths start from `base`.
pub(super) fn patches(document: &DocumentMut, base: &Utf8Path) -> impl Iterator<Item = Patch> {
    entries(document.get("patch")).flat_map(move |(source, table)| {
        entries(Some(table)).filter_map(move |(key, entry)| patch(source, key, entry, base))
    })
}

fn patch(source: &str, key: &str, entry: &Item, base: &Utf8Path) -> Option<Patch> {
    let package = entry.get("package").and_then(Item::as_str).unwrap_or(key);
    Some(Patch {
        source: source.to_owned(),
        key: key.to_owned(),
        package: package.to_owned(),
        folder: normalize(&base.join(entry.get("path")?.as_str()?)),
    })
}

pub(super) fn entries(table: Option<&Item>) -> impl Iterator<Item = (&str, &Item)> {
    let table = table.and_then(Item::as_table_like);
    table.into_iter().flat_map(|table| table.iter())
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
