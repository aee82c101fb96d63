//! Gives a function's locals numbers for names, and each operation one pair of parentheses.

use std::collections::HashMap;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};
use syn::punctuated::Punctuated;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, ExprLit, Lit, LitStr, Macro, Pat, Token};

use super::{Meanings, format};
use crate::syntax::Panicking;
use crate::syntax::strict::{self, Matches};
use crate::workspace::Edition;

const PREFIX: &str = "__local_";

#[derive(Clone, Copy, PartialEq)]
pub enum Naming {
    AsWritten,
    Numbered,
}

/// Whether a pattern may fail to match. Only then can a constant stand where a binding might.
#[derive(Clone, Copy, PartialEq)]
enum Match {
    Always,
    Maybe,
}

pub struct Locals<'a> {
    meanings: &'a Meanings<'a>,
    naming: Naming,
    /// For each name its bindings in scope, the latest last. One that keeps its name has no number.
    bindings: HashMap<String, Vec<Option<usize>>>,
    /// The names in scope, in the order in which they were bound.
    in_scope: Vec<String>,
    /// The pattern that is being read. Its alternatives bind the same locals.
    pattern: (Match, HashMap<String, Option<usize>>),
    count: usize,
    /// Something may read or bind a name in a way that we cannot see.
    is_in_doubt: bool,
}

impl<'a> Locals<'a> {
    pub fn new(meanings: &'a Meanings<'a>, naming: Naming) -> Self {
        Self {
            meanings,
            naming,
            bindings: HashMap::new(),
            in_scope: Vec::new(),
            pattern: (Match::Always, HashMap::new()),
            count: 0,
            is_in_doubt: false,
        }
    }

    pub fn is_certain(&self) -> bool {
        !self.is_in_doubt
    }

    fn scoped(&mut self, visit: impl FnOnce(&mut Self)) {
        let outer = self.in_scope.len();
        visit(self);
        for name in self.in_scope.split_off(outer) {
            self.bindings.entry(name).or_default().pop();
        }
    }

    fn bind(&mut self, pattern: &mut Pat, matches: Match) {
        let outer = std::mem::replace(&mut self.pattern, (matches, HashMap::new()));
        self.visit_pat_mut(pattern);
        for (name, number) in std::mem::replace(&mut self.pattern, outer).1 {
            self.bindings.entry(name.clone()).or_default().push(number);
            self.in_scope.push(name);
        }
    }

    fn resolve(&self, name: &str) -> Option<Ident> {
        (*self.bindings.get(name)?.last()?).map(numbered)
    }

