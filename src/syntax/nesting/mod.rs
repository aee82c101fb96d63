//! Bounds how deep a text's syntax tree can be, from its tokens alone. Parsers and visitors
//! recurse, so this check comes before any of them.
//!
//! Every operator counts as a level until a separator shows that the parser is back in a list. The
//! parser reads on after a syntax error, and may swallow a separator, so in doubt the count goes on.

#[cfg(test)]
mod tests;

use std::ops::Range;

use ra_ap_syntax::SyntaxKind::{self, IDENT, LIFETIME_IDENT};
use ra_ap_syntax::{Edition, T};

use super::{Invalid, Lines, lex};

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub bytes: usize,
    /// Brackets open at once.
    pub brackets: usize,
    /// Brackets, operators, calls and `else`s along one path down the tree.
    pub depth: usize,
}

impl Limits {
    /// These hold for a source file.
    pub const FILE: Self = Self {
        bytes: 16 << 20,
        brackets: 256,
        depth: 4096,
    };
    /// These hold for one function, and for any text that goes to `syn`.
    pub const FUNCTION: Self = Self {
        bytes: 1 << 20,
        brackets: 64,
        depth: 512,
    };
}

/// Takes any text, in linear time and constant stack.
pub fn check(text: &str, edition: Edition, limits: Limits) -> Result<(), Invalid> {
    let refuse = |offset: usize, message: String| Invalid {
        line: Lines::of(&text[..offset]).number(offset),
        message,
        past_limits: true,
    };
    if text.len() > limits.bytes {
        let most = limits.bytes >> 20;
        return Err(refuse(0, format!("it is larger than {most} MiB")));
    }
    let mut outer: Vec<Group> = Vec::new();
    let mut group = Group::default();
    let mut tokens = glued(lex(text, edition)).peekable();
    while let Some((kind, range)) = tokens.next() {
        let next = tokens.peek().map_or(SyntaxKind::EOF, |it| it.0);
        match kind {
            T!['('] | T!['['] | T!['{'] => {
                group.open(kind);
                let above = group.above + group.chain + 1;
                outer.push(std::mem::take(&mut group));
                group.above = above;
            }
            T![')'] | T![']'] | T!['}'] => {
                if let Some(parent) = outer.pop() {
                    let height = std::mem::replace(&mut group, parent).height();
                    group.tallest_child = group.tallest_child.max(height + 1);
                }
            }
            _ => group.step(kind, next),
        }
        if outer.len() > limits.brackets {
            let message = format!("it nests more than {} brackets", limits.brackets);
            return Err(refuse(range.start, message));
        }
        if group.above + group.chain + group.tallest_child > limits.depth {
            let message = format!("it chains more than {} operations", limits.depth);
            return Err(refuse(range.start, message));
        }
        if group.is_ended_by(kind, next) {
            group.end_element();
        } else if matches!(kind, T![,] | T![;]) {
            group.last = Last::Other;
        }
    }
    Ok(())
}

/// Joins the pairs of marks whose halves would mislead us.
fn glued(
    tokens: impl Iterator<Item = (SyntaxKind, Range<usize>)>,
) -> impl Iterator<Item = (SyntaxKind, Range<usize>)> {
    let mut tokens = tokens.peekable();
    std::iter::from_fn(move || {
        let (first, range) = tokens.next()?;
        let second = tokens.peek().filter(|it| it.1.start == range.end);
        let pair = match (first, second.map(|it| it.0)) {
            (T![=], Some(T![>])) => T![=>],
            (T![-], Some(T![>])) => T![->],
            (T![<], Some(T![=])) => T![<=],
            (T![<], Some(T![<])) => T![<<],
            (T![|], Some(T![|])) => T![||],
            (T![:], Some(T![:])) => T![::],
            _ => return Some((first, range)),
        };
        Some((pair, range.start..tokens.next()?.1.end))
    })
}

/// The inside of one pair of brackets: a list of statements, arguments or items.
#[derive(Default)]
struct Group {
    /// The depth of the brackets themselves, and of what may still be open inside them.
    above: usize,
    /// The operations in the current element, each of which may add a level.
    chain: usize,
    tallest_child: usize,
    tallest_element: usize,
    last: Last,
    /// Between `<` and `>`, or a closure's bars, a comma ends no element.
    open_angles: usize,
    may_be_in_parameters: bool,
    /// A `let` or a `for` has yet to get its `=` or `in`.
    is_in_pattern: bool,
    is_impl: bool,
}

