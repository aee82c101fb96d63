//! The files of the package and of its dependencies. None that git ignores is read.

use std::collections::HashMap;
use std::process::Command;
use std::sync::OnceLock;

use camino::{Utf8Path, Utf8PathBuf};
use cargo_metadata::{Metadata, TargetKind};
use ra_ap_syntax::AstNode;

use super::table::{File, Table};
use super::{Module, excerpts};
use crate::domain::Variant;
use crate::items::{Inventory, addition};
use crate::syntax;
use crate::workspace::{Edition, Files, Package, Workspace, cargo_program, paths};

/// A dependency with more source than this is generated bindings, which explain nothing.
const MOST_BYTES: u64 = 6 << 20;

/// A package that the user's depends on, directly or not. The user's own has the position 0.
pub struct Dependency {
    /// The name of its library.
    pub name: String,
    /// The positions of its own dependencies, by the names that its code calls them.
    pub externs: HashMap<String, usize>,
    dir: Utf8PathBuf,
    library: Option<Utf8PathBuf>,
    edition: Edition,
    table: OnceLock<Table>,
}

pub fn own_table(workspace: &Workspace, package: &Package, inventory: &Inventory) -> Table {
    let (files, mut table) = (workspace.files(), Table::default());
    let read = |file: &Utf8Path| std::fs::read_to_string(workspace.root.join(file)).ok();
    for (path, source) in &inventory.files {
        let (text, module) = (inventory.text(path), Module::of(inventory, path));
        let tree = syntax::parse(text, inventory.edition).ok();
        let Some(tree) = tree.filter(|_| files.is_shareable(path)) else {
            continue;
        };
        let docs = excerpts::included_docs(tree.syntax()).filter(|_| !source.is_foreign);
        let docs = docs.map(|docs| paths::normalize(&path.with_file_name(docs)));
        let docs = docs.filter(|docs| docs.extension() == Some("md") && !docs.starts_with(".."));
        if let Some(docs) = docs.filter(|docs| files.is_shareable(docs)) {
            table.contents(&module).docs += &excerpts::as_docs(&read(&docs).unwrap_or_default());
        }
        table.add(&File {
            module,
            text,
            tree: tree.syntax().clone(),
            is_test: false,
        });
    }
    // The integration tests count as one more crate root.
    for (folder, root) in [("src", 0), ("tests", package.roots.len())] {
        let folder = package.dir.join(folder);
        for (file, path) in modules(files, &folder) {
            let text = (!inventory.files.contains_key(file)).then(|| read(file));
            if let Some(text) = text.flatten()
                && let Ok(tree) = syntax::parse(&text, inventory.edition)
            {
                table.add(&File {
                    module: Module::new(0, root, path),
                    text: &text,
                    tree: tree.syntax().clone(),
                    is_test: true,
                });
            }
        }
    }
    table
}

/// Without a lock file that cargo can use as it is, only the workspace's members are found.
pub fn dependencies(workspace: &Workspace, own: &Package) -> Vec<Dependency> {
    let resolved = resolved(workspace);
    let metadata = resolved.as_ref().unwrap_or(&workspace.metadata);
    let mut packages: Vec<_> = metadata.packages.iter().collect();
    packages.sort_by_key(|package| package.id != own.id);
    let positions: HashMap<_, _> = packages.iter().map(|it| &it.id).zip(0..).collect();
    let nodes = metadata.resolve.iter().flat_map(|resolve| &resolve.nodes);
    let nodes: HashMap<_, _> = nodes.map(|node| (&node.id, node)).collect();
    let dependency = |package: &&cargo_metadata::Package| {
        let by_path = |declared: &cargo_metadata::Dependency| {
            let manifest = declared.path.as_ref()?.join("Cargo.toml");
            let position = (packages.iter()).position(|it| it.manifest_path == manifest)?;
            let name = declared.rename.as_ref().unwrap_or(&declared.name);
            Some((name.replace('-', "_"), position))
        };
        let mut externs: HashMap<_, _> = package.dependencies.iter().filter_map(by_path).collect();
        let linked = nodes.get(&package.id).into_iter().flat_map(|it| &it.deps);
        externs.extend(linked.filter_map(|it| Some((it.name.clone(), *positions.get(&it.pkg)?))));
        let mut targets = package.targets.iter();
        let library = targets.find(|it| it.is_lib() || it.is_kind(TargetKind::RLib));
        // The rules of its own folder do not show that git ignores the folder as a whole.
        let manifest = paths::relative(&workspace.root, &package.manifest_path);
        let is_shareable = package.source.is_some() || workspace.files().is_shareable(&manifest);
        Dependency {
            name: library.map(|it| it.name.clone()).unwrap_or_default(),
            externs,
            dir: package.manifest_path.with_file_name(""),
            library: library
                .filter(|_| is_shareable)
                .map(|it| it.src_path.clone()),
            edition: (package.edition.as_str().parse()).unwrap_or(Edition::CURRENT),
            table: OnceLock::new(),
        }
    };
    packages.iter().map(dependency).collect()
}

impl Dependency {
    pub fn table(&self, position: usize) -> &Table {
        self.table
            .get_or_init(|| self.read(position).unwrap_or_default())
    }

    fn read(&self, position: usize) -> Option<Table> {
        let library = self.library.as_ref()?.strip_prefix(&self.dir).ok()?;
        let files = Files::read(&self.dir, &self.dir.join("target"));
        let sources: Vec<_> = modules(&files, library.parent()?).collect();
        let size = |file| self.dir.join(file).metadata().map_or(0, |it| it.len());
        if sources.iter().map(|(file, _)| size(file)).sum::<u64>() > MOST_BYTES {
            return None;
        }
        let mut table = Table::default();
        for (file, path) in sources {
            let text = std::fs::read_to_string(self.dir.join(file)).unwrap_or_default();
            let text = addition::strip(&text).text;
            if let Ok(tree) = syntax::parse(&text, self.edition) {
                let path = if file == library { Vec::new() } else { path };
                table.add(&File {
                    module: Module::new(position, 0, path),
                    text: &text,
                    tree: tree.syntax().clone(),
                    is_test: false,
                });
            }
        }
        Some(table)
    }
}

/// The Rust files below `folder`, each with the module that its place suggests. Real crates declare
/// many modules inside macros, where no walk of their declarations finds them.
fn modules<'a>(
    files: &'a Files,
    folder: &'a Utf8Path,
) -> impl Iterator<Item = (&'a Utf8Path, Vec<String>)> {
    let sources = files
        .below(folder)
        .filter(|it| it.extension() == Some("rs"));
    sources.filter_map(move |file| {
        let stem = file.strip_prefix(folder).ok()?.with_extension("");
        let mut path: Vec<_> = stem.iter().map(str::to_owned).collect();
        path.pop_if(|last| last == "mod");
        let is_variant = path.iter().any(|name| name.parse::<Variant>().is_ok());
        (!is_variant && files.is_shareable(file)).then_some((file, path))
    })
}

/// It downloads nothing, and leaves `Cargo.lock` alone.
fn resolved(workspace: &Workspace) -> Option<Metadata> {
    let platform = workspace.target.as_deref().unwrap_or("host-tuple");
    [&["--all-features"][..], &[]]
        .into_iter()
        .find_map(|flags| {
            let mut cargo = Command::new(cargo_program());
            cargo.current_dir(&workspace.root);
            cargo.args(["metadata", "--format-version=1", "--frozen"]);
            cargo.args(["--filter-platform", platform]).args(flags);
            serde_json::from_slice(&cargo.output().ok()?.stdout).ok()
        })
}
