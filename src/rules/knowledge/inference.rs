//! The type of each expression of a function, and whether it is pure: it has no effect, cannot
//! panic and ends, so it can be moved, repeated or left out.

use std::collections::{HashMap, HashSet};

use syn::{Block, Expr, FnArg, Pat, ReturnType, Signature, Stmt};

use super::facts::{Context, Facts};
use super::types::Type;
use crate::items::Item;
use crate::syntax::strict::{self, name};
use crate::workspace::Edition;

#[derive(Clone, Default)]
pub struct Value {
    pub ty: Type,
    pub is_pure: bool,
}

/// It identifies expressions by address, so it holds only for the tree that it was inferred from.
pub struct Knowledge<'a> {
    pub facts: &'a Facts,
    /// The function's return type.
    pub result: Type,
    /// It is pure if a call of the function is.
    pub(super) body: Value,
    /// The offset of the first `let` that may keep something whose drop can be seen.
    pub(super) first_drop: usize,
    pub(super) context: Context,
    pub(super) values: HashMap<*const Expr, Value>,
    /// The variables in scope, innermost last.
    pub(super) variables: Vec<(String, Type)>,
    /// The uses of variables, as opposed to constants and functions.
    pub(super) variable_uses: HashSet<*const Expr>,
}

impl Value {
    pub fn new(ty: Type, is_pure: bool) -> Self {
        Self { ty, is_pure }
    }

    /// The value of a choice between two branches.
    pub fn or(self, other: Self) -> Self {
        Self::new(self.ty.or(other.ty), self.is_pure && other.is_pure)
    }

    pub fn pure(ty: Type) -> Self {
        Self { ty, is_pure: true }
    }

    pub fn impure(ty: Type) -> Self {
        Self { ty, is_pure: false }
    }
}

impl<'a> Knowledge<'a> {
    pub fn of(facts: &'a Facts, item: &Item, function: &syn::ItemFn, edition: Edition) -> Self {
        let header = item
            .owner
            .block()
            .map(|block| format!("{}\n{{}}", block.header));
        let context = match header.map(|header| strict::parse(&header, edition)) {
            Some(Ok(syn::Item::Impl(block))) => Context::inside(&block, facts),
            Some(Ok(syn::Item::Trait(block))) => Context::default().with(&block.generics),
            _ => Context::default(),
        };
        Self::infer(facts, &context, &function.sig, &function.block)
    }

    pub(super) fn infer(
        facts: &'a Facts,
        context: &Context,
        signature: &Signature,
        body: &Block,
    ) -> Self {
        let mut this = Self {
            facts,
            result: Type::Tuple(Vec::new()),
            body: Value::pure(Type::Unknown),
            first_drop: usize::MAX,
            context: context.with(&signature.generics),
            values: HashMap::new(),
            variables: Vec::new(),
            variable_uses: HashSet::new(),
        };
        if let ReturnType::Type(_, ty) = &signature.output {
            this.result = this.resolve(ty);
        }
        for input in &signature.inputs {
            let (FnArg::Receiver(syn::Receiver { ty, .. }) | FnArg::Typed(syn::PatType { ty, .. })) =
                input;
            let ty = this.resolve(ty);
            this.body.is_pure &= facts.is_inert(&ty);
            match input {
                FnArg::Receiver(_) => this.variables.push(("self".into(), ty)),
                FnArg::Typed(typed) => this.body.is_pure &= this.bind(&typed.pat, &ty),
            }
        }
        let value = this.block(body);
        this.body = Value::new(value.ty, value.is_pure && this.body.is_pure);
        if let Some(Stmt::Expr(tail, None)) = body.stmts.last() {
            this.expect(tail, this.result.clone());
        }
        this
    }

    pub fn ty(&self, expr: &Expr) -> &Type {
        static UNKNOWN: Type = Type::Unknown;
        self.values
            .get(&(expr as _))
            .map_or(&UNKNOWN, |value| &value.ty)
    }

    pub fn is_pure(&self, expr: &Expr) -> bool {
        self.values
            .get(&(expr as _))
            .is_some_and(|value| value.is_pure)
    }

    /// Whether it is also pure to pass it by value, which moves what a variable holds.
    pub fn is_pure_operand(&self, expr: &Expr) -> bool {
        self.is_pure(expr) && (!super::is_place(expr) || self.facts.is_inert(self.ty(expr)))
    }

    pub(super) fn resolve(&self, ty: &syn::Type) -> Type {
        self.facts.resolve(ty, &self.context)
    }

    /// Only its context says what `collect` makes.
    pub(super) fn expect(&mut self, expr: &Expr, ty: Type) {
        if matches!(expr, Expr::MethodCall(call) if call.method == "collect" && call.turbofish.is_none())
        {
            self.values.insert(expr, Value::impure(ty));
        }
    }

