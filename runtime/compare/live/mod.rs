//! Runs on the real arguments, for what cannot be copied. Each has a process of its own, which
//! changes the arguments in place, runs one implementation, reports and ends.

pub(super) mod fork;
mod heap;
pub(super) mod patch;
pub(super) mod rerun;
pub(super) mod resume;
mod wire;

use std::hash::RandomState;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Duration;

pub(super) use heap::used as new_heap;
use wire::Wire;

use super::effects::{self, Handles, Injection, Setting};
use super::execution::{attempt, Ending, Execution, Fuel, Run, Way};
use super::outcome::{Outcome, Termination};
use super::perturb::Change;
use super::reader::{Inventory, Reader};
use super::system::{self, Memory};
use super::tour::Tour;
use super::tree::{Node, Shape};
use super::{Body, Builder, Erased};
use crate::protocol::Implementation;

/// One run that a search asks for.
pub(super) struct Order {
    pub tried: Implementation,
    pub fuel: Fuel,
    pub memory: &'static Memory,
    pub changes: Vec<(Vec<usize>, Change)>,
    pub injections: Vec<Injection>,
}

/// Where this process reports.
enum Outlet {
    Page(fork::Page),
    File(PathBuf),
}

static OUTLET: OnceLock<Outlet> = OnceLock::new();

/// The executor, or the run itself, waits for so long. In a fork nothing else could end that wait.
pub(super) fn note_wait(limit: Option<Duration>) {
    if OUTLET.get().is_none() {
        return;
    }
    if !effects::is_recording_here() {
        resume::note_idle(limit);
    }
    if limit.is_none() {
        stall();
    }
}

/// Ends the process, unless the item is async: then it unwinds to the call, which goes on under
/// the test's executor. `original` is the tree of the arguments.
fn execute(call: &Erased, original: &Node, mut order: Order, way: Way, mut builder: Builder) -> ! {
    let memory = order.memory;
    rebuilt_parts(original, builder.salt, &mut Vec::new(), &mut order.changes);
    // Each new table takes the thread's next key.
    (0..builder.salt).for_each(|_| _ = RandomState::new());
    let toured = attempt(|| {
        patch::apply(call.arguments, &order.changes, &mut builder);
        let mut reader = Reader::new(memory, None);
        reader.tour = Some(Tour::of_arguments(call.names));
        std::mem::forget(reader.value(call.arguments));
        reader.tour.unwrap_or_default()
    });
    let tour = toured.unwrap_or_else(|payload| report(Run::unmade(payload)));
    let inventory = Box::leak(Box::new(Inventory {
        way,
        handles: tour.shared_addresses,
        foreign: Handles::of(tour.handles.leak()),
        senders: std::mem::take(&mut builder.inventory.senders),
        ..Inventory::default()
    }));
    let setting = Setting {
        memory,
        inventory,
        injections: order.injections,
        function: call.function,
    };
    let watched = [tour.watchlist.all, builder.outlets].concat();
    let begun = Execution::begin(order.tried, order.fuel, setting, watched);
    let mut execution = begun.unwrap_or_else(|payload| report(Run::unmade(payload)));
    let Body::Plain(run) = call.body else {
        resume::leave_search(execution, order.tried.number, builder.forged);
    };
    // SAFETY: only the lifetime changes, and the test never gets its arguments back.
    let arguments = unsafe { std::mem::transmute(call.arguments) };
    let ending = execution.during(|| run(order.tried.number, arguments));
    let ending = execution.drive_tasks(ending.map_or_else(Ending::Unwound, Ending::Returned));
    report(Run {
        forged: builder.forged,
        ..execution.conclude(ending)
    })
}

/// A formatter is replaced by one whose output we can see, and a salt puts hash tables into
/// another order.
fn rebuilt_parts(
    node: &Node,
    salt: u64,
    path: &mut Vec<usize>,
    changes: &mut Vec<(Vec<usize>, Change)>,
) {
    let is_table = salt != 0 && node.type_name.starts_with("std::collections::hash::");
    if is_table || matches!(node.shape, Shape::Formatter(..)) {
        return changes.push((path.clone(), Change::Keep));
    }
    if !node.is_unordered() {
        for (index, child) in (0..).map_while(|index| node.child(index)).enumerate() {
            path.push(index);
            rebuilt_parts(child, salt, path, changes);
            path.pop();
        }
    }
}

fn stall() -> ! {
    report(Run::of(Outcome::Terminated(Termination::Stall)))
}

fn report(mut run: Run) -> ! {
    run.time = system::processor_time();
    let mut bytes = Vec::with_capacity(1 << 16);
    run.put(&mut bytes);
    match OUTLET.get() {
        Some(Outlet::Page(page)) => page.write(&bytes),
        Some(Outlet::File(path)) => drop(std::fs::write(path, bytes)),
        None => {}
    }
    system::finish()
}
