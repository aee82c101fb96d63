//! Predicates that are claimed to hold on every value of a type.
//!
//! They run as a value is read into a tree, so they reach nested values too.

mod arguments;
mod checker;
mod sequence;
mod watch;

use std::any::{type_name, Any};
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::ptr;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

pub use arguments::Arguments;
pub use watch::{enter, enters, watch};

use super::{Node, Reader, Reflect};
use crate::process::Process;

/// The tool implements it for each type that has invariants. A key selects some of them.
pub trait Constrained {
    const KEYS: &'static [usize];
    fn holds(&self, key: usize) -> bool;
}

/// A process checks one invariant, and so one default value.
static HAS_TRIED_DEFAULT: AtomicBool = AtomicBool::new(false);

/// In a count of ticks, these bits say how many predicates are running. Higher bits say how many
/// have begun.
const RUNNING: u64 = 0xffff;

thread_local!(static INSPECTION: Cell<*mut Inspection<'static>> = const { Cell::new(ptr::null_mut()) });

/// What the predicates of one key made of the values that were read.
struct Inspection<'a> {
    key: usize,
    ticks: &'a AtomicU64,
    /// A derived `Default` has no body in which to watch for its value.
    wants_default: bool,
    /// With these, only the parts whose type names one of them are read, which is much faster.
    holders: Option<&'a [String]>,
    has_seen: bool,
    breach: Option<Breach>,
}

struct Breach {
    fault: Fault,
    state: Node,
    is_default: bool,
}

#[derive(PartialEq)]
enum Fault {
    IsFalse,
    Panics(String),
    ChangesTheValue,
}

/// Whether `item` has invariants. Without any, a comparison is spared a copy of each forged input.
pub(super) fn constrains(item: usize) -> bool {
    Process::get().is_some_and(|process| process.constrained.contains(&item))
}

/// Whether a predicate of `item` is false of some value that `read` reads.
pub(super) fn is_broken(item: usize, read: &mut dyn FnMut()) -> bool {
    let ticks = AtomicU64::new(0);
    let mut inspection = Inspection::new(item, &ticks);
    let _ = inspection.during(read);
    inspection
        .breach
        .is_some_and(|it| it.fault == Fault::IsFalse)
}

impl<'a> Inspection<'a> {
    fn new(key: usize, ticks: &'a AtomicU64) -> Self {
        Self {
            key,
            ticks,
            wants_default: false,
            holders: None,
            has_seen: false,
            breach: None,
        }
    }

    fn during<R>(&mut self, read: impl FnOnce() -> R) -> Result<R, Box<dyn Any + Send>> {
        INSPECTION.set(ptr::from_mut(self).cast());
        let result = attempt(read);
        INSPECTION.set(ptr::null_mut());
        result
    }

    /// `state` is the value as it was read before.
    fn ask<T: Reflect + Constrained>(&mut self, value: &T, state: &Node, reader: &mut Reader) {
        self.has_seen = true;
        self.ticks.fetch_add(RUNNING + 2, Relaxed);
        let answer = attempt(|| value.holds(self.key));
        self.ticks.fetch_sub(1, Relaxed);
        let is_whole = self.holders.is_none();
        let fault = match answer {
            Err(payload) => Fault::Panics(message(&*payload)),
            Ok(_) if is_whole && value.read(reader).digest() != state.digest() => {
                Fault::ChangesTheValue
            }
            Ok(false) => Fault::IsFalse,
            Ok(true) => return,
        };
        self.breach = Some(Breach {
            fault,
            state: if is_whole {
                state.clone()
            } else {
                value.read(reader)
            },
            is_default: false,
        });
    }
}

pub(super) trait Inspected {
    fn read_inspected(&self, reader: &mut Reader) -> Node;
}

impl<T: Reflect> Inspected for T {
    default fn read_inspected(&self, reader: &mut Reader) -> Node {
        if is_left_out(type_name::<T>()) {
            return Node::fresh(0, None);
        }
        self.read(reader)
    }
}

fn is_left_out(type_name: &str) -> bool {
    // SAFETY: `during` keeps it alive, and takes it away while it is changed.
    let holders = unsafe { INSPECTION.get().as_ref() }.and_then(|it| it.holders);
    // `Node` must not bring in `NodeId` and all the other names that begin like it.
    let words = || type_name.split(|it: char| !it.is_alphanumeric() && it != '_');
    let is_named =
        |name: &String| type_name.contains(name.as_str()) && words().any(|it| it == name);
    holders.is_some_and(|names| !names.iter().any(is_named))
}

impl<T: Reflect + Constrained> Inspected for T {
    fn read_inspected(&self, reader: &mut Reader) -> Node {
        let state = self.read(reader);
        // It is taken away meanwhile, so that reading the value again asks no predicate.
        let current = INSPECTION.replace(ptr::null_mut());
        // SAFETY: `during` keeps it alive, and this is the only pointer in use.
        let inspection = unsafe { current.as_mut() };
        if let Some(it) = inspection.filter(|it| it.breach.is_none() && T::KEYS.contains(&it.key)) {
            it.ask(self, &state, reader);
            if it.breach.is_none() && it.wants_default && !HAS_TRIED_DEFAULT.swap(true, Relaxed) {
                if let Ok(Some(default)) = attempt(T::maybe_default) {
                    it.ask(&default, &default.read(reader), reader);
                    it.breach.iter_mut().for_each(|it| it.is_default = true);
                }
            }
        }
        INSPECTION.set(current);
        state
    }
}

trait MaybeDefault: Sized {
    fn maybe_default() -> Option<Self>;
}

impl<T> MaybeDefault for T {
    default fn maybe_default() -> Option<Self> {
        None
    }
}

impl<T: Default> MaybeDefault for T {
    fn maybe_default() -> Option<Self> {
        Some(Self::default())
    }
}

fn attempt<R>(action: impl FnOnce() -> R) -> Result<R, Box<dyn Any + Send>> {
    panic::catch_unwind(AssertUnwindSafe(action))
}

/// The first line of what a panic said, or why a value could not be read.
fn message(payload: &(dyn Any + Send)) -> String {
    let text = (payload.downcast_ref::<String>().map(String::as_str))
        .or(payload.downcast_ref::<&str>().copied())
        .or(payload.downcast_ref::<super::Obstacle>().map(|it| it.0));
    let line = text.and_then(|text| text.lines().next()).unwrap_or("");
    line.chars().take(160).collect()
}
