//! Puts a variant file together: new code as rustfmt spells it, and all else as it is on disk.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use camino::Utf8Path;

use super::part::{self, Planned};
use crate::layout::InstalledPackage;
use crate::layout::format::variant_file::{Chunk, FiledFn, HEADER, VariantFile};
use crate::syntax::text;
use crate::workspace::Edition;

pub struct Composed {
    pub text: String,
    /// An offset inside the code of each part.
    pub offsets: Vec<usize>,
}

pub fn compose(
    installed: &InstalledPackage,
    home: &Utf8Path,
    parts: &[Planned],
) -> Result<Composed> {
    let edition = installed.inventory.edition;
    let absent = VariantFile::default();
    let old = installed.disk.variant_files.get(home).unwrap_or(&absent);
    let strangers: Vec<_> = (old.entries.iter().enumerate())
        .filter(|(index, _)| !installed.accounted.contains(&(home.to_owned(), *index)))
        .map(|(_, entry)| entry)
        .collect();
    if old.entries.len() == parts.len() + strangers.len() && holds_all(old, parts, edition) {
        let entries = parts.iter().filter_map(|part| part.old);
        let offsets = entries.map(|(_, it)| it.function_range.start).collect();
        let text = old.text.clone();
        return Ok(Composed { text, offsets });
    }

    let fresh = formatted(installed, &part::imports(installed, parts)?, parts)?;
    let source = installed.source(&parts[0].site.item.file);
    let model = if old.text.is_empty() {
        source
    } else {
        &old.text
    };
    let mut writer = Writer {
        old,
        fresh: &fresh,
        fresh_entries: fresh.entries.iter(),
        used_blocks: BTreeSet::new(),
        newline: text::newline(model),
        joined: true,
        text: old.text[..text::bom_length(&old.text)].to_owned(),
        offsets: Vec::new(),
    };
    writer.head();
    for group in parts.chunk_by(Planned::shares_block_with) {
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
    fresh_entries: std::slice::Iter<'f, FiledFn>,
    used_blocks: BTreeSet<usize>,
    newline: &'static str,
    /// The next paragraph follows without a blank line.
    joined: bool,
    text: String,
    offsets: Vec<usize>,
}

impl Writer<'_> {
    /// Writes the header, the inner attributes and the imports.
    fn head(&mut self) {
        let (old, fresh) = (self.old, self.fresh);
        self.paragraph(if old.text.is_empty() {
            HEADER
        } else {
            &old.text[old.header.clone()]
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

    /// Writes the methods of one `impl`, or one other body.
    fn group(&mut self, group: &[Planned], edition: Edition) -> Result<()> {
        let (old, fresh) = (self.old, self.fresh);
        let mut new = |part: &Planned| (!part.is_intact()).then(|| self.fresh_entries.next());
        let news: Vec<_> = group.iter().map(|part| new(part).flatten()).collect();
        // The comments on an `impl` stay with the first group that comes from it.
        let mut olds = group.iter().filter_map(|part| part.old);
        let old_block = olds.find_map(|(file, entry)| {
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
                (None, Some((file, entry))) => file.whole(&entry.chunk),
                (None, None) => String::new(),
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
    fn tail(&mut self, strangers: &[&FiledFn]) {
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
            let is_joined = std::mem::take(&mut self.joined);
            let blank = if is_joined { "" } else { "\n" };
            self.text +=
                &text::with_newline(&format!("{blank}{}\n", text.trim_end()), self.newline);
        }
    }
}

/// Whether `file` has each part as it should be, and just the imports that they need.
fn holds_all(file: &VariantFile, parts: &[Planned], edition: Edition) -> bool {
    let needed = part::needed_imports(parts, edition);
    let exported = file.imported.iter().filter(|it| it.starts_with("pub"));
    let exports = parts.iter().filter_map(|part| part.export(edition));
    needed
        .iter()
        .all(|it| file.imported.contains(&text::canonical(it)))
        && exported.count() <= exports.count()
        && parts.iter().all(Planned::is_intact)
}

fn is_inner_attribute(file: &VariantFile, chunk: &Chunk) -> bool {
    file.code(chunk).starts_with("#!")
}

fn formatted(
    installed: &InstalledPackage,
    imports: &[String],
    parts: &[Planned],
) -> Result<VariantFile> {
    let edition = installed.inventory.edition;
    let changed = parts.iter().filter(|part| !part.is_intact());
    let drafts: Vec<_> = changed.map(Planned::draft).collect();
    let draft = [imports, &drafts].concat().join("\n\n") + "\n";
    let is_whole =
        |file: &VariantFile| file.entries.len() == drafts.len() && file.foreign.is_empty();
    let parse = |text| VariantFile::parse(text, edition).ok().filter(is_whole);
    let formatted = installed.rustfmt.format(&draft).and_then(parse);
    let home = &parts[0].site.home;
    formatted
        .or_else(|| parse(draft))
        .with_context(|| format!("the bodies for {home} do not parse where they are to go"))
}
