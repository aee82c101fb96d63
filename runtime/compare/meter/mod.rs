//! Counting what a run costs, with no clock.
//!
//! The compiler puts a call into each basic block of the workspace, and before each comparison of
//! integers. They are made only while `__sancov_should_track` is set, which it is only in a forked
//! child, and that has one thread.

pub(super) mod operands;

use std::ffi::c_void;
use std::ptr;

use super::outcome::Termination;
use super::system;
use crate::protocol::Cost;

/// A run is stopped when it asks for so many bytes at once.
pub(super) const MOST_RESERVED: u64 = 256 << 20;
/// A debug build moves smaller values all the time, and an optimised one does not.
const LEAST_MOVE: usize = 256;

#[no_mangle]
#[allow(non_upper_case_globals)]
static mut __sancov_should_track: u64 = 0;
/// All of it is zero between runs, since a search looks for statics that a run has changed.
static mut METER: Meter = AT_REST;

struct Meter {
    is_ready: bool,
    cost: Cost,
    most_steps: u64,
    /// Where the stack stood when counting began.
    base: usize,
    /// The block that is running, how deep it is in the stack, and how many comparisons it has made.
    place: usize,
}

const AT_REST: Meter = Meter {
    is_ready: false,
    cost: Cost {
        steps: 0,
        moved: 0,
        allocated: 0,
        stack: 0,
    },
    most_steps: 0,
    base: 0,
    place: 0,
};

/// Counts, or does not, until it is dropped.
pub(crate) struct Switch(u64);

/// Begins a run, whose process ends if it takes more than `most_steps`.
pub(super) fn begin(most_steps: u64) {
    // SAFETY: see the module.
    unsafe {
        METER = Meter {
            is_ready: true,
            most_steps,
            ..AT_REST
        };
    }
}

pub(super) fn end() -> Cost {
    // SAFETY: see the module.
    unsafe { ptr::replace(&raw mut METER, AT_REST).cost }
}

/// Runs code of the implementation. Outside a run that has begun, nothing is counted.
pub(super) fn counting<R>(action: impl FnOnce() -> R) -> R {
    let _switch = Switch::on();
    action()
}

impl Switch {
    fn on() -> Self {
        let here = 0u8;
        // SAFETY: see the module.
        unsafe {
            let before = Self(__sancov_should_track);
            if METER.is_ready && before.0 == 0 {
                METER.base = &raw const here as usize;
                __sancov_should_track = 1;
            }
            before
        }
    }

    pub fn off() -> Self {
        // SAFETY: see the module.
        unsafe { Self(ptr::replace(&raw mut __sancov_should_track, 0)) }
    }
}

impl Drop for Switch {
    fn drop(&mut self) {
        // SAFETY: see the module.
        unsafe { __sancov_should_track = self.0 };
    }
}

#[inline(always)]
pub(super) fn note_allocation(size: usize) {
    // SAFETY: see the module.
    unsafe {
        if __sancov_should_track != 0 {
            if size as u64 >= MOST_RESERVED {
                system::terminate(Termination::Reserves);
            }
            METER.cost.allocated += size as u64;
        }
    }
}

#[no_mangle]
extern "C" fn __sanitizer_cov_trace_pc_guard_init(_: *mut u32, _: *mut u32) {}

#[no_mangle]
unsafe extern "C" fn __sanitizer_cov_trace_pc_guard(block: *mut u32) {
    let here = &raw const block as usize;
    if here < METER.base {
        let depth = METER.base - here;
        METER.place = (block as usize) << 8 ^ depth << 44;
        if depth as u64 > METER.cost.stack {
            METER.cost.stack = depth as u64;
        }
    }
    METER.cost.steps += 1;
    if METER.cost.steps > METER.most_steps {
        system::terminate(Termination::Overruns);
    }
}

#[no_mangle]
unsafe extern "C" fn __wrap_memmove(to: *mut c_void, from: *const c_void, size: usize) -> usize {
    if __sancov_should_track != 0 && size >= LEAST_MOVE {
        METER.cost.moved += size as u64;
    }
    __real_memmove(to, from, size)
}

#[link(
    kind = "link-arg",
    name = "-Wl,--wrap=memmove",
    modifiers = "+verbatim"
)]
extern "C" {
    fn __real_memmove(to: *mut c_void, from: *const c_void, size: usize) -> usize;
}
