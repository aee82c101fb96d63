//! One spelling for the literals that rustfmt may respell.

use ra_ap_syntax::SyntaxKind::{BYTE_STRING, C_STRING, FLOAT_NUMBER, INT_NUMBER, STRING};
use ra_ap_syntax::SyntaxToken;

pub fn push_canonical(out: &mut String, token: &SyntaxToken) {
    let text = token.text();
    match token.kind() {
        INT_NUMBER if text.starts_with("0x") => out.push_str(&text.to_ascii_lowercase()),
        FLOAT_NUMBER => push_float(out, text),
        STRING | BYTE_STRING | C_STRING => push_string(out, &text.replace("\r\n", "\n")),
        _ => out.push_str(text),
    }
}

/// `1.0` is `1.`, and `1.0e3` is `1e3`.
fn push_float(out: &mut String, text: &str) {
    let (whole, rest) = text.split_once('.').unwrap_or((text, ""));
    let suffix = rest.trim_start_matches(['0', '_']);
    if suffix.starts_with(|c: char| c.is_ascii_digit()) {
        out.push_str(text);
    } else if suffix.is_empty() && text.contains('.') {
        out.extend([whole, "."]);
    } else {
        out.extend([whole, suffix]);
    }
}

/// A backslash at the end of a line stands for nothing.
pub fn push_string(out: &mut String, text: &str) {
    if text.trim_start_matches(['b', 'c']).starts_with('r') {
        return out.push_str(text);
    }
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        if c != '\\' {
            out.push(c);
        } else if chars.peek() == Some(&'\n') {
            while chars
                .next_if(|c| matches!(c, ' ' | '\t' | '\n' | '\r'))
                .is_some()
            {}
        } else {
            out.push(c);
            out.extend(chars.next());
        }
    }
}
