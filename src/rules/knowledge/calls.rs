//! The values of paths, closures and method calls.

use syn::Expr;

use super::inference::{Knowledge, Value};
use super::library;
use super::types::Type;
use crate::syntax::strict::{last_name, name, variable};

impl Knowledge<'_> {
    /// The last name of the path, if that is a variant of an enum.
    pub fn variant(&self, path: &syn::Path) -> Option<String> {
        let last = last_name(path);
        let is_variant = match self.owner(path) {
            Type::Own(own, _) => self.facts.definitions[&own].variants.contains_key(&last),
            _ => ["Err", "None", "Ok", "Some"]
                .iter()
                .any(|known| path.is_ident(known)),
        };
        is_variant.then_some(last)
    }

    /// A constant, a variant or a function, with the arguments that it is called with.
    pub(super) fn named(&self, path: &syn::Path, arguments: &[Type]) -> Value {
        let last = last_name(path);
        let (whole, owner) = (
            self.facts.resolve_path(path, &self.context),
            self.owner(path),
        );
        let member = |owner: &str| self.facts.member(owner, &last).cloned();
        match (&owner, last.as_str()) {
            _ if matches!(whole, Type::Own(..)) => Some(Value::pure(whole)),
            (Type::Own(..), _) if self.variant(path).is_some() => Some(Value::pure(owner)),
            (Type::Own(own, _), _) => member(own),
            (Type::Integer(_), "MAX" | "MIN") => Some(Value::pure(owner)),
            (Type::Integer(_), "from") => {
                let is_primitive = matches!(arguments, [Type::Integer(_) | Type::Std("bool", _)]);
                Some(Value::new(owner, is_primitive))
            }
            (Type::Std(..), "new" | "with_capacity") => {
                Some(Value::new(owner, arguments.is_empty()))
            }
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
            for (index, pattern) in closure.inputs.iter().enumerate() {
                match closure.inputs.len() {
                    1 => this.bind(pattern, input),
                    _ => this.bind(pattern, &input.argument(index)),
                };
            }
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
        let arguments = self.arguments(call, library::closure_input(&receiver.ty, &method));
        let own = match receiver.ty.peeled() {
            _ if self.facts.may_shadow(&method) => return Value::default(),
            Type::Own(..) if self.facts.trait_methods.contains(&method) => return Value::default(),
            Type::Own(own, _) => self.facts.member(own, &method).cloned(),
            _ => None,
        };
        let standard = || library::call(self.facts, &receiver.ty, &method, &arguments);
        let mut value = own.or_else(standard).unwrap_or_default();
        if let ("push", [pushed]) = (method.as_str(), &arguments[..]) {
            self.learn_element(&call.receiver, &pushed.ty);
        }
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
                !matches!(method.as_str(), "as_ref" | "is_none" | "is_some")
                    && !self.facts.is_inert(&receiver.ty)
            }
            _ => false,
        };
        value.is_pure &=
            receiver.is_pure && !is_used_up && arguments.iter().all(|argument| argument.is_pure);
        value
    }

    /// The type before the last `::`.
    fn owner(&self, path: &syn::Path) -> Type {
        let mut owner = path.clone();
        owner.segments.pop();
        owner.segments.pop_punct();
        self.facts.resolve_path(&owner, &self.context)
    }

    /// `input` is what the last argument receives, if the method calls it.
    fn arguments(&mut self, call: &syn::ExprMethodCall, input: Option<Type>) -> Vec<Value> {
        let value = |(index, argument): (usize, &Expr)| match argument {
            Expr::Closure(closure) => {
                let mut value = self.closure(closure, &input.clone().unwrap_or_default());
                value.is_pure &= self.owns_nothing(closure);
                if super::escapes(self.facts, &closure.body) {
                    Value::default()
                } else {
                    value
                }
            }
            _ if input.is_some() && index + 1 == call.args.len() => {
                self.expr(argument);
                Value::default()
            }
            _ => self.operand(argument),
        };
        call.args.iter().enumerate().map(value).collect()
    }

    /// Only what is pushed says what `Vec::new()` holds.
    fn learn_element(&mut self, list: &Expr, pushed: &Type) {
        let (wanted, element) = (variable(list).map(name), self.element(pushed.clone()));
        let mut variables = self.variables.iter_mut();
        if let Some((_, Type::Std("Vec", parts))) =
            variables.rfind(|(own, _)| Some(own) == wanted.as_ref())
        {
            parts[0] = parts[0].clone().or(element);
        }
    }
}
