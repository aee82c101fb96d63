//! The reference's files with twins in them, and which bytes are whose.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::LazyLock;

use camino::Utf8Path;
use regex::Regex;

use super::{Family, Role, Signature, Twin, attributes};
use crate::items::{Inventory, Item, Owner};
use crate::lab::Diagnostic;
use crate::workspace::Changes;

/// Edits to the reference. Twins go on the last line of their item or its block, and bring only
/// their own line breaks.
pub struct Draft<'a> {
    inventory: &'a Inventory,
    edits: BTreeMap<&'a Utf8Path, Vec<Edit<'a>>>,
}

pub struct Staged<'a> {
    pub changes: Changes,
    regions: Vec<Region<'a>>,
}

/// Bytes that we wrote into the item's file.
pub struct Region<'a> {
    pub item: &'a Item,
    pub part: Part,
    pub bytes: Range<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// The function of this number, as a twin or in the item's place.
    Function(usize),
    /// Attributes and helper traits.
    Scaffold,
}

struct Edit<'a> {
    item: &'a Item,
    replaces: Range<usize>,
    pieces: Vec<(Part, String)>,
}

impl<'a> Draft<'a> {
    pub fn new(inventory: &'a Inventory) -> Self {
        Self {
            inventory,
            edits: BTreeMap::new(),
        }
    }

    /// Once per item.
    pub fn add_twins(&mut self, family: &Family<'a>, twins: &[Twin]) {
        static ASSOCIATED: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\bSelf\s*::\s*[A-Z]").expect("the pattern is valid"));
        let item = family.item;
        let context = attributes::context(&item.attributes);
        let mut declarations = String::new();
        let mut pieces = Vec::new();
        for twin in twins {
            let name = family.name(twin.number);
            let mut function = twin.function.clone();
            if let Some(signature) = Signature::parse(&function, self.inventory.edition) {
                function.replace_range(signature.name().unwrap_or_default(), &name);
                let declaration = signature.declaration(&name);
                declarations += &format!("{context}#[allow(dead_code)] {declaration}; ");
            }
            let inline = match twin.role {
                Role::Faithful => "",
                Role::OutOfLine | Role::Scaffold => "#[inline(never)] ",
            };
            let carried = attributes::of_twin(item, twin.role);
            let visibility = &item.visibility;
            let start =
                format!(" {inline}{carried}#[doc(hidden)] #[allow(dead_code)] {visibility} ");
            // A line of its own keeps our attributes out of the compiler's messages.
            let gap = if twin.role == Role::Faithful {
                "\n"
            } else {
                ""
            };
            pieces.push((Part::Scaffold, format!("{gap}{start}{gap}")));
            pieces.push((Part::Function(twin.number), function));
            pieces.push((Part::Scaffold, gap.to_owned()));
        }
        if let Some(helper) = &family.helper {
            let names_associated_items = twins.iter().any(|it| ASSOCIATED.is_match(&it.function));
            let (before, after) = helper.around(&declarations, names_associated_items);
            pieces.insert(0, (Part::Scaffold, format!(" {before}")));
            pieces.push((Part::Scaffold, after));
        }
        let end = match &item.owner {
            Owner::Free | Owner::Inherent(_) => item.range.end,
            Owner::TraitImpl(block) | Owner::TraitDefault(block) => block.range.end,
        };
        self.edit(item, end..end, pieces);
    }

    /// Puts `function` in the item's own place.
    pub fn replace(&mut self, item: &'a Item, part: Part, function: &str) {
        let pieces = vec![(part, function.to_owned())];
        self.edit(item, item.function_start..item.range.end, pieces);
    }

    pub fn finish(self) -> Staged<'a> {
        let mut changes = Changes::new();
        let mut regions = Vec::new();
        for (file, mut edits) in self.edits {
            edits.sort_by_key(|edit| (edit.replaces.start, edit.replaces.end));
            let reference = &self.inventory.files[file].reference.text;
            let mut text = String::new();
            let mut copied = 0;
            for edit in edits {
                text += &reference[copied..edit.replaces.start];
                copied = edit.replaces.end;
                for (part, piece) in edit.pieces {
                    let bytes = text.len()..text.len() + piece.len();
                    let item = edit.item;
                    regions.push(Region { item, part, bytes });
                    text += &piece;
                }
            }
            changes.insert(file.to_owned(), Some(text + &reference[copied..]));
        }
        Staged { changes, regions }
    }

    fn edit(&mut self, item: &'a Item, replaces: Range<usize>, pieces: Vec<(Part, String)>) {
        self.edits.entry(&item.file).or_default().push(Edit {
            item,
            replaces,
            pieces,
        });
    }
}

impl<'a> Staged<'a> {
    /// The region of the first span that lies in one. A span counts where it ends, because one
    /// that covers a whole function starts at its visibility.
    pub fn blame(&self, diagnostic: &Diagnostic) -> Option<&Region<'a>> {
        diagnostic.spans.iter().find_map(|span| {
            let last = span.bytes.end.saturating_sub(1).max(span.bytes.start);
            let mut regions = self.regions.iter();
            regions.find(|region| region.bytes.contains(&last) && region.item.file == span.file)
        })
    }

    /// The lines of a region, counted from 1.
    pub fn lines(&self, region: &Region) -> Range<usize> {
        let text = self.changes[&region.item.file].as_deref();
        let line = |offset| text.unwrap_or_default()[..offset].matches('\n').count() + 1;
        line(region.bytes.start)..line(region.bytes.end) + 1
    }
}
