//! Telling which calls are effects.

use super::awaits::Awaitable;
use super::handles::{Imprint, Sighted};
use super::injection::Fate;
use super::recorder::{Finished, Nature, Recorder};
use super::seen::{Argument, Peel, Returned};
use super::{kinds, step};
use crate::compare::execution::Way;
use crate::compare::reader::Glance;
use crate::compare::tree::{mix, Node, Shape};
use crate::compare::{foreign, need_fork, Value};
use crate::protocol::*;

/// A call that has begun, and that may turn out to be an effect.
pub(super) struct OpenCall {
    site: u64,
    name: &'static str,
    receiver: Receiver,
    arguments: Vec<Node>,
    /// The bytes of the last argument.
    message: Vec<u8>,
    /// The type of an argument that is a handle.
    passed_handle: Option<&'static str>,
    /// An argument is a closure or an iterator, of which we cannot tell what it gives.
    has_hidden_arguments: bool,
    /// The type whose implementation of a trait was entered, and the method's flags.
    boundary: Option<(&'static str, u64)>,
    /// How many steps there were when it was entered, if its arguments could be read in full.
    first_inner_step: Option<usize>,
}

pub(super) enum Receiver {
    Handle {
        name: String,
        type_name: &'static str,
        before: Imprint,
    },
    Atomic(Sighted, Vec<u8>),
    Lock,
    /// Its type is of another crate, and it is plain data. A path has this too.
    Foreign,
    Plain,
}

impl OpenCall {
    fn new(site: u64, name: &'static str, receiver: Receiver) -> Self {
        Self {
            site,
            name,
            receiver,
            arguments: Vec::new(),
            message: Vec::new(),
            passed_handle: None,
            has_hidden_arguments: false,
            boundary: None,
            first_inner_step: None,
        }
    }

    fn step(&mut self) -> Node {
        let head = match (&self.receiver, self.boundary) {
            (Receiver::Handle { name, .. }, _) if self.name.is_empty() => name.clone(),
            (Receiver::Handle { name, .. }, _) => format!("{name}.{}", self.name),
            (_, Some((owner, _))) => format!("{}::{}", kinds::short(owner), self.name),
            _ => self.name.to_owned(),
        };
        step::call(head, std::mem::take(&mut self.arguments))
    }
}

impl Recorder {
    pub(super) fn begin(&mut self, site: u64, name: &'static str, receiver: Option<&dyn Peel>) {
        let mut receiver = match receiver {
            Some(receiver) => self.classify(receiver),
            None if site & SITE_IS_FOREIGN != 0 => Receiver::Foreign,
            None => Receiver::Plain,
        };
        match &mut receiver {
            Receiver::Lock => return self.look_quietly(),
            Receiver::Atomic(atomic, _) if name == "load" => {
                return self.loaded.push(atomic.address)
            }
            Receiver::Atomic(..) if !name.starts_with("compare_exchange") => return,
            Receiver::Handle { .. } | Receiver::Atomic(..) => {}
            // A copy has no handle that could be passed along.
            _ if self.way == Way::Copy && site & (SITE_IS_FOREIGN | SITE_MAY_BE_TRAITS) == 0 => {
                return
            }
            Receiver::Foreign | Receiver::Plain => {}
        }
        self.open.push(OpenCall::new(site, name, receiver));
    }

    pub(super) fn argument(&mut self, site: u64, argument: &dyn Argument) {
        let Some(index) = self.open.iter().rposition(|it| it.site == site) else {
            return;
        };
        let is_read = match self.open[index].receiver {
            Receiver::Handle { .. } => true,
            Receiver::Foreign => self.way != Way::Copy,
            _ => false,
        };
        if site & SITE_IS_OWN == 0 {
            let mut outermost = None;
            argument.peel(&mut |it| outermost.replace(it).is_some());
            // A collection only keeps a handle that it is given.
            let is_lent = outermost.is_some_and(|it| it.type_name.starts_with("&mut "));
            if is_lent || matches!(self.open[index].receiver, Receiver::Foreign) {
                if let Receiver::Handle { type_name, .. } = self.classify(argument) {
                    self.open[index].passed_handle = Some(type_name);
                }
            }
        }
        if is_read {
            let (node, has_passed_over) = self.glance(argument, Glance::Argument);
            let call = &mut self.open[index];
            call.arguments.push(node);
            call.has_hidden_arguments |= has_passed_over;
            argument.peel(&mut |it| {
                call.message = it.bytes().to_vec();
                false
            });
        }
    }

    /// `arguments` is a tuple.
    pub(super) fn all_arguments(&mut self, site: u64, arguments: &dyn Value) {
        if self.open.last().is_some_and(|it| it.site == site) {
            let (tuple, _) = self.glance(arguments, Glance::Argument);
            if let (Shape::Composite(_, fields), Some(call)) = (tuple.shape, self.open.last_mut()) {
                call.arguments = fields.into_iter().map(|it| it.node).collect();
            }
        }
    }

