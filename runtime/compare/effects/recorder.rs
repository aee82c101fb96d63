//! The trace of one run, as it grows.

use std::time::Duration;

use super::awaits::Awaits;
use super::calls::OpenCall;
use super::handles::Imprint;
use super::injection::{Fate, Injection, Offer};
use super::seen::{self, Returned};
use super::shared::{Eyes, SharedState};
use super::{kinds, step};
use crate::compare::execution::Way;
use crate::compare::perturb::Donors;
use crate::compare::reader::{labelled, Glance, Inventory};
use crate::compare::system::Memory;
use crate::compare::tour::{Access, Tour, Watched};
use crate::compare::tree::{mix, Node, Opaque, Shape};
use crate::compare::{clock, give_up, live, need_fork, Builder, Value};
use crate::protocol::Uncompared;

const MOST_STEPS: usize = 20_000;
const MOST_OFFERS: usize = 40;
/// The memory behind so many handles of an input is watched for a whole run.
const MOST_IMPRINTS: usize = 16;
const DELAYS: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(3600)];

/// What a run starts from.
pub struct Setting {
    pub memory: &'static Memory,
    pub inventory: &'static Inventory,
    pub injections: Vec<Injection>,
    /// The name of the compared function, with its generic arguments.
    pub function: &'static str,
}

pub struct Recorder {
    pub(super) way: Way,
    pub(super) eyes: Eyes,
    pub(super) function: &'static str,
    pub(super) open: Vec<OpenCall>,
    /// How many methods behind a boundary are running. What they do is not injected into.
    pub(super) depth: usize,
    /// The addresses of the atomics that were loaded.
    pub(super) loaded: Vec<usize>,
    /// The names of the handles that had an effect.
    pub(super) used: Vec<String>,
    /// The names of the closures that may change with each call.
    pub(super) stateful: Vec<String>,
    pub(super) shared: SharedState,
    pub awaits: Awaits,
    pub offers: Vec<Offer>,
    pub doubt: Option<Uncompared>,
    pub work: u64,
    steps: Vec<Node>,
    /// The last step is a change that nobody but another thread had a chance to see.
    ends_quietly: bool,
    /// The calls that made a handle from plain data. Their order does not matter.
    made: Vec<Node>,
    /// The digest of each effect's call.
    past_calls: Vec<u64>,
    injections: Vec<Injection>,
    imprints: Vec<Imprint>,
}

/// What a finished call is to the trace.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Nature {
    Effect,
    /// It is a read if it returns data.
    Harmless,
    Read,
    Construction,
}

/// A call that has returned, or whose future has ended.
pub(super) struct Finished<'a> {
    /// Its step, without a result.
    pub call: Node,
    pub nature: Nature,
    pub is_awaited: bool,
    /// What it returns may lead behind a handle.
    pub is_on_handle: bool,
    /// The bytes of its last argument.
    pub message: &'a [u8],
    pub result_type: &'static str,
}

impl Recorder {
    pub fn new(setting: Setting, watched: &[Watched]) -> Self {
        let Setting {
            memory,
            inventory,
            injections,
            function,
        } = setting;
        let eyes = Eyes { memory, inventory };
        let mut shared = SharedState::default();
        for it in watched.iter().filter(|it| it.access == Access::Shared) {
            shared.watch(it.name.to_owned(), it.value, eyes);
        }
        let delay = injections.iter().find_map(|it| match it.fate {
            Fate::ComesLater(time) => Some(time),
            _ => None,
        });
        clock::restart(delay.unwrap_or_default());
        let imprinted = inventory
            .foreign
            .given
            .iter()
            .take(MOST_IMPRINTS)
            .filter(|_| inventory.way == Way::Fork);
        Self {
            way: inventory.way,
            eyes,
            function,
            open: Vec::new(),
            depth: 0,
            loaded: Vec::new(),
            used: Vec::new(),
            stateful: Vec::new(),
            shared,
            awaits: Awaits::default(),
            offers: Vec::new(),
            doubt: None,
            work: 0,
            steps: Vec::new(),
            ends_quietly: false,
            made: Vec::new(),
            past_calls: Vec::new(),
            injections,
            imprints: imprinted
                .map(|it| Imprint::behind(it.type_name, &it.bytes, memory))
                .collect(),
        }
    }

    pub fn way(&self) -> Way {
        self.way
    }

