//! An async run under the test's own executor, with its timers and its other tasks.
//!
//! The child unwinds from the search back to the test's call, and returns a future that runs the one
//! implementation. The run ends with that future and the tasks that it spawned.

use std::any::Any;
use std::panic;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::task::Context;
use std::time::Duration;

use super::{report, stall, Outlet, OUTLET};
use crate::compare::effects;
use crate::compare::execution::{Ending, Execution, Run};
use crate::compare::futures::Driven;

/// How often the executor may wait for a timer before the call is said to stall.
const MOST_WAITS: usize = 2000;
/// How many more waits and polls the tasks get once the call has returned.
const MOST_LATE_TURNS: usize = 40;

/// The payload of the unwinding. It holds the number of the implementation to run.
pub struct Resume(pub usize);

struct Resumed {
    execution: Execution,
    forged: bool,
    ending: Option<Ending>,
    turns: usize,
}

// SAFETY: a future moves to another thread only if all that it holds may.
unsafe impl Send for Resumed {}

static RESUMED: Mutex<Option<Resumed>> = Mutex::new(None);
static IS_RESUMED: AtomicBool = AtomicBool::new(false);
/// The tasks that the run has spawned, and that have not ended.
static TASKS: AtomicUsize = AtomicUsize::new(0);

pub(super) fn leave_search(execution: Execution, number: usize, forged: bool) -> ! {
    *lock() = Some(Resumed {
        execution,
        forged,
        ending: None,
        turns: 0,
    });
    IS_RESUMED.store(true, Relaxed);
    panic::resume_unwind(Box::new(Resume(number)))
}

/// Runs what a function does before it returns its future.
pub fn start<F>(body: impl FnOnce() -> F) -> F {
    let mut started = None;
    inside(|it| match it.execution.during(body) {
        Ok(future) => started = Some(future),
        Err(payload) => it.fail(payload),
    });
    started.unwrap_or_else(|| stall())
}

pub fn poll(future: &mut dyn Driven, context: &mut Context) {
    inside(|it| {
        if it.ending.is_some() {
            it.turns += 1;
        } else if let Some(ending) = it.execution.advance(future, context) {
            (it.ending, it.turns) = (Some(ending), 0);
        }
    });
}

/// The test no longer waits for the call.
pub fn dropped(drop_future: &mut dyn FnMut()) {
    inside(|it| {
        if it.ending.is_none() {
            it.ending = Some(
                it.execution
                    .during(drop_future)
                    .map_or_else(Ending::Unwound, |()| Ending::Dropped),
            );
        }
        it.turns = usize::MAX;
    });
}

/// Returns false if no executor will run the task.
pub fn add_task() -> bool {
    TASKS.fetch_add(1, Relaxed);
    IS_RESUMED.load(Relaxed)
}

/// `poll` returns true when the task has ended.
pub fn poll_task(poll: &mut dyn FnMut() -> bool) {
    let mut counted = || _ = TASKS.fetch_sub(usize::from(poll()), Relaxed);
    // The run may have an executor of its own.
    if effects::is_recording_here() {
        return counted();
    }
    inside(|it| {
        it.execution.recorder.borrow_mut().awaits.is_in_task = true;
        let polled = it.execution.during(|| {
            effects::with_recorder(&mut effects::Recorder::look);
            counted();
        });
        it.execution.recorder.borrow_mut().awaits.is_in_task = false;
        if let Err(payload) = polled {
            it.fail(payload);
        }
    });
}

pub(super) fn note_idle(limit: Option<Duration>) {
    let Ok(mut resumed) = RESUMED.try_lock() else {
        return;
    };
    if let Some(it) = resumed.as_mut() {
        it.turns = if limit.is_some() {
            it.turns + 1
        } else {
            usize::MAX
        };
        if it.ending.is_none() && it.turns > MOST_WAITS {
            stall();
        }
    }
    report_if_over(resumed);
}

impl Resumed {
    fn fail(&mut self, payload: Box<dyn Any + Send>) {
        self.ending = Some(Ending::Unwound(payload));
    }
}

fn inside(action: impl FnOnce(&mut Resumed)) {
    let mut resumed = lock();
    set_outside(false);
    resumed.as_mut().map(action);
    report_if_over(resumed);
    set_outside(true);
}

fn report_if_over(mut resumed: MutexGuard<Option<Resumed>>) {
    let is_over = |it: &mut Resumed| match it.ending {
        Some(Ending::Returned(_)) => TASKS.load(Relaxed) == 0 || it.turns > MOST_LATE_TURNS,
        _ => it.ending.is_some(),
    };
    if let Some(Resumed {
        execution,
        forged,
        ending: Some(ending),
        ..
    }) = resumed.take_if(is_over)
    {
        report(Run {
            forged,
            ..execution.conclude(ending)
        });
    }
}

/// What the test does is not held against the implementation.
fn set_outside(is_outside: bool) {
    if let Some(Outlet::Page(page)) = OUTLET.get() {
        page.set(0, is_outside);
    }
}

fn lock() -> MutexGuard<'static, Option<Resumed>> {
    RESUMED.lock().unwrap_or_else(PoisonError::into_inner)
}
