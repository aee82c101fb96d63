//! Running one implementation on its own copy of one input.

use std::any::Any;
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe, PanicHookInfo};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use super::builder::{Builder, ARGUMENTS};
use super::outcome::{Outcome, Termination};
use super::perturb::Donors;
use super::reader::{labelled, Reader};
use super::system::{self, Memory};
use super::tree::{mix, Node, Shape};
use super::{invariant, Erased, Leaked, Obstacle, Value};
use crate::footprint::Footprint;
use crate::process::Process;
use crate::protocol::{Implementation, Position, Task};
use crate::trace::{self, OutOfFuel};

/// Processor time for the reference on the test's input, and the least for a candidate.
const TIMEOUT: Duration = Duration::from_secs(1);
/// The least for the reference on a perturbed input, and for a candidate that has hung before.
const SHORT_TIMEOUT: Duration = Duration::from_millis(40);
/// The least number of branches for the reference on a perturbed input.
const FUEL: u64 = 20_000;
/// The least number of branches after which the reference is said to hang.
const HANG_FUEL: u64 = 500_000;
/// A branch costs about this much less than copying a value.
const STEPS_PER_WORK: u64 = 4;
/// Inputs that cannot occur must not use up the terminations that a search is allowed.
const MOST_SPARE_TERMINATIONS: usize = 2;

thread_local! {
    static PANIC: Cell<Option<(Outcome, Option<Position>)>> = const { Cell::new(None) };
}

pub(super) struct Runner<'a> {
    pub call: &'a Erased<'a>,
    pub candidate: Implementation,
    pub donors: Donors,
    /// Counted in nodes and branches, so that a budget ends at the same input on every machine.
    pub work: u64,
    /// What the reference needed for the test's input.
    usual: Option<(Duration, u64)>,
    memory: &'a Memory,
    /// Tells the parent which run was fatal.
    current: &'a AtomicU64,
    past: Past<'a>,
    /// No child follows this one, so it must not go past the last run that is known to be fatal.
    pub must_stop: bool,
    /// How many of the runs so far ended a process.
    pub fatal_runs: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Side {
    Reference,
    Candidate,
}

/// What became of earlier children.
#[derive(Clone, Copy)]
pub(super) struct Past<'a> {
    /// The name of each run that ended its process, in order.
    pub fatal: &'a [(u64, Termination)],
    pub has_hung: bool,
    pub is_last_child: bool,
}

pub(super) struct Run {
    pub outcome: Outcome,
    pub footprint: Footprint,
    /// Where it panicked.
    pub panic_at: Option<Position>,
    /// Building the input made up a private field.
    pub forged: bool,
}

impl<'a> Runner<'a> {
    pub fn new(
        call: &'a Erased<'a>,
        candidate: Implementation,
        memory: &'a Memory,
        current: &'a AtomicU64,
        past: Past<'a>,
    ) -> Self {
        // The old hook's destructor is the test's business.
        std::mem::forget(panic::take_hook());
        panic::set_hook(Box::new(|info| {
            PANIC.set(Some((classify(info), position(info))))
        }));
        trace::try_out(
            Implementation {
                number: 0,
                ..candidate
            },
            u64::MAX,
            &mut || {},
        );
        let donors = Donors::default();
        Self {
            call,
            candidate,
            donors,
            work: 0,
            usual: None,
            memory,
            current,
            past,
            must_stop: false,
            fatal_runs: 0,
        }
    }

    /// Whether the run of this name is the candidate's.
    pub fn is_candidates(name: u64) -> bool {
        name % 2 == Side::Candidate as u64
    }

    /// The arguments that the test passed.
    pub fn original(&mut self) -> Result<Node, String> {
        system::limit_time(TIMEOUT);
        let arguments = self.call.arguments;
        attempt(|| self.read_arguments(arguments)).map_err(explain)
    }

    /// The input with its made-up values filled in.
    pub fn settled(&mut self, input: &Node) -> Option<Node> {
        system::limit_time(TIMEOUT);
        let settled = attempt(|| {
            let built = (self.call.build)(input, &mut Builder::new(self.memory, &self.donors, 0));
            // SAFETY: it is leaked.
            self.read_arguments(unsafe { &*built })
        });
        let mut settled = settled.ok()?;
        // A formatter does not tell when it will fail.
        for index in 0..self.call.names.split(' ').count() {
            if let Some(Shape::Formatter(..)) = input.child(index).map(|it| &it.shape) {
                *settled.child_mut(index)? = input.child(index)?.clone();
            }
        }
        Some(settled)
    }

    /// Whether the input holds a value that breaks one of the item's invariants. A predicate that
    /// panics or ends the process excludes nothing.
    pub fn is_excluded(&mut self, input: &Node, digest: u64) -> bool {
        // No run has this name, and it is not a candidate's.
        let name = (mix(digest, u64::MAX) | 1) << 1;
        let item = self.candidate.item;
        if self.past.fatal.iter().any(|(fatal, _)| *fatal == name) || !invariant::constrains(item) {
            return false;
        }
        self.current.store(name, Relaxed);
        system::limit_time(self.limits(Side::Reference).0);
        let is_broken = invariant::is_broken(item, &mut || {
            let built = (self.call.build)(input, &mut Builder::new(self.memory, &self.donors, 0));
            // SAFETY: it is leaked.
            self.read_arguments(unsafe { &*built });
        });
        self.current.store(0, Relaxed);
        system::limit_time(Duration::ZERO);
        is_broken
    }

