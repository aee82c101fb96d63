//! The parts of a file that a prompt shows.

use std::ops::Range;

use itertools::Itertools;
use ra_ap_syntax::SyntaxNode;
use ra_ap_syntax::ast::{self, AstNode, AstToken};

use crate::items::index::{Kind, Site};
use crate::sources::model::exchange::shorten;
use crate::syntax::{self, text};

/// No prompt has room for more of one definition.
const MOST_BYTES: usize = 16 << 10;

/// A part of `file` as if it stood at the margin.
pub fn cut(file: &str, range: Range<usize>) -> String {
    unindent(&file[range.clone()], text::indentation(file, range.start))
}

/// What a prompt shows of a declaration, which is never a body. `members` are those that it holds.
pub fn definition<'a>(
    kind: &Kind,
    site: &Site,
    members: impl Iterator<Item = (&'a Kind, &'a Site)>,
    file: &str,
) -> Option<String> {
    let (start, whole) = (site.range.start, || cut(file, site.range.clone()));
    let shown = match kind {
        Kind::Trait => {
            let functions = members.filter(|(kind, _)| matches!(kind, Kind::Function { .. }));
            let bodies = functions.filter_map(|(_, site)| site.body.as_ref());
            let edits = bodies.map(|it| (it.start - start..it.end - start, "{ … }".to_owned()));
            let declared = syntax::splice(&file[site.range.clone()], edits.collect());
            unindent(&declared, text::indentation(file, start))
        }
        Kind::Constant | Kind::Static { .. } | Kind::Macro(_) => shorten(&whole(), 1200),
        Kind::Type | Kind::Alias(_) => whole(),
        _ => return None,
    };
    Some(shorten(&shown, MOST_BYTES))
}

/// The `//!` comments of a file or an inline module, and the docs before the latter, as `///` lines.
pub fn module_docs(node: &SyntaxNode) -> String {
    let list = ast::Module::cast(node.clone()).and_then(|module| module.item_list());
    let holders = std::iter::once(node.clone()).chain(list.map(|it| it.syntax().clone()));
    let parts = holders.flat_map(|holder| holder.children_with_tokens());
    let comments = parts.filter_map(|part| ast::Comment::cast(part.into_token()?));
    let docs = comments.filter_map(|comment| Some(comment.doc_comment()?.0.to_owned()));
    as_docs(&docs.map(|doc| doc + "\n").collect::<String>())
}

/// The file that `#![doc = include_str!("…")]` names.
pub fn included_docs(file: &SyntaxNode) -> Option<String> {
    let mut attributes = file.children().filter_map(ast::Attr::cast);
    attributes.find_map(|attribute| {
        let written = attribute.to_string();
        let (name, rest) = written.split_once("include_str!")?;
        let path = rest.split('"').nth(1).filter(|_| name.contains("doc"));
        path.map(str::to_owned)
    })
}

pub fn as_docs(prose: &str) -> String {
    let prose = shorten(prose, MOST_BYTES);
    let mut lines = prose.lines().map(|line| format!("/// {}", line.trim()));
    lines.join("\n")
}

fn unindent(code: &str, margin: &str) -> String {
    let mut lines = code.lines().map(|it| it.strip_prefix(margin).unwrap_or(it));
    lines.join("\n")
}
