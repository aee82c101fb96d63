//! The records of one kind, and the files that hold them.

use std::collections::BTreeMap;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Id;
use crate::domain::{ItemId, Problem};
use crate::workspace::Changes;

const FORMAT: u32 = 2;
const MOST_BYTES: u64 = 4 << 20;
const LONGEST_NAME: usize = 80;

pub trait Record: Clone + PartialEq + Serialize + DeserializeOwned {
    /// The comment at the top of each file.
    const ABOUT: &str;

    fn item(&self) -> &ItemId;
    fn item_mut(&mut self) -> &mut ItemId;
    fn id(&self) -> Id;
}

#[derive(Clone)]
pub struct Folder<T> {
    dir: Utf8PathBuf,
    records: BTreeMap<ItemId, BTreeMap<Id, T>>,
    /// What each file held when it was read.
    files: BTreeMap<Utf8PathBuf, T>,
}

#[derive(Deserialize)]
struct Header {
    format: u32,
}

impl<T: Record> Folder<T> {
    pub(super) fn read(root: &Utf8Path, dir: Utf8PathBuf) -> Result<Self> {
        let mut folder = Self {
            dir,
            records: BTreeMap::new(),
            files: BTreeMap::new(),
        };
        if !root.join(&folder.dir).exists() {
            return Ok(folder);
        }
        let entries: Vec<_> = root.join(&folder.dir).read_dir_utf8()?.try_collect()?;
        for name in entries.iter().map(|entry| entry.file_name()).sorted() {
            if name.ends_with(".toml") && !name.starts_with('.') {
                let file = folder.dir.join(name);
                let record: T = read_file(root, &file)?;
                folder.insert(record.clone());
                folder.files.insert(file, record);
            }
        }
        Ok(folder)
    }

    /// By item, and then in an order that is the same from run to run.
    pub fn iter(&self) -> impl Iterator<Item = &T> + Clone {
        self.records.values().flat_map(BTreeMap::values)
    }

    pub fn of(&self, item: &ItemId) -> impl Iterator<Item = &T> + use<'_, T> {
        self.records
            .get(item)
            .into_iter()
            .flat_map(BTreeMap::values)
    }

    pub fn get(&self, item: &ItemId, id: &Id) -> Option<&T> {
        self.records.get(item)?.get(id)
    }

    pub fn has_its_first_record(&self) -> bool {
        self.files.is_empty() && self.iter().next().is_some()
    }

    /// It takes the place of a record with the same id.
    pub fn insert(&mut self, record: T) {
        let of_item = self.records.entry(record.item().clone()).or_default();
        of_item.insert(record.id(), record);
    }

    pub fn remove(&mut self, item: &ItemId, id: &Id) -> Option<T> {
        self.records.get_mut(item)?.remove(id)
    }

    /// Takes out the records for which `goes` holds.
    pub fn extract(&mut self, mut goes: impl FnMut(&T) -> bool) -> Vec<T> {
        let mut gone = Vec::new();
        for of_item in self.records.values_mut() {
            gone.extend(
                of_item
                    .extract_if(.., |_, record| goes(record))
                    .map(|(_, record)| record),
            );
        }
        gone
    }

    /// Where a record is written, from the workspace's root.
    pub fn file(&self, record: &T) -> Utf8PathBuf {
        let words = record
            .item()
            .0
            .split(|it: char| !it.is_ascii_alphanumeric() && it != '_');
        let mut name = words.filter(|word| !word.is_empty()).join("-");
        name.truncate(LONGEST_NAME);
        self.dir.join(format!("{name}.{}.toml", record.id()))
    }

    /// Changes each record of `item`, which may change its id.
    pub(super) fn update(&mut self, item: &ItemId, change: impl Fn(&mut T)) {
        for mut record in self.records.remove(item).unwrap_or_default().into_values() {
            change(&mut record);
            self.insert(record);
        }
    }

    pub(super) fn rename(&mut self, old: &ItemId, new: &ItemId) {
        self.update(old, |record| record.item_mut().clone_from(new));
    }

    /// A file whose record is unchanged keeps its name and its comments.
    pub(super) fn changes(&self) -> Result<Changes> {
        let mut changes = Changes::new();
        let mut unwritten: BTreeMap<_, _> =
            self.iter().map(|it| ((it.item(), it.id()), it)).collect();
        for (file, old) in &self.files {
            let key = (old.item(), old.id());
            if self.get(key.0, &key.1) == Some(old) {
                unwritten.remove(&key);
            } else {
                changes.insert(file.clone(), None);
            }
        }
        for record in unwritten.into_values() {
            let body = toml_edit::ser::to_string_pretty(record)?;
            let text = format!("# {}\nformat = {FORMAT}\n{body}", T::ABOUT);
            changes.insert(self.file(record), Some(text));
        }
        Ok(changes)
    }
}

fn read_file<T: Record>(root: &Utf8Path, file: &Utf8Path) -> Result<T, Problem> {
    let damaged = |why: &dyn std::fmt::Display| {
        Problem::new(format!("`{file}` is damaged"))
            .in_file(file)
            .note(why.to_string())
            .help("mend it, restore it from version control, or move it out of the folder; nothing was changed")
    };
    let metadata = fs_err::symlink_metadata(root.join(file)).map_err(|it| damaged(&it))?;
    if !metadata.is_file() || metadata.len() > MOST_BYTES {
        return Err(damaged(&format!(
            "it is no plain file of at most {} MiB",
            MOST_BYTES >> 20
        )));
    }
    let text = fs_err::read_to_string(root.join(file)).map_err(|it| damaged(&it))?;
    let text = text.replace("\r\n", "\n");
    let Header { format } = toml_edit::de::from_str(&text).map_err(|it| damaged(&it))?;
    if format != FORMAT {
        let problem = Problem::new(format!(
            "`{file}` has format {format}, and this release reads {FORMAT}"
        ));
        return Err(problem
            .in_file(file)
            .help("install a newer `cargo diversify`"));
    }
    toml_edit::de::from_str(&text).map_err(|it| damaged(&it))
}
