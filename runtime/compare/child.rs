//! The forked children that compare, one for each candidate, and what follows when one is killed.

use std::os::fd::AsRawFd;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::Mutex;
use std::time::Duration;
use std::{io, thread};

use super::outcome::Termination;
use super::runner::{Past, Runner};
use super::session::Session;
use super::{system, Erased};
use crate::process::Process;
use crate::protocol::{Event, Implementation, Pick, Task, Uncompared};

/// How many runs of one search may end their process before the search stops.
const MOST_TERMINATIONS: usize = 8;

/// The picks that a thread has begun, and how many of them are done.
static PROGRESS: Mutex<(Vec<&Pick>, usize)> = Mutex::new((Vec::new(), 0));

/// Compares if this thread's `number`th call of the item is picked.
pub(super) fn compare_if_picked(call: &Erased, number: u64) {
    let Some(process) = Process::get() else {
        return;
    };
    let Task::Compare(picks, idle_seconds, _) = &process.task else {
        return;
    };
    let is_here = |pick: &&Pick| {
        (pick.call.item, pick.call.number) == (call.item, number)
            && pick.call.thread == thread::current().name().unwrap_or("")
    };
    for pick in picks.iter().filter(is_here) {
        search_once(call, pick, process, picks.len(), *idle_seconds);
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
        process.record(Event::Began(candidate));
        let ended = system::with_shared_number(|current| {
            supervise(call, pick, candidate, process, current)
        });
        if let Err(error) = ended.and_then(|ended| ended) {
            let why = Uncompared::CannotFork(error.to_string());
            process.record(Event::Skipped(candidate, why));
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
    pick: &'static Pick,
    candidate: Implementation,
    process: &Process,
    current: &AtomicU64,
) -> io::Result<()> {
    // This file tells every test process that the candidate has hung, so that none waits as long.
    let name = format!("hung-{}-{}", candidate.item, candidate.number);
    let hang_marker = process.journal_path.with_file_name(name);
    let mut fatal = Vec::new();
    while fatal.len() <= MOST_TERMINATIONS {
        let past = Past {
            fatal: &fatal,
            has_hung: hang_marker.exists(),
            is_last_child: fatal.len() == MOST_TERMINATIONS,
        };
        let mut child = || {
            process.record(
                match system::confine(process.journal.as_raw_fd(), current) {
                    Ok(memory) => Session::run(
                        Runner::new(call, candidate, &memory, current, past),
                        pick,
                        process,
                    ),
                    Err(error) => {
                        Event::Skipped(candidate, Uncompared::CannotConfine(error.to_string()))
                    }
                },
            )
        };
        let Some(termination) = system::fork_and_wait(&mut child)? else {
            return Ok(());
        };
        let run = current.swap(0, Relaxed);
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