    pub(super) fn end(&mut self, site: u64, result_type: &'static str, result: &mut dyn Returned) {
        let Some(index) = self.open.iter().rposition(|it| it.site == site) else {
            return;
        };
        let mut call = self.open.remove(index);
        if let Receiver::Atomic(atomic, before) = &call.receiver {
            return self.contend(call.name, *atomic, before, result);
        }
        let output = (*result).output();
        let Some(nature) = self.nature(&call, result_type, output.is_some()) else {
            return;
        };
        let mut is_on_handle = false;
        if let Receiver::Handle {
            name, type_name, ..
        } = &call.receiver
        {
            is_on_handle = true;
            if nature == Nature::Effect {
                self.used.push(name.clone());
            }
            let is_hidden = call.has_hidden_arguments || site & SITE_HIDES_ARGUMENTS != 0;
            if is_hidden && call.boundary.is_none() {
                self.note_doubt(Uncompared::Unobservable((*type_name).to_owned()));
            }
        }
        let (step, message) = (call.step(), call.message);
        let Some(output) = output else {
            let finished = Finished {
                call: step,
                nature,
                is_awaited: false,
                is_on_handle,
                message: &message,
                result_type,
            };
            return self.finish(finished, result);
        };
        match nature {
            Nature::Construction => self.push_construction(step.clone()),
            _ => self.push(step.clone()),
        }
        self.eyes.inventory.foreign.adopt(result_type);
        let must_fail = output.starts_with("core::result::Result<") && self.depth == 0;
        self.awaits.add(
            result_type,
            Awaitable {
                step,
                message,
                is_on_handle,
            },
            must_fail.then_some(output),
        );
    }

    /// Returns the place of the call, unless it needs no `leave_boundary`.
    pub(super) fn enter_boundary(
        &mut self,
        owner: &'static str,
        name: &'static str,
        flags: u64,
        values: &[&dyn Value],
    ) -> Option<usize> {
        let is_concrete =
            (self.open.last()).is_some_and(|it| it.name == name && it.site & SITE_IS_CONCRETE != 0);
        if flags & METHOD_IS_ALWAYS_BOUNDARY == 0
            && (is_concrete || !kinds::is_argument_in(self.function, owner))
        {
            return None;
        }
        let mut read = || {
            values
                .iter()
                .map(|it| self.glance(*it, Glance::TrustedArgument).0)
                .collect()
        };
        let mut own = OpenCall::new(0, name, Receiver::Plain);
        (own.arguments, own.boundary) = (read(), Some((owner, flags)));
        if flags & METHOD_IS_ASYNC != 0 {
            self.begin_async_method(name, flags, own.step());
            return None;
        }
        let is_known = !own.arguments.iter().any(foreign::has_gap);
        let first_inner_step = is_known.then(|| self.step_count());
        match self
            .open
            .last_mut()
            .filter(|it| it.name == name && it.boundary.is_none())
        {
            // What is behind a handle is out of sight, so its arguments were read with more care.
            Some(call) if matches!(call.receiver, Receiver::Handle { .. }) => {
                call.boundary = own.boundary
            }
            Some(call) => (call.arguments, call.boundary) = (own.arguments, own.boundary),
            None => self.open.push(own),
        }
        self.open.last_mut()?.first_inner_step = first_inner_step;
        self.depth += 1;
        Some(self.open.len() - 1)
    }

    pub(super) fn leave_boundary(&mut self, index: usize) {
        self.depth -= 1;
        self.open.truncate(index + 1);
        // Both versions run the same code here, so an order of its own is a hash table's.
        if let Some(first) = self.open.last().and_then(|it| it.first_inner_step) {
            self.forget_order_from(first);
        }
        // A call without a site has no result that we could see.
        if let Some(mut call) = self.open.pop_if(|it| it.site == 0) {
            let flags = call.boundary.map_or(0, |it| it.1);
            // An impl that a macro wrote has no hooks, but the call of it can be made to fail.
            let is_inside = self.open.last().is_some_and(|it| it.boundary.is_some());
            if flags & METHOD_CAN_FAIL != 0 && !is_inside {
                self.note_doubt(Uncompared::CannotFail(call.name.to_owned()));
            }
            if flags & (METHOD_MUTATES | METHOD_RETURNS_NOTHING) != 0 && flags & METHOD_FILLS == 0 {
                self.push(call.step());
            }
        }
    }

    pub(super) fn note_stateful(&mut self, closure: &dyn Peel) {
        if let Receiver::Handle { name, .. } = self.classify(closure) {
            self.stateful.push(name);
        }
    }

    /// Follows references to the first value that is a handle, or to the last.
    pub(super) fn classify(&self, value: &dyn Peel) -> Receiver {
        let mut receiver = Receiver::Plain;
        value.peel(&mut |it| {
            receiver = self.classify_layer(it);
            !matches!(receiver, Receiver::Handle { .. })
        });
        receiver
    }

