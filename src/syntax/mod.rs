//! Reading Rust text without losing a byte of it.

mod edits;
mod fingerprint;
mod import;
mod lines;
mod literal;
pub mod nesting;
mod panicking;
pub mod strict;
pub mod text;

use std::fmt;
use std::ops::Range;

use ra_ap_parser::LexedStr;
use ra_ap_syntax::ast::{self, AstNode};
use ra_ap_syntax::{Edition, SourceFile, SyntaxKind, SyntaxNode, SyntaxToken, T, TextRange};

pub use edits::{Edit, Edits, Patch, Patched, Region, SourceMap, splice};
pub use fingerprint::{fingerprint_text, function_fingerprint_text};
pub use import::{Import, imports};
pub use lines::Lines;
use nesting::Limits;
pub use panicking::{Check, Panicking};

/// The macros that only log or print.
#[rustfmt::skip]
pub const LOGGING: &[&str] = &[
    "trace", "debug", "info", "warn", "error", "crit", "log", "event", "span", "trace_span",
    "debug_span", "info_span", "warn_span", "error_span", "print", "println", "eprint", "eprintln",
];

const BOM: &str = "\u{feff}";

/// Why a text was not parsed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Invalid {
    /// Lines are counted from 1.
    pub line: usize,
    pub message: String,
    /// It may be good Rust, but it is past our limits.
    pub past_limits: bool,
}

/// Parses a whole file within [`Limits::FILE`]. The tree's offsets are those of `text`.
pub fn parse(text: &str, edition: Edition) -> Result<SourceFile, Invalid> {
    parse_within(text, edition, Limits::FILE)
}

pub fn parse_within(text: &str, edition: Edition, limits: Limits) -> Result<SourceFile, Invalid> {
    let text = &without_bom(text);
    nesting::check(text, edition, limits)?;
    parse_strictly(text, edition).or_else(|invalid| match edition {
        Edition::Edition2015 => parse_strictly(&without_declared_parameters(text), edition),
        _ => Err(invalid),
    })
}

/// The tokens of any text, without whitespace and comments. Each punctuation mark is one token.
pub fn lex(text: &str, edition: Edition) -> impl Iterator<Item = (SyntaxKind, Range<usize>)> {
    let lexed = LexedStr::new(edition, text);
    (0..lexed.len())
        .map(move |index| (lexed.kind(index), lexed.text_range(index)))
        .filter(|(kind, _)| !kind.is_trivia() && *kind != SyntaxKind::SHEBANG)
}

/// The tokens under `node`, without whitespace and comments.
pub fn tokens(node: &SyntaxNode) -> impl Iterator<Item = SyntaxToken> + use<> {
    node.descendants_with_tokens()
        .filter_map(|element| element.into_token())
        .filter(|token| !token.kind().is_trivia())
}

/// The tokens under `node` on one line, with a space only between two words.
pub fn compact(node: &SyntaxNode) -> String {
    let mut text = String::new();
    for token in tokens(node) {
        push_token(&mut text, token.text());
    }
    text
}

pub fn push_token(text: &mut String, token: &str) {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    if text.ends_with(is_word) && token.starts_with(is_word) {
        text.push(' ');
    }
    text.push_str(token);
}

/// Where `node` starts once its comments and attributes are left out.
pub fn start_after_attributes(node: &SyntaxNode) -> usize {
    start_after(node, &[SyntaxKind::ATTR])
}

/// Where `node` starts once its comments, attributes and visibility are left out.
pub fn start_after_visibility(node: &SyntaxNode) -> usize {
    start_after(node, &[SyntaxKind::ATTR, SyntaxKind::VISIBILITY])
}

/// Leaves out the comments before `node`, which the parser counts as part of an item.
pub fn code_range(node: &SyntaxNode) -> Range<usize> {
    start_after(node, &[])..node.text_range().end().into()
}

pub fn bytes(range: TextRange) -> Range<usize> {
    range.start().into()..range.end().into()
}

/// The name of an item as it is written. An `impl` has the name of its type.
pub fn item_name(item: &SyntaxNode) -> Option<String> {
    let Some(block) = ast::Impl::cast(item.clone()) else {
        return Some(item.children().find_map(ast::Name::cast)?.to_string());
    };
    let mut parts = block.self_ty()?.syntax().descendants();
    Some(
        parts
            .find_map(ast::Path::cast)?
            .segment()?
            .name_ref()?
            .to_string(),
    )
}

/// `type` for `r#type`.
pub fn unraw(name: &str) -> &str {
    name.strip_prefix("r#").unwrap_or(name)
}

fn parse_strictly(text: &str, edition: Edition) -> Result<SourceFile, Invalid> {
    let parsed = SourceFile::parse(text, edition);
    let first_error = |text: &str, errors: Vec<ra_ap_syntax::SyntaxError>| {
        let error = errors.iter().min_by_key(|error| error.range().start())?;
        Some(Invalid {
            line: Lines::of(text).number(error.range().start().into()),
            message: error.to_string(),
            past_limits: false,
        })
    };
    let mut error = first_error(text, parsed.errors());
    if error.is_some() && text.contains("\r\n") {
        // Unlike rustc, the parser takes a CRLF inside a string for a bare carriage return.
        let text = text.replace("\r\n", "\n");
        error = first_error(&text, SourceFile::parse(&text, edition).errors());
    }
    error.map_or_else(|| Ok(parsed.tree()), Err)
}

fn start_after(node: &SyntaxNode, prefixes: &[SyntaxKind]) -> usize {
    let mut parts = node.children_with_tokens();
    let first = parts.find(|it| !it.kind().is_trivia() && !prefixes.contains(&it.kind()));
    bytes(first.map_or(node.text_range(), |it| it.text_range())).start
}

/// Blanks a byte order mark, and the shebang that the lexer would then miss.
fn without_bom(text: &str) -> String {
    let Some(rest) = text.strip_prefix(BOM) else {
        return text.to_owned();
    };
    let is_shebang = |line: &&str| line.starts_with("#!") && !line[2..].trim().starts_with('[');
    let shebang = rest.lines().next().filter(is_shebang).map_or(0, str::len);
    " ".repeat(BOM.len() + shebang) + &rest[shebang..]
}

/// Blanks the parameters of functions without a body. Edition 2015 lets a trait leave them
/// unnamed, and the parser does not.
fn without_declared_parameters(text: &str) -> String {
    let mut blanked = text.as_bytes().to_vec();
    let tokens: Vec<_> = lex(text, Edition::Edition2015).collect();
    for after_fn in tokens.split(|(kind, _)| *kind == T![fn]).skip(1) {
        let (mut depth, mut parameters) = (0_usize, 0..0);
        for (kind, range) in after_fn {
            match kind {
                T!['('] if parameters.start == 0 => parameters.start = range.end,
                T!['('] | T!['['] => depth += 1,
                T![')'] if depth == 0 && parameters.end == 0 => parameters.end = range.start,
                T![')'] | T![']'] => depth = depth.saturating_sub(1),
                T![;] if depth == 0 && after_fn[0].0 == SyntaxKind::IDENT => {
                    let bytes = blanked.get_mut(parameters).into_iter().flatten();
                    bytes
                        .filter(|byte| **byte != b'\n')
                        .for_each(|byte| *byte = b' ');
                    break;
                }
                T!['{'] => break,
                _ => {}
            }
        }
    }
    String::from_utf8_lossy(&blanked).into_owned()
}

impl fmt::Display for Invalid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (line {})", self.message, self.line)
    }
}

impl std::error::Error for Invalid {}
