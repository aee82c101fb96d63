//! One body of a variant file that is to be, and the `use` lines that it needs.

use anyhow::Result;
use itertools::Itertools;
use ra_ap_syntax::SyntaxNode;
use ra_ap_syntax::ast::{self, AstNode};

use crate::domain::Digest;
use crate::layout::format::frame::Frame;
use crate::layout::format::site::{Form, Site};
use crate::layout::format::variant_file::{FiledFn, VariantFile};
use crate::layout::format::{attribute, comment};
use crate::layout::{Body, InstalledPackage, Plan};
use crate::syntax::{self, text};
use crate::workspace::Edition;

/// The standard macros, each of which an import of the same name makes ambiguous through a glob.
const PRELUDE_MACROS: &str = "assert assert_eq assert_ne cfg column compile_error concat dbg \
    debug_assert debug_assert_eq debug_assert_ne env eprint eprintln file format format_args include \
    include_bytes include_str line matches option_env panic print println stringify thread_local \
    todo try unimplemented unreachable vec write writeln";

const GLOB: &str = "use super::*;";
const INDENT: &str = "    ";

pub struct Planned<'t> {
    pub site: &'t Site<'t>,
    pub body: &'t Body,
    pub frame: Frame,
    /// What stands for it on disk, if anything does.
    pub old: Option<(&'t VariantFile, usize)>,
    /// The comments that must be in the file with it, wherever they stood before.
    pub comments: Vec<&'t str>,
    /// The digest of the comments that it came with, unless it is new.
    original_comments: Option<Option<&'t Digest>>,
    /// The function on disk is the one that is wanted.
    has_function: bool,
}

impl<'t> Planned<'t> {
    pub fn new(installed: &'t InstalledPackage, site: &'t Site<'t>, plan: &'t Plan) -> Self {
        let slot = site.slot();
        let (body, stored) = (&plan.bodies[&slot], installed.stored.get(&slot));
        let old = stored.map(|it| (&installed.disk.variant_files[&it.place.0], it.place.1));
        let edition = installed.inventory.edition;
        let has_function = stored.is_some_and(|stored| {
            let (old, new) = (&stored.function, &body.function);
            stored.is_in_place(site)
                && (old == new || old.fingerprint(edition) == new.fingerprint(edition))
        });
        let original = stored.and_then(|it| it.comments.as_ref());
        let mut comments = Vec::new();
        if let Some((file, index)) = old {
            comments = file.comments_around(index);
            if file.has_new_comments_inside(index, original) {
                comments.extend(file.comments_inside(index));
            }
        }
        let earlier_text = plan.comments.get(&slot);
        let earlier = earlier_text.iter().flat_map(|it| text::comments(it));
        comments.extend(comment::missing(
            earlier.map(|it| it.text).collect(),
            &comments,
        ));
        let is_new = !has_function && !installed.is_kept_by(plan, &slot);
        // Nothing tells a reviewer's comments from the author's in an earlier text.
        let original_comments = if earlier_text.is_some() {
            Some(None)
        } else {
            (!is_new).then_some(original)
        };
        Self {
            site,
            body,
            frame: site.frame(body.idle),
            old,
            comments,
            original_comments,
            has_function,
        }
    }

    pub fn old_entry(&self) -> Option<&'t FiledFn> {
        self.old.map(|(file, index)| &file.entries[index])
    }

    /// The digest of the comments that it came with, given those inside it as it is filed now.
    pub fn original_comments(&self, inside: &[&str]) -> Option<Digest> {
        self.original_comments
            .map_or_else(|| comment::digest(inside), |it| it.cloned())
    }

    /// Whether the file has all its comments with it already.
    pub fn has_comments(&self) -> bool {
        let present = self
            .old
            .map(|(file, it)| [file.comments_around(it), file.comments_inside(it)].concat());
        comment::missing(self.comments.clone(), &present.unwrap_or_default()).is_empty()
    }

    pub fn is_intact(&self) -> bool {
        let old = self.old_entry().filter(|_| self.has_function);
        old.is_some_and(|entry| entry.frame.is_like(&self.frame))
    }

    /// The line that lets the reference's module call its macro.
    pub fn export(&self, edition: Edition) -> Option<String> {
        let name = self.frame.macro_name.as_ref()?;
        (edition != Edition::Edition2015).then(|| format!("pub(super) use {name};"))
    }

    /// The code, indented as it will be, for when there is no rustfmt.
    pub fn draft(&self) -> String {
        let function = match self.old_entry().filter(|_| self.has_function) {
            Some(entry) => entry.function.text().to_owned(),
            None => self.site.write(&self.body.function),
        };
        let function = text::with_newline(&function, "\n");
        let function = text::reindent(&function, text::indentation(&function, function.len()), "");
        let head = format!("{} {function}", self.frame.visibility);
        let attributes = self.frame.attributes.iter().map(String::as_str);
        let code = attributes.chain([head.trim_start()]).join("\n");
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
pub fn needed_imports(parts: &[Planned], edition: Edition) -> Vec<String> {
    let needs_glob = parts.iter().any(|part| part.site.form != Form::Macro);
    let exports = parts.iter().filter_map(|part| part.export(edition));
    itertools::chain(needs_glob.then(|| GLOB.to_owned()), exports).collect()
}

/// The imports at the top of the file. Whether a body uses them, only a compiler can tell.
pub fn imports(installed: &InstalledPackage, parts: &[Planned]) -> Result<Vec<String>> {
    let Some(part) = parts.iter().find(|part| part.site.form != Form::Macro) else {
        return Ok(Vec::new());
    };
    let outline = installed.outline(&part.site.item.file)?;
    let shadowed = shadowed_macros(&outline.scope(part.site.item));
    let by_name = shadowed.into_iter().map(|(name, conditions)| {
        let conditions: String = conditions.iter().map(|it| format!("{it}\n")).collect();
        format!("{conditions}#[allow(unused_imports)]\nuse super::{name};")
    });
    let glob = format!("#[allow(unused_imports, clippy::wildcard_imports)]\n{GLOB}");
    Ok(by_name.chain([glob]).collect())
}

/// The names of standard macros that the module imports from elsewhere, each with its `cfg`s.
fn shadowed_macros(list: &SyntaxNode) -> Vec<(String, Vec<String>)> {
    let mut shadowed = Vec::new();
    for import in list.children().filter_map(ast::Use::cast) {
        for path in import.use_tree().iter().flat_map(syntax::imports) {
            let mut words = path.split([':', ' ']).filter(|word| !word.is_empty());
            let (first, name) = (words.clone().next(), words.next_back().unwrap_or_default());
            let is_standard =
                matches!(first, Some("std" | "core" | "alloc")) && !path.contains(' ');
            if !is_standard && PRELUDE_MACROS.split(' ').any(|it| it == name) {
                let attributes = import.syntax().children().filter_map(ast::Attr::cast);
                let attributes = attributes.map(|it| it.to_string());
                let conditions = attributes.filter(|it| attribute::is_condition(it));
                shadowed.push((name.to_owned(), conditions.collect()));
            }
        }
    }
    shadowed
}
