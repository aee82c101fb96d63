// Hashes the tokens between two brackets, without those that rustfmt may add or take away.

use super::token::{
    ARROW, DOTS, END, INNER_ATTRIBUTE, OUTER_ATTRIBUTE, PATH, SEED, mix, next_token,
};

const AS: u64 = next_token(b"as").0;
const BREAK: u64 = next_token(b"break").0;
const CFG: u64 = next_token(b"cfg").0;
const CONTINUE: u64 = next_token(b"continue").0;
const C_ABI: u64 = next_token(b"\"C\"").0;
const EXTERN: u64 = next_token(b"extern").0;
const FN: u64 = next_token(b"fn").0;
const MATCH: u64 = next_token(b"match").0;
const PUB: u64 = next_token(b"pub").0;
const RETURN: u64 = next_token(b"return").0;
const SELF: u64 = next_token(b"self").0;
const TRY: u64 = next_token(b"try").0;
const UNSAFE: u64 = next_token(b"unsafe").0;
pub(super) const USE: u64 = next_token(b"use").0;
const VEC: u64 = next_token(b"vec").0;
const WHERE: u64 = next_token(b"where").0;
const WILDCARD: u64 = next_token(b"_").0;

const BANG: u64 = b'!' as u64;
const COLON: u64 = b':' as u64;
pub(super) const COMMA: u64 = b',' as u64;
pub(super) const GREATER: u64 = b'>' as u64;
const LESS: u64 = b'<' as u64;
const PIPE: u64 = b'|' as u64;
pub(super) const SEMICOLON: u64 = b';' as u64;
pub(super) const OPEN_BRACE: u64 = b'{' as u64;
pub(super) const OPEN_ROUND: u64 = b'(' as u64;
pub(super) const OPEN_SQUARE: u64 = b'[' as u64;
pub(super) const CLOSE_BRACE: u64 = b'}' as u64;
pub(super) const CLOSE_ROUND: u64 = b')' as u64;
pub(super) const CLOSE_SQUARE: u64 = b']' as u64;

// These stand in `Group::previous` where no one token does.
const START: u64 = END + 0x10;
const OPTIONAL_START: u64 = END + 0x11;
const OPTIONAL_END: u64 = END + 0x12;
const TRY_CALL: u64 = END + 0x13;
const VEC_CALL: u64 = END + 0x14;

#[derive(Clone, Copy)]
pub(super) enum Kind {
    /// A file, a module, an `impl` or a trait.
    Items,
    /// The body of a function that is an item.
    Function,
    Block,
    /// The braces around the body of a closure or of a match arm.
    Optional,
    Round,
    Square,
    /// The argument of `try!`, which may become the operand of a `?`.
    Try,
    Attribute,
    /// A visibility or an inner attribute.
    Ignored,
    /// A `use` declaration up to its semicolon, or braces in one.
    Import,
}

#[derive(Clone, Copy)]
pub(super) struct Group {
    pub(super) kind: Kind,
    /// The hash with which each item or imported path of the group starts.
    prefix: u64,
    hash: u64,
    /// The hash without the last tokens, if they mean nothing at the end of the group.
    pub(super) settled: u64,
    /// The hash without the previous token.
    before: u64,
    previous: u64,
    earlier: u64,
    /// The value of the last group in round brackets.
    inner: u64,
    /// The paths of the `use` declarations, in no order.
    imports: u64,
    /// The `cfg` attributes that wait for what they are on.
    condition: u64,
    /// Commas part expressions here, as in `f(a, -b)`.
    is_list: bool,
    is_match: bool,
    awaits_match: bool,
    awaits_function: bool,
    in_jump: bool,
    has_statement: bool,
}

impl Group {
    pub(super) const fn new(kind: Kind, prefix: u64) -> Self {
        Self {
            kind,
            prefix,
            hash: prefix,
            settled: prefix,
            before: prefix,
            previous: START,
            earlier: START,
            inner: 0,
            imports: 0,
            condition: 0,
            is_list: matches!(kind, Kind::Round | Kind::Square),
            is_match: false,
            awaits_match: false,
            awaits_function: false,
            in_jump: false,
            has_statement: false,
        }
    }

    /// Forgets the item that has ended.
    pub(super) const fn restart(&self) -> Self {
        Self::new(self.kind, self.prefix)
    }

    /// Whether a `use` before `rest` starts a declaration. A macro may take the word for anything.
    pub(super) const fn starts_import(&self, rest: &[u8]) -> bool {
        let is_path = !matches!(
            next_token(rest).0,
            CLOSE_BRACE | CLOSE_ROUND | CLOSE_SQUARE | ARROW | LESS
        );
        self.starts_statement() && is_path && !matches!(self.kind, Kind::Round | Kind::Square)
    }

    const fn starts_statement(&self) -> bool {
        matches!(
            self.previous,
            START | OPTIONAL_START | SEMICOLON | CLOSE_BRACE | OPTIONAL_END | PUB
        )
    }

