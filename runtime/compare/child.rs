//! The forked children that compare, one for each candidate, and what follows when one is killed.

use std::os::fd::AsRawFd;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::Mutex;
use std::time::{Duration, Instant};
use std::{io, panic, thread};

use super::live::rerun;
use super::live::resume::Resume;
use super::outcome::Termination;
use super::retyping::{self, Retyping};
use super::runner::{Past, Runner};
use super::session::Session;
use super::system::Memory;
use super::{clock, pause, system, Body, Erased};
use crate::process::Process;
use crate::protocol::{Call, Event, Implementation, Pick, Task, Uncompared};

/// How many runs of one search may end their process before the search stops.
const MOST_TERMINATIONS: usize = 8;

/// A candidate gets so many searches by reruns from one test process.
const MOST_RERUN_SEARCHES: usize = 3;
/// A test that takes longer to come to its call is not run again.
const MOST_LEAD_TIME: Duration = Duration::from_secs(5);
const LEAST_RERUN_LIMIT: Duration = Duration::from_secs(3);
/// No run has this name. A child leaves it to ask for a search by reruns.
const WANTS_RERUNS: u64 = 1;

/// The picks that a thread has begun, and how many of them are done.
static PROGRESS: Mutex<(Vec<&Pick>, usize)> = Mutex::new((Vec::new(), 0));
/// The candidate of each search by reruns.
static RERUN: Mutex<Vec<Implementation>> = Mutex::new(Vec::new());
static NANOSECONDS_SEARCHED: AtomicU64 = AtomicU64::new(0);

/// Compares if this thread's `number`th call of the item is picked. Where this process is to go on
/// as one live run, it returns the number of the implementation.
pub(super) fn compare_if_picked(call: &Erased, number: u64) -> Option<usize> {
    let process = Process::get().filter(|_| number != 0)?;
    let Task::Compare(picks, idle_seconds, _) = &process.task else {
        return None;
    };
    retyping::intercept(call);
    let is_here = |it: &Call| {
        (it.item, it.number) == (call.item, number)
            && it.thread == thread::current().name().unwrap_or("")
    };
    let compared = panic::catch_unwind(panic::AssertUnwindSafe(|| match rerun::request() {
        Some(request) if is_here(&request.call) => rerun::serve(call, request),
        Some(_) => {}
        None => {
            for pick in picks.iter().filter(|it| is_here(&it.call)) {
                search_once(call, pick, process, picks.len(), *idle_seconds);
            }
        }
    }));
    match compared.err()?.downcast::<Resume>() {
        Ok(resume) => Some(resume.0),
        Err(payload) => panic::resume_unwind(payload),
    }
}

/// Ends the process after the last of its `picks`, or when it is idle for too long.
fn search_once(call: &Erased, pick: &'static Pick, process: &Process, picks: usize, idle: u64) {
    let progress = || PROGRESS.lock().expect("nothing panics under it");
    match &mut progress().0 {
        begun if begun.iter().any(|it| std::ptr::eq(*it, pick)) => return,
        begun => begun.push(pick),
    }
    if !thread::panicking() {
        let candidate = Implementation {
            item: call.item,
            number: pick.candidate,
        };
        let others = retyping::offered(call.item).into_iter();
        let others = others.filter(|_| pick.hints.grows).map(Some);
        for types in [None].into_iter().chain(others) {
            process.record(Event::Began(candidate));
            let start = Instant::now();
            let ended = system::with_shared_number(|current| {
                supervise(call, types, pick, candidate, process, current)
            });
            NANOSECONDS_SEARCHED.fetch_add(start.elapsed().as_nanos() as u64, Relaxed);
            if let Err(error) = ended.and_then(|ended| ended) {
                let why = Uncompared::CannotFork(error.to_string());
                process.record(Event::Skipped(candidate, why));
            }
        }
    }
    let mut now = progress();
    now.1 += 1;
    if now.1 == picks {
        system::exit(0);
    } else if now.1 == 1 {
        drop(thread::Builder::new().spawn(move || loop {
            let before = progress().1;
            thread::sleep(Duration::from_secs(idle));
            if progress().0.len() == before {
                system::exit(0);
            }
        }));
    }
}

