//! The names that depend on an item's neighbours in its file.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use crate::domain::{Digest, ItemId};
use crate::items::{Inventory, Item, ItemPath};
use crate::syntax::{self, text};

#[derive(Debug, Default)]
pub struct Naming {
    helpers: HashMap<ItemId, String>,
    extensions: HashMap<ItemId, String>,
}

impl Naming {
    pub fn of(inventory: &Inventory) -> Self {
        let mut naming = Self::default();
        for (file, source) in &inventory.files {
            naming.name_helpers(inventory.items_in(file), &source.reference.text);
            naming.name_files(inventory.items_in(file));
        }
        naming
    }

    /// The name of the macro, or of the inherent method, that holds the body of a trait's method.
    pub fn helper(&self, item: &Item) -> &str {
        &self.helpers[&item.id]
    }

    /// The variant file of `mod inner { … }` in `log.rs` is `log.inner.rs`, a name that no module's
    /// file has.
    pub fn extension(&self, item: &Item) -> &str {
        self.extensions.get(&item.id).map_or("rs", String::as_str)
    }

    /// Gives `term_add` to `<Term as Add>::add`, with a suffix if the file has another use for it.
    fn name_helpers(&mut self, items: &[Item], source: &str) {
        let methods = items.iter().filter(|item| item.owner.block().is_some());
        let uses = methods.clone().counts_by(plain_name);
        let words: HashSet<_> = text::tokens(source).iter().map(|it| it.text).collect();
        for item in methods {
            let mut name = plain_name(item);
            if uses[&name] > 1 || words.contains(name.as_str()) {
                name = format!("{name}_{}", &Digest::of([&item.id.0]).as_str()[..6]);
            }
            self.helpers.insert(item.id.clone(), name);
        }
    }

    fn name_files(&mut self, items: &[Item]) {
        // Modules under different `cfg`s can share a name.
        let mut ends: HashMap<String, Vec<usize>> = HashMap::new();
        for item in items {
            let Some(own) = item.inline_modules.last() else {
                continue;
            };
            let modules = item.inline_modules.iter();
            let path = modules.map(|it| syntax::unraw(&it.name)).join(".");
            let ends = ends.entry(path.clone()).or_default();
            if ends.last() != Some(&own.end) {
                ends.push(own.end);
            }
            let extension = match ends.len() {
                1 => format!("{path}.rs"),
                number => format!("{path}.{number}.rs"),
            };
            self.extensions.insert(item.id.clone(), extension);
        }
    }
}

fn plain_name(item: &Item) -> String {
    let path = ItemPath::of(&item.id);
    let mut name = String::new();
    for letter in path.types.first().map_or("of", |own| own).chars() {
        if letter.is_uppercase() && name.ends_with(|last: char| last != '_') {
            name.push('_');
        }
        name.extend(letter.to_lowercase());
    }
    let method = syntax::unraw(&item.ident).trim_start_matches('_');
    format!("{}_{method}", name.trim_matches('_'))
}
