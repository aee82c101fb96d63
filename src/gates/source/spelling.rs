//! One spelling for what can be written in several ways, and the tokens that result.

use quote::ToTokens;
use syn::visit_mut::{self, VisitMut};
use syn::{BinOp, Block, Expr, Lit, Pat, Token, UnOp};

use super::locals::is_local;
use crate::syntax::strict;

/// The tokens of each statement. All locals are one token, so a new `let` shifts nothing.
pub fn statements(mut body: Block) -> Vec<Vec<String>> {
    SyntaxNormaliser.visit_block_mut(&mut body);
    body.stmts.iter().map(masked).collect()
}

fn masked(node: &impl ToTokens) -> Vec<String> {
    let mask = |word: String| match word {
        _ if is_local(&word) => "$".into(),
        _ if word.len() > 1 && word.starts_with('\'') && !word.ends_with('\'') => "'".into(),
        _ if word.ends_with(['"', '#']) && word.contains('"') => "\"".into(),
        _ => word,
    };
    strict::words(node.to_token_stream())
        .into_iter()
        .map(mask)
        .collect()
}

struct SyntaxNormaliser;

impl VisitMut for SyntaxNormaliser {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        visit_mut::visit_expr_mut(self, expr);
        match expr {
            Expr::Binary(both) => mirror(both),
            Expr::Unary(not) if matches!(not.op, UnOp::Not(_)) => match &mut *not.expr {
                Expr::Unary(twice) if matches!(twice.op, UnOp::Not(_)) => {
                    *expr = (*twice.expr).clone()
                }
                Expr::Binary(both) => {
                    both.op = match both.op {
                        BinOp::Eq(_) => BinOp::Ne(Default::default()),
                        BinOp::Ne(_) => BinOp::Eq(Default::default()),
                        BinOp::Lt(_) => BinOp::Ge(Default::default()),
                        BinOp::Le(_) => BinOp::Gt(Default::default()),
                        _ => return,
                    };
                    mirror(both);
                    *expr = Expr::Binary(both.clone());
                }
                _ => {}
            },
            Expr::MethodCall(call) => call.turbofish = None,
            Expr::Closure(closure) => {
                closure.capture = None;
                closure.output = syn::ReturnType::Default;
            }
            Expr::Struct(literal) => {
                let mut fields: Vec<_> = literal.fields.iter().cloned().collect();
                fields.sort_by_cached_key(|field| masked(&field.member));
                literal.fields = fields.into_iter().collect();
            }
            _ => {}
        }
    }

    fn visit_pat_mut(&mut self, pattern: &mut Pat) {
        visit_mut::visit_pat_mut(self, pattern);
        match pattern {
            Pat::Type(syn::PatType { pat, .. }) | Pat::Paren(syn::PatParen { pat, .. }) => {
                *pattern = (**pat).clone();
            }
            Pat::Ident(binding) => binding.mutability = None,
            _ => {}
        }
    }

    fn visit_expr_path_mut(&mut self, path: &mut syn::ExprPath) {
        // `<T as Trait>::f` is read as `Trait::f`.
        path.qself = None;
        self.visit_path_mut(&mut path.path);
    }

    fn visit_type_path_mut(&mut self, path: &mut syn::TypePath) {
        path.qself = None;
        self.visit_path_mut(&mut path.path);
    }

    fn visit_path_mut(&mut self, path: &mut syn::Path) {
        strict::drop_modules(path);
        for segment in &mut path.segments {
            segment.arguments = syn::PathArguments::None;
        }
    }

    fn visit_lit_mut(&mut self, literal: &mut Lit) {
        if let Lit::Int(number) = literal {
            *number = syn::LitInt::new(number.base10_digits(), number.span());
        }
    }

    fn visit_attributes_mut(&mut self, attributes: &mut Vec<syn::Attribute>) {
        attributes.clear();
    }
}

/// Writes `a > b` as `b < a`, and orders the sides of an equality.
fn mirror(both: &mut syn::ExprBinary) {
    both.op = match both.op {
        BinOp::Gt(_) => BinOp::Lt(<Token![<]>::default()),
        BinOp::Ge(_) => BinOp::Le(<Token![<=]>::default()),
        BinOp::Eq(_) | BinOp::Ne(_) if masked(&both.left) > masked(&both.right) => both.op,
        _ => return,
    };
    std::mem::swap(&mut both.left, &mut both.right);
}
