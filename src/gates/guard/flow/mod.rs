//! The calls and awaits of a function, in the order in which they can happen, with the locks that
//! are held at each. Helpers are read in the place of their calls.

mod bindings;
mod calls;
mod control;
mod declarations;
mod library;
mod macros;
mod types;
mod value;
mod walk;

use std::collections::{BTreeMap, BTreeSet};

use self::declarations::Declarations;
pub use self::library::ORDERINGS;
pub use self::types::Type;
pub use self::value::{Names, Value};
use self::walk::Walk;
use crate::items::{Candidate, Inventory};

/// How many calls deep the package's helpers are read. The next is tried if that is too much work.
const DEPTHS: [usize; 3] = [3, 1, 0];

/// What a step in a loop counts for.
const MANY: usize = 1000;

/// Each step comes after all that can precede it within one turn of a loop.
pub struct Flow {
    steps: Vec<Step>,
    /// For each step, what is done with its value other than to call with it.
    uses: BTreeMap<usize, Vec<Use>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Use {
    /// A variable that holds it is named before the step at this position.
    Read(usize),
    /// A pattern tells its variant, and does not look into an `Ok`.
    Told,
    /// A pattern or a `?` takes what its `Ok` holds.
    Unpacked,
}

pub struct Step {
    pub action: Action,
    /// The steps that can come directly before it. It has none if it cannot be reached.
    after: BTreeSet<usize>,
    /// The calls whose guards may be alive.
    held: BTreeSet<usize>,
    pub repeats: bool,
}

pub enum Action {
    Start,
    Call(Box<Call>),
    /// It holds the labels of what is awaited.
    Await(Names),
    /// A `for` loop starts. The steps of its body come next, up to `end`.
    For {
        over: Box<Value>,
        pattern: Vec<String>,
        body: Vec<String>,
        end: usize,
    },
    End,
}

pub struct Call {
    pub name: String,
    pub receiver: Option<Value>,
    pub arguments: Vec<Value>,
    /// Whether it may do anything that is seen outside the function, other than change plain data.
    pub may_be_effect: bool,
    pub guard: Option<Access>,
    pub result: Type,
}

/// What a guard gives its holder.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Exclusive,
    Shared,
    /// It is the borrow of a `RefCell`, for which nobody waits.
    Borrowed,
}

/// For each label, those that come before it.
#[derive(Default)]
pub struct Order {
    pub sometimes: BTreeMap<String, Names>,
    pub always: BTreeMap<String, Names>,
}

impl Flow {
    /// Reads the reference, then the candidate, equally deep. It needs a deep stack.
    pub fn pair(inventory: &Inventory, candidate: Candidate) -> Option<[Self; 2]> {
        let declarations = Declarations::new(inventory);
        DEPTHS.into_iter().find_map(|depth| {
            let read = |function| Walk::read(&declarations, candidate.item, function, depth);
            Some([read(&candidate.item.function)?, read(candidate.function)?])
        })
    }

    /// The steps that can be reached, with their positions.
    pub fn steps(&self) -> impl Iterator<Item = (usize, &Step)> {
        let all = self.steps.iter().enumerate();
        all.filter(|(_, step)| !step.after.is_empty())
    }

    pub fn calls(&self) -> impl Iterator<Item = (usize, &Step, &Call)> {
        self.steps()
            .filter_map(|(at, step)| Some((at, step, step.call()?)))
    }

    /// The steps that take the value which the step at `source` returns.
    pub fn consumers(&self, source: usize) -> impl Iterator<Item = (usize, &Step)> {
        self.steps().filter(move |(_, step)| match &step.action {
            Action::Call(call) => {
                (call.receiver.iter().chain(&call.arguments)).any(|it| it.source == Some(source))
            }
            Action::For { over, .. } => over.source == Some(source),
            _ => false,
        })
    }

    /// Whether the value of the step at `source` is only given to methods with these names, and to
    /// patterns that do not look into an `Ok`.
    pub fn is_only_asked(&self, source: usize, names: &[&str]) -> bool {
        let has = |wanted| self.uses(source).any(|it| it == wanted);
        let mut consumers = self.consumers(source).peekable();
        (consumers.peek().is_some() || has(Use::Told))
            && consumers.all(|(_, step)| step.call().is_some_and(|it| names.contains(&&*it.name)))
            && !has(Use::Unpacked)
            && !self.escapes(source, usize::MAX)
    }

