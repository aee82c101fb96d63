//! Running one implementation on one input, in the way that the search has come to.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use super::builder::{Builder, ARGUMENTS};
use super::effects::{Handle, Handles, Setting};
use super::execution::{self, attempt, explain, Ending, Execution, Fuel, Run, Way};
use super::live::fork::Page;
use super::live::{rerun, Order};
use super::outcome::{Outcome, Termination};
use super::perturb::{self, Change, Donors};
use super::reader::Reader;
use super::system::{self, Memory};
use super::tour::{Capacity, Tour};
use super::tree::{mix, Node, Shape};
use super::{invariant, Body, Erased, NeedsFork, Value};
use crate::assertions;
use crate::protocol::{Implementation, Pick, Uncompared};
use crate::trace;

/// Processor time for the reference on the test's input, and the least for a candidate.
const TIMEOUT: Duration = Duration::from_secs(1);
/// The least for the reference on a perturbed input, and for a candidate that has hung before.
const SHORT_TIMEOUT: Duration = Duration::from_millis(40);
/// A fork has this much more, for the pages that it must copy.
const FORK_TIME: Duration = Duration::from_millis(150);
/// The least number of branches for the reference on a perturbed input.
const FUEL: u64 = 20_000;
/// The least number of branches after which the reference is said to hang.
const HANG_FUEL: u64 = 500_000;
/// A run gets so much more time, and so many more branches, for each part that its input has gained.
const TIME_PER_PART: Duration = Duration::from_micros(200);
const FUEL_PER_PART: u64 = 400;
const COPY_WORK: u64 = 10;
const FORK_WORK: u64 = 600;
/// A search runs its test again about so often, besides what it injects.
const RERUNS: u64 = 24;
/// Inputs that cannot occur must not use up the terminations that a search is allowed.
const MOST_SPARE_TERMINATIONS: usize = 2;

pub(super) struct Runner<'a> {
    pub call: &'a Erased<'a>,
    pub candidate: Implementation,
    pub donors: Donors,
    pub way: Way,
    /// Counted in nodes and branches, so that a budget ends at the same input on every machine.
    pub work: u64,
    /// No child follows this one, so it must not go past the last run that is known to be fatal.
    pub must_stop: bool,
    /// How many of the runs so far ended a process.
    pub fatal_runs: usize,
    /// The test's input holds a lock that is taken, which no copy would be.
    pub is_locked: bool,
    /// The candidate's next runs end after so many of the meter's steps.
    pub most_steps: u64,
    pick: &'static Pick,
    /// The arguments as they are in memory, and the handles among them.
    original: Node,
    original_size: usize,
    handles: &'static [Handle],
    capacities: Vec<Capacity>,
    /// What the reference needed for the test's input.
    usual: Option<(Duration, u64)>,
    memory: &'static Memory,
    page: Option<Page>,
    /// Tells the parent which run was fatal.
    current: &'a AtomicU64,
    past: Past<'a>,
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
    /// A fork was not enough, and another run of the test may take this long.
    pub rerun_limit: Option<Duration>,
    /// The call is at these type arguments, and not at the test's.
    pub types: Option<&'static str>,
}

impl<'a> Runner<'a> {
    pub fn new(
        call: &'a Erased<'a>,
        pick: &'static Pick,
        memory: Memory,
        current: &'a AtomicU64,
        past: Past<'a>,
    ) -> Self {
        let reference = Implementation {
            item: call.item,
            number: 0,
        };
        execution::catch_panics();
        trace::try_out(reference, u64::MAX, &mut || {});
        Self {
            call,
            candidate: Implementation {
                number: pick.candidate,
                ..reference
            },
            donors: Donors::default(),
            way: past.rerun_limit.map_or(Way::Copy, |_| Way::Rerun),
            work: 0,
            must_stop: false,
            fatal_runs: 0,
            is_locked: false,
            most_steps: u64::MAX,
            original_size: 0,
            pick,
            original: Node::fresh(0, None),
            handles: &[],
            capacities: Vec::new(),
            usual: None,
            memory: Box::leak(Box::new(memory)),
            page: None,
            current,
            past,
        }
    }

    /// Whether the run of this name is the candidate's.
    pub fn is_candidates(name: u64) -> bool {
        name % 2 == Side::Candidate as u64
    }

