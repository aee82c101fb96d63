//! Bounds how deep a text's syntax tree can be, from its tokens alone. Parsers and visitors
//! recurse, so this check comes before any of them.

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
    let mut previous = (T![;], 0..0);
    for (kind, range) in lex(text, edition) {
        match kind {
            T!['('] | T!['['] | T!['{'] => {
                let is_attribute = kind == T!['['] && matches!(previous.0, T![#] | T![!]);
                group.chain += usize::from(!is_attribute);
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
            _ => group.step((kind, &range), (previous.0, &previous.1)),
        }
        if outer.len() > limits.brackets {
            let message = format!("it nests more than {} brackets", limits.brackets);
            return Err(refuse(range.start, message));
        }
        if group.above + group.chain + group.tallest_child > limits.depth {
            let message = format!("it chains more than {} operations", limits.depth);
            return Err(refuse(range.start, message));
        }
        previous = (kind, range);
    }
    Ok(())
}

type Lexed<'a> = (SyntaxKind, &'a std::ops::Range<usize>);

/// The inside of one pair of brackets: a list of statements, arguments or items.
#[derive(Default)]
struct Group {
    /// The depth of the brackets themselves.
    above: usize,
    /// The operations in the current element, each of which may add a level.
    chain: usize,
    tallest_child: usize,
    tallest_element: usize,
    /// Between `<` and `>`, or a closure's bars, a comma ends no element.
    open_angles: usize,
    in_closure_parameters: bool,
}

impl Group {
    fn step(&mut self, (kind, range): Lexed, (previous, before): Lexed) {
        let follows = |mark| before.end == range.start && previous == mark;
        let is_word = kind == IDENT || kind.is_keyword(Edition::CURRENT);
        let starts_statement = matches!(kind, T![#] | LIFETIME_IDENT)
            || (is_word && !matches!(kind, T![else] | T![as] | T![in]));
        if previous == T!['}'] && starts_statement {
            self.end_element();
        }
        match kind {
            T![;] => self.end_element(),
            T![>] if follows(T![=]) => self.end_element(),
            T![,] if self.open_angles == 0 && !self.in_closure_parameters => self.end_element(),
            T![<] | T![=] if follows(T![<]) => {
                self.open_angles = self.open_angles.saturating_sub(1);
                self.chain += 1;
            }
            T![<] => {
                self.open_angles += 1;
                self.chain += 1;
            }
            T![>] => {
                let closes = usize::from(!follows(T![-]));
                self.open_angles = self.open_angles.saturating_sub(closes);
                self.chain += 1;
            }
            T![|] => {
                let after_operand = previous.is_literal()
                    || matches!(previous, IDENT | T![')'] | T![']'] | T![?] | T![self])
                    || follows(T![|]);
                self.in_closure_parameters = !self.in_closure_parameters && !after_operand;
                self.chain += 1;
            }
            T![:] if follows(T![:]) => self.chain += 1,
            T![!] if previous == T![#] => {}
            T![,] | T![#] | T![:] | IDENT | LIFETIME_IDENT => {}
            _ => self.chain += usize::from(!kind.is_literal()),
        }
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

#[cfg(test)]
mod tests {
    use super::*;

    fn passes(repeated: &str) -> bool {
        let text = format!("fn f() {{ {} }}", repeated.repeat(2000));
        check(&text, Edition::Edition2024, Limits::FUNCTION).is_ok()
    }

    #[test]
    fn every_way_to_nest_is_refused() {
        for step in [
            "(",
            "{",
            "!",
            "&",
            "- ",
            "1 + ",
            "a = ",
            ".a",
            "?",
            "()",
            "[0]",
            "a::",
            "|| ",
            "|a, b| ",
            "A<B, ",
            "fn() -> ",
            "return ",
            "a as ",
            "if a {} else ",
            "a @ ",
            "a > ",
        ] {
            assert!(!passes(step), "{step}");
        }
    }

    #[test]
    fn long_flat_code_is_not_refused() {
        for step in [
            "a.b().c(); ",
            "-1, ",
            "A << 3, ",
            "a || b, ",
            "x if x < 3 => 1, ",
            "fn g() {} ",
            "if a { b } ",
            "#[doc = \"a\"] ",
            "#![a] ",
            "Vec<u8>, ",
            "|a| a, ",
            "\"((\" ",
            "// (\n",
        ] {
            assert!(passes(step), "{step}");
        }
    }

    #[test]
    fn chains_add_up_across_brackets() {
        let text = "(".repeat(30) + "a" + &format!("){}", ".b".repeat(30)).repeat(30);
        assert!(check(&text, Edition::Edition2024, Limits::FUNCTION).is_err());
    }
}
