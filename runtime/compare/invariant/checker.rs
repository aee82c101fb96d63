//! The one invariant that a test process checks, and the journal of that check.

use std::cell::Cell;
use std::fs::{self, File, OpenOptions};
use std::io::Write;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};
use std::thread;
use std::time::Duration;

use super::arguments::Sample;
use super::sequence::Trail;
use super::{message, Breach, Fault, Inspection, RUNNING};
use crate::compare::reader::labelled;
use crate::compare::system::{self, Memory};
use crate::compare::{wording, Node, Reader, Value};
use crate::protocol::{Check, CheckEvent, Message, Watched, CHECK_VARIABLE, JOURNAL_EXTENSION};

const STATE_WIDTH: usize = 1000;
const ARGUMENT_WIDTH: usize = 300;
/// A predicate hangs once it has been seen running so many times, a tenth of a second apart.
const MOST_POLLS: usize = 40;

// Reading a value, or asking a predicate, may call a watched function.
thread_local!(pub(super) static IS_LOOKING: Cell<bool> = const { Cell::new(false) });

pub(super) struct Checker {
    pub check: Check,
    pub journal: File,
    pub samples: Mutex<Vec<Sample>>,
    /// For each watched function, how often it was called.
    calls: Vec<AtomicU64>,
    journal_path: PathBuf,
    has_seen: AtomicBool,
    ticks: AtomicU64,
}

/// How much of a value is read. The predicate runs on the same values either way.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Detail {
    Whole,
    Holders,
}

/// Some values of one call.
pub(super) struct Sight {
    /// It has a blank for each value that was left out, or could not be read.
    pub tree: Node,
    pub breach: Option<Breach>,
    /// The position of each value that could not be read, and why.
    pub unread: Vec<(usize, String)>,
    pub work: u64,
}

impl Checker {
    pub fn get() -> Option<&'static Self> {
        static CHECKER: OnceLock<Option<Checker>> = OnceLock::new();
        CHECKER.get_or_init(Self::start).as_ref()
    }

    pub fn watched(&self, function: usize) -> Option<&Watched> {
        Some(&self.check.watched[self.position(function)?])
    }

    /// Returns the number of this call, from 1.
    pub fn count_call(&self, function: usize) -> u64 {
        let position = self.position(function).expect("it is watched");
        let number = self.calls[position].fetch_add(1, Relaxed) + 1;
        if number == 1 {
            self.record(CheckEvent::Called(function));
        }
        number
    }

    /// Reads the values at the `wanted` positions, and asks the predicate about each of its type.
    pub fn look(
        &self,
        values: &[&dyn Value],
        wanted: &dyn Fn(usize) -> bool,
        detail: Detail,
    ) -> Sight {
        let unconfined = Memory::UNKNOWN;
        let (memory, ticks) = match Trail::get() {
            Some(trail) => (&trail.memory, trail.progress),
            None => (&unconfined, &self.ticks),
        };
        let mut inspection = Inspection::new(self.check.invariant, ticks);
        inspection.wants_default = Trail::get().is_none();
        inspection.holders = (detail == Detail::Holders).then_some(&self.check.holders[..]);
        let (mut parts, mut unread, mut work) = (Vec::new(), Vec::new(), 0);
        IS_LOOKING.set(true);
        for (position, value) in values.iter().enumerate() {
            let mut node = Node::fresh(0, None);
            if wanted(position) {
                let mut reader = Reader::new(memory, None);
                match inspection.during(|| reader.value(*value)) {
                    Ok(read) => node = read,
                    Err(payload) => unread.push((position, message(&*payload))),
                }
                work += reader.work;
            }
            parts.push(("", node));
        }
        IS_LOOKING.set(false);
        if inspection.has_seen && !self.has_seen.swap(true, Relaxed) {
            self.record(CheckEvent::Seen);
        }
        Sight {
            tree: labelled("", parts),
            breach: inspection.breach,
            unread,
            work,
        }
    }

    /// Ends the process unless the invariant was seen to hold. `origin` says whence the values are.
    pub fn require(&self, sight: &Sight, watched: &Watched, origin: &dyn Fn() -> String) {
        let mut unread = sight.unread.iter();
        if let Some(breach) = &sight.breach {
            let (verb, more) = match &breach.fault {
                Fault::IsFalse => ("is false of", String::new()),
                Fault::ChangesTheValue => ("changes", String::new()),
                Fault::Panics(message) => ("panics on", format!("\npanic: {message}")),
            };
            let (maker, origin) = if breach.is_default {
                ("a caller can make", "after: default()".to_owned())
            } else if let Some(trail) = Trail::get() {
                ("a caller can make", trail.describe(self))
            } else {
                ("the tests made", origin())
            };
            let state = wording::show(&breach.state, STATE_WIDTH);
            self.fail(format!(
                "{verb} a value that {maker}\nstate: {state}\n{origin}{more}"
            ));
        } else if let Some((_, why)) = unread.find(|it| watched.holders.contains(&it.0)) {
            self.fail(format!("cannot be checked at `{}`: {why}", watched.name));
        }
    }

    /// A call as a person reads it, without the first `skipped` arguments.
    pub fn describe(&self, function: usize, input: &Node, skipped: usize) -> String {
        let watched = self.watched(function).expect("it is watched");
        let argument = |(position, name)| {
            let value = wording::show(input.child(position)?, ARGUMENT_WIDTH);
            Some(format!("{name} = {value}"))
        };
        let arguments: Vec<_> = (watched
            .parameters
            .iter()
            .enumerate()
            .skip(skipped)
            .filter_map(argument))
        .collect();
        format!("{}({})", watched.name, arguments.join(", "))
    }

    pub fn fail(&self, why: String) -> ! {
        self.record(CheckEvent::Failed(why));
        if let Some(trail) = Trail::get() {
            trail.announce_failure();
        }
        system::exit(1)
    }

    /// After a failed write the journal is removed, since what is left could flatter the claim.
    pub fn record(&self, event: CheckEvent) {
        if (&self.journal)
            .write_all(event.encode().as_bytes())
            .is_err()
        {
            let _ = fs::remove_file(&self.journal_path);
        }
    }

    /// The plan lists the functions in ascending order.
    fn position(&self, function: usize) -> Option<usize> {
        let watched = &self.check.watched;
        watched
            .binary_search_by_key(&function, |it| it.function)
            .ok()
    }

    fn start() -> Option<Self> {
        let path = PathBuf::from(std::env::var_os(CHECK_VARIABLE)?);
        let check = Check::decode(&fs::read_to_string(&path).ok()?)?;
        let journal_path = path.with_extension(JOURNAL_EXTENSION);
        let journal = OpenOptions::new().append(true).open(&journal_path).ok()?;
        drop(thread::Builder::new().spawn(|| Self::get().map(Self::stop_a_hanging_predicate)));
        Some(Self {
            calls: check.watched.iter().map(|_| AtomicU64::new(0)).collect(),
            check,
            journal,
            journal_path,
            samples: Mutex::default(),
            has_seen: AtomicBool::new(false),
            ticks: AtomicU64::new(0),
        })
    }

    fn stop_a_hanging_predicate(&self) {
        let (mut last, mut polls) = (0, 0);
        while polls < MOST_POLLS {
            thread::sleep(Duration::from_millis(100));
            let now = self.ticks.load(Relaxed);
            let is_stuck = now == last && now & RUNNING != 0;
            (last, polls) = (now, if is_stuck { polls + 1 } else { 0 });
        }
        self.fail("never returns on a value that the tests made".to_owned());
    }
}
