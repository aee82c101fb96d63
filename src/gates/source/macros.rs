//! Macro calls as plain expressions without their messages, so that later steps see into them.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, Lit, Macro, Stmt};

use crate::syntax::Panicking;
use crate::syntax::strict::{self, Matches};

pub fn expand(body: &mut Block) {
    Expander.visit_block_mut(body);
}

struct Expander;

impl VisitMut for Expander {
    fn visit_stmt_mut(&mut self, statement: &mut Stmt) {
        if let Stmt::Macro(call) = statement
            && let Some(plain) = plain(&call.mac)
        {
            *statement = Stmt::Expr(plain, call.semi_token);
        }
        visit_mut::visit_stmt_mut(self, statement);
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match expr {
            Expr::Macro(call) => {
                if let Some(plain) = plain(&call.mac) {
                    *expr = plain;
                }
            }
            Expr::MethodCall(call) if call.method == "expect" && call.args.len() == 1 => {
                call.method = format_ident!("unwrap");
                call.args.clear();
            }
            _ => {}
        }
        visit_mut::visit_expr_mut(self, expr);
    }
}

fn plain(call: &Macro) -> Option<Expr> {
    syn::parse2(as_expression(call)?).ok()
}

fn as_expression(call: &Macro) -> Option<TokenStream> {
    if let Some(matches) = Matches::of(call) {
        let Matches { value, pattern, .. } = &matches;
        let guard = matches.guard.iter();
        return Some(quote!(match (#value) { #pattern #(if #guard)* => true, _ => false }));
    }
    let name = strict::macro_name(call);
    let function = format_ident!("{name}_macro");
    match name.as_str() {
        name if Panicking::is_deliberate(name) => return Some(quote!(panic!())),
        "trace" | "debug" | "info" | "warn" | "error" | "crit" | "print" | "println" | "eprint"
        | "eprintln" => return Some(quote!(#function())),
        _ => {}
    }
    let mut arguments = strict::macro_arguments(call)?;
    if let Some(comparison) = name.trim_start_matches("debug_").strip_prefix("assert") {
        let function = format_ident!("{}_macro", name.trim_end_matches(comparison));
        return Some(match (comparison, &arguments[..]) {
            ("", [condition, ..]) => quote!(#function(#condition)),
            ("_eq", [left, right, ..]) => quote!(#function((#left) == (#right))),
            ("_ne", [left, right, ..]) => quote!(#function((#left) != (#right))),
            _ => quote!(#function(#(#arguments),*)),
        });
    }
    let captures = arguments.iter().flat_map(|argument| match argument {
        Expr::Lit(syn::ExprLit {
            lit: Lit::Str(format),
            ..
        }) => strict::captures(&format.value()),
        _ => Vec::new(),
    });
    let captures: Vec<Expr> = captures.flat_map(|name| syn::parse_str(&name)).collect();
    arguments.extend(captures);
    Some(quote!(#function(#(#arguments),*)))
}
