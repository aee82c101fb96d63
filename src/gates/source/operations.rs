//! The calls, operators, fields, constants and branches of a body, each after its operands. A
//! variable or a helper stands for its definition, so the list does not show how the work is named
//! or split up.

use std::collections::HashMap;

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::ToTokens;
use syn::parse::Parser;
use syn::visit::{self, Visit};
use syn::{BinOp, Block, Expr, Item, Lit, Macro, Pat, Stmt, UnOp};

use super::locals::is_local;
use super::wrappers::binding;
use crate::syntax::strict::{self, Matches, name};
use crate::syntax::{LOGGING, Panicking};

/// What only steers, and so turns up in any body.
pub const CONTROL: [&str; 3] = ["if", "else", "leave"];

/// So a list is at most this many times as long as its body.
const MOST_EXPANSIONS: usize = 8;
/// Bounds how much deeper than the nesting limit the walk can go.
const MOST_NESTED: usize = 12;

/// These only lend or convert a value, and can be added or left out at will.
#[rustfmt::skip]
const CONVERSIONS: &[&str] = &[
    "iter", "iter_mut", "into_iter", "clone", "cloned", "copied", "into", "from", "as_ref", "as_mut",
    "as_slice", "as_str", "to_owned", "deref", "deref_mut",
];

/// Whether a list has the assertions and log calls.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Checks {
    Listed,
    LeftOut,
}

/// The locals of `body` must have unique names.
pub fn of(body: &Block, checks: Checks) -> Vec<String> {
    let mut walk = Walk {
        checks,
        helpers: Vec::new(),
        by_name: HashMap::new(),
        depth: 0,
        operations: Vec::new(),
    };
    walk.visit_block(body);
    // A trait's method can run without being named, and a variable may be kept for its effect.
    let mut next = 0;
    while next < walk.helpers.len() {
        if walk.helpers[next].expansions == 0 {
            walk.expand(next);
        }
        next += 1;
    }
    walk.operations
}

struct Walk {
    checks: Checks,
    helpers: Vec<Helper>,
    by_name: HashMap<String, Vec<usize>>,
    depth: usize,
    operations: Vec<String>,
}

/// A function, method, variable, constant or macro that the body defines.
struct Helper {
    /// It is taken out while it is walked, which ends a recursion.
    code: Option<Vec<Stmt>>,
    expansions: usize,
    most_expansions: usize,
}

impl Walk {
    fn push(&mut self, operation: impl Into<String>) {
        self.operations.push(operation.into());
    }

    fn define(&mut self, name: String, code: Vec<Stmt>) {
        self.define_for(MOST_EXPANSIONS, name, code);
    }

    fn define_for(&mut self, most_expansions: usize, name: String, code: Vec<Stmt>) {
        let namesakes = self.by_name.entry(name).or_default();
        let is_it = |it: &usize| self.helpers[*it].code.as_ref().is_none_or(|it| *it == code);
        if !namesakes.iter().any(is_it) {
            namesakes.push(self.helpers.len());
            self.helpers.push(Helper {
                code: Some(code),
                expansions: 0,
                most_expansions,
            });
        }
    }

    fn expand(&mut self, index: usize) {
        let helper = &mut self.helpers[index];
        if helper.expansions < helper.most_expansions
            && self.depth < MOST_NESTED
            && let Some(code) = helper.code.take()
        {
            helper.expansions += 1;
            self.depth += 1;
            self.statements(&code);
            self.depth -= 1;
            self.helpers[index].code = Some(code);
        }
    }

    /// A method's name can mean a helper and a method of another type alike, so both are listed.
    fn call(&mut self, name: String) {
        let helpers = self.by_name.get(&name).cloned().unwrap_or_default();
        helpers.into_iter().for_each(|it| self.expand(it));
        if !is_local(&name) && !CONVERSIONS.contains(&&*name) {
            self.push(match &*name {
                "expect" => "unwrap",
                "default" | "with_capacity" | "vec" => "new",
                "extend_from_slice" => "extend",
                name => name,
            });
        }
    }

    fn statements(&mut self, statements: &[Stmt]) {
        for statement in statements {
            if let Stmt::Item(item) = statement {
                self.declare(item);
            }
        }
        statements.iter().for_each(|it| self.visit_stmt(it));
    }

