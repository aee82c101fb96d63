//! How much of the doc comments around an item a prompt keeps. Examples are always left out.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Docs {
    None,
    /// The first paragraph.
    Summary,
    Prose,
    /// More prose, for what is likely to state the rules that the item must keep.
    Contract,
}

impl Docs {
    /// Shortens each doc comment in `code`, and drops blank lines.
    pub fn abridge(self, code: &str) -> String {
        let most = match self {
            Self::None => 0,
            Self::Summary => 4,
            Self::Prose => 14,
            Self::Contract => 40,
        };
        let (mut left, mut is_example) = (most, false);
        let is_kept = |line: &&str| {
            let Some(doc) = line.trim_start().strip_prefix("///").map(str::trim) else {
                (left, is_example) = (most, false);
                let is_dropped = self == Self::None && line.trim_start().starts_with("//");
                return !is_dropped && !line.trim().is_empty();
            };
            let is_fence = doc.starts_with("```");
            is_example ^= is_fence;
            if doc.is_empty() && self == Self::Summary {
                left = 0;
            }
            let is_heading = doc.trim_start_matches('#').starts_with(" Example");
            let is_link = doc.starts_with("[!") || (doc.starts_with('[') && doc.contains("]: "));
            let is_prose = !(doc.is_empty() || is_example || is_fence || is_heading || is_link);
            let is_kept = left > 0 && is_prose;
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
    fn each_comment_loses_its_examples_or_all_but_a_paragraph() {
        let code = "/// A\n///\n/// B\n/// ```\n/// C\n/// ```\n/// D\nx,\n\n/// E\ny";
        assert_eq!(Docs::None.abridge(code), "x,\ny");
        assert_eq!(Docs::Summary.abridge(code), "/// A\nx,\n/// E\ny");
        let prose = "/// A\n/// B\n/// D\nx,\n/// E\ny";
        assert_eq!(Docs::Prose.abridge(code), prose);
    }
}
