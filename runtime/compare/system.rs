//! The system calls that fork and confine a child, for 64-bit Linux.

use std::ffi::{c_int, c_long};
use std::io;
use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::time::Duration;

use super::live::resume::Resume;
use super::outcome::Termination;

/// How much more memory a child may map.
const MEMORY_ALLOWANCE: usize = 672 << 20;
const SIGCONT: c_int = 18;
const SIGSTOP: c_int = 19;
const SIGPROF: c_int = 27;
const SIGSYS: c_int = 31;

/// The child's address space.
pub(super) struct Memory {
    /// Code and constants.
    pub unwritable: Vec<Range<usize>>,
    /// The heap and the statics as the test left them, and its stack above the call.
    pub lasting: Vec<Range<usize>>,
}

pub(super) enum Sharing {
    Private,
    WithForks,
}

impl Memory {
    pub const UNKNOWN: Self = Self {
        unwritable: Vec::new(),
        lasting: Vec::new(),
    };

    pub fn read() -> io::Result<Self> {
        Ok(Self::of(&mappings()?))
    }

    fn of(mappings: &[(Range<usize>, String)]) -> Self {
        let with = |is_wanted: fn(&str) -> bool| {
            mappings
                .iter()
                .filter(|it| is_wanted(&it.1))
                .map(|it| it.0.clone())
                .collect()
        };
        Self {
            unwritable: with(|mode| !mode.contains('w') && mode != "---p"),
            lasting: with(|mode| mode == "rw-p"),
        }
    }

    /// Leaves out the stack that holds `address`, up to `end`: runs write all over it.
    pub fn without_stack(mut self, address: usize, end: usize) -> Self {
        if let Some(stack) = self.lasting.iter_mut().find(|it| it.contains(&address)) {
            stack.start = end.min(stack.end);
        }
        self
    }

    /// Whether `address` is in the heap, a stack or a static.
    pub fn is_writable(&self, address: usize) -> bool {
        // SAFETY: it writes one byte for the one page.
        let is_mapped =
            || unsafe { mincore(address & !(getpagesize() as usize - 1), 1, &mut 0) == 0 };
        (1 << 16..1 << 48).contains(&address)
            && !self.unwritable.iter().any(|range| range.contains(&address))
            && is_mapped()
    }
}

/// Runs `child` in a copy of this process, and waits for it. `None` if it returned.
pub(super) fn fork_and_wait(child: &mut dyn FnMut()) -> io::Result<Option<Termination>> {
    // SAFETY: a lock that another thread held ends the child, which may not wait for it.
    let process = check(unsafe { fork() })?;
    if process == 0 {
        let ended = std::panic::catch_unwind(std::panic::AssertUnwindSafe(child));
        match ended {
            Ok(()) => finish(),
            // This child goes back to the test's call.
            Err(payload) if payload.is::<Resume>() => std::panic::resume_unwind(payload),
            Err(_) => exit(1),
        }
    }
    let mut status = 0;
    // SAFETY: `status` is writable.
    while let Err(error) = check(unsafe { waitpid(process, &mut status, 0) }) {
        if error.kind() != io::ErrorKind::Interrupted {
            return Err(error);
        }
    }
    Ok(match (status & 0x7f, status >> 8) {
        (0, FINISHED) => None,
        (0, RESERVED) => Some(Termination::Reserves),
        (0, OVERRAN) => Some(Termination::Overruns),
        (SIGPROF, _) => Some(Termination::Timeout),
        (0 | SIGSYS, _) => Some(Termination::SideEffect),
        _ => Some(Termination::Crash),
    })
}

pub(super) fn suspend(process: u32) {
    // SAFETY: it has no preconditions.
    unsafe { kill(process as c_int, SIGSTOP) };
}

pub(super) fn wake(process: u32) {
    // SAFETY: it has no preconditions.
    unsafe { kill(process as c_int, SIGCONT) };
}

// The code under test is unlikely to choose these exit codes.
const FINISHED: c_int = 113;
const RESERVED: c_int = 114;
const OVERRAN: c_int = 115;

pub(super) fn terminate(how: Termination) -> ! {
    exit(match how {
        Termination::Reserves => RESERVED,
        Termination::Overruns => OVERRAN,
        _ => 1,
    })
}

pub(super) fn finish() -> ! {
    exit(FINISHED)
}

/// Runs no destructors.
pub(super) fn exit(code: c_int) -> ! {
    // SAFETY: it has no preconditions.
    unsafe { _exit(code) }
}

/// A number that this process shares with the children that it forks while `action` runs.
pub(super) fn with_shared_number<R>(action: impl FnOnce(&AtomicU64) -> R) -> io::Result<R> {
    let page = map(8, Sharing::WithForks)?;
    // SAFETY: the page is new, zeroed, and unmapped only after `action`.
    unsafe {
        let result = action(&*(page as *const AtomicU64));
        munmap(page, 8);
        Ok(result)
    }
}

