//! Inventories for unit tests.

use camino::Utf8Path;
use tempfile::TempDir;

use super::{Inventory, Item};
use crate::workspace::{FeatureSelection, Workspace};

/// The workspace, whose files are gone, and the inventory of a library with this `src/lib.rs`.
pub fn library(source: &str) -> (Workspace, Inventory) {
    read(source, 2024)
}

impl Inventory {
    /// The inventory of a library with this `src/lib.rs`.
    pub fn of_library(source: &str, edition: u16) -> Self {
        read(source, edition).1
    }

    /// The first item whose function has this name.
    #[track_caller]
    pub fn named(&self, ident: &str) -> &Item {
        let found = self.items.iter().find(|item| item.ident == ident);
        found.unwrap_or_else(|| panic!("no function `{ident}`"))
    }
}

fn read(source: &str, edition: u16) -> (Workspace, Inventory) {
    let (_, workspace, inventory) = package(&[("src/lib.rs", source)], edition);
    (workspace, inventory)
}

/// A package with these files, which last as long as the folder.
pub fn package(files: &[(&str, &str)], edition: u16) -> (TempDir, Workspace, Inventory) {
    let temp = tempfile::tempdir().unwrap();
    let root = Utf8Path::from_path(temp.path()).unwrap();
    let manifest = format!("[package]\nname = 'demo'\nedition = '{edition}'\n[workspace]\n");
    for (file, text) in files.iter().chain(&[("Cargo.toml", &*manifest)]) {
        fs_err::create_dir_all(root.join(file).parent().unwrap()).unwrap();
        fs_err::write(root.join(file), text).unwrap();
    }
    let workspace = Workspace::load(Some(&root.join("Cargo.toml")), Default::default()).unwrap();
    let inventory = Inventory::read(
        &workspace,
        &workspace.members[0],
        &FeatureSelection::default(),
    );
    (temp, workspace, inventory.unwrap())
}