    /// Returns the group that `token` opens in this one.
    pub(super) const fn open(&self, token: u64) -> Self {
        match (self.kind, self.previous, token) {
            (Kind::Import, ..) => Self::new(Kind::Import, self.hash),
            (.., USE) => Self::new(Kind::Import, SEED ^ self.condition),
            (.., OUTER_ATTRIBUTE) => Self::new(Kind::Attribute, SEED),
            (.., INNER_ATTRIBUTE) | (_, PUB, OPEN_ROUND) => Self::new(Kind::Ignored, SEED),
            (_, TRY_CALL, _) => self.continued(Kind::Try),
            (_, VEC_CALL, _) | (.., OPEN_SQUARE) => Self::new(Kind::Square, SEED),
            (.., OPEN_ROUND) => Self::new(Kind::Round, SEED),
            (Kind::Items, ..) if self.awaits_function => Self::new(Kind::Function, SEED),
            (Kind::Items, ..) => Self::new(Kind::Items, self.settled),
            (_, ARROW | PIPE | OPTIONAL_START, _) => self.continued(Kind::Optional),
            _ => Self {
                is_match: self.awaits_match && self.previous != UNSAFE,
                ..Self::new(Kind::Block, SEED)
            },
        }
    }

    /// Returns a group whose tokens count as if its brackets were not there.
    const fn continued(&self, kind: Kind) -> Self {
        Self {
            previous: OPTIONAL_START,
            is_list: self.is_list,
            is_match: self.is_match,
            ..Self::new(kind, self.hash)
        }
    }

    /// Takes in a group that has ended.
    pub(super) const fn close(mut self, inner: Self) -> Self {
        let value = mix(inner.settled, inner.imports);
        match inner.kind {
            Kind::Import => {
                self.condition = 0;
                self.imports ^= inner.import(COMMA).imports;
                self.previous = if let Kind::Import = self.kind {
                    START
                } else {
                    SEMICOLON
                };
                self
            }
            Kind::Attribute if inner.earlier == CFG => Self {
                condition: mix(self.condition, value),
                ..self
            },
            Kind::Attribute | Kind::Ignored => self,
            Kind::Optional if !inner.has_statement && inner.imports == 0 => Self {
                hash: inner.settled,
                settled: inner.settled,
                previous: if inner.previous == CLOSE_BRACE {
                    CLOSE_BRACE
                } else {
                    OPTIONAL_END
                },
                ..self
            },
            Kind::Try => Self {
                hash: inner.settled,
                ..self
            }
            .add(b'?' as u64),
            Kind::Round => {
                let is_doubled = inner.settled == mix(SEED, inner.inner);
                self.inner = if is_doubled {
                    inner.inner
                } else {
                    mix(value, CLOSE_ROUND)
                };
                self.push(self.inner, CLOSE_ROUND)
            }
            Kind::Square => self.push(mix(value, CLOSE_SQUARE), CLOSE_SQUARE),
            Kind::Items | Kind::Function | Kind::Block | Kind::Optional => {
                self.awaits_match &= !inner.is_match;
                self.push(mix(value, CLOSE_BRACE), CLOSE_BRACE)
            }
        }
    }

    /// Takes in a token that is no bracket.
    pub(super) const fn add(mut self, token: u64) -> Self {
        match (self.kind, self.previous, token) {
            (Kind::Import, ..) => return self.import(token),
            (Kind::Items, _, SEMICOLON) => return self.restart(),
            (_, START | OPTIONAL_START | SEMICOLON | CLOSE_BRACE, SEMICOLON)
            | (_, EXTERN, C_ABI)
            | (.., WHERE) => return self,
            (_, START | COMMA | CLOSE_BRACE | OPTIONAL_END, PIPE) if self.is_match => return self,
            (.., COMMA) if self.is_list => return self.push_unless_last(token),
            (Kind::Round, START | COMMA, WILDCARD | DOTS) => return self.push_unless_last(token),
            (.., COMMA | PUB) => {
                return Self {
                    previous: token,
                    ..self
                };
            }
            (.., SEMICOLON) if self.in_jump => {
                self.in_jump = false;
                return self.push_unless_last(token);
            }
            (.., SEMICOLON) => self.has_statement = true,
            (_, COMMA, GREATER | PIPE) if self.is_list => self.hash = self.before,
            (_, PATH, LESS) => self.hash = self.before,
            (_, LESS, GREATER) => return self.without_previous(self.earlier),
            // `a: a` is `a`.
            (_, COLON, _) if token == self.earlier => return self.without_previous(token),
            (_, TRY, BANG) => return self.without_previous(TRY_CALL),
            (_, VEC, BANG) => return self.push(token, VEC_CALL),
            (.., RETURN | BREAK | CONTINUE) => self.in_jump |= self.starts_statement(),
            (.., MATCH) => self.awaits_match = true,
            (_, FN, _) => self.awaits_function = true,
            _ => {}
        }
        self.push(token, token)
    }

    const fn push(mut self, value: u64, token: u64) -> Self {
        self.before = self.hash;
        self.hash = mix(self.hash ^ self.condition, value);
        self.condition = 0;
        self.settled = self.hash;
        self.earlier = self.previous;
        self.previous = token;
        self
    }

    const fn push_unless_last(self, token: u64) -> Self {
        Self {
            settled: self.settled,
            ..self.push(token, token)
        }
    }

    const fn without_previous(self, previous: u64) -> Self {
        Self {
            hash: self.before,
            settled: self.before,
            previous,
            ..self
        }
    }

    /// `a::{b, c}` is `a::c` and `a::b`, and `a as a` is `a`.
    const fn import(mut self, token: u64) -> Self {
        match (self.previous, token) {
            (_, PATH) => self,
            (START, COMMA) => Self {
                hash: self.prefix,
                ..self
            },
            (_, COMMA) => Self {
                imports: self.imports ^ self.hash,
                ..self.restart()
            },
            (_, SELF) => {
                self.previous = token;
                self
            }
            (AS, _) if token == self.earlier => self.without_previous(token),
            _ => self.push(token, token),
        }
    }
}
