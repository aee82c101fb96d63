//! Calls: which function each one means, and what it leaves held.

use std::mem;
use std::rc::Rc;

use quote::ToTokens;
use syn::{Expr, FnArg};

use super::declarations::{Helper, Nested};
use super::types::Type;
use super::value::{Callable, Value};
use super::walk::{Frame, TargetKind, Walk};
use super::{Access, Action, Call, library};
use crate::syntax::strict::{self, last_name, name};

impl Walk<'_> {
    pub fn method_call(&mut self, call: &syn::ExprMethodCall) -> Value {
        let receiver = self.expr(&call.receiver);
        let arguments = call.args.iter().map(|it| self.expr(it)).collect();
        let mut value = self.method(name(&call.method), receiver, arguments);
        let mut types = call.turbofish.iter().flat_map(|it| &it.args);
        if let Some(syn::GenericArgument::Type(ty)) = types.next()
            && (call.method == "collect" || call.method == "sum")
        {
            self.annotate(&mut value, self.resolve(ty));
        }
        value
    }

    pub fn function_call(&mut self, call: &syn::ExprCall) -> Value {
        let callee = self.expr(&call.func);
        let arguments = call.args.iter().map(|it| self.expr(it)).collect();
        match (&callee.callable, &*call.func) {
            // The type in `<T>::name` is no part of the path.
            (_, Expr::Path(it)) if it.qself.is_some() => {
                self.associated(Type::default(), last_name(&it.path), arguments)
            }
            (Some(callable), _) => self.invoke(callable, arguments),
            (None, _) => self.opaque(Call::new("call", Some(callee), arguments)),
        }
    }

    pub fn invoke(&mut self, callable: &Rc<Callable>, arguments: Vec<Value>) -> Value {
        self.uncalled.retain(|it| !Rc::ptr_eq(it, callable));
        match &**callable {
            Callable::Path(path) => self.function(path, arguments),
            Callable::Code {
                parameters,
                body,
                frame,
            } => self.enter(frame.clone(), |walk| {
                let mut arguments = arguments.into_iter();
                for parameter in parameters {
                    walk.bind(parameter, arguments.next().unwrap_or_default());
                }
                walk.expr(body)
            }),
        }
    }

    /// Walks the body of `helper`, unless the walk is already inside it.
    pub fn inline(&mut self, helper: &Helper, nested: Rc<Nested>, arguments: Vec<Value>) -> Value {
        self.unused.retain(|it| !it.is(helper));
        if self.stack.iter().any(|it| it.is(helper)) {
            return Value::default();
        }
        let frame = Frame {
            variables: Vec::new(),
            owner: helper.owner.clone(),
            nested,
        };
        self.stack.push(helper.clone());
        let value = self.enter(frame, |walk| {
            let (function, mut arguments) = (helper.function(), arguments.into_iter());
            for input in &function.sig.inputs {
                let mut argument = arguments.next().unwrap_or_default();
                let (FnArg::Receiver(syn::Receiver { ty, .. })
                | FnArg::Typed(syn::PatType { ty, .. })) = input;
                argument.ty = argument.ty.or(walk.resolve(ty));
                if matches!(**ty, syn::Type::Reference(_)) {
                    argument.guards.clear();
                }
                match input {
                    FnArg::Receiver(_) => walk.frame.variables.push(("self".into(), argument)),
                    FnArg::Typed(typed) => walk.bind(&typed.pat, argument),
                }
            }
            let mut value = walk.block(&function.block);
            if let syn::ReturnType::Type(_, ty) = &function.sig.output {
                walk.annotate(&mut value, walk.resolve(ty));
            }
            value
        });
        self.stack.pop();
        value
    }

    fn enter(&mut self, frame: Frame, body: impl FnOnce(&mut Self) -> Value) -> Value {
        let outer = mem::replace(&mut self.frame, frame);
        let value =
            self.nested(|walk| walk.scoped(|walk| walk.target(TargetKind::Function, None, body)));
        self.frame = outer;
        value
    }

    fn function(&mut self, path: &syn::Path, arguments: Vec<Value>) -> Value {
        let nested = self.frame.nested.clone();
        let name = (self.declarations.originals(&last_name(path), &nested)).swap_remove(0);
        let mut owner = path.clone();
        owner.segments.pop();
        if name.starts_with(char::is_uppercase) {
            let held = arguments.into_iter().fold(Value::default(), Value::or);
            let ty = match &*name {
                "Some" | "Ok" => Type::new("Option", [held.ty.clone()]),
                "Reverse" => Type::new(&name, [held.ty.clone()]),
                _ => self.type_named(path),
            };
            return Value { ty, ..held };
        }
        let ty = self.type_named(&owner);
        if ty.is_data() || ty.name.starts_with(char::is_uppercase) {
            return self.associated(ty, name, arguments);
        }
        let call = Call::new(&name, None, arguments);
        let mut own = nested.functions.iter();
        if let Some(helper) = own.find(|it| it.owner.is_none() && it.name() == name) {
            return self.own_helper(helper, call);
        }
        let is_standard = library::is_standard_module(&ty.name);
        let helper = self.declarations.helper(&name, |owner| owner.is_none());
        if let Some(helper) = helper.filter(|_| !is_standard) {
            return self.package_helper(&helper, call);
        }
        if name == "drop" {
            for guard in call.arguments.iter().flat_map(|it| &it.guards) {
                self.state.held.remove(guard);
            }
            return Value::default();
        }
        if is_standard || library::is_known(&name) {
            return self.standard(call, Type::default());
        }
        self.opaque(call)
    }

    /// A call of the form `Type::name(…)`.
    fn associated(&mut self, ty: Type, name: String, mut arguments: Vec<Value>) -> Value {
        let nested = self.frame.nested.clone();
        let mut own = nested.functions.iter();
        let own = own.find(|it| it.owner.as_ref() == Some(&ty.name) && it.name() == name);
        let helper = (self.declarations).helper(&name, |owner| owner == Some(&ty.name));
        let is_method = match own.or(helper.as_ref()) {
            Some(helper) => helper.function().sig.receiver().is_some(),
            None => !library::is_constructor(&name),
        };
        if is_method && !arguments.is_empty() {
            let mut receiver = arguments.remove(0);
            receiver.ty = receiver.ty.or(ty);
            return self.method(name, receiver, arguments);
        }
        let call = Call::new(&format!("{}::{name}", ty.name), None, arguments);
        match (own, helper) {
            (Some(own), _) => self.own_helper(own, call),
            (None, Some(helper)) => self.package_helper(&helper, call),
            _ if ty.is_data() || library::is_constructor(&name) => self.standard(call, ty),
            _ => self.opaque(call),
        }
    }

    fn method(&mut self, name: String, receiver: Value, arguments: Vec<Value>) -> Value {
        let (ty, nested) = (receiver.ty.clone(), self.frame.nested.clone());
        let mut call = Call::new(&name, Some(receiver), arguments);
        let is_known = library::is_known(&name);
        let guard = library::guard(&name, call.arguments.len());
        // The receiver of a name that the standard library has too must be known to fit.
        let is_rare = !is_known && guard.is_none() && !library::is_common_effect(&name);
        let inputs = call.arguments.len() + 1;
        let takes = |helper: &Helper| {
            let signature = &helper.function().sig;
            signature.receiver().is_some() && signature.inputs.len() == inputs
        };
        let own = nested.functions.iter().find(|it| {
            it.name() == name && takes(it) && (is_rare || it.owner.as_ref() == Some(&ty.name))
        });
        if let Some(helper) = own {
            return self.own_helper(helper, call);
        }
        let fits = |owner: Option<&str>| {
            owner.is_some_and(|owner| owner == ty.name || ty.is_unknown() && is_rare)
        };
        if let Some(helper) = self.declarations.helper(&name, fits).filter(takes) {
            return self.package_helper(&helper, call);
        }
        call.guard = guard;
        if guard.is_some() {
            call.may_be_effect = guard != Some(Access::Borrowed);
            let value = call
                .receiver
                .iter()
                .map(|it| it.part("", ty.clone()))
                .next();
            return self.finish(call, value.unwrap_or_default());
        }
        // `append` is an effect on a store, and none on a list.
        let is_shared = call
            .receiver
            .as_ref()
            .is_some_and(|it| !it.names.is_empty());
        let is_effect = library::is_common_effect(&name) && is_shared || !is_known && is_rare;
        if ty.is_data() && !library::is_atomic(&call) || !is_effect {
            return self.standard(call, Type::default());
        }
        self.opaque(call)
    }

    fn own_helper(&mut self, helper: &Helper, call: Call) -> Value {
        let arguments = call.receiver.into_iter().chain(call.arguments).collect();
        let mut value = self.inline(helper, self.frame.nested.clone(), arguments);
        value.is_inlined = helper.function().sig.asyncness.is_some();
        value
    }

    fn package_helper(&mut self, helper: &Helper, mut call: Call) -> Value {
        let function = helper.function();
        let result = strict::words(function.sig.output.to_token_stream());
        let is_guard = |word: &String| word.ends_with("Guard") || word.ends_with("Permit");
        let gives_guard = result.iter().any(is_guard)
            || matches!(&*call.name, "lock" | "acquire") && !result.is_empty();
        let inputs = strict::words(function.sig.inputs.to_token_stream());
        let takes_mut = |it: &[String]| it[0].starts_with(['&', '\'']) && it[1] == "mut";
        call.may_be_effect = inputs.windows(2).any(takes_mut) || gives_guard;
        let mut value = Value::default();
        if self.depth_left > 0 {
            let arguments = call
                .receiver
                .iter()
                .chain(&call.arguments)
                .cloned()
                .collect();
            self.depth_left -= 1;
            value = self.inline(helper, Rc::new(Nested::of(&function.block)), arguments);
            self.depth_left += 1;
        } else {
            call.may_be_effect = true;
            self.run_closures(&call);
            if let syn::ReturnType::Type(_, ty) = &function.sig.output {
                let (owner, nested) = (helper.owner.as_deref(), Nested::default());
                value.ty = self.declarations.resolve(ty, owner, &nested);
            }
        }
        if gives_guard && value.guards.is_empty() {
            call.guard = library::guard(&call.name, 0).or(Some(Access::Exclusive));
        }
        self.finish(call, value)
    }

    /// A call that only computes, or changes plain data. `ty` is the type that it constructs.
    fn standard(&mut self, call: Call, ty: Type) -> Value {
        let returned = self.run_closures(&call);
        let value = library::result(&call, returned, ty);
        let makers = value.makers.clone();
        let mut value = self.finish(
            call,
            Value {
                source: None,
                ..value
            },
        );
        if !makers.is_empty() {
            value.makers = makers;
        }
        value
    }

    /// A call of which nothing is known.
    fn opaque(&mut self, mut call: Call) -> Value {
        self.run_closures(&call);
        call.may_be_effect = true;
        let value = Value {
            names: call.labels().iter().map(|it| format!("{it}()")).collect(),
            // `Condvar::wait` and `MutexGuard::map` hand a guard back.
            guards: call
                .arguments
                .iter()
                .flat_map(|it| it.guards.clone())
                .collect(),
            ..Value::default()
        };
        self.finish(call, Value::default().or(value))
    }

    /// Walks the closures that `call` is given, and returns what they may return.
    fn run_closures(&mut self, call: &Call) -> Value {
        let element = call.receiver.as_ref().map(Value::closure_argument);
        let element = element.unwrap_or_default();
        let mut returned = Value::default();
        for argument in &call.arguments {
            let is_function = |it: &&Rc<Callable>| match &***it {
                Callable::Path(path) => last_name(path).starts_with(char::is_lowercase),
                Callable::Code { .. } => true,
            };
            if let Some(callable) = argument.callable.as_ref().filter(is_function) {
                let count = if argument.code().is_some() { 2 } else { 1 };
                let run = |walk: &mut Self| walk.invoke(callable, vec![element.clone(); count]);
                returned = returned.or(if library::repeats(call) {
                    self.perhaps(|walk| walk.repeated(run))
                } else {
                    self.perhaps(run)
                });
            }
        }
        returned
    }

    fn finish(&mut self, mut call: Call, mut value: Value) -> Value {
        call.may_be_effect &= !self.is_in_message;
        (value.makers, value.is_inlined) = (call.labels(), false);
        let takes_guard = call.guard.is_some();
        call.result = value.ty.clone();
        let at = self.record(Action::Call(Box::new(call)));
        value.source = value.source.or(Some(at));
        if takes_guard {
            self.state.held.insert(at);
            self.owners.insert(at, self.scope);
            value.guards = [at].into();
        }
        value
    }
}

impl Call {
    fn new(name: &str, receiver: Option<Value>, arguments: Vec<Value>) -> Self {
        Self {
            name: name.to_owned(),
            receiver,
            arguments,
            may_be_effect: false,
            guard: None,
            result: Type::default(),
        }
    }
}