    fn declare(&mut self, item: &Item) {
        let value = |expr: &Expr| vec![Stmt::Expr(expr.clone(), None)];
        match item {
            Item::Fn(it) => self.define(name(&it.sig.ident), it.block.stmts.clone()),
            Item::Const(it) => self.define(name(&it.ident), value(&it.expr)),
            Item::Mod(it) => {
                (it.content.iter().flat_map(|it| &it.1)).for_each(|it| self.declare(it))
            }
            Item::Impl(block) => {
                for member in &block.items {
                    if let syn::ImplItem::Fn(it) = member {
                        self.define(name(&it.sig.ident), it.block.stmts.clone());
                    }
                }
            }
            Item::Trait(block) => {
                for member in &block.items {
                    if let syn::TraitItem::Fn(syn::TraitItemFn {
                        sig,
                        default: Some(body),
                        ..
                    }) = member
                    {
                        self.define(name(&sig.ident), body.stmts.clone());
                    }
                }
            }
            Item::Macro(syn::ItemMacro {
                ident: Some(ident),
                mac,
                ..
            }) => {
                let rules = Vec::from_iter(mac.tokens.clone());
                let bodies = rules.windows(2).filter_map(|pair| match pair {
                    [arrow, TokenTree::Group(body)] if strict::is_punct(Some(arrow), '>') => {
                        Some(body)
                    }
                    _ => None,
                });
                let code = bodies.flat_map(|it| code_in(without_dollars(it.stream())));
                self.define(name(ident), code.collect());
            }
            _ => {}
        }
    }

    fn binary(&mut self, both: &syn::ExprBinary) {
        let symbol = both.op.to_token_stream().to_string();
        let is_mirrored = matches!(both.op, BinOp::Gt(_) | BinOp::Ge(_));
        let start = self.operations.len();
        self.visit_expr(&both.left);
        let middle = self.operations.len();
        self.visit_expr(&both.right);
        let commutes = matches!(&*symbol, "==" | "!=" | "+" | "*" | "&" | "|" | "^");
        if is_mirrored || (commutes && self.operations[start..middle] > self.operations[middle..]) {
            self.operations[start..].rotate_left(middle - start);
        }
        if strict::assigns(both.op) {
            self.push(symbol.trim_end_matches('='));
            self.push("=");
        } else {
            self.push(if is_mirrored {
                symbol.replace('>', "<")
            } else {
                symbol
            });
        }
    }

    fn path(&mut self, path: &syn::Path) {
        let last = strict::last_name(path);
        if let Some(number) = limit(path) {
            self.push(number.to_string());
        } else if path.segments.len() > 1
            || self.by_name.contains_key(&last)
            || last.starts_with(char::is_uppercase)
        {
            self.call(last);
        }
    }
}

