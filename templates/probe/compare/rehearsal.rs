//! Running one version on its own copy of one input.

use std::any::Any;
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe, PanicHookInfo};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use super::builder::{Builder, ARGUMENTS};
use super::outcome::{Death, Outcome};
use super::perturb::Donors;
use super::reader::{labelled, Reader};
use super::system::{self, Memory};
use super::tree::{mix, Node, Shape};
use super::{Call, Leaked, Obstacle, Value};
use crate::plan::Plan;
use crate::trace::{self, OutOfFuel, Path};

/// Processor time for the reference on the test's input, and the least for a candidate.
const PATIENCE: Duration = Duration::from_secs(1);
/// The least for the reference on a perturbed input, and for a candidate that has hung before.
const IMPATIENCE: Duration = Duration::from_millis(40);
/// The least number of branches for the reference on a perturbed input.
const FUEL: u64 = 5000;
const VERSION_BITS: u32 = 16;

thread_local!(static PANIC: Cell<Option<Outcome>> = const { Cell::new(None) });

pub(super) struct Rehearsal<'a> {
    pub call: &'a Call<'a>,
    pub donors: Donors,
    /// Counted in nodes and branches, so that a budget ends at the same input on every machine.
    pub work: u64,
    /// What the reference needed for the test's input.
    usual: Option<(Duration, u64)>,
    memory: &'a Memory,
    /// Tells the parent which run was fatal.
    current: &'a AtomicU64,
    past: Past<'a>,
    /// It has passed the last death of its last life, and must not risk another.
    pub is_spent: bool,
}

/// What became of earlier children.
pub(super) struct Past<'a> {
    /// Each fatal run, in order.
    pub deaths: &'a [(u64, Death)],
    /// By version.
    pub hung: &'a [bool],
    pub is_last_life: bool,
}

pub(super) struct Run {
    pub outcome: Outcome,
    pub path: Path,
    /// Building the input made up a private field.
    pub forged: bool,
}

pub(super) fn version_of(run: u64) -> usize {
    (run % (1 << VERSION_BITS)) as usize
}

impl<'a> Rehearsal<'a> {
    pub fn new(
        call: &'a Call<'a>,
        memory: &'a Memory,
        current: &'a AtomicU64,
        past: Past<'a>,
    ) -> Self {
        // The old hook's destructor is the test's business.
        std::mem::forget(panic::take_hook());
        panic::set_hook(Box::new(|info| PANIC.set(Some(classify(info)))));
        trace::rehearse(call.item, 0, u64::MAX, &mut || {});
        let donors = Donors::default();
        Self {
            call,
            donors,
            work: 0,
            usual: None,
            memory,
            current,
            past,
            is_spent: false,
        }
    }

    /// The arguments that the test passed.
    pub fn original(&mut self) -> Result<Node, String> {
        system::limit_time(PATIENCE);
        let arguments = self.call.arguments;
        attempt(|| self.read_arguments(arguments)).map_err(explain)
    }

    /// The input with its made-up values filled in.
    pub fn settled(&mut self, input: &Node) -> Option<Node> {
        system::limit_time(PATIENCE);
        let settled = attempt(|| {
            let built = (self.call.build)(input, &mut Builder::new(self.memory, &self.donors, 0));
            // SAFETY: it is leaked.
            self.read_arguments(unsafe { &*built })
        });
        settled.ok()
    }

    /// `salt` varies the order of the input's hash tables.
    pub fn run(&mut self, input: &Node, digest: u64, version: usize, salt: u64) -> Run {
        let mut run = Run {
            outcome: Outcome::Died(Death::Crash),
            path: Path::default(),
            forged: false,
        };
        let name = (mix(digest, salt) | 1) << VERSION_BITS | version as u64;
        if let Some(&(_, death)) = self.past.deaths.iter().find(|(fatal, _)| *fatal == name) {
            self.is_spent |=
                self.past.is_last_life && self.past.deaths.last() == Some(&(name, death));
            run.outcome = Outcome::Died(death);
            return run;
        }
        let (time, fuel) = self.limits(version);
        let start = self.usual.is_none().then(system::processor_time);
        self.current.store(name, Relaxed);
        system::limit_time(time);
        let mut builder = Builder::new(self.memory, &self.donors, salt);
        let mut work = 0;
        match attempt(|| (self.call.build)(input, &mut builder)) {
            Err(payload) => run.outcome = Outcome::Unobserved(explain(payload)),
            Ok(arguments) => {
                let mut body = || {
                    let called = || self.observe((self.call.run)(version, arguments), &builder);
                    (run.outcome, work) = attempt(called).unwrap_or_else(|it| (unwound(it), 100));
                };
                let (path, left) = trace::rehearse(self.call.item, version, fuel, &mut body);
                let steps = fuel.wrapping_sub(left).min(fuel);
                work += steps;
                run.path = path;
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

    fn limits(&self, version: usize) -> (Duration, u64) {
        match self.usual {
            None => (PATIENCE, u64::MAX),
            Some((time, steps)) if version == 0 => (IMPATIENCE + 4 * time, FUEL + 4 * steps),
            Some((time, _)) if self.past.hung[version] => (2 * IMPATIENCE + 10 * time, u64::MAX),
            Some((time, _)) => (PATIENCE + 50 * time, u64::MAX),
        }
    }

    /// With the work that it took.
    fn observe(&self, result: Leaked, builder: &Builder) -> (Outcome, u64) {
        let mut reader = Reader::new(self.memory, Some(&builder.inventory));
        reader.in_result = true;
        // SAFETY: all are leaked, and the call that could change them has ended.
        let mut parts = vec![("result", reader.value(unsafe { &*result }))];
        reader.in_result = false;
        let outlets = builder.outlets.iter().map(|outlet| ("output", *outlet));
        for (name, value) in builder.watched.iter().copied().chain(outlets) {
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

fn unwound(payload: Box<dyn Any + Send>) -> Outcome {
    if payload.is::<OutOfFuel>() {
        Outcome::Died(Death::Timeout)
    } else if payload.is::<Obstacle>() {
        Outcome::Unobserved(explain(payload))
    } else {
        PANIC.take().unwrap_or(Outcome::Panicked(String::new()))
    }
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
    let places = Plan::get().map_or(&[][..], |plan| &plan.debug_assertions);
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
    match overflows || is_debug_assertion {
        true => Outcome::DebugPanicked(first_line),
        false => Outcome::Panicked(first_line),
    }
}
