//! Gives everything that a function names itself a name that occurs nowhere else.

use proc_macro2::{Group, Ident, TokenStream, TokenTree};
use quote::format_ident;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, Item, ItemFn, Pat, Stmt};

use crate::syntax::strict::{is_punct, name};

const PREFIX: &str = "__local_";

pub fn number(function: &mut ItemFn) {
    Numbering::default().visit_item_fn_mut(function);
}

pub fn is_local(name: &str) -> bool {
    name.starts_with(PREFIX)
}

#[derive(Default)]
struct Numbering {
    /// The names in scope, innermost last.
    visible: Vec<(String, Ident)>,
    count: usize,
}

impl Numbering {
    fn bind(&mut self, ident: &mut Ident) {
        self.count += 1;
        let fresh = format_ident!("{PREFIX}{}", self.count);
        self.visible.push((name(ident), fresh.clone()));
        *ident = fresh;
    }

    fn resolve(&self, ident: &mut Ident) {
        let name = name(ident);
        if let Some((_, fresh)) = self.visible.iter().rfind(|(own, _)| *own == name) {
            *ident = fresh.clone();
        }
    }

    fn scoped(&mut self, visit: impl FnOnce(&mut Self)) {
        let outer = self.visible.len();
        visit(self);
        self.visible.truncate(outer);
    }

    fn resolve_tokens(&self, tokens: TokenStream) -> TokenStream {
        let mut is_member = false;
        let resolve = |mut token: TokenTree| {
            match &mut token {
                TokenTree::Ident(ident) if !is_member => self.resolve(ident),
                TokenTree::Group(group) => {
                    *group = Group::new(group.delimiter(), self.resolve_tokens(group.stream()));
                }
                _ => {}
            }
            is_member = is_punct(Some(&token), '.');
            token
        };
        tokens.into_iter().map(resolve).collect()
    }
}

impl VisitMut for Numbering {
    fn visit_item_fn_mut(&mut self, function: &mut ItemFn) {
        self.scoped(|this| visit_mut::visit_item_fn_mut(this, function));
    }

    fn visit_block_mut(&mut self, block: &mut Block) {
        self.scoped(|this| {
            for statement in &mut block.stmts {
                match statement {
                    Stmt::Item(Item::Fn(item)) => this.bind(&mut item.sig.ident),
                    Stmt::Item(Item::Const(item)) => this.bind(&mut item.ident),
                    Stmt::Item(Item::Struct(item)) => this.bind(&mut item.ident),
                    Stmt::Item(Item::Enum(item)) => this.bind(&mut item.ident),
                    Stmt::Item(Item::Type(item)) => this.bind(&mut item.ident),
                    _ => {}
                }
            }
            visit_mut::visit_block_mut(this, block);
        });
    }

    fn visit_local_mut(&mut self, local: &mut syn::Local) {
        if let Some(init) = &mut local.init {
            self.visit_local_init_mut(init);
        }
        self.visit_pat_mut(&mut local.pat);
    }

    fn visit_arm_mut(&mut self, arm: &mut syn::Arm) {
        self.scoped(|this| visit_mut::visit_arm_mut(this, arm));
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match expr {
            Expr::Let(test) => {
                self.visit_expr_mut(&mut test.expr);
                self.visit_pat_mut(&mut test.pat);
            }
            Expr::If(branch) => {
                self.scoped(|this| {
                    this.visit_expr_mut(&mut branch.cond);
                    this.visit_block_mut(&mut branch.then_branch);
                });
                if let Some((_, otherwise)) = &mut branch.else_branch {
                    self.visit_expr_mut(otherwise);
                }
            }
            Expr::ForLoop(each) => {
                self.visit_expr_mut(&mut each.expr);
                self.scoped(|this| {
                    this.visit_pat_mut(&mut each.pat);
                    this.visit_block_mut(&mut each.body);
                });
            }
            Expr::While(_) | Expr::Closure(_) => {
                self.scoped(|this| visit_mut::visit_expr_mut(this, expr));
            }
            _ => visit_mut::visit_expr_mut(self, expr),
        }
    }

    fn visit_pat_mut(&mut self, pattern: &mut Pat) {
        match pattern {
            // `None` and constants look like bindings. A binding in capitals fails `compile`.
            Pat::Ident(binding) if name(&binding.ident).starts_with(char::is_uppercase) => {
                self.resolve(&mut binding.ident);
            }
            Pat::Ident(binding) => self.bind(&mut binding.ident),
            _ => {}
        }
        visit_mut::visit_pat_mut(self, pattern);
    }

    fn visit_field_pat_mut(&mut self, field: &mut syn::FieldPat) {
        field.colon_token.get_or_insert_default();
        self.visit_pat_mut(&mut field.pat);
    }

    fn visit_field_value_mut(&mut self, field: &mut syn::FieldValue) {
        field.colon_token.get_or_insert_default();
        self.visit_expr_mut(&mut field.expr);
    }

    fn visit_path_mut(&mut self, path: &mut syn::Path) {
        let is_alone = path.segments.len() == 1;
        if let Some(first) = path.segments.first_mut()
            && (is_alone || name(&first.ident).starts_with(char::is_uppercase))
        {
            self.resolve(&mut first.ident);
        }
        visit_mut::visit_path_mut(self, path);
    }

    fn visit_macro_mut(&mut self, call: &mut syn::Macro) {
        call.tokens = self.resolve_tokens(std::mem::take(&mut call.tokens));
    }
}
