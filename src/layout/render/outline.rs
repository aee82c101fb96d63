//! The places in a reference file where additions can go, and what each would apply to there.

use std::ops::Range;

use anyhow::Result;
use ra_ap_syntax::ast::{self, AstNode, HasName};
use ra_ap_syntax::{SyntaxKind, SyntaxNode, SyntaxToken, TextRange, TextSize};

use crate::items::addition::Kind;
use crate::items::{Item, cfg};
use crate::syntax::{self, bytes, text};
use crate::workspace::Edition;

pub struct SpotFinder<'t> {
    pub text: &'t str,
    root: SyntaxNode,
}

/// Where one addition is to go.
#[derive(Clone, Debug)]
pub struct Spot {
    pub offset: usize,
    /// It is `None` inside a line that holds other code.
    pub indentation: Option<String>,
    /// How many levels rustfmt would indent it.
    pub depth: usize,
    /// What it applies to: an [`SpotFinder::subject`] or an [`SpotFinder::list_end`].
    pub holder: usize,
}

impl<'t> SpotFinder<'t> {
    pub fn new(text: &'t str, root: SyntaxNode) -> Self {
        Self { text, root }
    }

    pub fn parse(text: &'t str, edition: Edition) -> Result<Self> {
        let root = syntax::parse(text, edition)?.syntax().clone();
        Ok(Self { text, root })
    }

    /// What an outer attribute at `offset` is on: the first token after the attributes there.
    pub fn subject(&self, offset: usize) -> Option<usize> {
        let mut tokens = std::iter::successors(self.token_at(offset), SyntaxToken::next_token);
        let subject = tokens.find(|it| !it.kind().is_trivia() && attribute(it).is_none())?;
        Some(subject.text_range().start().into())
    }

    /// The end of the list around an item or an inner attribute at `offset`, if one can be there.
    pub fn list_end(&self, offset: usize) -> Option<usize> {
        let previous = self.code_before(offset);
        let list = match &previous {
            None => self.root.clone(),
            Some(token) if token.kind() == SyntaxKind::L_CURLY => token.parent()?,
            Some(token) => {
                let ended = token.parent_ancestors().take_while(|it| end(it) <= offset);
                ended.filter(|it| it.parent().is_some()).last()?.parent()?
            }
        };
        is_list(&list).then(|| bytes(list.text_range()).end)
    }

    /// The innermost node that holds `range`, then those around it.
    pub fn nodes_around(&self, range: Range<usize>) -> impl Iterator<Item = SyntaxNode> + use<> {
        let size = |offset: usize| TextSize::new(offset.min(self.text.len()) as u32);
        let range = TextRange::new(size(range.start), size(range.end.max(range.start)));
        self.root.covering_element(range).ancestors()
    }

    /// The function whose qualifiers start at `offset`.
    pub fn function(&self, offset: usize) -> Option<SyntaxNode> {
        self.nodes_around(offset..offset + 1)
            .find(|node| node.kind() == SyntaxKind::FN)
    }

    /// The file, or the braces of the inline module, that holds `item`.
    pub fn scope(&self, item: &Item) -> SyntaxNode {
        let mut nodes = self.nodes_around(item.function_start..item.function_start + 1);
        let list = nodes.find(|node| node.kind() == SyntaxKind::ITEM_LIST);
        list.unwrap_or(self.root.clone())
    }

    pub fn root(&self) -> &SyntaxNode {
        &self.root
    }

    /// The spot for one more attribute on what starts at `subject`, after those on lines of their own.
    pub fn attribute_spot(&self, subject: usize) -> Spot {
        let mut start = subject;
        while !text::starts_line(self.text, start) {
            let before = self.code_before(start).and_then(|token| attribute(&token));
            match before.filter(|it| it.excl_token().is_none()) {
                Some(attribute) => start = bytes(attribute.syntax().text_range()).start,
                None => return self.spot(subject, None, subject, subject),
            }
        }
        let line = text::line_start(self.text, start);
        self.spot(line, Some(start), subject, subject)
    }

    /// A spot among the inner attributes of the list that ends at `end`.
    pub fn inner_attribute_spot(&self, end: usize) -> Option<Spot> {
        let mut lists = self.root.descendants().filter(is_list);
        let list = lists.find(|list| bytes(list.text_range()).end == end)?;
        let attributes = list.children().filter(|it| it.kind() == SyntaxKind::ATTR);
        // It goes before the last one or before the first item, where it needs no final newline.
        let next = attributes.last().or_else(|| list.first_child())?;
        let start = bytes(next.text_range()).start;
        Some(if text::starts_line(self.text, start) {
            self.spot(text::line_start(self.text, start), Some(start), start, end)
        } else {
            self.spot(start, None, start, end)
        })
    }

