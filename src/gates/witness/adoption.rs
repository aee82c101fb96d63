//! Writes a witness and a fix into the text of the user's file.

use std::ops::Range;

use itertools::Itertools;

use crate::domain::Witness;
use crate::items::{Item, addition};
use crate::layout::Rustfmt;
use crate::syntax::text::{self, Token};
use crate::syntax::{splice, unraw};

const GLOB: &str = "use super::*;";

/// Puts `fix` in the place of the item's function, and `witness` at the end of its module. `file`
/// is the text on disk, with our lines in it, and may have taken other items' fixes already.
pub fn adopt(
    file: &str,
    item: &Item,
    witness: Option<&Witness>,
    fix: Option<&str>,
) -> Result<String, String> {
    let tokens = text::tokens(file);
    let function = locate(file, &tokens, item)
        .ok_or_else(|| format!("`{}` has changed since {} was read", item.id, item.file))?;
    let mut edits = Vec::new();
    if let Some(witness) = witness {
        let (opening, end) = enclosing_module(&tokens, function.start).unzip();
        let margin = opening.map_or(String::new(), |at| {
            text::indentation(file, at).to_owned() + indentation_unit(&witness.code)
        });
        let module = module(&unused_name(&tokens, item), &witness.code);
        let module = indented(&module, &margin);
        let at = end_of_users_code(file, end.unwrap_or(file.len()));
        edits.push((at..at, format!("\n\n{margin}{module}")));
    }
    if let Some(fix) = fix {
        let margin = text::indentation(file, function.start);
        edits.push((function, indented(fix, margin)));
    }
    for (_, new) in &mut edits {
        *new = text::with_newline(new, text::newline(file));
    }
    Ok(splice(file, edits))
}

/// Wraps a witness's code. The lab builds this same text, so what is adopted is known to compile.
pub fn module(name: &str, code: &str) -> String {
    let words = text::canonical(code);
    let body = if words.contains(&text::canonical(GLOB)) {
        code.to_owned()
    } else if words.contains("crate : :") || words.contains("super : :") {
        // It may name all that it needs by itself, and the crate may deny warnings.
        format!("#[allow(unused_imports)]\n{GLOB}\n\n{code}")
    } else {
        format!("{GLOB}\n\n{code}")
    };
    let unit = indentation_unit(code);
    let body = text::reindent(body.trim(), "", unit);
    format!("#[cfg(test)]\nmod {name} {{\n{unit}{body}\n}}")
}

/// Formats a test as rustfmt will want it inside its module.
pub fn tidy(code: &str, rustfmt: &Rustfmt) -> String {
    let code = text::with_newline(code.trim(), "\n");
    let formatted = rustfmt.format(&format!("mod witness {{\n{code}\n}}\n"));
    let inside = formatted.as_ref().and_then(|it| {
        let inside = it.split_once("{\n")?.1.trim_end().strip_suffix('}')?;
        let inside = inside.trim_start_matches('\n');
        Some(text::reindent(
            inside.trim(),
            text::indentation(inside, 0),
            "",
        ))
    });
    inside.unwrap_or(code)
}

/// Moves code whose first line has no indentation so that its closing brace is at `margin`.
pub fn indented(code: &str, margin: &str) -> String {
    let code = text::with_newline(code.trim(), "\n");
    text::reindent(&code, text::indentation(&code, code.len()), margin)
}

fn indentation_unit(code: &str) -> &str {
    let margins = code.lines().map(|line| text::indentation(line, 0));
    let shortest = margins
        .filter(|it| !it.is_empty())
        .min_by_key(|it| it.len());
    shortest.unwrap_or("    ")
}

/// Where the file has the function's text twice, only the item's line tells which is meant.
fn locate(file: &str, tokens: &[Token], item: &Item) -> Option<Range<usize>> {
    let function = item.function.text();
    let starts = (file.match_indices(function).map(|(start, _)| start))
        .filter(|start| tokens.binary_search_by_key(start, |it| it.start).is_ok())
        .collect_vec();
    let is_on_line = |start: &usize| text::line_number(file, *start) == item.line;
    let start = match starts[..] {
        [only] => only,
        _ => starts.into_iter().filter(is_on_line).exactly_one().ok()?,
    };
    Some(start..start + function.len())
}

/// Returns the offsets of the `mod` and the closing brace of the innermost module around `offset`.
fn enclosing_module(tokens: &[Token], offset: usize) -> Option<(usize, usize)> {
    let mut open = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        if token.text == "{" {
            let keyword = index.checked_sub(2).map(|at| tokens[at]);
            open.push(keyword.filter(|it| it.text == "mod"));
        } else if token.text == "}"
            && let Some(keyword) = open.pop().flatten()
            && (keyword.start..token.start).contains(&offset)
        {
            return Some((keyword.start, token.start));
        }
    }
    None
}

/// The items that we add at the end of a module stay at its end.
fn end_of_users_code(file: &str, module_end: usize) -> usize {
    let mut end = file[..module_end].trim_end().len();
    let additions = addition::find(file);
    while let Some(last) = additions.iter().find(|it| it.range.end == end) {
        end = file[..last.range.start].trim_end().len();
    }
    end
}

fn unused_name(tokens: &[Token], item: &Item) -> String {
    let function = unraw(&item.ident).trim_matches('_').to_lowercase();
    let mut name = format!("{function}_regression");
    let mut number = 1;
    while tokens.iter().any(|token| token.text == name) {
        number += 1;
        name = format!("{function}_regression_{number}");
    }
    name
}
