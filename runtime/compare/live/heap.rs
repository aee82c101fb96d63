//! The heap of a run in a fork. It takes new memory and frees none, so the memory that the test made
//! changes only where the run really writes to it, and few pages have to be copied.
//!
//! The linker sends the program's calls of the C library here. Until `divert`, all are passed on.

use std::ffi::c_int;
use std::ops::Range;
use std::ptr;

use crate::compare::{meter, system};

const SIZE: usize = 128 << 20;
const ALIGNMENT: usize = 16;

// Only a forked child, which has one thread, writes these.
static mut START: usize = 0;
static mut NEXT: usize = 0;
static mut IS_DIVERTED: bool = false;

pub fn divert() {
    if let Ok(start) = system::map(SIZE, system::Sharing::Private) {
        // SAFETY: the child has one thread.
        unsafe { (START, NEXT, IS_DIVERTED) = (start, start, true) };
    }
}

/// What has been handed out since `divert`.
pub fn used() -> Range<usize> {
    // SAFETY: they change only in a process with one thread.
    unsafe { START..NEXT }
}

/// The size of a block lies before it, as the C library has it. A run that uses up this heap goes
/// back to the library's.
unsafe fn take(size: usize, alignment: usize) -> Option<*mut u8> {
    let block = (NEXT + ALIGNMENT + alignment - 1) & !(alignment - 1);
    if size > SIZE || block + size + 2 * ALIGNMENT > START + SIZE {
        IS_DIVERTED = false;
        return None;
    }
    let room = (size + 2 * ALIGNMENT - 1) & !(ALIGNMENT - 1);
    *(block as *mut usize).sub(1) = room;
    NEXT = block + room - ALIGNMENT;
    Some(block as *mut u8)
}

unsafe fn is_ours(block: *mut u8) -> bool {
    START <= block as usize && (block as usize) <= NEXT && START != 0
}

#[no_mangle]
unsafe extern "C" fn __wrap_malloc(size: usize) -> *mut u8 {
    meter::note_allocation(size);
    if IS_DIVERTED {
        if let Some(block) = take(size, ALIGNMENT) {
            return block;
        }
    }
    __real_malloc(size)
}

#[no_mangle]
unsafe extern "C" fn __wrap_calloc(count: usize, size: usize) -> *mut u8 {
    meter::note_allocation(count.saturating_mul(size));
    if IS_DIVERTED {
        if let Some(block) = take(count.saturating_mul(size), ALIGNMENT) {
            return block;
        }
    }
    __real_calloc(count, size)
}

#[no_mangle]
unsafe extern "C" fn __wrap_posix_memalign(
    to: *mut *mut u8,
    alignment: usize,
    size: usize,
) -> c_int {
    meter::note_allocation(size);
    if IS_DIVERTED {
        if let Some(block) = take(size, alignment.max(ALIGNMENT)) {
            *to = block;
            return 0;
        }
    }
    __real_posix_memalign(to, alignment, size)
}

#[no_mangle]
unsafe extern "C" fn __wrap_realloc(old: *mut u8, size: usize) -> *mut u8 {
    let room = if is_ours(old) {
        *(old as *const usize).sub(1) - ALIGNMENT
    } else if IS_DIVERTED {
        malloc_usable_size(old)
    } else {
        meter::note_allocation(size);
        return __real_realloc(old, size);
    };
    let new = __wrap_malloc(size);
    if !new.is_null() && !old.is_null() {
        ptr::copy_nonoverlapping(old, new, room.min(size));
    }
    new
}

#[no_mangle]
unsafe extern "C" fn __wrap_free(block: *mut u8) {
    if !IS_DIVERTED && (START == 0 || !is_ours(block)) {
        __real_free(block);
    }
}

#[link(
    kind = "link-arg",
    name = "-Wl,--wrap=malloc,--wrap=calloc,--wrap=posix_memalign,--wrap=realloc,--wrap=free",
    modifiers = "+verbatim"
)]
extern "C" {
    fn __real_malloc(size: usize) -> *mut u8;
    fn __real_calloc(count: usize, size: usize) -> *mut u8;
    fn __real_posix_memalign(to: *mut *mut u8, alignment: usize, size: usize) -> c_int;
    fn __real_realloc(old: *mut u8, size: usize) -> *mut u8;
    fn __real_free(block: *mut u8);
    fn malloc_usable_size(block: *mut u8) -> usize;
}