    /// The arguments of a standard macro in their canonical form.
    fn arguments(&mut self, call: &Macro) -> Option<TokenStream> {
        let name = self.meanings.standard_macro(&call.path)?;
        if let Some(Matches {
            mut value,
            mut pattern,
            mut guard,
        }) = Matches::of(call)
        {
            self.visit_expr_mut(&mut value);
            self.scoped(|this| {
                this.bind(&mut pattern, Match::Maybe);
                guard.iter_mut().for_each(|it| this.visit_expr_mut(it));
            });
            let guard = guard.iter();
            return Some(quote!(#value, #pattern #(if #guard)*));
        }
        if name == "vec" {
            let tokens = &call.tokens;
            let mut array: Expr = syn::parse2(quote!([#tokens])).ok()?;
            self.visit_expr_mut(&mut array);
            return Some(array.into_token_stream());
        }
        let position = format::position(&name)?;
        let list = call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated);
        let mut arguments = Vec::from_iter(list.ok()?);
        let mut named = Vec::new();
        for (index, argument) in arguments.iter_mut().enumerate() {
            match argument {
                Expr::Assign(it) if index > position => {
                    named.push(strict::name(strict::variable(&it.left)?));
                    self.visit_expr_mut(&mut it.right);
                }
                _ => self.visit_expr_mut(argument),
            }
        }
        // Before 2021, most macros that panic take a lone string as it is.
        let may_be_verbatim = self.meanings.edition < Edition::Edition2021
            && Panicking::of(&name).is_some()
            && arguments.len() == position + 1;
        if let Some(Expr::Lit(ExprLit {
            lit: Lit::Str(text),
            ..
        })) = arguments.get_mut(position)
        {
            let rename = |name: &str| match self.resolve(name) {
                Some(local) if !named.iter().any(|it| it == name) => local.to_string(),
                _ => name.to_owned(),
            };
            let renamed = format::renamed(&text.value(), rename);
            self.is_in_doubt |= text.value().contains(PREFIX);
            self.is_in_doubt |= may_be_verbatim && renamed != text.value();
            *text = LitStr::new(&renamed, text.span());
        }
        Some(quote!(#(#arguments),*))
    }
}

impl VisitMut for Locals<'_> {
    fn visit_fn_arg_mut(&mut self, argument: &mut syn::FnArg) {
        match argument {
            syn::FnArg::Typed(it) => {
                self.is_in_doubt |= !it.attrs.is_empty();
                self.visit_type_mut(&mut it.ty);
                self.bind(&mut it.pat, Match::Always);
            }
            syn::FnArg::Receiver(_) => {}
        }
    }

    fn visit_block_mut(&mut self, block: &mut syn::Block) {
        self.scoped(|this| visit_mut::visit_block_mut(this, block));
    }

    fn visit_local_mut(&mut self, local: &mut syn::Local) {
        self.is_in_doubt |= !local.attrs.is_empty();
        let has_else = local.init.as_ref().is_some_and(|it| it.diverge.is_some());
        (local.init.iter_mut()).for_each(|it| self.visit_local_init_mut(it));
        self.bind(
            &mut local.pat,
            if has_else {
                Match::Maybe
            } else {
                Match::Always
            },
        );
    }

    fn visit_arm_mut(&mut self, arm: &mut syn::Arm) {
        self.scoped(|this| {
            this.bind(&mut arm.pat, Match::Maybe);
            (arm.guard.iter_mut()).for_each(|(_, it)| this.visit_expr_mut(it));
            this.visit_expr_mut(&mut arm.body);
        });
        self.is_in_doubt |= !arm.attrs.is_empty();
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        // The tree holds all that parentheses say, so `(a + b) * c` loses nothing here.
        if let Expr::Paren(outer) = expr
            && outer.attrs.is_empty()
            && (is_operation(&outer.expr)
                || matches!(*outer.expr, Expr::Paren(_) | Expr::Path(_) | Expr::Lit(_)))
        {
            *expr = std::mem::replace(&mut *outer.expr, Expr::PLACEHOLDER);
            return self.visit_expr_mut(expr);
        }
        match expr {
            Expr::Path(it) if it.qself.is_none() && it.path.get_ident().is_some() => {
                let ident = &mut it.path.segments[0].ident;
                self.visit_ident_mut(ident);
                if let Some(local) = self.resolve(&strict::name(ident)) {
                    *ident = local;
                }
            }
            Expr::Let(it) => {
                self.visit_expr_mut(&mut it.expr);
                self.bind(&mut it.pat, Match::Maybe);
            }
            Expr::If(it) => {
                self.scoped(|this| {
                    this.visit_expr_mut(&mut it.cond);
                    this.visit_block_mut(&mut it.then_branch);
                });
                (it.else_branch.iter_mut()).for_each(|(_, it)| self.visit_expr_mut(it));
            }
            Expr::While(it) => self.scoped(|this| this.visit_expr_while_mut(it)),
            Expr::ForLoop(it) => {
                self.visit_expr_mut(&mut it.expr);
                self.scoped(|this| {
                    this.bind(&mut it.pat, Match::Always);
                    this.visit_block_mut(&mut it.body);
                });
            }
            Expr::Closure(it) => self.scoped(|this| {
                (it.inputs.iter_mut()).for_each(|it| this.bind(it, Match::Always));
                this.visit_return_type_mut(&mut it.output);
                this.visit_expr_mut(&mut it.body);
            }),
            Expr::Verbatim(_) => self.is_in_doubt = true,
            _ => visit_mut::visit_expr_mut(self, expr),
        }
        if is_operation(expr) {
            *expr = Expr::Paren(syn::ExprParen {
                attrs: Vec::new(),
                paren_token: Default::default(),
                expr: Box::new(std::mem::replace(expr, Expr::PLACEHOLDER)),
            });
        }
    }

    fn visit_pat_mut(&mut self, pattern: &mut Pat) {
        self.is_in_doubt |= matches!(pattern, Pat::Verbatim(_) | Pat::Macro(_));
        visit_mut::visit_pat_mut(self, pattern);
    }

    fn visit_pat_ident_mut(&mut self, pattern: &mut syn::PatIdent) {
        visit_mut::visit_pat_ident_mut(self, pattern);
        let name = strict::name(&pattern.ident);
        let keeps_its_name = self.naming == Naming::AsWritten
            || self.meanings.may_be_an_item(&name)
            || (self.pattern.0 == Match::Maybe && self.meanings.has_unlisted_names);
        let number = self.pattern.1.entry(name).or_insert_with(|| {
            self.count += 1;
            (!keeps_its_name).then_some(self.count)
        });
        if let Some(number) = *number {
            pattern.ident = numbered(number);
        }
    }

    fn visit_field_value_mut(&mut self, field: &mut syn::FieldValue) {
        field.colon_token = Some(Default::default());
        visit_mut::visit_field_value_mut(self, field);
    }

    fn visit_field_pat_mut(&mut self, field: &mut syn::FieldPat) {
        field.colon_token = Some(Default::default());
        visit_mut::visit_field_pat_mut(self, field);
    }

    fn visit_macro_mut(&mut self, call: &mut Macro) {
        match self.arguments(call) {
            Some(tokens) => call.tokens = tokens,
            None => self.is_in_doubt = true,
        }
    }

    /// An item hides a local of its name in its whole block.
    fn visit_item_mut(&mut self, _: &mut syn::Item) {
        self.is_in_doubt = true;
    }

    /// A `cfg` may take a binding away, and a macro may do anything.
    fn visit_attribute_mut(&mut self, _: &mut syn::Attribute) {
        self.is_in_doubt = true;
    }

    fn visit_ident_mut(&mut self, ident: &mut Ident) {
        self.is_in_doubt |= strict::name(ident).starts_with(PREFIX);
    }
}

fn numbered(number: usize) -> Ident {
    Ident::new(&format!("{PREFIX}{number}"), Span::call_site())
}

fn is_operation(expr: &Expr) -> bool {
    use Expr::*;
    matches!(
        expr,
        Binary(_) | Unary(_) | Reference(_) | Cast(_) | Range(_)
    ) || matches!(expr, Call(_) | MethodCall(_) | Field(_) | Index(_) | Try(_))
}
