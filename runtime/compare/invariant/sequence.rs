//! The search for calls that break an invariant. In a forked child, it makes a test's call with
//! other arguments, and then further calls on what that one left. It forges nothing.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::os::fd::AsRawFd;
use std::panic;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use super::arguments::{is_fixed, is_private, replace_parts, Sample};
use super::checker::{Checker, Detail};
use super::watch::LET_THROUGH;
use super::{attempt, RUNNING};
use crate::compare::outcome::Termination;
use crate::compare::perturb::{self, Change, Donors};
use crate::compare::reader::labelled;
use crate::compare::system::{self, Memory};
use crate::compare::tree::{mix, Node, Random, Shape};
use crate::compare::Builder;
use crate::protocol::{CheckEvent, InputKind, Role};

/// A search makes this many sequences with one change, and then as many with more changes and calls.
const SEQUENCES: u64 = 64;
/// Past this much work only eight sequences of each kind are made, and those are short.
const BUDGET: u64 = 60_000;
const MOST_CALLS: u64 = 300;
const SHOWN_CALLS: usize = 6;
const CALL_TIMEOUT: Duration = Duration::from_millis(250);
/// How many sequences may end their process before the search is given up.
const MOST_TERMINATIONS: usize = 8;
/// After this many, the extremes of an integer type are no longer tried.
const MOST_BOLD_TERMINATIONS: usize = 2;

/// The shared number has the ticks of the predicate below this bit, and the sequence from it on.
const SEQUENCE_SHIFT: u32 = 48;
const HAS_FAILED: u64 = u64::MAX;

thread_local!(static TRAIL: Cell<Option<&'static Trail>> = const { Cell::new(None) });

/// Only a child that searches has one.
pub(super) struct Trail {
    pub memory: Memory,
    pub progress: &'static AtomicU64,
    /// The function and the input of each call of the current sequence.
    calls: RefCell<Vec<(usize, Node)>>,
}

impl Trail {
    pub fn get() -> Option<&'static Self> {
        TRAIL.get()
    }

    pub fn announce_failure(&self) {
        self.progress.store(HAS_FAILED, Relaxed);
    }

    /// A state that the call before left is not shown again.
    pub fn describe(&self, checker: &Checker) -> String {
        let mut lines = Vec::new();
        let mut previous = None;
        for (function, input) in self.calls.borrow().iter() {
            let state = input
                .child(0)
                .filter(|it| is_private(it))
                .map(|it| it.type_name);
            let is_known = state.is_some() && state == std::mem::replace(&mut previous, state);
            let call = checker.describe(*function, input, usize::from(is_known));
            lines.push(format!("after: {call}"));
        }
        if lines.len() > SHOWN_CALLS {
            let hidden = lines.len() - SHOWN_CALLS + 1;
            lines.splice(1..=hidden, [format!("after: {hidden} more calls")]);
        }
        lines.join("\n")
    }
}

/// Searches from the `number`th call of a function. A child that is killed is forked again, and
/// goes on with the next sequence.
pub(super) fn search(checker: &'static Checker, start: &Sample, number: u64) {
    let function = start.callable.function;
    let mut samples = checker.samples.lock().expect("nothing panics under it");
    samples.push(start.lasting());
    let watched = checker.watched(function).expect("it is watched");
    if watched.role == Role::Sampled && number > 1 {
        return;
    }
    let _ = system::with_shared_number(|progress| {
        let mut first = 0;
        for terminations in 0..MOST_TERMINATIONS {
            let mut child = || {
                confine(checker, progress);
                let is_bold = terminations < MOST_BOLD_TERMINATIONS;
                let seed = mix(checker.check.seed, number);
                if Search::new(checker, start, &samples, is_bold).run(first, seed) {
                    checker.record(CheckEvent::Searched(function));
                }
            };
            let Ok(Some(termination)) = system::fork_and_wait(&mut child) else {
                return;
            };
            let reached = progress.swap(0, Relaxed);
            if reached == HAS_FAILED {
                system::exit(1);
            } else if reached & RUNNING != 0 {
                let name = &watched.name;
                checker.fail(format!(
                    "never returns on a value that calls from `{name}` on can make"
                ));
            }
            let fatal = reached >> SEQUENCE_SHIFT;
            // What a call would have left after its side effect is unknown.
            if fatal == 0 || termination == Termination::SideEffect {
                return;
            }
            first = fatal + 1;
        }
    });
}

