//! `use` trees as lists of paths. They are read from tokens, so those inside macros are read too.

use std::fmt;

use ra_ap_syntax::ast;

use super::text::{self, Token};

/// One leaf of a `use` tree, with its names as they are written.
#[derive(Clone, Debug, Default)]
pub struct Import {
    is_absolute: bool,
    /// It is not empty, and may end in `*` or `self`.
    pub path: Vec<String>,
    pub rename: Option<String>,
}

/// Each path that `tree` imports, spelled out: `a::b`, `a::c as d`, `a::*`.
pub fn imports(tree: &ast::UseTree) -> Vec<String> {
    let leaves = Import::all(&text::tokens(&tree.to_string()));
    leaves.iter().map(Import::to_string).collect()
}

impl Import {
    /// The leaves of the tree that `tokens` starts with.
    pub fn all(tokens: &[Token]) -> Vec<Self> {
        Self::default().leaves(&Vec::from_iter(text::statement(tokens)))
    }

    fn leaves(mut self, trees: &[&[Token]]) -> Vec<Self> {
        let above = self.path.len();
        for (at, tree) in trees.iter().enumerate() {
            match tree[0].text {
                "{" => {
                    let list = Vec::from_iter(text::statement(&tree[1..]));
                    let branches = list.split(|tree| tree[0].text == ",");
                    return branches.flat_map(|it| self.clone().leaves(it)).collect();
                }
                "as" => {
                    self.rename = trees.get(at + 1).map(|name| name[0].text.to_owned());
                    break;
                }
                ":" => self.is_absolute |= self.path.is_empty(),
                name if name == "*" || tree[0].word().is_some() => self.path.push(name.to_owned()),
                _ => {}
            }
        }
        Vec::from_iter((self.path.len() > above).then_some(self))
    }
}

/// Fingerprints hash this spelling, so a change here is a change of the lock's format.
impl fmt::Display for Import {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (root, path) = (
            if self.is_absolute { "::" } else { "" },
            self.path.join("::"),
        );
        write!(f, "{root}{}", path.strip_suffix("::self").unwrap_or(&path))?;
        let rename = self.rename.as_ref();
        let rename = rename.filter(|name| self.path.last() != Some(name));
        rename.map_or(Ok(()), |name| write!(f, " as {name}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tree_is_spelled_out_leaf_by_leaf() {
        let tree = "::a::{self, b::{self as b, *, /* c */ r#type as _,}, d as d, e::{}}; f";
        let leaves = Import::all(&text::tokens(tree));
        assert_eq!(
            Vec::from_iter(leaves.iter().map(Import::to_string)),
            [
                "::a",
                "::a::b as b",
                "::a::b::*",
                "::a::b::r#type as _",
                "::a::d"
            ]
        );
    }
}
