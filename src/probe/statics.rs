//! State that a function shares without taking it as an argument.

use std::collections::BTreeSet;

use ra_ap_syntax::ast::{self, HasName};
use ra_ap_syntax::{AstNode, SyntaxKind, SyntaxNode, SyntaxToken};

use super::sources::Sources;

/// What makes the type of a static mutable.
const CELLS: [&str; 5] = ["Atomic", "Mutex", "RwLock", "Cell", "Once"];

/// The names of the statics that can change.
pub struct Statics(BTreeSet<String>);

impl Statics {
    pub fn find(sources: &Sources) -> Self {
        let mut names = BTreeSet::new();
        for node in sources.values().flat_map(SyntaxNode::descendants) {
            if let Some(declared) = ast::Static::cast(node.clone()) {
                let written = declared.ty().map(|it| it.to_string()).unwrap_or_default();
                if declared.mut_token().is_some() || CELLS.iter().any(|it| written.contains(it)) {
                    names.extend(declared.name().map(|name| name.to_string()));
                }
            } else if node.kind() == SyntaxKind::TOKEN_TREE {
                // As in `thread_local!` and `lazy_static!`.
                let words: Vec<SyntaxToken> =
                    words(&node).filter(|it| it.text() != "ref").collect();
                let declared = words.windows(2).filter(|pair| pair[0].text() == "static");
                names.extend(declared.map(|pair| pair[1].text().to_owned()));
            }
        }
        Self(names)
    }

    pub fn used_in(&self, function: &SyntaxNode) -> Option<String> {
        let mut words = function.descendants().flat_map(|node| words(&node));
        words
            .find(|word| self.0.contains(word.text()))
            .map(|word| word.text().to_owned())
    }
}

fn words(node: &SyntaxNode) -> impl Iterator<Item = SyntaxToken> + use<> {
    let tokens = node
        .children_with_tokens()
        .filter_map(|child| child.into_token());
    tokens.filter(|token| !token.kind().is_trivia())
}
