//! The state of a walk through a function, and the scopes that end its guards.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::rc::Rc;

use syn::Expr;

use super::declarations::{Declarations, Helper, Nested};
use super::types::Type;
use super::value::{Callable, Value};
use super::{Action, Flow, Step, Use};
use crate::items::{Function, Item};
use crate::syntax::strict::{self, name};

/// Helpers that call each other twice can make the work exponential.
const MOST_EXPRESSIONS: usize = 60_000;
const MOST_NESTING: usize = 24;

pub struct Walk<'a> {
    pub declarations: &'a Declarations<'a>,
    pub steps: Vec<Step>,
    uses: BTreeMap<usize, Vec<Use>>,
    pub state: State,
    pub frame: Frame,
    /// The scope whose end drops each guard that is still in one. Scopes are counted from outside.
    pub owners: BTreeMap<usize, usize>,
    pub scope: usize,
    /// The loops, labelled blocks and functions that are being walked.
    targets: Vec<Target>,
    pub repeats: bool,
    /// The walk is among the arguments of a log or panic message.
    pub is_in_message: bool,
    /// The helpers that are being walked.
    pub stack: Vec<Helper>,
    /// The macros whose rules are being walked.
    pub expanding: Vec<String>,
    /// How many calls deeper it may go into the package's helpers.
    pub depth_left: usize,
    pub work_left: usize,
    nesting: usize,
    /// The closures and the nested functions that nothing has been seen to call.
    pub uncalled: Vec<Rc<Callable>>,
    pub unused: Vec<Helper>,
}

/// Where the walk can be.
#[derive(Clone, Default)]
pub struct State {
    last: BTreeSet<usize>,
    pub held: BTreeSet<usize>,
}

/// What the names in a piece of code mean.
#[derive(Clone, Default)]
pub struct Frame {
    pub variables: Vec<(String, Value)>,
    pub owner: Option<String>,
    pub nested: Rc<Nested>,
}

/// What a `break`, `continue` or `return` can leave.
struct Target {
    kind: TargetKind,
    label: Option<String>,
    scope: usize,
    state: State,
    value: Option<Value>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum TargetKind {
    Function,
    Loop,
    Block,
}

impl<'a> Walk<'a> {
    /// Returns nothing if `function` cannot be read within the limit on work.
    pub fn read(
        declarations: &'a Declarations<'a>,
        item: &Item,
        function: &Function,
        depth: usize,
    ) -> Option<Flow> {
        let parse = |it: &Function| strict::parse(it.text(), declarations.inventory.edition).ok();
        let (reference, function): (syn::ItemFn, _) = (parse(&item.function)?, parse(function)?);
        let owner = item.owner.block().and_then(|it| it.name.clone());
        let helper = Helper::new(function, owner);
        let nested = Rc::new(Nested::of(&helper.function().block));
        let mut walk = Self {
            declarations,
            steps: Vec::new(),
            uses: BTreeMap::new(),
            state: State::default(),
            frame: Frame::default(),
            owners: BTreeMap::new(),
            scope: 0,
            targets: Vec::new(),
            repeats: false,
            is_in_message: false,
            stack: Vec::new(),
            expanding: Vec::new(),
            depth_left: depth,
            work_left: MOST_EXPRESSIONS,
            nesting: 0,
            uncalled: Vec::new(),
            unused: nested.functions.clone(),
        };
        let start = walk.record(Action::Start);
        walk.state.last.insert(start);
        let parameters = reference.sig.inputs.iter().enumerate();
        let arguments = parameters.map(|(at, it)| Value::named(parameter(at, it), Type::default()));
        walk.inline(&helper, nested.clone(), arguments.collect());
        walk.record(Action::End);
        // What is stored or returned may still be called later.
        while let Some(callable) = walk.uncalled.pop() {
            walk.perhaps(|walk| walk.invoke(&callable, Vec::new()));
        }
        while let Some(helper) = walk.unused.pop() {
            walk.perhaps(|walk| walk.inline(&helper, nested.clone(), Vec::new()));
        }
        let (steps, uses) = (walk.steps, walk.uses);
        (walk.work_left > 0).then_some(Flow { steps, uses })
    }

