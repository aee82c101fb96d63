//! One run of one implementation, in whichever process: from its start to its outcome.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe, PanicHookInfo};
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use super::effects::{self, step, Offer, Recorder, Setting};
use super::futures::{self, Driven};
use super::meter::{self, operands, operands::Comparison};
use super::outcome::{Outcome, Termination};
use super::reader::{labelled, Inventory, Reader};
use super::system::Memory;
use super::tour::Watched;
use super::{Leaked, NeedsFork, Obstacle};
use crate::footprint::Footprint;
use crate::process::Process;
use crate::protocol::{Cost, Implementation, Position, Task, Uncompared};
use crate::randomness;
use crate::trace::{self, OutOfFuel};

/// A future that is still pending after so many polls needs an executor.
const MOST_POLLS: usize = 600;
/// A branch costs about this much less than copying a value.
const STEPS_PER_WORK: u64 = 4;
const UNWINDING_WORK: u64 = 100;

thread_local! {
    static PANIC: Cell<Option<(Outcome, Option<Position>)>> = const { Cell::new(None) };
}

/// Where a run takes place. Each way is much dearer than the one before, and can do more.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Way {
    /// On a copy of the arguments, in the process that searches.
    #[default]
    Copy,
    /// On the real arguments, in a fork of its own.
    Fork,
    /// In another run of the test, with its threads and its files.
    Rerun,
}

pub(super) struct Run {
    pub outcome: Outcome,
    pub footprint: Footprint,
    /// Where it panicked.
    pub panic_at: Option<Position>,
    /// Building the input made up a private field.
    pub forged: bool,
    /// It was given up, since a copy cannot do what it needs.
    pub needs_fork: bool,
    pub offers: Vec<Offer>,
    /// Why the outcome may leave something out.
    pub doubt: Option<Uncompared>,
    pub work: u64,
    pub time: Duration,
    pub cost: Cost,
    pub operands: Vec<Comparison>,
}

/// When a run is stopped.
#[derive(Clone, Copy)]
pub(super) struct Fuel {
    /// It unwinds after so many branches.
    pub branches: u64,
    /// Its process ends after so many of the meter's steps.
    pub steps: u64,
}

pub(super) enum Ending {
    Returned(Leaked),
    /// The future was dropped because that was injected.
    Cancelled,
    /// The test dropped the future.
    Dropped,
    Unwound(Box<dyn Any + Send>),
}

pub(super) struct Execution {
    pub recorder: Box<RefCell<Recorder>>,
    tried: Implementation,
    fuel: u64,
    footprint: Footprint,
    memory: &'static Memory,
    inventory: &'static Inventory,
    watched: Vec<Watched>,
}

impl Fuel {
    pub const ENDLESS: Self = Self::of(u64::MAX);

    pub const fn of(branches: u64) -> Self {
        Self {
            branches,
            steps: u64::MAX,
        }
    }
}

impl Run {
    pub fn of(outcome: Outcome) -> Self {
        Self {
            outcome,
            footprint: Footprint::default(),
            panic_at: None,
            forged: false,
            needs_fork: false,
            offers: Vec::new(),
            doubt: None,
            work: 0,
            time: Duration::ZERO,
            cost: Cost::default(),
            operands: Vec::new(),
        }
    }

    /// Of a run that did not begin, since its input could not be made.
    pub fn unmade(payload: Box<dyn Any + Send>) -> Self {
        Self::of(Outcome::Unobserved(explain(payload)))
    }
}

impl Execution {
    /// The outcome has what is `watched` by its end.
    pub fn begin(
        tried: Implementation,
        fuel: Fuel,
        setting: Setting,
        watched: Vec<Watched>,
    ) -> Result<Self, Box<dyn Any + Send>> {
        randomness::rewind();
        let (memory, inventory) = (setting.memory, setting.inventory);
        let recorder = Box::new(RefCell::new(attempt(|| Recorder::new(setting, &watched))?));
        // The meter cannot tell threads apart.
        if inventory.way != Way::Rerun {
            meter::begin(fuel.steps);
        }
        Ok(Self {
            recorder,
            tried,
            fuel: fuel.branches,
            footprint: Footprint::default(),
            memory,
            inventory,
            watched,
        })
    }

