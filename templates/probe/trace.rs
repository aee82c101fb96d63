//! What each thread has run. The test harness names a thread after its test.

use std::cell::RefCell;
use std::sync::atomic::Ordering::Relaxed;

use crate::plan::{Pick, Plan};

/// How many paths of one item a thread reports, and how many that differ only in its callees.
const OWN_PATHS: usize = 48;
const DEEP_PATHS: usize = 12;

pub fn select(item: usize) -> usize {
    with_trace(|trace| trace.enter(item)).unwrap_or(0)
}

pub fn mark(branch: usize) -> bool {
    if with_trace(|trace| trace.mark(branch)) == Some(false) {
        std::panic::resume_unwind(Box::new(OutOfFuel));
    }
    true
}

#[inline(always)]
pub fn running() -> bool {
    true
}

/// Runs `body` with `version` in the place of `item`, and returns its path and the fuel left.
/// From then on the thread is a forked child's, and picks no more calls.
pub fn rehearse(item: usize, version: usize, fuel: u64, body: &mut dyn FnMut()) -> (Path, u64) {
    with_trace(|trace| {
        trace.rehearsal = Some((item, version));
        trace.path = Path::default();
        trace.fuel = fuel;
    });
    body();
    let ended = with_trace(|trace| {
        trace.rehearsal = Some((item, 0));
        (trace.path, std::mem::replace(&mut trace.fuel, u64::MAX))
    });
    ended.unwrap_or_default()
}

/// The payload of the unwinding that stops a rehearsal.
pub struct OutOfFuel;

/// The branches that a call took, hashed into bits.
#[derive(Clone, Copy, Default)]
pub struct Path {
    pub own: u128,
    /// With those of its callees.
    pub deep: u128,
}

/// One call of an item, from start to end.
pub struct Frame {
    pub version: usize,
    pub pick: Option<&'static Pick>,
    /// The kind of its result, which counts as one more branch.
    pub result: u64,
    item: usize,
    call: u64,
    /// `None` when nobody is interested in paths.
    caller: Option<Path>,
}

impl Frame {
    pub fn enter(item: usize) -> Self {
        let mut frame = Self {
            version: 0,
            pick: None,
            result: 0,
            item,
            call: 0,
            caller: None,
        };
        with_trace(|trace| {
            frame.version = trace.enter(item);
            frame.call = trace.items[item].calls;
            if trace.plan.survey || trace.rehearsal.is_some() {
                frame.caller = Some(std::mem::take(&mut trace.path));
            } else {
                frame.pick = trace.pick(item);
            }
        });
        frame
    }
}

impl Drop for Frame {
    fn drop(&mut self) {
        let Some(caller) = self.caller else { return };
        with_trace(|trace| {
            if self.result != 0 {
                trace.path.own ^= u128::from(self.result) << 120;
                trace.path.deep |= 1 << ((self.item as u64 * 37 + self.result) % 128);
            }
            if trace.rehearsal.is_none() {
                trace.report_path(self.item, self.call);
            }
            trace.path.own = caller.own;
            trace.path.deep |= caller.deep;
        });
    }
}

struct Trace {
    plan: &'static Plan,
    thread: String,
    items: Vec<History>,
    path: Path,
    /// The item and the version that a forked child is trying.
    rehearsal: Option<(usize, usize)>,
    /// How many more branches may run.
    fuel: u64,
}

#[derive(Clone, Default)]
struct History {
    calls: u64,
    own_paths: Vec<u128>,
    deep_paths: Vec<u128>,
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
        let plan = Plan::get()?;
        Some(Self {
            plan,
            thread: std::thread::current().name().unwrap_or("").to_owned(),
            items: vec![History::default(); plan.selected.len()],
            path: Path::default(),
            rehearsal: None,
            fuel: u64::MAX,
        })
    }

    fn enter(&mut self, item: usize) -> usize {
        if let Some((tried, version)) = self.rehearsal {
            return if tried == item { version } else { 0 };
        }
        let version = self.plan.selected[item];
        self.items[item].calls += 1;
        if self.items[item].calls == 1 {
            let journal = &self.plan.journal;
            journal.record("ran", &[&item, &version, &self.thread]);
        }
        version
    }

    /// False when it burns the last fuel.
    fn mark(&mut self, branch: usize) -> bool {
        let known = &self.plan.branches[branch];
        if !known.load(Relaxed) && !known.swap(true, Relaxed) {
            self.plan.journal.record("branch", &[&branch]);
        }
        let bit = 1 << (branch % 128);
        self.path.own |= bit;
        self.path.deep |= bit;
        self.fuel = self.fuel.wrapping_sub(1);
        self.fuel != 0
    }

    fn pick(&self, item: usize) -> Option<&'static Pick> {
        self.plan.picks[item].iter().find(|pick| {
            pick.call == self.items[item].calls
                && pick.thread == self.thread
                && !pick.taken.swap(true, Relaxed)
        })
    }

    /// Reports new paths, and ever fewer of the other calls.
    fn report_path(&mut self, item: usize, call: u64) {
        let add = |known: &mut Vec<u128>, path, most| {
            let is_new = known.len() < most && !known.contains(&path);
            if is_new {
                known.push(path);
            }
            is_new
        };
        let Path { own, deep } = self.path;
        let history = &mut self.items[item];
        if add(&mut history.own_paths, own, OWN_PATHS)
            | add(&mut history.deep_paths, deep, DEEP_PATHS)
            | (call.is_power_of_two() && call <= 1024)
        {
            let journal = &self.plan.journal;
            journal.record("path", &[&item, &self.thread, &call, &own, &deep]);
        }
    }
}
