//! Puts a variant file together: new code as rustfmt spells it, and all else as it is on disk.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use camino::Utf8Path;

use super::part::{self, Part};
use crate::layout::InstalledPackage;
use crate::layout::format::variant_file::{Chunk, Entry, HEADER, VariantFile};
use crate::syntax::text;
use crate::workspace::Edition;

pub struct Composed {
    pub text: String,
    /// For each part, an offset inside its code.
    pub offsets: Vec<usize>,
}

pub fn compose(installed: &InstalledPackage, home: &Utf8Path, parts: &[Part]) -> Result<Composed> {
    let edition = installed.inventory.edition;
    let absent = VariantFile::default();
    let old = installed.disk.variant_files.get(home).unwrap_or(&absent);
    let strangers: Vec<_> = (old.entries.iter().enumerate())
        .filter(|(index, _)| !installed.accounted.contains(&(home.to_owned(), *index)))
        .map(|(_, entry)| entry)
        .collect();
    if old.entries.len() == parts.len() + strangers.len() && holds_all(old, parts, edition) {
        let entries = parts.iter().filter_map(|part| part.old);
        return Ok(Composed {
            text: old.text.clone(),
            offsets: entries
                .map(|(_, entry)| entry.function_range.start)
                .collect(),
        });
    }

    let fresh = formatted(installed, &part::imports(installed, parts)?, parts)?;
    let source = &installed.inventory.files[&parts[0].site.item.file]
        .reference
        .text;
    let mut writer = Writer {
        old,
        fresh: &fresh,
        fresh_entries: fresh.entries.iter(),
        used_blocks: BTreeSet::new(),
        newline: text::newline(if old.text.is_empty() {
            source
        } else {
            &old.text
        }),
        joined: true,
        text: old.text[..text::bom_length(&old.text)].to_owned(),
        offsets: Vec::new(),
    };
    writer.head();
    for group in parts.chunk_by(Part::shares_block_with) {
        writer.group(group, edition)?;
    }
    writer.tail(&strangers);
    Ok(Composed {
        text: writer.text,
        offsets: writer.offsets,
    })
}

struct Writer<'f> {
    old: &'f VariantFile,
    /// The imports and the parts that are not intact, as a file of their own.
    fresh: &'f VariantFile,
    fresh_entries: std::slice::Iter<'f, Entry>,
    used_blocks: BTreeSet<usize>,
    newline: &'static str,
    /// The next paragraph follows without a blank line.
    joined: bool,
    text: String,
    offsets: Vec<usize>,
}

