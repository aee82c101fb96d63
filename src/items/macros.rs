//! Macros that would mean something else in a variant's module, which lies one level below the
//! reference's and after all of its text.

use std::collections::{BTreeSet, HashMap};

use ra_ap_syntax::SyntaxKind::{IDENT, L_BRACK, L_CURLY, L_PAREN};
use ra_ap_syntax::{SyntaxNode, T};

use crate::syntax;

/// All `macro_rules!` of a package, by name.
#[derive(Default)]
pub struct Macros(HashMap<String, Definitions>);

#[derive(Default)]
struct Definitions {
    count: usize,
    /// It can be reached by path, so also from above its definition.
    is_exported: bool,
    calls: BTreeSet<String>,
    mentions_super: bool,
    holds_function: bool,
}

/// For each macro that one module defines or takes from a child, the offset of the last to do so.
pub type Scope = HashMap<String, usize>;

impl Macros {
    pub fn define(&mut self, name: &str, body: &SyntaxNode) {
        let definitions = self.0.entry(name.to_owned()).or_default();
        definitions.count += 1;
        definitions.calls.extend(called_in(body));
        definitions.mentions_super |= syntax::tokens(body).any(|it| it.kind() == T![super]);
        definitions.holds_function |= holds_function(body);
    }

    pub fn export(&mut self, name: &str) {
        if let Some(definitions) = self.0.get_mut(name) {
            definitions.is_exported = true;
        }
    }

    pub fn defines_functions(&self, name: &str) -> bool {
        self.0.get(name).is_some_and(|it| it.holds_function)
    }

    /// Why a function at `offset` of `scope`, which calls `calls`, cannot move.
    pub fn hazard(&self, calls: &BTreeSet<String>, scope: &Scope, offset: usize) -> Option<String> {
        calls.iter().find_map(|called| {
            let mut seen = BTreeSet::from([called]);
            let mut pending = vec![called];
            while let Some(name) = pending.pop() {
                if let Some(why) = self.own_hazard(name, scope, offset) {
                    return Some(if name == called {
                        format!("`{name}!` {why}")
                    } else {
                        format!("`{called}!` calls `{name}!`, which {why}")
                    });
                }
                let inner = self.0.get(name).into_iter().flat_map(|it| &it.calls);
                pending.extend(inner.filter(|name| seen.insert(name)));
            }
            None
        })
    }

    fn own_hazard(&self, name: &str, scope: &Scope, offset: usize) -> Option<&'static str> {
        if name == "module_path" {
            return Some("would name the variant's module");
        }
        let definitions = self.0.get(name)?;
        let is_only_meaning = definitions.count == 1 && definitions.is_exported;
        if scope.get(name).is_some_and(|last| *last > offset) && !is_only_meaning {
            return Some("is redefined later in the file");
        }
        let why = "expands to `super::`, which means something else in the variant's module";
        definitions.mentions_super.then_some(why)
    }
}

/// The names of the macros that `node` calls, in other macros' arguments too.
pub fn called_in(node: &SyntaxNode) -> BTreeSet<String> {
    let tokens: Vec<_> = syntax::tokens(node).collect();
    let calls = tokens.windows(3).filter(|call| {
        call[0].kind() == IDENT
            && call[1].kind() == T![!]
            && matches!(call[2].kind(), L_PAREN | L_BRACK | L_CURLY)
    });
    calls
        .map(|call| syntax::unraw(call[0].text()).to_owned())
        .collect()
}

/// Whether `fn` and a name occur in it, as opposed to the type `fn(…)`.
pub fn holds_function(node: &SyntaxNode) -> bool {
    let kinds: Vec<_> = syntax::tokens(node).map(|token| token.kind()).collect();
    kinds
        .windows(2)
        .any(|pair| pair[0] == T![fn] && pair[1] != L_PAREN)
}

/// The `mod name;` declarations among a macro's arguments, as in `cfg_if!`.
pub fn modules_in(node: &SyntaxNode) -> Vec<String> {
    let tokens: Vec<_> = syntax::tokens(node).collect();
    let declarations = tokens
        .windows(3)
        .filter(|it| (it[0].kind(), it[1].kind(), it[2].kind()) == (T![mod], IDENT, T![;]));
    declarations.map(|it| it[1].text().to_owned()).collect()
}