    /// Runs code of the implementation.
    pub fn during<R>(&mut self, action: impl FnOnce() -> R) -> Result<R, Box<dyn Any + Send>> {
        self.uncounted(|| meter::counting(action))
    }

    /// Runs `action` as a part of this run that adds nothing to its cost.
    fn uncounted<R>(&mut self, action: impl FnOnce() -> R) -> Result<R, Box<dyn Any + Send>> {
        let (mut action, mut result) = (Some(action), None);
        let mut recorded =
            || effects::record(&self.recorder, &mut || result = action.take().map(attempt));
        let so_far = std::mem::take(&mut self.footprint);
        self.footprint = trace::go_on(self.tried, self.fuel, so_far, &mut recorded);
        result.expect("it has run")
    }

    /// Polls once. Returns `None` if the future is still pending.
    pub fn advance(&mut self, future: &mut dyn Driven, context: &mut Context) -> Option<Ending> {
        let polled = self.during(|| {
            let polled = future.poll(context);
            if polled.is_pending() {
                effects::with_recorder(&mut Recorder::note_pending);
            }
            polled
        });
        match polled {
            Err(payload) => Some(Ending::Unwound(payload)),
            Ok(Poll::Ready(result)) => Some(Ending::Returned(result)),
            Ok(Poll::Pending) => {
                let is_cancelled = self.recorder.borrow().awaits.is_cancelled;
                is_cancelled.then(|| self.cancel(future, Ending::Cancelled))
            }
        }
    }

    /// What its destructors do is part of the run.
    pub fn cancel(&mut self, future: &mut dyn Driven, ending: Ending) -> Ending {
        self.during(|| future.cancel())
            .map_or_else(Ending::Unwound, |()| ending)
    }

    /// Polls without an executor. Returns `None` if that is not enough.
    pub fn drive(&mut self, future: &mut dyn Driven) -> Option<Ending> {
        let mut context = Context::from_waker(Waker::noop());
        (0..MOST_POLLS).find_map(|_| self.advance(future, &mut context))
    }

    /// Runs the tasks that a call has spawned which has no executor of its own to wait on.
    pub fn drive_tasks(&mut self, ending: Ending) -> Ending {
        self.recorder.borrow_mut().awaits.is_in_task = true;
        while let Some(task) =
            futures::next_task().filter(|_| matches!(ending, Ending::Returned(_)))
        {
            match self.drive(task) {
                Some(Ending::Unwound(payload)) => return Ending::Unwound(payload),
                Some(_) => {}
                None => self.recorder.borrow_mut().doubt = Some(Uncompared::Stalled),
            }
        }
        ending
    }

