//! Another run of the test for each run of an implementation. A fork has no other threads and may
//! not touch a file, and this has both. Only the tool's sandbox confines it, so it is not used
//! without one, and only numbers and flags are changed: a changed path could name any file.

use std::io;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::OnceLock;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use super::wire::Wire;
use super::{execute, Order, Outlet, OUTLET};
use crate::compare::effects::Injection;
use crate::compare::execution::{self, Fuel, Run, Way};
use crate::compare::outcome::{Outcome, Termination};
use crate::compare::perturb::{Change, Donors};
use crate::compare::reader::Reader;
use crate::compare::system::Memory;
use crate::compare::tree::{Node, Shape};
use crate::compare::{Builder, Erased};
use crate::protocol::{Call, Implementation, JOURNAL_EXTENSION, PLAN_VARIABLE, SEED_VARIABLE};
use crate::randomness;

/// It holds the folder with the request.
const RERUN_VARIABLE: &str = "CARGO_DIVERSIFY_RERUN";
const REQUEST: &str = "request";
const REPORT: &str = "report";

pub struct Request {
    pub call: Call,
    pub number: usize,
    pub changes: Vec<(Vec<usize>, Node)>,
    pub injections: Vec<Injection>,
    pub salt: u64,
}

/// Starts the test again, and waits for it to report.
pub fn run(call: &Call, order: Order, salt: u64, limit: Duration) -> io::Result<Run> {
    let plain = |(path, change)| match change {
        Change::Become(node) if matches!(node.shape, Shape::Integer(_) | Shape::Flag(_)) => Some((
            path,
            Node {
                type_name: "",
                ..node
            },
        )),
        _ => None,
    };
    let Some(changes) = order.changes.into_iter().map(plain).collect() else {
        return Ok(Run::of(Outcome::Unobserved(
            "only numbers and flags are changed here".to_owned(),
        )));
    };
    let request = Request {
        call: call.clone(),
        number: order.tried.number,
        changes,
        injections: order.injections,
        salt,
    };
    // Each run finds the same empty folder, so that the paths which it makes up are the same.
    let folder = env::temp_dir().join(format!("rerun-{}", std::process::id()));
    let _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(folder.join("tmp"))?;
    let mut bytes = Vec::new();
    request.put(&mut bytes);
    fs::write(folder.join(REQUEST), bytes)?;
    let plan = folder.join("plan");
    fs::copy(env::var_os(PLAN_VARIABLE).unwrap_or_default(), &plan)?;
    fs::write(plan.with_extension(JOURNAL_EXTENSION), "")?;
    let mut test = Command::new(env::current_exe()?)
        .args(env::args_os().skip(1))
        .env(PLAN_VARIABLE, plan)
        .env(RERUN_VARIABLE, &folder)
        .env("TMPDIR", folder.join("tmp"))
        .envs(randomness::seed_text().map(|seed| (SEED_VARIABLE, seed)))
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()?;
    let deadline = Instant::now() + limit;
    while test.try_wait()?.is_none() {
        if Instant::now() > deadline {
            test.kill()?;
        }
        thread::sleep(Duration::from_millis(1));
    }
    let report = fs::read(folder.join(REPORT)).unwrap_or_default();
    Ok(Run::take(&mut &report[..])
        .unwrap_or_else(|| Run::of(Outcome::Terminated(Termination::Stall))))
}

/// What this process is to run, if a search started it.
pub fn request() -> Option<&'static Request> {
    struct Shared(Option<Request>);
    // SAFETY: a request holds no pointer.
    unsafe impl Sync for Shared {}
    // SAFETY: as above.
    unsafe impl Send for Shared {}
    static SHARED: OnceLock<Shared> = OnceLock::new();
    let read = || {
        let bytes = fs::read(Path::new(&env::var_os(RERUN_VARIABLE)?).join(REQUEST)).ok()?;
        Request::take(&mut &bytes[..])
    };
    SHARED.get_or_init(|| Shared(read())).0.as_ref()
}

/// Of several threads with one name, only the first that comes here returns no more.
pub fn serve(call: &Erased, request: &Request) {
    let path = Path::new(&env::var_os(RERUN_VARIABLE).unwrap_or_default()).join(REPORT);
    let Ok(memory) = Memory::read() else { return };
    if OUTLET.set(Outlet::File(path)).is_err() {
        return;
    }
    execution::catch_panics();
    let memory = &*Box::leak(Box::new(memory));
    let original = execution::attempt(|| Reader::new(memory, None).value(call.arguments));
    let original = original.unwrap_or_else(|payload| super::report(Run::unmade(payload)));
    let changes = request.changes.iter().cloned();
    let order = Order {
        tried: Implementation {
            item: call.item,
            number: request.number,
        },
        fuel: Fuel::ENDLESS,
        memory,
        changes: changes
            .map(|(path, node)| (path, Change::Become(node)))
            .collect(),
        injections: request.injections.clone(),
    };
    execute(
        call,
        &original,
        order,
        Way::Rerun,
        Builder::new(memory, &Donors::default(), request.salt),
    )
}
