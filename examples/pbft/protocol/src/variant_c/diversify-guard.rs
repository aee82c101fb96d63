// Written by `cargo diversify`. Do not edit it.
//
// The compiler runs this code, and none of it is in the program. It stops a build of this variant
// when a function that the variant replaces has changed since the replacement was accepted.

extern crate core as language;

// Splits Rust text into tokens. A mark is its byte, and any other token is a hash of its text.

const END: u64 = 0x100;
const ARROW: u64 = 0x101;
const DOTS: u64 = 0x102;
const PATH: u64 = 0x103;
const OUTER_ATTRIBUTE: u64 = 0x104;
const INNER_ATTRIBUTE: u64 = 0x105;
const SEED: u64 = 0xcbf2_9ce4_8422_2325;
const PRIME: u128 = 0x100_0000_01b3;

const fn mix(hash: u64, token: u64) -> u64 {
    let wide = (hash ^ 0xa076_1d64_78bd_642f) as u128 * (token ^ 0xe703_7ed1_a0b4_28db) as u128;
    (wide >> 64) as u64 ^ wide as u64
}

/// Returns the first token of `text`, and what follows it.
const fn next_token(text: &[u8]) -> (u64, &[u8]) {
    let text = skip_space(text);
    match text {
        [] => (END, text),
        [b'r', b'"' | b'#', ..] | [b'b' | b'c', b'r', b'"' | b'#', ..] => raw(text),
        [b'a'..=b'z' | b'A'..=b'Z' | b'_' | 0x80..=0xff, ..] => word(SEED, text),
        [b'0'..=b'9', ..] => number(text),
        [b'"', rest @ ..] => quoted(b'"', rest),
        [b'\'', rest @ ..] => match rest {
            [b'\\', ..]
            | [_, b'\'', ..]
            | [0xc0..=0xdf, _, b'\'', ..]
            | [0xe0..=0xef, _, _, b'\'', ..]
            | [0xf0..=0xff, _, _, _, b'\'', ..] => quoted(b'\'', rest),
            _ => (b'\'' as u64, rest),
        },
        [b'=', b'>', rest @ ..] => (ARROW, rest),
        [b':', b':', rest @ ..] => (PATH, rest),
        [b'.', b'.', rest @ ..] => (DOTS, rest),
        // The `0` of `x.0.1` starts no fraction.
        [b'.', rest @ ..] if language::matches!(rest, [b'0'..=b'9', ..]) => word(DOTS, rest),
        [b'#', rest @ ..] => match skip_space(rest) {
            [b'[', rest @ ..] => (OUTER_ATTRIBUTE, rest),
            [b'!', b'[', rest @ ..] => (INNER_ATTRIBUTE, rest),
            _ => (b'#' as u64, rest),
        },
        [mark, rest @ ..] => (*mark as u64, rest),
    }
}

/// Skips a byte order mark and a shebang.
const fn skip_preamble(text: &[u8]) -> &[u8] {
    match text {
        [0xef, 0xbb, 0xbf, rest @ ..] => skip_preamble(rest),
        [b'#', b'!', rest @ ..] if !language::matches!(skip_space(rest), [b'[', ..]) => skip_line(rest),
        _ => text,
    }
}

const fn skip_space(mut text: &[u8]) -> &[u8] {
    let mut open_comments = 0_usize;
    loop {
        text = match text {
            [b' ' | b'\t'..=b'\r', rest @ ..] => rest,
            [b'/', b'*', rest @ ..] => {
                open_comments += 1;
                rest
            }
            [b'*', b'/', rest @ ..] if open_comments > 0 => {
                open_comments -= 1;
                rest
            }
            [_, rest @ ..] if open_comments > 0 => rest,
            [b'/', b'/', ..] => skip_line(text),
            _ => return text,
        }
    }
}

const fn skip_line(mut text: &[u8]) -> &[u8] {
    while let [0..=9 | 11..=0xff, rest @ ..] = text {
        text = rest;
    }
    text
}

const fn word(mut hash: u64, mut text: &[u8]) -> (u64, &[u8]) {
    while let [
        byte @ (b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | 0x80..=0xff),
        rest @ ..,
    ] = text
    {
        hash = ((hash ^ *byte as u64) as u128 * PRIME) as u64;
        text = rest;
    }
    (hash, text)
}

