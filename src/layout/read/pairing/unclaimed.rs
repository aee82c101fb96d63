//! The functions of one variant's files that no item or record has taken yet.

use std::collections::BTreeSet;

use camino::Utf8Path;

use crate::domain::{Digest, Variant};
use crate::layout::disk::{Disk, Position};

/// Each method that is forwarded to is also listed under this name.
pub const FORWARDED: &str = "";

pub struct Unclaimed<'t> {
    disk: &'t Disk,
    variant: Variant,
    /// The file, the name, the header of the `impl` and the index of each.
    by_name: BTreeSet<(&'t Utf8Path, &'t str, Option<String>, usize)>,
    by_fingerprint: BTreeSet<(&'t Digest, &'t Utf8Path, usize)>,
}

impl<'t> Unclaimed<'t> {
    pub fn new(disk: &'t Disk, variant: Variant) -> Self {
        let mut unclaimed = Self {
            disk,
            variant,
            by_name: BTreeSet::new(),
            by_fingerprint: BTreeSet::new(),
        };
        let files = disk.variant_files.iter();
        for (path, file) in files.filter(|(path, _)| disk.variant_of(path) == variant) {
            for (index, entry) in file.entries.iter().enumerate() {
                unclaimed
                    .by_fingerprint
                    .insert((&entry.fingerprint, path, index));
                for name in unclaimed.names(&entry.name) {
                    unclaimed
                        .by_name
                        .insert((path, name, entry.frame.header_key(), index));
                }
            }
        }
        unclaimed
    }

    pub fn claim(&mut self, (path, index): &Position) {
        if let Some((path, file)) = self.disk.variant_files.get_key_value(path) {
            let entry = &file.entries[*index];
            self.by_fingerprint
                .remove(&(&entry.fingerprint, path, *index));
            for name in self.names(&entry.name) {
                self.by_name
                    .remove(&(path, name, entry.frame.header_key(), *index));
            }
        }
    }

    pub fn all(&self) -> BTreeSet<Position> {
        self.by_fingerprint
            .iter()
            .map(|it| (it.1.to_owned(), it.2))
            .collect()
    }

    /// Those of one file and name, each with its header, starting at the header `from`.
    pub fn named<'s>(
        &'s self,
        file: &'s Utf8Path,
        name: &'s str,
        from: Option<String>,
    ) -> impl Iterator<Item = (&'s Option<String>, Position)> {
        let by_name: &BTreeSet<(&Utf8Path, &str, _, _)> = &self.by_name;
        let later = by_name.range((file, name, from, 0)..);
        later
            .take_while(move |it| (it.0, it.1) == (file, name))
            .map(|it| (&it.2, (it.0.to_owned(), it.3)))
    }

    /// Those with this fingerprint, starting at the file `from`.
    pub fn with_fingerprint<'s>(
        &'s self,
        fingerprint: &'s Digest,
        from: &'s Utf8Path,
    ) -> impl Iterator<Item = Position> {
        let by_fingerprint: &BTreeSet<(&Digest, &Utf8Path, _)> = &self.by_fingerprint;
        let later = by_fingerprint.range((fingerprint, from, 0)..);
        later
            .take_while(move |it| it.0 == fingerprint)
            .map(|it| (it.1.to_owned(), it.2))
    }

    fn names(&self, name: &'t str) -> impl Iterator<Item = &'t str> + use<'t> {
        let is_forwarded = name.starts_with(&self.variant.to_string());
        [name].into_iter().chain(is_forwarded.then_some(FORWARDED))
    }
}
