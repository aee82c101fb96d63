//! The futures of compared items, and the tasks that they spawn.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::future::Future;
use std::pin::Pin;
use std::task::{Context, Poll};

use super::effects::{self, awaited, Awaited};
use super::execution::Way;
use super::live::resume;
use super::{leak, need_fork, Kind, Leaked};
use crate::trace::Frame;

thread_local!(static ADOPTED: RefCell<VecDeque<&'static mut dyn Driven>> = const { RefCell::new(VecDeque::new()) });

/// A future without its types. It must not move once it has been polled.
pub(super) trait Driven {
    fn poll(&mut self, context: &mut Context) -> Poll<Leaked>;
    fn cancel(&mut self);
}

impl<F: Future> Driven for Option<F> {
    fn poll(&mut self, context: &mut Context) -> Poll<Leaked> {
        match self {
            // SAFETY: see the trait.
            Some(future) => unsafe { Pin::new_unchecked(future) }
                .poll(context)
                .map(leak),
            None => Poll::Pending,
        }
    }

    fn cancel(&mut self) {
        *self = None;
    }
}

/// It is never dropped.
pub(super) fn erase<F: Future>(future: F) -> &'static mut dyn Driven {
    let leaked: &mut dyn Driven = Box::leak(Box::new(Some(awaited(future))));
    // SAFETY: only the lifetime changes, and a run ends before what its future borrows.
    unsafe { std::mem::transmute(leaked) }
}

/// The future of one call of an item.
pub struct Switched<F> {
    future: Option<Awaited<F>>,
    /// It is absent where this call is the one that a forked child runs.
    frame: Option<Frame>,
    is_compared: bool,
}

impl<F: Future> Switched<F> {
    pub(super) fn ordinary(future: F, frame: Frame) -> Self {
        Self {
            future: Some(awaited(future).unrecorded()),
            frame: Some(frame),
            is_compared: false,
        }
    }

    /// The test's own executor polls it, and never sees it end.
    pub(super) fn compared(start: impl FnOnce() -> F) -> Self {
        Self {
            future: Some(awaited(resume::start(start))),
            frame: None,
            is_compared: true,
        }
    }
}

impl<F: Future> Future for Switched<F> {
    type Output = F::Output;

    fn poll(self: Pin<&mut Self>, context: &mut Context) -> Poll<F::Output> {
        // SAFETY: the future is never moved out.
        let this = unsafe { self.get_unchecked_mut() };
        let Some(future) = this.future.as_mut().filter(|_| !this.is_compared) else {
            resume::poll(&mut this.future, context);
            return Poll::Pending;
        };
        // SAFETY: it is pinned with its owner.
        let polled = unsafe { Pin::new_unchecked(future) }.poll(context);
        if let Poll::Ready(result) = &polled {
            if let Some(mut frame) = this.frame.take() {
                frame.result = result.kind();
            }
        }
        polled
    }
}

impl<F> Drop for Switched<F> {
    fn drop(&mut self) {
        if self.is_compared {
            resume::dropped(&mut || self.future = None);
        }
    }
}

/// A crate without `std` may not have `Box` in scope.
pub fn pinned<F>(future: F) -> Pin<Box<F>> {
    Box::pin(future)
}

/// A future on its way to an executor. What it does belongs to the run that spawned it.
pub struct Task<F> {
    future: Option<F>,
    is_compared: bool,
}

pub fn task<F: Future>(future: F) -> Task<F> {
    let mut way = None;
    effects::with_recorder(&mut |it| way = Some(it.way()));
    match way {
        None => Task {
            future: Some(future),
            is_compared: false,
        },
        Some(Way::Copy) => {
            // It may hold poisoned pointers.
            std::mem::forget(future);
            need_fork()
        }
        Some(_) if resume::add_task() => Task {
            future: Some(future),
            is_compared: true,
        },
        Some(_) => {
            ADOPTED.with_borrow_mut(|it| it.push_back(erase(future)));
            Task {
                future: None,
                is_compared: false,
            }
        }
    }
}

/// The next task that a call spawned which is not async itself.
pub(super) fn next_task() -> Option<&'static mut dyn Driven> {
    ADOPTED.with_borrow_mut(VecDeque::pop_front)
}

impl<F: Future> Future for Task<F> {
    type Output = F::Output;

    fn poll(self: Pin<&mut Self>, context: &mut Context) -> Poll<F::Output> {
        // SAFETY: the future is never moved out.
        let Self {
            future: Some(future),
            is_compared,
        } = (unsafe { self.get_unchecked_mut() })
        else {
            return Poll::Pending;
        };
        // SAFETY: it is pinned with its owner.
        let mut future = unsafe { Pin::new_unchecked(future) };
        if !*is_compared {
            return future.poll(context);
        }
        let mut polled = Poll::Pending;
        resume::poll_task(&mut || {
            polled = future.as_mut().poll(context);
            polled.is_ready()
        });
        polled
    }
}
