//! The values of paths, closures and method calls.

use syn::Expr;

use super::inference::{Knowledge, Value};
use super::library;
use super::types::Type;
use crate::gates::syntax::{last_name, name};

impl Knowledge<'_> {
    /// A constant, a variant or a function, with the arguments that it is called with.
    pub(super) fn named(&self, path: &syn::Path, arguments: &[Type]) -> Value {
        let last = last_name(path);
        let mut owner = path.clone();
        owner.segments.pop();
        let (whole, owner) = (
            self.facts.resolve_path(path, &self.context),
            self.facts.resolve_path(&owner, &self.context),
        );
        let member = |owner: &str| {
            let member = self.facts.member(owner, &last)?;
            let is_constant = !last.contains(char::is_lowercase);
            Some(Value {
                ty: member.result.clone(),
                is_pure: member.is_pure || is_constant,
            })
        };
        match (&owner, last.as_str()) {
            _ if matches!(whole, Type::Own(_)) => Some(Value::pure(whole)),
            (Type::Own(_), _) if self.facts.variants(&owner).contains(&last.as_str()) => {
                Some(Value::pure(owner))
            }
            (Type::Own(own), _) => member(own),
            (Type::Integer(_), "MAX" | "MIN") | (Type::Std(..), "new") => Some(Value::pure(owner)),
            _ if path.segments.len() > 1 => None,
            (_, "Some" | "None") => Some(Value::pure(
                arguments.first().cloned().unwrap_or_default().option(),
            )),
            _ => member(""),
        }
        .unwrap_or_default()
    }

    pub(super) fn closure(&mut self, closure: &syn::ExprClosure, input: &Type) -> Value {
        self.scoped(|this| {
            closure
                .inputs
                .iter()
                .for_each(|pattern| this.bind(pattern, input));
            let value = this.expr(&closure.body);
            if closure.asyncness.is_some() {
                Value::default()
            } else {
                value
            }
        })
    }

    pub(super) fn method(&mut self, call: &syn::ExprMethodCall) -> Value {
        let receiver = self.expr(&call.receiver);
        let method = name(&call.method);
        let input = library::closure_input(&receiver.ty, &method);
        let takes_function =
            input != Type::Unknown || matches!(method.as_str(), "then" | "unwrap_or_else");
        let count = call.args.len();
        let arguments: Vec<_> = call
            .args
            .iter()
            .enumerate()
            .map(|(index, argument)| match argument {
                Expr::Closure(closure) => {
                    let mut value = self.closure(closure, &input);
                    value.is_pure &= self.owns_nothing(closure);
                    if super::escapes(self.facts, &closure.body) {
                        Value::default()
                    } else {
                        value
                    }
                }
                _ if takes_function && index + 1 == count => {
                    self.expr(argument);
                    Value::default()
                }
                _ => self.operand(argument),
            })
            .collect();
        if self.facts.may_shadow(&method) {
            return Value::default();
        }
        let own = match receiver.ty.peeled() {
            Type::Own(own) => self.facts.member(own, &method),
            _ => None,
        };
        let mut value = match own {
            Some(own) => Value {
                ty: own.result.clone(),
                is_pure: own.is_pure,
            },
            None => {
                library::call(self.facts, &receiver.ty, &method, &arguments).unwrap_or_default()
            }
        };
        if method == "collect"
            && receiver.ty.iteration().is_some()
            && let Some(syn::GenericArgument::Type(ty)) =
                call.turbofish.as_ref().and_then(|list| list.args.first())
        {
            value.ty = self.resolve(ty);
        }
        // Advancing an iterator that lives on is an effect, and so is dropping what an option holds.
        let is_used_up = match &receiver.ty {
            Type::Iterator(..) => super::is_place(&call.receiver),
            Type::Std("Option", _) => {
                !method.starts_with("is_") && !self.facts.is_inert(&receiver.ty)
            }
            _ => false,
        };
        value.is_pure &=
            receiver.is_pure && !is_used_up && arguments.iter().all(|argument| argument.is_pure);
        value
    }
}
