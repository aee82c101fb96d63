//! What a rule sees: the text with the edits made so far, and what is known of the code.

use std::ops::{Deref, Range};

use ra_ap_parser::LexedStr;
use ra_ap_syntax::SyntaxKind;
use syn::spanned::Spanned;
use syn::{Block, Expr, Stmt};

use super::knowledge::Knowledge;
use crate::items::Inventory;
pub use crate::syntax::Edit;
use crate::syntax::splice;
use crate::workspace::Edition;

pub struct Site<'a> {
    /// The site is in the head of an `if`, a `match` or a loop, where a block would be hard to read.
    pub in_condition: bool,
    source: &'a str,
    has_attributes: bool,
    knowledge: &'a Knowledge<'a>,
    inventory: &'a Inventory,
    /// They are in order, and apart from each other.
    edits: Vec<Edit>,
}

/// A statement and those after it in its block.
#[derive(Clone, Copy)]
pub struct Rest<'a> {
    pub first: &'a Stmt,
    pub others: &'a [Stmt],
    pub block: &'a Block,
    /// The jump that has the same effect as reaching the block's end.
    pub exit: Option<Exit>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Return,
    Continue,
}

pub fn range(node: &impl Spanned) -> Range<usize> {
    node.span().byte_range()
}

/// The range between the braces.
pub fn inside(block: &Block) -> Range<usize> {
    let braces = block.brace_token.span;
    braces.open().byte_range().end..braces.close().byte_range().start
}

impl<'a> Rest<'a> {
    pub fn new(block: &'a Block, index: usize, exit: Option<Exit>) -> Self {
        Self {
            first: &block.stmts[index],
            others: &block.stmts[index + 1..],
            block,
            exit,
        }
    }

    /// The range from the first statement to the closing brace.
    pub fn whole(&self) -> Range<usize> {
        range(self.first).start..inside(self.block).end
    }

    pub fn after_first(&self) -> Range<usize> {
        range(self.first).end..inside(self.block).end
    }
}

impl<'a> Site<'a> {
    pub fn new(source: &'a str, knowledge: &'a Knowledge<'a>, inventory: &'a Inventory) -> Self {
        Self {
            in_condition: false,
            source,
            has_attributes: source.contains('#'),
            knowledge,
            inventory,
            edits: Vec::new(),
        }
    }

    pub fn text(&self, node: &impl Spanned) -> String {
        self.slice(range(node))
    }

    /// The text in parentheses, which are taken off later wherever they are not needed.
    pub fn operand(&self, expr: &Expr) -> String {
        format!("({})", self.text(expr))
    }

    pub fn slice(&self, range: Range<usize>) -> String {
        let inside = self.edits.iter().filter(|(at, _)| covers(&range, at));
        let edits =
            inside.map(|(at, new)| (at.start - range.start..at.end - range.start, new.clone()));
        splice(&self.source[range.clone()], edits.collect())
    }

    /// A name that occurs nowhere in the function, so that it captures nothing.
    pub fn fresh(&self, base: &str) -> String {
        let is_taken = |name: &String| {
            let mut words = self
                .source
                .split(|c: char| c != '_' && !c.is_alphanumeric());
            words.any(|word| word == name)
        };
        let numbered = (2..).map(|number| format!("{base}_{number}"));
        let mut names = std::iter::once(base.to_owned()).chain(numbered);
        names
            .find(|name| !is_taken(name))
            .expect("there is no last number")
    }

    /// The path of the standard library's root.
    pub fn core(&self) -> &'static str {
        match (self.inventory.edition, self.inventory.no_std) {
            (Edition::Edition2015, true) => "::core",
            (Edition::Edition2015, false) => "::std",
            (_, true) => "core",
            (_, false) => "std",
        }
    }

    pub fn is_no_std(&self) -> bool {
        self.inventory.no_std
    }

    pub fn edition(&self) -> Edition {
        self.inventory.edition
    }

    pub fn starts_with_attribute(&self, node: &impl Spanned) -> bool {
        // Finding a node's span takes all its tokens.
        self.has_attributes && self.source[range(node)].starts_with('#')
    }

    /// Leaves alone whatever holds an attribute, since `cfg` changes what the code around it means,
    /// and writes no call that a trait of the package could take from the standard library.
    pub fn replace(&mut self, range: Range<usize>, text: String) {
        let overlaps = |edited: &Range<usize>| edited.start < range.end && range.start < edited.end;
        let is_tangled = self
            .edits
            .iter()
            .any(|(edited, _)| overlaps(edited) && !covers(&range, edited));
        let old = self.slice(range.clone());
        let has_attribute = !self.tokens(&old, SyntaxKind::POUND).is_empty();
        let new_names = self.missing(&text, &old, SyntaxKind::IDENT);
        if is_tangled || has_attribute || new_names.iter().any(|name| self.facts.may_shadow(name)) {
            return;
        }
        let lost = self.missing(&old, &text, SyntaxKind::COMMENT);
        let comments: String = lost.into_iter().map(|comment| comment + "\n").collect();
        self.edits.retain(|(edited, _)| !covers(&range, edited));
        let index = self
            .edits
            .partition_point(|(edited, _)| edited.start < range.start);
        self.edits.insert(index, (range, comments + &text));
    }

    /// The edited function, if anything was edited.
    pub fn finish(self) -> Option<String> {
        (!self.edits.is_empty()).then(|| self.slice(0..self.source.len()))
    }

    /// The tokens of this kind that `text` has more often than `other`.
    fn missing(&self, text: &str, other: &str, kind: SyntaxKind) -> Vec<String> {
        let (mut tokens, mut others) = (self.tokens(text, kind), self.tokens(other, kind));
        tokens.retain(|token| {
            let same = others.iter().position(|other| other == token);
            same.map(|index| others.swap_remove(index)).is_none()
        });
        tokens
    }

    fn tokens(&self, text: &str, kind: SyntaxKind) -> Vec<String> {
        let lexed = LexedStr::new(self.inventory.edition, text);
        let found = (0..lexed.len()).filter(|&index| lexed.kind(index) == kind);
        found.map(|index| lexed.text(index).into()).collect()
    }
}

impl<'a> Deref for Site<'a> {
    type Target = Knowledge<'a>;

    fn deref(&self) -> &Self::Target {
        self.knowledge
    }
}

fn covers(outer: &Range<usize>, inner: &Range<usize>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}
