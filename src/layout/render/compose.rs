//! Puts a variant file together: new code as rustfmt spells it, and all else as it is on disk.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use camino::Utf8Path;
use itertools::Itertools;

use super::part::{self, Planned};
use crate::layout::InstalledPackage;
use crate::layout::format::comment::{self, HEADER};
use crate::layout::format::guard::Guard;
use crate::layout::format::variant_file::{Chunk, VariantFile};
use crate::syntax::text;
use crate::workspace::Edition;

pub struct Composed {
    pub text: String,
    /// The index of each part among the functions of the file.
    pub indices: Vec<usize>,
}

/// `parts` are the bodies of `home`, and `guards` has one for each.
pub fn compose(
    installed: &InstalledPackage,
    home: &Utf8Path,
    parts: &[Planned],
    guards: &[Guard],
) -> Result<Composed> {
    let absent = VariantFile::default();
    let old = installed.disk.variant_files.get(home).unwrap_or(&absent);
    let strangers = strangers(installed, home, old);
    if old.entries.len() == parts.len() + strangers.len()
        && holds_all(installed, old, parts, guards)
    {
        let indices = parts.iter().filter_map(|part| Some(part.old?.1)).collect();
        return Ok(Composed {
            text: old.text.clone(),
            indices,
        });
    }

    let fresh = formatted(installed, parts, guards)?;
    let first = parts[0].site.item;
    let mut writer = Writer::new(old, installed.source(&first.file));
    writer.head();
    for chunk in fresh.imports.iter().chain(&fresh.guard_modules) {
        writer.paragraph(&fresh.whole(chunk));
    }
    let module = first.inline_modules.last().map(|it| it.end);
    let items = installed.inventory.items_in(&first.file).iter();
    let mut parts_left = parts.iter().zip(&fresh.guards).peekable();
    let mut fresh_indices = 0..;
    for item in items.filter(|item| item.inline_modules.last().map(|it| it.end) == module) {
        let heading = comment::heading(&item.id);
        writer.paragraph(&heading);
        if let Some((part, (guard, _))) =
            parts_left.next_if(|(part, _)| part.site.item.id == item.id)
        {
            let code = match part.old.filter(|_| part.is_intact()) {
                Some(old) => old,
                None => (&fresh, fresh_indices.next().unwrap_or_default()),
            };
            writer.lines(&body(part, code, installed.inventory.edition));
            writer.lines(fresh.code(guard));
        }
        writer.loose_comments(Some(heading));
    }
    writer.tail(&strangers);
    Ok(Composed {
        text: writer.text,
        indices: (0..parts.len()).collect(),
    })
}

/// What is left of a variant file that has no body any more: the comments that belong to none.
pub fn without_bodies(installed: &InstalledPackage, home: &Utf8Path) -> Option<String> {
    let old = installed.disk.variant_files.get(home)?;
    old.first_loose_comment()?;
    if text::tokens(&old.text).is_empty() {
        return Some(old.text.clone());
    }
    let mut writer = Writer::new(old, "");
    writer.head();
    writer.tail(&strangers(installed, home, old));
    Some(writer.text)
}

/// The functions that are the user's own, and replace nothing.
fn strangers(installed: &InstalledPackage, home: &Utf8Path, file: &VariantFile) -> Vec<usize> {
    let is_ours = |index: &usize| installed.accounted.contains(&(home.to_owned(), *index));
    (0..file.entries.len())
        .filter(|index| !is_ours(index))
        .collect()
}

/// The function at `index` of `file`, with the comments of `part`. A method has an `impl` of its own,
/// so that adding one changes no line of another.
fn body(part: &Planned, (file, index): (&VariantFile, usize), edition: Edition) -> String {
    let entry = &file.entries[index];
    let recoded = |old: Option<&Chunk>, code: &str| match part.old.zip(old) {
        Some(((old_file, _), chunk)) => old_file.recoded(chunk, code),
        None => code.to_owned(),
    };
    let [opening, closing] = part
        .old
        .map_or([None; 2], |(old, index)| old.ends_of(index));
    let block = entry.block.map(|it| &file.blocks[it]);
    let opening = block.map(|it| recoded(opening, file.code(&it.opening)));
    let closing = block.map(|_| recoded(closing, "}"));
    let function = match part.old_entry() {
        Some(old) => recoded(Some(&old.chunk), file.code(&entry.chunk)),
        None => file.whole(&entry.chunk),
    };

    let pieces = opening.iter().chain([&function]).chain(&closing);
    let present = pieces
        .flat_map(|it| text::comments(it))
        .map(|it| it.text)
        .collect_vec();
    let margin = text::indentation(&function, 0);
    let missing = comment::missing(part.comments.clone(), &present).into_iter();
    let above = missing
        .map(|it| format!("{margin}{}", comment::above_function(it)))
        .collect_vec();
    let lines = opening
        .into_iter()
        .chain(above)
        .chain([function])
        .chain(closing);
    lines.chain(part.export(edition)).join("\n")
}

