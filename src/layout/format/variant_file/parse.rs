//! Takes a variant file apart.

use std::ops::Range;

use itertools::Itertools;
use ra_ap_syntax::SyntaxNode;
use ra_ap_syntax::ast::{self, AstNode, HasName, HasVisibility};

use super::{Chunk, FiledFn, FiledImpl, VariantFile};
use crate::domain::Digest;
use crate::items::Function;
use crate::layout::format::comment;
use crate::layout::format::frame::Frame;
use crate::layout::format::guard::{self, Guard};
use crate::syntax::{self, Invalid, Lines, bytes, code_range, text};
use crate::workspace::Edition;

impl VariantFile {
    pub fn parse(text: String, edition: Edition) -> Result<Self, Invalid> {
        if text::ends_lines_in_bare_returns(&text) {
            return Err(Invalid {
                line: 1,
                message: "its lines end in a bare carriage return".to_owned(),
                past_limits: false,
            });
        }
        let root = syntax::parse(&text, edition)?.syntax().clone();
        let mut file = Self {
            header: header(&text),
            lines: Lines::of(&text),
            macros: (root.children().filter_map(ast::MacroRules::cast))
                .filter_map(|it| Some(it.name()?.to_string()))
                .collect(),
            text,
            ..Self::default()
        };
        let mut cursor = file.header.end;
        for node in root.children() {
            match ast::Impl::cast(node.clone()).filter(|it| it.trait_().is_none()) {
                Some(block) => file.add_block(&block, &mut cursor, edition),
                None => {
                    let chunk = file.chunk(code_range(&node), &mut cursor);
                    file.add(&node, chunk, None, edition);
                }
            }
        }
        file.set_loose(cursor..file.text.len());
        Ok(file)
    }

    /// Notes the headings and the other comments in `range`.
    fn set_loose(&mut self, range: Range<usize>) {
        for found in text::comments(&self.text[range.clone()]) {
            if comment::is_heading(found.text) {
                self.heading = Some(found.text.trim_end().to_owned());
            } else {
                let comment = range.start + found.start..range.start + found.end();
                self.loose.push((self.heading.clone(), comment));
            }
        }
    }

    fn add_block(&mut self, block: &ast::Impl, cursor: &mut usize, edition: Edition) {
        let range = code_range(block.syntax());
        let Some(list) = block.assoc_item_list() else {
            return;
        };
        let open = bytes(list.syntax().text_range()).start;
        let opening = self.chunk(range.start..open + 1, cursor);
        let header = self.text[range.start..open].to_owned();
        let first = self.entries.len();
        for node in list.syntax().children() {
            let chunk = self.chunk(code_range(&node), cursor);
            self.add(&node, chunk, Some(&header), edition);
        }
        let closing = self.chunk(range.end - 1..range.end, cursor);
        let members = first..self.entries.len();
        if members.is_empty() {
            self.set_loose(opening.whole.clone());
            self.set_loose(closing.whole.clone());
        }
        self.blocks.push(FiledImpl {
            opening,
            closing,
            members,
        });
    }

    fn add(&mut self, node: &SyntaxNode, chunk: Chunk, header: Option<&str>, edition: Edition) {
        let block = header.map(|_| self.blocks.len());
        let entry = match ast::Item::cast(node.clone()) {
            Some(ast::Item::Fn(function)) => FiledFn::new(&function, 0, &chunk, edition),
            Some(ast::Item::MacroRules(rules)) => self.in_macro(&rules, &chunk, edition),
            Some(ast::Item::Use(_)) => {
                let start = syntax::start_after_attributes(node);
                let import = text::canonical(&self.text[start..chunk.code.end]);
                if self.is_our_import(&import) {
                    self.imported.insert(import);
                    self.set_loose(chunk.whole.clone());
                    return self.imports.push(chunk);
                }
                None
            }
            Some(ast::Item::Module(module))
                if module.name().is_some_and(|it| it.text() == guard::MODULE) =>
            {
                self.set_loose(chunk.whole.clone());
                return self.guard_modules.push(chunk);
            }
            Some(ast::Item::Const(constant))
                if constant.underscore_token().is_some()
                    && self.code(&chunk).contains(guard::MODULE) =>
            {
                self.set_loose(chunk.whole.clone());
                let guard = Guard::parse(self.code(&chunk));
                return self.guards.push((chunk, guard));
            }
            _ => None,
        };
        match entry {
            Some(mut entry) => {
                entry.frame.block = header.map(str::to_owned);
                entry.block = block;
                self.entries.push(entry);
                // In a file without headings, later comments then go to the end and not to the top.
                self.heading.get_or_insert_default();
            }
            None => self.foreign.push((chunk, block)),
        }
    }

