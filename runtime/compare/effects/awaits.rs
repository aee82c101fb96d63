//! Awaits. The end of an effect's future counts as a suspension even if it came at once, as it does
//! with a test double: in service it would not.

use std::any::type_name;
use std::future::{Future, IntoFuture};
use std::pin::Pin;
use std::task::{Context, Poll};

use super::calls::Receiver;
use super::injection::Fate;
use super::recorder::{Finished, Nature, Recorder};
use super::seen::{Peel, Returned};
use super::{is_recording, step, with_recorder};
use crate::compare::tree::{mix, Node};
use crate::protocol::{Uncompared, METHOD_CAN_FAIL};

/// Only so many suspensions of a run are injected into, and so many integers at each.
const MOST_SUSPENSIONS: u64 = 8;
const MOST_NUMBERS: usize = 6;

/// The future of an effect.
pub(super) struct Awaitable {
    pub step: Node,
    pub message: Vec<u8>,
    pub is_on_handle: bool,
}

#[derive(Default)]
pub struct Awaits {
    all: Vec<Awaitable>,
    /// The type and the index of each that no await has met, and its output if that can be an error.
    unmet: Vec<(&'static str, usize, Option<&'static str>)>,
    /// The type and the state of each future that is being polled, the innermost last.
    polled: Vec<(&'static str, State)>,
    suspensions: u64,
    /// The suspension that is under way is counted when its effect ends.
    is_inside_effect: bool,
    /// A task that the call spawned is being polled, and not the call.
    pub is_in_task: bool,
    pub is_cancelled: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    New,
    Ordinary,
    Effect(usize),
    Cancelled,
    Unrecorded,
}

pub struct Awaited<F> {
    future: F,
    state: State,
}

pub fn awaited<F: IntoFuture>(future: F) -> Awaited<F::IntoFuture> {
    Awaited {
        future: future.into_future(),
        state: State::New,
    }
}

impl<F> Awaited<F> {
    /// For the future of an item, which its caller awaits.
    pub(in crate::compare) fn unrecorded(self) -> Self {
        Self {
            state: State::Unrecorded,
            ..self
        }
    }
}

impl<F: Future> Future for Awaited<F> {
    type Output = F::Output;

    fn poll(self: Pin<&mut Self>, context: &mut Context) -> Poll<F::Output> {
        // SAFETY: the future is never moved out.
        let Self { future, state } = unsafe { self.get_unchecked_mut() };
        if *state == State::Cancelled {
            return Poll::Pending;
        }
        let is_recorded = is_recording() && *state != State::Unrecorded;
        if is_recorded {
            before_poll(*state, type_name::<F>(), future);
        }
        // SAFETY: it is pinned with its owner.
        let mut polled = unsafe { Pin::new_unchecked(future) }.poll(context);
        if is_recorded {
            let result = match &mut polled {
                Poll::Ready(result) => Some(result as &mut dyn Returned),
                Poll::Pending => None,
            };
            after_poll(state, type_name::<F::Output>(), result);
            if *state == State::Cancelled {
                std::mem::forget(polled);
                return Poll::Pending;
            }
        }
        polled
    }
}

fn before_poll(state: State, type_name: &'static str, future: &dyn Peel) {
    with_recorder(&mut |it| {
        let state = if state == State::New {
            it.recognise(type_name, future)
        } else {
            state
        };
        it.awaits.polled.push((type_name, state));
    });
}

fn after_poll(state: &mut State, result_type: &'static str, mut result: Option<&mut dyn Returned>) {
    with_recorder(&mut |it| {
        *state = it.awaits.polled.pop().map_or(*state, |it| it.1);
        let State::Effect(index) = *state else { return };
        let Some(result) = result.as_deref_mut() else {
            it.awaits.is_inside_effect = true;
            return;
        };
        let Awaitable {
            step,
            message,
            is_on_handle,
        } = &it.awaits.all[index];
        let (call, message, is_on_handle) = (step.clone(), message.clone(), *is_on_handle);
        if it.suspend(&|| format!("`{}.await`", step::show_call(&call))) {
            *state = State::Cancelled;
            return;
        }
        let nature = Nature::Effect;
        it.finish(
            Finished {
                call,
                nature,
                is_awaited: true,
                is_on_handle,
                message: &message,
                result_type,
            },
            result,
        );
    });
}

impl Awaits {
    pub(super) fn add(
        &mut self,
        type_name: &'static str,
        future: Awaitable,
        fallible: Option<&'static str>,
    ) {
        self.unmet.push((type_name, self.all.len(), fallible));
        self.all.push(future);
    }

