//! What the tool asks of this process.

use std::fs::{self, OpenOptions};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::OnceLock;
use std::time::Duration;

use crate::journal::Journal;

pub struct Plan {
    pub path: PathBuf,
    pub journal: Journal,
    /// For each item, the version that the tests see.
    pub selected: Vec<usize>,
    /// For each branch, whether the journal has it.
    pub branches: Vec<AtomicBool>,
    /// Whether to report the calls that take a new path.
    pub survey: bool,
    /// For each item, the calls at which to compare.
    pub picks: Vec<Vec<Pick>>,
    /// The process exits when none is left.
    pub picks_left: AtomicUsize,
    /// It also exits when no comparison has run for this long: a test with threads need not repeat
    /// its calls, and may hang after being held up.
    pub patience: Duration,
    pub debug_assertions: Vec<Place>,
}

pub struct Pick {
    pub thread: String,
    /// Among the thread's calls of the item, from 1.
    pub call: u64,
    pub versions: usize,
    /// How much work to spend on perturbed inputs.
    pub effort: u64,
    pub seed: u64,
    pub taken: AtomicBool,
}

pub struct Place {
    pub file: String,
    pub line: u32,
    pub column: u32,
}

impl Plan {
    /// `None` in a process that lost its environment. It runs the reference and reports nothing.
    pub fn get() -> Option<&'static Self> {
        static PLAN: OnceLock<Option<Plan>> = OnceLock::new();
        PLAN.get_or_init(Self::read).as_ref()
    }

    fn read() -> Option<Self> {
        let path = PathBuf::from(std::env::var_os("CARGO_DIVERSIFY_PLAN")?);
        let text = fs::read_to_string(&path).ok()?;
        let journal = path.with_extension("journal");
        let mut plan = Self {
            journal: Journal(OpenOptions::new().append(true).open(journal).ok()?),
            path,
            selected: Vec::new(),
            branches: Vec::new(),
            survey: false,
            picks: Vec::new(),
            picks_left: AtomicUsize::new(0),
            patience: Duration::MAX,
            debug_assertions: Vec::new(),
        };
        for line in text.lines() {
            plan.add(&line.split('\t').collect::<Vec<_>>())?;
        }
        Some(plan)
    }

    fn add(&mut self, fields: &[&str]) -> Option<()> {
        let index = |field: &str| field.parse::<usize>().ok();
        match *fields {
            ["size", items, branches] => {
                self.selected = vec![0; index(items)?];
                self.picks.resize_with(index(items)?, Vec::new);
                self.branches
                    .resize_with(index(branches)?, Default::default);
            }
            ["select", item, version] => self.selected[index(item)?] = index(version)?,
            ["patience", seconds] => self.patience = Duration::from_secs(seconds.parse().ok()?),
            ["survey"] => self.survey = true,
            ["pick", item, thread, call, versions, effort, seed] => {
                *self.picks_left.get_mut() += 1;
                self.picks[index(item)?].push(Pick {
                    thread: thread.to_owned(),
                    call: call.parse().ok()?,
                    versions: index(versions)?,
                    effort: effort.parse().ok()?,
                    seed: seed.parse().ok()?,
                    taken: AtomicBool::new(false),
                });
            }
            ["debug-assertion", file, line, column] => self.debug_assertions.push(Place {
                file: file.to_owned(),
                line: line.parse().ok()?,
                column: column.parse().ok()?,
            }),
            _ => return None,
        }
        Some(())
    }
}