    /// The arguments that the test passed.
    pub fn original(&mut self) -> Result<Node, String> {
        system::limit_time(TIMEOUT);
        let mut reader = Reader::new(self.memory, None);
        reader.tour = Some(Tour::of_handles(self.call.names));
        let read = attempt(|| self.read_arguments(self.call.arguments, &mut reader));
        system::limit_time(Duration::ZERO);
        self.original = read.map_err(explain)?;
        self.original_size = self.original.size();
        let tour = reader.tour.unwrap_or_default();
        (self.handles, self.capacities) = (tour.handles.leak(), tour.capacities);
        self.is_locked = reader.has_met_taken_lock;
        Ok(self.original.clone())
    }

    /// Whether a copy of the input holds something that crashes whoever uses it.
    pub fn is_poisoned(&self) -> bool {
        self.handles
            .iter()
            .any(|it| it.needs_fork() && !it.is_sender())
    }

    /// The input with its made-up values filled in.
    pub fn settled(&mut self, input: &Node) -> Option<Node> {
        system::limit_time(TIMEOUT);
        let settled = attempt(|| self.read_copy(input));
        system::limit_time(Duration::ZERO);
        let mut settled = settled.ok()?;
        // A formatter does not tell when it will fail, and no value holds the injections.
        for (index, part) in (0..).map_while(|index| input.child(index)).enumerate() {
            if let Shape::Formatter(..) | Shape::Injections(_) = part.shape {
                *settled.child_mut(index)? = part.clone();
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
        system::limit_time(self.limits(Side::Reference, input).0);
        let is_broken = invariant::is_broken(item, &mut || _ = self.read_copy(input));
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
        let limits = self.limits(side, input);
        let mut run = || self.run_within(input, digest, side, salt, limits);
        if side == Side::Reference {
            // Its assertions bound its domain, even in a build that is compared without them.
            let (checked, met_one) = assertions::noting(&mut run);
            if !met_one || matches!(checked.outcome, Outcome::DebugPanicked(_)) {
                return checked;
            }
        }
        assertions::without(run)
    }

    /// The type arguments, if they are not the test's.
    pub fn other_types(&self) -> Option<&'static str> {
        self.past.types
    }

    /// How many more parts it has than the test's input.
    pub fn extra_parts(&self, input: &Node) -> usize {
        input.size().saturating_sub(self.original_size)
    }

    /// Whether the reference still runs long after the usual limit has stopped it.
    pub fn hangs(&mut self, input: &Node) -> bool {
        let fuel = HANG_FUEL + 100 * self.usual.map_or(0, |(_, steps)| steps);
        let limits = (TIMEOUT, Fuel::of(fuel));
        let run = self.run_within(input, mix(input.digest(), fuel), Side::Reference, 0, limits);
        run.footprint.steps >= fuel
    }

    fn run_within(
        &mut self,
        input: &Node,
        digest: u64,
        side: Side,
        salt: u64,
        limits: (Duration, Fuel),
    ) -> Run {
        let tried = match side {
            Side::Reference => Implementation {
                number: 0,
                ..self.candidate
            },
            Side::Candidate => self.candidate,
        };
        let run = match self.way {
            Way::Copy => self.run_on_copy(
                input,
                (mix(digest, salt) | 1) << 1 | side as u64,
                tried,
                salt,
                limits,
            ),
            Way::Fork | Way::Rerun => self.run_elsewhere(input, tried, salt, limits),
        };
        if self.usual.is_none() && run.outcome.is_defined() {
            self.usual = Some((run.time, run.footprint.steps));
        }
        self.work += run.work;
        run
    }

    fn run_on_copy(
        &mut self,
        input: &Node,
        name: u64,
        tried: Implementation,
        salt: u64,
        (time, fuel): (Duration, Fuel),
    ) -> Run {
        if let Some(&(_, termination)) = self.past.fatal.iter().find(|(fatal, _)| *fatal == name) {
            self.must_stop |=
                self.past.is_last_child && self.past.fatal.last() == Some(&(name, termination));
            self.fatal_runs += 1;
            return Run::of(Outcome::Terminated(termination));
        }
        let start = self.usual.is_none().then(system::processor_time);
        self.current.store(name, Relaxed);
        system::limit_time(time);
        let mut builder = self.builder(salt);
        let executed = attempt(|| (self.call.build)(input, &mut builder)).and_then(|arguments| {
            let mut inventory = std::mem::take(&mut builder.inventory);
            inventory.foreign = Handles::of(self.handles);
            let setting = Setting {
                memory: self.memory,
                inventory: Box::leak(Box::new(inventory)),
                injections: input.injections().to_vec(),
                function: self.call.function,
            };
            let watched = [&builder.watchlist.all[..], &builder.outlets].concat();
            let mut execution = Execution::begin(tried, fuel, setting, watched)?;
            let ending = match self.call.body {
                Body::Plain(run) => execution
                    .during(|| run(tried.number, arguments))
                    .map(Ending::Returned),
                Body::Future(start) => execution
                    .during(|| start(tried.number, arguments))
                    .and_then(|future| execution.drive(future).ok_or(Box::new(NeedsFork) as _)),
            };
            Ok(execution.conclude(ending.unwrap_or_else(Ending::Unwound)))
        });
        let mut run = executed.unwrap_or_else(Run::unmade);
        self.current.store(0, Relaxed);
        system::limit_time(Duration::ZERO);
        run.time = start.map_or(Duration::ZERO, |start| system::processor_time() - start);
        run.forged = builder.forged;
        run.work += COPY_WORK + builder.work;
        run
    }

    fn run_elsewhere(
        &mut self,
        input: &Node,
        tried: Implementation,
        salt: u64,
        (time, fuel): (Duration, Fuel),
    ) -> Run {
        let change = |path: Vec<usize>| {
            let part = input
                .at(&path)
                .filter(|it| !matches!(it.shape, Shape::Injections(_)))?;
            Some((path, Change::Become(part.clone())))
        };
        let changes = perturb::changed_places(&self.original, input).into_iter();
        let order = Order {
            tried,
            fuel,
            memory: self.memory,
            changes: changes.filter_map(change).collect(),
            injections: input.injections().to_vec(),
        };
        let (run, work) = match self.past.rerun_limit {
            Some(limit) => (
                rerun::run(&self.pick.call, order, salt, limit),
                self.pick.budget / RERUNS,
            ),
            None => {
                let page = self.page.map_or_else(Page::new, Ok);
                self.page = page.as_ref().ok().copied();
                (
                    page.and_then(|it| {
                        it.run(
                            self.call,
                            &self.original,
                            order,
                            self.builder(salt),
                            time + FORK_TIME,
                        )
                    }),
                    FORK_WORK,
                )
            }
        };
        let mut run = run.unwrap_or_else(|error| Run {
            doubt: Some(Uncompared::CannotFork(error.to_string())),
            ..Run::of(Outcome::Terminated(Termination::Stall))
        });
        let was_stopped = matches!(run.outcome, Outcome::Terminated(_)) && run.footprint.steps == 0;
        self.fatal_runs += usize::from(was_stopped);
        run.work += match (&run.outcome, self.way) {
            (Outcome::Unobserved(_), Way::Rerun) => 0,
            _ if was_stopped => 4 * work,
            _ => work,
        };
        run
    }

    fn limits(&self, side: Side, input: &Node) -> (Duration, Fuel) {
        let Some((time, branches)) = self.usual else {
            return (TIMEOUT, Fuel::ENDLESS);
        };
        let parts = self.extra_parts(input);
        let time = time + TIME_PER_PART * parts as u32;
        if side == Side::Reference {
            let branches = FUEL + 4 * branches + FUEL_PER_PART * parts as u64;
            return (SHORT_TIMEOUT + 4 * time, Fuel::of(branches));
        }
        let fuel = Fuel {
            steps: self.most_steps,
            ..Fuel::ENDLESS
        };
        match self.past.has_hung {
            true => (2 * SHORT_TIMEOUT + 10 * time, fuel),
            false => (TIMEOUT + 50 * time, fuel),
        }
    }

    fn builder(&self, salt: u64) -> Builder<'_> {
        let mut builder = Builder::new(self.memory, &self.donors, salt);
        builder.capacities = &self.capacities;
        builder
    }

    fn read_copy(&self, input: &Node) -> Node {
        let built = (self.call.build)(input, &mut Builder::new(self.memory, &self.donors, 0));
        // SAFETY: it is leaked.
        self.read_arguments(unsafe { &*built }, &mut Reader::new(self.memory, None))
    }

    fn read_arguments(&self, arguments: &dyn Value, reader: &mut Reader) -> Node {
        let mut tree = reader.value(arguments);
        if let Shape::Composite(variant, fields) = &mut tree.shape {
            variant.name = ARGUMENTS;
            for (field, name) in fields.iter_mut().zip(self.call.names.split(' ')) {
                field.name = name;
            }
        }
        tree.with_room_for_injections()
    }
}
