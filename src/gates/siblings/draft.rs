//! The reference's files with siblings in them, and which bytes are whose.

use std::ops::Range;

use super::{Family, Role, Sibling, Signature, attributes};
use crate::items::{Inventory, Item, Owner};
use crate::lab::Diagnostic;
use crate::syntax::{self, Patch, Patched, text};

/// Edits to the reference. Siblings go on the last line of their item or its block, and bring only
/// their own line breaks.
pub struct Draft<'a> {
    inventory: &'a Inventory,
    patch: Patch<'a, (&'a Item, Part)>,
}

/// The edited files, in which each region belongs to an item.
pub type Staged<'a> = Patched<(&'a Item, Part)>;
pub type Region<'a> = syntax::Region<(&'a Item, Part)>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// The function of this number, as a sibling or in the item's place.
    Function(usize),
    /// Attributes and helper traits.
    Scaffold,
}

impl<'a> Draft<'a> {
    pub fn new(inventory: &'a Inventory) -> Self {
        Self {
            inventory,
            patch: Patch::new(),
        }
    }

    /// This may be called once for each item.
    pub fn add_siblings(&mut self, family: &Family<'a>, siblings: &[Sibling]) {
        let item = family.item;
        let context = attributes::context(&item.attributes);
        let mut declarations = String::new();
        let mut pieces = Vec::new();
        for sibling in siblings {
            let name = family.name(sibling.number);
            let function = text::rename_function(&sibling.function, &name);
            if let Some(signature) = Signature::parse(&function, self.inventory.edition) {
                let declaration = signature.declaration(&name);
                declarations += &format!("{context}#[allow(dead_code)] {declaration}; ");
            }
            // A line of its own keeps our attributes out of the compiler's messages.
            let (inline, gap) = match sibling.role {
                Role::Faithful => ("", "\n"),
                Role::OutOfLine | Role::Scaffold => ("#[inline(never)] ", ""),
            };
            let carried = attributes::of_sibling(item, sibling.role);
            let visibility = &item.visibility;
            let start =
                format!(" {inline}{carried}#[doc(hidden)] #[allow(dead_code)] {visibility} ");
            pieces.push((Part::Scaffold, format!("{gap}{start}{gap}")));
            pieces.push((Part::Function(sibling.number), function));
            pieces.push((Part::Scaffold, gap.to_owned()));
        }
        if let Some(helper) = &family.helper {
            let (before, after) = helper.around(&declarations, siblings);
            pieces.insert(0, (Part::Scaffold, format!(" {before}")));
            pieces.push((Part::Scaffold, after));
        }
        let end = match &item.owner {
            Owner::Free | Owner::Inherent(_) => item.range.end,
            Owner::TraitImpl(block) | Owner::TraitDefault(block) => block.range.end,
        };
        for (part, piece) in pieces {
            self.patch.add(&item.file, (end..end, piece), (item, part));
        }
    }

    /// Puts `function` in the item's own place.
    pub fn replace(&mut self, item: &'a Item, part: Part, function: &str) {
        let edit = (item.function_start..item.range.end, function.to_owned());
        self.patch.add(&item.file, edit, (item, part));
    }

    pub fn finish(self) -> Staged<'a> {
        self.patch.apply(|file| self.inventory.text(file))
    }
}

/// The region of the first span that lies in one. A span counts where it ends, because one that
/// covers a whole function starts at its visibility.
pub fn blame<'s, 'a>(staged: &'s Staged<'a>, diagnostic: &Diagnostic) -> Option<&'s Region<'a>> {
    diagnostic.spans.iter().find_map(|span| {
        let last = span.bytes.end.saturating_sub(1).max(span.bytes.start);
        staged.region_at(&span.file, last)
    })
}

/// The lines of a region, counted from 1.
pub fn lines(staged: &Staged, region: &Region) -> Range<usize> {
    let text = staged.changes[&region.label.0.file].as_deref();
    let line = |offset| text::line_number(text.unwrap_or_default(), offset);
    line(region.bytes.start)..line(region.bytes.end) + 1
}
