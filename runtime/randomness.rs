//! Seeded randomness for the tests, so that they make the same calls in every run.
//!
//! These functions take the place of the C library's in any program that links the runtime. Each
//! makes the real system call, and then overwrites the bytes from a stream of the thread's own.

use std::cell::Cell;
use std::ffi::{c_char, c_int, c_long, c_uint, c_void, CStr};
use std::fs::File;
use std::mem::ManuallyDrop;
use std::os::fd::FromRawFd;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::OnceLock;

use crate::compare::{digest_bytes, mix};
use crate::protocol::SEED_VARIABLE;

const READ: c_long = if cfg!(target_arch = "x86_64") { 0 } else { 63 };
const FUTEX: c_long = if cfg!(target_arch = "x86_64") {
    202
} else {
    98
};
const GETRANDOM: c_long = if cfg!(target_arch = "x86_64") {
    318
} else {
    278
};
/// The device numbers of `/dev/random` and `/dev/urandom`.
const DEVICES: [u64; 2] = [0x108, 0x109];

static SEED: OnceLock<u64> = OnceLock::new();
/// It is kept for a process that runs the same test again.
static SEED_TEXT: OnceLock<&CStr> = OnceLock::new();

thread_local! {
    /// It names the thread's stream.
    static KEY: Cell<Option<u64>> = const { Cell::new(None) };
    static DRAWS: Cell<u64> = const { Cell::new(0) };
    static IS_NAMING: Cell<bool> = const { Cell::new(false) };
}

/// It runs before `main`. The variable is removed, or two programs that a test starts would draw
/// the same keys.
#[used]
#[link_section = ".init_array"]
static TAKE_SEED: extern "C" fn() = {
    extern "C" fn take_seed() {
        let mut name = [0; SEED_VARIABLE.len() + 1];
        name[..SEED_VARIABLE.len()].copy_from_slice(SEED_VARIABLE.as_bytes());
        // SAFETY: the name ends with a zero, and the program has no other thread yet.
        unsafe {
            let value = getenv(name.as_ptr().cast());
            if !value.is_null() {
                let text = SEED_TEXT.get_or_init(|| CStr::from_ptr(value));
                SEED.get_or_init(|| digest_bytes(text.to_bytes()));
                unsetenv(name.as_ptr().cast());
            }
        }
    }
    take_seed
};

pub fn seed_text() -> Option<&'static str> {
    SEED_TEXT.get()?.to_str().ok()
}

/// Gives each run of a comparison the same numbers, which the test has not drawn.
pub fn rewind() {
    DRAWS.set(1 << 63);
}

// All are weak, so that a simulator which defines them itself keeps its own.

#[no_mangle]
#[linkage = "weak"]
unsafe extern "C" fn getrandom(buffer: *mut u8, length: usize, flags: c_uint) -> isize {
    system_call(GETRANDOM, [buffer as _, length as _, flags as _, 0, 0, 0]) as isize
}

#[no_mangle]
#[linkage = "weak"]
unsafe extern "C" fn getentropy(buffer: *mut u8, length: usize) -> c_int {
    const IO_ERROR: c_int = 5;
    if length > 256 {
        *__errno_location() = IO_ERROR;
        return -1;
    }
    system_call(GETRANDOM, [buffer as _, length as _, 0, 0, 0, 0]).min(0) as c_int
}

#[no_mangle]
#[linkage = "weak"]
unsafe extern "C" fn read(file: c_int, buffer: *mut u8, length: usize) -> isize {
    system_call(READ, [file as _, buffer as _, length as _, 0, 0, 0]) as isize
}

/// Both architectures pass variadic integers as they pass named ones.
#[no_mangle]
#[linkage = "weak"]
unsafe extern "C" fn syscall(
    number: c_long,
    a: c_long,
    b: c_long,
    c: c_long,
    d: c_long,
    e: c_long,
    f: c_long,
) -> c_long {
    if number != FUTEX {
        return system_call(number, [a, b, c, d, e, f]);
    }
    let real = |limit| match system_call(FUTEX, [a, b, c, limit as c_long, e, f]) {
        -1 => -c_long::from(*__errno_location()),
        result => result,
    };
    let result = crate::compare::clock::futex(a as _, b as _, c as _, d as _, real);
    if result < 0 {
        *__errno_location() = -result as c_int;
    }
    result.max(-1)
}

