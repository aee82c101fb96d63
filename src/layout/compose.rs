//! Puts a variant file together: new code as rustfmt spells it, and all else as it is on disk.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use camino::Utf8Path;

use super::frame::{Form, Frame, Site};
use super::outline::Outline;
use super::variant_file::{Entry, HEADER, VariantFile};
use super::{Body, Idle, Tree, source_file, text};
use crate::workspace::Edition;

const GLOB: &str = "use super::*;";
const INDENT: &str = "    ";

/// One body of a variant file that is to be.
pub struct Part<'t> {
    pub site: &'t Site<'t>,
    body: &'t Body,
    pub frame: Frame,
    /// What stands for it on disk, if anything does.
    pub old: Option<(&'t VariantFile, &'t Entry)>,
    /// The function on disk is the one that is wanted.
    pub has_function: bool,
}

pub struct Composed {
    pub text: String,
    /// For each part, an offset inside its code.
    pub offsets: Vec<usize>,
}

impl<'t> Part<'t> {
    pub fn new(tree: &'t Tree, site: &'t Site<'t>, body: &'t Body) -> Self {
        let installed = tree.installed.get(&site.slot());
        let old = installed.map(|it| {
            (
                &tree.disk.variant_files[&it.place.0],
                tree.disk.entry(&it.place),
            )
        });
        let edition = tree.inventory.edition;
        let has_function = installed.is_some_and(|installed| {
            let (old, new) = (&installed.function, &body.function);
            installed.is_in_place(site)
                && (old == new || old.fingerprint(edition) == new.fingerprint(edition))
        });
        Self {
            site,
            body,
            frame: site.frame(body.idle == Some(Idle::Uncalled)),
            old,
            has_function,
        }
    }

    pub fn is_intact(&self) -> bool {
        self.has_function
            && self
                .old
                .is_some_and(|(_, entry)| entry.frame.is_like(&self.frame))
    }

    /// Indented as it will be, for when there is no rustfmt.
    fn draft(&self) -> String {
        let function = match self.old.filter(|_| self.has_function) {
            Some((_, entry)) => entry.function.text().to_owned(),
            None => self.site.write(&self.body.function),
        };
        let function = text::with_newline(&function, "\n");
        let function = text::reindent(&function, text::indentation(&function, function.len()), "");
        let head = format!("{} {function}", self.frame.visibility);
        let lines: Vec<_> = self
            .frame
            .attributes
            .iter()
            .map(String::as_str)
            .chain([head.trim_start()])
            .collect();
        let code = lines.join("\n");
        match (&self.frame.macro_name, &self.frame.block) {
            (Some(name), _) => {
                let code = text::reindent(&code, "", &INDENT.repeat(2));
                format!(
                    "macro_rules! {name} {{\n{INDENT}() => {{\n{INDENT}{INDENT}{code}\n{INDENT}}};\n}}"
                )
            }
            (None, Some(header)) => format!(
                "{header} {{\n{INDENT}{}\n}}",
                text::reindent(&code, "", INDENT)
            ),
            (None, None) => code,
        }
    }
}

/// The `use` lines without which these parts would not build, each without attributes.
pub fn needed_imports(parts: &[Part], edition: Edition) -> Vec<String> {
    let glob = parts
        .iter()
        .any(|part| part.site.form != Form::Macro)
        .then(|| GLOB.to_owned());
    glob.into_iter()
        .chain(parts.iter().filter_map(|part| export(part, edition)))
        .collect()
}

