//! The value of each kind of expression.

use syn::visit::{self, Visit};
use syn::{Block, Expr, Lit};

use super::inference::{Knowledge, Value, member_name};
use super::jumps::is_known_macro;
use super::types::{Iteration, Type};
use crate::syntax::strict::{Matches, last_name, macro_arguments, macro_name, name, variable};

impl Knowledge<'_> {
    pub(super) fn shape(&mut self, expr: &Expr) -> Value {
        match expr {
            Expr::Array(array) => {
                let (parts, is_pure) = self.all(&array.elems);
                let element = parts.into_iter().fold(Type::Unknown, Type::or);
                Value::new(Type::Slice(element.into()), is_pure)
            }
            Expr::Binary(both) => self.binary(both),
            Expr::Block(inner) if inner.label.is_none() && inner.attrs.is_empty() => {
                self.block(&inner.block)
            }
            Expr::Call(call) => self.call(call),
            Expr::Cast(cast) => Value::new(self.resolve(&cast.ty), self.expr(&cast.expr).is_pure),
            Expr::Closure(closure) => {
                self.closure(closure, &Type::Unknown);
                Value::default()
            }
            Expr::Field(field) => self.field(field),
            Expr::ForLoop(each) => self.for_loop(each),
            Expr::If(branch) => self.branch(branch),
            Expr::Index(index) => self.index(index),
            Expr::Let(test) => {
                let value = self.expr(&test.expr);
                let is_pure = self.bind(&test.pat, &value.ty);
                Value::new(Type::BOOL, value.is_pure && is_pure)
            }
            Expr::Lit(literal) => Value::pure(match &literal.lit {
                Lit::Int(number) if !number.suffix().starts_with('f') => {
                    Type::Integer(number.suffix().into())
                }
                Lit::Bool(_) => Type::BOOL,
                Lit::Byte(_) => Type::Integer("u8".into()),
                Lit::Char(_) => Type::Std("char", Vec::new()),
                Lit::Str(_) => Type::Std("str", Vec::new()).reference(),
                _ => Type::Unknown,
            }),
            Expr::Macro(call) => self.expansion(&call.mac).unwrap_or_default(),
            Expr::Match(choice) => self.choice(choice),
            Expr::MethodCall(call) => self.method(call),
            Expr::Paren(inner) => self.expr(&inner.expr),
            Expr::Path(path) if path.qself.is_none() => self.path(expr, &path.path),
            Expr::Range(range) => self.range(range),
            Expr::Reference(inner) => {
                let Value { ty, is_pure } = self.expr(&inner.expr);
                Value::new(ty.reference(), is_pure && inner.mutability.is_none())
            }
            Expr::Struct(literal) if literal.qself.is_none() => self.structure(literal),
            Expr::Try(inner) => match self.expr(&inner.expr).ty {
                ty @ Type::Std("Option" | "Result", _) => Value::impure(ty.argument(0)),
                _ => Value::default(),
            },
            Expr::Tuple(tuple) => {
                let (parts, is_pure) = self.all(&tuple.elems);
                Value::new(Type::Tuple(parts), is_pure)
            }
            Expr::Unary(unary) => self.unary(unary),
            _ => self.scoped(|this| {
                visit::visit_expr(&mut Children(this), expr);
                Value::default()
            }),
        }
    }

    fn path(&mut self, expr: &Expr, path: &syn::Path) -> Value {
        let wanted = variable(expr).map(name);
        let mut variables = self.variables.iter();
        match variables.rfind(|(own, _)| Some(own) == wanted.as_ref()) {
            Some((_, ty)) => {
                self.variable_uses.insert(expr);
                Value::pure(ty.clone())
            }
            None if is_function(path) => Value::default(),
            None => self.named(path, &[]),
        }
    }

    fn call(&mut self, call: &syn::ExprCall) -> Value {
        self.expr(&call.func);
        let (arguments, is_pure) = self.all(&call.args);
        let is_variable = self.variable_uses.contains(&(&*call.func as _));
        match &*call.func {
            Expr::Path(path) if path.qself.is_none() && !is_variable => {
                let value = self.named(&path.path, &arguments);
                Value::new(value.ty, value.is_pure && is_pure)
            }
            _ => Value::default(),
        }
    }

    fn field(&mut self, field: &syn::ExprField) -> Value {
        let (base, member) = (self.expr(&field.base), member_name(&field.member));
        let ty = self.facts.field(base.ty.peeled(), "", &member);
        // An unknown field may be reached through `Deref`.
        let is_pure = base.is_pure && ty != Type::Unknown;
        Value::new(ty, is_pure)
    }

    fn index(&mut self, index: &syn::ExprIndex) -> Value {
        let (list, position) = (self.expr(&index.expr).ty, self.expr(&index.index).ty);
        match (list.peeled(), position) {
            (list @ (Type::Slice(_) | Type::Std("Vec" | "VecDeque", _)), Type::Integer(_)) => {
                Value::impure(list.argument(0))
            }
            (list, _) if list.is_slice() && matches!(*index.index, Expr::Range(_)) => {
                Value::impure(Type::Slice(list.argument(0).into()))
            }
            _ => Value::default(),
        }
    }

    fn structure(&mut self, literal: &syn::ExprStruct) -> Value {
        let fields = literal.fields.iter().map(|field| &field.expr);
        let (_, is_pure) = self.all(fields.chain(literal.rest.as_deref()));
        let (ty, variant) = (self.named(&literal.path, &[]).ty, last_name(&literal.path));
        for field in &literal.fields {
            let expected = self.facts.field(&ty, &variant, &member_name(&field.member));
            self.expect(&field.expr, expected);
        }
        Value::new(ty, is_pure)
    }

    fn range(&mut self, range: &syn::ExprRange) -> Value {
        let (ends, is_pure) = self.all(range.start.iter().chain(&range.end).map(|end| &**end));
        let [start @ Type::Integer(_), end @ Type::Integer(_)] = &ends[..] else {
            return Value::default();
        };
        // It may be too long to walk, where a search stops early or a test before it fails.
        let iteration = Iteration {
            is_pure: false,
            is_inert: true,
            is_reversible: true,
        };
        let item = start.clone().or(end.clone());
        Value::new(Type::Iterator(item.into(), iteration), is_pure)
    }

    fn branch(&mut self, branch: &syn::ExprIf) -> Value {
        let then = self.scoped(|this| {
            let is_pure = this.expr(&branch.cond).is_pure;
            let value = this.block(&branch.then_branch);
            Value::new(value.ty, value.is_pure && is_pure)
        });
        match &branch.else_branch {
            Some((_, otherwise)) => then.or(self.expr(otherwise)),
            None => then,
        }
    }

    fn choice(&mut self, choice: &syn::ExprMatch) -> Value {
        let subject = self.expr(&choice.expr);
        let mut result = Value::new(Type::Unknown, subject.is_pure);
        for arm in &choice.arms {
            result = result.or(self.scoped(|this| {
                let binds_purely = this.bind(&arm.pat, &subject.ty);
                let (_, is_pure) = this.all(arm.guard.iter().map(|(_, guard)| &**guard));
                let value = this.expr(&arm.body);
                Value::new(value.ty, value.is_pure && is_pure && binds_purely)
            }));
        }
        result
    }

    fn for_loop(&mut self, each: &syn::ExprForLoop) -> Value {
        let item = self.expr(&each.expr).ty.item();
        self.scoped(|this| {
            this.bind(&each.pat, &item);
            this.block(&each.body);
            Value::default()
        })
    }

    /// The value of `matches!` or `vec!`.
    fn expansion(&mut self, call: &syn::Macro) -> Option<Value> {
        if !is_known_macro(self.facts, call) {
            return None;
        }
        // Their trees end here, and other expressions may get the same addresses.
        let values = std::mem::take(&mut self.values);
        let uses = std::mem::take(&mut self.variable_uses);
        let value = match Matches::of(call) {
            Some(test) => Some(self.scoped(|this| {
                let subject = this.expr(&test.value);
                let binds_purely = this.bind(&test.pattern, &subject.ty);
                let (_, is_pure) = this.all(&test.guard);
                Value::new(Type::BOOL, subject.is_pure && binds_purely && is_pure)
            })),
            None if macro_name(call) == "vec" => macro_arguments(call).map(|elements| {
                let first = elements.first().map(|first| self.expr(first).ty);
                Value::impure(Type::Std(
                    "Vec",
                    vec![self.element(first.unwrap_or_default())],
                ))
            }),
            None => None,
        };
        (self.values, self.variable_uses) = (values, uses);
        value
    }

    /// The elements of a list that is given such a value. A reference or a box may be coerced.
    pub(super) fn element(&self, given: Type) -> Type {
        match given {
            Type::Integer(_) | Type::Own(..) | Type::Tuple(_) if self.facts.is_plain(&given) => {
                given
            }
            _ => Type::Unknown,
        }
    }
}

/// Infers the parts of an expression whose own type is of no interest.
struct Children<'k, 'a>(&'k mut Knowledge<'a>);

impl Visit<'_> for Children<'_, '_> {
    fn visit_expr(&mut self, expr: &Expr) {
        self.0.expr(expr);
    }

    fn visit_block(&mut self, block: &Block) {
        self.0.block(block);
    }
}

fn is_function(path: &syn::Path) -> bool {
    !last_name(path).starts_with(char::is_uppercase)
}