unsafe fn system_call(number: c_long, [a, b, c, d, e, f]: [c_long; 6]) -> c_long {
    let result: c_long;
    #[cfg(target_arch = "x86_64")]
    std::arch::asm!("syscall", inlateout("rax") number => result, in("rdi") a, in("rsi") b,
        in("rdx") c, in("r10") d, in("r8") e, in("r9") f, lateout("rcx") _, lateout("r11") _);
    #[cfg(target_arch = "aarch64")]
    std::arch::asm!("svc 0", in("x8") number, inlateout("x0") a => result, in("x1") b,
        in("x2") c, in("x3") d, in("x4") e, in("x5") f);
    if (-4095..0).contains(&result) {
        *__errno_location() = -result as c_int;
        return -1;
    }
    let buffer = match number {
        _ if result == 0 || SEED.get().is_none() => return result,
        GETRANDOM => a,
        READ if is_random_device(a as c_int) => b,
        _ => return result,
    };
    if let Some(key) = key() {
        for chunk in
            std::slice::from_raw_parts_mut(buffer as *mut u8, result as usize).chunks_mut(8)
        {
            let bytes = mix(key, DRAWS.replace(DRAWS.get() + 1)).to_le_bytes();
            chunk.copy_from_slice(&bytes[..chunk.len()]);
        }
    }
    result
}

unsafe fn is_random_device(file: c_int) -> bool {
    let metadata = ManuallyDrop::new(File::from_raw_fd(file)).metadata();
    metadata.is_ok_and(|it| it.file_type().is_char_device() && DEVICES.contains(&it.rdev()))
}

/// The harness names a thread after its test, so the order of the tests does not matter.
fn key() -> Option<u64> {
    let seed = *SEED.get()?;
    // An allocator may draw while the name is looked up.
    if KEY.get().is_none() && !IS_NAMING.replace(true) {
        let name = digest_bytes(std::thread::current().name().unwrap_or("").as_bytes());
        KEY.set(unique(mix(seed, name)));
    }
    KEY.get()
}

/// Threads of one name must not draw the same keys. Once the table is full, a thread is unseeded.
fn unique(mut key: u64) -> Option<u64> {
    static TAKEN: [AtomicU64; 4096] = [const { AtomicU64::new(0) }; 4096];
    for offset in 0..TAKEN.len() {
        let slot = &TAKEN[(key as usize).wrapping_add(offset) % TAKEN.len()];
        match slot.compare_exchange(0, key, Relaxed, Relaxed) {
            Ok(_) => return Some(key),
            // The low bits stay, so that the search goes on from the same place.
            Err(taken) if taken == key => key = key.wrapping_add(1 << 32),
            Err(_) => {}
        }
    }
    None
}

/// A thread that a test spawns takes its stream from that test's, whatever other tests spawn.
#[cfg(all(target_env = "gnu", not(target_feature = "crt-static")))]
mod lineage {
    use super::*;

    type Routine = unsafe extern "C-unwind" fn(*mut c_void) -> *mut c_void;
    type Create = unsafe extern "C" fn(*mut c_void, *const c_void, Routine, *mut c_void) -> c_int;

    thread_local!(static CHILDREN: Cell<u64> = const { Cell::new(0) });

    #[no_mangle]
    #[linkage = "weak"]
    unsafe extern "C" fn pthread_create(
        thread: *mut c_void,
        attributes: *const c_void,
        routine: Routine,
        argument: *mut c_void,
    ) -> c_int {
        const NEXT_LIBRARY: isize = -1;
        let create = dlsym(NEXT_LIBRARY, c"pthread_create".as_ptr());
        // The threads of the main one are the tests, which go by their names.
        let is_main = || std::thread::current().name() == Some("main");
        let Some(parent) = key().filter(|_| !is_main()) else {
            return create(thread, attributes, routine, argument);
        };
        let key = mix(!parent, CHILDREN.replace(CHILDREN.get() + 1));
        let start = Box::into_raw(Box::new((key, routine, argument)));
        let error = create(thread, attributes, begin, start.cast());
        if error != 0 {
            drop(Box::from_raw(start));
        }
        error
    }

    unsafe extern "C-unwind" fn begin(start: *mut c_void) -> *mut c_void {
        let start = start.cast::<(u64, Routine, *mut c_void)>();
        KEY.set(Some((*start).0));
        let (_, routine, argument) = *Box::from_raw(start);
        routine(argument)
    }

    extern "C" {
        fn dlsym(library: isize, name: *const c_char) -> Create;
    }
}

extern "C" {
    fn __errno_location() -> *mut c_int;
    fn getenv(name: *const c_char) -> *const c_char;
    fn unsetenv(name: *const c_char) -> c_int;
}
