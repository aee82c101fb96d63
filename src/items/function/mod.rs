//! The text of one function.

use std::sync::OnceLock;

use ra_ap_syntax::SourceFile;
use ra_ap_syntax::ast::{self, AstNode};
use serde::{Deserialize, Serialize};

use crate::domain::Digest;
use crate::syntax::{self, nesting};
use crate::workspace::Edition;

/// The text of a function from its qualifiers (`const`, `async`, `fn`) to its closing brace,
/// without docs, attributes or visibility. Its paths are those of the reference's module.
#[derive(Clone, Debug, Eq, Serialize, Deserialize)]
pub struct Function {
    text: String,
    body_start: usize,
    /// It takes a parse, and keys most of what a run looks up.
    #[serde(skip)]
    fingerprint: OnceLock<Digest>,
}

impl PartialEq for Function {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl Function {
    /// Parses exactly one function, and drops its docs, attributes and visibility. Takes untrusted
    /// text: what it returns is within the limits on size and nesting.
    pub fn parse(text: &str, edition: Edition) -> Result<Self, String> {
        let file = syntax::parse_within(text, edition, nesting::Limits::FUNCTION);
        let file = file.map_err(|invalid| invalid.to_string())?;
        let mut children = file.syntax().children();
        match (children.next().and_then(ast::Fn::cast), children.next()) {
            (Some(function), None) => Self::of(&function).ok_or("the function has no body".into()),
            _ => Err("expected exactly one function".into()),
        }
    }

    /// For a function that we have added code to, and that may be past the limits on what we take.
    pub fn parse_generated(text: &str, edition: Edition) -> Option<Self> {
        let file = syntax::parse(text, edition).ok()?;
        Self::of(&file.syntax().children().find_map(ast::Fn::cast)?)
    }

    /// Returns `None` for a declaration without a body.
    pub fn of(function: &ast::Fn) -> Option<Self> {
        let body = syntax::bytes(function.body()?.syntax().text_range());
        let node = syntax::bytes(function.syntax().text_range());
        let start = syntax::start_after_visibility(function.syntax());
        let mut text = function.syntax().to_string();
        text.truncate(body.end - node.start);
        Some(Self {
            text: text.split_off(start - node.start),
            body_start: body.start - start,
            fingerprint: OnceLock::new(),
        })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn signature(&self) -> &str {
        self.text[..self.body_start].trim_end()
    }

    /// The body includes its braces.
    pub fn body(&self) -> &str {
        &self.text[self.body_start..]
    }

    /// The text to show, with LF, and with its closing brace at the margin like its first line.
    pub fn unindented(&self) -> String {
        syntax::text::dedent(&self.text)
    }

    /// A fresh tree, whose offsets are those of `text`.
    pub fn syntax(&self, edition: Edition) -> ast::Fn {
        let file = SourceFile::parse(&self.text, edition).syntax_node();
        let function = file.children().find_map(ast::Fn::cast);
        function.expect("the text was taken from a function")
    }

    /// Ignores comments, and all that rustfmt may change. `edition` is the one that it was parsed in.
    pub fn fingerprint(&self, edition: Edition) -> Digest {
        let canonical = || syntax::function_fingerprint_text(&self.syntax(edition), edition);
        (self.fingerprint.get_or_init(|| Digest::of([canonical()]))).clone()
    }
}

#[cfg(test)]
mod tests;