    pub fn conclude(mut self, ending: Ending) -> Run {
        let (memory, inventory) = (self.memory, self.inventory);
        let mut reader = Reader::new(memory, Some(inventory));
        let watched = std::mem::take(&mut self.watched);
        let has_returned = matches!(ending, Ending::Returned(_));
        // A lazy iterator runs code of the implementation as it is read.
        let parts = self.uncounted(|| {
            reader.in_result = true;
            let result = match ending {
                // SAFETY: it is leaked, and the call that could change it has ended.
                Ending::Returned(result) => reader.value(unsafe { &*result }),
                Ending::Cancelled => labelled("(cancelled)", Vec::new()),
                Ending::Dropped => labelled(Outcome::DROPPED, Vec::new()),
                Ending::Unwound(payload) => return Err(payload),
            };
            reader.in_result = false;
            // SAFETY: each outlasts the call, which has ended.
            let states = watched
                .iter()
                .map(|it| (it.name, reader.value(unsafe { &*it.value })));
            let mut parts: Vec<_> = [("result", result)].into_iter().chain(states).collect();
            effects::with_recorder(&mut |it| parts.push((step::EFFECTS, it.conclude())));
            Ok(parts)
        });
        let mut run = match parts.and_then(|parts| parts) {
            Ok(parts) => Run::of(Outcome::Returned(labelled("", parts))),
            Err(payload) => unwound(payload),
        };
        let recorder = self.recorder.into_inner();
        let unfailed = recorder.awaits.out_of_reach().filter(|_| has_returned);
        let doubt = (recorder.doubt).or(unfailed.map(|it| Uncompared::CannotFail(it.to_owned())));
        // Nothing is observed after a panic, so nothing is missed either.
        run.doubt = doubt.filter(|_| run.outcome.steps().is_some());
        run.offers = recorder.offers;
        run.work += reader.work + recorder.work + self.footprint.steps / STEPS_PER_WORK;
        run.footprint = self.footprint;
        (run.cost, run.operands) = (meter::end(), operands::take());
        run
    }
}

/// From here on a panic is an outcome, and prints nothing.
pub(super) fn catch_panics() {
    // The old hook's destructor is the test's business.
    std::mem::forget(panic::take_hook());
    panic::set_hook(Box::new(|info| {
        PANIC.set(Some((classify(info), position(info))))
    }));
}

pub(super) fn attempt<R>(action: impl FnOnce() -> R) -> Result<R, Box<dyn Any + Send>> {
    panic::catch_unwind(AssertUnwindSafe(action))
}

pub(super) fn explain(payload: Box<dyn Any + Send>) -> String {
    let obstacle = payload.downcast_ref::<Obstacle>();
    obstacle
        .map_or("copying its state panics", |obstacle| obstacle.0)
        .to_owned()
}

/// A panic that was raised again has the message of the last one.
fn unwound(payload: Box<dyn Any + Send>) -> Run {
    let needs_fork = payload.is::<NeedsFork>();
    let last_panic = PANIC.take();
    let (outcome, panic_at) = if payload.is::<OutOfFuel>() {
        (Outcome::Terminated(Termination::Timeout), None)
    } else if needs_fork || payload.is::<Obstacle>() {
        (Outcome::Unobserved(explain(payload)), None)
    } else {
        last_panic.unwrap_or((Outcome::Panicked(String::new()), None))
    };
    Run {
        panic_at,
        needs_fork,
        work: UNWINDING_WORK,
        ..Run::of(outcome)
    }
}

fn position(info: &PanicHookInfo) -> Option<Position> {
    info.location().map(|at| Position {
        file: at.file().to_owned(),
        line: at.line(),
        column: at.column(),
    })
}

fn classify(info: &PanicHookInfo) -> Outcome {
    let payload = info.payload();
    let owned = payload.downcast_ref::<String>().map(String::as_str);
    let message = owned
        .or(payload.downcast_ref::<&str>().copied())
        .unwrap_or("");
    // A division that overflows panics in every build.
    let overflows = message.starts_with("attempt to ")
        && message.ends_with(" with overflow")
        && !message.contains("divide")
        && !message.contains("remainder");
    let places = match Process::get().map(|process| &process.task) {
        Some(Task::Compare(.., places)) => &places[..],
        _ => &[],
    };
    let is_debug_assertion = info.location().is_some_and(|at| {
        let here = (at.line(), at.column());
        places
            .iter()
            .any(|it| (it.line, it.column) == here && at.file().ends_with(&it.file))
    });
    let first_line = message
        .lines()
        .next()
        .unwrap_or("")
        .chars()
        .take(160)
        .collect();
    if overflows || is_debug_assertion {
        Outcome::DebugPanicked(first_line)
    } else {
        Outcome::Panicked(first_line)
    }
}