struct Writer<'f> {
    old: &'f VariantFile,
    /// The comments of `old` that belong to no function and are not written yet, by their heading.
    loose: BTreeMap<Option<String>, Vec<&'f str>>,
    newline: &'static str,
    text: String,
}

impl<'f> Writer<'f> {
    /// A new file takes its line endings from `source`.
    fn new(old: &'f VariantFile, source: &str) -> Self {
        let mut loose: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (heading, range) in &old.loose {
            loose
                .entry(heading.clone())
                .or_default()
                .push(&old.text[range.clone()]);
        }
        Self {
            old,
            loose,
            newline: text::newline(if old.text.is_empty() {
                source
            } else {
                &old.text
            }),
            text: old.text[..text::bom_length(&old.text)].to_owned(),
        }
    }

    /// Writes the header, the inner attributes and the comments above the first heading.
    fn head(&mut self) {
        let old = self.old;
        self.lines(if old.text.is_empty() {
            HEADER
        } else {
            &old.text[old.header.clone()]
        });
        for (chunk, block) in &old.foreign {
            if block.is_none() && is_inner_attribute(old, chunk) {
                self.paragraph(&old.whole(chunk));
            }
        }
        self.loose_comments(None);
    }

    fn loose_comments(&mut self, heading: Option<String>) {
        let comments = self.loose.remove(&heading).into_iter().flatten();
        self.paragraph(&comments.map(comment::standing_alone).join("\n"));
    }

    /// What the user added stays until they move it, although it is a defect.
    fn tail(&mut self, strangers: &[usize]) {
        let old = self.old;
        let foreign = old
            .foreign
            .iter()
            .map(|(chunk, block)| (chunk, *block, [None; 2]));
        let foreign =
            foreign.filter(|(chunk, block, _)| block.is_some() || !is_inner_attribute(old, chunk));
        let strangers = strangers.iter().map(|it| {
            (
                &old.entries[*it].chunk,
                old.entries[*it].block,
                old.ends_of(*it),
            )
        });
        for (chunk, block, [opening, closing]) in foreign.chain(strangers) {
            let block = block.map(|it| &old.blocks[it]);
            let opening = block
                .map(|it| opening.map_or(old.code(&it.opening).to_owned(), |it| old.whole(it)));
            let closing = block.map(|_| closing.map_or("}".to_owned(), |it| old.whole(it)));
            self.paragraph(
                &[opening, Some(old.whole(chunk)), closing]
                    .into_iter()
                    .flatten()
                    .join("\n"),
            );
        }
        while let Some(heading) = self.loose.keys().next().cloned() {
            self.loose_comments(heading);
        }
    }

    fn paragraph(&mut self, text: &str) {
        if !text.trim().is_empty() && self.text.ends_with('\n') {
            self.text += self.newline;
        }
        self.lines(text);
    }

    fn lines(&mut self, text: &str) {
        if !text.trim().is_empty() {
            self.text += &text::with_newline(&format!("{}\n", text.trim_end()), self.newline);
        }
    }
}

/// Whether `file` has each part as it should be, and just the imports and guards that they need.
fn holds_all(
    installed: &InstalledPackage,
    file: &VariantFile,
    parts: &[Planned],
    guards: &[Guard],
) -> bool {
    let edition = installed.inventory.edition;
    let mut needed = part::needed_imports(parts, edition).into_iter();
    let exported = file.imported.iter().filter(|it| it.starts_with("pub"));
    let exports = parts.iter().filter_map(|part| part.export(edition));
    let found: BTreeSet<_> = file.guards.iter().map(|(_, it)| it.as_ref()).collect();
    needed.all(|it| file.imported.contains(&text::canonical(&it)))
        && exported.count() <= exports.count()
        && found == guards.iter().map(Some).collect()
        && installed.has_guard_module(file, parts[0].site)
        && parts.iter().all(|it| it.is_intact() && it.has_comments())
}

fn is_inner_attribute(file: &VariantFile, chunk: &Chunk) -> bool {
    file.code(chunk).starts_with("#!")
}

/// The imports, the guards and the parts that are not intact, as a file of their own.
fn formatted(
    installed: &InstalledPackage,
    parts: &[Planned],
    guards: &[Guard],
) -> Result<VariantFile> {
    let changed = parts.iter().filter(|part| !part.is_intact());
    let drafts = changed.map(Planned::draft).collect_vec();
    let count = drafts.len();
    let draft = (part::imports(installed, parts)?.into_iter())
        .chain([installed.guard_module(parts[0].site)])
        .chain(drafts)
        .chain(guards.iter().map(Guard::code))
        .join("\n\n")
        + "\n";
    let is_whole = |file: &VariantFile| {
        (file.entries.len(), file.guards.len()) == (count, guards.len()) && file.foreign.is_empty()
    };
    let parse = |text| {
        VariantFile::parse(text, installed.inventory.edition)
            .ok()
            .filter(is_whole)
    };
    let formatted = installed.rustfmt.format(&draft).and_then(parse);
    let home = &parts[0].site.home;
    formatted
        .or_else(|| parse(draft))
        .with_context(|| format!("the bodies for {home} do not parse where they are to go"))
}
