//! What the tool asks of this process.

use std::fs::{self, OpenOptions};
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;

use crate::journal::Journal;

pub struct Plan {
    pub journal: Journal,
    /// For each item, the version that the tests see.
    pub selected: Vec<usize>,
    /// For each branch, whether the journal has it.
    pub branches: Vec<AtomicBool>,
}

impl Plan {
    /// `None` in a process that lost its environment. It runs the reference and reports nothing.
    pub fn get() -> Option<&'static Self> {
        static PLAN: OnceLock<Option<Plan>> = OnceLock::new();
        PLAN.get_or_init(Self::read).as_ref()
    }

    fn read() -> Option<Self> {
        let path = std::env::var("CARGO_DIVERSIFY_PLAN").ok()?;
        let journal = OpenOptions::new()
            .append(true)
            .open(format!("{path}.journal"));
        let mut plan = Self {
            journal: Journal(journal.ok()?),
            selected: Vec::new(),
            branches: Vec::new(),
        };
        for line in fs::read_to_string(&path).ok()?.lines() {
            let fields: Vec<&str> = line.split('\t').collect();
            let number = |index: usize| fields.get(index)?.parse::<usize>().ok();
            match fields[0] {
                "size" => {
                    plan.selected = vec![0; number(1)?];
                    plan.branches.resize_with(number(2)?, Default::default);
                }
                "select" => plan.selected[number(1)?] = number(2)?,
                _ => return None,
            }
        }
        Some(plan)
    }
}