/// The address of so many new bytes, which are zero.
pub(super) fn map(size: usize, sharing: Sharing) -> io::Result<usize> {
    const READ_WRITE: c_int = 3;
    const ANONYMOUS_UNRESERVED: c_int = 0x4020;
    let sharing = match sharing {
        Sharing::WithForks => 1,
        Sharing::Private => 2,
    };
    // SAFETY: it takes only memory that is unused.
    match unsafe { mmap(0, size, READ_WRITE, ANONYMOUS_UNRESERVED | sharing, -1, 0) } {
        usize::MAX => Err(io::Error::last_os_error()),
        address => Ok(address),
    }
}

/// From here on the process is killed when it does anything that could be felt outside it, except
/// through `journal` and `shared`.
pub(super) fn confine(journal: c_int, shared: &AtomicU64) -> io::Result<Memory> {
    const SET_DUMPABLE: c_int = 4;
    const SET_SECCOMP: c_int = 22;
    const SET_NO_NEW_PRIVS: c_int = 38;
    const LIMIT_ADDRESS_SPACE: c_int = 9;
    let mappings = mappings()?;
    let size = MEMORY_ALLOWANCE + mappings.iter().map(|it| it.0.len()).sum::<usize>();
    for (range, mode) in &mappings {
        if mode.contains('w') && mode.ends_with('s') && !range.contains(&(shared.as_ptr() as usize))
        {
            // SAFETY: a write to it now crashes the child, as it should.
            check(unsafe { mprotect(range.start, range.len(), 1) })?;
        }
    }
    let filter = filter(journal);
    let program = [filter.len(), filter.as_ptr() as usize];
    // SAFETY: the pointers are to values of the layouts that the kernel expects.
    unsafe {
        // It fails only under a lower limit.
        setrlimit(LIMIT_ADDRESS_SPACE, &[size, size]);
        // Glibc opens a file under `/proc` when it first shrinks a heap, so no heap may shrink.
        #[cfg(target_env = "gnu")]
        {
            const TRIM_THRESHOLD: c_int = -1;
            const MMAP_THRESHOLD: c_int = -3;
            mallopt(TRIM_THRESHOLD, c_int::MAX);
            mallopt(MMAP_THRESHOLD, 4 << 20);
        }
        // What the child prints is dropped: `std` takes a closed stream for a sink.
        close(1);
        close(2);
        signal(SIGPROF, 0);
        signal(SIGSYS, 0);
        check(prctl(SET_DUMPABLE, 0usize, 0usize, 0usize, 0usize))?;
        check(prctl(SET_NO_NEW_PRIVS, 1usize, 0usize, 0usize, 0usize))?;
        check(prctl(SET_SECCOMP, 2usize, &program, 0usize, 0usize))?;
    }
    Ok(Memory::of(&mappings))
}

/// Kills the process after this much more processor time, however busy the machine is.
pub(super) fn limit_time(limit: Duration) {
    const PROFILING_TIMER: c_int = 2;
    let timer = [
        0,
        0,
        limit.as_secs() as c_long,
        limit.subsec_micros() as c_long,
    ];
    // SAFETY: an `itimerval` is four longs.
    unsafe { setitimer(PROFILING_TIMER, &timer, 0) };
}

pub(super) fn processor_time() -> Duration {
    const THREAD_CLOCK: c_int = 3;
    let mut time = [0; 2];
    // SAFETY: a `timespec` is two longs.
    unsafe { clock_gettime(THREAD_CLOCK, &mut time) };
    Duration::new(time[0] as u64, time[1] as u32)
}

/// The program's mutable statics, those of its dependencies included. They are found through its
/// ELF header, since the symbols that bound them are missing from a proc-macro's library.
pub(super) fn statics() -> Vec<u8> {
    const LOADED: u32 = 1;
    const WRITABLE: u32 = 2;
    /// Its kind, its flags, and then its offset, address, physical address and sizes.
    #[repr(C)]
    struct Segment(u32, u32, [usize; 6]);
    // SAFETY: the header has the offset and the number of the segments at these places, and the
    // loader has mapped each one that is read.
    unsafe {
        let header = &raw const __ehdr_start;
        let (offset, count) = (
            *header.add(32).cast::<usize>(),
            *header.add(56).cast::<u16>(),
        );
        let all = std::slice::from_raw_parts(header.add(offset).cast::<Segment>(), count.into());
        let loaded = || all.iter().filter(|it| it.0 == LOADED);
        let base = header as usize - loaded().next().map_or(0, |first| first.2[1]);
        let bytes =
            |it: &Segment| std::slice::from_raw_parts((base + it.2[1]) as *const u8, it.2[4]);
        let writable: Vec<_> = loaded()
            .filter(|it| it.1 & WRITABLE != 0)
            .map(bytes)
            .collect();
        writable.concat()
    }
}

