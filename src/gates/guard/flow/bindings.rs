//! Variables, patterns, and the expressions that neither call nor branch.

use std::rc::Rc;

use syn::{Expr, Member, Pat};

use super::types::Type;
use super::value::{Callable, Value};
use super::walk::Walk;
use super::{Action, Use};
use crate::syntax::strict::{self, last_name, name};

impl Walk<'_> {
    pub fn operation(&mut self, expr: &Expr) -> Value {
        match expr {
            Expr::Call(it) => self.function_call(it),
            Expr::MethodCall(it) => self.method_call(it),
            Expr::Macro(it) => self.macro_call(&it.mac),
            Expr::Await(it) => self.wait(&it.base),
            Expr::Path(it) => self.path(&it.path),
            Expr::Closure(it) => self.code(it.inputs.iter().cloned().collect(), &it.body),
            Expr::Async(it) => self.code(Vec::new(), &strict::block_expr(it.block.clone())),
            Expr::Paren(syn::ExprParen { expr, .. }) | Expr::Group(syn::ExprGroup { expr, .. }) => {
                self.expr(expr)
            }
            Expr::Field(it) => {
                let base = self.expr(&it.base);
                self.field(&base, &base.ty.name, &it.member)
            }
            Expr::Index(it) => {
                let (base, index) = (self.expr(&it.expr), self.expr(&it.index));
                if index.ty.name == Type::ITERATOR {
                    base.part("", base.ty.clone())
                } else {
                    base.part("", base.ty.stored())
                }
            }
            Expr::Unary(it) => {
                let operand = self.expr(&it.expr);
                operand.part("", operand.ty.clone())
            }
            Expr::Reference(it) => {
                // A `let` keeps a temporary alive that it borrows. A variable's guard stays its own.
                let first = self.steps.len();
                let mut value = self.expr(&it.expr);
                let all = value.guards.iter().chain(&value.behind);
                value.guards = all.copied().filter(|guard| *guard >= first).collect();
                value
            }
            Expr::Let(it) => {
                let value = self.expr(&it.expr);
                self.bind(&it.pat, value);
                Value::default()
            }
            Expr::Assign(it) => self.assign(it),
            Expr::Binary(it) => {
                let (left, right) = (self.expr(&it.left), self.expr(&it.right));
                Value::of(left.ty.or(right.ty))
            }
            Expr::Cast(it) => self.expr(&it.expr).part("", self.resolve(&it.ty)),
            Expr::Range(it) => {
                let ends = self.any(it.start.iter().chain(&it.end).map(|it| &**it));
                Value::of(Type::new(Type::ITERATOR, [ends.ty]))
            }
            Expr::Array(it) => self.list(&it.elems),
            Expr::Repeat(it) => self.list([&*it.expr]),
            Expr::Tuple(it) => {
                let parts: Rc<[Value]> = it.elems.iter().map(|it| self.expr(it)).collect();
                let ty = Type::new(Type::TUPLE, parts.iter().map(|it| it.ty.clone()));
                let whole = parts.iter().cloned().fold(Value::default(), Value::or);
                Value { ty, parts, ..whole }
            }
            Expr::Struct(it) => {
                let fields = it.fields.iter().map(|it| &it.expr);
                let guards = self.any(fields.chain(it.rest.as_deref())).guards;
                let ty = self.type_named(&it.path);
                Value {
                    guards,
                    ..Value::of(ty)
                }
            }
            Expr::Lit(it) => Value::of(Type::plain(match it.lit {
                syn::Lit::Int(_) => "usize",
                syn::Lit::Float(_) => "f64",
                syn::Lit::Bool(_) => "bool",
                _ => "str",
            })),
            _ => Value::default(),
        }
    }

    pub fn local(&mut self, local: &syn::Local) {
        let Some(init) = &local.init else {
            return self.bind(&local.pat, Value::default());
        };
        let value = self.scoped(|walk| walk.expr(&init.expr));
        if let Some((_, otherwise)) = &init.diverge {
            self.perhaps(|walk| walk.expr(otherwise));
        }
        let (first, block) = (self.frame.variables.len(), self.scope - 1);
        self.bind(&local.pat, value);
        for (_, value) in &self.frame.variables[first..] {
            // The guard of an outer variable is moved into this block too.
            for &guard in &value.guards {
                self.owners.entry(guard).and_modify(|it| *it = block);
            }
        }
    }

    pub fn bind(&mut self, pattern: &Pat, mut value: Value) {
        value.is_inlined = false;
        match pattern {
            Pat::Ident(it) => {
                if let Some((_, inner)) = &it.subpat {
                    self.bind(inner, value.clone());
                }
                // A later turn of a loop may see an ordering that is assigned further down.
                if it.mutability.is_some() && value.ty.name == "Ordering" {
                    value.names.insert("_".to_owned());
                }
                self.frame.variables.push((name(&it.ident), value));
            }
            Pat::Type(it) => {
                self.annotate(&mut value, self.resolve(&it.ty));
                self.bind(&it.pat, value);
            }
            Pat::Reference(syn::PatReference { pat, .. })
            | Pat::Paren(syn::PatParen { pat, .. }) => self.bind(pat, value),
            // The first case is bound last, so its variables are the ones that are found.
            Pat::Or(it) => (it.cases.iter().rev()).for_each(|it| self.bind(it, value.clone())),
            Pat::Slice(it) => (it.elems.iter()).for_each(|it| self.bind(it, value.element())),
            Pat::Tuple(it) => {
                for (at, inner) in it.elems.iter().enumerate() {
                    let written = value
                        .parts
                        .get(at)
                        .filter(|_| value.parts.len() == it.elems.len());
                    let part = written.cloned().unwrap_or_else(|| Value {
                        guards: value.guards.clone(),
                        ..value.part("", value.ty.argument(at))
                    });
                    self.bind(inner, part);
                }
            }
            Pat::TupleStruct(it) => {
                let owner = self.type_named(&it.path).name;
                let is_blank =
                    (it.elems.iter()).all(|it| matches!(it, Pat::Wild(_) | Pat::Rest(_)));
                let is_told = is_blank || owner == "Err";
                self.note(&value, if is_told { Use::Told } else { Use::Unpacked });
                for (at, inner) in it.elems.iter().enumerate() {
                    let part = match &*owner {
                        "Some" | "Ok" => value.clone().unwrapped(),
                        _ => self.field(&value, &owner, &Member::from(at)),
                    };
                    self.bind(inner, part);
                }
            }
            Pat::Struct(it) => {
                let owner = self.type_named(&it.path).name;
                for field in &it.fields {
                    self.bind(&field.pat, self.field(&value, &owner, &field.member));
                }
            }
            _ => {}
        }
    }

    /// Gives `value` its declared type, which may tell what a `collect` has made.
    pub fn annotate(&mut self, value: &mut Value, ty: Type) {
        value.ty = ty.or(value.ty.clone());
        if let Some(Action::Call(call)) = value.source.map(|at| &mut self.steps[at].action) {
            call.result = call.result.clone().or(value.ty.clone());
        }
    }

    pub fn resolve(&self, ty: &syn::Type) -> Type {
        (self.declarations).resolve(ty, self.frame.owner.as_deref(), &self.frame.nested)
    }

    pub fn type_named(&self, path: &syn::Path) -> Type {
        let (qself, path) = (None, path.clone());
        self.resolve(&syn::Type::Path(syn::TypePath { qself, path }))
    }

    pub fn variable(&mut self, path: &syn::Path) -> Option<&mut Value> {
        let wanted = name(path.get_ident()?);
        let found = self.frame.variables.iter_mut().rfind(|it| it.0 == wanted);
        found.map(|it| &mut it.1)
    }

    pub fn list<'e>(&mut self, elements: impl IntoIterator<Item = &'e Expr>) -> Value {
        let element = self.any(elements);
        let ty = Type::new("Vec", [element.ty.clone()]);
        Value { ty, ..element }
    }

    /// Walks each expression, and returns a value that may be any of them.
    fn any<'e>(&mut self, all: impl IntoIterator<Item = &'e Expr>) -> Value {
        let all = all.into_iter();
        all.fold(Value::default(), |value, it| value.or(self.expr(it)))
    }

    fn field(&self, base: &Value, owner: &str, member: &Member) -> Value {
        match member {
            Member::Unnamed(it) if owner == Type::TUPLE => {
                base.part("", base.ty.argument(it.index as usize))
            }
            Member::Unnamed(_) if owner.is_empty() => base.part("", Type::default()),
            Member::Unnamed(it) => {
                let field = it.index.to_string();
                base.part(&format!(".{field}"), self.declarations.field(owner, &field))
            }
            Member::Named(it) => {
                let field = name(it);
                base.part(&format!(".{field}"), self.declarations.field(owner, &field))
            }
        }
    }

    fn assign(&mut self, assignment: &syn::ExprAssign) -> Value {
        let mut value = self.expr(&assignment.right);
        let place = self.expr(&assignment.left);
        self.annotate(&mut value, place.ty);
        if let Expr::Path(it) = &*assignment.left
            && let Some(variable) = self.variable(&it.path)
        {
            *variable = variable.clone().or(value.clone());
            // The variable's own scope is not known here, so the guard lasts until it is dropped.
            self.give(&value, 1);
        }
        Value::default()
    }

    fn path(&mut self, path: &syn::Path) -> Value {
        if let Some(variable) = self.variable(path).cloned() {
            self.note(&variable, Use::Read(self.steps.len()));
            return variable;
        }
        let nested = self.frame.nested.clone();
        let mut value = Value::default();
        for name in self.declarations.originals(&last_name(path), &nested) {
            let own = nested.constants.iter().filter(|it| it.0 == name);
            let mut definitions = Vec::from_iter(own.map(|it| it.1.clone()));
            let mut ty = Type::default();
            for (declared, definition) in self.declarations.constants(&name) {
                ty = self.resolve(&declared);
                definitions.extend(definition.filter(|_| ty.name == "Ordering"));
            }
            if super::library::ORDERINGS.contains(&&*name) {
                ty = Type::plain("Ordering");
            }
            value = value.or(if definitions.is_empty() {
                Value::named(name, ty)
            } else {
                self.nested(|walk| walk.any(&definitions))
            });
        }
        value.callable = Some(Rc::new(Callable::Path(path.clone())));
        value
    }

    fn code(&mut self, parameters: Vec<Pat>, body: &Expr) -> Value {
        let callable = Rc::new(Callable::Code {
            parameters,
            body: Box::new(body.clone()),
            frame: self.frame.clone(),
        });
        self.uncalled.push(callable.clone());
        Value {
            callable: Some(callable),
            ..Value::default()
        }
    }

    fn wait(&mut self, future: &Expr) -> Value {
        let value = self.expr(future);
        if let Some(code) = value.code() {
            return self.invoke(code, Vec::new());
        }
        if !value.is_inlined {
            let labels = [&value.makers, &value.names]
                .into_iter()
                .find(|it| !it.is_empty());
            let labels = labels.cloned().unwrap_or_else(|| ["_".to_owned()].into());
            let at = self.record(Action::Await(labels));
            // To wait for a lock is not yet to hold it.
            self.steps[at].held.retain(|it| !value.guards.contains(it));
        }
        value
    }
}
