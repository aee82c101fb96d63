//! A candidate, and what became of it.

use crate::domain::{Attempt, Author, Gate, Trial, Variant, Verdict};
use crate::gates::source;
use crate::items::{Function, Item};
use crate::layout::Body;
use crate::report::measurements::Measurements;
use crate::sources::Proposal;
use crate::workspace::Edition;

#[derive(Clone, Debug)]
pub struct Judged<'a> {
    pub item: &'a Item,
    pub author: Author,
    /// The source as the user named it.
    pub source: String,
    /// As proposed. Empty when the answer held no function.
    pub code: String,
    /// Of every candidate that ran, rejected ones too.
    pub trial: Option<Trial>,
    pub verdict: Verdict<Passed>,
    /// Where it went.
    pub variant: Option<Variant>,
}

/// A body that passed every gate against the reference.
#[derive(Clone, Debug)]
pub struct Passed {
    pub function: Function,
    pub measurements: Measurements,
}

impl<'a> Judged<'a> {
    pub fn new(proposal: Proposal<'a>, trial: Option<Trial>, verdict: Verdict<Passed>) -> Self {
        Self {
            item: proposal.item,
            source: proposal.author.source.clone(),
            author: proposal.author,
            code: proposal.code.unwrap_or_default(),
            trial,
            verdict,
            variant: None,
        }
    }

    pub fn attempt(&self) -> Attempt {
        Attempt {
            code: self.code.clone(),
            rejection: self.verdict.as_ref().err().cloned(),
        }
    }
}

impl Passed {
    /// It disagrees with the reference on state that no caller could make.
    pub fn is_forged(&self) -> bool {
        self.measurements.trial.forged.is_some()
    }

    pub fn body(&self, item: &Item, author: &Author) -> Body {
        Body {
            function: self.function.clone(),
            author: author.clone(),
            evidence: self.measurements.trial.evidence,
            reference: item.fingerprint.clone(),
            forged: self.is_forged(),
            idle: None,
        }
    }

    /// The `binary` gate between two bodies of one item.
    pub fn compiles_unlike(&self, other: &Self, holder: Variant) -> Verdict {
        let (mine, theirs) = (
            &self.measurements.machine_code,
            &other.measurements.machine_code,
        );
        match mine.candidate.is_identical(&theirs.candidate) {
            true => {
                Err(Gate::Binary
                    .reject(format!("it compiles to the same machine code as {holder}")))
            }
            false => Ok(()),
        }
    }
}

/// The `source` gate between two bodies of one item.
pub fn reads_unlike(
    one: &Function,
    other: &Function,
    holder: Variant,
    edition: Edition,
    least: f64,
) -> Verdict {
    let distance = source::distance(one, other, edition);
    match distance < least {
        true => Err(Gate::Source.reject(format!(
            "its source distance from {holder} is {:.2}, and {least:.2} is needed",
            (distance * 100.0).floor() / 100.0
        ))),
        false => Ok(()),
    }
}
