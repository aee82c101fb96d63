//! The two files through which we talk to the runtime in a test process: its plan and its journal.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use camino::Utf8PathBuf;

use crate::domain::Counterexample;
use crate::domain::Digest;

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
    /// Whether to report sightings.
    pub survey: bool,
    pub picks: Vec<Pick>,
    /// How long the process waits for its next pick.
    pub patience: Option<Duration>,
    /// By file, line and column.
    pub debug_assertions: Vec<(Utf8PathBuf, usize, usize)>,
}

/// A call at which to compare.
#[derive(Clone, Debug)]
pub struct Pick {
    pub item: usize,
    pub thread: String,
    pub call: u64,
    pub versions: usize,
    pub effort: u64,
    pub seed: u64,
}

#[derive(Debug, Default)]
pub struct Journal {
    /// With the names of the threads that ran each.
    pub ran: BTreeMap<Body, BTreeSet<String>>,
    pub marks: BTreeSet<usize>,
    pub sightings: Vec<Sighting>,
    pub findings: Findings,
}

/// A call that could be picked.
#[derive(Debug)]
pub struct Sighting {
    pub item: usize,
    pub thread: String,
    /// Among the thread's calls of the item, from 1.
    pub call: u64,
    /// Hashes of the branches that it took, without and with those of its callees.
    pub own_path: u128,
    pub deep_path: u128,
}

/// What comparing showed.
#[derive(Debug, Default)]
pub struct Findings {
    pub inputs: BTreeMap<Body, u64>,
    pub disagreements: Vec<Finding>,
    /// Why agreement says too little. A doubt about the reference holds for all its candidates.
    pub doubts: BTreeMap<Body, String>,
    /// By item: why a picked call was not compared.
    pub skipped: BTreeMap<usize, String>,
}

#[derive(Debug)]
pub struct Finding {
    pub body: Body,
    pub kind: InputKind,
    pub example: Counterexample,
}

/// The most telling first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum InputKind {
    Original,
    /// As a caller could.
    Perturbed,
    Forged,
}

impl Plan {
    pub fn render(&self, items: usize, marks: usize) -> String {
        let mut text = format!("size\t{items}\t{marks}\n");
        if self.survey {
            text += "survey\n";
        }
        if let Some(patience) = self.patience {
            text += &format!("patience\t{}\n", patience.as_secs());
        }
        for Body { item, version } in &self.selected {
            text += &format!("select\t{item}\t{version}\n");
        }
        for Pick {
            item,
            thread,
            call,
            versions,
            effort,
            seed,
        } in &self.picks
        {
            text += &format!("pick\t{item}\t{thread}\t{call}\t{versions}\t{effort}\t{seed}\n");
        }
        for (file, line, column) in &self.debug_assertions {
            text += &format!("debug-assertion\t{file}\t{line}\t{column}\n");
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
            let line = line.replace('\u{1f}', "\n");
            journal.add(&line.split('\t').collect::<Vec<_>>());
        }
        journal
    }

    fn add(&mut self, fields: &[&str]) -> Option<()> {
        match *fields {
            ["ran", item, version, thread] => {
                let threads = self.ran.entry(body(item, version)?).or_default();
                threads.insert(thread.to_owned());
            }
            ["branch", mark] => {
                self.marks.insert(mark.parse().ok()?);
            }
            ["path", item, thread, call, own_path, deep_path] => self.sightings.push(Sighting {
                item: item.parse().ok()?,
                thread: thread.to_owned(),
                call: call.parse().ok()?,
                own_path: own_path.parse().ok()?,
                deep_path: deep_path.parse().ok()?,
            }),
            _ => self.findings.add(fields)?,
        }
        Some(())
    }
}

impl Findings {
    pub fn extend(&mut self, other: Self) {
        for (body, inputs) in other.inputs {
            *self.inputs.entry(body).or_default() += inputs;
        }
        self.disagreements.extend(other.disagreements);
        self.doubts.extend(other.doubts);
        self.skipped.extend(other.skipped);
    }

    fn add(&mut self, fields: &[&str]) -> Option<()> {
        match *fields {
            ["compared", item, version, inputs] => {
                *self.inputs.entry(body(item, version)?).or_default() +=
                    inputs.parse::<u64>().ok()?;
            }
            [
                "differs",
                item,
                version,
                kind,
                witness,
                input,
                reference,
                candidate,
            ] => {
                self.disagreements.push(Finding {
                    body: body(item, version)?,
                    kind: match kind {
                        "original" => InputKind::Original,
                        "forged" => InputKind::Forged,
                        _ => InputKind::Perturbed,
                    },
                    example: Counterexample {
                        input: input.to_owned(),
                        reference: reference.to_owned(),
                        candidate: candidate.to_owned(),
                        witness: Digest::of([witness]),
                    },
                });
            }
            ["doubt", item, version, why] => {
                self.doubts.insert(body(item, version)?, why.to_owned());
            }
            ["skipped", item, why] => {
                self.skipped.insert(item.parse().ok()?, why.to_owned());
            }
            _ => {}
        }
        Some(())
    }
}

fn body(item: &str, version: &str) -> Option<Body> {
    Some(Body {
        item: item.parse().ok()?,
        version: version.parse().ok()?,
    })
}
