//! What a watched function calls at its start. To see both ends of a call, it hands its arguments
//! to `watch`, which calls it again and lets that call through.

use std::cell::Cell;
use std::intrinsics::const_eval_select;
use std::mem::ManuallyDrop;
use std::{ptr, thread};

use super::arguments::{Arguments, Callable, Sample};
use super::checker::{Checker, Detail, Sight, IS_LOOKING};
use super::sequence::{self, Trail};
use crate::compare::Value;
use crate::protocol::{Role, Watched};

/// Of a function's later calls, only the parts that may hold the type are read and shown.
const WHOLLY_READ_CALLS: u64 = 32;

thread_local! {
    /// How many watched calls have begun and not ended. Inside one a value may be half updated.
    static DEPTH: Cell<usize> = const { Cell::new(0) };
    /// The function whose next call is our own.
    pub(super) static LET_THROUGH: Cell<Option<usize>> = const { Cell::new(None) };
}

/// Whether this call must go through `watch`.
#[inline(always)]
pub const fn enters(function: usize) -> bool {
    const fn never(_: usize) -> bool {
        false
    }
    const_eval_select((function,), never, enters_now)
}

#[inline(always)]
pub const fn watch<A: Arguments, R>(function: usize, arguments: A, run: fn(A) -> R) -> R {
    const fn never<A, R>(_: usize, _arguments: A, _: fn(A) -> R) -> R {
        panic!("generated code asks `enters` first")
    }
    const_eval_select((function, arguments, run), never, watch_now)
}

/// For a function that cannot be called again, such as an `async` one. Only its entry is seen.
#[inline(always)]
pub const fn enter<A: Arguments>(function: usize, arguments: &A) {
    const fn never<A>(_: usize, _: &A) {}
    const_eval_select((function, arguments), never, enter_now)
}

fn enters_now(function: usize) -> bool {
    if LET_THROUGH.get() == Some(function) {
        LET_THROUGH.set(None);
        return false;
    }
    // An allocator that holds the type would otherwise come back here while the checker starts.
    if IS_LOOKING.replace(true) {
        return false;
    }
    let checker = Checker::get();
    IS_LOOKING.set(false);
    checker.is_some_and(|checker| {
        let is_wanted = |it: &Watched| DEPTH.get() == 0 || it.role != Role::Observed;
        function == checker.check.disputed
            || (Trail::get().is_none() && checker.watched(function).is_some_and(is_wanted))
    })
}

fn enter_now<A: Arguments>(function: usize, arguments: &A) {
    if enters_now(function) {
        Call::enter(function, &arguments.all(), None);
    }
}

fn watch_now<A: Arguments, R>(function: usize, arguments: A, run: fn(A) -> R) -> R {
    let arguments = ManuallyDrop::new(arguments);
    let callable = Callable::new(function, run);
    let call = Call::enter(function, &arguments.all(), Some(callable));
    LET_THROUGH.set(Some(function));
    // SAFETY: the original is never dropped, and only its references are read afterwards.
    let result = run(unsafe { ptr::read(&*arguments) });
    call.leave(arguments.all(), &result);
    result
}

struct Call {
    checker: &'static Checker,
    watched: &'static Watched,
    detail: Detail,
    /// Only an outermost call has it.
    entry: Option<Sight>,
    /// An attribute may make calls before the body of the function that is to be let through.
    let_through: Option<usize>,
}

impl Call {
    fn enter(function: usize, values: &[&dyn Value], callable: Option<Callable>) -> Self {
        let checker = Checker::get().expect("`enters` found it");
        let watched = checker.watched(function).expect("`enters` found it");
        let is_test = Trail::get().is_none();
        let is_outermost = DEPTH.replace(DEPTH.get() + 1) == 0 && is_test;
        let mut call = Self {
            checker,
            watched,
            detail: Detail::Whole,
            entry: None,
            let_through: LET_THROUGH.get(),
        };
        let number = checker.count_call(function);
        // Ever fewer calls are searched, so that a long suite costs little more than a short one.
        let is_rare = number <= 4 || (number.is_power_of_two() && number.ilog2() % 2 == 0);
        let is_due = is_test && is_rare && !thread::panicking();
        let searched = callable.filter(|_| is_due && watched.role != Role::Observed);
        let must_hold = is_outermost || function == checker.check.disputed;
        if !must_hold && searched.is_none() {
            return call;
        }
        if number > WHOLLY_READ_CALLS && searched.is_none() {
            call.detail = Detail::Holders;
        }
        let is_whole = call.detail == Detail::Whole || function == checker.check.disputed;
        let wanted = |position| is_whole || watched.holders.contains(&position);
        let entry = checker.look(values, &wanted, call.detail);
        if must_hold {
            let origin = || format!("before: {}", checker.describe(function, &entry.tree, 0));
            checker.require(&entry, watched, &origin);
        }
        if let Some(callable) = searched {
            if entry.breach.is_none() && entry.unread.is_empty() {
                let input = entry.tree.clone();
                sequence::search(checker, &Sample { callable, input }, number);
            }
        }
        call.entry = is_outermost.then_some(entry);
        call
    }

    fn leave<'a>(self, mut values: Vec<&'a dyn Value>, result: &'a dyn Value) {
        let (checker, watched) = (self.checker, self.watched);
        if let Some(entry) = &self.entry {
            values.push(result);
            let wanted = |at| watched.lasting.contains(&at) && watched.holders.contains(&at);
            let origin = || {
                format!(
                    "after: {}",
                    checker.describe(watched.function, &entry.tree, 0)
                )
            };
            checker.require(
                &checker.look(&values, &wanted, self.detail),
                watched,
                &origin,
            );
        }
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        LET_THROUGH.set(self.let_through);
        DEPTH.set(DEPTH.get() - 1);
    }
}
