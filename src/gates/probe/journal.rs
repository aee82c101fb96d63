//! The two files through which we talk to the runtime in a test process: its plan and its journal.

use std::collections::{BTreeMap, BTreeSet};

/// One version of one item, as the runtime numbers them. Version 0 is the reference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Body {
    pub item: usize,
    pub version: usize,
}

#[derive(Clone, Debug, Default)]
pub struct Plan {
    /// What the tests see instead of the reference.
    pub selected: Vec<Body>,
}

#[derive(Debug, Default)]
pub struct Journal {
    /// With the names of the threads that ran each.
    pub ran: BTreeMap<Body, BTreeSet<String>>,
    pub marks: BTreeSet<usize>,
}

impl Plan {
    pub fn render(&self, items: usize, marks: usize) -> String {
        let mut text = format!("size\t{items}\t{marks}\n");
        for Body { item, version } in &self.selected {
            text += &format!("select\t{item}\t{version}\n");
        }
        text
    }
}

impl Journal {
    /// Skips what it cannot read: a process may be killed in the middle of a line.
    pub fn parse(text: &str) -> Self {
        let mut journal = Self::default();
        for line in text
            .split_inclusive('\n')
            .filter_map(|line| line.strip_suffix('\n'))
        {
            journal.add(&line.split('\t').collect::<Vec<_>>());
        }
        journal
    }

    fn add(&mut self, fields: &[&str]) -> Option<()> {
        let body = |item: &str, version: &str| {
            Some(Body {
                item: item.parse().ok()?,
                version: version.parse().ok()?,
            })
        };
        match *fields {
            ["ran", item, version, thread] => {
                let threads = self.ran.entry(body(item, version)?).or_default();
                threads.insert(thread.to_owned());
            }
            ["branch", mark] => {
                self.marks.insert(mark.parse().ok()?);
            }
            _ => {}
        }
        Some(())
    }
}