fn confine(checker: &Checker, progress: &AtomicU64) {
    let Ok(memory) = system::confine(checker.journal.as_raw_fd(), progress) else {
        system::exit(1);
    };
    // The old hook's destructor is the test's business.
    std::mem::forget(panic::take_hook());
    panic::set_hook(Box::new(|_| {}));
    TRAIL.set(Some(Box::leak(Box::new(Trail {
        memory,
        // SAFETY: the child exits before the page is unmapped.
        progress: unsafe { &*std::ptr::from_ref(progress) },
        calls: RefCell::default(),
    }))));
}

struct Search<'a> {
    checker: &'static Checker,
    trail: &'static Trail,
    start: &'a Sample,
    samples: &'a [Sample],
    donors: Donors,
    /// The integers that are tried in the place of any other.
    integers: Vec<i128>,
    /// The latest value of each type with private fields that the sequence has made.
    made: BTreeMap<&'static str, Node>,
    random: Random,
    work: u64,
}

impl<'a> Search<'a> {
    fn new(
        checker: &'static Checker,
        start: &'a Sample,
        samples: &'a [Sample],
        is_bold: bool,
    ) -> Self {
        let inputs = [start].into_iter().chain(samples.iter().rev());
        let inputs = labelled("", inputs.map(|it| ("", it.input.clone())).collect());
        let named = checker.check.constants.iter().map(|it| i128::from(*it));
        let mut integers: Vec<_> = named.flat_map(|it| [it, it + 1, it - 1, -it]).collect();
        if is_bold {
            integers.extend([i128::MAX, i128::MIN, 1 << 16]);
        }
        Self {
            checker,
            trail: Trail::get().expect("the child is confined"),
            start,
            samples,
            donors: Donors::of(&inputs),
            integers,
            made: BTreeMap::new(),
            random: Random(checker.check.seed),
            work: 0,
        }
    }

    /// Returns whether it tried what a caller could pass. Sequence 0 is the test's own call.
    fn run(&mut self, first: u64, seed: u64) -> bool {
        let start = self.start;
        self.random = Random(seed);
        let changes = self.changes(&start.input);
        // Of those that are drawn, the smallest change of each place comes first.
        let mut singles: Vec<_> = changes.iter().enumerate().collect();
        self.random.shuffle(&mut singles);
        singles.truncate(SEQUENCES as usize);
        singles.sort_by_key(|(rank, _)| *rank);
        for sequence in first..=2 * SEQUENCES {
            if self.work > BUDGET && sequence % (SEQUENCES / 8) != 0 {
                continue;
            }
            self.trail
                .progress
                .store(sequence << SEQUENCE_SHIFT, Relaxed);
            self.trail.calls.borrow_mut().clear();
            self.made.clear();
            self.random = Random(mix(seed, sequence));
            let mut input = start.input.clone();
            if sequence == 0 {
                if !self.call(start, &input) {
                    return false;
                }
            } else if sequence > SEQUENCES {
                self.perturb(&mut input);
                self.call(start, &input);
                self.go_on(sequence);
            } else if let Some((_, (path, change))) = singles.get(sequence as usize - 1) {
                change.apply(&mut input, path);
                self.call(start, &input);
            }
        }
        let watched = self.checker.watched(start.callable.function);
        let holders = &watched.expect("it is watched").holders;
        let arguments = (0..).map_while(|position| start.input.child(position));
        !arguments.enumerate().any(|(position, argument)| {
            let is_state =
                holders.contains(&position) && matches!(argument.shape, Shape::Composite(..));
            !is_state && is_fixed(argument)
        })
    }

