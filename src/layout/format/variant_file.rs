//! A variant file as it is on disk: the functions in it, and all else that somebody put there.

use std::collections::BTreeSet;
use std::ops::Range;

use itertools::Itertools;
use ra_ap_syntax::SyntaxNode;
use ra_ap_syntax::ast::{self, AstNode, HasName, HasVisibility};

use super::frame::Frame;
use crate::domain::Digest;
use crate::items::Function;
use crate::syntax::{self, Invalid, bytes, code_range, text};
use crate::workspace::Edition;

pub const HEADER: &str =
    "// Written by `cargo diversify`. After editing a body, run `cargo diversify sync`.";

#[derive(Debug, Default)]
pub struct VariantFile {
    pub text: String,
    /// The comments at the top, up to the first blank line.
    pub header: Range<usize>,
    pub entries: Vec<FiledFn>,
    pub blocks: Vec<FiledImpl>,
    /// Our `use` lines.
    pub imports: Vec<Chunk>,
    /// The canonical text of each of `imports`, without its attributes.
    pub imported: BTreeSet<String>,
    /// What we would never write, with the index of its `impl` if it is in one.
    pub foreign: Vec<(Chunk, Option<usize>)>,
    /// The comments after the last item.
    pub footer: Range<usize>,
}

/// One function.
#[derive(Debug)]
pub struct FiledFn {
    pub frame: Frame,
    pub name: String,
    /// The function as it is written, so with the paths of the variant's module.
    pub function: Function,
    pub fingerprint: Digest,
    pub function_range: Range<usize>,
    /// Its whole macro, if it is in one.
    pub chunk: Chunk,
    pub block: Option<usize>,
}

#[derive(Debug)]
pub struct FiledImpl {
    /// The header, up to its opening brace.
    pub opening: Chunk,
    /// The closing brace, with the comments after the last member.
    pub closing: Chunk,
}

/// Some code, with the comments above it and at the end of its last line.
#[derive(Clone, Debug)]
pub struct Chunk {
    pub whole: Range<usize>,
    pub code: Range<usize>,
}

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
        file.footer = cursor..file.text.len();
        Ok(file)
    }

    pub fn line(&self, offset: usize) -> usize {
        text::line_number(&self.text, offset)
    }

    /// With `code` between its comments, and the indentation of its first line.
    pub fn recoded(&self, chunk: &Chunk, code: &str) -> String {
        let indentation = text::indentation(&self.text, chunk.whole.start);
        let before = &self.text[chunk.whole.start..chunk.code.start];
        let after = &self.text[chunk.code.end..chunk.whole.end];
        format!("{indentation}{before}{code}{after}")
    }

    pub fn code(&self, chunk: &Chunk) -> &str {
        &self.text[chunk.code.clone()]
    }

    pub fn whole(&self, chunk: &Chunk) -> String {
        self.recoded(chunk, self.code(chunk))
    }

    fn add_block(&mut self, block: &ast::Impl, cursor: &mut usize, edition: Edition) {
        let range = code_range(block.syntax());
        let Some(list) = block.assoc_item_list() else {
            return;
        };
        let open = bytes(list.syntax().text_range()).start;
        let opening = self.chunk(range.start..open + 1, cursor);
        let header = self.text[range.start..open].to_owned();
        for node in list.syntax().children() {
            let chunk = self.chunk(code_range(&node), cursor);
            self.add(&node, chunk, Some(&header), edition);
        }
        let closing = self.chunk(range.end - 1..range.end, cursor);
        self.blocks.push(FiledImpl { opening, closing });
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
                    return self.imports.push(chunk);
                }
                None
            }
            _ => None,
        };
        match entry {
            Some(mut entry) => {
                entry.frame.block = header.map(str::to_owned);
                entry.block = block;
                self.entries.push(entry);
            }
            None => self.foreign.push((chunk, block)),
        }
    }

    /// None of these changes what a name means.
    fn is_our_import(&self, import: &str) -> bool {
        match import.split(' ').collect::<Vec<_>>()[..] {
            ["use", "super", ":", ":", _, ";"] => true,
            ["pub", "(", "super", ")", "use", name, ";"] => {
                let definition = format!("macro_rules! {name} ");
                self.text.contains(&definition)
            }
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

    fn chunk(&self, code: Range<usize>, cursor: &mut usize) -> Chunk {
        let above = &self.text[(*cursor).min(code.start)..code.start];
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
    let comments = lines.take_while(|line| line.starts_with("//"));
    let end = start + comments.map(str::len).sum::<usize>();
    let stands_apart = text[end..].lines().next().unwrap_or("").trim().is_empty();
    start..if stands_apart { end } else { start }
}
