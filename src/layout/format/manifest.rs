//! Our entries in a manifest's `[features]`. Edits go by span, so every other byte stays.

use std::collections::BTreeMap;
use std::ops::Range;

use toml_edit::{Document, Item, TomlError, Value};

use crate::domain::{REFERENCE_FEATURE, Variant};
use crate::syntax::text;

/// The comment above a `[features]` header that the manifest did not have.
const ADDED: &str = "# Added by `cargo diversify`.";
/// The comment after a feature that outlived its variant, which a later run may use again.
const KEPT: &str = " # kept by `cargo diversify`";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Feature {
    pub enables: Vec<String>,
    pub kept: bool,
}

/// `variant_a` to `variant_h`, then `reference`.
pub fn our_names() -> impl Iterator<Item = String> {
    let variants = Variant::all().map(String::from);
    variants.chain([REFERENCE_FEATURE.to_owned()])
}

/// The features that have one of our names, whoever wrote them.
pub fn features(manifest: &str) -> Result<BTreeMap<String, Feature>, TomlError> {
    let entries = FeatureTable::parse(manifest)?.entries.into_iter();
    let named = entries.filter(|entry| rank(&entry.name).is_some());
    Ok(named.map(|entry| (entry.name, entry.feature)).collect())
}

/// The line of a feature, or else of the table.
pub fn line(manifest: &str, name: &str) -> usize {
    let offset = FeatureTable::parse(manifest).ok().and_then(|table| {
        let entry = table.entries.iter().find(|entry| entry.name == name);
        Some(entry.or(table.entries.first())?.range.start)
    });
    text::line_number(manifest, offset.unwrap_or(0))
}

/// Adds, changes or removes one feature. Removing it undoes adding it, byte for byte.
pub fn set(manifest: &str, name: &str, feature: Option<&Feature>) -> Result<String, TomlError> {
    let table = FeatureTable::parse(manifest)?;
    let entry = table.entries.iter().find(|entry| entry.name == name);
    let edited = match (entry, feature) {
        (None, None) => manifest.to_owned(),
        (None, Some(feature)) => set(&table.add(name), name, Some(feature))?,
        (Some(entry), None) => table.remove(entry),
        (Some(entry), Some(feature)) => table.change(entry, feature),
    };
    // A spelling that the edit did not foresee must not cost the user their manifest.
    Document::parse(&edited)?;
    Ok(edited)
}

struct FeatureTable<'m> {
    manifest: &'m str,
    style: TableStyle,
    entries: Vec<Declared>,
}

enum TableStyle {
    Absent,
    Header(Range<usize>),
    Dotted,
    /// It holds the offset of its opening brace.
    Inline(usize),
}

struct Declared {
    name: String,
    feature: Feature,
    range: Range<usize>,
    value: Range<usize>,
}

impl<'m> FeatureTable<'m> {
    fn parse(manifest: &'m str) -> Result<Self, TomlError> {
        let document = Document::parse(manifest)?;
        let features = document.get("features");
        let span = features.and_then(Item::span).unwrap_or_default();
        let style = match features {
            Some(Item::Table(table)) if table.is_dotted() => TableStyle::Dotted,
            Some(Item::Table(_)) => {
                let length = manifest[span.start..].find(']').map_or(0, |end| end + 1);
                TableStyle::Header(span.start..span.start + length)
            }
            Some(Item::Value(Value::InlineTable(_))) => TableStyle::Inline(span.start),
            _ => TableStyle::Absent,
        };
        let table = features.and_then(Item::as_table_like);
        let entries = table.iter().flat_map(|table| {
            table.iter().filter_map(|(name, item)| {
                let (key, value) = (table.key(name)?.span()?, item.span()?);
                let enables = item.as_array()?.iter().filter_map(Value::as_str);
                Some(Declared {
                    name: name.to_owned(),
                    feature: Feature {
                        enables: enables.map(str::to_owned).collect(),
                        kept: manifest[value.end..].starts_with(KEPT),
                    },
                    range: key.start..value.end,
                    value,
                })
            })
        });
        Ok(Self {
            manifest,
            style,
            entries: entries.collect(),
        })
    }

    fn add(&self, name: &str) -> String {
        let entry = format!("{name} = []");
        // It goes after the user's own features, and in order among ours.
        let mut before = self.entries.iter().filter(|it| rank(&it.name) < rank(name));
        let previous = before.next_back().map(|entry| entry.range.end);
        match &self.style {
            TableStyle::Absent => {
                let last = self.manifest.len().saturating_sub(1);
                let last = self.manifest.floor_char_boundary(last);
                self.insert_line(last, &format!("\n{ADDED}\n[features]\n{entry}"))
            }
            TableStyle::Header(header) => self.insert_line(previous.unwrap_or(header.end), &entry),
            TableStyle::Dotted => {
                let last = self.entries.last().map_or(0, |entry| entry.range.end);
                self.insert_line(previous.unwrap_or(last), &format!("features.{entry}"))
            }
            TableStyle::Inline(open) => {
                let comma = if self.entries.is_empty() { "" } else { "," };
                self.replace(open + 1..open + 1, &format!(" {entry}{comma}"))
            }
        }
    }

