//! Time in a child that compares. Every run starts at the same instant, and the clock moves only
//! when the run waits. It then jumps, so a sleep is free.
//!
//! The linker sends the program's calls of the C library here. Until `stop` they are passed on, but for
//! the time that the test has lost in a `pause`.

use std::ffi::{c_int, c_long};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::OnceLock;
use std::time::Duration;

use super::pause::time_lost;
use super::{effects, live};

/// A run that reads the clock more often waits for it to move, so each further read moves it.
const FREE_READS: u64 = 1000;
const TICK: Duration = Duration::from_millis(1);
const REAL_TIME: c_int = 0;
const MONOTONIC: c_int = 1;

type Timespec = [c_long; 2];

struct Stopped {
    real_time: Duration,
    monotonic: Duration,
    /// The files through which an executor wakes itself. The test's own process listens to them.
    wakers: Vec<c_int>,
}

static STOPPED: OnceLock<Stopped> = OnceLock::new();
static ELAPSED_NANOSECONDS: AtomicU64 = AtomicU64::new(0);
static READS: AtomicU64 = AtomicU64::new(0);
static IS_WOKEN: AtomicBool = AtomicBool::new(false);

pub(super) fn stop() {
    let files = std::fs::read_dir("/proc/self/fd").into_iter().flatten();
    let is_waker = |file: &std::fs::DirEntry| {
        std::fs::read_link(file.path()).is_ok_and(|it| it.as_os_str() == "anon_inode:[eventfd]")
    };
    let wakers = files.flatten().filter(is_waker);
    STOPPED.get_or_init(|| Stopped {
        real_time: tests_time(REAL_TIME),
        monotonic: tests_time(MONOTONIC),
        wakers: wakers
            .filter_map(|it| it.file_name().to_str()?.parse().ok())
            .collect(),
    });
}

/// The real time, without the pauses. A thread may run on for a moment into one, and the time that
/// it reads there must not be taken back.
fn tests_time(clock: c_int) -> Duration {
    static LATEST: [AtomicU64; 8] = [const { AtomicU64::new(0) }; 8];
    loop {
        let (lost, mut time) = (time_lost(), [0; 2]);
        // SAFETY: `time` is writable.
        unsafe { __real_clock_gettime(clock, &mut time) };
        if time_lost() == lost {
            let now = duration(&time).saturating_sub(lost).as_nanos() as u64;
            return Duration::from_nanos(LATEST[clock as usize].fetch_max(now, Relaxed).max(now));
        }
    }
}

/// Sets the clock for a new run, so long after the test's call.
pub(super) fn restart(delay: Duration) {
    ELAPSED_NANOSECONDS.store(delay.as_nanos() as u64, Relaxed);
    READS.store(0, Relaxed);
}

pub(super) fn was_read() -> bool {
    READS.load(Relaxed) > 0
}

/// Makes a call of `futex` through `real`, which takes its time limit, or answers it. A failure is
/// the negative of its error.
pub(crate) unsafe fn futex(
    word: *const u32,
    operation: c_int,
    value: u32,
    limit: *const Timespec,
    real: impl Fn(*const Timespec) -> c_long,
) -> c_long {
    const WAIT: c_int = 0;
    const WAIT_UNTIL: c_int = 9;
    const BY_REAL_TIME: c_int = 256;
    const TRY_AGAIN: c_long = -11;
    const TIMED_OUT: c_long = -110;
    let clock = match operation & 127 {
        WAIT => None,
        WAIT_UNTIL if operation & BY_REAL_TIME != 0 => Some(REAL_TIME),
        WAIT_UNTIL => Some(MONOTONIC),
        _ => return real(limit),
    };
    match (STOPPED.get(), limit.as_ref().map(duration)) {
        (Some(_), _) if *word != value => TRY_AGAIN,
        (Some(stopped), end) => {
            let start = clock.and_then(|it| stopped.now(it)).unwrap_or_default();
            match wait(end.map(|it| it.saturating_sub(start))) {
                true => TIMED_OUT,
                false => real(limit),
            }
        }
        (None, Some(end)) if clock.is_some() => until(end, TIMED_OUT, |end| real(end)),
        (None, _) => real(limit),
    }
}

/// Waits for the test's clock to come to `end`. `wait` takes the real time, and returns `reached`
/// unless something else has ended it.
fn until<R: PartialEq>(end: Duration, reached: R, wait: impl Fn(&Timespec) -> R) -> R {
    loop {
        let lost = time_lost();
        let result = wait(&timespec(end.saturating_add(lost)));
        if result != reached || time_lost() == lost {
            return result;
        }
    }
}

/// Sleeps through `sleep`, and again for what a pause has taken of it.
fn sleep_really(time: &Timespec, sleep: impl Fn(&Timespec) -> c_int) -> c_int {
    let (start, mut rest) = (tests_time(MONOTONIC), *time);
    loop {
        let lost = time_lost();
        let result = sleep(&rest);
        if result != 0 || time_lost() == lost {
            return result;
        }
        rest = timespec(duration(time).saturating_sub(tests_time(MONOTONIC) - start));
    }
}

