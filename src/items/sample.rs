//! Inventories for unit tests.

use camino::Utf8Path;

use super::{Inventory, Item};
use crate::workspace::{FeatureSelection, Workspace};

/// The workspace, whose files are gone, and the inventory of a library with this `src/lib.rs`.
pub fn library(source: &str) -> (Workspace, Inventory) {
    read(source, 2024)
}

impl Inventory {
    /// Of a library with this `src/lib.rs`.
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
    let temp = tempfile::tempdir().unwrap();
    let root = Utf8Path::from_path(temp.path()).unwrap();
    let manifest = format!("[package]\nname = 'demo'\nedition = '{edition}'\n[workspace]\n");
    fs_err::create_dir(root.join("src")).unwrap();
    fs_err::write(root.join("Cargo.toml"), manifest).unwrap();
    fs_err::write(root.join("src/lib.rs"), source).unwrap();
    let workspace = Workspace::load(Some(&root.join("Cargo.toml")), Default::default()).unwrap();
    let (package, features) = (&workspace.members[0], FeatureSelection::default());
    let inventory = Inventory::read(&workspace, package, &features);
    (workspace, inventory.unwrap())
}