    pub(super) fn block(&mut self, block: &Block) -> Value {
        let outer = self.variables.len();
        let mut result = Value::pure(Type::Tuple(Vec::new()));
        for statement in &block.stmts {
            if let Stmt::Item(
                syn::Item::Const(syn::ItemConst { ident, .. })
                | syn::Item::Fn(syn::ItemFn {
                    sig: Signature { ident, .. },
                    ..
                }),
            ) = statement
            {
                self.variables.push((name(ident), Type::Unknown));
            }
        }
        for statement in &block.stmts {
            let value = self.statement(statement);
            result.is_pure &= value.is_pure;
            result.ty = match statement {
                Stmt::Expr(_, None) => value.ty,
                _ => Type::Unknown,
            };
        }
        self.variables.truncate(outer);
        result
    }

    fn statement(&mut self, statement: &Stmt) -> Value {
        match statement {
            Stmt::Expr(expr, _) => self.operand(expr),
            Stmt::Local(local) => {
                let mut value = Value::default();
                if let Some(init) = &local.init {
                    value = self.expr(&init.expr);
                    if let Pat::Type(typed) = &local.pat {
                        self.expect(&init.expr, self.resolve(&typed.ty));
                    }
                    if let Some((_, otherwise)) = &init.diverge {
                        value.is_pure &= self.expr(otherwise).is_pure;
                    }
                }
                let bound = self.variables.len();
                let is_inert = self.bind(&local.pat, &value.ty);
                value.is_pure &= is_inert;
                if !is_inert || !self.keeps_inert_temporaries(local) {
                    self.note_drop(local.let_token.span);
                }
                if !local.attrs.is_empty() {
                    self.variables[bound..]
                        .iter_mut()
                        .for_each(|(_, ty)| *ty = Type::Unknown);
                    value.is_pure = false;
                }
                value
            }
            // A macro can declare a variable under any name that it is given.
            Stmt::Macro(call) => {
                if !super::jumps::is_known_macro(self.facts, &call.mac) {
                    self.note_drop(call.mac.bang_token.span);
                    let words = strict::words(call.mac.tokens.clone()).into_iter();
                    let names = words.filter(|word| word != "self");
                    self.variables
                        .extend(names.map(|name| (name, Type::Unknown)));
                }
                Value::default()
            }
            Stmt::Item(_) => Value::default(),
        }
    }

    fn note_drop(&mut self, place: proc_macro2::Span) {
        self.first_drop = self.first_drop.min(place.byte_range().start);
    }

    pub(super) fn scoped(&mut self, infer: impl FnOnce(&mut Self) -> Value) -> Value {
        let outer = self.variables.len();
        let value = infer(self);
        self.variables.truncate(outer);
        value
    }

    pub(super) fn expr(&mut self, expr: &Expr) -> Value {
        let mut value = self.shape(expr);
        // A value that is made here is dropped somewhere, and that can be an effect.
        let is_made = match expr {
            Expr::Path(path) => {
                !self.variable_uses.contains(&(expr as _)) && !path.path.is_ident("None")
            }
            Expr::Field(_) | Expr::Lit(_) | Expr::Paren(_) | Expr::Unary(_) => false,
            _ => true,
        };
        value.is_pure = value.is_pure && (!is_made || self.facts.is_inert(&value.ty));
        self.values.insert(expr, value.clone());
        value
    }

    pub(super) fn all<'e>(
        &mut self,
        exprs: impl IntoIterator<Item = &'e Expr>,
    ) -> (Vec<Type>, bool) {
        let values: Vec<_> = exprs.into_iter().map(|expr| self.operand(expr)).collect();
        let is_pure = values.iter().all(|value| value.is_pure);
        (values.into_iter().map(|value| value.ty).collect(), is_pure)
    }

    /// An expression that is passed by value, which is an effect if it moves.
    pub(super) fn operand(&mut self, expr: &Expr) -> Value {
        let mut value = self.expr(expr);
        value.is_pure = self.is_pure_operand(expr);
        value
    }

    /// The one type that both sides of a comparison have.
    pub fn compared(&self, left: &Expr, right: &Expr) -> Type {
        let (left, right) = (self.ty(left), self.ty(right));
        let (one, other) = (
            left.clone().or(right.clone()),
            right.clone().or(left.clone()),
        );
        let is_known = *left != Type::Unknown && *right != Type::Unknown;
        if is_known && one == other {
            one
        } else {
            Type::Unknown
        }
    }
}

pub fn member_name(member: &syn::Member) -> String {
    match member {
        syn::Member::Named(ident) => name(ident),
        syn::Member::Unnamed(index) => index.index.to_string(),
    }
}
