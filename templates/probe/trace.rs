//! What each thread has run. The test harness names a thread after its test.

use std::cell::RefCell;
use std::sync::atomic::Ordering::Relaxed;

use crate::plan::Plan;

pub fn select(item: usize) -> usize {
    with_trace(|trace| trace.enter(item)).unwrap_or(0)
}

pub fn mark(branch: usize) -> bool {
    with_trace(|trace| trace.mark(branch));
    true
}

struct Trace {
    plan: &'static Plan,
    thread: String,
    /// For each item, how often this thread called it.
    calls: Vec<u64>,
}

/// Does nothing when it is entered again, as an instrumented allocator would.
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
            calls: vec![0; plan.selected.len()],
        })
    }

    fn enter(&mut self, item: usize) -> usize {
        let version = self.plan.selected[item];
        self.calls[item] += 1;
        if self.calls[item] == 1 {
            let journal = &self.plan.journal;
            journal.record("ran", &[&item, &version, &self.thread]);
        }
        version
    }

    fn mark(&mut self, branch: usize) {
        let known = &self.plan.branches[branch];
        if !known.load(Relaxed) && !known.swap(true, Relaxed) {
            self.plan.journal.record("branch", &[&branch]);
        }
    }
}
