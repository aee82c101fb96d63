//! A variant file as it is on disk: the functions in it, and all else that somebody put there.

mod parse;

use std::collections::BTreeSet;
use std::ops::Range;

use super::comment;
use super::frame::Frame;
use super::guard::Guard;
use crate::domain::Digest;
use crate::items::Function;
use crate::syntax::{Lines, text};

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
    /// The modules through which the guards read the source. We write one.
    pub guard_modules: Vec<Chunk>,
    /// A guard that is not as we write one is `None`.
    pub guards: Vec<(Chunk, Option<Guard>)>,
    /// The comments that belong to no function, each with the heading above it.
    pub loose: Vec<(Option<String>, Range<usize>)>,
    /// The last heading so far, while the file is read.
    heading: Option<String>,
    macros: BTreeSet<String>,
    lines: Lines,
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
    /// The indices of its functions.
    pub members: Range<usize>,
}

/// Some code, with the comments above it and at the end of its last line.
#[derive(Clone, Debug)]
pub struct Chunk {
    pub whole: Range<usize>,
    pub code: Range<usize>,
}

impl VariantFile {
    pub fn line(&self, offset: usize) -> usize {
        self.lines.number(offset)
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

    pub fn comments(&self, range: &Range<usize>) -> Vec<&str> {
        text::comments(&self.text[range.clone()])
            .map(|it| it.text)
            .collect()
    }

    /// The ends of its `impl` that belong to a function: the first has the opening, the last the closing.
    pub fn ends_of(&self, index: usize) -> [Option<&Chunk>; 2] {
        let block = self.entries[index].block.map(|it| &self.blocks[it]);
        [
            block
                .filter(|it| it.members.start == index)
                .map(|it| &it.opening),
            block
                .filter(|it| it.members.end == index + 1)
                .map(|it| &it.closing),
        ]
    }

    /// The comments that belong to a function, apart from those inside it.
    pub fn comments_around(&self, index: usize) -> Vec<&str> {
        let FiledFn {
            chunk,
            function_range: function,
            ..
        } = &self.entries[index];
        let [opening, closing] = self
            .ends_of(index)
            .map(|it| it.map_or(0..0, |it| it.whole.clone()));
        let ranges = [
            opening,
            chunk.whole.start..function.start,
            function.end..chunk.whole.end,
            closing,
        ];
        ranges
            .iter()
            .flat_map(|range| self.comments(range))
            .collect()
    }

    pub fn comments_inside(&self, index: usize) -> Vec<&str> {
        self.comments(&self.entries[index].function_range)
    }

    /// Whether a function has comments inside it other than those that had this digest.
    pub fn has_new_comments_inside(&self, index: usize, original: Option<&Digest>) -> bool {
        comment::digest(&self.comments_inside(index)).is_some_and(|now| Some(&now) != original)
    }

    /// Whether somebody has put comments around or into a function that came with `original` ones.
    pub fn is_commented(&self, index: usize, original: Option<&Digest>) -> bool {
        self.has_new_comments_inside(index, original) || !self.comments_around(index).is_empty()
    }

    /// The offset of the first comment that somebody added and that belongs to no function.
    pub fn first_loose_comment(&self) -> Option<usize> {
        let mut header = text::comments(&self.text[self.header.clone()]);
        let added = header.find(|it| !comment::is_header(it.text));
        added
            .map(|it| self.header.start + it.start)
            .or(self.loose.first().map(|(_, range)| range.start))
    }
}
