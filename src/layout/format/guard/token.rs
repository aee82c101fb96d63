// Splits Rust text into tokens. A mark is its byte, and any other token is a hash of its text.

pub(super) const END: u64 = 0x100;
pub(super) const ARROW: u64 = 0x101;
pub(super) const DOTS: u64 = 0x102;
pub(super) const PATH: u64 = 0x103;
pub(super) const OUTER_ATTRIBUTE: u64 = 0x104;
pub(super) const INNER_ATTRIBUTE: u64 = 0x105;
pub(super) const SEED: u64 = 0xcbf2_9ce4_8422_2325;
const PRIME: u128 = 0x100_0000_01b3;

pub(super) const fn mix(hash: u64, token: u64) -> u64 {
    let wide = (hash ^ 0xa076_1d64_78bd_642f) as u128 * (token ^ 0xe703_7ed1_a0b4_28db) as u128;
    (wide >> 64) as u64 ^ wide as u64
}

/// Returns the first token of `text`, and what follows it.
pub(super) const fn next_token(text: &[u8]) -> (u64, &[u8]) {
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
        [b'.', rest @ ..] if matches!(rest, [b'0'..=b'9', ..]) => word(DOTS, rest),
        [b'#', rest @ ..] => match skip_space(rest) {
            [b'[', rest @ ..] => (OUTER_ATTRIBUTE, rest),
            [b'!', b'[', rest @ ..] => (INNER_ATTRIBUTE, rest),
            _ => (b'#' as u64, rest),
        },
        [mark, rest @ ..] => (*mark as u64, rest),
    }
}

/// Skips a byte order mark and a shebang.
pub(super) const fn skip_preamble(text: &[u8]) -> &[u8] {
    match text {
        [0xef, 0xbb, 0xbf, rest @ ..] => skip_preamble(rest),
        [b'#', b'!', rest @ ..] if !matches!(skip_space(rest), [b'[', ..]) => skip_line(rest),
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
        if is_escaped && matches!(text, [b'\r' | b'\n', ..]) {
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