impl Writer<'_> {
    /// The header, the inner attributes and the imports.
    fn head(&mut self) {
        let (old, fresh) = (self.old, self.fresh);
        self.paragraph(match old.text.is_empty() {
            true => HEADER,
            false => &old.text[old.header.clone()],
        });
        for (chunk, block) in &old.foreign {
            if block.is_none() && is_inner_attribute(old, chunk) {
                self.paragraph(&old.whole(chunk));
            }
        }
        for chunk in &old.imports {
            self.paragraph(&old.recoded(chunk, ""));
        }
        for chunk in &fresh.imports {
            self.paragraph(&fresh.whole(chunk));
        }
    }

    /// The methods of one `impl`, or one other body.
    fn group(&mut self, group: &[Part], edition: Edition) -> Result<()> {
        let (old, fresh) = (self.old, self.fresh);
        let news: Vec<_> = group
            .iter()
            .map(|part| {
                (!part.is_intact())
                    .then(|| self.fresh_entries.next())
                    .flatten()
            })
            .collect();
        // The comments on an `impl` stay with the first group that comes from it.
        let old_block = group
            .iter()
            .filter_map(|part| part.old)
            .find_map(|(file, entry)| {
                let index = entry.block.filter(|_| std::ptr::eq(file, old))?;
                self.used_blocks.insert(index).then(|| &old.blocks[index])
            });
        let (file, model) = news[0]
            .map(|entry| (fresh, entry))
            .or(group[0].old)
            .context("a body was lost in formatting")?;
        let block = model.block.map(|index| &file.blocks[index]);
        if let Some(block) = block {
            let opening = file.code(&block.opening);
            self.paragraph(
                &old_block.map_or(opening.to_owned(), |it| old.recoded(&it.opening, opening)),
            );
            self.joined = true;
        }
        for (part, new) in group.iter().zip(news) {
            let chunk = match (new, part.old) {
                (Some(new), Some((file, entry))) => {
                    file.recoded(&entry.chunk, fresh.code(&new.chunk))
                }
                (Some(new), None) => fresh.whole(&new.chunk),
                (None, old) => old
                    .map(|(file, entry)| file.whole(&entry.chunk))
                    .unwrap_or_default(),
            };
            let last = text::tokens(&chunk).last().map_or(0, |token| token.start);
            let tail = text::with_newline(chunk[last..].trim_end(), self.newline).len();
            self.paragraph(&chunk);
            self.offsets
                .push(self.text.len() - self.newline.len() - tail);
            if let Some(export) = part.export(edition) {
                self.joined = true;
                self.paragraph(&export);
            }
        }
        if block.is_some() {
            self.joined = true;
            self.paragraph(&old_block.map_or("}".to_owned(), |it| old.whole(&it.closing)));
        }
        Ok(())
    }

    /// What the user added stays until they move it, although it is a defect.
    fn tail(&mut self, strangers: &[&Entry]) {
        let old = self.old;
        let foreign = old.foreign.iter().map(|(chunk, block)| (chunk, *block));
        let foreign =
            foreign.filter(|(chunk, block)| block.is_some() || !is_inner_attribute(old, chunk));
        let strangers = strangers.iter().map(|entry| (&entry.chunk, entry.block));
        for (chunk, block) in foreign.chain(strangers) {
            self.paragraph(&match block {
                Some(index) => format!(
                    "{}\n{}\n}}",
                    old.code(&old.blocks[index].opening),
                    old.whole(chunk)
                ),
                None => old.whole(chunk),
            });
        }
        self.paragraph(old.text[old.footer.clone()].trim_start());
    }

    fn paragraph(&mut self, text: &str) {
        if !text.trim().is_empty() {
            let blank = if std::mem::take(&mut self.joined) {
                ""
            } else {
                "\n"
            };
            self.text +=
                &text::with_newline(&format!("{blank}{}\n", text.trim_end()), self.newline);
        }
    }
}

/// Whether `file` has each part as it should be, and just the imports that they need.
fn holds_all(file: &VariantFile, parts: &[Part], edition: Edition) -> bool {
    let needed = part::needed_imports(parts, edition);
    let exported = file.imported.iter().filter(|it| it.starts_with("pub"));
    let exports = parts.iter().filter_map(|part| part.export(edition));
    needed
        .iter()
        .all(|it| file.imported.contains(&text::canonical(it)))
        && exported.count() <= exports.count()
        && parts.iter().all(Part::is_intact)
}

fn is_inner_attribute(file: &VariantFile, chunk: &Chunk) -> bool {
    file.code(chunk).starts_with("#!")
}

fn formatted(
    installed: &InstalledPackage,
    imports: &[String],
    parts: &[Part],
) -> Result<VariantFile> {
    let edition = installed.inventory.edition;
    let drafts: Vec<_> = parts
        .iter()
        .filter(|part| !part.is_intact())
        .map(Part::draft)
        .collect();
    let draft = [imports, &drafts].concat().join("\n\n") + "\n";
    let is_whole =
        |file: &VariantFile| file.entries.len() == drafts.len() && file.foreign.is_empty();
    let formatted = installed
        .rustfmt
        .format(&draft)
        .and_then(|text| VariantFile::parse(text, edition).ok());
    formatted
        .filter(is_whole)
        .or_else(|| VariantFile::parse(draft, edition).ok().filter(is_whole))
        .with_context(|| {
            format!(
                "the bodies for {} do not parse where they are to go",
                parts[0].site.home
            )
        })
}