    /// Whether the value of the step at `source` is indexed, stored or returned from a variable, up
    /// to the step at `last`.
    pub fn escapes(&self, source: usize, last: usize) -> bool {
        let is_read = |it: &Use| matches!(it, Use::Read(at) if *at <= last);
        let consumers = self.consumers(source).filter(|it| it.0 <= last);
        self.uses(source).filter(is_read).count() > consumers.count()
    }

    fn uses(&self, source: usize) -> impl Iterator<Item = Use> {
        self.uses.get(&source).into_iter().flatten().copied()
    }

    /// The calls whose guards may be alive at `step`.
    pub fn held_at<'a>(&'a self, step: &'a Step) -> impl Iterator<Item = &'a Call> {
        step.held.iter().filter_map(|&at| self.steps[at].call())
    }

    /// The greatest sum of weights along any path.
    pub fn most(&self, weight: impl Fn(usize, &Step) -> usize) -> usize {
        let mut sums = vec![0; self.steps.len()];
        for (at, step) in self.steps() {
            let before = step.after.iter().map(|&it| sums[it]).max();
            sums[at] = before.unwrap_or(0) + weight(at, step);
        }
        sums.into_iter().max().unwrap_or(0)
    }

    /// How often a call that `is_wanted` can be made in one run.
    pub fn most_calls(&self, is_wanted: impl Fn(&Call) -> bool) -> usize {
        self.most(|_, step| usize::from(step.call().is_some_and(&is_wanted)) * step.weight())
    }

    /// The order of the steps that have labels.
    pub fn order(&self, labels: impl Fn(usize, &Step) -> Names) -> Order {
        let mut order = Order::default();
        let mut seen = vec![(Names::new(), Names::new()); self.steps.len()];
        for (at, step) in self.steps() {
            let before = || step.after.iter().map(|&it| &seen[it]);
            let mut sometimes: Names = before().flat_map(|it| &it.0).cloned().collect();
            let always = before().map(|it| it.1.clone()).reduce(|a, b| &a & &b);
            let mut always = always.unwrap_or_default();
            let own = labels(at, step);
            for label in &own {
                let known = order.sometimes.entry(label.clone()).or_default();
                known.extend(sometimes.iter().cloned());
                (order.always.entry(label.clone()))
                    .and_modify(|known| known.retain(|it| always.contains(it)))
                    .or_insert_with(|| always.clone());
            }
            sometimes.extend(own.iter().cloned());
            always.extend(own);
            seen[at] = (sometimes, always);
        }
        order
    }
}

impl Step {
    pub fn call(&self) -> Option<&Call> {
        match &self.action {
            Action::Call(call) => Some(call),
            _ => None,
        }
    }

    pub fn weight(&self) -> usize {
        if self.repeats { MANY } else { 1 }
    }
}

impl Call {
    /// What it may be called on. A value that the function has made itself has the name `_`.
    pub fn places(&self) -> Names {
        let names = self.receiver.iter().flat_map(|it| &it.names);
        let mut places: Names = names.cloned().collect();
        if places.is_empty() {
            places.insert("_".to_owned());
        }
        places
    }

    /// Its name, after each of its places.
    pub fn labels(&self) -> Names {
        if self.receiver.is_none() {
            return Names::from([self.name.clone()]);
        }
        let places = self.places().into_iter();
        places.map(|it| format!("{it}.{}", self.name)).collect()
    }
}

impl Order {
    pub fn has(&self, first: &str, second: &str) -> bool {
        (self.sometimes.get(second)).is_some_and(|it| it.contains(first))
    }

    pub fn pairs(&self) -> impl Iterator<Item = (&str, &str)> {
        let all = self.sometimes.iter();
        all.flat_map(|(second, firsts)| firsts.iter().map(move |it| (&**it, &**second)))
    }

    /// The pairs that `reference` has only the other way round.
    pub fn inversions<'a>(&'a self, reference: &Self) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.pairs()
            .filter(|(a, b)| !reference.has(a, b) && reference.has(b, a))
    }
}
