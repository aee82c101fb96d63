//! Inventories for unit tests.

use camino::Utf8Path;

use super::{Inventory, Item, Reference};
use crate::workspace::{FeatureSelection, Workspace};

impl Inventory {
    /// Of a library with this `src/lib.rs`.
    pub fn of_library(source: &str, edition: u16) -> Self {
        let temp = tempfile::TempDir::new().unwrap();
        let dir = Utf8Path::from_path(temp.path()).unwrap();
        let manifest = format!(
            "[package]\nname = 'demo'\nedition = '{edition}'\n[lib]\npath = 'lib.rs'\n[workspace]\n"
        );
        fs_err::write(dir.join("Cargo.toml"), manifest).unwrap();
        fs_err::write(dir.join("lib.rs"), source).unwrap();
        let workspace = Workspace::load(Some(&dir.join("Cargo.toml"))).unwrap();
        let unchanged = |text: &str, _| Reference {
            text: text.into(),
            inserted_lines: Vec::new(),
        };
        let features = FeatureSelection::default();
        Self::read(&workspace, &workspace.members[0], &features, unchanged).unwrap()
    }

    /// The first item whose function has this name.
    #[track_caller]
    pub fn named(&self, ident: &str) -> &Item {
        let found = self.items.iter().find(|item| item.ident == ident);
        found.unwrap_or_else(|| panic!("no function `{ident}`"))
    }
}