    /// The last part of the outcome.
    pub fn conclude(&mut self) -> Node {
        self.look_quietly();
        if self.ends_quietly && !self.shared.has_hidden() {
            // The rest of the outcome has that state.
            self.steps.pop();
        }
        if clock::was_read() {
            for delay in DELAYS {
                self.offer(Fate::ComesLater(delay), 0, None, &|| {
                    step::text(String::new())
                });
            }
        }
        self.work += self.shared.work;
        self.made.sort_by_cached_key(Node::digest);
        self.steps.append(&mut self.made);
        let mut parts = vec![("steps", step::list(std::mem::take(&mut self.steps)))];
        for (imprint, handle) in self.imprints.iter().zip(self.eyes.inventory.foreign.given) {
            // What a channel of our own making got is in the outcome, and its new memory is unsteady.
            let is_ours = self.eyes.inventory.senders.contains(&handle.bytes);
            let has_changed = !is_ours && imprint.has_changed();
            // Cloning a channel changes it too, and is no effect.
            let is_explained = self.used.contains(&handle.name)
                || kinds::is_connected(handle.type_name)
                || self
                    .eyes
                    .inventory
                    .shown
                    .borrow()
                    .contains(&handle.type_name);
            let opaque = Opaque {
                bytes: vec![u8::from(has_changed)],
                blind: has_changed && !is_explained,
            };
            parts.push((
                "behind",
                Node {
                    type_name: handle.type_name,
                    shape: Shape::Opaque(opaque),
                },
            ));
        }
        labelled("", parts)
    }

    pub(super) fn note_sleep(&mut self, time: Duration) {
        let time = step::text(format!("{time:?}"));
        self.push(step::call("sleep".to_owned(), vec![time]));
    }

    /// Copies show a change to a static in another way, and can hide nothing but the order of steps.
    pub(super) fn note_unrecorded(&mut self, why: Uncompared) {
        let is_static = matches!(why, Uncompared::UsesStatic(_));
        if self.way != Way::Copy || (!is_static && self.eyes.inventory.has_copied_handles()) {
            self.note_doubt(why);
        }
    }

    /// What a method does behind a boundary is the same for both versions.
    pub(super) fn note_doubt(&mut self, why: Uncompared) {
        if self.depth == 0 {
            self.doubt.get_or_insert(why);
        }
    }

    /// Notes what others could see now.
    pub fn look(&mut self) {
        self.look_quietly();
        self.ends_quietly = false;
    }

    pub(super) fn look_quietly(&mut self) {
        if let Some(change) = self.shared.change(self.eyes) {
            self.steps.push(change);
            self.ends_quietly = true;
        }
    }

    pub(super) fn push(&mut self, step: Node) {
        if self.steps.len() > MOST_STEPS {
            give_up("it has too many effects to record");
        }
        self.look();
        self.steps.push(step);
    }

    pub(super) fn step_count(&self) -> usize {
        self.steps.len()
    }

    pub(super) fn forget_order_from(&mut self, first: usize) {
        let end = self.steps.len() - usize::from(self.ends_quietly);
        self.steps[first.min(end)..end].sort_by_cached_key(Node::digest);
    }

    pub(super) fn push_construction(&mut self, step: Node) {
        self.made.push(step);
    }

    pub(super) fn glance(&mut self, value: &dyn Value, glance: Glance) -> (Node, bool) {
        let mut reader = self.eyes.reader(glance);
        let node = reader.value(value);
        self.work += reader.work;
        (node, reader.has_passed_over)
    }