/// What the latest token of an element was.
#[derive(Clone, Copy, Default, PartialEq)]
enum Last {
    Operand,
    /// An attribute has begun.
    Hash,
    /// The word after `do` is a keyword.
    Do,
    Arrow,
    /// It was the block of an arm, which needs no comma.
    Arm,
    #[default]
    Other,
}

impl Group {
    fn open(&mut self, bracket: SyntaxKind) {
        if bracket == T!['['] && self.last == Last::Hash {
            self.last = Last::Other;
        } else {
            self.chain += 1;
            let is_arm = bracket == T!['{'] && self.last == Last::Arrow;
            self.last = if is_arm { Last::Arm } else { Last::Operand };
        }
    }

    fn step(&mut self, kind: SyntaxKind, next: SyntaxKind) {
        match kind {
            T![,] | T![;] => return,
            // The angle was a comparison in an arm, unless the text is invalid. So what it may have
            // left open stays in the count for good.
            T![=>] if self.is_in_list() => {
                self.above += std::mem::take(&mut self.chain);
                (self.open_angles, self.may_be_in_parameters) = (0, false);
            }
            T![!] if self.last == Last::Hash => return,
            T![<] => self.open_angles += 1,
            // `A<<B as C>::D, E>` begins like a shift.
            T![<<] if !next.is_literal() => self.open_angles += 2,
            T![>] => self.open_angles = self.open_angles.saturating_sub(1),
            // After an operand a bar is an operator, or it ends the parameters.
            T![|] => self.may_be_in_parameters = self.last != Last::Operand,
            // `||` may end one list of parameters and begin another. Where the parser misses a
            // name, it skips the first bar.
            T![||] if self.chain > 0 && !matches!(self.last, Last::Operand | Last::Arrow) => {
                self.may_be_in_parameters = true;
            }
            T![impl] => self.is_impl |= self.chain <= 1,
            T![for] if self.is_impl || next == T![<] => {}
            T![for] | T![let] => self.is_in_pattern = true,
            T![in] | T![=] if self.last == Last::Operand => self.is_in_pattern = false,
            _ => {}
        }
        let is_free = matches!(kind, T![#] | T![:] | IDENT | LIFETIME_IDENT) || kind.is_literal();
        self.chain += usize::from(!is_free);
        self.last = match kind {
            T![#] => Last::Hash,
            T![do] => Last::Do,
            T![=>] if self.last == Last::Operand => Last::Arrow,
            IDENT if self.last == Last::Do => Last::Other,
            IDENT | T![?] | T![_] | T![self] | T![Self] | T![true] | T![false] => Last::Operand,
            _ if kind.is_literal() => Last::Operand,
            _ => Last::Other,
        };
    }

    /// Whether `next` surely begins another element of the list.
    fn is_ended_by(&self, kind: SyntaxKind, next: SyntaxKind) -> bool {
        let is_in_list = self.is_in_list();
        let is_complete = matches!(self.last, Last::Operand | Last::Arm);
        // No word carries an expression on, as an operator or a bracket would.
        let is_word = matches!(next, IDENT | LIFETIME_IDENT | T![#] | T![_])
            || (next.is_keyword(Edition::CURRENT) && !matches!(next, T![else] | T![as] | T![in]));
        let starts_anew = is_word || next.is_literal();
        match kind {
            T![,] if is_in_list => false,
            T![,] | T![;] if self.is_in_pattern => is_complete && starts_anew,
            T![,] | T![;] => is_complete || (starts_anew && !is_in_list),
            T!['}'] if self.is_in_pattern || self.may_be_in_parameters => false,
            // The angle may have been a comparison, as in `if a < b {}`.
            T!['}'] if is_in_list => matches!(next, T![if] | T![let] | T![match] | T![while]),
            T!['}'] if self.last == Last::Arm => starts_anew || matches!(next, T!['('] | T!['[']),
            T!['}'] => is_word,
            _ => false,
        }
    }

    fn is_in_list(&self) -> bool {
        self.open_angles > 0 || self.may_be_in_parameters
    }

    fn height(&self) -> usize {
        self.tallest_element.max(self.chain + self.tallest_child)
    }

    fn end_element(&mut self) {
        *self = Self {
            above: self.above,
            tallest_element: self.height(),
            ..Self::default()
        };
    }
}
