//! The value of each kind of expression.

use syn::visit::{self, Visit};
use syn::{BinOp, Block, Expr, Lit, Pat, UnOp};

use super::inference::{Knowledge, Value, member_name};
use super::library;
use super::types::{Iteration, Type};
use crate::gates::syntax::{self, Matches, last_name, name, variable};

impl Knowledge<'_> {
    pub(super) fn shape(&mut self, expr: &Expr) -> Value {
        let with = |ty, is_pure| Value { ty, is_pure };
        match expr {
            Expr::Lit(literal) => Value::pure(match &literal.lit {
                Lit::Int(number) if !number.suffix().starts_with('f') => {
                    Type::Integer(number.suffix().into())
                }
                Lit::Bool(_) => Type::BOOL,
                _ => Type::Unknown,
            }),
            Expr::Path(path) if path.qself.is_none() => {
                let variable = variable(expr).map(name);
                match self
                    .variables
                    .iter()
                    .rfind(|(own, _)| Some(own) == variable.as_ref())
                {
                    Some((_, ty)) => {
                        self.variable_uses.insert(expr);
                        Value::pure(ty.clone())
                    }
                    None if is_function(&path.path) => Value::default(),
                    None => self.named(&path.path, &[]),
                }
            }
            Expr::Paren(inner) => self.expr(&inner.expr),
            Expr::Reference(inner) => {
                let value = self.expr(&inner.expr);
                with(
                    value.ty.reference(),
                    value.is_pure && inner.mutability.is_none(),
                )
            }
            Expr::Field(field) => {
                let base = self.expr(&field.base);
                let ty = self
                    .facts
                    .field(base.ty.peeled(), "", &member_name(&field.member));
                // An unknown field may be reached through `Deref`.
                let is_pure = base.is_pure && ty != Type::Unknown;
                with(ty, is_pure)
            }
            Expr::Unary(unary) => {
                let value = self.expr(&unary.expr);
                match unary.op {
                    UnOp::Deref(_) => with(
                        value.ty.dereferenced(),
                        value.is_pure && value.ty.is_reference(),
                    ),
                    UnOp::Not(_) if value.ty == Type::BOOL => value,
                    _ => Value::default(),
                }
            }
            Expr::Cast(cast) => {
                let is_pure = self.expr(&cast.expr).is_pure;
                with(self.resolve(&cast.ty), is_pure)
            }
            Expr::Binary(both) => self.binary(both),
            Expr::Tuple(tuple) => {
                let (parts, is_pure) = self.all(&tuple.elems);
                with(Type::Tuple(parts), is_pure)
            }
            Expr::Struct(literal) if literal.qself.is_none() => {
                let fields = literal.fields.iter().map(|field| &field.expr);
                let (_, is_pure) = self.all(fields.chain(literal.rest.as_deref()));
                let ty = self.named(&literal.path, &[]).ty;
                for field in &literal.fields {
                    let member = member_name(&field.member);
                    self.expect(
                        &field.expr,
                        self.facts.field(&ty, &last_name(&literal.path), &member),
                    );
                }
                with(ty, is_pure)
            }
            Expr::Range(range) => {
                match self.all(range.start.iter().chain(&range.end).map(|end| &**end)) {
                    (ends, is_pure)
                        if ends.len() == 2
                            && ends.iter().all(|end| matches!(end, Type::Integer(_))) =>
                    {
                        let iteration = Iteration {
                            is_pure: true,
                            is_reversible: true,
                        };
                        let item = ends[0].clone().or(ends[1].clone());
                        with(Type::Iterator(item.into(), iteration), is_pure)
                    }
                    _ => Value::default(),
                }
            }
            Expr::Call(call) => {
                self.expr(&call.func);
                let (arguments, is_pure) = self.all(&call.args);
                match &*call.func {
                    Expr::Path(path)
                        if path.qself.is_none()
                            && !self.variable_uses.contains(&(&*call.func as _)) =>
                    {
                        let value = self.named(&path.path, &arguments);
                        with(value.ty, value.is_pure && is_pure)
                    }
                    _ => Value::default(),
                }
            }
            Expr::MethodCall(call) => self.method(call),
            Expr::Index(index) => match (
                self.expr(&index.expr).ty.peeled(),
                self.expr(&index.index).ty,
            ) {
                (list @ (Type::Slice(_) | Type::Std("Vec" | "VecDeque", _)), Type::Integer(_)) => {
                    Value::impure(list.argument(0))
                }
                _ => Value::default(),
            },
            Expr::Try(inner) => match self.expr(&inner.expr).ty {
                ty @ Type::Std("Option" | "Result", _) => Value::impure(ty.argument(0)),
                _ => Value::default(),
            },
            Expr::Let(test) => {
                let value = self.expr(&test.expr);
                self.bind(&test.pat, &value.ty);
                with(Type::BOOL, value.is_pure)
            }
            Expr::Block(inner) if inner.label.is_none() && inner.attrs.is_empty() => {
                self.block(&inner.block)
            }
            Expr::If(branch) => {
                let then = self.scoped(|this| {
                    let is_pure = this.expr(&branch.cond).is_pure;
                    let value = this.block(&branch.then_branch);
                    with(value.ty, value.is_pure && is_pure)
                });
                match &branch.else_branch {
                    Some((_, otherwise)) => {
                        let otherwise = self.expr(otherwise);
                        with(then.ty.or(otherwise.ty), then.is_pure && otherwise.is_pure)
                    }
                    None => then,
                }
            }
            Expr::Match(choice) => {
                let subject = self.expr(&choice.expr);
                choice
                    .arms
                    .iter()
                    .fold(with(Type::Unknown, subject.is_pure), |so_far, arm| {
                        self.scoped(|this| {
                            this.bind(&arm.pat, &subject.ty);
                            let (_, is_pure) =
                                this.all(arm.guard.iter().map(|(_, guard)| &**guard));
                            let value = this.expr(&arm.body);
                            with(
                                so_far.ty.or(value.ty),
                                so_far.is_pure && is_pure && value.is_pure,
                            )
                        })
                    })
            }
            Expr::ForLoop(each) => {
                let item = self.expr(&each.expr).ty.item();
                self.scoped(|this| {
                    this.bind(&each.pat, &item);
                    this.block(&each.body);
                    Value::default()
                })
            }
            Expr::Closure(closure) => {
                self.closure(closure, &Type::Unknown);
                Value::default()
            }
            Expr::Macro(call) => match Matches::of(&call.mac) {
                Some(matches) if !self.facts.macros.contains("matches") => {
                    // That tree ends here, and another expression may get its addresses.
                    let (values, uses) = (
                        std::mem::take(&mut self.values),
                        std::mem::take(&mut self.variable_uses),
                    );
                    let is_pure = self.expr(&matches.value).is_pure && matches.guard.is_none();
                    (self.values, self.variable_uses) = (values, uses);
                    with(Type::BOOL, is_pure)
                }
                _ => Value::default(),
            },
            _ => self.scoped(|this| {
                visit::visit_expr(&mut Children(this), expr);
                Value::default()
            }),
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
