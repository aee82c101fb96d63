//! What each thread has run. The test harness names a thread after its test.

use std::cell::RefCell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::footprint::Footprint;
use crate::process::Process;
use crate::protocol::{Call, Event, Implementation, Task, PATH_BITS};

/// How many paths of one item a thread reports, besides those with a new branch.
const MOST_PATHS: usize = 48;

/// The references' branches matter only in the survey and in a forked child.
static IGNORES_REFERENCES: AtomicBool = AtomicBool::new(false);

pub fn select(item: usize) -> usize {
    Frame::enter(item).number
}

pub fn mark(item: usize, number: usize, branch: usize) -> bool {
    if number == 0 && IGNORES_REFERENCES.load(Relaxed) {
        return true;
    }
    if with_trace(|trace| trace.mark(Implementation { item, number }, branch)) == Some(false) {
        std::panic::resume_unwind(Box::new(OutOfFuel));
    }
    true
}

#[inline(always)]
pub fn running() -> bool {
    true
}

/// Runs `action` with `tried` in the place of its item, and stops it after `fuel` steps.
/// From then on the thread is a forked child's, and counts no more calls.
pub fn try_out(tried: Implementation, fuel: u64, action: &mut dyn FnMut()) -> Footprint {
    go_on(tried, fuel, Footprint::default(), action)
}

/// Like `try_out`, for a run that has already come `so_far`.
pub fn go_on(
    tried: Implementation,
    fuel: u64,
    so_far: Footprint,
    action: &mut dyn FnMut(),
) -> Footprint {
    with_trace(|trace| {
        trace.tried = Some(tried);
        trace.footprint = so_far;
        trace.fuel = fuel;
    });
    IGNORES_REFERENCES.store(false, Relaxed);
    action();
    let ended = with_trace(|trace| {
        trace.tried = Some(Implementation { number: 0, ..tried });
        trace.fuel = u64::MAX;
        std::mem::take(&mut trace.footprint)
    });
    ended.unwrap_or_default()
}

/// The payload of the unwinding that stops a run after its last step.
pub struct OutOfFuel;

/// One call of an item, from start to end.
#[derive(Default)]
pub struct Frame {
    /// The number of the implementation to run.
    pub number: usize,
    /// The kind of its result, which counts as one more branch.
    pub(crate) result: u64,
    /// Its number among the thread's calls of the item, or 0 in a forked child.
    pub(crate) call: u64,
    item: usize,
    /// The path so far of the call of the same item that this one is inside.
    outer_path: u128,
}

impl Frame {
    pub fn enter(item: usize) -> Self {
        with_trace(|trace| trace.enter(item)).unwrap_or_default()
    }
}

impl Drop for Frame {
    fn drop(&mut self) {
        with_trace(|trace| trace.leave(self));
    }
}

struct Trace {
    process: &'static Process,
    thread: String,
    items: Vec<History>,
    /// The items that have been entered and not left.
    active: Vec<usize>,
    /// What a forked child is running.
    tried: Option<Implementation>,
    footprint: Footprint,
    /// How many branches it may run.
    fuel: u64,
}

#[derive(Clone, Default)]
struct History {
    calls: u64,
    depth: usize,
    /// The branches that the current call has taken, hashed into bits.
    path: u128,
    reported_paths: Vec<u128>,
    reported_branches: u128,
    reported_callers: Vec<usize>,
}

/// Does nothing when it is entered again, as an instrumented allocator would.
#[inline]
fn with_trace<R>(action: impl FnOnce(&mut Trace) -> R) -> Option<R> {
    thread_local!(static TRACE: RefCell<Option<Trace>> = const { RefCell::new(None) });
    let result = TRACE.try_with(|trace| {
        let mut trace = trace.try_borrow_mut().ok()?;
        if trace.is_none() {
            *trace = Trace::start();
        }
        trace.as_mut().map(action)
    });
    result.ok().flatten()
}

impl Trace {
    #[cold]
    fn start() -> Option<Self> {
        let process = Process::get()?;
        IGNORES_REFERENCES.store(!matches!(process.task, Task::Survey), Relaxed);
        Some(Self {
            process,
            thread: std::thread::current().name().unwrap_or("").to_owned(),
            items: vec![History::default(); process.selected.len()],
            active: Vec::new(),
            tried: None,
            footprint: Footprint::default(),
            fuel: u64::MAX,
        })
    }

    fn enter(&mut self, item: usize) -> Frame {
        let history = &mut self.items[item];
        let mut frame = Frame {
            number: 0,
            result: 0,
            call: 0,
            item,
            outer_path: std::mem::take(&mut history.path),
        };
        if let Some(tried) = self.tried {
            frame.number = self.process.number_beside(tried, item);
            return frame;
        }
        history.calls += 1;
        let number = self.process.selected[item];
        (frame.number, frame.call) = (number, history.calls);
        if history.calls == 1 {
            let ran = Implementation { item, number };
            self.process.record(Event::Ran(ran, self.thread.clone()));
        }
        for &outer in &self.active {
            if outer != item && !history.reported_callers.contains(&outer) {
                history.reported_callers.push(outer);
                self.process.record(Event::Nested(outer, item));
            }
        }
        if history.depth == 0 && (number != 0 || matches!(self.process.task, Task::Survey)) {
            self.active.push(item);
        }
        history.depth += 1;
        frame
    }

    /// The journal gets each new path, and ever fewer of the other calls.
    fn leave(&mut self, frame: &Frame) {
        if frame.call == 0 {
            return;
        }
        let history = &mut self.items[frame.item];
        let branches = std::mem::replace(&mut history.path, frame.outer_path);
        let path = branches | u128::from(frame.result) << PATH_BITS;
        // A future may end on another thread than it began on.
        history.depth = history.depth.saturating_sub(1);
        if history.depth == 0 {
            self.active.retain(|&item| item != frame.item);
        }
        if frame.number != 0 || matches!(self.process.task, Task::Survey) {
            let known = &mut history.reported_paths;
            let is_new = branches & !history.reported_branches != 0
                || (known.len() < MOST_PATHS && !known.contains(&path));
            history.reported_branches |= branches;
            if is_new {
                known.push(path);
            }
            if is_new || (frame.call.is_power_of_two() && frame.call <= 1024) {
                let call = Call {
                    item: frame.item,
                    thread: self.thread.clone(),
                    number: frame.call,
                };
                self.process.record(Event::Sighted(call, path));
            }
        }
    }

    /// Returns false when it burns the last fuel.
    fn mark(&mut self, ran: Implementation, branch: usize) -> bool {
        let Some(tried) = self.tried else {
            self.items[ran.item].path |= 1 << (branch % PATH_BITS);
            return true;
        };
        if ran == tried {
            self.footprint.note_own(branch);
        } else {
            self.footprint.note_callee(ran.item, branch);
        }
        self.footprint.steps != self.fuel
    }
}