    /// Injects into the result, and records the call if it is no read.
    pub(super) fn finish(&mut self, finished: Finished, result: &mut dyn Returned) {
        let Finished {
            call, result_type, ..
        } = &finished;
        let returns_data = !matches!(*result_type, "()" | "!")
            && !result_type.starts_with("core::result::Result<(), ");
        let (mut node, lends) = self.read_result(&finished, result);
        let is_read = match finished.nature {
            Nature::Effect => lends && !finished.is_awaited,
            Nature::Harmless => returns_data,
            Nature::Read => true,
            Nature::Construction => false,
        };
        let digest = mix(call.digest(), u64::from(finished.is_awaited));
        let occurrence = (!is_read).then(|| self.occurrence(digest));
        let key = mix(digest, occurrence.unwrap_or(0) as u64);
        let step = |result: &Node| {
            if finished.is_awaited {
                return step::completion(call, result.clone());
            }
            step::with_result(call, result.clone())
        };
        if self.depth == 0 {
            // A result is varied only where it is what it was when that was offered.
            let varied = mix(key, node.digest());
            if self.inject([key, varied], &finished, result) {
                node = self.glance(result, Glance::Result).0;
            } else {
                if (*result).ways_to_fail() > 0 && !lends {
                    self.offer(
                        Fate::Fails((*result).ways_to_fail()),
                        key,
                        occurrence,
                        &|| step(&node),
                    );
                }
                if returns_data && !lends && self.way != Way::Rerun {
                    self.offer(Fate::Varies, varied, occurrence, &|| step(&node));
                }
            }
        }
        match finished.nature {
            _ if is_read => {}
            Nature::Construction => self.push_construction(step(&node)),
            _ => self.push(step(&node)),
        }
    }

    /// How many equal calls there have been.
    pub(super) fn occurrence(&mut self, digest: u64) -> usize {
        self.past_calls.push(digest);
        self.past_calls.iter().filter(|it| **it == digest).count() - 1
    }

    pub(super) fn injected(&self, key: u64) -> impl Iterator<Item = &Fate> {
        self.injections
            .iter()
            .filter(move |it| it.key == key)
            .map(|it| &it.fate)
    }

    pub(super) fn offer(
        &mut self,
        fate: Fate,
        key: u64,
        occurrence: Option<usize>,
        step: &dyn Fn() -> Node,
    ) {
        // Reads and late effects share the room that the first effects leave.
        let room = match fate {
            Fate::Varies | Fate::IsOvertaken(_) => MOST_OFFERS / 2,
            _ => MOST_OFFERS,
        };
        let mut offer = Offer {
            fate,
            key,
            occurrence,
            step: step::list(Vec::new()),
        };
        if self.offers.len() < room && !self.offers.iter().any(|it| it.digest() == offer.digest()) {
            offer.step = step();
            self.offers.push(offer);
        }
    }

    pub(super) fn with_builder<R>(&self, action: impl FnOnce(&mut Builder) -> R) -> R {
        action(&mut Builder::new(self.eyes.memory, &Donors::default(), 0))
    }

    /// Also says whether the result lends out what is behind its handle, as the guard of a lock
    /// does. That is watched from then on.
    fn read_result(&mut self, finished: &Finished, result: &dyn Returned) -> (Node, bool) {
        let mut reader = self.eyes.reader(Glance::Result);
        reader.tour = finished.is_on_handle.then(|| Tour::of_arguments(""));
        let node = reader.value(result);
        self.work += reader.work;
        let lent = reader.tour.map_or(Vec::new(), |it| it.watchlist.all);
        let is_lock = !lent.is_empty() && finished.result_type.contains("Guard<");
        if is_lock {
            self.look_quietly();
        }
        for watched in lent {
            match self.way {
                Way::Copy => need_fork(),
                Way::Fork => self.shared.watch_hidden(
                    format!("*{}()", step::head(&finished.call)),
                    watched.value,
                    self.eyes,
                ),
                // It may be freed, or changed by another thread.
                Way::Rerun => {
                    self.note_doubt(Uncompared::Unobservable(finished.result_type.to_owned()))
                }
            }
        }
        (node, is_lock)
    }

    /// Returns true if it changed the result.
    fn inject(&mut self, keys: [u64; 2], finished: &Finished, result: &mut dyn Returned) -> bool {
        let Some(fate) = keys
            .iter()
            .find_map(|key| self.injected(*key).next())
            .cloned()
        else {
            return false;
        };
        match fate {
            Fate::Fails(way) if (*result).ways_to_fail() > 0 => {
                let message = match self.way {
                    Way::Copy if seen::hands_back_message(finished.result_type) => need_fork(),
                    Way::Fork => finished.message,
                    // The message would be freed twice.
                    Way::Copy | Way::Rerun => &[],
                };
                if let Err(error) = self.with_builder(|builder| result.fail(way, message, builder))
                {
                    self.note_doubt(Uncompared::CannotFail(error.to_owned()));
                }
            }
            Fate::Returns(path, change) => {
                self.with_builder(|builder| live::patch::apply(result, &[(path, change)], builder));
            }
            _ => return false,
        }
        true
    }
}