    pub fn note(&mut self, value: &Value, how: Use) {
        if let Some(source) = value.source {
            self.uses.entry(source).or_default().push(how);
        }
    }

    pub fn record(&mut self, action: Action) -> usize {
        let at = self.steps.len();
        let after = mem::take(&mut self.state.last);
        self.state.last.extend((!after.is_empty()).then_some(at));
        self.state.held.retain(|it| self.owners.contains_key(it));
        self.steps.push(Step {
            action,
            after,
            held: self.state.held.clone(),
            repeats: self.repeats,
        });
        at
    }

    /// Walks code at whose end temporaries and variables are dropped, but for those in its value.
    pub fn scoped(&mut self, walk: impl FnOnce(&mut Self) -> Value) -> Value {
        self.scope += 1;
        let value = walk(self);
        self.scope -= 1;
        self.give(&value, self.scope);
        self.owners.retain(|_, owner| *owner <= self.scope);
        value
    }

    /// Lets the guards of `value` live at least until `scope` ends.
    pub fn give(&mut self, value: &Value, scope: usize) {
        for guard in &value.guards {
            (self.owners.entry(*guard)).and_modify(|owner| *owner = scope.min(*owner));
        }
    }

    /// Walks code that stands elsewhere, and that may lead back here.
    pub fn nested(&mut self, walk: impl FnOnce(&mut Self) -> Value) -> Value {
        if self.nesting == MOST_NESTING {
            self.work_left = 0;
            return Value::default();
        }
        self.nesting += 1;
        let value = walk(self);
        self.nesting -= 1;
        value
    }

    /// Walks code that may not run.
    pub fn perhaps(&mut self, walk: impl FnOnce(&mut Self) -> Value) -> Value {
        let before = self.state.clone();
        let value = walk(self);
        self.state.join(before);
        value
    }

    pub fn repeated(&mut self, walk: impl FnOnce(&mut Self) -> Value) -> Value {
        let repeats = mem::replace(&mut self.repeats, true);
        let value = walk(self);
        self.repeats = repeats;
        value
    }

    /// Walks code that a jump can leave.
    pub fn target(
        &mut self,
        kind: TargetKind,
        label: Option<&syn::Label>,
        walk: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        self.targets.push(Target {
            kind,
            label: label.map(|it| name(&it.name.ident)),
            scope: self.scope,
            state: State::default(),
            value: None,
        });
        let value = walk(self);
        let target = self.targets.pop().expect("it was pushed above");
        self.state.join(target.state);
        target.value.into_iter().fold(value, Value::or)
    }

    pub fn jump(
        &mut self,
        kind: TargetKind,
        label: Option<&syn::Lifetime>,
        with: Option<&Expr>,
    ) -> Value {
        let value = with.map(|it| self.expr(it));
        let label = label.map(|it| name(&it.ident));
        let target = self.targets.iter_mut().rfind(|it| match &label {
            Some(_) => it.label == label,
            None => it.kind == kind,
        });
        if let Some(target) = target {
            target.state.join(mem::take(&mut self.state));
            let (earlier, scope) = (target.value.take(), target.scope);
            target.value = earlier.into_iter().chain(value.clone()).reduce(Value::or);
            value.iter().for_each(|it| self.give(it, scope));
        }
        Value::default()
    }
}

impl State {
    pub fn join(&mut self, other: Self) {
        if self.last.is_empty() {
            *self = other;
        } else if !other.last.is_empty() {
            self.last.extend(other.last);
            self.held.extend(other.held);
        }
    }
}

fn parameter(position: usize, input: &syn::FnArg) -> String {
    match input {
        syn::FnArg::Receiver(_) => "self".to_owned(),
        syn::FnArg::Typed(typed) => match &*typed.pat {
            syn::Pat::Ident(it) => name(&it.ident),
            _ => format!("argument{position}"),
        },
    }
}