/// A child that is killed is forked again. The new one repeats the same runs, and knows the
/// outcome of the fatal one without trying it.
fn supervise(
    call: &Erased,
    types: Option<Retyping>,
    pick: &'static Pick,
    candidate: Implementation,
    process: &Process,
    current: &AtomicU64,
) -> io::Result<()> {
    // This file tells every test process that the candidate has hung, so that none waits as long.
    let name = format!("hung-{}-{}", candidate.item, candidate.number);
    let hang_marker = process.journal_path.with_file_name(name);
    let mut fatal = Vec::new();
    let offered_limit = rerun_limit(candidate, process).filter(|_| types.is_none());
    let mut rerun_limit = None;
    while fatal.len() <= MOST_TERMINATIONS {
        let past = Past {
            fatal: &fatal,
            has_hung: hang_marker.exists(),
            is_last_child: fatal.len() == MOST_TERMINATIONS,
            rerun_limit,
            types: types.map(|it| it.0),
        };
        let mut search_at = |call: &Erased| match search(call, pick, process, current, past) {
            Event::Skipped(_, Uncompared::SideEffects | Uncompared::Stalled)
                if offered_limit != rerun_limit =>
            {
                current.store(WANTS_RERUNS, Relaxed);
            }
            event => process.record(event),
        };
        let termination = pause::fork_alone(&mut || match types {
            None => search_at(call),
            Some((_, retyped)) => {
                retyping::visit_retyped(call, retyped, &mut search_at);
                process.record(Event::Skipped(candidate, Uncompared::NotRepeated));
            }
        })?;
        let run = current.swap(0, Relaxed);
        let Some(termination) = termination else {
            if run != WANTS_RERUNS {
                return Ok(());
            }
            RERUN
                .lock()
                .expect("nothing panics under it")
                .push(candidate);
            rerun_limit = offered_limit;
            continue;
        };
        if run == 0 {
            break;
        }
        if termination == Termination::Timeout && Runner::is_candidates(run) {
            std::fs::write(&hang_marker, "")?;
        }
        fatal.push((run, termination));
    }
    let why = Uncompared::Uncopyable("its state cannot be read".to_owned());
    process.record(Event::Skipped(candidate, why));
    Ok(())
}

/// It runs in the child. One that only starts reruns runs no implementation, and is not confined.
fn search(
    call: &Erased,
    pick: &'static Pick,
    process: &Process,
    current: &AtomicU64,
    past: Past,
) -> Event {
    let memory = if past.rerun_limit.is_some() {
        Memory::read()
    } else {
        clock::stop();
        system::confine(process.journal.as_raw_fd(), current)
    };
    let here = &raw const *call as usize;
    // The frames above an async call return, and are used again.
    let end = match call.body {
        Body::Plain(_) => {
            (&raw const *call.arguments).cast::<u8>() as usize + size_of_val(call.arguments)
        }
        Body::Future(_) => usize::MAX,
    };
    match memory {
        Ok(memory) => Session::run(
            Runner::new(
                call,
                pick,
                memory.without_stack(here, end.max(here)),
                current,
                past,
            ),
            pick,
            process,
        ),
        Err(error) => {
            let candidate = Implementation {
                item: call.item,
                number: pick.candidate,
            };
            Event::Skipped(candidate, Uncompared::CannotConfine(error.to_string()))
        }
    }
}

/// How long another run of the test may take, if there may be one.
fn rerun_limit(candidate: Implementation, process: &Process) -> Option<Duration> {
    let searched = Duration::from_nanos(NANOSECONDS_SEARCHED.load(Relaxed));
    let lead = process.start.elapsed().saturating_sub(searched);
    let earlier = RERUN
        .lock()
        .ok()?
        .iter()
        .filter(|it| **it == candidate)
        .count();
    let may_rerun = process.is_sandboxed && lead <= MOST_LEAD_TIME && earlier < MOST_RERUN_SEARCHES;
    may_rerun.then(|| LEAST_RERUN_LIMIT + 3 * lead)
}
