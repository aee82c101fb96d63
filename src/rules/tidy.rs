//! Takes off the parentheses and braces that rules add to be safe, wherever nothing needs them.

use std::collections::HashSet;
use std::ops::Range;

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::visit_mut::{self, VisitMut};
use syn::{BinOp, Expr, ItemFn, Stmt};

use super::site::{inside, range};
use crate::syntax::strict;
use crate::workspace::Edition;

/// Returns `None` if the result would not be the same tree.
pub fn tidy(text: &str, edition: Edition) -> Option<String> {
    let (bare, stripped) = strip(text, edition)?;
    // When `syn` prints a tree, it adds the parentheses that are needed, without spans.
    let mut needed = HashSet::new();
    strict::each_level(bare.to_token_stream(), &mut |level| {
        needed.extend(level.iter().filter_map(|token| match token {
            TokenTree::Group(group) if group.span().byte_range().is_empty() => {
                extent(group.stream())
            }
            _ => None,
        }));
    });
    let mut removed = stripped.braces;
    for (pair, contents) in stripped.parentheses {
        if !contents.is_some_and(|contents| needed.remove(&contents)) {
            removed.extend([pair.start, pair.end - 1]);
        }
    }
    let kept = text.char_indices().filter(|(at, _)| !removed.contains(at));
    let mut tidied = String::new();
    for (at, character) in kept {
        // `return(x)` must not become one word.
        let is_word = |c: char| c == '_' || c.is_alphanumeric();
        if at > 0 && removed.contains(&(at - 1)) && is_word(character) && tidied.ends_with(is_word)
        {
            tidied.push(' ');
        }
        tidied.push(character);
    }
    (strip(&tidied, edition)?.0 == bare).then_some(tidied)
}

fn strip(text: &str, edition: Edition) -> Option<(ItemFn, Stripper<'_>)> {
    let mut function: ItemFn = strict::parse(text, edition).ok()?;
    let mut stripper = Stripper {
        text,
        parentheses: Vec::new(),
        braces: HashSet::new(),
    };
    stripper.visit_block_mut(&mut function.block);
    Some((function, stripper))
}

struct Stripper<'a> {
    text: &'a str,
    /// Each pair, and the extent of what it holds.
    parentheses: Vec<(Range<usize>, Option<Range<usize>>)>,
    braces: HashSet<usize>,
}

impl VisitMut for Stripper<'_> {
    fn visit_stmt_mut(&mut self, statement: &mut Stmt) {
        // Code under `cfg` has to stay as it is.
        if !self.text.contains('#') || !self.text[range(statement)].starts_with('#') {
            visit_mut::visit_stmt_mut(self, statement);
        }
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        if let Expr::Binary(outer) = expr {
            for side in [&mut outer.left, &mut outer.right] {
                match &mut **side {
                    Expr::Paren(pair) if helps_a_reader(outer.op, &pair.expr) => {
                        self.visit_expr_mut(&mut pair.expr)
                    }
                    side => self.visit_expr_mut(side),
                }
            }
            return;
        }
        if let Expr::If(syn::ExprIf {
            else_branch: Some((_, otherwise)),
            ..
        }) = expr
            && let Expr::Block(wrapper) = &**otherwise
            && let [Stmt::Expr(only @ Expr::If(_), None)] = &wrapper.block.stmts[..]
            && let (outer, inner) = (range(&wrapper.block), range(only))
            && self.text[inside(&wrapper.block)].trim() == &self.text[inner.clone()]
        {
            self.braces
                .extend((outer.start..inner.start).chain(inner.end..outer.end));
            **otherwise = only.clone();
        }
        visit_mut::visit_expr_mut(self, expr);
        if let Expr::Paren(pair) = expr
            && pair.attrs.is_empty()
            && !matches!(*pair.expr, Expr::Macro(_) if self.text[range(&pair.expr)].ends_with('}'))
        {
            let contents = extent(pair.expr.to_token_stream());
            self.parentheses
                .push((pair.paren_token.span.join().byte_range(), contents));
            *expr = std::mem::replace(&mut pair.expr, Expr::PLACEHOLDER);
        }
    }
}

/// Few remember how `&&` binds beside `||`, or a shift beside anything.
fn helps_a_reader(outer: BinOp, inner: &Expr) -> bool {
    use BinOp::{And, BitAnd, BitOr, BitXor, Or, Shl, Shr};
    let is_bitwise = |op| matches!(op, BitAnd(_) | BitOr(_) | BitXor(_) | Shl(_) | Shr(_));
    let inner = match inner {
        Expr::Binary(inner) => inner,
        Expr::Paren(pair) => return helps_a_reader(outer, &pair.expr),
        _ => return false,
    };
    matches!((outer, inner.op), (Or(_), And(_)))
        || (outer != inner.op
            && !strict::assigns(outer)
            && (is_bitwise(outer) || is_bitwise(inner.op)))
}

/// The range from the first to the last token that has a span.
fn extent(tokens: TokenStream) -> Option<Range<usize>> {
    let mut ranges = tokens.into_iter().filter_map(|token| match &token {
        TokenTree::Group(group) if group.span().byte_range().is_empty() => extent(group.stream()),
        _ => Some(token.span().byte_range()).filter(|range| !range.is_empty()),
    });
    let first = ranges.next()?;
    Some(first.start..ranges.last().map_or(first.end, |last| last.end))
}
