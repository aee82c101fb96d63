//! Stops a test's other threads, and its clock, while one of its calls is searched.
//!
//! Otherwise those that spin take the processor from the search, and the others find that a peer has
//! timed out. The test then takes another course than in the survey, and misses the picked calls.

use std::io;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use super::outcome::Termination;
use super::system::{self, Sharing};

/// Those of the harness, of the test itself, and the one that ends an idle process.
const USUAL_THREADS: usize = 3;

/// It is written by the process that stops this one.
struct Shared {
    nanoseconds_lost: AtomicU64,
    termination: Mutex<Option<Termination>>,
}

static SHARED: OnceLock<&Shared> = OnceLock::new();
/// With two pauses at once, the first to end would end both.
static TURN: Mutex<()> = Mutex::new(());

/// How far the test's clock is behind the real one.
pub(super) fn time_lost() -> Duration {
    let lost = |it: &&Shared| it.nanoseconds_lost.load(SeqCst);
    Duration::from_nanos(SHARED.get().map_or(0, lost))
}

/// Like `system::fork_and_wait`, but no thread of this process runs meanwhile. A stopped process
/// cannot wait, so a third one stands between the two, and wakes it however the child ends.
pub(super) fn fork_alone(child: &mut dyn FnMut()) -> io::Result<Option<Termination>> {
    if std::fs::read_dir("/proc/self/task")?.count() <= USUAL_THREADS {
        return system::fork_and_wait(child);
    }
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let shared = match SHARED.get() {
        Some(shared) => *shared,
        None => share().map(|new| *SHARED.get_or_init(|| new))?,
    };
    let termination = || shared.termination.lock().expect("nothing panics under it");
    let test = std::process::id();
    let failure = system::fork_and_wait(&mut || {
        system::suspend(test);
        let start = Instant::now();
        let ended = system::fork_and_wait(child);
        let lost = start.elapsed().as_nanos() as u64;
        shared.nanoseconds_lost.fetch_add(lost, SeqCst);
        *termination() = *ended.as_ref().unwrap_or(&None);
        system::wake(test);
        if ended.is_err() {
            system::exit(1);
        }
    })?;
    match failure {
        None => Ok(*termination()),
        Some(_) => Err(io::Error::other("no process could be started for a search")),
    }
}

fn share() -> io::Result<&'static Shared> {
    let place = system::map(size_of::<Shared>(), Sharing::WithForks)? as *mut Shared;
    // SAFETY: the page is new, and is never unmapped.
    unsafe {
        place.write(Shared {
            nanoseconds_lost: AtomicU64::new(0),
            termination: Mutex::new(None),
        });
        Ok(&*place)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;
    use std::{fs, thread};

    use super::*;

    #[test]
    fn other_threads_and_the_clock_stand_still_until_the_child_has_ended_in_any_way() {
        const NAP: Duration = Duration::from_millis(20);
        let status = format!("/proc/{}/status", std::process::id());
        let is_stopped = || fs::read_to_string(&status).is_ok_and(|it| it.contains("T (stopped)"));
        let barrier = Barrier::new(USUAL_THREADS + 1);
        let ended = thread::scope(|scope| {
            (0..USUAL_THREADS).for_each(|_| _ = scope.spawn(|| barrier.wait()));
            let ended = fork_alone(&mut || {
                system::limit_time(Duration::from_secs(10));
                while !is_stopped() {}
                thread::sleep(NAP);
                system::terminate(Termination::Overruns)
            });
            barrier.wait();
            ended
        });
        assert!(ended.unwrap() == Some(Termination::Overruns));
        assert!(time_lost() >= NAP);
    }
}