/// The clock whose pace `clock` has, unless it is one of processor time.
fn base_of(clock: c_int) -> Option<c_int> {
    match clock {
        REAL_TIME | 5 => Some(REAL_TIME),
        MONOTONIC | 4 | 6 | 7 => Some(MONOTONIC),
        _ => None,
    }
}

impl Stopped {
    fn now(&self, clock: c_int) -> Option<Duration> {
        let start = match base_of(clock)? {
            REAL_TIME => self.real_time,
            _ => self.monotonic,
        };
        Some(start + Duration::from_nanos(ELAPSED_NANOSECONDS.load(Relaxed)))
    }
}

/// Returns false if the wait has no end, since no other thread is there to end it.
fn wait(limit: Option<Duration>) -> bool {
    live::note_wait(limit);
    limit.map(advance).is_some()
}

fn advance(time: Duration) {
    let nanoseconds = u64::try_from(time.as_nanos()).unwrap_or(u64::MAX);
    let elapsed = ELAPSED_NANOSECONDS
        .load(Relaxed)
        .saturating_add(nanoseconds);
    ELAPSED_NANOSECONDS.store(elapsed, Relaxed);
}

fn sleep(time: Duration) -> c_int {
    effects::note_sleep(time);
    wait(Some(time));
    0
}

fn duration(&[seconds, nanoseconds]: &Timespec) -> Duration {
    Duration::new(seconds as u64, nanoseconds as u32)
}

fn timespec(time: Duration) -> Timespec {
    let seconds = c_long::try_from(time.as_secs()).unwrap_or(c_long::MAX);
    [seconds, time.subsec_nanos().into()]
}

#[no_mangle]
unsafe extern "C" fn __wrap_clock_gettime(clock: c_int, time: *mut Timespec) -> c_int {
    if base_of(clock).is_none() {
        return __real_clock_gettime(clock, time);
    }
    let now = STOPPED.get().and_then(|it| it.now(clock));
    if now.is_some() && READS.fetch_add(1, Relaxed) >= FREE_READS {
        advance(TICK);
    }
    *time = timespec(now.unwrap_or_else(|| tests_time(clock)));
    0
}

#[no_mangle]
unsafe extern "C" fn __wrap_nanosleep(time: *const Timespec, left: *mut Timespec) -> c_int {
    match STOPPED.get() {
        Some(_) => sleep(duration(&*time)),
        None => sleep_really(&*time, |rest| __real_nanosleep(rest, left)),
    }
}

#[no_mangle]
unsafe extern "C" fn __wrap_clock_nanosleep(
    clock: c_int,
    flags: c_int,
    time: *const Timespec,
    left: *mut Timespec,
) -> c_int {
    let real = |time: &Timespec| __real_clock_nanosleep(clock, flags, time, left);
    match STOPPED.get().and_then(|it| it.now(clock)) {
        Some(_) if flags == 0 => sleep(duration(&*time)),
        Some(now) => sleep(duration(&*time).saturating_sub(now)),
        None if base_of(clock).is_none() => real(&*time),
        None if flags == 0 => sleep_really(&*time, real),
        None => until(duration(&*time), 0, real),
    }
}

#[no_mangle]
unsafe extern "C" fn __wrap_sched_yield() -> c_int {
    if STOPPED.get().is_none() {
        return __real_sched_yield();
    }
    wait(Some(TICK));
    0
}

#[no_mangle]
unsafe extern "C" fn __wrap_epoll_wait(
    file: c_int,
    events: *mut u8,
    room: c_int,
    milliseconds: c_int,
) -> c_int {
    let limit = u64::try_from(milliseconds).ok().map(Duration::from_millis);
    if STOPPED.get().is_some() && (IS_WOKEN.swap(false, Relaxed) || wait(limit)) {
        return 0;
    }
    __real_epoll_wait(file, events, room, milliseconds)
}

#[no_mangle]
unsafe extern "C" fn __wrap_write(file: c_int, bytes: *const u8, length: usize) -> isize {
    if STOPPED.get().is_some_and(|it| it.wakers.contains(&file)) {
        IS_WOKEN.store(true, Relaxed);
        return length as isize;
    }
    __real_write(file, bytes, length)
}

#[link(
    kind = "link-arg",
    name = "-Wl,--wrap=clock_gettime,--wrap=nanosleep,--wrap=clock_nanosleep,--wrap=sched_yield,--wrap=epoll_wait,--wrap=write",
    modifiers = "+verbatim"
)]
extern "C" {
    fn __real_clock_gettime(clock: c_int, time: *mut Timespec) -> c_int;
    fn __real_nanosleep(time: *const Timespec, left: *mut Timespec) -> c_int;
    fn __real_clock_nanosleep(
        clock: c_int,
        flags: c_int,
        time: *const Timespec,
        left: *mut Timespec,
    ) -> c_int;
    fn __real_sched_yield() -> c_int;
    fn __real_epoll_wait(file: c_int, events: *mut u8, room: c_int, milliseconds: c_int) -> c_int;
    fn __real_write(file: c_int, bytes: *const u8, length: usize) -> isize;
}
