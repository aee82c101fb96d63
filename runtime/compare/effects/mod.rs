//! The ordered trace of what a run does to the world outside it, and what that world does back.
//!
//! An effect is a call on a handle, or of a trait's method through a generic parameter, or the end
//! of a future that such a call returned. Between effects the trace has what others could see
//! change. A read is a call that returns data and changes nothing: it is left out, but its result
//! can be injected.

mod awaits;
mod calls;
mod handles;
mod hooks;
mod injection;
pub(super) mod kinds;
mod recorder;
mod seen;
mod shared;
pub(super) mod step;

use std::cell::{Cell, RefCell};
use std::ptr;
use std::time::Duration;

pub use awaits::{awaited, Awaited};
pub(super) use handles::{Handle, Handles, Sighted};
pub use hooks::*;
pub(super) use injection::{Fate, Injection, Offer};
pub(super) use recorder::{Recorder, Setting};
pub(super) use seen::MaybeFuture;

use super::meter;

/// Whether any thread records. It is no atomic, since those are slow in a debug build, and a stale
/// value only costs another thread a look at its own recorder.
static mut IS_ANY_RECORDING: bool = false;

thread_local!(static RECORDER: Cell<*const RefCell<Recorder>> = const { Cell::new(ptr::null()) });

#[inline(always)]
pub fn is_recording() -> bool {
    // SAFETY: see the static.
    unsafe { IS_ANY_RECORDING }
}

/// `action` must not unwind.
pub(super) fn record(recorder: &RefCell<Recorder>, action: &mut dyn FnMut()) {
    // SAFETY: see the static.
    unsafe { IS_ANY_RECORDING = true };
    RECORDER.set(recorder);
    action();
    RECORDER.set(ptr::null());
    // SAFETY: see the static.
    unsafe { IS_ANY_RECORDING = false };
}

pub(super) fn is_recording_here() -> bool {
    is_recording() && !RECORDER.get().is_null()
}

pub(super) fn note_sleep(time: Duration) {
    with_recorder(&mut |it| it.note_sleep(time));
}

/// Does nothing while the recorder itself runs code of the program, such as a `Debug`.
pub(super) fn with_recorder(action: &mut dyn FnMut(&mut Recorder)) {
    if is_recording() {
        // SAFETY: `record` keeps it alive.
        let recorder = unsafe { RECORDER.get().as_ref() };
        if let Some(Ok(mut recorder)) = recorder.map(RefCell::try_borrow_mut) {
            let _uncounted = meter::Switch::off();
            action(&mut recorder);
        }
    }
}
