//! Edits of source text by byte range, and the map from the result back to them. That map is how a
//! compiler's message is traced to generated code.

use std::collections::BTreeMap;
use std::ops::Range;

use camino::{Utf8Path, Utf8PathBuf};

/// A range, and the text to put in its place.
pub type Edit = (Range<usize>, String);

/// Edits of one text, each with a label.
pub struct Edits<L>(Vec<(Edit, L)>);

/// Edits of several files.
pub struct Patch<'a, L>(BTreeMap<&'a Utf8Path, Edits<L>>);

/// Where the edits of one text ended up, in ascending order.
pub struct SourceMap<L>(Vec<Region<L>>);

/// The new text of each edited file, in the form that the lab stages.
pub struct Patched<L> {
    pub changes: BTreeMap<Utf8PathBuf, Option<String>>,
    maps: BTreeMap<Utf8PathBuf, SourceMap<L>>,
}

/// The bytes that one edit wrote.
pub struct Region<L> {
    pub label: L,
    pub bytes: Range<usize>,
    replaced: Range<usize>,
}

/// Applies edits that need no labels.
pub fn splice(text: &str, edits: Vec<Edit>) -> String {
    let edits = edits.into_iter().map(|edit| (edit, ()));
    Edits::from_iter(edits).apply(text).0
}

impl<L> Edits<L> {
    /// Insertions at one offset keep their order, and precede a replacement that starts there.
    /// Where two edits overlap, the later one replaces what the earlier one left.
    pub fn apply(mut self, text: &str) -> (String, SourceMap<L>) {
        (self.0).sort_by_key(|((range, _), _)| (range.start, range.end));
        let (mut result, mut regions) = (String::with_capacity(text.len()), Vec::new());
        let mut copied = 0;
        for ((range, replacement), label) in self.0 {
            let replaced = range.start.max(copied)..range.end.max(copied);
            result += &text[copied..replaced.start];
            copied = replaced.end;
            regions.push(Region {
                label,
                bytes: result.len()..result.len() + replacement.len(),
                replaced,
            });
            result += &replacement;
        }
        (result + &text[copied..], SourceMap(regions))
    }
}

impl<L> FromIterator<(Edit, L)> for Edits<L> {
    fn from_iter<I: IntoIterator<Item = (Edit, L)>>(edits: I) -> Self {
        Self(Vec::from_iter(edits))
    }
}

impl<L> SourceMap<L> {
    /// The edit that wrote the byte at this offset of the result.
    pub fn region_at(&self, offset: usize) -> Option<&Region<L>> {
        let index = self.0.partition_point(|it| it.bytes.end <= offset);
        self.0.get(index).filter(|it| it.bytes.start <= offset)
    }

    /// Where an offset of the old text is now. One inside an edit moves to the end of that edit.
    pub fn moved(&self, offset: usize) -> usize {
        let before = &self.0[..self.0.partition_point(|it| it.replaced.start < offset)];
        let after = |it: &Region<L>| it.bytes.end + offset.saturating_sub(it.replaced.end);
        before.last().map_or(offset, after)
    }
}

impl<'a, L> Patch<'a, L> {
    pub fn new() -> Self {
        Self(BTreeMap::new())
    }

    pub fn add(&mut self, file: &'a Utf8Path, edit: Edit, label: L) {
        let edits = self.0.entry(file).or_insert(Edits(Vec::new()));
        edits.0.push((edit, label));
    }

    pub fn apply<'t>(self, text_of: impl Fn(&Utf8Path) -> &'t str) -> Patched<L> {
        let files = self.0.into_iter().map(|(file, edits)| {
            let (text, map) = edits.apply(text_of(file));
            ((file.to_owned(), Some(text)), (file.to_owned(), map))
        });
        let (changes, maps) = files.unzip();
        Patched { changes, maps }
    }
}

impl<L> Patched<L> {
    pub fn region_at(&self, file: &Utf8Path, offset: usize) -> Option<&Region<L>> {
        self.maps.get(file)?.region_at(offset)
    }

    /// Where a byte that no edit wrote was in the old text.
    pub fn unmoved(&self, file: &Utf8Path, offset: usize) -> usize {
        let regions = self.maps.get(file).map_or(&[][..], |map| &map.0);
        let before = regions.iter().rfind(|it| it.bytes.end <= offset);
        before.map_or(offset, |it| it.replaced.end + offset - it.bytes.end)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn apply(text: &str, edits: &[(Range<usize>, &'static str)]) -> (String, SourceMap<char>) {
        let edits = edits.iter().map(|(at, new)| (at.clone(), new.to_string()));
        Edits::from_iter(edits.zip('a'..)).apply(text)
    }

    #[test]
    fn each_byte_is_traced_to_the_edit_that_wrote_it() {
        let edits = [(2..4, "AAA"), (2..2, "B"), (2..2, "C"), (5..6, "")];
        let (text, map) = apply("0123456", &edits);
        assert_eq!(text, "01BCAAA46");
        let label = |offset| map.region_at(offset).map_or('.', |region| region.label);
        assert_eq!(String::from_iter((0..10).map(label)), "..bcaaa...");
        assert_eq!(
            [0, 2, 3, 4, 6, 7].map(|it| map.moved(it)),
            [0, 2, 7, 7, 8, 9]
        );
    }

    #[test]
    fn overlapping_edits_replace_each_byte_once() {
        let edits = [(1..4, "A"), (2..3, "B"), (3..5, "C")];
        assert_eq!(apply("012345", &edits).0, "0ABC5");
    }
}
