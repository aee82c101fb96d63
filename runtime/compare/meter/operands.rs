//! The integers that a run compares with each other.

use std::alloc::{alloc_zeroed, dealloc, Layout};
use std::ptr;

use super::METER;

/// A run's first so many comparisons in the code are noted.
const MOST_PLACES: usize = 400;
const SLOTS: usize = 1021;
/// Where a process has its heap and its stacks. They lie elsewhere in the next one.
const ADDRESSES: [u64; 2] = [1 << 46, 1 << 48];

/// It is null unless a search has asked for operands.
static mut LOG: *mut Log = ptr::null_mut();

/// One comparison in the code, as called from one depth of the stack.
#[derive(Clone, Copy)]
pub struct Comparison {
    /// It tells comparisons apart within one test process, and means nothing else.
    pub place: usize,
    pub bits: u32,
    /// The operands of its first, its second and its last turn.
    pub turns: [[u64; 2]; 3],
    count: usize,
}

struct Log {
    /// A hash table of places. Each slot is 0, or one more than an index of `all`.
    slots: [u16; SLOTS],
    all: [Comparison; MOST_PLACES],
    length: usize,
}

/// Runs in `action`, and in its forks, note their operands.
pub fn noting<R>(action: impl FnOnce() -> R) -> R {
    // SAFETY: zeroes are an empty log, and a search has one thread.
    unsafe {
        // A forked run unwinds past this and goes on writing to the log, so no guard frees it.
        LOG = alloc_zeroed(Layout::new::<Log>()).cast();
        let result = action();
        dealloc(
            ptr::replace(&raw mut LOG, ptr::null_mut()).cast(),
            Layout::new::<Log>(),
        );
        result
    }
}

/// What was noted since the last call, in the order of the first turns.
pub fn take() -> Vec<Comparison> {
    // SAFETY: `noting` keeps it alive.
    let Some(log) = (unsafe { LOG.as_mut() }) else {
        return Vec::new();
    };
    log.slots.fill(0);
    log.all[..std::mem::take(&mut log.length)].to_vec()
}

unsafe fn note(bits: u32, one: u64, other: u64) {
    METER.place += 1;
    let is_address = |it| ADDRESSES[0] <= it && it < ADDRESSES[1];
    if is_address(one) || is_address(other) {
        return;
    }
    let (log, place) = (&mut *LOG, METER.place);
    let mut slot = place % SLOTS;
    while log.slots[slot] != 0 {
        let known = &mut log.all[log.slots[slot] as usize - 1];
        if known.place == place {
            known.count += 1;
            known.turns[2] = [one, other];
            if known.count == 2 {
                known.turns[1] = [one, other];
            }
            return;
        }
        slot = (slot + 1) % SLOTS;
    }
    if log.length < MOST_PLACES {
        log.all[log.length] = Comparison {
            place,
            bits,
            turns: [[one, other]; 3],
            count: 1,
        };
        log.length += 1;
        log.slots[slot] = log.length as u16;
    }
}

macro_rules! callbacks {
    ($($type:ty: $($name:ident)*;)*) => {$($(
        #[no_mangle]
        unsafe extern "C" fn $name(one: $type, other: $type) {
            if LOG as usize != 0 {
                note(<$type>::BITS, one.into(), other.into());
            }
        }
    )*)*};
}

callbacks! {
    u8: __sanitizer_cov_trace_cmp1 __sanitizer_cov_trace_const_cmp1;
    u16: __sanitizer_cov_trace_cmp2 __sanitizer_cov_trace_const_cmp2;
    u32: __sanitizer_cov_trace_cmp4 __sanitizer_cov_trace_const_cmp4;
    u64: __sanitizer_cov_trace_cmp8 __sanitizer_cov_trace_const_cmp8;
}

/// The cases of a `match` are literals of the source, which a search tries anyway.
#[no_mangle]
extern "C" fn __sanitizer_cov_trace_switch(_: u64, _: *const u64) {}
