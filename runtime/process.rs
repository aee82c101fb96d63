//! What all threads of a test process share: the plan and the journal.

use std::fs::{self, File, OpenOptions};
use std::io::Write;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Instant;

use crate::protocol::{
    Company, Event, Implementation, Message, Plan, Task, JOURNAL_EXTENSION, PLAN_VARIABLE,
};

pub struct Process {
    pub task: Task,
    pub journal: File,
    pub journal_path: PathBuf,
    /// The items that have invariants.
    pub constrained: Vec<usize>,
    pub is_sandboxed: bool,
    pub start: Instant,
    /// For each item, the number of the implementation that the tests see.
    pub selected: Vec<usize>,
    companies: Vec<Company>,
}

impl Process {
    /// A process that lost its environment has none. It runs the reference and reports nothing.
    pub fn get() -> Option<&'static Self> {
        static PROCESS: OnceLock<Option<Process>> = OnceLock::new();
        PROCESS.get_or_init(Self::start).as_ref()
    }

    /// One write in append mode lets threads and processes share the file. After a failed write
    /// the journal is removed, since what is left of it could flatter a candidate.
    pub fn record(&self, event: Event) {
        let line = event.encode();
        if (&self.journal).write_all(line.as_bytes()).is_err() {
            let _ = fs::remove_file(&self.journal_path);
        }
    }

    /// The number of the implementation of `item` that runs while `tried` is compared.
    pub fn number_beside(&self, tried: Implementation, item: usize) -> usize {
        if tried.item == item {
            return tried.number;
        }
        let company = self.companies.binary_search_by_key(&tried, |it| it.of);
        let companions = company.map_or(&[][..], |place| &self.companies[place].companions);
        let companion = companions.binary_search_by_key(&item, |it| it.item);
        companion.map_or(0, |place| companions[place].number)
    }

    fn start() -> Option<Self> {
        let path = PathBuf::from(std::env::var_os(PLAN_VARIABLE)?);
        let plan = Plan::decode(&fs::read_to_string(&path).ok()?)?;
        let mut selected = vec![0; plan.items];
        if let Task::Test(candidates) = &plan.task {
            for candidate in candidates {
                selected[candidate.item] = candidate.number;
            }
        }
        let journal_path = path.with_extension(JOURNAL_EXTENSION);
        Some(Self {
            task: plan.task,
            constrained: plan.constrained,
            is_sandboxed: plan.is_sandboxed,
            start: Instant::now(),
            companies: plan.companies,
            journal: OpenOptions::new().append(true).open(&journal_path).ok()?,
            journal_path,
            selected,
        })
    }
}