    /// Whether earlier children leave room for a run that may be fatal and can show no difference.
    pub fn can_spare_a_run(&self) -> bool {
        self.past.fatal.len() < MOST_SPARE_TERMINATIONS
    }

    /// `salt` varies the order of the input's hash tables.
    pub fn run(&mut self, input: &Node, digest: u64, side: Side, salt: u64) -> Run {
        self.run_within(input, digest, side, salt, self.limits(side))
    }

    /// Whether the reference still runs long after the usual limit has stopped it.
    pub fn hangs(&mut self, input: &Node) -> bool {
        let fuel = HANG_FUEL + 100 * self.usual.map_or(0, |(_, steps)| steps);
        let limits = (TIMEOUT, fuel);
        let run = self.run_within(input, mix(input.digest(), fuel), Side::Reference, 0, limits);
        run.footprint.steps >= fuel
    }

    fn run_within(
        &mut self,
        input: &Node,
        digest: u64,
        side: Side,
        salt: u64,
        (time, fuel): (Duration, u64),
    ) -> Run {
        let mut run = Run {
            outcome: Outcome::Terminated(Termination::Crash),
            footprint: Footprint::default(),
            panic_at: None,
            forged: false,
        };
        let name = (mix(digest, salt) | 1) << 1 | side as u64;
        let number = match side {
            Side::Reference => 0,
            Side::Candidate => self.candidate.number,
        };
        if let Some(&(_, termination)) = self.past.fatal.iter().find(|(fatal, _)| *fatal == name) {
            self.must_stop |=
                self.past.is_last_child && self.past.fatal.last() == Some(&(name, termination));
            self.fatal_runs += 1;
            run.outcome = Outcome::Terminated(termination);
            return run;
        }
        let start = self.usual.is_none().then(system::processor_time);
        self.current.store(name, Relaxed);
        system::limit_time(time);
        let mut builder = Builder::new(self.memory, &self.donors, salt);
        let mut work = 0;
        match attempt(|| (self.call.build)(input, &mut builder)) {
            Err(payload) => run.outcome = Outcome::Unobserved(explain(payload)),
            Ok(arguments) => {
                let mut body = || {
                    let called = || self.observe((self.call.run)(number, arguments), &builder);
                    match attempt(called) {
                        Ok(observed) => (run.outcome, work) = observed,
                        Err(payload) => {
                            ((run.outcome, run.panic_at), work) = (unwound(payload), 100)
                        }
                    }
                };
                let tried = Implementation {
                    number,
                    ..self.candidate
                };
                run.footprint = trace::try_out(tried, fuel, &mut body);
                let steps = run.footprint.steps;
                work += steps / STEPS_PER_WORK;
                if let Some(start) = start {
                    self.usual = Some((system::processor_time() - start, steps));
                }
            }
        }
        self.current.store(0, Relaxed);
        system::limit_time(Duration::ZERO);
        run.forged = builder.forged;
        self.work += 10 + work + builder.work;
        run
    }

    fn limits(&self, side: Side) -> (Duration, u64) {
        match self.usual {
            None => (TIMEOUT, u64::MAX),
            Some((time, steps)) if side == Side::Reference => {
                (SHORT_TIMEOUT + 4 * time, FUEL + 4 * steps)
            }
            Some((time, _)) if self.past.has_hung => (2 * SHORT_TIMEOUT + 10 * time, u64::MAX),
            Some((time, _)) => (TIMEOUT + 50 * time, u64::MAX),
        }
    }

    /// Also returns the work that it took.
    fn observe(&self, result: Leaked, builder: &Builder) -> (Outcome, u64) {
        let mut reader = Reader::new(self.memory, Some(&builder.inventory));
        reader.in_result = true;
        // SAFETY: it is leaked, and the call that could change it has ended.
        let mut parts = vec![("result", reader.value(unsafe { &*result }))];
        reader.in_result = false;
        let outlets = builder.outlets.iter().map(|outlet| ("output", *outlet));
        for (name, value) in builder.watched.iter().copied().chain(outlets) {
            // SAFETY: it is leaked, and the call that could change it has ended.
            parts.push((name, reader.value(unsafe { &*value })));
        }
        (Outcome::Returned(labelled("", parts)), reader.work)
    }

    fn read_arguments(&self, arguments: &dyn Value) -> Node {
        let mut tree = Reader::new(self.memory, None).value(arguments);
        if let Shape::Composite(variant, fields) = &mut tree.shape {
            variant.name = ARGUMENTS;
            for (field, name) in fields.iter_mut().zip(self.call.names.split(' ')) {
                field.name = name;
            }
        }
        tree
    }
}

fn attempt<R>(action: impl FnOnce() -> R) -> Result<R, Box<dyn Any + Send>> {
    PANIC.set(None);
    panic::catch_unwind(AssertUnwindSafe(action))
}

fn explain(payload: Box<dyn Any + Send>) -> String {
    let obstacle = payload.downcast_ref::<Obstacle>();
    obstacle
        .map_or("copying its state panics", |obstacle| obstacle.0)
        .to_owned()
}

fn unwound(payload: Box<dyn Any + Send>) -> (Outcome, Option<Position>) {
    if payload.is::<OutOfFuel>() {
        (Outcome::Terminated(Termination::Timeout), None)
    } else if payload.is::<Obstacle>() {
        (Outcome::Unobserved(explain(payload)), None)
    } else {
        let unannounced = (Outcome::Panicked(String::new()), None);
        PANIC.take().unwrap_or(unannounced)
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