    /// The spot for an item next to `node`: after it, unless that would change a line or an order.
    pub fn beside(&self, node: &SyntaxNode, kind: Kind) -> Spot {
        let range = bytes(node.text_range());
        let holder = node.parent().map_or(0, |list| bytes(list.text_range()).end);
        let line_end = text::next_line(self.text, range.end);
        let rest = &self.text[range.end..line_end.unwrap_or(self.text.len())];
        let ends_line = text::tokens(rest).is_empty() && text::lexes(rest);
        let joins_imports = kind == Kind::Import
            && node.next_sibling().map(|next| next.kind()) == Some(SyntaxKind::USE);
        let after = line_end.filter(|_| ends_line);
        let after = after.map(|offset| self.spot(offset, Some(range.start), range.start, holder));
        let before = || self.before(node, kind).filter(|_| ends_line);
        let spot = if joins_imports {
            before().or(after)
        } else {
            after.or_else(before)
        };
        spot.unwrap_or_else(|| self.spot(range.end, None, range.start, holder))
    }

    /// The spot for an item that must come before `node`.
    pub fn ahead_of(&self, node: &SyntaxNode, kind: Kind) -> Spot {
        let start = bytes(node.text_range()).start;
        let holder = node.parent().map_or(0, |list| bytes(list.text_range()).end);
        self.before(node, kind).unwrap_or_else(|| {
            let previous = self.code_before(start);
            let end = previous.map_or(start, |it| bytes(it.text_range()).end);
            self.spot(end, None, start, holder)
        })
    }

    /// The last item of a module. Clippy wants nothing after an inline test module.
    pub fn last_item(list: &SyntaxNode) -> Option<SyntaxNode> {
        let is_tests = |node: &SyntaxNode| {
            let module = ast::Module::cast(node.clone()).filter(|it| it.item_list().is_some());
            let name = module.and_then(|module| module.name());
            name.is_some_and(|name| name.text().starts_with("test")) && cfg::is_test_code(node)
        };
        let items = list.children().filter(|it| ast::Item::can_cast(it.kind()));
        items.filter(|node| !is_tests(node)).last()
    }

    /// The end of the last item before `offset` that brings a macro into scope.
    pub fn macros_end(list: &SyntaxNode, offset: usize) -> usize {
        let brings_macro = |node: &SyntaxNode| {
            let mut attributes = node.children().filter_map(ast::Attr::cast);
            node.kind() == SyntaxKind::MACRO_RULES
                || attributes.any(|it| it.simple_name().as_deref() == Some("macro_use"))
        };
        let ends = list.children().filter(brings_macro).map(|node| end(&node));
        ends.take_while(|end| *end <= offset).last().unwrap_or(0)
    }

    fn before(&self, node: &SyntaxNode, kind: Kind) -> Option<Spot> {
        let start = bytes(node.text_range()).start;
        let holder = bytes(node.parent()?.text_range()).end;
        let above = self.text[..start].trim_end().len();
        let offset = match kind.stands_apart() {
            true if above <= text::bom_length(self.text) => text::bom_length(self.text),
            true => text::next_line(self.text, above)?,
            false => text::line_start(self.text, start),
        };
        text::starts_line(self.text, start).then(|| self.spot(offset, Some(start), start, holder))
    }

    /// A spot is on a line of its own when there is a line to take the indentation from.
    fn spot(&self, offset: usize, like: Option<usize>, inside: usize, holder: usize) -> Spot {
        let indents = |node: &SyntaxNode| {
            let opens = node.first_child_or_token().map(|first| first.kind());
            matches!(opens, Some(SyntaxKind::L_CURLY | SyntaxKind::L_PAREN))
        };
        let around = self.nodes_around(inside..inside + 1);
        Spot {
            offset,
            indentation: like.map(|line| text::indentation(self.text, line).to_owned()),
            depth: around.filter(indents).count(),
            holder,
        }
    }

    fn token_at(&self, offset: usize) -> Option<SyntaxToken> {
        // `token_at_offset` would look at every item of a list, where this searches by halves.
        let start = offset.min(self.text.len().checked_sub(1)?) as u32;
        let byte = TextRange::at(TextSize::new(start), TextSize::new(1));
        self.root.covering_element(byte).into_token()
    }

    fn code_before(&self, offset: usize) -> Option<SyntaxToken> {
        let mut tokens = std::iter::successors(self.token_at(offset), SyntaxToken::prev_token);
        tokens.find(|token| {
            let is_code = !token.kind().is_trivia() && token.kind() != SyntaxKind::SHEBANG;
            is_code && bytes(token.text_range()).end <= offset
        })
    }
}

pub fn is_list(node: &SyntaxNode) -> bool {
    use SyntaxKind::{ASSOC_ITEM_LIST, ITEM_LIST, SOURCE_FILE};
    matches!(node.kind(), SOURCE_FILE | ITEM_LIST | ASSOC_ITEM_LIST)
}

fn end(node: &SyntaxNode) -> usize {
    node.text_range().end().into()
}

fn attribute(token: &SyntaxToken) -> Option<ast::Attr> {
    token.parent_ancestors().find_map(ast::Attr::cast)
}
