//! Moves code between the reference's module and the variant's, which is one level deeper and in
//! another folder. It works on tokens, so it reaches into macro arguments.

use camino::Utf8Path;

use super::mirror;
use crate::syntax::text::{self, Token};
use crate::workspace::Package;

pub struct Rebase {
    /// The way from the variant file's folder to the source's.
    to_source: String,
    to_variant: String,
}

impl Rebase {
    pub fn new(package: &Package, variant_file: &Utf8Path) -> Self {
        let source = mirror::source_dir(package, variant_file);
        let variant = mirror::parent(variant_file);
        Self {
            to_source: mirror::way(variant, &source),
            to_variant: mirror::way(&source, variant),
        }
    }

    pub fn to_variant(&self, code: &str) -> String {
        let tokens = text::tokens(code);
        let paths = relative_paths(&tokens).into_iter().filter_map(|path| {
            let first = path.first;
            match (first.text, path.supers >= path.depth) {
                (_, false) => None,
                ("self", true) => Some((first.range(), "super".to_owned())),
                (_, true) => Some((first.range(), "super::super".to_owned())),
            }
        });
        let files = included_files(&tokens).map(|start| (start..start, self.to_source.clone()));
        text::splice(code, paths.chain(files).collect())
    }

    pub fn to_reference(&self, code: &str) -> String {
        let tokens = text::tokens(code);
        let paths = relative_paths(&tokens).into_iter();
        let paths = paths.filter(|path| path.supers > path.depth);
        let paths = paths.map(|path| match path.supers {
            1 => (path.first.range(), "self".to_owned()),
            _ => (path.first.start..path.second.start, String::new()),
        });
        let files = included_files(&tokens).map(|start| {
            if code[start..].starts_with(&self.to_source) {
                (start..start + self.to_source.len(), String::new())
            } else {
                (start..start, self.to_variant.clone())
            }
        });
        text::splice(code, paths.chain(files).collect())
    }
}

/// The visibility that reaches as far from one module deeper.
pub fn visibility(reference: &str) -> String {
    let words: String = text::tokens(reference).iter().map(|it| it.text).collect();
    let scope = (words.strip_prefix("pub(")).and_then(|it| it.strip_suffix(')'));
    match scope.map(|scope| scope.strip_prefix("in").unwrap_or(scope)) {
        None if words.is_empty() => "pub(super)".to_owned(),
        Some("self") => "pub(super)".to_owned(),
        Some(path) if path.split("::").next() == Some("super") => format!("pub(in super::{path})"),
        Some(path) if path.starts_with("self::") => {
            format!("pub(in super{})", &path["self".len()..])
        }
        _ => reference.to_owned(),
    }
}

/// A path that starts with `self::` or `super::`.
struct RelativePath<'t> {
    first: Token<'t>,
    second: Token<'t>,
    supers: usize,
    /// How many `mod` blocks of the code itself are around it.
    depth: usize,
}

fn relative_paths<'t>(tokens: &[Token<'t>]) -> Vec<RelativePath<'t>> {
    let word = |index: usize| tokens.get(index).map_or("", |token| token.text);
    let joins = |index: usize| {
        word(index) == ":"
            && word(index + 1) == ":"
            && tokens[index].end() == tokens[index + 1].start
    };
    let mut braces = Vec::new();
    let mut paths = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        match token.text {
            "{" => braces.push(index >= 2 && word(index - 2) == "mod"),
            "}" => drop(braces.pop()),
            "self" | "super" if joins(index + 1) && !(index >= 2 && joins(index - 2)) => {
                let Some(second) = tokens.get(index + 3) else {
                    break;
                };
                let segments = (index..).step_by(3).skip(usize::from(token.text == "self"));
                paths.push(RelativePath {
                    first: *token,
                    second: *second,
                    supers: segments
                        .take_while(|at| word(*at) == "super" && joins(at + 1))
                        .count(),
                    depth: braces.iter().filter(|is_module| **is_module).count(),
                });
            }
            _ => {}
        }
    }
    paths
}

/// Where each relative path starts that a macro of the `include!` family reads.
fn included_files(tokens: &[Token]) -> impl Iterator<Item = usize> {
    (0..tokens.len()).filter_map(|index| {
        let [name, bang, _, arguments @ ..] = &tokens[index..] else {
            return None;
        };
        let includes = ["include", "include_str", "include_bytes"].contains(&name.text);
        let literal = match arguments {
            [concat, _, _, first, ..] if concat.text == "concat" => first,
            _ => arguments.first()?,
        };
        let is_include = includes && bang.text == "!";
        let quote = literal.text.find('"').filter(|_| is_include)?;
        (!literal.text[quote + 1..].starts_with('/')).then_some(literal.start + quote + 1)
    })
}
