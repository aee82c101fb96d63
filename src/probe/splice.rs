//! Edits to source text, by byte range.

use std::ops::Range;

use ra_ap_syntax::TextRange;

pub struct Splice {
    pub range: Range<usize>,
    pub text: String,
}

impl Splice {
    pub fn insert(offset: impl Into<usize>, text: impl Into<String>) -> Self {
        let offset = offset.into();
        Self {
            range: offset..offset,
            text: text.into(),
        }
    }

    pub fn replace(range: TextRange, text: impl Into<String>) -> Self {
        Self {
            range: range.into(),
            text: text.into(),
        }
    }
}

/// The new text, and where in it each splice ended up. Splices do not overlap, and those at one
/// offset keep their order.
pub fn apply(text: &str, splices: &[Splice]) -> (String, Vec<Range<usize>>) {
    let mut order: Vec<usize> = (0..splices.len()).collect();
    order.sort_by_key(|&index| (splices[index].range.start, splices[index].range.end));
    let mut result = String::new();
    let mut places = vec![0..0; splices.len()];
    let mut copied = 0;
    for index in order {
        let splice = &splices[index];
        result += &text[copied..splice.range.start];
        places[index] = result.len()..result.len() + splice.text.len();
        result += &splice.text;
        copied = splice.range.end;
    }
    (result + &text[copied..], places)
}