impl Visit<'_> for Walk {
    fn visit_block(&mut self, block: &Block) {
        self.statements(&block.stmts);
    }

    fn visit_item(&mut self, _: &Item) {}
    fn visit_type(&mut self, _: &syn::Type) {}
    fn visit_attribute(&mut self, _: &syn::Attribute) {}

    fn visit_local(&mut self, local: &syn::Local) {
        let Some(init) = &local.init else { return };
        if let Some(variable) = binding(&local.pat) {
            // A value is computed once, so it is listed where it is first used.
            let is_code = matches!(*init.expr, Expr::Closure(_));
            let most = if is_code { MOST_EXPANSIONS } else { 1 };
            let code = vec![Stmt::Expr((*init.expr).clone(), None)];
            return self.define_for(most, name(variable), code);
        }
        self.visit_expr(&init.expr);
        self.visit_pat(&local.pat);
        if let Some((_, otherwise)) = &init.diverge {
            self.push("if");
            self.visit_expr(otherwise);
        }
    }

    fn visit_expr(&mut self, expr: &Expr) {
        match expr {
            Expr::Binary(both) => self.binary(both),
            Expr::Path(it) => self.path(&it.path),
            Expr::Call(call) => {
                call.args.iter().for_each(|it| self.visit_expr(it));
                match &*call.func {
                    Expr::Path(it) => self.call(strict::last_name(&it.path)),
                    other => self.visit_expr(other),
                }
            }
            Expr::Struct(literal) => {
                let mut fields = Vec::from_iter(&literal.fields);
                fields.sort_by_cached_key(|it| it.member.to_token_stream().to_string());
                fields.iter().for_each(|it| self.visit_expr(&it.expr));
                literal.rest.iter().for_each(|it| self.visit_expr(it));
                self.call(strict::last_name(&literal.path));
            }
            Expr::Let(test) => {
                self.visit_expr(&test.expr);
                self.visit_pat(&test.pat);
            }
            Expr::If(branch) => {
                self.visit_expr(&branch.cond);
                self.push("if");
                self.visit_block(&branch.then_branch);
                if let Some((_, otherwise)) = &branch.else_branch {
                    self.push("else");
                    self.visit_expr(otherwise);
                }
            }
            Expr::Match(choice) => {
                self.visit_expr(&choice.expr);
                for (at, arm) in choice.arms.iter().enumerate() {
                    self.visit_pat(&arm.pat);
                    arm.guard.iter().for_each(|it| self.visit_expr(&it.1));
                    let is_last = at + 1 == choice.arms.len();
                    self.push(if is_last { "else" } else { "if" });
                    self.visit_expr(&arm.body);
                }
            }
            Expr::ForLoop(each) => {
                self.visit_expr(&each.expr);
                self.push("loop");
                self.visit_pat(&each.pat);
                self.visit_block(&each.body);
            }
            Expr::While(_) | Expr::Loop(_) => {
                self.push("loop");
                visit::visit_expr(self, expr);
            }
            _ => {
                visit::visit_expr(self, expr);
                match expr {
                    Expr::MethodCall(call) => self.call(name(&call.method)),
                    Expr::Field(it) => self.push(format!(".{}", it.member.to_token_stream())),
                    Expr::Unary(it) if !matches!(it.op, UnOp::Deref(_)) => {
                        self.push(it.op.to_token_stream().to_string())
                    }
                    Expr::Assign(_) => self.push("="),
                    Expr::Index(_) => self.push("[]"),
                    Expr::Range(it) => self.push(it.limits.to_token_stream().to_string()),
                    Expr::Try(_) => self.push("?"),
                    Expr::Await(_) => self.push("await"),
                    Expr::Return(_) | Expr::Break(_) | Expr::Continue(_) => self.push("leave"),
                    _ => {}
                }
            }
        }
    }

    fn visit_pat(&mut self, pattern: &Pat) {
        visit::visit_pat(self, pattern);
        match pattern {
            Pat::Ident(it) if name(&it.ident).starts_with(char::is_uppercase) => {
                self.push(name(&it.ident))
            }
            Pat::Path(syn::PatPath { path, .. })
            | Pat::Struct(syn::PatStruct { path, .. })
            | Pat::TupleStruct(syn::PatTupleStruct { path, .. }) => self.path(path),
            _ => {}
        }
    }

    fn visit_lit(&mut self, literal: &Lit) {
        match literal {
            Lit::Int(number) => self.push(number.base10_digits()),
            Lit::Str(_) => {}
            other => self.push(other.to_token_stream().to_string()),
        }
    }

    fn visit_macro(&mut self, call: &Macro) {
        let name = strict::macro_name(call);
        let is_check = Panicking::of(&name).is_some() || LOGGING.contains(&&*name);
        if is_check && self.checks == Checks::LeftOut && !self.by_name.contains_key(&name) {
            return;
        }
        if let Some(Matches {
            value,
            pattern,
            guard,
        }) = Matches::of(call)
        {
            self.visit_expr(&value);
            self.visit_pat(&pattern);
            return guard.iter().for_each(|it| self.visit_expr(it));
        }
        match strict::macro_arguments(call) {
            Some(arguments) => arguments.iter().for_each(|it| self.visit_expr(it)),
            None => self.statements(&code_in(call.tokens.clone())),
        }
        self.call(name);
    }
}

/// The statements that `tokens` are, or else those in their brackets.
fn code_in(tokens: TokenStream) -> Vec<Stmt> {
    Block::parse_within
        .parse2(tokens.clone())
        .unwrap_or_else(|_| {
            let groups = tokens.into_iter().filter_map(|token| match token {
                TokenTree::Group(group) => Some(group.stream()),
                _ => None,
            });
            groups.flat_map(code_in).collect()
        })
}

/// Makes a variable of each parameter of a macro.
fn without_dollars(tokens: TokenStream) -> TokenStream {
    let kept = tokens.into_iter().filter_map(|token| match token {
        TokenTree::Punct(it) if it.as_char() == '$' => None,
        TokenTree::Group(it) => {
            Some(Group::new(it.delimiter(), without_dollars(it.stream())).into())
        }
        other => Some(other),
    });
    kept.collect()
}

/// The number that `u8::MAX` and its like stand for.
fn limit(path: &syn::Path) -> Option<u128> {
    let mut names = path.segments.iter().rev().map(|it| name(&it.ident));
    let (constant, ty) = (names.next()?, names.next()?);
    let bits: u32 = ty.strip_prefix('u')?.parse().ok()?;
    match &*constant {
        "MAX" => u128::MAX.checked_shr(128_u32.checked_sub(bits)?),
        "MIN" => Some(0),
        "BITS" => Some(bits.into()),
        _ => None,
    }
}
