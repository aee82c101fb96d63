//! The value of each kind of expression.

use syn::visit::{self, Visit};
use syn::{BinOp, Block, Expr, Lit, UnOp};

use super::inference::{Knowledge, Value, member_name};
use super::types::{Iteration, Type};
use crate::gates::syntax::{Matches, last_name, name, variable};

impl Knowledge<'_> {
    pub(super) fn shape(&mut self, expr: &Expr) -> Value {
        match expr {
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
                self.bind(&test.pat, &value.ty);
                Value::new(Type::BOOL, value.is_pure)
            }
            Expr::Lit(literal) => Value::pure(match &literal.lit {
                Lit::Int(number) if !number.suffix().starts_with('f') => {
                    Type::Integer(number.suffix().into())
                }
                Lit::Bool(_) => Type::BOOL,
                _ => Type::Unknown,
            }),
            Expr::Macro(call) => self.pattern_test(&call.mac).unwrap_or_default(),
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
        let iteration = Iteration {
            is_pure: true,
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
                this.bind(&arm.pat, &subject.ty);
                let (_, is_pure) = this.all(arm.guard.iter().map(|(_, guard)| &**guard));
                let value = this.expr(&arm.body);
                Value::new(value.ty, value.is_pure && is_pure)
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

    fn pattern_test(&mut self, call: &syn::Macro) -> Option<Value> {
        let matches = Matches::of(call).filter(|_| !self.facts.macros.contains("matches"))?;
        // That tree ends here, and another expression may get its addresses.
        let values = std::mem::take(&mut self.values);
        let uses = std::mem::take(&mut self.variable_uses);
        let is_pure = self.expr(&matches.value).is_pure && matches.guard.is_none();
        (self.values, self.variable_uses) = (values, uses);
        Some(Value::new(Type::BOOL, is_pure))
    }

    fn unary(&mut self, unary: &syn::ExprUnary) -> Value {
        let Value { ty, is_pure } = self.expr(&unary.expr);
        match unary.op {
            UnOp::Deref(_) => Value::new(ty.dereferenced(), is_pure && ty.is_reference()),
            UnOp::Not(_) if ty == Type::BOOL => Value::new(ty, is_pure),
            _ => Value::default(),
        }
    }

    fn binary(&mut self, both: &syn::ExprBinary) -> Value {
        let (left, right) = (self.expr(&both.left), self.expr(&both.right));
        let is_pure = left.is_pure && right.is_pure;
        let are_integers = [&left, &right]
            .iter()
            .all(|side| matches!(side.ty.peeled(), Type::Integer(_)));
        let is_boolean = left.ty == Type::BOOL && right.ty == Type::BOOL;
        let compared = self.compared(&both.left, &both.right);
        let (ty, is_total) = match both.op {
            BinOp::And(_) | BinOp::Or(_) => (Type::BOOL, true),
            BinOp::BitAnd(_) | BinOp::BitOr(_) if is_boolean => (Type::BOOL, true),
            BinOp::Eq(_) | BinOp::Ne(_) => (Type::BOOL, self.facts.is_equatable(&compared)),
            BinOp::Lt(_) | BinOp::Le(_) | BinOp::Gt(_) | BinOp::Ge(_) => {
                (Type::BOOL, self.facts.is_ordered(&compared))
            }
            BinOp::Add(_) | BinOp::Sub(_) | BinOp::Mul(_) | BinOp::Div(_) | BinOp::Rem(_)
                if are_integers =>
            {
                (
                    left.ty.peeled().clone().or(right.ty.peeled().clone()),
                    false,
                )
            }
            _ => (Type::Unknown, false),
        };
        Value {
            ty,
            is_pure: is_pure && is_total,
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
