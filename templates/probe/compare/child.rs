//! The forked child that compares, and what the test's process does when it dies.

use std::os::fd::AsRawFd;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use std::sync::Once;
use std::thread;

use super::outcome::Death;
use super::rehearsal::{self, Past, Rehearsal};
use super::session::Session;
use super::{system, Call};
use crate::plan::{Pick, Plan};

/// How often the reference may die on perturbed inputs before the call is given up.
const SPARE_LIVES: usize = 4;

/// How many threads are waiting for a child.
static BUSY: AtomicU64 = AtomicU64::new(0);

pub(super) fn compare(call: &Call, pick: &Pick) {
    let plan = Plan::get().expect("the pick is from it");
    static WATCH: Once = Once::new();
    WATCH.call_once(|| drop(thread::Builder::new().spawn(|| exit_when_idle(plan))));
    BUSY.fetch_add(1, Relaxed);
    if !thread::panicking() {
        let ended = system::with_shared_number(|current| supervise(call, pick, plan, current));
        if let Err(error) = ended.and_then(|ended| ended) {
            let why = format!("the test cannot be forked: {error}");
            plan.journal.record("skipped", &[&call.item, &why]);
        }
    }
    BUSY.fetch_sub(1, Relaxed);
    if plan.picks_left.fetch_sub(1, Relaxed) == 1 {
        system::exit(0);
    }
}

fn exit_when_idle(plan: &Plan) {
    loop {
        let left = plan.picks_left.load(Relaxed);
        thread::sleep(plan.patience);
        if plan.picks_left.load(Relaxed) == left && BUSY.load(Relaxed) == 0 {
            system::exit(0);
        }
    }
}

/// A child that dies is forked again. The new one repeats the same runs, and knows the outcome of
/// the fatal one without trying it.
fn supervise(call: &Call, pick: &Pick, plan: &Plan, current: &AtomicU64) -> std::io::Result<()> {
    let mut deaths: Vec<(u64, Death)> = Vec::new();
    let most_deaths = 2 * pick.versions + SPARE_LIVES;
    while deaths.len() <= most_deaths {
        let has_hung = |version| hang_marker(plan, call.item, version).exists();
        let hung: Vec<bool> = (0..pick.versions).map(has_hung).collect();
        let mut child = || match system::confine(plan.journal.0.as_raw_fd(), current) {
            Ok(memory) => {
                let past = Past {
                    deaths: &deaths,
                    hung: &hung,
                    is_last_life: deaths.len() == most_deaths,
                };
                Session::run(
                    Rehearsal::new(call, &memory, current, past),
                    pick,
                    &plan.journal,
                );
            }
            Err(error) => {
                let why = format!("a forked test cannot be confined: {error}");
                plan.journal.record("skipped", &[&call.item, &why]);
            }
        };
        let Some(death) = system::fork_and_wait(&mut child)? else {
            return Ok(());
        };
        let run = current.swap(0, Relaxed);
        if run == 0 {
            break;
        }
        if death == Death::Timeout {
            std::fs::write(hang_marker(plan, call.item, rehearsal::version_of(run)), "")?;
        }
        deaths.push((run, death));
    }
    plan.journal
        .record("skipped", &[&call.item, &"its state cannot be read"]);
    Ok(())
}

/// Tells every test process that a version has hung once, so that none waits as long again.
fn hang_marker(plan: &Plan, item: usize, version: usize) -> PathBuf {
    plan.path.with_file_name(format!("hung-{item}-{version}"))
}