    /// The output of a future that went where its end cannot be made to fail.
    pub fn out_of_reach(&self) -> Option<&'static str> {
        self.unmet.iter().find_map(|it| it.2)
    }

    fn begin(&mut self, step: Node, is_on_handle: bool) -> State {
        self.all.push(Awaitable {
            step,
            message: Vec::new(),
            is_on_handle,
        });
        State::Effect(self.all.len() - 1)
    }
}

impl Recorder {
    /// The call has returned `Pending`.
    pub fn note_pending(&mut self) {
        if std::mem::take(&mut self.awaits.is_inside_effect) || self.awaits.is_cancelled {
            return self.look();
        }
        let number = self.awaits.suspensions + 1;
        self.suspend(&|| format!("suspension {number}"));
    }

    /// An async method of a trait has begun, inside the await that is being polled.
    pub(super) fn begin_async_method(&mut self, name: &str, flags: u64, call: Node) {
        let is_its_future =
            |type_name: &str| type_name.contains(name) || type_name.contains("dyn ");
        match self.awaits.polled.last().copied() {
            // Its site has recorded it.
            Some((_, State::Effect(index)))
                if step::head(&self.awaits.all[index].step).ends_with(name) =>
            {
                return
            }
            Some((type_name, State::Ordinary)) if is_its_future(type_name) => {
                let state = self.awaits.begin(call.clone(), false);
                self.awaits.polled.pop();
                self.awaits.polled.push((type_name, state));
            }
            _ if flags & METHOD_CAN_FAIL != 0 => {
                self.note_doubt(Uncompared::CannotFail(name.to_owned()))
            }
            _ => {}
        }
        self.push(call);
    }

    fn recognise(&mut self, type_name: &str, future: &dyn Peel) -> State {
        let bare = type_name.strip_prefix("&mut ").unwrap_or(type_name);
        if let Some(place) = self.awaits.unmet.iter().position(|it| it.0 == bare) {
            return State::Effect(self.awaits.unmet.remove(place).1);
        }
        match self.classify(future) {
            // One that the input holds has no call of its own.
            Receiver::Handle {
                name, type_name, ..
            } if !self.eyes.inventory.foreign.is_adopted(type_name)
                || self.eyes.inventory.foreign.of_type(type_name).is_some()
                || super::kinds::is_connected(type_name) =>
            {
                self.used.push(name.clone());
                self.awaits.begin(step::text(name), true)
            }
            _ => State::Ordinary,
        }
    }

    /// Lets others see the shared state, and change it. Returns true if the call is cancelled here.
    fn suspend(&mut self, place: &dyn Fn() -> String) -> bool {
        self.look();
        if self.awaits.is_in_task || self.awaits.suspensions >= MOST_SUSPENSIONS {
            return false;
        }
        self.awaits.suspensions += 1;
        let key = mix(u64::MAX, self.awaits.suspensions);
        self.offer(Fate::IsCancelled, key, None, &|| {
            step::text(format!("the call is cancelled at {}", place()))
        });
        let numbers = self.shared.numbers(self.eyes);
        let stride = numbers.len().div_ceil(MOST_NUMBERS).max(1);
        for (index, (name, _)) in numbers.iter().enumerate().step_by(stride) {
            let label = || step::text(format!("during {}, another task adds 1 to {name}", place()));
            self.offer(Fate::IsOvertaken(index), key, None, &label);
        }
        for fate in self.injected(key).cloned().collect::<Vec<_>>() {
            match fate {
                Fate::IsCancelled => self.awaits.is_cancelled = true,
                Fate::IsOvertaken(index) if index < numbers.len() => {
                    let (mut shared, eyes) = (std::mem::take(&mut self.shared), self.eyes);
                    self.with_builder(|builder| shared.increment(numbers[index].1, eyes, builder));
                    self.shared = shared;
                }
                _ => {}
            }
        }
        self.awaits.is_cancelled
    }
}