    fn classify_layer(&self, value: Sighted) -> Receiver {
        let (type_name, inventory) = (value.type_name, self.eyes.inventory);
        let is_sender = kinds::is_standard_sender(type_name);
        if value.is_reflected && !is_sender {
            return match type_name.strip_prefix("core::sync::atomic::") {
                Some(_) => Receiver::Atomic(value, value.bytes().to_vec()),
                None if type_name.starts_with("std::sync::") => Receiver::Lock,
                None => Receiver::Plain,
            };
        }
        let handles = &inventory.foreign;
        let given = match self.way {
            Way::Copy if is_sender => inventory.sender(value.bytes()),
            Way::Copy => match handles.of_type(type_name) {
                Some(handle) if handle.needs_fork() => need_fork(),
                None if kinds::is_connected(type_name) => need_fork(),
                given => given,
            },
            Way::Fork | Way::Rerun => handles.given(value),
        };
        let is_handle = handles.of_type(type_name).is_some()
            || handles.is_adopted(type_name)
            || kinds::is_connected(type_name);
        let name = match given {
            Some(handle) => handle.name.clone(),
            None if is_handle => kinds::short(type_name).to_owned(),
            None if kinds::is_standard(type_name) || kinds::is_closure(type_name) => {
                return Receiver::Plain
            }
            None => return Receiver::Foreign,
        };
        let mut before = match self.way {
            Way::Fork => Imprint::behind(type_name, value.bytes(), self.eyes.memory),
            Way::Copy | Way::Rerun => Imprint::default(),
        };
        // A receiver that is a value moves on, and its place is used again.
        if given.is_some_and(|it| {
            self.way == Way::Copy || it.address == value.address || type_name.starts_with("dyn ")
        }) {
            before.add(value.address..value.address + value.size);
        }
        Receiver::Handle {
            name,
            type_name,
            before,
        }
    }

    /// Returns `None` for a call that stays inside the run.
    fn nature(
        &mut self,
        call: &OpenCall,
        result_type: &'static str,
        is_future: bool,
    ) -> Option<Nature> {
        let returns_nothing =
            result_type == "()" || result_type.starts_with("core::result::Result<(), ");
        let mutates = call.boundary.is_some_and(|it| it.1 & METHOD_MUTATES != 0);
        match &call.receiver {
            _ if mutates => Some(Nature::Effect),
            Receiver::Handle { name, .. } if self.stateful.contains(name) => Some(Nature::Effect),
            Receiver::Handle { before, .. } => {
                let is_harmless = self.way != Way::Rerun
                    && !returns_nothing
                    && !is_future
                    && !before.has_changed();
                Some(if is_harmless {
                    Nature::Harmless
                } else {
                    Nature::Effect
                })
            }
            _ if call.boundary.is_some_and(|it| it.1 & METHOD_FILLS != 0) => Some(Nature::Read),
            _ if call.boundary.is_some() => Some(Nature::Harmless),
            Receiver::Foreign if call.passed_handle.is_some() => Some(Nature::Effect),
            Receiver::Foreign if call.site & SITE_IS_FOREIGN != 0 => {
                if self.way == Way::Rerun && result_type.contains("std::io::error::Error") {
                    return Some(Nature::Effect);
                }
                // `Mutex::lock(it)` makes nothing, and is the same as `it.lock()`.
                let is_lock = result_type.contains("std::sync::") && result_type.contains("Guard<");
                let makes_handle =
                    is_future || (kinds::mentions_connected(result_type) && !is_lock);
                match self.way {
                    Way::Copy if makes_handle => need_fork(),
                    _ if call.name.contains("spawn") => Some(Nature::Effect),
                    _ => makes_handle.then_some(Nature::Construction),
                }
            }
            _ => {
                if let Some(type_name) = call.passed_handle {
                    self.note_doubt(Uncompared::Unobservable(type_name.to_owned()));
                }
                None
            }
        }
    }

    /// A strong compare-exchange can lose only to a change since the value was loaded.
    fn contend(&mut self, name: &str, atomic: Sighted, before: &[u8], result: &mut dyn Returned) {
        let can_lose = name.ends_with("_weak") || self.loaded.contains(&atomic.address);
        if !can_lose || self.depth > 0 || self.way == Way::Rerun {
            return;
        }
        let call = step::call("compare_exchange".to_owned(), Vec::new());
        let occurrence = self.occurrence(call.digest());
        let key = mix(call.digest(), occurrence as u64);
        if self.injected(key).next().is_none() {
            self.offer(Fate::IsContended, key, Some(occurrence), &|| call.clone());
        } else if result.contend() {
            // SAFETY: the atomic is alive, and no other thread runs.
            unsafe { std::ptr::copy(before.as_ptr(), atomic.address as *mut u8, before.len()) };
        }
    }
}