/// Each has its mode, such as `rw-p`.
fn mappings() -> io::Result<Vec<(Range<usize>, String)>> {
    let mapping = |line: &str| {
        let mut words = line.split(' ');
        let (start, end) = words.next()?.split_once('-')?;
        let address = |text| usize::from_str_radix(text, 16).ok();
        Some((address(start)?..address(end)?, words.next()?.to_owned()))
    };
    Ok(std::fs::read_to_string("/proc/self/maps")?
        .lines()
        .filter_map(mapping)
        .collect())
}

/// One instruction of a seccomp filter: its operation, two jumps and an operand.
#[repr(C)]
struct Instruction(u16, u8, u8, u32);

fn filter(journal: c_int) -> Vec<Instruction> {
    let load = |offset| Instruction(0x20, 0, 0, offset);
    let unless = |value, skip| Instruction(0x15, 0, skip, value);
    let allow = || Instruction(0x06, 0, 0, 0x7fff_0000);
    let trap = || Instruction(0x06, 0, 0, 0x0003_0000);
    let mut program = vec![load(0)];
    for call in HARMLESS {
        program.extend([unless(call, 1), allow()]);
    }
    // A call, the offset of one of its arguments, and the values that are allowed there.
    const WAKE: u32 = 129;
    const NO_FILE: u32 = u32::MAX;
    // With these flags the C libraries fork, and start no thread.
    const FORKS: [u32; 2] = [0x0120_0011, 0x11];
    let streams = [1, 2, journal as u32];
    let narrow = [
        (WRITE, 16, &streams[..]),
        (FUTEX, 24, &[WAKE]),
        (MMAP, 48, &[NO_FILE]),
        (CLONE, 16, &FORKS),
    ];
    for (call, argument, values) in narrow {
        program.extend([unless(call, 2 * values.len() as u8 + 2), load(argument)]);
        for &value in values {
            program.extend([unless(value, 1), allow()]);
        }
        program.push(trap());
    }
    program.push(trap());
    program
}

/// The number of a system call on this architecture.
const fn call(x86_64: u32, aarch64: u32) -> u32 {
    if cfg!(target_arch = "x86_64") {
        x86_64
    } else {
        aarch64
    }
}

const WRITE: u32 = call(1, 64);
const FUTEX: u32 = call(202, 98);
const MMAP: u32 = call(9, 222);
const CLONE: u32 = call(56, 220);
const HARMLESS: [u32; 20] = [
    call(10, 226),  // mprotect
    call(11, 215),  // munmap
    call(12, 214),  // brk
    call(25, 216),  // mremap
    call(28, 233),  // madvise
    call(27, 232),  // mincore
    call(13, 134),  // rt_sigaction
    call(14, 135),  // rt_sigprocmask
    call(15, 139),  // rt_sigreturn
    call(38, 103),  // setitimer
    call(228, 113), // clock_gettime
    call(318, 278), // getrandom
    call(39, 172),  // getpid
    call(186, 178), // gettid
    call(234, 131), // tgkill, for `abort`
    call(231, 94),  // exit_group
    call(57, 260),  // fork, where there is one
    call(61, 260),  // wait4
    call(273, 99),  // set_robust_list
    call(218, 96),  // set_tid_address
];

fn check(result: c_int) -> io::Result<c_int> {
    match result {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(result),
    }
}

extern "C" {
    static __ehdr_start: u8;
    fn _exit(code: c_int) -> !;
    fn clock_gettime(clock: c_int, time: *mut [c_long; 2]) -> c_int;
    fn close(file: c_int) -> c_int;
    fn fork() -> c_int;
    fn getpagesize() -> c_int;
    fn kill(process: c_int, signal: c_int) -> c_int;
    #[cfg(target_env = "gnu")]
    fn mallopt(option: c_int, value: c_int) -> c_int;
    fn mincore(start: usize, length: usize, resident: *mut u8) -> c_int;
    fn mmap(start: usize, length: usize, mode: c_int, flags: c_int, file: c_int, at: i64) -> usize;
    fn mprotect(start: usize, length: usize, mode: c_int) -> c_int;
    fn munmap(start: usize, length: usize) -> c_int;
    fn prctl(option: c_int, ...) -> c_int;
    fn setitimer(which: c_int, new: *const [c_long; 4], old: usize) -> c_int;
    fn setrlimit(resource: c_int, limits: *const [usize; 2]) -> c_int;
    fn signal(signal: c_int, handler: usize) -> usize;
    fn waitpid(process: c_int, status: *mut c_int, options: c_int) -> c_int;
}
