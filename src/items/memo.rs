//! What is worked out from all the files of a package, kept while the same package is asked about.

use std::sync::{Arc, Mutex, PoisonError};

use camino::Utf8PathBuf;

use crate::items::Inventory;
use crate::syntax::strict::on_deep_stack;
use crate::workspace::Edition;

pub struct Memo<T>(Mutex<Option<Entry<T>>>);

struct Entry<T> {
    files: Vec<(Utf8PathBuf, String)>,
    edition: Edition,
    value: Arc<T>,
}

impl<T: Send> Memo<T> {
    pub const fn new() -> Self {
        Self(Mutex::new(None))
    }

    pub fn get(&self, inventory: &Inventory, work_out: fn(&Inventory) -> T) -> Arc<T> {
        let files = inventory.files.iter();
        let files: Vec<_> = files
            .map(|(path, file)| (path, &file.reference.text))
            .collect();
        let mut last = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        last.take_if(|entry| {
            let known = entry.files.iter().map(|(path, text)| (path, text));
            entry.edition != inventory.edition || known.collect::<Vec<_>>() != files
        });
        let entry = last.get_or_insert_with(|| Entry {
            files: files
                .into_iter()
                .map(|(path, text)| (path.clone(), text.clone()))
                .collect(),
            edition: inventory.edition,
            value: Arc::new(on_deep_stack(|| work_out(inventory))),
        });
        Arc::clone(&entry.value)
    }
}
