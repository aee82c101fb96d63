//! Offers each function's own body as its candidate.

use anyhow::Result;
use syn::spanned::Spanned;
use syn::visit::Visit;
use syn::{Block, Stmt};

/// A call that does nothing, and that the optimiser cannot remove, as its code is in a compiled
/// library. It is allowed in a `const fn` and without `std`. Bound to a plain `_`, it would count as
/// unused code, and `binary` rejects a body at source distance 0 without a build.
const STATEMENT: &str = r#"let [_] = [::core::str::from_utf8(b"")]; "#;

/// Returns the source file with the statement at the start of each function.
pub fn own_bodies(source: &str) -> Result<String> {
    let mut text = source.trim_start_matches('\u{feff}').to_owned();
    let mut starts = Starts(Vec::new());
    starts.visit_file(&syn::parse_str(&text)?);
    for start in starts.0.into_iter().rev() {
        text.insert_str(start, STATEMENT);
    }
    Ok(text)
}

/// It does not enter a body, since a nested function is part of the item around it.
struct Starts(Vec<usize>);

impl Starts {
    fn add(&mut self, body: &Block) {
        // An item after a statement would draw a lint that the reference does not.
        let first = body.stmts.iter().find(|it| !matches!(it, Stmt::Item(_)));
        let span = first.map_or(body.brace_token.span.close(), Spanned::span);
        self.0.push(span.byte_range().start);
    }
}

impl Visit<'_> for Starts {
    fn visit_item_fn(&mut self, function: &syn::ItemFn) {
        self.add(&function.block);
    }

    fn visit_impl_item_fn(&mut self, function: &syn::ImplItemFn) {
        self.add(&function.block);
    }

    fn visit_trait_item_fn(&mut self, function: &syn::TraitItemFn) {
        function.default.iter().for_each(|body| self.add(body));
    }
}