    fn change(&self, entry: &Declared, feature: &Feature) -> String {
        let mut value = if entry.feature.enables == feature.enables {
            self.manifest[entry.value.clone()].to_owned()
        } else {
            Value::from_iter(&feature.enables).to_string()
        };
        if feature.kept && !matches!(self.style, TableStyle::Inline(_)) {
            value += KEPT;
        }
        self.replace(entry.value.start..entry.end(), &value)
    }

    fn remove(&self, entry: &Declared) -> String {
        let manifest = self.manifest;
        if let TableStyle::Inline(_) = self.style {
            return without_inline_entry(manifest, &entry.range);
        }
        let start = text::line_start(manifest, entry.range.start);
        let end = text::next_line(manifest, entry.end()).unwrap_or(manifest.len());
        let comment = manifest[entry.end()..end].trim_start_matches([' ', '\t']);
        let manifest = if comment.starts_with('#') {
            self.replace(start..end, comment)
        } else {
            without_lines(manifest, start..end)
        };
        let others = self.entries.iter().filter(|other| other.name != entry.name);
        match &self.style {
            TableStyle::Header(header)
                if others.clone().all(|other| rank(&other.name).is_none()) =>
            {
                without_added_header(&manifest, header, others.count() == 0)
            }
            _ => manifest,
        }
    }

    /// Inserts after the line that holds `offset`. A file without a final newline stays so.
    fn insert_line(&self, offset: usize, line: &str) -> String {
        let (at, line) = match text::next_line(self.manifest, offset) {
            Some(next) => (next, format!("{line}\n")),
            None => (self.manifest.len(), format!("\n{line}")),
        };
        let newline = text::newline(self.manifest);
        self.replace(at..at, &text::with_newline(&line, newline))
    }

    fn replace(&self, range: Range<usize>, with: &str) -> String {
        text::splice(self.manifest, vec![(range, with.to_owned())])
    }
}

impl Declared {
    fn end(&self) -> usize {
        self.range.end + if self.feature.kept { KEPT.len() } else { 0 }
    }
}

/// The entry goes with one of the commas beside it, or with the line that it has to itself.
fn without_inline_entry(manifest: &str, entry: &Range<usize>) -> String {
    let (before, after) = (&manifest[..entry.start], &manifest[entry.end..]);
    let after_comma = after.trim_start().strip_prefix(',');
    let rest = after_comma.unwrap_or(after);
    if let Some((line, below)) = rest.split_once('\n')
        && line.trim().is_empty()
        && text::starts_line(manifest, entry.start)
    {
        let above = &manifest[..text::line_start(manifest, entry.start)];
        return format!("{above}{below}");
    }
    let before_comma = before.trim_end_matches([' ', '\t']).strip_suffix(',');
    let before = before_comma
        .filter(|_| after_comma.is_none())
        .or(before.strip_suffix(' '))
        .unwrap_or(before);
    format!("{before}{rest}")
}

/// A header that we added goes with our last feature, unless the user has features under it now.
fn without_added_header(manifest: &str, header: &Range<usize>, is_empty: bool) -> String {
    let above = |offset: usize| text::line_start(manifest, offset.saturating_sub(1));
    let header_line = text::line_start(manifest, header.start);
    let marker = above(header_line);
    if manifest.get(marker..header_line).map(str::trim) != Some(ADDED) {
        return manifest.to_owned();
    }
    if !is_empty {
        return without_lines(manifest, marker..header_line);
    }
    let blank =
        Some(above(marker)).filter(|blank| manifest.get(*blank..marker).map(str::trim) == Some(""));
    let end = text::next_line(manifest, header.end).unwrap_or(manifest.len());
    without_lines(manifest, blank.unwrap_or(marker)..end)
}

fn without_lines(manifest: &str, lines: Range<usize>) -> String {
    let (before, after) = (&manifest[..lines.start], &manifest[lines.end..]);
    if manifest[lines].ends_with('\n') {
        return format!("{before}{after}");
    }
    let before = before.strip_suffix('\n').unwrap_or(before);
    before.strip_suffix('\r').unwrap_or(before).to_owned()
}

fn rank(name: &str) -> Option<usize> {
    our_names().position(|ours| ours == name)
}
