//! How much of the doc comments around an item a prompt keeps.

use super::Mode;

const MOST_LINES: usize = 12;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Docs {
    None,
    /// The first paragraph.
    Summary,
    /// All before the first example.
    Prose,
}

impl Docs {
    /// A model that sees no body has only prose to go by.
    pub fn for_mode(mode: Mode) -> Self {
        match mode {
            Mode::Blind => Self::Prose,
            Mode::Open => Self::Summary,
        }
    }

    /// Shortens each doc comment in `code`, and drops blank lines.
    pub fn abridge(self, code: &str) -> String {
        let most = if self == Self::None { 0 } else { MOST_LINES };
        let mut left = most;
        let is_kept = |line: &&str| {
            let Some(doc) = line.trim_start().strip_prefix("///").map(str::trim) else {
                left = most;
                return !line.trim().is_empty();
            };
            let starts_example = doc.starts_with("```") || doc.starts_with("# Example");
            if starts_example || (doc.is_empty() && self == Self::Summary) {
                left = 0;
            }
            let is_kept = left > 0 && !doc.is_empty();
            left -= usize::from(is_kept);
            is_kept
        };
        code.split_inclusive('\n').filter(is_kept).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_comment_is_cut_at_a_paragraph_or_an_example() {
        let code = "/// A\n///\n/// B\n/// ```\n/// C\nx,\n\n/// D\ny";
        assert_eq!(Docs::None.abridge(code), "x,\ny");
        assert_eq!(Docs::Summary.abridge(code), "/// A\nx,\n/// D\ny");
        assert_eq!(Docs::Prose.abridge(code), "/// A\n/// B\nx,\n/// D\ny");
    }
}