    /// Now and then a sequence repeats one function, to pass a bound that the predicate names.
    fn go_on(&mut self, sequence: u64) {
        let repeats = sequence % SEQUENCES == SEQUENCES / 4;
        let bounds = self
            .checker
            .check
            .constants
            .iter()
            .filter(|it| **it < MOST_CALLS);
        let (calls, budget) = if repeats {
            (bounds.max().unwrap_or(&0) + 16, self.work + 8 * BUDGET)
        } else {
            (1 + self.random.below(5) as u64, BUDGET)
        };
        for _ in 0..calls {
            let sample = match self.random.choose(self.samples) {
                Some(sample) if !repeats => sample,
                _ => self.start,
            };
            let mut input = sample.input.clone();
            replace_parts(&mut input, &mut |part| {
                self.made.get(part.type_name).cloned()
            });
            self.perturb(&mut input);
            self.call(sample, &input);
            if self.work > budget {
                break;
            }
        }
    }

    fn perturb(&mut self, input: &mut Node) {
        let changes = self.changes(input);
        let count = self.random.below(4);
        let mut chosen: Vec<_> = (0..count)
            .filter_map(|_| self.random.choose(&changes))
            .collect();
        // Inner and later places come first, so that each is still where it was found.
        chosen.sort_by(|one, other| other.0.cmp(&one.0));
        for (path, change) in chosen {
            change.apply(input, path);
        }
    }

    /// Each change that a caller could make, with its place.
    fn changes(&mut self, input: &Node) -> Vec<(Vec<usize>, Change)> {
        let mut changes = Vec::new();
        let sites = perturb::sites(input, &self.donors, &mut self.random);
        self.work += 4 * sites.len() as u64;
        for mut site in sites.into_iter().filter(|it| it.kind != InputKind::Forged) {
            let Some(node) = input.at(&site.path) else {
                continue;
            };
            // Another state in the place of this one would only begin the sequence anew.
            if self.made.contains_key(node.type_name) && site.path == [0] {
                continue;
            }
            if let Shape::Integer(_) = node.shape {
                site.changes.extend(self.integers.iter().map(|&integer| {
                    Change::Become(Node {
                        type_name: node.type_name,
                        shape: Shape::Integer(integer),
                    })
                }));
            }
            changes.extend(site.changes.into_iter().map(|it| (site.path.clone(), it)));
        }
        changes
    }

    /// Returns whether the call was made and returned.
    fn call(&mut self, sample: &Sample, input: &Node) -> bool {
        let (checker, callable) = (self.checker, sample.callable);
        let watched = checker.watched(callable.function).expect("it is watched");
        system::limit_time(CALL_TIMEOUT);
        let mut builder = Builder::new(&self.trail.memory, &self.donors, 0);
        let built = attempt(|| (callable.build)(input, &mut builder));
        self.work += 10 + builder.work;
        let Some(built) = built.ok().filter(|_| !builder.forged) else {
            return false;
        };
        // SAFETY: it is leaked.
        let entry = checker.look(&unsafe { &*built }.all(), &|_| true, Detail::Whole);
        // The predicate reads no public field, so no caller could have made such an input.
        if entry.breach.is_some() || !entry.unread.is_empty() {
            return false;
        }
        self.trail
            .calls
            .borrow_mut()
            .push((callable.function, entry.tree));
        LET_THROUGH.set(Some(callable.function));
        // SAFETY: it was built just now.
        let Ok(result) = attempt(|| unsafe { callable.call(built) }) else {
            self.trail.calls.borrow_mut().pop();
            return false;
        };
        // SAFETY: both are leaked, and only the references among the arguments are read.
        let values = unsafe { [(*built).all(), vec![&*result]].concat() };
        let exit = checker.look(
            &values,
            &|position| watched.lasting.contains(&position),
            Detail::Whole,
        );
        checker.require(&exit, watched, &String::new);
        self.work += entry.work + exit.work;
        let mut made = BTreeMap::new();
        exit.tree.visit(&mut |node| {
            if is_private(node) {
                made.entry(node.type_name).or_insert_with(|| node.clone());
            }
        });
        self.made.extend(made);
        true
    }
}