pub fn compose(tree: &Tree, home: &Utf8Path, parts: &[Part]) -> Result<Composed> {
    let edition = tree.inventory.edition;
    let absent = VariantFile::default();
    let old = tree.disk.variant_files.get(home).unwrap_or(&absent);
    let has_imports = needed_imports(parts, edition)
        .iter()
        .all(|it| old.imported.contains(&text::canonical(it)));
    let has_spare_macro = old
        .imported
        .iter()
        .filter(|it| it.starts_with("pub"))
        .count()
        > parts
            .iter()
            .filter_map(|part| export(part, edition))
            .count();
    let leaving = |index: &usize| tree.is_accounted_for(&(home.to_owned(), *index));
    let strangers: Vec<_> = (0..old.entries.len())
        .filter(|index| !leaving(index))
        .map(|index| &old.entries[index])
        .collect();
    if has_imports
        && !has_spare_macro
        && parts.iter().all(Part::is_intact)
        && old.entries.len() == parts.len() + strangers.len()
    {
        let entries = parts.iter().filter_map(|part| part.old);
        return Ok(Composed {
            text: old.text.clone(),
            offsets: entries
                .map(|(_, entry)| entry.function_range.start)
                .collect(),
        });
    }

    let imports = imports(tree, parts)?;
    let fresh = formatted(tree, &imports, parts)?;
    let source = &tree.inventory.files[&parts[0].site.item.file]
        .reference
        .text;
    let mut writer = Writer {
        text: old.text[..text::bom_length(&old.text)].to_owned(),
        newline: text::newline(if old.text.is_empty() {
            source
        } else {
            &old.text
        }),
        joined: true,
    };
    writer.paragraph(if old.text.is_empty() {
        HEADER
    } else {
        &old.text[old.header.clone()]
    });
    let (inner, outer): (Vec<_>, Vec<_>) = old
        .foreign
        .iter()
        .partition(|(chunk, _)| old.code(chunk).starts_with("#!"));
    for (chunk, _) in inner.iter().filter(|(_, block)| block.is_none()) {
        writer.paragraph(&old.whole(chunk));
    }
    for chunk in &old.imports {
        writer.paragraph(&old.recoded(chunk, ""));
    }
    for chunk in &fresh.imports {
        writer.paragraph(&fresh.whole(chunk));
    }

    let mut fresh_entries = fresh.entries.iter();
    let mut offsets = Vec::new();
    let mut used_blocks = BTreeSet::new();
    for group in parts.chunk_by(|a, b| a.frame.block.is_some() && a.block_id() == b.block_id()) {
        let news: Vec<_> = group
            .iter()
            .map(|part| (!part.is_intact()).then(|| fresh_entries.next()).flatten())
            .collect();
        // The comments on an `impl` stay with the first group that comes from it.
        let old_block = group
            .iter()
            .filter_map(|part| part.old)
            .find_map(|(file, entry)| {
                let index = entry.block.filter(|_| std::ptr::eq(file, old))?;
                used_blocks.insert(index).then(|| &old.blocks[index])
            });
        let (file, model) = news[0]
            .map(|entry| (&fresh, entry))
            .or(group[0].old)
            .context("a body was lost in formatting")?;
        let block = model.block.map(|index| &file.blocks[index]);
        if let Some(block) = block {
            let opening = file.code(&block.opening);
            writer.paragraph(
                &old_block.map_or(opening.to_owned(), |it| old.recoded(&it.opening, opening)),
            );
            writer.joined = true;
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
            let tail = text::with_newline(chunk[last..].trim_end(), writer.newline).len();
            writer.paragraph(&chunk);
            offsets.push(writer.text.len() - writer.newline.len() - tail);
            if let Some(export) = export(part, edition) {
                writer.joined = true;
                writer.paragraph(&export);
            }
        }
        if block.is_some() {
            writer.joined = true;
            writer.paragraph(&old_block.map_or("}".to_owned(), |it| old.whole(&it.closing)));
        }
    }

    // What the user added stays until they move it, although it is a defect.
    let strangers = strangers.iter().map(|entry| (&entry.chunk, entry.block));
    let others = outer
        .into_iter()
        .chain(inner.into_iter().filter(|(_, block)| block.is_some()));
    for (chunk, block) in others
        .map(|(chunk, block)| (chunk, *block))
        .chain(strangers)
    {
        writer.paragraph(&match block {
            Some(index) => format!(
                "{}\n{}\n}}",
                old.code(&old.blocks[index].opening),
                old.whole(chunk)
            ),
            None => old.whole(chunk),
        });
    }
    writer.paragraph(old.text[old.footer.clone()].trim_start());
    Ok(Composed {
        text: writer.text,
        offsets,
    })
}

impl Part<'_> {
    fn block_id(&self) -> Option<usize> {
        self.frame
            .block
            .as_ref()
            .and(self.site.item.owner.block())
            .map(|block| block.range.start)
    }
}

struct Writer {
    text: String,
    newline: &'static str,
    /// The next paragraph follows without a blank line.
    joined: bool,
}

impl Writer {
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

fn export(part: &Part, edition: Edition) -> Option<String> {
    let name = part
        .frame
        .macro_name
        .as_ref()
        .filter(|_| edition != Edition::Edition2015)?;
    Some(format!("pub(super) use {name};"))
}

/// Whether a body uses them, only a compiler can tell.
fn imports(tree: &Tree, parts: &[Part]) -> Result<Vec<String>> {
    let Some(part) = parts.iter().find(|part| part.site.form != Form::Macro) else {
        return Ok(Vec::new());
    };
    let source = &tree.inventory.files[&part.site.item.file].reference.text;
    let outline = Outline::parse(source, tree.inventory.edition)?;
    let shadowed = Outline::shadowed_macros(&source_file::scope(&outline, part.site));
    let by_name = shadowed.into_iter().map(|(name, conditions)| {
        let conditions: String = conditions.iter().map(|it| format!("{it}\n")).collect();
        format!("{conditions}#[allow(unused_imports)]\nuse super::{name};")
    });
    let glob = format!("#[allow(unused_imports, clippy::wildcard_imports)]\n{GLOB}");
    Ok(by_name.chain([glob]).collect())
}

/// The imports and the parts that are not intact, as a file of their own.
fn formatted(tree: &Tree, imports: &[String], parts: &[Part]) -> Result<VariantFile> {
    let edition = tree.inventory.edition;
    let drafts: Vec<_> = parts
        .iter()
        .filter(|part| !part.is_intact())
        .map(Part::draft)
        .collect();
    let draft = [imports, &drafts].concat().join("\n\n") + "\n";
    let is_whole =
        |file: &VariantFile| file.entries.len() == drafts.len() && file.foreign.is_empty();
    let formatted = tree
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