/// `0xFF` is `0xff`, `1.0` is `1.`, and `1.0e3` is `1e3`.
const fn number(text: &[u8]) -> (u64, &[u8]) {
    let (whole, rest) = digits(SEED, text);
    let fraction = match rest {
        [b'.', b'.' | b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => return (whole, rest),
        [b'.', fraction @ ..] => fraction,
        _ => return (whole, rest),
    };
    let mut suffix = fraction;
    while let [b'0' | b'_', rest @ ..] = suffix {
        suffix = rest;
    }
    match suffix {
        [b'1'..=b'9', ..] => digits(mix(whole, DOTS), fraction),
        [b'e' | b'E' | b'f', ..] => digits(whole, suffix),
        _ => (mix(whole, DOTS), suffix),
    }
}

const fn digits(mut hash: u64, mut text: &[u8]) -> (u64, &[u8]) {
    while let [
        byte @ (b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' | b'_'),
        rest @ ..,
    ] = text
    {
        if *byte != b'_' {
            hash = ((hash ^ (*byte | 0x20) as u64) as u128 * PRIME) as u64;
        }
        text = rest;
    }
    (hash, text)
}

/// A backslash at the end of a line stands for nothing, and nor does the indentation after it.
const fn quoted(quote: u8, mut text: &[u8]) -> (u64, &[u8]) {
    let mut hash = mix(SEED, quote as u64);
    let mut is_escaped = false;
    while let [byte, rest @ ..] = text {
        text = rest;
        if *byte == quote && !is_escaped {
            break;
        }
        is_escaped = *byte == b'\\' && !is_escaped;
        if is_escaped && language::matches!(text, [b'\r' | b'\n', ..]) {
            is_escaped = false;
            while let [b' ' | b'\t' | b'\n' | b'\r', rest @ ..] = text {
                text = rest;
            }
        } else if *byte != b'\r' {
            hash = ((hash ^ *byte as u64) as u128 * PRIME) as u64;
        }
    }
    (hash, text)
}

/// Reads a raw string or a raw identifier.
const fn raw(text: &[u8]) -> (u64, &[u8]) {
    let (mut hash, mut text) = word(SEED, text);
    let mut marks = 0;
    while let [b'#', rest @ ..] = text {
        marks += 1;
        text = rest;
    }
    text = match text {
        [b'"', rest @ ..] => rest,
        [b't', b'r', b'y', b'!', ..] => return word(SEED, text),
        _ => return word(hash, text),
    };
    // This counts the marks that the string still needs to end.
    let mut missing = usize::MAX;
    while let [byte, rest @ ..] = text {
        text = rest;
        missing = match byte {
            b'"' => marks,
            b'#' => missing - 1,
            _ => usize::MAX,
        };
        if *byte != b'\r' {
            hash = ((hash ^ *byte as u64) as u128 * PRIME) as u64;
        }
        if missing == 0 {
            break;
        }
    }
    (hash, text)
}

// Hashes the tokens between two brackets, without those that rustfmt may add or take away.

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
const USE: u64 = next_token(b"use").0;
const VEC: u64 = next_token(b"vec").0;
const WHERE: u64 = next_token(b"where").0;
const WILDCARD: u64 = next_token(b"_").0;

const BANG: u64 = b'!' as u64;
const COLON: u64 = b':' as u64;
const COMMA: u64 = b',' as u64;
const GREATER: u64 = b'>' as u64;
const LESS: u64 = b'<' as u64;
const PIPE: u64 = b'|' as u64;
const SEMICOLON: u64 = b';' as u64;
const OPEN_BRACE: u64 = b'{' as u64;
const OPEN_ROUND: u64 = b'(' as u64;
const OPEN_SQUARE: u64 = b'[' as u64;
const CLOSE_BRACE: u64 = b'}' as u64;
const CLOSE_ROUND: u64 = b')' as u64;
const CLOSE_SQUARE: u64 = b']' as u64;

// These stand in `Group::previous` where no one token does.
const START: u64 = END + 0x10;
const OPTIONAL_START: u64 = END + 0x11;
const OPTIONAL_END: u64 = END + 0x12;
const TRY_CALL: u64 = END + 0x13;
const VEC_CALL: u64 = END + 0x14;

#[derive(Clone, Copy)]
enum Kind {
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
struct Group {
    kind: Kind,
    /// The hash with which each item or imported path of the group starts.
    prefix: u64,
    hash: u64,
    /// The hash without the last tokens, if they mean nothing at the end of the group.
    settled: u64,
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
    const fn new(kind: Kind, prefix: u64) -> Self {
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
            is_list: language::matches!(kind, Kind::Round | Kind::Square),
            is_match: false,
            awaits_match: false,
            awaits_function: false,
            in_jump: false,
            has_statement: false,
        }
    }

    /// Forgets the item that has ended.
    const fn restart(&self) -> Self {
        Self::new(self.kind, self.prefix)
    }

    /// Whether a `use` before `rest` starts a declaration. A macro may take the word for anything.
    const fn starts_import(&self, rest: &[u8]) -> bool {
        let is_path = !language::matches!(
            next_token(rest).0,
            CLOSE_BRACE | CLOSE_ROUND | CLOSE_SQUARE | ARROW | LESS
        );
        self.starts_statement() && is_path && !language::matches!(self.kind, Kind::Round | Kind::Square)
    }

    const fn starts_statement(&self) -> bool {
        language::matches!(
            self.previous,
            START | OPTIONAL_START | SEMICOLON | CLOSE_BRACE | OPTIONAL_END | PUB
        )
    }

    /// Returns the group that `token` opens in this one.
    const fn open(&self, token: u64) -> Self {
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
    const fn close(mut self, inner: Self) -> Self {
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
    const fn add(mut self, token: u64) -> Self {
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

// Finds the functions of a file, and hashes each with the headers of what is around it.

/// Brackets that lie deeper count as plain tokens.
const DEEPEST: usize = 48;

#[derive(Clone, Copy)]
struct Scan<'t> {
    rest: &'t [u8],
    /// The hash of the function that has just ended, or else 0.
    function: u64,
    group: Group,
    around: [Group; DEEPEST],
    depth: usize,
}

impl<'t> Scan<'t> {
    const fn new(text: &'t [u8]) -> Self {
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
    const fn advance(mut self, left: usize) -> Self {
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
                SEMICOLON => (false, language::matches!(self.group.kind, Kind::Import)),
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
                if language::matches!(kind, Kind::Items | Kind::Function)
                    && !language::matches!(next_token(rest).0, GREATER | COMMA)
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

// Holds the hashes of the functions of `SOURCE`, and stops the build if one is missing.

/// No function is shorter than `fn f(){}`, so the table always has a free place.
const PLACES: usize = SOURCE.len() / 8 + 1;

#[derive(Clone, Copy)]
struct Progress {
    scan: Scan<'static>,
    table: [u64; PLACES],
}

/// Returns the place that holds `hash`, or else the free one where it belongs.
const fn place(table: &[u64; PLACES], hash: u64) -> usize {
    let mut place = (hash >> 32) as usize % PLACES;
    while table[place] != 0 && table[place] != hash {
        place = (place + 1) % PLACES;
    }
    place
}

const fn read(mut progress: Progress, parts_left: usize) -> Progress {
    let left = SOURCE.len() / 16 * parts_left;
    while progress.scan.rest.len() > left {
        progress.scan = progress.scan.advance(left);
        let hash = progress.scan.function;
        if hash != 0 {
            progress.table[place(&progress.table, hash)] = hash;
        }
    }
    progress
}

// rustc limits the steps of each constant, so the file is read in sixteen parts.
const PART_0: Progress = Progress {
    scan: Scan::new(SOURCE),
    table: [0; PLACES],
};
const PART_1: Progress = read(PART_0, 15);
const PART_2: Progress = read(PART_1, 14);
const PART_3: Progress = read(PART_2, 13);
const PART_4: Progress = read(PART_3, 12);
const PART_5: Progress = read(PART_4, 11);
const PART_6: Progress = read(PART_5, 10);
const PART_7: Progress = read(PART_6, 9);
const PART_8: Progress = read(PART_7, 8);
const PART_9: Progress = read(PART_8, 7);
const PART_10: Progress = read(PART_9, 6);
const PART_11: Progress = read(PART_10, 5);
const PART_12: Progress = read(PART_11, 4);
const PART_13: Progress = read(PART_12, 3);
const PART_14: Progress = read(PART_13, 2);
const PART_15: Progress = read(PART_14, 1);
const PART_16: Progress = read(PART_15, 0);
const TABLE: &[u64; PLACES] = &PART_16.table;

pub(super) const fn expect(hash: u64, item: &str) {
    if TABLE[place(TABLE, hash)] != 0 {
        return;
    }
    let parts = [
        "variant_c of `",
        item,
        "` is stale: the reference has changed since it was accepted; run `cargo diversify sync`",
    ];
    let (mut buffer, mut length, mut part) = ([0; 4096], 0, 0);
    while part < parts.len() {
        let mut text = parts[part].as_bytes();
        while let [byte, rest @ ..] = text {
            buffer[length] = *byte;
            length += 1;
            text = rest;
        }
        part += 1;
    }
    let mut message: &[u8] = &buffer;
    while let [rest @ .., 0] = message {
        message = rest;
    }
    // A new name needs no prelude, and draws no lint where there is one.
    use self::language::result::Result::Ok as Decoded;
    match language::str::from_utf8(message) {
        Decoded(message) => language::panic!("{}", message),
        _ => language::panic!("variant_c is stale; run `cargo diversify sync`"),
    }
}