    /// None of these changes what a name means.
    fn is_our_import(&self, import: &str) -> bool {
        match import.split(' ').collect::<Vec<_>>()[..] {
            ["use", "super", ":", ":", _, ";"] => true,
            ["pub", "(", "super", ")", "use", name, ";"] => self.macros.contains(name),
            _ => false,
        }
    }

    /// The function of a macro that has one rule, no arguments and nothing else in it.
    fn in_macro(
        &self,
        rules: &ast::MacroRules,
        chunk: &Chunk,
        edition: Edition,
    ) -> Option<FiledFn> {
        let installed = rules.token_tree()?;
        let [matcher, expansion] = &installed.syntax().children().collect::<Vec<_>>()[..] else {
            return None;
        };
        let attributes =
            &self.text[chunk.code.start..syntax::start_after_attributes(rules.syntax())];
        if syntax::tokens(matcher).count() != 2 || !text::tokens(attributes).is_empty() {
            return None;
        }
        let range = bytes(expansion.text_range());
        let inside = syntax::parse(&self.text[range.start + 1..range.end - 1], edition).ok()?;
        let [only] = &inside.syntax().children().collect::<Vec<_>>()[..] else {
            return None;
        };
        let function = ast::Fn::cast(only.clone())?;
        let mut entry = FiledFn::new(&function, range.start + 1, chunk, edition)?;
        entry.frame.macro_name = Some(rules.name()?.to_string());
        Some(entry)
    }

    /// Only the comments below the last heading belong to the code.
    fn chunk(&mut self, code: Range<usize>, cursor: &mut usize) -> Chunk {
        let gap = (*cursor).min(code.start);
        let headings =
            text::comments(&self.text[gap..code.start]).filter(|it| comment::is_heading(it.text));
        let below_headings = gap + headings.last().map_or(0, |it| it.end());
        self.set_loose(gap..below_headings);
        let above = &self.text[below_headings..code.start];
        let start = code.start - above.trim_start().len();
        let rest = self.text[code.end..].lines().next().unwrap_or_default();
        let comment = Some(rest).filter(|rest| rest.trim_start().starts_with("//"));
        *cursor = code.end + comment.map_or(0, |it| it.trim_end().len());
        Chunk {
            whole: start..*cursor,
            code,
        }
    }
}

impl FiledFn {
    /// `function` was parsed from the text that starts at `offset` of the file.
    fn new(function: &ast::Fn, offset: usize, chunk: &Chunk, edition: Edition) -> Option<Self> {
        let written = Function::of(function)?;
        let end = offset + bytes(function.syntax().text_range()).end;
        let attributes = function.syntax().children().filter_map(ast::Attr::cast);
        Some(Self {
            frame: Frame {
                attributes: attributes.map(|it| it.to_string()).collect(),
                visibility: function.visibility().iter().join(""),
                ..Frame::default()
            },
            name: function.name()?.to_string(),
            fingerprint: Digest::of([syntax::function_fingerprint_text(function, edition)]),
            function_range: end - written.text().len()..end,
            function: written,
            chunk: chunk.clone(),
            block: None,
        })
    }
}

fn header(text: &str) -> Range<usize> {
    let start = text::bom_length(text);
    let lines = text[start..].split_inclusive('\n');
    let comments = lines.take_while(|line| line.starts_with("//") && !comment::is_heading(line));
    let end = start + comments.map(str::len).sum::<usize>();
    let stands_apart = text[end..].lines().next().unwrap_or("").trim().is_empty();
    start..if stands_apart { end } else { start }
}
