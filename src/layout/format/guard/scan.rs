// Finds the functions of a file, and hashes each with the headers of what is around it.

use super::group::{
    CLOSE_BRACE, CLOSE_ROUND, CLOSE_SQUARE, COMMA, GREATER, Group, Kind, OPEN_BRACE, OPEN_ROUND,
    OPEN_SQUARE, SEMICOLON, USE,
};
use super::token::{END, INNER_ATTRIBUTE, OUTER_ATTRIBUTE, SEED, next_token, skip_preamble};

/// Brackets that lie deeper count as plain tokens.
const DEEPEST: usize = 48;

#[derive(Clone, Copy)]
pub(super) struct Scan<'t> {
    pub(super) rest: &'t [u8],
    /// The hash of the function that has just ended, or else 0.
    pub(super) function: u64,
    group: Group,
    around: [Group; DEEPEST],
    depth: usize,
}

impl<'t> Scan<'t> {
    pub(super) const fn new(text: &'t [u8]) -> Self {
        let file = Group::new(Kind::Items, SEED);
        Self {
            rest: skip_preamble(text),
            function: 0,
            group: file,
            around: [file; DEEPEST],
            depth: 0,
        }
    }

    /// Reads to the end of the next function, or until no more than `left` bytes are left.
    pub(super) const fn advance(mut self, left: usize) -> Self {
        self.function = 0;
        while self.function == 0 && self.rest.len() > left {
            let (token, rest) = next_token(self.rest);
            self.rest = rest;
            let (opens, closes) = match token {
                END => break,
                OPEN_BRACE | OPEN_ROUND | OPEN_SQUARE | OUTER_ATTRIBUTE | INNER_ATTRIBUTE => {
                    (true, false)
                }
                CLOSE_BRACE | CLOSE_ROUND | CLOSE_SQUARE => (false, self.depth > 0),
                USE => (
                    self.depth < DEEPEST && self.group.starts_import(rest),
                    false,
                ),
                SEMICOLON => (false, matches!(self.group.kind, Kind::Import)),
                _ => (false, false),
            };
            if opens {
                self.depth += 1;
            }
            if opens && self.depth <= DEEPEST {
                self.around[self.depth - 1] = self.group;
                self.group = self.group.open(token);
            } else if closes && self.depth <= DEEPEST {
                let kind = self.group.kind;
                self.group = self.around[self.depth - 1].close(self.group);
                // Braces before these marks hold a generic argument, as in `Log<{ N }>`.
                if matches!(kind, Kind::Items | Kind::Function)
                    && !matches!(next_token(rest).0, GREATER | COMMA)
                {
                    if let Kind::Function = kind {
                        self.function = self.group.settled | 1;
                    }
                    self.group = self.group.restart();
                }
            } else {
                self.group = self.group.add(token);
            }
            if closes {
                self.depth -= 1;
            }
        }
        self
    }
}
