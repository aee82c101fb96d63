//! `--strict` and `--min-evidence`. They weigh what the gates measured, and need no build.

use crate::domain::{Evidence, Gate, RejectionKind, Trial, Verdict};
use crate::gates::recursion;
use crate::items::{Candidate, Item};
use crate::layout::Body;
use crate::settings::GateOptions;
use crate::workspace::Edition;

/// Holds what running a candidate showed to the options.
pub fn weigh_trial(
    candidate: Candidate,
    trial: &Trial,
    edition: Edition,
    options: &GateOptions,
) -> Verdict {
    let shown = Shown {
        candidate,
        forged: trial.forged.as_ref().map(ToString::to_string),
        never_ran: &trial.branches.never_ran,
        evidence: trial.evidence,
        uncompared: trial.uncompared.as_deref(),
    };
    shown.weigh(edition, options)
}

/// Holds what the lock records to the options. It records no branches.
pub fn weigh_record(item: &Item, body: &Body, edition: Edition, options: &GateOptions) -> Verdict {
    let shown = Shown {
        candidate: Candidate {
            item,
            function: &body.function,
        },
        forged: body.forged.then(String::new),
        never_ran: &[],
        evidence: body.evidence,
        uncompared: None,
    };
    shown.weigh(edition, options)
}

struct Shown<'a> {
    candidate: Candidate<'a>,
    /// The counterexample, as far as it is known.
    forged: Option<String>,
    never_ran: &'a [String],
    evidence: Evidence,
    uncompared: Option<&'a str>,
}

impl Shown<'_> {
    fn weigh(self, edition: Edition, options: &GateOptions) -> Verdict {
        let reject = |reason: &str| {
            Gate::Agreement
                .reject(reason)
                .of_kind(RejectionKind::Standard)
        };
        if options.strict {
            if let Some(example) = self.forged {
                let rejection = reject("it disagrees with the reference on forged private state");
                return Err(rejection.with_detail(example));
            }
            if recursion::is_new(self.candidate, edition) {
                return Err(reject(recursion::REASON));
            }
            if !self.never_ran.is_empty() {
                let rejection = reject("it has a branch that never ran");
                return Err(rejection.with_detail(self.never_ran.join("\n")));
            }
        }
        if self.evidence < options.min_evidence.unwrap_or(Evidence::Tested) {
            let why = self.uncompared.map(|why| format!(": {why}"));
            return Err(reject(&format!(
                "it is only tested{}",
                why.unwrap_or_default()
            )));
        }
        Ok(())
    }
}
